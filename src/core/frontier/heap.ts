export interface HeapItem {
  /** Its index in the one heap that holds it, or -1. */
  slot: number;
}

/** A binary heap whose items know their place, so that any of them can be moved or removed. */
export class Heap<Item extends HeapItem> {
  readonly #items: Item[] = [];
  readonly #before: (a: Item, b: Item) => boolean;

  constructor(before: (a: Item, b: Item) => boolean) {
    this.#before = before;
  }

  get size(): number {
    return this.#items.length;
  }

  get top(): Item | undefined {
    return this.#items[0];
  }

  /** In no particular order. */
  get items(): readonly Item[] {
    return this.#items;
  }

  has(item: Item): boolean {
    return item.slot >= 0 && this.#items[item.slot] === item;
  }

  /** Adds an item, or moves one whose rank has changed. */
  put(item: Item): void {
    if (!this.has(item)) item.slot = this.#items.push(item) - 1;
    this.#settle(item);
  }

  remove(item: Item): void {
    if (!this.has(item)) return;
    const last = this.#items.pop()!;
    if (last !== item) {
      last.slot = item.slot;
      this.#settle(last);
    }
    item.slot = -1;
  }

  #settle(item: Item): void {
    const items = this.#items;
    let slot = item.slot;
    while (slot > 0 && this.#before(item, items[(slot - 1) >> 1]!)) slot = this.#fill(slot, (slot - 1) >> 1);
    for (let child = 2 * slot + 1; child < items.length; child = 2 * slot + 1) {
      if (child + 1 < items.length && this.#before(items[child + 1]!, items[child]!)) child++;
      if (!this.#before(items[child]!, item)) break;
      slot = this.#fill(slot, child);
    }
    items[slot] = item;
    item.slot = slot;
  }

  /** Moves the item at `from` into the hole, and returns the new hole. */
  #fill(hole: number, from: number): number {
    const moved = this.#items[from]!;
    this.#items[hole] = moved;
    moved.slot = hole;
    return from;
  }
}
