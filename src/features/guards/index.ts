import { defineFeature } from "../../core/feature.js";
import { listOf } from "../../model/option-values.js";
import type { OptionTable, Stored } from "../../model/options.js";
import { plural } from "../../model/units.js";
import { glob } from "../../model/web-values.js";

/** URLs that a run set aside under one pattern or rule. */
export interface Cut {
  origin: string;
  reason: "trap" | "duplicate" | "no-content";
  pattern: string;
  urls: number;
}

export interface GuardsSummary {
  /** What the guards set aside in this run, largest first. */
  cuts: Cut[];
}

const CUTS_SHOWN = 10;

function lineOf({ origin, reason, pattern, urls }: Cut): string {
  if (reason === "duplicate") return `  ${origin}: ${plural(urls, "URL")} that differ only in ${pattern}`;
  const cause =
    reason === "trap" ? "since it may be endless" : "since such pages are not exported and lead to nothing new";
  return `  ${origin}${pattern}: ${plural(urls, "URL")}, ${cause}`;
}

const options = {
  guards: {
    group: "What to crawl",
    type: "switch",
    default: true,
    affectsRules: true,
    also: ["request"],
    label: "Skip traps and duplicates",
    help: "do not look for traps and duplicates",
  },
  trust: {
    group: "What to crawl",
    type: "list",
    takes: "glob",
    parse: listOf(glob),
    default: [],
    affectsRules: true,
    also: ["request"],
    label: "Trusted addresses",
    help: "never take these URLs for a trap or a duplicate",
  },
} as const satisfies OptionTable;

export type GuardSettings = Stored<typeof options>;

/**
 * Traps, duplicates and soft 404s. They are one feature, since one profile of a page's text tells all three. In doubt
 * they spend requests rather than lose pages.
 */
export const guards = defineFeature({
  options,
  create: async (run, settings) => (await import("./feature.js")).Guards.restore(run, settings),
  summarise(parts: readonly Partial<GuardsSummary>[]): GuardsSummary {
    const cuts = new Map<string, Cut>();
    for (const cut of parts.flatMap((part) => part.cuts ?? [])) {
      const name = `${cut.origin} ${cut.pattern}`;
      cuts.set(name, { ...cut, urls: cut.urls + (cuts.get(name)?.urls ?? 0) });
    }
    return { cuts: [...cuts.values()].sort((a, b) => b.urls - a.urls) };
  },
  describe({ cuts }) {
    const lines = cuts.slice(0, CUTS_SHOWN).map(lineOf);
    if (cuts.length > CUTS_SHOWN) lines.push(`  … and ${plural(cuts.length - CUTS_SHOWN, "more pattern")}`);
    return {
      notes: lines.length > 0 ? ["Set aside in this run (`dragline why URL` gives the evidence):", ...lines] : [],
    };
  },
});
