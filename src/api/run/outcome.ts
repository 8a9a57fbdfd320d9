// How a crawl's latest run ended, and why. It is stored with the crawl, for whoever looks later.
import { joinRuns } from "../../core/result.js";
import { NO_CREDENTIALS } from "../../model/credentials.js";
import type { Store, StoreReader } from "../../model/store.js";
import type { Page } from "../read/pages.js";
import { storedSettings } from "../settings/stored.js";
import type { RunHooks } from "../storage.js";
import type { RecrawlSummary } from "./recrawl.js";
import { type Summary, summarise } from "./summary.js";

type OfAnyRun =
  "ending" | "faults" | "visits" | "elapsedMs" | "parked" | "unlisted" | "failed" | "failures" | "outages";
type OfRecrawl = "changes" | "unchecked" | "unrenewed" | "unreachable";

export interface Outcome extends Pick<Summary, OfAnyRun>, Partial<Pick<RecrawlSummary, OfRecrawl>> {
  /** Those that could not be fetched, or that answer with an error. */
  seeds: Page[];
  onlyPage?: string;
}

const MAX_LISTED = 20;

export function outcomeOf(summary: Summary & Partial<RecrawlSummary>): Outcome {
  const { ending, faults, visits, elapsedMs, unlisted, failed, failures, parked, outages } = summary;
  const { changes, unchecked, unrenewed, unreachable, unfetchedSeeds = [], brokenSeeds, onlyPage } = summary;
  const seeds = [...unfetchedSeeds.filter(({ state }) => state !== "queued"), ...brokenSeeds];
  return {
    ...{ ending, faults, visits, elapsedMs, unlisted, failed, failures, changes, unchecked, unrenewed },
    parked: parked.slice(0, MAX_LISTED),
    outages: outages.slice(0, MAX_LISTED),
    unreachable: unreachable?.slice(0, MAX_LISTED),
    seeds: [...new Map(seeds.map((page) => [page.url, page])).values()],
    onlyPage: onlyPage?.url,
  };
}

/** Completes a summary, and stores its outcome. A cluster's run may go on without this process, and then has none yet. */
export async function conclude(store: Store, summary: Summary, { amend }: RunHooks): Promise<Summary> {
  amend?.(summary);
  const run = await store.lastRun();
  if (run?.ending) await store.commit({ run: 0, values: { outcome: { run: run.id, outcome: outcomeOf(summary) } } });
  return summary;
}

const inferred = new WeakMap<StoreReader, { startedAt: number; outcome: Outcome }>();

/**
 * Undefined unless the latest run has ended. One that a cluster's workers ended, or that was repaired or imported, has
 * stored none. Its outcome is what the seeds show.
 */
export async function latestOutcome(store: StoreReader): Promise<Outcome | undefined> {
  const { id, startedAt = 0, endedAt = startedAt, ending } = (await store.lastRun()) ?? {};
  if (!ending) return undefined;
  const stored = await store.value<{ run: number; outcome: Outcome }>("outcome");
  if (stored && stored.run === id) return stored.outcome;
  if (inferred.get(store)?.startedAt !== startedAt) {
    const [settings, roots] = [await storedSettings(store), await store.roots()];
    const result = { ...joinRuns([]), ending, elapsedMs: endedAt - startedAt };
    const plan = { settings, roots, seeds: [], removedSeeds: [], credentials: NO_CREDENTIALS };
    inferred.set(store, { startedAt, outcome: outcomeOf(await summarise(store, result, plan)) });
  }
  return inferred.get(store)!.outcome;
}
