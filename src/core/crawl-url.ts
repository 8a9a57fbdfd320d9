import type { Watch } from "../model/changes.js";
import { fingerprintOf } from "../model/hash.js";
import { type Hints, LinkFlag } from "../model/links.js";
import { PriorityClass } from "../model/order.js";
import type { Reason, State, Suspicion, UrlRecord, VisitRecord } from "../model/records.js";
import { isAuxiliaryKey, originOf } from "../url/key.js";
import type { HeapItem } from "./frontier/heap.js";

/** A URL's record while it is in memory. There is at most one for each key. */
export class CrawlUrl implements UrlRecord, HeapItem {
  readonly key: string;
  readonly fingerprint: number;
  readonly origin: string;
  readonly auxiliary: boolean;
  url: string;
  state: State = "queued";
  reason: Reason | undefined = undefined;
  rule: string | undefined = undefined;
  lastTry: UrlRecord["lastTry"] = undefined;
  flags = 0;
  depth = 0;
  via: number | undefined = undefined;
  inQueue = false;
  priorityClass: number = PriorityClass.Ordinary;
  score = 0;
  evidence: number[] | undefined = undefined;
  attempts = 0;
  notBefore = 0;
  chain: number[] | undefined = undefined;
  hints: Hints | undefined = undefined;
  suspicion: Suspicion | undefined = undefined;
  duplicateOf: number | undefined = undefined;
  similarTo: string | undefined = undefined;
  soft404 = false;
  relevance: number | undefined = undefined;
  watch: Watch | undefined = undefined;

  /** Whether the store has a row for it, and whether that row is out of date. */
  stored = false;
  dirty = false;
  /** Its evidence has changed, but too little to be worth a write of its own. */
  hasNewEvidence = false;
  /** Used since the last sweep of the cache. */
  recent = true;
  /** Taken from its queue: in flight, or waiting to be tried again. */
  taken = false;
  /** It has had its one try that does not count. */
  forgiven = false;
  /** It is known to be no other spelling of a page that the crawl has. */
  screened = false;
  /**
   * It was a copy until its original changed. This stands in for `hints.wasCopy` in a replay, which has no list of the
   * pages to come. It must not be stored, or it would outlast the run on a page that the run did not fetch.
   */
  wasCopy = false;
  /** Its current visit, while it is being fetched again. Null if it has none. */
  previous: VisitRecord | null | undefined = undefined;
  slot = -1;
  /** Breaks ties of priority. */
  sequence = 0;

  constructor(key: string, url: string, fingerprint = fingerprintOf(key)) {
    this.key = key;
    this.url = url;
    this.fingerprint = fingerprint;
    this.origin = originOf(key);
    this.auxiliary = isAuxiliaryKey(key);
  }

  static from(record: UrlRecord): CrawlUrl {
    return Object.assign(new CrawlUrl(record.key, record.url, record.fingerprint), record, { stored: true });
  }

  /** Whether it is about to be fetched again, and the visit to compare with is not at hand. An example is wanted whole. */
  get needsPrevious(): boolean {
    const wasFetched = this.state === "fetched" || this.state === "retired";
    return wasFetched && this.previous === undefined && !this.chain && !(this.flags & LinkFlag.Example);
  }

  /** Whether fetching it adds one to the pages that the limits count. */
  get counts(): boolean {
    return this.state === "queued" && !this.auxiliary;
  }
}
