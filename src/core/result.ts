import type { Surfaced } from "../features/forms/feature.js";
import type { Cut } from "../features/guards/feature.js";
import type { RenderTally } from "../features/render/feature.js";
import { MAX_WITHHELD_URLS } from "../features/render/posts.js";
import type { Ending, Outage } from "../model/records.js";
import { joinTroubles, type Troubles } from "./troubles.js";

export interface ParkedHost {
  host: string;
  cause: string;
}

export interface RunResult extends Surfaced, Troubles {
  ending: Ending;
  visits: number;
  elapsedMs: number;
  parked: ParkedHost[];
  /** Those in `parked`, and any for which there was no room in memory. */
  parkedCount: number;
  outages: Outage[];
  /** What showed that the session had ended. */
  signedOut?: string;
  /** What the guards set aside in this run, largest first. */
  cuts: Cut[];
  rendering: RenderTally;
}

/** The result of a cluster's worker, whose work is several runs of the engine, one after another. */
export function joinResults(results: readonly RunResult[]): RunResult {
  const sum = (name: "visits" | "elapsedMs"): number => results.reduce((total, result) => total + result[name], 0);
  const cuts = new Map<string, Cut>();
  for (const cut of results.flatMap((result) => result.cuts)) {
    const name = `${cut.origin} ${cut.pattern}`;
    cuts.set(name, { ...cut, urls: cut.urls + (cuts.get(name)?.urls ?? 0) });
  }
  const forms = results.flatMap((result) => result.forms ?? []);
  const guesses = results.flatMap((result) => result.guesses ?? []);
  const pages = (name: "rendered" | "failed" | "unrendered"): number =>
    results.reduce((total, { rendering }) => total + rendering[name], 0);
  const advice = results.findLast(({ rendering }) => rendering.advice)?.rendering.advice;
  const posts = results.flatMap(({ rendering }) => rendering.withheldPosts ?? []);
  const withheldPosts = posts[0] && {
    count: posts.reduce((total, { count }) => total + count, 0),
    urls: [...new Set(posts.flatMap(({ urls }) => urls))].slice(0, MAX_WITHHELD_URLS),
  };
  return {
    ...(results.at(-1) ?? { ending: "interrupted", parked: [], parkedCount: 0 }),
    ...joinTroubles(results),
    outages: results.flatMap(({ outages }) => outages),
    visits: sum("visits"),
    elapsedMs: sum("elapsedMs"),
    cuts: [...cuts.values()].sort((a, b) => b.urls - a.urls),
    rendering: {
      rendered: pages("rendered"),
      failed: pages("failed"),
      unrendered: pages("unrendered"),
      advice,
      withheldPosts,
    },
    forms: results.at(-1)?.forms && [...new Map(forms.map((form) => [`${form.page} ${form.action}`, form])).values()],
    guesses: guesses[0] && guesses.reduce((a, b) => ({ tried: a.tried + b.tried, found: a.found + b.found })),
  };
}
