import type { Box } from "../outline.js";

/** The same word has another hash in each of these places, since it means something else there. */
export const Place = { Name: 1, Text: 2, Heading: 3, Path: 4, Title: 5, Type: 6, Template: 7 } as const;

const PRIME = 0x01000193;
const ZERO = 0x30;
/** Hashes stay small integers. */
const MASK = 0x3fffffff;

/**
 * Adds the hashes of a text's words up to a length, in lower case. A capital after a small letter starts a word, all numbers are
 * one word, and so are all signs of currency.
 */
function hashWords(text: string, to: number, place: number, hashes: number[]): number[] {
  let hash = Math.imul(place, PRIME);
  let previous = 0;
  for (let at = 0; at <= to; at++) {
    const code = at < to ? text.charCodeAt(at) : 0;
    const type = typeOf(code);
    const goesOn = type === previous || (type === SMALL && previous === CAPITAL);
    if (!goesOn && previous !== 0) {
      hashes.push(hash & MASK);
      hash = Math.imul(place, PRIME);
    }
    if (type === SMALL || type === CAPITAL) hash = Math.imul(hash ^ (code | 0x20), PRIME);
    else if (type !== 0) hash = Math.imul(place ^ (ZERO + type), PRIME);
    previous = type;
  }
  return hashes;
}

const SMALL = 1;
const CAPITAL = 2;
const DIGIT = 3;
const CURRENCY = 4;

function typeOf(code: number): number {
  if (code >= 0x61 && code <= 0x7a) return SMALL;
  if (code >= 0x41 && code <= 0x5a) return CAPITAL;
  if (code >= 0x30 && code <= 0x39) return DIGIT;
  if (code < 0x80) return code === 0x24 ? CURRENCY : 0;
  if ((code >= 0xa3 && code <= 0xa5) || (code >= 0x20a0 && code <= 0x20bf)) return CURRENCY;
  return code < 0xc0 || (code >= 0x2000 && code < 0x3040) ? 0 : SMALL;
}

/** The hashes of the first words of a text. */
export function wordsIn(text: string, place: number, hashes: number[] = []): number[] {
  return hashWords(text, Math.min(text.length, 300), place, hashes);
}

/** The words in this many characters stand for a block. */
export const OPENING = 100;

/** The hashes of a block's first words. */
export function openingOf({ element: { tree }, texts }: Box, place: number, hashes: number[] = []): number[] {
  let left = OPENING;
  for (let index = 0; index < texts.length && left > 0; index++) {
    const text = tree.textAt(texts[index]!);
    hashWords(text, Math.min(text.length, left), place, hashes);
    left -= text.length;
  }
  return hashes;
}

export const PRICE = /[$£¥€₹₽₩] ?\d|\d ?[$£¥€₹₽₩]|\d[.,]\d\d(?![\d.])/;

export function isPrice({ own, texts, element: { tree } }: Box): boolean {
  if (own > 60 || texts.length > 6) return false;
  let text = "";
  for (const at of texts) text += tree.textAt(at);
  return PRICE.test(text);
}
