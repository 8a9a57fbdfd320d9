import { InputError } from "../model/errors.js";
import { IndexFile } from "../search/sqlite/index-file.js";
import { CrawlFolder } from "../store/folder.js";
import { SqliteReader } from "../store/sqlite/reader.js";
import type { IndexedCrawl } from "./indexing.js";
import type { Place } from "./place.js";
import type { Summary } from "./summary.js";

/** A crawl in a folder. Any number of programs may read it while one of them crawls. */
export class FolderPlace implements Place {
  readonly name: string;
  readonly #folder: CrawlFolder;
  #stored: IndexedCrawl | undefined;

  constructor(path: string) {
    this.#folder = new CrawlFolder(path);
    this.name = this.#folder.path;
  }

  checkUsable(): void {
    this.#folder.checkUsable();
  }

  async stored(): Promise<IndexedCrawl | undefined> {
    const folder = this.#folder;
    const explain = (error: unknown): unknown => folder.explain(error);
    if (this.#stored || !folder.holdsCrawl) return this.#stored;
    try {
      const { path: name, archive, database } = folder;
      this.#stored = { name, archive, store: new SqliteReader(database), home: new IndexFile(name), explain, folder };
      return this.#stored;
    } catch (error) {
      throw explain(error);
    }
  }

  async activity(): Promise<{ running: boolean }> {
    const run = await (await this.stored())?.store.lastRun();
    return { running: run !== undefined && !run.ending && this.#folder.isLocked };
  }

  /** The engine is loaded only now, so that a program which just reads a crawl starts quickly. */
  async run(...request: Parameters<Place["run"]>): Promise<Summary> {
    return (await import("./folder-run.js")).runInFolder(this.#folder, ...request);
  }

  async work(): Promise<Summary> {
    throw new InputError("A worker joins a cluster crawl. Name its database with --db postgres://…");
  }

  async close(): Promise<void> {
    await this.#stored?.home.close();
    await this.#stored?.store.close();
    this.#stored = undefined;
  }
}
