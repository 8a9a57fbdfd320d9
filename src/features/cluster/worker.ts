import type { RunResult } from "../../core/result.js";
import { DraglineError, OutageError } from "../../model/errors.js";
import type { Ending } from "../../model/records.js";
import { WorkerRegistry } from "../../store/postgres/worker-registry.js";
import { checkAgainstRun, checkAgainstWorkers } from "./functions.js";
import { Lease } from "./lease.js";
import { Debounce, patiently } from "./patience.js";
import type { ShardJobs } from "./shard-jobs.js";
import { type Cluster, ShardRun, type ShardRunner } from "./shard-run.js";
import { Uploads } from "./uploads.js";

export interface WorkerParts {
  cluster: Cluster;
  jobs: ShardJobs;
  drive: ShardRunner;
  leaseMs: number;
  /** The names of the program's functions that it has. */
  functions: readonly string[];
  /** Whether to leave when the latest run has ended, or to wait for the next. */
  untilDone: boolean;
  signal: AbortSignal;
  onRunEnd(result: RunResult): void;
}

/** Longer than a hand-over takes, and than an opener needs to start again after an outage. */
const STUCK_MS = 4000;
const UNPREPARED =
  "The last run was cut off while it was being prepared. Give its `dragline crawl` or `recrawl` command again.";

function isSame(one: readonly number[], other: readonly number[]): boolean {
  return one.length === other.length && one.every((shard, at) => shard === other[at]);
}

/**
 * Works on its share of the shards. BullMQ says which those are, and the registry says when their last owner has let go.
 * After any outage it starts afresh under a new id, so that nothing of its old self can still be committed.
 */
export class Worker {
  readonly #parts: WorkerParts;
  readonly #registry: WorkerRegistry;
  readonly #unprepared = new Debounce(STUCK_MS);
  readonly #refused = new Debounce(STUCK_MS);
  #current: ShardRun | undefined;
  /** Its latest id, with what it has uploaded under that, until that is tidied up. */
  #self: { id: number; uploads: Uploads } | undefined;
  #wake = (): void => {};

  constructor(parts: WorkerParts) {
    this.#parts = parts;
    this.#registry = new WorkerRegistry(parts.cluster.database);
  }

  async work(): Promise<Ending> {
    const { cluster, jobs, signal } = this.#parts;
    const wake = (): void => this.#wake();
    signal.addEventListener("abort", wake);
    const onOutage = (error: OutageError): Promise<void> => {
      cluster.onOutage(error);
      return jobs.keepOnly([]);
    };
    try {
      return await patiently(() => this.#recover().then(() => this.#serve()), onOutage, signal);
    } catch (error) {
      if (error instanceof OutageError) return "interrupted";
      throw error;
    } finally {
      signal.removeEventListener("abort", wake);
      await this.#self?.uploads.settled();
    }
  }

  /** The sweep also shows that the archive is back, without which pages would be fetched in vain. */
  async #recover(): Promise<void> {
    if (!this.#self) return;
    await this.#registry.dismiss(this.#self.id);
    await this.#self.uploads.finish();
    this.#self = undefined;
  }

  async #serve(): Promise<Ending> {
    const { cluster, jobs, leaseMs, functions, signal } = this.#parts;
    let ending: Ending | undefined;
    const lease = await Lease.take(cluster.database, {
      leaseMs,
      functions,
      hasQueue: () => jobs.isReachable && !ending,
    });
    const uploads = new Uploads(cluster, lease.id, signal);
    this.#self = { id: lease.id, uploads };
    lease.onNews = () => {
      this.#current?.onNews();
      this.#wake();
    };
    try {
      await checkAgainstWorkers(this.#registry, functions, true);
      while (!ending) {
        const news = new Promise<void>((wake) => {
          this.#wake = wake;
        });
        ending = signal.aborted ? "interrupted" : await this.#step(lease, uploads);
        if (!ending) await news;
      }
      await this.#endRun();
      // The others need not wait while it joins its last file.
      await this.#registry.hold(lease.id, []);
      await jobs.keepOnly([]);
      uploads.tend(!signal.aborted);
      await uploads.leave();
      return ending;
    } catch (error) {
      await this.#endRun().catch(() => {});
      // With the lease lost the database may be cut off, and this would wait. The lease then runs out by itself.
      if (!lease.isLost) await this.#registry.dismiss(lease.id).catch(() => {});
      throw error;
    } finally {
      lease.vacate();
    }
  }

  /** Brings its work in line with the jobs and the crawl's run. Returns an ending if there is no more to do. */
  async #step(lease: Lease, uploads: Uploads): Promise<Ending | undefined> {
    const { cluster, jobs, drive, functions, untilDone } = this.#parts;
    lease.check();
    const { run, isBeingOpened, share, hasDeparted } = lease.outlook;
    const ended = this.#current?.isOver ? await this.#endRun() : undefined;
    if (ended === "signed-out") return ended;
    // A `ShardRun` sees the end of the crawl's run by itself, and may have to tidy up after it.
    const ending = ended ?? (this.#current ? undefined : run?.ending);
    const isUnprepared = !run?.plan && (ending ?? "interrupted") === "interrupted";
    if (untilDone && !isBeingOpened && ending && !isUnprepared) return ending;
    if (this.#unprepared.hasLasted(isUnprepared && !isBeingOpened)) {
      if (untilDone) throw new DraglineError(UNPREPARED);
      cluster.warn(UNPREPARED);
    }

    const plan = isBeingOpened || ending ? undefined : run?.plan;
    checkAgainstRun(plan?.functions, functions);
    await jobs.seek(share);
    if (jobs.trouble) cluster.warn(`${jobs.trouble.message} Until then, no shards change hands.`);
    const wanted = jobs.isReachable ? jobs.shards.slice(0, share) : jobs.shards;
    const current = this.#current?.terms;
    const hasAll = current && wanted.every((shard) => current.shards.includes(shard));
    const held = hasAll
      ? current.shards
      : await this.#registry.hold(lease.id, [...(plan ? wanted : []), ...(current?.shards ?? [])]);
    const shards = plan ? held.filter((shard) => wanted.includes(shard)) : [];
    if (current && !(current.run === run?.id && isSame(current.shards, shards))) {
      await this.#endRun();
      await this.#registry.hold(lease.id, shards);
    }
    if (!plan) uploads.files.close();
    uploads.tend(hasDeparted);
    // A job whose shard stays with another, who may be cut off from Redis, makes way for one that nobody has.
    const isRefused = this.#refused.hasLasted(plan !== undefined && shards.length < wanted.length);
    await jobs.keepOnly(isRefused && jobs.isReachable ? shards : wanted);
    // The outlook is older than the shards, and its run may be over.
    if (!this.#current && shards.length > 0 && (await this.#registry.isOpen(run!.id))) {
      this.#current = new ShardRun(
        cluster,
        { lease, role: "worker", run: run!.id, shards },
        plan!,
        drive,
        uploads.files,
      );
      this.#current.result.finally(() => this.#wake()).catch(() => {});
    }
    return undefined;
  }

  async #endRun(): Promise<Ending | undefined> {
    const run = this.#current;
    if (!run) return undefined;
    const result = await run.end().finally(() => {
      this.#current = undefined;
    });
    this.#parts.onRunEnd(result);
    return result.ending === "interrupted" ? undefined : result.ending;
  }
}
