import { allOf, anyOf, type Expression, facetOf, literalOf, restrict, termOf } from "./expression.js";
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
  /** About how much of the table matches, judging by how soon these were found. */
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

/** Scoring a page costs twenty times as much as finding it, so about this many are scored in each table. */
const SCORED = 3000;
const TOP_RANKED = 500;
/** How many of a query's common words are scored, since each costs a pass over most of the index. */
const MAX_COMMON_TERMS = 3;
/** Doubling a page's PageRank adds about this share to its score. */
const RANK_WEIGHT = 0.1;

interface Shortlist {
  rare: Expression[];
  common: Expression[];
  shortlist: number[];
}

function isOnMostPages({ share }: Found): boolean {
  return share > 0.5;
}

/** The pages that match a query, best first. */
export async function findMatches(text: FullText, query: Query, wanted: number): Promise<Match[]> {
  const facets = STEMMED_LANGUAGES.map((language) => facetOf(`lang ${language}`));
  const found = await text.find("contents", facets, 1);
  const languages = STEMMED_LANGUAGES.filter((_, at) => found[at]!.ids.length > 0);
  return new Matcher(text, { ...query, languages }, wanted).matches();
}

/** Finds and scores pages, with a bound on the work for common words. */
class Matcher {
  readonly #text: FullText;
  readonly #query: Query;
  readonly #wanted: number;
  readonly #budget: number;

  constructor(text: FullText, query: Query, wanted: number) {
    this.#text = text;
    this.#query = query;
    this.#wanted = wanted;
    this.#budget = Math.max(SCORED, 2 * wanted);
  }

  async matches(): Promise<Match[]> {
    const scores = new Map<number, number>();
    const add = async (table: Table, promising: number[]): Promise<void> => {
      const scored = await this.#score(table, promising);
      const quoting = new Set(table === "contents" ? await this.#listingsAmong(scored.map(([id]) => id)) : []);
      for (const [id, score] of scored) {
        scores.set(id, (scores.get(id) ?? 0) + (quoting.has(id) ? QUOTED_SHARE : 1) * SHARES[table] * score);
      }
    };
    const topRanked = await this.#text.topRanked(TOP_RANKED);
    await add("labels", topRanked);
    const bestLabelled = [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, TOP_RANKED);
    await add("contents", [...topRanked, ...bestLabelled.map(([id]) => id)]);

    // A page found by the links to it may still hold an excluded word itself.
    const excluded = anyOf(this.#terms(this.#query.excluded));
    if (excluded) for (const id of await this.#text.filter("contents", excluded, [...scores.keys()])) scores.delete(id);

    const literal = anyOf(this.#query.literals.map(literalOf));
    const exact = new Set(literal && (await this.#text.filter("contents", literal, [...scores.keys()])));
    if (exact.size > 0) for (const [id, score] of scores) if (!exact.has(id)) scores.set(id, INEXACT_SHARE * score);
    return this.#blend(scores);
  }

  #terms(texts: string[]): Expression[] {
    return texts.map((words) => termOf(words, this.#query.languages));
  }

  #listingsAmong(ids: number[]): Promise<number[]> {
    return this.#text.filter("contents", facetOf("kind listing"), ids);
  }

  async #blend(scores: Map<number, number>): Promise<Match[]> {
    return (await this.#text.pages([...scores.keys()]))
      .map(([id, fingerprint, rank]) => ({
        fingerprint,
        // A query of filters alone has no text score, and lists pages by rank.
        score: (scores.get(id) || 1) * (1 + RANK_WEIGHT * Math.log2(1 + (rank ?? 1))),
      }))
      .sort((a, b) => b.score - a.score);
  }

  /** BM25 by page. If too many match, of those that are `promising` and those that `#shortlist` picks. */
  async #score(table: Table, promising: number[]): Promise<Scored[]> {
    const { terms, literals, phrases, whole } = this.#query;
    const loose = [...this.#terms(terms), ...literals.map(literalOf)];
    const expressionOf = (optional: Expression[]): Expression | undefined => {
      // Beside a phrase, words only add to the score; naming the phrase among them keeps them optional.
      const any = optional.length > 0 ? [...optional, ...this.#terms(phrases.slice(0, 1))] : [];
      return restrict(anyOf(any), this.#query);
    };
    const asTyped = this.#terms(whole ? [whole] : []);
    const expression = expressionOf([...loose, ...asTyped]);
    if (!expression) return [];
    const { ids: first } = await this.#find(table, expression, this.#budget + 1);
    if (first.length <= this.#budget) return first.length > 0 ? this.#text.score(table, expression, first) : [];

    const { rare, common, shortlist } = await this.#shortlist(table, loose);
    const scored = expressionOf([...rare, ...common, ...(table === "labels" || rare.length > 0 ? asTyped : [])])!;
    const earliest = first.slice(0, Math.max(this.#wanted, this.#budget - shortlist.length));
    // BM25 gives next to nothing for what most pages say, so it is not worth a pass to the end of the index.
    const isFaint =
      table === "contents" && rare.length === 0 && isOnMostPages(await this.#find(table, scored, this.#budget));
    return this.#text.score(table, scored, [...(isFaint ? [] : promising), ...shortlist, ...earliest]);
  }

  /** The terms worth scoring, the pages with the rarest, and the first pages that have all the common ones. */
  async #shortlist(table: Table, terms: Expression[]): Promise<Shortlist> {
    const restricted = terms.map((term) => restrict(term, this.#query)!);
    const found = (await this.#text.find(table, restricted, this.#budget)).map((each, at) => ({
      ...each,
      term: terms[at]!,
    }));
    const rare = found.filter(({ ids }) => ids.length < this.#budget).sort((a, b) => a.ids.length - b.ids.length);
    const frequent = found.filter(({ ids }) => ids.length >= this.#budget).sort((a, b) => a.share - b.share);
    const withRare = rare.flatMap(({ ids }) => ids).slice(0, 2 * this.#budget);
    const telling = frequent.filter((each) => !isOnMostPages(each));
    const canSpare = telling.length > 0 || withRare.length >= this.#wanted;
    const common = (canSpare ? telling : frequent).slice(0, MAX_COMMON_TERMS).map(({ term }) => term);
    const together =
      common.length > 1 ? (await this.#find(table, restrict(allOf(common), this.#query)!, this.#budget / 2)).ids : [];
    return { rare: rare.map(({ term }) => term), common, shortlist: [...withRare, ...together] };
  }

  async #find(table: Table, expression: Expression, limit: number): Promise<Found> {
    return (await this.#text.find(table, [expression], Math.ceil(limit)))[0]!;
  }
}
