import type { CrawlUrl } from "../../core/crawl-url.js";
import type { SeenSet } from "../../core/seen-set.js";
import { HashFilter } from "../../model/hash.js";
import type { VisitRecord } from "../../model/records.js";
import type { StoreReader } from "../../model/store.js";

const FILTER_BYTES = 1 << 22;

/** A page that was found under a mark. It has no visit while it is only about to be fetched. */
export interface Marked {
  entry: CrawlUrl;
  visit: VisitRecord | undefined;
}

/**
 * The index from hashes of content, and of URLs with a part left out, to the latest page that set each.
 * A URL's own fingerprint is a mark too. A page may have changed since, so what is found must be checked.
 */
export class Fingerprints {
  readonly #store: StoreReader;
  readonly #seen: SeenSet;
  /** Those read for the outcomes in hand, and those set since the last commit. */
  #known = new Map<number, Marked>();
  #unsaved = new Map<number, number>();
  /** In a crawl's first run, the marks that may have been set. It spares nearly all lookups. */
  readonly #filter: HashFilter | undefined;

  constructor(store: StoreReader, seen: SeenSet) {
    this.#store = store;
    this.#seen = seen;
    if (Object.values(seen.counts).every((count) => count === 0)) this.#filter = new HashFilter(FILTER_BYTES);
  }

  /** The same as `load`, where only pages that were fetched and examined are of interest. */
  loadVisited(marks: readonly number[]): Promise<void> {
    const filter = this.#filter;
    return this.load(filter ? marks.filter((mark) => filter.mayHave(mark)) : marks);
  }

  /** After this, `get` is exact for these marks until the next commit. */
  async load(marks: readonly number[]): Promise<void> {
    const missing = marks.filter((mark) => !this.#known.has(mark));
    if (missing.length === 0) return;
    for (const { mark, record, visit } of await this.#store.marked(missing)) {
      // A visit that is not committed yet is newer than the store's.
      const entry = this.#seen.adopt(record);
      this.#known.set(mark, this.#known.get(entry.fingerprint) ?? { entry, visit });
    }
  }

  get(mark: number): Marked | undefined {
    return this.#known.get(mark);
  }

  set(marks: readonly number[], page: Marked): void {
    if (page.visit) this.#remember(page.entry.fingerprint, page);
    for (const mark of marks) {
      this.#remember(mark, page);
      this.#unsaved.set(mark, page.entry.fingerprint);
    }
  }

  takeChanges(): Map<number, number> {
    const unsaved = this.#unsaved;
    this.#unsaved = new Map();
    this.#known = new Map();
    return unsaved;
  }

  #remember(mark: number, page: Marked): void {
    this.#known.set(mark, page);
    this.#filter?.add(mark);
  }
}
