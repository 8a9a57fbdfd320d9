import type { FetchRequest, FetchResponse } from "../model/fetcher.js";
import type { Link } from "../model/links.js";
import type { Message } from "../model/messages.js";
import type { Checked, OptionTable, Stored } from "../model/options.js";
import type { Priority } from "../model/order.js";
import type { Pass } from "../model/peers.js";
import type { Ending, Reason, UrlRecord, Verdict, VisitRecord } from "../model/records.js";
import type { Settings } from "../model/settings.js";
import type { Batch, PageRecord, StoreReader } from "../model/store.js";
import type { Rule } from "../url/rules.js";
import type { RunContext } from "./context.js";
import type { CrawlUrl } from "./crawl-url.js";
import type { OriginQueue, Pool } from "./frontier/host.js";
import type { Failed, Fetched, Outcome, UrlOutcome } from "./outcome.js";
import type { ParseJob } from "./parse/parser.js";

type Soon<Value> = Value | Promise<Value>;

/** Work that needs the store. The loop runs it, and the URL then goes back to its queue unless there is a verdict. */
export type Lookup = () => Soon<Verdict | undefined>;

export interface PageRequest extends FetchRequest {
  /** A response that is at hand already. No request is made then. */
  cached?: Pick<Fetched, "response" | "shell">;
}

/** What the loop has made of an outcome. With neither a visit nor a verdict, the URL will be tried again. */
export interface RecordResult {
  /** The URL had not been fetched before. */
  wasQueued: boolean;
  visit?: VisitRecord;
  verdict?: Verdict;
}

/** What a commit takes from features. */
export type Changes = Pick<Batch, "domains" | "trust" | "loadedBytes" | "values" | "blobs" | "marks">;

/** A run's way to the origins that other processes own. What is given to it is committed with its cause. */
export interface Outbox {
  isForeign(origin: string): boolean;
  /** How many messages wait, about. */
  readonly size: number;
  /** Notes a link to a foreign origin, and returns a stand-in for its target. `known` is that URL as it was last read. */
  meet(link: Link, depth: number, via: number | undefined, chain: number[] | undefined, known?: UrlRecord): CrawlUrl;
  vouchFor(key: string): void;
  post(shard: number, message: Message): void;
  /** Splits the URLs that have changed into this run's own and messages for others. */
  take(changed: readonly CrawlUrl[]): Pick<Batch, "changed" | "mail">;
}

/** Sees to it that passes over the stored crawl are made. Each must bear being made again after a crash. */
export interface Passes {
  /** They are left to other processes, so this run never sees their effect. */
  readonly areDelegated?: boolean;
  /** `isDue` is this run's own view. It may also owe a pass that another process has found to be due. */
  make(name: string, isDue: boolean, pass: Pass): Promise<void>;
  /** The same for a pass that is due for some items, which must reach whoever makes it. */
  makeFor<Item>(name: string, items: readonly Item[], pass: (items: readonly Item[]) => Promise<void>): Promise<void>;
}

/** For a store whose every call is costly: how long a run that has other work waits, to make larger batches. */
export interface Batching {
  /** For more outcomes to record together. */
  recordMs: number;
  /** From one commit to the next. */
  commitMs: number;
}

/**
 * Takes part in a run. Every hook is optional, and features are asked in the order of their registration.
 * Hooks under "the loop" run one at a time, and they alone may change stored records. The rest run from any callback.
 */
export interface Feature<Summary = object> {
  // Choosing what to fetch.

  /** May this URL be queued? They are asked about what the core's rules let pass, apart from seeds. */
  readonly rules?: readonly Rule[];
  /** The user vouches for this URL, so no feature may take it for a trap. */
  trusts?(url: string): boolean;
  /** A priority above the order's. The highest class wins. */
  prioritise?(url: CrawlUrl): Priority | undefined;
  /** A URL has been put in the queue, or has had its place there looked at again. */
  onQueued?(url: CrawlUrl): void;
  /** Loads what `rank` and `hold` must know of origins that are about to be scheduled. */
  load?(origins: readonly string[]): Promise<void>;
  /** The score by which a host competes with others, in place of that of its best URL if that is an ordinary one. */
  rank?(queue: OriginQueue, score: number): number | undefined;
  /** Not this host just now: it waits in this pool, whose limit is 0, until the schedule `open`s that. */
  hold?(queue: OriginQueue): Pool | undefined;

  // Fetching.

  /** Work that must be done before this origin's next URL is taken. The origin waits, and is then asked about again. */
  prepare?(queue: OriginQueue): Promise<void> | undefined;
  /** The last word before a request. With "later" the feature keeps the URL, and gives it back to the frontier. */
  admit?(url: CrawlUrl, queue: OriginQueue): Verdict | Lookup | "later" | undefined;
  beforeFetch?(url: CrawlUrl, request: PageRequest): void;
  /** May add a `PageReader` to the job. What it returns is called when the response has been parsed. */
  beforeParse?(url: CrawlUrl, job: ParseJob): Soon<(() => void) | undefined>;
  /** May give the page another document, or have it fail. */
  afterParse?(page: Fetched, request: PageRequest): Soon<Fetched | Failed>;

  // The loop: recording.

  /** Sees a batch first. It may keep outcomes back, whose URLs stay taken, and hand them in with a later batch. */
  beforeRecord?(outcomes: Outcome[]): Soon<Outcome[]>;
  /** Before a response is archived. */
  onRecord?(page: Fetched): void;
  /** A response has become its URL's current one. Returns the links to follow, which have not been met yet. */
  onLinks?(page: Fetched, links: readonly Link[], visit: VisitRecord): Soon<readonly Link[]>;
  afterRecord?(outcome: UrlOutcome, result: RecordResult): void;
  /** The URL's slot is free again, whether its outcome was recorded or kept back. */
  release?(url: CrawlUrl): void;
  /** The robots.txt of this URL's origin is known, or the origin has become one of the crawl's own sites. */
  onSite?(key: string): Promise<void>;

  // The loop: the run.

  /** The seeds are planted, and nothing is fetched yet. */
  start?(): Promise<void>;
  /** Goes into the same commit as the URLs. `isLast`: the run ends with it. */
  flush?(isLast: boolean): Changes;
  /** At once after a commit, while memory and store agree. It must change nothing. */
  onCommit?(): Promise<void>;
  /** For work that reads the store and needs it up to date. */
  afterCommit?(): Promise<void>;
  /** What other processes have sent. The URLs that they name are in the seen set. */
  onMessages?(messages: readonly Message[]): Promise<void>;
  /** While this is set, most URLs wait for something that the feature must learn first. */
  readonly isPreparing?: boolean;
  /** No new request is made while this is set, and the run then ends with it. */
  readonly limit?: Ending;
  /** Nothing is left to fetch. Lets go of what has waited for that, and says whether to look again. The last is asked first. */
  onIdle?(): Soon<boolean>;
  /** May change the ending, or with undefined make the run go on. */
  beforeEnd?(ending: Ending): Soon<Ending | undefined>;
  /** The run is over, and its last commit is about to be made. */
  onEnd?(ending: Ending): Promise<void>;
  /** After that commit. */
  summary?(): Soon<Summary>;
  /** Also after an error. */
  close?(): Promise<void>;

  // What only one feature can give.

  readonly outbox?: Outbox;
  /** Without this, a run makes each pass that is due at once. */
  readonly passes?: Passes;
  readonly batching?: Batching;
  /** The run goes on in a crawl that holds `--max-pages`. The feature must then `hold` new pages itself. */
  readonly goesOnWhenFull?: boolean;
  /** What an order's evidence depends on beyond stored links. It is gathered anew when `mark` changes. */
  readonly evidence?: { mark: unknown; linksOf(page: PageRecord): Promise<readonly Link[] | undefined> };
}

/** A feature's lines in a run's summary. Problems are printed even with `--quiet`. */
export interface SummaryLines {
  notes?: string[];
  problems?: string[];
  /** Failures that are no fault of the site, and so are left out of the counts. */
  excused?: Partial<Record<Reason, number>>;
}

/** All that is known of a feature outside a run. Every command loads it, so `create` imports the rest. */
export interface FeatureDefinition<Table extends OptionTable = OptionTable, Summary = object> {
  options: Table;
  /** Throws an `InputError` for options that cannot work, before a crawl is touched. */
  check?(given: Checked<Table> & { detach?: boolean | null }): Soon<void>;
  /** Undefined if it has no part in this run. */
  create(
    run: RunContext,
    settings: Settings & Stored<Table>,
    given: Checked<Table>,
  ): Soon<Feature<Partial<NoInfer<Summary>>> | undefined>;
  /** Its fields of the summary, from those of one run or of a cluster worker's many. There may be none. */
  summarise?(
    parts: readonly Partial<Summary>[],
    crawl?: { store: StoreReader; settings: Stored<Table> },
  ): Soon<Summary>;
  /** `dir` is what a command needs to name the same crawl. */
  describe?(summary: NoInfer<Summary> & { visits: number }, dir: string): SummaryLines;
}

/** Has the types inferred. */
export function defineFeature<const Table extends OptionTable, Summary = object>(
  definition: FeatureDefinition<Table, Summary>,
): FeatureDefinition<Table, Summary> {
  return definition;
}

/** A stored visit as the response that it was, but without its Content-Encoding, and cut after `limit` bytes. */
export type Reread = (url: string, visit: VisitRecord, limit?: number) => Promise<FetchResponse & { body: Buffer }>;
