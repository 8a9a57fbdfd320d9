import type { Recorded } from "../core/recorder.js";
import type { CrawlOptions, WorkOptions } from "./crawl-options.js";
import { checkHooks } from "./crawl-options.js";
import type { Consumer } from "./drive.js";
import type { RecrawlOptions, RecrawlSummary } from "./recrawl.js";
import type { Seed } from "./settings/plan.js";
import type { Storage } from "./storage.js";
import type { Summary } from "./summary.js";
import type { Visit } from "./visit.js";

export type Seeds = Seed | readonly Seed[];

/**
 * One run of a crawl, which starts when it is first used. Loop over it for its visits: a slow loop slows the
 * crawl, and leaving the loop ends it with everything saved. Await it for its summary, with or without a loop.
 */
export interface Crawl<Result = Summary> extends AsyncIterable<Visit>, Promise<Result> {}

/** Does a run's work. */
export type Launch<Result> = (place: Storage, consumer: Consumer) => Promise<Result>;

export function crawling(seeds: Seeds, options: CrawlOptions): Launch<Summary> {
  return async (place, consumer) => {
    checkHooks(options);
    return place.run(Array.isArray(seeds) ? seeds : [seeds as Seed], options, consumer);
  };
}

export function recrawling(options: RecrawlOptions): Launch<RecrawlSummary> {
  return async (place, consumer) => {
    checkHooks(options);
    return (await import("./recrawl.js")).recrawl(place, options, consumer);
  };
}

export function working(options: WorkOptions): Launch<Summary> {
  return async (place, consumer) => {
    checkHooks(options);
    return place.work(options, consumer);
  };
}

/** Where a run keeps its crawl. `release` is called when the run and the loop over its visits have ended. */
export interface Venue {
  place: Storage;
  release(): unknown;
}

/** No new request starts while this many visits wait for the loop. */
const VISITS_AHEAD = 16;

export class CrawlRun<Result> implements Crawl<Result> {
  readonly [Symbol.toStringTag] = "Crawl";
  readonly #launch: Launch<Result>;
  readonly #acquire: () => Promise<Venue>;
  readonly #stopper = new AbortController();
  readonly #waiting: Visit[] = [];
  #venue: Venue | undefined;
  #summary: Promise<Result> | undefined;
  #run: Parameters<Consumer["attach"]>[0] | undefined;
  #looping = false;
  /** Awaiting starts the run, and a loop may join it only until the first visit. */
  #missedVisits = false;
  #ended = false;
  #notify = (): void => {};

  constructor(launch: Launch<Result>, acquire: () => Promise<Venue>) {
    this.#launch = launch;
    this.#acquire = acquire;
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Visit> {
    if (this.#looping || this.#missedVisits || this.#ended) {
      throw new TypeError("This crawl has already started. Call crawl() again for another run.");
    }
    this.#looping = true;
    const summary = this.#start();
    summary.catch(() => {});
    try {
      while (this.#waiting.length > 0 || !this.#ended) {
        const visit = this.#waiting.shift();
        if (this.#waiting.length === VISITS_AHEAD - 1) this.#run?.wake();
        if (visit) yield visit;
        else {
          await new Promise<void>((notify) => {
            this.#notify = notify;
          });
        }
      }
    } finally {
      this.#stopper.abort();
      await summary.finally(() => this.#venue?.release());
    }
  }

  // biome-ignore lint/suspicious/noThenProperty: `await site.crawl(url)` must crawl, and not silently do nothing
  then<A = Result, B = never>(
    onSummary?: ((summary: Result) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return this.#start().then(onSummary, onError);
  }

  catch<B = never>(onError?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<Result | B> {
    return this.#start().catch(onError);
  }

  finally(onEnd?: (() => void) | null): Promise<Result> {
    return this.#start().finally(onEnd);
  }

  /** Ends the run, if it has started, and waits for that. Its errors go to whoever loops over it or awaits it. */
  async stop(): Promise<void> {
    this.#stopper.abort();
    await this.#summary?.catch(() => {});
  }

  #start(): Promise<Result> {
    this.#summary ??= this.#execute().finally(() => {
      this.#ended = true;
      this.#notify();
      return this.#looping ? undefined : this.#venue?.release();
    });
    return this.#summary;
  }

  async #execute(): Promise<Result> {
    this.#venue = await this.#acquire();
    let archive = "";
    const [{ toVisit }, { storedBody }] = await Promise.all([import("./visit.js"), import("./stored-body.js")]);
    const onRecorded = (recorded: Recorded): void => {
      this.#missedVisits = !this.#looping;
      if (this.#missedVisits) return;
      const position = recorded.visit.record!;
      const fromArchive = async () => {
        await this.#run?.nextCommit();
        return storedBody(archive, position);
      };
      this.#waiting.push(toVisit(recorded, fromArchive));
      this.#notify();
    };
    return this.#launch(this.#venue.place, {
      stopped: this.#stopper.signal,
      isBehind: () => this.#waiting.length >= VISITS_AHEAD,
      onRecorded,
      attach: (run, address) => {
        [this.#run, archive] = [run, address];
      },
    });
  }
}
