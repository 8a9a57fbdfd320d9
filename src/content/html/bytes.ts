// Every character that has a meaning in HTML syntax is ASCII, and no byte of a longer UTF-8 sequence is.
// So markup can be read from bytes, valid or not, without decoding them.

/** Tab, line feed, form feed, space, and carriage return, which HTML § 13.2.3.5 turns into a line feed. */
export function isSpace(byte: number): boolean {
  return byte <= 0x20 && (byte === 0x20 || byte === 0x0a || byte === 0x09 || byte === 0x0d || byte === 0x0c);
}

export function isLetter(byte: number): boolean {
  return ((byte | 0x20) - 0x61) >>> 0 < 26;
}

export function lowerCase(byte: number): number {
  return (byte - 0x41) >>> 0 < 26 ? byte | 0x20 : byte;
}

/** The offset of the first byte in the range that is not white space, or `end`. */
export function skipSpace(bytes: Buffer, start: number, end: number): number {
  let at = start;
  while (at < end && isSpace(bytes[at]!)) at++;
  return at;
}

/** Whether the lower-case ASCII `word` stands at `at`, in any case. */
export function hasWordAt(bytes: Buffer, at: number, word: string): boolean {
  if (at + word.length > bytes.length) return false;
  for (let index = 0; index < word.length; index++) {
    if (lowerCase(bytes[at + index]!) !== word.charCodeAt(index)) return false;
  }
  return true;
}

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
