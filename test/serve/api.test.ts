import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import yauzl from "yauzl";
import * as schemas from "../../src/server/api/schemas.js";
import { html, story, tree, words } from "../support/pages.js";
import { moved, type Reply, serve } from "../support/web.js";
import { tempFolder, Workspace } from "../support/workspace.js";
import { eventually, serving } from "./support.js";

const urlsOf = (pages: { url: string }[]): string[] => pages.map(({ url }) => new URL(url).pathname).sort();
const bird = (colour: string, link: string): string =>
  html("Bird", `<main><p>${words("bird")}. The kingfisher is ${colour}.</p><a href="${link}">on</a></main>`);

function namesIn(zip: Buffer): Promise<string[]> {
  return new Promise((resolve, reject) =>
    yauzl.fromBuffer(zip, (error, file) => {
      if (error) return reject(error);
      const names: string[] = [];
      file.on("entry", ({ fileName }) => names.push(fileName)).on("end", () => resolve(names));
    }),
  );
}

test("crawls, lists, searches, compares and exports", async () => {
  const routes: Record<string, Reply> = {
    "/": story("home", "/zoo/bird", "/zoo/a", "/zoo/b", "/old", "/gone"),
    "/zoo/bird": bird("blue", "/zoo/a"),
    "/zoo/a": story("twin"),
    "/zoo/b": story("twin"),
    "/old": moved("/zoo/bird", 301),
  };
  const web = await serve(routes);
  const [workspace, temporary] = [new Workspace(), tempFolder()];
  workspace.env = { TMPDIR: temporary };
  const { json, get, post, run, all, report, origin } = await serving([], workspace);
  expect(await json("/api/search", { q: "kingfisher" })).toMatchObject({ hits: [] });
  expect(await json("/api/pages")).toEqual({ items: [] });
  expect((await post("/api/crawls", { seeds: ["no url"] })).status).toBe(400);
  expect((await get("/api/survey")).status).toBe(404);
  expect(readdirSync(workspace.root)).toEqual([]);

  const status = await run("/api/crawls", { seeds: [web.url()], concurrency: 1, maxPages: 50 });
  expect(schemas.Status.parse(status)).toMatchObject({ fetched: 6, run: { outcome: { ending: "complete" } } });
  expect(await json("/api/settings")).toMatchObject({ seeds: [web.url()], options: { maxPages: 50 } });
  expect(urlsOf(schemas.Hits.parse(await json("/api/search", { q: "kingfisher" })).hits)).toEqual(["/zoo/bird"]);

  expect(await all("/api/pages", { limit: 2 })).toHaveLength(6);
  expect(await all("/api/pages", { limit: 4, order: "recent", host: `127.0.0.1:${web.port}` })).toHaveLength(6);
  expect(urlsOf(await all("/api/pages", { errors: true }))).toEqual(["/gone"]);
  expect(urlsOf(await all("/api/pages", { text: "STORY TWIN", type: "html" }))).toEqual(["/zoo/a", "/zoo/b"]);
  expect(await all("/api/pages", { text: "%" })).toEqual([]);
  expect(await all("/api/duplicates")).toMatchObject([{ url: web.url("/zoo/b"), duplicateOf: web.url("/zoo/a") }]);
  expect((await json("/api/page/content", { url: web.url("/zoo/b") })).markdown).toContain("Story twin");

  const url = web.url("/zoo/bird");
  const linksTo = async (path: string) =>
    urlsOf(await all("/api/page/links", { url: web.url(path), direction: "in", limit: 1 }));
  expect(schemas.PageDetails.parse(await json("/api/page", { url })).path).toEqual([web.url(), url]);
  expect(await linksTo("/zoo/bird")).toEqual(["/", "/old"]);
  expect(await linksTo("/zoo/a")).toEqual(["/", "/zoo/bird"]);
  expect(await all("/api/page/links", { url: web.url(), limit: 2 })).toHaveLength(5);
  expect((await get("/api/page", { url: web.url("/unheard-of") })).status).toBe(404);
  expect(schemas.Survey.parse(await report("/api/survey"))).toMatchObject({
    hosts: [{ urls: 6, errors: 1, children: [{ name: "zoo", urls: 3 }] }],
    statuses: { 200: 4, 301: 1, 404: 1 },
  });
  const { problems } = schemas.Findings.parse(await report("/api/findings"));
  expect(problems).toMatchObject([{ kind: "broken-link", target: web.url("/gone"), places: [{ page: web.url() }] }]);

  routes["/zoo/bird"] = bird("orange", "/gone");
  await run("/api/recrawls", { all: true });
  const difference = { diff: expect.stringContaining("[-blue.-]{+orange.+}"), linksAdded: [web.url("/gone")] };
  expect(await all("/api/changes", { kind: "changed" })).toMatchObject([{ url, ...difference }]);
  expect(await all("/api/changes", { kind: "added" })).toEqual([]);
  expect(await json("/api/page/diff", { url, from: 1, to: 2 })).toMatchObject(difference);
  expect(await linksTo("/zoo/a")).toEqual(["/"]);
  expect((await report("/api/findings")).problems[0].pages).toBe(2);

  expect(await (await get("/api/exports/jsonl")).text()).toContain("kingfisher is orange");
  expect(await (await get("/api/exports/sitemap")).text()).toContain(`<loc>${url}</loc>`);
  expect(await (await get("/api/exports/findings")).text()).toContain(web.url("/gone"));
  expect(await (await get("/api/exports/wacz", { chunk: 100 })).json()).toEqual({
    error: expect.stringContaining("does not take"),
  });
  const { path } = await (await post("/api/exports/markdown")).json();
  expect(await namesIn(Buffer.from(await (await fetch(origin + path)).arrayBuffer()))).toContain(
    "markdown/manifest.json",
  );
  expect((await fetch(origin + path)).status).toBe(404);
  await eventually(() => readdirSync(temporary)).toEqual([]);

  expect(await (await get("/metrics")).text()).toContain('dragline_urls{state="fetched"} 6\n');
  const { paths, components } = await json("/openapi.json");
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(["/api/crawls", "/api/exports/{name}", "/indexnow"]));
  expect(components.schemas.Branch.properties.children.items).toEqual({ $ref: "#/components/schemas/Branch" });
});

test("searches and reports during a crawl, stops it, resumes it, and saves it on Ctrl-C", async () => {
  const pages = tree(100_000);
  const web = await serve((path) => ({ body: pages(path) ?? "", delayMs: 30 }));
  const { post, json, get, status, child, ended, workspace } = await serving();
  expect((await post("/api/crawls", { seeds: [web.url("/n/0")], perHost: 1 })).status).toBe(202);
  expect((await post("/api/crawls")).status).toBe(409);
  await eventually(async () => (await json("/api/search", { q: "tree" })).hits.length).toBeGreaterThan(0);

  const counts = new Set<number>();
  for await (const text of (await get("/api/events")).body!.pipeThrough(new TextDecoderStream())) {
    const data = /^event: status\ndata: (.*)\n/.exec(text)?.[1];
    if (data && counts.add(JSON.parse(data).fetched).size === 3) break;
  }
  expect(await (await post("/api/stop")).json()).toMatchObject({ running: false, lastRun: { ending: "interrupted" } });
  expect((await json("/api/rates")).samples.length).toBeGreaterThan(1);

  const { fetched } = await status();
  await post("/api/crawls");
  await eventually(async () => (await status()).fetched).toBeGreaterThan(fetched);
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 130, stderr: expect.not.stringContaining("error") });
  expect(await workspace.json("status")).toMatchObject([{ running: false, lastRun: { ending: "interrupted" } }]);
});

test("watches a crawl of another process, and leaves it alone", async () => {
  const pages = tree(100_000);
  const web = await serve((path) => ({ body: pages(path) ?? "", delayMs: 30 }));
  const { workspace, status, post, all } = await serving();
  workspace.start("crawl", web.url("/n/0"), "--per-host", 1);
  await eventually(async () => (await status()).fetched).toBeGreaterThan(2);
  expect(await status()).toMatchObject({ running: true });
  expect((await status()).run).toBeUndefined();
  for (const path of ["/api/crawls", "/api/recrawls", "/api/stop"]) expect((await post(path)).status).toBe(409);
  expect((await all("/api/pages", { state: "fetched" })).length).toBeGreaterThan(2);
});

test("a request that is refused never shows as a run", async () => {
  const { post, status } = await serving();
  let answer: Response | undefined;
  const asked = post("/api/crawls", { seeds: ["no address"] }).then((response) => {
    answer = response;
  });
  while (!answer) expect((await status()).running).toBe(false);
  await asked;
  expect(answer.status).toBe(400);
});

test("speaks of a request's fields, and not of flags and commands", async () => {
  const web = await serve({ "/": story("home", "/deep") });
  const { get, post, run, json } = await serving();
  const errorOf = async (response: Promise<Response>) => (await (await response).json()).error;
  const errors = [await errorOf(post("/api/crawls")), await errorOf(post("/api/recrawls"))];
  for (const body of [{ seeds: ["./a.txt"] }, { seeds: ["*.a.test"] }, { seeds: [web.url()], order: "fish" }])
    errors.push(await errorOf(post("/api/crawls", body)));
  expect(await errorOf(post("/api/crawls", { maxPages: 0 }))).toMatch(/^`maxPages` must be/);

  await run("/api/crawls", { seeds: [web.url()], depth: 0 });
  errors.push(await errorOf(post("/api/recrawls", { all: true, budget: 1 })));
  errors.push(await errorOf(get("/api/exports/graph", { chunk: 100 })));
  errors.push(await errorOf(get("/api/page", { url: web.url("/unheard-of") })));
  for (const error of errors) expect(error).not.toMatch(/--[a-z]|dragline [a-z]/);
  expect((await json("/api/page", { url: web.url("/deep") })).rule).toBe("deeper than `depth` 0");
});

test("says which pages are left out as noindex, and gives them when asked", async () => {
  const hidden = html("Hidden", `<p>zebra ${words(1)}</p>`, '<meta name="robots" content="noindex">');
  const web = await serve({ "/": story(0, "/hidden"), "/hidden": hidden });
  const { run, json, get } = await serving(["--allow-private"]);
  expect((await run("/api/crawls", { seeds: [web.url()] })).run!.outcome!.unlisted.noindex).toBe(1);
  expect(await json("/api/page", { url: web.url("/hidden") })).toMatchObject({ noindex: true, unlisted: "noindex" });
  expect(await (await get("/api/exports/jsonl", { includeNoindex: true })).text()).toContain("zebra");
  expect(await (await get("/api/exports/jsonl")).text()).not.toContain("zebra");
  expect(await json("/api/search", { q: "zebra" })).toMatchObject({ hits: [], noindex: 1 });
  expect(await json("/api/search", { q: "zebra", includeNoindex: true })).toMatchObject({
    hits: [{ noindex: true }],
    noindex: 0,
  });
});
