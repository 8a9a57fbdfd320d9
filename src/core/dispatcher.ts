import { createHash } from "node:crypto";
import type { Version } from "../content/diff/compare.js";
import { disallowingRule } from "../content/robots/robots.js";
import type { Guards } from "../features/guards/feature.js";
import type { Outages } from "../features/recrawl/outages/outages.js";
import { conditionalHeaders, confirms, isSuccess, termsOf } from "../features/recrawl/revisits.js";
import type { Round } from "../features/recrawl/round.js";
import type { Rendering } from "../features/render/feature.js";
import type { Focus } from "../features/topic/feature.js";
import type { DomainBudgets } from "../features/trust/domain-budgets.js";
import { type Body, type Fetcher, type FetchFailure, type FetchResponse, failure } from "../model/fetcher.js";
import type { Verdict, VisitRecord } from "../model/records.js";
import { Semaphore } from "../model/semaphore.js";
import type { Settings } from "../model/settings.js";
import { targetOf, withoutRoute } from "../url/key.js";
import { judge, type Rule, skip } from "../url/rules.js";
import type { CrawlUrl } from "./crawl-url.js";
import type { Frontier } from "./frontier/frontier.js";
import type { OriginQueue } from "./frontier/host.js";
import type { Answered, Failed, Outcome } from "./outcome.js";
import type { ParsedPage } from "./parse/parser.js";
import type { ParserPool } from "./parse/parser-pool.js";
import { chunksOf } from "./parse/read-body.js";
import { isRetryable, type Requester } from "./requester.js";
import type { RobotsLoader } from "./robots-loader.js";
import type { SeenSet } from "./seen-set.js";

export interface DispatcherParts {
  frontier: Frontier;
  seen: SeenSet;
  fetcher: Fetcher;
  requester: Requester;
  robotsLoader: RobotsLoader;
  parsers: ParserPool;
  guards: Guards;
  focus: Focus;
  rendering: Rendering;
  round: Round | undefined;
  outages: Outages;
  /** See `Equipment`. */
  headersSince: number;
  reread(url: string, visit: VisitRecord, limit?: number): Promise<Version>;
  shares: DomainBudgets | undefined;
  rules: readonly Rule[];
  settings: Settings;
  clock: () => number;
  /** Whether the run wants no new work for now, for a reason of its own. */
  isHeldBack(): boolean;
  onOutcome(): void;
  onFault(error: unknown): void;
}

/** With no more slots than this, none is free again before its outcome is recorded. */
const STRICT_SLOTS = 32;
/** Two versions of a page are compared in memory, so larger ones take turns. */
const LARGE_BYTES = 1 << 19;

/**
 * Starts work whenever the frontier has some and there is room. A step holds its slot until the loop has recorded its
 * outcome, so that with one slot each choice is made with all the evidence. Many slots are there to hide latency, so
 * each beyond the first few may start a new request while its last response is analysed and recorded.
 */
export class Dispatcher {
  /** Steps whose outcome is not recorded yet. */
  busy = 0;
  readonly #parts: DispatcherParts;
  #outcomes: Outcome[] = [];
  /** Steps that have not handed in their outcome, and who waits for the last of them. */
  #running = 0;
  #onIdle: (() => void) | undefined;
  #analysing = 0;
  readonly #large = new Semaphore(1);
  /** Taken entries that will count as pages if they end as fetched or failed. */
  readonly #counted = new Set<CrawlUrl>();
  #timer: NodeJS.Timeout | undefined;
  #timerAt = Infinity;
  #soon: NodeJS.Immediate | undefined;
  #stopped = false;

  constructor(parts: DispatcherParts) {
    this.#parts = parts;
  }

  get hasOutcomes(): boolean {
    return this.#outcomes.length > 0;
  }

  get pagesUnderWay(): number {
    return this.#counted.size;
  }

  /** Whether the crawl holds `--max-pages`, with the pages that are under way. */
  get isFull(): boolean {
    const { seen, settings } = this.#parts;
    return seen.pages + this.#counted.size >= settings.maxPages;
  }

  get allSlotsAreTaken(): boolean {
    const { concurrency } = this.#parts.settings;
    const answered = this.#analysing + this.busy - this.#running;
    return this.busy >= concurrency + Math.min(answered, Math.max(0, concurrency - STRICT_SLOTS));
  }

  /** The one predicate of backpressure. */
  get hasSlot(): boolean {
    const { round, fetcher, clock } = this.#parts;
    return (
      !this.allSlotsAreTaken &&
      !(round ? round.isSpent : this.isFull) &&
      fetcher.readyAt <= clock() &&
      !this.#parts.isHeldBack()
    );
  }

  /** Starts all that can start now, and sets a timer for what must wait. */
  pump(): void {
    try {
      if (!this.#stopped) this.#startAll();
    } catch (error) {
      // A user's rule has thrown, perhaps inside a timer or a socket's callback.
      this.#stopped = true;
      this.#parts.onFault(error);
    }
  }

  /** The same, once all the responses that have come are read. */
  pumpSoon(): void {
    this.#soon ??= setImmediate(() => {
      this.#soon = undefined;
      this.pump();
    });
  }

  #startAll(): void {
    const { frontier, robotsLoader, fetcher, clock } = this.#parts;
    for (let queue = frontier.next(this.hasSlot); queue; queue = frontier.next(this.hasSlot)) {
      const entry = queue.urls.best!;
      // The rules may have narrowed since it was queued, and then not even its robots.txt is wanted.
      const verdict = judge(this.#parts.rules, entry) ?? this.#hostVerdict(queue, entry);
      if (!verdict && !robotsLoader.isReady(queue)) this.#start(robotsLoader.step(queue));
      else if (frontier.take(queue)) this.#dispatch(queue, entry, verdict);
    }
    this.#wakeAt(Math.min(frontier.wakeAt, fetcher.readyAt > clock() ? fetcher.readyAt : Infinity));
  }

  /** For a queue that a page in the browser needs. That page holds a slot, so this does not wait for one. */
  prepare(queue: OriginQueue): void {
    if (!this.#stopped) this.#start(this.#parts.robotsLoader.step(queue, true));
  }

  takeOutcomes(): Outcome[] {
    const outcomes = this.#outcomes;
    this.#outcomes = [];
    return outcomes;
  }

  /** Frees the slots of outcomes that have been recorded, and the room of their bodies. */
  finish(outcomes: readonly Outcome[]): void {
    const { frontier, fetcher } = this.#parts;
    this.busy -= outcomes.length;
    for (const outcome of outcomes) {
      if (outcome.kind === "prepared") {
        outcome.queue.preparing = false;
        frontier.update(outcome.queue);
        continue;
      }
      this.#parts.guards.release(outcome.entry);
      this.#parts.rendering.release(outcome.entry);
      if ("response" in outcome && outcome.response && !outcome.shell) fetcher.release(outcome.response.body);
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
    this.#parts.rendering.stop();
    this.#parts.requester.stop();
    if (this.#running === 0) return;
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
    });
  }

  #hostVerdict(queue: OriginQueue, entry: CrawlUrl): Verdict | undefined {
    const { settings, robotsLoader } = this.#parts;
    const { pages, maxPages } = queue.host;
    if (pages >= maxPages && entry.state === "queued")
      return skip("limit", `its host has had --max-pages-per-host ${maxPages}`);
    if (queue.refusal || settings.ignoreRobots || !robotsLoader.isReady(queue)) return queue.refusal;
    const line = disallowingRule(queue.robots!, targetOf(withoutRoute(entry.url)));
    return line ? skip("robots", `robots.txt says ${line}`) : undefined;
  }

  #dispatch(queue: OriginQueue, entry: CrawlUrl, ruling: Verdict | undefined): void {
    const { guards } = this.#parts;
    if (!ruling && this.#parts.outages.isDown(entry)) return this.#start(Promise.resolve({ kind: "spared", entry }));
    if (!ruling && (entry.needsPrevious || guards.needsScreening(entry)))
      return this.#start(Promise.resolve({ kind: "doubtful", entry }));
    if (!ruling && !this.#parts.rendering.admits(queue, entry)) return;
    const verdict = ruling ?? guards.admit(entry);
    if (entry.counts && verdict?.state !== "skipped") {
      this.#counted.add(entry);
      queue.host.pagesInFlight++;
      this.#parts.shares?.charge(queue, entry.flags);
      if (verdict) this.#parts.frontier.update(queue);
    }
    this.#start(verdict ? Promise.resolve({ kind: "refused", entry, verdict }) : this.#visit(queue, entry));
  }

  async #visit(queue: OriginQueue, entry: CrawlUrl): Promise<Answered | Failed> {
    const { frontier, requester, rendering, round, reread, clock } = this.#parts;
    const previous = entry.previous ?? undefined;
    round?.onRequest(entry);
    const headers = rendering.needsBody(entry) ? undefined : conditionalHeaders(entry, this.#parts.headersSince);
    const shell = rendering.shellFor(entry);
    const held = shell ? { ...shell.response, startedAt: clock() } : rendering.subRequests.spares.take(entry.url);
    const response =
      held ??
      (await requester.send(frontier.schedule.enter(queue, clock()), { url: withoutRoute(entry.url), headers }));
    if (response.kind === "failure") return { kind: "failed", entry, failure: response };
    round?.onAnswer(entry, response.status);
    if (previous?.record) previous.terms ??= termsOf(await reread(entry.url, previous, 0));
    if (response.status === 304 && headers?.length && !confirms(response, previous!)) {
      previous!.etag = previous!.lastModified = undefined;
      round?.refund(entry);
      return { kind: "failed", entry, response, failure: failure("cancelled", "it is asked for again, whole") };
    }

    this.#analysing++;
    const parsed = await this.#parse(entry, response);
    this.#analysing--;
    const isWall = parsed.kind === "failure" && parsed.reason === "blocked";
    if (isRetryable(response.status) && !isWall) {
      const fault = failure("server-error", `the server answered ${response.status}`, true);
      return { kind: "failed", entry, response, failure: fault };
    }
    if (parsed.kind === "failure") return { kind: "failed", entry, response, shell, failure: parsed };
    return rendering.refine({ kind: "answered", entry, response, parsed, shell });
  }

  async #parse(entry: CrawlUrl, response: FetchResponse): Promise<ParsedPage | FetchFailure> {
    const { parsers, focus, reread } = this.#parts;
    const { previous, url, flags, hints, auxiliary } = entry;
    const job = { response, flags, base: hints?.base, terms: focus.terms };
    const isComparable = previous?.record && isSuccess(previous) && isSuccess(response) && !auxiliary;
    if (!isComparable || (await digestOf(response.body)) === previous.digest) return parsers.parse(job);
    const compare = async (): Promise<ParsedPage | FetchFailure> =>
      parsers.parse({ ...job, previous: await reread(url, previous) });
    return previous.bytes + response.body.length > LARGE_BYTES ? this.#large.take(compare) : compare();
  }

  #start(work: Promise<Outcome>): void {
    this.busy++;
    this.#running++;
    const ended = (): void => {
      if (--this.#running === 0) this.#onIdle?.();
    };
    work.then(
      (outcome) => {
        this.#outcomes.push(outcome);
        this.#parts.onOutcome();
        ended();
      },
      (error) => {
        this.#parts.onFault(error);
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
      Math.min(time - this.#parts.clock(), 60_000),
    );
  }
}

async function digestOf(body: Body): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of chunksOf(body)) hash.update(chunk);
  return hash.digest("hex");
}
