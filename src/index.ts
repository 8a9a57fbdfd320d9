import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { CheckOptions } from "./library/check/options.js";
import type { CheckReport } from "./library/check/report.js";
import { type Crawl, CrawlRun, crawling, type Seeds } from "./library/crawl.js";
import type { CrawlOptions } from "./library/crawl-options.js";
import { FolderPlace } from "./library/folder-place.js";
import { whereOf } from "./library/place.js";
import { openPlace, placeAt } from "./library/places.js";
import { Site } from "./library/site.js";

export type { Cut } from "./engine/guarding/guards.js";
export type { ParkedHost } from "./engine/result.js";
export type { Progress } from "./engine/run.js";
export type { Document } from "./export/documents.js";
export type { GraphFormat } from "./export/graph.js";
export type { FetchFunction } from "./fetch/function-transport.js";
export type { OrderFunction, Prospect } from "./frontier/order/custom.js";
export type { Change, ChangesOptions, PastVisit } from "./library/changes.js";
export type { CheckFormat, CheckOptions, FindingsOptions } from "./library/check/options.js";
export type { CheckReport } from "./library/check/report.js";
export type { CopiesOptions, Copy, Original } from "./library/copies.js";
export type { Crawl, Seeds } from "./library/crawl.js";
export type { Candidate, CrawlOptions } from "./library/crawl-options.js";
export type { ExportSummary } from "./library/export.js";
export type { DocumentOptions, ExportKind, ExportOptions } from "./library/export-options.js";
export type { IndexingOptions, IndexOptions, IndexSummary } from "./library/indexing.js";
export type { MirrorOptions, MirrorSummary } from "./library/mirror.js";
export type { Notice, NotifyResult } from "./library/notices/notices.js";
export type { Explanation, Page } from "./library/pages.js";
export type { PruneOptions, PruneSummary } from "./library/prune.js";
export type { RecrawlOptions, RecrawlSummary } from "./library/recrawl.js";
export type { RepairOptions, RepairProgress, RepairSummary } from "./library/repair/repair.js";
export type { SearchOptions } from "./library/search.js";
export type { PageFilter, ShowOptions, Site } from "./library/site.js";
export type { Status } from "./library/status.js";
export type { Summary } from "./library/summary.js";
export type { VerifyOptions } from "./library/verify.js";
export type { ErrorVisit, FailedVisit, PageVisit, RedirectVisit, Visit } from "./library/visit.js";
export type { WorkOptions } from "./library/work-options.js";
export type { ChangeKind } from "./model/changes.js";
export type { DocumentType, Metadata } from "./model/document.js";
export { DraglineError, InputError, OutageError, StorageError } from "./model/errors.js";
export type { CheckSummary, Finding, FindingKind, Problem, Severity, Unchecked } from "./model/findings.js";
export type { FormReport } from "./model/forms.js";
export type { Ending, FailureReason, Reason, SkipReason, State } from "./model/records.js";
export type { CheckProgress } from "./reports/check/plan.js";
export type { Verification, VerifyFault, VerifyProgress } from "./reports/verify/verify.js";
export type { Purpose, Usage } from "./robots/usage.js";
export type { IndexProgress } from "./search/build/update.js";
export type { Hit } from "./search/search.js";
export type { Seed } from "./settings/plan.js";
export type { WorkerStatus } from "./store/postgres/roster.js";

/** Where a crawl is kept: in a folder, or in the PostgreSQL database of a cluster. */
export type CrawlLocation = { dir?: string; db?: never } | { db?: string; dir?: never };

/** Crawls from these seeds. Without `dir` or `db` the crawl lives in a temporary folder, which is removed at the end. */
export function crawl(seeds: Seeds, { dir, db, ...options }: CrawlOptions & CrawlLocation = {}): Crawl {
  return new CrawlRun(crawling(seeds, options), async () => {
    const where = whereOf({ dir, db });
    if (where !== undefined) {
      const place = await placeAt(where);
      return { place, release: () => place.close() };
    }
    const path = mkdtempSync(join(tmpdir(), "dragline-"));
    return { place: new FolderPlace(path), release: () => rmSync(path, { recursive: true, force: true }) };
  });
}

/** Checks the site at some URLs or in a folder. Its crawl is in a temporary folder, which is gone when this returns. */
export async function check(targets: Seeds, options: CheckOptions = {}): Promise<CheckReport> {
  const path = mkdtempSync(join(tmpdir(), "dragline-"));
  const site = new Site(new FolderPlace(path));
  try {
    return await site.check(targets, options);
  } finally {
    await site.close();
    rmSync(path, { recursive: true, force: true });
  }
}

export interface OpenOptions {
  /** Whether a place without a crawl will do; the first run then makes one. The default is true. */
  create?: boolean;
}

/** Opens the crawl in a folder or at a `postgres://` address, to read it, go on with it or repair it. */
export async function open(where = "./crawl", { create = true }: OpenOptions = {}): Promise<Site> {
  return new Site(await openPlace(where, { create, mayBeDamaged: true }));
}
