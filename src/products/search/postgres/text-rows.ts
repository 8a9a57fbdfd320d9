import { fingerprintOf } from "../../../model/hash.js";
import type { Session } from "../../../store/postgres/database.js";
import type { Table } from "../matcher.js";
import { tokensOf } from "../words.js";

/** What goes into a full-text table for one page. The texts are as `searchable` gives them. */
export interface TextRow {
  id: number;
  fields: [text: string, weight: number][];
  facets: string[];
}

/** Text takes many times its size as tokens, so a batch is sent in parts of about this many characters. */
const LENGTH_AT_ONCE = 1_000_000;

interface Field {
  tokens: string[];
  weight: number;
}

/** A row of a full-text table. */
export interface Vector {
  id: number;
  length: number;
  words: string;
  stems: string;
}

/** A tsvector holds less than 1 MB, of lexemes and of what each needs for its position. */
const MAX_BYTES = 2 ** 20 - 1;
const BYTES_PER_POSITION = 5;
const LAST_POSITION = 16_383;

/** The lexeme of a row that has more different words than `words` holds. Its `stems` have them all. */
export const OVERFULL = "+";
/** True of every such row, since a stem and its two spaces are over half of what it needs there. It reads no text. */
export const MAY_BE_OVERFULL = `octet_length(stems) > ${MAX_BYTES >> 1}`;

/** Stems as `stems` holds them. Each has a space of its own on both sides, so that adjacent matches do not overlap. */
export function inOrder(stems: readonly string[]): string {
  return ` ${stems.join("  ")} `;
}

/** Tokens, stems and facets hold no quote or backslash. */
export function lexeme(stem: string): string {
  return `'${stem}'`;
}

const FIRST_STRETCH = 4096;

/** The ids are cut into stretches, each as long as all before it. A row has the lexeme of its own among its words. */
export function stretchesUpTo(id: number): string[] {
  return Array.from({ length: 33 - Math.clz32(id / FIRST_STRETCH) }, (_, at) => `@${at}`);
}

/** If there are too many different words, `OVERFULL` stands for those that come last. */
function vectorOf({ id, facets }: TextRow, fields: readonly Field[], stem: Stem): Vector {
  const counts = new Map([stretchesUpTo(id).at(-1)!, ...facets].map((facet) => [facet, 1]));
  const vector = { id, length: facets.length, words: "", stems: "" };
  for (const { tokens, weight } of fields) {
    const stems = tokens.map(stem);
    for (const each of stems) counts.set(each, (counts.get(each) ?? 0) + weight);
    vector.length += stems.length;
    // The bar keeps a phrase from running on into the next field.
    vector.stems += `${inOrder(stems)}|`.repeat(weight);
  }
  let bytes = OVERFULL.length + BYTES_PER_POSITION;
  for (const [word, count] of counts) {
    bytes += Buffer.byteLength(word) + BYTES_PER_POSITION;
    if (bytes > MAX_BYTES) return { ...vector, words: vector.words + lexeme(OVERFULL) };
    vector.words += `${lexeme(word)}:${Math.min(count, LAST_POSITION)} `;
  }
  return vector;
}

function* inParts(rows: readonly TextRow[]): Iterable<TextRow[]> {
  for (let start = 0, end = 0; start < rows.length; start = end) {
    for (let length = 0; end < rows.length && length < LENGTH_AT_ONCE; end++) {
      for (const [text] of rows[end]!.fields) length += text.length;
    }
    yield rows.slice(start, end);
  }
}

/** In parts, each for one statement. */
export async function vectorsOf(rows: readonly TextRow[], stemmer: Stemmer): Promise<Vector[][]> {
  const vectors: Vector[][] = [];
  for (const part of inParts(rows)) {
    const fields = part.map((row) => row.fields.map(([text, weight]) => ({ tokens: tokensOf(text), weight })));
    const stem = await stemmer.learn(fields.flat().map(({ tokens }) => tokens));
    vectors.push(part.map((row, at) => vectorOf(row, fields[at]!, stem)));
  }
  return vectors;
}

/** One transaction's changes to the full-text tables. */
export class TextChanges {
  readonly #session: Session;
  readonly #totals: Record<Table, [pages: number, length: number]> = { contents: [0, 0], labels: [0, 0] };

  constructor(session: Session) {
    this.#session = session;
  }

  async remove(table: Table, ids: readonly number[]): Promise<void> {
    this.#count(
      table,
      await this.#session.rows(`DELETE FROM index_${table} WHERE id = ANY ($1) RETURNING length`, ids),
      -1,
    );
  }

  /** Adds those of the vectors that have these ids. */
  async add(table: Table, vectors: Vector[][], ids: ReadonlySet<number>): Promise<void> {
    const insert = `INSERT INTO index_${table} SELECT * FROM json_populate_recordset(NULL::index_${table}, $1)`;
    for (const part of vectors) {
      const wanted = part.filter(({ id }) => ids.has(id));
      await this.#session.rows(insert, JSON.stringify(wanted));
      this.#count(table, wanted, 1);
    }
  }

  /** All writers change the same rows here, and hold them until their commit. So this comes last. */
  async saveTotals(): Promise<void> {
    const update = "UPDATE index_totals SET pages = pages + $2, length = length + $3 WHERE name = $1";
    for (const [table, [pages, length]] of Object.entries(this.#totals))
      if (pages !== 0 || length !== 0) await this.#session.rows(update, table, pages, length);
  }

  #count(table: Table, rows: readonly Partial<Vector>[], sign: 1 | -1): void {
    this.#totals[table][0] += sign * rows.length;
    for (const { length } of rows) this.#totals[table][1] += sign * length!;
  }
}

/** A lexeme may have 2 kB at most. Longer tokens than this are indexed by their hash. */
const MAX_TOKEN_LENGTH = 64;
const ENGLISH = /^[a-z\d]{2,}[a-z]$/;
const STEMS_KEPT = 200_000;

/**
 * This is Snowball, where SQLite has Porter. It gives no stem for a stop word, and phrases need those too, so they stay
 * as they are: "having" does not find "have".
 */
const STEM = `SELECT json_agg(coalesce((ts_lexize('pg_catalog.english_stem', word))[1], word) ORDER BY nth) AS stems
  FROM unnest($1::text[]) WITH ORDINALITY AS given (word, nth)`;

export type Stem = (token: string) => string;

/** PostgreSQL's English stemmer, without its parser, whose idea of a word depends on the server's locale. */
export class Stemmer {
  readonly #session: Session;
  #known = new Map<string, string>();

  constructor(session: Session) {
    this.#session = session;
  }

  /** A function that knows the stems of these tokens, after one round trip at most. */
  async learn(texts: readonly (readonly string[])[]): Promise<Stem> {
    if (this.#known.size > STEMS_KEPT) this.#known = new Map();
    const known = this.#known;
    const unknown = new Set<string>();
    for (const tokens of texts) {
      for (const token of tokens) {
        if (!known.has(token) && token.length <= MAX_TOKEN_LENGTH && ENGLISH.test(token)) unknown.add(token);
      }
    }
    if (unknown.size > 0) {
      const words = [...unknown];
      const [row] = await this.#session.rows(STEM, words);
      for (const [at, word] of words.entries()) known.set(word, row!.stems[at]);
    }
    return (token) => known.get(token) ?? (token.length > MAX_TOKEN_LENGTH ? `#${fingerprintOf(token)}` : token);
  }
}
