/** A map that forgets its least recently used entries once it holds more than `capacity`. */
export class Lru<Key, Value> {
  readonly #entries = new Map<Key, Value>();
  readonly #capacity: number;
  #newest: Key | undefined;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get(key: Key): Value | undefined {
    const value = this.#entries.get(key);
    if (value !== undefined && key !== this.#newest) this.set(key, value);
    return value;
  }

  set(key: Key, value: Value): void {
    this.#entries.delete(key);
    this.#entries.set(key, value);
    this.#newest = key;
    if (this.#entries.size > this.#capacity) this.#evict();
  }

  delete(key: Key): void {
    this.#entries.delete(key);
  }

  /** Many at a time, since V8 finds a map's first entry by passing over all that were deleted before it. */
  #evict(): void {
    const kept = this.#capacity - (this.#capacity >> 4);
    for (const key of this.#entries.keys()) {
      if (this.#entries.size <= kept) return;
      this.#entries.delete(key);
    }
  }
}
