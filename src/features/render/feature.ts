import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Changes, Feature, PageRequest, RecordResult } from "../../core/feature.js";
import type { Host, OriginQueue, Pool } from "../../core/frontier/host.js";
import type { Failed, Fetched, UrlOutcome } from "../../core/outcome.js";
import { LinkFlag } from "../../model/links.js";
import { Lru } from "../../model/lru.js";
import { isHashRoute } from "../../model/renderer.js";
import { withoutRoute } from "../../url/key.js";
import type { Rule } from "../../url/rules.js";
import { skip } from "../../url/rules.js";
import { Backlog } from "./backlog.js";
import { Browser, executableOf } from "./browser.js";
import type { RenderSettings, RenderTally } from "./index.js";
import { Renditions } from "./renditions.js";
import { isLeftAlone, isRendering, Sample } from "./sampling.js";
import { SubRequests } from "./sub-requests.js";
import { WaitingRoom } from "./waiting-room.js";

const SHELLS_KEPT = 16;
const LARGEST_SHELL = 1 << 20;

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

  static async create(run: RunContext, settings: RenderSettings, named: string | null | undefined): Promise<Rendering> {
    const { peers, isReplay } = run.plan;
    const isRequired = settings.render === "always" && peers?.role !== "opener" && !isReplay;
    const browser = new Browser(run, executableOf(named, isRequired), isRequired);
    if (isRequired) await browser.start();
    return new Rendering(run, settings, browser);
  }

  private constructor(run: RunContext, settings: RenderSettings, browser: Browser) {
    this.#run = run;
    this.#settings = settings;
    this.#backlog = new Backlog(run);
    this.#subRequests = new SubRequests(run, settings);
    this.#browser = browser;
    this.#renditions = new Renditions(run, browser, this.#subRequests, this.#backlog);
    this.#room = new WaitingRoom(run.frontier, settings.concurrency);
  }

  async start(): Promise<void> {
    const run = this.#run;
    const isAlways = this.#settings.render === "always";
    await run.whenChanged("rendersRoutes", this.#isOn, () => run.discovery.reconsider({ reason: "excluded" }));
    await run.whenChanged("rendersAll", isAlways, () => (isAlways ? this.#backlog.queueAll() : undefined));
    if (this.#isOn && run.plan.peers?.role !== "worker") await this.#backlog.queueOwed();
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
      entry.flags & ~(LinkFlag.Embed | LinkFlag.Script | LinkFlag.Redirect | LinkFlag.Shell | LinkFlag.Outside);
    if (!isPage || entry.flags & LinkFlag.Sitemap) return fetched;
    const isForced = this.#isForced(entry) || entry.previous?.rendered !== undefined;
    if (!parsed.shell && !isForced) return fetched;
    if (!this.#isOn) return this.#renditions.withoutBrowser(fetched, this.#settings.render !== "never");
    const sample = isForced ? undefined : new Sample(this.#hostOf(entry), entry.url, parsed);
    const wasOpen = !sample?.isDiscouraging;
    const passedOver = { ...fetched, unrendered: "others of its pattern gained nothing" };
    if (sample?.passesOver()) return passedOver;
    this.#room.enter(entry);
    // The sample may come in while the page waits.
    return this.#browser.inTurn(async () =>
      wasOpen && sample?.passesOver() ? passedOver : this.#renditions.make(fetched, sample),
    );
  }

  afterRecord(page: UrlOutcome, { visit }: RecordResult): void {
    if (page.kind !== "fetched") return;
    const { entry, response, parsed, standing } = page;
    if (standing.kind !== "doubted" && response.status !== 304)
      entry.flags = parsed.shell && !visit!.rendered ? entry.flags | LinkFlag.Shell : entry.flags & ~LinkFlag.Shell;
    const { url, body } = response;
    if (!page.rendition || page.shell || !(body instanceof Uint8Array) || body.length > LARGEST_SHELL) return;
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

  summary(): { rendering: RenderTally } {
    const { tally } = this.#renditions;
    const { withheld } = this.#subRequests.posts;
    const advice = tally.unrendered > 0 ? this.#browser.missing : undefined;
    return { rendering: { ...tally, advice, withheldPosts: withheld.count > 0 ? withheld : undefined } };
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

  #hostOf({ origin }: CrawlUrl): Host {
    return this.#run.frontier.hosts.queueOf(origin)!.host;
  }

  #isForced({ url }: CrawlUrl): boolean {
    return this.#settings.render === "always" || isHashRoute(url);
  }

  #isLikely({ host }: OriginQueue, entry: CrawlUrl): boolean {
    if (!this.#isOn || entry.auxiliary || !(entry.flags & ~(LinkFlag.Embed | LinkFlag.Outside))) return false;
    return this.#isForced(entry) || isRendering(host, entry.url);
  }
}
