import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { errorCode, errorMessage, StorageError } from "../../model/errors.js";
import { type Lock, tryLock } from "../../store/sqlite/lock.js";
import type { IndexReader, IndexWriter } from "../search-index.js";
import { SqliteIndexReader } from "./reader.js";

/** The index of a crawl in a folder: where it is, who may write it, and what to do if it is damaged. */
export class IndexFile {
  readonly path: string;
  /** For what ranking cannot keep in memory. */
  readonly scratch: string;
  readonly #lockFile: string;
  #open: { reader: IndexReader; identity: string | undefined } | undefined;

  constructor(folder: string) {
    this.path = join(folder, "index.db");
    this.scratch = join(folder, "index.edges");
    this.#lockFile = join(folder, "index.lock");
  }

  get exists(): boolean {
    return this.#identity !== undefined;
  }

  /** Makes an empty index if there is none. It stays open until `close`, or until the index is rebuilt. */
  async reader(): Promise<IndexReader> {
    if (this.#open && this.#open.identity !== this.#identity) await this.close();
    this.#open ??= { reader: this.#opening(() => new SqliteIndexReader(this.path)), identity: this.#identity };
    return this.#open.reader;
  }

  tryLock(): Lock | undefined {
    return tryLock(this.#lockFile);
  }

  /** Needs the lock. The caller closes it. */
  /** Ranks as they are. There are none without an index, and a damaged one does not get in the caller's way. */
  async ranksIfAny(fingerprints: readonly number[]): Promise<Map<number, number>> {
    if (!this.exists) return new Map();
    return this.reader()
      .then((index) => index.ranks(fingerprints))
      .catch(() => new Map());
  }

  async writer(): Promise<IndexWriter> {
    const { SqliteIndexWriter } = await import("./writer.js");
    return this.#opening(() => new SqliteIndexWriter(this.path));
  }

  /** Needs the lock. */
  async remove(): Promise<void> {
    await this.close();
    for (const suffix of ["", "-wal", "-shm"]) rmSync(this.path + suffix, { force: true });
  }

  async close(): Promise<void> {
    const open = this.#open;
    this.#open = undefined;
    await open?.reader.close();
  }

  /** Turns damage into an error that says what to do. Other errors pass through. */
  explain(error: unknown): unknown {
    const isDamage = /^(SQLITE_(CORRUPT|NOTADB)|Z_(DATA|BUF)_ERROR)/.test(errorCode(error));
    return isDamage ? this.#unusable(`is damaged (${errorMessage(error)})`, error) : error;
  }

  get #identity(): string | undefined {
    const stats = statSync(this.path, { throwIfNoEntry: false });
    return stats && `${stats.dev} ${stats.ino}`;
  }

  #opening<Opened>(open: () => Opened): Opened {
    try {
      return open();
    } catch (error) {
      const isNewer = error instanceof StorageError && error.cause === undefined;
      throw isNewer ? this.#unusable("was made by a newer dragline", error) : this.explain(error);
    }
  }

  #unusable(fault: string, cause: unknown): StorageError {
    const fix = "Nothing is lost: `dragline index --rebuild` makes it again from the archive.";
    return new StorageError(`The search index ${this.path} ${fault}. ${fix}`, { cause });
  }
}
