import type { RunRecord } from "../../model/records.js";
import type { Batch } from "../../model/store.js";
import { AS_REVISED, type Edit, type EditableStore, pagesAmong, RECOUNT_STATES } from "../editing.js";
import type { Database } from "./database.js";
import { leaseLost, PostgresStore } from "./store.js";

/** These statements cover the whole crawl, which the tuning for a worker's would make very slow. */
const FREE_PLANNER = ["enable_seqscan", "enable_hashjoin", "enable_mergejoin", "enable_bitmapscan", "plan_cache_mode"]
  .map((setting) => `SET LOCAL ${setting} TO DEFAULT`)
  .join(";");

const FILE_COLUMNS = ["warc", "revisit_warc", "rendered_warc"];

const revising = (ids: string): string => `
  WITH given AS (SELECT id, row_number() OVER (${AS_REVISED}) AS nth ${pagesAmong(ids)}),
  tail AS (
    UPDATE totals SET clock = clock + 1, revision = revision + (SELECT count(*) FROM given)
    RETURNING revision - (SELECT count(*) FROM given) AS last
  )
  INSERT INTO revisions SELECT last + nth, id FROM given, tail ON CONFLICT (url) DO UPDATE SET id = excluded.id`;

const RECOUNT = `${RECOUNT_STATES};
  UPDATE totals SET duplicates = (SELECT count(*) FROM urls WHERE duplicate_of IS NOT NULL AND auxiliary = 0)`;

/** The store of a cluster crawl, for pruning and repair. A run that is open stays so, and takes what they add. */
export class PostgresEditor extends PostgresStore implements EditableStore {
  readonly #holder: number | undefined;
  #hasFileIndexes = false;

  /** `holder` is the worker that has all shards, and nothing is written once it is gone. A dry run needs none. */
  constructor(database: Database, holder?: number) {
    super(database);
    this.#holder = holder;
  }

  edit<Result>(work: (edit: Edit) => Promise<Result>): Promise<Result> {
    return this.database.transaction(async (session) => {
      const fence = "SELECT FROM workers WHERE id = $1 AND NOT gone FOR KEY SHARE";
      if (this.#holder !== undefined && (await session.rows(fence, this.#holder)).length === 0) throw leaseLost();
      const exec: Edit["exec"] = async (statements) => void (await session.rows(statements));
      // A file may be deleted once this has committed.
      await exec(`${FREE_PLANNER}; SET LOCAL synchronous_commit TO on`);
      const rows: Edit["rows"] = (query, ...values) => session.rows(query, ...values);
      return work({ rows, exec, revise: (ids) => exec(revising(ids)), recount: () => exec(RECOUNT) });
    });
  }

  reviseAll(): Promise<void> {
    return this.edit(({ revise }) => revise("SELECT id FROM urls"));
  }

  override async beginRun(startedAt: number): Promise<RunRecord> {
    const id = await this.#openRun();
    return id === undefined ? super.beginRun(startedAt) : { id, startedAt };
  }

  override async commit(batch: Batch): Promise<void> {
    const ending = batch.ending && (await this.#openRun()) === undefined ? batch.ending : undefined;
    await super.commit({ ...batch, ending }, this.#holder);
  }

  /** Until `close`. Without them each file that is replaced costs a pass over all visits; with them, each commit more. */
  async indexFiles(): Promise<void> {
    if (this.#hasFileIndexes) return;
    const create = (column: string): string =>
      `CREATE INDEX IF NOT EXISTS visits_by_${column} ON visits (${column}) WHERE ${column} IS NOT NULL`;
    await this.database.rows(FILE_COLUMNS.map(create).join(";"));
    this.#hasFileIndexes = true;
  }

  override async close(): Promise<void> {
    await this.database.rows(`DROP INDEX IF EXISTS ${FILE_COLUMNS.map((column) => `visits_by_${column}`)}`);
  }

  async #openRun(): Promise<number | undefined> {
    const [run] = await this.database.rows("SELECT * FROM runs ORDER BY id DESC LIMIT 1");
    return run?.plan && !run.ending ? run.id : undefined;
  }
}
