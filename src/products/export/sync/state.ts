import { mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { errorCode, errorMessage, InputError, StorageError } from "../../../model/errors.js";
import { isDamage } from "../../../store/sqlite/connection.js";
import { type Database, openDatabase, type Statement, statementCache } from "../../../store/sqlite/database.js";

/** "drsy", in the header of each such file. */
const APPLICATION_ID = 0x64727379;
const FORMAT = 1;
/** The stamp of a page that an earlier crawl had, until the present one has its content. */
export const INHERITED = 0;

const SCHEMA = `
  CREATE TABLE progress (value TEXT NOT NULL);
  INSERT INTO progress VALUES ('{"watermark":0}');
  -- Each page that the index holds, also one that gives no row. A page is due while its rows may be out of date.
  CREATE TABLE pages (
    fingerprint INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    site INTEGER NOT NULL,
    media INTEGER NOT NULL,
    stamp INTEGER, -- null once it is left out
    due INTEGER NOT NULL
  );
  CREATE INDEX pages_by_site ON pages (site);
  CREATE INDEX pages_of_media ON pages (fingerprint) WHERE media;
  CREATE INDEX pages_due ON pages (fingerprint) WHERE due;
  CREATE TABLE sites (id INTEGER PRIMARY KEY, origin TEXT NOT NULL, theme TEXT NOT NULL, stamp INTEGER);
  -- What the store holds. A row is unsure from before its step is given out until all steps have been taken.
  CREATE TABLE rows (page INTEGER, id TEXT, hash TEXT, unsure INTEGER NOT NULL, PRIMARY KEY (page, id)) WITHOUT ROWID;
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT};`;

/** How far the pages have been marked, and by what. */
export interface Progress {
  /** The last revision that was looked at. */
  watermark: number;
  /** A visit that only this crawl has, and no backup from before it. */
  witness?: { key: string; fetchedAt: number };
  /** All beside the pages that the rows depend on. */
  recipe?: string;
}

/**
 * The file that remembers what a store has been given. It is locked while it is open, and what has not been saved is
 * lost when it is closed.
 */
export class SyncState {
  readonly #database: Database;
  readonly #sql: (text: string) => Statement;

  constructor(path: string) {
    mkdirSync(dirname(path), { recursive: true });
    // An absolute path is never taken for a URI, or for a database in memory.
    this.#database = openDatabase(resolve(path), { timeout: 0 });
    this.#sql = statementCache(this.#database);
    try {
      this.#database.exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
      const header = (name: string): number => this.#database.pragma(name, { simple: true }) as number;
      if (header("schema_version") === 0) this.#database.exec(SCHEMA);
      if (header("application_id") !== APPLICATION_ID) throw notOurs(path);
      if (header("user_version") !== FORMAT)
        throw new StorageError(`${path} was written by a newer dragline. Upgrade dragline to go on with it.`);
      this.#database.exec("CREATE TEMP TABLE wanted (page INTEGER, id TEXT, PRIMARY KEY (page, id)) WITHOUT ROWID");
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get progress(): Progress {
    return JSON.parse(this.all<{ value: string }>("SELECT value FROM progress")[0]!.value);
  }

  set progress(progress: Progress) {
    this.run("UPDATE progress SET value = ?", JSON.stringify(progress));
  }

  /** Returns how many rows it changed. */
  run(statement: string, ...values: unknown[]): number {
    return this.#sql(statement).run(...values).changes;
  }

  all<Row>(query: string, ...values: unknown[]): Row[] {
    return this.#sql(query).all(...values) as Row[];
  }

  /** `query` selects a `cursor`, and gives some of the rows after the cursor `?`, in order. */
  *batches<Row>(query: string): Iterable<(Row & { cursor: number })[]> {
    const after = (cursor: number): (Row & { cursor: number })[] => this.all(query, cursor);
    for (let rows = after(-1); rows.length > 0; rows = after(rows.at(-1)!.cursor)) yield rows;
  }

  save(): void {
    this.#database.exec("COMMIT; BEGIN EXCLUSIVE");
  }

  close(): void {
    this.#database.close();
  }
}

function notOurs(path: string): InputError {
  return new InputError(
    `${path} was not written by --sync, and is left as it is. Name a new file, or the one that was.`,
  );
}

/** Turns an error of the file into one that says what to do. Others pass through. */
export function explainState(error: unknown, path: string): unknown {
  const code = errorCode(error);
  if (code === "SQLITE_NOTADB") return notOurs(path);
  if (code === "SQLITE_BUSY") return new StorageError(`Another export is using ${path}. Wait for it to finish.`);
  if (isDamage(error)) {
    const fix = "Remove it and empty your store: the next export then gives every row again.";
    return new StorageError(`${path} is damaged (${errorMessage(error)}). ${fix}`, { cause: error });
  }
  if (/^(SQLITE_(FULL|IOERR)|ENOSPC)/.test(code))
    return new StorageError(`Cannot write ${path} (${code}). Free some space, and export again.`, { cause: error });
  if (!/^(SQLITE_(CANTOPEN|READONLY)|EACCES|EPERM|EROFS|ENOTDIR|EEXIST|ENAMETOOLONG)/.test(code)) return error;
  return new InputError(`Cannot write ${path} (${code}). Give --sync a file that you may write to.`);
}
