import type { ChangeKind, ChangeRecord, Difference } from "../model/changes.js";
import { InputError } from "../model/errors.js";
import type { Accepted } from "../model/options.js";
import { checkOptions } from "../model/options.js";
import { documentOf, type FailureReason, type VisitRecord } from "../model/records.js";
import type { PageRecord, StoreReader } from "../model/store.js";
import type { Side } from "../products/changes/against.js";
import type { Scope } from "../products/changes/report.js";
import { CHANGES_OPTIONS } from "./command-options.js";
import { storageAt } from "./storage.js";
import type { StoredCrawl } from "./stored-crawl.js";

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
  const { region, ignoreRobots } = await (await import("./settings/stored.js")).storedSettings(store);
  return { all, region, ignoreRobots };
}

/** Gives a stored change as it is reported, or undefined if it is not. */
export type Reporter = (stored: ChangeRecord) => Promise<Change | undefined>;

export async function reporterOf(crawl: Readable, all: boolean | undefined): Promise<Reporter> {
  const { reported } = await import("../products/changes/report.js");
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
    import("../products/changes/against.js"),
    import("../content/extract/page.js"),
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
