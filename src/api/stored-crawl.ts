import { setTimeout as sleep } from "node:timers/promises";
import { InputError, StorageError } from "../model/errors.js";
import type { Accepted } from "../model/options.js";
import { checkOptions } from "../model/options.js";
import { Semaphore } from "../model/semaphore.js";
import type { StoreReader } from "../model/store.js";
import { plural } from "../model/units.js";
import type { Updated } from "../products/search/build/update.js";
import { freshnessOf } from "../products/search/freshness.js";
import { countNoindex, findHits, type Hit } from "../products/search/search.js";
import type { IndexProgress } from "../products/search/search-index.js";
import { type IndexHome, type IndexLock, type IndexReader, NEEDS } from "../products/search/search-index.js";
import { wantsNoindex } from "../products/search/standing.js";
import type { Wishes } from "../products/search/wishes.js";
import { conflictsIn, describeConflicts } from "../products/verify/agreement.js";
import type { CrawlFolder } from "../store/folder.js";
import { INDEX_OPTIONS, SEARCH_OPTIONS } from "./settings/command-options.js";

/** For every call that may have to bring the index up to date first. */
export interface IndexingOptions {
  /** Ends the call with the signal's reason. What was indexed until then is kept. */
  signal?: AbortSignal;
  onProgress?(progress: IndexProgress): void;
  onWarning?(message: string): void;
}

export interface IndexOptions extends IndexingOptions, Accepted<typeof INDEX_OPTIONS> {}
export interface SearchOptions extends IndexingOptions, Accepted<typeof SEARCH_OPTIONS> {
  /** Hears how many more pages match, up to 1,000, if any are left out for being marked noindex. */
  onNoindex?(pages: number): void;
}

/** What an update of the search index did. */
export interface IndexSummary extends Updated {
  /** All that can be searched, with the pages marked noindex. */
  documents: number;
}

interface UpdateOptions extends IndexOptions {
  /** Whether to wait for another process that is indexing, or to make do with what it has done. */
  wait: boolean;
  /** Nobody waits for an answer, so that another process is indexing is not worth a word. */
  inBackground?: boolean;
  /** The bits of each `Part` of the index that is wanted. */
  needs: number;
  exactRanks?: boolean;
}

const LOCK_POLL_MS = 200;
const NOTHING_DONE: Updated = { read: 0, unreadable: 0, ranked: false };

/** A crawl that is open for reading, wherever it is kept. Its index is brought up to date for whoever needs it. */
export class StoredCrawl {
  /** Names the crawl in messages. */
  readonly name: string;
  readonly store: StoreReader;
  /** Where the WARC files are, for `readResponse`. */
  readonly archive: string;
  readonly home: IndexHome;
  /** Absent in a cluster. */
  readonly folder?: CrawlFolder;
  readonly #closing = new AbortController();
  /** Calls in one program run one at a time, so that the second finds the first one's work done. */
  readonly #updates = new Semaphore(1);

  constructor({
    name,
    store,
    archive,
    home,
    folder,
  }: Pick<StoredCrawl, "name" | "store" | "archive" | "home" | "folder">) {
    this.name = name;
    this.store = store;
    this.archive = archive;
    this.home = home;
    this.folder = folder;
  }

  index(options: IndexOptions): Promise<IndexSummary> {
    return this.explaining(async () => {
      const checked = checkOptions("index", INDEX_OPTIONS, options);
      if (this.home.isReadOnly)
        throw new StorageError(
          `${this.name} can be read but not written, so no index can be kept there. Check its permissions.`,
        );
      const updated = await this.#updates.take(() =>
        this.#update({ ...checked, wait: true, needs: NEEDS.all, exactRanks: true }),
      );
      return { documents: await (await this.home.reader()).countDocuments(), ...updated };
    });
  }

  search(query: string, options: SearchOptions): Promise<Hit[]> {
    return this.explaining(async () => {
      if (typeof query !== "string") throw new InputError('A query must be text, as in search("sailing club").');
      const checked = checkOptions("search", SEARCH_OPTIONS, options, ["onNoindex"]);
      const { limit, offset, purpose, includeNoindex, onNoindex, ...hooks } = checked;
      const index = await this.currentIndex({ ...hooks, wait: false, needs: NEEDS.search });
      const wanted = { limit, offset, includeNoindex: await wantsNoindex(this.store, includeNoindex) };
      const leftOut = onNoindex && !wanted.includeNoindex && (await countNoindex(index, query));
      if (leftOut) onNoindex(leftOut);
      if (!purpose) return findHits(index, query, wanted);
      const rules = await this.usageRules();
      return findHits(index, query, wanted, async (each) => (await rules.usageOf(each))[purpose] !== false);
    });
  }

  /** The index, after whatever work it needed. */
  async currentIndex(options: UpdateOptions): Promise<IndexReader> {
    await this.#updates.take(() => this.#update(options));
    return this.home.reader();
  }

  /** Does the jobs that another process's update has dealt out, if any are waiting. */
  async help(options: IndexOptions): Promise<void> {
    await this.#updates.take(() => this.#help(options));
  }

  /** A result from a database that is at odds with its archive lacks pages, which must be said. */
  async warnOfDisagreement({ onWarning }: IndexingOptions): Promise<void> {
    const { folder, store } = this;
    if (!onWarning || !folder) return;
    const conflicts = await conflictsIn(folder, store);
    if (conflicts.length > 0) onWarning(describeConflicts(folder, conflicts));
  }

  /** What publishers allow their pages to be used for. */
  async usageRules(): Promise<Wishes> {
    const [{ Wishes }, { storedSettings }, { userAgentOf }, { productToken }] = await Promise.all([
      import("../products/search/wishes.js"),
      import("./settings/stored.js"),
      import("../net/identity.js"),
      import("../content/robots/product-token.js"),
    ]);
    return new Wishes(this.store, productToken(userAgentOf(await storedSettings(this.store))));
  }

  /** Makes an error of the index or the disk into an error that says what to do. */
  explain(error: unknown): unknown {
    const explained = this.home.explain(error);
    return this.folder?.explain(explained) ?? explained;
  }

  explaining<Result>(work: () => Promise<Result>): Promise<Result> {
    return work().catch((error) => Promise.reject(this.explain(error)));
  }

  async closeIndex(): Promise<void> {
    this.#closing.abort(new TypeError(`The crawl in ${this.name} was closed while it was being indexed.`));
    await this.#updates.take(() => this.home.close());
  }

  async #update(options: UpdateOptions): Promise<Updated> {
    const { rebuild, needs, exactRanks, onWarning } = options;
    const signal = options.signal ? AbortSignal.any([options.signal, this.#closing.signal]) : this.#closing.signal;
    signal.throwIfAborted();
    await this.warnOfDisagreement(options);
    const freshness = async () => freshnessOf(await this.home.reader(), this.store, needs, exactRanks);
    if (!rebuild && (await this.home.exists()) && !(await freshness()).hasWork) return NOTHING_DONE;
    const helped = { ...NOTHING_DONE };
    let lock = await this.home.tryLock();
    if (!lock && options.wait) lock = await this.#awaitLock({ ...options, signal }, helped);
    if (!lock && options.inBackground) return NOTHING_DONE;
    if (!lock) {
      const { behind } = await freshness();
      const lag = behind > 0 ? `is ${plural(behind, "page")} behind the crawl` : "has ranks that are out of date";
      onWarning?.(`Another dragline is indexing. This answer comes from an index that ${lag}.`);
      return NOTHING_DONE;
    }
    try {
      if (this.home.isReadOnly)
        onWarning?.(
          `${this.name} cannot be written, so its index is made in a temporary folder. Its owner can save that work with \`dragline index\`.`,
        );
      if (rebuild || (await freshness()).isForeign) await lock.remove();
      const { read, unreadable, ranked } = await this.#write(lock, { ...options, signal });
      return { read: read + helped.read, unreadable: unreadable + helped.unreadable, ranked };
    } finally {
      await lock.release();
    }
  }

  async #write(lock: IndexLock, options: UpdateOptions): Promise<Updated> {
    const { updateIndex } = await import("../products/search/build/update.js");
    const writer = await lock.writer();
    const request = { ...options, archive: this.archive, scratch: this.home.scratch };
    return updateIndex(this.store, writer, request).finally(() => writer.close());
  }

  async #help(options: IndexOptions): Promise<Omit<Updated, "ranked">> {
    const first = await this.home.takeJob();
    if (!first) return NOTHING_DONE;
    const { helpWith } = await import("../products/search/build/jobs.js");
    return helpWith(first, () => this.home.takeJob(), { ...options, archive: this.archive });
  }

  /** Helps the holder meanwhile, and counts that work into `helped`. */
  async #awaitLock(options: UpdateOptions, helped: Updated): Promise<IndexLock> {
    options.onWarning?.("Another dragline is indexing. Waiting for it to finish.");
    for (;;) {
      const { read, unreadable } = await this.#help(options);
      helped.read += read;
      helped.unreadable += unreadable;
      await sleep(LOCK_POLL_MS);
      options.signal?.throwIfAborted();
      const lock = await this.home.tryLock();
      if (lock) return lock;
    }
  }
}
