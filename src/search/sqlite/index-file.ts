import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { errorCode, errorMessage, StorageError } from "../../model/errors.js";
import { tryLock } from "../../store/sqlite/lock.js";
import { IndexHome, type IndexLock } from "../index-home.js";
import type { IndexReader, IndexWriter } from "../search-index.js";
import { SqliteIndexReader } from "./reader.js";

/** The index of a crawl in a folder: where it is, who may write it, and what to do if it is damaged. */
export class IndexFile extends IndexHome {
  readonly path: string;
  readonly scratch: string;
  readonly #lockFile: string;
  #open: { reader: IndexReader; identity: string | undefined } | undefined;

  constructor(folder: string) {
    super();
    this.path = join(folder, "index.db");
    this.scratch = join(folder, "index.edges");
    this.#lockFile = join(folder, "index.lock");
  }

  async exists(): Promise<boolean> {
    return this.#identity !== undefined;
  }

  /** It stays open until `close`, or until the index is rebuilt. */
  async reader(): Promise<IndexReader> {
    if (this.#open && this.#open.identity !== this.#identity) await this.close();
    this.#open ??= { reader: this.#opening(() => new SqliteIndexReader(this.path)), identity: this.#identity };
    return this.#open.reader;
  }

  async tryLock(): Promise<IndexLock | undefined> {
    const lock = tryLock(this.#lockFile);
    return lock && { writer: () => this.#writer(), remove: () => this.#remove(), release: async () => lock.release() };
  }

  async close(): Promise<void> {
    const open = this.#open;
    this.#open = undefined;
    await open?.reader.close();
  }

  explain(error: unknown): unknown {
    const isDamage = /^(SQLITE_(CORRUPT|NOTADB)|Z_(DATA|BUF)_ERROR)/.test(errorCode(error));
    return isDamage ? this.#unusable(`is damaged (${errorMessage(error)})`, error) : error;
  }

  async #writer(): Promise<IndexWriter> {
    const { SqliteIndexWriter } = await import("./writer.js");
    return this.#opening(() => new SqliteIndexWriter(this.path));
  }

  async #remove(): Promise<void> {
    await this.close();
    for (const suffix of ["", "-wal", "-shm"]) rmSync(this.path + suffix, { force: true });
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
