import type { Entry } from "../../frontier/entry.js";
import type { Host, Lane, Pool } from "../../frontier/host.js";
import { type FetchFailure, type FetchResponse, failure, unlessUnreadable } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { Via } from "../../model/links.js";
import { Lru } from "../../model/lru.js";
import { type ArchivedPayload, documentOf, type VisitRecord } from "../../model/records.js";
import { isHashRoute, type Rendered } from "../../model/renderer.js";
import { asBuffer } from "../../parse/byte-source.js";
import { toUtf8 } from "../../parse/charset.js";
import type { Version } from "../../recrawl/compare.js";
import { withoutRoute } from "../../url/key.js";
import type { Analysts } from "../analysis/analysts.js";
import type { Analysis } from "../analysis/analyze.js";
import { decodedBody } from "../analysis/read-body.js";
import type { Focus } from "../focus.js";
import type { Answered, Failed, KeptShell } from "../outcome.js";
import { additionTo } from "./addition.js";
import { Backlog, type BacklogParts } from "./backlog.js";
import { Browser, type BrowserSource } from "./browser.js";
import { destinationsOf, wantsReload } from "./destinations.js";
import { isLeftAlone, isRendering, Sample } from "./sampling.js";
import { Loads, type SubRequestParts, SubRequests } from "./sub-requests.js";
import { WaitingRoom } from "./waiting-room.js";

export interface RenderingParts extends SubRequestParts, BacklogParts {
  browser: BrowserSource;
  analysts: Analysts;
  focus: Focus;
  reread(url: string, visit: VisitRecord): Promise<Version>;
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
}

const SHELLS_KEPT = 16;
const LARGEST_SHELL = 1 << 20;

/** Decides which pages go to the browser, and makes what comes back their document. */
export class Rendering {
  readonly backlog: Backlog;
  readonly subRequests: SubRequests;
  readonly #parts: RenderingParts;
  readonly #browser: Browser;
  readonly #room: WaitingRoom;
  readonly #tally = { rendered: 0, failed: 0, unrendered: 0 };
  /** By URL, the answers that hash routes are rendered from. */
  readonly #shells = new Lru<string, KeptShell>(SHELLS_KEPT);

  constructor(parts: RenderingParts) {
    this.#parts = parts;
    this.backlog = new Backlog(parts);
    this.subRequests = new SubRequests(parts);
    this.#browser = new Browser(parts.browser, parts.settings.render === "always");
    this.#room = new WaitingRoom(parts.frontier, parts.settings.concurrency);
  }

  get isOn(): boolean {
    return this.#parts.settings.render !== "never" && !this.#browser.missing;
  }

  get tally(): RenderTally {
    return { ...this.#tally, advice: this.#tally.unrendered > 0 ? this.#browser.missing : undefined };
  }

  /** See `Policy`. */
  hold(lane: Lane): Pool | undefined {
    return this.#room.hold(lane, () => this.#isLikely(lane, lane.queue.best!));
  }

  /** Whether a taken entry may be fetched now. If not, it goes back to its queue when the browser has caught up. */
  admits(lane: Lane, entry: Entry): boolean {
    if (!this.#isLikely(lane, entry)) return true;
    const { isFull } = this.#room;
    if (isFull) this.#room.setAside(entry);
    else this.#room.enter(entry);
    return !isFull;
  }

  release(entry: Entry): void {
    this.#room.leave(entry);
  }

  stop(): void {
    this.#browser.stop();
  }

  /** Whether a page is wanted whole even if it has not changed, since what its scripts make of it may have. */
  needsBody(entry: Entry): boolean {
    const { previous, ways } = entry;
    if (!this.isOn || previous?.type !== "html") return false;
    if (previous.rendered !== undefined || this.#isForced(entry)) return true;
    return (ways & Via.Shell) !== 0 && !isLeftAlone(this.#hostOf(entry), entry.url);
  }

  shellFor({ url }: Entry): KeptShell | undefined {
    return this.isOn && isHashRoute(url) ? this.#shells.get(withoutRoute(url)) : undefined;
  }

  /** Keeps an answer that has just been archived, if hash routes will need it. */
  keepShell({ response, analysis, shell }: Answered, record: ArchivedPayload): void {
    const { url, body } = response;
    if (shell || !(body instanceof Uint8Array) || body.length > LARGEST_SHELL) return;
    if (analysis.links.some((link) => isHashRoute(link.url) && withoutRoute(link.url) === url))
      this.#shells.set(url, { response, record, id: analysis.capture.id });
  }

  /** Takes an answer as it was sent, and gives it back as it is to be recorded. */
  refine(answer: Answered): Answered | Promise<Answered | Failed> {
    const { entry, response, analysis } = answer;
    const isPage =
      response.status === 200 &&
      analysis.type === "html" &&
      entry.ways & ~(Via.Embed | Via.Script | Via.Redirect | Via.Shell);
    if (!isPage || entry.ways & Via.Sitemap) return answer;
    const isForced = this.#isForced(entry) || entry.previous?.rendered !== undefined;
    if (!analysis.shell && !isForced) return answer;
    if (!this.isOn) return this.#withoutBrowser(answer);
    const sample = isForced ? undefined : new Sample(this.#hostOf(entry), entry.url, analysis);
    const wasOpen = !sample?.isDiscouraging;
    const passedOver = { ...answer, unrendered: "others of its pattern gained nothing" };
    if (sample?.passesOver()) return passedOver;
    this.#room.enter(entry);
    // The sample may come in while the page waits.
    return this.#browser.inTurn(async () =>
      wasOpen && sample?.passesOver() ? passedOver : this.#render(answer, sample),
    );
  }

  #hostOf({ origin }: Entry): Host {
    return this.#parts.frontier.hosts.laneOf(origin)!.host;
  }

  #isForced({ url }: Entry): boolean {
    return this.#parts.settings.render === "always" || isHashRoute(url);
  }

  #isLikely({ host }: Lane, entry: Entry): boolean {
    if (!this.isOn || entry.auxiliary || !(entry.ways & ~Via.Embed)) return false;
    return this.#isForced(entry) || isRendering(host, entry.url);
  }

  async #render(answer: Answered, sample: Sample | undefined): Promise<Answered | Failed> {
    const { settings, frontier, ledger } = this.#parts;
    const { entry, response, analysis: sent } = answer;
    const giveUp = (fault: FetchFailure): Failed => ({
      kind: "failed",
      entry,
      response,
      shell: answer.shell,
      failure: fault,
    });
    // A page that looks whole is only being tried, so a fault is a miss and no more.
    const isTrial = sample !== undefined && sent.shell === "possible";
    const abandon = (cause: string): Answered => {
      if (isTrial) sample.learn(false);
      return isTrial ? answer : this.#asSent(answer, cause);
    };
    const body = await decodedBody(response, LIMITS.parsedBytes).catch(unlessUnreadable);
    if (!body) return abandon("its body could not be decoded to the end");
    const loads = new Loads(entry.origin);
    const result = await this.#browser.render({
      url: entry.url,
      response: { headers: response.headers, body },
      load: (request) => this.subRequests.load(request, loads),
      timeoutMs: 1000 * settings.timeout,
    });
    if (!result) return this.#withoutBrowser(answer);
    if (loads.isCutShort || (result.kind === "failure" && result.reason === "cancelled"))
      return giveUp(failure("cancelled", "rendering was cancelled"));
    if (result.kind === "failure") return abandon(result.message);
    if (wantsReload(result, entry.key) && !entry.forgiven && !answer.shell)
      return giveUp({ ...failure("bad-response", "the page reloads itself"), freeRetry: true });
    const [missed] = loads.missed;
    if (missed && !isTrial && entry.attempts < settings.retries)
      return giveUp(failure("server-error", `${missed}, which the page needs, did not answer`, true));
    const rendered = await this.#analyze(answer, result);
    if (rendered.kind === "failure") return abandon(rendered.message);

    const addition = additionTo(sent, rendered, entry.origin);
    // A list of related pages is no reason to render a whole site, if other links lead to them as well.
    const hasLinks = addition.links.some((key) => !(isTrial && ledger.get(key)));
    const isRepeat = isTrial && sample.repeats(toUtf8(body, sent.charset!), asBuffer(result.html), addition.links);
    const gained = (addition.hasText || hasLinks) && !isRepeat;
    if (sample?.learn(gained)) this.backlog.noteMisjudged(entry.origin, entry.url);
    frontier.hosts.touch(this.#hostOf(entry));
    if (isTrial && !gained) return answer;
    if (missed && (!gained || entry.previous?.rendered)) return this.#asSent(answer, `${missed} did not answer`);
    if (!gained && sample)
      return loads.refused && sent.shell === "empty" ? this.#asSent(answer, `it needs ${loads.refused}`) : answer;
    if (!entry.auxiliary) this.#tally.rendered++;
    const { capture, mediaType, charset } = sent;
    const note = result.note ?? (missed && `${missed} did not answer`) ?? rendered.note ?? sent.note;
    // Against a version that was never rendered, only what the server sent can have changed.
    const difference = entry.previous?.rendered ? rendered.difference : sent.difference;
    return {
      ...answer,
      analysis: { ...rendered, capture, mediaType, charset, note, difference, shell: undefined },
      rendition: { html: result.html, digest: rendered.capture.digest, loaded: Buffer.concat(loads.records) },
    };
  }

  async #analyze({ entry, response, analysis }: Answered, result: Rendered): Promise<Analysis | FetchFailure> {
    const { analysts, focus, reread } = this.#parts;
    const headers = new Map(response.headers).set("content-type", ["text/html; charset=utf-8"]);
    headers.delete("content-encoding");
    const document: FetchResponse = { ...response, url: entry.url, headers, body: result.html };
    return analysts.analyze({
      response: document,
      ways: entry.ways,
      terms: focus.terms,
      previous: entry.previous?.rendered && (await reread(entry.url, documentOf(entry.previous))),
      // The browser drops `noscript`, and a script may take out what the server said.
      inherited: { links: [...analysis.links, ...destinationsOf(result, entry.key)], directives: analysis.directives },
    });
  }

  #withoutBrowser(answer: Answered): Answered {
    const { shell } = answer.analysis;
    if (shell && shell !== "possible" && !answer.entry.auxiliary && this.#tally.unrendered++ === 0)
      this.backlog.noteOwed();
    return this.#parts.settings.render === "never" ? answer : { ...answer, unrendered: "there was no browser" };
  }

  #asSent(answer: Answered, cause: string): Answered {
    if (!answer.entry.auxiliary) this.#tally.failed++;
    return { ...answer, analysis: { ...answer.analysis, note: `not rendered: ${cause}` }, unrendered: cause };
  }
}
