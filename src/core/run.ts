import type { Ending, State } from "../model/records.js";
import { formatDuration } from "../model/units.js";
import { Load } from "../threads/load.js";
import { Crew, type Equipment, type Start } from "./crew.js";
import { Downloads } from "./downloads.js";
import type { Host } from "./frontier/host.js";
import { emptyInbox, readMessages } from "./messages.js";
import { alignOrder, type Opening, openRun } from "./opening.js";
import type { RunResult } from "./result.js";
import type { Recorded } from "./retry-policy.js";
import { noTroubles, noteTrouble } from "./troubles.js";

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

export interface RunOptions extends Omit<Opening, "roots" | "signedIn" | "hasOwnRules" | "orderName"> {
  maxTimeMs: number;
  /** Whether the consumer of the visits has fallen behind. */
  isHeldBack(): boolean;
  onRecorded(recorded: Recorded): void;
  onProgress?(progress: Progress): void;
}

/** A frontier that needs the store to go on gets a commit early, but no more often than this. */
const STARVED_COMMIT_MS = 10;

/**
 * One run of a crawl. The dispatcher starts work from any callback, and touches memory only. This loop alone
 * records outcomes and uses the store, one thing at a time, so that neither needs a lock.
 */
export class Run {
  readonly #equipment: Equipment;
  readonly #options: RunOptions;
  readonly #crew: Crew;
  readonly #startedAt: number;
  readonly #downloads: Downloads;
  readonly #load = new Load();
  readonly #troubles = noTroubles();
  #visits = 0;
  #checkpointAt = 0;
  #interrupted = false;
  /** Once this is set no new work starts, and at this time what is still under way is cancelled. */
  #lastCallAt: number | undefined;
  #over = false;
  readonly #awaitingCommit: (() => void)[] = [];
  #fault: { error: unknown } | undefined;
  #awake: (() => void) | undefined;

  static async begin(equipment: Equipment, options: RunOptions): Promise<Run> {
    const { store, clock, settings } = equipment;
    const last = await store.lastRun();
    const { id } = await store.beginRun(clock());
    const quietSince = equipment.peers?.role === "worker" || (last && !last.ending) ? clock() : 0;
    const { Surfacing } = settings.forms || settings.scriptLinks ? await import("../features/forms/feature.js") : {};
    return new Run(equipment, options, { run: id, tally: await store.tally(), quietSince, Surfacing });
  }

  private constructor(equipment: Equipment, options: RunOptions, start: Start) {
    this.#equipment = equipment;
    this.#options = options;
    this.#startedAt = equipment.clock();
    // A crawl that has reached --max-bytes can still be kept fresh: each round may download that much.
    const downloads = new Downloads(equipment.settings.maxBytes, equipment.round ? 0 : start.tally.bytes);
    this.#downloads = downloads;
    this.#crew = new Crew(equipment, start, {
      isHeldBack: () =>
        downloads.isSpent ||
        this.#crew.session.isOver ||
        this.#lastCallAt !== undefined ||
        this.#isReadyForWorkers ||
        options.isHeldBack(),
      wake: () => this.#wake(),
      isSpent: () => downloads.isSpent,
      onDownloaded: (bytes) => downloads.add(bytes),
      onRecorded: (recorded) => {
        if (!recorded.visit.notModified) downloads.add(recorded.visit.bytes);
        noteTrouble(this.#troubles, recorded);
        if (recorded.record.auxiliary) return;
        this.#visits++;
        options.onRecorded(recorded);
      },
      onFault: (error) => {
        this.#fault ??= { error };
        this.#wake();
      },
    });
    this.#crew.commits.include(() => {
      downloads.commit();
      return {};
    });
  }

  /** Ends the run soon, with everything saved. */
  interrupt(): void {
    this.#interrupted = true;
    this.#wake();
  }

  /** The same, but the requests that are under way get some time to end. */
  windDown(graceMs: number): void {
    this.#lastCallAt ??= this.#equipment.clock() + graceMs;
    this.#wake();
  }

  /** The consumer has caught up. */
  resume(): void {
    this.#wake();
  }

  /** Resolves once all that has been recorded so far is on disk, or the run is over. */
  nextCommit(): Promise<void> {
    if (this.#over) return Promise.resolve();
    this.#crew.commits.hurry();
    this.#wake();
    return new Promise((done) => this.#awaitingCommit.push(done));
  }

  /** Throws for an error of the storage. What was committed before it stays whole. */
  async finish(): Promise<RunResult> {
    const { dispatcher, parsers, commits, session, frontier, teamwork } = this.#crew;
    try {
      const { roots, signedIn, extraRules, orderName } = this.#equipment;
      await this.#crew.guards.restore();
      if (teamwork?.isOpener !== false) await emptyInbox(this.#crew);
      await openRun(this.#crew, { ...this.#options, roots, signedIn, orderName, hasOwnRules: extraRules.length > 0 });
      await this.#checkpoint();
      const ending = await this.#loop();
      await dispatcher.stop();
      await this.#record();
      await this.#crew.outages.end();
      await this.#record();
      const goesOnElsewhere = teamwork?.isOpener ? ending === "detached" : teamwork && !teamwork.overview?.ending;
      if (!goesOnElsewhere) await this.#crew.round?.end();
      await commits.commit(ending);
      await teamwork?.leave();
      const parked = frontier.schedule.parked.map((host) => ({ host: host.name, cause: this.#parkingCause(host) }));
      const parkedCount = parked.length + frontier.parkedOnDisk;
      const cuts = [...this.#crew.guards.cuts.values()].sort((a, b) => b.urls - a.urls);
      const signedOut = ending === "signed-out" ? session.evidence : undefined;
      return {
        ending,
        visits: this.#visits,
        elapsedMs: this.#elapsedMs,
        parked,
        parkedCount,
        ...this.#troubles,
        outages: this.#crew.outages.found,
        signedOut,
        cuts,
        rendering: this.#crew.rendering.tally,
        ...this.#crew.surfacing?.surfaced,
      };
    } finally {
      await dispatcher.stop();
      await parsers.close();
      this.#over = true;
      for (const done of this.#awaitingCommit) done();
    }
  }

  async #loop(): Promise<Ending> {
    const { dispatcher, commits, frontier, teamwork } = this.#crew;
    const { clock } = this.#equipment;
    const deadline = this.#startedAt + this.#options.maxTimeMs;
    for (;;) {
      if (this.#interrupted) return "interrupted";
      if (clock() >= deadline) return "max-time";
      if (this.#isReadyForWorkers) return "detached";
      if (teamwork?.overview?.ending) return teamwork.overview.ending;
      if (this.#lastCallAt !== undefined && (dispatcher.busy === 0 || clock() >= this.#lastCallAt))
        return "interrupted";
      dispatcher.pump();
      if (dispatcher.busy === 0) {
        const ending = await this.#endingWhenIdle();
        if (ending) return ending;
      }
      const dueAt = (): number =>
        Math.min(commits.dueAt, frontier.isStarved ? this.#checkpointAt + STARVED_COMMIT_MS : Infinity);
      await this.#sleep(Math.min(dueAt(), deadline));
      await this.#record(() => clock() >= dueAt());
    }
  }

  /** The slots are freed last, so that the next choice also sees what a commit brought. */
  async #record(wantsCheckpoint = (): boolean => false): Promise<void> {
    const { dispatcher, recorder } = this.#crew;
    if (this.#fault) throw this.#fault.error;
    const outcomes = dispatcher.takeOutcomes();
    await recorder.record(outcomes);
    const reviewed = this.#crew.order.review?.() ?? false;
    if (reviewed || wantsCheckpoint()) await this.#checkpoint(reviewed);
    dispatcher.finish(outcomes);
  }

  /** Commits, and then does the work that reads the store and needs it up to date. */
  async #checkpoint(prioritiesChanged = false): Promise<void> {
    const { commits, roots, discovery, recorder, frontier, dispatcher, requester, settings } = this.#crew;
    const awaiting = this.#awaitingCommit.length;
    await commits.commit();
    for (const done of this.#awaitingCommit.splice(0, awaiting)) done();
    await this.#heartbeat();
    this.#crew.shares?.trim(frontier.hosts.queues, settings.cacheHosts);
    if (prioritiesChanged) await discovery.reconsider({ state: "queued" });
    await roots.settle();
    if (this.#crew.outages.isCrowding) await this.#crew.outages.settle();
    await discovery.shortenPaths();
    await this.#crew.guards.revise();
    await this.#crew.surfacing?.advance();
    await this.#crew.rendering.backlog.queueMisjudged();
    for (const origin of recorder.changedRobots) await discovery.reconsider({ origin, reason: "robots" });
    recorder.changedRobots.clear();
    if (await this.#crew.store.collect((messages) => readMessages(this.#crew, messages))) commits.hurry();
    await frontier.admit();
    if (dispatcher.allSlotsAreTaken && frontier.schedule.hasReady) requester.preemptSlow();
    this.#paceCommits();
    this.#checkpointAt = this.#equipment.clock();
    this.#options.onProgress?.(this.#progress);
  }

  /**
   * A commit to a folder stops this thread, and the slots of responses that come meanwhile stand idle. Where slots limit
   * the rate and the processor does not, short stops are worth their cost.
   */
  #paceCommits(): void {
    const { commits, frontier, teamwork } = this.#crew;
    const isSaturated = this.#load.isSaturated();
    if (teamwork || isSaturated === undefined) return;
    commits.isBrisk = !isSaturated && frontier.schedule.isCrowded(this.#equipment.clock());
  }

  async #heartbeat(): Promise<void> {
    const { teamwork, dispatcher, round } = this.#crew;
    if (teamwork?.isOpener === false) await teamwork.heartbeat(dispatcher.busy > 0 || this.#canGoOn);
    const overview = teamwork?.overview;
    if (overview) this.#downloads.catchUp(overview.tally.bytes - (round ? overview.bytesBeforeRun : 0));
  }

  get #canGoOn(): boolean {
    const { frontier, teamwork } = this.#crew;
    return (frontier.hasWork || teamwork?.waitsForQuota === true) && !this.#limitReached;
  }

  get #isReadyForWorkers(): boolean {
    const { teamwork, focus, round } = this.#crew;
    return teamwork?.isOpener === true && !focus.isLearning && !round?.isReadingLists;
  }

  /** Undefined if there is more to do, now or after a pause, or if other workers may yet send some. */
  async #endingWhenIdle(): Promise<Ending | undefined> {
    const { dispatcher, teamwork } = this.#crew;
    if (this.#canGoOn) return undefined;
    await this.#checkpoint();
    if (!this.#canGoOn && !this.#crew.round?.isReadingLists && (await this.#crew.outages.settle())) {
      this.#crew.commits.hurry();
      return undefined;
    }
    const awaitsOthers = teamwork?.overview?.othersAreBusy;
    if (!this.#canGoOn && !this.#limitReached && !awaitsOthers) await this.#releaseHeldWork();
    if (this.#isReadyForWorkers) return "detached";
    if (this.#canGoOn || dispatcher.busy > 0) {
      dispatcher.pump();
      return undefined;
    }
    const ending = this.#ending;
    if (!teamwork || teamwork.isOpener || ending === "signed-out") return ending;
    return awaitsOthers ? undefined : teamwork.settle(ending);
  }

  /** Why there is nothing left to do. */
  get #ending(): Ending {
    const { seen, frontier, session, settings, dispatcher } = this.#crew;
    const limit = this.#limitReached;
    if (session.isOver || (session.evidence && !frontier.hasWork)) return "signed-out";
    if (limit && (seen.counts.queued > 0 || (frontier.hasWork && settings.sitemaps))) return limit;
    if (frontier.schedule.parked.length + frontier.parkedOnDisk === 0 && dispatcher.isFull && seen.counts.queued > 0)
      return "max-pages";
    return seen.counts.queued > 0 || frontier.schedule.parked.length > 0 ? "parked" : "complete";
  }

  /** Lets go what has waited for everything else to be done. */
  async #releaseHeldWork(): Promise<void> {
    const { focus, round, shares, session, frontier } = this.#crew;
    let eased = true;
    if (focus.isLearning) {
      focus.finishLearning();
      await alignOrder(this.#crew, this.#equipment);
      await frontier.admit();
    } else if (round?.isReadingLists) {
      await round.choose();
      await this.#checkpoint();
    } else if (shares && !round) shares.relax();
    else eased = false;
    if (eased) frontier.recallHeld();
    if (!frontier.hasWork) for (const entry of session.release()) frontier.giveBack(entry);
  }

  get #limitReached(): Ending | undefined {
    const { seen, settings, session, round } = this.#crew;
    if (session.isOver) return "signed-out";
    if (round?.isSpent) return "budget";
    if (!round && seen.pages >= settings.maxPages) return "max-pages";
    return this.#downloads.isSpent ? "max-bytes" : undefined;
  }

  get #elapsedMs(): number {
    return this.#equipment.clock() - this.#startedAt;
  }

  get #progress(): Progress {
    const { seen, requester, dispatcher, frontier } = this.#crew;
    const waiting = dispatcher.busy === 0 && !frontier.schedule.hasReady && frontier.wakeAt < Infinity;
    return {
      counts: { ...seen.counts },
      bytes: this.#downloads.bytes,
      visits: this.#visits,
      elapsedMs: this.#elapsedMs,
      inFlight: requester.inFlight,
      waitingUntil: waiting ? frontier.wakeAt : undefined,
    };
  }

  #parkingCause({ queues, limiter }: Host): string {
    const now = this.#equipment.clock();
    const asked = limiter.restUntil > now ? "Retry-After" : "Crawl-delay in robots.txt";
    const own = queues.find((queue) => queue.parkedBecause)?.parkedBecause;
    return own ?? `it asks for a wait of ${formatDuration(limiter.opensAt - now)} (${asked})`;
  }

  #wake(): void {
    this.#awake?.();
  }

  /** Returns after a turn of the event loop at the earliest, so that all responses that came together form one batch. */
  async #sleep(until: number): Promise<void> {
    const waitMs = until - this.#equipment.clock();
    if (waitMs > 0 && !this.#crew.dispatcher.hasOutcomes && !this.#fault && !this.#interrupted) {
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
