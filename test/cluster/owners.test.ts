import { describe, expect, onTestFinished, test } from "vitest";
import type { CrawlOptions, Site, WorkOptions } from "../../src/index.js";
import { crawlDatabase, PostgresReader } from "../../src/store/postgres/reader.js";
import { shardOf } from "../../src/url/shard.js";
import { crawled, fatesOf, madeUpWeb } from "../support/crawls.js";
import { story, times } from "../support/pages.js";
import { serve, served } from "../support/web.js";
import { emptyCluster, ended, hasServers, hireWorkers, servers, until } from "./support.js";

const at = (host: number, page: number | string = 0) => `http://site${host}.test/${page}`;
const numbersOf = ({ hostname, pathname }: URL) => [
  Number(/\d+/.exec(hostname)),
  Number(/^\/(\d+)$/.exec(pathname)?.[1]),
];
const pagesAmong = (asked: string[]) => asked.filter((url) => /\/\d+$/.test(url));

function databaseAt(db: string) {
  const database = crawlDatabase(db);
  onTestFinished(() => database.close());
  return database;
}

describe.skipIf(!hasServers)("the owner of a shard", () => {
  const started = servers();

  test("applies changed settings, and the result is a folder's", async () => {
    let isMended = false;
    const { options } = madeUpWeb((url) => {
      const [host = 0, page = 0] = numbersOf(url);
      if (page === 2 && !isMended) return { status: 500 };
      return page < 6 ? story(url.href, `/${page + 1}`, "/2", at((host + 1) % 12, 5)) : undefined;
    });
    const first = { ...options, scope: "host" as const, exclude: "/1", retries: 0, order: "bfs" as const };
    const { site, founding } = await emptyCluster(started);
    await site.crawl(times(10, at), { ...first, ...founding });
    const alone = (await crawled(times(10, at), first)).site;
    isMended = true;

    const before = await fatesOf(site);
    const second: CrawlOptions = {
      ...options,
      exclude: "/4",
      retryFailed: true,
      remove: at(3),
      order: "auto",
      depth: 3,
    };
    await site.crawl([], { ...second, detach: true });
    expect(await fatesOf(site)).toEqual(before);
    await hireWorkers(site, options);
    await ended(site);
    await alone.crawl([], second);
    const fates = await fatesOf(site);
    expect(fates).toEqual(await fatesOf(alone));
    expect([at(0, 1), at(0, 2), at(3, 1)].map((url) => [before[url], fates[url]])).toEqual([
      ["excluded", "fetched"],
      ["server-error", "fetched"],
      ["excluded", "scope"],
    ]);
  });

  test("keeps a seed that was removed and given again before any worker came", async () => {
    const { options } = madeUpWeb((url) => (numbersOf(url)[1]! < 3 ? story(url.href, "/1", "/2") : undefined));
    const { site, founding } = await emptyCluster(started);
    await site.crawl(times(3, at), { ...options, ...founding, detach: true });
    await site.crawl([], { ...options, remove: [at(0)], detach: true });
    await site.crawl([], { ...options, remove: [at(1)], detach: true });
    await site.crawl(at(1), options);
    const fates = await fatesOf(site);
    expect([fates[at(0)], fates[at(1, 2)], fates[at(2, 2)]]).toEqual(["scope", "fetched", "fetched"]);
  });

  test("goes on with a pass where a worker that failed has left it", async () => {
    const { options } = madeUpWeb((url) => (url.pathname === "/0" ? story(url.href, "/1") : undefined));
    const { db, site, founding } = await emptyCluster(started);
    const skipped = times(60, (host) => at(host, 1));
    const judged: string[] = [];
    let failsAt = Infinity;
    const rule: WorkOptions["rule"] = ({ url }) => {
      if (judged.length === failsAt) throw new Error("out of order");
      if (url.endsWith("/1")) judged.push(url);
      return !url.endsWith("/1");
    };
    await site.crawl(times(60, at), { ...options, ...founding, rule, sitemaps: false });
    judged.length = 0;
    await site.crawl([], { ...options, rule, detach: true });
    const work = { fetcher: options.fetcher, rule, untilDone: true };
    failsAt = 30;
    await expect(site.work(work)).rejects.toThrow("out of order");
    const database = databaseAt(db);
    const owing = await database.rows("SELECT shard FROM passes WHERE name = 'judgedBy'");
    const unfinished = skipped.filter((url) => owing.some(({ shard }) => shard === shardOf(new URL(url).origin)));
    expect(unfinished.length).toBeGreaterThanOrEqual(30);
    expect(unfinished.length).toBeLessThan(45);
    [failsAt, judged.length] = [Infinity, 0];
    expect((await site.work(work)).ending).toBe("complete");
    expect(judged.sort()).toEqual(unfinished.sort());
    expect(await database.rows("SELECT FROM passes")).toEqual([]);
  });

  test("spends a recrawl's budget on the pages that a folder chooses, in whichever shard", async () => {
    let announced: string[] = [];
    // One site's sitemap speaks for the pages of all.
    const { options, asked } = madeUpWeb((url) => {
      if (url.href !== at(0, "sitemap.xml")) return numbersOf(url)[1]! < 5 ? story(url.href) : undefined;
      const entries = times(60, (n) => at(n % 12, Math.floor(n / 12))).map((page) => {
        const date = announced.includes(page) ? "2021-01-01" : "2020-01-01";
        return `<url><loc>${page}</loc><lastmod>${date}</lastmod></url>`;
      });
      return served(
        "application/xml",
        `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">${entries.join("")}</urlset>`,
      );
    });
    const chosenBy = async (site: Site, more: { detach?: true } = {}) => {
      asked.length = 0;
      await site.recrawl({ ...options, budget: 7, ...more });
      if (more.detach) await hireWorkers(site, options);
      await ended(site);
      return pagesAmong(asked).sort();
    };
    const { db, site, founding } = await emptyCluster(started);
    await site.crawl(times(12, at), { ...options, ...founding });
    const alone = (await crawled(times(12, at), options)).site;
    announced = [...times(5, (page) => at(7, page)), at(2, 3), at(9, 1)].sort();
    expect(await chosenBy(site, { detach: true })).toEqual(announced);
    expect(await chosenBy(alone)).toEqual(announced);
    expect(await databaseAt(db).rows("SELECT FROM offers UNION ALL SELECT FROM passes")).toEqual([]);
  });

  test("does not choose a recrawl's pages again after a change of owner", async () => {
    const stop = new AbortController();
    let stopsAt = Infinity;
    const { options, asked } = madeUpWeb((url) => {
      if (pagesAmong(asked).length === stopsAt) stop.abort();
      return numbersOf(url)[1]! < 4 ? story(url.href, "/1", "/2", "/3") : undefined;
    });
    const { site, founding } = await emptyCluster(started);
    await site.crawl(times(6, at), { ...options, ...founding });
    const pages = pagesAmong(asked.splice(0)).sort();
    await site.recrawl({ ...options, all: true, delay: 300, detach: true });
    stopsAt = 3;
    await site.work({ fetcher: options.fetcher, signal: stop.signal });
    expect(pagesAmong(asked).length).toBeLessThan(24);
    await site.work({ fetcher: options.fetcher, untilDone: true });
    expect(pagesAmong(asked).sort()).toEqual(pages);
  });

  /** A chain of pages, of which one worker fetches three and another the rest. */
  async function handedOver(options: Pick<CrawlOptions, "header">) {
    const stop = new AbortController();
    const web = await serve((path) => {
      const page = Number(/^\/(\d+)$/.exec(path)?.[1]);
      if (page === 2) stop.abort();
      const headers = page === 0 ? { "set-cookie": "visit=kingfisher; HttpOnly" } : {};
      return page < 6 ? { headers, body: story(page, `/${page + 1}`), delayMs: 100 } : undefined;
    });
    const { db, site, founding } = await emptyCluster(started);
    await site.crawl(web.url("/0"), { ...options, ...founding, external: false, detach: true });
    await site.work({ ...options, signal: stop.signal });
    const database = databaseAt(db);
    const stored = JSON.stringify(await database.rows("SELECT * FROM cookies"));
    expect(web.count("/5")).toBe(0);
    await site.work({ ...options, untilDone: true });
    return { web, database, stored, cookie: web.requests.find(({ path }) => path === "/5")!.headers.cookie };
  }

  test("gets the cookies and the guards' knowledge of the owner before", async () => {
    const { web, database, cookie } = await handedOver({});
    expect(cookie).toBe("visit=kingfisher");
    // The count starts anew if the table does not know the host.
    const [host] = await new PostgresReader(database).hosts([`127.0.0.1:${web.port}`]);
    expect(host!.lessons).toMatchObject({ productivePages: 6 });
    expect(await database.rows("SELECT FROM cookies")).toEqual([]);
  });

  test("gets no cookie of a signed-in crawl, since none is stored", async () => {
    const { stored, cookie } = await handedOver({ header: "Authorization: Bearer 0123456789" });
    expect([stored, cookie]).toEqual(["[]", undefined]);
  });

  test("must have the functions of the program, whichever comes first", async () => {
    const web = await serve({ "/": story("home", "/secret", "/open"), "/open": story("open") });
    const rule: CrawlOptions["rule"] = ({ url }) => !url.endsWith("/secret");
    const order = () => 1;
    const { site, founding } = await emptyCluster(started);
    await site.crawl(web.url(), { ...founding, external: false, rule, order, detach: true });
    await expect(site.work({ order })).rejects.toThrow(
      /run was begun with a program's function `rule`.*site.work\({ rule }\)/,
    );
    await expect(site.work({ rule })).rejects.toThrow("function `order`");
    expect(web.requests).toEqual([]);
    await site.work({ rule, order, untilDone: true });
    expect(web.paths()).toEqual(["/", "/open"]);

    const stop = new AbortController();
    const plain = Promise.resolve(site.work({ signal: stop.signal }));
    await until("the worker", async () => (await site.status()).workers!.length);
    const { lastRun } = await site.status();
    await expect(site.crawl([], { rule, detach: true })).rejects.toThrow("lacks this program's function `rule`");
    await expect(site.work({ interact: () => {} })).rejects.toThrow("lacks this program's function `interact`");
    expect((await site.status()).lastRun).toEqual(lastRun);
    stop.abort();
    await plain;
  });
});
