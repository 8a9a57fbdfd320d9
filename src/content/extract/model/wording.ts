// What a block's own text says about it.

import { Attribute } from "../../html/attributes.js";
import { byTag, Tag } from "../../html/elements.js";
import type { Element } from "../../html/nodes.js";
import { type Box, Mark } from "../outline.js";
import type { Lexicon } from "./model.js";
import { mix } from "./sums.js";
import { OPENING, openingOf, Place } from "./words.js";

export interface Wording {
  mean: number;
  low: number;
  opener: number;
  /** The score of the heading that it stands under, and that heading's place among the blocks. */
  section: number;
  heading: number;
  hash: number;
}

export function wordingsOf(blocks: Box[], lexicon: Lexicon, groups: number[]): Wording[] {
  let section = 0;
  let heading = 0;
  return blocks.map((block, index) => {
    const words = openingOf(block, Place.Text);
    let sum = 0;
    let low = 0;
    let hash = block.own;
    for (const word of words) {
      const score = lexicon.blend(word, groups);
      sum += score;
      low = Math.min(low, score);
      hash = mix(hash, word);
    }
    if (block.marks & Mark.Heading) {
      const titled = openingOf(block, Place.Heading);
      section = titled.reduce((total, word) => total + lexicon.blend(word, groups), 0) / Math.sqrt(titled.length + 1);
      heading = index;
    }
    return {
      mean: (2 * sum) / (words.length + 1),
      low,
      opener: lexicon.blend(words[0] ?? 0, groups),
      section,
      heading,
      hash,
    };
  });
}

const ENDINGS = ".。!?:…";

/** Which of `ENDINGS` a block ends in, from 1. */
export function endingOf({ element: { tree }, texts }: Box): number {
  if (texts.length === 0) return 0;
  const text = tree.textAt(texts.at(-1)!).trimEnd();
  return text.endsWith("...") ? ENDINGS.length : ENDINGS.indexOf(text.at(-1) ?? " ") + 1;
}

/** The share of capitals among the letters that a block starts with. */
export function capitalsOf({ element: { tree }, texts }: Box): number {
  if (texts.length === 0) return 0;
  const text = tree.textAt(texts[0]!);
  let capitals = 0;
  let letters = 1;
  for (let at = 0; at < text.length && at < OPENING; at++) {
    const code = text.charCodeAt(at);
    if (code >= 0x41 && code <= 0x5a) capitals++;
    if ((code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a) letters++;
  }
  return capitals / letters;
}

const STRESSES = byTag([
  ["i", 1],
  ["em", 1],
  ["small", 2],
  ["b", 3],
  ["strong", 3],
]);

/** The innermost element around a text node. */
function holderOf({ element }: Box, at: number): Element {
  let holder = element;
  for (let child = holder.firstKept; child && child.at < at; ) {
    if (child.end > at) [holder, child] = [child, child.firstKept];
    else child = child.nextKept;
  }
  return holder;
}

/** Which of `STRESSES` a block begins in. */
export function stressOf(block: Box): number {
  return STRESSES[holderOf(block, block.texts[0] ?? 0).tag] ?? 0;
}

/** Where a block's first link leads: nowhere, to the page itself, to a path, or to an absolute URL. */
export function targetOf(block: Box): number {
  if (block.ownLinked === 0) return 0;
  let link: Element | undefined = holderOf(block, block.texts.at(-1) ?? 0);
  while (link && link.tag !== Tag.A) link = link.parent;
  const href = link?.attribute(Attribute.Href);
  return href === undefined ? 1 : href.startsWith("#") ? 2 : href.startsWith("http") ? 4 : 3;
}
