import { OutageError } from "../../model/errors.js";
import { fingerprintOf } from "../../model/hash.js";
import type { Message } from "../../model/messages.js";
import type { RunRecord, UrlRecord } from "../../model/records.js";
import type { Batch, Store } from "../../model/store.js";
import { ALL_SHARDS, shardOf } from "../../url/shard.js";
import { type Row, URL_COLUMNS, urlValues, VISIT_COLUMNS, visitValues } from "../rows.js";
import { type Part, sendBatch } from "./large-batches.js";
import { MAX_NAME } from "./migrations.js";
import { arrayOf, PostgresReader } from "./reader.js";

interface InboxRow {
  shard: number;
  id: number;
}

const ROWS_PER_SHARD = 16;
const SELECT_INBOX = `
  SELECT oldest.* FROM unnest($1::smallint[]) own (shard),
  LATERAL (SELECT * FROM inbox WHERE shard = own.shard ORDER BY id LIMIT ${ROWS_PER_SHARD}) oldest`;

const COMMIT = "commit_batch($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)";
const COMMIT_WITH_NEWS = `CASE WHEN commit_news($1, $2, $11, $12) THEN ${COMMIT} END`;

const URL_NAMES = URL_COLUMNS.split(", ");
const VISIT_NAMES = VISIT_COLUMNS.split(", ");
const BEGIN_RUN = `
  WITH superseded AS (UPDATE runs SET ending = 'interrupted', ended_at = $1 WHERE ending IS NULL AND plan IS NOT NULL)
  INSERT INTO runs (started_at, bytes_before) SELECT $1, bytes FROM totals RETURNING id`;

/** Each escape in JSON text, with a group for NUL and lone surrogates, which PostgreSQL's text cannot hold. */
const ESCAPES = /\\(?:(u0000|ud[89a-f]..)|.)/g;

function json(value: unknown): string {
  const text = JSON.stringify(value);
  return /\\u(0000|d[89a-f])/.test(text) ? text.replace(ESCAPES, (all, unfit) => (unfit ? "\ufffd" : all)) : text;
}

function bytea(bytes: Uint8Array): string {
  return `\\x${Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("hex")}`;
}

function rowOf(names: readonly string[], values: readonly unknown[], row: Row = {}): Row {
  for (const [at, value] of values.entries())
    if (value !== undefined && value !== null) row[names[at]!] = value instanceof Uint8Array ? bytea(value) : value;
  return row;
}

function changedRow(record: UrlRecord): Row {
  return rowOf(URL_NAMES, urlValues(record), { fingerprint: record.fingerprint, key: record.key });
}

function addedRow(record: UrlRecord): Row {
  const { origin, auxiliary } = record;
  const place = { origin: origin.slice(0, MAX_NAME), shard: shardOf(origin) };
  return Object.assign(changedRow(record), place, { auxiliary: Number(auxiliary) });
}

/** No request goes to a host or a domain with a longer name, so there is nothing to keep of it. */
function fitting<Named extends { name: string }>(records: readonly Named[] = []): Named[] {
  return records.filter(({ name }) => name.length <= MAX_NAME);
}

function textsOf<Value>(entries: Iterable<readonly [string | number, Value]>, text: (value: Value) => string): Row {
  return Object.fromEntries([...entries].map(([name, value]) => [name, text(value)]));
}

/** The small parts of a batch, as `commit_batch` reads them. */
function restOf(batch: Omit<Batch, "run">, read: readonly InboxRow[]): Row {
  const roots = new Map(batch.roots?.map((root) => [root.url, { ...root, fingerprint: fingerprintOf(root.url) }]));
  return {
    hosts: textsOf(
      fitting(batch.hosts).map((host) => [host.name, host] as const),
      JSON.stringify,
    ),
    domains: fitting(batch.domains).map(({ givingPages, ...domain }) => ({ ...domain, giving_pages: givingPages })),
    trust: batch.trust ?? 0,
    loadedBytes: batch.loadedBytes ?? 0,
    roots: [...roots.values()],
    archive: Object.fromEntries(batch.archive ?? []),
    values: textsOf(Object.entries(batch.values ?? {}), JSON.stringify),
    mail: textsOf(batch.mail ?? [], JSON.stringify),
    read,
    older: batch.visits?.flatMap(({ isOlder }, at) => (isOlder ? at + 1 : [])) ?? [],
    originals: [...new Set([...(batch.added ?? []), ...(batch.changed ?? [])].flatMap((url) => url.duplicateOf ?? []))],
    changes: [...(batch.changes ?? [])].map(([url, change], at) => ({
      id: at + 1,
      fingerprint: fingerprintOf(url),
      at: change?.at,
      details: change && JSON.stringify(change),
    })),
    ending: batch.ending,
    endedAt: Date.now(),
  };
}

/** The last arguments of `commit_news`. There are none if it has nothing to do. */
function newsOf({ news, blobs: given = {} }: Part): unknown[] {
  if (!news && !hasNews(given)) return [];
  let end = 0;
  const blobs = Object.entries(given).map(([name, { length }]) => {
    end += length;
    return { name, start: end - length, length };
  });
  return [json({ ...news, blobs }), Buffer.concat(Object.values(given))];
}

/** Those of `commit_batch`, after the worker and the run. */
function argumentsOf(batch: Omit<Batch, "run">, read: readonly InboxRow[]): unknown[] {
  const { added = [], changed = [], visits = [], marks = new Map<number, number>() } = batch;
  const sortedMarks = Float64Array.from(marks.keys()).sort();
  return [
    ...[json(added.map(addedRow)), json(changed.map(changedRow))],
    json(visits.map((visit) => rowOf(VISIT_NAMES, visitValues(visit)))),
    ...[arrayOf(visits.map(({ fingerprint }) => fingerprint)), visits.map(({ key }) => key)],
    ...[arrayOf(sortedMarks), arrayOf(sortedMarks.map((mark) => marks.get(mark)!))],
    json(restOf(batch, read)),
  ];
}

/** The store of a cluster crawl. Whoever writes URLs must be the owner of their shards, and commit behind its fence. */
export class PostgresStore extends PostgresReader implements Store {
  #read: readonly InboxRow[] = [];

  async beginRun(startedAt: number): Promise<RunRecord> {
    return { id: (await this.database.rows(BEGIN_RUN, startedAt))[0]!.id, startedAt };
  }

  async collect(read: (messages: Message[]) => Promise<void>): Promise<boolean> {
    if (this.#read.length > 0) return true;
    const rows = await this.database.rows(SELECT_INBOX, this.shards ?? ALL_SHARDS);
    if (rows.length > 0) await read(rows.flatMap(({ letters }) => JSON.parse(letters)));
    this.#read = rows.map(({ shard, id }) => ({ shard, id }));
    return rows.some(({ shard }, at) => rows[at + ROWS_PER_SHARD - 1]?.shard === shard);
  }

  /** It is refused if `worker` is gone. A batch without news is left out, or the cluster's clock would never stand still. */
  async commit({ run, ...batch }: Batch & Part, worker?: number): Promise<void> {
    const read = this.#read;
    this.#read = [];
    if (![read, ...Object.values(batch)].some(hasNews)) return;
    const valuesOf = (part: Part): unknown[] => [worker, run, ...argumentsOf(part, read), ...newsOf(part)];
    await sendBatch(this.database, batch, valuesOf, async (session, values) => {
      const [row] = await session.rows(`SELECT ${values.length > 10 ? COMMIT_WITH_NEWS : COMMIT} AS taken`, ...values);
      if (!row!.taken) throw leaseLost();
    });
  }
}

export function leaseLost(): OutageError {
  return new OutageError("This worker was silent for longer than its lease, and its shards have gone to others.");
}

function hasNews(part: unknown): boolean {
  if (part instanceof Map) return part.size > 0;
  return typeof part === "object" && part !== null ? Object.keys(part).length > 0 : Boolean(part);
}
