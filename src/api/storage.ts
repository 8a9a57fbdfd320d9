import { InputError } from "../model/errors.js";
import type { RoundPlan } from "../model/records.js";
import type { Store } from "../model/store.js";
import type { RepairOptions, RepairSummary } from "../products/repair/repair.js";
import type { RunReport, WorkerStatus } from "../store/postgres/worker-registry.js";
import { parseDatabaseAddress } from "../url/service-address.js";
import type { CrawlOptions, WorkOptions } from "./crawl-options.js";
import type { Consumer } from "./drive.js";
import type { IndexedCrawl } from "./indexing.js";
import type { Seed } from "./settings/plan.js";
import type { Summary } from "./summary.js";

/** What a recrawl, a check or a guest adds to a run. None of it is stored with the crawl's settings. */
export interface Extension {
  round?: RoundPlan;
  /** Holds for this run, on every worker, in place of the stored `maxPages`. */
  maxPages?: number;
  /** It has the store to itself. */
  before?(store: Store): Promise<void>;
  /** It may write named values. In a cluster the consumer hears only of this process's visits, and `report` covers them all. */
  after?(store: Store, report?: RunReport): Promise<void>;
}

/** Where a crawl is kept: a folder, or the servers of a cluster. */
export interface Storage {
  /** A path or an address, fit to print. */
  readonly name: string;
  /** Undefined while there is no crawl. What it returns stays open until `close`. */
  stored(): Promise<IndexedCrawl | undefined>;
  /** Whether a process is crawling, and in a cluster which ones are there. */
  activity(): Promise<{ running: boolean; workers?: WorkerStatus[] }>;
  run(seeds: readonly Seed[], options: CrawlOptions, consumer: Consumer, extension?: Extension): Promise<Summary>;
  work(options: WorkOptions, consumer: Consumer): Promise<Summary>;
  repair(options: RepairOptions): Promise<RepairSummary>;
  close(): Promise<void>;
}

export function isDatabase(where: string): boolean {
  return /^postgres(ql)?:/i.test(where.trim());
}

/** Throws if there is none. */
export async function crawlAt(place: Storage): Promise<IndexedCrawl> {
  const stored = await place.stored();
  if (stored) return stored;
  const other = isDatabase(place.name) ? "its database with --db" : "its folder with --dir";
  const cause = `There is no crawl in ${place.name}.`;
  throw new InputError(`${cause} Start one with \`dragline crawl URL\`, or name ${other}.`, {
    withoutCommand: `${cause} Start one first.`,
  });
}

/** The one of `--dir` and `--db` that was given. */
export function whereOf({ dir, db }: { dir?: string; db?: string }): string | undefined {
  if (dir !== undefined && isDatabase(dir)) throw new InputError("--dir takes a folder. Name a database with --db.");
  if (db === undefined) return dir;
  if (dir !== undefined) throw new InputError("--dir and --db name two different crawls. Give one of them.");
  parseDatabaseAddress(db);
  return db;
}
