// Which changes a reader hears of. That is decided as they are read, since a page may turn out to be a copy at any time.

import { compareVersions } from "../../content/diff/compare.js";
import { Directive } from "../../content/robots/directives.js";
import type { ChangeRecord, Difference, DiffPart } from "../../model/changes.js";
import { isFeed, unpackLinks } from "../../model/links.js";
import { documentOf, type UrlRecord, type VisitRecord } from "../../model/records.js";
import type { PageRecord } from "../../model/store.js";
import { urlKey } from "../../url/key.js";
import { unlessLost } from "../../warc/damage.js";
import type { Side } from "./against.js";

export interface Scope {
  /** Also the pages that exports leave out, and what is not main content. */
  all?: boolean;
  region: string | undefined;
  /** Exports then hold the pages that ask not to be indexed. */
  ignoreRobots: boolean;
}

export const isLeftOut = ({ duplicateOf, soft404 }: UrlRecord): boolean => duplicateOf !== undefined || soft404;

export function isExportable({ status = 0, type, directives, aside }: VisitRecord, { ignoreRobots }: Scope): boolean {
  const isIndexable = ignoreRobots || !(directives & Directive.NoIndex);
  return (
    status >= 200 && status < 300 && !aside && type !== undefined && isIndexable && !(directives & Directive.Listing)
  );
}

export function isFeedPage({ record, visit }: PageRecord): boolean {
  return isFeed(record, { type: visit?.type, links: visit?.links ? unpackLinks(visit.links) : [] });
}

/** A change as it is shown, or undefined if nothing of it is. */
export function inScope({ rest, isMinor, ...change }: ChangeRecord, { all }: Scope): ChangeRecord | undefined {
  if (!all) return isMinor ? undefined : change;
  if (!rest) return change;
  const both = (name: "linksAdded" | "linksRemoved"): string[] => [
    ...new Set([...(change[name] ?? []), ...(rest[name] ?? [])]),
  ];
  return { ...change, ...rest, linksAdded: both("linksAdded"), linksRemoved: both("linksRemoved") };
}

/** The same for a stored change, of which the page may be out of scope too. */
export async function reported(crawl: Side, stored: ChangeRecord, scope: Scope): Promise<ChangeRecord | undefined> {
  if (stored.isMinor && !scope.all) return undefined;
  const key = urlKey(stored.url);
  const [page, visits] = [await crawl.store.page(key), await crawl.store.history(key)];
  if (!page) return inScope(stored, scope);
  const { kind, wasLeftOut = isLeftOut(page.record) } = stored;
  const wasPage = visits.some(({ type, status }) => type === "html" && status! < 300);
  if (!wasPage && isFeedPage({ ...page, visit: page.visit && { ...page.visit, type: undefined } })) return undefined;
  const wasHeld = kind !== "added" && !wasLeftOut;
  const isHeld = (kind === "added" || kind === "changed") && !isLeftOut(page.record);
  if (!scope.all && !((wasHeld || isHeld) && visits.some((visit) => isExportable(visit, scope)))) return undefined;
  const isOfFormat1 = kind === "changed" && stored.wasLeftOut === undefined;
  return inScope(isOfFormat1 ? await comparedAnew(crawl, stored, visits, scope) : stored, scope);
}

/** Format 1 has no parts, counts a menu's links among a page's, and compares documents by their bytes. */
async function comparedAnew(
  { read }: Side,
  change: ChangeRecord,
  visits: readonly VisitRecord[],
  { region }: Scope,
): Promise<ChangeRecord> {
  const { url, at, kind, diff } = change;
  const versions = visits
    .filter(({ aside, status, fetchedAt }) => !aside && status! < 300 && fetchedAt <= at)
    .slice(-2);
  const isStored = versions[1]?.fetchedAt === at && versions.every(({ record }) => record);
  const [before, after] = isStored
    ? await Promise.all(versions.map((visit) => read(url, documentOf(visit)).catch(unlessLost)))
    : [];
  if (!before || !after) return { ...change, ...partsOf(diff) };
  const { difference, rest } = await compareVersions(before, after, { region, guesses: true });
  return { url, at, kind, ...difference, rest, isMinor: !difference };
}

/** A mark holds only brackets that it also closes, so a page's own `[-h]` opens none. */
const MARKED = /(\[-(?:[^[\]\n]|\[[^[\]\n]*\])*?-\]|\{\+(?:[^{}\n]|\{[^{}\n]*\})*?\+\})/;

/** For a change of format 1 whose versions are no longer stored. */
function partsOf(diff: string | undefined): Difference {
  const parts = diff?.split(MARKED).map((text, at): DiffPart => {
    return at % 2 === 0
      ? { type: "same", text }
      : { type: text[0] === "[" ? "removed" : "added", text: text.slice(2, -2) };
  });
  return { parts: parts?.filter(({ text }) => text) };
}
