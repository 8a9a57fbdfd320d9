import type { Expression } from "./expression.js";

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
  /** Those of these rows that match, each with the sum of BM25 over the phrases that the expression asks for. */
  score(table: Table, expression: Expression, ids: readonly number[]): Promise<Scored[]>;
  topRanked(limit: number): Promise<number[]>;
  /** In the order of their ids. */
  pages(ids: readonly number[]): Promise<RankedPage[]>;
}
