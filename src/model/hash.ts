/** Spreads every bit of a 32-bit value over all the others. */
export function mix32(value: number): number {
  let mixed = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return mixed ^ (mixed >>> 16);
}

/** A 53-bit hash, which is exact as a number. It is stored in crawls, so it must never change. */
export function fingerprintOf(text: string): number {
  let low = 0x811c9dc5 | 0;
  let high = 0x27d4eb2f;
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    low = Math.imul(low ^ unit, 0x01000193);
    high = Math.imul((high << 13) | (high >>> 19), 0x9e3779b1) ^ unit;
  }
  low = mix32(low ^ mix32(high));
  high = mix32(high + low);
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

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
