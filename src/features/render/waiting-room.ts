import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Frontier } from "../../core/frontier/frontier.js";
import { type OriginQueue, Pool } from "../../core/frontier/host.js";

/** Enough to keep the largest browser busy. */
const SEATS = 24;
const MAX_SET_ASIDE = 2000;

/**
 * Bounds the pages that wait for the browser, each of which holds a slot and a body. While the seats are taken, a URL
 * that is likely to need one is set aside unfetched, so that the static pages behind it go on.
 *
 * Invariant: whatever is set aside or held waits for a `leave` that is sure to come.
 */
export class WaitingRoom {
  readonly #frontier: Frontier;
  readonly #seats: number;
  /** Pages that nobody expected to need the browser may stand, up to this many in all. */
  readonly #room: number;
  readonly #present = new Set<CrawlUrl>();
  readonly #setAside: CrawlUrl[] = [];
  readonly #held = new Pool(Infinity);

  constructor(frontier: Frontier, concurrency: number) {
    this.#frontier = frontier;
    this.#room = Math.ceil(concurrency / 2);
    this.#seats = Math.min(SEATS, Math.ceil(this.#room / 2));
  }

  get isFull(): boolean {
    return this.#present.size >= this.#seats;
  }

  /** Takes an entry that has been taken from its queue, and gives it back once a seat is free. */
  setAside(entry: CrawlUrl): void {
    this.#setAside.push(entry);
  }

  enter(entry: CrawlUrl): void {
    this.#present.add(entry);
  }

  /** `isLikely` says whether the queue's best URL would need a seat. */
  hold(queue: OriginQueue, isLikely: () => boolean): Pool | undefined {
    if (!this.isFull) return undefined;
    const crowds = this.#present.size >= this.#room && [...this.#present].some(({ origin }) => origin === queue.origin);
    if (!crowds && !(this.#setAside.length >= MAX_SET_ASIDE && isLikely())) return undefined;
    this.#held.limit = 0;
    return this.#held;
  }

  /** For the end of any entry's turn, since one that was given back may never have taken its seat. */
  leave(entry: CrawlUrl): void {
    this.#present.delete(entry);
    const free = this.#seats - this.#present.size;
    if (free > 0 && this.#setAside.length > 0)
      for (const next of this.#setAside.splice(0, free)) this.#frontier.giveBack(next);
    if (this.#held.limit > 0) return;
    this.#frontier.schedule.open(this.#held);
    this.#frontier.recallHeld();
  }
}
