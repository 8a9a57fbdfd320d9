import { defineFeature } from "../../core/feature.js";
import type { HostRecord } from "../../model/records.js";
import { formatCount } from "../../model/units.js";

/** Pages that differed, and now give one response or have gone together. They keep their stored versions. */
export interface Outage {
  /** The URL of the folder that holds them all. */
  folder: string;
  /** What they do, such as "answer 404". */
  cause: string;
  /** How many did so, and how many more were not asked. */
  pages: number;
  spared: number;
  /** When it was first seen, in ISO 8601. */
  since: string;
}

/** Names the stored number of the last run in which the user accepted outages. */
export const ACCEPTED_IN_RUN = "outagesAcceptedIn";

/** A section of a host that has been down in each run since some time. */
export interface KnownOutage {
  folder: string;
  since: number;
  /** The first two runs that saw it, and the latest. */
  runs: number[];
  /** What that one found, for the other processes of a cluster. */
  found?: Outage[];
}

export function outagesOf({ lessons = {} }: Pick<HostRecord, "lessons">): { outages?: KnownOutage[] } {
  return lessons;
}

function outageLine({ folder, cause, pages, spared, since }: Outage): string {
  const rest = spared > 0 ? `, and ${formatCount(spared)} more were not asked` : "";
  return `${folder} seems to be down since ${since.slice(0, 16)}Z: ${formatCount(pages)} of its pages ${cause}${rest}.`;
}

/** Holds each response against the stored version of its page. In a recrawl it also chooses the pages. */
export const recrawl = defineFeature({
  options: {
    region: {
      group: "What to crawl",
      type: "text",
      takes: "css",
      default: undefined,
      also: ["request"],
      label: "Watch only this part",
      help: "count only changes in this part of a page",
    },
  },
  async check({ region }) {
    if (region) (await import("../../content/extract/page.js")).checkSelector(region);
  },
  create: async (run, { region }) => new (await import("./feature.js")).Revisits(run, region),
  summarise: (parts: readonly { outages?: Outage[] }[]) => ({ outages: parts.flatMap(({ outages }) => outages ?? []) }),
  describe({ outages }, dir) {
    const advice = `The stored versions are kept. If the site is meant to be like this now: dragline recrawl --accept-outage${dir}`;
    return { problems: outages.length > 0 ? [...outages.map(outageLine), advice] : [] };
  },
});
