import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { joinRuns, type RunResult } from "../../core/result.js";
import { openRun } from "../../features/cluster/opener.js";
import { patiently } from "../../features/cluster/patience.js";
import { connectQueue, ShardJobs } from "../../features/cluster/shard-jobs.js";
import type { Cluster, Drive } from "../../features/cluster/shard-run.js";
import { withSpool } from "../../features/cluster/spool.js";
import { Worker } from "../../features/cluster/worker.js";
import { outagesOf } from "../../features/recrawl/index.js";
import { errorCode, InputError, type OutageError } from "../../model/errors.js";
import type { RoundPlan } from "../../model/records.js";
import { isSignedIn } from "../../model/settings.js";
import { plural } from "../../model/units.js";
import { runInfoField } from "../../products/repair/run-info.js";
import type { Database } from "../../store/postgres/database.js";
import { PostgresReader } from "../../store/postgres/reader.js";
import { PostgresStore, readServers, type Servers, saveServers } from "../../store/postgres/store.js";
import { type RunPlan, type RunReport, reportOn, WorkerRegistry } from "../../store/postgres/worker-registry.js";
import { hostOf, originOf } from "../../url/key.js";
import { drive, type Errand, warcInfo } from "../drive.js";
import { checkNewCrawl, noSeeds, resolvePlan } from "../settings/stored.js";
import type { OptionName } from "../settings/table.js";
import { optionsOf } from "../settings/table.js";
import type { Extension } from "../storage.js";
import { type Summary, summarise, summaryOfNothing } from "../summary.js";
import { parkedInCluster } from "./parked.js";
import { checkArchiveMayMove, chooseServers, openArchive, queueOf } from "./servers.js";

export const LEASE_SECONDS = 30;
const WARN_AGAIN_MS = 30_000;

/** One process's part in a cluster crawl, from its first connection to its summary. */
export class Member {
  readonly #errand: Errand;
  readonly #database: Database;
  readonly #startedAt = Date.now();
  readonly #stop: AbortSignal;
  readonly #warnedAt = new Map<string, number>();
  #result: RunResult = joinRuns([]);

  constructor(errand: Errand, database: Database) {
    const { maxTimeMs } = errand.plan;
    const timeout = maxTimeMs < 2 ** 31 ? [AbortSignal.timeout(Math.ceil(maxTimeMs))] : [];
    this.#errand = errand;
    this.#database = database;
    this.#stop = AbortSignal.any([errand.signal, ...timeout]);
    // Node holds the signals of `any` weakly, and a timeout that nobody listens to would be collected.
    timeout[0]?.addEventListener("abort", () => {});
  }

  /** Records what was asked for as a new run, and unless it is to detach works on that until it ends. */
  async crawl(extension: Extension | undefined): Promise<Summary> {
    const { plan } = this.#errand;
    const store = new PostgresStore(this.#database);
    const stored = await readServers(this.#database);
    if (!stored) checkNewCrawl(plan, this.#database.name);
    else if ((await resolvePlan(plan, store)).roots.length === 0) throw noSeeds(this.#database.name);
    const chosen = chooseServers(plan, stored);
    if (stored && stored.archive !== chosen.archive) await checkArchiveMayMove(this.#database);
    const queue = queueOf(plan, stored)!;
    (await connectQueue(queue)).disconnect();
    const segments = await openArchive(this.#database, chosen.archive, stored !== undefined);
    const servers = await saveServers(this.#database, chosen);
    const cluster = await this.#clusterOf(servers, segments);

    const { round, maxPages } = extension ?? {};
    const runPlan = { recrawl: round && { budget: round.budget === Infinity ? undefined : round.budget }, maxPages };
    const opened = await openRun(cluster, runPlan, this.#driver(this.#errand, servers, extension), this.#stop);
    if (!opened) {
      this.#warn("It was stopped before its run began, so its seeds and settings are not recorded.");
      return this.#summary("interrupted");
    }
    this.#take(opened);
    let { ending } = opened;
    if (ending === "detached" && !plan.given.detach) {
      const redis = await this.#patiently(() => connectQueue(queue));
      ending = await this.#work(cluster, servers, redis, LEASE_SECONDS, true);
    }
    const others = await this.#patiently(() => new WorkerRegistry(this.#database).workers());
    if (opened.ending === "detached" && ending === "interrupted" && others.length > 0)
      this.#warn(`Only this process has stopped. The run goes on with ${plural(others.length, "other worker")}.`);
    if (ending === "detached" && plan.maxTimeMs < Infinity)
      this.#warn("--max-time holds for one process. Give it to each `dragline worker`.");
    if (extension?.after) await extension.after(store, await this.#patiently(() => this.#report(store)));
    else if (ending !== "detached" && (await this.#patiently(() => store.tally())).states.failed > 0)
      await this.#patiently(() => this.#report(store));
    return this.#summary(ending);
  }

  async join(leaseSeconds: number, untilDone: boolean): Promise<Summary> {
    const { plan } = this.#errand;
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
    const redis = await connectQueue(queueOf(plan, servers)!);
    return this.#summary(await this.#work(cluster, servers, redis, leaseSeconds, untilDone));
  }

  async #work(
    cluster: Cluster,
    servers: Servers,
    redis: Redis,
    leaseSeconds: number,
    untilDone: boolean,
  ): Promise<RunResult["ending"]> {
    const { plan } = this.#errand;
    const leaseMs = Math.round(1000 * leaseSeconds);
    const jobs = new ShardJobs(redis, servers.id, leaseMs);
    // All else is stored by now, and a later run may have changed it.
    const own = Object.entries(plan.changes).filter(([name]) => optionsOf("worker").includes(name as OptionName));
    const errand = { ...this.#errand, plan: { ...plan, changes: Object.fromEntries(own), seeds: [] } };
    const onTurn = (result: RunResult): void => this.#take(result);
    try {
      const drive = this.#driver(errand, servers);
      return await new Worker({ cluster, jobs, drive, leaseMs, untilDone, signal: this.#stop, onTurn }).work();
    } finally {
      await jobs.close();
    }
  }

  #driver(errand: Errand, servers: Servers, opening?: Extension): Drive {
    return async ({ leased, plan, archiveWith, ...hooks }) => {
      const resolved = await resolvePlan(errand.plan, leased, plan.maxPages);
      await opening?.before?.(leased);
      const timeless = { ...errand, plan: { ...errand.plan, maxTimeMs: Infinity } };
      const ground = { ...hooks, store: leased, peers: leased, resolved, round: opening?.round ?? roundOf(plan) };
      const { startedAt } = (await leased.lastRun())!;
      const run = { id: `${servers.id} ${startedAt}`, isRecrawl: ground.round !== undefined };
      return withSpool((spool) => {
        const writer = archiveWith({ ...warcInfo(resolved.settings), ...runInfoField(resolved, run, false) }, spool);
        const archive = { address: servers.archive, writer };
        return drive(timeless, { ...ground, spool, archive }).finally(() => writer.close());
      });
    };
  }

  async #clusterOf({ id }: Servers, segments: Cluster["segments"]): Promise<Cluster> {
    if (isSignedIn(this.#errand.plan.credentials)) {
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
    this.#errand.options.onWarning?.(message);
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
    const isTimeUp = given === "interrupted" && this.#stop.aborted && !this.#errand.signal.aborted;
    return { ...this.#result, ending: isTimeUp ? "max-time" : given, elapsedMs: Date.now() - this.#startedAt };
  }

  #summary(ending: RunResult["ending"]): Promise<Summary> {
    const store = new PostgresReader(this.#database);
    const result = this.#resultWith(ending);
    return this.#patiently(async () => {
      const parked = ending === "parked" && (await parkedInCluster(store, result.parked));
      const { maxPages } = (await new WorkerRegistry(this.#database).latestPlan()) ?? {};
      return summarise(store, { ...result, ...parked }, await resolvePlan(this.#errand.plan, store, maxPages));
    });
  }
}

function roundOf({ recrawl }: RunPlan): RoundPlan | undefined {
  const nothingToChoose = { isUnderWay: true, all: false, visitEachHost: false, ranks: async () => new Map() };
  return recrawl && { ...nothingToChoose, budget: recrawl.budget ?? Infinity };
}
