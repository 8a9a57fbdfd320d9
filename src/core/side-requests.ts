import { disallowingRule } from "../content/robots/robots.js";
import type { Fetcher, FetchRequest, FetchResponse } from "../model/fetcher.js";
import type { Reply } from "../model/findings.js";
import type { Lru } from "../model/lru.js";
import type { HostRecord, Verdict } from "../model/records.js";
import type { Settings } from "../model/settings.js";
import type { StoreReader } from "../model/store.js";
import { targetOf, urlKey } from "../url/key.js";
import { CrawlUrl } from "./crawl-url.js";
import { Frontier } from "./frontier/frontier.js";
import type { Host, OriginQueue } from "./frontier/host.js";
import { Requester } from "./requester.js";
import { RobotsLoader } from "./robots-loader.js";
import { SeenSet } from "./seen-set.js";

export interface SideRequestParts {
  /** Read for the pauses and the robots.txt files of the hosts that the crawl has met. Never written. */
  store: StoreReader;
  fetcher: Fetcher;
  settings: Settings;
  agent: string;
  clock: () => number;
  /** What earlier side requests have learned of hosts. `stop` adds to it. */
  earlier?: Lru<string, HostRecord>;
}

export type SideResult = FetchResponse | (Reply & { kind: "failure" | "unchecked" });

export interface SideRequest extends FetchRequest {
  /** Only pages at public addresses have led to it. */
  isFromPublic?: boolean;
}

interface Waiter {
  request: SideRequest;
  /** It has had its one try that does not count. */
  forgiven: boolean;
  resolve(result: SideResult): void;
  reject(error: unknown): void;
}

/** A host that wants a longer pause than this is not waited for. */
const PATIENCE_MS = 20_000;
/** Nor is one that has left so many requests in a row unanswered. */
const SILENCES = 8;
const STOPPED: SideResult = { kind: "unchecked", reason: "queued" };
const NO_COUNTS = { queued: 0, fetched: 0, failed: 0, skipped: 0, retired: 0 };

/** Sends requests that are no part of a crawl, under its schedule, gates and robots.txt. Nothing is stored. */
export class SideRequests {
  readonly #parts: SideRequestParts;
  readonly #frontier: Frontier;
  readonly #requester: Requester;
  readonly #robotsLoader: RobotsLoader;
  readonly #waiters = new Map<CrawlUrl, Waiter>();
  #busy = 0;
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  /** `mayContact` judges where robots.txt redirects to. */
  constructor(parts: SideRequestParts, mayContact: (url: string) => boolean) {
    const { store, fetcher, clock } = parts;
    const settings = { ...parts.settings, maxPagesPerHost: Infinity, sitemaps: false };
    const frontier = new Frontier(store, new SeenSet(store, NO_COUNTS, 0), settings, clock);
    frontier.hosts.storeMayHoldMore = false;
    this.#parts = parts;
    this.#frontier = frontier;
    this.#requester = new Requester(frontier, fetcher, clock, { onChange: () => this.#pump(), onRest: () => {} });
    this.#robotsLoader = new RobotsLoader({ ...parts, settings, frontier, mayContact, requester: this.#requester });
  }

  /** The caller releases a response's body. Of one host's requests, the higher priority goes first. */
  async send(request: SideRequest, priority: number, forgiven = false): Promise<SideResult> {
    const { hosts } = this.#frontier;
    const entry = Object.assign(new CrawlUrl(urlKey(request.url), request.url), { inQueue: true, priority });
    this.#forgetIdleHosts();
    while (!hosts.queueOf(entry.origin)) await hosts.load([entry.origin]);
    if (this.#stopped) return STOPPED;
    const queue = hosts.queueOf(entry.origin)!;
    const earlier = this.#parts.earlier?.get(queue.host.name);
    if (earlier) recall(queue.host, earlier);
    return new Promise((resolve, reject) => {
      this.#waiters.set(entry, { request, forgiven, resolve, reject });
      queue.urls.offer(entry);
      this.#review(queue.host);
    });
  }

  /** Whether an origin that has just answered is at a private address. */
  isPrivate(origin: string): boolean {
    return this.#frontier.hosts.queueOf(origin)?.place?.isPrivate === true;
  }

  /** Cancels what is in flight. Every request, now and later, ends as unchecked. */
  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    this.#requester.stop();
    for (const { resolve } of this.#waiters.values()) resolve(STOPPED);
    for (const host of this.#frontier.hosts.all) this.#parts.earlier?.set(host.name, host.toRecord());
  }

  #pump(): void {
    if (this.#stopped) return;
    const { settings, fetcher, clock } = this.#parts;
    const next = (): OriginQueue | undefined =>
      this.#frontier.next(this.#busy < settings.concurrency && fetcher.readyAt <= clock());
    for (let queue = next(); queue; queue = next()) {
      if (queue.place?.closedToPublic && this.#waiters.get(queue.urls.best!)!.request.isFromPublic)
        this.#take(queue).resolve({ kind: "unchecked", reason: "private-address" });
      else if (!this.#robotsLoader.isReady(queue)) this.#start(queue, this.#prepare(queue));
      else if (!settings.ignoreRobots && disallowingRule(queue.robots!, targetOf(queue.urls.best!.url)))
        this.#take(queue).resolve({ kind: "unchecked", reason: "robots" });
      else this.#start(queue, this.#request(queue));
    }
    clearTimeout(this.#timer);
    const wakeAt = Math.min(this.#frontier.wakeAt, fetcher.readyAt > clock() ? fetcher.readyAt : Infinity);
    if (wakeAt < Infinity) this.#timer = setTimeout(() => this.#pump(), Math.min(wakeAt - clock(), PATIENCE_MS));
  }

  #start(queue: OriginQueue, work: Promise<void>): void {
    this.#busy++;
    work.then(
      () => {
        this.#busy--;
        this.#review(queue.host);
      },
      (error) => {
        for (const { reject } of this.#waiters.values()) reject(error);
        this.stop();
      },
    );
  }

  async #prepare(queue: OriginQueue): Promise<void> {
    await this.#robotsLoader.step(queue);
    // A refused queue must be emptied before the schedule hands it out again.
    queue.preparing = false;
    this.#giveUpIfHopeless(queue);
  }

  async #request(queue: OriginQueue): Promise<void> {
    const { request, forgiven, resolve, reject } = this.#take(queue);
    const permit = this.#frontier.schedule.enter(queue, this.#parts.clock());
    const result = await this.#requester.send(permit, request).catch(reject);
    if (!result) return;
    queue.failures = result.kind === "failure" && result.reason === "timeout" ? queue.failures + 1 : 0;
    if (result.kind === "response") resolve(result);
    else if (result.freeRetry && !forgiven) this.send(request, Infinity, true).then(resolve, reject);
    else if (result.reason === "cancelled") resolve(STOPPED);
    else if (result.reason === "private-address") resolve({ kind: "unchecked", reason: result.reason });
    else resolve({ kind: "failure", reason: result.reason, message: result.message });
  }

  #take(queue: OriginQueue): Waiter {
    const entry = this.#frontier.take(queue)!;
    const waiter = this.#waiters.get(entry)!;
    this.#waiters.delete(entry);
    entry.inQueue = false;
    this.#frontier.giveBack(entry);
    return waiter;
  }

  #review(host: Host): void {
    if (this.#stopped) return;
    for (const queue of host.queues) this.#giveUpIfHopeless(queue);
    this.#frontier.update(host.queues[0]!);
    this.#pump();
  }

  #giveUpIfHopeless(queue: OriginQueue): void {
    const result = queue.preparing ? undefined : hopeless(queue, this.#parts.clock());
    while (result && queue.urls.best) this.#take(queue).resolve(result);
  }

  #forgetIdleHosts(): void {
    const { hosts, schedule } = this.#frontier;
    if (hosts.size < this.#parts.settings.cacheHosts + this.#waiters.size) return;
    hosts.takeChanges();
    const now = this.#parts.clock();
    const idle = [...hosts.all].filter(
      (host) => hosts.canEvict(host) && host.limiter.opensAt <= now && !host.queues.some((queue) => queue.hasWork),
    );
    for (const host of idle) schedule.remove(host);
    hosts.evict(idle);
  }
}

/** Takes in what the store cannot know, since side requests write nothing to it. */
function recall({ limiter, robots }: Host, earlier: HostRecord): void {
  limiter.lastRequestAt = Math.max(limiter.lastRequestAt, earlier.lastRequestAt);
  limiter.restUntil = Math.max(limiter.restUntil, earlier.restUntil);
  for (const [origin, file] of Object.entries(earlier.robots))
    if (file.fetchedAt > (robots[origin]?.fetchedAt ?? -1)) robots[origin] = file;
}

function replyTo(refusal: Verdict): SideResult {
  if (refusal.state === "failed") return { kind: "failure", reason: refusal.reason, message: refusal.rule };
  return { kind: "unchecked", reason: "private-address" };
}

/** What all of a queue's URLs get without a request, if asking is of no use. */
function hopeless(queue: OriginQueue, now: number): SideResult | undefined {
  const { refusal, parkedBecause, parkedByStatus: status, place, failures, host } = queue;
  if (refusal) return replyTo(refusal);
  if (host.limiter.restUntil - now > PATIENCE_MS)
    return { kind: "failure", reason: "blocked", message: "its host has asked for a long pause" };
  if (parkedBecause) {
    return {
      kind: "failure",
      reason: status ? "server-error" : place ? "network" : "dns",
      message: parkedBecause,
      status,
    };
  }
  if (host.limiter.crawlDelayMs > PATIENCE_MS) return { kind: "unchecked", reason: "robots" };
  return failures >= SILENCES ? { kind: "failure", reason: "timeout", message: "its host does not answer" } : undefined;
}
