import { setTimeout as sleep } from "node:timers/promises";
import type { ResultOf } from "./protocol.js";
import type { Thread } from "./thread.js";

export interface Reported<Result> {
  /** Absent until there is a first one. */
  result?: Result;
  /** Whether the crawl is still as the result has it. If not, a later request gets a newer one. */
  current: boolean;
  /** While a result is being made, the pages that have been read for it. */
  pagesRead?: number;
}

const PATIENCE_MS = 1500;
/** While a crawl goes on, a report takes no more than about this share of a core. */
const DUTY = 0.1;

/** A result that needs the whole crawl. It is made when it is asked for, and once for each state of the crawl. */
export class Report<Name extends "survey" | "findings"> {
  readonly #thread: Thread;
  readonly #name: Name;
  #made: { state: string; result: ResultOf<Name>; restUntil: number } | undefined;
  #making: Promise<void> | undefined;
  #pagesRead: number | undefined;
  #fault: unknown;

  constructor(thread: Thread, name: Name) {
    this.#thread = thread;
    this.#name = name;
  }

  /** `state` is any text that changes when the crawl does. */
  async get(state: string, isCrawling: boolean): Promise<Reported<ResultOf<Name>>> {
    const isResting = isCrawling && Date.now() < (this.#made?.restUntil ?? 0);
    if (this.#made?.state !== state && !isResting && !this.#fault) {
      this.#making ??= this.#make(state);
      await Promise.race([this.#making, sleep(PATIENCE_MS, undefined, { ref: false })]);
    }
    const fault = this.#fault;
    this.#fault = undefined;
    if (fault) throw fault;
    return { result: this.#made?.result, current: this.#made?.state === state, pagesRead: this.#pagesRead };
  }

  async #make(state: string): Promise<void> {
    const startedAt = Date.now();
    const onNote = (pages: unknown): void => {
      this.#pagesRead = pages as number;
    };
    try {
      const result = await this.#thread.call(this.#name, undefined, { onNote });
      this.#made = { state, result, restUntil: startedAt + (Date.now() - startedAt) / DUTY };
    } catch (error) {
      this.#fault = error;
    }
    this.#making = this.#pagesRead = undefined;
  }
}
