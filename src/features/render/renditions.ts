import type { Version } from "../../content/diff/compare.js";
import { asBuffer } from "../../content/http/byte-source.js";
import { toUtf8 } from "../../content/text/charset.js";
import type { Frontier } from "../../core/frontier/frontier.js";
import type { Answered, Failed } from "../../core/outcome.js";
import type { ParsedPage } from "../../core/parse/parser.js";
import type { ParserPool } from "../../core/parse/parser-pool.js";
import { decodedBody } from "../../core/parse/read-body.js";
import type { SeenSet } from "../../core/seen-set.js";
import { type FetchFailure, type FetchResponse, failure, unlessUnreadable } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { documentOf, type VisitRecord } from "../../model/records.js";
import type { Rendered } from "../../model/renderer.js";
import type { Settings } from "../../model/settings.js";
import type { Focus } from "../topic/feature.js";
import { additionTo } from "./addition.js";
import type { Backlog } from "./backlog.js";
import type { Browser } from "./browser.js";
import { destinationsOf, wantsReload } from "./destinations.js";
import type { Sample } from "./sampling.js";
import { Loads, type SubRequests } from "./sub-requests.js";

export interface RenditionParts {
  settings: Settings;
  frontier: Frontier;
  seen: SeenSet;
  parsers: ParserPool;
  focus: Focus;
  reread(url: string, visit: VisitRecord): Promise<Version>;
}

/** Runs a page in the browser, and makes what comes back its document if that has gained anything. */
export class Renditions {
  /** See `RenderTally`. */
  readonly tally = { rendered: 0, failed: 0, unrendered: 0 };
  readonly #parts: RenditionParts;
  readonly #browser: Browser;
  readonly #subRequests: SubRequests;
  readonly #backlog: Backlog;

  constructor(parts: RenditionParts, browser: Browser, subRequests: SubRequests, backlog: Backlog) {
    this.#parts = parts;
    this.#browser = browser;
    this.#subRequests = subRequests;
    this.#backlog = backlog;
  }

  /** The answer with its rendered document, or as it was sent, or a failure if it is to be fetched again. */
  async make(answer: Answered, sample: Sample | undefined): Promise<Answered | Failed> {
    const { settings, frontier, seen } = this.#parts;
    const { entry, response, parsed: sent } = answer;
    const giveUp = (fault: FetchFailure): Failed => ({
      kind: "failed",
      entry,
      response,
      shell: answer.shell,
      failure: fault,
    });
    // A page that looks whole is only being tried, so an error is a miss and no more.
    const isTrial = sample !== undefined && sent.shell === "possible";
    const abandon = (cause: string): Answered => {
      if (isTrial) sample.learn(false);
      return isTrial ? answer : this.#asSent(answer, cause);
    };
    const body = await decodedBody(response, LIMITS.parsedBytes).catch(unlessUnreadable);
    if (!body) return abandon("its body could not be decoded to the end");
    const loads = new Loads(entry, frontier.hosts.queueOf(entry.origin)!.place);
    const result = await this.#browser.render({
      url: entry.url,
      response: { headers: response.headers, body },
      load: (request) => this.#subRequests.load(request, loads),
      isPrivate: loads.place?.isPrivate,
      timeoutMs: 1000 * settings.timeout,
    });
    if (!result) return this.withoutBrowser(answer);
    if (loads.isCutShort || (result.kind === "failure" && result.reason === "cancelled"))
      return giveUp(failure("cancelled", "rendering was cancelled"));
    if (result.kind === "failure") return abandon(result.message);
    if (wantsReload(result, entry.key) && !entry.forgiven && !answer.shell)
      return giveUp({ ...failure("bad-response", "the page reloads itself"), freeRetry: true });
    const [missed] = [...loads.missed, ...loads.lost];
    if (loads.missed.size > 0 && !isTrial && entry.attempts < settings.retries)
      return giveUp(failure("server-error", `${missed}, which the page needs, did not answer`, true));
    const rendered = await this.#parse(answer, result);
    if (rendered.kind === "failure") return abandon(rendered.message);

    const addition = additionTo(sent, rendered, entry.origin);
    // A list of related pages is no reason to render a whole site, if other links lead to them as well.
    const hasLinks = addition.links.some((key) => !(isTrial && seen.get(key)));
    const isRepeat = isTrial && sample.repeats(toUtf8(body, sent.charset!), asBuffer(result.html), addition.links);
    const gained = (addition.hasText || hasLinks) && !isRepeat;
    // A page that stays empty for want of a POST says nothing against its pattern once that POST is allowed.
    const isStarved = loads.hasWithheldPost && sent.shell === "empty" && !gained;
    if (!isStarved && sample?.learn(gained)) this.#backlog.noteMisjudged(entry.origin, entry.url);
    frontier.hosts.touch(frontier.hosts.queueOf(entry.origin)!.host);
    if (isTrial && !gained) return answer;
    if (missed && (!gained || entry.previous?.rendered)) return this.#asSent(answer, `${missed} did not answer`);
    if (!gained && sample)
      return loads.refused && sent.shell === "empty" ? this.#asSent(answer, `it needs ${loads.refused}`) : answer;
    if (!entry.auxiliary) this.tally.rendered++;
    const { capture, mediaType, charset } = sent;
    const note = result.note ?? (missed && `${missed} did not answer`) ?? rendered.note ?? sent.note;
    // Against a version that was never rendered, only what the server sent can have changed.
    const difference = entry.previous?.rendered ? rendered.difference : sent.difference;
    return {
      ...answer,
      parsed: { ...rendered, capture, mediaType, charset, note, difference, shell: undefined },
      rendition: { html: result.html, digest: rendered.capture.digest, loaded: Buffer.concat(loads.records) },
    };
  }

  withoutBrowser(answer: Answered): Answered {
    const { shell } = answer.parsed;
    if (shell && shell !== "possible" && !answer.entry.auxiliary && this.tally.unrendered++ === 0)
      this.#backlog.noteOwed();
    return this.#parts.settings.render === "never" ? answer : { ...answer, unrendered: "there was no browser" };
  }

  async #parse({ entry, response, parsed }: Answered, result: Rendered): Promise<ParsedPage | FetchFailure> {
    const { parsers, focus, reread } = this.#parts;
    const headers = new Map(response.headers).set("content-type", ["text/html; charset=utf-8"]);
    headers.delete("content-encoding");
    const document: FetchResponse = { ...response, url: entry.url, headers, body: result.html };
    return parsers.parse({
      response: document,
      flags: entry.flags,
      terms: focus.terms,
      previous: entry.previous?.rendered && (await reread(entry.url, documentOf(entry.previous))),
      // The browser drops `noscript`, and a script may take out what the server said.
      inherited: { links: [...parsed.links, ...destinationsOf(result, entry.key)], directives: parsed.directives },
    });
  }

  #asSent(answer: Answered, cause: string): Answered {
    if (!answer.entry.auxiliary) this.tally.failed++;
    return { ...answer, parsed: { ...answer.parsed, note: `not rendered: ${cause}` }, unrendered: cause };
  }
}
