import { availableParallelism } from "node:os";
import { errorMessage } from "../../../model/errors.js";
import type { Finding } from "../../../model/findings.js";
import { builtModule } from "../../../model/package.js";
import { formatSize } from "../../../model/units.js";
import { ThreadPool } from "../../../threads/pool.js";
import type { PageFinding } from "../links.js";

const MAX_THREADS = 4;
/** The validator builds a tree that takes about a hundred times the room of its page. */
const MAX_PAGE_BYTES = 5e6;
/** Another thread is worth its start once this much markup has come for each. */
const BYTES_PER_THREAD = 1e6;

/** Room for the largest page. Without a bound, a thread lets several pages' garbage pile up. */
const HEAP = { maxOldGenerationSizeMb: 512, maxYoungGenerationSizeMb: 16 };

/** Validates pages on worker threads, since that is far slower than all else in a check. */
export class Validation {
  readonly #pool = new ThreadPool<Uint8Array, PageFinding[]>(
    builtModule("products/check/html/worker.js"),
    undefined,
    HEAP,
  );
  readonly #threads = Math.min(availableParallelism(), MAX_THREADS);
  readonly #running = new Set<Promise<void>>();
  readonly #report: (finding: Finding) => void;
  #bytes = 0;
  #closed = false;

  constructor(report: (finding: Finding) => void) {
    this.#report = report;
  }

  /** Resolves when there is room for the next page. */
  async add(page: string, html: Buffer): Promise<void> {
    const giveUp = (cause: string): PageFinding[] => [
      { kind: "html", severity: "warning", message: `not validated: ${cause}` },
    ];
    if (html.length > MAX_PAGE_BYTES)
      return this.#report({ ...giveUp(`larger than ${formatSize(MAX_PAGE_BYTES)}`)[0]!, page });
    this.#bytes += html.length;
    if (this.#pool.size < Math.min(this.#threads, this.#bytes / BYTES_PER_THREAD)) this.#pool.grow();
    const job = this.#pool
      .run(html)
      .catch((error) => giveUp(errorMessage(error)))
      .then((findings) => {
        this.#running.delete(job);
        if (!this.#closed) for (const finding of findings) this.#report({ ...finding, page });
      });
    this.#running.add(job);
    if (this.#running.size >= 2 * this.#threads) await Promise.race(this.#running);
  }

  async finish(): Promise<void> {
    await Promise.all(this.#running);
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.#pool.close();
  }
}
