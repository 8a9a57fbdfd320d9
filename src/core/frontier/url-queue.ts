import type { Priority } from "../../model/order.js";
import { outranks } from "../../model/order.js";
import type { CrawlUrl } from "../crawl-url.js";
import { Heap } from "./heap.js";

export const HIGHEST: Priority = { priorityClass: Infinity, score: 0 };
export const LOWEST: Priority = { priorityClass: -Infinity, score: 0 };

function goesFirst(a: CrawlUrl, b: CrawlUrl): boolean {
  return a.score === b.score && a.priorityClass === b.priorityClass ? a.sequence < b.sequence : outranks(a, b);
}

/**
 * One origin's priority queue. All of it is in the store; its head is in memory too.
 *
 * Invariant: no URL that is only in the store has a priority above `floor`. So the head's best is the
 * queue's best as long as it is not below the floor.
 */
export class UrlQueue {
  /** Entries that were handed out and have not come back. The store still lists them. */
  taken = 0;
  readonly #head = new Heap(goesFirst);
  #floor: Priority;
  #sequence = 0;

  constructor(storeMayHoldMore: boolean) {
    this.#floor = storeMayHoldMore ? HIGHEST : LOWEST;
  }

  get headSize(): number {
    return this.#head.size;
  }

  get hasMoreInStore(): boolean {
    return this.#floor !== LOWEST;
  }

  /** The next URL, unless the queue is empty or needs a refill first. */
  get best(): CrawlUrl | undefined {
    const { top } = this.#head;
    return top && !outranks(this.#floor, top) ? top : undefined;
  }

  /** Adds an entry, or notes that its priority has changed. */
  offer(entry: CrawlUrl): void {
    if (this.#head.has(entry)) this.#head.put(entry);
    else if (outranks(entry, this.#floor)) this.#add(entry);
  }

  remove(entry: CrawlUrl): void {
    this.#head.remove(entry);
  }

  take(entry: CrawlUrl): void {
    this.#head.remove(entry);
    entry.taken = true;
    this.taken++;
  }

  giveBack(entry: CrawlUrl): void {
    entry.taken = false;
    this.taken--;
    if (entry.inQueue) this.#add(entry);
  }

  /** Takes in the best entries of the store, best first. `all` says that the store has no others. */
  refill(entries: readonly CrawlUrl[], all: boolean): void {
    for (const entry of entries) if (entry.inQueue && !entry.taken && !this.#head.has(entry)) this.#add(entry);
    if (all) this.#floor = LOWEST;
    else if (outranks(this.#floor, entries.at(-1)!)) this.#setFloor(entries.at(-1)!);
  }

  /** Leaves all but the best `size` entries to the store. */
  trim(size: number): void {
    const rest = this.#head.items.toSorted((a, b) => (goesFirst(a, b) ? -1 : 1)).slice(size);
    for (const entry of rest) this.#head.remove(entry);
    if (rest[0] && outranks(rest[0], this.#floor)) this.#setFloor(rest[0]);
  }

  #setFloor({ priorityClass, score }: Priority): void {
    this.#floor = { priorityClass, score };
  }

  #add(entry: CrawlUrl): void {
    entry.sequence = this.#sequence++;
    this.#head.put(entry);
  }
}
