import { hostname } from "node:os";
import pg from "pg";
import { DraglineError, errorCode, errorMessage, InputError, OutageError, StorageError } from "../../model/errors.js";
import { fingerprintOf } from "../../model/hash.js";
import { VERSION } from "../../model/package.js";
import { parseDatabaseAddress } from "../../url/service-address.js";
import type { Row } from "../rows.js";
import { applying, queryAfter } from "./pooler.js";
import { waysToConnect } from "./tls.js";

export type { Row };

export interface Session {
  /**
   * A statement with parameters is prepared once for each direct connection. One without may be several.
   * Through a pooler each is part of a transaction, and no setting or temporary table may outlast that.
   */
  rows(query: string, ...parameters: unknown[]): Promise<Row[]>;
}

/** The server knows each connection by these two. */
export const APPLICATION = "dragline";
export const PROCESS_NAME = `${hostname()}:${process.pid}`;

const CONNECT_MS = 10_000;
const MIGRATION_LOCK = fingerprintOf("dragline migration");

/** Lost connections, a server that is starting, stopping or out of resources, and transactions that it has ended. */
const OUTAGE_CODE = /^(08|53300|57P|25P03|40P01|40001|E(CONN|PIPE|TIMEDOUT|HOST|NET|AI_AGAIN|NOTFOUND))/;

const NO_TLS = "The server does not support SSL connections";
const NO_PASSWORD = /^SASL: .*client password must be .*/;

/** The driver's own errors have nothing but their text, and PgBouncer's all have one code. */
const CODES: [text: RegExp, code: string][] = [
  [/^SASL|authentication failed|^no such user|login rejected/, "28000"],
  [/^no such database/, "3D000"],
  [/SSL connections$|^SSL required/, "ERR_TLS"],
  [/^unsupported (options )?startup parameter/, "POOLER_PARAMETER"],
  [/statement pooling mode/, "POOLER_MODE"],
  [/connection (terminated|error)|timeout/i, "08006"],
];

const ADVICE: [RegExp, string][] = [
  [/^28/, "Check the name and the password in --db, and its sslmode; $PGPASSWORD can hold the password."],
  [/^3D000/, "Create that database first, for example with createdb."],
  [
    /^42501/,
    "The role needs the right to create a schema in that database, or else one that an administrator has made: " +
      "CREATE SCHEMA dragline AUTHORIZATION ROLE.",
  ],
  [/^ERR_(TLS|SSL)|CERT|^UNABLE_TO_|CRL/, "Check sslmode, sslrootcert and sslcert in --db, and the server's TLS."],
  [/^POOLER_PARAMETER/, "Take it out of --db or $PGOPTIONS, and set it with ALTER ROLE."],
  [/^POOLER_MODE/, "Set the pooler's pool_mode to transaction or session."],
];

function codeOf(error: unknown): string {
  const code = errorCode(error);
  if (code && code !== "08P01") return code;
  return CODES.find(([text]) => text.test(errorMessage(error)))?.[1] ?? code;
}

/** PostgreSQL's text cannot hold NUL. */
function withoutNul(value: unknown): unknown {
  if (typeof value === "string") return value.replaceAll("\0", "\ufffd");
  return Array.isArray(value) && typeof value[0] !== "number" ? value.map(withoutNul) : value;
}

/** Fingerprints and times are below 2^53, so a bigint is read as a number. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

/** A pool of connections to the schema `dragline` of one database. Its errors name the server, but no password. */
export class Database implements Session {
  readonly name: string;
  /** Whether a pooler stands before the server. It is known from the first response on. */
  isPooled = false;
  /** One for each way to connect that `sslmode` allows. The one that worked last comes first. */
  #pools: pg.Pool[];
  readonly #settings: readonly string[];
  readonly #clients = new Set<pg.Client>();
  readonly #statements = new Map<string, string>();
  #isGivenUp = false;

  /** `tuning` holds settings of the server, as `NAME=VALUE`, for these connections. */
  constructor(address: string, tuning: readonly string[] = []) {
    const { url, name } = parseDatabaseAddress(address);
    this.name = name;
    this.#settings = ["search_path=dragline", "jit=off", ...tuning];
    const config: pg.PoolConfig = {
      application_name: `${APPLICATION} ${PROCESS_NAME}`,
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
      allowExitOnIdle: true,
      max: 6,
      types,
      onConnect: (client) => this.#greet(client as pg.Client),
    };
    // A broken connection fails its next query, which is where that is dealt with.
    this.#pools = waysToConnect(url).map((way) => new pg.Pool({ ...config, ...way }).on("error", () => {}));
  }

  rows(query: string, ...parameters: unknown[]): Promise<Row[]> {
    return this.#borrow((session) => session.rows(query, ...parameters));
  }

  transaction<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    return this.#borrow((session) => inTransaction(session, work));
  }

  /**
   * A lock that ends with its process at the latest. Undefined if another has it. It is that of an open transaction,
   * since a pooler would pass a session's on to others. The transaction has no snapshot, and so delays no vacuum.
   */
  async tryLock(name: string): Promise<{ release(): Promise<void> } | undefined> {
    const client = await this.#connect();
    const session = this.#sessionOf(client);
    const release = (): Promise<void> =>
      session.rows("ROLLBACK").then(
        () => client.release(),
        () => client.release(true),
      );
    const take = `BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0;
      SELECT pg_try_advisory_xact_lock(${fingerprintOf(name)}) AS held`;
    const [row] = await session.rows(take).catch((error) => {
      client.release(true);
      throw error;
    });
    if (row!.held) return { release };
    await release();
    return undefined;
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
      // IF NOT EXISTS would ask for the right to create a schema even if an administrator has made it.
      const [schema] = await session.rows("SELECT FROM pg_namespace WHERE nspname = 'dragline'");
      if (!schema) await session.rows("CREATE SCHEMA dragline");
      await session.rows("CREATE TABLE IF NOT EXISTS formats (part text PRIMARY KEY, format integer NOT NULL)");
      // Another process may have taken these steps while this one waited for the lock.
      for (const step of migrations.slice(await this.format(part, session))) await session.rows(step);
      const save = "INSERT INTO formats VALUES ($1, $2) ON CONFLICT (part) DO UPDATE SET format = $2";
      await session.rows(save, part, migrations.length);
    });
  }

  /** Fails all queries that are waiting for a response, which a server that is cut off would never give. */
  hangUp(): void {
    for (const client of this.#clients) client.connection.stream.destroy();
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

  async close(): Promise<void> {
    await Promise.all(this.#pools.map((pool) => pool.end()));
  }

  async #borrow<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    const client = await this.#connect();
    try {
      const result = await work(this.#sessionOf(client));
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  async #connect(): Promise<pg.PoolClient> {
    if (this.#isGivenUp) throw this.#explain(new Error("timeout"));
    const refusals: unknown[] = [];
    for (const pool of this.#pools) {
      try {
        const client = await pool.connect();
        if (refusals.length > 0) this.#pools = [pool, ...this.#pools.filter((other) => other !== pool)];
        return client;
      } catch (error) {
        // A server that is away for a moment has not refused TLS.
        if (error instanceof DraglineError || OUTAGE_CODE.test(codeOf(error))) throw this.#explain(error);
        refusals.push(error);
      }
    }
    const telling = refusals.filter((error) => refusals.length === 1 || errorMessage(error) !== NO_TLS);
    const causes = [...new Set(telling.map(errorMessage))].join("; and at a second try, ");
    throw this.#explain(Object.assign(new Error(causes), { code: codeOf(telling[0]) }));
  }

  /**
   * Settings given at login would be refused by a pooler, or dropped without a word. A pooler shows itself by the
   * process id that it makes up, and there they last for this statement alone.
   */
  async #greet(client: pg.Client & { processID?: number }): Promise<void> {
    this.#clients.add(client.on("error", () => {}).on("end", () => this.#clients.delete(client)));
    const isPooled = `pg_backend_pid() <> ${Number(client.processID)}`;
    const silence = setTimeout(() => {
      const cause = "timeout after the login, as when a pooler has no connection to give";
      client.connection.stream.destroy(new Error(cause));
    }, CONNECT_MS);
    const facts = `SELECT ${isPooled} AS pooled, getdatabaseencoding() AS encoding`;
    const result = await client
      .query(`${applying(this.#settings, isPooled)}; ${facts}`)
      .finally(() => clearTimeout(silence));
    const [{ pooled, encoding }] = rowsOf(result) as [Row];
    this.isPooled ||= pooled;
    if (encoding === "UTF8") return;
    throw new InputError(
      `The database ${this.name} has the encoding ${encoding}, and crawled text needs UTF8. Make one with ` +
        "`createdb --encoding UTF8 --template template0 NAME`. pg_dump can bring a crawl over.",
    );
  }

  #sessionOf(client: pg.PoolClient): Session {
    return {
      rows: async (text, ...parameters) => {
        try {
          if (this.#isGivenUp) throw new Error("timeout");
          return rowsOf(await this.#send(client, text, parameters.map(withoutNul)));
        } catch (error) {
          throw this.#explain(error);
        }
      },
    };
  }

  #send(client: pg.PoolClient, text: string, values: unknown[]): Promise<pg.QueryResult> {
    if (!this.isPooled) return client.query(values.length > 0 ? { name: this.#nameOf(text), text, values } : { text });
    if (client.getTransactionStatus() !== "I") return client.query(text, values);
    return queryAfter(applying(this.#settings, "true"), client, text, values);
  }

  #nameOf(statement: string): string {
    if (!this.#statements.has(statement)) this.#statements.set(statement, `s${this.#statements.size}`);
    return this.#statements.get(statement)!;
  }

  #explain(error: unknown): unknown {
    if (error instanceof DraglineError) return error;
    const code = codeOf(error);
    const cause = errorMessage(error).replace(NO_PASSWORD, "it asks for a password, and none was given") || code;
    const advice = ADVICE.find(([codes]) => codes.test(code))?.[1];
    if (advice) return new InputError(`PostgreSQL at ${this.name} refuses: ${cause}. ${advice}`);
    if (code === "25006")
      return new OutageError(
        `PostgreSQL at ${this.name} is read-only (${cause}). Give the primary's address with --db.`,
      );
    if (OUTAGE_CODE.test(code)) {
      return new OutageError(`PostgreSQL at ${this.name} cannot be reached (${cause}). Check --db, and that it runs.`);
    }
    return new StorageError(`PostgreSQL at ${this.name} has failed: ${cause}.`, { cause: error });
  }
}

/** Of several statements, those of the last. */
function rowsOf(result: pg.QueryResult | pg.QueryResult[]): Row[] {
  return (Array.isArray(result) ? result.at(-1)! : result).rows;
}

async function inTransaction<Result>(session: Session, work: (session: Session) => Promise<Result>): Promise<Result> {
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
