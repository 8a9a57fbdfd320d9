// Filling each chunk in turn would let one more word move every later cut. Here a text that is too long is cut at its
// best gap, and so is each side. What makes a gap the best is its kind and the words after it, and not its place, so
// an edit leaves the cuts elsewhere as they were.
import { fingerprintOf } from "../../../model/hash.js";

/** A place to cut. What lies between `end` and `start`, such as a line break, belongs to neither side. */
export interface Gap {
  end: number;
  start: number;
  /** The highest is cut first. One below 0 is cut only if there is no other. */
  rank: number;
}

export type Span = [start: number, end: number];

/** So many characters after a gap decide among gaps of one kind. */
export const KEY_LENGTH = 32;
/** A cut that leaves less than this share of the size on one side is made only if there is no other. */
const MIN_SHARE = 0.25;
/** Ranks that only rise, as a page may arrange, would take quadratic time. From here on cuts stay near the middle. */
const MAX_DEPTH = 60;

/** `tier` is a whole number for the kind of gap, and `key` the text after it. */
export function rankOf(tier: number, key: string): number {
  return tier + (fingerprintOf(key.slice(0, KEY_LENGTH)) % 2 ** 32) / 2 ** 32;
}

/** Divides a text of this length at some of its gaps, which are in order. Only a span without gaps exceeds `size`. */
export function spansOf(length: number, gaps: readonly Gap[], size: number): Span[] {
  const spans: Span[] = [];
  function divide(start: number, end: number, from: number, to: number, depth: number): void {
    if (end - start <= size || from === to) return void spans.push([start, end]);
    const least = MIN_SHARE * (depth < MAX_DEPTH ? size : end - start);
    let [best, bestScore, bestSide] = [from, -Infinity, 0];
    for (let at = from; at < to; at++) {
      const gap = gaps[at]!;
      const side = Math.min(gap.end - start, end - gap.start);
      const score = gap.rank < 0 ? -1 : side < least ? 0 : 1 + gap.rank;
      if (score > bestScore || (score === bestScore && side > bestSide))
        [best, bestScore, bestSide] = [at, score, side];
    }
    divide(start, gaps[best]!.end, from, best, depth + 1);
    divide(gaps[best]!.start, end, best + 1, to, depth + 1);
  }
  divide(0, length, 0, gaps.length, 0);
  return spans;
}

/** The same for a list of texts that are to be joined by `glue`. `rankAt` ranks the gap before an item. */
export function groupsOf<Item>(
  items: readonly Item[],
  { size, glue }: { size: number; glue: string },
  textOf: (item: Item) => string,
  rankAt: (index: number) => number,
): Item[][] {
  const gaps: Gap[] = [];
  let length = 0;
  for (const [index, item] of items.entries()) {
    if (index > 0) gaps.push({ end: length, start: length + glue.length, rank: rankAt(index) });
    length += (index > 0 ? glue.length : 0) + textOf(item).length;
  }
  let next = 0;
  return (items.length > 0 ? spansOf(length, gaps, size) : []).map(([, end]) => {
    const first = next++;
    while (next < items.length && gaps[next - 1]!.end < end) next++;
    return items.slice(first, next);
  });
}
