import type { CookieJars, Fetcher, FetchFailure, FetchResponse } from "../model/fetcher.js";
import { LinkFlag } from "../model/links.js";
import type { Order } from "../model/order.js";
import type { Pass, Peers } from "../model/peers.js";
import type { Ending, Root, RoundPlan, Tally } from "../model/records.js";
import type { Interact, ScriptCookies } from "../model/renderer.js";
import type { Login, Settings } from "../model/settings.js";
import type { Store } from "../model/store.js";
import { originOf } from "../url/key.js";
import { contactRules, crawlRules, judge, noActions, type Rule, skip } from "../url/rules.js";
import { Scope } from "../url/scope.js";
import type { ArchiveWriter } from "../warc/writer.js";
import { CommitBuffer } from "./commit-buffer.js";
import type { CrawlUrl } from "./crawl-url.js";
import { Discovery } from "./discovery.js";
import { Dispatcher } from "./dispatcher.js";
import { Downloads } from "./downloads.js";
import type { Batching, Feature, Outbox, Passes, Reread } from "./feature.js";
import { Frontier } from "./frontier/frontier.js";
import type { ParsedPage, ParseJob } from "./parse/parser.js";
import { ParserPool } from "./parse/parser-pool.js";
import { type Recorded, Recorder } from "./recorder.js";
import { Redirects } from "./redirects.js";
import { Requester, type SideRequest, type SideResult } from "./requester.js";
import { Roots } from "./roots.js";
import { SeenSet } from "./seen-set.js";

/** What follows from a crawl's settings. */
export interface Setup {
  settings: Settings;
  /** The product token that robots.txt files address. */
  agent: string;
  order: Order;
  /** For telling whether the stored evidence is this order's own. */
  orderName: string;
  /** The values of the options that the rules depend on. */
  rulesMark: unknown;
  createFeatures(run: RunContext): Promise<Feature[]>;
}

/** What a run carries for its features. The core reads none of it. */
interface FeatureInputs {
  reread: Reread;
  /** The fetcher's cookies, as the scripts of a page may see them. */
  cookies?: ScriptCookies;
  /** Given if they are to move with their shards. */
  jars?: CookieJars;
  login?: Login;
  /** When the headers of its requests last changed. */
  headersSince: number;
  interact?: Interact;
  /** Pages marked noindex will be read, whatever the settings say. */
  wantsNoindex?: boolean;
  /** Given for a recrawl. */
  round?: RoundPlan;
  /** Given in a cluster. The store then lists and queues the URLs of this run's shards only. */
  peers?: Peers;
}

/** What a run is given. It knows no more of where a crawl is kept, or how requests are made, than this. */
export interface RunPlan extends Setup, FeatureInputs {
  store: Store;
  archive: ArchiveWriter;
  fetcher: Fetcher;
  clock: () => number;
  signedIn: boolean;
  /** The user's own, which may differ from one run to the next without any sign of it. */
  extraRules: readonly Rule[];
  /** All roots of the crawl, those of them that were given to this run, and the hash routes that those name. */
  roots: readonly Root[];
  seeds: readonly Root[];
  routes: readonly string[];
  /** The roots that it takes out. They are not among `roots`. */
  removing: readonly Root[];
  retryFailed: boolean;
  /** Stored with the run's first commit. */
  values: Record<string, unknown>;
  /**
   * It joins a run that is under way. Another process has stored the values, planted the seeds and found which passes
   * are due, and may have asked any host a moment ago.
   */
  isJoining?: boolean;
  /** The responses come from the archive, and were believed once already. */
  isReplay?: boolean;
  /** It replays other tools' archives, which may claim anything of any URL. */
  isImport?: boolean;
}

/** What the parts of a run need of whatever drives them. */
export interface Driver {
  /** Whether it wants no new work for now. */
  isHeldBack(): boolean;
  /** The loop has something to do. */
  wake(): void;
  /** Ends the run soon, with everything saved. */
  stop(ending: Ending): void;
  onRecorded(recorded: Recorded): void;
  onError(error: unknown): void;
}

const AT_ONCE: Passes = {
  async make(_name, isDue, pass) {
    if (isDue) await pass(() => true);
  },
  async makeFor(_name, items, pass) {
    if (items.length > 0) await pass(items);
  },
};

/** The parts of one run. Each of them, and each feature, reaches the others through this. */
export class RunContext {
  /** From when the store has begun the run. */
  id = 0;
  readonly plan: RunPlan;
  readonly driver: Driver;
  readonly store: Store;
  readonly settings: Settings;
  readonly clock: () => number;
  /** As of the run's start, unless a feature keeps it up to date. */
  tally: Tally;
  readonly features: Feature[] = [];
  readonly scope: Scope;
  readonly rules: Rule[];
  readonly downloads: Downloads;
  /** The requests that the run may make, and has made. Features set it, count and keep to it. */
  readonly budget = { limit: Infinity, spent: 0 };
  readonly seen: SeenSet;
  readonly frontier: Frontier;
  readonly requester: Requester;
  readonly parsers: ParserPool;
  readonly commits = new CommitBuffer(this);
  readonly discovery = new Discovery(this);
  readonly redirects = new Redirects(this);
  readonly dispatcher = new Dispatcher(this);
  readonly recorder = new Recorder(this);
  readonly roots: Roots;
  // See `Feature` for these four.
  outbox: Outbox | undefined;
  passes = AT_ONCE;
  batching: Batching | undefined;
  goesOnWhenFull = false;

  /** `quietSince`: see `Hosts`. */
  static async create(plan: RunPlan, driver: Driver, quietSince = 0): Promise<RunContext> {
    const run = new RunContext(plan, driver, await plan.store.tally(), quietSince);
    for (const feature of await plan.createFeatures(run)) {
      run.features.push(feature);
      run.outbox ??= feature.outbox;
      run.passes = feature.passes ?? run.passes;
      run.batching ??= feature.batching;
      run.goesOnWhenFull ||= feature.goesOnWhenFull === true;
    }
    return run;
  }

  private constructor(plan: RunPlan, driver: Driver, tally: Tally, quietSince: number) {
    const { store, settings, clock, fetcher, agent, signedIn } = plan;
    this.plan = plan;
    this.driver = driver;
    this.store = store;
    this.settings = settings;
    this.clock = clock;
    this.tally = tally;
    this.scope = new Scope(settings.scope);
    for (const root of plan.roots) this.scope.add(root);
    this.rules = this.#makeRules();
    this.downloads = new Downloads(settings.maxBytes, tally.bytes);
    this.seen = new SeenSet(store, tally.states, settings.cacheUrls, this.isForeign);
    this.frontier = new Frontier(store, this.seen, settings, clock, quietSince, this.features);
    this.roots = new Roots(this);
    const contact = contactRules(settings, this.scope);
    this.requester = new Requester({
      ...{ frontier: this.frontier, fetcher, settings, agent, clock },
      wantsRobots: () => !settings.ignoreRobots || this.features.some(({ onSite }) => onSite),
      mayContact: (url) =>
        !judge(contact, { origin: originOf(url), flags: 0 }) && !(signedIn && noActions({ url, flags: 0 })),
      onChange: () => this.dispatcher.pumpSoon(),
      onRest: () => this.hurry(),
    });
    const { maxSize, ignoreRobots, timeout, threads } = settings;
    this.parsers = new ParserPool({ agent, maxSize, ignoreRobots, timeoutMs: 1000 * timeout }, threads);
  }

  /** Whether an origin is another process's. */
  readonly isForeign = (origin: string): boolean => this.outbox?.isForeign(origin) ?? false;

  get isPreparing(): boolean {
    return this.features.some(({ isPreparing }) => isPreparing);
  }

  /** What keeps the run from making further requests. */
  get limit(): Ending | undefined {
    for (const { limit } of this.features) if (limit) return limit;
    if (!this.goesOnWhenFull && this.seen.pages >= this.settings.maxPages) return "max-pages";
    return this.downloads.isSpent ? "max-bytes" : undefined;
  }

  /** The one way to make a request that is not a queued page. */
  request(request: SideRequest): Promise<SideResult> {
    return this.requester.request(request);
  }

  /** `sent` is given for a rendered document: what it has beyond its own markup. */
  async parse(url: CrawlUrl, response: FetchResponse, sent?: ParseJob["sent"]): Promise<ParsedPage | FetchFailure> {
    const job: ParseJob = { response, flags: url.flags, sent, anchors: this.plan.signedIn, readers: [] };
    const cleanups: (() => void)[] = [];
    try {
      for (const feature of this.features) {
        const cleanup = feature.beforeParse && (await feature.beforeParse(url, job));
        if (cleanup) cleanups.push(cleanup);
      }
      return await this.parsers.parse(job);
    } finally {
      for (const cleanup of cleanups) cleanup();
    }
  }

  /** Asks for a commit without the usual wait. */
  hurry(): void {
    this.commits.hurry();
    this.driver.wake();
  }

  /** Has passes over the stored crawl made, one after the other, if they are due. */
  async makePasses(name: string, isDue: boolean, ...passes: Pass[]): Promise<void> {
    for (const [nth, pass] of passes.entries())
      await this.passes.make(nth === 0 ? name : `${name} ${nth + 1}`, isDue, pass);
  }

  /** The same if `mark` differs from the one stored under this name, and says whether it did. It is saved afterwards. */
  async whenChanged(name: string, mark: unknown, ...passes: Pass[]): Promise<boolean> {
    const text = JSON.stringify(mark);
    const isDue = !this.plan.isJoining && text !== (await this.store.value(name));
    await this.makePasses(name, isDue, ...passes);
    if (isDue) this.commits.saveValue(name, text);
    return isDue;
  }

  #makeRules(): Rule[] {
    const own = crawlRules(this.settings, this.scope, this.plan.signedIn, this.plan.extraRules);
    return [
      (candidate) => judge(own, candidate),
      (candidate) => {
        if (candidate.flags & (LinkFlag.Seed | LinkFlag.Example | LinkFlag.Wanted)) return undefined;
        for (const { rules } of this.features) {
          const verdict = rules && judge(rules, candidate);
          if (verdict?.reason === "trap" && this.features.some((each) => each.trusts?.(candidate.url))) continue;
          if (verdict) return verdict;
        }
        return undefined;
      },
      // The dispatcher asks the rules again once an origin's address is known, and before its robots.txt is fetched.
      ({ origin, flags }) => {
        const barrier = flags & LinkFlag.Outside && this.frontier.hosts.queueOf(origin)?.endpoint?.closedToPublic;
        return barrier ? skip("private-address", barrier) : undefined;
      },
    ];
  }
}
