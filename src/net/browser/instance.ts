import { readFile } from "node:fs/promises";
import type { Browser } from "playwright-core";
import { BOUNDS } from "./bounds.js";
import { launch } from "./launch.js";
import { newProfile, removeProfile } from "./profile.js";
import { Tab } from "./tab.js";

const CLEAR_MS = 2000;
const CLOSE_MS = 10_000;

export interface InstanceOptions {
  executable: string;
  userAgent: string;
  /** The most idle tabs to keep. */
  capacity: number;
  /** It is worn out after so many pages. */
  pages: number;
}

/** One run of the browser, with its profile and its idle tabs. A tab serves one origin, and is then thrown away. */
export class Instance {
  /** Rejects with a message for the user. */
  readonly started: Promise<Browser>;
  /** Pages that have been given to it and are not over. */
  users = 0;
  pagesLeft: number;
  /** It has ended, or no longer answers. */
  died = false;
  readonly #options: InstanceOptions;
  /** Oldest first. */
  readonly #idle: Tab[] = [];
  #profile: string | undefined;
  #closed: Promise<void> | undefined;

  constructor(options: InstanceOptions) {
    this.#options = options;
    this.pagesLeft = options.pages;
    this.started = this.#start();
  }

  get isWornOut(): boolean {
    return this.died || this.pagesLeft <= 0;
  }

  async tabFor(origin: string): Promise<Tab> {
    const at = this.#idle.findLastIndex((tab) => tab.origin === origin && !tab.crashed);
    if (at >= 0) return this.#idle.splice(at, 1)[0]!;
    return Tab.open(await this.started, origin, this.#options.userAgent);
  }

  async takeBack(tab: Tab, healthy: boolean): Promise<void> {
    const reusable = healthy && !tab.wasLent && !this.isWornOut && tab.pages < BOUNDS.pagesPerTab;
    let spare: Tab | undefined = tab;
    if (reusable && (await succeedsWithin(CLEAR_MS, tab.clear())))
      spare = this.#idle.push(tab) > this.#options.capacity ? this.#idle.shift() : undefined;
    if (spare && !(await succeedsWithin(CLOSE_MS, spare.close()))) this.died = true;
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #start(): Promise<Browser> {
    this.#profile = await newProfile();
    const browser = await launch(this.#options.executable, this.#profile);
    browser.once("disconnected", () => {
      this.died = true;
    });
    await watchMemory(browser).catch(() => {});
    return browser;
  }

  async #close(): Promise<void> {
    await this.started.then((browser) => browser.close()).catch(() => {});
    if (this.#profile) await removeProfile(this.#profile);
  }
}

/** The promise's outcome, or the signal's reason as soon as it is aborted. */
export function unlessAborted<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

function succeedsWithin(ms: number, promise: Promise<unknown>): Promise<boolean> {
  return unlessAborted(promise, AbortSignal.timeout(ms)).then(
    () => true,
    () => false,
  );
}

const EVERY_MS = 500;

/** V8's limit leaves out buffers and the DOM. Where /proc tells, a page's process that outgrows its bound is ended. */
async function watchMemory(browser: Browser): Promise<void> {
  if (process.platform !== "linux") return;
  const session = await browser.newBrowserCDPSession();
  const check = async (): Promise<void> => {
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    for (const { id, type } of processInfo) {
      if (type !== "renderer" || id <= 0) continue;
      const status = await readFile(`/proc/${id}/status`, "latin1").catch(() => "");
      const bytes = Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1]) * 1024;
      // A browser in a container of its own counts processes differently, and its ids mean nothing here.
      if (bytes > BOUNDS.processBytes && (await isRenderer(id))) process.kill(id, "SIGKILL");
    }
  };
  const timer = setInterval(() => check().catch(() => {}), EVERY_MS).unref();
  browser.once("disconnected", () => clearInterval(timer));
}

async function isRenderer(pid: number): Promise<boolean> {
  const command = await readFile(`/proc/${pid}/cmdline`, "latin1");
  return command.includes("--type=renderer") && command.includes(`dragline-browser-${process.pid}-`);
}
