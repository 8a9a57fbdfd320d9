import { expect, test, vi } from "vitest";
import { html, story, times, tree, words } from "../support/pages.js";
import { moved, type Reply, serve, served } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { connect } from "./client.js";

const kettle = (price: number) =>
  html("Kettle", `<main><p>${words("kettle")}. The kettle costs ${price} euros.</p></main>`);

test("goes from an empty folder through a crawl to a hit, a page, broken links and a change", async () => {
  const sections = times(12, (at) => `<h2>Section ${at}</h2><p>${words(at, 800)}.</p>`);
  const routes: Record<string, Reply> = {
    "/": story("home", "/kettle", "/old", "/long", "/missing", "/kettle#nowhere", "/reserved"),
    "/kettle": kettle(40),
    "/old": moved("/kettle", 301),
    "/long": html("Long", `<main><h1>Long</h1>${sections.join("")}</main>`),
    "/reserved": served("text/html", html("Reserved", "<p>A kingfisher</p>"), { "content-signal": "ai-input=no" }),
  };
  const web = await serve(routes);
  const { tools, call, refusal } = await connect(new Workspace(), "--allow-private");
  expect(tools.filter(({ annotations }) => !annotations?.readOnlyHint).map(({ name }) => name)).toEqual([
    "crawl",
    "recrawl",
  ]);
  expect(tools.every(({ description, outputSchema }) => description && outputSchema)).toBe(true);
  expect(await call("status")).toMatchObject({ seeds: [], fetched: 0 });
  for (const name of ["recrawl", "list_changes", "list_broken_links"])
    expect(await refusal(name)).toMatch(/Call crawl/);
  expect(await refusal("crawl")).toMatch(/Give a URL/);

  expect(await call("crawl", { urls: [web.url()] })).toMatchObject({ visited: 6, ending: "complete", queued: 0 });
  expect(await call("status")).toMatchObject({ seeds: [web.url()], fetched: 6, running: false });
  expect((await call("search", { query: "kettle euros" })).hits[0]).toMatchObject({
    url: web.url("/kettle"),
    title: "Kettle",
  });
  const page = await call("read_page", { url: web.url("/old") });
  expect(page).toMatchObject({
    url: web.url("/kettle"),
    parts: 1,
    markdown: expect.stringContaining("costs 40 euros"),
  });
  expect(await refusal("read_page", { url: web.url("/missing") })).toMatch(/answers 404/);
  expect(await refusal("read_page", { url: web.url("/unknown") })).toMatch(/Call crawl with this URL/);
  expect(await refusal("read_page", { url: web.url("/reserved") })).toMatch(/refuses its use/);
  expect((await call("search", { query: "kingfisher" })).hits).toEqual([]);

  const { parts, outline } = await call("read_page", { url: web.url("/long") });
  const texts = await Promise.all(
    times(parts, async (at) => (await call("read_page", { url: web.url("/long"), part: at + 1 })).markdown),
  );
  expect(parts).toBeGreaterThan(2);
  expect(outline).toHaveLength(parts);
  expect(Math.max(...texts.map(({ length }) => length))).toBeLessThanOrEqual(20_000);
  for (const at of times(12)) expect(texts.join("\n")).toContain(words(at, 800));
  expect(await refusal("read_page", { url: web.url("/long"), part: parts + 1 })).toContain(`1 to ${parts}`);

  const requests = web.requests.length;
  const first = await call("list_broken_links", { limit: 1 });
  const second = await call("list_broken_links", { offset: first.nextOffset });
  expect([...first.links, ...second.links].map(({ target, places }) => [target, places[0].page]).sort()).toEqual([
    [web.url("/kettle#nowhere"), web.url()],
    [web.url("/missing"), web.url()],
  ]);
  expect([second.nextOffset, web.requests.length]).toEqual([undefined, requests]);

  routes["/kettle"] = kettle(45);
  expect(await call("recrawl", { pages: 20 })).toMatchObject({ changes: { changed: 1 } });
  const { changes } = await call("list_changes");
  expect(changes).toMatchObject([{ url: web.url("/kettle"), diff: expect.stringContaining("[-40-]{+45+}") }]);
  expect((await call("read_page", { url: web.url("/kettle") })).markdown).toContain("costs 45 euros");
  expect(await refusal("list_changes", { since: "whenever" })).toMatch(/^since .* 2h/);
});

test("spends exactly each call's budget, and leaves the user's own limit as it was", async () => {
  const [web, workspace] = [await serve(tree(60)), new Workspace()];
  await workspace.ok("crawl", web.url("/n/0"), "--max-pages", 5);
  const { call, refusal } = await connect(workspace, "--call-pages", "30");
  expect(await call("crawl", { pages: 7 })).toMatchObject({ visited: 7, fetched: 12, ending: "max-pages" });
  expect(await call("crawl", { urls: [web.url("/n/59")], pages: 1 })).toMatchObject({ visited: 1, fetched: 13 });
  expect(web.paths().slice(12)).toEqual(["/n/59"]);
  expect(await refusal("crawl", { pages: 31 })).toMatch(/30/);
  expect(await call("recrawl", { pages: 3 })).toMatchObject({ visited: 3 });
  expect((await workspace.ok("crawl")).stderr).toContain("Stopped at --max-pages 5,");
});

test("leaves no limit of its own behind when it is killed", async () => {
  const [web, workspace] = [await serve(tree(60)), new Workspace()];
  const { call, pid } = await connect(workspace, "--allow-private", "--delay", "200");
  const crawling = call("crawl", { urls: [web.url("/n/0")], pages: 40 });
  await vi.waitFor(() => expect(web.paths().length).toBeGreaterThan(3), 20_000);
  process.kill(pid, "SIGKILL");
  await expect(crawling).rejects.toThrow(/closed/i);
  expect(await workspace.json("crawl", "--delay", 0)).toMatchObject([{ fetched: 60, queued: 0 }]);
});

test("reports progress, and stops with everything saved when it is cancelled or out of time", async () => {
  const [web, workspace] = [await serve(tree(2000)), new Workspace()];
  const { call } = await connect(workspace, "--allow-private", "--delay", "50");
  const [cancel, seen] = [new AbortController(), [] as number[]];
  const onprogress = ({ progress, message }: { progress: number; message?: string }) => {
    seen.push(progress);
    if (Number.parseInt(message!, 10) >= 5) cancel.abort();
  };
  const crawling = call("crawl", { urls: [web.url("/n/0")], pages: 1000 }, { onprogress, signal: cancel.signal });
  await expect(crawling).rejects.toThrow(/abort/i);
  expect(seen).toEqual([...new Set(seen)].sort((a, b) => a - b));
  await vi.waitFor(
    async () => expect(await call("status")).toMatchObject({ lastRun: { ending: "interrupted" } }),
    20_000,
  );
  expect((await call("status")).fetched).toBeGreaterThanOrEqual(5);
  expect(await call("crawl", { pages: 1000, seconds: 1 })).toMatchObject({ ending: "max-time" });
});

test("ends when stdin closes in the middle of a crawl, with nothing but the protocol on stdout", async () => {
  const [web, workspace] = [await serve(tree(40)), new Workspace()];
  const { child, ended } = workspace.start("mcp", "--allow-private", "--delay", 200);
  const send = (message: object) => child.stdin!.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "test", version: "1" };
  send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
  child.stdin!.write("not a message\n");
  send({ id: 2, method: "tools/call", params: { name: "crawl", arguments: { urls: [web.url("/n/0")], pages: 30 } } });
  await vi.waitFor(() => expect(web.paths().length).toBeGreaterThan(3), 20_000);
  child.stdin!.end();
  const { code, stdout } = await ended;
  expect([
    code,
    stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line).id),
  ]).toEqual([0, [1]]);
  const [status] = await workspace.json<{ fetched: number }>("status");
  expect(status).toMatchObject({ lastRun: { ending: "interrupted" } });
  expect(status!.fetched).toBeGreaterThanOrEqual(3);
  expect(await workspace.json("crawl", "--delay", 0)).toMatchObject([{ fetched: 40 }]);
});

test("says which pages search leaves out as noindex, and finds them when asked", async () => {
  const web = await serve({
    "/": html("Hidden", `<p>zebra ${words(1)}</p>`, '<meta name="robots" content="noindex">'),
  });
  const { call } = await connect(new Workspace(), "--allow-private");
  expect((await call("crawl", { urls: [web.url()] })).notes).toEqual([expect.stringMatching(/1 page marked noindex/)]);
  expect(await call("search", { query: "zebra" })).toEqual({ hits: [], noindex: 1 });
  expect((await call("search", { query: "zebra", includeNoindex: true })).hits).toHaveLength(1);
});
