/**
 * A Bloom filter of 53-bit hashes, with each one's three bits in one word. It never denies a hash that was added.
 * With three hashes to a word it wrongly allows about 3 in 100, and more as it fills.
 */
export class HashFilter {
  readonly #words: Int32Array;

  /** `bytes` is a power of two. */
  constructor(bytes: number) {
    this.#words = new Int32Array(bytes / 4);
  }

  add(hash: number): void {
    this.#words[hash & (this.#words.length - 1)]! |= bitsOf(hash);
  }

  mayHave(hash: number): boolean {
    return (bitsOf(hash) & ~this.#words[hash & (this.#words.length - 1)]!) === 0;
  }
}

function bitsOf(hash: number): number {
  const high = (hash / 2 ** 32) | 0;
  // A shift goes by the low five bits of its count.
  return (1 << high) | (1 << (high >>> 5)) | (1 << (high >>> 10));
}
