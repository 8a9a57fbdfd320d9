import type { Statement } from "../../../store/sqlite/database.js";
import type { Expression } from "../expression.js";
import { type Found, type FullText, type RankedPage, type Scored, type Table, WEIGHTS } from "../matcher.js";

const AMONG = "rowid <= ? AND +rowid IN (SELECT value FROM json_each(?))";

export function shingleToken(shingle: number): string {
  // Made unsigned, half of them would be doubles, which are several times slower to spell.
  return shingle < 0 ? `z${(~shingle).toString(36)}` : shingle.toString(36);
}

/** An expression in FTS5's syntax. */
function spell(expression: Expression): string {
  switch (expression.kind) {
    case "phrase":
      return `"${expression.tokens.join(" ")}"${expression.isPrefix ? " *" : ""}`;
    case "facet":
      return `"${expression.token}"`;
    case "except":
      return `${spell(expression.required)} NOT ${spell(expression.refused)}`;
    default:
      return `(${expression.parts.map(spell).join(expression.kind === "any" ? " OR " : " AND ")})`;
  }
}

/** The parameters of `AMONG`. With the last id, FTS5 stops there. */
function among(ids: readonly number[]): [bigint, string] {
  return [BigInt(ids.reduce((most, id) => Math.max(most, id), 0)), JSON.stringify(ids)];
}

export class SqliteFullText implements FullText {
  readonly #sql: (text: string) => Statement;

  constructor(sql: (text: string) => Statement) {
    this.#sql = sql;
  }

  async find(table: Table, expressions: readonly Expression[], limit: number): Promise<Found[]> {
    return expressions.map((expression) => {
      const ids = this.#ids(`SELECT rowid FROM ${table} WHERE ${table} MATCH ? LIMIT ?`, spell(expression), limit);
      return { ids, share: ids.length / (ids.at(-1) ?? 1) };
    });
  }

  async filter(table: Table, expression: Expression, ids: readonly number[]): Promise<number[]> {
    return this.#ids(
      `SELECT rowid FROM ${table} WHERE ${table} MATCH ? AND ${AMONG}`,
      spell(expression),
      ...among(ids),
    );
  }

  async score(table: Table, expression: Expression, ids: readonly number[]): Promise<Scored[]> {
    // The last column holds the facets.
    const weights = [...Object.values(WEIGHTS[table]), 0].join();
    const query = `SELECT rowid, -bm25(${table}, ${weights}) FROM ${table} WHERE ${table} MATCH ? AND ${AMONG}`;
    return this.#sql(query)
      .raw()
      .all(spell(expression), ...among(ids)) as Scored[];
  }

  async topRanked(limit: number): Promise<number[]> {
    return this.#ids("SELECT id FROM ranks ORDER BY rank DESC LIMIT ?", limit);
  }

  async pages(ids: readonly number[]): Promise<RankedPage[]> {
    const query = `SELECT id, fingerprint, rank FROM pages LEFT JOIN ranks USING (id)
      WHERE id IN (SELECT value FROM json_each(?))`;
    return this.#sql(query).raw().all(JSON.stringify(ids)) as RankedPage[];
  }

  #ids(query: string, ...parameters: unknown[]): number[] {
    return this.#sql(query)
      .pluck()
      .all(...parameters) as number[];
  }
}
