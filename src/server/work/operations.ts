// What the server has its threads do. Arguments, notes and results are all copied between threads.

import { toChange } from "../../api/changes.js";
import type { DownloadKind, DownloadOptions } from "../../api/explore/download.js";
import type { Explorer } from "../../api/explore/explorer.js";
import { linksFrom, linksTo } from "../../api/explore/links.js";
import { survey } from "../../api/explore/survey.js";
import { Indexing } from "../../api/indexing.js";
import { toPage } from "../../api/pages.js";
import type { CrawlOptions, Page, Progress, RecrawlOptions, RecrawlSummary, Summary } from "../../index.js";
import type { ChangeKind } from "../../model/changes.js";
import type { PageRecord } from "../../model/store.js";
import type { IndexProgress } from "../../products/search/build/update.js";
import { freshnessOf, hasIssued } from "../../products/search/freshness.js";
import { findHits, type Paging as HitPaging } from "../../products/search/search.js";
import type { ListingFilter, Paging, Slice } from "../../store/listings.js";
import type { Findings, Outcome } from "../api/schemas.js";
import { inApiWords } from "../wording.js";

export interface Job<Note = never> {
  explorer: Explorer;
  signal: AbortSignal;
  /** Resolves when the caller has dealt with the note. */
  tell(note: Note): Promise<void>;
}

export type RunNote = { progress: Progress } | { warning: string };

/** A piece of a file, with what there is to say about that file. */
export interface Piece<About> {
  about: About;
  bytes: Uint8Array;
}

const MAX_PROBLEMS = 1000;
const MAX_PARKED = 20;

function mapped<From, To>(slice: Slice<From> | undefined, convert: (item: From) => To): Slice<To> {
  return { items: slice?.items.map(convert) ?? [], next: slice?.next };
}

function reworded<Shown extends Page>(page: Shown): Shown {
  return { ...page, rule: page.rule && inApiWords(page.rule), note: page.note && inApiWords(page.note) };
}

function toShownPage(record: PageRecord): Page {
  return reworded(toPage(record));
}

function hooksOf({ signal, tell }: Job<RunNote>): CrawlOptions {
  return { signal, onProgress: (progress) => void tell({ progress }), onWarning: (warning) => void tell({ warning }) };
}

function toOutcome(summary: Summary & Partial<RecrawlSummary>): Outcome {
  const { ending, visits, elapsedMs, parked, changes, unfetchedSeeds = [], brokenSeeds, onlyPage } = summary;
  const seeds = [...unfetchedSeeds.filter(({ state }) => state !== "queued"), ...brokenSeeds].map(reworded);
  const hosts = parked.slice(0, MAX_PARKED).map(({ host, cause }) => ({ host, cause: inApiWords(cause) }));
  return { ending, visits, elapsedMs, parked: hosts, changes, seeds, onlyPage: onlyPage?.url };
}

export const OPERATIONS = {
  async crawl(job: Job<RunNote>, { seeds, options }: { seeds: string[]; options: CrawlOptions }) {
    return toOutcome(await job.explorer.site.crawl(seeds, { ...options, ...hooksOf(job) }));
  },

  async recrawl(job: Job<RunNote>, { options }: { options: RecrawlOptions }) {
    return toOutcome(await job.explorer.site.recrawl({ ...options, ...hooksOf(job) }));
  },

  async index({ explorer, signal, tell }: Job<IndexProgress>) {
    const indexing = new Indexing(await explorer.crawl());
    await indexing.explaining(() => indexing.current({ wait: true, signal, onProgress: (now) => void tell(now) }));
  },

  async freshness({ explorer }: Job) {
    const crawl = await explorer.crawlIfAny();
    if (crawl && (await crawl.home.exists())) return freshnessOf(await crawl.home.reader(), crawl.store, false);
    const behind = (await crawl?.store.countRevisions(0)) ?? 0;
    return { behind, hasWork: behind > 0 };
  },

  async search({ explorer }: Job, { query, ...paging }: { query: string } & HitPaging) {
    const crawl = await explorer.crawlIfAny();
    if (!(await crawl?.home.exists())) return [];
    const index = await crawl!.home.reader();
    // Until it is made again, the index of a crawl that was replaced would give text that this one does not have.
    return (await hasIssued(crawl!.store, (await index.state()).watermark)) ? findHits(index, query, paging) : [];
  },

  async pages({ explorer }: Job, request: ListingFilter & Paging) {
    return mapped(await (await explorer.crawlIfAny())?.listings.pages(request, request), toShownPage);
  },

  async duplicates({ explorer }: Job, paging: Paging) {
    return mapped(await (await explorer.crawlIfAny())?.listings.duplicates(paging), toShownPage);
  },

  async changes({ explorer }: Job, request: { kind?: ChangeKind } & Paging) {
    return mapped(await (await explorer.crawlIfAny())?.listings.changes(request.kind, request), toChange);
  },

  async page({ explorer: { site } }: Job, { url }: { url: string }) {
    return { ...reworded(await site.why(url)), history: await site.history(url) };
  },

  async links({ explorer }: Job, request: { url: string; direction: "in" | "out" } & Paging) {
    const links = request.direction === "in" ? linksTo : linksFrom;
    return mapped(await links(await explorer.crawl(), request.url, request), reworded);
  },

  async content({ explorer }: Job, { url }: { url: string }) {
    return (await import("../../api/explore/content.js")).contentOf(await explorer.crawl(), url);
  },

  async diff({ explorer }: Job, { url, from, to }: { url: string; from: number; to: number }) {
    return (await import("../../api/explore/content.js")).differenceOf(await explorer.crawl(), url, from, to);
  },

  /** `base` and a URL make the address of its copy. Without an archived body there are no pieces. */
  async replay(
    { explorer, signal, tell }: Job<Piece<{ mediaType: string; charset?: string }>>,
    { url, at, base }: { url: string; at?: number; base: string },
  ) {
    const crawl = await explorer.crawlIfAny();
    const { replay } = await import("../../api/explore/replay.js");
    const replayed = crawl && (await replay(crawl, url, at, (target) => base + encodeURIComponent(target)));
    if (!replayed) return;
    const { body, ...about } = replayed;
    await tell({ about, bytes: new Uint8Array() });
    for await (const bytes of body) {
      signal.throwIfAborted();
      await tell({ about, bytes });
    }
  },

  async download({ explorer, signal, tell }: Job<Piece<string>>, request: { kind: DownloadKind } & DownloadOptions) {
    const { kind, ...options } = request;
    const { download } = await import("../../api/explore/download.js");
    await download(explorer.site, kind, { ...options, signal }, async (about, bytes) => {
      signal.throwIfAborted();
      await tell({ about, bytes });
    });
  },

  async survey({ explorer, signal }: Job<number>) {
    return survey(await explorer.crawl(), signal);
  },

  /** Tells how many pages it has read. */
  async findings({ explorer, signal, tell }: Job<number>): Promise<Findings> {
    let told = 0;
    const onCheckProgress = ({ done }: { done: number }): void => {
      if (Date.now() - told < 200) return;
      told = Date.now();
      void tell(done);
    };
    const report = await explorer.site.check([], { external: false, signal, onCheckProgress });
    try {
      const problems: Findings["problems"] = [];
      for (const problem of report.problems()) {
        if (problems.length === MAX_PROBLEMS) return { summary: report.summary, problems, truncated: true };
        problems.push({ ...problem, message: inApiWords(problem.message) });
      }
      return { summary: report.summary, problems, truncated: false };
    } finally {
      report.close();
    }
  },
};
