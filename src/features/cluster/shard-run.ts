import type { RunResult } from "../../core/result.js";
import type { Run } from "../../core/run.js";
import type { OutageError } from "../../model/errors.js";
import type { Fetcher } from "../../model/fetcher.js";
import type { Database } from "../../store/postgres/database.js";
import type { RunPlan } from "../../store/postgres/worker-registry.js";
import { type FileSeries, SegmentWriter } from "../../warc/segment-writer.js";
import type { Segments } from "../../warc/segments.js";
import type { ArchiveWriter } from "../../warc/writer.js";
import { FencedFetcher } from "./fenced-fetcher.js";
import { LeasedStore, type LeaseTerms } from "./leased-store.js";
import { patiently } from "./patience.js";

/** The servers of one cluster crawl. */
export interface Cluster {
  /** The crawl's own name in the queue and the archive. */
  id: string;
  database: Database;
  segments: Segments;
  /** Hears each time that a server has failed and is waited for. */
  onOutage(error: OutageError): void;
  /** The same words may come again and again. */
  warn(message: string): void;
}

/** What a cluster adds to a run. */
export interface ShardEnvironment {
  leased: LeasedStore;
  plan: RunPlan;
  archiveWith(info: Record<string, string>, spool: string): ArchiveWriter & { close(): Promise<void> };
  fence(fetcher: Fetcher): Fetcher;
  isHeldBack(): boolean;
  onStart(run: Run): void;
}

/** Runs the engine to its end. */
export type ShardRunner = (environment: ShardEnvironment) => Promise<RunResult>;

const GRACE_MS = 1500;

/** One run of the engine on a fixed set of shards. When the set changes, it ends and another begins. */
export class ShardRun {
  readonly terms: LeaseTerms;
  readonly result: Promise<RunResult>;
  isOver = false;
  #run: Run | undefined;
  /** Aborts when it is told to end, or its lease is lost. */
  readonly #ending = new AbortController();

  constructor(cluster: Cluster, terms: LeaseTerms, plan: RunPlan, drive: ShardRunner, files: FileSeries) {
    const { lease } = terms;
    this.terms = terms;
    this.result = drive({
      leased: new LeasedStore(cluster.database, terms, this.#ending.signal),
      plan,
      archiveWith: (info, spool) => this.#patient(new SegmentWriter(cluster.segments, files, info, spool), cluster),
      fence: (fetcher) => new FencedFetcher(fetcher, lease),
      isHeldBack: () => !lease.isValid,
      onStart: (run) => {
        this.#run = run;
        if (this.#ending.signal.aborted) run.stop("interrupted");
      },
    }).finally(() => {
      this.isOver = true;
    });
    this.result.catch(() => {});
  }

  /** For when the lease has been renewed or lost. */
  onNews(): void {
    if (!this.terms.lease.isLost) return this.#run?.wake();
    this.#ending.abort();
    this.#run?.stop("interrupted");
  }

  end(): Promise<RunResult> {
    this.#ending.abort();
    this.#run?.windDown(GRACE_MS);
    return this.result;
  }

  /** While the archive is away the run stands still, and keeps what it has fetched. */
  #patient(writer: SegmentWriter, { onOutage }: Cluster): ReturnType<ShardEnvironment["archiveWith"]> {
    const sync = (): Promise<Map<string, number>> => patiently(() => writer.sync(), onOutage, this.#ending.signal);
    return { append: (first, second) => writer.append(first, second), sync, close: () => writer.close() };
  }
}
