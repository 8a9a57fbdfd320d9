import type { Heartbeat, Overview } from "../../model/peers.js";
import type { Ending, RoundPlan } from "../../model/records.js";
import { SHARDS } from "../../url/shard.js";
import { toTally } from "../rows.js";
import { APPLICATION, type Database, PROCESS_NAME } from "./database.js";
import { leaseLost } from "./store.js";

/** What the opener of a run tells its workers. */
export interface RunPlan {
  recrawl?: Partial<Omit<RoundPlan, "ranks">>;
  /** The names of the program's functions that every worker must have. */
  functions?: readonly string[];
  /** In place of the stored setting. */
  maxPages?: number;
}

/** What a worker learns each time that it renews its lease. */
export interface Outlook {
  /** The latest. Without a plan it is not open to workers. */
  run?: { id: number; plan?: RunPlan; ending?: Ending };
  isBeingOpened: boolean;
  /** How many shards fall to each worker. */
  share: number;
  /** Whether any worker is gone whose uploads are still to be joined, or set aside. */
  hasDeparted: boolean;
}

/** One worker of a cluster, and its shards. */
export interface WorkerStatus {
  id: number;
  /** Its machine and process id. */
  name: string;
  shards: number[];
  /** Since it joined, at an ISO 8601 time. */
  visits: number;
  joinedAt: string;
}

const RENEW = `
  WITH me AS (
    UPDATE workers SET deadline = clock_timestamp() + $2 * interval '1 ms', has_queue = $3
    WHERE id = $1 AND NOT gone RETURNING id
  )
  SELECT (SELECT to_json(runs) FROM runs ORDER BY id DESC LIMIT 1) AS run, others.*,
    EXISTS (SELECT FROM workers WHERE gone) AS departed
  FROM me, (
    SELECT count(*) FILTER (WHERE is_opener) AS openers, bool_or(deadline < clock_timestamp()) AS has_lapsed,
      count(*) FILTER (WHERE has_queue AND NOT is_opener) AS takers,
      coalesce(sum(cardinality(shards)) FILTER (WHERE NOT has_queue), 0) AS kept
    FROM workers WHERE id <> $1 AND NOT gone
  ) others`;

const CLAIM_DEPARTED = `
  UPDATE workers SET sweeper = $1 WHERE gone AND id = (
    SELECT id FROM workers departed WHERE gone AND NOT EXISTS (
      SELECT FROM workers WHERE NOT gone AND id <> $1 AND (id = departed.sweeper OR is_opener)
    ) ORDER BY id DESC LIMIT 1 FOR UPDATE SKIP LOCKED
  ) RETURNING id`;

/** The record of who holds which shards until when, and what passes between the holders. */
export class WorkerRegistry {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Returns this process's new id, unless it would be a second opener. */
  async join(leaseMs: number, isOpener: boolean, functions: readonly string[] = []): Promise<number | undefined> {
    await this.#database.rows("SELECT drop_lapsed()");
    const query = `INSERT INTO workers (name, is_opener, deadline, functions)
      SELECT $1, $2, clock_timestamp() + $3 * interval '1 ms', $4
      WHERE NOT EXISTS (SELECT FROM workers WHERE $2 AND is_opener AND NOT gone) ON CONFLICT DO NOTHING RETURNING id`;
    return (await this.#database.rows(query, PROCESS_NAME, isOpener, leaseMs, functions))[0]?.id;
  }

  /** The workers of which the server has no connection. Behind a pooler that says nothing of them. */
  async unconnected(): Promise<Pick<WorkerStatus, "id" | "name">[]> {
    // The cast cuts a long name short as the server does.
    const query = `SELECT id, name FROM workers WHERE NOT gone
      AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = ($1 || ' ' || name)::name::text)`;
    const rows = await this.#database.rows(query, APPLICATION);
    return this.#database.isPooled ? [] : rows.map(({ id, name }) => ({ id, name }));
  }

  async renew(worker: number, leaseMs: number, hasQueue: boolean): Promise<Outlook> {
    const [row] = await this.#database.rows(RENEW, worker, leaseMs, hasQueue);
    if (!row) throw leaseLost();
    if (row.has_lapsed) await this.#database.rows("SELECT drop_lapsed()");
    const { run, openers, takers, kept, departed } = row;
    return {
      run: run ? { id: run.id, plan: JSON.parse(run.plan) ?? undefined, ending: run.ending ?? undefined } : undefined,
      isBeingOpened: openers > 0,
      share: Math.ceil((SHARDS - kept) / (takers + 1)),
      hasDeparted: departed,
    };
  }

  /** Lets go of all other shards, and returns those of these that are the worker's now, in order. */
  async hold(worker: number, shards: readonly number[]): Promise<number[]> {
    const [row] = await this.#database.rows("SELECT hold_shards($1, $2) AS shards", worker, shards);
    if (!row!.shards) throw leaseLost();
    return row!.shards;
  }

  /** After this, no commit of the worker's is under way or will be taken. */
  async dismiss(worker: number): Promise<void> {
    await this.#database.rows("UPDATE workers SET gone = true WHERE id = $1", worker);
  }

  /** For a worker that has left no orphans. */
  async forget(worker: number): Promise<void> {
    await this.#database.rows("DELETE FROM workers WHERE id = $1", worker);
  }

  async openRun(run: number, plan: RunPlan): Promise<void> {
    await this.#database.rows("UPDATE runs SET plan = $2 WHERE id = $1", run, JSON.stringify(plan));
  }

  async latestPlan(): Promise<RunPlan | undefined> {
    const [run] = await this.#database.rows("SELECT plan FROM runs ORDER BY id DESC LIMIT 1");
    return run?.plan ? JSON.parse(run.plan) : undefined;
  }

  /** For a worker that holds shards, and is not running them, the answer stays true. */
  async isOpen(run: number): Promise<boolean> {
    return (await this.#database.rows("SELECT FROM runs WHERE id = $1 AND ending IS NULL", run)).length > 0;
  }

  async workers(): Promise<WorkerStatus[]> {
    const query = "SELECT * FROM workers WHERE NOT gone AND deadline > clock_timestamp() ORDER BY id";
    const rows = await this.#database.rows(query);
    return rows.map(({ id, name, shards, visits, joined_at }) => {
      return { id, name, shards, visits, joinedAt: joined_at.toISOString() };
    });
  }

  /** The names of the program's functions that each worker has. */
  async functions(): Promise<{ name: string; functions: string[] }[]> {
    const query = "SELECT * FROM workers WHERE NOT gone AND NOT is_opener AND deadline > clock_timestamp() ORDER BY id";
    return (await this.#database.rows(query)).map(({ name, functions }) => ({ name, functions }));
  }

  /** Makes a worker that is gone this one's to tidy up after, unless another is at it, or an opener has the crawl. */
  async claimDeparted(worker: number): Promise<number | undefined> {
    return (await this.#database.rows(CLAIM_DEPARTED, worker))[0]?.id;
  }

  async releaseDeparted(worker: number): Promise<void> {
    await this.#database.rows("UPDATE workers SET sweeper = NULL WHERE gone AND sweeper = $1", worker);
  }

  async isSweeping(worker: number): Promise<boolean> {
    return (await this.#database.rows("SELECT FROM workers WHERE gone AND sweeper = $1", worker)).length > 0;
  }

  /** Of those of these WARC files that a commit names. */
  committedLengths(names: readonly string[]): Promise<Map<string, number>> {
    return this.#lengths("name = ANY($1)", names);
  }

  /** The committed WARC files of a folder whose names sort behind one, in order. */
  filesAfter(folder: string, name: string, limit: number): Promise<Map<string, number>> {
    return this.#lengths("name > $1 AND name < $2 ORDER BY name LIMIT $3", name, `${folder}~`, limit);
  }

  async #lengths(condition: string, ...values: unknown[]): Promise<Map<string, number>> {
    const rows = await this.#database.rows(`SELECT name, length FROM warcs WHERE ${condition}`, ...values);
    return new Map(rows.map(({ name, length }) => [name, length]));
  }

  async heartbeat(worker: number, run: number, shards: readonly number[], beat: Heartbeat): Promise<Overview> {
    const query = "SELECT confer($1, $2, $3, $4, $5) AS overview";
    const [row] = await this.#database.rows(query, worker, run, shards, SHARDS, JSON.stringify(beat));
    if (!row!.overview) throw leaseLost();
    const { totals, tallies, ending, ...rest } = row!.overview;
    return { ...rest, clock: totals.clock, tally: toTally(tallies, totals), ending: ending ?? undefined };
  }
}
