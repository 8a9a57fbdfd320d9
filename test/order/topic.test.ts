import { describe, expect, test } from "vitest";
import { crawled } from "../support/crawls.js";
import { html, story, times } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { collect, pagesOf, tempSite, Workspace } from "../support/workspace.js";
import { about, BIRDS, branches, example, shareUnder, TRAINS } from "./sites.js";

const ONE_BY_ONE = { concurrency: 1, maxPages: 30 };
const FOCUSED = ["auto", "best-first", "fish", "shark"] as const;

describe("a topic", () => {
  test.each(FOCUSED)("leads %s through irrelevant pages to its branch", async (order) => {
    const tunnel = { "/": story("home", "/x"), "/x": story("x", "/y"), "/y": story("y", "/a/1", "/b/1", "/c/1") };
    const web = await serve((path) => tunnel[path] ?? branches(path));
    await crawled(web.url(), { ...ONE_BY_ONE, order, topic: "bird nest" });
    expect(shareUnder("/b/", web.paths())).toBeGreaterThan(0.7);
  });

  test.each(FOCUSED)("can be changed on a later run of %s, which fetches nothing twice", async (order) => {
    const web = await serve(branches);
    const { site } = await crawled(web.url(), { order: "bfs", topic: "bird nest", maxPages: 10 });
    await site.crawl([], { ...ONE_BY_ONE, order, topic: "train station" });
    expect(shareUnder("/c/", web.paths().slice(10))).toBe(1);
    expect(new Set(web.paths()).size).toBe(web.paths().length);
    const pages = await pagesOf(site);
    expect(pages.get(web.url("/b/1"))!.relevance).toBe(0);
    expect(pages.get(web.url("/c/1"))!.relevance).toBeGreaterThan(0.5);
  });

  test("can be added to a crawl with a tiny cache, and taken away again", async () => {
    const web = await serve(branches);
    const { site } = await crawled(web.url(), { maxPages: 40, cacheUrls: 16 });
    await site.crawl([], { concurrency: 1, maxPages: 60, topic: "birds" });
    expect(shareUnder("/b/", web.paths().slice(40))).toBe(1);
    await site.crawl([], { maxPages: 70, topic: null });
    expect((await collect(site.pages())).filter(({ relevance }) => relevance !== undefined)).toEqual([]);
  });

  test("is matched in anchors and in the names of URLs", async () => {
    const links = `<a href="/1">Trains</a><a href="/2">Nesting birds</a><a href="/3">Cars</a><a href="/bird.html">Go</a>`;
    const web = await serve((path) => (path === "/" ? html("Home", links) : story(path)));
    await crawled(web.url(), { concurrency: 1, maxPages: 3, topic: "bird nest" });
    expect(web.paths().toSorted()).toEqual(["/", "/2", "/bird.html"]);
  });

  test("that comes later is matched in the URLs of a sitemap", async () => {
    const entries = ["/cars", "/trains", "/birds", "/ships"].map((path) => `<url><loc>${path}</loc></url>`);
    const sitemap = served("application/xml", `<urlset>${entries.join("")}</urlset>`);
    const web = await serve((path) => (path === "/sitemap.xml" ? sitemap : story(path)));
    const { site } = await crawled(web.url(), { concurrency: 1, maxPages: 2 });
    await site.crawl([], { maxPages: 3, topic: "bird" });
    expect(web.paths()).toEqual(["/", "/cars", "/birds"]);
  });

  test("gives each page a relevance, by which exports filter", async () => {
    const web = await serve({
      "/": story("home", "/b", "/c", "/b.txt"),
      "/b": about(BIRDS, "b"),
      "/c": about(TRAINS, "c"),
      "/b.txt": served("text/plain", `${BIRDS} `.repeat(3)),
    });
    const work = new Workspace();
    await work.ok("crawl", web.url(), "--topic", "bird nest");
    const rows = await work.json<{ url: string; relevance: number }>("pages");
    const relevance = Object.fromEntries(rows.map((row) => [new URL(row.url).pathname, row.relevance]));
    expect(relevance).toEqual({ "/": 0, "/b": 0.857, "/c": 0, "/b.txt": 0.75 });
    const { stdout } = await work.ok("export", "jsonl", "--min-relevance", 0.8);
    expect(JSON.parse(stdout).url).toBe(web.url("/b"));
  });

  test("is needed by the orders that know nothing else, and must have a telling word", async () => {
    const web = await serve(branches);
    await expect(crawled(web.url(), { order: "shark" })).rejects.toThrow(/needs a topic/);
    await expect(crawled(web.url(), { topic: "of the" })).rejects.toThrow(/no word/);
    expect(web.requests).toEqual([]);
  });
});

describe("--like", () => {
  test.each([...FOCUSED, "bfs"] as const)("fetches the example before all else under %s", async (order) => {
    const web = await serve((path) => (path === "/example" ? example(BIRDS) : branches(path)));
    await crawled(web.url(), { ...ONE_BY_ONE, order, like: web.url("/example") });
    expect(web.paths()[0]).toBe("/example");
    if (order !== "bfs") expect(shareUnder("/b/", web.paths())).toBeGreaterThan(0.7);
  });

  test("takes an example from another site through a redirect, and nothing more from there", async () => {
    const other = await serve({ "/old": moved("/new"), "/new": example(TRAINS, "/more") });
    const web = await serve(branches);
    const { site } = await crawled(web.url(), { ...ONE_BY_ONE, like: other.url("/old") });
    expect(shareUnder("/c/", web.paths())).toBeGreaterThan(0.7);
    const before = web.paths().length;
    await site.crawl([], { maxPages: 40 });
    expect(shareUnder("/c/", web.paths().slice(before))).toBe(1);
    expect(other.paths()).toEqual(["/old", "/new"]);
  });

  test("alone is also the seed", async () => {
    const web = await serve((path) => (path === "/example" ? example(BIRDS, "/") : branches(path)));
    const work = new Workspace();
    await work.ok("crawl", "--like", web.url("/example"), "--max-pages", 30, "--concurrency", 1);
    expect(shareUnder("/b/", web.paths())).toBeGreaterThan(0.7);
  });

  test("on a later run may name a page that the crawl has", async () => {
    const web = await serve(branches);
    const { site } = await crawled(web.url(), { order: "bfs", maxPages: 10 });
    const { status } = await site.crawl([], { ...ONE_BY_ONE, order: "auto", like: web.url("/c/1") });
    expect(shareUnder("/c/", web.paths().slice(10))).toBe(1);
    expect([status.fetched, status.duplicates]).toEqual([30, 0]);
  });

  test("learns an example with the last page of the budget, and does not fetch it again", async () => {
    const web = await serve((path) => (path === "/example" ? example(BIRDS) : branches(path)));
    const { site } = await crawled(web.url(), { maxPages: 1, like: web.url("/example") });
    await site.crawl([], ONE_BY_ONE);
    expect(shareUnder("/b/", web.paths())).toBeGreaterThan(0.7);
    expect(web.count("/example")).toBe(1);
  });

  test("goes on if one of several examples can be read", async () => {
    const web = await serve(branches);
    await crawled(web.url(), { ...ONE_BY_ONE, like: [web.url("/gone"), web.url("/c/1")] });
    expect(shareUnder("/c/", web.paths())).toBeGreaterThan(0.7);
  });

  test.each([
    ["/gone", /gone: it answers 404/],
    ["/empty", /empty: it answers 200 and has no text/],
    ["/secret", /secret: robots.txt/],
    ["/broken", /broken: the server answered 500/],
    ["/excluded", /dragline why .*excluded/],
  ])("says why %s cannot be read, and the crawl can go on without it", async (path, cause) => {
    const routes = {
      "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /secret"),
      "/empty": html("", ""),
      "/broken": { status: 500 },
    };
    const web = await serve((each) => routes[each] ?? branches(each));
    const site = await tempSite();
    const options = { ...ONE_BY_ONE, retries: 0, exclude: "/excluded", like: web.url(path) };
    await expect(site.crawl(web.url(), options)).rejects.toThrow(cause);
    expect(web.count("/")).toBe(0);
    expect((await site.crawl([], { like: null, topic: "bird" })).ending).toBe("max-pages");
  });

  test("is read although the seeds fill the cache of hosts", async () => {
    const webs = await Promise.all(times(8, (index) => serve({ "/": story(index) })));
    const other = await serve({ "/": example(BIRDS) });
    const seeds = webs.map((web) => web.url());
    const { summary } = await crawled(seeds, { like: other.url(), cacheHosts: 4, maxTime: "5s" });
    expect([summary.ending, summary.status.fetched]).toEqual(["complete", 9]);
  });
});

test("an example that is fetched only after --no-like is recrawled like any other page", async () => {
  const routes = { "/": story("home", "/a", "/b"), "/a": story("a"), "/b": story("b") };
  const web = await serve(routes);
  const { site } = await crawled(web.url(), { like: [web.url("/a"), web.url("/b")], concurrency: 1, maxPages: 1 });
  await site.crawl([], { like: null, maxPages: null });
  routes["/b"] = story("another text");
  await site.recrawl({ all: true });
  expect((await collect(site.changes())).map(({ url, kind }) => [url, kind])).toEqual([[web.url("/b"), "changed"]]);
});
