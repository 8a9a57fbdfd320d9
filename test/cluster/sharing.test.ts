import { describe, expect, onTestFinished, test } from "vitest";
import { connectQueue } from "../../src/features/cluster/queue.js";
import { ShardJobs } from "../../src/features/cluster/shard-jobs.js";
import { open } from "../../src/index.js";
import { SHARDS } from "../../src/url/shard.js";
import { madeUpWeb } from "../support/crawls.js";
import { story, times } from "../support/pages.js";
import { cable, emptyCluster, ended, hasServers, servers, until } from "./support.js";

describe.skipIf(!hasServers)("sharing the shards", () => {
  const started = servers();

  async function jobsAt(address: string, crawl: string, leaseMs: number) {
    const jobs = new ShardJobs(await connectQueue(address, () => {}), crawl, leaseMs);
    onTestFinished(() => jobs.close());
    return jobs;
  }

  test("a worker with a long lease takes over from one with a short lease, once that has run out", async () => {
    const line = await cable(started.redis.url);
    const patient = await jobsAt(started.redis.url, "leases", 600_000);
    await patient.seek(1);
    const hasty = await jobsAt(line.url, "leases", 1000);
    await hasty.seek(SHARDS - 1);
    line.isCut = true;
    await until("the takeover", () => patient.seek(SHARDS).then(() => patient.shards.length === SHARDS), 20_000);
  });

  test("a Redis that has fallen silent counts as away until it answers", async () => {
    const line = await cable(started.redis.url);
    const jobs = await jobsAt(line.url, "silence", 1000);
    await jobs.seek(2);
    line.isCut = true;
    await until("the silence to be noticed", () => !jobs.isReachable);
    await jobs.seek(2);
    expect([jobs.isReachable, jobs.shards.length]).toEqual([false, 2]);
    line.isCut = false;
    await until("an answer", () => jobs.isReachable, 20_000);
  });

  test("a worker that is told to stop does not wait out its lease for a silent database", async () => {
    const { db, site, founding } = await emptyCluster(started);
    const { options } = madeUpWeb(() => undefined);
    await site.crawl("http://site.test/", { ...options, ...founding, detach: true });
    const [line, stop] = [await cable(db), new AbortController()];
    const remote = await open(line.url);
    const working = Promise.resolve(remote.work({ fetcher: options.fetcher, lease: 600, signal: stop.signal }));
    await ended(site);
    line.isCut = true;
    stop.abort();
    await expect(working.finally(() => remote.close())).rejects.toThrow("cannot be reached");
  });

  test("workers that were given the same jobs still cover every shard", async () => {
    const { site, founding } = await emptyCluster(started);
    const { options } = madeUpWeb(({ href, pathname }) => (pathname === "/" ? story(href) : undefined));
    await site.crawl(
      times(20, (n) => `http://site${n}.test/`),
      { ...options, ...founding, detach: true },
    );
    const inQueue = (number: number) =>
      site.work({ fetcher: options.fetcher, queue: `${founding.queue}/${number}`, untilDone: true });
    const summaries = await Promise.all([inQueue(1), inQueue(2)]);
    expect(summaries.map(({ ending, status }) => `${ending} ${status.fetched}`)).toEqual(Array(2).fill("complete 20"));
  });
});
