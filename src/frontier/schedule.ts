import type { Observation } from "./gate.js";
import { Heap } from "./heap.js";
import { type Errand, type Host, type Lane, LONGEST_WAIT_MS, type Pass, Pool } from "./host.js";

/** A say in which of the hosts that could go does go. */
export interface Policy {
  /** May fall at any time. Where it rises, that counts from the host's next update. */
  rank(lane: Lane, priority: number): number;
  /** A pool with a limit of 0, if the lane must wait there until that is `open`ed. */
  hold(lane: Lane): Pool | undefined;
}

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
  policy: Policy = { rank: (_, priority) => priority, hold: () => undefined };
  readonly #ready = new Heap<Host>((a, b) => a.rank > b.rank || (a.rank === b.rank && a.turn < b.turn));
  readonly #waiting = new Heap(sooner);
  readonly #parked = new Heap(sooner);
  /** Pools that have room again and may have hosts waiting. */
  readonly #reopened = new Set<Pool>();
  #turns = 0;
  #crowdedAt = -Infinity;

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
    const { opensAt } = host.gate;
    const restsLong = opensAt < Infinity && opensAt - now > LONGEST_WAIT_MS + 1;
    if (restsLong) for (const errand of host.errands.splice(0)) errand.grant(undefined);
    let readyAt = host.errands.length > 0 ? turnOf(nextErrand(host)!) : Infinity;
    let rank = readyAt <= now ? Infinity : -Infinity;
    let parked = host.errands.length === 0;
    for (const lane of host.lanes) {
      const at = lane.readyAt;
      if (at === Infinity) continue;
      readyAt = Math.min(readyAt, at);
      if (at <= now) rank = Math.max(rank, this.policy.rank(lane, lane.queue.best!.priority));
      parked &&= restsLong || lane.parkedBecause !== undefined;
    }
    const heap =
      readyAt === Infinity ? undefined : readyAt <= now ? this.#ready : parked ? this.#parked : this.#waiting;
    // A held host gets another look, since its best URL may now be one that need not wait.
    if (heap === this.#ready && host.waitingFor && host.waitingFor.limit > 0) return;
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
    host.waitingFor = undefined;
  }

  /**
   * The lane whose step is next; the caller takes that step and then updates its host. Errands are granted
   * on the way, also when the caller has no slot free, since whoever waits for them holds one.
   */
  next(now: number, hasSlot: boolean): Lane | undefined {
    for (const heap of [this.#waiting, this.#parked]) {
      while (heap.top && heap.top.readyAt <= now) this.update(heap.top, now);
    }
    for (;;) {
      this.#admitFromPools(now);
      const host = this.#ready.top;
      if (!host && this.#reopened.size > 0) continue;
      if (host && !hasSlot && !host.slow) this.#crowdedAt = now;
      if (!host || (!hasSlot && host.errands.length === 0)) return undefined;
      const first = nextErrand(host);
      const errand = first && turnOf(first) <= now ? first : undefined;
      const lane = errand?.lane ?? bestLane(host, now);
      if (lane && !errand && this.#ready.size > 1 && this.#hasFallen(lane)) continue;
      const held = lane && !errand ? this.policy.hold(lane) : undefined;
      const full =
        held ?? (lane?.needsRequest ? this.#poolsOf(host).find((pool) => pool.inFlight >= pool.limit) : undefined);
      if (full) {
        this.#ready.remove(host);
        host.waitingFor = full;
        full.waiting.add(host);
      } else if (errand) {
        host.errands.splice(host.errands.indexOf(errand), 1);
        errand.grant(this.enter(errand.lane, now, errand.isPrompt));
      } else if (lane && hasSlot) return lane;
      else if (lane) return undefined;
      else this.update(host, now);
    }
  }

  enter(lane: Lane, now: number, isPrompt = false): Pass {
    const { host } = lane;
    const pools = this.#poolsOf(host);
    for (const pool of pools) pool.inFlight++;
    host.gate.enter();
    host.turn = ++this.#turns;
    this.update(host, now);
    return { lane, pools, startedAt: now, isPrompt, sent: false };
  }

  sent(pass: Pass, now: number): void {
    if (pass.sent) return;
    pass.sent = true;
    pass.lane.host.gate.sent(now, pass.isPrompt);
    this.update(pass.lane.host, now);
  }

  leave(pass: Pass, now: number, observation: Observation): void {
    this.sent(pass, now);
    pass.lane.host.gate.leave(now, pass.startedAt, observation);
    for (const pool of pass.pools) {
      pool.inFlight--;
      if (pool.waiting.size > 0) this.#reopened.add(pool);
    }
    this.update(pass.lane.host, now);
  }

  /** Sets the slow hosts' share of so many slots. Requests that are under way keep theirs. */
  shareOut(slots: number, now: number): void {
    const { slowPool } = this;
    const limit = Math.ceil(slots * (this.isCrowded(now) ? SLOW_SHARE_IF_CROWDED : SLOW_SHARE));
    if (limit > slowPool.limit && slowPool.waiting.size > 0) this.#reopened.add(slowPool);
    slowPool.limit = limit;
  }

  /** Lets the hosts go that a policy has held. */
  open(pool: Pool): void {
    pool.limit = Infinity;
    this.#reopened.add(pool);
  }

  #hasFallen(lane: Lane): boolean {
    const rank = this.policy.rank(lane, lane.queue.best!.priority);
    if (rank >= lane.host.rank) return false;
    lane.host.rank = rank;
    this.#ready.put(lane.host);
    return true;
  }

  #poolsOf(host: Host): Pool[] {
    const pools = host.addressPool ? [host.addressPool] : [];
    if (host.slow) pools.push(this.slowPool);
    return pools;
  }

  #admitFromPools(now: number): void {
    for (const pool of this.#reopened) {
      const [host] = pool.waiting;
      if (host && pool.inFlight < pool.limit) {
        this.remove(host);
        this.update(host, now);
      } else this.#reopened.delete(pool);
    }
  }
}

function nextErrand({ errands }: Host): Errand | undefined {
  return errands.length > 1 ? (errands.find(({ isPrompt }) => isPrompt) ?? errands[0]) : errands[0];
}

function turnOf({ lane: { host }, isPrompt }: Errand): number {
  return isPrompt ? host.gate.admitsAt : host.gate.opensAt;
}

function bestLane(host: Host, now: number): Lane | undefined {
  let best: Lane | undefined;
  for (const lane of host.lanes) {
    if (lane.readyAt <= now && (!best || lane.queue.best!.priority > best.queue.best!.priority)) best = lane;
  }
  return best;
}
