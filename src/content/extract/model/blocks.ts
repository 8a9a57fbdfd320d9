// How likely each block of a page is to be main content.

import { PAGE_KINDS, type PageKind } from "../../../model/document.js";
import { byTag } from "../../html/elements.js";
import { HOLDS } from "../../html/nodes.js";
import { MARK_BITS, Mark, type Outline } from "../outline.js";
import { type Forest, type Lexicon, type Model, Row } from "./model.js";
import { groupsOf, Sums, totals } from "./sums.js";
import { type Surroundings, surroundingsOf } from "./surroundings.js";
import { capitalsOf, endingOf, stressOf, targetOf, type Wording, wordingsOf } from "./wording.js";
import { isPrice } from "./words.js";

/** A block's row has the features of the first judgement, and then those that only the second has. */
export const FIRST_FEATURES = 136;
export const ALL_FEATURES = 158;
/** How many boxes outwards from a block are described. */
const STEPS = 3;

/** A word such as "review" or "comment" means different things in these. */
export const KIND_GROUPS: readonly (readonly PageKind[])[] = [
  ["article", "documentation"],
  ["thread"],
  ["product"],
  ["listing", "other"],
];

const TAG_LEVELS = byTag(
  "label a span button div section li dd dt summary td th p blockquote pre h6 h5 h4 h3 h2 h1"
    .split(" ")
    .map((name, index) => [name, index + 1]),
);

/** The features of all blocks of a page. */
export class BlockFeatures {
  readonly rows: Uint8Array;
  readonly #outline: Outline;
  readonly #surroundings: Surroundings[];
  readonly #wordings: Wording[];
  readonly #paths: number[];
  readonly #sizes: Sums;

  constructor(outline: Outline, kinds: number[], forNames: Lexicon, forText: Lexicon = forNames) {
    const { blocks } = outline;
    this.rows = new Uint8Array(blocks.length * ALL_FEATURES);
    this.#outline = outline;
    const groups = KIND_GROUPS.map((group) => group.reduce((sum, kind) => sum + kinds[PAGE_KINDS.indexOf(kind)]!, 0));
    this.#surroundings = surroundingsOf(outline, forNames, groups);
    this.#wordings = wordingsOf(blocks, forText, groups);
    this.#paths = groupsOf(blocks.map(({ index }) => this.#surroundings[index]!.path));
    this.#sizes = new Sums(blocks.length, (index) => blocks[index]!.own);
    this.#writeFirst(kinds);
  }

  #writeFirst(kinds: number[]): void {
    const { blocks, boxes, core, headline } = this.#outline;
    const [surroundings, wordings, paths, sizes] = [this.#surroundings, this.#wordings, this.#paths, this.#sizes];
    const page = boxes[0]!.element;
    const prose = new Sums(blocks.length, (index) => Math.max(0, blocks[index]!.own - blocks[index]!.ownLinked - 25));
    const worded = new Sums(blocks.length, (index) => wordings[index]!.mean);
    const headings = new Sums(blocks.length, (index) => Number(blocks[index]!.element.isHeading));
    const prices = new Sums(blocks.length, (index) => Number(isPrice(blocks[index]!)));
    const longestRun = surroundings.reduce((most, { runTotal }) => Math.max(most, runTotal), 0);
    const allProse = prose.in(boxes[0]!);
    const pathCounts = totals(paths, () => 1);
    const pathSizes = totals(paths, (index) => blocks[index]!.own);
    const pathLinks = totals(paths, (index) => blocks[index]!.ownLinked);
    const pathWords = totals(paths, (index) => wordings[index]!.mean);
    const texts = groupsOf(wordings.map(({ hash }) => hash));
    const copies = totals(texts, () => 1);
    const firsts = new Map(texts.map((text, index) => [text, index] as const).reverse());
    const echoes = new Sums(blocks.length, (index) => (firsts.get(texts[index]!) === index ? 0 : blocks[index]!.own));
    const marked = blocks.reduce((size, { marks, own }) => size + (marks & Mark.Landmark ? own : 0), 0);
    const top = headline?.first ?? 0;
    const row = new Row(this.rows);
    for (let index = 0; index < blocks.length; index++) {
      const block = blocks[index]!;
      const around = surroundings[block.index]!;
      const wording = wordings[index]!;
      const path = paths[index]!;
      row.at = index * ALL_FEATURES;

      // The block itself.
      row.amount(block.own);
      row.share(block.ownLinked, block.own);
      row.level(TAG_LEVELS[block.element.tag] ?? 0);
      row.level(endingOf(block));
      row.amount(block.texts.length);
      row.score(wording.mean);
      row.score(wording.low);
      row.score(wording.section);
      row.score(wording.opener);
      row.share(capitalsOf(block), 1);
      row.level(stressOf(block));
      row.level(targetOf(block));
      row.flag(prices.between(index, index + 1));
      row.flag(block.element.holds & HOLDS.image);
      row.amount(index - wording.heading);
      row.amount(copies[texts[index]!]!);
      row.flag(echoes.between(index, index + 1));
      row.flag(block === headline);
      for (let bit = 0; bit < MARK_BITS; bit++) row.flag(block.marks & (1 << bit));
      row.score(around.low);
      row.score(around.high);
      row.score(around.lowest);
      row.score(around.highest);
      row.score(around.sum / 3);
      row.score(around.near);
      row.amount(around.alike);
      row.amount(around.run);
      row.amount(around.runSize);
      row.share(around.runTotal, longestRun);
      row.share(around.runTotal, page.size);

      // Its like, and its neighbours.
      row.amount(pathCounts[path]!);
      row.share(pathSizes[path]!, page.size);
      row.amount(pathSizes[path]! / pathCounts[path]!);
      row.share(pathLinks[path]!, pathSizes[path]!);
      row.score(pathWords[path]! / pathCounts[path]!);
      for (let other = index - 1; other <= index + 1; other += 2) {
        row.amount(blocks[other]?.own ?? 0);
        row.share(blocks[other]?.ownLinked ?? 0, blocks[other]?.own ?? 0);
        row.score(wordings[other]?.mean ?? 0);
      }

      // The boxes around it.
      for (let step = 0, box = block; step <= STEPS; step++) {
        box = step === STEPS ? around.branch : surroundings[box.index]!.outer;
        const { size, linked, holds } = box.element;
        const count = box.end - box.first;
        row.amount(size / count);
        row.share(Math.sqrt(size), Math.sqrt(page.size));
        row.share(linked, size);
        row.share(prose.in(box), allProse);
        row.score(worded.in(box) / count);
        row.score(wordings[box.first]!.mean);
        row.share(echoes.in(box), size);
        row.share(headings.in(box), count);
        row.flag(holds & HOLDS.image);
        row.amount(prices.in(box));
        row.amount(surroundings[box.index]!.alike);
        row.score(surroundings[box.index]!.near);
      }

      // Its place on the page.
      row.share(sizes.between(0, index), page.size);
      row.share(prose.between(0, index), allProse);
      row.amount(prose.between(index + 1, blocks.length) / 4);
      row.level(index < core.first ? 0 : index < core.end ? 1 : 2);
      row.amount(Math.max(core.first - index, index - core.end + 1, 0));
      row.share(core.element.size, around.withCore.element.size);
      row.level(around.depth - surroundings[around.withCore.index]!.depth);
      row.level(surroundings[core.index]!.depth - surroundings[around.withCore.index]!.depth);
      row.level(headline ? (index < top ? 0 : 2) : 1);
      row.amount(Math.abs(index - top));
      row.amount(headings.between(top, Math.max(top, index)));
      row.share(around.withHeadline.element.size, page.size);
      row.share(prose.in(around.withHeadline), allProse);

      // The page.
      for (const odds of kinds) row.share(odds, 1);
      row.share(marked, page.size);
      row.share(prose.in(core), allProse);
      row.amount(prose.in(core) / 8);
      row.share(allProse, page.size);
      row.share(longestRun, page.size);
      row.amount(prices.in(boxes[0]!));
      row.amount(allProse / 8);
    }
  }

  judge(forest: Forest): Float64Array {
    return forest.predictAll(this.rows, ALL_FEATURES);
  }

  /** Adds what the first judgement says of each block's surroundings. */
  addContext(odds: Float64Array): void {
    const { blocks, boxes } = this.#outline;
    const [surroundings, paths, sizes] = [this.#surroundings, this.#paths, this.#sizes];
    const content = new Sums(blocks.length, (index) => odds[index]! * blocks[index]!.own);
    const pathSizes = totals(paths, (index) => blocks[index]!.own);
    const pathContent = totals(paths, (index) => odds[index]! * blocks[index]!.own);
    const all = content.in(boxes[0]!);
    const row = new Row(this.rows);
    for (let index = 0; index < blocks.length; index++) {
      const block = blocks[index]!;
      const { heading } = this.#wordings[index]!;
      row.at = index * ALL_FEATURES + FIRST_FEATURES;
      for (let other = index - 1; other <= index + 1; other++) row.share(odds[other] ?? 0, 1);
      row.share(odds[heading]!, 1);
      row.share(content.between(heading, index), sizes.between(heading, index));
      for (let reach = 3; reach <= 12; reach *= 4) {
        row.share(content.between(index - reach, index), sizes.between(index - reach, index));
        row.share(content.between(index + 1, index + 1 + reach), sizes.between(index + 1, index + 1 + reach));
      }
      for (let step = 0, box = block; step <= STEPS; step++) {
        box = step === STEPS ? surroundings[block.index]!.branch : surroundings[box.index]!.outer;
        row.share(content.in(box), sizes.in(box));
        row.share(content.in(box), all);
      }
      row.share(pathContent[paths[index]!]!, pathSizes[paths[index]!]!);
      row.share(pathContent[paths[index]!]!, all);
      row.share(content.between(0, index), all);
      row.share(all, sizes.in(boxes[0]!));
      row.amount(all / 8);
    }
  }
}

export function blockOdds(outline: Outline, kinds: number[], { contentWords, first, second }: Model): Float64Array {
  const features = new BlockFeatures(outline, kinds, contentWords);
  features.addContext(features.judge(first));
  return features.judge(second);
}
