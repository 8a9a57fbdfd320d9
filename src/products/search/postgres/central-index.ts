import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Semaphore } from "../../../model/semaphore.js";
import { type Database, inTransaction, type Session } from "../../../store/postgres/database.js";
import { IndexHome, type IndexLock, type IndexReader, type IndexWriter } from "../search-index.js";
import { PostgresIndexReader } from "./reader.js";
import { INDEX_MIGRATIONS, preferIndexes } from "./schema.js";

const PART = "index";

/** What a crash of the server takes back is indexed again. The default compression would take most of the time. */
const WRITER_SETTINGS = `${preferIndexes("SESSION")} SET synchronous_commit = off;
  SELECT set_config(name, 'lz4', false) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)`;

/** The index of a cluster's crawl, in that crawl's database. The caller closes the database. */
export class CentralIndex extends IndexHome {
  readonly scratch = join(tmpdir(), `dragline-${randomUUID()}.edges`);
  readonly #database: Database;
  #reader: IndexReader | undefined;

  constructor(database: Database) {
    super();
    this.#database = database;
  }

  async exists(): Promise<boolean> {
    return this.#reader !== undefined || (await this.#database.format(PART)) > 0;
  }

  async reader(): Promise<IndexReader> {
    if (!this.#reader) await this.#database.migrate(PART, INDEX_MIGRATIONS);
    this.#reader ??= new PostgresIndexReader(this.#database);
    return this.#reader;
  }

  async tryLock(): Promise<IndexLock | undefined> {
    const lock = await this.#database.tryLock("dragline index");
    if (!lock) return undefined;
    // One connection takes one statement at a time.
    const statements = new Semaphore(1);
    const session: Session = { rows: (...statement) => statements.take(() => lock.session.rows(...statement)) };
    return { writer: () => this.#writer(session), remove: () => this.#remove(session), release: lock.release };
  }

  /** The database explains its own errors. */
  explain(error: unknown): unknown {
    return error;
  }

  async close(): Promise<void> {
    this.#reader = undefined;
  }

  async #writer(session: Session): Promise<IndexWriter> {
    const { PostgresIndexWriter } = await import("./writer.js");
    await this.#database.migrate(PART, INDEX_MIGRATIONS);
    await session.rows(WRITER_SETTINGS);
    return new PostgresIndexWriter(session);
  }

  /** Empty tables take the place of the old ones in one transaction, so that other readers always find some. */
  async #remove(session: Session): Promise<void> {
    if (!(await this.exists())) return;
    await inTransaction(session, async () => {
      const [tables] = await session.rows(`SELECT string_agg(quote_ident(tablename), ', ') AS names
        FROM pg_tables WHERE schemaname = 'dragline' AND starts_with(tablename, 'index_')`);
      if (tables!.names) await session.rows(`DROP TABLE ${tables!.names}`);
      for (const step of INDEX_MIGRATIONS) await session.rows(step);
      await session.rows("UPDATE formats SET format = $2 WHERE part = $1", PART, INDEX_MIGRATIONS.length);
    });
  }
}
