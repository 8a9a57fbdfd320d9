import { hostname } from "node:os";
import pg from "pg";
import { DraglineError, errorCode, errorMessage, InputError, OutageError, StorageError } from "../../model/errors.js";
import { fingerprintOf } from "../../model/hash.js";
import { VERSION } from "../../model/package.js";
import { parseDatabaseAddress } from "../../url/service-address.js";
import type { Row } from "../rows.js";

export type { Row };

export interface Session {
  /** A statement with parameters is prepared once for each connection. One without may be several. */
  rows(query: string, ...parameters: unknown[]): Promise<Row[]>;
}

export interface SessionLock {
  /** The connection that holds the lock. What is written through it cannot outlive the lock. */
  session: Session;
  release(): Promise<void>;
}

/** The server knows each connection by these two. */
export const APPLICATION = "dragline";
export const PROCESS_NAME = `${hostname()}:${process.pid}`;

const CONNECT_MS = 10_000;
const MIGRATION_LOCK = fingerprintOf("dragline migration");

/** Lost connections, a server that is starting, stopping or out of resources, and transactions that it has ended. */
const OUTAGE_CODE = /^(08|53300|57P|25P03|25006|40P01|40001|E(CONN|PIPE|TIMEDOUT|HOST|NET|AI_AGAIN|NOTFOUND))/;

const ADVICE: [RegExp, string][] = [
  [/^28/, "Check the name and the password in --db; $PGPASSWORD can hold the password."],
  [/^3D000/, "Create that database first, for example with createdb."],
  [/^42501/, "The role needs the right to create and use the schema `dragline` in that database."],
];

/** The driver's own errors have nothing but their text, so this gives them the code that the server would. */
function codeOf(error: unknown): string {
  const [code, text] = [errorCode(error), errorMessage(error)];
  if (code) return code;
  if (text.startsWith("SASL")) return "28000";
  return /connection (terminated|error)|timeout/i.test(text) ? "08006" : "";
}

/** Fingerprints and times are below 2^53, so a bigint is read as a number. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

/** A pool of connections to the schema `dragline` of one database. Its errors name the server, but no password. */
export class Database implements Session {
  readonly name: string;
  readonly #pool: pg.Pool;
  readonly #clients = new Set<pg.PoolClient>();
  readonly #statements = new Map<string, string>();
  #isGivenUp = false;

  /** `tuning` holds settings of the server, as `NAME=VALUE`, for these connections. */
  constructor(address: string, tuning: readonly string[] = []) {
    const { url, name } = parseDatabaseAddress(address);
    this.name = name;
    // The driver would let options in the address replace ours, and the tables would land in another schema.
    const given = url.searchParams.getAll("options");
    url.searchParams.delete("options");
    const settings = ["search_path=dragline", "jit=off", ...tuning].map((setting) => `-c ${setting}`);
    this.#pool = new pg.Pool({
      connectionString: url.href,
      application_name: `${APPLICATION} ${PROCESS_NAME}`,
      options: [...given, ...settings].join(" "),
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
      allowExitOnIdle: true,
      max: 6,
      types,
    });
    // A broken connection fails its next query, which is where that is dealt with.
    this.#pool.on("error", () => {});
    this.#pool.on("connect", (client) => this.#clients.add(client.on("error", () => {})));
    this.#pool.on("remove", (client) => this.#clients.delete(client));
  }

  rows(query: string, ...parameters: unknown[]): Promise<Row[]> {
    return this.#sessionOf(this.#pool).rows(query, ...parameters);
  }

  async transaction<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    const client = await this.#connect();
    try {
      const result = await inTransaction(this.#sessionOf(client), work);
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  /** A lock that ends with its process at the latest. Undefined if another has it. */
  async tryLock(name: string): Promise<SessionLock | undefined> {
    const client = await this.#connect();
    const session = this.#sessionOf(client);
    let isHeld = false;
    try {
      isHeld = (await session.rows("SELECT pg_try_advisory_lock($1) AS held", fingerprintOf(name)))[0]!.held;
    } finally {
      if (!isHeld) client.release();
    }
    const release = async (): Promise<void> => {
      await session.rows("SELECT pg_advisory_unlock_all()").catch(() => {});
      client.release(true);
    };
    return isHeld ? { session, release } : undefined;
  }

  /** The format of one part of the schema, or 0 if it has not been made. */
  async format(part: string, session: Session = this): Promise<number> {
    const [table] = await session.rows("SELECT to_regclass('dragline.formats') AS name");
    const [row] = table!.name ? await session.rows("SELECT format FROM formats WHERE part = $1", part) : [];
    return row?.format ?? 0;
  }

  /** Brings a part to its last format. `migrations[n]` turns format n into n + 1, and is never edited once released. */
  async migrate(part: string, migrations: readonly string[]): Promise<void> {
    const format = await this.format(part);
    if (format > migrations.length) {
      throw new StorageError(
        `The ${part} in ${this.name} is in format ${format}, and dragline ${VERSION} reads formats up to ` +
          `${migrations.length}. Upgrade dragline to open it.`,
      );
    }
    if (format === migrations.length) return;
    await this.transaction(async (session) => {
      await session.rows("SELECT pg_advisory_xact_lock($1)", MIGRATION_LOCK);
      await session.rows(`CREATE SCHEMA IF NOT EXISTS dragline;
        CREATE TABLE IF NOT EXISTS formats (part text PRIMARY KEY, format integer NOT NULL)`);
      // Another process may have taken these steps while this one waited for the lock.
      for (const step of migrations.slice(await this.format(part, session))) await session.rows(step);
      const save = "INSERT INTO formats VALUES ($1, $2) ON CONFLICT (part) DO UPDATE SET format = $2";
      await session.rows(save, part, migrations.length);
    });
  }

  /** Fails all queries that are waiting for a response, which a server that is cut off would never give. */
  hangUp(): void {
    for (const client of this.#clients) (client as unknown as pg.Client).connection.stream.destroy();
  }

  /** For a process that is told to stop: unless the server answers in time, this and all later queries fail. */
  expectResponse(withinMs: number): void {
    const timer = setTimeout(() => {
      this.#isGivenUp = true;
      this.hangUp();
    }, withinMs).unref();
    const settled = (): void => clearTimeout(timer);
    this.rows("SELECT").then(settled, settled);
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  #connect(): Promise<pg.PoolClient> {
    return this.#pool.connect().catch((error) => Promise.reject(this.#explain(error)));
  }

  #sessionOf(client: pg.Pool | pg.PoolClient): Session {
    return {
      rows: async (text, ...values) => {
        try {
          if (this.#isGivenUp) throw Object.assign(new Error("timeout"), { code: "ETIMEDOUT" });
          const result = await client.query(values.length > 0 ? { name: this.#nameOf(text), text, values } : { text });
          return [result].flat().at(-1)!.rows;
        } catch (error) {
          throw this.#explain(error);
        }
      },
    };
  }

  #nameOf(statement: string): string {
    if (!this.#statements.has(statement)) this.#statements.set(statement, `s${this.#statements.size}`);
    return this.#statements.get(statement)!;
  }

  #explain(error: unknown): unknown {
    if (error instanceof DraglineError) return error;
    const code = codeOf(error);
    const cause = errorMessage(error) || code;
    const advice = ADVICE.find(([codes]) => codes.test(code))?.[1];
    if (advice) return new InputError(`PostgreSQL at ${this.name} refuses: ${cause}. ${advice}`);
    if (OUTAGE_CODE.test(code)) {
      return new OutageError(`PostgreSQL at ${this.name} cannot be reached (${cause}). Check --db, and that it runs.`);
    }
    return new StorageError(`PostgreSQL at ${this.name} has failed: ${cause}.`, { cause: error });
  }
}

export async function inTransaction<Result>(
  session: Session,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  await session.rows("BEGIN");
  try {
    const result = await work(session);
    await session.rows("COMMIT");
    return result;
  } catch (error) {
    await session.rows("ROLLBACK").catch(() => {});
    throw error;
  }
}
