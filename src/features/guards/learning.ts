import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Host } from "../../core/frontier/host.js";
import { fingerprintOf } from "../../model/hash.js";
import { shardOf } from "../../url/shard.js";
import { IdleParts } from "./ignored-parameters.js";
import type { Lessons } from "./lessons.js";
import type { Memory } from "./memory.js";
import { FeatureMemory } from "./memory.js";
import { NoiseFloors } from "./noise.js";
import { TrapBudgets } from "./traps.js";
import { UselessKinds } from "./useless-kinds.js";

const MEMORY_NAME = "features";
/** In a cluster each save also goes over the network and into the database's log. */
const SAVE_EVERY_MS = { folder: 30_000, cluster: 120_000 };

export interface HostGuards {
  host: Host;
  /** Keeps the host's features apart from those of others. */
  salt: number;
  memory: Memory;
  lessons: Lessons;
  traps: TrapBudgets;
  idle: IdleParts;
  noise: NoiseFloors;
  kinds: UselessKinds;
}

/**
 * Holds what the guards have learned. A host's lessons are saved with it, and leave memory with it. In a cluster the
 * table is saved shard by shard, so that each part goes to its shard's next owner.
 */
export class Learning {
  #memory = new FeatureMemory();
  readonly #run: RunContext;
  readonly #hosts = new WeakMap<Host, HostGuards>();
  readonly #shards = new Map<number, Memory>();
  /** If the crawl had no page when this run began, its shards have nothing saved. */
  readonly #isNew: boolean;
  #savedAt: number;

  constructor(run: RunContext) {
    this.#run = run;
    this.#isNew = run.seen.pages === 0;
    this.#savedAt = run.clock();
  }

  async restore(): Promise<void> {
    const { store, plan } = this.#run;
    if (!plan.peers) this.#memory = new FeatureMemory(await store.blob(MEMORY_NAME));
  }

  /** For origins that are about to be scheduled. */
  async load(origins: readonly string[]): Promise<void> {
    const { store, plan } = this.#run;
    for (const shard of plan.peers ? origins.map(shardOf) : []) {
      if (this.#shards.has(shard) || !plan.peers!.owns(shard)) continue;
      const saved = this.#isNew ? undefined : await store.blob(`${MEMORY_NAME} ${shard}`);
      if (!this.#shards.has(shard)) this.#shards.set(shard, this.#memory.addShard(shard, saved));
    }
  }

  of({ origin }: CrawlUrl): HostGuards {
    const { frontier, plan } = this.#run;
    const { host } = frontier.hosts.queueOf(origin)!;
    let guards = this.#hosts.get(host);
    if (!guards) {
      const blank: Lessons = { productivePages: 0, budgets: {}, parts: {}, noise: {}, kinds: {}, missing: {} };
      const lessons: Lessons = Object.assign(host.lessons, { ...blank, ...host.lessons });
      const salt = fingerprintOf(host.name) | 0;
      const memory = (plan.peers && this.#shards.get(shardOf(origin))) ?? this.#memory;
      // After a crash, the table may lack the host's theme.
      if (memory.learn(salt)) lessons.productivePages = 0;
      guards = {
        host,
        salt,
        memory,
        lessons,
        traps: new TrapBudgets(lessons.budgets, memory),
        idle: new IdleParts(lessons.parts),
        noise: new NoiseFloors(lessons.noise),
        kinds: new UselessKinds(lessons.kinds),
      };
      this.#hosts.set(host, guards);
    }
    return guards;
  }

  /** The table is large, and to lose its latest part costs only a few requests, so it is not in every commit. */
  blobsToSave(last: boolean): Record<string, Uint8Array> | undefined {
    const now = this.#run.clock();
    const everyMs = SAVE_EVERY_MS[this.#run.plan.peers ? "cluster" : "folder"];
    if (!this.#memory.changed || (!last && now - this.#savedAt < everyMs)) return undefined;
    this.#memory.changed = false;
    this.#savedAt = now;
    if (!this.#run.plan.peers) return { [MEMORY_NAME]: this.#memory.bytes };
    return Object.fromEntries(
      [...this.#memory.takeShards()].map(([shard, bytes]) => [`${MEMORY_NAME} ${shard}`, bytes]),
    );
  }
}
