import type { StoredChange } from "../../model/changes.js";
import { fingerprintOf } from "../../model/hash.js";
import type { Notice } from "../../model/messages.js";
import type { DomainRecord, HostRecord, Root, RunRecord, Tally, UrlRecord, VisitRecord } from "../../model/records.js";
import type { PageRecord, Revision, StoreReader, UrlFilter } from "../../model/store.js";
import {
  type Row,
  selectPages,
  toDomainRecord,
  toPageRecord,
  toRoot,
  toRunRecord,
  toTally,
  toUrlRecord,
  toVisitRecord,
  VISIT_COLUMNS,
  VISIT_SUMMARY_COLUMNS,
} from "../rows.js";
import { Connection } from "./connection.js";
import type { Database, Statement } from "./database.js";

const ROWS_PER_READ = 1000;

const HAS_KEY = "urls.id IN (SELECT url FROM seen WHERE fingerprint = ?) AND key = ?";

const SELECT_MARKED = `
  SELECT urls.*, ${VISIT_SUMMARY_COLUMNS}, wanted FROM (
    SELECT value AS wanted, ifnull((SELECT fingerprint FROM marks WHERE mark = value ORDER BY tier), value) AS marked
    FROM json_each(?) LIMIT -1 -- which has each mark looked up once, not once for each tier
  ) CROSS JOIN seen ON seen.fingerprint = marked CROSS JOIN urls ON urls.id = seen.url
  LEFT JOIN visits ON visits.id = urls.visit`;

const FILTERS: Record<keyof UrlFilter, string> = {
  state: "state = @state",
  reason: "reason = @reason",
  origin: "origin = @origin",
  duplicateOf: "duplicate_of = @duplicateOf",
  flags: "ways & @flags",
  host: "(substr(origin, instr(origin, '//') + 2) = @host OR instr(origin, '//' || @host || ':'))",
};

export class SqliteReader implements StoreReader {
  protected readonly sql: (text: string) => Statement;
  readonly #connection: Connection;

  /** `follows`: see `Connection`. */
  constructor(file: string, follows = true) {
    this.#connection = new Connection(file, follows);
    this.sql = this.#connection.sql;
  }

  protected get database(): Database {
    return this.#connection.database;
  }

  async value<T>(name: string): Promise<T | undefined> {
    const [row] = this.rows("SELECT value FROM crawl WHERE name = ?", name);
    return row && JSON.parse(row.value);
  }

  async blob(name: string): Promise<Uint8Array | undefined> {
    return this.rows("SELECT bytes FROM blobs WHERE name = ?", name)[0]?.bytes;
  }

  async tally(): Promise<Tally> {
    const sum = async (name: string): Promise<number> => (await this.value<number>(name)) ?? 0;
    const sums = { duplicates: await sum("duplicates"), bytes: await sum("bytes"), trust: await sum("trust") };
    return toTally(this.rows("SELECT * FROM tallies"), sums);
  }

  async lastRun(): Promise<RunRecord | undefined> {
    return this.rows("SELECT * FROM runs ORDER BY id DESC LIMIT 1").map(toRunRecord)[0];
  }

  async roots(): Promise<Root[]> {
    return this.rows("SELECT * FROM roots ORDER BY rowid").map(toRoot);
  }

  async find(keys: readonly string[]): Promise<UrlRecord[]> {
    const found = await this.findByFingerprint(keys.map(fingerprintOf));
    if (found.length === 0) return found;
    const wanted = new Set(keys);
    return found.filter(({ key }) => wanted.has(key));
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

  async page(key: string): Promise<PageRecord | undefined> {
    const query = `${selectPages(VISIT_COLUMNS)} WHERE ${HAS_KEY}`;
    return this.rows(query, fingerprintOf(key), key).map(toPageRecord)[0];
  }

  async *pages(filter: UrlFilter): AsyncIterable<PageRecord[]> {
    const given = Object.entries(filter).filter(([, value]) => value !== undefined);
    const conditions = ["urls.id > @after", ...given.map(([name]) => FILTERS[name as keyof UrlFilter])];
    const query = `${selectPages(VISIT_SUMMARY_COLUMNS)}
      WHERE ${conditions.join(" AND ")} ORDER BY urls.id LIMIT ${ROWS_PER_READ}`;
    for (let after = 0; ; ) {
      const rows = this.rows(query, { ...Object.fromEntries(given), after });
      if (rows.length > 0) yield rows.map(toPageRecord);
      if (rows.length < ROWS_PER_READ) return;
      after = rows.at(-1)!.id;
    }
  }

  async history(key: string): Promise<VisitRecord[]> {
    const query = `SELECT key, fingerprint, ${VISIT_SUMMARY_COLUMNS} FROM urls JOIN visits ON visits.url = urls.id
      WHERE ${HAS_KEY} ORDER BY visits.id`;
    return this.rows(query, fingerprintOf(key), key).map(toVisitRecord);
  }

  async *changes({ after = 0, run, since = 0 }: Parameters<StoreReader["changes"]>[0]): AsyncIterable<StoredChange[]> {
    const query = `SELECT * FROM changes WHERE id > ? AND at >= ? AND run = ifnull(?, run) ORDER BY id LIMIT ${ROWS_PER_READ}`;
    for (
      let rows = this.rows(query, after, since, run);
      rows.length > 0;
      rows = this.rows(query, rows.at(-1)!.id, since, run)
    ) {
      yield rows.map((row) => ({ ...JSON.parse(row.details), id: row.id, run: row.run }));
    }
  }

  async revisions(after: number, limit: number): Promise<Revision[]> {
    const query = `${selectPages(`${VISIT_COLUMNS}, revisions.id AS revision`)}
      JOIN revisions ON revisions.url = urls.id WHERE revisions.id > ? ORDER BY revisions.id LIMIT ?`;
    return this.rows(query, after, limit).map((row) => ({ ...toPageRecord(row), revision: row.revision }));
  }

  async countRevisions(after: number): Promise<number> {
    return this.rows("SELECT count(*) AS count FROM revisions WHERE id > ?", after)[0]!.count;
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

  async domains(names: readonly string[]): Promise<DomainRecord[]> {
    const query = "SELECT * FROM domains WHERE name IN (SELECT value FROM json_each(?))";
    return this.rows(query, JSON.stringify(names)).map(toDomainRecord);
  }

  async archiveLengths(): Promise<Map<string, number>> {
    return new Map(this.rows("SELECT * FROM warcs").map(({ name, length }) => [name, length]));
  }

  async post(notices: readonly Notice[]): Promise<void> {
    this.sql("INSERT INTO inbox (letters) VALUES (?)").run(JSON.stringify(notices));
  }

  async hasMessages(): Promise<boolean> {
    return this.rows("SELECT 1 FROM inbox LIMIT 1").length > 0;
  }

  /** See `Connection`. */
  release(): void {
    this.#connection.release();
  }

  async close(): Promise<void> {
    this.#connection.close();
  }

  protected rows(query: string, ...parameters: unknown[]): Row[] {
    return this.#connection.rows(query, ...parameters);
  }
}
