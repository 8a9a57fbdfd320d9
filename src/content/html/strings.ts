// The few byte ranges that matter become strings here.
import { decodeHTML, decodeHTMLAttribute } from "entities/decode";

const NEEDS_CLEANING = /[\0\r]/;

/** Text in which character references mean nothing, with line ends and NULs as the tokenizer leaves them. */
export function literalText(bytes: Buffer, start: number, end: number): string {
  const text = bytes.toString("utf8", start, end);
  return NEEDS_CLEANING.test(text) ? text.replace(/\r\n?/g, "\n").replaceAll("\0", "\ufffd") : text;
}

export function decodedText(bytes: Buffer, start: number, end: number): string {
  const text = literalText(bytes, start, end);
  return text.includes("&") ? decodeHTML(text) : text;
}

/** Differs from text in that `&copy=3` stays as it is (HTML § 13.2.5.73). */
export function attributeValue(bytes: Buffer, start: number, end: number): string {
  const value = literalText(bytes, start, end);
  return value.includes("&") ? decodeHTMLAttribute(value) : value;
}

/** A flat copy. In V8 a substring or a concatenation keeps the whole of its sources alive. */
export function detached(text: string): string {
  return Buffer.from(text).toString();
}

/** Each run of ASCII white space as one space. */
export function collapseSpace(text: string): string {
  return text.replace(/[\t\n\f\r ]+/g, " ");
}

/** Collapsed, trimmed and cut to `maxLength` code units, between characters. */
export function oneLine(text: string, maxLength: number): string {
  const line = collapseSpace(text).trim();
  if (line.length <= maxLength) return line.length === text.length ? line : detached(line);
  const splitsPair = line.codePointAt(maxLength - 1)! > 0xffff;
  return detached(line.slice(0, splitsPair ? maxLength - 1 : maxLength).trimEnd());
}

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
