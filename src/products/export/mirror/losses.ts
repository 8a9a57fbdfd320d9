import type { WarcPosition } from "../../../model/records.js";
import { Scratch } from "../../../store/sqlite/scratch.js";
import { damageBehind, LostPages } from "../../../warc/damage.js";
import { checkNotPruned, type ExportJob } from "../job.js";

/** The pages of a mirror whose bodies cannot be read. A lost file may hold very many, so they are listed on disk. */
export class Losses extends LostPages {
  readonly #job: ExportJob;
  readonly #scratch = new Scratch();

  constructor(job: ExportJob) {
    super();
    this.#job = job;
    this.#scratch.exec("CREATE TABLE lost (url TEXT PRIMARY KEY)");
  }

  /** Notes a page whose reading has thrown. Throws again unless one of its records is to blame. */
  async note(error: unknown, url: string, records: (WarcPosition | undefined)[]): Promise<void> {
    for (const record of records) {
      const damage = record && (await damageBehind(error, this.#job.archive, record));
      if (!damage) continue;
      await checkNotPruned(this.#job, record.file);
      this.#scratch.sql("REPLACE INTO lost VALUES (?)").run(url);
      return this.add(url, damage);
    }
    throw error;
  }

  has(url: string): boolean {
    return this.#scratch.sql("SELECT 1 FROM lost WHERE url = ?").get(url) !== undefined;
  }

  close(): void {
    this.#scratch.close();
  }
}
