// Pages that need a browser or a login are fetched by a run, which goes no further than them.
import { screenshotOf } from "../../model/records.js";
import type { WebFetcher } from "../../net/fetcher.js";
import { hostOf, originOf, urlKey } from "../../url/key.js";
import { redirectChain } from "../../url/redirects.js";
import { describeFeatures } from "../features.js";
import { TemporaryStorage } from "../folder/storage.js";
import { toPage } from "../read/pages.js";
import { storedBody } from "../read/stored-body.js";
import { CrawlRun } from "../run/crawl.js";
import type { Summary } from "../run/summary.js";
import type { CrawlOptions } from "../settings/crawl-options.js";
import type { Seed } from "../settings/plan.js";
import { crawlAt } from "../storage.js";
import type { StoredCrawl } from "../stored-crawl.js";
import type { Hit, Miss } from "./page-fetcher.js";
import type { Scraped } from "./scrape.js";

/** For a URL that a run has left in its queue. */
export function whyUnfetched(url: string, { parked, signInError, signedOut, ending }: Summary): Omit<Miss, "url"> {
  if (signInError) return { reason: "blocked", message: `could not sign in: ${signInError.replace(/\.$/, "")}` };
  if (signedOut) return { reason: "blocked", message: `the credentials are refused: ${signedOut}` };
  const host = parked.find((each) => each.host === hostOf(originOf(url)));
  if (!host && ending === "max-time") return { reason: "timeout", message: "the time was up before it answered" };
  return { reason: "network", message: host?.cause ?? `the run ended before its turn (${ending})` };
}

/** What the features have to say of a run, apart from counting what went well and advice that needs a stored crawl. */
export function remarksOn(summary: Summary): string[] {
  const rendering = { ...summary.rendering, rendered: 0, failed: 0 };
  const { notes, problems } = describeFeatures({ ...summary, rendering, signIns: 0, cuts: [] }, "");
  return notes.length > 0 ? [notes.join("\n"), ...problems] : problems;
}

async function resultFor(
  seed: string,
  { store, archive }: StoredCrawl,
  pages: ReadonlyMap<string, Scraped>,
  summary: Summary,
  onWarning: CrawlOptions["onWarning"],
): Promise<Scraped | Miss> {
  const landing = (await redirectChain(store, seed)).at(-1);
  if (!landing) return { url: seed, ...whyUnfetched(seed, summary) };
  const { url, reason, rule, note } = toPage(landing);
  const page = pages.get(urlKey(url));
  if (!page) return reason && rule ? { url, reason, message: rule } : { url, ...whyUnfetched(url, summary) };
  if (note && !page.rendered) onWarning?.(`${url}: ${note}`);
  const picture = screenshotOf(landing.visit!);
  return picture ? { ...page, screenshot: await (await storedBody(archive, picture)).collect(Infinity) } : page;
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
      (given, hooks) => storage.run(seeds, given, { ...hooks, web, wantsNoindex: true }),
      { onEnd: () => {} },
    );
    const pages = new Map<string, Scraped>();
    for await (const visit of run)
      if (visit.kind === "page" || visit.kind === "error") pages.set(urlKey(visit.url), await read(visit));
    const summary = await run;
    options.signal?.throwIfAborted();
    for (const remark of remarksOn({ ...summary, loginPage: undefined })) options.onWarning?.(remark);
    const stored = await crawlAt(storage);
    return await Promise.all(urls.map((url) => resultFor(url, stored, pages, summary, options.onWarning)));
  } finally {
    await storage.close();
  }
}
