import type { Ending, LastRound, RoundPlan, SkipReason } from "../../model/records.js";
import { LAST_ROUND, SKIP_REASONS } from "../../model/records.js";
import type { Store, StoreReader } from "../../model/store.js";
import { ACCEPTED_IN_RUN } from "./index.js";

/** What a user asks of a recrawl. */
export interface RoundOptions {
  all?: boolean;
  due?: boolean;
  budget?: number;
  watch?: boolean;
  acceptOutage?: boolean;
}

/** A round that has ended in any other way has pages left. */
const FINISHED: readonly (Ending | undefined)[] = ["complete", "budget", "max-pages"];
export const MIN_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 6 * 3600_000;

/** It checks every page, unless it is told to choose. A watch chooses too, but must see all of an outage to accept it. */
export function newRound({ all, due, budget, watch, acceptOutage }: RoundOptions, startedAt: number): LastRound {
  return { startedAt, all: all ?? (!due && !budget && (!watch || acceptOutage === true)), budget };
}

/** Which pages a run is to choose for this round. */
export function choiceOf(round: LastRound, isResumed: boolean): Omit<RoundPlan, "visitEachHost" | "ranks"> {
  const { all, budget = Infinity, startedAt, isFinished } = round;
  return { all, budget, ...(isResumed && { since: startedAt, onlyRetries: isFinished }) };
}

/** For just before the round's run begins. */
export async function beginRound(store: Store, round: LastRound, { acceptOutage }: RoundOptions): Promise<void> {
  const accepted = acceptOutage && { [ACCEPTED_IN_RUN]: ((await store.lastRun())?.id ?? 0) + 1 };
  await store.commit({ run: 0, values: { [LAST_ROUND]: round, ...accepted } });
}

/** Stores what is left of a round after a run that has visited so many pages. */
export async function endRound(
  store: Store,
  round: LastRound,
  run: { ending?: Ending; visits: number; isDetached: boolean },
): Promise<void> {
  const budget = round.budget && Math.max(0, round.budget - run.visits);
  const isOpen = !run.isDetached && !FINISHED.includes(run.ending) && budget !== 0;
  const left = isOpen ? { ...round, budget } : { ...round, budget: undefined, isFinished: true };
  await store.commit({ run: 0, values: { [LAST_ROUND]: left } });
}

/** The recrawl that was stopped or cut off, if none has been finished since. */
export async function stoppedRound(store: StoreReader): Promise<LastRound | undefined> {
  const round = await store.value<LastRound>(LAST_ROUND);
  return round?.isFinished ? undefined : round;
}

/** The pages whose stored version has not been confirmed since this time, and those of them that a rule has barred. */
export async function countOlder(
  store: StoreReader,
  time: number,
): Promise<{ older: number; barred: Partial<Record<SkipReason, number>> }> {
  let older = 0;
  const barred: Partial<Record<SkipReason, number>> = {};
  for await (const pages of store.pages({ state: "fetched", visitedBefore: time })) {
    for (const { record } of pages) {
      if (record.auxiliary) continue;
      older++;
      const reason = SKIP_REASONS.find((each) => each === record.lastTry?.reason);
      if (reason) barred[reason] = (barred[reason] ?? 0) + 1;
    }
  }
  return { older, barred };
}

/** A watch's rounds come quicker while they find changes and slower while they do not, whatever the site's pace. */
export class Pace {
  readonly #everyMs: number | undefined;
  #pauseMs = MIN_PAUSE_MS;

  /** `everyMs` is a fixed time from one round's start to the next. */
  constructor(everyMs: number | undefined) {
    this.#everyMs = everyMs;
  }

  /** How long to wait after a round that took so long. */
  pauseAfter(elapsedMs: number, foundChanges: boolean): number {
    if (this.#everyMs) return this.#everyMs - elapsedMs;
    const pauseMs = this.#pauseMs;
    this.#pauseMs = Math.min(Math.max(foundChanges ? pauseMs / 2 : 1.5 * pauseMs, MIN_PAUSE_MS), MAX_PAUSE_MS);
    return Math.max(pauseMs, elapsedMs);
  }
}
