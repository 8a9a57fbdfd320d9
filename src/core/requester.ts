import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { retryAfterMs } from "../content/http/headers.js";
import {
  type Body,
  type Download,
  type Fetcher,
  type FetchRequest,
  type FetchResponse,
  type FetchResult,
  failure,
  header,
} from "../model/fetcher.js";
import type { Verdict } from "../model/records.js";
import type { Settings } from "../model/settings.js";
import { originOf } from "../url/key.js";
import { redirectTarget } from "../url/redirects.js";
import { skip } from "../url/rules.js";
import type { Frontier } from "./frontier/frontier.js";
import type { OriginQueue, Permit } from "./frontier/host.js";
import type { Observation, SharedLimits, Ticket } from "./frontier/host-limiter.js";
import { thisThread } from "./frontier/host-limiter.js";
import { isRetryable } from "./retry-policy.js";
import { RobotsLoader } from "./robots-loader.js";

/** What requests depend on. A run has all of it, and so has whoever makes some without a run. */
export interface Network {
  frontier: Frontier;
  fetcher: Fetcher;
  settings: Settings;
  /** The product token that robots.txt files address. */
  agent: string;
  clock: () => number;
  /** Whether robots.txt is to be fetched at all. */
  wantsRobots(): boolean;
  /** Whether robots.txt may redirect there. */
  mayContact(url: string): boolean;
  /** A limiter has changed, so another request may be possible. */
  onChange(): void;
  /** A host has asked for a rest, which must not be lost to a crash. */
  onRest(): void;
}

/** A request that is not a queued page. It goes ahead of its host's queue. */
export interface SideRequest extends FetchRequest {
  /** Only pages at public addresses have led to it. */
  isFromPublic?: boolean;
  /** A page in the browser is waiting, so it is spared the host's pause and waits for no retry of robots.txt. */
  isPrompt?: boolean;
  /** robots.txt has no say: the request is for that file, or is part of the user's own sign-in. */
  skipsRobots?: boolean;
  /** For its first try, if the caller holds one already. */
  permit?: Permit;
  /** It must not be sent again, even if it may never have arrived. */
  once?: boolean;
  signal?: AbortSignal;
  /** Given if redirects are followed. It sees each before its body is released, and returns any objection to the next hop. */
  follow?(redirect: FetchResponse, target: string, hops: number): Promise<string | undefined> | string | undefined;
}

/** The caller releases a response's body. `refused`: the request was not made. */
export type SideResult = FetchResult | { kind: "refused"; verdict: Verdict };

/** A request that takes this long marks its host as slow. */
const SLOW_MS = 5000;

const ASKS_FOR_REST = "asks for a long wait (Retry-After or Crawl-delay)";

/** The request was not made, and has used up no try. */
const TURNED_AWAY = failure("cancelled", "the request was cancelled while it waited for its host", true);

function observe(result: FetchResult, now: number): Observation {
  if (result.kind === "failure") return {};
  if (!isRetryable(result.status)) return { latencyMs: result.latencyMs };
  const wait = retryAfterMs(header(result, "retry-after"), header(result, "date"), now);
  return { overloaded: wait !== undefined || result.status === 429 || result.status === 503, retryAfterMs: wait };
}

/** The only caller of the fetcher. It needs a permit for each request, so none can go around its host's limiter. */
export class Requester {
  readonly robots: RobotsLoader;
  /** The WARC records of exchanges that belong to no visit, until the loop appends them. */
  readonly unarchived: [response: Body, request: Uint8Array][] = [];
  protected readonly network: Network;
  /** Oldest first. Not a map, whose discarded tables would keep every response alive until a full collection. */
  readonly #flights: [Permit, Download][] = [];
  readonly #stopper = new AbortController();

  constructor(network: Network) {
    this.network = network;
    this.robots = new RobotsLoader(network, this);
    setMaxListeners(0, this.stopped);
  }

  get inFlight(): number {
    return this.#flights.length;
  }

  /** Aborts when the run makes no more requests. */
  get stopped(): AbortSignal {
    return this.#stopper.signal;
  }

  async send(permit: Permit, request: FetchRequest, signal?: AbortSignal): Promise<FetchResult> {
    const { frontier, fetcher, clock, onChange, onRest } = this.network;
    const { host } = permit.queue;
    const ticket = thisThread.sharedLimits && (await this.#share(thisThread.sharedLimits, permit, signal));
    if (ticket === false) return TURNED_AWAY;
    request.onSend = () => {
      ticket?.sent();
      if (host.limiter.pauseMs === 0) return frontier.schedule.sent(permit, clock());
      // The pause counts from after the write, which a busy machine may hold up. On an open connection that is inside
      // `fetch`, before the caller has counted the request's slot.
      queueMicrotask(() => {
        frontier.schedule.sent(permit, clock());
        onChange();
      });
    };
    const download = fetcher.fetch(request);
    const flight: [Permit, Download] = [permit, download];
    this.#flights.push(flight);
    if (this.stopped.aborted || signal?.aborted) download.cancel();
    signal?.addEventListener("abort", download.cancel);
    const result = await download.result;
    signal?.removeEventListener("abort", download.cancel);
    const now = clock();
    const observation = observe(result, now);
    this.#flights.splice(this.#flights.indexOf(flight), 1);
    host.slow = now - permit.startedAt >= SLOW_MS;
    ticket?.leave(observation);
    frontier.schedule.leave(permit, now, observation);
    frontier.hosts.touch(host);
    if (observation.overloaded) onRest();
    onChange();
    return result;
  }

  /** Holds each hop to the address guard, robots.txt and its host's limiter. */
  async request(first: SideRequest): Promise<SideResult> {
    for (let request = first, hops = 0; ; hops++) {
      const [result, queue] = await this.#atOrigin(request, (own) => this.hop(own, request));
      const target = first.follow && result.kind === "response" && redirectTarget(result);
      if (!target) return result;
      const objection = await first.follow!(result, target, hops);
      this.network.fetcher.release(result.body);
      if (objection) return { kind: "refused", verdict: skip("excluded", objection) };
      request = { ...first, url: target, permit: undefined, isFromPublic: !queue.endpoint!.isPrivate };
    }
  }

  /** What the address guard or robots.txt has against a request, for a caller that may answer it from memory. */
  async objectionTo(request: SideRequest): Promise<SideResult | undefined> {
    return (await this.#atOrigin(request, (queue) => this.robots.prepare(queue, request)))[0];
  }

  isOver({ signal }: SideRequest): boolean {
    return this.stopped.aborted || signal?.aborted === true;
  }

  /**
   * For when all slots are taken and hosts are waiting. A request was given its slot before anyone knew that it
   * would be slow, so those beyond the slow hosts' share are cancelled, and queue again within that share.
   */
  preemptSlow(): void {
    const { slowPool } = this.network.frontier.schedule;
    const now = this.network.clock();
    let room = slowPool.limit - slowPool.inFlight;
    for (const [permit, download] of this.#flights) {
      if (now - permit.startedAt < SLOW_MS) break;
      if (!permit.pools.includes(slowPool) && --room < 0) download.cancel();
    }
  }

  stop(): void {
    this.#stopper.abort();
    for (const [, download] of this.#flights) download.cancel();
    for (const { waiters } of this.network.frontier.hosts.all)
      for (const { grant } of waiters.splice(0)) grant(undefined);
  }

  protected async hop(queue: OriginQueue, request: SideRequest): Promise<SideResult> {
    const { fetcher, clock } = this.network;
    const obstacle = (await this.robots.prepare(queue, request)) ?? this.obstacleAt(queue);
    if (obstacle) return obstacle;
    for (let isForgiven = request.once, held = request.permit; ; held = undefined) {
      while (fetcher.readyAt > clock() && !this.isOver(request)) await sleep(Math.min(fetcher.readyAt - clock(), 100));
      const permit = held ?? (this.isOver(request) ? undefined : await this.#permit(queue, request));
      if (!permit && this.isOver(request)) return failure("cancelled", "the run is over");
      if (!permit) return this.obstacleAt(queue) ?? failure("network", `${queue.host.name} ${ASKS_FOR_REST}`);
      const result = await this.send(permit, { ...request }, request.signal);
      if (result === TURNED_AWAY) {
        const rest = this.obstacleAt(queue);
        if (rest) return rest;
      } else if (result.kind === "response" || !result.freeRetry || isForgiven) return result;
      else isForgiven = true;
    }
  }

  /** Why an origin is not worth waiting for. A run waits for as long as its schedule does. */
  protected obstacleAt(_queue: OriginQueue): SideResult | undefined {
    return undefined;
  }

  /** Waits for the host's turn among all who share it. False if there will be none soon: the permit is then given back. */
  async #share(limits: SharedLimits, permit: Permit, signal?: AbortSignal): Promise<Ticket | false> {
    const { frontier, clock, onChange } = this.network;
    const { queue, isPrompt } = permit;
    const { name: host, limiter, addressPool } = queue.host;
    const delayMs = Math.max(limiter.delayMs, limiter.crawlDelayMs);
    const own = { perHost: limiter.limit, perAddress: addressPool?.limit ?? Infinity, delayMs };
    const claim = { ...own, host, address: queue.endpoint?.address ?? host, isPrompt };
    const turn = await limits(claim, signal ? [this.stopped, signal] : [this.stopped]);
    // The wait was for others, and does not make the host a slow one.
    permit.startedAt = clock();
    if (typeof turn === "object") return turn;
    limiter.restUntil = Math.max(limiter.restUntil, turn ?? 0);
    frontier.schedule.leave(permit, clock(), {});
    frontier.hosts.touch(queue.host);
    onChange();
    return false;
  }

  /** Keeps the origin's host in memory for as long as the work takes. */
  async #atOrigin<Result>(
    { url }: SideRequest,
    work: (queue: OriginQueue) => Promise<Result>,
  ): Promise<[Result, OriginQueue]> {
    const { hosts } = this.network.frontier;
    const origin = originOf(url);
    while (!hosts.queueOf(origin)) await hosts.load([origin]);
    const queue = hosts.queueOf(origin)!;
    queue.host.pins++;
    return [await work(queue).finally(() => queue.host.pins--), queue];
  }

  async #permit(queue: OriginQueue, { isPrompt, signal }: SideRequest): Promise<Permit | undefined> {
    const { frontier, onChange } = this.network;
    const { waiters } = queue.host;
    let withdraw = (): void => {};
    const permit = await new Promise<Permit | undefined>((grant) => {
      const waiter = { queue, grant, isPrompt };
      withdraw = () => {
        if (waiters.includes(waiter)) waiters.splice(waiters.indexOf(waiter), 1);
        frontier.update(queue);
        grant(undefined);
      };
      signal?.addEventListener("abort", withdraw);
      waiters.push(waiter);
      frontier.update(queue);
      onChange();
    });
    signal?.removeEventListener("abort", withdraw);
    return permit;
  }
}
