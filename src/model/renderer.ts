import type { Page } from "playwright-core";
import type { StorageItem } from "./credentials.js";
import type { HeaderField } from "./settings.js";

export type ResourceKind = "frame" | "script" | "style" | "data" | "image" | "font" | "media";

/** A request that a page makes. Apart from `asker`, `kind` and `signal`, it is a `FetchRequest`. */
export interface SubRequest {
  /** http or https, without a fragment. */
  url: string;
  method: string;
  /** Accept, Referer, Origin and the application's own. Never Cookie or User-Agent. */
  headers: HeaderField[];
  body?: Uint8Array;
  /** Another site is asking, so the crawl's cookies and credentials must stay out of it. */
  anonymous: boolean;
  /** The origin of the frame that asks, unless it hides that. */
  asker?: string;
  kind: ResourceKind;
  /** Aborted when the page is over. */
  signal: AbortSignal;
}

export interface Resource {
  status: number;
  /** By lower-case name. */
  headers: ReadonlyMap<string, string[]>;
  /** Without its Content-Encoding. */
  body: Uint8Array;
  /** As in `FetchResponse`. */
  sentCredentials?: boolean;
}

/**
 * Makes one request and follows no redirect. Undefined, for a refusal or a failure, is a network error to the page.
 * If it rejects, so does the rendering.
 */
export type Load = (request: SubRequest) => Promise<Resource | undefined>;

export interface ScriptCookie {
  name: string;
  value: string;
  /** With a leading dot if it is good for subdomains. */
  domain: string;
  path: string;
  secure: boolean;
}

/** The crawl's cookie jar as `document.cookie` sees it: HttpOnly cookies can be neither read nor replaced. */
export interface ScriptCookies {
  visibleAt(url: string): ScriptCookie[];
  /** `line` has the syntax of Set-Cookie. */
  setByScript(url: string, line: string): void;
  /** By origin, the part of a session that its pages keep in web storage. */
  readonly storage?: Map<string, readonly StorageItem[]>;
}

/** A program's own steps on a page, before it is read. */
export type Interact = (page: Page) => unknown;

/** What the crawler has pressed of its own accord: a button of a consent dialog, or a control that may reveal more. */
export type Pressed = "consent" | "sure" | "unsure";

/** What is done on a page once it has loaded. */
export interface Steps {
  /** Presses the controls that reveal more. */
  reveal: boolean;
  /** CSS selectors. */
  click: readonly string[];
  waitFor: string | undefined;
  interact: Interact | undefined;
  screenshot: boolean;
  /** Whether a request or a navigation that follows such a press only reads. */
  onlyReads(request: Pick<SubRequest, "url" | "method" | "headers" | "body">, pressed: Pressed): boolean;
}

export interface RenderRequest {
  /** It may end in a hash route. */
  url: string;
  /** The response already fetched for this URL. */
  response: Pick<Resource, "headers" | "body">;
  load: Load;
  /** The page came from a private address, so what it loads is not shared with those that did not. */
  isPrivate?: boolean;
  steps?: Steps;
  /** Counts from when the page has its turn in the browser, and anew from each press or scroll that is worth it. */
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface Navigation {
  url: string;
  /** `leave` would have replaced the page and `open` made a window; neither happened. `history` changed only the address. */
  kind: "leave" | "open" | "history";
}

export interface Rendered {
  kind: "rendered";
  /** One document in UTF-8. Its links resolve rightly against the URL that was asked for. */
  html: Uint8Array;
  navigations: Navigation[];
  /** Whole URLs with a `#/` or `#!` fragment, from links and navigations. */
  hashRoutes: string[];
  /** Why the document may be incomplete. */
  note?: string;
  /** In PNG. */
  screenshot?: Uint8Array;
  /** A press has brought text or links. */
  hasRevealed?: boolean;
  /** Why a control that may reveal more was left: it submits or its request was refused, or the page had had its share. */
  unpressed?: "acts" | "bounds";
  /** The selectors of `click` and `waitFor` that have matched. */
  matched?: string[];
  /** What `interact` threw. */
  interactError?: string;
}

export interface RenderFailure {
  kind: "failure";
  reason: "timeout" | "crashed" | "too-large" | "cancelled";
  message: string;
}

export type RenderResult = Rendered | RenderFailure;

/** Runs pages in a browser that has no network but each request's `load`. */
export interface Renderer {
  /** Pages rendered at once. Further calls wait their turn. */
  readonly capacity: number;
  /** Starts the browser ahead of the first page. Rejects if it cannot be started. */
  start(): Promise<void>;
  /** Rejects only if the browser cannot be started, or if `load` rejects. */
  render(request: RenderRequest): Promise<RenderResult>;
  /** Cancels what is under way, ends the browser and removes its files. */
  close(): Promise<void>;
}

/** Whether a URL's fragment is a route (`#/a`, `#!a`) or an application's state (`#?a=1`, `#a=1`), and no place in a page. */
export function isHashRoute(url: string): boolean {
  return url.includes("#") && /^[^#]*#(?:[/!?]|[\w.-]+=)/.test(url);
}
