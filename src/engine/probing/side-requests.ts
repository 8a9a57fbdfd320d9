import { Entry } from "../../frontier/entry.js";
import { Frontier } from "../../frontier/frontier.js";
import type { Host, Lane } from "../../frontier/host.js";
import { Ledger } from "../../frontier/ledger.js";
import type { Fetcher, FetchRequest, FetchResponse } from "../../model/fetcher.js";
import type { Reply } from "../../model/findings.js";
import type { Lru } from "../../model/lru.js";
import type { HostRecord, Verdict } from "../../model/records.js";
import type { Settings } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { disallowingRule } from "../../robots/robots.js";
import { targetOf, urlKey } from "../../url/key.js";
import { Preparer } from "../preparer.js";
import { Requester } from "../requester.js";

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
  readonly #preparer: Preparer;
  readonly #waiters = new Map<Entry, Waiter>();
  #busy = 0;
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  /** `mayContact` judges where robots.txt redirects to. */
  constructor(parts: SideRequestParts, mayContact: (url: string) => boolean) {
    const { store, fetcher, clock } = parts;
    const settings = { ...parts.settings, maxPagesPerHost: Infinity, sitemaps: false };
    const frontier = new Frontier(store, new Ledger(store, NO_COUNTS, 0), settings, clock);
    frontier.hosts.storeMayHoldMore = false;
    this.#parts = parts;
    this.#frontier = frontier;
    this.#requester = new Requester(frontier, fetcher, clock, { onChange: () => this.#pump(), onRest: () => {} });
    this.#preparer = new Preparer({ ...parts, settings, frontier, mayContact, requester: this.#requester });
  }

  /** The caller releases a response's body. Of one host's requests, the higher priority goes first. */
  async send(request: SideRequest, priority: number, forgiven = false): Promise<SideResult> {
    const { hosts } = this.#frontier;
    const entry = Object.assign(new Entry(urlKey(request.url), request.url), { inQueue: true, priority });
    this.#forgetIdleHosts();
    while (!hosts.laneOf(entry.origin)) await hosts.load([entry.origin]);
    if (this.#stopped) return STOPPED;
    const lane = hosts.laneOf(entry.origin)!;
    const earlier = this.#parts.earlier?.get(lane.host.name);
    if (earlier) recall(lane.host, earlier);
    return new Promise((resolve, reject) => {
      this.#waiters.set(entry, { request, forgiven, resolve, reject });
      lane.queue.offer(entry);
      this.#review(lane.host);
    });
  }

  /** Whether an origin that has just answered is at a private address. */
  isPrivate(origin: string): boolean {
    return this.#frontier.hosts.laneOf(origin)?.place?.isPrivate === true;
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
    const next = (): Lane | undefined =>
      this.#frontier.next(this.#busy < settings.concurrency && fetcher.readyAt <= clock());
    for (let lane = next(); lane; lane = next()) {
      if (lane.place?.closedToPublic && this.#waiters.get(lane.queue.best!)!.request.isFromPublic)
        this.#take(lane).resolve({ kind: "unchecked", reason: "private-address" });
      else if (!this.#preparer.isReady(lane)) this.#start(lane, this.#prepare(lane));
      else if (!settings.ignoreRobots && disallowingRule(lane.robots!, targetOf(lane.queue.best!.url)))
        this.#take(lane).resolve({ kind: "unchecked", reason: "robots" });
      else this.#start(lane, this.#request(lane));
    }
    clearTimeout(this.#timer);
    const wakeAt = Math.min(this.#frontier.wakeAt, fetcher.readyAt > clock() ? fetcher.readyAt : Infinity);
    if (wakeAt < Infinity) this.#timer = setTimeout(() => this.#pump(), Math.min(wakeAt - clock(), PATIENCE_MS));
  }

  #start(lane: Lane, work: Promise<void>): void {
    this.#busy++;
    work.then(
      () => {
        this.#busy--;
        this.#review(lane.host);
      },
      (error) => {
        for (const { reject } of this.#waiters.values()) reject(error);
        this.stop();
      },
    );
  }

  async #prepare(lane: Lane): Promise<void> {
    await this.#preparer.step(lane);
    // A refused lane must be emptied before the schedule hands it out again.
    lane.preparing = false;
    this.#giveUpIfHopeless(lane);
  }

  async #request(lane: Lane): Promise<void> {
    const { request, forgiven, resolve, reject } = this.#take(lane);
    const pass = this.#frontier.schedule.enter(lane, this.#parts.clock());
    const result = await this.#requester.send(pass, request).catch(reject);
    if (!result) return;
    lane.failures = result.kind === "failure" && result.reason === "timeout" ? lane.failures + 1 : 0;
    if (result.kind === "response") resolve(result);
    else if (result.freeRetry && !forgiven) this.send(request, Infinity, true).then(resolve, reject);
    else if (result.reason === "cancelled") resolve(STOPPED);
    else if (result.reason === "private-address") resolve({ kind: "unchecked", reason: result.reason });
    else resolve({ kind: "failure", reason: result.reason, message: result.message });
  }

  #take(lane: Lane): Waiter {
    const entry = this.#frontier.take(lane)!;
    const waiter = this.#waiters.get(entry)!;
    this.#waiters.delete(entry);
    entry.inQueue = false;
    this.#frontier.giveBack(entry);
    return waiter;
  }

  #review(host: Host): void {
    if (this.#stopped) return;
    for (const lane of host.lanes) this.#giveUpIfHopeless(lane);
    this.#frontier.update(host.lanes[0]!);
    this.#pump();
  }

  #giveUpIfHopeless(lane: Lane): void {
    const result = lane.preparing ? undefined : hopeless(lane, this.#parts.clock());
    while (result && lane.queue.best) this.#take(lane).resolve(result);
  }

  #forgetIdleHosts(): void {
    const { hosts, schedule } = this.#frontier;
    if (hosts.size < this.#parts.settings.cacheHosts + this.#waiters.size) return;
    hosts.takeChanges();
    const now = this.#parts.clock();
    const idle = [...hosts.all].filter(
      (host) => hosts.canEvict(host) && host.gate.opensAt <= now && !host.lanes.some((lane) => lane.hasWork),
    );
    for (const host of idle) schedule.remove(host);
    hosts.evict(idle);
  }
}

/** Takes in what the store cannot know, since side requests write nothing to it. */
function recall({ gate, robots }: Host, earlier: HostRecord): void {
  gate.lastRequestAt = Math.max(gate.lastRequestAt, earlier.lastRequestAt);
  gate.restUntil = Math.max(gate.restUntil, earlier.restUntil);
  for (const [origin, file] of Object.entries(earlier.robots))
    if (file.fetchedAt > (robots[origin]?.fetchedAt ?? -1)) robots[origin] = file;
}

function replyTo(refusal: Verdict): SideResult {
  if (refusal.state === "failed") return { kind: "failure", reason: refusal.reason, message: refusal.rule };
  return { kind: "unchecked", reason: "private-address" };
}

/** What all of a lane's URLs get without a request, if asking is of no use. */
function hopeless(lane: Lane, now: number): SideResult | undefined {
  const { refusal, parkedBecause, parkedByStatus: status, place, failures, host } = lane;
  if (refusal) return replyTo(refusal);
  if (host.gate.restUntil - now > PATIENCE_MS)
    return { kind: "failure", reason: "blocked", message: "its host has asked for a long pause" };
  if (parkedBecause) {
    return {
      kind: "failure",
      reason: status ? "server-error" : place ? "network" : "dns",
      message: parkedBecause,
      status,
    };
  }
  if (host.gate.crawlDelayMs > PATIENCE_MS) return { kind: "unchecked", reason: "robots" };
  return failures >= SILENCES ? { kind: "failure", reason: "timeout", message: "its host does not answer" } : undefined;
}
