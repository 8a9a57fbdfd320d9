import { statSync } from "node:fs";
import { builtModule } from "../../model/package.js";
import { ThreadPool } from "../../threads/pool.js";
import type { Database } from "./database.js";

const [PAGE_BYTES, MAX_PAGES] = [4096, 8000];

/**
 * Moves a database's write-ahead log into its file. That waits for the disk twice, for a tenth of a second or more, so
 * it is done on a thread of its own while this one goes on reading answers.
 */
export class WriteAheadLog {
  readonly #file: string;
  readonly #maxBytes: number;
  readonly #thread: ThreadPool<undefined, void>;

  constructor(database: Database, maxPages = MAX_PAGES) {
    this.#file = `${database.name}-wal`;
    this.#maxBytes = maxPages * PAGE_BYTES;
    this.#thread = new ThreadPool(builtModule("store/sqlite/wal-thread.js"), database.name);
    // A log that starts over is cut to this size, so a larger file is one that has filled up again.
    database.pragma(`journal_size_limit = ${this.#maxBytes}`);
    // For writes that do not come by here, and in case the thread fails.
    database.pragma(`wal_autocheckpoint = ${2 * maxPages}`);
  }

  /** The log starts over only if nothing is written meanwhile. A failure loses nothing, and the next call tries again. */
  async emptyIfFull(): Promise<void> {
    const bytes = statSync(this.#file, { throwIfNoEntry: false })?.size ?? 0;
    if (bytes > this.#maxBytes) await this.#thread.run(undefined).catch(() => {});
  }

  close(): Promise<void> {
    return this.#thread.close();
  }
}
