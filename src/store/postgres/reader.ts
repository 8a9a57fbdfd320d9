import { fingerprintOf } from "../../model/hash.js";
import type { Notice } from "../../model/messages.js";
import type { HostRecord, Root, Tally, UrlRecord } from "../../model/records.js";
import type { PageRecord, StoreReader, UrlFilter } from "../../model/store.js";
import { originOf } from "../../url/key.js";
import { ALL_SHARDS, shardOf } from "../../url/shard.js";
import { SqlReader } from "../reader.js";
import {
  selectPages,
  toPageRecord,
  toRoot,
  toTally,
  toUrlRecord,
  VISIT_COLUMNS,
  VISIT_SUMMARY_COLUMNS,
} from "../rows.js";
import { Database, type Row } from "./database.js";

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

const SELECT_URLS = "SELECT * FROM urls WHERE fingerprint = ANY($1::bigint[])";
const SELECT_PAGES = `${selectPages(VISIT_COLUMNS)} WHERE fingerprint = ANY($1::bigint[])`;

/** Makes one query of the lookups by fingerprint that are asked for together. */
function joined(select: (fingerprints: string) => Promise<Row[]>): (wanted: readonly number[]) => Promise<Row[]> {
  let next: { lists: (readonly number[])[]; rows: Promise<Row[]> } | undefined;
  const send = async (): Promise<Row[]> => {
    await new Promise(process.nextTick);
    const { lists } = next!;
    next = undefined;
    return select(arrayOf(lists.flat()));
  };
  return async (wanted) => {
    next ??= { lists: [], rows: send() };
    const { lists, rows } = next;
    lists.push(wanted);
    const all = await rows;
    if (lists.length === 1) return all;
    const own = new Set(wanted);
    return all.filter(({ fingerprint }) => own.has(fingerprint));
  };
}

/** Reads a cluster crawl. Given `shards`, it lists and queues only their URLs, but still finds any. */
export class PostgresReader extends SqlReader implements StoreReader {
  protected readonly hasKey = "fingerprint = $1 AND key = $2";
  protected readonly database: Database;
  protected readonly shards: readonly number[] | undefined;
  /** The shards whose URLs it lists. */
  protected listed: readonly number[] | undefined;
  readonly #urls = joined((fingerprints) => this.database.rows(SELECT_URLS, fingerprints));
  readonly #pages = joined((fingerprints) => this.database.rows(SELECT_PAGES, fingerprints));

  /** The database stays its owner's to close. */
  constructor(database: Database, shards?: readonly number[]) {
    super();
    this.database = database;
    this.shards = this.listed = shards;
  }

  async tally(): Promise<Tally> {
    const rows = await this.database.rows("SELECT * FROM totals LEFT JOIN tallies ON true");
    return toTally(rows, rows[0]!);
  }

  async roots(removed = false): Promise<Root[]> {
    const query = "SELECT * FROM roots WHERE (source = 'removed') = $1 ORDER BY id";
    return (await this.database.rows(query, removed)).map(toRoot);
  }

  async findByFingerprint(fingerprints: readonly number[]): Promise<UrlRecord[]> {
    if (fingerprints.length === 0) return [];
    return (await this.#urls(fingerprints)).map(toUrlRecord);
  }

  override async page(key: string): Promise<PageRecord | undefined> {
    const row = (await this.#pages([fingerprintOf(key)])).find((each) => each.key === key);
    return row && toPageRecord(row);
  }

  async marked(marks: readonly number[]): Promise<(PageRecord & { mark: number })[]> {
    const rows = await this.database.rows(SELECT_MARKED, arrayOf(marks));
    return rows.map((row) => ({ ...toPageRecord(row), mark: row.wanted }));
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

  async close(): Promise<void> {}

  protected select(query: string, ...values: unknown[]): Promise<Row[]> {
    return this.database.rows(query, ...values);
  }

  protected conditionsOf({ host, duplicateOf }: UrlFilter): [string, unknown][] {
    return [
      ["(split_part(origin, '//', 2) = ? OR strpos(origin, '//' || ? || ':') > 0)", host],
      // A page's copies may be in any shard.
      ["shard = ANY(?)", duplicateOf === undefined ? this.listed : undefined],
    ];
  }
}

/** The driver's own conversion quotes and escapes each element. */
export function arrayOf(numbers: ArrayLike<number> & { join(): string }): string {
  return `{${numbers.join()}}`;
}
