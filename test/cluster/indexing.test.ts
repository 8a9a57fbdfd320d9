import { renameSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { indexDatabaseAt, storedCluster } from "../../src/api/cluster/indexing.js";
import { documents } from "../../src/api/export.js";
import { copies } from "../../src/api/read/copies.js";
import { documentOf } from "../../src/api/read/document.js";
import { StoredCrawl } from "../../src/api/stored-crawl.js";
import { fingerprintOf } from "../../src/model/hash.js";
import { doJob } from "../../src/products/search/build/jobs.js";
import { Readers } from "../../src/products/search/build/readers.js";
import { CentralIndex } from "../../src/products/search/postgres/central-index.js";
import type { Ticket } from "../../src/products/search/postgres/dealer.js";
import { type DealtJob, TurnOverError } from "../../src/products/search/search-index.js";
import { IndexFile } from "../../src/products/search/sqlite/index-file.js";
import { crawlDatabase } from "../../src/store/postgres/reader.js";
import { readServers } from "../../src/store/postgres/servers.js";
import { html, times, words } from "../support/pages.js";
import { serve } from "../support/web.js";
import { collect, tempFolder, Workspace } from "../support/workspace.js";
import { emptyCluster, hasServers, servers, until } from "./support.js";

/** No stemmer changes a word that ends in a digit, so a folder and PostgreSQL agree on these. */
const text = (key: string | number, count: number): string => words(key, count).replace(/\w+/g, "$&0");

describe.skipIf(!hasServers)("indexing on a cluster", () => {
  const started = servers();

  async function crawled(size: number, detach = false) {
    const pageAt = (at: number): string => {
      const children = times(8, (nth) => 8 * at + nth + 1).filter((child) => child < size);
      const links = [...children, at % 7].map((to) => `<a href="/n/${to}">${text(`to ${to} ${at % 2}`, 2)}</a>`);
      const body = `<p>common0 ground0 ${text(at, 20 + (at % 9))} ${links.join(" ")}</p>`;
      return html(
        text(`title ${at}`, 3),
        `<main>${body}<p>We are closed on holidays, and open on all other days.</p></main>`,
      );
    };
    const web = await serve((path) => (path.startsWith("/n/") ? pageAt(Number(path.slice(3))) : undefined));
    const { db, site, founding } = await emptyCluster(started);
    await site.crawl(web.url("/n/0"), { ...founding, external: false, detach });
    const [database, indexDatabase] = [crawlDatabase(db), indexDatabaseAt(db)];
    const central = storedCluster(database, indexDatabase, (await readServers(database))!);
    onTestFinished(async () => {
      await central.closeIndex();
      await Promise.all([database.close(), indexDatabase.close()]);
    });
    const work = new Workspace();
    work.env.DRAGLINE_DB = db;

    const answers = async (crawl: StoredCrawl) => ({
      rows: await collect(documents(crawl, {})),
      rare: await crawl.search(`${text("title 77", 1)} "${text(300, 3)}"`, {}),
      filtered: (await crawl.search(`"${text("to 3 1", 2)}" type:html`, { limit: 1 })).map(({ url }) => url),
      copies: await copies(crawl, { text: text(size - 1, 20) }, {}),
      referrers: await (await crawl.home.reader()).referrers(fingerprintOf(web.url("/n/3")), 0, 1000),
    });
    /** More pages match than are scored, so these depend on which are found first. */
    const common = () =>
      Promise.all(["common0", '"common0 ground0"', "lang:en"].map((query) => central.search(query, { limit: 40 })));
    const tables = async () => {
      const names = ["documents", "contents", "labels", "anchors", "shingles", "totals", "ranks", "pending"];
      const digests = names.map(
        (name) => `(SELECT md5(string_agg(each::text, '' ORDER BY each::text)) FROM index_${name} AS each) AS ${name}`,
      );
      return indexDatabase.rows(`SELECT ${digests}`);
    };
    return { web, site, work, central, indexDatabase, founding, answers, common, tables };
  }

  test("several processes make the index that one does, and a folder's, despite a kill and an emptied Redis", {
    timeout: 240_000,
  }, async () => {
    const size = 4300;
    const { work, central, indexDatabase, answers, common, tables } = await crawled(size);
    await central.home.reader();
    const progress: number[] = [];
    const waiters = async (): Promise<string> => {
      const query = "SELECT application_name FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
      return JSON.stringify(await indexDatabase.rows(query));
    };
    const [killed, worker] = [work.start("worker", "--threads", 1), work.start("worker", "--threads", 1)];
    // Each process is held at the end of its first transaction of pages, so that all are seen to have one.
    const { leading, second } = await indexDatabase.transaction(async (session) => {
      await session.rows("LOCK index_totals IN EXCLUSIVE MODE");
      const leading = central.index({
        threads: 1,
        onProgress: ({ step, done }) => step === "reading" && progress.push(done),
      });
      await until("the lock to be taken", () => progress.length > 0);
      const second = work.start("index", "--threads", 1, "--json");
      for (const { child } of [killed, worker, second])
        await until("a helper's job", async () => (await waiters()).includes(`:${child.pid}"`));
      killed.child.kill("SIGKILL");
      await started.redis.crash();
      await started.redis.resume();
      return { leading, second };
    });
    expect(await leading).toMatchObject({ documents: size, unreadable: 0 });
    expect(progress.at(-1)).toBeGreaterThan(0.8 * size);
    const helped = JSON.parse((await second.ended).stdout);
    expect([helped.documents, helped.read > 0]).toEqual([size, true]);
    worker.child.kill("SIGTERM");
    expect((await worker.ended).stderr).not.toContain("cannot index");
    const shared = [await answers(central), await common(), await tables()] as const;

    await started.redis.crash();
    const warnings: string[] = [];
    const alone = await central.index({ rebuild: true, threads: 1, onWarning: (message) => warnings.push(message) });
    await started.redis.resume();
    expect(alone).toMatchObject({ documents: size, read: size });
    expect(warnings).toEqual([expect.stringMatching(/^Redis at .* Check \$DRAGLINE_QUEUE, .* indexes alone\.$/)]);
    expect([await answers(central), await common(), await tables()]).toEqual(shared);

    const folder = new StoredCrawl({ ...central, home: new IndexFile(tempFolder()) });
    onTestFinished(() => folder.closeIndex());
    await folder.index({ threads: 1 });
    const [local, { rare, ...rest }] = [await answers(folder), shared[0]];
    expect(local).toEqual({ ...rest, rare: rare.map((hit) => ({ ...hit, score: expect.closeTo(hit.score, 0) })) });
    expect([rest.rows.length, rare.length, rest.copies.length, rest.referrers.length > 600]).toEqual([
      size,
      1,
      1,
      true,
    ]);
    expect(rest.rows.filter(({ text }) => text.includes("holidays"))).toEqual([]);
  });

  test("a job that is done twice, or after its step, leaves no trace", async () => {
    const { central, indexDatabase, tables } = await crawled(1100);
    await new StoredCrawl({ ...central, home: new CentralIndex(indexDatabase) }).index({ threads: 1 });
    const expected = await tables();

    const [readers, late] = [new Readers(central.archive, 0), [] as DealtJob[]];
    const waiting: Ticket[] = [];
    const home = new CentralIndex(indexDatabase, {
      trouble: undefined,
      close: async () => {},
      take: async () => waiting.shift(),
      async deal(tickets) {
        waiting.push(...tickets);
        const dealt = (await home.takeJob())!;
        const twice = await Promise.all(times(2, () => doJob(dealt.index, readers, dealt.job, true)));
        if (dealt.job.task === "read") expect(twice.map((outcome) => outcome!.read).sort()).toEqual([0, 192]);
        // Given back, it is done a third time.
        await dealt.report(undefined);
        late.push(dealt);
        return true;
      },
    });
    await new StoredCrawl({ ...central, home }).index({ rebuild: true, threads: 1 });
    expect(late.map(({ job }) => job.task)).toEqual(["read", "label"]);
    await expect(doJob(late[1]!.index, readers, late[1]!.job, true)).rejects.toThrow(TurnOverError);
    expect(await tables()).toEqual(expected);
  });

  test("`worker --index` leaves an index whose text serves exports and documents without the archive", async () => {
    const { web, site, work, central, founding } = await crawled(30, true);
    await work.ok("worker", "--index", "--until-done");
    const folder = new StoredCrawl({ ...central, home: new IndexFile(tempFolder()) });
    onTestFinished(() => folder.closeIndex());
    const texts = async (crawl: StoredCrawl) => [
      await documentOf(crawl, web.url("/n/5"), {}),
      await collect(documents(crawl, {})),
      await collect(documents(crawl, { chunk: 200 })),
    ];
    const fromArchive = await texts(folder);
    renameSync(founding.archive, `${founding.archive}.away`);
    expect(await texts(central)).toEqual(fromArchive);
    expect((await work.json("export", "markdown", "--out", "pages"))[0]).toMatchObject({ rows: 30 });
    expect(await site.index()).toEqual({ documents: 30, read: 0, unreadable: 0, ranked: false });
  });
});
