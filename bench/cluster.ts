// How a cluster's rate grows with its workers, and what a page costs. Needs Linux, GNU time, PostgreSQL and Redis.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Database } from "../src/store/postgres/database.js";
import { times } from "../test/support/pages.js";
import { Postgres } from "../test/support/postgres.js";
import { program } from "../test/support/programs.js";
import { RedisServer } from "../test/support/redis.js";
import { tempFolder } from "./support/cleanup.js";
import { draglineCommand, draglineVersion } from "./support/dragline.js";
import { GeneratedWeb } from "./support/generated-web.js";
import { cpuSecondsOf, type Measurement, measure } from "./support/measure.js";
import { missingPackage } from "./support/programs.js";
import { figure, hardware, markdownTable } from "./support/report.js";

const { values } = parseArgs({
  options: { hosts: { type: "string", default: "2000" }, pages: { type: "string", default: "6" } },
});
const [hosts, pagesPerHost] = [Number(values.hosts), Number(values.pages)];
/** So few slots that they are the limit even when four workers, the servers and the web share two cores. */
const [LATENCY_MS, DELAY_MS, CONCURRENCY, WORKERS] = [200, 500, 12, 4];
const [MIN_GAIN, MAX_CPU] = [3.2, 2.5];

const version = draglineVersion();
const [initdb, redisServer] = [program("initdb"), program("redis-server", "valkey-server")];
if (!initdb || !redisServer) throw missingPackage("PostgreSQL or Redis", "postgresql redis-server");
const web = await GeneratedWeb.start({ hosts, pagesPerHost, latencyMs: LATENCY_MS });
const { path: cwd } = tempFolder("cluster");
writeFileSync(join(cwd, "seeds.txt"), web.seeds.join("\n"));
const crawl = ["crawl", "--seeds", "seeds.txt", "--scope", "host", "--no-external", "--delay", `${DELAY_MS}`];
const run = (...args: string[]): Promise<Measurement> =>
  measure(draglineCommand(...args, "--quiet"), { cwd, timeoutSeconds: 1800 });
const rows: Record<string, string>[] = [];

function record(mode: string, processes: Measurement[], servers = [0, 0], more = {}): { rate: number; cpu: number } {
  const { pages, requests, shortestGapMs } = web.takeTraffic();
  const own = processes.reduce((sum, { cpuSeconds }) => sum + cpuSeconds, 0);
  const rate = (hosts * pagesPerHost) / Math.max(...processes.map(({ wallSeconds }) => wallSeconds));
  const perPage = (seconds: number): string => figure((1000 * seconds) / (hosts * pagesPerHost), 2);
  if (pages < hosts * pagesPerHost || shortestGapMs < DELAY_MS) process.exitCode = 1;
  rows.push({
    ...{ Mode: mode, Pages: figure(pages), Requests: figure(requests), "Pages/s": figure(rate, 1) },
    ...{ "CPU ms a page: dragline": perPage(own), PostgreSQL: perPage(servers[0]!), Redis: perPage(servers[1]!) },
    ...{ "Shortest gap, ms": figure(shortestGapMs), ...more },
  });
  return { rate, cpu: own + servers[0]! + servers[1]! };
}

const [postgres, redis] = [await Postgres.start(initdb), await RedisServer.start(redisServer)];
const serverPids = [postgres.pid, redis.pid];

async function onCluster(workers: number): Promise<{ rate: number; cpu: number }> {
  const db = await postgres.database();
  const before = serverPids.map(cpuSecondsOf);
  const founding = ["--queue", redis.url, "--archive", "archive", "--concurrency", `${CONCURRENCY}`, "--detach"];
  const opener = await run(...crawl, "--db", db, ...founding);
  const processes = await Promise.all(times(workers, () => run("worker", "--db", db, "--until-done")));
  const servers = serverPids.map((pid, at) => cpuSecondsOf(pid) - before[at]!);
  const database = new Database(db);
  const [size] = await database
    .rows(`SELECT sum(pg_total_relation_size(oid))::bigint AS bytes, (SELECT count(*) FROM warcs) AS segments
      FROM pg_class WHERE relnamespace = 'dragline'::regnamespace AND relkind = 'r'`)
    .finally(() => database.close());
  const more = {
    "Database KB a page": figure(size!.bytes / 1000 / (hosts * pagesPerHost), 1),
    Segments: figure(size!.segments),
  };
  return record(`${workers} × ${CONCURRENCY}, cluster`, [opener, ...processes], servers, more);
}

try {
  const slots = WORKERS * CONCURRENCY;
  const local = record(`1 × ${slots}, folder`, [await run(...crawl, "--concurrency", `${slots}`)]);
  const [many, one] = [await onCluster(WORKERS), await onCluster(1)];
  const [gain, cost] = [many.rate / one.rate, many.cpu / local.cpu];
  console.log(`${version} on ${hardware()}`);
  console.log(`${figure(hosts)} hosts, ${LATENCY_MS} ms latency, --delay ${DELAY_MS}\n\n${markdownTable(rows)}\n`);
  console.log(`${WORKERS} workers have ${figure(gain, 2)} times the rate of one (at least ${MIN_GAIN} is wanted).`);
  console.log(`A page costs them ${figure(cost, 2)} times the CPU that it does in a folder (at most ${MAX_CPU}).`);
  if (gain < MIN_GAIN || cost > MAX_CPU) process.exitCode = 1;
} finally {
  await Promise.all([postgres.remove(), redis.crash()]);
}
