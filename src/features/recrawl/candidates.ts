import { isList, LinkFlag } from "../../model/links.js";
import type { UrlRecord } from "../../model/records.js";
import type { PageRecord } from "../../model/store.js";
import { patternOf } from "../../url/patterns.js";
import type { Candidate } from "./planner.js";
import { firstWatch } from "./watch.js";

/** Copies, errors and pages that are gone matter this much less than their rank says. */
const LESSER = 0.25;

/** See `Sighting`. */
export function isAnnounced({ hints }: UrlRecord, seenAt: number): boolean | undefined {
  return hints?.lastModified === undefined ? undefined : (hints.announced ?? hints.lastModified > seenAt);
}

/** Undefined for a URL that a round has no business with. `rank` is its PageRank, where 1 is the mean. */
export function candidateOf({ record, visit }: PageRecord, rank = 1): Candidate | undefined {
  const { state, origin, url, hints, flags } = record;
  const wasSeen = (state === "fetched" || record.reason === "gone") && visit !== undefined;
  if (record.auxiliary || (!wasSeen && state !== "queued") || (wasSeen && isList(record))) return undefined;
  const watch = wasSeen ? (record.watch ?? firstWatch(visit.fetchedAt)) : undefined;
  const isLesser = wasSeen && (visit.status! >= 300 || record.duplicateOf !== undefined || record.soft404);
  return {
    host: origin,
    // What `changefreq` is worth is learned like the habits of any other group.
    group: `${origin}${flags & LinkFlag.Seed ? " seed" : patternOf(url)} ${hints?.changeFrequency ?? ""}`,
    watch,
    importance: Math.sqrt(rank) * (0.5 + (hints?.priority ?? 0.5)) * (isLesser ? LESSER : 1),
    announced: watch && isAnnounced(record, watch.seenAt),
  };
}
