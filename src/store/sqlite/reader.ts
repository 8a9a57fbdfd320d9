import type { Notice } from "../../model/messages.js";
import type { HostRecord, Root, Tally, UrlRecord } from "../../model/records.js";
import type { PageRecord, StoreReader, UrlFilter } from "../../model/store.js";
import { SqlReader } from "../reader.js";
import { type Row, toPageRecord, toRoot, toTally, toUrlRecord, VISIT_SUMMARY_COLUMNS } from "../rows.js";
import { Connection } from "./connection.js";
import type { Database, Statement } from "./database.js";

const SELECT_MARKED = `
  SELECT urls.*, ${VISIT_SUMMARY_COLUMNS}, wanted FROM (
    SELECT value AS wanted, ifnull((SELECT fingerprint FROM marks WHERE mark = value ORDER BY tier), value) AS marked
    FROM json_each(?) LIMIT -1 -- which has each mark looked up once, not once for each tier
  ) CROSS JOIN seen ON seen.fingerprint = marked CROSS JOIN urls ON urls.id = seen.url
  LEFT JOIN visits ON visits.id = urls.visit`;

export class SqliteReader extends SqlReader implements StoreReader {
  protected readonly hasKey = "urls.id IN (SELECT url FROM seen WHERE fingerprint = $1) AND key = $2";
  protected readonly sql: (text: string) => Statement;
  readonly #connection: Connection;

  /** `follows`: see `Connection`. */
  constructor(file: string, follows = true) {
    super();
    this.#connection = new Connection(file, follows);
    this.sql = this.#connection.sql;
  }

  protected get database(): Database {
    return this.#connection.database;
  }

  async tally(): Promise<Tally> {
    const sum = async (name: string): Promise<number> => (await this.value<number>(name)) ?? 0;
    const sums = { duplicates: await sum("duplicates"), bytes: await sum("bytes"), trust: await sum("trust") };
    return toTally(this.rows("SELECT * FROM tallies"), sums);
  }

  async roots(removed = false): Promise<Root[]> {
    return this.rows("SELECT * FROM roots WHERE (source = 'removed') = ? ORDER BY rowid", Number(removed)).map(toRoot);
  }

  async findByFingerprint(fingerprints: readonly number[]): Promise<UrlRecord[]> {
    // SQLite sorts the list, so one batch is one ascending pass over each tier.
    const query = `SELECT urls.* FROM seen CROSS JOIN urls ON id = url
      WHERE seen.fingerprint IN (SELECT value FROM json_each(?))`;
    return this.rows(query, JSON.stringify(fingerprints)).map(toUrlRecord);
  }

  async marked(marks: readonly number[]): Promise<(PageRecord & { mark: number })[]> {
    return this.rows(SELECT_MARKED, JSON.stringify(marks)).map((row) => ({ ...toPageRecord(row), mark: row.wanted }));
  }

  async queued(wanted: readonly { origin: string; limit: number }[]): Promise<UrlRecord[][]> {
    const query =
      "SELECT * FROM urls WHERE in_queue AND origin = ? ORDER BY priority_class DESC, priority DESC, id LIMIT ?";
    return wanted.map(({ origin, limit }) => this.rows(query, origin, limit).map(toUrlRecord));
  }

  async queuedOrigins(after: string, limit: number): Promise<string[]> {
    const origins: string[] = [];
    // One seek for each origin, however long its queue is.
    while (origins.length < limit) {
      const query = "SELECT origin FROM urls WHERE in_queue AND origin > ? ORDER BY origin LIMIT 1";
      const [row] = this.rows(query, origins.at(-1) ?? after);
      if (!row) break;
      origins.push(row.origin);
    }
    return origins;
  }

  async hosts(names: readonly string[]): Promise<HostRecord[]> {
    const query = "SELECT * FROM hosts WHERE name IN (SELECT value FROM json_each(?))";
    return this.rows(query, JSON.stringify(names)).map((row) => ({
      name: row.name,
      pages: row.pages,
      lastRequestAt: row.last_request_at,
      restUntil: row.rest_until,
      robots: JSON.parse(row.robots),
      lessons: JSON.parse(row.lessons) ?? undefined,
    }));
  }

  async post(notices: readonly Notice[]): Promise<void> {
    this.sql("INSERT INTO inbox (letters) VALUES (?)").run(JSON.stringify(notices));
  }

  /** See `Connection`. */
  release(): void {
    this.#connection.release();
  }

  async close(): Promise<void> {
    this.#connection.close();
  }

  protected select(query: string, ...values: unknown[]): Promise<Row[]> {
    return this.#connection.select(query, ...values);
  }

  protected conditionsOf({ host }: UrlFilter): [string, unknown][] {
    return [["(substr(origin, instr(origin, '//') + 2) = ? OR instr(origin, '//' || ? || ':'))", host]];
  }

  protected rows(query: string, ...parameters: unknown[]): Row[] {
    return this.#connection.rows(query, ...parameters);
  }
}
