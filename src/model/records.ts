import type { Watch } from "./changes.js";
import type { DocumentType } from "./document.js";
import type { Hints } from "./links.js";
import type { Priority } from "./order.js";

export const STATES = ["queued", "fetched", "failed", "skipped", "retired"] as const;
/** Where a known URL stands. Each has exactly one. */
export type State = (typeof STATES)[number];

export const FAILURE_REASONS = [
  "network",
  "dns",
  "tls",
  "timeout",
  "too-large",
  "truncated",
  "bad-response",
  "redirect-loop",
  "server-error",
  "blocked",
  "outage",
] as const;
export const SKIP_REASONS = [
  "robots",
  "nofollow",
  "scope",
  "excluded",
  "extension",
  "depth",
  "trap",
  "duplicate",
  "no-content",
  "private-address",
  "action",
  "limit",
] as const;
export const REASONS = [...FAILURE_REASONS, ...SKIP_REASONS, "gone", "pruned"] as const;

/** A guard or a limit has kept these URLs out, so a crawl that has any may lack pages. */
export const CUT_REASONS = ["trap", "duplicate", "no-content", "depth", "limit", "too-large"] as const;

/** Why a URL got no usable response. */
export type FailureReason = (typeof FAILURE_REASONS)[number];
/** Why a URL was not requested. */
export type SkipReason = (typeof SKIP_REASONS)[number];
/** Why a URL failed, was skipped or was retired. docs/reference/states.md explains each. */
export type Reason = (typeof REASONS)[number];

/** Why a URL is not fetched. `rule` says it in full, for a person. */
export type Verdict =
  | { state: "skipped"; reason: SkipReason; rule: string }
  | { state: "failed"; reason: FailureReason; rule: string }
  | { state: "retired"; reason: "gone" | "pruned"; rule: string };

export const PRUNED = { state: "retired", reason: "pruned", rule: "removed by prune" } as const satisfies Verdict;

/** Marks a URL that only barren pages link to. */
export interface Suspicion {
  /** The pattern of the first barren page on the way here, whose budget pays for it. */
  pattern: string;
  /** A hash of that page's folder. */
  stretch: number;
  /** No URL with a name of this shape had come up in the stretch before. */
  newName: boolean;
  /** A hash of the page that first linked to it. */
  parent: number;
  /** It looks like the next page after that one. */
  isNext?: boolean;
  /** A hash of what set the URL of the first copy on the way here apart from its original's, such as `/v2`. */
  variant?: number;
  /** Its parent was a later copy with that same difference. */
  inMirror?: boolean;
  /** Its parent had new facts, and is the first such page to link to its path. */
  isEntry?: boolean;
  /** It narrows its parent down. What it shows of its filters is no content. */
  isFilter?: boolean;
  /** It waits for all other URLs: a view of a view, a folder inside itself, or one after many pages of mere facts. */
  isDoubtful?: boolean;
}

/** All that is known about one URL. */
export interface UrlRecord extends Priority {
  /** The canonical form that names the URL in the seen set. */
  readonly key: string;
  /** A 53-bit hash of the key, by which links and other records point here. */
  readonly fingerprint: number;
  readonly origin: string;
  /** The spelling that is sent. */
  url: string;
  /** Fetched for the crawler's own use, as a sitemap is, and so left out of counts and listings. */
  readonly auxiliary: boolean;
  state: State;
  reason: Reason | undefined;
  rule: string | undefined;
  /** Why its last try brought nothing, while it keeps the version from before that. */
  lastTry: Pick<Verdict, "reason" | "rule"> | undefined;
  /** The `LinkFlag` bits of all links to it. */
  flags: number;
  depth: number;
  /** The fingerprint of the URL that led here by the shortest known path. */
  via: number | undefined;
  /** Whether it waits for a fetch. Apart from `state`, since a fetched URL may be wanted again. */
  inQueue: boolean;
  /** What the order knows of it, in a layout of the order's own. */
  evidence: number[] | undefined;
  /** Tries that have failed so far, and the earliest time of the next. */
  attempts: number;
  notBefore: number;
  /** The fingerprints of the redirects that are being followed to get here, one for each hop. */
  chain: number[] | undefined;
  hints: Hints | undefined;
  suspicion: Suspicion | undefined;
  /** The fingerprint of the page that this one is a copy of. */
  duplicateOf: number | undefined;
  /** The URL of a page that says much the same, but not all of it. */
  similarTo: string | undefined;
  /** It answers 200, but is the site's page for what does not exist. */
  soft404: boolean;
  /** How near its text is to the crawl's topic, from 0 to 1. */
  relevance: number | undefined;
  /** Undefined until it is fetched a second time. */
  watch: Watch | undefined;
}

/** Where a WARC record is: its file, and the offset and length of its gzip member. */
export interface WarcPosition {
  file: string;
  offset: number;
  length: number;
}

/** A response record, with the URL and time by which a revisit record refers to it. */
export interface ArchivedPayload extends WarcPosition {
  url: string;
  at: number;
}

/** The conversion record that holds what a browser made of a page. */
export interface ArchivedRendering extends WarcPosition {
  /** Of the document, as in a visit. */
  digest: string;
  bytes: number;
  /** The length of the records that follow it in the file: its screenshot, and the data and frames that the page loaded. */
  loaded: number;
  /** The length of the first of those records, if that is a screenshot. */
  screenshot?: number;
}

/** One final response from a URL, or the failure to get one. Visits are only ever added. */
export interface VisitRecord {
  key: string;
  fingerprint: number;
  fetchedAt: number;
  /** It is part of the page's history, but the visit before it stays the current one. */
  aside?: boolean;
  /** For its commit alone: it was imported, and is older than the current visit, which stays so. */
  isOlder?: boolean;
  /** The server answered 304. All else is then that of the visit before. */
  notModified?: boolean;
  status?: number;
  failure?: FailureReason;
  mediaType?: string;
  charset?: string;
  type?: DocumentType;
  title?: string;
  location?: string;
  /** The length of the body as it was transferred. */
  bytes: number;
  /** The SHA-256 of the body as it was transferred, in hexadecimal. */
  digest?: string;
  etag?: string;
  lastModified?: string;
  /** Its headers that say how it may be used: see `termsOf`. Undefined in a visit of format 1. */
  terms?: string;
  /** The `Directive` bits of its robots meta tags and headers. */
  directives: number;
  /** Set when a limit kept part of the body or its links from being read. */
  note?: string;
  /** The response record that holds the body. If that is another visit's, `revisit` is this one's own record. */
  record?: ArchivedPayload;
  revisit?: WarcPosition;
  rendered?: ArchivedRendering;
  /** See `packSketch`. */
  sketch?: Uint8Array;
  /** See `packLinks`. */
  links?: Uint8Array;
}

/**
 * A visit as whoever reads its content should see it. If it was rendered, its record, type, charset, digest and size
 * are those of the rendered document. Otherwise it is the visit itself.
 */
export function documentOf(visit: VisitRecord): VisitRecord {
  if (!visit.rendered || !visit.record) return visit;
  const { file, offset, length, digest, bytes } = visit.rendered;
  const record = { ...visit.record, file, offset, length };
  return { ...visit, record, digest, bytes, mediaType: "text/html", charset: "utf-8" };
}

export function screenshotOf({ record, rendered }: VisitRecord): WarcPosition | undefined {
  if (!record || !rendered?.screenshot) return undefined;
  return { file: rendered.file, offset: rendered.offset + rendered.length, length: rendered.screenshot };
}

/** A sitemap or a feed is no document of any type, and its links are its entries. */
export function mayBeList(visit: VisitRecord | undefined): boolean {
  return visit?.status === 200 && visit.type === undefined;
}

/** A robots.txt as it was last fetched. `text` is Latin-1, so that it keeps the file's bytes. */
export interface RobotsRecord {
  text: string;
  fetchedAt: number;
}

/** What outlives a run of one host, which is a name or an address with any explicit port. */
export interface HostRecord {
  name: string;
  /** URLs fetched or failed. */
  pages: number;
  lastRequestAt: number;
  restUntil: number;
  /** By origin, since http and https may have different files. */
  robots: Record<string, RobotsRecord>;
  /** What features have learned of it, each under names of its own. */
  lessons?: object;
}

/** A registered domain's standing in a crawl of the open web. */
export interface DomainRecord {
  name: string;
  trust: number;
  /** How much of it has been passed on, and by how many pages. */
  given: number;
  givingPages: number;
  pages: number;
}

/** A URL that the scope is drawn around: a seed, or the place where a seed's redirects ended. */
export interface Root {
  url: string;
  /**
   * `named` on the command line or in a call, `listed` in a file, chosen by a `guest` whom the owner does not trust,
   * or a `landing` place. One that was `removed` is remembered only so that no repair brings it back.
   */
  source: "named" | "listed" | "guest" | "landing" | "removed";
  /** The path that `prefix` scope keeps to. Undefined until a page has shown whether it is a folder itself. */
  folder?: string;
  weight?: number;
}

/** How many URLs are in each state, and for each reason. */
export interface Tally {
  states: Record<State, number>;
  reasons: Partial<Record<Reason, number>>;
  duplicates: number;
  bytes: number;
  /** The sum over all domains. */
  trust: number;
}

/** How many pages were fetched well, and are of a kind that search and text exports leave out. Each counts once. */
export interface Unlisted {
  copies: number;
  soft404: number;
  /** `includeNoindex` and `ignoreRobots` bring these in. */
  noindex: number;
  /** Mere lists of a form's results. */
  listings: number;
}

/** `detached`: the run was recorded for a cluster's workers, and this process did not join them. */
export type Ending =
  | "complete"
  | "detached"
  | "max-pages"
  | "max-time"
  | "max-bytes"
  | "budget"
  | "parked"
  | "signed-out"
  | "interrupted"
  | "imported";

/** What a recrawl is asked to do. */
export interface RoundPlan {
  all: boolean;
  /** `Infinity` for whatever is due. */
  budget: number;
  /** It goes on with a round that began at this time, and leaves out the pages that have been seen since. */
  since?: number;
  /** That round has come to its end, so no more pages are due: only those that it failed to check. */
  onlyRetries?: boolean;
  /** Fetch a seed of each host in any case, to know whether the host can be reached. */
  visitEachHost: boolean;
  /** Spare no page for its section's being down, since each one's own answer is wanted. */
  asksAll?: boolean;
  /** The lists are read and the pages chosen already, as in a replay. */
  isUnderWay?: boolean;
  /** PageRank by fingerprint, as far as it is known. */
  ranks(fingerprints: number[]): Promise<Map<number, number>>;
}

/** The stored value that holds a `LastRound`. */
export const LAST_ROUND = "lastRound";

/** The latest recrawl. It is stored before the round begins, so that a crash leaves it too. */
export interface LastRound {
  /** A round that is resumed keeps its first start. */
  startedAt: number;
  all: boolean;
  /** What is left of it. */
  budget?: number;
  isFinished?: boolean;
}

/** Whether a page's last try brought nothing that could be believed, so that it keeps the version from before. */
export function isUnrenewed({ state, rule, lastTry, watch }: UrlRecord): boolean {
  if (state !== "fetched" || rule === undefined) return false;
  return lastTry !== undefined || watch?.missingSince !== undefined || Boolean(watch?.failures);
}

/** Whether a recrawl was to confirm a stored page, and has not. */
export function isUnchecked(record: UrlRecord, fetchedAt: number, { startedAt, all }: LastRound): boolean {
  if (record.state !== "fetched" || record.auxiliary || fetchedAt >= startedAt) return false;
  return all || record.inQueue || isUnrenewed(record);
}

/** A run whose `ending` is missing is still going, or was killed. */
export interface RunRecord {
  id: number;
  startedAt: number;
  endedAt?: number;
  ending?: Ending;
}

/** Only the owner's own seeds are sent credentials, and may open private addresses. */
export function isOwners({ source }: Root): boolean {
  return source === "named" || source === "listed";
}
