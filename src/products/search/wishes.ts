import { parseRobots, type Robots, usageFor } from "../../content/robots/robots.js";
import { mergeUsage, type Usage } from "../../content/robots/usage.js";
import { Lru } from "../../model/lru.js";
import type { HostRecord } from "../../model/records.js";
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

  async usageOf(document: IndexedDocument): Promise<Usage> {
    return (await this.usagesOf([document]))[0]!;
  }

  /** With one read of the store at most. */
  async usagesOf(documents: readonly IndexedDocument[]): Promise<Usage[]> {
    const origins = documents.map(({ source }) => originOf(source.url));
    const known = new Map(origins.map((origin) => [origin, this.#robots.get(origin)]));
    const unknown = [...known.keys()].filter((origin) => !known.get(origin));
    const hosts = unknown.length > 0 ? await this.#store.hosts(unknown.map(hostOf)) : [];
    for (const origin of unknown) {
      known.set(origin, { ...robotsIn(hosts, origin, this.#agent), rules: [], sitemaps: [] });
      this.#robots.set(origin, known.get(origin)!);
    }
    return documents.map(({ source, usage }, at) =>
      mergeUsage(usageFor(known.get(origins[at]!)!, targetOf(source.url)), usage),
    );
  }
}

function robotsIn(hosts: readonly HostRecord[], origin: string, agent: string): Robots {
  const text = hosts.find(({ robots }) => robots[origin])?.robots[origin]?.text;
  return parseRobots(Buffer.from(text ?? "", "latin1"), agent);
}

export async function storedRobots(store: StoreReader, origin: string, agent: string): Promise<Robots> {
  return robotsIn(await store.hosts([hostOf(origin)]), origin, agent);
}
