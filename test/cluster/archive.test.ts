import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { CrawlUrl } from "../../src/core/crawl-url.js";
import { Uploads, uploadsOf } from "../../src/features/cluster/uploads.js";
import { open, type Site } from "../../src/index.js";
import { Database } from "../../src/store/postgres/database.js";
import { MIGRATIONS } from "../../src/store/postgres/migrations.js";
import { PostgresStore } from "../../src/store/postgres/store.js";
import { WorkerRegistry } from "../../src/store/postgres/worker-registry.js";
import { capture } from "../../src/warc/capture.js";
import { warcinfoRecord } from "../../src/warc/records.js";
import { openSegments } from "../../src/warc/segments.js";
import { story, times, tree } from "../support/pages.js";
import { program } from "../support/programs.js";
import { faultyProxy, S3 } from "../support/s3.js";
import { serve } from "../support/web.js";
import { collect, pagesOf, tempFolder, tempSite, Workspace } from "../support/workspace.js";
import { emptyCluster, hasServers, servers, until } from "./support.js";

const weed = program("weed");
const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
    .sort();
const statesOf = async (site: Site) =>
  [...(await pagesOf(site)).values()].map(({ url, state, reason }) => `${url} ${state} ${reason}`).sort();
const faultsOf = async (site: Site) => (await site.verify()).faults;

/** Each page links to the next, up to the last, whose number `endSoon` returns. */
async function endlessSite() {
  let last = Infinity;
  const web = await serve((path) => {
    const page = Number(/^\/p\/(\d+)$/.exec(path)?.[1]);
    return page <= last ? story(`page ${page}`, page < last ? [`/p/${page + 1}`] : []) : undefined;
  });
  return { web, endSoon: () => (last = web.paths("/p/").length + 5) };
}

describe.skipIf(!hasServers)("a cluster's archive", { timeout: 120_000 }, () => {
  const started = servers();

  /** A crawl and a recrawl, in which one page has changed. */
  async function twoRuns(...sites: [Site, object][]) {
    let edition = "first";
    const web = await serve((path) => (path === "/n/5" ? story(`${edition} edition`) : tree(12)(path)));
    for (const [site, options] of sites) await site.crawl(web.url("/n/0"), { ...options, concurrency: 1, delay: 0 });
    edition = "second";
    for (const [site] of sites) await site.recrawl({ all: true });
    return web;
  }

  test("is pruned as a folder is", async () => {
    const [{ site, founding }, folder] = [await emptyCluster(started), await tempSite()];
    const web = await twoRuns([site, founding], [folder, {}]);
    const size = () => filesIn(founding.archive).reduce((sum, path) => sum + statSync(path).size, 0);
    const [before, files] = [size(), filesIn(founding.archive).length];
    const gone: string[] = [];
    const onPage = (url: string) => gone.push(url);
    expect(await site.prune({ keep: 11, keepVersions: 1, dryRun: true, onPage })).toMatchObject({
      pages: 1,
      versions: 1,
    });
    expect([gone.length, size()]).toEqual([1, before]);

    const { bytes, ...counts } = await site.prune({ keep: 7, keepVersions: 1 });
    expect([counts, bytes]).toEqual([{ pages: 5, versions: 1 }, before - size()]);
    expect(await folder.prune({ keep: 7, keepVersions: 1 })).toMatchObject(counts);
    expect(await statesOf(site)).toEqual(await statesOf(folder));
    expect([await site.status(), await faultsOf(site)]).toMatchObject([{ fetched: 7, retired: 5, workers: [] }, []]);
    expect(String(await site.show(web.url("/n/1")))).toBe(tree(12)("/n/1"));
    expect((await site.index()).documents).toBe(7);

    const limit = size() - 2000;
    await site.prune({ keepSize: limit });
    expect([size() <= limit, await faultsOf(site), filesIn(founding.archive).length]).toEqual([true, [], files]);
  });

  test("is repaired after damage, and gives a lost database back", async () => {
    const { site, founding } = await emptyCluster(started);
    const web = await twoRuns([site, founding]);
    const states = await statesOf(site);
    expect(await site.repair()).toMatchObject({ repaired: false, fetched: 12 });

    const again = await emptyCluster(started);
    await expect(again.site.repair()).rejects.toThrow("add --archive and --queue");
    cpSync(founding.archive, again.founding.archive, { recursive: true });
    expect(await again.site.repair(again.founding)).toMatchObject({ database: "missing", fetched: 12, queued: 0 });
    expect([await statesOf(again.site), await faultsOf(again.site)]).toEqual([states, []]);
    expect(await again.site.history(web.url("/n/5"))).toHaveLength(2);
    expect((await again.site.search("second edition"))[0]!.url).toBe(web.url("/n/5"));

    const [first] = filesIn(founding.archive);
    const whole = readFileSync(first!);
    truncateSync(first!, whole.length >> 1);
    await expect(site.prune({ keep: 1 })).rejects.toThrow(/cut short. Run `dragline repair`/);
    const { lostPages, damagedFiles, setAside, fetched } = await site.repair();
    expect([lostPages > 2, fetched, damagedFiles.length]).toEqual([true, 12 - lostPages, 1]);
    expect([readFileSync(setAside[0]!), await faultsOf(site)]).toEqual([whole.subarray(0, whole.length >> 1), []]);
    await site.crawl([]);
    expect([await statesOf(site), await faultsOf(site)]).toEqual([states, []]);
  });

  test("is pruned and repaired in the middle of a run, which then goes on", async () => {
    const { site, founding } = await emptyCluster(started);
    const { web, endSoon } = await endlessSite();
    await site.crawl(web.url("/p/0"), { ...founding, delay: 50, detach: true });
    const working = site.work({ untilDone: true }).then(({ ending }) => ending);
    const progress = async () => {
      const before = (await site.status()).fetched;
      await until("progress", async () => (await site.status()).fetched > before + 5);
    };
    await progress();
    // The file is still in pieces.
    expect([String(await site.show(web.url("/p/3"))), await faultsOf(site)]).toEqual([story("page 3", ["/p/4"]), []]);
    const { pages } = await site.prune({ keep: 3 });
    await progress();
    const [pruned] = filesIn(founding.archive).filter((path) => path.endsWith(".warc.gz"));
    rmSync(pruned!);
    expect(await site.repair()).toMatchObject({ repaired: true, lostPages: 3 });
    await progress();
    const last = endSoon();
    expect(await working).toBe("complete");
    expect(await site.status()).toMatchObject({ fetched: last + 1 - pages, retired: pages, queued: 0 });
    expect(await faultsOf(site)).toEqual([]);
  });

  test("is repaired beside a worker that has lost a piece of its file", async () => {
    const { site, founding } = await emptyCluster(started);
    const { web, endSoon } = await endlessSite();
    await site.crawl(web.url("/p/0"), { ...founding, delay: 50, detach: true });
    const working = site.work({ untilDone: true }).then(({ ending }) => ending);
    const pieces = () => filesIn(founding.archive).filter((path) => /pieces.*\d-\d+$/.test(path));
    await until("pages", async () => (await site.status()).fetched > 0);
    const count = pieces().length;
    await until("more pieces", () => pieces().length > count + 1);
    rmSync(pieces()[count]!);
    expect((await site.repair()).lostPages).toBeGreaterThan(0);
    const last = endSoon();
    expect(await working).toBe("complete");
    expect([await site.status(), await faultsOf(site), pieces()]).toMatchObject([{ fetched: last + 1 }, [], []]);
  });

  /** A worker that is gone, with a file that no commit names, and another whose sweep first meets `hindrance`. */
  async function sweeping(hindrance: (registry: WorkerRegistry, sweeper: number) => Promise<void>) {
    const database = new Database(await started.postgres.database());
    onTestFinished(() => database.close());
    await database.migrate("crawl", MIGRATIONS);
    const [registry, segments] = [new WorkerRegistry(database), await openSegments(tempFolder())];
    const [gone, sweeper] = [(await registry.join(60_000, false))!, (await registry.join(60_000, false))!];
    await registry.dismiss(gone);
    const file = `${uploadsOf("crawl", gone)}file.warc.gz`;
    await segments.put(file, Buffer.from("records"));
    segments.abortPuts = () => hindrance(registry, sweeper);
    const cluster = { id: "crawl", database, segments, warn() {}, onOutage() {} };
    const sweep = () => new Uploads(cluster, sweeper, new AbortController().signal).sweepDeparted();
    return { sweep, file, names: () => collect(segments.list("")), isAwaited: () => registry.isSweeping(sweeper) };
  }

  test("is not held by a sweep that has failed", async () => {
    const { sweep, isAwaited } = await sweeping(() => Promise.reject(new Error("The archive is away.")));
    await expect(sweep()).rejects.toThrow("away");
    expect(await isAwaited()).toBe(false);
  });

  test("is left alone by a sweeper whose place a prune has taken", async () => {
    const { sweep, names, file } = await sweeping(async (registry, sweeper) => {
      await registry.dismiss(sweeper);
      const pruner = (await registry.join(60_000, true))!;
      for (let gone = await registry.claimDeparted(pruner); gone; gone = await registry.claimDeparted(pruner))
        await registry.forget(gone);
    });
    await sweep();
    expect(await names()).toEqual([file]);
  });

  test("that format 1 left in small files is joined by the next worker, and can be pruned", async () => {
    const db = await started.postgres.database();
    const [database, archive] = [new Database(db), tempFolder()];
    onTestFinished(() => database.close());
    await database.migrate("crawl", MIGRATIONS.slice(0, 1));
    const [store, segments] = [new PostgresStore(database), await openSegments(archive)];
    const { id: run } = await store.beginRun(1);
    const urls = times(6, (n) => `http://127.0.0.1/${n}`);
    for (const [n, url] of urls.entries()) {
      const [file, info] = [`crawl-0000abcd/worker-${70 + (n % 2)}/1-${n}.warc.gz`, warcinfoRecord("old", {})];
      const heads = { requestHead: "GET / HTTP/1.1\r\n\r\n", responseHead: "HTTP/1.1 200 OK\r\n\r\n" };
      const { response, request, digest } = await capture(
        { url, startedAt: 1, body: Buffer.from(url), ...heads },
        false,
      );
      const bytes = Buffer.concat([info, response, request]);
      await segments.put(file, bytes);
      const entry = Object.assign(new CrawlUrl(url, url), { state: "fetched", inQueue: false });
      const record = { file, offset: info.length, length: response.length, url, at: 1 };
      const visit = {
        key: url,
        fingerprint: entry.fingerprint,
        fetchedAt: 1,
        status: 200,
        bytes: url.length,
        directives: 0,
        digest,
        record,
      };
      await store.commit({ run, added: [entry], visits: [visit], archive: new Map([[file, bytes.length]]) });
    }
    const values = { servers: { id: "crawl-0000abcd", queue: started.redis.url, archive } };
    await store.commit({ run, values, roots: [{ url: urls[0], source: "given" }], ending: "complete" });

    const site = await open(db);
    onTestFinished(() => site.close());
    await site.work({ untilDone: true });
    expect(filesIn(archive).map((path) => path.split("abcd/")[1])).toEqual([
      "worker-70/joined_1-0.warc.gz",
      "worker-71/joined_1-1.warc.gz",
    ]);
    for (const url of urls) expect(String(await site.show(url))).toBe(url);
    expect([await faultsOf(site), (await site.repair()).repaired]).toEqual([[], false]);
    expect((await site.prune({ keep: 4 })).pages).toBe(2);
    for (const url of urls.slice(0, 4)) expect(String(await site.show(url))).toBe(url);
    expect([await faultsOf(site), filesIn(archive).length]).toEqual([[], 2]);
  });

  describe.skipIf(!weed)("in S3", () => {
    let starting: Promise<S3>;
    beforeAll(() => {
      starting = S3.start(weed!);
    });
    afterAll(async () => (await starting).remove());

    test("outlasts a server that falters, and kills of a worker, a prune and a repair", async () => {
      const s3 = await starting;
      for (const [name, value] of Object.entries(s3.env)) vi.stubEnv(name, value);
      const proxy = await faultyProxy(s3);
      onTestFinished(proxy.close);
      const [{ db, site, founding }, work] = [await emptyCluster(started), new Workspace()];
      const web = await serve(tree(12));
      await site.crawl(web.url("/n/0"), { ...founding, archive: proxy.archive, delay: 100, detach: true });
      const segments = await openSegments(proxy.archive);
      const names = () => collect(segments.list("crawl-"));
      /** It dies while its first such request is under way, which S3 takes or not. */
      const killAt = async (request: RegExp, isTaken: boolean, ...args: (string | number)[]) => {
        const { child, ended } = work.start(...args, "--db", db);
        proxy.faultOf = ({ method, url }) =>
          request.test(`${method} ${url}`) && child.kill("SIGKILL") && !isTaken ? [500, "InternalError"] : undefined;
        const { stderr } = await ended;
        expect(child.signalCode, stderr).toBe("SIGKILL");
        proxy.faultOf = () => undefined;
      };

      await killAt(/^PUT .*\.warc\.gz\?/, false, "worker", "--until-done");
      await killAt(/^DELETE .*pieces/, true, "worker", "--until-done");
      expect(await faultsOf(site)).toEqual([]);
      await site.work({ untilDone: true });
      expect(await names()).toEqual([expect.stringMatching(/\.warc\.gz$/)]);

      let requests = 0;
      proxy.faultOf = () => (++requests % 6 === 5 ? "cut" : requests % 6 > 0 ? [503, "SlowDown"] : undefined);
      expect([await site.index(), await faultsOf(site)]).toMatchObject([{ documents: 12, unreadable: 0 }, []]);
      const warnings: string[] = [];
      const onWarning = (message: string) => warnings.push(message);
      const out = join(tempFolder(), "site.wacz");
      expect([(await site.export("wacz", { out, onWarning })).rows, warnings, proxy.faults > 15]).toEqual([
        12,
        [],
        true,
      ]);

      await killAt(/^PUT/, true, "prune", "--keep", 8);
      await killAt(/^DELETE/, false, "prune", "--keep", 8);
      await killAt(/^DELETE/, false, "prune", "--keep", 8);
      expect([await faultsOf(site), (await site.status()).fetched]).toEqual([[], 8]);
      await site.prune({ keep: 8 });
      const [file, ...others] = await names();
      expect([others, await faultsOf(site)]).toEqual([[], []]);

      const bytes = (await segments.read({ file: file!, offset: 0, length: 1e6 }))!;
      await segments.put(file!, bytes.fill(0, bytes.length >> 1, (bytes.length >> 1) + 600));
      await killAt(/^PUT \/crawls\/\w+\/crawl-/, true, "repair");
      await expect(site.prune({ keep: 1 })).rejects.toThrow("repair was cut off");
      await expect(site.crawl([])).rejects.toThrow("was cut off. Run `dragline repair` again");
      expect((await work.ok("repair", "--db", db)).stdout).toMatch(/Queued [12] URLs? again/);
      await site.crawl([]);
      expect([await faultsOf(site), (await site.status()).fetched]).toEqual([[], 8]);
    });
  });
});
