import { setTimeout as sleep } from "node:timers/promises";
import type { RunResult } from "../../core/result.js";
import { PostgresStore } from "../../store/postgres/store.js";
import { type RunPlan, WorkerRegistry } from "../../store/postgres/worker-registry.js";
import { ALL_SHARDS, SHARDS } from "../../url/shard.js";
import { Lease } from "./lease.js";
import { Debounce, patiently } from "./patience.js";
import { type Cluster, ShardRun, type ShardRunner } from "./shard-run.js";
import { Uploads } from "./uploads.js";

/** An opener commits large batches, and nobody waits for it but after a crash. */
const LEASE_MS = 30_000;
/** Workers that are well hand in their shards sooner. */
const LONG_WAIT_MS = 4000;

/**
 * Begins a run. The workers hand in their shards, and one `ShardRun` on all of them plants the seeds and assigns the passes
 * that new settings call for. If that ends as `detached`, the workers take over. Undefined if `signal` ended the wait for the shards.
 */
export function openRun(
  cluster: Cluster,
  plan: RunPlan,
  drive: ShardRunner,
  signal: AbortSignal,
): Promise<RunResult | undefined> {
  return withAllShards(cluster, signal, (lease) => prepare(cluster, lease, plan, drive, signal));
}

/** Has the workers hand in their shards for some work, which after an outage is done again, as it would be after a crash. */
export function withAllShards<Result>(
  cluster: Cluster,
  signal: AbortSignal,
  work: (lease: Lease) => Promise<Result>,
): Promise<Result | undefined> {
  let lease: Lease | undefined;
  const leave = async (): Promise<void> => {
    lease?.vacate();
    await lease?.registry.dismiss(lease.id);
    lease = undefined;
  };
  const hasAllShards = async (): Promise<boolean> => {
    lease ??= await Lease.takeOpeners(cluster.database, LEASE_MS);
    return lease !== undefined && (await lease.registry.hold(lease.id, ALL_SHARDS)).length === SHARDS;
  };
  const attempt = async (): Promise<Result | undefined> => {
    await leave();
    for (const wait = new Debounce(LONG_WAIT_MS); !(await hasAllShards()); await sleep(100)) {
      if (signal.aborted) return undefined;
      if (wait.hasLasted(true)) await sayWhoIsAwaited(cluster, lease);
    }
    return work(lease!);
  };
  return patiently(attempt, cluster.onOutage, signal).finally(() => leave().catch(() => {}));
}

async function prepare(
  cluster: Cluster,
  lease: Lease,
  plan: RunPlan,
  drive: ShardRunner,
  signal: AbortSignal,
): Promise<RunResult> {
  const { id: run } = await new PostgresStore(cluster.database).beginRun(Date.now());
  const uploads = new Uploads(cluster, lease.id, signal);
  const opening = new ShardRun(cluster, { lease, role: "opener", run, shards: ALL_SHARDS }, plan, drive, uploads.files);
  const end = (): void => void opening.end().catch(() => {});
  lease.onNews = () => opening.onNews();
  if (signal.aborted) end();
  signal.addEventListener("abort", end);
  const result = await opening.result.finally(() => signal.removeEventListener("abort", end));
  lease.check();
  if (result.ending === "detached") await lease.registry.openRun(run, plan);
  await uploads.leave();
  return result;
}

async function sayWhoIsAwaited({ database, warn }: Cluster, lease: Lease | undefined): Promise<void> {
  const holders = (await new WorkerRegistry(database).workers()).filter(
    ({ id, shards }) => id !== lease?.id && shards.length,
  );
  const what = lease ? "to hand in the shards" : "to finish preparing a run, pruning or repairing";
  if (holders[0]) warn(`Waiting for ${holders[0].name} ${what}, or for its lease to run out.`);
}
