import type { Statement } from "../../store/sqlite/database.js";
import type { Query } from "../query.js";
import type { Match } from "../search-index.js";
import { allOf, anyOf, phraseOf, restrict } from "./expression.js";

interface Table {
  name: "contents" | "labels";
  /** BM25's weight for each column. */
  weights: string;
  /** The weight of its score in the sum. */
  share: number;
}

const CONTENTS: Table = { name: "contents", weights: "3, 2, 1, 0", share: 1 };
const LABELS: Table = { name: "labels", weights: "2, 1, 0", share: 0.5 };

/** Scoring a page costs twenty times as much as finding it, so about this many are scored in each table. */
const SCORED = 3000;
const TOP_RANKED = 500;
/** How many of a query's common words are scored, since each costs a pass over most of the index. */
const MOST_COMMON_TERMS = 3;
/** Doubling a page's PageRank adds about this share to its score. */
const RANK_WEIGHT = 0.1;

/** Judges by the first pages that match, in the order of their ids. */
function isOnMostPages(ids: number[]): boolean {
  return 2 * ids.length > (ids.at(-1) ?? Infinity);
}

/** Finds and scores the pages that match a query, with a bound on the work for common words. */
export class Matcher {
  readonly #sql: (text: string) => Statement;
  readonly #query: Query;
  readonly #wanted: number;
  readonly #budget: number;

  constructor(sql: (text: string) => Statement, query: Query, wanted: number) {
    this.#sql = sql;
    this.#query = query;
    this.#wanted = wanted;
    this.#budget = Math.max(SCORED, 2 * wanted);
  }

  matches(): Match[] {
    const scores = new Map<number, number>();
    const add = (table: Table, promising: number[]): void => {
      for (const [id, score] of this.#score(table, promising)) {
        scores.set(id, (scores.get(id) ?? 0) + table.share * score);
      }
    };
    const topRanked = this.#ids(`SELECT id FROM ranks ORDER BY rank DESC LIMIT ${TOP_RANKED}`);
    add(LABELS, topRanked);
    const bestLabelled = [...scores].sort((a, b) => b[1] - a[1]).slice(0, TOP_RANKED);
    add(CONTENTS, [...topRanked, ...bestLabelled.map(([id]) => id)]);

    // A page found by the links to it may still hold an excluded word itself.
    const excluded = anyOf(this.#query.excluded.map(phraseOf));
    const among = "SELECT rowid FROM contents WHERE contents MATCH ? AND +rowid IN (SELECT value FROM json_each(?))";
    if (excluded) for (const id of this.#ids(among, excluded, JSON.stringify([...scores.keys()]))) scores.delete(id);
    return this.#blend(scores);
  }

  #blend(scores: Map<number, number>): Match[] {
    const query = `SELECT id, fingerprint, rank FROM pages LEFT JOIN ranks USING (id)
      WHERE id IN (SELECT value FROM json_each(?))`;
    const rows = this.#sql(query)
      .raw()
      .all(JSON.stringify([...scores.keys()])) as [number, number, number | null][];
    return rows
      .map(([id, fingerprint, rank]) => ({
        fingerprint,
        // A query of filters alone has no text score, and lists pages by rank.
        score: (scores.get(id) || 1) * (1 + RANK_WEIGHT * Math.log2(1 + (rank ?? 1))),
      }))
      .sort((a, b) => b.score - a.score);
  }

  /** BM25 by page. If too many match, of those that are `promising` and those that `#shortlist` picks. */
  #score(table: Table, promising: number[]): [id: number, score: number][] {
    const { name, weights } = table;
    const { terms, phrases, whole } = this.#query;
    const loose = terms.map(phraseOf);
    const expressionOf = (optional: string[]): string => {
      // Beside a phrase, words only add to the score; naming the phrase among them keeps them optional.
      const any = optional.length > 0 ? [...optional, ...phrases.slice(0, 1).map(phraseOf)] : [];
      return restrict(anyOf(any), this.#query);
    };
    const asTyped = whole ? [phraseOf(whole)] : [];
    const expression = expressionOf([...loose, ...asTyped]);
    if (expression === "") return [];
    const select = `SELECT rowid, -bm25(${name}, ${weights}) FROM ${name} WHERE ${name} MATCH ?`;
    const first = this.#find(table, expression, this.#budget + 1);
    if (first.length <= this.#budget) return this.#sql(select).raw().all(expression) as [number, number][];

    const { rare, common, shortlist } = this.#shortlist(table, loose);
    const scored = expressionOf([...rare, ...common, ...(table === LABELS || rare.length > 0 ? asTyped : [])]);
    const earliest = first.slice(0, Math.max(this.#wanted, this.#budget - shortlist.length));
    // BM25 gives next to nothing for what most pages say, so it is not worth a pass to the end of the index.
    const isFaint = table === CONTENTS && rare.length === 0 && isOnMostPages(this.#find(table, scored, this.#budget));
    const ids = [...(isFaint ? [] : promising), ...shortlist, ...earliest];
    const last = ids.reduce((most, id) => Math.max(most, id), 0);
    const among = `${select} AND rowid <= ? AND +rowid IN (SELECT value FROM json_each(?))`;
    return this.#sql(among).raw().all(scored, BigInt(last), JSON.stringify(ids)) as [number, number][];
  }

  /** The terms worth scoring, the pages with the rarest, and the first pages that have all the common ones. */
  #shortlist(table: Table, terms: string[]): { rare: string[]; common: string[]; shortlist: number[] } {
    const found = terms.map((term) => ({ term, ids: this.#find(table, restrict(term, this.#query), this.#budget) }));
    const rare = found.filter(({ ids }) => ids.length < this.#budget).sort((a, b) => a.ids.length - b.ids.length);
    // The later a term fills the budget, the fewer pages have it.
    const frequent = found
      .filter(({ ids }) => ids.length >= this.#budget)
      .sort((a, b) => b.ids.at(-1)! - a.ids.at(-1)!);
    const withRare = rare.flatMap(({ ids }) => ids).slice(0, 2 * this.#budget);
    const telling = frequent.filter(({ ids }) => !isOnMostPages(ids));
    const canSpare = telling.length > 0 || withRare.length >= this.#wanted;
    const common = (canSpare ? telling : frequent).slice(0, MOST_COMMON_TERMS).map(({ term }) => term);
    const together = common.length > 1 ? this.#find(table, restrict(allOf(common), this.#query), this.#budget / 2) : [];
    return { rare: rare.map(({ term }) => term), common, shortlist: [...withRare, ...together] };
  }

  #find({ name }: Table, expression: string, limit: number): number[] {
    return this.#ids(`SELECT rowid FROM ${name} WHERE ${name} MATCH ? LIMIT ?`, expression, Math.ceil(limit));
  }

  #ids(query: string, ...parameters: unknown[]): number[] {
    return this.#sql(query)
      .pluck()
      .all(...parameters) as number[];
  }
}
