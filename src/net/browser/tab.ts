import type { Browser, CDPSession, Page } from "playwright-core";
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
  /** A program has had its page, and may have left listeners or routes on it. */
  wasLent = false;
  readonly #page: Page;
  #hasFrames = false;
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
    const tab = new Tab(origin, page, session, frameTree.frame.id);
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

  private constructor(origin: string, page: Page, session: CDPSession, frameId: string) {
    this.origin = origin;
    this.#page = page;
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
    const page = await this.observe<Look>("look");
    this.#hasFrames = page.hasFrames;
    const looks = (await this.frameIds()).slice(1).map((frameId) => this.observe<Look>("look", undefined, frameId));
    return [page, ...(await Promise.allSettled(looks)).flatMap((look) => ("value" in look ? look.value : []))];
  }

  /** The page's own first, and its frames' as of the last look. */
  async frameIds(): Promise<string[]> {
    if (!this.#hasFrames) return [this.frameId];
    const trees = [(await this.session.send("Page.getFrameTree")).frameTree];
    for (const { childFrames = [] } of trees) trees.push(...childFrames);
    return trees.slice(0, BOUNDS.frames + 1).map(({ frame }) => frame.id);
  }

  /** The whole page in PNG, as far down as the bound. */
  async screenshot(): Promise<Uint8Array> {
    const { cssContentSize } = await this.session.send("Page.getLayoutMetrics");
    const height = Math.min(Math.ceil(cssContentSize.height), BOUNDS.screenshotPixels);
    const { data } = await this.session.send("Page.captureScreenshot", {
      clip: { x: 0, y: 0, width: VIEWPORT.width, height, scale: 1 },
      captureBeyondViewport: height > VIEWPORT.height,
    });
    return Buffer.from(data, "base64");
  }

  /** Playwright's page, for a program. */
  async lend(timeoutMs: number): Promise<Page> {
    this.wasLent = true;
    this.#page.setDefaultTimeout(timeoutMs);
    // `page.request` and `route.fetch` would send from this process, past every gate.
    await this.#page.request.dispose({ reason: "dragline makes all requests. Use fetch() within page.evaluate()." });
    return this.#page;
  }

  /** Ends the page and removes what it stored, so that the next does not depend on it. */
  async clear(): Promise<void> {
    const committed = this.#nextCommit();
    // The response may be lost with the document that gives it.
    this.observe("leave").catch(() => {});
    await committed;
    await Promise.all([
      this.observe("forget"),
      this.session.send("Network.clearBrowserCookies"),
      this.session.send("Storage.clearDataForOrigin", { origin: this.origin, storageTypes: "local_storage,indexeddb" }),
    ]);
  }

  close(): Promise<void> {
    return this.#page.context().close();
  }

  #nextCommit(): Promise<void> {
    return new Promise((resolve) => {
      this.#onCommit = resolve;
    });
  }

  /** Calls a method of the observer in the page or in a frame. */
  async observe<Value>(method: string, argument?: unknown, frameId = this.frameId): Promise<Value> {
    const world = await this.session.send("Page.createIsolatedWorld", { frameId, worldName: WORLD });
    const { result, exceptionDetails } = await this.session.send("Runtime.evaluate", {
      expression: `observer.${method}(${JSON.stringify(argument)})`,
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
