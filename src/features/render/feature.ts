import { Directive } from "../../content/robots/directives.js";
import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Changes, Feature, PageRequest, RecordResult } from "../../core/feature.js";
import type { Host, OriginQueue, Pool } from "../../core/frontier/host.js";
import type { Failed, Fetched, UrlOutcome } from "../../core/outcome.js";
import type { ParsedPage } from "../../core/parse/parser.js";
import type { Link } from "../../model/links.js";
import { LinkFlag } from "../../model/links.js";
import { Lru } from "../../model/lru.js";
import { PriorityClass } from "../../model/order.js";
import { isHashRoute } from "../../model/renderer.js";
import { Semaphore } from "../../model/semaphore.js";
import { withoutRoute } from "../../url/key.js";
import type { Rule } from "../../url/rules.js";
import { skip } from "../../url/rules.js";
import { Backlog } from "./backlog.js";
import { Browser, executableOf } from "./browser.js";
import { checkCanRender, flagThatForces, type RenderSettings, type RenderTally } from "./index.js";
import { Renditions } from "./renditions.js";
import { RouteAnchors } from "./route-anchors.js";
import { isLeftAlone, isRendering, Sample, type Sign } from "./sampling.js";
import { SubRequests } from "./sub-requests.js";
import { WaitingRoom } from "./waiting-room.js";

/** The flags that say nothing of how a URL was come upon. */
const NO_WAYS = LinkFlag.Shell | LinkFlag.Tried | LinkFlag.Outside | LinkFlag.Removed;
const SHELLS_KEPT = 16;
const MAX_SHELL_BYTES = 1 << 20;

/** Decides which pages go to the browser, and when. */
export class Rendering implements Feature<{ rendering: RenderTally }> {
  readonly rules: Rule[] = [
    ({ url }) =>
      isHashRoute(url) && !this.#isOn ? skip("excluded", "a hash route, and pages are not rendered") : undefined,
  ];
  readonly #run: RunContext;
  readonly #settings: RenderSettings;
  readonly #backlog: Backlog;
  readonly #subRequests: SubRequests;
  readonly #browser: Browser;
  readonly #room: WaitingRoom;
  readonly #renditions: Renditions;
  /** By URL, the archived responses from which hash routes are rendered without a request of their own. */
  readonly #shells = new Lru<string, NonNullable<PageRequest["cached"]>>(SHELLS_KEPT);

  readonly #longShots = new Semaphore(1);
  readonly #rendersAll: boolean;
  readonly #tried = new WeakSet<CrawlUrl>();
  /** The pages that show no sign, but have a script that could add to them. */
  readonly #scripted = new WeakSet<ParsedPage["capture"]>();
  readonly #anchors: RouteAnchors;

  static async create(run: RunContext, settings: RenderSettings, named: string | null | undefined): Promise<Rendering> {
    const { peers, isReplay } = run.plan;
    const forcedBy = isReplay ? undefined : flagThatForces({ ...settings, interact: run.plan.interact });
    checkCanRender(forcedBy, settings.render);
    const isRequired = forcedBy !== undefined && peers?.role !== "opener";
    const executable = executableOf(named, isRequired ? forcedBy : undefined);
    const browser = new Browser(run, executable, isRequired, settings.assets || settings.screenshots);
    if (isRequired) await browser.start();
    return new Rendering(run, settings, browser);
  }

  private constructor(run: RunContext, settings: RenderSettings, browser: Browser) {
    this.#run = run;
    this.#settings = settings;
    this.#backlog = new Backlog(run);
    this.#subRequests = new SubRequests(run, settings);
    this.#browser = browser;
    this.#rendersAll = flagThatForces({ ...settings, interact: run.plan.interact }) !== undefined;
    this.#renditions = new Renditions(run, settings, browser, this.#subRequests, this.#backlog);
    this.#anchors = new RouteAnchors(run);
    this.#room = new WaitingRoom(run.frontier, settings.concurrency);
  }

  async start(): Promise<void> {
    const run = this.#run;
    const isAlways = this.#settings.render === "always";
    await run.whenChanged("rendersRoutes", this.#isOn, () => run.discovery.reconsider({ reason: "excluded" }));
    await run.whenChanged("rendersAll", isAlways, () => (isAlways ? this.#backlog.queueAll() : undefined));
    const { click, waitFor, screenshots } = this.#settings;
    const hasSteps = click.length > 0 || waitFor !== undefined;
    await run.whenChanged("steps", [click, waitFor], () => (hasSteps ? this.#backlog.queueEvenRendered() : undefined));
    await run.whenChanged("screenshots", screenshots, () =>
      screenshots ? this.#backlog.queueUnpictured() : undefined,
    );
    const wantsNoindex = this.#isOn && this.#settings.ignoreRobots;
    await run.whenChanged("rendersNoindex", wantsNoindex, () =>
      wantsNoindex ? this.#backlog.queueNoindex() : undefined,
    );
    if (this.#isOn) await this.#backlog.queueOwed();
  }

  hold(queue: OriginQueue): Pool | undefined {
    return this.#room.hold(queue, () => this.#isLikely(queue, queue.urls.best!));
  }

  /** A URL that is set aside goes back to its queue when the browser has caught up. */
  admit(entry: CrawlUrl, queue: OriginQueue): "later" | undefined {
    if (!this.#isLikely(queue, entry)) return undefined;
    const { isFull } = this.#room;
    if (isFull) this.#room.setAside(entry);
    else this.#room.enter(entry);
    return isFull ? "later" : undefined;
  }

  beforeFetch(entry: CrawlUrl, request: PageRequest): void {
    if (this.#needsBody(entry)) request.headers = undefined;
    const kept = this.#isOn && isHashRoute(entry.url) ? this.#shells.get(request.url) : undefined;
    const response = kept
      ? { ...kept.response, startedAt: this.#run.clock() }
      : this.#subRequests.spares.take(entry.url);
    request.cached = response && { response, shell: kept?.shell };
  }

  afterParse(fetched: Fetched): Fetched | Promise<Fetched | Failed> {
    const { entry, response, parsed } = fetched;
    const isPage =
      response.status === 200 &&
      parsed.type === "html" &&
      entry.flags & ~(LinkFlag.Embed | LinkFlag.Script | LinkFlag.Redirect | NO_WAYS);
    if (!isPage || entry.flags & LinkFlag.Sitemap) return fetched;
    if (this.#isForced(entry) || entry.previous?.rendered !== undefined) return this.#render(fetched, undefined);
    const sign = this.#signOf(parsed);
    if (sign) return this.#mayGain(parsed, sign) ? this.#render(fetched, sign) : fetched;
    if (!this.#isOn || !this.#backlog.isKept(parsed)) return fetched;
    const sampleIf = (isScripted: boolean): Fetched | Promise<Fetched | Failed> => {
      if (isScripted) this.#scripted.add(parsed.capture);
      return isScripted ? this.#render(fetched, "faint") : fetched;
    };
    const isScripted = this.#renditions.scripts.mayAddTo(fetched);
    return isScripted instanceof Promise ? isScripted.then(sampleIf) : sampleIf(isScripted);
  }

  /** With a sign, the page is rendered only while others like it gain by that. */
  #render(fetched: Fetched, sign: Sign | undefined): Fetched | Promise<Fetched | Failed> {
    const { entry, parsed } = fetched;
    if (!this.#isOn) return this.#renditions.withoutBrowser(fetched, this.#settings.render !== "never");
    const sample = sign && new Sample(this.#hostOf(entry), entry.url, parsed, sign);
    const wasOpen = !sample?.isDiscouraging;
    const passOver = (): Fetched => {
      if (sign === "folded") this.#renditions.unpressed.note(entry.url, "sample");
      return { ...fetched, unrendered: "others of its pattern gained nothing" };
    };
    // It is not queued a third time, so a page that may be nothing without its scripts must have them now.
    const isOwed =
      entry.flags & LinkFlag.Tried &&
      entry.priorityClass < PriorityClass.Due &&
      sign !== "possible" &&
      sign !== "faint";
    if (!isOwed && sample?.passesOver()) return passOver();
    this.#room.enter(entry);
    // The sample may come in while the page waits.
    const attempt = (): Promise<Fetched | Failed> =>
      this.#browser.inTurn(async () => {
        if (!isOwed && wasOpen && sample?.passesOver()) return passOver();
        this.#tried.add(entry);
        return this.#renditions.make(fetched, sample);
      });
    return sample?.isLongShot ? this.#inLine(sample, attempt) : attempt();
  }

  /** Once one has gained, those that waited for it go side by side. */
  async #inLine(sample: Sample, attempt: () => Promise<Fetched | Failed>): Promise<Fetched | Failed> {
    return (await this.#longShots.take(async () => sample.isLongShot && attempt())) || attempt();
  }

  onLinks(page: Fetched, links: readonly Link[]): readonly Link[] | Promise<readonly Link[]> {
    return page.rendition ? this.#anchors.withoutAnchors(page, links) : links;
  }

  afterRecord(page: UrlOutcome, { visit }: RecordResult): void {
    if (page.kind !== "fetched") return;
    const { entry, response, parsed, standing } = page;
    if (standing.kind !== "doubted" && response.status !== 304)
      entry.flags =
        this.#signOf(parsed) && !visit!.rendered ? entry.flags | LinkFlag.Shell : entry.flags & ~LinkFlag.Shell;
    if (this.#tried.delete(entry) && entry.flags & LinkFlag.Shell) entry.flags |= LinkFlag.Tried;
    const { url, body } = response;
    if (!page.rendition || page.shell || !(body instanceof Uint8Array) || body.length > MAX_SHELL_BYTES) return;
    if (parsed.links.some((link) => isHashRoute(link.url) && withoutRoute(link.url) === url))
      this.#shells.set(url, { response, shell: { record: visit!.record!, id: parsed.capture.id } });
  }

  release(entry: CrawlUrl): void {
    this.#room.leave(entry);
  }

  flush(): Changes {
    return { loadedBytes: this.#subRequests.takeLoadedBytes() };
  }

  afterCommit(): Promise<void> {
    return this.#backlog.queueMisjudged();
  }

  onIdle(): Promise<boolean> {
    return this.#anchors.giveUp();
  }

  async onEnd(): Promise<void> {
    await this.#anchors.giveUp();
  }

  summary(): { rendering: RenderTally } {
    const { tally, matches, interactErrors } = this.#renditions;
    const { withheld } = this.#subRequests.posts;
    const unpressed = this.#renditions.unpressed.all;
    const isMissed = tally.unrendered > 0 || unpressed.some(({ cause }) => cause === "no-browser");
    const advice = isMissed ? this.#browser.missing : undefined;
    const withheldPosts = withheld.count > 0 ? withheld : undefined;
    return { rendering: { ...tally, advice, withheldPosts, unpressed, matches, interactErrors } };
  }

  close(): Promise<void> {
    return this.#browser.close();
  }

  /** A replay has the renderings of the archive, whether or not this machine has a browser. */
  get #isOn(): boolean {
    return this.#settings.render !== "never" && (!this.#browser.missing || this.#run.plan.isReplay === true);
  }

  /** Whether a page is wanted whole even if it has not changed, since what its scripts make of it may have. */
  #needsBody(entry: CrawlUrl): boolean {
    const { previous, flags } = entry;
    if (!this.#isOn || previous?.type !== "html") return false;
    if (previous.rendered !== undefined || this.#isForced(entry)) return true;
    return (flags & LinkFlag.Shell) !== 0 && !isLeftAlone(this.#hostOf(entry), entry.url);
  }

  /** A page that search and exports leave out is rendered only if nothing else can show where it leads. */
  #mayGain(parsed: ParsedPage, sign: Sign): boolean {
    if (this.#backlog.isKept(parsed)) return true;
    const mayFollow = this.#settings.ignoreRobots || !(parsed.directives & Directive.NoFollow);
    return (sign === "empty" || sign === "folded") && mayFollow;
  }

  #signOf({ shell, control, capture }: ParsedPage): Sign | undefined {
    const pressable = this.#settings.reveal ? control : undefined;
    if (pressable === "sure" && shell !== "empty") return "folded";
    return shell ?? (pressable || this.#scripted.has(capture) ? "faint" : undefined);
  }

  #hostOf({ origin }: CrawlUrl): Host {
    return this.#run.frontier.hosts.queueOf(origin)!.host;
  }

  #isForced({ url }: CrawlUrl): boolean {
    return this.#rendersAll || isHashRoute(url);
  }

  #isLikely({ host }: OriginQueue, entry: CrawlUrl): boolean {
    if (!this.#isOn || entry.auxiliary || !(entry.flags & ~(LinkFlag.Embed | LinkFlag.Outside | LinkFlag.Removed)))
      return false;
    return this.#isForced(entry) || isRendering(host, entry.url);
  }
}
