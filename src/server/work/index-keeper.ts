import { setTimeout as sleep } from "node:timers/promises";
import type { IndexProgress } from "../../index.js";
import type { Thread } from "./thread.js";

/** A request waits for the index to catch up with a few pages of a crawl at rest, and otherwise only a moment. */
const FEW_PAGES = 300;
const PATIENCE_MS = { few: 10_000, many: 700 };

/** Brings the index up to date on a thread of its own, while requests are answered from what is there. */
export class IndexKeeper {
  /** Set while it works. */
  progress: IndexProgress | undefined;
  readonly #reader: Thread;
  readonly #indexer: Thread;
  #working: Promise<void> | undefined;
  #fault: unknown;

  constructor(reader: Thread, indexer: Thread) {
    this.#reader = reader;
    this.#indexer = indexer;
  }

  /** Never rejects: an error is kept for the next request that needs the index. */
  update(): Promise<void> {
    const onNote = (progress: IndexProgress): void => {
      this.progress = progress;
    };
    this.progress ??= { step: "listing", done: 0, total: 0 };
    this.#working ??= this.#indexer
      .call("index", undefined, { onNote })
      .catch((error) => {
        this.#fault = error;
      })
      .finally(() => {
        this.#working = this.progress = undefined;
      });
    return this.#working;
  }

  /** Returns how many pages the index still lacks. */
  async catchUp(isCrawling: boolean): Promise<number> {
    let { behind, hasWork } = await this.#reader.call("freshness", undefined);
    const patience = sleep(PATIENCE_MS[behind <= FEW_PAGES && !isCrawling ? "few" : "many"], true, { ref: false });
    // An update that is under way may have begun before the last pages came.
    for (let updates = this.#working ? 2 : 1; updates > 0 && hasWork && !this.#fault; updates--) {
      if (await Promise.race([this.update(), patience])) updates = 0;
      ({ behind, hasWork } = await this.#reader.call("freshness", undefined));
    }
    const fault = this.#fault;
    this.#fault = undefined;
    if (fault && hasWork) throw fault;
    return behind;
  }
}
