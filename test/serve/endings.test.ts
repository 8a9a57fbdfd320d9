import { expect, test } from "vitest";
import { story } from "../support/pages.js";
import { moved, type Reply, serve } from "../support/web.js";
import { eventually, serving } from "./support.js";

test("a mistyped scheme can be corrected, and a run's causes outlast the server", async () => {
  const web = await serve({ "/": story("home", "/a"), "/a": story("a") });
  const mistyped = `https://127.0.0.1:${web.port}/`;
  const first = await serving();
  const missing = await first.create({ seeds: [web.url("/gone/")] });
  await first.finished(missing);
  const hangsUp = await serve(() => (request) => request.socket.destroy());
  await first.run("/api/crawls", { seeds: [mistyped, hangsUp.url()], retries: 0 });
  await first.stop();

  const printed = async (...flags: string[]) => (await first.workspace.ok("status", ...flags)).stdout;
  expect(await printed()).toMatch(new RegExp(`: parked\n.*127.0.0.1:${hangsUp.port} is parked`, "s"));
  expect(await printed("--dir", `${first.workspace.dir}/catalog/${missing}`)).toMatch(
    /: failed\n.*gone\/ answers 404/s,
  );

  const { status, run, json } = await serving([], first.workspace);
  expect((await status(missing)).outcome).toMatchObject({ faults: ["no-seed"], seeds: [{ status: 404 }] });
  expect((await json(`/api/catalog/${missing}`)).status.faults).toEqual(["no-seed"]);
  const { outcome } = await status();
  expect(outcome).toMatchObject({ ending: "parked", faults: ["no-seed"] });
  expect(outcome!.parked.map(({ host }) => host)).toContain(`127.0.0.1:${hangsUp.port}`);

  const corrected = await run("/api/crawls", { seeds: [web.url()], remove: [mistyped, hangsUp.url()] });
  expect(corrected).toMatchObject({
    fetched: 2,
    queued: 0,
    outcome: { ending: "complete", faults: [], parked: [], seeds: [] },
  });
  expect((await json("/api/settings")).seeds).toEqual([web.url()]);
});

test("a stopped refresh is resumed after a restart, and asks for no page twice", async () => {
  const paths = ["/a", "/b", "/c", "/d"];
  let [edition, answers] = ["first", Infinity];
  const asked = (): string[] => [...new Set(web.paths())].filter((path) => paths.includes(path));
  const web = await serve((path) => {
    if (path === "/") return story("home", ...paths);
    if (paths.includes(path)) return asked().length <= answers ? story(`${path} ${edition}`) : () => {};
  });
  const first = await serving();
  await first.run("/api/crawls", { seeds: [web.url()], concurrency: 1 });
  expect((await first.post("/api/recrawls", { resume: true })).status).toBe(400);
  [answers, web.requests.length] = [2, 0];
  await first.post("/api/recrawls");
  await eventually(asked).toHaveLength(3);
  const left = paths.filter((path) => !asked().slice(0, 2).includes(path));
  await first.post("/api/stop");
  await first.stop();

  const { status, run, all } = await serving([], first.workspace);
  const stopped = await status();
  expect(stopped).toMatchObject({
    outcome: { ending: "interrupted" },
    stoppedRefresh: { startedAt: expect.any(String) },
  });
  [edition, answers, web.requests.length] = ["second", Infinity, 0];
  const resumed = await run("/api/recrawls", { resume: true });
  expect(asked().sort()).toEqual(left);
  expect(new Set(web.paths()).size).toBe(stopped.outcome!.unchecked);
  expect(resumed.outcome).toMatchObject({ ending: "complete", unchecked: 0 });
  expect(resumed.stoppedRefresh).toBeUndefined();
  expect(await all("/api/changes", { kind: "changed" })).toHaveLength(2);
});

test("gets one page that was left out or has failed, and none that is forbidden", async () => {
  const other = await serve({ "/": story("other") });
  const routes: Record<string, Reply> = {
    "/robots.txt": { body: "User-agent: *\nDisallow: /docs/private", headers: { "content-type": "text/plain" } },
    "/docs/": story("home", "/docs/a", "/docs/flaky", "/docs/private", "/docs/x.tmp", "/old", other.url()),
    "/docs/a": story("a", "/docs/deep", "/docs/deep-too"),
    "/docs/deep": story("deep", "/docs/deeper"),
    "/docs/flaky": { status: 500 },
    "/old": moved("/blog/"),
    "/blog/": story("blog", "/blog/post"),
  };
  const web = await serve(routes);
  const { run, post, json } = await serving(["--no-external"]);
  await run("/api/crawls", { seeds: [web.url("/docs/")], depth: 1, retries: 0, exclude: ["*.tmp"] });
  routes["/docs/flaky"] = story("mended");
  web.requests.length = 0;
  for (const path of ["/docs/deep", "/docs/flaky", "/old"]) await run("/api/page/fetch", { url: web.url(path) });
  expect(web.paths()).toEqual(["/docs/deep", "/docs/flaky", "/old", "/blog/"]);
  expect(await json("/api/page", { url: web.url("/docs/deep") })).toMatchObject({ state: "fetched", status: 200 });
  expect(await json("/api/settings")).toMatchObject({ seedCount: 1, options: { depth: 1 } });

  const refusals = {
    [web.url("/docs/private")]: /robots/,
    [web.url("/docs/x.tmp")]: /`exclude`/,
    [other.url()]: /another site/,
  };
  for (const [url, cause] of Object.entries(refusals)) {
    const response = await post("/api/page/fetch", { url });
    expect([response.status, (await response.json()).error]).toEqual([409, expect.stringMatching(cause)]);
  }
  expect((await post("/api/page/fetch", { url: web.url("/unknown") })).status).toBe(404);
  web.requests.length = 0;
  await run("/api/recrawls", {});
  expect(web.paths()).toEqual(expect.arrayContaining(["/docs/deep", "/blog/"]));
});

test("a crawl at its limit gets that page alone, and stays as it was", async () => {
  const web = await serve((path) =>
    path === "/" ? story("home", "/a", "/b", "/c") : path.length === 2 ? story(path) : undefined,
  );
  const { run } = await serving();
  await run("/api/crawls", { seeds: [web.url()], maxPages: 1 });
  const status = await run("/api/page/fetch", { url: web.url("/c") });
  expect([web.paths(), status.queued, status.lastRun!.ending]).toEqual([["/", "/c"], 2, "max-pages"]);
});
