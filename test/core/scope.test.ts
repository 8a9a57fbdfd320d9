import { describe, expect, test } from "vitest";
import { crawled, fatesOf, madeUpWeb } from "../support/crawls.js";
import { html, story, times, words } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";

const fetchedIn = (fates) => Object.keys(fates).filter((url) => fates[url] === "fetched");

describe("kinds of scope", () => {
  const LINKS = [
    "http://site.test/docs/below",
    "https://www.site.test/docs/twin",
    "http://site.test/docs-old/",
    "http://site.test:81/docs/port",
    "http://blog.site.test/",
    "http://elsewhere.test/",
  ];
  const web = () => madeUpWeb(({ href, pathname }) => (pathname.includes(".") ? undefined : story(href, LINKS)));

  test.each([
    ["prefix", 2],
    ["host", 3],
    ["domain", 5],
    ["any", 6],
  ])("%s", async (scope, reached) => {
    const { options, asked } = web();
    const { site } = await crawled("http://site.test/docs/", { ...options, scope });
    const fates = await fatesOf(site);
    expect(LINKS.map((url) => fates[url])).toEqual(LINKS.map((_, index) => (index < reached ? "fetched" : "scope")));
    expect(asked.some((url) => url.includes("elsewhere"))).toBe(scope === "any");
  });

  test("each wider one queues what was skipped, and fetches nothing twice", async () => {
    const { options, asked } = web();
    const { site } = await crawled("http://site.test/docs/", options);
    const visits = [];
    for (const scope of ["host", "domain", "any"]) visits.push((await site.crawl([], { ...options, scope })).visits);
    expect(visits).toEqual([1, 2, 1]);
    expect(asked).toEqual([...new Set(asked)]);
  });

  test("a blocked domain is not contacted, even for its robots.txt", async () => {
    const { options, asked } = web();
    const { site } = await crawled("http://elsewhere.test/", { ...options, scope: "any", blockHosts: ["site.test"] });
    expect(asked.filter((url) => url.includes("site.test"))).toEqual([]);
    expect((await site.why("http://blog.site.test/")).rule).toContain("--block-hosts");
  });
});

describe("the folder of the seed /docs", () => {
  const pages = (routes) => serve((path) => routes[path] ?? (path.includes(".") ? undefined : story(path)));

  test.each([
    ["it links below itself", { "/docs": story(0, "/docs/a", "/blog") }, "scope"],
    ["it links only beside itself", { "/docs": story(0, "/blog") }, "fetched"],
    ["it redirects to /docs/", { "/docs": moved("/docs/"), "/docs/": story(0, "/blog") }, "scope"],
    ["it redirects further down", { "/docs": moved("/docs/v2/intro"), "/docs/v2/intro": story(0, "/blog") }, "scope"],
    [
      "it redirects through /docs/ and on",
      { "/docs": moved("/docs/"), "/docs/": moved("/manual/"), "/manual/": story(0, "/blog") },
      "scope",
    ],
  ])("when %s", async (_, routes, blog) => {
    const web = await pages(routes);
    expect((await fatesOf((await crawled(web.url("/docs"))).site, web))["/blog"]).toBe(blog);
  });

  test("holds when the scope is narrowed to it later", async () => {
    const web = await pages({ "/docs": story(0, "/docs/a", "/blog") });
    const { site } = await crawled(web.url("/docs"), { scope: "host", maxPages: 1 });
    await site.crawl([], { scope: "prefix", maxPages: null });
    expect(await fatesOf(site, web)).toEqual({ "/docs": "fetched", "/docs/a": "fetched", "/blog": "scope" });
  });
});

describe("redirects", () => {
  async function movedSite() {
    const next = await serve({ "/new/": story("new", "a", "/shop"), "/new/a": story("a") });
    return { next, old: await serve({ "/old/": moved(next.url("/new/"), 301) }) };
  }

  test("a seed's landing place joins the scope, and adds no depth", async () => {
    const { old, next } = await movedSite();
    const { site } = await crawled(old.url("/old/"), { depth: 1 });
    expect(await fatesOf(site, next)).toMatchObject({ "/new/a": "fetched", "/shop": "scope" });
    const path = [old.url("/old/"), next.url("/new/"), next.url("/new/a")];
    expect(await site.why(next.url("/new/a"))).toMatchObject({ depth: 1, path });
  });

  test.each([
    [1, "prefix"],
    [2, "any"],
  ])("also after a stop at %i pages under the scope %s", async (maxPages, scope) => {
    const { old, next } = await movedSite();
    const { site } = await crawled(old.url("/old/"), { maxPages, scope });
    await site.crawl([], { maxPages: null, scope: "prefix" });
    expect(await fatesOf(site, next)).toMatchObject({ "/new/a": "fetched", "/shop": "scope" });
  });

  test("another page's redirect does not widen the scope", async () => {
    const web = await serve({ "/docs/": story(0, "out"), "/docs/out": moved("/shop/") });
    expect((await fatesOf((await crawled(web.url("/docs/"))).site, web))["/shop/"]).toBe("scope");
  });

  test("a seed that redirects in a circle ends", async () => {
    const web = await serve({ "/a": moved("/b"), "/b": moved("/a") });
    expect(Object.values(await fatesOf((await crawled(web.url("/a"))).site))).toContain("redirect-loop");
  });
});

describe("filters", () => {
  const PATHS = ["/guide/a", "/guide/a?print=1", "/guide/old/b", "/news"];
  const site = () => serve((path) => (path.includes(".") ? undefined : story(path, PATHS)));

  test("an exclusion beats an inclusion, the seed needs none, and lifting them brings the rest", async () => {
    const web = await site();
    const { site: crawl } = await crawled(web.url(), { include: "/guide/*", exclude: ["*?print=*", "*://*/old/*"] });
    expect(web.paths()).toEqual(["/", "/guide/a"]);
    await crawl.crawl([], { exclude: null });
    expect((await fatesOf(crawl, web))["/news"]).toBe("excluded");
    await crawl.crawl([], { include: null });
    expect(web.paths().sort()).toEqual(["/", ...PATHS]);
  });

  test("a new one applies to what is already queued", async () => {
    const web = await site();
    const { site: crawl } = await crawled(web.url(), { maxPages: 1 });
    const { status } = await crawl.crawl([], { maxPages: null, exclude: "/guide/*" });
    expect(web.paths()).toEqual(["/", "/news"]);
    expect(status).toMatchObject({ queued: 0, skipped: 3 });
  });

  test("assets come when asked for, from other hosts unless external is off", async () => {
    const cdn = await serve({ "/logo.png": served("image/png", "png") });
    const web = await serve({
      "/": html("Home", `${words(0)}<img src="${cdn.url("/logo.png")}"><img src="/own.png">`),
      "/own.png": served("image/png", "own"),
    });
    const { site: crawl } = await crawled(web.url());
    expect((await fatesOf(crawl, web))["/own.png"]).toBe("extension");
    await crawl.crawl([], { assets: true, external: false });
    expect([web.count("/own.png"), cdn.requests.length]).toEqual([1, 0]);
    await crawl.crawl([], { external: true });
    expect(cdn.paths()).toEqual(["/logo.png"]);
  });

  test("a second seed takes in links that the first had left out", async () => {
    const web = await serve({ "/a/": story("a", "/b/x"), "/b/": story("b"), "/b/x": story("x") });
    const { site: crawl } = await crawled(web.url("/a/"));
    await crawl.crawl(web.url("/b/"));
    expect(web.paths().sort()).toEqual(["/a/", "/b/", "/b/x"]);
  });
});

describe("depth", () => {
  test.each(["bfs", "dfs"])("is by the shortest path when a longer one is found first (%s)", async (order) => {
    const web = await serve({
      "/": story(0, "/long1", "/slow"),
      "/long1": story(1, "/long2"),
      "/long2": story(2, "/join"),
      "/slow": { body: story(3, "/join"), delayMs: 300 },
      "/join": story(4, "/hop"),
      "/hop": moved("/last"),
      "/last": story(5, "/beyond"),
    });
    const { site } = await crawled(web.url(), { depth: 3, order });
    expect(await site.why(web.url("/last"))).toMatchObject({ state: "fetched", depth: 3 });
    expect(await site.why(web.url("/beyond"))).toMatchObject({ reason: "depth", depth: 4 });
    expect(web.paths()).toHaveLength(7);
  });

  test.each([
    ["dfs", 1, 100_000],
    ["dfs", 16, 16],
    ["bfs", 16, 16],
  ])("is exact in a tangled site, and can be raised (%s, %i at once)", async (order, concurrency, cacheUrls) => {
    const targets = (index) => [(index + 1) % 200, (index * 7 + 3) % 200];
    const within = (depth) => (depth === 0 ? [0] : [...new Set(within(depth - 1).flatMap((n) => [n, ...targets(n)]))]);
    const pages = times(200, (n) => [`/${n}`, { body: story(n, targets(n).map(String)), delayMs: (n * 5) % 11 }]);
    const web = await serve(Object.fromEntries(pages));
    const { site } = await crawled(web.url("/0"), { depth: 0, order, concurrency, cacheUrls });
    for (const depth of [5, 7]) {
      await site.crawl([], { depth });
      const expected = within(depth).map((n) => `/${n}`);
      expect(fetchedIn(await fatesOf(site, web)).sort()).toEqual(expected.sort());
    }
  });

  test("a limit that comes later goes by the shortest path too", async () => {
    const web = await serve({
      "/": story(0, "/long1", "/short"),
      "/long1": story(1, "/long2"),
      "/long2": story(2, "/join"),
      "/short": { body: story(3, "/join"), delayMs: 300 },
      "/join": story(4, "/last"),
      "/last": story(5),
    });
    const { site } = await crawled(web.url(), { exclude: "/last" });
    await site.crawl([], { exclude: null, depth: 3 });
    expect(await site.why(web.url("/last"))).toMatchObject({ state: "fetched", depth: 3 });
  });
});
