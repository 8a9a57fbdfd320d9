import type { ChangeKind, ChangeRecord, StoredChange } from "./changes.js";
import type { Message, Notice } from "./messages.js";
import type {
  DomainRecord,
  Ending,
  HostRecord,
  Reason,
  Root,
  RunRecord,
  State,
  Tally,
  Unlisted,
  UrlRecord,
  VisitRecord,
} from "./records.js";

/** Everything that changed since the last commit. It is stored whole or not at all. */
export interface Batch {
  run: number;
  added?: readonly UrlRecord[];
  changed?: readonly UrlRecord[];
  visits?: readonly VisitRecord[];
  /** What the run has found of each URL, in place of anything that it found before. Undefined takes that back. */
  changes?: ReadonlyMap<string, ChangeRecord | undefined>;
  hosts?: readonly HostRecord[];
  domains?: readonly DomainRecord[];
  /** How much the domains' trust has grown. */
  trust?: number;
  /** What pages have downloaded in the browser, which belongs to no visit. */
  loadedBytes?: number;
  roots?: readonly Root[];
  /** The durable length of each WARC file that grew. */
  archive?: ReadonlyMap<string, number>;
  /** Named JSON values of the crawl as a whole, such as its settings. */
  values?: Readonly<Record<string, unknown>>;
  /** Named bytes, such as a table that the guards have learned. */
  blobs?: Readonly<Record<string, Uint8Array>>;
  /** For each mark, the fingerprint of the URL to find under it from now on. */
  marks?: ReadonlyMap<number, number>;
  /** In a cluster, messages by the shard that they are for. */
  mail?: ReadonlyMap<number, readonly Message[]>;
  /** Ends the run. */
  ending?: Ending;
}

/** A URL with its current visit, and the URLs that its `via` and `duplicateOf` point to. */
export interface PageRecord {
  record: UrlRecord;
  visit?: VisitRecord;
  via?: string;
  duplicateOf?: string;
}

/** A page whose visit or standing has changed. Revisions only grow, and a page keeps only its latest. */
export interface Revision extends PageRecord {
  revision: number;
}

/**
 * The stored value that lists the revisions which a folder's database has handed out. Each writer begins a new range
 * at a number taken from the clock, so a database that was restored never repeats the numbers that it has lost.
 */
export const REVISION_RANGES = "revisionRanges";
export type RevisionRange = [after: number, last?: number];

export interface UrlFilter {
  state?: State;
  reason?: Reason;
  origin?: string;
  /** A host name, with or without a port. */
  host?: string;
  duplicateOf?: number;
  /** Any of these `LinkFlag` bits. */
  flags?: number;
  /** Only those with a visit. A crawl may know ten times as many. */
  visited?: true;
  /** Its current visit is from before this time. */
  visitedBefore?: number;
}

/** What any number of processes may do with a crawl, also while it is written. Each call is one short transaction. */
export interface StoreReader {
  value<T>(name: string): Promise<T | undefined>;
  blob(name: string): Promise<Uint8Array | undefined>;
  tally(): Promise<Tally>;
  lastRun(): Promise<RunRecord | undefined>;
  /** It takes time by their number, as `tally` does not. */
  unlisted(): Promise<Unlisted>;
  /** Those in force, or else those that were removed. */
  roots(removed?: boolean): Promise<Root[]>;
  /** The seen set: the records of those keys that are known, in any order. */
  find(keys: readonly string[]): Promise<UrlRecord[]>;
  findByFingerprint(fingerprints: readonly number[]): Promise<UrlRecord[]>;
  /** The URL under each of these marks, or with the mark as its fingerprint, and its visit without the links. */
  marked(marks: readonly number[]): Promise<(PageRecord & { mark: number })[]>;
  page(key: string): Promise<PageRecord | undefined>;
  /** The matching URLs in batches, auxiliary ones too, without their links. It is safe to commit between two batches. */
  pages(filter: UrlFilter): AsyncIterable<PageRecord[]>;
  /** All visits of a URL, oldest first, without their links. */
  history(key: string): Promise<VisitRecord[]>;
  /** Oldest first, from after an id on. */
  changes(filter: { after?: number; run?: number; since?: number; kind?: ChangeKind }): AsyncIterable<StoredChange[]>;
  /** What derived data follows: the pages, with their links, that changed after a revision, in that order. */
  revisions(after: number, limit: number): Promise<Revision[]>;
  countRevisions(after: number): Promise<number>;
  /** For each origin, the best of its URLs that are in the queue, best first. */
  queued(wanted: readonly { origin: string; limit: number }[]): Promise<UrlRecord[][]>;
  /** The origins that have URLs in the queue, in an order of the store's own, from after one of them or "" on. */
  queuedOrigins(after: string, limit: number): Promise<string[]>;
  hosts(names: readonly string[]): Promise<HostRecord[]>;
  domains(names: readonly string[]): Promise<DomainRecord[]>;
  /** The committed length of each WARC file. */
  archiveLengths(): Promise<Map<string, number>>;
  /** Leaves messages for the writer, now or in a later run. */
  post(notices: readonly Notice[]): Promise<void>;
  hasMessages(): Promise<boolean>;
  close(): Promise<void>;
}

/**
 * The crawl's database, as its one writer sees it. Every call is asynchronous and takes a batch, and URLs
 * are named by key or fingerprint, never by row, so that the database may be on another machine.
 */
export interface Store extends StoreReader {
  beginRun(startedAt: number): Promise<RunRecord>;
  commit(batch: Batch): Promise<void>;
  /** Hands over a batch of messages, and says whether more may wait. Once `read` is done, the next commit deletes them. */
  collect(read: (messages: Message[]) => Promise<void>): Promise<boolean>;
}
