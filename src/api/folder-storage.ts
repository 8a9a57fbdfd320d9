import { InputError } from "../model/errors.js";
import type { RepairOptions, RepairSummary } from "../products/repair/repair.js";
import { IndexFile } from "../products/search/sqlite/index-file.js";
import { conflictsIn, describeConflicts } from "../products/verify/agreement.js";
import { CrawlFolder } from "../store/folder.js";
import { SqliteReader } from "../store/sqlite/reader.js";
import type { IndexedCrawl } from "./indexing.js";
import type { Storage } from "./storage.js";
import type { Summary } from "./summary.js";

type Opened = IndexedCrawl & { store: SqliteReader };

/** A crawl in a folder. Any number of programs may read it while one of them crawls. */
export class FolderStorage implements Storage {
  readonly name: string;
  readonly #folder: CrawlFolder;
  #stored: Opened | undefined;

  constructor(path: string) {
    this.#folder = new CrawlFolder(path);
    this.name = this.#folder.path;
  }

  checkUsable(): void {
    this.#folder.checkUsable();
  }

  async stored(): Promise<IndexedCrawl | undefined> {
    const folder = this.#folder;
    try {
      if (!folder.checkDatabase()) return undefined;
      this.#stored ??= this.#open();
      const stored = this.#stored;
      // A run is recorded before its first file is made, so the second look is for one that has just begun.
      const isBlank = async (): Promise<boolean> => !(await stored.store.lastRun());
      if ((await isBlank()) && folder.holdsArchive && (await isBlank())) throw folder.lostDatabase("empty");
      return stored;
    } catch (error) {
      throw folder.explain(error);
    }
  }

  async activity(): Promise<{ running: boolean }> {
    const run = await (await this.stored())?.store.lastRun();
    return { running: run !== undefined && !run.ending && this.#folder.isLocked };
  }

  /** The engine is loaded only now, so that a program which just reads a crawl starts quickly. */
  async run(...request: Parameters<Storage["run"]>): Promise<Summary> {
    return (await import("./folder-run.js")).runInFolder(this.#folder, ...request);
  }

  async work(): Promise<Summary> {
    throw new InputError("A worker joins a cluster crawl. Name its database with --db postgres://…");
  }

  async repair(options: RepairOptions): Promise<RepairSummary> {
    // Windows replaces no file that is open.
    this.#stored?.store.release();
    return (await import("./maintenance.js")).repair(this.#folder, options);
  }

  async close(): Promise<void> {
    await this.#stored?.home.close();
    await this.#stored?.store.close();
    this.#stored = undefined;
  }

  /** Its store and its index follow the folder, even if the crawl there is replaced. */
  #open(): Opened {
    const folder = this.#folder;
    const { path: name, archive, database } = folder;
    const store = new SqliteReader(database);
    const disagreement = async (): Promise<string | undefined> => {
      const conflicts = await conflictsIn(folder, store);
      return conflicts.length > 0 ? describeConflicts(folder, conflicts) : undefined;
    };
    const explain = (error: unknown): unknown => folder.explain(error);
    return { name, archive, store, home: new IndexFile(name), explain, disagreement, folder };
  }
}
