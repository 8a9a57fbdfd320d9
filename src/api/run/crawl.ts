import type { Recorded } from "../../core/recorder.js";
import type { Run } from "../../core/run.js";
import type { Hooks } from "../settings/crawl-options.js";
import { checkHooks } from "../settings/crawl-options.js";
import type { Seed } from "../settings/plan.js";
import type { RunHooks } from "../storage.js";
import type { Summary } from "./summary.js";
import type { Visit } from "./visit.js";

/** Where a crawl starts: one URL or several. */
export type Seeds = Seed | readonly Seed[];

/**
 * One run of a crawl, which starts when it is first used. Loop over it for its visits: a slow loop slows the
 * crawl, and leaving the loop ends it with everything saved. Await it for its summary, with or without a loop.
 */
export interface Crawl<Result = Summary> extends AsyncIterable<Visit>, Promise<Result> {}

/** Does a run's work. The `signal` in its options also tells it that the loop was left. */
export type Start<Options, Result> = (options: Options & { signal: AbortSignal }, hooks: RunHooks) => Promise<Result>;

interface Owner {
  /** It may refuse the run, by throwing. */
  onStart?(): void;
  /** The run and the loop over its visits have ended. */
  onEnd(): unknown;
}

/** No new request starts while this many visits wait for the loop. */
const VISITS_AHEAD = 16;

export class CrawlRun<Options extends Hooks, Result> implements Crawl<Result> {
  readonly [Symbol.toStringTag] = "Crawl";
  readonly #work: () => Promise<Result>;
  readonly #owner: Owner;
  readonly #stopper = new AbortController();
  readonly #waiting: Visit[] = [];
  #summary: Promise<Result> | undefined;
  #run: Pick<Run, "wake" | "nextCommit"> | undefined;
  #looping = false;
  /** Awaiting starts the run, and a loop may join it only until the first visit. */
  #missedVisits = false;
  #ended = false;
  #notify = (): void => {};

  constructor(options: Options, start: Start<Options, Result>, owner: Owner) {
    this.#work = () => this.#execute(options, start);
    this.#owner = owner;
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
      await summary.finally(() => this.#owner.onEnd());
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
    this.#summary ??= this.#work().finally(() => {
      this.#ended = true;
      this.#notify();
      return this.#looping ? undefined : this.#owner.onEnd();
    });
    return this.#summary;
  }

  async #execute(options: Options, start: Start<Options, Result>): Promise<Result> {
    this.#owner.onStart?.();
    checkHooks(options);
    let archive = "";
    const { toVisit } = await import("./visit.js");
    const onRecorded = (recorded: Recorded): void => {
      this.#missedVisits = !this.#looping;
      if (this.#missedVisits) return;
      const position = recorded.visit.record!;
      const fromArchive = async () => {
        await this.#run?.nextCommit();
        return (await import("../read/stored-body.js")).storedBody(archive, position);
      };
      this.#waiting.push(toVisit(recorded, fromArchive));
      this.#notify();
    };
    const hooks: RunHooks = {
      isBehind: () => this.#waiting.length >= VISITS_AHEAD,
      onRecorded,
      attach: (run, address) => {
        [this.#run, archive] = [run, address];
      },
    };
    const signal = AbortSignal.any([this.#stopper.signal, ...(options.signal ? [options.signal] : [])]);
    return start({ ...options, signal }, hooks);
  }
}
