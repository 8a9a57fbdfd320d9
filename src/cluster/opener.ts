import { setTimeout as sleep } from "node:timers/promises";
import type { RunResult } from "../engine/result.js";
import { Roster, type RunPlan } from "../store/postgres/roster.js";
import { PostgresStore } from "../store/postgres/store.js";
import { ALL_SHARDS, SHARDS } from "../url/shard.js";
import { patiently, Spell } from "./patience.js";
import { Seat } from "./seat.js";
import { type Cluster, type Drive, Turn } from "./turn.js";

/** An opener commits large batches, and nobody waits for it but after a crash. */
const LEASE_MS = 30_000;
/** Workers that are well hand in their shards sooner. */
const LONG_WAIT_MS = 4000;

/**
 * Begins a run. The workers hand in their shards, and one turn on all of them plants the seeds and applies the new
 * settings. If that ends as `detached`, the workers take over. Undefined if `signal` ended the wait for the shards.
 */
export function openRun(
  cluster: Cluster,
  plan: RunPlan,
  drive: Drive,
  signal: AbortSignal,
): Promise<RunResult | undefined> {
  let seat: Seat | undefined;
  const leave = async (): Promise<void> => {
    seat?.vacate();
    await seat?.roster.dismiss(seat.id);
    seat = undefined;
  };
  const hasAllShards = async (): Promise<boolean> => {
    seat ??= await Seat.takeOpeners(cluster.database, LEASE_MS);
    return seat !== undefined && (await seat.roster.hold(seat.id, ALL_SHARDS)).length === SHARDS;
  };
  // Each step of an opening can be taken twice, as after a crash.
  const attempt = async (): Promise<RunResult | undefined> => {
    await leave();
    for (const wait = new Spell(LONG_WAIT_MS); !(await hasAllShards()); await sleep(100)) {
      if (signal.aborted) return undefined;
      if (wait.hasLasted(true)) await sayWhoIsAwaited(cluster, seat);
    }
    return prepare(cluster, seat!, plan, drive, signal);
  };
  return patiently(attempt, cluster.onOutage, signal).finally(() => leave().catch(() => {}));
}

async function prepare(
  cluster: Cluster,
  seat: Seat,
  plan: RunPlan,
  drive: Drive,
  signal: AbortSignal,
): Promise<RunResult> {
  const { id: run } = await new PostgresStore(cluster.database).beginRun(Date.now());
  const turn = new Turn(cluster, { seat, role: "opener", run, shards: ALL_SHARDS, blobs: {} }, plan, drive);
  const end = (): void => void turn.end().catch(() => {});
  seat.onNews = () => turn.onNews();
  if (signal.aborted) end();
  signal.addEventListener("abort", end);
  const result = await turn.result.finally(() => signal.removeEventListener("abort", end));
  seat.check();
  if (result.ending === "detached") await seat.roster.openRun(run, plan);
  await seat.roster.forget(seat.id);
  return result;
}

async function sayWhoIsAwaited({ database, warn }: Cluster, seat: Seat | undefined): Promise<void> {
  const holders = (await new Roster(database).workers()).filter(({ id, shards }) => id !== seat?.id && shards.length);
  const what = seat ? "to hand in the shards" : "to finish preparing a run";
  if (holders[0]) warn(`Waiting for ${holders[0].name} ${what}, or for its lease to run out.`);
}
