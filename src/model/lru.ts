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

/** A map whose values take at most `capacity` bytes together. Those that were set longest ago go first. */
export class SizedCache<Value> {
  readonly #entries = new Map<string, { value: Value; bytes: number }>();
  readonly #onDrop: ((value: Value) => void) | undefined;
  #room: number;

  /** `onDrop` hears of each value that is replaced or pushed out. */
  constructor(capacity: number, onDrop?: (value: Value) => void) {
    this.#room = capacity;
    this.#onDrop = onDrop;
  }

  set(key: string, value: Value, bytes: number): void {
    this.#drop(key);
    this.#entries.set(key, { value, bytes });
    this.#room -= bytes;
    while (this.#room < 0) this.#drop(this.#entries.keys().next().value!);
  }

  /** Removes a value, and returns it. */
  take(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    this.#entries.delete(key);
    this.#room += entry?.bytes ?? 0;
    return entry?.value;
  }

  #drop(key: string): void {
    const value = this.take(key);
    if (value !== undefined) this.#onDrop?.(value);
  }
}
