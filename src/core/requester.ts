import { retryAfterMs } from "../content/http/headers.js";
import { type Download, type Fetcher, type FetchRequest, type FetchResult, failure, header } from "../model/fetcher.js";
import type { Frontier } from "./frontier/frontier.js";
import type { OriginQueue, Permit } from "./frontier/host.js";
import type { Observation } from "./frontier/host-limiter.js";

/** A request that takes this long marks its host as slow. */
const SLOW_MS = 5000;

export function isRetryable(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status < 600);
}

function observe(result: FetchResult, now: number): Observation {
  if (result.kind === "failure") return {};
  if (!isRetryable(result.status)) return { latencyMs: result.latencyMs };
  const wait = retryAfterMs(header(result, "retry-after"), header(result, "date"), now);
  return { overloaded: wait !== undefined || result.status === 429 || result.status === 503, retryAfterMs: wait };
}

export interface RequesterEvents {
  /** A gate has changed, so another request may be possible. */
  onChange(): void;
  /** A host has asked for a rest, which must not be lost to a crash. */
  onRest(): void;
}

/** The only caller of the fetcher. It needs a pass for each request, so none can go around its host's limiter. */
export class Requester {
  readonly #frontier: Frontier;
  readonly #fetcher: Fetcher;
  readonly #clock: () => number;
  readonly #events: RequesterEvents;
  /** Oldest first. Not a map, whose discarded tables would keep every answer alive until a full collection. */
  readonly #flights: [Permit, Download][] = [];
  #stopped = false;

  constructor(frontier: Frontier, fetcher: Fetcher, clock: () => number, events: RequesterEvents) {
    this.#frontier = frontier;
    this.#fetcher = fetcher;
    this.#clock = clock;
    this.#events = events;
  }

  get inFlight(): number {
    return this.#flights.length;
  }

  async send(permit: Permit, request: FetchRequest, signal?: AbortSignal): Promise<FetchResult> {
    const { schedule, hosts } = this.#frontier;
    const { host } = permit.queue;
    request.onSend = () => {
      schedule.sent(permit, this.#clock());
      // On an open connection this runs inside `fetch`, before the caller has counted the request's slot.
      if (host.limiter.pauseMs > 0) queueMicrotask(() => this.#events.onChange());
    };
    const download = this.#fetcher.fetch(request);
    const flight: [Permit, Download] = [permit, download];
    this.#flights.push(flight);
    if (this.#stopped || signal?.aborted) download.cancel();
    signal?.addEventListener("abort", download.cancel);
    const result = await download.result;
    signal?.removeEventListener("abort", download.cancel);
    const now = this.#clock();
    const observation = observe(result, now);
    this.#flights.splice(this.#flights.indexOf(flight), 1);
    host.slow = now - permit.startedAt >= SLOW_MS;
    schedule.leave(permit, now, observation);
    hosts.touch(host);
    if (observation.overloaded) this.#events.onRest();
    this.#events.onChange();
    return result;
  }

  /**
   * Waits for the turn of a queue that has been located, ahead of its queue, and then sends.
   * `page` is given if a page in the browser waits for it.
   */
  async sendErrand(queue: OriginQueue, request: FetchRequest, page?: { signal?: AbortSignal }): Promise<FetchResult> {
    const { errands } = queue.host;
    const signal = page?.signal;
    let withdraw = (): void => {};
    const permit = await new Promise<Permit | undefined>((grant) => {
      if (this.#stopped || signal?.aborted) return grant(undefined);
      const errand = { queue, grant, isPrompt: page !== undefined };
      withdraw = () => {
        if (errands.includes(errand)) errands.splice(errands.indexOf(errand), 1);
        this.#frontier.update(queue);
        grant(undefined);
      };
      signal?.addEventListener("abort", withdraw);
      errands.push(errand);
      this.#frontier.update(queue);
      this.#events.onChange();
    });
    signal?.removeEventListener("abort", withdraw);
    if (permit) return this.send(permit, request, signal);
    return this.#stopped || signal?.aborted
      ? failure("cancelled", "the run is over")
      : failure("network", `${queue.host.name} is resting`);
  }

  /**
   * For when all slots are taken and hosts are waiting. A request was given its slot before anyone knew that it
   * would be slow, so those beyond the slow hosts' share are cancelled, and queue again within that share.
   */
  preemptSlow(): void {
    const { slowPool } = this.#frontier.schedule;
    const now = this.#clock();
    let room = slowPool.limit - slowPool.inFlight;
    for (const [permit, download] of this.#flights) {
      if (now - permit.startedAt < SLOW_MS) break;
      if (!permit.pools.includes(slowPool) && --room < 0) download.cancel();
    }
  }

  stop(): void {
    this.#stopped = true;
    for (const [, download] of this.#flights) download.cancel();
    for (const host of this.#frontier.hosts.all) for (const errand of host.errands.splice(0)) errand.grant(undefined);
  }
}
