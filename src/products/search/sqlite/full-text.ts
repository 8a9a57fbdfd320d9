import type { Statement } from "../../../store/sqlite/database.js";
import { anyOf, type Expression, formsOf, termsIn } from "../expression.js";
import { type Found, type FullText, type RankedPage, type Scored, type Table, WEIGHTS } from "../matcher.js";

const AMONG = "rowid <= ? AND +rowid IN (SELECT value FROM json_each(?))";

/** With this weight any occurrence takes BM25 to its limit, which is a constant times the rarity of the phrase. */
const SATURATING = 1e9;
/** A word that matches both as written and by its stem scores about as two occurrences would. */
const SECOND_FORM_SHARE = 0.4;

type Weighed = [id: number, score: number, limit: number];

/** The last column holds the facets. */
function bm25(table: Table, factor = 1): string {
  return `-bm25(${table}, ${Object.values(WEIGHTS[table]).map((weight) => factor * weight)}, 0)`;
}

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
      return `(${expression.parts.map(spell).join(expression.kind === "all" ? " AND " : " OR ")})`;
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
    const [lastId] = this.#ids(`SELECT coalesce(max(id), 1) FROM ${table}_docsize`);
    return expressions.map((expression) => {
      const ids = this.#ids(`SELECT rowid FROM ${table} WHERE ${table} MATCH ? LIMIT ?`, spell(expression), limit);
      return { ids, share: ids.length / (ids[limit - 1] ?? lastId!) };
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
    const terms = termsIn(expression);
    if (terms.every(({ kind }) => kind === "phrase")) return this.#scored(table, bm25(table), expression, ids);
    const matching = await this.filter(table, expression, ids);
    const scores = new Map(matching.map((id) => [id, 0]));
    for (const term of terms)
      for (const [id, score] of this.#scoreForms(table, formsOf(term), matching))
        scores.set(id, scores.get(id)! + score);
    return [...scores];
  }

  async topRanked(limit: number): Promise<number[]> {
    return this.#ids("SELECT id FROM ranks ORDER BY rank DESC LIMIT ?", limit);
  }

  async pages(ids: readonly number[]): Promise<RankedPage[]> {
    const query = `SELECT id, fingerprint, rank FROM pages LEFT JOIN ranks USING (id)
      WHERE id IN (SELECT value FROM json_each(?))`;
    return this.#sql(query).raw().all(JSON.stringify(ids)) as RankedPage[];
  }

  /**
   * FTS5 takes each form for a word of its own, so any stem would be rare in a language that few pages have, and bring
   * those to the top. Here each score is freed of its form's rarity, and gets that of the commonest form.
   */
  #scoreForms(table: Table, [written, ...stems]: Expression[], ids: readonly number[]): Scored[] {
    const columns = `${bm25(table)}, ${bm25(table, SATURATING)}`;
    // A row has one language, and so one of the stems at most.
    const rows = [written, anyOf(stems)].flatMap((form) =>
      form ? this.#scored<Weighed>(table, columns, form, ids) : [],
    );
    const least = rows.reduce((lowest, [, , limit]) => Math.min(lowest, limit), Infinity);
    const scores = new Map<number, number>();
    for (const [id, score, limit] of rows) {
      const [one, other] = [(score / limit) * least, scores.get(id) ?? 0];
      scores.set(id, Math.max(one, other) + SECOND_FORM_SHARE * Math.min(one, other));
    }
    return [...scores];
  }

  #scored<Row = Scored>(table: Table, columns: string, expression: Expression, ids: readonly number[]): Row[] {
    return this.#sql(`SELECT rowid, ${columns} FROM ${table} WHERE ${table} MATCH ? AND ${AMONG}`)
      .raw()
      .all(spell(expression), ...among(ids)) as Row[];
  }

  #ids(query: string, ...parameters: unknown[]): number[] {
    return this.#sql(query)
      .pluck()
      .all(...parameters) as number[];
  }
}
