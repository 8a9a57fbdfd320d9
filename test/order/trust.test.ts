import { describe, expect, test } from "vitest";
import type { CrawlOptions } from "../../src/index.js";
import { crawled, madeUpWeb } from "../support/crawls.js";
import { html, randomFor, story, times, words } from "../support/pages.js";
import { moved, serve } from "../support/web.js";

const SEED = "http://honest.test/0";
const OPEN_WEB: CrawlOptions = { scope: "any", sitemaps: false, concurrency: 4, maxTime: "10s" };

const token = (key) => randomFor(key)().toString(36).slice(2);

/** An endless tree whose first page also has these links. */
function honest(url: URL, ...hrefs: string[]) {
  const index = Number(url.pathname.slice(1));
  const children = times(3, (child) => `/${3 * index + child + 1}`);
  return Number.isNaN(index) ? undefined : story(url.href, children, index === 0 ? hrefs : []);
}

/** Each gives a link of a farm's page from a fresh token. */
const FARMS = {
  "one host": (fresh) => `http://farm.test/f/${fresh}`,
  "endless subdomains": (fresh) => `http://${fresh}.farm.test/f/0`,
  "a ring of domains": (fresh) => `http://farm${fresh.charCodeAt(0) % 12}.test/f/${fresh}`,
  "endless domains": (fresh) => `http://farm${fresh}.test/f/0`,
};

function withFarm(linkOf: (fresh: string) => string) {
  const { options, asked } = madeUpWeb((url) => {
    if (!url.hostname.includes("farm")) return honest(url, "http://farm.test/f/0");
    const links = times(8, (index) => linkOf(token(url.href + index)));
    return url.pathname.startsWith("/f/") ? story(url.href, links) : undefined;
  });
  return { options: { ...options, ...OPEN_WEB }, wasted: () => asked.filter((url) => url.includes("/f/")).length };
}

describe("a link farm gets a small share", () => {
  test.each(Object.entries(FARMS))("with %s, also after a restart", async (_, linkOf) => {
    const { options, wasted } = withFarm(linkOf);
    const { site } = await crawled(SEED, { ...options, maxPages: 100 });
    expect((await site.crawl([], { ...options, maxPages: 200 })).ending).toBe("max-pages");
    expect(wasted()).toBeGreaterThan(0);
    expect(wasted()).toBeLessThan(20);
  });

  test("with subdomains on one real server", async () => {
    const names = times(20, (index) => `s${index}.farm.test`);
    const web = await serve((path, { headers }) => {
      const url = new URL(`http://${headers.host}${path}`);
      const links = names.map((name) => `http://${name}:${url.port}/f/${token(url.href + name)}`);
      if (url.hostname === "honest.test") return honest(url, ...links);
      return path.startsWith("/f/") ? story(url.href, links) : undefined;
    });
    const resolve = ["honest.test", ...names].map((name) => `${name}:${web.port}:127.0.0.1`);
    const options = { ...OPEN_WEB, resolve, allowPrivate: true, delay: 0, maxPages: 100 };
    const { summary } = await crawled(`http://honest.test:${web.port}/0`, options);
    expect(summary.status.fetched).toBe(100);
    expect(web.paths("/f/").length).toBeOneOf(times(9, (index) => index + 1));
  });

  test("if its pages redirect from domain to domain", async () => {
    const { options, asked } = madeUpWeb((url) => {
      if (url.hostname === "honest.test") return honest(url, "http://farm.test/f/0");
      const next = (index) => `http://farm${token(url.href + index)}.test/f/0`;
      if (!url.pathname.startsWith("/f/")) return undefined;
      return randomFor(url.href)() < 0.7 ? moved(next(0)) : story(url.href, times(8, next));
    });
    await crawled(SEED, { ...options, ...OPEN_WEB, maxPages: 200 });
    expect(asked.filter((url) => url.includes("/f/")).length).toBeLessThan(30);
  });

  test("if its hosts fill the cache", async () => {
    const { options, wasted } = withFarm(FARMS["endless subdomains"]);
    const { summary } = await crawled(SEED, { ...options, maxPages: 200, cacheHosts: 8 });
    expect(summary.ending).toBe("max-pages");
    expect(wasted()).toBeLessThan(20);
  });

  test("if its pages fail without a request, behind a bot wall", async () => {
    const links = times(300, (index) => `http://farm.test/f/${index}`);
    const { options } = madeUpWeb((url) =>
      url.hostname === "honest.test" ? honest(url, ...links) : { status: 503, body: html("Just a moment...", "") },
    );
    const { summary } = await crawled(SEED, { ...options, ...OPEN_WEB, maxPages: 100 });
    expect(summary.status.failed).toBeOneOf(times(19, (index) => index + 1));
  });

  async function expectSmallShareAfter(first: CrawlOptions) {
    const { options, wasted } = withFarm(FARMS["a ring of domains"]);
    const { site } = await crawled(SEED, { ...options, ...first, maxPages: 3 });
    await site.crawl([], { ...options, order: "auto", maxPages: 200 });
    expect(wasted()).toBeGreaterThan(0);
    expect(wasted()).toBeLessThan(20);
  }

  test("in a crawl that began with another order", () => expectSmallShareAfter({ order: "bfs" }));

  test("in a crawl that began with another scope", () => expectSmallShareAfter({ scope: "host" }));
});

test.each(["nofollow", "ugc", "sponsored"])("a link with rel=%s passes no trust", async (rel) => {
  const links = `<a href="http://paid.test/0" rel="${rel}">one</a><a href="http://friend.test/0">two</a><a href="/1">on</a>`;
  const { options, asked } = madeUpWeb((url) =>
    url.href === SEED ? html("Home", words("home") + links) : honest(url),
  );
  await crawled(SEED, { ...options, ...OPEN_WEB, maxPages: 100 });
  expect(asked).toContain("http://friend.test/1");
  expect(asked.filter((url) => url.includes("paid"))).toEqual([]);
});

describe("URLs over their domain's share wait, and are not dropped", () => {
  const finite = () =>
    madeUpWeb((url) => {
      if (url.href === SEED) return html("Home", `<a href="http://s0.farm.test/0" rel="nofollow">farm</a>`);
      const index = Number(url.pathname.slice(1));
      const children = [2 * index + 1, 2 * index + 2].filter((child) => child < 60);
      const links = children.map((child) => `http://s${child}.farm${child % 3}.test/${child}`);
      return Number.isNaN(index) ? undefined : story(url.href, links);
    });

  test.each([
    ["no limit", {}],
    ["a limit that leaves room", { maxPages: 100 }],
    ["no limit, and a small cache of hosts", { cacheHosts: 4 }],
  ])("with %s", async (_, limits) => {
    const { summary } = await crawled(SEED, { ...finite().options, ...OPEN_WEB, ...limits });
    expect([summary.ending, summary.status.fetched]).toEqual(["complete", 61]);
  });

  test("when their hosts fill the cache", async () => {
    const { summary } = await crawled(SEED, { ...finite().options, ...OPEN_WEB, maxPages: 100, cacheHosts: 4 });
    expect([summary.ending, summary.status.fetched]).toEqual(["complete", 61]);
  });

  test("when the limit is lifted later", async () => {
    const options = { ...finite().options, ...OPEN_WEB };
    const { site, summary } = await crawled(SEED, { ...options, maxPages: 10 });
    expect([summary.status.fetched, summary.status.skipped]).toEqual([10, 0]);
    expect((await site.crawl([], { ...options, maxPages: null })).status.fetched).toBe(61);
  });
});
