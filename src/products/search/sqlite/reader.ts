import { Semaphore } from "../../../model/semaphore.js";
import type { Row } from "../../../store/rows.js";
import { openMigrated } from "../../../store/sqlite/connection.js";
import { type Database, type Statement, statementCache } from "../../../store/sqlite/database.js";
import { Matcher } from "../matcher.js";
import type { Query } from "../query.js";
import {
  type AnchorCount,
  DOCUMENTS_PER_READ,
  type DocumentRow,
  HOLDERS_PER_SHINGLE,
  hasCaptions,
  MAX_CAPTIONS,
  toDocument,
} from "../rows.js";
import type { IndexedDocument, IndexReader, IndexState, Match, Referrer, Source } from "../search-index.js";
import { SqliteFullText, shingleToken } from "./full-text.js";
import { INDEX_MIGRATIONS } from "./schema.js";

const SELECT_DOCUMENTS = `
  SELECT id, fingerprint, fetched_at, source, rank, title, language, usage, error, quotable, text, details
  FROM documents JOIN pages USING (id) LEFT JOIN ranks USING (id)`;

/** The commonest texts of the links to a page, and to all that redirects to it or copies it. */
const SELECT_ANCHORS = `
  WITH RECURSIVE names (name) AS (VALUES (?) UNION SELECT fingerprint FROM pages JOIN names ON alias = name)
  SELECT text, sum(count) AS count FROM names CROSS JOIN anchors ON target = name
  GROUP BY text ORDER BY 2 DESC, text LIMIT ?`;

export function targetToken(fingerprint: number): string {
  return String(fingerprint);
}

export class SqliteIndexReader implements IndexReader {
  protected readonly database: Database;
  protected readonly sql: (text: string) => Statement;
  readonly #matching = new Semaphore(1);

  constructor(file: string) {
    // For a new file. A document takes a few kB, and with the usual 4 kB would leave a third of its page empty.
    this.database = openMigrated(file, INDEX_MIGRATIONS, (database) => void database.pragma("page_size = 16384"));
    this.sql = statementCache(this.database);
  }

  async state(): Promise<IndexState> {
    const query = `SELECT watermark, ranked, revised_since_ranking AS revisedSinceRanking,
      (SELECT count(*) FROM unread) AS unread, EXISTS (SELECT 1 FROM unlabelled) AS unlabelled FROM progress`;
    const state = this.sql(query).get() as IndexState;
    return { ...state, unlabelled: Boolean(state.unlabelled) };
  }

  async countDocuments(): Promise<number> {
    // The full-text table's own list of rows is a hundredth the size of `documents`.
    return this.rows("SELECT count(*) AS count FROM contents_docsize")[0]!.count;
  }

  /** Queries run one at a time, since each is one transaction. */
  match(query: Query, wanted: number): Promise<Match[]> {
    return this.#matching.take(async () => {
      this.sql("BEGIN").run();
      try {
        return await new Matcher(new SqliteFullText(this.sql), query, wanted).matches();
      } finally {
        if (this.database.inTransaction) this.sql("COMMIT").run();
      }
    });
  }

  async document(fingerprint: number): Promise<IndexedDocument | undefined> {
    const [row] = this.rows(`${SELECT_DOCUMENTS} WHERE fingerprint = ?`, fingerprint);
    return row && this.#toDocument(row);
  }

  async *documents(): AsyncIterable<IndexedDocument[]> {
    for (const rows of this.batches(`${SELECT_DOCUMENTS} WHERE id > ? ORDER BY id LIMIT ${DOCUMENTS_PER_READ}`)) {
      yield rows.map((row) => this.#toDocument(row));
    }
  }

  async holders(shingles: readonly number[], limit: number): Promise<number[]> {
    const lookUp = this.sql(`SELECT rowid FROM shingles WHERE shingles MATCH ? LIMIT ${HOLDERS_PER_SHINGLE}`).pluck();
    const counts = new Map<number, number>();
    this.database.transaction(() => {
      // In sorted order, one lookup finds the pages that the last one read.
      for (const token of shingles.map(shingleToken).sort()) {
        for (const id of lookUp.all(`"${token}"`) as number[]) counts.set(id, (counts.get(id) ?? 0) + 1);
      }
    })();
    const best = [...counts].sort((a, b) => b[1] - a[1]).slice(0, limit);
    return best.map(([id]) => this.rows("SELECT fingerprint FROM pages WHERE id = ?", id)[0]!.fingerprint);
  }

  async duplicatesOf(fingerprint: number): Promise<string[]> {
    const query = "SELECT duplicate_url FROM pages WHERE alias = ? AND duplicate_url IS NOT NULL";
    return this.rows(query, fingerprint).map((row) => row.duplicate_url);
  }

  async referrers(fingerprint: number, after: number, limit: number): Promise<Referrer[]> {
    const query = `SELECT fingerprint, id AS place FROM pages
      WHERE id IN (SELECT rowid FROM links WHERE links MATCH ? AND rowid > ? ORDER BY rowid LIMIT ?) ORDER BY id`;
    return this.sql(query).all(`"${targetToken(fingerprint)}"`, BigInt(after), limit) as Referrer[];
  }

  async ranks(fingerprints: readonly number[]): Promise<Map<number, number>> {
    const query = `SELECT fingerprint, rank FROM pages JOIN ranks USING (id)
      WHERE fingerprint IN (SELECT value FROM json_each(?))`;
    return new Map(this.rows(query, JSON.stringify(fingerprints)).map((row) => [row.fingerprint, row.rank]));
  }

  /** Writes the index as it is now to a new file. */
  copyTo(file: string): void {
    this.database.pragma("query_only = OFF");
    this.database.prepare("VACUUM INTO ?").run(file);
  }

  async close(): Promise<void> {
    await this.#matching.take(async () => this.database.close());
  }

  protected rows(query: string, ...parameters: unknown[]): Row[] {
    return this.sql(query).all(...parameters) as Row[];
  }

  /** Runs a query again and again, with the last `id` that it gave as its parameter, until it gives no more. */
  protected *batches(query: string): Iterable<Row[]> {
    for (let rows = this.rows(query, 0); rows.length > 0; rows = this.rows(query, rows.at(-1)!.id)) yield rows;
  }

  protected anchorsTo(fingerprint: number, limit: number): AnchorCount[] {
    return this.sql(SELECT_ANCHORS).all(fingerprint, limit) as AnchorCount[];
  }

  #toDocument(row: Row): IndexedDocument {
    const source: Source = JSON.parse(row.source);
    const { title, language, usage, error } = row;
    const about = { title, language: language ?? undefined, usage: JSON.parse(usage), error: error ?? undefined };
    const captions = hasCaptions(source) ? this.anchorsTo(row.fingerprint, MAX_CAPTIONS) : [];
    return toDocument(row as DocumentRow, source, about, captions);
  }
}
