// A corpus gives each page's main content as one text. This finds the blocks that it was taken from.
import type { Box } from "../../src/content/extract/outline.js";
import { wordsOf } from "./corpus.js";

/** Runs of these lengths are matched in turn, so that a word in a menu does not take the place of one in the text. */
const RUNS = [16, 8, 4];

export interface Labels {
  /** For each block, its words, and the share of them that are in the label. */
  words: number[];
  shares: number[];
  /** The label's words, and the share of them that were found. */
  wanted: number;
  found: number;
}

export function labelBlocks(blocks: Box[], label: string): Labels {
  const texts = blocks.map(({ element: { tree }, texts }) => wordsOf(texts.map((at) => tree.textAt(at)).join(" ")));
  const page = texts.flat();
  const wanted = wordsOf(label);
  const places = new Map<string, number[]>();
  for (const [at, word] of wanted.entries()) places.get(word)?.push(at) ?? places.set(word, [at]);
  const isFound = new Uint8Array(page.length);
  const isUsed = new Uint8Array(wanted.length);

  /** Pairs the longest free run that starts at a word of the page with its like in the label, if it is long enough. */
  const match = (from: number, least: number, most: number): void => {
    let [start, longest] = [0, 0];
    for (const at of places.get(page[from]!) ?? []) {
      let length = 0;
      while (
        length < most &&
        !isFound[from + length] &&
        isUsed[at + length] === 0 &&
        page[from + length] === wanted[at + length]
      )
        length++;
      if (length > longest) [start, longest] = [at, length];
    }
    if (longest < least) return;
    isFound.fill(1, from, from + longest);
    isUsed.fill(1, start, start + longest);
  };
  for (const run of RUNS) for (let at = 0; at < page.length; at++) if (!isFound[at]) match(at, run, page.length);

  // What is left of the label goes to the short blocks, outwards from those that have been found.
  let end = 0;
  const ranges = texts.map(({ length }) => {
    end += length;
    return [end - length, end] as const;
  });
  const distances = ranges.map(([from, to]) => (isFound.subarray(from, to).includes(1) ? 0 : blocks.length));
  for (let at = 1; at < distances.length; at++) distances[at] = Math.min(distances[at]!, distances[at - 1]! + 1);
  for (let at = distances.length - 2; at >= 0; at--) distances[at] = Math.min(distances[at]!, distances[at + 1]! + 1);
  for (const index of [...ranges.keys()].sort((a, b) => distances[a]! - distances[b]!)) {
    const [from, to] = ranges[index]!;
    if (from < to && (to - from > 1 || distances[index]! < 10)) match(from, to - from, to - from);
  }
  const sum = (flags: Uint8Array): number => flags.reduce((total, flag) => total + flag, 0);
  return {
    words: texts.map(({ length }) => length),
    shares: ranges.map(([from, to]) => sum(isFound.subarray(from, to)) / Math.max(1, to - from)),
    wanted: wanted.length,
    found: sum(isUsed) / Math.max(1, wanted.length),
  };
}
