import { PURPOSES, type Purpose } from "../content/robots/usage.js";
import { InputError, StorageError } from "../model/errors.js";
import { choice, toggle, wholeNumber } from "../model/option-values.js";
import { Semaphore } from "../model/semaphore.js";
import type { StoreReader } from "../model/store.js";
import { plural } from "../model/units.js";
import type { IndexProgress, Updated } from "../products/search/build/update.js";
import { freshnessOf } from "../products/search/freshness.js";
import { findHits, type Hit } from "../products/search/search.js";
import type { IndexHome, IndexLock, IndexReader } from "../products/search/search-index.js";
import type { Wishes } from "../products/search/wishes.js";
import type { CrawlFolder } from "../store/folder.js";
import { checkOptions } from "./call-options.js";

/** For every call that may have to bring the index up to date first. */
export interface IndexingOptions {
  /** Ends the call with the signal's reason. What was indexed until then is kept. */
  signal?: AbortSignal;
  onProgress?(progress: IndexProgress): void;
  onWarning?(message: string): void;
}

export interface IndexOptions extends IndexingOptions {
  /** Throws the index away first. */
  rebuild?: boolean;
  /** Threads that read pages. By default one for each core, if there is enough to read. */
  threads?: number;
}

export interface SearchOptions extends IndexingOptions {
  /** 10 by default. */
  limit?: number;
  /** How many of the best hits to pass over. */
  offset?: number;
  /** Leaves out the pages whose publishers refuse this use. */
  purpose?: Purpose;
}

export interface IndexSummary extends Updated {
  /** All that can be searched. */
  documents: number;
}

interface Needs extends IndexOptions {
  /** Whether to wait for another process that is indexing, or to make do with what it has done. */
  wait: boolean;
  exactRanks?: boolean;
}

const LOCK_POLL_MS = 200;
const NOTHING_DONE: Updated = { read: 0, unreadable: 0, ranked: false };

/** A crawl as its index sees it, wherever it is kept. */
export interface IndexedCrawl {
  /** Names the crawl in messages. */
  name: string;
  store: StoreReader;
  /** Where the WARC files are, for `readResponse`. */
  archive: string;
  home: IndexHome;
  /** Turns an error of the crawl's storage into an error that says what to do. */
  explain?(error: unknown): unknown;
  /** What a reader should know if the database and the archive disagree. */
  disagreement?(): Promise<string | undefined>;
  /** Absent in a cluster. */
  folder?: CrawlFolder;
}

/** The index of a crawl, kept up to date for whoever reads it. */
export class Indexing {
  readonly store: StoreReader;
  readonly archive: string;
  readonly folder: CrawlFolder | undefined;
  readonly #crawl: IndexedCrawl;
  readonly #home: IndexHome;
  readonly #closing = new AbortController();
  /** Calls in one program run one at a time, so that the second finds the first one's work done. */
  readonly #updates = new Semaphore(1);

  constructor(crawl: IndexedCrawl) {
    this.store = crawl.store;
    this.archive = crawl.archive;
    this.folder = crawl.folder;
    this.#crawl = crawl;
    this.#home = crawl.home;
  }

  index(options: IndexOptions): Promise<IndexSummary> {
    return this.explaining(async () => {
      const checked = checkOptions("index", options, { rebuild: toggle, threads: wholeNumber(1, 64) });
      if (this.#home.isReadOnly)
        throw new StorageError(
          `${this.#crawl.name} can be read but not written, so no index can be kept there. Check its permissions.`,
        );
      const updated = await this.#updates.take(() => this.#update({ ...checked, wait: true, exactRanks: true }));
      return { documents: await (await this.#home.reader()).countDocuments(), ...updated };
    });
  }

  search(query: string, options: SearchOptions): Promise<Hit[]> {
    return this.explaining(async () => {
      if (typeof query !== "string") throw new InputError('A query must be text, as in search("sailing club").');
      const parsers = { limit: wholeNumber(1), offset: wholeNumber(0), purpose: choice(PURPOSES) };
      const { limit = 10, offset = 0, purpose, ...hooks } = checkOptions("search", options, parsers);
      const index = await this.current({ ...hooks, wait: false });
      if (!purpose) return findHits(index, query, { limit, offset });
      const wishes = await this.wishes();
      return findHits(index, query, { limit, offset }, async (each) => (await wishes.usageOf(each))[purpose] !== false);
    });
  }

  /** The index, after whatever work it needed. */
  async current(needs: Needs): Promise<IndexReader> {
    await this.#updates.take(() => this.#update(needs));
    return this.#home.reader();
  }

  /** A result from a database that is at odds with its archive lacks pages, which must be said. */
  async warnOfDisagreement({ onWarning }: IndexingOptions): Promise<void> {
    const message = onWarning && (await this.#crawl.disagreement?.());
    if (message) onWarning(message);
  }

  ranks(fingerprints: readonly number[]): Promise<Map<number, number>> {
    return this.#home.ranksIfAny(fingerprints);
  }

  async wishes(): Promise<Wishes> {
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
    const explained = this.#home.explain(error);
    return this.#crawl.explain?.(explained) ?? explained;
  }

  explaining<Result>(work: () => Promise<Result>): Promise<Result> {
    return work().catch((error) => Promise.reject(this.explain(error)));
  }

  async close(): Promise<void> {
    this.#closing.abort(new TypeError(`The crawl in ${this.#crawl.name} was closed while it was being indexed.`));
    await this.#updates.take(() => this.#home.close());
  }

  async #update(needs: Needs): Promise<Updated> {
    const { rebuild, exactRanks = false, onWarning } = needs;
    const signal = needs.signal ? AbortSignal.any([needs.signal, this.#closing.signal]) : this.#closing.signal;
    signal.throwIfAborted();
    await this.warnOfDisagreement(needs);
    const freshness = async () => freshnessOf(await this.#home.reader(), this.store, exactRanks);
    if (!rebuild && (await this.#home.exists()) && !(await freshness()).hasWork) return NOTHING_DONE;
    const lock = (await this.#home.tryLock()) ?? (needs.wait ? await this.#awaitLock(signal, onWarning) : undefined);
    if (!lock) {
      const { behind } = await freshness();
      const lag = behind > 0 ? `is ${plural(behind, "page")} behind the crawl` : "has ranks that are out of date";
      onWarning?.(`Another dragline is indexing. This answer comes from an index that ${lag}.`);
      return NOTHING_DONE;
    }
    try {
      if (this.#home.isReadOnly)
        onWarning?.(
          `${this.#crawl.name} cannot be written, so its index is made in a temporary folder. Its owner can save that work with \`dragline index\`.`,
        );
      if (rebuild || (await freshness()).isForeign) await lock.remove();
      return await this.#write(lock, { ...needs, signal });
    } finally {
      await lock.release();
    }
  }

  async #write(lock: IndexLock, needs: Needs): Promise<Updated> {
    const { updateIndex } = await import("../products/search/build/update.js");
    const writer = await lock.writer();
    const options = { ...needs, archive: this.archive, scratchFile: this.#home.scratch };
    return updateIndex(this.store, writer, options).finally(() => writer.close());
  }

  async #awaitLock(signal: AbortSignal, onWarning: Needs["onWarning"]): Promise<IndexLock> {
    onWarning?.("Another dragline is indexing. Waiting for it to finish.");
    for (;;) {
      await new Promise((resume) => setTimeout(resume, LOCK_POLL_MS));
      signal.throwIfAborted();
      const lock = await this.#home.tryLock();
      if (lock) return lock;
    }
  }
}
