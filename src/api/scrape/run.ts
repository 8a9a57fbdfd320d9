// Pages that need a browser or a login are fetched by a run, which goes no further than them.

import type { WebFetcher } from "../../net/fetcher.js";
import { hostOf, originOf, urlKey } from "../../url/key.js";
import { redirectChain } from "../../url/redirects.js";
import { CrawlRun } from "../crawl.js";
import type { CrawlOptions } from "../crawl-options.js";
import { TemporaryStorage } from "../folder-storage.js";
import { toPage } from "../pages.js";
import type { Seed } from "../settings/plan.js";
import { crawlAt } from "../storage.js";
import type { Summary } from "../summary.js";
import type { Hit, Miss } from "./page-fetcher.js";
import type { Scraped } from "./scrape.js";

function whyUnfetched(url: string, { parked, signedOut, ending }: Summary): string {
  const host = parked.find((each) => each.host === hostOf(originOf(url)));
  return signedOut ?? host?.cause ?? `the run ended before its turn (${ending})`;
}

/** `urls` are the seeds' own, with any hash route. The results are in their order. */
export async function fetchInRun(
  seeds: readonly Seed[],
  urls: readonly string[],
  options: CrawlOptions,
  read: (visit: Hit["visit"]) => Promise<Scraped>,
  web?: WebFetcher,
): Promise<(Scraped | Miss)[]> {
  const storage = new TemporaryStorage();
  try {
    const run = new CrawlRun<CrawlOptions, Summary>(
      { ...options, depth: 0, sitemaps: false, guards: false },
      (given, hooks) => storage.run(seeds, given, { ...hooks, web }),
      { onEnd: () => {} },
    );
    const pages = new Map<string, Scraped>();
    for await (const visit of run) {
      if (visit.kind !== "page" && visit.kind !== "error") continue;
      // A large body is in the archive, which will not last.
      pages.set(urlKey(visit.url), await read(visit));
    }
    const summary = await run;
    options.signal?.throwIfAborted();
    const { store } = await crawlAt(storage);
    const results: (Scraped | Miss)[] = [];
    for (const seed of urls) {
      const { url, reason, rule, note, rendered } = toPage((await redirectChain(store, seed)).at(-1)!);
      const page = pages.get(urlKey(url));
      if (page && note && !rendered) options.onWarning?.(`${url}: ${note}`);
      results.push(page ?? { url, reason: reason ?? "network", message: rule ?? whyUnfetched(url, summary) });
    }
    if (summary.rendering.advice) options.onWarning?.(summary.rendering.advice);
    return results;
  } finally {
    await storage.close();
  }
}
