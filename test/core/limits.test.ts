import { expect, test } from "vitest";
import { crawled, fatesOf, madeUpWeb } from "../support/crawls.js";
import { story, times, tree } from "../support/pages.js";
import { moved, serve } from "../support/web.js";

test("the page limit counts redirects and failures, and not what robots.txt refuses", async () => {
  const web = await serve((path) => {
    if (path === "/robots.txt") return "User-agent: *\nDisallow: /no";
    if (path === "/")
      return story(
        0,
        times(30, (n) => `/${["no", "bad", "go"][n % 3]}${n}`),
      );
    return path.startsWith("/bad") ? { status: 500 } : path.startsWith("/go") ? moved(`/to${path}`) : story(path);
  });
  const { site, summary } = await crawled(web.url(), { maxPages: 12, retries: 0, sitemaps: false, order: "bfs" });
  expect([summary.ending, summary.status.fetched + summary.status.failed]).toEqual(["max-pages", 12]);
  expect(await site.crawl()).toMatchObject({ ending: "max-pages", visits: 0 });
  expect(web.paths()).toHaveLength(12);
});

test("a site of exactly as many pages as the limit is complete", async () => {
  const web = await serve(tree(10));
  expect((await crawled(web.url("/n/0"), { maxPages: 10 })).summary.ending).toBe("complete");
});

test("each host gets exactly its share, and more when that is raised", async () => {
  const webs = await Promise.all([serve(tree(40, "a")), serve(tree(40, "b")), serve(tree(3, "c"))]);
  const counts = () => webs.map((web) => web.paths().length);
  const { site, summary } = await crawled(
    webs.map((web) => web.url("/n/0")),
    { maxPagesPerHost: 7 },
  );
  expect(counts()).toEqual([7, 7, 3]);
  expect(summary.status).toMatchObject({ queued: 0, reasons: { limit: summary.status.skipped } });
  await site.crawl([], { maxPagesPerHost: 20 });
  expect(counts()).toEqual([20, 20, 3]);
});

test("the time limit ends a run with a request under way, and holds for that run only", async () => {
  let hanging = true;
  const web = await serve((path) => (path === "/n/2" && hanging ? () => {} : tree(10)(path)));
  const { site, summary } = await crawled(web.url("/n/0"), { maxTime: "300ms" });
  expect(summary).toMatchObject({ ending: "max-time", status: { failed: 0 } });
  hanging = false;
  const slowly = await site.crawl([], { delay: 120 });
  expect(slowly).toMatchObject({ ending: "complete", status: { fetched: 10 } });
});

test("the byte limit is of the whole crawl", async () => {
  const web = await serve(tree(60));
  const { site, summary } = await crawled(web.url("/n/0"), { maxBytes: "10kB", concurrency: 1 });
  expect(summary.ending).toBe("max-bytes");
  expect(summary.status.bytes).toBeGreaterThanOrEqual(10_000);
  expect(summary.status.bytes).toBeLessThan(12_000);
  expect((await site.crawl()).visits).toBe(0);
  expect((await site.crawl([], { maxBytes: Infinity })).status.fetched).toBe(60);
});

test("the rate limit is shared by all hosts", async () => {
  const webs = await Promise.all(times(3, (n) => serve(tree(20, `site ${n}`))));
  const { summary } = await crawled(
    webs.map((web) => web.url("/n/0")),
    { maxRate: "50kB", concurrency: 3 },
  );
  expect(summary.status.fetched).toBe(60);
  expect(summary.elapsedMs).toBeGreaterThan((0.7 * summary.status.bytes) / 50);
});

test("concurrency holds over all hosts, also with a delay on open connections", async () => {
  let [open, most] = [0, 0];
  const counted = (routes) => (path) => (_, response) => {
    most = Math.max(most, ++open);
    setTimeout(() => {
      open--;
      response.writeHead(routes(path) ? 200 : 404, { "content-type": "text/html" }).end(routes(path));
    }, 15);
  };
  const webs = await Promise.all(times(5, (n) => serve(counted(tree(6, `site ${n}`)))));
  await crawled(
    webs.map((web) => web.url("/n/0")),
    { concurrency: 2, delay: 1 },
  );
  expect(most).toBe(2);
  most = 0;
  await crawled(
    webs.map((web) => web.url("/n/0")),
    { perAddress: 3 },
  );
  expect(most).toBe(3);
});

test.each([4, 50])("80 hosts are crawled once each with room for %i, over two runs", async (cacheHosts) => {
  const { options, asked } = madeUpWeb(({ href, hostname, pathname }) => {
    const host = Number(/\d+/.exec(hostname));
    const others = [2 * host + 1, 2 * host + 2, 7 * host].map((n) => `http://h${n % 80}.test/${host % 4}`);
    return pathname.includes(".") ? undefined : story(href, "/0", "/1", "/2", "/3", others);
  });
  const caches = { cacheHosts, cacheUrls: 16, scope: "any", maxPages: 100 };
  const { site } = await crawled("http://h0.test/0", { ...options, ...caches });
  expect(await site.crawl([], { ...options, maxPages: null })).toMatchObject({ ending: "complete", visits: 220 });
  const pages = asked.filter((url) => /\d$/.test(url));
  expect([pages.length, new Set(pages).size]).toEqual([320, 320]);
});

test("hosts that are down do not crowd the others out of a small cache", async () => {
  const { options } = madeUpWeb(({ href, hostname, pathname }) => {
    if (hostname.startsWith("down")) return { status: 500 };
    return pathname.includes(".") ? undefined : story(href, "/more");
  });
  const seeds = times(30, (n) => `http://${n % 3 ? "down" : "up"}${n}.test/`);
  const { summary } = await crawled(seeds, { ...options, cacheHosts: 4, retries: 0 });
  expect(summary).toMatchObject({ ending: "parked", parkedCount: 20, status: { fetched: 20, queued: 20 } });
});

test("threads change nothing of the result", async () => {
  const web = await serve(tree(150));
  const [alone, shared] = [
    await crawled(web.url("/n/0"), { threads: 1 }),
    await crawled(web.url("/n/0"), { threads: 3 }),
  ];
  expect(await fatesOf(shared.site)).toEqual(await fatesOf(alone.site));
  expect(`${await shared.site.show(web.url("/n/149"))}`).toBe(tree(150)("/n/149"));
});
