import type { ArchiveWriter } from "../archive/writer.js";
import { Frontier } from "../frontier/frontier.js";
import { Ledger } from "../frontier/ledger.js";
import { Shares } from "../frontier/shares.js";
import type { Fetcher, FetchResponse } from "../model/fetcher.js";
import { Via } from "../model/links.js";
import type { Order } from "../model/order.js";
import type { Peers } from "../model/peers.js";
import type { Root, Tally, VisitRecord } from "../model/records.js";
import { isHashRoute } from "../model/renderer.js";
import type { Settings } from "../model/settings.js";
import type { Store } from "../model/store.js";
import type { Version } from "../recrawl/compare.js";
import { originOf } from "../url/key.js";
import { contactRules, crawlRules, judge, loadingRules, noActions, type Rule, skip } from "../url/rules.js";
import { Scope } from "../url/scope.js";
import { Analysts } from "./analysis/analysts.js";
import type { Recorded } from "./conclusions.js";
import { Discovery } from "./discovery.js";
import { Dispatcher } from "./dispatcher.js";
import { Focus } from "./focus.js";
import { Guards } from "./guarding/guards.js";
import { Journal } from "./journal.js";
import { Preparer } from "./preparer.js";
import { Recorder } from "./recorder.js";
import { Outages } from "./recrawling/outages.js";
import { Round, type RoundPlan } from "./recrawling/round.js";
import { Redirects } from "./redirects.js";
import type { BrowserSource } from "./rendering/browser.js";
import { Rendering } from "./rendering/rendering.js";
import { Requester } from "./requester.js";
import { Roots } from "./roots.js";
import { SessionWatch } from "./session.js";
import type { SurfacingParts } from "./surfacing/parts.js";
import type { Surfacing } from "./surfacing/surfacing.js";
import { Outbox } from "./teamwork/outbox.js";
import { Teamwork } from "./teamwork/teamwork.js";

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
  readonly ledger: Ledger;
  readonly frontier: Frontier;
  readonly journal: Journal;
  readonly discovery: Discovery;
  readonly roots: Roots;
  readonly guards: Guards;
  readonly focus: Focus;
  /** Only a crawl of the open web has domains of differing trust. */
  readonly shares: Shares | undefined;
  readonly surfacing: Surfacing | undefined;
  readonly order: Order;
  readonly round: Round | undefined;
  readonly outages: Outages;
  readonly teamwork: Teamwork | undefined;
  readonly reread: Equipment["reread"];
  readonly session = new SessionWatch();
  readonly requester: Requester;
  readonly preparer: Preparer;
  readonly analysts: Analysts;
  readonly rendering: Rendering;
  readonly dispatcher: Dispatcher;
  readonly recorder: Recorder;

  constructor(equipment: Equipment, { run, tally, quietSince, Surfacing }: Start, events: CrewEvents) {
    const { store, archive, fetcher, order, settings, agent, signedIn, peers, clock } = equipment;
    const scope = new Scope(settings.scope);
    for (const root of equipment.roots) scope.add(root);
    const guessing: Rule = ({ url, origin, ways, via }) =>
      guards.isExempt(url) ? undefined : this.surfacing?.objection({ origin, ways, via });
    const wanted = crawlRules(settings, scope, signedIn, equipment.extraRules);
    if (settings.scriptLinks) wanted.push(guessing);
    wanted.push(({ url }) =>
      isHashRoute(url) && !this.rendering.isOn
        ? skip("excluded", "a hash route, and pages are not rendered")
        : undefined,
    );
    // The dispatcher asks the rules again once an origin's address is known, and before its robots.txt is fetched.
    const staysOutside: Rule = ({ origin, ways }) => {
      const barrier = ways & Via.Outside && frontier.hosts.laneOf(origin)?.place?.closedToPublic;
      return barrier ? skip("private-address", barrier) : undefined;
    };
    const rules: Rule[] = [(candidate) => judge(wanted, candidate), staysOutside];
    const loading = loadingRules(settings, scope, equipment.extraRules);
    const contact = contactRules(settings, scope);
    const mayContact = (url: string): boolean =>
      !judge(contact, { origin: originOf(url), ways: 0 }) && !(signedIn && noActions({ url, ways: 0 }));

    const ledger = new Ledger(store, tally.states, settings.cacheUrls);
    const outbox = peers?.role === "worker" ? new Outbox(peers) : undefined;
    ledger.isForeign = outbox && ((origin) => outbox.isForeign(origin));
    const frontier = new Frontier(store, ledger, settings, clock, quietSince);
    const journal = new Journal({ store, archive, ledger, frontier, outbox, run, clock });
    const discovery = new Discovery({ store, ledger, frontier, journal, rules, order, scope, settings, outbox });
    const roots = new Roots({ store, ledger, journal, discovery, scope, outbox }, equipment.roots);
    const guards = new Guards({ store, ledger, frontier, journal, discovery, settings, clock });
    this.surfacing =
      Surfacing && new Surfacing({ store, ledger, frontier, journal, discovery, settings, reread: equipment.reread });
    const focus = new Focus(settings, journal, frontier.schedule);
    const isOpenWeb = order.sharesByTrust && settings.scope === "any";
    const shares = isOpenWeb ? new Shares(store, frontier.schedule, settings.maxPages, tally.trust) : undefined;
    const round =
      equipment.round &&
      new Round(
        { store, ledger, frontier, journal, discovery, settings, roots: equipment.roots, clock },
        equipment.round,
      );
    discovery.overrule = round && ((entry) => round.priorityOf(entry));
    frontier.schedule.policy = {
      rank: (lane, priority) => shares?.rank(lane, priority) ?? priority,
      hold: (lane) =>
        outages.hold(lane) ??
        (focus.isLearning ? focus.hold(lane) : round ? round.hold(lane, this.dispatcher.isFull) : shares?.hold(lane)) ??
        this.teamwork?.hold(lane) ??
        this.rendering.hold(lane),
    };
    const redirects = new Redirects(ledger, discovery);
    const outages = new Outages({
      store,
      ledger,
      frontier,
      journal,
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
      journal.include(() => shares.takeChanges());
    }
    const requester = new Requester(frontier, fetcher, clock, {
      onChange: () => this.dispatcher.pumpSoon(),
      onRest: () => {
        journal.hurry();
        events.wake();
      },
    });
    const preparer = new Preparer({ frontier, fetcher, requester, settings, agent, clock, mayContact });
    const { maxSize, ignoreRobots, timeout, threads } = settings;
    const analysts = new Analysts(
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
    this.ledger = ledger;
    this.frontier = frontier;
    this.journal = journal;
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
    this.preparer = preparer;
    this.analysts = analysts;
    this.teamwork = peers && new Teamwork(peers, this, equipment.round?.budget ?? Infinity);
    const shared = { ledger, frontier, guards, focus, shares, settings, clock };
    this.rendering = new Rendering({
      ...{ store, ledger, frontier, journal, discovery, focus, fetcher, requester, analysts, settings, clock },
      browser: equipment.browser,
      signedIn,
      reread: equipment.reread,
      rules: loading,
      prepare: (lane) => this.dispatcher.prepare(lane),
      isSpent: events.isSpent,
      onDownloaded: events.onDownloaded,
    });
    this.dispatcher = new Dispatcher({
      ...shared,
      fetcher,
      requester,
      preparer,
      analysts,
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
      journal,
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
