import type { IndexReader, IndexWriter } from "./search-index.js";

/** The right to write an index. One process at a time has it, and no longer than it lives. */
export interface IndexLock {
  /** The caller closes it, before the release. */
  writer(): Promise<IndexWriter>;
  /** Throws the index away, also one that is damaged or from a newer version. */
  remove(): Promise<void>;
  release(): Promise<void>;
}

/** Where a crawl's index is kept, and who may write it. */
export abstract class IndexHome {
  /** The path for what ranking cannot keep in memory. */
  abstract readonly scratch: string;
  /** If so, what `tryLock` lets one write is a copy that ends with the process. */
  readonly isReadOnly: boolean = false;
  abstract exists(): Promise<boolean>;
  /** Makes an empty index if there is none. The home closes the reader. */
  abstract reader(): Promise<IndexReader>;
  /** Undefined if another has it. */
  abstract tryLock(): Promise<IndexLock | undefined>;
  /** Turns damage into an error that says what to do. Other errors pass through. */
  abstract explain(error: unknown): unknown;
  abstract close(): Promise<void>;

  /** Ranks as they are. There are none without an index, and a damaged one does not get in the caller's way. */
  async ranksIfAny(fingerprints: readonly number[]): Promise<Map<number, number>> {
    if (!(await this.exists())) return new Map();
    return this.reader()
      .then((index) => index.ranks(fingerprints))
      .catch(() => new Map());
  }
}
