// Scrapes each page of a site. The crawl behind that is kept in a folder, so that it can go on after any interruption.

import { isWritten } from "../../content/documents/registry.js";
import type { RunContext } from "../../core/context.js";
import type { Feature } from "../../core/feature.js";
import type { ScrapeError } from "../../model/errors.js";
import { LinkFlag } from "../../model/links.js";
import { takeOptions } from "../../model/options.js";
import type { Ending, Reason } from "../../model/records.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import { redirectChain } from "../../url/redirects.js";
import { FolderStorage } from "../folder/storage.js";
import { CrawlRun } from "../run/crawl.js";
import type { Summary } from "../run/summary.js";
import type { ContentOptions } from "../run/visit-document.js";
import type { CrawlOptions } from "../settings/crawl-options.js";
import type { RunHooks } from "../storage.js";
import { crawlAt } from "../storage.js";
import { CONTENT_OPTIONS } from "./options.js";
import { followRefresh, type Miss } from "./page-fetcher.js";
import { type Reach, steer } from "./reach.js";
import { remarksOn, whyUnfetched } from "./run.js";
import { readVisit, type Scraped, toError } from "./scrape.js";

export interface SiteScrape {
  /** It is untrusted. */
  url: string;
  folder: string;
  reach: Reach;
  /** Counts pages alone, and no redirect, copy or failure. */
  limit: number;
  /** The URLs of the pages that earlier calls have given, and that the caller has kept. */
  kept: readonly string[];
  /** Each wanted URL that gives no page gives an error, perhaps one that an earlier call gave too. */
  onResult(url: string, result: Scraped | ScrapeError): Promise<void>;
  /** For pages to fetch anew: those of an earlier call that the caller has not kept, and those held back as copies. */
  onLost(urls: string[]): Promise<void>;
}

/** These skip what the caller has not asked for. */
const UNWANTED: readonly Reason[] = ["scope", "excluded", "extension", "depth"];

/** Why a URL gave no page, unless it is unwanted, has not had its turn, or leads to one that answers for itself. */
async function missOf(page: PageRecord, store: StoreReader, summary: Summary): Promise<Miss | undefined> {
  const { record, visit, duplicateOf } = page;
  const { url, state, reason, rule, flags } = record;
  if (state === "queued") return summary.ending === "parked" ? { url, ...whyUnfetched(url, summary) } : undefined;
  if (state !== "fetched")
    return UNWANTED.includes(reason!) && !(flags & LinkFlag.Seed)
      ? undefined
      : { url, reason: reason!, message: rule! };
  if (visit!.location) {
    const landing = (await redirectChain(store, url)).at(-1)!.record;
    const isUnwanted = landing.state === "skipped" && UNWANTED.includes(landing.reason!);
    return isUnwanted ? { url: landing.url, reason: landing.reason!, message: landing.rule! } : undefined;
  }
  if (duplicateOf) return { url, reason: "duplicate", message: `it is a copy of ${duplicateOf}` };
  if (isWritten(visit!.type)) return undefined;
  return { url, reason: "extension", message: `it is ${visit!.mediaType ?? "of no known type"}, which is no page` };
}

export async function scrapeSite(task: SiteScrape, all: CrawlOptions & ContentOptions): Promise<Summary> {
  const { url: seed, reach, limit, onResult } = task;
  const [content, options] = takeOptions(CONTENT_OPTIONS, all);
  const storage = new FolderStorage(task.folder);
  const pages = new Set(task.kept);

  /** A copy stands in for its original once it is known that the caller does not get that. */
  function takes({ record: { url, auxiliary, duplicateOf }, visit }: PageRecord, standsIn = false): boolean {
    const isPage = visit && !visit.failure && !visit.location && isWritten(visit.type) && !auxiliary;
    if (!isPage || (duplicateOf !== undefined && !standsIn) || pages.size >= limit || !reach.accepts(url)) return false;
    return pages.size < pages.add(url).size;
  }

  async function* stored(): AsyncIterable<PageRecord> {
    for await (const batch of (await storage.stored())?.store.pages({}) ?? [])
      yield* batch.filter(({ record }) => !record.auxiliary);
  }

  const feature = (run: RunContext): Feature => ({
    ...steer(run, reach),
    afterParse: (page) => followRefresh(run, page),
    get limit(): Ending | undefined {
      return pages.size + run.dispatcher.pagesUnderWay >= limit ? "max-pages" : undefined;
    },
  });
  const steered = (hooks: RunHooks): RunHooks => ({
    ...hooks,
    feature,
    wantsNoindex: true,
    onRecorded: (recorded) => (recorded.visit.failure || takes(recorded)) && hooks.onRecorded?.(recorded),
  });

  try {
    const lost: string[] = [];
    for await (const page of stored()) if (takes(page)) lost.push(page.record.url);
    await task.onLost(lost);

    const run = new CrawlRun<CrawlOptions, Summary>(
      options,
      (given, hooks) => storage.run([{ url: seed, untrusted: true }], given, steered(hooks)),
      { onEnd: () => {} },
    );
    for await (const visit of run)
      if (visit.kind !== "redirect")
        await onResult(
          visit.url,
          visit.kind === "failure" ? toError(visit.url, visit) : await readVisit(visit, content),
        );
    const summary = await run;

    const { store } = await crawlAt(storage);
    // Verdicts on copies are final only now.
    const late = new Map<string, string>();
    for await (const page of stored()) {
      const { url } = page.record;
      const original = page.duplicateOf ?? url;
      if (!pages.has(original) && !late.has(original) && takes(page, true)) late.set(original, url);
      if (pages.has(url)) continue;
      const miss = await missOf(page, store, summary);
      // A seed is needed for its links, even if its path is not wanted.
      if (miss && (reach.accepts(url) || (page.record.flags & LinkFlag.Seed && page.record.state !== "fetched")))
        await onResult(url, toError(url, miss));
    }
    await task.onLost([...late.values()]);
    for (const remark of remarksOn(summary)) options.onWarning?.(remark);
    if (pages.size === 0) options.onWarning?.("No page was found that these options let through.");
    return summary;
  } finally {
    await storage.close();
  }
}
