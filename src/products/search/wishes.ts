import { parseRobots, type Robots, usageFor } from "../../content/robots/robots.js";
import { mergeUsage, type Usage } from "../../content/robots/usage.js";
import { Lru } from "../../model/lru.js";
import type { StoreReader } from "../../model/store.js";
import { hostOf, originOf, targetOf } from "../../url/key.js";
import type { IndexedDocument } from "./search-index.js";

const ORIGINS_KEPT = 2000;

/** What publishers permit. A robots.txt changes without any page's revision, so it is read when it is asked about. */
export class Wishes {
  readonly #store: StoreReader;
  readonly #agent: string;
  readonly #robots = new Lru<string, Robots>(ORIGINS_KEPT);

  /** `agent` is the product token that the crawl went by. */
  constructor(store: StoreReader, agent: string) {
    this.#store = store;
    this.#agent = agent;
  }

  async usageOf({ source: { url }, usage }: IndexedDocument): Promise<Usage> {
    const origin = originOf(url);
    const robots = this.#robots.get(origin) ?? {
      ...(await storedRobots(this.#store, origin, this.#agent)),
      rules: [],
      sitemaps: [],
    };
    this.#robots.set(origin, robots);
    return mergeUsage(usageFor(robots, targetOf(url)), usage);
  }
}

export async function storedRobots(store: StoreReader, origin: string, agent: string): Promise<Robots> {
  const [host] = await store.hosts([hostOf(origin)]);
  return parseRobots(Buffer.from(host?.robots[origin]?.text ?? "", "latin1"), agent);
}
