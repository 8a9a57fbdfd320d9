import { hostLimitRule } from "../model/advice.js";
import { failure } from "../model/fetcher.js";
import type { Verdict } from "../model/records.js";
import { withoutRoute } from "../url/key.js";
import { judge, skip } from "../url/rules.js";
import type { RunContext } from "./context.js";
import type { CrawlUrl } from "./crawl-url.js";
import type { PageRequest } from "./feature.js";
import type { OriginQueue } from "./frontier/host.js";
import { type Failed, type Fetched, fetched, type Outcome } from "./outcome.js";
import { isRetryable } from "./retry-policy.js";

/** With no more slots than this, none is free again before its outcome is recorded. */
const STRICT_SLOTS = 32;

/**
 * Starts work whenever the frontier has some and there is room. A step holds its slot until the loop has recorded its
 * outcome, so that with one slot each choice is made with all the evidence. Many slots are there to hide latency, so
 * each beyond the first few may start a new request while its last response is parsed and recorded.
 * With `Batching` each but the first may, so that outcomes can wait for one another.
 */
export class Dispatcher {
  /** Steps whose outcome is not recorded yet. */
  busy = 0;
  readonly #run: RunContext;
  #outcomes: Outcome[] = [];
  /** Until when they may wait for more. */
  #gatherUntil = Infinity;
  /** Steps that have not handed in their outcome, and who waits for the last of them. */
  #running = 0;
  #onIdle: (() => void) | undefined;
  #parsing = 0;
  /** Taken entries that will count as pages if they end as fetched or failed. */
  readonly #counted = new Set<CrawlUrl>();
  #timer: NodeJS.Timeout | undefined;
  #timerAt = Infinity;
  #soon: NodeJS.Immediate | undefined;
  #stopped = false;

  constructor(run: RunContext) {
    this.#run = run;
  }

  /** When the outcomes in hand should be recorded. They wait only while there is other work, and room for it. */
  get recordAt(): number {
    const { batching, frontier } = this.#run;
    if (this.#outcomes.length === 0) return Infinity;
    return batching && frontier.schedule.hasWork && this.#outcomes.length < this.#spareSlots ? this.#gatherUntil : 0;
  }

  get pagesUnderWay(): number {
    return this.#counted.size;
  }

  /** Whether the crawl holds `--max-pages`, with the pages that are under way. */
  get isFull(): boolean {
    const { seen, settings } = this.#run;
    return seen.pages + this.#counted.size >= settings.maxPages;
  }

  get allSlotsAreTaken(): boolean {
    const { concurrency } = this.#run.settings;
    const answered = this.#parsing + this.busy - this.#running;
    return this.busy >= concurrency + Math.min(answered, this.#spareSlots);
  }

  get #spareSlots(): number {
    const { settings, batching } = this.#run;
    return Math.max(0, settings.concurrency - (batching ? 1 : STRICT_SLOTS));
  }

  /** The one predicate of backpressure. */
  get #hasSlot(): boolean {
    const { plan, driver, clock, goesOnWhenFull } = this.#run;
    return (
      !this.allSlotsAreTaken &&
      (goesOnWhenFull || !this.isFull) &&
      !this.#run.limit &&
      plan.fetcher.readyAt <= clock() &&
      !driver.isHeldBack()
    );
  }

  /** Starts all that can start now, and sets a timer for what must wait. */
  pump(): void {
    try {
      if (!this.#stopped) this.#startAll();
    } catch (error) {
      // A user's rule has thrown, perhaps inside a timer or a socket's callback.
      this.#stopped = true;
      this.#run.driver.onError(error);
    }
  }

  /** The same, once all the responses that have come are read. */
  pumpSoon(): void {
    this.#soon ??= setImmediate(() => {
      this.#soon = undefined;
      this.pump();
    });
  }

  takeOutcomes(): Outcome[] {
    const outcomes = this.#outcomes;
    [this.#outcomes, this.#gatherUntil] = [[], Infinity];
    return outcomes;
  }

  /** Frees the slots of outcomes that the recorder has seen, and the room of their bodies. */
  finish(outcomes: readonly Outcome[]): void {
    const { frontier, features, plan } = this.#run;
    this.busy -= outcomes.length;
    for (const outcome of outcomes) {
      if (outcome.kind === "prepared") {
        frontier.setPreparing(outcome.queue, false);
        continue;
      }
      for (const feature of features) feature.release?.(outcome.entry);
      if ("response" in outcome && outcome.response && !outcome.shell) plan.fetcher.release(outcome.response.body);
      if (!this.#counted.delete(outcome.entry)) continue;
      const queue = frontier.hosts.queueOf(outcome.entry.origin)!;
      queue.host.pagesInFlight--;
      frontier.update(queue);
    }
  }

  /** Cancels what is in flight, and waits until every step has handed in its outcome. */
  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timer);
    this.#run.requester.stop();
    if (this.#running === 0) return;
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
    });
  }

  #startAll(): void {
    const { frontier, rules, plan, clock } = this.#run;
    for (let queue = frontier.next(this.#hasSlot); queue; queue = frontier.next(this.#hasSlot)) {
      const entry = queue.urls.best!;
      // The rules may have narrowed since it was queued, and then not even its robots.txt is wanted.
      const verdict = judge(rules, entry) ?? this.#hostVerdict(queue, entry);
      if (!verdict && this.#prepare(queue)) continue;
      if (frontier.take(queue)) this.#dispatch(queue, entry, verdict);
    }
    const { readyAt } = plan.fetcher;
    this.#wakeAt(Math.min(frontier.wakeAt, readyAt > clock() ? readyAt : Infinity));
  }

  #hostVerdict(queue: OriginQueue, entry: CrawlUrl): Verdict | undefined {
    const { robots } = this.#run.requester;
    const { pages, maxPages } = queue.host;
    if (pages >= maxPages && entry.state === "queued") return skip("limit", hostLimitRule(maxPages));
    return robots.isReady(queue) ? robots.verdictOn(queue, entry.url) : undefined;
  }

  /** Takes a step that the origin needs first, if any. It waits until that is recorded, so that it knows of its sitemaps. */
  #prepare(queue: OriginQueue): boolean {
    const { frontier, requester, features } = this.#run;
    let step = requester.robots.isReady(queue) ? undefined : requester.robots.step(queue);
    for (const feature of features) step ??= feature.prepare?.(queue);
    if (!step) return false;
    frontier.setPreparing(queue, true);
    this.#start(step.then(() => ({ kind: "prepared", queue })));
    return true;
  }

  #dispatch(queue: OriginQueue, entry: CrawlUrl, ruling: Verdict | undefined): void {
    let verdict = ruling;
    for (const feature of this.#run.features) {
      const admission = verdict ?? feature.admit?.(entry, queue);
      if (admission === "later") return;
      if (typeof admission === "function")
        return this.#start(Promise.resolve({ kind: "lookup", entry, lookUp: admission }));
      verdict = admission;
    }
    if (entry.counts && verdict?.state !== "skipped") {
      this.#counted.add(entry);
      queue.host.pagesInFlight++;
      if (verdict) this.#run.frontier.update(queue);
    }
    this.#start(verdict ? Promise.resolve({ kind: "refused", entry, verdict }) : this.#fetch(queue, entry));
  }

  async #fetch(queue: OriginQueue, entry: CrawlUrl): Promise<Fetched | Failed> {
    const { frontier, requester, features, clock } = this.#run;
    const request: PageRequest = { url: withoutRoute(entry.url) };
    for (const feature of features) feature.beforeFetch?.(entry, request);
    const shell = request.cached?.shell;
    const response =
      request.cached?.response ?? (await requester.send(frontier.schedule.enter(queue, clock()), request));
    if (response.kind === "failure") return { kind: "failed", entry, failure: response };

    this.#parsing++;
    const parsed = await this.#run.parse(entry, response);
    this.#parsing--;
    const isWall = parsed.kind === "failure" && parsed.reason === "blocked";
    if (isRetryable(response.status) && !isWall) {
      const error = failure("server-error", `the server answered ${response.status}`, true);
      return { kind: "failed", entry, response, failure: error };
    }
    if (parsed.kind === "failure") return { kind: "failed", entry, response, shell, failure: parsed };
    let outcome: Fetched | Failed = fetched(entry, response, parsed, shell);
    for (const feature of features)
      if (feature.afterParse && outcome.kind === "fetched") outcome = await feature.afterParse(outcome, request);
    return outcome;
  }

  #start(work: Promise<Outcome>): void {
    const { driver, clock, batching } = this.#run;
    this.busy++;
    this.#running++;
    const ended = (): void => {
      if (--this.#running === 0) this.#onIdle?.();
    };
    work.then(
      (outcome) => {
        const before = this.recordAt;
        this.#outcomes.push(outcome);
        // A request is waiting for a lookup.
        const mayWait = batching && outcome.kind !== "lookup";
        this.#gatherUntil = mayWait ? Math.min(this.#gatherUntil, clock() + batching.recordMs) : 0;
        if (this.recordAt < before || before === 0) driver.wake();
        ended();
      },
      (error) => {
        driver.onError(error);
        ended();
      },
    );
  }

  #wakeAt(time: number): void {
    if (time >= this.#timerAt) return;
    clearTimeout(this.#timer);
    this.#timerAt = time;
    this.#timer = setTimeout(
      () => {
        this.#timerAt = Infinity;
        this.pump();
      },
      Math.min(time - this.#run.clock(), 60_000),
    );
  }
}
