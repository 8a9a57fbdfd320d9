import type { Browser } from "playwright-core";
import { BOUNDS } from "./bounds.js";
import { launch } from "./launch.js";
import { watchMemory } from "./memory-watch.js";
import { newProfile, removeProfile } from "./profile.js";
import { Tab } from "./tab.js";
import { succeedsWithin } from "./waiting.js";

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
    const reusable = healthy && !this.isWornOut && tab.pages < BOUNDS.pagesPerTab;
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
