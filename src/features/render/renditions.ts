import { asBuffer } from "../../content/http/byte-source.js";
import { toUtf8 } from "../../content/text/charset.js";
import type { RunContext } from "../../core/context.js";
import type { Failed, Fetched } from "../../core/outcome.js";
import { withDocument } from "../../core/outcome.js";
import { decodedBody } from "../../core/parse/read-body.js";
import { type FetchFailure, failure, unlessUnreadable } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import type { Link } from "../../model/links.js";
import { LinkFlag } from "../../model/links.js";
import type { Rendered, Steps } from "../../model/renderer.js";
import { pageUrl, urlKey } from "../../url/key.js";
import { additionTo, looksWhole } from "./addition.js";
import type { Backlog } from "./backlog.js";
import type { Browser } from "./browser.js";
import type { RenderSettings, RenderTally } from "./index.js";
import type { Sample } from "./sampling.js";
import { Scripts } from "./scripts.js";
import { Loads, type SubRequests } from "./sub-requests.js";
import { UnpressedPages } from "./unpressed.js";

/** Runs a page in the browser, and makes what comes back its document if that has gained anything. */
export class Renditions {
  /** See `RenderTally`. */
  readonly tally = { rendered: 0, failed: 0, unrendered: 0 };
  readonly unpressed = new UnpressedPages();
  readonly scripts: Scripts;
  /** By selector of the user's, the pages on which it has matched. */
  readonly matches: Record<string, number> = {};
  interactErrors: RenderTally["interactErrors"];
  readonly #steps: Omit<Steps, "onlyReads">;
  readonly #run: RunContext;
  readonly #browser: Browser;
  readonly #subRequests: SubRequests;
  readonly #backlog: Backlog;

  constructor(run: RunContext, settings: RenderSettings, browser: Browser, subRequests: SubRequests, backlog: Backlog) {
    this.#run = run;
    this.#browser = browser;
    this.#subRequests = subRequests;
    this.#backlog = backlog;
    this.scripts = new Scripts(run, subRequests);
    const { reveal, click, waitFor, screenshots: screenshot } = settings;
    this.#steps = { reveal, click, waitFor, screenshot, interact: run.plan.interact };
  }

  /** The answer with its rendered document, or as it was sent, or a failure if it is to be fetched again. */
  async make(fetched: Fetched, sample: Sample | undefined): Promise<Fetched | Failed> {
    const { settings, frontier, seen } = this.#run;
    const { entry, response, parsed: sent } = fetched;
    const giveUp = (fault: FetchFailure): Failed => ({
      kind: "failed",
      entry,
      response,
      shell: fetched.shell,
      failure: fault,
    });
    // A page that looks whole is only being tried, so an error is a miss and no more.
    const isTrial = sample?.sign === "possible" || sample?.sign === "faint";
    const isWhole = sample !== undefined && looksWhole(sent);
    const abandon = (cause: string): Fetched => {
      if (isTrial) sample.learn(false);
      return isTrial ? fetched : this.#asSent(fetched, cause);
    };
    const body = await decodedBody(response, LIMITS.parsedBytes).catch(unlessUnreadable);
    if (!body) return abandon("its body could not be decoded to the end");
    const loads = new Loads(entry, frontier.hosts.queueOf(entry.origin)!.endpoint);
    const result = await this.#browser.render({
      url: entry.url,
      response: { headers: response.headers, body },
      load: (request) => (request.kind === "script" ? this.scripts : this.#subRequests).load(request, loads),
      steps: { ...this.#steps, onlyReads: (request, pressed) => this.#subRequests.onlyReads(request, pressed) },
      isPrivate: loads.endpoint?.isPrivate,
      timeoutMs: 1000 * settings.timeout,
    });
    if (!result) return this.withoutBrowser(fetched);
    if (loads.isCutShort || (result.kind === "failure" && result.reason === "cancelled"))
      return giveUp(failure("cancelled", "rendering was cancelled"));
    if (result.kind === "failure") return abandon(result.message);
    if (wantsReload(result, entry.key) && !entry.forgiven && !fetched.shell)
      return giveUp({ ...failure("bad-response", "the page reloads itself"), freeRetry: true });
    const [missed] = [...loads.missed, ...loads.lost];
    if (loads.missed.size > 0 && !isTrial && entry.attempts < settings.retries)
      return giveUp(failure("server-error", `${missed}, which the page needs, did not answer`, true));
    const document = { html: result.html, loaded: Buffer.concat(loads.records), screenshot: result.screenshot };
    const page = await withDocument(this.#run, fetched, document, destinationsOf(result, entry.key));
    if (page.kind === "failure") return abandon(page.message);
    const rendered = page.parsed;
    if (sent.shell === "empty" && loads.statuses.includes(401) && loads.statuses.every((status) => status >= 300))
      page.wasDenied = true;
    if (!entry.auxiliary) this.#count(entry.url, result);

    const addition = additionTo(sent, rendered, entry.origin);
    // A list of related pages is no reason to render a whole site, if other links lead to them as well.
    const hasLinks = addition.links.some((key) => !(isWhole && seen.get(key)));
    const telling = isWhole ? addition.links : addition.links.filter((key) => !seen.get(key));
    const hasMore = addition.hasText || hasLinks;
    // Additions too small to count are not remembered, or they would make the sample forget those that do.
    const isRepeat =
      (hasMore || result.hasRevealed === true) &&
      sent.shell !== "empty" &&
      sample?.repeats(toUtf8(body, sent.charset!), asBuffer(result.html), telling) === true;
    // A sparse page keeps a date picker or a menu that it has gained, but that is no reason to render the next one.
    const gained = result.hasRevealed === true || (hasMore && !(isWhole && isRepeat));
    // A page that stays empty for want of a POST says nothing against its pattern once that POST is allowed.
    const isStarved =
      !gained &&
      (sent.shell === "empty" ? loads.hasWithheldPost : sample?.sign === "folded" && result.unpressed !== undefined);
    if (!isStarved && !page.wasDenied && sample?.learn(gained && !isRepeat))
      this.#backlog.noteMisjudged(entry.origin, entry.url);
    frontier.hosts.touch(frontier.hosts.queueOf(entry.origin)!.host);
    const asItWas = result.unpressed ? { ...fetched, parsed: { ...sent, note: sent.note ?? result.note } } : fetched;
    if (page.wasDenied && !gained) return { ...asItWas, wasDenied: true };
    if (isTrial && !gained) return asItWas;
    if (missed && (!gained || entry.previous?.rendered)) return this.#asSent(fetched, `${missed} did not answer`);
    if (!gained && sample)
      return loads.refused && sent.shell === "empty" ? this.#asSent(fetched, `it needs ${loads.refused}`) : asItWas;
    if (!entry.auxiliary) this.tally.rendered++;
    rendered.note = result.note ?? (missed && `${missed} did not answer`) ?? rendered.note;
    return page;
  }

  withoutBrowser(fetched: Fetched, wasWanted = true): Fetched {
    const { entry, parsed } = fetched;
    const isFolded = this.#steps.reveal && parsed.control === "sure";
    if (!entry.auxiliary && (isFolded || !looksWhole(parsed))) {
      this.#backlog.noteOwed();
      if (looksWhole(parsed)) this.unpressed.note(entry.url, "no-browser");
      else this.tally.unrendered++;
    }
    return wasWanted ? { ...fetched, unrendered: "there was no browser" } : fetched;
  }

  #count(url: string, { unpressed, matched = [], interactError }: Rendered): void {
    const { click, waitFor } = this.#steps;
    this.unpressed.note(url, unpressed);
    for (const selector of waitFor ? [...click, waitFor] : click)
      this.matches[selector] = (this.matches[selector] ?? 0) + Number(matched.includes(selector));
    if (interactError === undefined) return;
    this.interactErrors ??= { pages: 0, first: `${url}: ${interactError}` };
    this.interactErrors.pages++;
  }

  #asSent(fetched: Fetched, cause: string): Fetched {
    if (!fetched.entry.auxiliary) this.tally.failed++;
    return { ...fetched, parsed: { ...fetched.parsed, note: `not rendered: ${cause}` }, unrendered: cause };
  }
}

const MAX_ROUTES = 1000;

function linkTo(address: string): Link[] {
  const parsed = URL.parse(address);
  const url = parsed && pageUrl(parsed);
  return url ? [{ url, key: urlKey(url), flags: LinkFlag.Link }] : [];
}

/** Where a page's scripts tried to go, and its hash routes, as links. */
function destinationsOf({ navigations, hashRoutes }: Rendered, ownKey: string): Link[] {
  const addresses = [...navigations.map(({ url }) => url), ...hashRoutes.slice(0, MAX_ROUTES)];
  return addresses.flatMap(linkTo).filter(({ key }) => key !== ownKey);
}

/** Whether the page asked to be loaded again, as one does that has just set a cookie. */
function wantsReload({ navigations }: Rendered, ownKey: string): boolean {
  return navigations.some(({ kind, url }) => kind === "leave" && linkTo(url)[0]?.key === ownKey);
}
