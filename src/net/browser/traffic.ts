import { setMaxListeners } from "node:events";
import { asBuffer } from "../../content/http/byte-source.js";
import { mediaTypeOf } from "../../content/http/media-type.js";
import { detectCharset } from "../../content/text/charset.js";
import type {
  Navigation,
  Pressed,
  RenderRequest,
  Resource,
  ResourceKind,
  ScriptCookies,
  Steps,
} from "../../model/renderer.js";
import { formatSize } from "../../model/units.js";
import { withoutRoute } from "../../url/key.js";
import { BOUNDS } from "./bounds.js";
import type { ResourceCache } from "./cache.js";
import { CookieMirror } from "./cookie-mirror.js";
import { ROUTE } from "./flatten.js";
import {
  headersForBrowser,
  isOnSite,
  isWebUrl,
  originHeaderOf,
  type PageRequest,
  type PausedRequest,
  pageRequestOf,
  showsSecrets,
} from "./requests.js";
import type { Occupant, Tab } from "./tab.js";

export interface TrafficOptions {
  cache: ResourceCache;
  cookies: ScriptCookies;
  assets: boolean;
}

/** An error of the caller's `load`, which is passed back to the caller. */
export class LoadError extends Error {}

/** Frames inherit it. It leaves out windows, dialogs, downloads and the handlers of other schemes. */
const SANDBOX = "sandbox allow-scripts allow-same-origin allow-forms";
const ASSETS = new Set<ResourceKind>(["image", "font", "media"]);
/** Stands in for images, as pages remove or replace those that fail. */
const BLANK_IMAGE: Resource = {
  status: 200,
  headers: new Map([["content-type", ["image/svg+xml"]]]),
  body: Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>'),
};
/** A path that is asked for more often than this is being polled. */
const RESPONSES_WITH_NEWS = 3;

/** The page with the type and charset that the crawler read in it. Its status is not a script's business. */
function asDocument({ headers, body }: RenderRequest["response"]): Resource {
  const { essence, charset: declared } = mediaTypeOf(headers.get("content-type") ?? [], body, false);
  const isXml = essence === "application/xhtml+xml";
  const charset = detectCharset(body, { declared, syntax: isXml ? "xml" : "html" });
  const given = new Map(headers)
    .set("content-type", [`${isXml ? essence : "text/html"}; charset=${charset}`])
    .set("content-security-policy", [...(headers.get("content-security-policy") ?? []), SANDBOX]);
  return { status: 200, headers: given, body };
}

/** What has come of a press so far. */
export interface Effects {
  /** Something that it asked of the page's own site was not sent, or did not come. */
  wasRefused: boolean;
  /** It has changed the address to another path or route. */
  hasLeft: boolean;
}

/** A page's address without its query, and without a fragment that is no route. */
function placeOf(address: string): string {
  const { pathname, hash } = new URL(address);
  return pathname + (ROUTE.test(hash) ? hash.replace(/^#[!/]*/, "#").replace(/^#$/, "") : "");
}

/** Answers the requests of one page, within its bounds, and notes where it tried to go. */
export class Traffic implements Occupant {
  readonly cookies: CookieMirror;
  readonly navigations = new Map<string, Navigation>();
  responses = 0;
  /** When a response last came that was not one more round of polling. */
  lastNewsAt = 0;
  note: string | undefined;
  readonly #tab: Tab;
  readonly #request: RenderRequest;
  readonly #options: TrafficOptions;
  readonly #ending: AbortController;
  readonly #responsesByPath = new Map<string, number>();
  readonly #pending = new Set<PausedRequest>();
  #press: { pressed: Pressed; effects: Effects } | undefined;
  #address: string;
  #opened = false;
  #requests = 0;
  #bytes = 0;

  constructor(tab: Tab, request: RenderRequest, options: TrafficOptions, ending: AbortController) {
    this.#tab = tab;
    this.#request = request;
    this.#options = options;
    this.#ending = ending;
    this.#address = request.url;
    this.cookies = new CookieMirror(tab.session, options.cookies, request.url);
    setMaxListeners(0, ending.signal);
  }

  /** Requests that are being answered, since the latest press. */
  get pending(): number {
    return this.#pending.size;
  }

  /**
   * All that the page does from now on counts as the effect of a press, since a script may put that off. `pressed` is
   * undefined for the user's own, which the usual rules suffice for.
   */
  beginPress(pressed: Pressed | undefined): Effects {
    const effects = { wasRefused: false, hasLeft: false };
    this.#press = pressed && { pressed, effects };
    // A tab may switch the language or the currency, which must not hold for the rest of the crawl.
    this.cookies.isReadOnly = pressed === "sure" || pressed === "unsure";
    this.#responsesByPath.clear();
    this.#pending.clear();
    this.#tab.unfinished.clear();
    return effects;
  }

  onRequest(paused: PausedRequest): void {
    this.#pending.add(paused);
    const effects = this.#press?.effects;
    this.#respond(paused)
      .then((resource) => {
        if (resource) return this.#give(paused, resource);
        // What a press tells other sites is mostly counting, and has no bearing on what it shows.
        if (effects && /^(XHR|Fetch)$/.test(paused.resourceType) && isOnSite(paused.request.url, this.#tab.origin))
          effects.wasRefused = true;
        return this.#tab.refuse(paused);
      })
      .catch(() => this.#tab.refuse(paused))
      .finally(() => this.#pending.delete(paused));
  }

  onWindowOpen(url: string): void {
    this.onNavigation({ url, kind: "open" });
  }

  onNavigation({ url, kind }: Navigation): void {
    if (!isWebUrl(url)) return;
    const isElsewhere = placeOf(url) !== placeOf(this.#address);
    if (kind === "history") this.#address = url;
    if (kind === "history" && url === this.#request.url) return;
    if (this.#press && this.#press.pressed !== "consent") {
      // What the page shows under another query is kept with it, and a reload would only undo the press.
      if (kind === "history" ? !isElsewhere : withoutRoute(url) === withoutRoute(this.#request.url)) return;
      this.#press.effects.hasLeft ||= kind === "history";
    }
    if (!this.#mayFollow({ url, method: "GET", headers: [] })) this.#press!.effects.wasRefused = true;
    else if (this.navigations.size < BOUNDS.navigations) this.navigations.set(kind + url, { url, kind });
  }

  #mayFollow(request: Parameters<Steps["onlyReads"]>[0]): boolean {
    return !this.#press || this.#request.steps!.onlyReads(request, this.#press.pressed);
  }

  onCrash(): void {
    this.#ending.abort(new Error("the page crashed or ran out of memory"));
  }

  async #respond(paused: PausedRequest): Promise<Resource | undefined> {
    if (paused.resourceType === "Document" && paused.frameId === this.#tab.frameId) return this.#navigate(paused);
    const asked = pageRequestOf(paused, this.#tab);
    if (!asked) return undefined;
    if (ASSETS.has(asked.kind) && !this.#options.assets) return asked.kind === "image" ? BLANK_IMAGE : undefined;
    if (!this.#mayFollow(asked)) return undefined;
    if (++this.#requests > BOUNDS.requests) return this.#cutOff(`made more than ${BOUNDS.requests} requests`);

    const isShared = asked.kind !== "data" && asked.kind !== "frame";
    const key = `${this.#request.isPrivate} ${asked.anonymous} ${originHeaderOf(asked)} ${asked.url}`;
    const resource = await (isShared ? this.#options.cache.get(key, () => this.#load(asked)) : this.#load(asked));
    this.#countResponse(asked.url);
    this.#bytes += resource?.body.length ?? 0;
    if (this.#bytes > BOUNDS.loadedBytes) return this.#cutOff(`loaded more than ${formatSize(BOUNDS.loadedBytes)}`);
    // An error page in a frame would become part of the page's text.
    return asked.kind === "frame" && resource && resource.status >= 400 ? undefined : resource;
  }

  /** Only the first navigation is ours. The observer stops most others before they come this far. */
  #navigate({ request: { url, method } }: PausedRequest): Resource | undefined {
    if (this.#opened) return void (method === "GET" && this.onNavigation({ url, kind: "leave" }));
    this.#opened = true;
    return asDocument(this.#request.response);
  }

  async #load(asked: PageRequest): Promise<Resource | undefined> {
    const { signal } = this.#ending;
    if (!asked.anonymous) await this.cookies.sync();
    if (signal.aborted || this.#bytes > BOUNDS.loadedBytes) return undefined;
    let resource: Resource | undefined;
    try {
      resource = await this.#request.load({ ...asked, signal });
    } catch (cause) {
      this.#ending.abort(new LoadError("a request could not be made", { cause }));
    }
    if (asked.anonymous || !resource || signal.aborted) return resource;
    if (showsSecrets(asked, resource))
      return asked.method === "POST" ? undefined : this.#load({ ...asked, anonymous: true });
    await this.cookies.sync();
    return resource;
  }

  async #give({ requestId }: PausedRequest, { status, headers, body }: Resource): Promise<void> {
    await this.#tab.session.send("Fetch.fulfillRequest", {
      requestId,
      responseCode: status,
      // Without a phrase the browser refuses a status that it does not know.
      responsePhrase: status === 200 ? "OK" : "-",
      responseHeaders: headersForBrowser(headers).map(([name, value]) => ({ name, value })),
      body: asBuffer(body).toString("base64"),
    });
  }

  #countResponse(url: string): void {
    this.responses++;
    const path = url.split("?", 1)[0]!;
    const responses = (this.#responsesByPath.get(path) ?? 0) + 1;
    this.#responsesByPath.set(path, responses);
    if (responses <= RESPONSES_WITH_NEWS) this.lastNewsAt = performance.now();
  }

  #cutOff(what: string): undefined {
    this.note ??= `the page ${what}, and the rest were refused`;
  }
}
