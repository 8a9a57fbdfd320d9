// What kind of page it is.

import { PAGE_KINDS } from "../../../model/document.js";
import { Tag } from "../../html/elements.js";
import { type Element, HOLDS } from "../../html/nodes.js";
import { Hint } from "../hints.js";
import type { Declarations } from "../metadata.js";
import { Mark, type Outline } from "../outline.js";
import { lineOf } from "../text.js";
import { type Lexicon, type Model, Row } from "./model.js";
import { isPrice, openingOf, Place, PRICE, wordsIn } from "./words.js";

export const PAGE_FEATURES = 62;
/** So many buttons and so many blocks after the headline are looked at for labels such as "Reply". */
const LABELS = 60;
const KINDS = PAGE_KINDS.length;
const SHARES = [Hint.Comments, Hint.Credits, Mark.Landmark, Mark.Article, Mark.Item, Mark.Table, Mark.Code, Mark.Quote];
const ALL_SHARES = SHARES.reduce((all, mark) => all | mark);

/**
 * The words of a page's names, of its short labels, of its address and title, and of its types and template. The
 * address is the one that the page declares, so that copies at two addresses are read alike.
 */
export function pageWords({ names, blocks, headline, buttons }: Outline, declared: Declarations): number[][] {
  const named: number[] = [];
  for (const { words } of names) for (let index = 0; index < words.length; index++) named.push(words[index]!);
  const labels: number[] = [];
  for (const button of buttons.slice(0, LABELS)) wordsIn(lineOf(button), Place.Text, labels);
  const start = headline?.end ?? 0;
  for (const block of blocks.slice(start, start + LABELS)) if (block.own < 40) openingOf(block, Place.Text, labels);
  const { canonical, openGraph } = declared.metadata;
  const address = String(canonical ?? openGraph?.url ?? "").replace(/^https?:..(?:www\.)?/, "");
  return [
    named,
    labels,
    wordsIn(declared.title, Place.Title, wordsIn(address, Place.Path)),
    wordsIn(declared.template, Place.Template, wordsIn(declared.types, Place.Type)),
  ];
}

/** Each distinct word counts once. */
function addEvidence(row: Row, words: number[], lexicon: Lexicon): void {
  const sums = new Array<number>(KINDS).fill(0);
  const counted = new Set<number>();
  for (const word of words) {
    const at = lexicon.rowOf(word);
    if (at === undefined || counted.has(at)) continue;
    counted.add(at);
    for (let kind = 0; kind < KINDS; kind++) sums[kind]! += lexicon.scores[at + kind]!;
  }
  for (const sum of sums) row.score(sum / Math.sqrt(counted.size + 2));
}

export function pageFeatures(
  outline: Outline,
  declared: Declarations,
  words: number[][],
  lexicon: Lexicon,
): Uint8Array {
  const row = new Row(new Uint8Array(PAGE_FEATURES));
  for (const group of words) addEvidence(row, group, lexicon);
  const { blocks, boxes, core, headline } = outline;
  const page = boxes[0]!.element;
  const marked = new Array<number>(32).fill(0);
  let headings = 0;
  let linkedHeadings = 0;
  let prices = 0;
  let credits = 0;
  let inParagraphs = 0;
  let longBlocks = 0;
  let cards = 0;
  for (const { element, marks, own, hints } of blocks) {
    for (let bits = marks & ALL_SHARES; bits !== 0; bits &= bits - 1) marked[Math.clz32(bits & -bits)]! += own;
    if (element.isHeading) headings++;
    if (element.isHeading && element.linked > 0) linkedHeadings++;
    if (hints & Hint.Byline) credits++;
    if (element.tag === Tag.P) inParagraphs += own;
    if (own > 200) longBlocks++;
  }
  if (PRICE.test(page.tree.text)) for (const block of blocks) if (isPrice(block)) prices++;
  if (page.holds & HOLDS.image)
    for (const { element, parent } of boxes) if (isCard(element) && parent && !isCard(parent.element)) cards++;
  for (const mark of SHARES) row.share(marked[Math.clz32(mark)]!, page.size);
  for (const count of [headings, linkedHeadings, prices, credits, longBlocks, cards, blocks.length]) row.amount(count);
  for (const { size, prose, linked } of [page, core.element]) {
    row.amount(prose / 8);
    row.share(prose, size);
    row.share(linked, size);
  }
  row.share(core.element.prose, page.prose);
  row.share(inParagraphs, page.size);
  row.share(linkedHeadings, headings);
  row.share(prices, blocks.length);
  row.amount(page.size / (blocks.length + 1));
  row.amount(core.end - core.first);
  row.amount(headline?.element.size ?? 0);
  row.amount(headline ? Math.abs(core.first - headline.first) : 0);
  row.flag(core.element.holds & HOLDS.code);
  row.flag(core.marks & Mark.Article);
  row.flag(core.marks & Hint.Comments);
  row.flag(declared.claimsArticle);
  row.flag(declared.metadata.published !== undefined);
  row.flag(declared.metadata.author !== undefined);
  row.flag(declared.types.trim() !== "");
  row.flag(headline !== undefined && core.contains(headline));
  row.amount(outline.names.length);
  return row.bytes;
}

/** A picture and a link with a little text. */
function isCard({ holds, size }: Element): boolean {
  return size < 400 && (holds & HOLDS.image) !== 0 && (holds & HOLDS.link) !== 0;
}

/** The probability of each of `PAGE_KINDS`. */
export function kindOdds(features: Uint8Array, { kinds }: Pick<Model, "kinds">): number[] {
  const odds = kinds.map((forest) => forest.predict(features, 0));
  const sum = odds.reduce((total, value) => total + value);
  return odds.map((value) => value / sum);
}
