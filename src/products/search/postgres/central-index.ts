import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Database } from "../../../store/postgres/database.js";
import { type DealtJob, IndexHome, type IndexLock, type IndexReader, type IndexWriter } from "../search-index.js";
import type { Tickets } from "./dealer.js";
import { PostgresIndexReader } from "./reader.js";
import { INDEX_MIGRATIONS } from "./schema.js";
import { Stemmer } from "./text-rows.js";

const PART = "index";
const REPORT = "INSERT INTO index_reports SELECT turn, $2, $3 FROM index_turns WHERE turn = $1";

/** The index of a cluster's crawl, in that crawl's database. */
export class CentralIndex extends IndexHome {
  readonly scratch = join(tmpdir(), `dragline-${randomUUID()}`);
  readonly #database: Database;
  readonly #stemmer: Stemmer;
  readonly #tickets: Tickets | undefined;
  #reader: IndexReader | undefined;

  /** The database must have `INDEX_TUNING`, and the caller closes it. Without `tickets` it neither helps nor is helped. */
  constructor(database: Database, tickets?: Tickets) {
    super();
    this.#database = database;
    this.#stemmer = new Stemmer(database);
    this.#tickets = tickets;
  }

  async exists(): Promise<boolean> {
    return this.#reader !== undefined || (await this.#database.format(PART)) > 0;
  }

  async reader(): Promise<IndexReader> {
    if (!this.#reader) await this.#database.migrate(PART, INDEX_MIGRATIONS);
    this.#reader ??= new PostgresIndexReader(this.#database, this.#stemmer);
    return this.#reader;
  }

  async tryLock(): Promise<IndexLock | undefined> {
    const lock = await this.#database.tryLock("dragline index");
    return lock && { writer: () => this.#writer(), remove: () => this.#remove(), release: lock.release };
  }

  override async takeJob(): Promise<DealtJob | undefined> {
    for (let ticket = await this.#tickets?.take(); ticket; ticket = await this.#tickets!.take()) {
      const { turn, number, job } = ticket;
      await this.reader();
      if ((await this.#database.rows("SELECT FROM index_turns WHERE turn = $1", turn)).length === 0) continue;
      const { PostgresIndexWriter } = await import("./writer.js");
      return {
        job,
        index: new PostgresIndexWriter(this.#database, this.#stemmer, turn),
        report: async (outcome) => void (await this.#database.rows(REPORT, turn, number, JSON.stringify(outcome))),
      };
    }
    return undefined;
  }

  /** The database explains its own errors. */
  explain(error: unknown): unknown {
    return error;
  }

  async close(): Promise<void> {
    this.#reader = undefined;
    await this.#tickets?.close();
  }

  async #writer(): Promise<IndexWriter> {
    const { Dealer } = await import("./dealer.js");
    await this.#database.migrate(PART, INDEX_MIGRATIONS);
    return Dealer.begin(this.#database, this.#stemmer, this.#tickets);
  }

  /** Empty tables take the place of the old ones in one transaction, so that other readers always find some. */
  async #remove(): Promise<void> {
    if (!(await this.exists())) return;
    await this.#database.transaction(async (session) => {
      // Writers take `index_turns` first, and so this must.
      const [tables] = await session.rows(`
        SELECT string_agg(quote_ident(tablename), ', ' ORDER BY tablename <> 'index_turns') AS names
        FROM pg_tables WHERE schemaname = 'dragline' AND starts_with(tablename, 'index_')`);
      if (tables!.names) await session.rows(`DROP TABLE ${tables!.names}`);
      for (const step of INDEX_MIGRATIONS) await session.rows(step);
      await session.rows("UPDATE formats SET format = $2 WHERE part = $1", PART, INDEX_MIGRATIONS.length);
    });
  }
}
