import { describe, expect, onTestFinished, test, vi } from "vitest";
import { crawled, fatesOf, gapsOf, madeUpWeb } from "../support/crawls.js";
import { story, times, tree } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { tempSite } from "../support/workspace.js";

const rules = (text) => served("text/plain", `User-agent: *\n${text}\n`);
const PAGES = { "/": story("home", "/open", "/shut"), "/open": story("open"), "/shut": story("shut") };
const hangUp = (request) => request.socket.destroy();

/** Moves the crawler's clock on. It keeps running from there. */
function skipAhead(hours) {
  const now = Date.now;
  Date.now = () => now() + hours * 3600_000;
  onTestFinished(() => {
    Date.now = now;
  });
}

describe("robots.txt", () => {
  test.each([401, 403, 404, 410])("that answers %i allows everything", async (status) => {
    const web = await serve({ ...PAGES, "/robots.txt": { ...rules("Disallow: /"), status } });
    expect((await crawled(web.url())).summary.status.fetched).toBe(3);
  });

  test.each([
    ["429", { status: 429 }],
    ["500", { status: 500 }],
    ["nothing", hangUp],
  ])("that answers %s parks its host while others go on", async (_, robots) => {
    const [down, up] = [await serve({ ...PAGES, "/robots.txt": robots }), await serve(tree(5))];
    const { summary } = await crawled([down.url(), up.url("/n/0")], { retries: 0 });
    expect(summary).toMatchObject({ ending: "parked", status: { fetched: 5, queued: 1, failed: 0 } });
    expect(summary.parked).toEqual([{ host: `127.0.0.1:${down.port}`, cause: expect.stringContaining("robots.txt") }]);
    expect(down.paths()).toEqual([]);
  });

  test("is followed through five redirects and to another host, with one slot", async () => {
    const hops = times(4, (n) => [`/r${n}`, moved(`/r${n + 1}`)]);
    const other = await serve({ ...Object.fromEntries(hops), "/r4": rules("Disallow: /shut") });
    const web = await serve({ ...PAGES, "/robots.txt": moved(other.url("/r0")) });
    const { site } = await crawled(web.url(), { concurrency: 1 });
    expect(await fatesOf(site, web)).toEqual({ "/": "fetched", "/open": "fetched", "/shut": "robots" });
  });

  test("of two hosts that redirect to each other parks both", async () => {
    const webs = await Promise.all(
      times(2, (n) => serve((path) => (path === "/robots.txt" ? moved(webs[1 - n].url(path)) : tree(2, `${n}`)(path)))),
    );
    const { summary } = await crawled(
      webs.map((web) => web.url("/n/0")),
      { perHost: 1, perAddress: 1 },
    );
    expect(summary).toMatchObject({ ending: "parked", parkedCount: 2, status: { fetched: 0 } });
  });

  test("is read for 500 KiB, however long it is and whatever the size limit", async () => {
    const filler = (kib) => `#${"-".repeat(1022)}\n`.repeat(kib);
    const robots = rules(`${filler(499)}Disallow: /shut\n${filler(3000)}Disallow: /open`);
    const web = await serve({ ...PAGES, "/robots.txt": robots });
    const { site } = await crawled(web.url(), { maxSize: "100kB" });
    expect(await fatesOf(site, web)).toMatchObject({ "/open": "fetched", "/shut": "robots" });
  });

  test("is kept for a day, and what a new one allows is then fetched", async () => {
    const routes = { ...PAGES, "/robots.txt": rules("Disallow: /shut"), "/x": story("x"), "/y": story("y") };
    const web = await serve(routes);
    const { site } = await crawled(web.url());
    routes["/robots.txt"] = rules("Disallow: /y");
    await site.crawl(web.url("/x"));
    expect(web.count("/robots.txt")).toBe(1);
    skipAhead(25);
    await site.crawl(web.url("/y"));
    expect(await fatesOf(site, web)).toMatchObject({ "/shut": "fetched", "/y": "robots" });
  });

  test("is read for the agent in use, and can be ignored later", async () => {
    const robots = served("text/plain", "User-agent: dragline\nDisallow: /open\n\nUser-agent: mine\nDisallow: /shut");
    const web = await serve({ ...PAGES, "/robots.txt": robots });
    const { site } = await crawled(web.url(), { userAgent: "Mine/2.0" });
    expect(web.paths()).toEqual(["/", "/open"]);
    await site.crawl([], { ignoreRobots: true });
    expect(web.paths()).toEqual(["/", "/open", "/shut"]);
  });

  test("a page's nofollow can be ignored later too", async () => {
    const web = await serve({ ...PAGES, "/": { body: PAGES["/"], headers: { "x-robots-tag": "nofollow" } } });
    const { site } = await crawled(web.url());
    expect((await fatesOf(site, web))["/open"]).toBe("nofollow");
    await site.crawl([], { ignoreRobots: true });
    expect((await fatesOf(site, web))["/open"]).toBe("fetched");
  });

  test("a fractional Crawl-delay spaces every request, also from one run to the next", async () => {
    const web = await serve({ ...PAGES, "/robots.txt": rules("Crawl-delay: 0.25") });
    const { site } = await crawled(web.url(), { delay: 10, maxPages: 2 });
    await site.crawl([], { maxPages: null });
    expect(web.requests).toHaveLength(5);
    // The server shares this thread, and may note an arrival late.
    expect(Math.min(...gapsOf(web.requests))).toBeGreaterThan(150);
  });

  test("a Crawl-delay of an hour parks the host", async () => {
    const web = await serve({ ...PAGES, "/robots.txt": rules("Crawl-delay: 3600") });
    expect((await crawled(web.url())).summary.parked[0].cause).toContain("Crawl-delay");
  });
});

describe("Retry-After", () => {
  const busyOnce = (headers) => {
    let refusals = 1;
    return serve((path) => (path === "/" && refusals-- > 0 ? { status: 429, headers } : PAGES[path]));
  };

  test("as a date counts by the server's clock", async () => {
    const web = await busyOnce({
      date: "Mon, 01 Jan 2001 00:00:00 GMT",
      "retry-after": "Mon, 01 Jan 2001 00:00:02 GMT",
    });
    expect((await crawled(web.url(), { sitemaps: false })).summary.status.fetched).toBe(3);
    expect(gapsOf(web.requests)[1]).toBeGreaterThanOrEqual(2000);
  });

  test("of an hour parks the host, in later runs too, until the hour is over", async () => {
    const web = await busyOnce({ "retry-after": "3600" });
    const { site, summary } = await crawled(web.url(), { retries: 0 });
    const parked = { ending: "parked", parked: [{ cause: expect.stringContaining("Retry-After") }] };
    expect(summary).toMatchObject({ ...parked, status: { queued: 1, failed: 0 } });
    const requests = web.requests.length;
    expect(await site.crawl(web.url())).toMatchObject(parked);
    expect(web.requests).toHaveLength(requests);
    skipAhead(1);
    expect(await site.crawl()).toMatchObject({ ending: "complete", status: { fetched: 3 } });
  });

  test("that cannot be read leaves the usual wait", async () => {
    const web = await serve({ "/": { status: 500, headers: { "retry-after": "soon" } } });
    await crawled(web.url(), { retries: 1, sitemaps: false });
    expect(gapsOf(web.requests)[1]).toBeGreaterThanOrEqual(990);
  });
});

describe("failures", () => {
  test("are tried again after one second, then two, and once more on request", async () => {
    const routes = { ...PAGES, "/open": { status: 404 }, "/shut": { status: 502 } };
    const web = await serve(routes);
    const { site } = await crawled(web.url());
    const [first, second, ...more] = gapsOf(web.requests.filter(({ path }) => path === "/shut"));
    expect([first > 990, second > 1990, more, web.count("/open")]).toEqual([true, true, [], 1]);
    expect(await site.why(web.url("/shut"))).toMatchObject({ state: "failed", reason: "server-error", status: 502 });

    await site.crawl([], { retryFailed: true, retries: 0 });
    routes["/shut"] = PAGES["/shut"];
    expect([web.count("/shut"), (await site.crawl()).visits]).toEqual([4, 0]);
    expect((await site.crawl([], { retryFailed: true })).status).toMatchObject({ fetched: 3, failed: 0 });
  });

  test("a host that dies is parked with its queue, and goes on when it is back", async () => {
    let answersLeft = 10;
    const links = times(100, (n) => `/${n}`);
    const web = await serve((path) =>
      answersLeft-- <= 0 ? hangUp : path.includes(".") ? undefined : story(path, links),
    );
    const { site, summary } = await crawled(web.url(), { retries: 1, perHost: 2 });
    expect(summary).toMatchObject({ ending: "parked", status: { failed: 0 } });
    answersLeft = Infinity;
    expect(await site.crawl()).toMatchObject({ ending: "complete", status: { fetched: 101 } });
  });

  test("slow hosts that hold every slot make way for a quick one", async () => {
    const links = times(8, (n) => `/${n}`);
    const stuck = await serve((path) =>
      path === "/" ? story("stuck", links) : /\d/.test(path) ? () => {} : undefined,
    );
    const quick = await serve((path) => ({ body: tree(20)(path), delayMs: 50 }));
    const site = await tempSite();
    site.crawl([stuck.url(), quick.url("/n/0")], { concurrency: 4, order: "bfs", sitemaps: false }).catch(() => {});
    await vi.waitFor(() => expect(stuck.paths().length).toBeGreaterThan(3), 30_000);
    await vi.waitFor(() => expect(quick.paths()).toHaveLength(20), 30_000);
    expect((await site.status()).failed).toBe(0);
  });

  test("hosts whose robots.txt waits for a busy address leave the slots to others", async () => {
    const unanswered = new Set<Request>();
    let answersLeft = 10;
    // The shared address has room again ten times while the other hosts pause. Then nothing is answered any more.
    const fetcher = (request: Request) =>
      new Promise<Response>((answer) => {
        const isAnswered = request.url.includes("shared") ? answersLeft-- > 0 : request.url.endsWith("robots.txt");
        if (isAnswered) return void setTimeout(answer, 10, new Response(""));
        unanswered.add(request);
        request.signal.addEventListener("abort", () => unanswered.delete(request));
      });
    const seeds = [...times(40, (n) => `http://shared.test:${8000 + n}/`), ...times(7, (n) => `http://h${n}.test/`)];
    const site = await tempSite();
    site.crawl(seeds, { fetcher, delay: 500, concurrency: 8, perAddress: 1, sitemaps: false }).catch(() => {});
    await vi.waitFor(() => expect(unanswered.size).toBe(8), 20_000);
    expect([...unanswered].filter(({ url }) => url.includes("shared"))).toHaveLength(1);
  });
});

test("the pause counts from when a request has left, however long the machine held it up", async () => {
  const leftAt: number[] = [];
  const { options } = madeUpWeb(({ pathname }) => {
    if (pathname === "/robots.txt") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    leftAt.push(Date.now());
    return pathname === "/" ? story("home") : undefined;
  });
  await crawled("http://site.test/", { ...options, delay: 300, sitemaps: false });
  expect(leftAt[1]! - leftAt[0]!).toBeGreaterThanOrEqual(300);
});
