// The connection to Redis, and what any BullMQ queue on it needs. Redis holds nothing that cannot be added again.

import type { Queue } from "bullmq";
import { Redis } from "ioredis";
import { type DraglineError, errorCode, errorMessage, InputError, OutageError } from "../../model/errors.js";
import { parseQueueAddress } from "../../url/service-address.js";

const CONNECT_MS = 10_000;
/** Of all keys, so that an ACL can confine us to them. */
export const QUEUE_PREFIX = "dragline";

const OPTIONS = {
  lazyConnect: true,
  connectTimeout: CONNECT_MS,
  maxRetriesPerRequest: null,
  retryStrategy: (tries: number): number => Math.min(100 * tries, 1000),
  // Both checks need INFO, which may be forbidden, and print their findings. The second is BullMQ's.
  enableReadyCheck: false,
  skipVersionCheck: true,
};

/** By the code in Redis's reply, which a script's error may have in its middle: what is wrong, and the fix. */
const TROUBLES: [RegExp, state: string, fix: string, kind: typeof DraglineError][] = [
  [/\bOOM\b/, "is out of memory", "Raise its maxmemory, or free some of what others keep there.", OutageError],
  [/\bREADONLY\b/, "is a read-only replica", "Give the primary's address with SETTING.", OutageError],
  [/\b(MISCONF|NOREPLICAS)\b/, "takes no writes", "Its log says what it lacks.", OutageError],
  [/^(LOADING|BUSY|MASTERDOWN|ERR max number)/, "is not ready", "Try again later.", OutageError],
  [
    /^(NOAUTH|WRONGPASS|ERR.*password)/,
    "refuses the password",
    "It is never stored: give the whole address with SETTING.",
    InputError,
  ],
  [/^NOPERM/, "refuses this user", `It needs scripts, and the keys ${QUEUE_PREFIX}:*.`, InputError],
  [
    /^(ERR|DENIED|MOVED|CROSSSLOT)/,
    "refuses",
    "Check SETTING: it takes Redis or Valkey without cluster mode.",
    InputError,
  ],
  [/(?:)/, "cannot be reached", "Check SETTING, and that it runs.", OutageError],
];

/** Give it to BullMQ as `connection`, with `QUEUE_PREFIX`. It reconnects by itself, and its errors name no password. */
export class QueueConnection extends Redis {
  readonly #name: string;
  readonly #setting: string;
  /** Why the last try to connect has failed. */
  #refusal: unknown;

  /** `setting` says in errors where the user gives the address. */
  constructor(address: string, setting = "--queue or $DRAGLINE_QUEUE") {
    const { url, name } = parseQueueAddress(address, setting);
    super(url.href, OPTIONS);
    this.#name = name;
    this.#setting = setting;
    this.on("error", (error) => {
      this.#refusal = error;
    });
    this.on("ready", () => {
      this.#refusal = undefined;
    });
  }

  /** Runs commands, which would otherwise wait for ever for a Redis that is away. Its errors say what is wrong. */
  async attempt<Result>(withinMs: number, work: () => Promise<Result>): Promise<Result> {
    if (this.status !== "ready") throw this.#explain(this.#refusal ?? "the connection was lost");
    try {
      return await within(withinMs, work());
    } catch (error) {
      // A silent connection still counts as ready, and after a failover the name leads to the new primary.
      this.disconnect(true);
      throw this.#explain(error);
    }
  }

  /** Throws unless Redis takes writes. One that is full or a replica still answers PING. */
  async checkWrites(): Promise<void> {
    await this.set(`${QUEUE_PREFIX}:probe`, "", "PX", 1000);
  }

  /** Connects for the first time. */
  async open(warn: (message: string) => void): Promise<void> {
    const refusal = new Promise<never>((_, reject) => this.once("error", reject));
    try {
      await within(CONNECT_MS, Promise.race([refusal, this.connect().then(() => this.checkWrites())]));
    } catch (error) {
      this.disconnect();
      throw this.#explain(this.#refusal ?? error);
    }
    // Hosted servers forbid CONFIG, and a few INFO too.
    const memory = await within(CONNECT_MS, this.info("memory")).catch(() => "");
    const policy = /^maxmemory_policy:(\S+)/m.exec(memory)?.[1] ?? "noeviction";
    if (policy === "noeviction") return;
    warn(
      `Redis at ${this.#name} may evict keys (maxmemory-policy ${policy}). Lost jobs are added again, ` +
        "but their work waits meanwhile. Set the policy to noeviction.",
    );
  }

  #explain(error: unknown): DraglineError {
    const cause = (errorMessage(error) || errorCode(error)).replace(/\.?( script: .*)?$/s, "");
    const [, state, fix, Kind] = TROUBLES.find(([code]) => code.test(cause))!;
    return new Kind(`Redis at ${this.#name} ${state} (${cause}). ${fix.replace("SETTING", () => this.#setting)}`);
  }
}

/** Throws an error that says why, unless Redis can be used. `warn` hears of an eviction policy. */
export async function connectQueue(address: string, warn: (message: string) => void): Promise<QueueConnection> {
  const redis = new QueueConnection(address);
  await redis.open(warn);
  return redis;
}

/**
 * Adds those of these jobs that neither wait nor are being worked on. Any process may call it at any time.
 *
 * BullMQ keeps a job's id in one key and the rest in another, and Redis may evict either. Without the first the job
 * is never handed out, and yet bars its id. Without the second it comes with no data, so the id must say what to do.
 */
export async function ensureJobs(queue: Queue, ids: readonly string[]): Promise<void> {
  const listed = new Set(await queue.getRanges(["wait", "prioritized", "delayed", "active"], 0, -1));
  const lost = ids.filter((id) => !listed.has(id));
  // One that a worker still has locked stays, until a later call.
  await Promise.all(lost.map((id) => queue.remove(id)));
  await queue.addBulk(lost.map((jobId) => ({ name: jobId, data: {}, opts: { jobId } })));
}

export function within<Result>(ms: number, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("no answer")), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
