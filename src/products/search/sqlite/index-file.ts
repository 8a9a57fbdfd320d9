import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { errorCode, errorMessage, StorageError } from "../../../model/errors.js";
import { fingerprintOf } from "../../../model/hash.js";
import { isDamage, isWritable, privateFolder, stampOf } from "../../../store/sqlite/connection.js";
import { openDatabase } from "../../../store/sqlite/database.js";
import { tryLock } from "../../../store/sqlite/lock.js";
import { IndexHome, type IndexLock, type IndexReader, type IndexWriter } from "../search-index.js";
import { SqliteIndexReader } from "./reader.js";

/** The index of a crawl in a folder: where it is, who may write it, and what to do if it is damaged. */
export class IndexFile extends IndexHome {
  override readonly isReadOnly: boolean;
  readonly scratch: string;
  readonly #stored: string;
  /** Where the index is written: beside the crawl, or else in a temporary folder. */
  readonly #workplace: string;
  #open: { reader: IndexReader; identity: string | undefined } | undefined;

  constructor(folder: string) {
    super();
    this.#stored = join(folder, "index.db");
    this.isReadOnly = !isWritable(this.#stored);
    this.#workplace = this.isReadOnly ? join(privateFolder(), `${fingerprintOf(folder)}`) : folder;
    this.scratch = join(this.#workplace, "index.ranking");
  }

  get path(): string {
    const isStored = this.isReadOnly && !existsSync(this.#workplace) && existsSync(this.#stored);
    return isStored ? this.#stored : join(this.#workplace, "index.db");
  }

  async exists(): Promise<boolean> {
    return this.#identity !== undefined;
  }

  /** It stays open until `close`, or until the index is rebuilt. */
  async reader(): Promise<IndexReader> {
    if (this.#open && this.#open.identity !== this.#identity) await this.close();
    if (this.isReadOnly && !existsSync(this.#stored)) this.#makeWorkplace();
    this.#open ??= { reader: this.#opening(() => new SqliteIndexReader(this.path)), identity: this.#identity };
    return this.#open.reader;
  }

  async tryLock(): Promise<IndexLock | undefined> {
    if (this.isReadOnly) this.#makeWorkplace();
    const lock = tryLock(join(this.#workplace, "index.lock"));
    return lock && { writer: () => this.#writer(), remove: () => this.#remove(), release: async () => lock.release() };
  }

  async close(): Promise<void> {
    const open = this.#open;
    this.#open = undefined;
    await open?.reader.close();
  }

  explain(error: unknown): unknown {
    const isDamaged = isDamage(error) || /^(Z_BUF_ERROR|ERR__ERROR_FORMAT)/.test(errorCode(error));
    return isDamaged ? this.#unusable(`is damaged (${errorMessage(error)})`, error) : error;
  }

  /** It starts with a copy of the stored index, and appears whole, since other threads look for it. */
  #makeWorkplace(): void {
    if (existsSync(this.#workplace)) return;
    mkdirSync(privateFolder(), { recursive: true, mode: 0o700 });
    const draft = mkdtempSync(this.#workplace);
    if (existsSync(this.#stored)) {
      const stored = this.#opening(() => new SqliteIndexReader(this.#stored));
      stored.copyTo(join(draft, "index.db"));
      void stored.close();
      openDatabase(join(draft, "index.db")).exec("PRAGMA journal_mode = WAL").close();
    }
    if (!existsSync(this.#workplace)) renameSync(draft, this.#workplace);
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
    // Its owner may have written to it, which a connection without locks would not notice.
    if (this.isReadOnly && this.path === this.#stored) return stampOf(this.#stored);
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

  #unusable(problem: string, cause: unknown): StorageError {
    const fix = "Nothing is lost: `dragline index --rebuild` makes it again from the archive.";
    return new StorageError(`The search index ${this.path} ${problem}. ${fix}`, { cause });
  }
}
