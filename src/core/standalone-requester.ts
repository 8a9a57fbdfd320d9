import { type FetchRequest, type FetchResult, failure } from "../model/fetcher.js";
import type { Lru } from "../model/lru.js";
import type { HostRecord } from "../model/records.js";
import type { StoreReader } from "../model/store.js";
import { skip } from "../url/rules.js";
import { Frontier } from "./frontier/frontier.js";
import type { Host, OriginQueue, Permit } from "./frontier/host.js";
import { type Network, Requester, type SideRequest, type SideResult } from "./requester.js";
import { SeenSet } from "./seen-set.js";

export interface Standalone extends Pick<Network, "fetcher" | "settings" | "agent" | "clock"> {
  /** Read for the pauses and the robots.txt files of the hosts that the crawl has met. Never written. */
  store: StoreReader;
  /** What earlier requesters have learned of hosts. `stop` adds to it. */
  earlier?: Lru<string, HostRecord>;
  /** With it, a longer Crawl-delay is waited for. It hears of one, perhaps many times. */
  onLongDelay?(host: string, delayMs: number): void;
}

/** A host that wants a longer pause than this is not waited for. The second is for a caller with `onLongDelay`. */
const PATIENCE_MS = 20_000;
const LONG_PATIENCE_MS = 300_000;
/** Nor is a host that has left so many requests in a row unanswered. */
const SILENCES = 8;
const NO_COUNTS = { queued: 0, fetched: 0, failed: 0, skipped: 0, retired: 0 };

/** Makes side requests without a run, and so keeps their schedule going by itself. Nothing is stored. */
export class StandaloneRequester extends Requester {
  readonly #earlier: Standalone["earlier"];
  readonly #onLongDelay: Standalone["onLongDelay"];
  #timer: NodeJS.Timeout | undefined;

  constructor({ store, earlier, onLongDelay, ...parts }: Standalone, mayContact: Network["mayContact"]) {
    const { settings, clock } = parts;
    const frontier = new Frontier(store, new SeenSet(store, NO_COUNTS, 0), settings, clock);
    frontier.hosts.storeMayHoldMore = false;
    frontier.schedule.limitAll(settings.concurrency);
    const wantsRobots = (): boolean => !settings.ignoreRobots;
    super({ ...parts, frontier, mayContact, wantsRobots, onChange: () => this.#pump(), onRest: () => {} });
    this.#earlier = earlier;
    this.#onLongDelay = onLongDelay;
  }

  queueOf(origin: string): OriginQueue | undefined {
    return this.network.frontier.hosts.queueOf(origin);
  }

  override async send(permit: Permit, request: FetchRequest, signal?: AbortSignal): Promise<FetchResult> {
    const { queue } = permit;
    const result = await super.send(permit, request, signal);
    queue.failures = result.kind === "failure" && result.reason === "timeout" ? queue.failures + 1 : 0;
    if (this.obstacleAt(queue)) for (const { grant } of queue.host.waiters.splice(0)) grant(undefined);
    this.network.frontier.update(queue);
    return result;
  }

  override stop(): void {
    super.stop();
    clearTimeout(this.#timer);
    for (const host of this.network.frontier.hosts.all) this.#earlier?.set(host.name, host.toRecord());
  }

  protected override hop(queue: OriginQueue, request: SideRequest): Promise<SideResult> {
    const earlier = this.#earlier?.get(queue.host.name);
    if (earlier) recall(queue.host, earlier);
    this.unarchived.length = this.robots.loaded.length = 0;
    this.#forgetIdleHosts();
    const obstacle = this.obstacleAt(queue);
    return obstacle ? Promise.resolve(obstacle) : super.hop(queue, request);
  }

  protected override obstacleAt({ host: { name, limiter }, failures }: OriginQueue): SideResult | undefined {
    if (limiter.restUntil - this.network.clock() > PATIENCE_MS)
      return failure("blocked", "its host has asked for a long pause");
    if (limiter.crawlDelayMs > (this.#onLongDelay ? LONG_PATIENCE_MS : PATIENCE_MS))
      return { kind: "refused", verdict: skip("robots", "robots.txt asks for a long Crawl-delay") };
    if (limiter.crawlDelayMs > PATIENCE_MS) this.#onLongDelay?.(name, limiter.crawlDelayMs);
    return failures >= SILENCES ? failure("timeout", "its host does not answer") : undefined;
  }

  #pump(): void {
    const { frontier, clock } = this.network;
    clearTimeout(this.#timer);
    if (this.stopped.aborted) return;
    frontier.next(false);
    if (frontier.wakeAt < Infinity)
      this.#timer = setTimeout(() => this.#pump(), Math.min(frontier.wakeAt - clock(), PATIENCE_MS));
  }

  #forgetIdleHosts(): void {
    const { frontier, settings, clock } = this.network;
    const { hosts } = frontier;
    if (hosts.size < 2 * settings.cacheHosts) return;
    hosts.takeChanges();
    frontier.evict(hosts.idle.filter((host) => host.limiter.opensAt <= clock()));
  }
}

/** Takes in what the store cannot know, since nothing is written to it. */
function recall({ limiter, robots }: Host, earlier: HostRecord): void {
  limiter.lastRequestAt = Math.max(limiter.lastRequestAt, earlier.lastRequestAt);
  limiter.restUntil = Math.max(limiter.restUntil, earlier.restUntil);
  for (const [origin, file] of Object.entries(earlier.robots))
    if (file.fetchedAt > (robots[origin]?.fetchedAt ?? -1)) robots[origin] = file;
}
