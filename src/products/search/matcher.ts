import { allOf, anyOf, type Expression, facetOf, literalOf, restrict, termOf, termsIn } from "./expression.js";
import type { Query } from "./query.js";
import type { Match } from "./search-index.js";
import { STEMMED_LANGUAGES } from "./stems.js";

/** What a page says, and what it is called. They are apart so that a new link does not index a whole body again. */
export type Table = "contents" | "labels";

/** How often BM25 counts a word in each field, in the order of the fields. */
export const WEIGHTS = {
  contents: { title: 3, headings: 2, body: 1 },
  labels: { title: 2, anchors: 1 },
} as const;

export interface Found {
  ids: number[];
  /** About how much of the table matches. If these are only the first, judging by how soon they were found. */
  share: number;
}

export type Scored = [id: number, score: number];
export type RankedPage = [id: number, fingerprint: number, rank: number | null];

/** What matching needs of a database. A page has the same id in both tables. */
export interface FullText {
  /** For each expression, the first rows that match. */
  find(table: Table, expressions: readonly Expression[], limit: number): Promise<Found[]>;
  /** Those of these rows that match. */
  filter(table: Table, expression: Expression, ids: readonly number[]): Promise<number[]>;
  /** Those of these rows that match, each with the sum of BM25 over the terms that the expression asks for. */
  score(table: Table, expression: Expression, ids: readonly number[]): Promise<Scored[]>;
  topRanked(limit: number): Promise<number[]>;
  /** In the order of their ids. */
  pages(ids: readonly number[]): Promise<RankedPage[]>;
}

/** The weight of each table's score in the sum. */
const SHARES: Record<Table, number> = { contents: 1, labels: 0.5 };

/**
 * What a listing says is mostly quoted from the pages that it lists, and counts for this share. It is short and much
 * linked to, which can each nearly double a score. What it is called counts in full, so it is still found by its name.
 */
const QUOTED_SHARE = 0.3;

/** What is left of the score of a page that has "net" or "manual.pdf" as words, where another has .NET or is that file. */
const INEXACT_SHARE = 0.1;

/** So many matches are scored without a thought for the cost. */
const FEW = 3000;
/** If no more match, all are scored. It takes about 50 ms, and the terms of a query share it. */
const MAX_SCORED = 5000;
const TOP_RANKED = 500;
const TERMS_TOGETHER = 3;
/** More than the terms that most pages have can add up to. */
const FAINT_SCORE = 1e-3;
/** Doubling a page's PageRank adds about this share to its score. */
const RANK_WEIGHT = 0.1;

type Scores = Map<number, number>;

function boostOf(rank: number | null): number {
  return 1 + RANK_WEIGHT * Math.log2(1 + (rank ?? 1));
}

/** 0 if there are fewer. */
function nthBest(scores: Scores, nth: number): number {
  return Float64Array.from(scores.values()).sort().at(-nth) ?? 0;
}

/** The pages that match a query, best first. */
export async function findMatches(text: FullText, query: Query, wanted: number): Promise<Match[]> {
  const facets = STEMMED_LANGUAGES.map((language) => facetOf(`lang ${language}`));
  const found = await text.find("contents", facets, 1);
  const languages = STEMMED_LANGUAGES.filter((_, at) => found[at]!.ids.length > 0);
  return new Matcher(text, { ...query, languages }, wanted).matches();
}

/**
 * Finds and scores pages. BM25 gives next to nothing for a term that most pages have, and such a term costs the most. So
 * where many pages match, it is scored only if the other terms leave the best hits open.
 */
class Matcher {
  readonly #text: FullText;
  readonly #query: Query;
  /** Twice what was asked for, since the caller may pass over some. */
  readonly #wanted: number;
  #hasSpared = false;

  constructor(text: FullText, query: Query, wanted: number) {
    this.#text = text;
    this.#query = query;
    this.#wanted = 2 * wanted;
  }

  async matches(): Promise<Match[]> {
    const topRanked = await this.#text.topRanked(TOP_RANKED);
    let scores = await this.#scores(topRanked, true);
    if (this.#hasSpared && nthBest(scores, this.#wanted) < FAINT_SCORE) scores = await this.#scores(topRanked, false);
    if (scores.size > FEW) await this.#dropHopeless(scores, topRanked);
    return (await this.#text.pages([...scores.keys()]))
      .map(([id, fingerprint, rank]) => ({ fingerprint, score: scores.get(id)! * boostOf(rank) }))
      .sort((a, b) => b.score - a.score);
  }

  async #scores(topRanked: number[], maySpare: boolean): Promise<Scores> {
    const scores: Scores = new Map();
    const add = async (table: Table, promising: number[]): Promise<void> => {
      const scored = await this.#score(table, promising, maySpare);
      const quoting = new Set(table === "contents" ? await this.#listingsAmong(scored.map(([id]) => id)) : []);
      for (const [id, score] of scored) {
        scores.set(id, (scores.get(id) ?? 0) + (quoting.has(id) ? QUOTED_SHARE : 1) * SHARES[table] * score);
      }
    };
    await add("labels", topRanked);
    const bestLabelled = [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, TOP_RANKED);
    await add("contents", [...topRanked, ...bestLabelled.map(([id]) => id)]);

    // A page found by the links to it may still hold an excluded word itself.
    const excluded = anyOf(this.#terms(this.#query.excluded));
    if (excluded) for (const id of await this.#text.filter("contents", excluded, [...scores.keys()])) scores.delete(id);

    const literal = anyOf(this.#query.literals.map(literalOf));
    const exact = new Set(literal && (await this.#text.filter("contents", literal, [...scores.keys()])));
    if (exact.size > 0) for (const [id, score] of scores) if (!exact.has(id)) scores.set(id, INEXACT_SHARE * score);
    // A query of filters alone has no text score, and lists pages by rank.
    for (const [id, score] of scores) if (score === 0) scores.set(id, 1);
    return scores;
  }

  #terms(texts: string[]): Expression[] {
    return texts.map((words) => termOf(words, this.#query.languages));
  }

  #listingsAmong(ids: number[]): Promise<number[]> {
    return this.#text.filter("contents", facetOf("kind listing"), ids);
  }

  /** Spares looking up the rank of pages that no rank would bring among the best. */
  async #dropHopeless(scores: Scores, topRanked: number[]): Promise<void> {
    const [lastTop] = await this.#text.pages(topRanked.slice(-1));
    const mostBoost = boostOf(Math.max(1, lastTop?.[2] ?? 1));
    const least = Math.min(nthBest(scores, FEW), nthBest(scores, this.#wanted) / mostBoost);
    const top = new Set(topRanked);
    for (const [id, score] of scores) if (score < least && !top.has(id)) scores.delete(id);
  }

  /** BM25 by page. If more match than can be scored, those that are `promising` are among them. */
  async #score(table: Table, promising: number[], maySpare: boolean): Promise<Scored[]> {
    const { terms, literals, phrases, whole } = this.#query;
    const loose = [...this.#terms(terms), ...literals.map(literalOf)];
    const asTyped = this.#terms(whole ? [whole] : []);
    // Beside a phrase, words only add to the score; naming the phrase among them keeps them optional.
    const optional = loose.length > 0 ? [...loose, ...this.#terms(phrases.slice(0, 1))] : [];
    const expression = restrict(anyOf([...optional, ...asTyped]), this.#query);
    if (!expression) return [];
    const { ids: first } = await this.#find(table, expression, FEW + 1);
    if (first.length <= FEW) return first.length > 0 ? this.#text.score(table, expression, first) : [];
    if (maySpare && termsIn(expression).length === 0) {
      this.#hasSpared = true;
      return this.#text.score(table, expression, promising);
    }

    const parts = optional.length > 0 ? optional : [undefined];
    const restricted = parts.map((term) => restrict(term, this.#query)!);
    const limit = Math.max(Math.ceil(MAX_SCORED / parts.length), FEW, this.#wanted);
    const found = (await this.#text.find(table, restricted, limit))
      .map((each, at) => ({ ...each, term: parts[at] }))
      .filter(({ share }) => !maySpare || share <= 0.5)
      .sort((a, b) => a.share - b.share);
    this.#hasSpared ||= found.length < parts.length;
    if (found.every(({ ids }) => ids.length === 0)) return [];
    // Looking for common words in a row would cost more than all the rest.
    const inOrder = table === "labels" || found[0]!.ids.length < limit ? asTyped : [];
    const scored = restrict(anyOf([...found.map(({ term }) => term), ...inOrder]), this.#query)!;
    // What most pages say is not worth a pass to the end of the index.
    const isFaint = table === "contents" && found[0]!.share > 0.5 && found[0]!.term !== undefined;
    return this.#text.score(table, scored, [
      ...(isFaint ? [] : promising),
      ...(await this.#candidates(table, found, limit)),
    ]);
  }

  /** The pages with any of these terms. Of too many, those with the rarest, and the first that have several others. */
  async #candidates(table: Table, rarestFirst: (Found & { term?: Expression })[], limit: number): Promise<number[]> {
    const all = new Set<number>();
    for (const [at, { ids }] of rarestFirst.entries()) {
      const kept = Math.max(all.size, FEW, this.#wanted);
      for (const id of ids) all.add(id);
      if (all.size < limit) continue;
      const others = rarestFirst.slice(at, at + TERMS_TOGETHER).map(({ term }) => term);
      const together = others.length > 1 && (await this.#find(table, restrict(allOf(others), this.#query)!, FEW));
      return [...[...all].slice(0, kept), ...(together ? together.ids : [])];
    }
    return [...all];
  }

  async #find(table: Table, expression: Expression, limit: number): Promise<Found> {
    return (await this.#text.find(table, [expression], limit))[0]!;
  }
}
