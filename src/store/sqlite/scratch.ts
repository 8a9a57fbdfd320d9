import type { RunResult } from "better-sqlite3";
import { openDatabase, statementCache } from "./database.js";

const ROWS_PER_READ = 256;

/** The working tables of one report or export. SQLite keeps them in a temporary file that no crash leaves behind. */
export class Scratch {
  readonly #database = openDatabase("");
  readonly sql = statementCache(this.#database);
  #snapshots = 0;

  constructor(schema = "") {
    // One transaction that is never committed: pages go to the file only when the cache is full.
    this.exec("PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE; PRAGMA cache_size = -16000; BEGIN");
    this.exec(schema);
  }

  exec(statements: string): void {
    this.#database.exec(statements);
  }

  run(statement: string, ...values: unknown[]): RunResult {
    return this.sql(statement).run(...values);
  }

  all<Row>(query: string, ...values: unknown[]): Row[] {
    return this.sql(query).all(...values) as Row[];
  }

  /** The first column of the first row. */
  value<Value>(query: string, ...values: unknown[]): Value | undefined {
    const statement = this.sql(query).pluck();
    return (statement.get(...values) as Value | null) ?? undefined;
  }

  /** A table's rows in the order of their insertion, those added meanwhile too. No cursor stays open. */
  *rows<Row>(table: string, condition = "true", size = ROWS_PER_READ): Generator<Row> {
    const query = `SELECT rowid AS seq, * FROM ${table} WHERE rowid > ? AND ${condition} ORDER BY rowid LIMIT ${size}`;
    const after = (seq: number): (Row & { seq: number })[] => this.all(query, seq);
    for (let rows = after(0); rows.length > 0; rows = after(rows.at(-1)!.seq)) yield* rows;
  }

  /** What a query gives now, to be read while its tables change. */
  snapshot<Row>(query: string): Generator<Row> {
    const table = `snapshot_${this.#snapshots++}`;
    this.exec(`CREATE TABLE ${table} AS ${query}`);
    return this.rows(table);
  }

  close(): void {
    this.#database.close();
  }
}
