import { randomUUID } from "node:crypto";
import { type Job, Queue, Worker } from "bullmq";
import type { DraglineError } from "../../model/errors.js";
import { ALL_SHARDS } from "../../url/shard.js";
import { ensureJobs, QUEUE_PREFIX, type QueueConnection, within } from "./queue.js";

const ADD_EVERY_MS = 2000;
/** It is the lease that guards a shard. A longer lock would only keep a job from others after the lease has ended. */
const MAX_LOCK_MS = 5000;
/** The same for all workers: whoever checks for lapsed locks bars the others from it for its own interval. */
const STALLED_CHECK_MS = 500;

const JOB_IDS = ALL_SHARDS.map((shard) => `s${shard}`);

/**
 * One BullMQ job for each shard. BullMQ hands them out, and takes them from a worker whose locks run out.
 * Redis holds nothing else, and what it loses is added again. While it is away, each worker keeps what it has.
 */
export class ShardJobs {
  /** Why Redis cannot be used just now. */
  trouble: DraglineError | undefined;
  readonly #redis: QueueConnection;
  readonly #queue: Queue;
  readonly #worker: Worker;
  readonly #lockMs: number;
  readonly #token = randomUUID();
  /** By shard, in the order in which they came. */
  readonly #jobs = new Map<number, Job>();
  readonly #timer: NodeJS.Timeout;
  #addedAt = 0;
  #renewal: Promise<void> | undefined;

  /** `crawl` keeps the jobs of several crawls in one Redis apart. */
  constructor(redis: QueueConnection, crawl: string, leaseMs: number) {
    const options = { connection: redis, prefix: QUEUE_PREFIX };
    this.#redis = redis;
    this.#lockMs = Math.min(leaseMs, MAX_LOCK_MS);
    this.#queue = new Queue(crawl, { ...options, streams: { events: { maxLen: 100 } } }).on("error", () => {});
    const stalling = { lockDuration: this.#lockMs, stalledInterval: STALLED_CHECK_MS, maxStalledCount: 2 ** 30 };
    this.#worker = new Worker(crawl, null, { ...options, ...stalling }).on("error", () => {});
    this.#worker.startStalledCheckTimer().catch(() => {});
    this.#timer = setInterval(() => {
      this.#renewal ??= this.#renew().then(() => {
        this.#renewal = undefined;
      });
    }, this.#lockMs / 5);
  }

  get isReachable(): boolean {
    return !this.trouble;
  }

  get shards(): number[] {
    return [...this.#jobs.keys()];
  }

  /** Takes waiting jobs until it has `share`. Each has its own time limit, since a distant Redis is slow for 256. */
  async seek(share: number): Promise<void> {
    if (this.#jobs.size < share && Date.now() - this.#addedAt > ADD_EVERY_MS) {
      this.#addedAt = Date.now();
      await this.#trying(() => ensureJobs(this.#queue, JOB_IDS));
    }
    for (let had = -1; had < this.#jobs.size && this.#jobs.size < share; ) {
      had = this.#jobs.size;
      await this.#trying(async () => {
        const job = await this.#worker.getNextJob(this.#token, { block: false });
        if (job) this.#jobs.set(JOB_IDS.indexOf(job.id!), job);
      });
    }
  }

  /** Hands back all jobs but these. One that cannot be handed back goes when its lock runs out. */
  keepOnly(shards: readonly number[]): Promise<void> {
    const leaving = [...this.#jobs].filter(([shard]) => !shards.includes(shard));
    for (const [shard] of leaving) this.#jobs.delete(shard);
    return this.#trying(async () => {
      await Promise.allSettled(leaving.map(([, job]) => job.moveToDelayed(Date.now(), this.#token)));
    });
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.keepOnly([]);
    await within(1000, Promise.allSettled([this.#worker.close(true), this.#queue.close()])).catch(() => {});
    this.#redis.disconnect();
  }

  /** Only a response to this shows that Redis is back. */
  async #renew(): Promise<void> {
    this.trouble = await this.#troubleOf(async () => {
      const jobs = [...this.#jobs];
      const [ids, tokens] = [jobs.map(([, { id }]) => id!), jobs.map(() => this.#token)];
      await this.#redis.checkWrites();
      const lost = new Set(await this.#worker.extendJobLocks(ids, tokens, this.#lockMs));
      for (const [shard, job] of jobs) if (lost.has(job.id!) && this.#jobs.get(shard) === job) this.#jobs.delete(shard);
    });
  }

  async #trying(work: () => Promise<void>): Promise<void> {
    if (!this.trouble) this.trouble = (await this.#troubleOf(work)) ?? this.trouble;
  }

  #troubleOf(work: () => Promise<void>): Promise<DraglineError | undefined> {
    return this.#redis.attempt(this.#lockMs, work).then(
      () => undefined,
      (error) => error,
    );
  }
}
