import type { Browser, BrowserContext, CDPSession } from "playwright-core";
import { BOUNDS } from "./bounds.js";
import { type Look, OBSERVER, TIMER_WATCH } from "./page-scripts.js";
import type { PausedRequest } from "./requests.js";

const WORLD = "dragline";
/** Tall, so that fewer scrolls reach the end. */
const VIEWPORT = { width: 1280, height: 1600 };

/** Hears of what the page in a tab does. */
export interface Occupant {
  onRequest(paused: PausedRequest): void;
  onWindowOpen(url: string): void;
  onCrash(): void;
}

/**
 * A page in a browser context of its own. Requests are intercepted through the DevTools protocol, since playwright's
 * routes skip redirect hops, answer preflights themselves and add CORS headers that the server never sent.
 */
export class Tab {
  readonly origin: string;
  readonly session: CDPSession;
  readonly frameId: string;
  /** Requests whose end the page has not yet seen. */
  readonly unfinished = new Set<string>();
  occupant: Occupant | undefined;
  pages = 0;
  crashed = false;
  readonly #context: BrowserContext;
  #onCommit: (() => void) | undefined;

  static async open(browser: Browser, origin: string, userAgent: string): Promise<Tab> {
    const context = await browser.newContext({
      userAgent,
      viewport: VIEWPORT,
      serviceWorkers: "block",
      acceptDownloads: false,
      reducedMotion: "reduce",
    });
    const page = await context.newPage();
    const session = await context.newCDPSession(page);
    const { frameTree } = await session.send("Page.getFrameTree");
    const tab = new Tab(origin, context, session, frameTree.frame.id);
    page.on("crash", () => tab.#onCrash()).on("close", () => tab.#onCrash());
    // Left to playwright, a dialog that closes with its page is an unhandled rejection.
    page.on("dialog", (dialog) => dialog.accept().catch(() => {}));
    await Promise.all([
      session.send("Page.enable"),
      session.send("Network.enable", { maxTotalBufferSize: 0, maxResourceBufferSize: 0 }),
      session.send("Fetch.enable"),
      session.send("Page.addScriptToEvaluateOnNewDocument", { source: TIMER_WATCH }),
      session.send("Page.addScriptToEvaluateOnNewDocument", { source: OBSERVER, worldName: WORLD }),
    ]);
    return tab;
  }

  private constructor(origin: string, context: BrowserContext, session: CDPSession, frameId: string) {
    this.origin = origin;
    this.#context = context;
    this.session = session;
    this.frameId = frameId;
    session.on("Fetch.requestPaused", (paused) => {
      if (this.occupant) this.occupant.onRequest(paused);
      else this.refuse(paused);
    });
    session.on("Page.windowOpen", ({ url }) => this.occupant?.onWindowOpen(url));
    session.on("Page.frameNavigated", ({ frame }) => frame.id === frameId && this.#onCommit?.());
    session.on("Network.requestWillBeSent", ({ requestId, loaderId }) => loaderId && this.unfinished.add(requestId));
    session.on("Network.loadingFinished", ({ requestId }) => this.unfinished.delete(requestId));
    session.on("Network.loadingFailed", ({ requestId }) => this.unfinished.delete(requestId));
  }

  /** An aborted navigation, unlike a failed one, leaves the document in its place. */
  refuse({ requestId, resourceType }: PausedRequest): void {
    const errorReason = resourceType === "Document" ? "Aborted" : "BlockedByClient";
    this.session.send("Fetch.failRequest", { requestId, errorReason }).catch(() => {});
  }

  async go(url: string): Promise<void> {
    this.pages++;
    this.unfinished.clear();
    const committed = this.#nextCommit();
    const { errorText } = await this.session.send("Page.navigate", { url });
    if (errorText) throw new Error(`the browser would not open the page (${errorText})`);
    await committed;
  }

  /** The page first, and then those of its frames that respond. */
  async look(): Promise<[Look, ...Look[]]> {
    const page = await this.#observe<Look>("look");
    if (!page.hasFrames) return [page];
    const trees = [(await this.session.send("Page.getFrameTree")).frameTree];
    for (const { childFrames = [] } of trees) trees.push(...childFrames);
    const looks = trees.slice(1, BOUNDS.frames + 1).map(({ frame }) => this.#observe<Look>("look", frame.id));
    return [page, ...(await Promise.allSettled(looks)).flatMap((look) => ("value" in look ? look.value : []))];
  }

  /** Goes one screen down, and tells whether anything moved. */
  scroll(): Promise<boolean> {
    return this.#observe("scroll");
  }

  /** Ends the page and removes what it stored, so that the next does not depend on it. */
  async clear(): Promise<void> {
    const committed = this.#nextCommit();
    // The response may be lost with the document that gives it.
    this.#observe("leave").catch(() => {});
    await committed;
    await Promise.all([
      this.#observe("forget"),
      this.session.send("Network.clearBrowserCookies"),
      this.session.send("Storage.clearDataForOrigin", { origin: this.origin, storageTypes: "local_storage,indexeddb" }),
    ]);
  }

  close(): Promise<void> {
    return this.#context.close();
  }

  #nextCommit(): Promise<void> {
    return new Promise((resolve) => {
      this.#onCommit = resolve;
    });
  }

  async #observe<Value>(method: string, frameId = this.frameId): Promise<Value> {
    const world = await this.session.send("Page.createIsolatedWorld", { frameId, worldName: WORLD });
    const { result, exceptionDetails } = await this.session.send("Runtime.evaluate", {
      expression: `observer.${method}()`,
      contextId: world.executionContextId,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(`the page could not be read (${result.description?.split("\n", 1)[0]})`);
    return result.value;
  }

  #onCrash(): void {
    this.crashed = true;
    this.occupant?.onCrash();
  }
}
