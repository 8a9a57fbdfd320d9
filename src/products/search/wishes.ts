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
    let robots = this.#robots.get(origin);
    if (!robots) {
      const [host] = await this.#store.hosts([hostOf(origin)]);
      const stated = parseRobots(Buffer.from(host?.robots[origin]?.text ?? "", "latin1"), this.#agent).usage;
      robots = { rules: [], sitemaps: [], usage: stated };
      this.#robots.set(origin, robots);
    }
    return mergeUsage(usageFor(robots, targetOf(url)), usage);
  }
}
