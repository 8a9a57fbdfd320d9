import { type Database, openDatabase, type Statement, statementCache } from "./database.js";

const ROWS_PER_READ = 256;

/** The working tables of one report or export. SQLite keeps them in a temporary file that no crash leaves behind. */
export class Scratch {
  readonly sql: (text: string) => Statement;
  readonly #database: Database;

  constructor() {
    this.#database = openDatabase("");
    this.sql = statementCache(this.#database);
    // One transaction that is never committed: pages go to the file only when the cache is full.
    this.exec("PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE; PRAGMA cache_size = -16000; BEGIN");
  }

  exec(statements: string): void {
    this.#database.exec(statements);
  }

  /** A table's rows in the order of their insertion, those added meanwhile too. No cursor stays open. */
  *batches<Row>(table: string, size = ROWS_PER_READ): Iterable<Row[]> {
    const query = this.sql(`SELECT rowid AS seq, * FROM ${table} WHERE rowid > ? ORDER BY rowid LIMIT ?`);
    for (let after = 0; ; ) {
      const rows = query.all(after, size) as (Row & { seq: number })[];
      if (rows.length === 0) return;
      after = rows.at(-1)!.seq;
      yield rows;
    }
  }

  close(): void {
    this.#database.close();
  }
}
