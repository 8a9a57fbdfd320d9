import type { Priority } from "../../model/order.js";
import { outranks, PriorityClass } from "../../model/order.js";
import type { Feature } from "../feature.js";
import { Heap } from "./heap.js";
import { type Host, MAX_WAIT_MS, type OriginQueue, type Permit, Pool, type Waiter } from "./host.js";
import type { Observation } from "./host-limiter.js";
import { HIGHEST, LOWEST } from "./url-queue.js";

/** Slow hosts may hold this share of all slots, and the smaller one while the schedule is crowded. */
const [SLOW_SHARE, SLOW_SHARE_IF_CROWDED, CROWDED_FOR_MS] = [1 / 2, 1 / 20, 10_000];

const sooner = (a: Host, b: Host): boolean => a.readyAt < b.readyAt;

/**
 * Decides which host goes next.
 *
 * Invariant: a host with something to do is in exactly one place. It is `ready` (best URL first, equals in
 * turn), `waiting` for a time, `parked` until a time that the run will not stay for, or in a full pool's list.
 * Whoever changes a host calls `update`.
 */
export class Schedule {
  /** Keeps slow hosts to a share of all slots. */
  readonly slowPool = new Pool(Infinity);
  readonly #features: readonly Feature[];
  /** For whoever does not count slots: a limit on all requests. */
  #all: Pool | undefined;
  readonly #ready = new Heap<Host>(
    (a, b) => outranks(a.rank, b.rank) || (!outranks(b.rank, a.rank) && a.turn < b.turn),
  );
  readonly #waiting = new Heap(sooner);
  readonly #parked = new Heap(sooner);
  /** Pools that have room again and may have hosts waiting. */
  readonly #reopened = new Set<Pool>();
  #turns = 0;
  #crowdedAt = -Infinity;

  constructor(features: readonly Feature[] = []) {
    this.#features = features;
  }

  /** When a host that is not ready now will be. */
  get wakeAt(): number {
    return Math.min(this.#waiting.top?.readyAt ?? Infinity, this.#parked.top?.readyAt ?? Infinity);
  }

  get hasReady(): boolean {
    return this.#ready.size + this.#reopened.size > 0;
  }

  get hasWork(): boolean {
    return this.hasReady || this.#waiting.size > 0;
  }

  get parked(): readonly Host[] {
    return this.#parked.items;
  }

  /** Whether a quick host has lately found no slot free. */
  isCrowded(now: number): boolean {
    return now - this.#crowdedAt < CROWDED_FOR_MS;
  }

  isParked(host: Host): boolean {
    return this.#parked.has(host);
  }

  update(host: Host, now: number): void {
    const { opensAt } = host.limiter;
    const restsLong = opensAt < Infinity && opensAt - now > MAX_WAIT_MS + 1;
    if (restsLong) for (const waiter of host.waiters.splice(0)) waiter.grant(undefined);
    let readyAt = host.waiters.length > 0 ? turnOf(nextWaiter(host)!) : Infinity;
    let rank = readyAt <= now ? HIGHEST : LOWEST;
    let parked = host.waiters.length === 0;
    for (const queue of host.queues) {
      const at = queue.readyAt;
      if (at === Infinity) continue;
      readyAt = Math.min(readyAt, at);
      const own = at <= now ? this.#rankOf(queue) : LOWEST;
      if (outranks(own, rank)) rank = own;
      parked &&= restsLong || queue.parkedBecause !== undefined;
    }
    const heap =
      readyAt === Infinity ? undefined : readyAt <= now ? this.#ready : parked ? this.#parked : this.#waiting;
    // A held host gets another look, since its best URL may now be one that need not wait.
    if (heap === this.#ready && host.waitingFor && host.waitingFor.limit > 0) return waitFor(host.waitingFor, host);
    if (!heap?.has(host)) this.remove(host);
    host.readyAt = readyAt;
    host.rank = rank;
    heap?.put(host);
  }

  remove(host: Host): void {
    this.#ready.remove(host);
    this.#waiting.remove(host);
    this.#parked.remove(host);
    host.waitingFor?.waiting.delete(host);
    host.waitingFor?.urgent.delete(host);
    host.waitingFor = undefined;
  }

  /**
   * The queue whose step is next; the caller takes that step and then updates its host. Waiters are served
   * on the way, also when the caller has no slot free, since whoever waits for them holds one.
   */
  next(now: number, hasSlot: boolean): OriginQueue | undefined {
    for (const heap of [this.#waiting, this.#parked]) {
      while (heap.top && heap.top.readyAt <= now) this.update(heap.top, now);
    }
    for (;;) {
      this.#admitFromPools(now);
      const host = this.#ready.top;
      if (!host && this.#reopened.size > 0) continue;
      if (host && !hasSlot && !host.slow) this.#crowdedAt = now;
      if (!host || (!hasSlot && host.waiters.length === 0)) return undefined;
      const first = nextWaiter(host);
      const waiter = first && turnOf(first) <= now ? first : undefined;
      const queue = waiter?.queue ?? bestQueue(host, now);
      if (queue && !waiter && this.#ready.size > 1 && this.#hasFallen(queue)) continue;
      const held = queue && !waiter ? this.#holdOn(queue) : undefined;
      const full =
        held ??
        (waiter || queue?.needsRequest ? this.#poolsOf(host).find((pool) => pool.inFlight >= pool.limit) : undefined);
      if (full) {
        this.#ready.remove(host);
        waitFor(full, host);
      } else if (waiter) {
        host.waiters.splice(host.waiters.indexOf(waiter), 1);
        waiter.grant(this.enter(waiter.queue, now, waiter.isPrompt));
      } else if (queue && hasSlot) return queue;
      else if (queue) return undefined;
      else this.update(host, now);
    }
  }

  enter(queue: OriginQueue, now: number, isPrompt = false): Permit {
    const { host } = queue;
    const pools = this.#poolsOf(host);
    for (const pool of pools) pool.inFlight++;
    host.limiter.enter();
    host.turn = ++this.#turns;
    this.update(host, now);
    return { queue, pools, startedAt: now, isPrompt, sent: false };
  }

  sent(permit: Permit, now: number): void {
    if (permit.sent) return;
    permit.sent = true;
    permit.queue.host.limiter.sent(now, permit.isPrompt);
    this.update(permit.queue.host, now);
  }

  leave(permit: Permit, now: number, observation: Observation): void {
    this.sent(permit, now);
    permit.queue.host.limiter.leave(now, permit.startedAt, observation);
    for (const pool of permit.pools) {
      pool.inFlight--;
      if (pool.waiting.size > 0) this.#reopened.add(pool);
    }
    this.update(permit.queue.host, now);
  }

  /** Sets the slow hosts' share of so many slots. Requests that are under way keep theirs. */
  shareOut(slots: number, now: number): void {
    const { slowPool } = this;
    const limit = Math.ceil(slots * (this.isCrowded(now) ? SLOW_SHARE_IF_CROWDED : SLOW_SHARE));
    if (limit > slowPool.limit && slowPool.waiting.size > 0) this.#reopened.add(slowPool);
    slowPool.limit = limit;
  }

  limitAll(requests: number): void {
    this.#all = new Pool(requests);
  }

  /** Lets the hosts go that a feature has held. */
  open(pool: Pool): void {
    pool.limit = Infinity;
    this.#reopened.add(pool);
  }

  #rankOf(queue: OriginQueue): Priority {
    const { priorityClass, score } = queue.urls.best!;
    const rank = { priorityClass, score };
    if (priorityClass === PriorityClass.Ordinary)
      for (const feature of this.#features) rank.score = feature.rank?.(queue, rank.score) ?? rank.score;
    return rank;
  }

  #holdOn(queue: OriginQueue): Pool | undefined {
    for (const feature of this.#features) {
      const pool = feature.hold?.(queue);
      if (pool) return pool;
    }
    return undefined;
  }

  /** A rank may fall at any time. Where it rises, that counts from the host's next update. */
  #hasFallen(queue: OriginQueue): boolean {
    const rank = this.#rankOf(queue);
    if (!outranks(queue.host.rank, rank)) return false;
    queue.host.rank = rank;
    this.#ready.put(queue.host);
    return true;
  }

  #poolsOf(host: Host): Pool[] {
    const pools = host.addressPool ? [host.addressPool] : [];
    if (host.slow) pools.push(this.slowPool);
    if (this.#all) pools.push(this.#all);
    return pools;
  }

  #admitFromPools(now: number): void {
    for (const pool of this.#reopened) {
      const [host] = pool.urgent.size > 0 ? pool.urgent : pool.waiting;
      if (host && pool.inFlight < pool.limit) {
        this.remove(host);
        this.update(host, now);
      } else this.#reopened.delete(pool);
    }
  }
}

function waitFor(pool: Pool, host: Host): void {
  host.waitingFor = pool;
  pool.waiting.add(host);
  if (host.waiters.length > 0) pool.urgent.add(host);
}

function nextWaiter({ waiters }: Host): Waiter | undefined {
  return waiters.length > 1 ? (waiters.find(({ isPrompt }) => isPrompt) ?? waiters[0]) : waiters[0];
}

function turnOf({ queue: { host }, isPrompt }: Waiter): number {
  return isPrompt ? host.limiter.admitsAt : host.limiter.opensAt;
}

function bestQueue(host: Host, now: number): OriginQueue | undefined {
  let best: OriginQueue | undefined;
  for (const queue of host.queues) {
    if (queue.readyAt <= now && (!best || outranks(queue.urls.best!, best.urls.best!))) best = queue;
  }
  return best;
}
