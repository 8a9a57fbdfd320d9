import { fingerprintOf, HashFilter } from "../model/hash.js";
import type { State, UrlRecord, Verdict } from "../model/records.js";
import type { StoreReader } from "../model/store.js";
import { CrawlUrl } from "./crawl-url.js";

/** Good for twelve million URLs or so. Beyond them, more and more misses are looked up. */
const FILTER_BYTES = 1 << 24;

/**
 * The seen set: a bounded cache of entries in front of the store, and the changes that await the next commit.
 *
 * Invariant: an entry that is dirty, in a queue's head or taken stays in memory. So whatever is not in memory
 * is in the store as it is, or unknown.
 */
export class SeenSet {
  /** How many URLs are in each state, committed or not. */
  readonly counts: Record<State, number>;
  /** Whether an origin is another process's. Its entries are copies, which may be out of date. */
  readonly #isForeign: ((origin: string) => boolean) | undefined;
  readonly #store: StoreReader;
  readonly #capacity: number;
  readonly #entries = new Map<string, CrawlUrl>();
  #dirty: CrawlUrl[] = [];
  /** True while nothing was ever left to the store alone, so that a miss needs no lookup. */
  #holdsAll: boolean;
  /** After that, in the same run: all that has been left to the store. */
  #dropped: HashFilter | undefined;

  constructor(
    store: StoreReader,
    counts: Record<State, number>,
    capacity: number,
    isForeign?: (origin: string) => boolean,
  ) {
    this.#isForeign = isForeign;
    this.#store = store;
    this.counts = { ...counts };
    this.#capacity = capacity;
    this.#holdsAll = Object.values(counts).every((count) => count === 0);
  }

  get changes(): number {
    return this.#dirty.length;
  }

  /** What `--max-pages` counts. */
  get pages(): number {
    return this.counts.fetched + this.counts.failed;
  }

  /** Brings those of these keys that are known into memory. After that, `get` is exact for them until the next sweep. */
  async load(lists: Iterable<readonly { key: string }[]>): Promise<void> {
    if (this.#holdsAll) return;
    const missing = new Set<string>();
    for (const list of lists) {
      for (const { key } of list)
        if (!this.#entries.has(key) && this.#dropped?.mayHave(fingerprintOf(key)) !== false) missing.add(key);
    }
    if (missing.size > 0) for (const record of await this.#store.find([...missing])) this.adopt(record);
  }

  get(key: string): CrawlUrl | undefined {
    const entry = this.#entries.get(key);
    if (entry) entry.recent = true;
    return entry;
  }

  /** The entry for a record from the store. One of this run's own that is in memory already is the newer of the two. */
  adopt(record: UrlRecord): CrawlUrl {
    let entry = this.get(record.key);
    if (!entry) {
      entry = CrawlUrl.from(record);
      this.#entries.set(entry.key, entry);
    } else if (!entry.dirty && this.#isForeign?.(entry.origin)) Object.assign(entry, record);
    return entry;
  }

  create(key: string, url: string): CrawlUrl {
    const entry = new CrawlUrl(key, url);
    this.#entries.set(key, entry);
    if (!entry.auxiliary) this.counts.queued++;
    this.touch(entry);
    return entry;
  }

  touch(entry: CrawlUrl): void {
    if (entry.dirty) return;
    entry.dirty = true;
    this.#dirty.push(entry);
  }

  setState(entry: CrawlUrl, state: State, verdict?: Verdict): void {
    if (!entry.auxiliary) {
      this.counts[entry.state]--;
      this.counts[state]++;
    }
    entry.state = state;
    entry.reason = verdict?.reason;
    entry.rule = verdict?.rule;
    this.touch(entry);
  }

  /** Has all evidence saved with the next commit. */
  touchEvidence(): void {
    for (const entry of this.#entries.values()) if (entry.hasNewEvidence) this.touch(entry);
  }

  /** No entry may change between this call and the end of the commit that takes its result. */
  takeChanges(): { added: CrawlUrl[]; changed: CrawlUrl[] } {
    const changes = { added: [] as CrawlUrl[], changed: [] as CrawlUrl[] };
    for (const entry of this.#dirty) {
      (entry.stored ? changes.changed : changes.added).push(entry);
      entry.stored = true;
      entry.dirty = entry.hasNewEvidence = false;
    }
    this.#dirty = [];
    return changes;
  }

  /** Shrinks the cache to below its capacity, oldest first, with a second chance for entries in use. */
  sweep(): void {
    if (this.#entries.size <= this.#capacity) return;
    if (this.#holdsAll) this.#dropped = new HashFilter(FILTER_BYTES);
    this.#holdsAll = false;
    const target = 0.75 * this.#capacity;
    for (let pass = 0; pass < 2; pass++) {
      for (const entry of this.#entries.values()) {
        if (this.#entries.size <= target) return;
        if (entry.recent) entry.recent = false;
        else if (entry.hasNewEvidence) this.touch(entry);
        else if (!entry.dirty && !entry.taken && entry.slot < 0) {
          this.#entries.delete(entry.key);
          this.#dropped?.add(entry.fingerprint);
        }
      }
    }
  }
}
