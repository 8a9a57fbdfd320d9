import { isList } from "../features/recrawl/candidates.js";
import { isOnly, LinkFlag } from "../model/links.js";
import type { Recorded } from "./retry-policy.js";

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

const MAX_LISTED = 20;

export function noTroubles(): Troubles {
  return { failed: 0, failures: [], cutLists: [] };
}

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

export function joinTroubles(all: readonly Troubles[]): Troubles {
  return {
    failed: all.reduce((sum, { failed }) => sum + failed, 0),
    failures: all.flatMap(({ failures }) => failures).slice(0, MAX_LISTED),
    cutLists: all.flatMap(({ cutLists }) => cutLists).slice(0, MAX_LISTED),
  };
}
