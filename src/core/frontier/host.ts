import type { Robots } from "../../content/robots/robots.js";
import type { Endpoint } from "../../model/fetcher.js";
import type { HostRecord, Verdict } from "../../model/records.js";
import type { HeapItem } from "./heap.js";
import { HostLimiter } from "./host-limiter.js";
import { LOWEST, UrlQueue } from "./url-queue.js";

/** A host that asks for a longer wait than this is parked: the run does not stay for it. */
export const MAX_WAIT_MS = 10 * 60_000;

/** One origin of a host: its queue, and what must be known before any of it is fetched. */
export class OriginQueue {
  readonly host: Host;
  readonly origin: string;
  readonly urls: UrlQueue;
  endpoint: Endpoint | undefined;
  /** Applies to all its URLs without a request: the name does not exist, or the address is private. */
  refusal: Verdict | undefined;
  robots: Robots | undefined;
  robotsExpireAt = 0;
  /** How many wait for its address or robots.txt, how often seeking those has failed, and when to try again. */
  preparing = 0;
  attempts = 0;
  retryAt = 0;
  parkedBecause: string | undefined;
  /** What its robots.txt answered, if that is why. */
  parkedByStatus: number | undefined;
  /** Requests in a row that got no good response. */
  failures = 0;

  constructor(host: Host, origin: string, storeMayHoldMore: boolean) {
    this.host = host;
    this.origin = origin;
    this.urls = new UrlQueue(storeMayHoldMore);
  }

  /** When its next step can be taken, or `Infinity` if there is none. */
  get readyAt(): number {
    const { pages, pagesInFlight, maxPages } = this.host;
    // Whether the host's share is used up depends on how the requests under way end.
    if (this.preparing > 0 || !this.urls.best || (pagesInFlight > 0 && pages + pagesInFlight >= maxPages))
      return Infinity;
    return this.needsRequest ? Math.max(this.retryAt, this.host.limiter.opensAt) : this.retryAt;
  }

  get needsRequest(): boolean {
    return (
      this.endpoint !== undefined && !this.refusal && (this.host.pages < this.host.maxPages || !this.urls.best?.counts)
    );
  }

  get hasWork(): boolean {
    return this.urls.headSize > 0 || this.urls.hasMoreInStore;
  }
}

/** A limit on requests in flight that several hosts share. */
export class Pool {
  inFlight = 0;
  limit: number;
  /** Hosts that would go if there were room. */
  readonly waiting = new Set<Host>();
  /** Those of them that have a `Waiter`. They go first, since whoever waits for it holds a slot. */
  readonly urgent = new Set<Host>();

  constructor(limit: number) {
    this.limit = limit;
  }
}

/** The right to make one request to a host. */
export interface Permit {
  readonly queue: OriginQueue;
  readonly pools: readonly Pool[];
  startedAt: number;
  /** See `Waiter`. */
  readonly isPrompt: boolean;
  sent: boolean;
}

/** A request from no queue, such as one for robots.txt, that waits for its permit. It goes first. */
export interface Waiter {
  queue: OriginQueue;
  /** A page in the browser is waiting for it, so it does not wait for the pause. */
  isPrompt?: boolean;
  /** Without a permit if the host is parked or the run is over. */
  grant(permit: Permit | undefined): void;
}

/** A name or address with any explicit port. Its http and https queues share one limiter. */
export class Host implements HeapItem {
  readonly name: string;
  readonly limiter: HostLimiter;
  readonly queues: OriginQueue[] = [];
  readonly waiters: Waiter[] = [];
  readonly robots: HostRecord["robots"];
  /** See `HostRecord`. */
  readonly lessons: object;
  /** URLs fetched or failed, and those on their way to being so. */
  pages: number;
  pagesInFlight = 0;
  readonly maxPages: number;
  /** Steps of other hosts that need this one to stay in memory. */
  pins = 0;
  /** Shared with the other hosts at its address. */
  addressPool: Pool | undefined;
  /** Its last request took very long. */
  slow = false;
  /** One of its URLs has been handed out since it came into memory. */
  served = false;

  // The schedule's own notes.
  slot = -1;
  readyAt = Infinity;
  rank = LOWEST;
  turn = 0;
  waitingFor: Pool | undefined;

  constructor(record: HostRecord, maxPages: number) {
    this.maxPages = maxPages;
    this.name = record.name;
    this.pages = record.pages;
    this.robots = record.robots;
    this.lessons = record.lessons ?? {};
    this.limiter = new HostLimiter(record.lastRequestAt, record.restUntil);
  }

  get isBusy(): boolean {
    return (
      this.limiter.inFlight + this.waiters.length + this.pagesInFlight + this.pins > 0 ||
      this.queues.some((queue) => queue.preparing > 0 || queue.urls.taken > 0)
    );
  }

  toRecord(): HostRecord {
    const { lastRequestAt, restUntil } = this.limiter;
    return {
      name: this.name,
      pages: this.pages,
      lastRequestAt,
      restUntil,
      robots: { ...this.robots },
      lessons: this.lessons,
    };
  }
}
