import type { Version } from "../content/diff/compare.js";
import { Outbox } from "../features/cluster/outbox.js";
import { ClusterSync } from "../features/cluster/sync.js";
import type { Surfacing } from "../features/forms/feature.js";
import type { SurfacingParts } from "../features/forms/parts.js";
import { Guards } from "../features/guards/feature.js";
import { Outages } from "../features/recrawl/outages/outages.js";
import { Round, type RoundPlan } from "../features/recrawl/round.js";
import type { BrowserSource } from "../features/render/browser.js";
import { Rendering } from "../features/render/feature.js";
import { SessionWatch } from "../features/session/index.js";
import { Focus } from "../features/topic/feature.js";
import { DomainBudgets } from "../features/trust/domain-budgets.js";
import type { Fetcher, FetchResponse } from "../model/fetcher.js";
import { LinkFlag } from "../model/links.js";
import type { Order } from "../model/order.js";
import type { Peers } from "../model/peers.js";
import type { Root, Tally, VisitRecord } from "../model/records.js";
import { isHashRoute } from "../model/renderer.js";
import type { Settings } from "../model/settings.js";
import type { Store } from "../model/store.js";
import { originOf } from "../url/key.js";
import { contactRules, crawlRules, judge, loadingRules, noActions, type Rule, skip } from "../url/rules.js";
import { Scope } from "../url/scope.js";
import type { ArchiveWriter } from "../warc/writer.js";
import { CommitBuffer } from "./commit-buffer.js";
import { Discovery } from "./discovery.js";
import { Dispatcher } from "./dispatcher.js";
import { Frontier } from "./frontier/frontier.js";
import { ParserPool } from "./parse/parser-pool.js";
import { Recorder } from "./recorder.js";
import { Redirects } from "./redirects.js";
import { Requester } from "./requester.js";
import type { Recorded } from "./retry-policy.js";
import { RobotsLoader } from "./robots-loader.js";
import { Roots } from "./roots.js";
import { SeenSet } from "./seen-set.js";

/** What the engine is given. It knows no more of where a crawl is kept, or how requests are made, than this. */
export interface Equipment {
  store: Store;
  archive: ArchiveWriter;
  fetcher: Fetcher;
  browser: BrowserSource;
  order: Order;
  settings: Settings;
  roots: readonly Root[];
  /** The product token that robots.txt files address. */
  agent: string;
  signedIn: boolean;
  /** When the headers of its requests last changed. */
  headersSince: number;
  /** The user's own. */
  extraRules: readonly Rule[];
  /** Names the order, for telling whether the stored evidence is its own. */
  orderName: string;
  /** A stored visit as the response that it was, but without its Content-Encoding. */
  reread(url: string, visit: VisitRecord, limit?: number): Promise<FetchResponse & Version>;
  /** Given for a recrawl. */
  round?: RoundPlan;
  /** Given in a cluster. The store then lists and queues the URLs of this run's shards only. */
  peers?: Peers;
  clock: () => number;
}

export interface CrewEvents {
  isHeldBack(): boolean;
  /** The loop has something to do. */
  wake(): void;
  onRecorded(recorded: Recorded): void;
  onFault(error: unknown): void;
  /** Whether the crawl has downloaded `--max-bytes`. */
  isSpent(): boolean;
  /** A page in the browser has downloaded something. */
  onDownloaded(bytes: number): void;
}

export interface Start {
  run: number;
  tally: Tally;
  /** See `Hosts`. */
  quietSince: number;
  /** Given if the settings call for it, since it is loaded only then. */
  Surfacing?: new (
    parts: SurfacingParts,
  ) => Surfacing;
}

/** The parts of one run, wired together. */
export class Crew {
  readonly store: Store;
  readonly settings: Settings;
  readonly seen: SeenSet;
  readonly frontier: Frontier;
  readonly commits: CommitBuffer;
  readonly discovery: Discovery;
  readonly roots: Roots;
  readonly guards: Guards;
  readonly focus: Focus;
  /** Only a crawl of the open web has domains of differing trust. */
  readonly shares: DomainBudgets | undefined;
  readonly surfacing: Surfacing | undefined;
  readonly order: Order;
  readonly round: Round | undefined;
  readonly outages: Outages;
  readonly teamwork: ClusterSync | undefined;
  readonly reread: Equipment["reread"];
  readonly session = new SessionWatch();
  readonly requester: Requester;
  readonly robotsLoader: RobotsLoader;
  readonly parsers: ParserPool;
  readonly rendering: Rendering;
  readonly dispatcher: Dispatcher;
  readonly recorder: Recorder;

  constructor(equipment: Equipment, { run, tally, quietSince, Surfacing }: Start, events: CrewEvents) {
    const { store, archive, fetcher, order, settings, agent, signedIn, peers, clock } = equipment;
    const scope = new Scope(settings.scope);
    for (const root of equipment.roots) scope.add(root);
    const guessing: Rule = ({ url, origin, flags, via }) =>
      guards.isExempt(url) ? undefined : this.surfacing?.objection({ origin, flags, via });
    const wanted = crawlRules(settings, scope, signedIn, equipment.extraRules);
    if (settings.scriptLinks) wanted.push(guessing);
    wanted.push(({ url }) =>
      isHashRoute(url) && !this.rendering.isOn
        ? skip("excluded", "a hash route, and pages are not rendered")
        : undefined,
    );
    // The dispatcher asks the rules again once an origin's address is known, and before its robots.txt is fetched.
    const staysOutside: Rule = ({ origin, flags }) => {
      const barrier = flags & LinkFlag.Outside && frontier.hosts.queueOf(origin)?.place?.closedToPublic;
      return barrier ? skip("private-address", barrier) : undefined;
    };
    const rules: Rule[] = [(candidate) => judge(wanted, candidate), staysOutside];
    const loading = loadingRules(settings, scope, equipment.extraRules);
    const contact = contactRules(settings, scope);
    const mayContact = (url: string): boolean =>
      !judge(contact, { origin: originOf(url), flags: 0 }) && !(signedIn && noActions({ url, flags: 0 }));

    const seen = new SeenSet(store, tally.states, settings.cacheUrls);
    const outbox = peers?.role === "worker" ? new Outbox(peers) : undefined;
    seen.isForeign = outbox && ((origin) => outbox.isForeign(origin));
    const frontier = new Frontier(store, seen, settings, clock, quietSince);
    const commits = new CommitBuffer({ store, archive, seen, frontier, outbox, run, clock });
    const discovery = new Discovery({ store, seen, frontier, commits, rules, order, scope, settings, outbox });
    const roots = new Roots({ store, seen, commits, discovery, scope, outbox }, equipment.roots);
    const guards = new Guards({ store, seen, frontier, commits, discovery, settings, clock });
    this.surfacing =
      Surfacing && new Surfacing({ store, seen, frontier, commits, discovery, settings, reread: equipment.reread });
    const focus = new Focus(settings, commits, frontier.schedule);
    const isOpenWeb = order.sharesByTrust && settings.scope === "any";
    const shares = isOpenWeb ? new DomainBudgets(store, frontier.schedule, settings.maxPages, tally.trust) : undefined;
    const round =
      equipment.round &&
      new Round(
        { store, seen, frontier, commits, discovery, settings, roots: equipment.roots, clock },
        equipment.round,
      );
    discovery.overrule = round && ((entry) => round.priorityOf(entry));
    frontier.schedule.policy = {
      rank: (queue, priority) => shares?.rank(queue, priority) ?? priority,
      hold: (queue) =>
        outages.hold(queue) ??
        (focus.isLearning
          ? focus.hold(queue)
          : round
            ? round.hold(queue, this.dispatcher.isFull)
            : shares?.hold(queue)) ??
        this.teamwork?.hold(queue) ??
        this.rendering.hold(queue),
    };
    const redirects = new Redirects(seen, discovery);
    const outages = new Outages({
      store,
      seen,
      frontier,
      commits,
      discovery,
      settings,
      redirects,
      round,
      run,
      clock,
    });
    if (shares) {
      frontier.hosts.beforeLoad = (origins) => shares.load(origins);
      shares.forward = outbox && ((domain, trust) => outbox.forward(domain, { kind: "trust", domain, trust }));
      commits.include(() => shares.takeChanges());
    }
    const requester = new Requester(frontier, fetcher, clock, {
      onChange: () => this.dispatcher.pumpSoon(),
      onRest: () => {
        commits.hurry();
        events.wake();
      },
    });
    const robotsLoader = new RobotsLoader({ frontier, fetcher, requester, settings, agent, clock, mayContact });
    const { maxSize, ignoreRobots, timeout, threads } = settings;
    const parsers = new ParserPool(
      {
        agent,
        maxSize,
        ignoreRobots,
        timeoutMs: 1000 * timeout,
        anchors: signedIn,
        guards: settings.guards,
        region: settings.region,
        surfacing: Surfacing && { scriptLinks: settings.scriptLinks, forms: settings.forms },
      },
      threads,
    );
    const { isHeldBack, wake: onOutcome, onFault, onRecorded } = events;

    this.store = store;
    this.settings = settings;
    this.seen = seen;
    this.frontier = frontier;
    this.commits = commits;
    this.discovery = discovery;
    this.roots = roots;
    this.guards = guards;
    this.focus = focus;
    this.shares = shares;
    this.order = order;
    this.round = round;
    this.outages = outages;
    this.reread = equipment.reread;
    this.requester = requester;
    this.robotsLoader = robotsLoader;
    this.parsers = parsers;
    this.teamwork = peers && new ClusterSync(peers, this, equipment.round?.budget ?? Infinity);
    const shared = { seen, frontier, guards, focus, shares, settings, clock };
    this.rendering = new Rendering({
      ...{ store, seen, frontier, commits, discovery, focus, fetcher, requester, parsers, settings, clock },
      browser: equipment.browser,
      signedIn,
      reread: equipment.reread,
      rules: loading,
      prepare: (queue) => this.dispatcher.prepare(queue),
      isSpent: events.isSpent,
      onDownloaded: events.onDownloaded,
    });
    this.dispatcher = new Dispatcher({
      ...shared,
      fetcher,
      requester,
      robotsLoader,
      parsers,
      rendering: this.rendering,
      rules,
      round,
      outages,
      headersSince: equipment.headersSince,
      reread: equipment.reread,
      isHeldBack,
      onOutcome,
      onFault,
    });
    this.recorder = new Recorder({
      ...shared,
      store,
      run,
      redirects,
      outages,
      isRecrawl: round !== undefined,
      commits,
      archive,
      discovery,
      roots,
      rendering: this.rendering,
      session: this.session,
      surfacing: this.surfacing,
      onRecorded,
    });
  }
}
