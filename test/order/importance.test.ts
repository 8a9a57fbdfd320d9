import { describe, expect, test } from "vitest";
import { crawled } from "../support/crawls.js";
import { randomFor, story, times } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { tempSite, Workspace } from "../support/workspace.js";
import { about, BIRDS, branches, shareUnder } from "./sites.js";

const BY_IMPORTANCE = ["auto", "opic", "pagerank"] as const;

/** Six seeds with 20 links of their own each. All link to /star last, so only their pooled evidence favours it. */
const HUBS = times(6, (index) => `/hub/${index}`);
function constellation(path: string): string {
  const leaves = times(20, (index) => `/leaf/${path.at(-1)}-${index}`);
  return HUBS.includes(path) ? story(path, leaves, "/star") : story(path);
}

describe.each(BY_IMPORTANCE)("%s", (order) => {
  test.each([100_000, 16])("pools evidence across restarts, with %i URLs in memory", async (cacheUrls) => {
    const [web, site] = [await serve(constellation), await tempSite()];
    await site.crawl(HUBS.map(web.url), { order, cacheUrls, scope: "host", concurrency: 1, maxPages: 1 });
    for (let maxPages = 2; maxPages <= 7; maxPages++) await site.crawl([], { maxPages });
    expect(web.paths().slice(6)).toEqual(["/star"]);
  });

  test("takes over the queue of a breadth-first crawl", async () => {
    const web = await serve(constellation);
    const { site } = await crawled(HUBS.map(web.url), {
      order: "bfs",
      scope: "host",
      concurrency: 1,
      maxPages: 6,
      cacheUrls: 16,
    });
    await site.crawl([], { order, maxPages: 7 });
    expect(web.paths().slice(6)).toEqual(["/star"]);
  });

  test("decides among hosts", async () => {
    const other = await serve((path) => story(path));
    const idle = await Promise.all(times(3, () => serve((path) => story(path))));
    const web = await serve((path) =>
      HUBS.includes(path) ? story(path, idle[HUBS.indexOf(path)]!.url(path), other.url("/star")) : undefined,
    );
    await crawled(HUBS.slice(0, 3).map(web.url), { order, scope: "any", concurrency: 1, maxPages: 4 });
    expect([other.paths(), idle.flatMap((each) => each.paths())]).toEqual([["/star"], []]);
  });

  test("fetches every page once with a tiny cache", async () => {
    const web = await serve((path) => {
      const random = randomFor(path);
      const targets = [(Number(path.slice(1)) + 1) % 120, ...times(6, () => Math.floor(120 * random() ** 2))];
      return /^\/\d+$/.test(path) ? story(path, targets.map(String)) : undefined;
    });
    const { summary } = await crawled(web.url("/0"), { order, cacheUrls: 16 });
    expect([summary.ending, web.paths().length, new Set(web.paths()).size]).toEqual(["complete", 120, 120]);
  });
});

test("a redirect hands its importance to its target", async () => {
  const routes = { "/": story("home", "/old", "/other"), "/old": moved("/new"), "/new": story("new", "/child") };
  const web = await serve((path) => routes[path] ?? story(path, `${path}/1`, `${path}/2`));
  await crawled(web.url(), { order: "opic", concurrency: 1, maxPages: 5 });
  expect(web.paths().toSorted()).toEqual(["/", "/child", "/new", "/old", "/other"]);
});

describe("other signs", () => {
  test.each([
    ["auto", 1, 1000],
    ["auto", 0, 1],
    ["opic", 1, 1000],
  ])("seed weights count under %s: %i against %i", async (order, light, heavy) => {
    const web = await serve(branches);
    const work = new Workspace();
    const seeds = work.write(
      "seeds.csv",
      `url,weight\n${web.url("/a/1")},${light}\n${web.url("/c/1")},${heavy}\n${web.url("/gone")},1000\n`,
    );
    await work.ok("crawl", "--seeds", seeds, "--order", order, "--max-pages", 16, "--concurrency", 1);
    expect(web.paths().indexOf("/c/1")).toBeLessThan(web.paths().indexOf("/a/1"));
    expect(shareUnder("/c/", web.paths())).toBeGreaterThan(0.7);
  });

  test("auto follows the priorities of a sitemap", async () => {
    const entries = [0.1, 0.9, 0.5, 1].map(
      (priority) => `<url><loc>/p/${priority}/</loc><priority>${priority}</priority></url>`,
    );
    const sitemap = served("application/xml", `<urlset>${entries.join("")}</urlset>`);
    const web = await serve((path) => (path === "/sitemap.xml" ? sitemap : story(path)));
    await crawled(web.url(), { concurrency: 1 });
    expect(web.paths("/p/")).toEqual(["/p/1/", "/p/0.9/", "/p/0.5/", "/p/0.1/"]);
  });

  test("auto puts long queries and deep paths last", async () => {
    const paths = ["/list?a=1&b=2&c=3&d=4", "/a/b/c/d/e/f/g", "/plain"];
    const web = await serve((path) => (path === "/" ? story("home", paths) : story(path)));
    await crawled(web.url(), { concurrency: 1 });
    expect(web.paths().slice(1)).toEqual(paths.toReversed());
  });
});

describe("a user's function", () => {
  const numbered = (path) => (path === "/" ? about(BIRDS, "home", "/2", "/4", "/1", "/3") : story(path));
  const numberOf = ({ url }) => Number(new URL(url).pathname.slice(1)) || 0;

  test("orders the queue, and may be another on the next run", async () => {
    const web = await serve(numbered);
    const { site } = await crawled(web.url(), { order: numberOf, concurrency: 1, maxPages: 2 });
    await site.crawl([], { order: (prospect) => -numberOf(prospect), maxPages: 4 });
    await site.crawl([], { maxPages: null });
    expect(web.paths()).toEqual(["/", "/4", "/1", "/2", "/3"]);
  });

  test("is told of depth, in-links and relevance", async () => {
    const web = await serve(numbered);
    const told = new Map();
    await crawled(web.url(), { topic: "bird", order: (prospect) => told.set(prospect.url, prospect).size });
    expect(told.get(web.url("/1"))).toMatchObject({ depth: 1, inLinks: 1, sourceRelevance: expect.closeTo(6 / 7) });
  });

  test("ends the run if it throws or gives no number", async () => {
    const web = await serve(numbered);
    const failing = ({ depth }) => (depth > 0 ? expect.unreachable("mine") : 0);
    await expect(crawled(web.url(), { order: failing })).rejects.toThrow(/mine/);
    await expect(crawled(web.url(), { order: () => Number.NaN })).rejects.toThrow(/must return a number/);
  });
});
