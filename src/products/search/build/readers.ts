import { availableParallelism } from "node:os";
import { errorCode } from "../../../model/errors.js";
import { builtModule } from "../../../model/package.js";
import { ThreadPool } from "../../../threads/pool.js";
import type { SourcedPage } from "../search-index.js";
import {
  needsIsolation,
  PageReader,
  type ReadJob,
  type Task,
  type TaskInput,
  type TaskResult,
  unreadable,
} from "./page-reader.js";

/** A thread takes about as long to start and warm up as this many pages take to read. */
const PAGES_PER_THREAD = 250;
/** The one thread that writes the index can keep up with about this many. */
const MAX_THREADS = 8;
const FILES_PER_PROCESS = 20;
const PAGES_PER_JOB = 16;
/** Half of what V8 would take. What a page leaves behind is soon garbage. */
const WORKER_LIMITS = { maxYoungGenerationSizeMb: 24 };

/** A job's records then lie close together, and are taken in one read. A request to S3 costs more than a page does. */
function byPlace({ source: { record: one } }: SourcedPage, { source: { record: other } }: SourcedPage): number {
  return one.file === other.file ? one.offset - other.offset : one.file < other.file ? -1 : 1;
}

/** Shares the reading of archived pages among threads, and that of PDF and media among child processes. */
export class Readers {
  readonly #pool: ThreadPool<ReadJob, TaskResult<Task>[] | undefined>;
  readonly #threads: number;
  /** This thread's share of the HTML and text. */
  readonly #own: PageReader;
  /** Each has a child process. */
  readonly #local: PageReader[];
  #files = 0;

  /** `pages` is about how many will be asked for. `threads`, which counts this one, overrides the choice by that and by the cores. */
  constructor(archive: string, pages: number, threads?: number) {
    const worthwhile = Math.min(availableParallelism(), MAX_THREADS, Math.floor(pages / PAGES_PER_THREAD));
    this.#threads = threads ?? worthwhile;
    this.#pool = new ThreadPool(builtModule("products/search/build/worker.js"), archive, WORKER_LIMITS);
    this.#own = new PageReader(archive);
    const processes = threads ?? Math.min(availableParallelism(), MAX_THREADS);
    this.#local = Array.from({ length: processes }, () => new PageReader(archive));
  }

  /** The results, in the order of the pages. */
  async ask<T extends Task>(task: T, given: readonly TaskInput<T>[]): Promise<TaskResult<T>[]> {
    const order = [...given.keys()].sort((one, other) => byPlace(given[one]!, given[other]!));
    const pages = order.map((at) => given[at]!);
    const jobs: Promise<TaskResult<T>[] | undefined>[] = [];
    for (let start = 0, end = 1; start < pages.length; start = end++) {
      if (needsIsolation(pages[start]!.source)) {
        const reader = this.#local[this.#files < FILES_PER_PROCESS ? 0 : this.#files % this.#local.length]!;
        this.#files++;
        jobs.push(reader.read({ task, pages: [pages[start]!] }));
        continue;
      }
      while (end < Math.min(pages.length, start + PAGES_PER_JOB) && !needsIsolation(pages[end]!.source)) end++;
      jobs.push(this.#run({ task, pages: pages.slice(start, end) }));
    }
    const results = new Array<TaskResult<T>>(pages.length);
    for (const [at, result] of (await Promise.all(jobs)).flat().entries())
      results[order[at]!] = result as TaskResult<T>;
    return results;
  }

  async close(): Promise<void> {
    await Promise.all([this.#pool.close(), this.#own.close(), ...this.#local.map((reader) => reader.close())]);
  }

  /** A job is offered to a worker and to this thread, so that none of them is idle while another is behind. */
  async #run<T extends Task>(job: ReadJob<T>): Promise<TaskResult<T>[] | undefined> {
    if (this.#threads < 2) return this.#own.read(job);
    const offer = { ...job, taken: new Int32Array(new SharedArrayBuffer(4)) };
    const elsewhere = this.#send(offer);
    elsewhere.catch(() => {});
    return (await this.#own.read(offer)) ?? elsewhere.catch((error) => this.#oneByOne(job, error));
  }

  #send<T extends Task>(job: ReadJob<T>): Promise<TaskResult<T>[] | undefined> {
    if (this.#pool.size < this.#threads - 1 && this.#pool.backlog > 0) this.#pool.grow();
    return this.#pool.run(job) as Promise<TaskResult<T>[] | undefined>;
  }

  /** One page may have ended a worker, and must not take the others with it. */
  async #oneByOne<T extends Task>({ task, pages }: ReadJob<T>, error: unknown): Promise<TaskResult<T>[]> {
    checkIsOutOfMemory(error);
    const results: TaskResult<T>[] = [];
    for (const page of pages) {
      try {
        results.push(...(await this.#send({ task, pages: [page] }))!);
      } catch (error) {
        checkIsOutOfMemory(error);
        results.push(unreadable(task, page, error));
      }
    }
    return results;
  }
}

function checkIsOutOfMemory(error: unknown): void {
  if (errorCode(error) !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
}
