import { fingerprintOf } from "../../model/hash.js";
import type { Priority } from "../../model/order.js";
import { outranks } from "../../model/order.js";
import type { Settings } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import type { CrawlUrl } from "../crawl-url.js";
import type { Feature } from "../feature.js";
import type { SeenSet } from "../seen-set.js";
import { Heap } from "./heap.js";
import type { Host, OriginQueue } from "./host.js";
import { Hosts } from "./hosts.js";
import { Schedule } from "./schedule.js";
import { LOWEST } from "./url-queue.js";

const MIN_HEAD = 8;
const MAX_REFILL = 1024;
/** While hosts wait on disk, this share of those in memory makes way for them at each commit. */
const ROTATION = 0.02;

/**
 * The Mercator frontier: a priority queue for each origin, and a schedule of hosts. The store holds all of it,
 * and this class keeps the part that is needed next in bounded memory.
 */
export class Frontier {
  readonly hosts: Hosts;
  readonly schedule: Schedule;
  /** Parked hosts that were dropped from memory to make room. */
  parkedOnDisk = 0;
  /** The same for hosts that a feature was holding back, until `recallHeld` or a new URL of theirs. */
  readonly #heldOrigins = new Set<number>();
  readonly #store: StoreReader;
  readonly #seen: SeenSet;
  readonly #settings: Settings;
  readonly #clock: () => number;
  /** The fingerprints of their origins. This run leaves them alone, or each scan would try them all again. */
  readonly #parkedOrigins = new Set<number>();
  /** Entries that wait to be tried again. */
  readonly #delayed = new Heap<CrawlUrl>((a, b) => a.notBefore < b.notBefore);
  /** Offered entries whose host is not in memory yet. */
  #homeless: CrawlUrl[] = [];
  readonly #changed = new Set<OriginQueue>();
  /** Queues that can do nothing until they are refilled. */
  readonly #starved = new Set<OriginQueue>();
  /** Queues whose address or robots.txt is being sought, which a side request does without holding a slot. */
  readonly #preparing = new Set<OriginQueue>();
  /** The scan of the store for origins with work: where it stands, and whether another must follow it. */
  #scanAfter: string | undefined = "";
  #scanAgain = false;

  constructor(
    store: StoreReader,
    seen: SeenSet,
    settings: Settings,
    clock: () => number,
    quietSince = 0,
    features: readonly Feature[] = [],
  ) {
    this.#store = store;
    this.#seen = seen;
    this.#settings = settings;
    this.#clock = clock;
    this.hosts = new Hosts(store, settings, quietSince, features);
    this.schedule = new Schedule(features);
  }

  /** Whether something could be fetched if the store were committed and read. */
  get isStarved(): boolean {
    return this.#starved.size > 0 || (this.#scanAfter !== undefined && !this.schedule.hasWork);
  }

  /** Whether there is more to do than to wait for parked hosts. */
  get hasWork(): boolean {
    if (this.schedule.hasWork || this.#delayed.size > 0 || this.isStarved) return true;
    return [...this.#preparing].some((queue) => queue.hasWork);
  }

  get wakeAt(): number {
    return Math.min(this.schedule.wakeAt, this.#delayed.top?.notBefore ?? Infinity);
  }

  /** Takes an entry that has joined the queue or changed its priority. It counts from the next `admit` on. */
  offer(entry: CrawlUrl): void {
    if (entry.taken || !entry.inQueue) return;
    const queue = this.hosts.queueOf(entry.origin);
    if (!queue) this.#homeless.push(entry);
    else {
      queue.urls.offer(entry);
      this.#changed.add(queue);
    }
  }

  /** Takes an entry that has left the queue without being handed out. */
  withdraw(entry: CrawlUrl): void {
    const queue = this.hosts.queueOf(entry.origin);
    if (!queue || entry.taken) return;
    queue.urls.remove(entry);
    this.update(queue);
  }

  /** Loads the hosts of the entries offered, as far as there is room, and puts them on the schedule. */
  async admit(): Promise<void> {
    if (this.#homeless.length > 0) {
      const entries = this.#homeless;
      this.#homeless = [];
      if (this.#heldOrigins.size > 0) for (const { origin } of entries) this.#heldOrigins.delete(fingerprintOf(origin));
      const origins = [...new Set(entries.map(({ origin }) => origin))].filter((each) => this.#isWanted(each));
      await this.hosts.load(origins.slice(0, this.#room));
      for (const entry of entries) {
        if (this.hosts.queueOf(entry.origin)) this.offer(entry);
        else if (this.#isWanted(entry.origin)) this.#leftOnDisk();
      }
    }
    for (const queue of this.#changed) this.update(queue);
    this.#changed.clear();
  }

  /** The queue whose step is next. See `Schedule.next`. */
  next(hasSlot: boolean): OriginQueue | undefined {
    const now = this.#clock();
    for (let due = this.#delayed.top; due && due.notBefore <= now; due = this.#delayed.top) {
      this.#delayed.remove(due);
      this.giveBack(due);
    }
    return this.schedule.next(now, hasSlot);
  }

  /** Takes a queue's best entry. If that still has a pause to serve, it is kept back and nothing is returned. */
  take(queue: OriginQueue): CrawlUrl | undefined {
    const entry = queue.urls.best!;
    queue.urls.take(entry);
    queue.host.served = true;
    this.update(queue);
    if (entry.notBefore <= this.#clock()) return entry;
    this.#delayed.put(entry);
    return undefined;
  }

  /** Ends a `take`. An entry that is still in the queue will be handed out again, from its `notBefore` on. */
  giveBack(entry: CrawlUrl): void {
    if (entry.inQueue && entry.notBefore > this.#clock()) return this.#delayed.put(entry);
    const queue = this.hosts.queueOf(entry.origin)!;
    queue.urls.giveBack(entry);
    if (entry.inQueue) this.update(queue);
  }

  update(queue: OriginQueue): void {
    if (!queue.urls.best && queue.urls.hasMoreInStore) this.#starved.add(queue);
    this.schedule.update(queue.host, this.#clock());
  }

  /** A queue hands nothing out while its address or robots.txt is being sought. */
  setPreparing(queue: OriginQueue, isPreparing: boolean): void {
    queue.preparing += isPreparing ? 1 : -1;
    if (queue.preparing > 0) this.#preparing.add(queue);
    else this.#preparing.delete(queue);
    this.update(queue);
  }

  /** Gives the held hosts that had to leave memory another look, for when a feature has let them go. */
  recallHeld(): void {
    if (this.#heldOrigins.size > 0) this.#leftOnDisk();
    this.#heldOrigins.clear();
  }

  /** Brings memory back within its bounds and reads ahead. The store must hold every change made so far. */
  async restock(): Promise<void> {
    this.#evictHosts();
    await this.#scanForHosts();
    const queues = [...this.hosts.queues].filter((queue) => queue.hasWork);
    const headSize = Math.max(MIN_HEAD, Math.floor(this.#settings.cacheUrls / 4 / Math.max(1, queues.length)));
    const refillSize = Math.min(headSize, MAX_REFILL);
    this.#starved.clear();
    for (const { urls } of queues) if (urls.headSize > 2 * headSize) urls.trim(headSize);
    const wanted = queues
      .filter(({ urls }) => urls.hasMoreInStore && (!urls.best || urls.headSize < refillSize / 2))
      .map((queue) => ({ queue, origin: queue.origin, limit: refillSize + queue.urls.taken }));
    const found = wanted.length > 0 ? await this.#store.queued(wanted) : [];
    for (const [index, { queue, limit }] of wanted.entries()) {
      const entries = found[index]!.map((record) => this.#seen.adopt(record));
      queue.urls.refill(entries, entries.length < limit);
      // It may have run dry while the store was being asked.
      this.#starved.delete(queue);
      this.update(queue);
    }
    this.schedule.shareOut(queues.length > 1 ? this.#settings.concurrency : Infinity, this.#clock());
    this.#seen.sweep();
  }

  /** For a replay, which loads hosts as its pages come and never works a queue off. The store must be up to date. */
  shed(): void {
    if (this.hosts.size > this.#settings.cacheHosts) this.evict(this.hosts.idle);
  }

  /** Drops idle hosts from memory. */
  evict(hosts: readonly Host[]): void {
    for (const host of hosts) this.schedule.remove(host);
    this.hosts.evict(hosts);
  }

  get #room(): number {
    return Math.max(0, this.#settings.cacheHosts - this.hosts.size);
  }

  /** Whether an origin with work should be brought into memory. */
  #isWanted(origin: string): boolean {
    const fingerprint = fingerprintOf(origin);
    return !this.hosts.queueOf(origin) && !this.#parkedOrigins.has(fingerprint) && !this.#heldOrigins.has(fingerprint);
  }

  #leftOnDisk(): void {
    this.hosts.storeMayHoldMore = true;
    if (this.#scanAfter === undefined) this.#scanAfter = "";
    else this.#scanAgain = true;
  }

  async #scanForHosts(): Promise<void> {
    for (let reads = 0; this.#scanAfter !== undefined && this.#room > 0 && reads < 4; reads++) {
      const limit = Math.max(this.#room, 256);
      const origins = await this.#store.queuedOrigins(this.#scanAfter, limit);
      const absent = origins.filter((origin) => this.#isWanted(origin));
      const loaded = absent.slice(0, this.#room);
      await this.hosts.load(loaded);
      if (loaded.length < absent.length) this.#scanAfter = loaded.at(-1) ?? this.#scanAfter;
      else if (origins.length === limit) this.#scanAfter = origins.at(-1);
      else {
        // Every origin with work is in memory now, so a new one can start without waiting for a commit.
        if (!this.#scanAgain && this.parkedOnDisk + this.#heldOrigins.size === 0) this.hosts.storeMayHoldMore = false;
        this.#scanAfter = this.#scanAgain ? "" : undefined;
        this.#scanAgain = false;
        return;
      }
    }
  }

  /** Once the cache is nearly full, hosts without work go. If others wait on disk, so do the least promising. */
  #evictHosts(): void {
    const { cacheHosts } = this.#settings;
    if (this.hosts.size < 0.9 * cacheHosts) return;
    const { idle } = this.hosts;
    const hasWork = (host: Host): boolean => host.queues.some((queue) => queue.hasWork);
    const leaving = idle.filter((host) => !hasWork(host));
    if (this.#scanAfter !== undefined) {
      const parked = idle.filter((host) => this.schedule.isParked(host));
      this.parkedOnDisk += parked.length;
      for (const { origin } of parked.flatMap(({ queues }) => queues)) this.#parkedOrigins.add(fingerprintOf(origin));
      const held = new Set(idle.filter((host) => host.waitingFor?.limit === 0 && hasWork(host)));
      for (const { queues } of held) for (const { origin } of queues) this.#heldOrigins.add(fingerprintOf(origin));
      const best = ({ queues }: Host): Priority =>
        queues.reduce((top, { urls }) => (urls.best && outranks(urls.best, top) ? urls.best : top), LOWEST);
      // A host that left between two tries for its robots.txt would start them over, and never be parked.
      const served = idle.filter(
        (host) => host.served && hasWork(host) && !held.has(host) && !this.schedule.isParked(host),
      );
      const wanted = Math.floor(ROTATION * cacheHosts) - leaving.length - parked.length - held.size;
      const rotated = served.sort((a, b) => (outranks(best(a), best(b)) ? 1 : -1)).slice(0, Math.max(0, wanted));
      if (rotated.length > 0) this.#leftOnDisk();
      leaving.push(...parked, ...held, ...rotated);
    }
    this.evict(leaving);
  }
}
