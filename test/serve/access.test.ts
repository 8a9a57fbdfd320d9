import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { story } from "../support/pages.js";
import { serve } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { serving } from "./support.js";

const TOKEN = "a-secret-for-the-test";

test("refuses other names, other sites' pages, large bodies and options that reach into its machine", async () => {
  const web = await serve({ "/": story("home") });
  const { origin, statusWith, post, workspace } = await serving();
  const { port } = new URL(origin);
  expect(await statusWith("/api/status", { host: `localhost:${port}`, origin: `http://localhost:${port}` })).toBe(200);
  for (const path of ["/", "/api/status", "/metrics", "/archive/x"]) {
    expect(await statusWith(path, { host: "127.0.0.1.elsewhere.test" })).toBe(403);
    expect(await statusWith(path, { origin: web.origin })).toBe(403);
  }
  expect(await statusWith("/api/stop", { origin: "null" }, "POST")).toBe(403);
  expect(await statusWith("/api/exports/jsonl", { "sec-fetch-site": "cross-site" })).toBe(403);
  const wrong = await fetch(`${origin}/api/crawls`);
  expect([wrong.status, wrong.headers.get("allow")]).toEqual([405, "POST"]);
  expect(await statusWith("/api/nothing", {})).toBe(404);

  const seeds = [web.url()];
  const file = workspace.write("seeds.txt", web.url());
  for (const name of ["config", "cookies", "ca", "blockHosts", "archive", "proxy", "header", "allowPrivate"]) {
    const response = await post("/api/crawls", { seeds, [name]: file });
    expect([response.status, (await response.json()).error]).toEqual([400, expect.stringContaining(`${name} cannot`)]);
  }
  for (const body of [{ seeds: file }, { seeds: [file] }, { seeds, maxPages: 0 }, [], null]) {
    expect((await post("/api/crawls", body)).status).toBe(400);
  }
  expect((await post("/api/recrawls", { webhook: web.url() })).status).toBe(400);
  for (const headers of [{ "content-type": "application/json" }, { "content-type": "text/plain" }]) {
    const response = await fetch(`${origin}/api/crawls`, { method: "POST", body: "{", headers });
    expect([response.status, (await response.json()).error]).toEqual([400, expect.stringContaining("not JSON")]);
  }
  expect((await post("/api/crawls", { topic: "x".repeat(1_100_000) })).status).toBe(413);
  for (const [path, length, status] of [
    ["/api/stop", 0, 200],
    ["/indexnow", 10, 400],
    ["/api/crawls", 1_100_000, 413],
  ] as const) {
    const chunked = { method: "POST", body: new Blob(["x".repeat(length)]).stream(), duplex: "half" };
    expect((await fetch(origin + path, chunked)).status).toBe(status);
  }
  expect(web.requests).toEqual([]);
  expect(readdirSync(workspace.root)).toEqual(["seeds.txt"]);
});

test("with a token, only IndexNow and the bare page are open, and the owner's flags reach each run", async () => {
  const web = await serve({ "/": story("home") });
  const workspace = new Workspace();
  workspace.env = { DRAGLINE_TOKEN: TOKEN };
  const flags = [
    "--allow-host",
    "crawl.test",
    "--header",
    "X-Api-Key: hidden",
    "--credentials-for",
    web.origin,
    "--no-external",
  ];
  const { statusWith, run, json } = await serving(flags, workspace, TOKEN);
  for (const path of ["/api/status", "/api/events", "/api/exports/jsonl", "/metrics", "/openapi.json"]) {
    expect(await statusWith(path, {})).toBe(401);
    expect(await statusWith(path, { authorization: `Bearer ${TOKEN}x` })).toBe(401);
  }
  const authorization = `Bearer ${TOKEN}`;
  expect(await statusWith("/api/status", { authorization, host: "crawl.test", origin: "https://crawl.test" })).toBe(
    200,
  );
  expect(await statusWith("/api/status", { authorization, host: "other.test" })).toBe(403);
  expect(await statusWith("/indexnow", { host: "public.test" })).toBe(400);

  const { archivePath } = await run("/api/crawls", { seeds: [web.url()], external: true });
  expect(web.requests.at(-1)!.headers["x-api-key"]).toBe("hidden");
  expect(await json("/api/settings")).toMatchObject({
    options: { external: false },
    fixed: ["external", "click"],
    sendsLogin: true,
  });
  expect(await statusWith(`${archivePath}?url=${web.url()}`, {})).toBe(200);
  expect(await statusWith(`/archive/guessed?url=${web.url()}`, {})).toBe(404);
});

test("says why it cannot start", async () => {
  const { port } = await serve({});
  const workspace = new Workspace();
  const cases: [flags: (string | number)[], code: number, message: string][] = [
    [["--port", port], 1, `Port ${port} is in use`],
    [["--host", "0.0.0.0"], 2, "a token is needed"],
    [["--allow-host", "crawl.test"], 2, "a token is needed"],
    [["--port", "many"], 2, "--port"],
    [["--cookies", "missing.txt"], 2, "missing.txt"],
  ];
  for (const [flags, code, message] of cases) {
    expect(await workspace.run("serve", ...flags)).toMatchObject({ code, stderr: expect.stringContaining(message) });
  }
});

test("credentials go to no origin that a request adds, in any later run, until the owner names it", async () => {
  const [own, added, example] = await Promise.all(
    [1, 2, 3].map((n) => serve({ "/": story(`site ${n}`), "/named": story("named") })),
  );
  const workspace = new Workspace();
  const cookies = workspace.write("cookies.txt", "127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\thush\n");
  const flags = ["--user", "ann:pw", "--header", "X-Pass: hush", "--cookies", cookies];
  const shown = (web: typeof own) =>
    web!.requests
      .splice(0)
      .flatMap(({ headers }) => ["authorization", "x-pass", "cookie"].filter((name) => headers[name]));
  await workspace.ok("crawl", own!.url(), "--no-external");

  const anonymous = await serving([], workspace);
  await anonymous.run("/api/crawls", { seeds: [added!.url()] });
  const { run } = await serving(flags, workspace);
  const status = await run("/api/crawls", { seeds: [added!.url("/more")], like: [example!.url()] });
  expect(status.run!.warnings).toEqual([expect.stringContaining(`--credentials-for ${added!.origin}`)]);
  await run("/api/recrawls", { all: true });
  await workspace.ok("recrawl", "--all", ...flags);
  expect([added!.count("/"), example!.count("/") > 0]).toEqual([3, true]);
  expect([new Set(shown(own)).size, shown(added), shown(example)]).toEqual([3, [], []]);

  await workspace.ok("crawl", added!.url("/named"), ...flags);
  expect(new Set(shown(added)).size).toBe(3);
});
