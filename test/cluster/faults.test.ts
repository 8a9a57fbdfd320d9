import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { Database } from "../../src/store/postgres/database.js";
import { openSegments } from "../../src/warc/segments.js";
import { gapsOf } from "../support/crawls.js";
import { story, times } from "../support/pages.js";
import { program } from "../support/programs.js";
import { S3 } from "../support/s3.js";
import { serve } from "../support/web.js";
import { collect, tempFolder, Workspace } from "../support/workspace.js";
import { cable, emptyCluster, hasServers, servers, until } from "./support.js";

const weed = program("weed");
const [HOSTS, DELAY_MS, LEASE_SECONDS] = [16, 200, 3];
/** Longer than a lease. OUTAGE_SECONDS=60 tries more. */
const OUTAGE_MS = 1000 * Number(process.env.OUTAGE_SECONDS ?? 4);

describe.skipIf(!hasServers || !weed)("a cluster under faults", { timeout: 150_000 + 4 * OUTAGE_MS }, () => {
  const started = servers();
  /** It starts while the tests that do not need it run. */
  let startingS3: Promise<S3>;
  beforeAll(() => {
    startingS3 = S3.start(weed!);
    startingS3.catch(() => {});
  });
  afterAll(async () => (await startingS3).remove());

  /** Sites whose chains of pages have no end until `finish`, so that no fault can come too late. */
  async function scene(s3?: S3) {
    let last = Infinity;
    const numberOf = (path: string) => Number(/^\/p\/(\d+)$/.exec(path)?.[1]);
    const web = await serve((path, { headers }) => {
      const page = numberOf(path);
      return page <= last ? story(headers.host + path, page < last ? [`/p/${page + 1}`] : []) : undefined;
    });
    const hosts = times(HOSTS, (n) => `site${n}.test:${web.port}`);
    const { db, site, founding } = await emptyCluster(started);
    const archive = s3?.archive() ?? founding.archive;
    const access = { resolve: hosts.map((host) => `${host}:127.0.0.1`), allowPrivate: true };
    const seeds = hosts.map((host) => `http://${host}/p/0`);
    await site.crawl(seeds, { ...founding, ...access, archive, delay: DELAY_MS, detach: true });
    const [work, temporary] = [new Workspace(), tempFolder()];
    work.env = { TMPDIR: temporary };
    const requestsOf = (host: string) => web.requests.filter(({ headers }) => headers.host === host);

    return {
      db,
      site,
      archive,
      worker: (...flags: (string | number)[]) =>
        work.start("worker", "--until-done", "--lease", LEASE_SECONDS, "--db", db, ...flags),
      shared: (count: number) =>
        until(`${count} workers to share the shards`, async () => {
          const sizes = (await site.status()).workers!.map(({ shards }) => shards.length);
          return sizes.length === count && sizes.every((size) => size > 240 / count);
        }),
      /** Until every site has had three more requests. */
      async progress() {
        const before = hosts.map((host) => requestsOf(host).length);
        await until("progress", () => hosts.every((host, n) => requestsOf(host).length >= before[n]! + 3));
      },
      async finish(...workers: ReturnType<Workspace["start"]>[]) {
        last = Math.max(...web.paths("/p/").map(numberOf)) + 1;
        for (const { ended } of workers) expect((await ended).code, (await ended).stderr).toBe(0);
        const urls = hosts.flatMap((host) => times(last + 1, (page) => `http://${host}/p/${page}`));
        expect(await site.status()).toMatchObject({ fetched: urls.length, queued: 0, failed: 0, workers: [] });
        for (const url of urls) {
          expect(await site.history(url), url).toHaveLength(1);
          expect(String(await site.show(url))).toContain(`Story ${url.slice("http://".length)}<`);
        }
        // A busy server notes some arrivals late, which makes the next gap look short, but never one gap after another.
        for (const gaps of hosts.map((host) => gapsOf(requestsOf(host))))
          expect(Math.min(...gaps.slice(1).map((gap, n) => gap + gaps[n]!))).toBeGreaterThan(1.5 * DELAY_MS);
        const database = new Database(db);
        const committed = await database.rows("SELECT name FROM warcs").finally(() => database.close());
        const uploaded = await collect((await openSegments(archive)).list("crawl-"));
        expect(uploaded.sort()).toEqual(committed.map(({ name }) => name).sort());
        expect(readdirSync(temporary)).toEqual([]);
      },
    };
  }

  test("workers join, leave, are killed and paused; orphans and spools are swept", async () => {
    const { site, archive, worker, shared, progress, finish } = await scene();
    const [steady, killed, paused, leaving] = [worker(), worker(), worker(), worker("--lease", 600)];
    await shared(4);
    leaving.child.kill("SIGTERM");
    expect((await leaving.ended).code).toBe(130);
    await shared(3);
    await progress();

    const { id } = (await site.status()).workers!.find(({ name }) => name.endsWith(`:${killed.child.pid}`))!;
    const segments = await openSegments(archive);
    const [crawl] = (await collect(segments.list("crawl-")))[0]!.split("/");
    await segments.put(`${crawl}/worker-${id}/999-1.warc.gz`, Buffer.from("uploaded, and never committed"));
    killed.child.kill("SIGKILL");
    paused.child.kill("SIGSTOP");
    await shared(1);
    await progress();
    paused.child.kill("SIGCONT");
    await shared(2);
    await finish(steady, paused);
    expect((await paused.ended).stderr).toContain("longer than its lease");
    expect(await collect(segments.list("set-aside/"))).toContain(
      `set-aside/${crawl}/worker-${id}/999-1.warc.gz.uncommitted`,
    );
  });

  test("a worker is cut off from everything but the web, and later from Redis alone", async () => {
    const { db, site, worker, shared, progress, finish } = await scene();
    const [toDatabase, toQueue] = [await cable(db), await cable(started.redis.url)];
    const [steady, remote] = [worker(), worker("--db", toDatabase.url, "--queue", toQueue.url)];
    await shared(2);
    toDatabase.isCut = toQueue.isCut = true;
    await shared(1);
    await progress();
    toDatabase.isCut = false;
    await until("the worker to come back", async () => (await site.status()).workers!.length === 2);
    await progress();
    await finish(steady, remote);
  });

  test("Redis is emptied, and PostgreSQL and S3 go down", async () => {
    const s3 = await startingS3;
    for (const [name, value] of Object.entries(s3.env)) vi.stubEnv(name, value);
    const { worker, shared, progress, finish } = await scene(s3);
    const workers = [worker(), worker()];
    await shared(2);
    for (const server of [started.redis, started.postgres, s3]) {
      await server.crash();
      await sleep(OUTAGE_MS);
      await server.resume();
      await progress();
      await shared(2);
    }
    await finish(...workers);
    const said = (await Promise.all(workers.map(({ ended }) => ended))).map(({ stderr }) => stderr).join();
    for (const server of ["Redis", "PostgreSQL", "S3"]) expect(said).toMatch(new RegExp(`warning: .*${server}`, "i"));
  });
});
