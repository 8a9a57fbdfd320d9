import type { Ending, State } from "../model/records.js";
import { formatDuration } from "../model/units.js";
import { Load } from "../threads/load.js";
import { type Driver, RunContext, type RunPlan } from "./context.js";
import type { Host } from "./frontier/host.js";
import { emptyInbox, readMessages } from "./messages.js";
import { openRun } from "./opening.js";
import type { Recorded } from "./recorder.js";
import { noteTrouble, type RunResult, type Troubles } from "./result.js";

/** The counts of a run that is under way. */
export interface Progress {
  /** Of the whole crawl. */
  counts: Record<State, number>;
  bytes: number;
  /** Of this run. */
  visits: number;
  elapsedMs: number;
  inFlight: number;
  /** When the next request may start, if all hosts with work are pausing. */
  waitingUntil?: number;
}

export interface RunOptions {
  maxTimeMs: number;
  /** Whether the consumer of the visits has fallen behind. */
  isHeldBack(): boolean;
  onRecorded(recorded: Recorded): void;
  onProgress?(progress: Progress): void;
}

/** A frontier that needs the store to go on gets a commit early, but no more often than this. */
const STARVED_COMMIT_MS = 10;

/** The work that reads the store, and so follows a commit. */
export async function afterCommit(run: RunContext): Promise<void> {
  const { roots, discovery, recorder, features, store, commits, frontier } = run;
  await roots.settle();
  await discovery.shortenPaths();
  for (const feature of features) await feature.afterCommit?.();
  for (const origin of recorder.changedRobots) await discovery.reconsider({ origin, reason: "robots" });
  recorder.changedRobots.clear();
  if (!run.plan.isReplay && (await store.collect((messages) => readMessages(run, messages)))) commits.hurry();
  await frontier.admit();
}

/**
 * The loop of one run. The dispatcher starts work from any callback. This loop alone records outcomes and writes to
 * the store, one thing at a time, so that neither needs a lock.
 */
export class Run implements Driver {
  readonly #options: RunOptions;
  readonly #startedAt: number;
  readonly #load = new Load();
  readonly #troubles: Troubles = { failed: 0, failures: [], cutLists: [] };
  readonly #awaitingCommit: (() => void)[] = [];
  #run!: RunContext;
  #visits = 0;
  #checkpointAt = 0;
  #stoppedWith: Ending | undefined;
  /** Once this is set no new work starts, and at this time what is still under way is cancelled. */
  #lastCallAt: number | undefined;
  #over = false;
  #failure: { error: unknown } | undefined;
  #awake: (() => void) | undefined;

  static async begin(plan: RunPlan, options: RunOptions): Promise<Run> {
    const { store, clock, isJoining } = plan;
    const last = await store.lastRun();
    const loop = new Run(options, clock());
    const quietSince = isJoining || (last && !last.ending) ? clock() : 0;
    loop.#run = await RunContext.create(plan, loop, quietSince);
    return loop;
  }

  private constructor(options: RunOptions, startedAt: number) {
    this.#options = options;
    this.#startedAt = startedAt;
  }

  isHeldBack(): boolean {
    return this.#lastCallAt !== undefined || this.#options.isHeldBack();
  }

  /** Also for a consumer that has caught up. */
  wake(): void {
    this.#awake?.();
  }

  stop(ending: Ending): void {
    this.#stoppedWith ??= ending;
    this.wake();
  }

  /** Interrupts the run, but gives the requests that are under way some time to end. */
  windDown(graceMs: number): void {
    this.#lastCallAt ??= this.#run.clock() + graceMs;
    this.wake();
  }

  onRecorded(recorded: Recorded): void {
    noteTrouble(this.#troubles, recorded);
    if (recorded.record.auxiliary) return;
    this.#visits++;
    this.#options.onRecorded(recorded);
  }

  onError(error: unknown): void {
    this.#failure ??= { error };
    this.wake();
  }

  /** Resolves once all that has been recorded so far is on disk, or the run is over. */
  nextCommit(): Promise<void> {
    if (this.#over) return Promise.resolve();
    this.#run.hurry();
    return new Promise((done) => this.#awaitingCommit.push(done));
  }

  /** Throws for an error of the storage. What was committed before it stays whole. */
  async finish(): Promise<RunResult> {
    const run = this.#run;
    const { dispatcher, commits, frontier, features } = run;
    try {
      run.id = (await run.store.beginRun(this.#startedAt)).id;
      if (!run.plan.isJoining) await emptyInbox(run);
      await openRun(run);
      await this.#checkpoint();
      const ending = await this.#loop();
      await dispatcher.stop();
      await this.#record();
      for (const feature of features) await feature.onEnd?.(ending);
      await commits.commit(ending);
      const summary = {};
      for (const feature of features) Object.assign(summary, await feature.summary?.());
      const parked = frontier.schedule.parked.map((host) => ({ host: host.name, cause: this.#parkingCause(host) }));
      const { visits, elapsedMs } = this.#progress;
      const parkedCount = parked.length + frontier.parkedOnDisk;
      return { ...this.#troubles, ending, visits, elapsedMs, parked, parkedCount, summaries: [summary] };
    } finally {
      await dispatcher.stop();
      await run.parsers.close();
      await Promise.allSettled(features.map((feature) => feature.close?.()));
      this.#over = true;
      for (const done of this.#awaitingCommit) done();
    }
  }

  async #loop(): Promise<Ending> {
    const { dispatcher, commits, frontier, clock } = this.#run;
    const deadline = this.#startedAt + this.#options.maxTimeMs;
    const dueAt = (): number =>
      Math.min(commits.dueAt, frontier.isStarved ? this.#checkpointAt + STARVED_COMMIT_MS : Infinity);
    for (;;) {
      if (this.#stoppedWith) return this.#stoppedWith;
      if (clock() >= deadline) return "max-time";
      if (this.#lastCallAt !== undefined && (dispatcher.busy === 0 || clock() >= this.#lastCallAt))
        return "interrupted";
      dispatcher.pump();
      const ending = dispatcher.busy === 0 && !this.#canGoOn ? await this.#endingWhenIdle() : undefined;
      if (ending) return ending;
      await this.#sleep(Math.min(dueAt(), deadline, dispatcher.recordAt));
      const nextAt = Math.min(dueAt(), dispatcher.recordAt);
      if (dispatcher.recordAt < Infinity && clock() < nextAt && !this.#failure) continue;
      await this.#record(() => clock() >= dueAt());
    }
  }

  /** The slots are freed last, so that the next choice also sees what a commit brought. */
  async #record(wantsCheckpoint = (): boolean => false): Promise<void> {
    const { dispatcher, recorder, plan } = this.#run;
    if (this.#failure) throw this.#failure.error;
    const outcomes = dispatcher.takeOutcomes();
    await recorder.record(outcomes);
    const reviewed = plan.order.review?.() ?? false;
    if (reviewed || wantsCheckpoint()) await this.#checkpoint(reviewed);
    dispatcher.finish(outcomes);
  }

  async #checkpoint(prioritiesChanged = false): Promise<void> {
    const { commits, discovery, frontier, dispatcher, requester, features, batching, clock } = this.#run;
    const awaiting = this.#awaitingCommit.length;
    await commits.commit();
    for (const done of this.#awaitingCommit.splice(0, awaiting)) done();
    for (const feature of features) await feature.onCommit?.();
    if (prioritiesChanged) await discovery.reconsider({ state: "queued" });
    await afterCommit(this.#run);
    if (dispatcher.allSlotsAreTaken && frontier.schedule.hasReady) requester.preemptSlow();
    // A commit to a folder stops this thread, and the slots of responses that come meanwhile stand idle. Where slots
    // limit the rate and the processor does not, short stops are worth their cost.
    const isSaturated = this.#load.isSaturated();
    if (!batching && isSaturated !== undefined) commits.isBrisk = !isSaturated && frontier.schedule.isCrowded(clock());
    this.#checkpointAt = clock();
    this.#options.onProgress?.(this.#progress);
  }

  get #canGoOn(): boolean {
    return this.#run.frontier.hasWork && !this.#run.limit;
  }

  /** Undefined if there is more to do, now or after a pause, or if other workers may yet send some. */
  async #endingWhenIdle(): Promise<Ending | undefined> {
    const { dispatcher, frontier, features } = this.#run;
    await this.#checkpoint();
    let goesOn = false;
    for (const feature of features.toReversed()) {
      if (goesOn || this.#canGoOn) break;
      goesOn = (await feature.onIdle?.()) ?? false;
      await frontier.admit();
    }
    if (goesOn || this.#canGoOn || dispatcher.busy > 0) {
      dispatcher.pump();
      return undefined;
    }
    let ending: Ending | undefined = this.#ending;
    for (const feature of features) if (ending && feature.beforeEnd) ending = await feature.beforeEnd(ending);
    return ending;
  }

  /** Why there is nothing left to do. */
  get #ending(): Ending {
    const { seen, frontier, dispatcher, limit } = this.#run;
    const [hasQueued, parked] = [seen.counts.queued > 0, frontier.schedule.parked.length];
    if (limit && (hasQueued || frontier.hasWork)) return limit;
    if (parked + frontier.parkedOnDisk === 0 && dispatcher.isFull && hasQueued) return "max-pages";
    return hasQueued || parked > 0 ? "parked" : "complete";
  }

  get #progress(): Progress {
    const { seen, requester, dispatcher, frontier, downloads, clock } = this.#run;
    const isWaiting = dispatcher.busy === 0 && !frontier.schedule.hasReady && frontier.wakeAt < Infinity;
    return {
      counts: { ...seen.counts },
      bytes: downloads.bytes,
      visits: this.#visits,
      elapsedMs: clock() - this.#startedAt,
      inFlight: requester.inFlight,
      waitingUntil: isWaiting ? frontier.wakeAt : undefined,
    };
  }

  #parkingCause({ queues, limiter }: Host): string {
    const now = this.#run.clock();
    const asked = limiter.restUntil > now ? "Retry-After" : "Crawl-delay in robots.txt";
    const own = queues.find((queue) => queue.parkedBecause)?.parkedBecause;
    return own ?? `it asks for a wait of ${formatDuration(limiter.opensAt - now)} (${asked})`;
  }

  /** Returns after a turn of the event loop at the earliest, so that all responses that came together form one batch. */
  async #sleep(until: number): Promise<void> {
    const waitMs = until - this.#run.clock();
    if (waitMs > 0 && !this.#failure && !this.#stoppedWith) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((awake) => {
        this.#awake = awake;
        timer = setTimeout(awake, waitMs);
      });
      clearTimeout(timer);
      this.#awake = undefined;
    }
    await new Promise(setImmediate);
  }
}
