import { InputError } from "../model/errors.js";
import type { StoreReader } from "../model/store.js";
import { plural } from "../model/units.js";
import type { IndexProgress, Updated } from "../search/build/update.js";
import { freshnessOf } from "../search/freshness.js";
import type { IndexReader } from "../search/search-index.js";
import { IndexFile } from "../search/sqlite/index-file.js";
import type { Wishes } from "../search/wishes.js";
import { naming, nearest, type Parser, toggle, wholeNumber } from "../settings/values.js";
import type { CrawlFolder } from "../store/folder.js";
import type { Lock } from "../store/sqlite/lock.js";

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

export interface IndexSummary extends Updated {
  /** All that can be searched. */
  documents: number;
}

interface Needs extends IndexOptions {
  /** Whether to wait for another process that is indexing, or to make do with what it has done. */
  wait: boolean;
  exactRanks?: boolean;
}

type Checked<Parsers> = { [Name in keyof Parsers]?: Parsers[Name] extends Parser<infer Value> ? Value : never };

const LOCK_POLL_MS = 200;
const MOST_WARNINGS = 10;
const NOTHING_DONE: Updated = { read: 0, unreadable: 0, ranked: false };

/** Checks a call's options, each under the name of its flag, and refuses those that it does not have. */
export function checkOptions<Parsers extends Record<string, Parser<unknown>>>(
  call: string,
  { signal, onProgress, onWarning, ...given }: IndexingOptions,
  parsers: Parsers,
): Checked<Parsers> & IndexingOptions {
  const checked: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined) continue;
    const flag = `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
    const parse = parsers[name];
    if (!parse) {
      const meant = nearest(name, Object.keys(parsers));
      throw new InputError(`${call} does not take ${flag}. ${meant ? `Did you mean ${meant}?` : "Leave it out."}`);
    }
    checked[name] = naming(flag, () => parse(value));
  }
  return { ...(checked as Checked<Parsers>), signal, onProgress, onWarning };
}

/** The index of a crawl in a folder, kept up to date for whoever reads it. */
export class Indexing {
  readonly folder: CrawlFolder;
  readonly store: StoreReader;
  readonly #file: IndexFile;
  readonly #closing = new AbortController();
  #turn: Promise<unknown> = Promise.resolve();

  constructor(folder: CrawlFolder, store: StoreReader) {
    this.folder = folder;
    this.store = store;
    this.#file = new IndexFile(folder.path);
  }

  /** Where the WARC files are, for `readResponse`. */
  get archive(): string {
    return this.folder.archive;
  }

  index(options: IndexOptions): Promise<IndexSummary> {
    return this.explaining(async () => {
      const checked = checkOptions("index", options, { rebuild: toggle, threads: wholeNumber(1, 64) });
      const updated = await this.#inTurn({ ...checked, wait: true, exactRanks: true });
      return { documents: await (await this.#file.reader()).countDocuments(), ...updated };
    });
  }

  /** The index, after whatever work it needed. */
  async current(needs: Needs): Promise<IndexReader> {
    await this.#inTurn(needs);
    return this.#file.reader();
  }

  ranks(fingerprints: readonly number[]): Promise<Map<number, number>> {
    return this.#file.ranksIfAny(fingerprints);
  }

  async wishes(): Promise<Wishes> {
    const [{ Wishes }, { storedSettings }, { userAgentOf }, { productToken }] = await Promise.all([
      import("../search/wishes.js"),
      import("../settings/stored.js"),
      import("../fetch/identity.js"),
      import("../robots/product-token.js"),
    ]);
    return new Wishes(this.store, productToken(userAgentOf(await storedSettings(this.store))));
  }

  /** Makes a fault of the index or the disk into an error that says what to do. */
  explain(error: unknown): unknown {
    return this.folder.explain(this.#file.explain(error));
  }

  explaining<Result>(work: () => Promise<Result>): Promise<Result> {
    return work().catch((error) => Promise.reject(this.explain(error)));
  }

  async close(): Promise<void> {
    this.#closing.abort(new TypeError(`The crawl in ${this.folder.path} was closed while it was being indexed.`));
    await this.#turn;
    await this.#file.close();
  }

  /** Calls in one program take turns, so that the second finds the first one's work done. */
  #inTurn(needs: Needs): Promise<Updated> {
    const updated = this.#turn.then(() => this.#update(needs));
    this.#turn = updated.catch(() => {});
    return updated;
  }

  async #update(needs: Needs): Promise<Updated> {
    const { rebuild, exactRanks = false, onWarning } = needs;
    const signal = needs.signal ? AbortSignal.any([needs.signal, this.#closing.signal]) : this.#closing.signal;
    signal.throwIfAborted();
    const freshness = async () => freshnessOf(await this.#file.reader(), this.store, exactRanks);
    if (!rebuild && this.#file.exists && !(await freshness()).hasWork) return NOTHING_DONE;
    const lock = this.#file.tryLock() ?? (needs.wait ? await this.#awaitLock(signal, onWarning) : undefined);
    if (!lock) {
      const { behind } = await freshness();
      const lag = behind > 0 ? `is ${plural(behind, "page")} behind the crawl` : "has ranks that are out of date";
      onWarning?.(`Another dragline is indexing. This answer comes from an index that ${lag}.`);
      return NOTHING_DONE;
    }
    try {
      if (rebuild || (await freshness()).isForeign) await this.#file.remove();
      return await this.#write({ ...needs, signal });
    } finally {
      lock.release();
    }
  }

  async #write({ signal, threads, exactRanks = false, onProgress, onWarning }: Needs): Promise<Updated> {
    const { updateIndex } = await import("../search/build/update.js");
    let warnings = 0;
    const onUnreadable = (url: string, reason: string): void => {
      if (++warnings <= MOST_WARNINGS) onWarning?.(`The text of ${url} cannot be read: ${reason}`);
    };
    const places = { archive: this.folder.archive, scratchFile: this.#file.scratch };
    const writer = await this.#file.writer();
    try {
      return await updateIndex(this.store, writer, {
        ...places,
        exactRanks,
        threads,
        signal,
        onProgress,
        onUnreadable,
      });
    } finally {
      await writer.close();
    }
  }

  async #awaitLock(signal: AbortSignal, onWarning: Needs["onWarning"]): Promise<Lock> {
    onWarning?.("Another dragline is indexing. Waiting for it to finish.");
    for (;;) {
      await new Promise((resume) => setTimeout(resume, LOCK_POLL_MS));
      signal.throwIfAborted();
      const lock = this.#file.tryLock();
      if (lock) return lock;
    }
  }
}
