import pg from "pg";
import type { Row, Session } from "../../../store/postgres/database.js";
import { type Expression, formsOf, type Term, termsIn } from "../expression.js";
import type { Found, FullText, RankedPage, Scored, Table } from "../matcher.js";
import { Conditions, isUnordered, phrasesIn } from "./conditions.js";
import type { Stemmer } from "./text-rows.js";
import { stretchesUpTo } from "./text-rows.js";

/** BM25's constants, and the least weight of a word, as SQLite has them. */
const K1 = 1.2;
const B = 0.75;
const MIN_IDF = 1e-6;
/** The pages that have a word are counted up to here, and estimated beyond. */
const MAX_COUNTED = 10_000;
/** Of the pages that have a phrase's words, so many are read to tell how many have the phrase. */
const MAX_CHECKED = 1000;

function numbers(values: readonly number[]): string {
  return `'{${values.join()}}'`;
}

/** A full-text table as it is now. */
interface Extent {
  pages: number;
  length: number;
  lastId: number;
}

/**
 * The ids of the first rows that meet a condition. The table's own order depends on which process wrote first, so they
 * are sorted, one stretch at a time: a common word then costs no more in a large index than in a small one.
 */
function first(table: Table, { lastId }: Extent, condition: string, limit: number): string {
  return `(SELECT id FROM unnest(ARRAY[${stretchesUpTo(lastId).map(pg.escapeLiteral)}]::tsquery[]) AS stretch,
    LATERAL (SELECT id FROM index_${table} WHERE words @@ stretch AND ${condition} ORDER BY id + 0) AS own
    LIMIT ${limit}) AS first`;
}

/**
 * Finds rows by their tsvector, and scores them here: PostgreSQL's own ranking ignores how rare a word is. The statements
 * differ with every query, so they carry escaped values and are not prepared.
 */
export class PostgresFullText implements FullText {
  readonly #session: Session;
  readonly #stemmer: Stemmer;
  readonly #extents: Partial<Record<Table, Extent>> = {};

  constructor(session: Session, stemmer: Stemmer) {
    this.#session = session;
    this.#stemmer = stemmer;
  }

  async find(table: Table, expressions: readonly Expression[], limit: number): Promise<Found[]> {
    const [conditions, extent] = [await this.#conditions(expressions), await this.#extent(table)];
    const lookUps = expressions.map(
      (expression) => `ARRAY(SELECT id FROM ${first(table, extent, conditions.matches(expression), limit)})`,
    );
    const [row] = await this.#session.rows(`SELECT json_build_array(${lookUps.join()}) AS found`);
    return (row!.found as number[][]).map((ids) => ({
      ids,
      share: ids.length / Math.max(1, (extent.pages * (ids[limit - 1] ?? extent.lastId)) / extent.lastId),
    }));
  }

  async filter(table: Table, expression: Expression, ids: readonly number[]): Promise<number[]> {
    const conditions = await this.#conditions([expression]);
    return (await this.#among(table, "id", conditions.matches(expression), ids)).map(({ id }) => id);
  }

  async score(table: Table, expression: Expression, ids: readonly number[]): Promise<Scored[]> {
    const conditions = await this.#conditions([expression]);
    const terms = termsIn(expression);
    const phrases = terms.flatMap(formsOf);
    const words = phrases.map((phrase) => conditions.wordOf(phrase));
    const sought = words.filter((word) => word !== undefined).map(pg.escapeLiteral);
    const others = phrases.map((phrase) => conditions.occurrences(phrase));
    // Marking the query's words is the one way to take them from a tsvector without unnesting all of it.
    const columns = `id, length, ARRAY[${others.join()}]::integer[] AS phrases,
      (SELECT json_agg(json_build_array(lexeme, positions[1]))
        FROM unnest(ts_filter(setweight(words, 'A', ARRAY[${sought.join()}]::text[]), '{a}'))) AS words`;
    const { idfs, meanLength } = await this.#rarity(table, terms, conditions);
    return (await this.#among(table, columns, conditions.matches(expression), ids)).map((row) => {
      const counts = new Map<string | undefined, number>(row.words);
      const damping = K1 * (1 - B + (B * row.length) / meanLength);
      let [score, form] = [0, 0];
      for (const [at, idf] of idfs.entries()) {
        let count = 0;
        for (const end = form + formsOf(terms[at]!).length; form < end; form++)
          count += counts.get(words[form]) ?? row.phrases[form];
        score += (idf * count * (K1 + 1)) / (count + damping);
      }
      return [row.id, score];
    });
  }

  async topRanked(limit: number): Promise<number[]> {
    const rows = await this.#session.rows(`SELECT id FROM index_ranks ORDER BY rank DESC, id DESC LIMIT ${limit}`);
    return rows.map(({ id }) => id);
  }

  async pages(ids: readonly number[]): Promise<RankedPage[]> {
    const rows =
      await this.#session.rows(`SELECT id, fingerprint, rank FROM index_pages LEFT JOIN index_ranks USING (id)
      WHERE id = ANY (${numbers(ids)}) ORDER BY id`);
    return rows.map(({ id, fingerprint, rank }) => [id, fingerprint, rank]);
  }

  async #rarity(table: Table, terms: Term[], sql: Conditions): Promise<{ idfs: number[]; meanLength: number }> {
    const extent = await this.#extent(table);
    const countOf = (condition: string): string =>
      `(SELECT count(*) * CASE WHEN count(*) < ${MAX_COUNTED} THEN 1 ELSE ${extent.lastId}.0 / max(id) END
        FROM ${first(table, extent, condition, MAX_COUNTED)})`;
    const holders = terms.map((term) => {
      if (isUnordered(term)) return countOf(sql.matches(term));
      return `${countOf(sql.mayMatch(term))} * (SELECT coalesce(avg(${sql.matches(term)}::integer), 0) FROM index_${table}
        WHERE id = ANY (ARRAY(SELECT id FROM ${first(table, extent, sql.mayMatch(term), MAX_CHECKED)})))`;
    });
    const [totals] = await this.#session.rows(`SELECT ARRAY[${holders.join()}]::float8[] AS holders`);
    const { pages, length } = extent;
    const idfOf = (count: number): number => Math.log((Math.max(0, pages - count) + 0.5) / (count + 0.5));
    return {
      idfs: totals!.holders.map((count: number) => Math.max(MIN_IDF, idfOf(count))),
      meanLength: length / pages || 1,
    };
  }

  /** The `CASE` hides the condition from the GIN index, which would list every page with a common word. */
  #among(table: Table, columns: string, condition: string, ids: readonly number[]): Promise<Row[]> {
    return this.#session.rows(`SELECT ${columns} FROM index_${table}
      WHERE id = ANY (${numbers(ids)}) AND CASE WHEN ${condition} THEN true END`);
  }

  async #conditions(expressions: readonly Expression[]): Promise<Conditions> {
    const phrases = expressions.flatMap(phrasesIn);
    return new Conditions(await this.#stemmer.learn(phrases.map(({ tokens }) => tokens)));
  }

  async #extent(table: Table): Promise<Extent> {
    const query = `SELECT pages, length, (SELECT coalesce(max(id), 1) FROM index_${table}) AS "lastId"
      FROM index_totals WHERE name = '${table}'`;
    this.#extents[table] ??= (await this.#session.rows(query))[0] as Extent;
    return this.#extents[table];
  }
}
