import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Queue, Worker } from "bullmq";
import { errorMessage } from "../../model/errors.js";
import type { QueueConnection } from "./queue.js";

const RESPONSE_MS = 5000;
/** The first call waits this long for the connection. */
const FIRST_WAIT_MS = 500;
const RECONNECT_MS = 5000;

interface Connected {
  redis: QueueConnection;
  queue: Queue;
  worker: Worker;
}

/**
 * A BullMQ queue that only hands jobs out: one is gone once it is taken, and who dealt it notices if it is not done.
 * It connects on first use. While Redis is away, it takes none and gives none.
 */
export class JobQueue<Job> {
  readonly #address: string;
  readonly #name: string;
  readonly #token = randomUUID();
  #redis: QueueConnection | undefined;
  #connected: Connected | undefined;
  #firstTry: Promise<unknown> | undefined;
  #retry: NodeJS.Timeout | undefined;
  #isClosed = false;
  /** Why Redis could not be used the last time. */
  trouble: string | undefined;

  constructor(address: string, name: string) {
    this.#address = address;
    this.#name = name;
  }

  /** Replaces all that are waiting. False if it cannot just now. */
  async deal(jobs: Job[]): Promise<boolean> {
    const added = await this.#attempt(async ({ queue }) => {
      await queue.obliterate({ force: true });
      const opts = { removeOnComplete: true };
      return queue.addBulk(jobs.map((job) => ({ name: "job", data: { job }, opts })));
    });
    return added !== undefined;
  }

  take(): Promise<Job | undefined> {
    return this.#attempt(async ({ worker }) => {
      const taken = await worker.getNextJob(this.#token, { block: false });
      // It may have been replaced meanwhile.
      await taken?.moveToCompleted(null, this.#token, false).catch(() => {});
      return taken?.data.job;
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#retry);
    const { worker, queue } = this.#connected ?? {};
    await Promise.race([Promise.allSettled([worker?.close(true), queue?.close()]), sleep(1000, 0, { ref: false })]);
    this.#redis?.disconnect();
  }

  async #attempt<Result>(work: (connected: Connected) => Promise<Result>): Promise<Result | undefined> {
    this.#firstTry ??= Promise.race([this.#connect(), sleep(FIRST_WAIT_MS, undefined, { ref: false })]);
    await this.#firstTry;
    const connected = this.#connected;
    return connected?.redis.attempt(RESPONSE_MS, () => work(connected)).catch((error) => this.#note(error));
  }

  async #connect(): Promise<void> {
    try {
      const [{ Queue, Worker }, { QUEUE_PREFIX, QueueConnection }] = await Promise.all([
        import("bullmq"),
        import("./queue.js"),
      ]);
      if (this.#isClosed) return;
      // The commands that index have no --queue.
      const redis = new QueueConnection(this.#address, "$DRAGLINE_QUEUE");
      this.#redis = redis;
      // The workers warn of an eviction policy.
      await redis.open(() => {});
      if (this.#isClosed) return;
      const options = { connection: redis, prefix: QUEUE_PREFIX, streams: { events: { maxLen: 100 } } };
      const queue = new Queue(this.#name, options).on("error", () => {});
      const worker = new Worker(this.#name, null, { ...options, skipStalledCheck: true }).on("error", () => {});
      this.#connected = { redis, queue, worker };
    } catch (error) {
      this.#note(error);
      if (!this.#isClosed) this.#retry = setTimeout(() => this.#connect(), RECONNECT_MS).unref();
    }
  }

  #note(error: unknown): undefined {
    this.trouble = errorMessage(error);
  }
}
