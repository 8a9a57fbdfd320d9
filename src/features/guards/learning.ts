import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Frontier } from "../../core/frontier/frontier.js";
import type { Host } from "../../core/frontier/host.js";
import { fingerprintOf } from "../../model/hash.js";
import type { StoreReader } from "../../model/store.js";
import { IdleParts } from "./ignored-parameters.js";
import type { Lessons } from "./lessons.js";
import { FeatureMemory } from "./memory.js";
import { NoiseFloors } from "./noise.js";
import { TrapBudgets } from "./traps.js";
import { UselessKinds } from "./useless-kinds.js";

const MEMORY_NAME = "features";
const SAVE_MEMORY_EVERY_MS = 30_000;

export interface HostGuards {
  host: Host;
  /** Keeps the host's features apart from those of others. */
  salt: number;
  lessons: Lessons;
  traps: TrapBudgets;
  idle: IdleParts;
  noise: NoiseFloors;
  kinds: UselessKinds;
}

/** Holds what the guards have learned. A host's lessons are saved with it, and leave memory with it. */
export class Learning {
  memory = new FeatureMemory();
  readonly #frontier: Frontier;
  readonly #clock: () => number;
  readonly #hosts = new WeakMap<Host, HostGuards>();
  #savedAt: number;

  constructor(frontier: Frontier, clock: () => number) {
    this.#frontier = frontier;
    this.#clock = clock;
    this.#savedAt = clock();
  }

  async restore(store: StoreReader): Promise<void> {
    this.memory = new FeatureMemory(await store.blob(MEMORY_NAME));
  }

  of({ origin }: CrawlUrl): HostGuards {
    const { host } = this.#frontier.hosts.queueOf(origin)!;
    let guards = this.#hosts.get(host);
    if (!guards) {
      const blank: Lessons = { productivePages: 0, budgets: {}, parts: {}, noise: {}, kinds: {}, missing: {} };
      const lessons: Lessons = Object.assign(host.lessons, { ...blank, ...host.lessons });
      const salt = fingerprintOf(host.name) | 0;
      // The table may lack the host's theme, after a crash or because another worker had the host until now.
      if (this.memory.learn(salt)) lessons.productivePages = 0;
      guards = {
        host,
        salt,
        lessons,
        traps: new TrapBudgets(lessons.budgets, this.memory),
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
    const now = this.#clock();
    if (!this.memory.changed || (!last && now - this.#savedAt < SAVE_MEMORY_EVERY_MS)) return undefined;
    this.memory.changed = false;
    this.#savedAt = now;
    return { [MEMORY_NAME]: this.memory.bytes };
  }
}
