import { DraglineError, InputError, ScrapeError } from "../../model/errors.js";
import { Lru } from "../../model/lru.js";
import type { HostRecord } from "../../model/records.js";
import { Semaphore } from "../../model/semaphore.js";
import { isSignedIn } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { urlKey } from "../../url/key.js";
import { quoteUrl } from "../../url/seed.js";
import type { RecrawlSummary } from "../run/recrawl.js";
import type { Summary } from "../run/summary.js";
import { forGuests } from "../scrape/options.js";
import type { Scraped, ScrapeOptions } from "../scrape/scrape.js";
import type { Hooks } from "../settings/crawl-options.js";
import { refuseStandardInput } from "../settings/parse.js";
import { makePlan, type Plan } from "../settings/plan.js";
import { storedSettings } from "../settings/stored.js";
import type { Options } from "../settings/table.js";
import { Site } from "../site.js";
import type { Storage } from "../storage.js";
import { openStorage } from "../storage.js";
import { checkPage, checkSeeds, type GuestPolicy } from "./seeds.js";

/** What one call may use. */
export interface Budget {
  pages: number;
  seconds: number;
}

type CallHooks = Pick<Hooks, "signal" | "onProgress" | "onWarning">;

/** What a stored crawl forbids, or says of who is asking, holds for one page too. What it permits does not. */
const STORED_BOUNDS = [
  "exclude",
  "blockHosts",
  "external",
  "proxy",
  "userAgent",
  "contact",
  "delay",
  "render",
] as const;
const HOSTS_KEPT = 100;

/** A crawl that somebody whom its owner does not trust may extend, with the owner's options and within a budget. */
export class Guest {
  /** For reading. */
  readonly site: Site;
  readonly #storage: Storage;
  readonly #options: Options;
  readonly #plan: Plan;
  readonly #hosts = new Lru<string, HostRecord>(HOSTS_KEPT);
  readonly #scraping = new Semaphore(1);
  #running: Promise<unknown> | undefined;

  /** Throws an `InputError` for a bad option, folder or database. */
  static async open(where: string, options: Options, onWarning: (message: string) => void): Promise<Guest> {
    refuseStandardInput(options, "The MCP server");
    const plan = await makePlan([], { ...options, onWarning });
    return new Guest(await openStorage(where), options, plan);
  }

  private constructor(storage: Storage, options: Options, plan: Plan) {
    this.site = new Site(storage);
    this.#storage = storage;
    this.#options = { ...options, credentialsFor: plan.credentialsFor ?? [] };
    this.#plan = plan;
  }

  async seeds(): Promise<GuestPolicy["seeds"]> {
    return ((await (await this.#store())?.roots()) ?? []).filter(({ source }) => source !== "landing");
  }

  async checkExists(): Promise<void> {
    if (!(await this.#store())) throw new InputError("Nothing has been crawled yet. Call crawl with a URL first.");
  }

  crawl(urls: readonly string[], budget: Budget, hooks: CallHooks): Promise<Summary> {
    return this.#inTurn(hooks.signal, async (policy) => {
      const seeds = checkSeeds(urls, policy);
      if (seeds.length + policy.seeds.length === 0)
        throw new InputError("There is no crawl to go on with. Give a URL to start from.");
      const maxPages = (await this.#pagesHeldBesides(seeds)) + budget.pages;
      const options = { ...this.#options, ...hooks, maxTime: budget.seconds };
      const untrusted = seeds.map((url) => ({ url, untrusted: true }));
      return this.#storage.run(untrusted, options, { maxPages });
    });
  }

  recrawl({ pages, seconds }: Budget, hooks: CallHooks): Promise<RecrawlSummary> {
    return this.#inTurn(hooks.signal, () =>
      this.site.recrawl({ ...this.#options, ...hooks, budget: pages, maxTime: seconds }),
    );
  }

  /** One page, which is not stored and is sent no credentials. Calls take turns, and so keep to a host's pause. */
  async scrape(
    url: string,
    options: Pick<ScrapeOptions, "wholePage" | "html" | "signal">,
    seconds: number,
  ): Promise<Scraped> {
    checkPage(url, this.#plan.changes.allowPrivate === true);
    const store = await this.#store();
    const stored = store && (await storedSettings(store));
    const bounds = stored && Object.fromEntries(STORED_BOUNDS.map((name) => [name, stored[name]]));
    const { scrapeOne } = await import("../scrape/scrape.js");
    const timeout = AbortSignal.timeout(1000 * seconds);
    const signal = AbortSignal.any([timeout, ...(options.signal ? [options.signal] : [])]);
    const all = { ...bounds, ...forGuests(this.#plan.given), ...options, signal };
    return this.#scraping
      .take(() => scrapeOne({ url, untrusted: true }, all, this.#hosts))
      .catch((error) => {
        if (error !== timeout.reason) throw error;
        throw new ScrapeError(`${quoteUrl(url)} gave no page in ${seconds} seconds.`, { url, reason: "timeout" });
      });
  }

  /** For after the signal of a running call has been aborted. */
  async close(): Promise<void> {
    await this.#running?.catch(() => {});
    await this.#scraping.take(() => this.site.close());
  }

  async #store(): Promise<StoreReader | undefined> {
    return (await this.#storage.stored())?.store;
  }

  /** Calls take turns. One that was cancelled a moment ago may still be saving its work. */
  #inTurn<Result>(signal: AbortSignal | undefined, work: (policy: GuestPolicy) => Promise<Result>): Promise<Result> {
    const running = (async () => {
      await this.#running?.catch(() => {});
      signal?.throwIfAborted();
      const { running: isBusy, lastRun } = await this.site.status();
      if (isBusy && !lastRun?.ending)
        throw new DraglineError("Another process is crawling here. Search and read what is there, or try again later.");
      return work(await this.#policy());
    })();
    this.#running = running;
    return running;
  }

  async #policy(): Promise<GuestPolicy> {
    const store = await this.#store();
    const stored = store && (await storedSettings(store));
    const { changes, credentials } = this.#plan;
    const headers = changes.header === undefined ? stored?.header : changes.header;
    return {
      seeds: await this.seeds(),
      allowsPrivate: changes.allowPrivate === true,
      storedAllowsPrivate: changes.allowPrivate === undefined && stored?.allowPrivate === true,
      storedIgnoresRobots: changes.ignoreRobots === undefined && stored?.ignoreRobots === true,
      sendsAccess: isSignedIn(credentials) || Boolean(headers?.length),
    };
  }

  /** The engine's limit counts all that a crawl holds. A seed that has failed is tried again, and so counts anew. */
  async #pagesHeldBesides(seeds: readonly string[]): Promise<number> {
    const store = await this.#store();
    if (!store) return 0;
    const { fetched, failed } = (await store.tally()).states;
    return fetched + failed - (await store.find(seeds.map(urlKey))).filter(({ state }) => state === "failed").length;
  }
}
