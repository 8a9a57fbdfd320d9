// Scrapes each page of a site. The crawl behind that is kept in a folder, so that it can go on after any interruption.
import { isWritten } from "../../content/documents/registry.js";
import type { RunContext } from "../../core/context.js";
import type { Feature } from "../../core/feature.js";
import type { ScrapeError } from "../../model/errors.js";
import { LinkFlag } from "../../model/links.js";
import { takeOptions } from "../../model/options.js";
import type { Ending } from "../../model/records.js";
import type { PageRecord } from "../../model/store.js";
import { CrawlRun } from "../crawl.js";
import type { CrawlOptions } from "../crawl-options.js";
import { FolderStorage } from "../folder-storage.js";
import type { RunHooks } from "../storage.js";
import type { Summary } from "../summary.js";
import type { ContentOptions } from "../visit-document.js";
import { CONTENT_OPTIONS } from "./options.js";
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
  /** May hear of an error again that an earlier call gave. */
  onResult(result: Scraped | ScrapeError): Promise<void>;
  /** For pages that an earlier call has fetched, and that the caller has not kept. */
  onLost(urls: string[]): Promise<void>;
}

export async function scrapeSite(task: SiteScrape, all: CrawlOptions & ContentOptions): Promise<Summary> {
  const { url: seed, reach, limit, onResult } = task;
  const [content, options] = takeOptions(CONTENT_OPTIONS, all);
  const storage = new FolderStorage(task.folder);
  const pages = new Set(task.kept);

  function takes({ record: { url, auxiliary, duplicateOf }, visit }: PageRecord): boolean {
    const isPage = visit && !visit.failure && !visit.location && isWritten(visit.type) && !auxiliary;
    if (!isPage || duplicateOf !== undefined || pages.size >= limit || !reach.accepts(url)) return false;
    return pages.size < pages.add(url).size;
  }

  async function* stored(): AsyncIterable<PageRecord> {
    for await (const batch of (await storage.stored())?.store.pages({}) ?? [])
      yield* batch.filter(({ record }) => !record.auxiliary);
  }

  const feature = (run: RunContext): Feature => ({
    ...steer(run, reach),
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
        await onResult(visit.kind === "failure" ? toError(visit.url, visit) : await readVisit(visit, content));
    const summary = await run;

    for await (const { record } of stored()) {
      const { url, state, reason, rule, flags } = record;
      const isBarred =
        reason === "robots" || reason === "private-address" || (state === "skipped" && flags & LinkFlag.Seed);
      if (state === "failed" || isBarred) await onResult(toError(url, { url, reason: reason!, message: rule! }));
      else if (state === "queued" && summary.ending === "parked")
        await onResult(toError(url, { url, ...whyUnfetched(url, summary) }));
    }
    for (const remark of remarksOn(summary)) options.onWarning?.(remark);
    if (pages.size === 0) options.onWarning?.("No page was found that these options let through.");
    return summary;
  } finally {
    await storage.close();
  }
}
