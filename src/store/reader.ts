import type { ChangeKind, StoredChange } from "../model/changes.js";
import { fingerprintOf } from "../model/hash.js";
import type { DomainRecord, RunRecord, Unlisted, UrlRecord, VisitRecord } from "../model/records.js";
import type { PageRecord, Revision, StoreReader, UrlFilter } from "../model/store.js";
import { type Row, selectPages, toPageRecord, toVisitRecord, VISIT_COLUMNS, VISIT_SUMMARY_COLUMNS } from "./rows.js";

const ROWS_PER_READ = 1000;

const IS_PAGE = "state = 'fetched' AND auxiliary = 0";
/**
 * Each count goes by a partial index; a join would let PostgreSQL walk through all URLs instead. The bits of
 * `directives` are 1 for noindex and 8 for a list of results.
 */
const COUNT_UNLISTED = `
  SELECT (SELECT count(*) FROM urls WHERE duplicate_of IS NOT NULL AND soft_404 = 0 AND ${IS_PAGE}) AS copies,
    (SELECT count(*) FROM urls WHERE soft_404 = 1 AND ${IS_PAGE}) AS soft404,
    count(*) FILTER (WHERE directives & 8 = 0) AS noindex, count(*) FILTER (WHERE directives & 8 <> 0) AS listings
  FROM visits WHERE directives & 9 <> 0 AND status < 300 AND type IS NOT NULL AND id = (
    SELECT visit FROM urls WHERE urls.id = visits.url AND ${IS_PAGE} AND soft_404 = 0 AND duplicate_of IS NULL
  )`;

/** The reads that both databases take in the same SQL. */
export abstract class SqlReader {
  /** The condition that a row of `urls` has the fingerprint `$1` and the key `$2`. */
  protected abstract readonly hasKey: string;

  /** Parameters are written `$1`, `$2`, … */
  protected abstract select(query: string, ...values: unknown[]): Promise<Row[]>;

  /** The rest of a filter, in SQL of the database's own. Each `?` stands for the value, and undefined is no condition. */
  protected abstract conditionsOf(filter: UrlFilter): [sql: string, value: unknown][];

  abstract findByFingerprint(fingerprints: readonly number[]): Promise<UrlRecord[]>;

  async value<T>(name: string): Promise<T | undefined> {
    const [row] = await this.select("SELECT value FROM crawl WHERE name = $1", name);
    return row && JSON.parse(row.value);
  }

  async blob(name: string): Promise<Uint8Array | undefined> {
    return (await this.select("SELECT bytes FROM blobs WHERE name = $1", name))[0]?.bytes;
  }

  async lastRun(): Promise<RunRecord | undefined> {
    const [row] = await this.select("SELECT * FROM runs ORDER BY id DESC LIMIT 1");
    return (
      row && {
        id: row.id,
        startedAt: row.started_at,
        endedAt: row.ended_at ?? undefined,
        ending: row.ending ?? undefined,
      }
    );
  }

  async unlisted(): Promise<Unlisted> {
    return (await this.select(COUNT_UNLISTED))[0] as Unlisted;
  }

  async find(keys: readonly string[]): Promise<UrlRecord[]> {
    const found = await this.findByFingerprint(keys.map(fingerprintOf));
    if (found.length === 0) return found;
    const wanted = new Set(keys);
    return found.filter(({ key }) => wanted.has(key));
  }

  async page(key: string): Promise<PageRecord | undefined> {
    const query = `${selectPages(VISIT_COLUMNS)} WHERE ${this.hasKey}`;
    return (await this.select(query, fingerprintOf(key), key)).map(toPageRecord)[0];
  }

  async *pages(filter: UrlFilter): AsyncIterable<PageRecord[]> {
    const [narrowing, values] = this.#narrowing(filter);
    const query = `${selectPages(VISIT_SUMMARY_COLUMNS)} WHERE urls.id > $1 ${narrowing} ORDER BY urls.id`;
    for await (const rows of this.#batches(query, 0, ...values)) yield rows.map(toPageRecord);
  }

  async revisions(after: number, limit: number): Promise<Revision[]> {
    const [narrowing, values] = this.#narrowing({});
    const query = `${selectPages(`${VISIT_COLUMNS}, revisions.id AS revision`)} JOIN revisions ON revisions.url = urls.id
      WHERE revisions.id > $1 ${narrowing} ORDER BY revisions.id LIMIT $${values.length + 2}`;
    const rows = await this.select(query, after, ...values, limit);
    return rows.map((row) => ({ ...toPageRecord(row), revision: row.revision }));
  }

  async history(key: string): Promise<VisitRecord[]> {
    const query = `SELECT key, fingerprint, ${VISIT_SUMMARY_COLUMNS} FROM urls JOIN visits ON visits.url = urls.id
      WHERE ${this.hasKey} ORDER BY fetched_at, visits.id`;
    return (await this.select(query, fingerprintOf(key), key)).map(toVisitRecord);
  }

  async *changes(filter: Parameters<StoreReader["changes"]>[0]): AsyncIterable<StoredChange[]> {
    const { after = 0, run, since = 0, kind } = filter;
    const query = `SELECT * FROM changes WHERE id > $1 AND at >= CAST($2 AS float8) AND run = coalesce($3, run)
      AND details LIKE $4 ORDER BY id`;
    for await (const rows of this.#batches(query, after, since, run, detailsOfKind(kind))) yield rows.map(toChange);
  }

  async countRevisions(after: number): Promise<number> {
    return (await this.select("SELECT count(*) AS count FROM revisions WHERE id > $1", after))[0]!.count;
  }

  async domains(names: readonly string[]): Promise<DomainRecord[]> {
    const columns = 'name, trust, given, giving_pages AS "givingPages", pages';
    return (await this.select(`SELECT ${columns} FROM domains WHERE name = ANY ($1)`, names)) as DomainRecord[];
  }

  async archiveLengths(): Promise<Map<string, number>> {
    return new Map((await this.select("SELECT * FROM warcs")).map(({ name, length }) => [name, length]));
  }

  async hasMessages(): Promise<boolean> {
    return (await this.select("SELECT 1 FROM inbox LIMIT 1")).length > 0;
  }

  /** A filter as SQL that goes on after a condition, and its values from `$2` on. */
  #narrowing(filter: UrlFilter): [sql: string, values: unknown[]] {
    const possible: [sql: string, value: unknown][] = [
      ["state = ?", filter.state],
      ["reason = ?", filter.reason],
      ["origin = ?", filter.origin],
      ["duplicate_of = ?", filter.duplicateOf],
      ["ways & ? <> 0", filter.flags],
      ["fetched_at < CAST(? AS float8)", filter.visitedBefore],
      ...this.conditionsOf(filter),
    ];
    const given = possible.filter(([, value]) => value !== undefined);
    const conditions = given.map(([sql], at) => `AND ${sql.replaceAll("?", () => `$${at + 2}`)}`);
    if (filter.visited) conditions.push("AND urls.visit IS NOT NULL");
    return [conditions.join(" "), given.map(([, value]) => value)];
  }

  /** `query` gives the rows after the id `$1`, in order. */
  async *#batches(query: string, after: number, ...values: unknown[]): AsyncIterable<Row[]> {
    for (let last = after; ; ) {
      const rows = await this.select(`${query} LIMIT ${ROWS_PER_READ}`, last, ...values);
      if (rows.length > 0) yield rows;
      if (rows.length < ROWS_PER_READ) return;
      last = rows.at(-1)!.id;
    }
  }
}

/** A pattern for `LIKE`. A page's own text cannot match it, since JSON escapes its quotes. */
export function detailsOfKind(kind: ChangeKind | undefined): string {
  return kind ? `%"kind":"${kind}"%` : "%";
}

export function toChange({ id, run, details }: Row): StoredChange {
  return { ...JSON.parse(details), id, run };
}
