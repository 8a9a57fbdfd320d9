import { createRequire } from "node:module";
import BetterSqlite3 from "better-sqlite3";
import { errorCode, InputError, StorageError } from "../../model/errors.js";
import { VERSION } from "../../model/package.js";

export type Database = BetterSqlite3.Database;
export type Statement = BetterSqlite3.Statement;

/** A higher number is damage, and no later release's. */
const MAX_FORMAT = 999;

export function openDatabase(file: string, options: BetterSqlite3.Options = {}): Database {
  const usesUri = process.env.SQLITE_USE_URI;
  try {
    // The command's bundle holds the driver's JavaScript, which could not find its native half from there.
    const nativeBinding = createRequire(import.meta.url).resolve("better-sqlite3/build/Release/better_sqlite3.node");
    // The driver reads this once, as it loads. Only a URI can say that a database is to be read without locks.
    process.env.SQLITE_USE_URI = "1";
    const database = new BetterSqlite3(file, { ...options, nativeBinding });
    // On macOS a plain fsync leaves the data in the drive's cache.
    database.pragma("fullfsync = ON");
    return database;
  } catch (error) {
    if (!/^(MODULE_NOT_FOUND|ERR_DLOPEN_FAILED)$/.test(errorCode(error))) throw error;
    throw new StorageError(
      "SQLite's native module is missing or was built for another Node.js. Run `npm rebuild better-sqlite3` " +
        "where dragline is installed, with its install script allowed (it needs python3, make and a C++ compiler " +
        "if no prebuilt binary can be downloaded).",
      { cause: error },
    );
  } finally {
    if (usesUri === undefined) delete process.env.SQLITE_USE_URI;
    else process.env.SQLITE_USE_URI = usesUri;
  }
}

/**
 * Brings a database to the last format. `migrations[n]` turns format n into n + 1, and is never edited once
 * released. Each runs in one transaction with its version number, so a kill leaves one format or the other.
 */
export function migrate(database: Database, migrations: readonly string[]): void {
  const format = (): number => database.pragma("user_version", { simple: true }) as number;
  if (format() < 0 || format() > MAX_FORMAT)
    throw new BetterSqlite3.SqliteError(`its header names the format ${format()}`, "SQLITE_CORRUPT");
  if (format() > migrations.length) {
    throw new StorageError(
      `${database.name} is in format ${format()}, and dragline ${VERSION} reads formats up to ` +
        `${migrations.length}. Upgrade dragline to open it.`,
    );
  }
  if (format() === 0) {
    // One statement, since another process may be making the first tables just now.
    if (database.prepare("SELECT 1 FROM sqlite_schema, pragma_user_version WHERE user_version = 0").get()) {
      throw new InputError(`${database.name} is another program's database. Name a new or empty folder with --dir.`);
    }
    database.pragma("journal_mode = WAL");
  }
  const step = database.transaction(() => {
    // Another process may have taken this step while this one waited for the lock.
    const from = format();
    if (from >= migrations.length) return;
    database.exec(migrations[from]!);
    database.pragma(`user_version = ${from + 1}`);
  });
  while (format() < migrations.length) step.immediate();
}

/** Prepares each statement once, when it is first used. */
export function statementCache(database: Database): (sql: string) => Statement {
  const statements = new Map<string, Statement>();
  return (sql) => {
    let statement = statements.get(sql);
    if (!statement) {
      statement = database.prepare(sql);
      statements.set(sql, statement);
    }
    return statement;
  };
}

/**
 * A query as PostgreSQL takes it, and its values, for SQLite. There `$1` is the parameter with the name "1", and a list
 * is JSON.
 */
export function fromPostgres(query: string, values: readonly unknown[]): [query: string, parameters: object] {
  return [
    query.replace(/= ANY \((\$\d)\)/g, "IN (SELECT value FROM json_each($1))"),
    Object.fromEntries(values.map((value, at) => [at + 1, Array.isArray(value) ? JSON.stringify(value) : value])),
  ];
}
