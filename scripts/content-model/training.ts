// Each part of the model is a feature of the next. A page's features therefore come from parts that were trained
// without its fold, since the next part would otherwise learn to trust them too much.
import { outlineOf } from "../../src/content/extract/content.js";
import { type Declarations, readDeclarations } from "../../src/content/extract/metadata.js";
import { ALL_FEATURES, BlockFeatures, FIRST_FEATURES, KIND_GROUPS } from "../../src/content/extract/model/blocks.js";
import { kindOdds, PAGE_FEATURES, pageFeatures, pageWords } from "../../src/content/extract/model/kinds.js";
import { type Forest, Lexicon, type Model } from "../../src/content/extract/model/model.js";
import { openingOf, Place } from "../../src/content/extract/model/words.js";
import { type Box, Mark, type Outline } from "../../src/content/extract/outline.js";
import { UrlResolver } from "../../src/content/extract/urls.js";
import { keepReadable } from "../../src/content/extract/visibility.js";
import { parseHtml } from "../../src/content/html/tree.js";
import { PAGE_KINDS } from "../../src/model/document.js";
import { boost, type Examples, randomNumbers, type Settings } from "./boosting.js";
import type { Sample } from "./corpus.js";
import { type Labels, labelBlocks } from "./labels.js";

const KIND_TREES: Settings = {
  features: PAGE_FEATURES,
  trees: 70,
  depth: 3,
  rate: 0.12,
  damping: 3,
  rowShare: 0.7,
  featureShare: 0.4,
};
const FIRST_TREES: Settings = {
  features: FIRST_FEATURES,
  trees: 160,
  depth: 6,
  rate: 0.09,
  damping: 60,
  rowShare: 0.5,
  featureShare: 0.3,
};
const SECOND_TREES: Settings = {
  features: ALL_FEATURES,
  trees: 100,
  depth: 5,
  rate: 0.08,
  damping: 100,
  rowShare: 0.5,
  featureShare: 0.3,
};
/** A word is learned only if this many sites use it. */
const MIN_SITES = 7;
/** A label is faulty if the page has less than this share of it. */
const MIN_FOUND = 0.6;
/** The labels of the news articles are the more careful ones. */
const NEWS_WEIGHT = 3;
/** About so many blocks are drawn from each page. */
const BLOCKS_PER_PAGE = 120;

export interface Page extends Sample {
  outline: Outline;
  declared: Declarations;
  words: number[][];
  labels: Labels;
  cutOff: Set<number>;
}

export function readPage(sample: Sample): Page {
  const tree = parseHtml(sample.html());
  const declared = readDeclarations(tree, new UrlResolver(sample.url, undefined));
  const outline = outlineOf(tree, keepReadable(tree), declared);
  const labels = labelBlocks(outline.blocks, sample.text);
  const cutOff = sample.type === "news" ? new Set<number>() : cutOffBlocks(outline, labels);
  return { ...sample, outline, declared, words: pageWords(outline, declared), labels, cutOff };
}

const isLabelled = ({ labels }: Page): boolean => labels.wanted >= 20 && labels.found >= MIN_FOUND;
const toScore = (value: number): number => Math.max(-127, Math.min(127, Math.round(value)));

/** Averages what the pages of each site say of a word, and sums that over the sites. The last sum counts them. */
function tally(
  pages: Page[],
  votesOf: (page: Page) => Iterable<[word: number, vote: number[]]>,
): Map<number, number[]> {
  const add = (sums: Map<number, number[]>, word: number, values: number[]): void => {
    const sum = sums.get(word);
    if (sum) for (let at = 0; at < sum.length; at++) sum[at]! += values[at]!;
    else sums.set(word, values);
  };
  const sites = new Map<string, Map<number, number[]>>();
  for (const page of pages) {
    const own = sites.get(page.site) ?? sites.set(page.site, new Map()).get(page.site)!;
    for (const [word, vote] of votesOf(page)) add(own, word, [...vote, 1]);
  }
  const all = new Map<number, number[]>();
  for (const own of sites.values())
    for (const [word, sum] of own)
      add(
        all,
        word,
        sum.map((value) => value / sum.at(-1)!),
      );
  return new Map([...all].filter(([, sum]) => sum.at(-1)! >= MIN_SITES).sort(([a], [b]) => a - b));
}

function lexiconOf(entries: [number, number[]][], least: number): Lexicon {
  const telling = entries.filter(([, scores]) => scores.some((score) => Math.abs(score) >= least));
  return new Lexicon(
    Int32Array.from(telling, ([word]) => word),
    Int8Array.from(telling.flatMap(([, scores]) => scores.map(toScore))),
  );
}

/** How much more often than by chance the pages with a word are of each kind. */
function learnKindWords(pages: Page[]): Lexicon {
  const priors = PAGE_KINDS.map((kind) => pages.filter((page) => page.kind === kind).length / pages.length);
  const sums = tally(pages, ({ words, kind }) => {
    const vote = PAGE_KINDS.map((other) => Number(other === kind));
    return words.flatMap((group) => [...new Set(group)].map((word): [number, number[]] => [word, vote]));
  });
  const logit = (odds: number): number => Math.log(odds / (1 - odds));
  const scoresOf = (sum: number[]): number[] =>
    priors.map((prior, kind) => 14 * (logit((sum[kind]! + 6 * prior) / (sum.at(-1)! + 6)) - logit(prior)));
  return lexiconOf(
    [...sums].map(([word, sum]) => [word, scoresOf(sum)]),
    8,
  );
}

/** For each word of a page's names, blocks and headings, the share of content in what it stands for. */
function contentVotes({ outline: { boxes, blocks }, labels: { shares }, kind }: Page): [number, number[]][] {
  const votes = new Map<number, { content: number; weight: number }>();
  const vote = (words: number[], first: number, end: number): void => {
    let [content, size] = [0, 0];
    for (let index = first; index < end; index++) {
      content += shares[index]! * blocks[index]!.own;
      size += blocks[index]!.own;
    }
    for (const word of words) {
      const sum = votes.get(word) ?? votes.set(word, { content: 0, weight: 0 }).get(word)!;
      sum.content += content / Math.sqrt(size);
      sum.weight += Math.sqrt(size);
    }
  };
  for (const { names, first, end } of boxes)
    vote(
      names.flatMap(({ words }) => words),
      first,
      end,
    );
  let next = blocks.length;
  for (let index = blocks.length - 1; index >= 0; index--) {
    const block = blocks[index]!;
    vote(openingOf(block, Place.Text), index, index + 1);
    if (!(block.marks & Mark.Heading)) continue;
    vote(openingOf(block, Place.Heading), index, next);
    next = index;
  }
  return [...votes].map(([word, { content, weight }]) => [
    word,
    KIND_GROUPS.flatMap((group) => (group.includes(kind) ? [content / weight, 1] : [0, 0])),
  ]);
}

function learnContentWords(pages: Page[]): Lexicon {
  const sums = tally(pages.filter(isLabelled), contentVotes);
  // What is known of a word in one group of kinds is filled up with what is known of it in all.
  const scoresOf = (sum: number[]): number[] => {
    const content = KIND_GROUPS.reduce((total, _, group) => total + sum[2 * group]!, 0);
    const overall = (content + 4) / (sum.at(-1)! + 8);
    return KIND_GROUPS.map((_, group) => 254 * ((sum[2 * group]! + 8 * overall) / (sum[2 * group + 1]! + 8) - 0.5));
  };
  return lexiconOf(
    [...sums].map(([word, sum]) => [word, scoresOf(sum)]),
    24,
  );
}

function examplesOf(rows: Uint8Array[], targets: number[], weights: number[]): Examples {
  return {
    rows: new Uint8Array(Buffer.concat(rows)),
    width: rows[0]!.length,
    targets: Float32Array.from(targets),
    weights: Float32Array.from(weights),
  };
}

/** Some labels stop in the middle of a text or a thread. The blocks that go on in the same way teach nothing. */
function cutOffBlocks({ blocks }: Outline, { shares }: Labels): Set<number> {
  const pathOf = (box: Box | undefined): string =>
    box ? `${pathOf(box.parent)} ${box.element.tag}.${box.names[0]?.words[0]}` : "";
  const paths = blocks.map(pathOf);
  const last = shares.findLastIndex((share, index) => share > 0.9 && blocks[index]!.own > 40);
  const labelled = new Set(paths.filter((_, index) => shares[index]! > 0.9 && blocks[index]!.own > 20));
  const rest = [...paths.keys()].filter((index) => index > last && shares[index]! < 0.5 && labelled.has(paths[index]!));
  return new Set(rest.length >= 6 ? rest : []);
}

/** Draws blocks by how much they count for their page's score. Short ones count for more than their words. */
function drawBlocks(pages: Page[], rowsOf: (page: Page) => Uint8Array): Examples {
  const random = randomNumbers(2);
  const [rows, targets, weights]: [Uint8Array[], number[], number[]] = [[], [], []];
  for (const page of pages.filter(isLabelled)) {
    const { words, shares, wanted } = page.labels;
    const all = words.reduce((sum, count) => sum + count, 0);
    for (const [index, count] of words.entries()) {
      if (count === 0 || page.cutOff.has(index)) continue;
      const chance = Math.min(1, (BLOCKS_PER_PAGE / 2) * (count / all + 1 / words.length));
      if (random() >= chance) continue;
      rows.push(rowsOf(page).subarray(index * ALL_FEATURES, (index + 1) * ALL_FEATURES));
      targets.push(shares[index]!);
      weights.push(
        ((page.type === "news" ? NEWS_WEIGHT : 1) * 100 * (Math.min(count, 150) + 2)) /
          (Math.max(wanted, all / 6) + 100) /
          chance,
      );
    }
  }
  return examplesOf(rows, targets, weights);
}

/** A part of the model as learned from all pages, and without each fold. */
export interface Learned<T> {
  whole: T;
  without: Map<number, T>;
}

function crossed<T>(pages: Page[], learn: (pages: Page[]) => T): Learned<T> {
  const folds = [...new Set(pages.map(({ fold }) => fold))];
  return {
    whole: learn(pages),
    without: new Map(folds.map((fold) => [fold, learn(pages.filter((page) => page.fold !== fold))])),
  };
}

export type Parts = { [Part in keyof Model]: Learned<Model[Part]> };

/** The model as learned from all pages, or without those of one fold. */
export function modelOf(parts: Parts, fold: number): Model {
  const pick = <T>({ whole, without }: Learned<T>): T => without.get(fold) ?? whole;
  const { kindWords, kinds, contentWords, first, second } = parts;
  return {
    kindWords: pick(kindWords),
    kinds: pick(kinds),
    contentWords: pick(contentWords),
    first: pick(first),
    second: pick(second),
  };
}

export function train(pages: Page[]): Parts {
  const kindWords = crossed(pages, learnKindWords);
  const pageRows = new Map(
    pages.map((page) => [
      page,
      pageFeatures(page.outline, page.declared, page.words, kindWords.without.get(page.fold)!),
    ]),
  );
  const kinds = crossed(pages, (some): Forest[] =>
    PAGE_KINDS.map((kind) =>
      boost(
        examplesOf(
          some.map((page) => pageRows.get(page)!),
          some.map((page) => Number(page.kind === kind)),
          some.map(() => 1),
        ),
        KIND_TREES,
      ),
    ),
  );

  const contentWords = crossed(pages, learnContentWords);
  // A fifth of the pages are shown without known words, as one in another language is.
  const noWords = (page: Page, index: number): boolean => index % 5 === 0 && isLabelled(page);
  const features = new Map(
    pages.map((page, index) => {
      const odds = kindOdds(pageRows.get(page)!, { kinds: kinds.without.get(page.fold)! });
      const lexicon = contentWords.without.get(page.fold)!;
      return [
        page,
        new BlockFeatures(
          page.outline,
          odds,
          lexicon,
          noWords(page, index) ? new Lexicon(new Int32Array(), new Int8Array()) : lexicon,
        ),
      ];
    }),
  );
  const rowsOf = (page: Page): Uint8Array => features.get(page)!.rows;
  const first = crossed(pages, (some) => boost(drawBlocks(some, rowsOf), FIRST_TREES));
  for (const [{ fold }, own] of features) own.addContext(own.judge(first.without.get(fold)!));
  const second = crossed(pages, (some) => boost(drawBlocks(some, rowsOf), SECOND_TREES));
  return { kindWords, kinds, contentWords, first, second };
}
