import type { RunContext, RunPlan } from "../core/context.js";
import type { Feature } from "../core/feature.js";
import type { Recorded } from "../core/recorder.js";
import type { Run } from "../core/run.js";
import { DamageError, InputError } from "../model/errors.js";
import type { RoundPlan } from "../model/records.js";
import type { Store } from "../model/store.js";
import type { WebFetcher } from "../net/fetcher.js";
import type { PruneJob, PruneSummary } from "../products/prune/prune.js";
import type { RepairOptions, RepairSummary } from "../products/repair/repair.js";
import type { RunReport } from "../store/postgres/run-report.js";
import type { WorkerStatus } from "../store/postgres/worker-registry.js";
import { parseDatabaseAddress } from "../url/service-address.js";
import type { ArchiveWriter } from "../warc/writer.js";
import { FolderStorage } from "./folder/storage.js";
import type { Summary } from "./run/summary.js";
import type { CrawlOptions, WorkOptions } from "./settings/crawl-options.js";
import type { Plan, Seed } from "./settings/plan.js";
import type { StoredCrawl } from "./stored-crawl.js";

/** What the library's own callers add to a run: a loop over its visits, a recrawl, a check. None of it is stored. */
export interface RunHooks {
  /** No new request starts while this holds. */
  isBehind?(): boolean;
  onRecorded?(recorded: Recorded): void;
  /** Gives a way to say that the caller has caught up, and to have the archive at this address made readable. */
  attach?(run: Pick<Run, "wake" | "nextCommit">, archive: string): void;
  /** Takes part in this process's run, after the other features. */
  feature?(run: RunContext): Feature;
  /** Makes the requests of a run in a folder, and is left open. */
  web?: WebFetcher;
  /** Pages marked noindex are wanted, and so are worth rendering. */
  wantsNoindex?: boolean;
  round?: RoundPlan;
  /** Holds for this run, on every worker, in place of the stored `maxPages`. */
  maxPages?: number;
  /** In a folder, these options hold for this run and leave the stored ones as they are. */
  unstored?: readonly string[];
  /** It has the store to itself. */
  before?(store: Store): Promise<void>;
  /** It may write named values. In a cluster `onRecorded` hears only of this process's visits, and `report` covers them all. */
  after?(store: Store, plan: Plan, report?: RunReport): Promise<void>;
  /** It may add to the summary, before the outcome is stored. */
  amend?(summary: Summary): void;
}

/** A crawl as its only writer has it. */
export interface Writable extends Pick<RunPlan, "store" | "peers"> {
  archive: string;
  /** `info` goes into the warcinfo record of each file. The writer is closed afterwards. */
  writerWith(info: Record<string, string>): Promise<ArchiveWriter>;
}

/** Founds the crawl if there is none, and has it to itself for some work. After a cluster's outage that is done again. */
export type Writer = (work: (crawl: Writable) => Promise<void>) => Promise<void>;

/** Where a crawl is kept: a folder, or the servers of a cluster. */
export interface Storage {
  /** A path or an address, fit to print. */
  readonly name: string;
  /** Undefined while there is no crawl. What it returns stays open until `close`. */
  stored(): Promise<StoredCrawl | undefined>;
  /** Whether a process is crawling, and in a cluster which ones are there. */
  activity(): Promise<{ running: boolean; workers?: WorkerStatus[] }>;
  run(seeds: readonly Seed[], options: CrawlOptions, hooks?: RunHooks): Promise<Summary>;
  work(options: WorkOptions, hooks: RunHooks): Promise<Summary>;
  /** For work that makes no request. It throws now for options that will not do. */
  writer(options: CrawlOptions): Promise<Writer>;
  prune(job: PruneJob): Promise<PruneSummary>;
  repair(options: RepairOptions): Promise<RepairSummary>;
  /** Lets go of a folder's database until it is next read. */
  release?(): void;
  close(): Promise<void>;
}

export function isDatabase(where: string): boolean {
  return /^postgres(ql)?:/i.test(where.trim());
}

/** Throws if there is none. */
export async function crawlAt(storage: Storage): Promise<StoredCrawl> {
  const stored = await storage.stored();
  if (stored) return stored;
  const other = isDatabase(storage.name) ? "its database with --db" : "its folder with --dir";
  const cause = `There is no crawl in ${storage.name}.`;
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

/** `where` is a folder, or the address of a database. The driver for that is loaded only if it is needed. */
export async function storageAt(where: string): Promise<Storage> {
  return isDatabase(where)
    ? new (await import("./cluster/storage.js")).ClusterStorage(where)
    : new FolderStorage(where);
}

/**
 * The same, but it throws now if the storage cannot be used, or without `create` if it holds no crawl.
 * With `mayBeDamaged`, a crawl that needs a repair is left for each later call to report.
 */
export async function openStorage(where: string, { create = true, mayBeDamaged = false } = {}): Promise<Storage> {
  const storage = await storageAt(where);
  try {
    await (create ? storage.stored() : crawlAt(storage));
    if (storage instanceof FolderStorage) storage.checkUsable();
    return storage;
  } catch (error) {
    if (mayBeDamaged && error instanceof DamageError) return storage;
    await storage.close();
    throw error;
  }
}
