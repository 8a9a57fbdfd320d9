import type { Endpoint } from "../../model/fetcher.js";
import type { HostRecord } from "../../model/records.js";
import type { Settings } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { hostOf } from "../../url/key.js";
import type { Feature } from "../feature.js";
import { Host, OriginQueue, Pool } from "./host.js";
import { politenessFor } from "./host-limiter.js";

/** The hosts that are in memory, and which of them the next commit must save. */
export class Hosts {
  /** False while every origin that has URLs in the queue has its queue here. A new queue then starts empty. */
  storeMayHoldMore = true;
  readonly #features: readonly Feature[];
  readonly #store: StoreReader;
  readonly #settings: Settings;
  readonly #quietSince: number;
  readonly #hosts = new Map<string, Host>();
  readonly #queues = new Map<string, OriginQueue>();
  readonly #pools = new Map<string, Pool>();
  readonly #dirty = new Set<Host>();

  /** `quietSince`: after a crash any host may have had a request up to this time that was never recorded. */
  constructor(store: StoreReader, settings: Settings, quietSince: number, features: readonly Feature[]) {
    this.#features = features;
    this.#store = store;
    this.#settings = settings;
    this.#quietSince = quietSince;
  }

  get size(): number {
    return this.#hosts.size;
  }

  get all(): Iterable<Host> {
    return this.#hosts.values();
  }

  get queues(): Iterable<OriginQueue> {
    return this.#queues.values();
  }

  queueOf(origin: string): OriginQueue | undefined {
    return this.#queues.get(origin);
  }

  async load(origins: readonly string[]): Promise<void> {
    for (const feature of this.#features) if (feature.load) await feature.load(origins);
    const names = origins.map(hostOf).filter((name) => !this.#hosts.has(name));
    const records = names.length > 0 ? await this.#store.hosts(names) : [];
    const stored = new Map(records.map((record) => [record.name, record]));
    for (const origin of origins) {
      if (this.#queues.has(origin)) continue;
      const name = hostOf(origin);
      const host = this.#hosts.get(name) ?? this.#create(name, stored.get(name));
      const queue = new OriginQueue(host, origin, this.storeMayHoldMore);
      host.queues.push(queue);
      this.#queues.set(origin, queue);
    }
  }

  /** Notes where a queue's requests go, which decides its host's politeness limits. */
  setEndpoint(queue: OriginQueue, endpoint: Endpoint): void {
    const { host } = queue;
    const { perHost, perAddress, delayMs } = politenessFor(this.#settings, endpoint.loopback);
    queue.endpoint = endpoint;
    host.limiter.limit = perHost;
    host.limiter.delayMs = delayMs;
    if (perAddress === Infinity) return;
    host.addressPool = this.#pools.get(endpoint.address) ?? new Pool(perAddress);
    this.#pools.set(endpoint.address, host.addressPool);
  }

  touch(host: Host): void {
    this.#dirty.add(host);
  }

  /** Another process's host may have been asked for a script, but its record is not this run's to write. */
  takeChanges(isForeign?: (origin: string) => boolean): HostRecord[] {
    const records = [...this.#dirty]
      .filter(({ queues }) => !isForeign?.(queues[0]!.origin))
      .map((host) => host.toRecord());
    this.#dirty.clear();
    return records;
  }

  /** Those that may leave memory. */
  get idle(): Host[] {
    return [...this.all].filter((host) => !host.isBusy && !this.#dirty.has(host));
  }

  evict(hosts: readonly Host[]): void {
    for (const host of hosts) {
      this.#hosts.delete(host.name);
      for (const queue of host.queues) {
        this.storeMayHoldMore ||= queue.hasWork;
        queue.urls.trim(0);
        this.#queues.delete(queue.origin);
      }
    }
    const inUse = new Set([...this.#hosts.values()].map((host) => host.addressPool));
    for (const [address, pool] of this.#pools) if (!inUse.has(pool)) this.#pools.delete(address);
  }

  #create(name: string, stored: HostRecord | undefined): Host {
    const record = stored ?? { name, pages: 0, lastRequestAt: 0, restUntil: 0, robots: {} };
    record.lastRequestAt = Math.max(record.lastRequestAt, this.#quietSince);
    const host = new Host(record, this.#settings.maxPagesPerHost);
    this.#hosts.set(name, host);
    return host;
  }
}
