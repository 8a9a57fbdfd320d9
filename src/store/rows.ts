import type { Reason, Root, State, Tally, UrlRecord, VisitRecord } from "../model/records.js";
import type { PageRecord } from "../model/store.js";
import { originOf } from "../url/key.js";

/** A row as either database gives it. Its columns are those of the migrations, whose types the compiler cannot see. */
// biome-ignore lint/suspicious/noExplicitAny: the one place where SQL meets the types
export type Row = Record<string, any>;

/** PostgreSQL's text holds neither NUL nor a lone surrogate, and both databases must give back the same. */
function storable(text: string | undefined): string | undefined {
  return text?.replaceAll("\0", "\ufffd").toWellFormed();
}

/** Neither database stores NaN, and JSON, on the way to PostgreSQL, has no infinity. */
function finite(number: number): number {
  return Math.max(-Number.MAX_VALUE, Math.min(number, Number.MAX_VALUE)) || 0;
}

/** The columns of `urls` that can change, in the order of `urlValues`. */
export const URL_COLUMNS =
  "spelling, state, reason, rule, ways, depth, via, in_queue, priority_class, priority, evidence, duplicate_of, soft_404, relevance, extras";

export function urlValues(record: UrlRecord): unknown[] {
  const { attempts, notBefore, chain, hints, suspicion, watch, lastTry, similarTo } = record;
  const extras =
    attempts || notBefore || chain || hints || suspicion || watch || lastTry || similarTo
      ? JSON.stringify({
          attempts: attempts || undefined,
          notBefore: notBefore || undefined,
          chain,
          hints,
          suspicion,
          watch,
          lastTry,
          similarTo,
        })
      : null;
  return [
    record.url === record.key ? null : record.url,
    record.state,
    record.reason,
    storable(record.rule),
    record.flags,
    record.depth,
    record.via,
    record.inQueue ? 1 : 0,
    record.priorityClass,
    finite(record.score),
    record.evidence && packNumbers(record.evidence),
    record.duplicateOf,
    record.soft404 ? 1 : 0,
    record.relevance,
    extras,
  ];
}

function packNumbers(numbers: readonly number[]): Buffer {
  const blob = Buffer.allocUnsafe(8 * numbers.length);
  for (let index = 0; index < numbers.length; index++) blob.writeDoubleLE(numbers[index]!, 8 * index);
  return blob;
}

function unpackNumbers(blob: Buffer): number[] {
  return Array.from({ length: blob.length / 8 }, (_, index) => blob.readDoubleLE(8 * index));
}

export function toUrlRecord(row: Row): UrlRecord {
  const extras: Partial<UrlRecord> = row.extras ? JSON.parse(row.extras) : {};
  return {
    key: row.key,
    fingerprint: row.fingerprint,
    // PostgreSQL has only the start of a very long one.
    origin: originOf(row.key),
    url: row.spelling ?? row.key,
    auxiliary: row.auxiliary === 1,
    state: row.state,
    reason: row.reason ?? undefined,
    rule: row.rule ?? undefined,
    lastTry: extras.lastTry,
    flags: row.ways,
    depth: row.depth,
    via: row.via ?? undefined,
    inQueue: row.in_queue === 1,
    priorityClass: row.priority_class,
    score: row.priority,
    evidence: row.evidence ? unpackNumbers(row.evidence) : undefined,
    attempts: extras.attempts ?? 0,
    notBefore: extras.notBefore ?? 0,
    chain: extras.chain,
    hints: extras.hints,
    watch: extras.watch,
    suspicion: extras.suspicion,
    duplicateOf: row.duplicate_of ?? undefined,
    similarTo: extras.similarTo,
    soft404: row.soft_404 === 1,
    relevance: row.relevance ?? undefined,
  };
}

/** The columns of `visits` in the order of `visitValues`. The links come last, as listings leave them out. */
export const VISIT_SUMMARY_COLUMNS =
  "fetched_at, aside, not_modified, status, failure, media_type, charset, type, title, location, bytes, digest, etag, last_modified, " +
  "directives, note, warc, warc_offset, warc_length, payload_url, payload_at, revisit_warc, revisit_offset, revisit_length, " +
  "rendered_warc, rendered_offset, rendered_length, rendered_digest, rendered_bytes, loaded_length, " +
  "screenshot_length, terms, sketch";
export const VISIT_COLUMNS = `${VISIT_SUMMARY_COLUMNS}, links`;

export function visitValues(visit: VisitRecord): unknown[] {
  return [
    visit.fetchedAt,
    visit.aside ? 1 : 0,
    visit.notModified ? 1 : 0,
    visit.status,
    visit.failure,
    storable(visit.mediaType),
    visit.charset,
    visit.type,
    storable(visit.title),
    visit.location,
    visit.bytes,
    visit.digest && Buffer.from(visit.digest, "hex"),
    storable(visit.etag),
    storable(visit.lastModified),
    visit.directives,
    storable(visit.note),
    visit.record?.file,
    visit.record?.offset,
    visit.record?.length,
    visit.record?.url === visit.key ? null : visit.record?.url,
    visit.record?.at === visit.fetchedAt ? null : visit.record?.at,
    visit.revisit?.file,
    visit.revisit?.offset,
    visit.revisit?.length,
    visit.rendered?.file,
    visit.rendered?.offset,
    visit.rendered?.length,
    visit.rendered && Buffer.from(visit.rendered.digest, "hex"),
    visit.rendered?.bytes,
    visit.rendered?.loaded,
    visit.rendered?.screenshot,
    storable(visit.terms),
    visit.sketch,
    visit.links,
  ];
}

export function toVisitRecord(row: Row): VisitRecord {
  return {
    key: row.key,
    fingerprint: row.fingerprint,
    fetchedAt: row.fetched_at,
    aside: row.aside === 1 || undefined,
    notModified: row.not_modified === 1 || undefined,
    status: row.status ?? undefined,
    failure: row.failure ?? undefined,
    mediaType: row.media_type ?? undefined,
    charset: row.charset ?? undefined,
    type: row.type ?? undefined,
    title: row.title ?? undefined,
    location: row.location ?? undefined,
    bytes: row.bytes,
    digest: row.digest?.toString("hex"),
    etag: row.etag ?? undefined,
    lastModified: row.last_modified ?? undefined,
    directives: row.directives,
    note: row.note ?? undefined,
    record: row.warc
      ? {
          file: row.warc,
          offset: row.warc_offset,
          length: row.warc_length,
          url: row.payload_url ?? row.key,
          at: row.payload_at ?? row.fetched_at,
        }
      : undefined,
    revisit: row.revisit_warc
      ? { file: row.revisit_warc, offset: row.revisit_offset, length: row.revisit_length }
      : undefined,
    rendered: row.rendered_digest
      ? {
          file: row.rendered_warc,
          offset: row.rendered_offset,
          length: row.rendered_length,
          digest: row.rendered_digest.toString("hex"),
          bytes: row.rendered_bytes,
          loaded: row.loaded_length,
          screenshot: row.screenshot_length ?? undefined,
        }
      : undefined,
    terms: row.terms ?? undefined,
    sketch: row.sketch ?? undefined,
    links: row.links ?? undefined,
  };
}

const urlIn = (column: string): string => `(
  SELECT coalesce(spelling, key) FROM seen JOIN urls other ON other.id = seen.url
  WHERE seen.fingerprint = urls.${column} LIMIT 1
)`;
/** The columns that `toPageRecord` wants beside those of `urls` and `visits`. */
export const NAMED_URLS = `${urlIn("via")} AS via_url, ${urlIn("duplicate_of")} AS duplicate_url`;

export function selectPages(visitColumns: string): string {
  return `SELECT urls.*, ${visitColumns}, ${NAMED_URLS} FROM urls LEFT JOIN visits ON visits.id = urls.visit`;
}

export function toPageRecord(row: Row): PageRecord {
  return {
    record: toUrlRecord(row),
    visit: row.visit === null ? undefined : toVisitRecord(row),
    via: row.via_url ?? undefined,
    duplicateOf: row.duplicate_url ?? undefined,
  };
}

export function placeholders(columns: string): string {
  return columns.replace(/\w+/g, "?");
}

/** `rows` have a state, a reason or "", and a count. */
export function toTally(rows: readonly Row[], { duplicates, bytes, trust }: Row): Tally {
  const states = { queued: 0, fetched: 0, failed: 0, skipped: 0, retired: 0 };
  const reasons: Tally["reasons"] = {};
  for (const row of rows.filter(({ count }) => count > 0)) {
    states[row.state as State] += row.count;
    if (row.reason) reasons[row.reason as Reason] = row.count;
  }
  return { states, reasons, duplicates, bytes, trust };
}

export function toRoot({ url, source, folder, weight }: Row): Root {
  return { url, source, folder: folder ?? undefined, weight: weight ?? undefined };
}

/** A step from format 1, which had no reader for office files and e-books. */
export const TYPE_OFFICE_FILES = `
  UPDATE visits SET type = CASE
    WHEN media_type LIKE '%word%' OR media_type LIKE '%.text%' THEN 'word'
    WHEN media_type LIKE '%sheet%' OR media_type LIKE '%excel%' THEN 'spreadsheet'
    WHEN media_type LIKE '%epub%' THEN 'epub' ELSE 'presentation' END
  WHERE media_type LIKE 'application/vnd.openxmlformats-officedocument.%ml.%' OR media_type IN ('application/msword',
    'application/vnd.ms-excel', 'application/vnd.ms-powerpoint', 'application/epub+zip',
    'application/vnd.oasis.opendocument.text', 'application/vnd.oasis.opendocument.spreadsheet',
    'application/vnd.oasis.opendocument.presentation');`;
