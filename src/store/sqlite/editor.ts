import { REVISION_RANGES } from "../../model/store.js";
import { AS_REVISED, type Edit, type EditableStore, pagesAmong, RECOUNT_STATES } from "../editing.js";
import { fromPostgres } from "./database.js";
import { SqliteStore } from "./store.js";

/** The store of a crawl in a folder, for pruning and repair. */
export class SqliteEditor extends SqliteStore implements EditableStore {
  constructor(file: string) {
    super(file);
    // The sorts cover the whole crawl, so they must be free to use the disk.
    this.database.pragma("temp_store = FILE");
  }

  async edit<Result>(work: (edit: Edit) => Promise<Result>): Promise<Result> {
    const { database } = this;
    const exec: Edit["exec"] = async (statements) => void database.exec(statements);
    const rows: Edit["rows"] = async (query, ...values) => {
      const [text, parameters] = fromPostgres(query, values);
      if (this.sql(text).reader) return this.rows(text, parameters);
      this.sql(text).run(parameters);
      return [];
    };
    const revise: Edit["revise"] = (ids) =>
      exec(`REPLACE INTO revisions (url) SELECT id ${pagesAmong(ids)} ${AS_REVISED}`);
    const recount: Edit["recount"] = () =>
      exec(
        `${RECOUNT_STATES}; REPLACE INTO crawl SELECT 'duplicates', count(*) FROM urls WHERE duplicate_of IS NOT NULL`,
      );
    database.exec("BEGIN IMMEDIATE");
    try {
      const result = await work({ rows, exec, revise, recount });
      database.exec("COMMIT");
      return result;
    } finally {
      if (database.inTransaction) database.exec("ROLLBACK");
    }
  }

  /** Under numbers that no index has seen, so that any index is made again. */
  async reviseAll(): Promise<void> {
    await this.commit({ run: 0, values: { [REVISION_RANGES]: [] } });
    await this.beginRevisions();
    this.database.exec("DELETE FROM revisions");
    await this.edit(({ revise }) => revise("SELECT id FROM urls"));
  }

  /** Deleting a file cannot be undone, so the commit before it must survive a power cut. */
  commitDurably(): void {
    this.database.pragma("synchronous = FULL");
  }
}
