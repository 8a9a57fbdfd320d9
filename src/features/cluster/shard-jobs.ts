import { randomUUID } from "node:crypto";
import { type Job, Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { errorCode, errorMessage, InputError, OutageError } from "../../model/errors.js";
import { parseQueueAddress } from "../../url/service-address.js";
import { ALL_SHARDS } from "../../url/shard.js";

const CONNECT_MS = 10_000;
const ADD_EVERY_MS = 2000;
/** It is the lease that guards a shard. A longer lock would only keep a job from others after the lease has ended. */
const LONGEST_LOCK_MS = 5000;
/** The same for all workers: whoever checks for lapsed locks bars the others from it for its own interval. */
const STALLED_CHECK_MS = 500;

/** Connects once, and throws an error that says why if that fails. Later the connection mends itself. */
export async function connectQueue(address: string): Promise<Redis> {
  const { url, name } = parseQueueAddress(address);
  const redis = new Redis(url.href, {
    lazyConnect: true,
    connectTimeout: CONNECT_MS,
    maxRetriesPerRequest: null,
    retryStrategy: (tries) => Math.min(100 * tries, 1000),
  });
  const refusal = new Promise<never>((_, reject) => {
    redis.on("error", reject);
    setTimeout(() => reject(new Error("no answer")), CONNECT_MS).unref();
  });
  try {
    await Promise.race([refusal, redis.connect().then(() => redis.ping())]);
    return redis;
  } catch (error) {
    redis.disconnect();
    const cause = errorMessage(error) || errorCode(error);
    if (!/^(NOAUTH|WRONGPASS|NOPERM|ERR)/.test(cause))
      throw new OutageError(`Redis at ${name} cannot be reached (${cause}). Check --queue, and that it runs.`);
    throw new InputError(
      `Redis at ${name} refuses: ${cause.replace(/\.$/, "")}. Its password is never stored: ` +
        "give the whole address with --queue or $DRAGLINE_QUEUE.",
    );
  }
}

/**
 * One BullMQ job for each shard. BullMQ hands them out, and takes them from a worker whose locks run out.
 * Redis holds nothing else, and what it loses is added again. While it is away, each worker keeps what it has.
 */
export class ShardJobs {
  isReachable = true;
  readonly #redis: Redis;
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
  constructor(redis: Redis, crawl: string, leaseMs: number) {
    const options = { connection: redis, prefix: "dragline" };
    this.#redis = redis;
    this.#lockMs = Math.min(leaseMs, LONGEST_LOCK_MS);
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

  get shards(): number[] {
    return [...this.#jobs.keys()];
  }

  /** Takes waiting jobs until it has `share`. */
  seek(share: number): Promise<void> {
    return this.#trying(async () => {
      if (this.#jobs.size < share && Date.now() - this.#addedAt > ADD_EVERY_MS) {
        this.#addedAt = Date.now();
        // A job whose id is there already is left as it is.
        await this.#queue.addBulk(
          ALL_SHARDS.map((shard) => ({ name: "shard", data: shard, opts: { jobId: `s${shard}` } })),
        );
      }
      while (this.#jobs.size < share) {
        const job = await this.#worker.getNextJob(this.#token, { block: false });
        if (!job) return;
        this.#jobs.set(job.data, job);
      }
    });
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

  /** Only a response to this shows that Redis is back. A connection that has fallen silent still counts as ready. */
  async #renew(): Promise<void> {
    this.isReachable = await this.#answers(async () => {
      const jobs = [...this.#jobs.values()];
      const [ids, tokens] = [jobs.map(({ id }) => id!), jobs.map(() => this.#token)];
      const lost = new Set(await this.#worker.extendJobLocks(ids, tokens, this.#lockMs));
      for (const job of jobs) if (lost.has(job.id!) && this.#jobs.get(job.data) === job) this.#jobs.delete(job.data);
    });
  }

  async #trying(work: () => Promise<void>): Promise<void> {
    if (this.isReachable && !(await this.#answers(work))) this.isReachable = false;
  }

  /** Commands would wait for ever for a Redis that is away. */
  async #answers(work: () => Promise<void>): Promise<boolean> {
    if (this.#redis.status !== "ready") return false;
    try {
      await within(this.#lockMs, work());
      return true;
    } catch {
      this.#redis.disconnect(true);
      return false;
    }
  }
}

function within<Result>(ms: number, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("no answer")), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
