import { describe, expect, test } from "vitest";
import type { CrawlOptions, Seeds, Site } from "../../src/index.js";
import { crawled, fatesOf, madeUpWeb } from "../support/crawls.js";
import { anchors, html, story, times } from "../support/pages.js";
import { moved } from "../support/web.js";
import { collect, pagesOf } from "../support/workspace.js";
import { emptyCluster, ended, hasServers, hireWorkers, servers, until } from "./support.js";

const at = (host: number, page = 0) => `http://site${host}.test/${page}`;
const numbersOf = ({ hostname, pathname }: URL) => [
  Number(/\d+/.exec(hostname)),
  Number(/^\/(\d+)$/.exec(pathname)?.[1]),
];
const pagesAmong = (asked: string[]) => asked.filter((url) => !/robots|sitemap|404-check/.test(url));

/** Each site is a chain of pages, and its first page links to three other sites. */
function ring(hosts: number, pages: number, edition = (_url: string) => "") {
  return madeUpWeb((url) => {
    const [host = 0, page = 0] = numbersOf(url);
    if (!(page < pages)) return undefined;
    const others = page === 0 ? [1, 2, 3].map((step) => at((3 * host + step) % hosts)) : [];
    return story(url.href + edition(url.href), page + 1 < pages ? [`/${page + 1}`] : [], others, "/gone");
  });
}

describe.skipIf(!hasServers)("a cluster", () => {
  const started = servers();

  async function clustered(seeds: Seeds, options: CrawlOptions): Promise<Site> {
    const { site, founding } = await emptyCluster(started);
    expect((await site.crawl(seeds, { ...options, ...founding, detach: true })).ending).toBe("detached");
    await hireWorkers(site, options);
    await ended(site);
    return site;
  }

  test("crawls what one machine would, each page once", async () => {
    const { options, asked } = ring(20, 5);
    const settings = { ...options, scope: "any" as const, exclude: "/4" };
    const site = await clustered(at(0), settings);
    expect(pagesAmong(asked).sort()).toEqual([...new Set(pagesAmong(asked))].sort());
    const alone = (await crawled(at(0), settings)).site;
    expect(await fatesOf(site)).toEqual(await fatesOf(alone));
    const { lastRun, workers, ...counts } = await site.status();
    expect(await alone.status()).toMatchObject(counts);
    expect([lastRun?.ending, counts.fetched]).toEqual(["complete", 100]);
    expect(workers!.map(({ visits }) => visits > 0)).toEqual([true, true, true]);
    expect((await site.why(at(19, 3))).path.at(0)).toBe(at(0));
  });

  test("holds --max-pages exactly, and goes on when it is raised", async () => {
    const { options, asked } = ring(20, 10);
    const site = await clustered(times(20, at), { ...options, scope: "any", maxPages: 77 });
    expect(await site.status()).toMatchObject({ fetched: 77, lastRun: { ending: "max-pages" } });
    expect(pagesAmong(asked)).toHaveLength(77);
    expect(await site.crawl([], { ...options, maxPages: null })).toMatchObject({
      ending: "complete",
      status: { fetched: 220 },
    });
  });

  test("names the parked hosts of every worker", async () => {
    const rest = { status: 429, headers: { "retry-after": "3600" } };
    const { options } = madeUpWeb(({ pathname }) => (pathname === "/0" ? rest : undefined));
    const site = await clustered(times(8, at), options);
    const { ending, parked, parkedCount } = await site.work({ fetcher: options.fetcher, untilDone: true });
    expect([ending, parkedCount]).toEqual(["parked", 8]);
    expect(parked).toContainEqual({ host: "site3.test", cause: expect.stringContaining("Retry-After") });
  });

  test("widens the scope to where seeds land, in whichever shard", async () => {
    const { options } = madeUpWeb((url) => {
      const [host = 0] = numbersOf(url);
      if (url.pathname === "/0") return moved(host < 100 ? at(host + 100) : `http://site${host + 100}.test/docs/`, 301);
      return /^\/docs\/(more)?$/.test(url.pathname) ? story(url.href, "more", "/outside") : undefined;
    });
    const fates = await fatesOf(await clustered(times(8, at), options));
    const fatesAt = (path: string) => times(8, (host) => fates[`http://site${host + 200}.test${path}`]);
    expect([fatesAt("/docs/more"), fatesAt("/outside")]).toEqual([Array(8).fill("fetched"), Array(8).fill("scope")]);
  });

  test("follows a redirect through another domain and back", async () => {
    const returned = new Set<number>();
    const { options } = madeUpWeb((url) => {
      const [host = 0] = numbersOf(url);
      if (url.pathname !== "/0") return undefined;
      if (host >= 100) return returned.add(host - 100) && moved(at(host - 100));
      return returned.has(host) ? story(host) : moved(at(host + 100));
    });
    const pages = await pagesOf(await clustered(times(8, at), { ...options, scope: "any" }));
    expect(times(8, (host) => pages.get(at(host))?.status)).toEqual(Array(8).fill(200));
  });

  test("marks copies that different workers fetch at the same time, and ends a trap", async () => {
    const { options, asked } = madeUpWeb((url) => {
      if (url.pathname === "/0") return story("one text for all", `/day/${numbersOf(url)[0] === 3 ? 1 : "none"}`);
      const day = Number(/^\/day\/(\d+)$/.exec(url.pathname)?.[1]);
      return day ? html("Calendar", `<p>No events on day ${day}.</p>${anchors(`/day/${day + 1}`)}`) : undefined;
    });
    const pages = await pagesOf(await clustered(times(12, at), options));
    const originals = times(12, (host) => pages.get(at(host))!.duplicateOf ?? at(host));
    expect(new Set(originals).size).toBe(1);
    expect(asked.filter((url) => url.includes("/day/")).length).toBeLessThan(100);
  });

  test("passes evidence and trust to other shards, so that a link farm gets little", async () => {
    const { options, asked } = madeUpWeb((url) => {
      const [host = 0, page = 0] = numbersOf(url);
      if (Number.isNaN(page)) return undefined;
      const own = times(4, (step) => `/${4 * page + step + 1}`);
      if (host >= 100)
        return story(
          url.href,
          own,
          times(6, (step) => at(100 + ((7 * host + page + step) % 60))),
        );
      const spam = host === 5 && page === 0 ? `<a rel="ugc" href="${at(100)}">cheap</a>` : "";
      return story(url.href, own, at((host + page + 1) % 12)).replace("</main>", `${spam}</main>`);
    });
    const site = await clustered(at(0), { ...options, scope: "any", maxPages: 400, delay: 30 });
    const hosts = pagesAmong(asked).map((url) => numbersOf(new URL(url))[0]!);
    expect((await site.status()).fetched).toBe(400);
    expect(new Set(hosts.filter((host) => host < 100)).size).toBe(12);
    expect(hosts.filter((host) => host >= 100).length).toBeLessThan(40);
  });

  test("learns a topic from an example before the workers start", async () => {
    const { options } = madeUpWeb((url) =>
      /^\/\d$/.test(url.pathname)
        ? html(
            "Page",
            `<p>${url.hostname === "site9.test" ? "engines gears pistons" : "herons nest among reeds"}</p>${anchors(at(1), at(9))}`,
          )
        : undefined,
    );
    const pages = await pagesOf(await clustered([], { ...options, like: at(0), scope: "any", guards: false }));
    expect(pages.get(at(1))!.relevance).toBeGreaterThan(2 * pages.get(at(9))!.relevance!);
  });

  test("the process that begins a run tells of the outages and failures that other workers meet", async () => {
    let isDown = false;
    const { options } = madeUpWeb((url) => {
      if (!/^\/\d$/.test(url.pathname)) return undefined;
      return isDown
        ? story("maintenance")
        : story(
            url.href,
            times(6, (n) => `/${n}`),
          );
    });
    const site = await clustered(times(6, at), { ...options, sitemaps: false });
    isDown = true;
    const { outages, failed, faults } = await site.recrawl({ ...options, all: true });
    expect([outages.length, failed, faults]).toEqual([6, 36, expect.arrayContaining(["outage", "mostly-failed"])]);
    expect(await site.search("maintenance")).toEqual([]);
  });

  test("a recrawl reports on the whole round, and a watch outlasts an outage", async () => {
    let isDown = false;
    const { options } = madeUpWeb((url) => {
      if (isDown && numbersOf(url)[0]! < 6) return { status: 500 };
      return url.pathname === "/0" ? story(url.href) : undefined;
    });
    const site = await clustered(times(12, at), { ...options, retries: 0, sitemaps: false });
    isDown = true;
    const { visits, unrenewed, unreachable } = await site.recrawl({ ...options, all: true, failOnUnreachable: true });
    expect([visits, unrenewed, unreachable.sort()]).toEqual([12, 6, times(6, (host) => `site${host}.test`)]);

    const [stop, warnings, rounds] = [new AbortController(), [] as string[], [] as unknown[]];
    const hooks = { onRound: rounds.push.bind(rounds), onWarning: warnings.push.bind(warnings), signal: stop.signal };
    const outage = async () => {
      await until("a round", () => rounds.length);
      await started.postgres.crash();
      await until("a warning", () => warnings.length, 10_000).finally(() => started.postgres.resume());
      await until("another round", () => rounds.length > 1);
      stop.abort();
    };
    const [summary] = await Promise.all([site.recrawl({ ...options, ...hooks, watch: true, every: 1 }), outage()]);
    expect(summary.ending).toBe("interrupted");
  });

  test("recrawls: everything, or within a budget", async () => {
    const changed = new Set<string>();
    const { options, asked } = ring(9, 3, (url) => (changed.has(url) ? " again" : ""));
    const site = await clustered(times(9, at), options);
    for (const host of [1, 4, 7]) changed.add(at(host, 2));
    asked.length = 0;
    await site.recrawl({ ...options, all: true, detach: true });
    await ended(site);
    expect(pagesAmong(asked)).toHaveLength(36);
    expect((await collect(site.changes())).map(({ url }) => url).sort()).toEqual([...changed]);
    expect(await site.history(at(1, 2))).toHaveLength(2);

    asked.length = 0;
    await site.recrawl({ ...options, budget: 10, detach: true });
    await ended(site);
    expect(pagesAmong(asked)).toHaveLength(10);
    await site.recrawl({ ...options, budget: 3 });
    expect(pagesAmong(asked)).toHaveLength(13);
  });
});
