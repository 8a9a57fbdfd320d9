// How indexing speeds up with workers, and how much memory ranking takes. Needs Linux, GNU time, PostgreSQL, Redis and SeaweedFS.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { mix32 } from "../src/model/hash.js";
import { rankGraph } from "../src/products/search/build/ranking.js";
import { times } from "../test/support/pages.js";
import { Postgres } from "../test/support/postgres.js";
import { program } from "../test/support/programs.js";
import { RedisServer } from "../test/support/redis.js";
import { S3 } from "../test/support/s3.js";
import { tempFolder } from "./support/cleanup.js";
import { draglineCommand, draglineVersion } from "./support/dragline.js";
import { GeneratedWeb } from "./support/generated-web.js";
import { measure } from "./support/measure.js";
import { missingPackage, outputOf, start } from "./support/programs.js";
import { figure, hardware, markdownTable, megabytes } from "./support/report.js";

const { values } = parseArgs({
  options: {
    /** 0 leaves the comparison of workers out. */
    pages: { type: "string", default: "9600" },
    "latency-ms": { type: "string", default: "400" },
    graphs: { type: "string", default: "1000000,4000000" },
    /** Only ranks a graph of this size. The benchmark runs itself like that. */
    rank: { type: "string" },
  },
});
const [HOSTS, WORKERS, MIN_GAIN, LINKS] = [8, 4, 3, 8];
const TIMEOUT_SECONDS = 1800;

/** Each page links to some others, mostly early ones. Every tenth is a redirect. */
async function rankGenerated(size: number): Promise<void> {
  const named = (page: number): number => (mix32(~page) >>> 11) * 2 ** 32 + (mix32(page) >>> 0);
  const linked = (page: number, nth: number): number =>
    named(Math.floor(size ** ((mix32(LINKS * page + nth) >>> 0) / 2 ** 32)) - 1);
  async function* all<Item>(make: (page: number) => Item): AsyncIterable<Item[]> {
    for (let first = 0; first < size; first += 500) yield times(Math.min(500, size - first), (at) => make(first + at));
  }
  const nodes = all((id) => ({ id, fingerprint: named(id), alias: id % 10 === 9 ? named(id - 1) : null }));
  const links = all((page) => ({ fingerprint: named(page), targets: times(LINKS, (nth) => linked(page, nth)) }));
  await rankGraph(
    { nodes, links },
    join(tempFolder("ranking").path, "tapes"),
    async () => {},
    (ranks) => {
      let [count, sum] = [0, 0];
      for (const [, rank] of ranks) [count, sum] = [count + 1, sum + rank];
      if (Math.abs(sum / count - 1) > 1e-6) throw new Error(`The mean rank is ${sum / count}.`);
    },
  );
}

async function compareRankings(sizes: number[]): Promise<void> {
  const rows: Record<string, string>[] = [];
  for (const size of [1000, ...sizes]) {
    const self = ["--import", "tsx", fileURLToPath(import.meta.url), "--rank", `${size}`];
    const taken = await measure([process.execPath, ...self], { cwd: ".", timeoutSeconds: TIMEOUT_SECONDS });
    rows.push({
      Pages: figure(size),
      "Peak memory, MB": megabytes(taken.peakBytes),
      "CPU s": figure(taken.cpuSeconds, 1),
    });
  }
  console.log(
    `Ranking, with ${LINKS} links a page. The first row is what the process takes anyway.\n\n${markdownTable(rows)}\n`,
  );
}

/** Passes connections on to a server, and holds back each request for `latencyMs`. */
async function delaying(endpoint: string): Promise<{ endpoint: string; latencyMs: number }> {
  const state = { endpoint: "", latencyMs: 0 };
  const server = createServer((near) => {
    const far = connect(Number(new URL(endpoint).port), "127.0.0.1");
    near.unref().on("data", (bytes) => setTimeout(() => far.write(bytes), state.latencyMs));
    near.on("error", () => {}).on("close", () => far.destroy());
    far
      .unref()
      .on("error", () => near.destroy())
      .pipe(near);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(state, { endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
}

async function compareWorkers(pagesPerHost: number, latencyMs: number): Promise<void> {
  const [initdb, redisServer, weed] = [program("initdb"), program("redis-server", "valkey-server"), program("weed")];
  if (!initdb || !redisServer) throw missingPackage("PostgreSQL or Redis", "postgresql redis-server");
  if (!weed) throw new Error("SeaweedFS is missing. Put its program `weed` on the PATH.");
  const web = await GeneratedWeb.start({ hosts: HOSTS, pagesPerHost, latencyMs: 0, words: 100 });
  const [postgres, redis, s3] = await Promise.all([
    Postgres.start(initdb),
    RedisServer.start(redisServer),
    S3.start(weed),
  ]);
  try {
    const [{ path: cwd }, proxy] = [tempFolder("indexing"), await delaying(s3.endpoint)];
    const env = { ...s3.env, DRAGLINE_DB: await postgres.database() };
    const options = { cwd, env, timeoutSeconds: TIMEOUT_SECONDS };
    const run = (...args: string[]): Promise<string> => outputOf(draglineCommand(...args, "--quiet"), options);
    writeFileSync(join(cwd, "seeds.txt"), web.seeds.join("\n"));
    const founding = ["--queue", redis.url, "--archive", s3.archive().replace(s3.endpoint, proxy.endpoint)];
    await run("crawl", "--seeds", "seeds.txt", "--scope", "host", "--no-external", ...founding);

    // `dragline index` is one of the workers.
    const indexWith = async (workers: number): Promise<{ seconds: number; hits: string }> => {
      proxy.latencyMs = 0;
      const helpers = times(workers - 1, () => start(draglineCommand("worker", "--threads", "1"), options));
      while (JSON.parse(await run("status", "--json")).workers.length < helpers.length) await sleep(500);
      proxy.latencyMs = latencyMs;
      const startedAt = performance.now();
      const { read } = JSON.parse(await run("index", "--rebuild", "--threads", "1", "--json"));
      const seconds = (performance.now() - startedAt) / 1000;
      await Promise.all(helpers.map((helper) => helper.stop()));
      console.log(`${workers} × 1 thread: ${figure(read)} pages in ${figure(seconds, 1)} s`);
      return { seconds, hits: await run("search", "page", "--json", "--limit", "5") };
    };
    console.log(`Indexing from an archive that answers after ${latencyMs} ms.`);
    const [one, many] = [await indexWith(1), await indexWith(WORKERS)];
    const gain = one.seconds / many.seconds;
    console.log(`${WORKERS} workers index ${figure(gain, 2)} times as fast as one (at least ${MIN_GAIN} is wanted).\n`);
    if (one.hits !== many.hits) console.log("Their hits differ.");
    if (gain < MIN_GAIN || one.hits !== many.hits) process.exitCode = 1;
  } finally {
    web.close();
    await Promise.all([postgres.remove(), redis.crash(), s3.remove()]);
  }
}

if (values.rank) await rankGenerated(Number(values.rank));
else {
  console.log(`${draglineVersion()} on ${hardware()}\n`);
  if (Number(values.pages) > 0)
    await compareWorkers(Math.ceil(Number(values.pages) / HOSTS), Number(values["latency-ms"]));
  await compareRankings(values.graphs.split(",").map(Number));
}
