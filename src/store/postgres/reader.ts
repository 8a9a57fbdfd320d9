import type { StoredChange } from "../../model/changes.js";
import { fingerprintOf } from "../../model/hash.js";
import type { Notice } from "../../model/messages.js";
import type { DomainRecord, HostRecord, Root, RunRecord, Tally, UrlRecord, VisitRecord } from "../../model/records.js";
import type { PageRecord, Revision, StoreReader, UrlFilter } from "../../model/store.js";
import { originOf } from "../../url/key.js";
import { ALL_SHARDS, shardOf } from "../../url/shard.js";
import {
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
import { Database } from "./database.js";

const ROWS_PER_READ = 1000;

/**
 * Every query of the store has an index to go by. A plan is kept while a table grows from nothing to millions of
 * rows, so the planner must not be let take it for small.
 */
const TUNING = ["enable_seqscan=off", "enable_hashjoin=off", "enable_mergejoin=off", "enable_bitmapscan=off"];

export function crawlDatabase(address: string): Database {
  return new Database(address, [...TUNING, "plan_cache_mode=force_generic_plan"]);
}

const SELECT_MARKED = `
  SELECT urls.*, ${VISIT_SUMMARY_COLUMNS}, wanted FROM unnest($1::bigint[]) wanted
  JOIN urls ON urls.fingerprint = coalesce((SELECT fingerprint FROM marks WHERE mark = wanted), wanted)
  LEFT JOIN visits ON visits.id = urls.visit`;

const SELECT_QUEUED = `
  SELECT head.*, nth FROM unnest($1::smallint[], $2::text[], $3::int[]) WITH ORDINALITY AS wanted (shard, origin, most, nth),
  LATERAL (
    SELECT * FROM urls WHERE in_queue = 1 AND shard = wanted.shard AND origin = wanted.origin
    ORDER BY priority_class DESC, priority DESC, id LIMIT most
  ) head ORDER BY nth, priority_class DESC, priority DESC, id`;

/** Shard by shard, with one seek for each origin, however long its queue is. */
const SELECT_ORIGINS = `
  SELECT found.origin FROM unnest($1::smallint[], $2::text[]) AS start (shard, origin), LATERAL (
    WITH RECURSIVE walk (origin) AS (
      SELECT start.origin COLLATE "C"
      UNION ALL
      SELECT (SELECT min(origin) FROM urls WHERE in_queue = 1 AND shard = start.shard AND origin > walk.origin)
      FROM walk WHERE walk.origin IS NOT NULL
    ) SELECT origin FROM walk WHERE origin <> start.origin
  ) found LIMIT $3`;

const FILTERS: Record<keyof UrlFilter | "shards", (parameter: string) => string> = {
  state: (state) => `state = ${state}`,
  reason: (reason) => `reason = ${reason}`,
  origin: (origin) => `origin = ${origin}`,
  duplicateOf: (original) => `duplicate_of = ${original}`,
  host: (host) => `(split_part(origin, '//', 2) = ${host} OR strpos(origin, '//' || ${host} || ':') > 0)`,
  flags: (bits) => `ways & ${bits} <> 0`,
  shards: (shards) => `shard = ANY(${shards})`,
};

/** Reads a cluster crawl. Given `shards`, it lists and queues only their URLs, but still finds any. */
export class PostgresReader implements StoreReader {
  protected readonly database: Database;
  protected readonly shards: readonly number[] | undefined;

  /** The database stays its owner's to close. */
  constructor(database: Database, shards?: readonly number[]) {
    this.database = database;
    this.shards = shards;
  }

  async value<T>(name: string): Promise<T | undefined> {
    const [row] = await this.database.rows("SELECT value FROM crawl WHERE name = $1", name);
    return row && JSON.parse(row.value);
  }

  async blob(name: string): Promise<Uint8Array | undefined> {
    return (await this.database.rows("SELECT bytes FROM blobs WHERE name = $1", name))[0]?.bytes;
  }

  async tally(): Promise<Tally> {
    const rows = await this.database.rows("SELECT * FROM totals LEFT JOIN tallies ON true");
    return toTally(rows, rows[0]!);
  }

  async lastRun(): Promise<RunRecord | undefined> {
    return (await this.database.rows("SELECT * FROM runs ORDER BY id DESC LIMIT 1")).map(toRunRecord)[0];
  }

  async roots(): Promise<Root[]> {
    return (await this.database.rows("SELECT * FROM roots ORDER BY id")).map(toRoot);
  }

  async find(keys: readonly string[]): Promise<UrlRecord[]> {
    const wanted = new Set(keys);
    return (await this.findByFingerprint(keys.map(fingerprintOf))).filter(({ key }) => wanted.has(key));
  }

  async findByFingerprint(fingerprints: readonly number[]): Promise<UrlRecord[]> {
    if (fingerprints.length === 0) return [];
    const query = "SELECT * FROM urls WHERE fingerprint = ANY($1::bigint[])";
    return (await this.database.rows(query, arrayOf(fingerprints))).map(toUrlRecord);
  }

  async marked(marks: readonly number[]): Promise<(PageRecord & { mark: number })[]> {
    const rows = await this.database.rows(SELECT_MARKED, arrayOf(marks));
    return rows.map((row) => ({ ...toPageRecord(row), mark: row.wanted }));
  }

  async page(key: string): Promise<PageRecord | undefined> {
    const query = `${selectPages(VISIT_COLUMNS)} WHERE fingerprint = $1 AND key = $2`;
    return (await this.database.rows(query, fingerprintOf(key), key)).map(toPageRecord)[0];
  }

  async *pages(filter: UrlFilter): AsyncIterable<PageRecord[]> {
    // A page's copies may be in any shard.
    const shards = filter.duplicateOf === undefined ? this.shards : undefined;
    const given = Object.entries({ ...filter, shards }).filter(([, value]) => value !== undefined);
    const conditions = given.map(([name], at) => `AND ${FILTERS[name as keyof typeof FILTERS](`$${at + 2}`)}`);
    const query = `${selectPages(VISIT_SUMMARY_COLUMNS)}
      WHERE urls.id > $1 ${conditions.join(" ")} ORDER BY urls.id LIMIT ${ROWS_PER_READ}`;
    for (let after = 0; ; ) {
      const rows = await this.database.rows(query, after, ...given.map(([, value]) => value));
      if (rows.length > 0) yield rows.map(toPageRecord);
      if (rows.length < ROWS_PER_READ) return;
      after = rows.at(-1)!.id;
    }
  }

  async history(key: string): Promise<VisitRecord[]> {
    const query = `SELECT key, fingerprint, ${VISIT_SUMMARY_COLUMNS} FROM urls JOIN visits ON visits.url = urls.id
      WHERE fingerprint = $1 AND key = $2 ORDER BY visits.id`;
    return (await this.database.rows(query, fingerprintOf(key), key)).map(toVisitRecord);
  }

  async *changes({ after = 0, run, since = 0 }: Parameters<StoreReader["changes"]>[0]): AsyncIterable<StoredChange[]> {
    const query = `SELECT * FROM changes WHERE id > $1 AND at >= $2::float8 AND run = coalesce($3, run)
      ORDER BY id LIMIT ${ROWS_PER_READ}`;
    for (let last = after; ; ) {
      const rows = await this.database.rows(query, last, since, run);
      if (rows.length === 0) return;
      yield rows.map((row) => ({ ...JSON.parse(row.details), id: row.id, run: row.run }));
      last = rows.at(-1)!.id;
    }
  }

  async revisions(after: number, limit: number): Promise<Revision[]> {
    const query = `${selectPages(`${VISIT_COLUMNS}, revisions.id AS revision`)} JOIN revisions ON revisions.url = urls.id
      WHERE revisions.id > $1 AND ($3::smallint[] IS NULL OR shard = ANY($3)) ORDER BY revisions.id LIMIT $2`;
    const rows = await this.database.rows(query, after, limit, this.shards);
    return rows.map((row) => ({ ...toPageRecord(row), revision: row.revision }));
  }

  async countRevisions(after: number): Promise<number> {
    return (await this.database.rows("SELECT count(*) FROM revisions WHERE id > $1", after))[0]!.count;
  }

  async queued(wanted: readonly { origin: string; limit: number }[]): Promise<UrlRecord[][]> {
    const origins = wanted.map(({ origin }) => origin);
    const limits = wanted.map(({ origin, limit }) => (this.shards?.includes(shardOf(origin)) === false ? 0 : limit));
    const heads = wanted.map((): UrlRecord[] => []);
    for (const row of await this.database.rows(SELECT_QUEUED, origins.map(shardOf), origins, limits))
      heads[row.nth - 1]!.push(toUrlRecord(row));
    return heads;
  }

  async queuedOrigins(after: string, limit: number): Promise<string[]> {
    const first = after ? shardOf(after) : -1;
    const shards = (this.shards ?? ALL_SHARDS).filter((shard) => shard >= first);
    const starts = shards.map((shard) => (shard === first ? after : ""));
    return (await this.database.rows(SELECT_ORIGINS, shards, starts, limit)).map(({ origin }) => origin);
  }

  async hosts(names: readonly string[]): Promise<HostRecord[]> {
    const rows = await this.database.rows("SELECT record FROM hosts WHERE name = ANY($1)", names);
    return rows.map(({ record }) => JSON.parse(record));
  }

  async domains(names: readonly string[]): Promise<DomainRecord[]> {
    return (await this.database.rows("SELECT * FROM domains WHERE name = ANY($1)", names)).map(toDomainRecord);
  }

  async archiveLengths(): Promise<Map<string, number>> {
    return new Map((await this.database.rows("SELECT * FROM warcs")).map(({ name, length }) => [name, length]));
  }

  async post(notices: readonly Notice[]): Promise<void> {
    const query = `INSERT INTO inbox (shard, letters)
      SELECT shard, json_agg(letter) FROM ROWS FROM (unnest($1::smallint[]), json_array_elements($2)) given (shard, letter)
      GROUP BY shard`;
    await this.database.rows(
      query,
      notices.map(({ key }) => shardOf(originOf(key))),
      JSON.stringify(notices),
    );
  }

  async hasMessages(): Promise<boolean> {
    return (await this.database.rows("SELECT FROM inbox LIMIT 1")).length > 0;
  }

  async close(): Promise<void> {}
}

/** The driver's own conversion quotes and escapes each element. */
export function arrayOf(numbers: ArrayLike<number> & { join(): string }): string {
  return `{${numbers.join()}}`;
}
