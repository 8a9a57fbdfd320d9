import type { CheckOptions } from "./api/check/check.js";
import type { CheckReport } from "./api/check/report.js";
import type { Extraction, ExtractOptions } from "./api/extract.js";
import { TemporaryStorage } from "./api/folder/storage.js";
import type { LoginOptions, LoginSummary } from "./api/login.js";
import type { Start } from "./api/run/crawl.js";
import { type Crawl, CrawlRun, type Seeds } from "./api/run/crawl.js";
import type { Summary } from "./api/run/summary.js";
import type { MapOptions, MappedPage } from "./api/scrape/map.js";
import type { Scraped, ScrapeOptions } from "./api/scrape/scrape.js";
import type { CrawlOptions } from "./api/settings/crawl-options.js";
import type { Seed } from "./api/settings/plan.js";
import { Site } from "./api/site.js";
import type { Storage } from "./api/storage.js";
import { openStorage, storageAt, whereOf } from "./api/storage.js";

export type { CheckOptions, FindingsOptions } from "./api/check/check.js";
export type { CheckFormat, CheckReport } from "./api/check/report.js";
export type {
  DocumentOptions,
  ExportKind,
  ExportOptions,
  ExportSummary,
  MirrorOptions,
  MirrorSummary,
} from "./api/export.js";
export type { Extraction, ExtractOptions } from "./api/extract.js";
export type { LoginOptions, LoginSummary } from "./api/login.js";
export type { PruneOptions } from "./api/maintenance.js";
export type { Notice, NotifyResult } from "./api/notices/notices.js";
export type { Change, ChangesOptions, LastRecrawl, PastVisit } from "./api/read/changes.js";
export type { CopiesOptions, Copy, Original } from "./api/read/copies.js";
export type { Explanation, Page } from "./api/read/pages.js";
export type { Status } from "./api/read/status.js";
export type { ImportOptions } from "./api/repair/import.js";
export type { Crawl, Seeds } from "./api/run/crawl.js";
export type { RecrawlOptions, RecrawlSummary } from "./api/run/recrawl.js";
export type { Summary } from "./api/run/summary.js";
export type { ErrorVisit, FailedVisit, PageVisit, RedirectVisit, Visit } from "./api/run/visit.js";
export type { ContentOptions, PageDocument } from "./api/run/visit-document.js";
export type { MapOptions, MappedPage } from "./api/scrape/map.js";
export type { Scraped, ScrapeOptions } from "./api/scrape/scrape.js";
export type { Candidate, CrawlOptions, WorkOptions } from "./api/settings/crawl-options.js";
export type { Seed } from "./api/settings/plan.js";
export type { PageFilter, ShowOptions, Site } from "./api/site.js";
export type { IndexingOptions, IndexOptions, IndexSummary, SearchOptions } from "./api/stored-crawl.js";
export type { DocumentType } from "./content/documents/registry.js";
export type { Purpose, Usage } from "./content/robots/usage.js";
export type { OrderFunction, Prospect } from "./core/order/custom.js";
export type { ParkedHost } from "./core/result.js";
export type { Progress } from "./core/run.js";
export type { FormReport } from "./features/forms/model.js";
export type { Cut } from "./features/guards/index.js";
export type { ChangeKind, DiffPart } from "./model/changes.js";
export type { DataRecord, Metadata, PageKind, RecordType } from "./model/document.js";
export { DraglineError, InputError, OutageError, ScrapeError, StorageError } from "./model/errors.js";
export type { CheckSummary, Finding, FindingKind, Problem, Severity, Unchecked } from "./model/findings.js";
export type { Ending, FailureReason, Reason, SkipReason, State, Unlisted } from "./model/records.js";
export type { FetchFunction } from "./net/function-transport.js";
export type { CheckProgress } from "./products/check/plan.js";
export type { Document } from "./products/export/documents.js";
export type { GraphFormat } from "./products/export/graph.js";
export type { SyncStep } from "./products/export/sync/sync.js";
export type { Omission } from "./products/import/captures.js";
export type { ImportProgress, ImportSummary } from "./products/import/import.js";
export type { PruneSummary } from "./products/prune/prune.js";
export type { RepairOptions, RepairProgress, RepairSummary } from "./products/repair/repair.js";
export type { Hit } from "./products/search/search.js";
export type { IndexProgress } from "./products/search/search-index.js";
export type { Verification, VerifyFault, VerifyOptions, VerifyProgress } from "./products/verify/verify.js";
export type { WorkerStatus } from "./store/postgres/worker-registry.js";

/** Where a crawl is kept: in a folder, or in the PostgreSQL database of a cluster. */
export type CrawlLocation = { dir?: string; db?: never } | { db?: string; dir?: never };

/** Crawls from these seeds. Without `dir` or `db` the crawl lives in a temporary folder, which is removed at the end. */
export function crawl(seeds: Seeds, { dir, db, ...options }: CrawlOptions & CrawlLocation = {}): Crawl {
  let storage: Storage | undefined;
  const start: Start<CrawlOptions, Summary> = async (given, hooks) => {
    const where = whereOf({ dir, db });
    storage = where === undefined ? new TemporaryStorage() : await storageAt(where);
    return storage.run([seeds].flat(), given, hooks);
  };
  return new CrawlRun(options, start, { onEnd: () => storage?.close() });
}

/** Fetches one page or document, in a browser if it needs one, and gives its main content. Nothing is kept. */
export async function scrape(url: Seed, options: ScrapeOptions = {}): Promise<Scraped> {
  return (await import("./api/scrape/scrape.js")).scrapeOne(url, options);
}

/** Lists a site's pages as they are found, those of its sitemaps first. Nothing is kept. */
export async function* map(seeds: Seeds, options: MapOptions = {}): AsyncIterable<MappedPage> {
  yield* (await import("./api/scrape/map.js")).mapSite(seeds, options);
}

/** Checks the site at some URLs or in a folder. Its crawl is in a temporary folder, which is gone when this returns. */
export async function check(targets: Seeds, options: CheckOptions = {}): Promise<CheckReport> {
  const site = new Site(new TemporaryStorage());
  return site.check(targets, options).finally(() => site.close());
}

/** Reads one HTML page, without a crawl or a request. Bytes are decoded as a browser would decode a file. */
export async function extract(html: string | Uint8Array, options: ExtractOptions = {}): Promise<Extraction> {
  const { extractHtml } = await import("./api/extract.js");
  return extractHtml(html, options);
}

/** Opens a browser's window for the user to sign in, and saves the session in a file that `cookies` takes. */
export async function login(url: string | URL, options: LoginOptions): Promise<LoginSummary> {
  const { saveLogin } = await import("./api/login.js");
  return saveLogin(url, options);
}

export interface OpenOptions {
  /** Whether a folder or database without a crawl will do; the first run then makes one. The default is true. */
  create?: boolean;
}

/** Opens the crawl in a folder or at a `postgres://` address, to read it, go on with it or repair it. */
export async function open(where = "./crawl", { create = true }: OpenOptions = {}): Promise<Site> {
  return new Site(await openStorage(where, { create, mayBeDamaged: true }));
}
