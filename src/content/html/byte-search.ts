// Searches that test four bytes a step. Over the few dozen bytes between two tags, that beats both a plain loop and
// a call to the native `indexOf`. Each returns `end` if it finds nothing.

const EACH_BYTE = 0x01010101;
const HIGH_BITS = 0x80808080 | 0;

export function findByte(view: DataView, byte: number, from: number, end: number): number {
  const pattern = Math.imul(byte, EACH_BYTE);
  let at = from;
  for (; at + 4 <= end; at += 4) {
    // Matching bytes become zero, which is below one.
    const word = view.getInt32(at, true) ^ pattern;
    const matches = (word - EACH_BYTE) & ~word & HIGH_BITS;
    if (matches !== 0) return at + ((31 - Math.clz32(matches & (0 - matches))) >> 3);
  }
  while (at < end && view.getUint8(at) !== byte) at++;
  return at;
}

/** `limit` is at most 128. */
export function findByteBelow(view: DataView, limit: number, from: number, end: number): number {
  const pattern = Math.imul(limit, EACH_BYTE);
  let at = from;
  for (; at + 4 <= end; at += 4) {
    // Subtracting turns on the high bit of a byte below the limit. Its borrow can only mislead about later bytes.
    const word = view.getInt32(at, true);
    const matches = (word - pattern) & ~word & HIGH_BITS;
    if (matches !== 0) return at + ((31 - Math.clz32(matches & (0 - matches))) >> 3);
  }
  while (at < end && view.getUint8(at) >= limit) at++;
  return at;
}
