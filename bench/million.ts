// A large crawl on four workers, of which one is killed every minute, and then its index, a search and an export.
// Needs Linux, GNU time, PostgreSQL, Redis and SeaweedFS.
import { createReadStream, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Database } from "../src/store/postgres/database.js";
import { bytesIn } from "../src/warc/reader.js";
import { scan } from "../src/warc/scan.js";
import { openSegments } from "../src/warc/segments.js";
import { times } from "../test/support/pages.js";
import { Postgres } from "../test/support/postgres.js";
import { program } from "../test/support/programs.js";
import { RedisServer } from "../test/support/redis.js";
import { S3 } from "../test/support/s3.js";
import { atExit, tempFolder } from "./support/cleanup.js";
import { draglineCommand, draglineVersion } from "./support/dragline.js";
import { GeneratedWeb } from "./support/generated-web.js";
import { cpuSecondsOf, measure, median } from "./support/measure.js";
import { missingPackage, outputOf, type Started, start } from "./support/programs.js";
import { figure, hardware, judge, markdownTable, megabytes } from "./support/report.js";

const { values } = parseArgs({
  options: {
    pages: { type: "string", default: "1000000" },
    "kill-every": { type: "string", default: "60" },
    /** For each stage. */
    "max-minutes": { type: "string", default: "180" },
  },
});
const [WORKERS, HOSTS, WORDS, CONCURRENCY] = [4, 500, 100, 128];
const [MAX_CPU_GROWTH, MAX_MEMORY_GROWTH] = [1.3, 1.2];
/** A worker's caches fill first, so a smaller crawl says nothing of how its memory ends up. */
const PAGES_TO_JUDGE_MEMORY = 500_000;
const [POLL_MS, STALL_MS] = [500, 300_000];
const pagesPerHost = Math.ceil(Number(values.pages) / HOSTS);
const [pages, killEveryMs] = [HOSTS * pagesPerHost, 1000 * Number(values["kill-every"])];
const timeoutSeconds = 60 * Number(values["max-minutes"]);
if (!(pages > 0 && killEveryMs > 0 && timeoutSeconds > 0))
  throw new Error("--pages, --kill-every and --max-minutes take numbers above 0.");

const [initdb, redisServer, weed] = [program("initdb"), program("redis-server", "valkey-server"), program("weed")];
if (!initdb || !redisServer) throw missingPackage("PostgreSQL or Redis", "postgresql redis-server");
if (!weed) throw new Error("SeaweedFS is missing. Put its program `weed` on the PATH.");
console.log(`${draglineVersion()} on ${hardware()}`);
console.log(`${figure(pages)} pages of ${WORDS} words on ${HOSTS} hosts, ${WORKERS} workers × ${CONCURRENCY} slots\n`);

/** Ends a server and removes its data also after Ctrl-C, when nothing can be awaited. Returns the orderly way. */
function guard({ pid, root }: { pid: number; root?: string }, remove: () => Promise<void>): () => Promise<void> {
  const cancel = atExit(() => {
    try {
      process.kill(pid, "SIGQUIT");
    } catch {
      // The terminal has ended it already.
    }
    if (root) rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  });
  return () => remove().then(cancel);
}

const web = await GeneratedWeb.start({ hosts: HOSTS, pagesPerHost, latencyMs: 0, words: WORDS });
const postgres = await Postgres.start(initdb);
const removals = [guard(postgres, () => postgres.remove())];
const redis = await RedisServer.start(redisServer);
removals.push(guard(redis, () => redis.crash()));
const s3 = await S3.start(weed);
removals.push(guard(s3, () => s3.remove()));

const [{ path: cwd }, archive] = [tempFolder("million"), s3.archive()];
const env = { ...s3.env, DRAGLINE_DB: await postgres.database(), TMPDIR: cwd };
const options = { cwd, env, timeoutSeconds };
const database = new Database(env.DRAGLINE_DB);

interface Usage {
  at: number;
  fetched: number;
  /** In seconds. */
  cpu: Record<"Workers" | "PostgreSQL" | "Redis" | "S3" | "The web", number>;
}

/** The workers, living or dead, are all of this process's children but two servers. */
function usageAt(fetched: number): Usage {
  const { user, system } = process.cpuUsage();
  const [own, Redis, S3] = [(user + system) / 1e6, cpuSecondsOf(redis.pid), cpuSecondsOf(s3.pid)];
  const Workers = cpuSecondsOf(process.pid) - own - Redis - S3;
  return {
    at: Date.now(),
    fetched,
    cpu: { Workers, PostgreSQL: cpuSecondsOf(postgres.pid), Redis, S3, "The web": own },
  };
}

/** Milliseconds of CPU for each page, by part, and of all but the web. */
function costBetween(from: Usage, to: Usage): Usage["cpu"] & { Cluster: number } {
  const cost = { ...to.cpu };
  for (const part of Object.keys(cost) as (keyof typeof cost)[])
    cost[part] = (1000 * (to.cpu[part] - from.cpu[part])) / (to.fetched - from.fetched);
  return { Cluster: cost.Workers + cost.PostgreSQL + cost.Redis + cost.S3, ...cost };
}

/** 0 once it has ended. */
function residentBytes(pid: number): number {
  try {
    return 1024 * Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0);
  } catch {
    return 0;
  }
}

/** The first is never killed, so that its memory is that of the whole crawl. The others take turns. */
class Crew {
  kills = 0;
  readonly members: Started[] = [];
  readonly #killed = new Set<Started>();
  #working = 0;
  #failure: string | undefined;

  constructor() {
    for (let nth = 0; nth < WORKERS; nth++) this.#hire(nth);
  }

  /** Throws if one has failed. */
  get isWorking(): boolean {
    if (this.#failure !== undefined) throw new Error(`A worker has failed:\n${this.#failure}`);
    return this.#working > 0;
  }

  async killOne(): Promise<void> {
    const nth = 1 + (this.kills++ % (WORKERS - 1));
    this.#killed.add(this.members[nth]!);
    await this.members[nth]!.stop();
    this.#hire(nth);
  }

  #hire(nth: number): void {
    const worker = start(draglineCommand("worker", "--until-done", "--quiet"), options);
    this.members[nth] = worker;
    this.#working++;
    void worker.ended.then(({ exitCode, timedOut, output }) => {
      this.#working--;
      if (exitCode !== 0 && !this.#killed.has(worker)) this.#failure ??= timedOut ? "--max-minutes has passed" : output;
    });
  }
}

async function crawl(): Promise<void> {
  writeFileSync(join(cwd, "seeds.txt"), web.seeds.join("\n"));
  const settings = ["--seeds", "seeds.txt", "--scope", "host", "--no-external", "--concurrency", `${CONCURRENCY}`];
  const founding = ["--queue", redis.url, "--archive", archive, "--detach", "--quiet"];
  await outputOf(draglineCommand("crawl", ...settings, ...founding), options);

  const marks = [usageAt(0)];
  const crew = new Crew();
  const rows: Record<string, string>[] = [];
  /** Of each worker: the samples of this tenth, and the median of each tenth. */
  const [samples, memory] = [times(WORKERS, (): number[] => []), times(WORKERS, (): number[] => [])];
  const endTenth = (fetched: number): void => {
    const [from, to] = [marks.at(-1)!, usageAt(fetched)];
    marks.push(to);
    for (const [nth, own] of samples.entries()) memory[nth]!.push(median(own.splice(0).filter(Boolean)));
    rows.push({
      Pages: figure(fetched),
      "Pages/s": figure((1000 * (fetched - from.fetched)) / (to.at - from.at)),
      ...Object.fromEntries(Object.entries(costBetween(from, to)).map(([part, ms]) => [part, figure(ms, 2)])),
      "Workers' MB": memory.map((own) => megabytes(own.at(-1)!)).join(" "),
      Kills: figure(crew.kills),
    });
    console.error(
      Object.entries(rows.at(-1)!)
        .map((entry) => entry.join(" "))
        .join(", "),
    );
  };

  let [fetched, progressAt, killedAt] = [0, Date.now(), Date.now()];
  while (crew.isWorking) {
    await sleep(POLL_MS);
    const [tally] = await database.rows("SELECT sum(count)::bigint AS count FROM tallies WHERE state = 'fetched'");
    if (tally!.count > fetched) [fetched, progressAt] = [tally!.count, Date.now()];
    if (Date.now() - progressAt > STALL_MS) throw new Error(`The crawl stands still at ${figure(fetched)} pages.`);
    for (const [nth, { pid }] of crew.members.entries()) samples[nth]!.push(residentBytes(pid));
    const isPastTenth = fetched >= (marks.length * pages) / 10 && fetched > marks.at(-1)!.fetched;
    if (isPastTenth && fetched < pages) endTenth(fetched);
    if (fetched === pages || Date.now() - killedAt < killEveryMs) continue;
    killedAt = Date.now();
    await crew.killOne();
  }
  // The last tenth includes the end of the run, and the joining of the last files.
  endTenth(fetched);

  console.log(`CPU ms a page in each tenth, and each worker's median memory:\n\n${markdownTable(rows)}\n`);
  const [first, last] = [marks[0]!, marks.at(-1)!];
  const [whole, repeats] = [costBetween(first, last), web.takeTraffic().pages - fetched];
  console.log(
    `${figure((last.at - first.at) / 1000)} s in all, at ${figure(whole.Cluster, 2)} ms a page, of which the workers took ` +
      `${figure(whole.Workers, 2)} and PostgreSQL ${figure(whole.PostgreSQL, 2)}. ` +
      `${figure(crew.kills)} kills, and ${figure(repeats)} pages asked for again.`,
  );
  const costs = marks.slice(1).map((mark, at) => costBetween(marks[at]!, mark));
  const growth = (part: keyof typeof whole, since = 0): number => costs.at(-1)![part] / costs.at(since)![part];
  judge(
    growth("Cluster") <= MAX_CPU_GROWTH,
    `a page of the last tenth costs ${figure(growth("Cluster"), 2)} times one of the first (at most ${MAX_CPU_GROWTH})`,
  );
  // The web does the same work for every page, so it shows how the machine's speed has drifted.
  if (costs.length > 1) {
    console.log(
      `Against the second, which has no warm-up, it is ${figure(growth("Cluster", 1), 2)}, and for the web ${figure(growth("The web", 1), 2)}.`,
    );
  }
  const [steady = []] = memory;
  const half = steady.length >> 1;
  const rise = Math.max(...steady.slice(half)) / Math.max(...steady.slice(0, half));
  const sentence = `the worker that was spared takes ${figure(rise, 2)} times the memory in the second half`;
  if (pages >= PAGES_TO_JUDGE_MEMORY) judge(rise <= MAX_MEMORY_GROWTH, `${sentence} (at most ${MAX_MEMORY_GROWTH})`);
  else console.log(`While its caches fill, ${sentence}.`);
}

/** Says whether these are the URLs of all of the web's pages, each of them once. */
async function judgeUrls(where: string, urls: AsyncIterable<string>): Promise<void> {
  const hosts = new Map(web.seeds.map((seed, host) => [seed.slice(0, -1), host]));
  const counts = new Uint16Array(pages);
  for await (const url of urls) {
    const cut = url.lastIndexOf("/") + 1;
    const [host, page] = [hosts.get(url.slice(0, cut)), Number(url.slice(cut))];
    if (host !== undefined && page < pagesPerHost) counts[host * pagesPerHost + page]!++;
  }
  const [lost, twice] = [counts.filter((count) => count === 0).length, counts.filter((count) => count > 1).length];
  judge(lost + twice === 0, `${where} lacks ${figure(lost)} pages, and has ${figure(twice)} more than once`);
}

async function checkDatabase(): Promise<void> {
  async function* visited(): AsyncIterable<string> {
    const query = `SELECT visits.id, key, status FROM visits JOIN urls ON urls.id = visits.url
      WHERE visits.id > $1 ORDER BY visits.id LIMIT 10000`;
    for (let rows = await database.rows(query, 0); rows.length > 0; rows = await database.rows(query, rows.at(-1)!.id))
      for (const { key, status } of rows) if (status === 200) yield key;
  }
  await judgeUrls("the database", visited());
}

/** Returns the bytes of the tables, and prints those of the largest for each page, but for the tables in `before`. */
async function reportSizes(what: string, before = new Map<string, number>()): Promise<Map<string, number>> {
  const rows = await database.rows(`SELECT relname, pg_total_relation_size(oid) AS bytes FROM pg_class
    WHERE relnamespace = 'dragline'::regnamespace AND relkind = 'r' ORDER BY bytes DESC`);
  const tables = rows.filter(({ relname }) => !before.has(relname));
  const largest = tables.slice(0, 5).map(({ relname, bytes }) => `${relname} ${figure(bytes / pages)}`);
  const total = tables.reduce((sum, { bytes }) => sum + bytes, 0);
  console.log(`${what} takes ${figure(total / pages)} bytes of the database for each page: ${largest.join(", ")}.`);
  return new Map(rows.map(({ relname, bytes }) => [relname, bytes]));
}

/** Reads all that the bucket holds, whether the database knows of it or not. */
async function checkArchive(): Promise<void> {
  Object.assign(process.env, s3.env);
  const segments = await openSegments(archive);
  const found = { files: 0, bytes: 0, setAside: 0 };
  async function* responses(): AsyncIterable<string> {
    for await (const [file, length] of segments.sizes("")) {
      if (file.startsWith("set-aside/")) {
        found.setAside++;
        continue;
      }
      found.files++;
      found.bytes += length;
      for await (const { field } of scan(file, bytesIn(segments, { file, offset: 0, length })))
        if (field("WARC-Type") === "response") yield field("WARC-Target-URI")!;
    }
  }
  await judgeUrls("the archive", responses());
  const { files, bytes, setAside } = found;
  console.log(`It has ${figure(files)} files of ${megabytes(bytes)} MB in all, and ${figure(setAside)} set aside.`);
}

async function step(name: string, ...args: string[]): Promise<void> {
  const servers = (): number => cpuSecondsOf(postgres.pid) + cpuSecondsOf(s3.pid);
  const before = servers();
  const { wallSeconds, cpuSeconds, peakBytes } = await measure(draglineCommand(...args, "--quiet"), options);
  console.log(
    `${name}: ${figure(wallSeconds, 1)} s and at most ${megabytes(peakBytes)} MB, ` +
      `with ${figure(cpuSeconds, 1)} CPU-s of its own and ${figure(servers() - before, 1)} of the servers.`,
  );
}

async function checkSearch(): Promise<void> {
  const [host, page] = [HOSTS - 1, pagesPerHost - 1];
  const query = `"Page ${host}-${page}"`;
  await step("search for one page", "search", query);
  await step("search for a word of every page", "search", "page");
  const hit = await outputOf(draglineCommand("search", query, "--json", "--limit", "1", "--quiet"), options);
  judge(hit.includes(`"${web.url(host, page)}"`), `the first hit for ${query} is that page`);
}

async function checkExport(): Promise<void> {
  await step("export jsonl", "export", "jsonl", "--out", "pages.jsonl");
  async function* exported(): AsyncIterable<string> {
    for await (const line of createInterface(createReadStream(join(cwd, "pages.jsonl")))) yield JSON.parse(line).url;
  }
  await judgeUrls("the export", exported());
}

try {
  await crawl();
  await checkDatabase();
  const sizes = await reportSizes("The crawl");
  await checkArchive();
  await step("index", "index");
  await reportSizes("The index", sizes);
  await checkSearch();
  await checkExport();
} finally {
  web.close();
  await database.close();
  await Promise.all(removals.map((remove) => remove()));
}
