import { availableParallelism } from "node:os";
import { errorCode, errorMessage } from "../../model/errors.js";
import { type FetchFailure, failure } from "../../model/fetcher.js";
import { builtModule } from "../../model/package.js";
import { Load } from "../../threads/load.js";
import { ThreadPool } from "../../threads/pool.js";
import { type ParsedPage, type ParseJob, type ParserSetup, parse } from "./parser.js";

const LARGEST = 64;
/** What a batch holds is not known to the order and the guards yet, so it stays a small share of the run so far. */
const SHARE_OF_RUN = 1 / 32;

/**
 * Gathers the responses that come close together, so that they are first all read and then all analysed. The code for
 * one page is more than a processor's caches hold, and each kind of work is much quicker in a row.
 * It never waits for the network: a turn of the event loop that brings no response ends the batch.
 */
class Batches {
  #joined = 0;
  #start: Promise<void> | undefined;

  /** Resolves when the batch starts. */
  join(): Promise<void> {
    this.#start ??= this.#gather();
    this.#joined++;
    return this.#start;
  }

  async #gather(): Promise<void> {
    const full = this.#joined + Math.min(LARGEST, SHARE_OF_RUN * this.#joined);
    await new Promise(setImmediate);
    for (let before = 0; this.#joined > before && this.#joined < full; ) {
      before = this.#joined;
      await new Promise(setImmediate);
    }
    this.#start = undefined;
  }
}

/** With this many jobs waiting at each worker, the main thread does the next one itself. */
const WORKER_BACKLOG = 24;
/** One main thread can feed about this many. */
const MAX_WORKERS = 6;

/** Shares the per-page work among the main thread and workers. */
export class ParserPool {
  readonly #setup: ParserSetup;
  readonly #pool: ThreadPool<ParseJob, ParsedPage | FetchFailure>;
  readonly #batches = new Batches();
  readonly #workers: number;
  readonly #byLoad: boolean;
  readonly #load = new Load();

  /**
   * `threads` counts the main one. If it is not given, a worker is added whenever the main thread is saturated,
   * since each costs memory and warm-up; two cores are left to that thread, the compiler and the collector.
   */
  constructor(setup: ParserSetup, threads: number | undefined) {
    this.#setup = setup;
    this.#pool = new ThreadPool(builtModule("core/parse/worker.js"), setup);
    this.#byLoad = threads === undefined;
    this.#workers = threads === undefined ? Math.min(availableParallelism() - 2, MAX_WORKERS) : threads - 1;
  }

  /** Rejects only for an error of this machine. An error in reading a page costs that page alone. */
  async parse(job: ParseJob): Promise<ParsedPage | FetchFailure> {
    if (this.#pool.size < this.#workers && (!this.#byLoad || this.#load.isSaturated())) this.#pool.grow();
    try {
      if (this.#pool.backlog < WORKER_BACKLOG) return await this.#pool.run(job);
      await this.#batches.join();
      return await parse(job, this.#setup);
    } catch (error) {
      if (/^E[A-Z]+$/.test(errorCode(error))) throw error;
      const workerDied = errorCode(error).startsWith("ERR_WORKER");
      return failure("bad-response", `the answer could not be read: ${errorMessage(error)}`, workerDied);
    }
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}
