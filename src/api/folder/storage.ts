import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InputError } from "../../model/errors.js";
import type { PruneJob, PruneSummary } from "../../products/prune/prune.js";
import type { RepairOptions, RepairSummary } from "../../products/repair/repair.js";
import { IndexFile } from "../../products/search/sqlite/index-file.js";
import { CrawlFolder } from "../../store/folder.js";
import { SqliteReader } from "../../store/sqlite/reader.js";
import { removeAtExit, removeNow } from "../../threads/exit.js";
import type { Summary } from "../run/summary.js";
import type { CrawlOptions } from "../settings/crawl-options.js";
import type { Storage, Writer } from "../storage.js";
import { StoredCrawl } from "../stored-crawl.js";

/** A crawl in a folder. Any number of programs may read it while one of them crawls. */
export class FolderStorage implements Storage {
  readonly name: string;
  readonly #folder: CrawlFolder;
  #store: SqliteReader | undefined;
  /** Its store and its index follow the folder, even if the crawl there is replaced. */
  #stored: StoredCrawl | undefined;

  constructor(path: string) {
    this.#folder = new CrawlFolder(path);
    this.name = this.#folder.path;
  }

  checkUsable(): void {
    this.#folder.checkUsable();
  }

  async stored(): Promise<StoredCrawl | undefined> {
    const folder = this.#folder;
    try {
      if (!folder.checkDatabase()) return undefined;
      const { path: name, archive, database } = folder;
      this.#store ??= new SqliteReader(database);
      this.#stored ??= new StoredCrawl({ name, archive, folder, store: this.#store, home: new IndexFile(name) });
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
    return (await import("./run.js")).runInFolder(this.#folder, ...request);
  }

  async writer(options: CrawlOptions): Promise<Writer> {
    return (await import("./run.js")).folderWriter(this.#folder, options);
  }

  async work(): Promise<Summary> {
    throw new InputError("A worker joins a cluster crawl. Name its database with --db postgres://…");
  }

  async prune(job: PruneJob): Promise<PruneSummary> {
    return (await import("../../products/prune/prune.js")).pruneFolder(this.#folder, job);
  }

  async repair(options: RepairOptions): Promise<RepairSummary> {
    if (options.archive ?? options.queue)
      throw new InputError("--archive and --queue are for a cluster crawl. Name its database with --db.");
    const [{ repairFolder }, { Rebuild }] = await Promise.all([
      import("../../products/repair/repair.js"),
      import("../repair/rebuild.js"),
    ]);
    // Windows replaces no file that is open.
    this.release();
    return repairFolder(this.#folder, Rebuild, options);
  }

  release(): void {
    this.#store?.release();
  }

  async close(): Promise<void> {
    await this.#stored?.closeIndex();
    await this.#store?.close();
    this.#stored = this.#store = undefined;
  }
}

/** Leaves nothing behind when it is closed. */
export class TemporaryStorage extends FolderStorage {
  constructor() {
    super(mkdtempSync(join(tmpdir(), "dragline-")));
    removeAtExit(this.name);
  }

  override async close(): Promise<void> {
    await super.close();
    removeNow(this.name);
  }
}
