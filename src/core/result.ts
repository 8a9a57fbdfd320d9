import { isList, isOnly, LinkFlag } from "../model/links.js";
import type { Ending } from "../model/records.js";
import type { Recorded } from "./recorder.js";

/** A host that cannot be crawled now. Its URLs stay queued. */
export interface ParkedHost {
  host: string;
  cause: string;
}

export interface Trouble {
  url: string;
  cause: string;
}

/** What went wrong with single URLs in a run. The lists hold the first few. */
export interface Troubles {
  /** URLs that got no usable response. Guesses from scripts are no fault of the site, and do not count. */
  failed: number;
  failures: Trouble[];
  /** Sitemaps and feeds that were read only in part, or not at all. */
  cutLists: Trouble[];
}

export interface RunResult extends Troubles {
  /** Why the run stopped. */
  ending: Ending;
  /** Of this run alone. */
  visits: number;
  elapsedMs: number;
  parked: ParkedHost[];
  /** Those in `parked`, and any for which there was no room in memory. */
  parkedCount: number;
  /** What the features had to say, for each run that this is the result of. */
  summaries: object[];
}

const MAX_LISTED = 20;

export function noteTrouble(troubles: Troubles, { record, visit, rule }: Recorded): void {
  const note = (list: Trouble[], cause: string): void => {
    if (list.length < MAX_LISTED) list.push({ url: record.url, cause });
  };
  if (visit.failure && !record.auxiliary && !isOnly(record.flags, LinkFlag.InCode)) {
    troubles.failed++;
    // An outage is told once, for all its pages.
    if (visit.failure !== "outage") note(troubles.failures, rule ?? visit.failure);
  } else if (visit.failure && isList(record)) note(troubles.cutLists, `it could not be read: ${rule}`);
  else if (visit.note && visit.type === undefined && isList(record)) note(troubles.cutLists, visit.note);
}

/** Of several runs in a row, which is what a cluster's worker makes. */
export function joinRuns(results: readonly RunResult[]): RunResult {
  const { ending = "interrupted", parked = [], parkedCount = 0 } = results.at(-1) ?? {};
  const sum = (name: "visits" | "elapsedMs" | "failed"): number =>
    results.reduce((total, each) => total + each[name], 0);
  const listed = (name: "failures" | "cutLists"): Trouble[] =>
    results.flatMap((each) => each[name]).slice(0, MAX_LISTED);
  return {
    ...{ ending, parked, parkedCount, visits: sum("visits"), elapsedMs: sum("elapsedMs") },
    ...{ failed: sum("failed"), failures: listed("failures"), cutLists: listed("cutLists") },
    summaries: results.flatMap(({ summaries }) => summaries),
  };
}
