const SLOT_BITS = 13;
const SLOTS = 1 << SLOT_BITS;
const WORDS_PER_SLOT = 32;
const MAX_BYTES = 4 * (WORDS_PER_SLOT - 1);
const GOLDEN_RATIO = 0x9e3779b1 | 0;

// A slot holds a length in bytes, then those bytes in 32-bit words. `strings` holds what they decode to.
const words = new Int32Array(SLOTS * WORDS_PER_SLOT);
const strings: string[] = new Array(SLOTS).fill("");

/**
 * Decodes a range of UTF-8, or returns the string made when the same bytes last came by. The pages of a site share
 * most of their links, and making a string costs several times as much as recognising one. The newest string takes
 * its slot, so memory is fixed. `view` covers the same memory as `bytes`.
 */
export function cachedString(bytes: Buffer, view: DataView, start: number, end: number): string {
  const length = end - start;
  if (length < 4 || length > MAX_BYTES) return bytes.toString("utf8", start, end);

  // The last word overlaps the one before it, so that no single bytes are left over.
  const lastWord = end - 4;
  let hash = view.getInt32(lastWord, true) ^ length;
  for (let at = start; at < lastWord; at += 4) {
    hash = Math.imul(hash ^ (hash >>> 15), GOLDEN_RATIO) ^ view.getInt32(at, true);
  }
  const slot = Math.imul(hash ^ (hash >>> 15), GOLDEN_RATIO) >>> (32 - SLOT_BITS);

  // Compares with the slot and overwrites it in the same pass.
  let cell = slot * WORDS_PER_SLOT;
  let difference = exchange(cell++, length) | exchange(cell++, view.getInt32(lastWord, true));
  for (let at = start; at < lastWord; at += 4) difference |= exchange(cell++, view.getInt32(at, true));
  if (difference !== 0) strings[slot] = bytes.toString("utf8", start, end);
  return strings[slot]!;
}

/** Stores a word, and returns the bits in which it differs from the one that it replaces. */
function exchange(cell: number, word: number): number {
  const difference = words[cell]! ^ word;
  words[cell] = word;
  return difference;
}
