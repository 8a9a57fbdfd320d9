import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Host, OriginQueue, Pool } from "../../core/frontier/host.js";
import type { Answered, Failed, KeptShell } from "../../core/outcome.js";
import { LinkFlag } from "../../model/links.js";
import { Lru } from "../../model/lru.js";
import type { ArchivedPayload } from "../../model/records.js";
import { isHashRoute } from "../../model/renderer.js";
import { withoutRoute } from "../../url/key.js";
import { Backlog, type BacklogParts } from "./backlog.js";
import { Browser, type BrowserSource } from "./browser.js";
import type { WithheldPosts } from "./posts.js";
import { type RenditionParts, Renditions } from "./renditions.js";
import { isLeftAlone, isRendering, Sample } from "./sampling.js";
import { type SubRequestParts, SubRequests } from "./sub-requests.js";
import { WaitingRoom } from "./waiting-room.js";

export interface RenderingParts extends SubRequestParts, BacklogParts, RenditionParts {
  browser: BrowserSource;
}

/** What a run did about pages that scripts build. */
export interface RenderTally {
  rendered: number;
  /** Pages that hung or crashed, or whose scripts or data could not be had. They are kept as they were sent. */
  failed: number;
  /** Pages that look script-built, and for which there was no browser or `--render never` was set. */
  unrendered: number;
  /** Why there was no browser, and what to do. */
  advice?: string;
  /** Set if there were any. `allowPost` has them sent. */
  withheldPosts?: WithheldPosts;
}

const SHELLS_KEPT = 16;
const LARGEST_SHELL = 1 << 20;

/** Decides which pages go to the browser, and when. */
export class Rendering {
  readonly backlog: Backlog;
  readonly subRequests: SubRequests;
  readonly #parts: RenderingParts;
  readonly #browser: Browser;
  readonly #room: WaitingRoom;
  readonly #renditions: Renditions;
  /** By URL, the responses that hash routes are rendered from. */
  readonly #shells = new Lru<string, KeptShell>(SHELLS_KEPT);

  constructor(parts: RenderingParts) {
    this.#parts = parts;
    this.backlog = new Backlog(parts);
    this.subRequests = new SubRequests(parts);
    this.#browser = new Browser(parts.browser, parts.settings.render === "always");
    this.#renditions = new Renditions(parts, this.#browser, this.subRequests, this.backlog);
    this.#room = new WaitingRoom(parts.frontier, parts.settings.concurrency);
  }

  get isOn(): boolean {
    return this.#parts.settings.render !== "never" && !this.#browser.missing;
  }

  get tally(): RenderTally {
    const { tally } = this.#renditions;
    const { withheld } = this.subRequests.posts;
    const advice = tally.unrendered > 0 ? this.#browser.missing : undefined;
    return { ...tally, advice, withheldPosts: withheld.count > 0 ? withheld : undefined };
  }

  /** See `Policy`. */
  hold(queue: OriginQueue): Pool | undefined {
    return this.#room.hold(queue, () => this.#isLikely(queue, queue.urls.best!));
  }

  /** Whether a taken entry may be fetched now. If not, it goes back to its queue when the browser has caught up. */
  admits(queue: OriginQueue, entry: CrawlUrl): boolean {
    if (!this.#isLikely(queue, entry)) return true;
    const { isFull } = this.#room;
    if (isFull) this.#room.setAside(entry);
    else this.#room.enter(entry);
    return !isFull;
  }

  release(entry: CrawlUrl): void {
    this.#room.leave(entry);
  }

  stop(): void {
    this.#browser.stop();
  }

  /** Whether a page is wanted whole even if it has not changed, since what its scripts make of it may have. */
  needsBody(entry: CrawlUrl): boolean {
    const { previous, flags } = entry;
    if (!this.isOn || previous?.type !== "html") return false;
    if (previous.rendered !== undefined || this.#isForced(entry)) return true;
    return (flags & LinkFlag.Shell) !== 0 && !isLeftAlone(this.#hostOf(entry), entry.url);
  }

  shellFor({ url }: CrawlUrl): KeptShell | undefined {
    return this.isOn && isHashRoute(url) ? this.#shells.get(withoutRoute(url)) : undefined;
  }

  /** Keeps a response that has just been archived, if hash routes will need it. */
  keepShell({ response, parsed, shell }: Answered, record: ArchivedPayload): void {
    const { url, body } = response;
    if (shell || !(body instanceof Uint8Array) || body.length > LARGEST_SHELL) return;
    if (parsed.links.some((link) => isHashRoute(link.url) && withoutRoute(link.url) === url))
      this.#shells.set(url, { response, record, id: parsed.capture.id });
  }

  /** Takes a response as it was sent, and gives it back as it is to be recorded. */
  refine(answer: Answered): Answered | Promise<Answered | Failed> {
    const { entry, response, parsed } = answer;
    const isPage =
      response.status === 200 &&
      parsed.type === "html" &&
      entry.flags & ~(LinkFlag.Embed | LinkFlag.Script | LinkFlag.Redirect | LinkFlag.Shell | LinkFlag.Outside);
    if (!isPage || entry.flags & LinkFlag.Sitemap) return answer;
    const isForced = this.#isForced(entry) || entry.previous?.rendered !== undefined;
    if (!parsed.shell && !isForced) return answer;
    if (!this.isOn) return this.#renditions.withoutBrowser(answer);
    const sample = isForced ? undefined : new Sample(this.#hostOf(entry), entry.url, parsed);
    const wasOpen = !sample?.isDiscouraging;
    const passedOver = { ...answer, unrendered: "others of its pattern gained nothing" };
    if (sample?.passesOver()) return passedOver;
    this.#room.enter(entry);
    // The sample may come in while the page waits.
    return this.#browser.inTurn(async () =>
      wasOpen && sample?.passesOver() ? passedOver : this.#renditions.make(answer, sample),
    );
  }

  #hostOf({ origin }: CrawlUrl): Host {
    return this.#parts.frontier.hosts.queueOf(origin)!.host;
  }

  #isForced({ url }: CrawlUrl): boolean {
    return this.#parts.settings.render === "always" || isHashRoute(url);
  }

  #isLikely({ host }: OriginQueue, entry: CrawlUrl): boolean {
    if (!this.isOn || entry.auxiliary || !(entry.flags & ~(LinkFlag.Embed | LinkFlag.Outside))) return false;
    return this.#isForced(entry) || isRendering(host, entry.url);
  }
}
