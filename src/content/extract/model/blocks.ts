// How likely each block of a page is to be main content.

import { PAGE_KINDS, type PageKind } from "../../../model/document.js";
import { Attribute } from "../../html/attributes.js";
import { byTag, Tag } from "../../html/elements.js";
import { type Element, HOLDS } from "../../html/nodes.js";
import { type Box, MARK_BITS, Mark, type Outline } from "../outline.js";
import { type Forest, type Lexicon, type Model, Row } from "./model.js";
import { isPrice, OPENING, openingOf, Place } from "./words.js";

/** A block's row has the features of the first judgement, and then those that only the second has. */
export const FIRST_FEATURES = 136;
export const ALL_FEATURES = 158;
/** A box counts as a step outwards from another if it has this much more text. */
const STEP = 1.3;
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

/** What a box has from its names and from the boxes around it. */
class Setting {
  /** The lowest and the highest score of a word in its own names. */
  low = 0;
  high = 0;
  /** The same with those of the boxes around it, their sum, and a sum in which nearer boxes count for more. */
  lowest = 0;
  highest = 0;
  sum = 0;
  near = 0;
  /** The next box outwards that has clearly more text. */
  outer: Box;
  /** The closest boxes that hold both it and the core, and both it and the headline. */
  withCore: Box;
  withHeadline: Box;
  /** The largest box that it is or stands in, and that does not hold the core. */
  branch: Box;
  /** Boxes with the same tags and first names all the way up share these. */
  path = 0;
  alike = 0;
  depth = 0;
  /** The most siblings of one kind that it or a box around it has, and the size of that box. */
  run = 0;
  runSize = 0;
  /** The most text in any run of like siblings that it or a box around it is one of. */
  runTotal = 0;

  constructor(box: Box) {
    this.outer = this.withCore = this.withHeadline = this.branch = box;
  }
}

/** Sums of a value over any range of blocks. */
class Sums {
  readonly #upTo: Float64Array;

  constructor(count: number, valueAt: (index: number) => number) {
    this.#upTo = new Float64Array(count + 1);
    for (let index = 0; index < count; index++) this.#upTo[index + 1] = this.#upTo[index]! + valueAt(index);
  }

  between(first: number, end: number): number {
    return this.#upTo[Math.min(end, this.#upTo.length - 1)]! - this.#upTo[Math.max(first, 0)]!;
  }

  in({ first, end }: Box): number {
    return this.#upTo[end]! - this.#upTo[first]!;
  }
}

function mix(hash: number, value: number): number {
  return Math.imul(hash ^ value, 0x01000193) >> 1;
}

/** Numbers the distinct keys from 0. */
function groupsOf(keys: number[]): number[] {
  const numbers = new Map<number, number>();
  return keys.map((key) => numbers.get(key) ?? numbers.set(key, numbers.size).size - 1);
}

/** The sum of a value over each group. */
function totals(groups: number[], valueAt: (index: number) => number): Float64Array {
  const sums = new Float64Array(groups.length);
  for (let index = 0; index < groups.length; index++) sums[groups[index]!]! += valueAt(index);
  return sums;
}

function settingsOf({ boxes, core, headline }: Outline, lexicon: Lexicon, groups: number[]): Setting[] {
  const kindOf = ({ element, names }: Box): number => mix(mix(element.tag, 1), names[0]?.words[0] ?? 0);
  const siblings = groupsOf(boxes.map((box) => mix(kindOf(box), box.parent?.index ?? -1)));
  const counts = totals(siblings, () => 1);
  const runTotals = totals(siblings, (index) => Math.min(boxes[index]!.element.size, 1000));
  const settings = [new Setting(boxes[0]!)];
  for (const box of boxes) {
    const { parent, element } = box;
    if (!parent) continue;
    const around = settings[parent.index]!;
    const own = new Setting(box);
    for (const { words } of box.names) {
      for (const word of words) {
        const score = lexicon.blend(word, groups);
        own.low = Math.min(own.low, score);
        own.high = Math.max(own.high, score);
      }
    }
    // The names of a page's wrappers say nothing about its parts.
    const weight = element.size > 0.8 * boxes[0]!.element.size ? 0 : 1;
    own.lowest = Math.min(around.lowest, weight * own.low);
    own.highest = Math.max(around.highest, weight * own.high);
    own.sum = around.sum + weight * (own.low + own.high);
    own.near = box.names.length > 0 ? 0.6 * around.near + 0.4 * (own.low + own.high) : around.near;
    own.outer = parent.element.size >= STEP * element.size ? parent : around.outer;
    if (!box.contains(core)) own.withCore = around.withCore;
    if (!headline || !box.contains(headline)) own.withHeadline = around.withHeadline;
    if (!parent.contains(core)) own.branch = around.branch;
    own.path = mix(around.path, kindOf(box));
    own.depth = around.depth + 1;
    own.alike = counts[siblings[box.index]!]!;
    const isRun = own.alike >= around.run && box.end - box.first > 1;
    own.run = isRun ? own.alike : around.run;
    own.runSize = isRun ? element.size : around.runSize;
    own.runTotal = Math.max(
      around.runTotal,
      own.alike > 2 && box.end - box.first > 1 ? runTotals[siblings[box.index]!]! : 0,
    );
    settings.push(own);
  }
  return settings;
}

interface Wording {
  mean: number;
  low: number;
  opener: number;
  /** The score of the heading that it stands under, and that heading's place among the blocks. */
  section: number;
  heading: number;
  hash: number;
}

function wordingsOf(blocks: Box[], lexicon: Lexicon, groups: number[]): Wording[] {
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
function endingOf({ element: { tree }, texts }: Box): number {
  if (texts.length === 0) return 0;
  const text = tree.textAt(texts.at(-1)!).trimEnd();
  return text.endsWith("...") ? ENDINGS.length : ENDINGS.indexOf(text.at(-1) ?? " ") + 1;
}

/** The share of capitals among the letters that a block starts with. */
function capitalsOf({ element: { tree }, texts }: Box): number {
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

/** Where a block's first link leads: nowhere, to the page itself, to a path, or to an absolute URL. */
function targetOf(block: Box): number {
  if (block.ownLinked === 0) return 0;
  let link: Element | undefined = holderOf(block, block.texts.at(-1) ?? 0);
  while (link && link.tag !== Tag.A) link = link.parent;
  const href = link?.attribute(Attribute.Href);
  return href === undefined ? 1 : href.startsWith("#") ? 2 : href.startsWith("http") ? 4 : 3;
}

/** The features of all blocks of a page. */
export class BlockFeatures {
  readonly rows: Uint8Array;
  readonly #outline: Outline;
  readonly #settings: Setting[];
  readonly #wordings: Wording[];
  readonly #paths: number[];
  readonly #sizes: Sums;

  constructor(outline: Outline, kinds: number[], forNames: Lexicon, forText: Lexicon = forNames) {
    const { blocks } = outline;
    this.rows = new Uint8Array(blocks.length * ALL_FEATURES);
    this.#outline = outline;
    const groups = KIND_GROUPS.map((group) => group.reduce((sum, kind) => sum + kinds[PAGE_KINDS.indexOf(kind)]!, 0));
    this.#settings = settingsOf(outline, forNames, groups);
    this.#wordings = wordingsOf(blocks, forText, groups);
    this.#paths = groupsOf(blocks.map(({ index }) => this.#settings[index]!.path));
    this.#sizes = new Sums(blocks.length, (index) => blocks[index]!.own);
    this.#writeFirst(kinds);
  }

  #writeFirst(kinds: number[]): void {
    const { blocks, boxes, core, headline } = this.#outline;
    const [settings, wordings, paths, sizes] = [this.#settings, this.#wordings, this.#paths, this.#sizes];
    const page = boxes[0]!.element;
    const prose = new Sums(blocks.length, (index) => Math.max(0, blocks[index]!.own - blocks[index]!.ownLinked - 25));
    const worded = new Sums(blocks.length, (index) => wordings[index]!.mean);
    const headings = new Sums(blocks.length, (index) => Number(blocks[index]!.element.isHeading));
    const prices = new Sums(blocks.length, (index) => Number(isPrice(blocks[index]!)));
    const longestRun = settings.reduce((most, { runTotal }) => Math.max(most, runTotal), 0);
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
      const setting = settings[block.index]!;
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
      row.level(STRESSES[holderOf(block, block.texts[0] ?? 0).tag] ?? 0);
      row.level(targetOf(block));
      row.flag(prices.between(index, index + 1));
      row.flag(block.element.holds & HOLDS.image);
      row.amount(index - wording.heading);
      row.amount(copies[texts[index]!]!);
      row.flag(echoes.between(index, index + 1));
      row.flag(block === headline);
      for (let bit = 0; bit < MARK_BITS; bit++) row.flag(block.marks & (1 << bit));
      row.score(setting.low);
      row.score(setting.high);
      row.score(setting.lowest);
      row.score(setting.highest);
      row.score(setting.sum / 3);
      row.score(setting.near);
      row.amount(setting.alike);
      row.amount(setting.run);
      row.amount(setting.runSize);
      row.share(setting.runTotal, longestRun);
      row.share(setting.runTotal, page.size);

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
        box = step === STEPS ? setting.branch : settings[box.index]!.outer;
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
        row.amount(settings[box.index]!.alike);
        row.score(settings[box.index]!.near);
      }

      // Its place on the page.
      row.share(sizes.between(0, index), page.size);
      row.share(prose.between(0, index), allProse);
      row.amount(prose.between(index + 1, blocks.length) / 4);
      row.level(index < core.first ? 0 : index < core.end ? 1 : 2);
      row.amount(Math.max(core.first - index, index - core.end + 1, 0));
      row.share(core.element.size, setting.withCore.element.size);
      row.level(setting.depth - settings[setting.withCore.index]!.depth);
      row.level(settings[core.index]!.depth - settings[setting.withCore.index]!.depth);
      row.level(headline ? (index < top ? 0 : 2) : 1);
      row.amount(Math.abs(index - top));
      row.amount(headings.between(top, Math.max(top, index)));
      row.share(setting.withHeadline.element.size, page.size);
      row.share(prose.in(setting.withHeadline), allProse);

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
    const [settings, paths, sizes] = [this.#settings, this.#paths, this.#sizes];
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
        box = step === STEPS ? settings[block.index]!.branch : settings[box.index]!.outer;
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
