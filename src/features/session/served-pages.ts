import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { SideResult } from "../../core/requester.js";
import { Lru } from "../../model/lru.js";
import { originOf, withoutRoute } from "../../url/key.js";

/** Enough to reach back to the last commit, from where the store knows. */
const PAGES_KEPT = 2000;
const ORIGINS_KEPT = 1000;

/**
 * A 403 is either a page that this user may not see or the end of the session. A page that was served before tells
 * which. The best is the one that links there, since it is the likeliest to need the session too.
 */
export class ServedPages {
  readonly #run: RunContext;
  readonly #urls = new Lru<number, string>(PAGES_KEPT);
  readonly #latest = new Lru<string, string>(ORIGINS_KEPT);

  constructor(run: RunContext) {
    this.#run = run;
  }

  add({ fingerprint, origin, url }: CrawlUrl): void {
    this.#urls.set(fingerprint, url);
    this.#latest.set(origin, url);
  }

  /** Requests such a page for a URL that answered 403, if there is one. The body is released already. */
  async askAgain({ via, origin }: CrawlUrl): Promise<SideResult | undefined> {
    const linking = via === undefined ? undefined : (this.#urls.get(via) ?? (await this.#stored(via)));
    const url = linking && originOf(linking) === origin ? linking : this.#latest.get(origin);
    if (!url) return undefined;
    const result = await this.#run.request({ url: withoutRoute(url), keepFirst: 1 << 16 });
    if (result.kind === "response") this.#run.plan.fetcher.release(result.body);
    return result;
  }

  async #stored(fingerprint: number): Promise<string | undefined> {
    const [page] = await this.#run.store.marked([fingerprint]);
    return page?.visit?.status === 200 && !page.record.auxiliary ? page.record.url : undefined;
  }
}
