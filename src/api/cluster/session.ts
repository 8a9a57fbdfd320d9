import { setTimeout as sleep } from "node:timers/promises";
import type { ParkedHost } from "../../core/result.js";
import { joinRuns, type RunResult } from "../../core/result.js";
import { checkAgainstWorkers, functionsAmong } from "../../features/cluster/functions.js";
import { openRun } from "../../features/cluster/opener.js";
import { patiently } from "../../features/cluster/patience.js";
import { connectQueue, type QueueConnection } from "../../features/cluster/queue.js";
import { ShardJobs } from "../../features/cluster/shard-jobs.js";
import type { Cluster, ShardRunner } from "../../features/cluster/shard-run.js";
import { withSpool } from "../../features/cluster/spool.js";
import { Worker } from "../../features/cluster/worker.js";
import { outagesOf } from "../../features/recrawl/index.js";
import { errorCode, InputError, type OutageError } from "../../model/errors.js";
import { checkOptions } from "../../model/options.js";
import type { RoundPlan } from "../../model/records.js";
import { isSignedIn } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { formatDuration, plural } from "../../model/units.js";
import { runInfoField } from "../../products/repair/run-info.js";
import type { Database } from "../../store/postgres/database.js";
import { crawlDatabase, PostgresReader } from "../../store/postgres/reader.js";
import type { RunReport } from "../../store/postgres/run-report.js";
import { reportOn } from "../../store/postgres/run-report.js";
import type { Servers } from "../../store/postgres/servers.js";
import { readServers, saveServers } from "../../store/postgres/servers.js";
import { PostgresStore } from "../../store/postgres/store.js";
import { type RunPlan, WorkerRegistry } from "../../store/postgres/worker-registry.js";
import { hostOf, originOf } from "../../url/key.js";
import type { ArchiveWriter } from "../../warc/writer.js";
import { checkFeatures } from "../features.js";
import { runEngine, warcInfo } from "../run/engine.js";
import { conclude } from "../run/outcome.js";
import { type Summary, summarise, summaryOfNothing } from "../run/summary.js";
import { LEASE_SECONDS, WORKER_OPTIONS } from "../settings/command-options.js";
import type { CrawlOptions, WorkOptions } from "../settings/crawl-options.js";
import type { Plan, Seed } from "../settings/plan.js";
import { makePlan } from "../settings/plan.js";
import { checkHasSeeds, checkNewCrawl, resolvePlan } from "../settings/stored.js";
import type { OptionName } from "../settings/table.js";
import { optionsOf } from "../settings/table.js";
import type { RunHooks, Writable } from "../storage.js";
import { whileIndexing } from "./indexing.js";
import { checkArchiveMayMove, chooseServers, openArchive, queueOf } from "./servers.js";

const ORIGINS_PER_READ = 1000;
const MAX_NAMED = 10_000;
const WARN_AGAIN_MS = 30_000;
/** How long a process that is told to stop waits for a database that has fallen silent. */
const LAST_RESPONSE_MS = 5000;

export async function runInCluster(
  address: string,
  seeds: readonly Seed[],
  options: CrawlOptions,
  hooks: RunHooks = {},
): Promise<Summary> {
  return inSession(address, await makePlan(seeds, options), hooks, (session) => session.crawl());
}

export async function workInCluster(address: string, options: WorkOptions, hooks: RunHooks): Promise<Summary> {
  const others = [...optionsOf("worker"), "rule", "fetcher", "interact"];
  if (typeof options.order === "function") others.push("order");
  const { untilDone, index, lease, ...rest } = checkOptions("worker", WORKER_OPTIONS, options, others);
  if (lease < 1) throw new InputError("--lease must be at least 1 second.");
  return inSession(address, await makePlan([], rest), hooks, (session) => session.join(lease, untilDone, index));
}

export function writeInCluster(address: string, plan: Plan, work: (crawl: Writable) => Promise<void>): Promise<void> {
  return inSession(address, plan, {}, (session) => session.write(work));
}

/** A session has connections of its own, since it hangs up on them when the database falls silent. */
async function inSession<Result>(
  address: string,
  plan: Plan,
  hooks: RunHooks,
  work: (session: ClusterSession) => Promise<Result>,
): Promise<Result> {
  await checkFeatures(plan.given);
  const database = crawlDatabase(address);
  const hurry = (): void => database.expectResponse(LAST_RESPONSE_MS);
  plan.hooks.signal?.addEventListener("abort", hurry);
  try {
    return await work(new ClusterSession(plan, hooks, database, address));
  } finally {
    plan.hooks.signal?.removeEventListener("abort", hurry);
    await database.close();
  }
}

/** One process's part in a cluster crawl, from its first connection to its summary. */
class ClusterSession {
  readonly #plan: Plan;
  readonly #hooks: RunHooks;
  readonly #database: Database;
  readonly #address: string;
  readonly #startedAt = Date.now();
  readonly #stop: AbortSignal;
  readonly #warnedAt = new Map<string, number>();
  #result: RunResult = joinRuns([]);

  constructor(plan: Plan, hooks: RunHooks, database: Database, address: string) {
    const [{ maxTimeMs }, { signal }] = [plan, plan.hooks];
    const timeout = maxTimeMs < 2 ** 31 ? [AbortSignal.timeout(Math.ceil(maxTimeMs))] : [];
    this.#plan = plan;
    this.#hooks = hooks;
    this.#database = database;
    this.#address = address;
    this.#stop = AbortSignal.any(signal ? [signal, ...timeout] : timeout);
    // Node holds the signals of `any` weakly, and a timeout that nobody listens to would be collected.
    timeout[0]?.addEventListener("abort", () => {});
  }

  /** Records what was asked for as a new run, and unless it is to detach works on that until it ends. */
  async crawl(): Promise<Summary> {
    const plan = this.#plan;
    const store = new PostgresStore(this.#database);
    const stored = await readServers(this.#database);
    if (!stored) checkNewCrawl(plan, this.#database.name);
    else checkHasSeeds(await resolvePlan(plan, store), this.#database.name);
    const queue = queueOf(plan, stored)!;
    const { servers, cluster } = await this.#settleServers(stored);

    const { round, maxPages, after } = this.#hooks;
    const functions = functionsAmong(plan.hooks);
    await checkAgainstWorkers(new WorkerRegistry(this.#database), functions, !plan.given.detach);
    const recrawl = round && { ...round, budget: round.budget === Infinity ? undefined : round.budget };
    const runPlan = { recrawl, maxPages, functions };
    const opened = await openRun(cluster, runPlan, this.#runner(plan, servers, this.#hooks), this.#stop);
    if (!opened) {
      this.#warn("It was stopped before its run began, so its seeds and settings are not recorded.");
      const summary = await this.#summary("interrupted");
      this.#hooks.amend?.(summary);
      return summary;
    }
    this.#take(opened);
    let { ending } = opened;
    if (ending === "detached" && !plan.given.detach) {
      const redis = await this.#patiently(() => connectQueue(queue, this.#warn));
      ending = await this.#work(cluster, servers, redis, LEASE_SECONDS, true);
    }
    const others = await this.#patiently(() => new WorkerRegistry(this.#database).workers());
    if (opened.ending === "detached" && ending === "interrupted" && others.length > 0)
      this.#warn(`Only this process has stopped. The run goes on with ${plural(others.length, "other worker")}.`);
    if (ending === "detached" && plan.maxTimeMs < Infinity)
      this.#warn("--max-time holds for one process. Give it to each `dragline worker`.");
    if (after)
      await after(store, plan, ending === "detached" ? undefined : await this.#patiently(() => this.#report(store)));
    else if (ending !== "detached" && (await this.#patiently(() => store.tally())).states.failed > 0)
      await this.#patiently(() => this.#report(store));
    const summary = await this.#summary(ending);
    return this.#patiently(() => conclude(store, summary, this.#hooks));
  }

  /** Takes all shards, as the opener of a run does, and ends that run itself. */
  async write(work: (crawl: Writable) => Promise<void>): Promise<void> {
    const { servers, cluster } = await this.#settleServers(await readServers(this.#database));
    const drive: ShardRunner = ({ leased, archiveWith }) =>
      withSpool(async (spool) => {
        // What a writer has not uploaded is in the spool, and goes with it.
        const writerWith = async (info: Record<string, string>): Promise<ArchiveWriter> => archiveWith(info, spool);
        await work({ store: leased, peers: leased, archive: servers.archive, writerWith });
        return joinRuns([]);
      });
    await openRun(cluster, {}, drive, this.#stop);
  }

  async #settleServers(stored: Servers | undefined): Promise<{ servers: Servers; cluster: Cluster }> {
    const chosen = chooseServers(this.#plan, stored);
    if (stored && stored.archive !== chosen.archive) await checkArchiveMayMove(this.#database);
    (await connectQueue(queueOf(this.#plan, stored)!, this.#warn)).disconnect();
    const segments = await openArchive(this.#database, chosen.archive, stored !== undefined);
    const servers = await saveServers(this.#database, chosen);
    return { servers, cluster: await this.#clusterOf(servers, segments) };
  }

  async join(leaseSeconds: number, untilDone: boolean, keepsIndex: boolean): Promise<Summary> {
    const plan = this.#plan;
    const store = new PostgresReader(this.#database);
    let servers = await readServers(this.#database);
    if (!servers) {
      const absent = `There is no crawl in ${this.#database.name}`;
      if (untilDone) throw new InputError(`${absent}. Record one first with \`dragline crawl URL --db … --detach\`.`);
      this.#warn(`${absent} yet. Waiting for one.`);
    }
    while (!servers) {
      await sleep(1000, undefined, { signal: this.#stop }).catch(() => {});
      if (this.#stop.aborted) return summaryOfNothing(this.#resultWith("interrupted"));
      servers = await this.#patiently(() => readServers(this.#database));
    }
    await resolvePlan(plan, store);
    const cluster = await this.#clusterOf(servers, await openArchive(this.#database, servers.archive, true));
    const redis = await connectQueue(queueOf(plan, servers)!, this.#warn);
    const work = (): Promise<RunResult["ending"]> => this.#work(cluster, servers, redis, leaseSeconds, untilDone);
    const own = { ...servers, queue: queueOf(plan, servers)! };
    const terms = {
      address: this.#address,
      database: this.#database,
      servers: own,
      threads: plan.given.threads ?? undefined,
    };
    return this.#summary(
      await whileIndexing({ ...terms, keepsIndex, signal: this.#stop, onWarning: this.#warn }, work),
    );
  }

  async #work(
    cluster: Cluster,
    servers: Servers,
    redis: QueueConnection,
    leaseSeconds: number,
    untilDone: boolean,
  ): Promise<RunResult["ending"]> {
    const plan = this.#plan;
    const leaseMs = Math.round(1000 * leaseSeconds);
    const jobs = new ShardJobs(redis, servers.id, leaseMs);
    // All else is stored by now, and a later run may have changed it.
    const own = Object.entries(plan.changes).filter(([name]) => optionsOf("worker").includes(name as OptionName));
    const ownPlan = { ...plan, changes: Object.fromEntries(own), seeds: [], remove: [] };
    const onRunEnd = (result: RunResult): void => this.#take(result);
    try {
      const drive = this.#runner(ownPlan, servers);
      const functions = functionsAmong(plan.hooks);
      return await new Worker({
        cluster,
        jobs,
        drive,
        leaseMs,
        functions,
        untilDone,
        signal: this.#stop,
        onRunEnd,
      }).work();
    } finally {
      await jobs.close();
    }
  }

  #runner(plan: Plan, servers: Servers, opening?: RunHooks): ShardRunner {
    return async ({ leased, plan: shared, archiveWith, ...rest }) => {
      const resolved = await resolvePlan(plan, leased, shared);
      await opening?.before?.(leased);
      const round = roundOf(shared, this.#database);
      const { startedAt } = (await leased.lastRun())!;
      const run = { id: `${servers.id} ${startedAt}`, isRecrawl: round !== undefined };
      return withSpool((spool) => {
        const writer = archiveWith({ ...warcInfo(resolved.settings), ...runInfoField(resolved, run, false) }, spool);
        const archive = { address: servers.archive, writer };
        const environment = { ...rest, store: leased, peers: leased, resolved, round, spool, archive };
        return runEngine({ ...plan, maxTimeMs: Infinity }, this.#hooks, environment).finally(() => writer.close());
      });
    };
  }

  async #clusterOf({ id }: Servers, segments: Cluster["segments"]): Promise<Cluster> {
    if (isSignedIn(this.#plan.credentials)) {
      await segments.keepPrivate(id).catch((error) => {
        const cause = `${segments.describe(id)} cannot be closed to them (${errorCode(error)})`;
        this.#warn(`Other users may read what this signed-in crawl stores: ${cause}.`);
      });
    }
    return { id, database: this.#database, segments, onOutage: this.#onOutage, warn: this.#warn };
  }

  readonly #warn = (message: string): void => {
    if (Date.now() - (this.#warnedAt.get(message) ?? 0) < WARN_AGAIN_MS) return;
    if (this.#warnedAt.size > 100) this.#warnedAt.clear();
    this.#warnedAt.set(message, Date.now());
    this.#plan.hooks.onWarning?.(message);
  };

  readonly #onOutage = ({ message }: OutageError): void => this.#warn(`${message} The worker will go on when it can.`);

  /** For once a server has answered. Before that, silence more likely means a wrong address. */
  #patiently<Result>(work: () => Promise<Result>): Promise<Result> {
    return patiently(work, this.#onOutage, this.#stop);
  }

  /** The process that began a run speaks of all of it, and not of its own part. */
  async #report(store: PostgresReader): Promise<RunReport> {
    const hosts = new Set((await store.roots()).map(({ url }) => hostOf(originOf(url))));
    const run = (await store.lastRun())!.id;
    const report = await reportOn(this.#database, run, [...hosts]);
    const known = (await store.hosts(report.down)).flatMap((host) => outagesOf(host).outages ?? []);
    const outages = known.flatMap(({ runs, found }) => (runs.includes(run) && found) || []);
    const summaries = this.#result.summaries.map((summary, nth) => ({ ...summary, outages: nth === 0 ? outages : [] }));
    Object.assign(this.#result, { visits: report.visits, failed: report.failed, summaries });
    return report;
  }

  #take(result: RunResult): void {
    this.#result = joinRuns([this.#result, result]);
  }

  #resultWith(given: RunResult["ending"]): RunResult {
    const isTimeUp = given === "interrupted" && this.#stop.aborted && !this.#plan.hooks.signal?.aborted;
    return { ...this.#result, ending: isTimeUp ? "max-time" : given, elapsedMs: Date.now() - this.#startedAt };
  }

  #summary(ending: RunResult["ending"]): Promise<Summary> {
    const store = new PostgresReader(this.#database);
    const result = this.#resultWith(ending);
    return this.#patiently(async () => {
      const parked = ending === "parked" && (await parkedInCluster(store, result.parked));
      const { maxPages } = (await new WorkerRegistry(this.#database).latestPlan()) ?? {};
      return summarise(store, { ...result, ...parked }, await resolvePlan(this.#plan, store, { maxPages }));
    });
  }
}

function roundOf({ recrawl }: RunPlan, database: Database): RoundPlan | undefined {
  if (!recrawl) return undefined;
  const index = import("../../products/search/postgres/central-index.js").then(
    ({ CentralIndex }) => new CentralIndex(database),
  );
  const ranks: RoundPlan["ranks"] = async (fingerprints) => (await index).ranksIfAny(fingerprints);
  return { all: false, visitEachHost: false, ...recrawl, budget: recrawl.budget ?? Infinity, ranks };
}

/**
 * The hosts that are left when a run has ended as `parked`, whichever worker had them. Of another worker's hosts the
 * store knows a Retry-After, and no other cause.
 */
async function parkedInCluster(
  store: StoreReader,
  own: readonly ParkedHost[],
): Promise<Pick<RunResult, "parked" | "parkedCount">> {
  const causes = new Map(own.map(({ host, cause }) => [host, cause]));
  let unnamed = 0;
  let origins = await store.queuedOrigins("", ORIGINS_PER_READ);
  for (; origins.length > 0; origins = await store.queuedOrigins(origins.at(-1)!, ORIGINS_PER_READ)) {
    const hosts = [...new Set(origins.map(hostOf))].filter((host) => !causes.has(host));
    if (causes.size >= MAX_NAMED) unnamed += hosts.length;
    else {
      const rests = new Map((await store.hosts(hosts)).map(({ name, restUntil }) => [name, restUntil - Date.now()]));
      for (const host of hosts) causes.set(host, causeOf(rests.get(host) ?? 0));
    }
  }
  return { parked: [...causes].map(([host, cause]) => ({ host, cause })), parkedCount: causes.size + unnamed };
}

function causeOf(restMs: number): string {
  return restMs > 60_000
    ? `it asks for a wait of ${formatDuration(restMs)} (Retry-After)`
    : "its robots.txt cannot be fetched, or asks for a long Crawl-delay";
}
