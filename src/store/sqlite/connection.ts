import { randomUUID } from "node:crypto";
import { accessSync, chmodSync, constants, copyFileSync, existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { getEnvironmentData, isMainThread, setEnvironmentData } from "node:worker_threads";
import { DamageError, errorCode, errorMessage, repairAdvice, StorageError } from "../../model/errors.js";
import { removeAtExit } from "../../threads/exit.js";
import type { Queries } from "../listings.js";
import type { Row } from "../rows.js";
import { type Database, fromPostgres, migrate, openDatabase, type Statement, statementCache } from "./database.js";
import { MIGRATIONS } from "./migrations.js";

const PRIVATE_FOLDER = "dragline private folder";
// All threads of a process share one.
if (!getEnvironmentData(PRIVATE_FOLDER)) setEnvironmentData(PRIVATE_FOLDER, join(tmpdir(), `dragline-${randomUUID()}`));

/** A temporary folder for what belongs beside a crawl that cannot be written. It is removed when the process ends. */
export function privateFolder(): string {
  const path = getEnvironmentData(PRIVATE_FOLDER) as string;
  if (isMainThread) removeAtExit(path);
  return path;
}

/** SQLite writes beside a database even to read it. */
export function isWritable(file: string): boolean {
  try {
    for (const path of [dirname(file), file].filter(existsSync)) accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Opens a database in its last format. One that cannot be written is left exactly as it is. */
export function openMigrated(
  file: string,
  migrations: readonly string[],
  prepare = (_: Database): void => {},
): Database {
  const database = isWritable(file) ? openDatabase(file) : (openInPlace(file, migrations) ?? openCopy(file));
  try {
    prepare(database);
    migrate(database, migrations);
    if (!isWritable(file)) database.pragma("query_only = ON");
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** Undefined if it would have to be written first. Without a log nobody has it open, and it can be read without locks. */
function openInPlace(file: string, migrations: readonly string[]): Database | undefined {
  let database: Database | undefined;
  try {
    const name = existsSync(`${file}-wal`) ? file : `${pathToFileURL(file)}?immutable=1`;
    database = openDatabase(name, { readonly: true });
    if ((database.pragma("user_version", { simple: true }) as number) >= migrations.length) return database;
  } catch {
    // The copy shows any error that is not about permissions.
  }
  database?.close();
  return undefined;
}

function openCopy(file: string): Database {
  mkdirSync(privateFolder(), { recursive: true, mode: 0o700 });
  const copy = join(privateFolder(), `${randomUUID()}.db`);
  for (const suffix of existsSync(`${file}-wal`) ? ["", "-wal"] : [""]) {
    copyFileSync(file + suffix, copy + suffix, constants.COPYFILE_FICLONE);
    chmodSync(copy + suffix, 0o600);
  }
  const database = openDatabase(copy);
  const close = database.close.bind(database);
  database.close = () => {
    close();
    rmSync(copy, { force: true });
    return database;
  };
  return database;
}

/** Differs once a file has been replaced or written. */
export function stampOf(file: string): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats && `${stats.dev} ${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}

export function isDamage(error: unknown): boolean {
  // For a garbled schema number in the header SQLite gives only its general code, so that one is known by its text.
  return /^SQLITE_(CORRUPT|NOTADB)/.test(errorCode(error)) || errorMessage(error) === "unsupported file format";
}

/** What SQLite finds wrong with the structure of a crawl's database. Only the longer check covers its indexes. */
export function damageIn(file: string, check: "quick_check" | "integrity_check"): string[] {
  const database = openMigrated(file, MIGRATIONS);
  try {
    const findings = database.prepare(`PRAGMA ${check}(10)`).pluck().all() as string[];
    return findings.filter((finding) => finding !== "ok");
  } finally {
    database.close();
  }
}

export function damagedDatabase(file: string, cause: unknown): DamageError {
  return new DamageError(`${file} is damaged (${errorMessage(cause)}). ${repairAdvice(dirname(file))}`, { cause });
}

/** While any connection is open, SQLite remembers the file's size, and takes a larger one that is copied over it for damaged. */
const IDLE_MS = 2000;

/** A connection to a crawl's database. */
export class Connection {
  database!: Database;
  readonly #file: string;
  #follows: boolean;
  #statement!: (text: string) => Statement;
  #stamp: string | undefined;
  #idle: NodeJS.Timeout | undefined;

  /** `follows`: it moves on to whatever file is at that path, as after a restore. Then no transaction may span two calls. */
  constructor(file: string, follows: boolean) {
    this.#file = file;
    this.#follows = follows;
    this.#open();
  }

  readonly sql = (text: string): Statement => {
    if (this.#follows && this.#stamp !== this.#currentStamp) this.#reopen();
    this.#idle?.refresh();
    return this.#statement(text);
  };

  rows(query: string, ...parameters: unknown[]): Row[] {
    try {
      return this.sql(query).all(...parameters) as Row[];
    } catch (error) {
      if (!isDamage(error)) throw error;
      if (this.#follows) this.release();
      throw damagedDatabase(this.#file, error);
    }
  }

  async select(query: string, ...values: unknown[]): Promise<Row[]> {
    return this.rows(...fromPostgres(query, values));
  }

  /** Lets go of the file until the next statement. */
  release(): void {
    clearTimeout(this.#idle);
    this.database.close();
    this.#stamp = undefined;
  }

  close(): void {
    this.#follows = false;
    this.release();
  }

  /** A log that appears is that of a writer, which a connection without locks would not see. */
  get #currentStamp(): string {
    return `${stampOf(this.#file)} ${this.database.readonly && existsSync(`${this.#file}-wal`)}`;
  }

  #open(): void {
    this.database = openMigrated(this.#file, MIGRATIONS);
    this.#statement = statementCache(this.database);
    this.#stamp = this.#currentStamp;
    if (this.#follows && isWritable(this.#file)) this.#idle = setTimeout(() => this.release(), IDLE_MS).unref();
  }

  #reopen(): void {
    this.release();
    // Opening it would make a new database, perhaps under the hands of whoever is putting one there.
    if (!statSync(this.#file, { throwIfNoEntry: false })?.size)
      throw new StorageError(`${this.#file} was removed while it was being read. Run the command again.`);
    this.#open();
  }
}

export function sqliteQueries(file: string): Queries {
  const connection = new Connection(file, true);
  return { rows: (query, ...values) => connection.select(query, ...values), close: async () => connection.close() };
}
