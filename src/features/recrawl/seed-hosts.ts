import type { StoreReader } from "../../model/store.js";
import { hostOf, originOf, urlKey } from "../../url/key.js";

const HUNG_AFTER_MS = 3000;

/** Finds which of the seeds' hosts a round has tried and could not reach. */
export class SeedHosts {
  /** Whether each has answered. Undefined until it is tried. */
  readonly #answered = new Map<string, boolean | undefined>();

  get unreachable(): string[] {
    return this.#hostsWith(false);
  }

  async load(store: StoreReader): Promise<void> {
    for (const { url } of await store.roots()) this.#answered.set(hostOf(originOf(url)), undefined);
  }

  /** One answer is enough. Other hosts than the seeds' are passed over. */
  noteTry(host: string, hasAnswered: boolean): void {
    if (this.#answered.has(host)) this.add(host, hasAnswered);
  }

  /** The same for a host that is known to be a seed's, though it may have become one during the round. */
  add(host: string, hasAnswered: boolean): void {
    this.#answered.set(host, this.#answered.get(host) || hasAnswered);
  }

  /** For a round that was cut short: a host that was still being tried again, or waited for, has not answered. */
  async noteSilent(store: StoreReader, startedAt: number): Promise<void> {
    const seeds = await store.find((await store.roots()).map(({ url }) => urlKey(url)));
    const retried = new Set(seeds.filter(({ attempts }) => attempts > 0).map(({ origin }) => hostOf(origin)));
    for (const { name, restUntil, lastRequestAt } of await store.hosts(this.#hostsWith(undefined))) {
      const hasHung = lastRequestAt >= startedAt && Date.now() - lastRequestAt > HUNG_AFTER_MS;
      if (retried.has(name) || restUntil > startedAt || hasHung) this.add(name, false);
    }
  }

  #hostsWith(answer: false | undefined): string[] {
    return [...this.#answered].flatMap(([host, answered]) => (answered === answer ? host : []));
  }
}
