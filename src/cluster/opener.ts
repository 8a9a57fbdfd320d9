import { setTimeout as sleep } from "node:timers/promises";
import type { RunResult } from "../engine/result.js";
import type { RunPlan } from "../store/postgres/roster.js";
import { PostgresStore } from "../store/postgres/store.js";
import { ALL_SHARDS, SHARDS } from "../url/shard.js";
import { Seat } from "./seat.js";
import { type Cluster, type Drive, Turn } from "./turn.js";

/** An opener commits large batches, and nobody waits for it but after a crash. */
const LEASE_MS = 30_000;

/**
 * Begins a run. The workers hand in their shards, and one turn on all of them plants the seeds and applies the new
 * settings. If that ends as `detached`, the workers take over. Undefined if `signal` ended the wait for the shards.
 */
export async function openRun(
  cluster: Cluster,
  plan: RunPlan,
  drive: Drive,
  signal: AbortSignal,
): Promise<RunResult | undefined> {
  const seat = await Seat.take(cluster.database, { leaseMs: LEASE_MS, isOpener: true });
  try {
    while ((await seat.roster.hold(seat.id, ALL_SHARDS)).length < SHARDS) {
      if (signal.aborted) return undefined;
      await sleep(100);
    }
    const { id: run } = await new PostgresStore(cluster.database).beginRun(Date.now());
    const turn = new Turn(cluster, { seat, role: "opener", run, shards: ALL_SHARDS, blobs: {} }, plan, drive);
    const end = (): void => void turn.end().catch(() => {});
    seat.onNews = () => turn.onNews();
    signal.addEventListener("abort", end);
    const result = await turn.result.finally(() => signal.removeEventListener("abort", end));
    if (result.ending === "detached") await seat.roster.openRun(run, plan);
    await seat.roster.forget(seat.id);
    return result;
  } finally {
    seat.vacate();
    await seat.roster.dismiss(seat.id).catch(() => {});
  }
}
