import type { ChangeKind, ChangeRecord, Difference } from "../../model/changes.js";
import { InputError } from "../../model/errors.js";
import type { Accepted } from "../../model/options.js";
import { checkOptions } from "../../model/options.js";
import type { LastRound } from "../../model/records.js";
import {
  documentOf,
  type FailureReason,
  isUnchecked,
  isUnrenewed,
  LAST_ROUND,
  type VisitRecord,
} from "../../model/records.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import type { Side } from "../../products/changes/against.js";
import type { Scope } from "../../products/changes/report.js";
import { urlKey } from "../../url/key.js";
import { CHANGES_OPTIONS } from "../settings/command-options.js";
import { storageAt } from "../storage.js";
import type { StoredCrawl } from "../stored-crawl.js";

/** What a recrawl found to be different about one page. */
export interface Change extends Difference {
  url: string;
  kind: ChangeKind;
  /** When it was seen, in ISO 8601. */
  at: string;
  location?: string;
}

export interface ChangesOptions extends Accepted<typeof CHANGES_OPTIONS> {}

/** One visit in a page's history. */
export interface PastVisit {
  /** ISO 8601. */
  at: string;
  /** 304 for a response that the page was not modified. */
  status?: number;
  failure?: FailureReason;
  location?: string;
  title?: string;
  /** Counts the page's distinct bodies from 1. Undefined if the visit got none. */
  version?: number;
  /** Whether that body is still in the archive. */
  stored: boolean;
}

/** How far the latest recrawl got. What has been fetched since counts too. */
export interface LastRecrawl {
  /** ISO 8601. */
  startedAt: string;
  /** Stored pages that have been confirmed, replaced or found to be removed. */
  checked: number;
  /** Those that were to be, and keep their older version. The `resume` of a recrawl asks for them. */
  unchecked: number;
  /** Why, for those that were tried: the most common causes. */
  causes: { rule: string; pages: number }[];
}

const MAX_CAUSES = { counted: 1000, given: 5 };

export async function lastRecrawl(store: StoreReader): Promise<LastRecrawl | undefined> {
  const round = await store.value<LastRound>(LAST_ROUND);
  if (!round) return undefined;
  const { states, reasons } = await store.tally();
  let [checked, unchecked] = [states.fetched + (reasons.gone ?? 0), 0];
  for await (const gone of store.pages({ reason: "gone", visitedBefore: round.startedAt })) checked -= gone.length;
  const causes = new Map<string, number>();
  for await (const pages of store.pages({ state: "fetched", visitedBefore: round.startedAt })) {
    for (const { record, visit } of pages) {
      if (!record.auxiliary) checked--;
      if (!isUnchecked(record, visit!.fetchedAt, round)) continue;
      unchecked++;
      // The rule of a doubted answer goes on to say what happens next.
      const rule = isUnrenewed(record) && (record.lastTry?.rule ?? record.rule!.replace(/; [^;]*$/, ""));
      if (rule && (causes.has(rule) || causes.size < MAX_CAUSES.counted)) causes.set(rule, (causes.get(rule) ?? 0) + 1);
    }
  }
  const commonest = [...causes].sort(([, a], [, b]) => b - a).slice(0, MAX_CAUSES.given);
  return {
    startedAt: new Date(round.startedAt).toISOString(),
    checked: Math.max(0, checked),
    unchecked,
    causes: commonest.map(([rule, pages]) => ({ rule, pages })),
  };
}

function toChange({ url, kind, at, diff, parts, linksAdded, linksRemoved, location }: ChangeRecord): Change {
  return { url, kind, at: new Date(at).toISOString(), diff, parts, linksAdded, linksRemoved, location };
}

type Readable = Pick<StoredCrawl, "store" | "archive">;

function sideOf({ archive, store }: Readable): Side {
  return {
    store,
    read: async (url, visit) => (await import("./stored-body.js")).storedResponse(archive, url, documentOf(visit)),
  };
}

async function scopeOf(store: StoreReader, all: boolean | undefined): Promise<Scope> {
  const { region, ignoreRobots } = await (await import("../settings/stored.js")).storedSettings(store);
  return { all, region, ignoreRobots };
}

/** Gives a stored change as it is reported, or undefined if it is not. */
export type Reporter = (stored: ChangeRecord) => Promise<Change | undefined>;

export async function reporterOf(crawl: Readable, all: boolean | undefined): Promise<Reporter> {
  const { reported } = await import("../../products/changes/report.js");
  const scope = await scopeOf(crawl.store, all);
  return async (stored) => {
    const change = await reported(sideOf(crawl), stored, scope);
    return change && toChange(change);
  };
}

export async function* changes(crawl: StoredCrawl, options: ChangesOptions): AsyncIterable<Change> {
  const { since, against, region, all } = checkOptions("changes", CHANGES_OPTIONS, options);
  if (against !== undefined && since !== undefined)
    throw new InputError("--against compares two crawls as they are now. Leave --since out.");
  if (against === undefined && region !== undefined)
    throw new InputError("--region here goes with --against. To watch one part of a page, give it to recrawl.");
  const { store } = crawl;
  if (against !== undefined)
    return yield* compared(crawl, against, { ...(await scopeOf(store, all)), ...(region && { region }) });
  const report = await reporterOf(crawl, all);
  const filter = since === undefined ? { run: (await store.lastRun())?.id ?? 0 } : { since };
  for await (const batch of store.changes(filter)) {
    for (const stored of batch) {
      const change = await report(stored);
      if (change) yield change;
    }
  }
}

async function* compared(crawl: StoredCrawl, against: string, scope: Scope): AsyncIterable<Change> {
  const [{ changesAgainst }, { checkSelector }] = await Promise.all([
    import("../../products/changes/against.js"),
    import("../../content/extract/page.js"),
  ]);
  if (scope.region) checkSelector(scope.region);
  const storage = await storageAt(against);
  try {
    const other = await storage.stored();
    if (!other)
      throw new InputError(`There is no crawl in ${storage.name}. Give --against the folder of another crawl.`);
    for await (const change of changesAgainst(sideOf(crawl), sideOf(other), scope)) yield toChange(change);
  } finally {
    await storage.close();
  }
}

export function toHistory(visits: readonly VisitRecord[]): PastVisit[] {
  let [version, digest] = [0, ""];
  return visits.map((visit) => {
    const hasBody = visit.digest !== undefined && !visit.aside;
    const own = visit.rendered?.digest ?? visit.digest;
    if (hasBody && own !== digest) [version, digest] = [version + 1, own!];
    const { failure, location, title } = visit;
    const status = visit.notModified ? 304 : visit.status;
    return {
      at: new Date(visit.fetchedAt).toISOString(),
      status,
      failure,
      location,
      title,
      version: hasBody ? version : undefined,
      stored: visit.record !== undefined,
    };
  });
}

/** The numbers that `toHistory` gives to the version that a change brought, and to the one before it. */
export async function versionsOf(store: StoreReader, { url, at }: Change): Promise<{ from?: number; to?: number }> {
  const history = toHistory(await store.history(urlKey(url)));
  const to = history.findLast((visit) => visit.version && visit.at <= at)?.version;
  return to && to > 1 ? { from: to - 1, to } : {};
}

/** When a page was found to be removed, and its last visit before that. Undefined for a page that is not removed. */
export async function removalOf(
  store: StoreReader,
  { record }: PageRecord,
): Promise<{ at: number; lastGood: VisitRecord | undefined } | undefined> {
  if (record.reason !== "gone" && !record.soft404) return undefined;
  const visits = (await store.history(record.key)).filter(({ aside }) => !aside);
  const isGood = ({ status }: VisitRecord): boolean => status! < 300;
  let at: number | undefined;
  if (record.reason === "gone") at = visits[visits.findLastIndex(isGood) + 1]?.fetchedAt;
  else if (visits.length > 1) {
    // A missing page that answers 200 looks like any other version, so only its change tells when it turned.
    for await (const changes of store.changes({ kind: "removed", since: visits[1]!.fetchedAt }))
      at = changes.findLast(({ url }) => url === record.url)?.at ?? at;
  }
  if (at === undefined) return undefined;
  return { at, lastGood: visits.findLast((visit) => isGood(visit) && visit.fetchedAt < at && visit.record) };
}

/** A removed page as it last was, if that is still stored. Any other page as it is. */
export async function beforeRemoval(store: StoreReader, page: PageRecord): Promise<PageRecord> {
  const visit = (await removalOf(store, page))?.lastGood;
  return visit ? { ...page, record: { ...page.record, state: "fetched" }, visit } : page;
}

/** The visit that was a page's current one at some time. */
export async function visitAt(store: StoreReader, { record }: PageRecord, time: number): Promise<VisitRecord> {
  const visits = (await store.history(record.key)).filter(({ aside, digest }) => !aside && digest);
  const visit = visits.findLast(({ fetchedAt }) => fetchedAt <= time);
  if (visit?.record) return visit;
  const cause = visit
    ? "its version of then has been pruned"
    : visits[0]
      ? `it was first fetched at ${new Date(visits[0].fetchedAt).toISOString()}`
      : "it was never fetched";
  throw new InputError(
    `No body is stored for ${record.url} at ${new Date(time).toISOString()}: ${cause}. \`dragline history URL\` lists its visits.`,
  );
}
