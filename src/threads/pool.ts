import { parentPort, type ResourceLimits, Worker } from "node:worker_threads";
import { errorCode, errorMessage, InputError, OutageError, StorageError } from "../model/errors.js";

interface SentError {
  name: string;
  message: string;
  code: string;
}

type Reply<Result> = { id: number; result: Result } | { id: number; error: SentError };

interface Thread<Result> {
  worker: Worker;
  pending: Map<number, { resolve(result: Result): void; reject(error: unknown): void }>;
}

/** Worker threads that each run one function on jobs. A thread that dies fails its own jobs and no others. */
export class ThreadPool<Job, Result> {
  readonly #module: URL;
  readonly #setup: unknown;
  readonly #limits: ResourceLimits | undefined;
  readonly #threads = new Set<Thread<Result>>();
  #jobs = 0;

  /** The module calls `serveJobs`, and finds `setup` in `workerData`. */
  constructor(module: URL, setup: unknown, limits?: ResourceLimits) {
    this.#limits = limits;
    this.#module = module;
    this.#setup = setup;
  }

  get size(): number {
    return this.#threads.size;
  }

  /** How many jobs the least busy thread has. */
  get backlog(): number {
    return this.#leastBusy?.pending.size ?? Infinity;
  }

  grow(): void {
    // The flags of the user's program, such as a loader or --input-type, are not meant for our modules.
    const worker = new Worker(this.#module, { workerData: this.#setup, execArgv: [], resourceLimits: this.#limits });
    const thread: Thread<Result> = { worker, pending: new Map() };
    worker.on("message", (reply: Reply<Result>) => {
      const job = thread.pending.get(reply.id)!;
      thread.pending.delete(reply.id);
      if ("result" in reply) job.resolve(reply.result);
      else job.reject(toError(reply.error));
    });
    const bury = (error: unknown): void => {
      this.#threads.delete(thread);
      for (const job of thread.pending.values()) job.reject(error);
    };
    const ended = (): Error => Object.assign(new Error("the worker thread ended"), { code: "ERR_WORKER_EXITED" });
    worker.on("error", bury).on("exit", () => bury(ended()));
    this.#threads.add(thread);
  }

  run(job: Job): Promise<Result> {
    if (this.size === 0) this.grow();
    const { worker, pending } = this.#leastBusy!;
    const id = this.#jobs++;
    return new Promise((resolve, reject) => {
      worker.postMessage({ id, job });
      pending.set(id, { resolve, reject });
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#threads].map(({ worker }) => worker.terminate()));
  }

  get #leastBusy(): Thread<Result> | undefined {
    let least: Thread<Result> | undefined;
    for (const thread of this.#threads) if (!least || thread.pending.size < least.pending.size) least = thread;
    return least;
  }
}

function toError({ name, message, code }: SentError): Error {
  const Kind = [InputError, OutageError, StorageError].find((kind) => kind.name === name) ?? Error;
  return Object.assign(new Kind(message), { code });
}

/** The worker's side of a `ThreadPool`. */
export function serveJobs<Job, Result>(work: (job: Job) => Promise<Result>): void {
  parentPort!.on("message", async ({ id, job }: { id: number; job: Job }) => {
    try {
      parentPort!.postMessage({ id, result: await work(job) });
    } catch (error) {
      const sent = { name: (error as Error)?.name, message: errorMessage(error), code: errorCode(error) };
      parentPort!.postMessage({ id, error: sent });
    }
  });
}
