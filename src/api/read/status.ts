import type { Ending, Reason } from "../../model/records.js";
import { CUT_REASONS } from "../../model/records.js";
import type { StoreReader } from "../../model/store.js";
import type { WorkerStatus } from "../../store/postgres/worker-registry.js";

/** The whole crawl's counts, by state and reason. */
export interface Status {
  queued: number;
  fetched: number;
  failed: number;
  skipped: number;
  retired: number;
  duplicates: number;
  /** Of all bodies, as they were transferred. */
  bytes: number;
  /** How many URLs failed or were skipped for each reason. */
  reasons: Partial<Record<Reason, number>>;
  /** How many of them a guard or a limit has kept out. Only at 0 can a crawl that has ended as `complete` be whole. */
  cut: number;
  /** Whether a process is crawling now. */
  running: boolean;
  /** In a cluster, the processes that are there. */
  workers?: WorkerStatus[];
  /** Times are ISO 8601. A run without an `ending` is still going, or was killed. */
  lastRun?: { startedAt: string; endedAt?: string; ending?: Ending };
}

export async function statusOf(
  store: StoreReader | undefined,
  activity: Pick<Status, "running" | "workers">,
): Promise<Status> {
  const tally = await store?.tally();
  const run = await store?.lastRun();
  const time = (milliseconds: number): string => new Date(milliseconds).toISOString();
  return {
    ...(tally?.states ?? { queued: 0, fetched: 0, failed: 0, skipped: 0, retired: 0 }),
    duplicates: tally?.duplicates ?? 0,
    bytes: tally?.bytes ?? 0,
    reasons: tally?.reasons ?? {},
    cut: CUT_REASONS.reduce((sum, reason) => sum + (tally?.reasons[reason] ?? 0), 0),
    ...activity,
    lastRun: run && {
      startedAt: time(run.startedAt),
      endedAt: run.endedAt ? time(run.endedAt) : undefined,
      ending: run.ending,
    },
  };
}
