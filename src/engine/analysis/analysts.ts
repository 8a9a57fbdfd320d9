import { availableParallelism } from "node:os";
import { builtModule } from "../../model/built.js";
import { errorCode, errorMessage } from "../../model/errors.js";
import { type FetchFailure, failure } from "../../model/fetcher.js";
import { Load } from "../../threads/load.js";
import { ThreadPool } from "../../threads/pool.js";
import { type Analysis, type AnalysisJob, type AnalysisSetup, analyze } from "./analyze.js";
import { Batches } from "./batches.js";

/** With this many jobs waiting at each worker, the main thread does the next one itself. */
const WORKER_BACKLOG = 24;
/** One main thread can feed about this many. */
const MOST_WORKERS = 6;

/** Shares the per-page work among the main thread and workers. */
export class Analysts {
  readonly #setup: AnalysisSetup;
  readonly #pool: ThreadPool<AnalysisJob, Analysis | FetchFailure>;
  readonly #batches = new Batches();
  readonly #workers: number;
  readonly #byLoad: boolean;
  readonly #load = new Load();

  /**
   * `threads` counts the main one. If it is not given, a worker is added whenever the main thread is saturated,
   * since each costs memory and warm-up; two cores are left to that thread, the compiler and the collector.
   */
  constructor(setup: AnalysisSetup, threads: number | undefined) {
    this.#setup = setup;
    this.#pool = new ThreadPool(builtModule("engine/analysis/worker.js"), setup);
    this.#byLoad = threads === undefined;
    this.#workers = threads === undefined ? Math.min(availableParallelism() - 2, MOST_WORKERS) : threads - 1;
  }

  /** Rejects only for a fault of this machine. A fault in reading a page costs that page alone. */
  async analyze(job: AnalysisJob): Promise<Analysis | FetchFailure> {
    if (this.#pool.size < this.#workers && (!this.#byLoad || this.#load.isSaturated())) this.#pool.grow();
    try {
      if (this.#pool.backlog < WORKER_BACKLOG) return await this.#pool.run(job);
      await this.#batches.join();
      return await analyze(job, this.#setup);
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
