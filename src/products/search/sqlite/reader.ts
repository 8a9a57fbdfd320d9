import { Semaphore } from "../../../model/semaphore.js";
import type { Row } from "../../../store/rows.js";
import { openMigrated } from "../../../store/sqlite/connection.js";
import { type Database, fromPostgres, type Statement, statementCache } from "../../../store/sqlite/database.js";
import { findMatches } from "../matcher.js";
import type { Query } from "../query.js";
import { IndexReader } from "../reader.js";
import { type AnchorCount, HOLDERS_PER_SHINGLE } from "../rows.js";
import type { Match, Referrer } from "../search-index.js";
import { SqliteFullText, shingleToken } from "./full-text.js";
import { INDEX_MIGRATIONS } from "./schema.js";

const SELECT_ANCHORS = `
  WITH RECURSIVE names (name) AS (VALUES (?) UNION SELECT fingerprint FROM pages JOIN names ON alias = name)
  SELECT text, sum(count) AS count FROM names CROSS JOIN anchors ON target = name
  GROUP BY text ORDER BY 2 DESC, text`;
/** The same for a page that has no alias, as most do, without the temporary tables. */
const SELECT_OWN_ANCHORS = "SELECT text, count FROM anchors WHERE target = ? ORDER BY count DESC, text";

export class SqliteIndexReader extends IndexReader {
  /** The patch leaves out what is null. */
  protected readonly about =
    "json_patch('{}', json_object('title', title, 'language', language, 'kind', kind, 'usage', json(usage), 'error', error))";
  protected readonly boilerplateJson = "furniture";
  protected readonly database: Database;
  protected readonly sql: (text: string) => Statement;
  readonly #matching = new Semaphore(1);

  constructor(file: string) {
    super();
    // For a new file. A document takes a few kB, and with the usual 4 kB would leave a third of its page empty.
    this.database = openMigrated(file, INDEX_MIGRATIONS, (database) => void database.pragma("page_size = 16384"));
    this.sql = statementCache(this.database);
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
        return await findMatches(new SqliteFullText(this.sql), query, wanted);
      } finally {
        if (this.database.inTransaction) this.sql("COMMIT").run();
      }
    });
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

  async referrers(fingerprint: number, after: number, limit: number): Promise<Referrer[]> {
    const query = `SELECT fingerprint, id AS cursor FROM pages
      WHERE id IN (SELECT rowid FROM links WHERE links MATCH ? AND rowid > ? ORDER BY rowid LIMIT ?) ORDER BY id`;
    return this.sql(query).all(`"${fingerprint}"`, BigInt(after), limit) as Referrer[];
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

  /** The tables have no prefix here. */
  protected async select(query: string, ...values: unknown[]): Promise<Row[]> {
    return this.rows(...fromPostgres(query.replaceAll("index_", ""), values));
  }

  protected async anchorsTo(fingerprints: number[], limit: number): Promise<Map<number, AnchorCount[]>> {
    const queryFor = (page: number): string =>
      `${this.sql("SELECT 1 FROM pages WHERE alias = ?").get(page) ? SELECT_ANCHORS : SELECT_OWN_ANCHORS} LIMIT ${limit}`;
    return new Map(fingerprints.map((page) => [page, this.rows(queryFor(page), page) as AnchorCount[]]));
  }
}
