import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { story, times } from "../support/pages.js";
import { type Reply, serve } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { changesOf, priced, readArchive, watched } from "./support.js";

/** A webhook. `answer` gives the status for each post, or nothing to leave it hanging. */
async function receiver(answer: (count: number) => number | undefined = () => 204) {
  const posts: { url: string; kind: string; diff?: string }[] = [];
  const web = await serve(() => async (request, response) => {
    const status = answer(posts.push(JSON.parse(await text(request))));
    if (status) response.writeHead(status).end();
  });
  return { posts, web, url: web.url("/hook?key=1") };
}

test("a webhook is tried again, and gets a login from its URL", async () => {
  const { web, again } = await watched({ "/a": priced(1) });
  const hook = await receiver((count) => (count === 1 ? 503 : 200));
  const plan = { all: true, webhook: hook.url.replace("//", "//ann:secret@") };
  await again({ "/a": priced(2) }, plan);
  await again({}, plan);
  const change = { url: web.url("/a"), kind: "changed", diff: expect.stringContaining("[-1-]{+2+}") };
  expect(hook.posts).toMatchObject([change, change]);
  expect(hook.web.requests[0]!.headers.authorization).toBe(`Basic ${btoa("ann:secret")}`);
});

test("a webhook is not posted to the address that --resolve gives for any name", async () => {
  const { again } = await watched({ "/a": priced(1) });
  const hook = await receiver();
  await again({ "/a": priced(2) }, { all: true, webhook: hook.url, resolve: `*:${hook.web.port}:127.0.0.2` });
  expect(hook.posts).toHaveLength(1);
});

test("a webhook hears of a menu only with --webhook-all", async () => {
  const page = (to: string) => priced(1).replace("<main>", `<nav><a href="${to}">Menu</a></nav><main>`);
  const { web, again } = await watched({ "/a": page("/") });
  const hook = await receiver();
  await again({ "/a": page("/x") }, { webhook: hook.url });
  await again({ "/a": page("/y") }, { webhook: hook.url, webhookAll: true });
  expect(hook.posts).toMatchObject([{ url: web.url("/a"), linksAdded: [web.url("/y")] }]);
});

test("what a webhook missed through an outage or a kill is posted by the next run", async () => {
  const { site, web, routes } = await watched({ "/a": priced(1, "a"), "/b": priced(1, "b") });
  const workspace = new Workspace();
  const recrawl = (url: string) => workspace.start("recrawl", "--all", "--webhook", url, "--dir", site.dir);
  routes["/a"] = priced(2, "a");
  const down = await serve(() => (request) => request.socket.destroy());
  const { code, stderr } = await recrawl(down.url()).ended;
  expect([code, stderr]).toEqual([1, expect.stringContaining("Not all changes reached the webhook")]);
  routes["/b"] = priced(2, "b");
  const hook = await receiver((count) => (count === 2 ? void killed.child.kill("SIGKILL") : 200));
  const killed = recrawl(hook.url);
  await killed.ended;
  await recrawl(hook.url).ended;
  expect(hook.posts.map(({ url }) => url)).toEqual(["/a", "/b", "/b"].map(web.url));
});

test("--watch reports each round until it is interrupted", async () => {
  const { site, routes } = await watched({ "/a": priced(1) });
  const hook = await receiver();
  const flags = ["--watch", "--every", "200ms", "--webhook", hook.url, "--json", "--dir", site.dir];
  const { child, ended } = new Workspace().start("recrawl", ...flags);
  for (const price of [2, 3]) {
    routes["/a"] = priced(price);
    await vi.waitFor(() => expect(hook.posts.at(-1)?.diff).toContain(`{+${price}+}`), 30_000);
  }
  child.kill("SIGINT");
  const { code, stdout, stderr } = await ended;
  expect(stderr).toMatch(/Stopped watching, with everything saved\.\n$/);
  const rounds = stdout.split("\n").flatMap((line) => (line ? JSON.parse(line).changes.changed : []));
  expect([code, rounds.reduce((sum, count) => sum + count)]).toEqual([130, 2]);
});

test("--watch ends at --max-time", async () => {
  const { site } = await watched({});
  expect(await site.recrawl({ watch: true, every: "50ms", maxTime: "300ms" })).toMatchObject({ ending: "max-time" });
  await expect(async () => await site.recrawl({ every: 5 })).rejects.toThrow("--watch");
});

test("--fail-on-unreachable exits 1 if any seed's host is down, and retires nothing", async () => {
  let outage: Reply;
  const [well, ill] = [await serve({ "/": story(1) }), await serve((path) => outage ?? { "/": story(2) }[path])];
  const workspace = new Workspace();
  await workspace.ok("crawl", well.url(), ill.url(), "--retries", 0);
  await workspace.ok("recrawl", "--fail-on-unreachable");
  for (const [reply, ...flags] of [[{ status: 503 }], [(request) => request.socket.destroy(), "--budget", "1"]]) {
    outage = reply as Reply;
    const { code, stderr } = await workspace.run("recrawl", "--fail-on-unreachable", ...(flags as string[]));
    expect([code, stderr]).toEqual([1, expect.stringContaining(`reached: 127.0.0.1:${ill.port}.`)]);
  }
  expect(await workspace.json("recrawl", "--all")).toMatchObject([{ fetched: 2, retired: 0, failed: 0 }]);
});

test("a recrawl that is killed or interrupted loses no change and reports none twice", async () => {
  const paths = times(150, (n) => `/p/${n}`);
  const { site, web, routes } = await watched(Object.fromEntries(paths.map((path) => [path, priced(1, path)])));
  let onRequest = (): unknown => undefined;
  for (const path of paths) {
    routes[path] = (_, response) => {
      onRequest();
      setTimeout(() => response.writeHead(200, { "content-type": "text/html" }).end(priced(2, path)), 20);
    };
  }
  const workspace = new Workspace();
  for (const signal of ["SIGKILL", "SIGINT"] as const) {
    const { child, ended } = workspace.start("recrawl", "--all", "--per-host", 2, "--dir", site.dir);
    let left = 70;
    onRequest = () => --left === 0 && child.kill(signal);
    await ended;
  }
  await site.recrawl({ perHost: 16 });
  expect(await changesOf(site, { since: "1h" })).toEqual(paths.map((path) => `${path} changed`).sort());
  expect(`${await site.show(web.url("/p/149"))}`).toBe(priced(2, "/p/149"));
  expect((await readArchive(site.dir)).orphans).toEqual([]);
});

test("changes, history and show print for a reader", async () => {
  const { site, web, again } = await watched({ "/a": priced(40), "/b": story("b") });
  await again({ "/a": priced("45 \x1b[2J"), "/": story("home", "/a") });
  const run = async (...args: string[]) => (await new Workspace().ok(...args, "--dir", site.dir)).stdout;
  const changes = await run("changes");
  expect(changes).toContain(`changed ${web.url("/a")}\n        The kettle costs [-40-]{+45`);
  expect(changes).toContain(`link [-${web.url("/b")}-]`);
  expect(changes).not.toContain("\x1b");
  const history = await run("history", web.url("/a"));
  expect(history).toMatch(/^\S+ {2}200 {2}version 1 {2}Prices\n\S+ {2}200 {2}version 2 {2}Prices\n$/);
  expect(await run("show", web.url("/a"), "--at", history.split(" ")[0]!)).toBe(priced(40));
});

test("a watch keeps to a settings file's time limit, and takes no file from standard input", async () => {
  const [web, work] = [await serve({ "/": story("home") }), new Workspace()];
  await work.ok("crawl", web.url());
  const { stderr } = await work.ok("recrawl", "--watch", "--config", work.write("watch.yaml", "max-time: 1s"));
  expect(stderr).toMatch(/No page is due|Checked/);
  const piped = await work.run("recrawl", "--watch", "--block-hosts", "-");
  expect([piped.code, piped.stderr]).toEqual([2, expect.stringContaining("--block-hosts from standard input")]);
});
