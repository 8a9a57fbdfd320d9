import { DraglineError, InputError } from "../../model/errors.js";
import { isSignedIn, type Settings } from "../../model/settings.js";
import type { Store, StoreReader } from "../../model/store.js";
import type { Options } from "../../settings/options.js";
import { makePlan, type Plan } from "../../settings/plan.js";
import { storedSettings } from "../../settings/stored.js";
import { urlKey } from "../../url/key.js";
import type { Hooks } from "../crawl-options.js";
import { FolderPlace } from "../folder-place.js";
import type { Place } from "../place.js";
import { placeAt } from "../places.js";
import type { RecrawlSummary } from "../recrawl.js";
import { Site } from "../site.js";
import type { Summary } from "../summary.js";
import { checkSeeds, type Standing } from "./seeds.js";

/** What one call may use. */
export interface Budget {
  pages: number;
  seconds: number;
}

type CallHooks = Pick<Hooks, "signal" | "onProgress" | "onWarning">;

/** Stored while a call's page limit stands in place of the owner's. */
interface Loan {
  limit: number;
  owners: number | undefined;
}

/** A crawl that somebody whom its owner does not trust may extend, with the owner's options and within a budget. */
export class Guest {
  /** For reading. */
  readonly site: Site;
  readonly #where: string;
  readonly #place: Place;
  readonly #options: Options;
  readonly #plan: Plan;
  #running: Promise<unknown> | undefined;

  /** Throws an `InputError` for a bad option or place. */
  static async open(where: string, options: Options, onWarning: (message: string) => void): Promise<Guest> {
    const plan = await makePlan([], options, onWarning);
    const place = await placeAt(where);
    try {
      if (place instanceof FolderPlace) place.checkUsable();
      await place.stored();
      return new Guest(where, place, options, plan);
    } catch (error) {
      await place.close();
      throw error;
    }
  }

  private constructor(where: string, place: Place, options: Options, plan: Plan) {
    this.site = new Site(place);
    this.#where = where;
    this.#place = place;
    this.#options = options;
    this.#plan = plan;
  }

  async seeds(): Promise<Standing["seeds"]> {
    return ((await (await this.#store())?.roots()) ?? []).filter(({ source }) => source !== "landing");
  }

  async checkExists(): Promise<void> {
    if (!(await this.#store())) throw new InputError("Nothing has been crawled yet. Call crawl with a URL first.");
  }

  /** `limitLeft` is the page limit that stays stored, if the run is not over or the crawl cannot be written. */
  crawl(urls: readonly string[], budget: Budget, hooks: CallHooks): Promise<Summary & { limitLeft?: number }> {
    return this.#inTurn(hooks.signal, async (standing) => {
      const seeds = checkSeeds(urls, standing);
      if (seeds.length + standing.seeds.length === 0)
        throw new InputError("There is no crawl to go on with. Give a URL to start from.");
      const loan = await this.#loanFor(seeds, budget.pages);
      const options = { ...this.#options, ...hooks, maxPages: loan.limit, maxTime: budget.seconds };
      const untrusted = seeds.map((url) => ({ url, untrusted: true }));
      const summary = await this.site.crawl(untrusted, options).catch(async (error) => {
        await this.#repay(loan);
        throw error;
      });
      return { ...summary, limitLeft: (await this.#repay(loan)) ? undefined : loan.limit };
    });
  }

  recrawl({ pages, seconds }: Budget, hooks: CallHooks): Promise<RecrawlSummary> {
    return this.#inTurn(hooks.signal, () =>
      this.site.recrawl({ ...this.#options, ...hooks, budget: pages, maxTime: seconds }),
    );
  }

  /** For after the signal of a running call has been aborted. */
  async close(): Promise<void> {
    await this.#running?.catch(() => {});
    await this.site.close();
  }

  async #store(): Promise<StoreReader | undefined> {
    return (await this.#place.stored())?.store;
  }

  /** Calls take turns. One that was cancelled a moment ago may still be saving its work. */
  #inTurn<Result>(signal: AbortSignal | undefined, work: (standing: Standing) => Promise<Result>): Promise<Result> {
    const running = (async () => {
      await this.#running?.catch(() => {});
      signal?.throwIfAborted();
      const { running: isBusy, lastRun } = await this.site.status();
      if (isBusy && !lastRun?.ending)
        throw new DraglineError("Another process is crawling here. Search and read what is there, or try again later.");
      return work(await this.#standing());
    })();
    this.#running = running;
    return running;
  }

  async #standing(): Promise<Standing> {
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

  /** The engine's exact limit counts all that a crawl holds, and is stored, so that a cluster's workers keep to it. */
  async #loanFor(seeds: readonly string[], pages: number): Promise<Loan> {
    const store = await this.#store();
    if (!store) return { limit: pages, owners: undefined };
    const { fetched, failed } = (await store.tally()).states;
    const retried = (await store.find(seeds.map(urlKey))).filter(({ state }) => state === "failed").length;
    const { maxPages } = (await store.value<Partial<Settings>>("settings")) ?? {};
    const unpaid = await store.value<Loan | false>("loan");
    const owners = unpaid && unpaid.limit === maxPages ? unpaid.owners : maxPages;
    return { limit: fetched + failed - retried + pages, owners };
  }

  /** Puts the owner's limit back, and says whether it stands. */
  async #repay(loan: Loan): Promise<boolean> {
    const repay = async (store: Store): Promise<boolean> => {
      const [settings, run] = [await store.value<Partial<Settings>>("settings"), await store.lastRun()];
      if (!run || settings?.maxPages !== loan.limit) return true;
      // A cluster's run outlives the call that ran out of time, and its workers must still keep to the budget.
      const isOver = run.ending !== undefined || this.site.dir !== undefined;
      const values = isOver ? { settings: { ...settings, maxPages: loan.owners }, loan: false } : { loan };
      await store.commit({ run: run.id, values });
      return isOver;
    };
    const crawl = await this.#place.stored().catch(() => undefined);
    if (!crawl) return true;
    return (await import("./store.js")).writing(crawl, this.#where, repay).catch(() => false);
  }
}
