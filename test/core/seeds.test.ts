import { describe, expect, test } from "vitest";
import { open } from "../../src/index.js";
import { emptyCluster, hasServers, servers } from "../cluster/support.js";
import { backUp, databaseOf, loseDatabase } from "../stored/support.js";
import { crawled, fatesOf, madeUpWeb } from "../support/crawls.js";
import { html, story, words } from "../support/pages.js";
import { moved, served } from "../support/web.js";
import { collect, tempSite } from "../support/workspace.js";

const [A, B] = ["http://a.test", "http://b.test"];
const locs = (name, urls) => urls.map((url) => `<${name}><loc>${url}</loc></${name}>`).join("");
const urlset = (...urls) => served("application/xml", `<urlset>${locs("url", urls)}</urlset>`);
const sitemapIndex = (...urls) => served("application/xml", `<sitemapindex>${locs("sitemap", urls)}</sitemapindex>`);
const feed = (...urls) =>
  served(
    "application/rss+xml",
    `<rss><channel>${urls.map((url) => `<item><link>${url}</link></item>`).join("")}</channel></rss>`,
  );

/** Paths are those of a.test. Any other URL without a dot in its path is a page, and /dosc is missing. */
const webOf = (routes) =>
  madeUpWeb(
    ({ href, pathname }) =>
      routes[href.replace(A, "")] ?? (/\.|dosc|dragline/.test(pathname) ? undefined : story(href)),
  );
const fates = async (site) =>
  Object.fromEntries(Object.entries(await fatesOf(site)).map(([url, fate]) => [url.replace(A, ""), fate]));

const started = hasServers ? servers() : undefined;
const PLACES = {
  "a folder": async () => ({ site: await tempSite(), founding: {} }),
  ...(started && { "a cluster": () => emptyCluster(started) }),
};

describe.each(Object.entries(PLACES))("in %s", (_, place) => {
  async function begin(routes) {
    const [{ site, founding }, { options, asked }] = [await place(), webOf(routes)];
    const crawl = (paths, more = {}) =>
      site.crawl(
        paths.map((path) => new URL(path, A).href),
        { ...founding, ...options, ...more },
      );
    return { site, crawl, asked, options };
  }

  test("a sitemap index, a sitemap and a feed have their entries crawled, and no more", async () => {
    const { site, crawl } = await begin({
      "/maps/index.xml": sitemapIndex(`${A}/maps/0.xml`),
      "/maps/0.xml": urlset(`${A}/places/alder`, `${A}/places/old`),
      "/maps/1.xml": urlset(`${A}/places/birch`),
      "/news/feed/": feed(`${B}/2024/post`),
      "/places/alder": story("alder", "/shop"),
      "/places/old": moved("/new/place"),
    });
    await crawl(["/maps/index.xml", "/maps/1.xml", "/news/feed/"]);
    const wanted = ["/places/alder", "/places/birch", "/new/place", `${B}/2024/post`].map((url) => [url, "fetched"]);
    expect(await fates(site)).toMatchObject({ ...Object.fromEntries(wanted), "/shop": "scope" });
  });

  test("a sitemap in the seed's folder is found, beside those of robots.txt", async () => {
    const { site, crawl } = await begin({
      "/robots.txt": served("text/plain", `Sitemap: ${A}/all.xml`),
      "/handbook/sitemap.xml": urlset(`${A}/handbook/unlinked`),
    });
    await crawl(["/handbook/intro"]);
    expect(await fates(site)).toEqual({ "/handbook/intro": "fetched", "/handbook/unlinked": "fetched" });
  });

  test.each([
    ["/docs/", `${A}/en-gb/docs/start/welcome`, `${A}/en-gb/docs/api/queue`, `${A}/en-gb/shop/`],
    ["/docs", `${A}/en-gb/docs/start/welcome`, `${A}/en-gb/docs/api/queue`, `${A}/en-gb/shop/`],
    ["/en/docs/", `${B}/en-gb/docs/start/welcome`, `${B}/en-gb/docs/api/queue`, `${B}/en-gb/shop/`],
    ["/docs/", "http://docs.a.test/start/welcome", "http://docs.a.test/api/queue", `${A}/shop/`],
    ["/docs/", `${A}/manual/start/welcome`, `${A}/manual/start/install`, `${A}/manual/api/`],
  ])("the seed %s that lands at %s takes in %s", async (seed, landing, inside, outside) => {
    const { site, crawl } = await begin({
      [seed]: moved(landing),
      [landing.replace(A, "")]: story(0, inside, outside),
    });
    await crawl([seed]);
    expect(await fatesOf(site)).toMatchObject({ [inside]: "fetched", [outside]: "scope" });
  });

  test("a seed that gives no page widens nothing, until it gives one", async () => {
    const routes = { "/docs/": story(0, "/blog", `${B}/x`), "/away": moved(`${B}/dosc`) };
    const { site, crawl, options } = await begin(routes);
    await crawl(["/docs/", "/dosc", "/away"]);
    expect(await fates(site)).toMatchObject({ "/blog": "scope", [`${B}/x`]: "scope" });
    routes["/dosc"] = story("mended");
    await site.recrawl({ ...options, all: true });
    expect((await fates(site))["/blog"]).toBe("fetched");
  });

  test("a removed seed takes its queue and its landing place along, and leaves its pages", async () => {
    const { site, crawl, asked, options } = await begin({
      "/docs/": story("docs", "a"),
      "/old/": moved(`${B}/new/`),
      [`${B}/new/`]: story("new", "1", "2"),
      [`${B}/sitemap.xml`]: urlset(`${B}/new/1`),
    });
    await crawl(["/old/"], { maxPages: 2 });
    const summary = await crawl(["/docs/"], { remove: `${A}/old/`, maxPages: null });
    expect(summary).toMatchObject({ ending: "complete", faults: [], removedSeeds: [`${A}/old/`] });
    expect(await fates(site)).toEqual({
      ...{ "/old/": "fetched", [`${B}/new/`]: "fetched", [`${B}/new/1`]: "scope", [`${B}/new/2`]: "scope" },
      ...{ "/docs/": "fetched", "/docs/a": "fetched" },
    });
    expect((await collect(site.documents())).map(({ url }) => url)).toContain(`${B}/new/`);

    asked.length = 0;
    await site.recrawl({ ...options, all: true });
    expect(asked.filter((url) => url.startsWith(B) || url.endsWith("/old/"))).toEqual([]);
    await crawl(["/old/"]);
    expect(await fates(site)).toMatchObject({ [`${B}/new/1`]: "fetched", [`${B}/new/2`]: "fetched" });
  });

  test("what another seed wants as well stays", async () => {
    const { site, crawl } = await begin({
      "/one/": moved(`${B}/new/`),
      "/two/": moved(`${B}/new/`),
      [`${B}/new/`]: story("new", "1"),
      "/x/1.xml": urlset(`${A}/p/both`, `${A}/p/first`),
      "/x/2.xml": urlset(`${A}/p/both`),
    });
    await crawl(["/one/", "/two/", "/x/1.xml", "/x/2.xml"], { depth: 0 });
    await expect(crawl([], { remove: `${B}/new/` })).rejects.toThrow(`the seed ${A}/one/ lands`);
    await crawl([], { remove: [`${A}/one/`, `${A}/x/1.xml`], depth: null });
    expect(await fates(site)).toMatchObject({ [`${B}/new/1`]: "fetched", "/p/both": "fetched", "/p/first": "scope" });
  });

  test("the last seed can be removed, twice, and one that is none is refused", async () => {
    const { crawl } = await begin({});
    await expect(crawl([], { remove: `${A}/dosc` })).rejects.toThrow("to remove a seed from");
    await crawl(["/dosc"]);
    await expect(crawl([], { remove: `${A}/docs` })).rejects.toThrow(`Give --remove one such as ${A}/dosc`);
    await expect(crawl(["/dosc"], { remove: `${A}/dosc` })).rejects.toThrow("both as a seed");
    for (const _ of [1, 2]) expect((await crawl([], { remove: `${A}/dosc` })).faults).toEqual([]);
    await expect(crawl([])).rejects.toThrow("have been removed");
  });
});

test("a feed that is fetched already has its entries crawled once it is a seed", async () => {
  const head = '<link rel="alternate" type="application/rss+xml" href="feed.xml">';
  const { options } = webOf({ "/news/": html("News", words(0), head), "/news/feed.xml": feed(`${A}/2024/post`) });
  const { site } = await crawled(`${A}/news/`, options);
  expect((await fates(site))["/2024/post"]).toBe("scope");
  await site.crawl(`${A}/news/feed.xml`, options);
  expect((await fates(site))["/2024/post"]).toBe("fetched");
});

test("a check of a sitemap reads its entries", async () => {
  const { options } = webOf({ "/maps/0.xml": urlset(`${A}/p/1`), "/p/1": story(1, "/maps/lost.html") });
  const site = await tempSite();
  await site.crawl(`${A}/maps/0.xml`, options);
  expect(await collect(site.findings())).toMatchObject([{ page: `${A}/p/1`, target: `${A}/maps/lost.html` }]);
});

describe("a repair", () => {
  async function repaired(damage: "lost" | "restored", isGivenAgain: boolean) {
    const { options, asked } = webOf({ [`${B}/`]: story("b", "/1") });
    const { site: first } = await crawled([`${A}/`, `${B}/`], options);
    const dir = first.dir!;
    await first.close();
    const restore = backUp(databaseOf(dir));
    const second = await open(dir);
    expect((await second.crawl([], { ...options, remove: `${B}/` })).visits).toBe(0);
    if (isGivenAgain) await second.crawl([`${B}/`, `${A}/more`], options);
    expect((await second.verify()).faultCount).toBe(0);
    await second.close();
    loseDatabase(dir);
    if (damage === "restored") restore();

    const site = await open(dir);
    await site.repair();
    asked.length = 0;
    await site.recrawl({ ...options, all: true });
    expect(await fatesOf(site)).toMatchObject({ [`${B}/`]: "fetched", [`${B}/1`]: "fetched" });
    await site.close();
    return asked.filter((url) => url.startsWith(B));
  }

  test.each(["lost", "restored"] as const)("of a %s database brings no removed seed back", async (damage) => {
    expect(await repaired(damage, false)).toEqual([]);
    expect(await repaired(damage, true)).toContain(`${B}/1`);
  });
});
