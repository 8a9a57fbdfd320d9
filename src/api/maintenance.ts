// The library's calls that look after a stored crawl. Each checks its options, and then loads its work.

import { InputError } from "../model/errors.js";
import type { Accepted } from "../model/options.js";
import { checkOptions } from "../model/options.js";
import type { PruneSummary } from "../products/prune/prune.js";
import type { RepairOptions, RepairSummary } from "../products/repair/repair.js";
import { type IndexHome, Part } from "../products/search/search-index.js";
import type { Verification, VerifyOptions } from "../products/verify/verify.js";
import { PRUNE_OPTIONS, REPAIR_OPTIONS } from "./settings/command-options.js";
import { crawlAt, type Storage } from "./storage.js";
import type { IndexingOptions, StoredCrawl } from "./stored-crawl.js";

export interface PruneOptions extends IndexingOptions, Accepted<typeof PRUNE_OPTIONS> {
  /** Hears of each page that goes. */
  onPage?: (url: string) => void;
}

export async function prune(storage: Storage, { onPage, ...options }: PruneOptions): Promise<PruneSummary> {
  const crawl = await crawlAt(storage);
  const { keep, keepSize, keepVersions, dryRun, ...hooks } = checkOptions("prune", PRUNE_OPTIONS, options);
  if ((keep ?? keepSize ?? keepVersions) === undefined) {
    throw new InputError("Say what to keep: --keep N pages, --keep-size SIZE or --keep-versions N.");
  }
  const quota = { pages: keep ?? Infinity, bytes: keepSize ?? Infinity, versions: keepVersions ?? Infinity };
  const ranking = async (): Promise<IndexHome["ranksIfAny"]> => {
    await crawl.currentIndex({ ...hooks, wait: true, needs: Part.Ranks, exactRanks: true });
    return (fingerprints) => crawl.home.ranksIfAny(fingerprints);
  };
  return crawl.explaining(() => storage.prune({ ...hooks, quota, dryRun, ranking, onPage }));
}

export async function verify(crawl: StoredCrawl, options: VerifyOptions): Promise<Verification> {
  const hooks = checkOptions("verify", {}, options);
  const work = await import("../products/verify/verify.js");
  return work.verify(crawl, hooks).catch((error) => Promise.reject(crawl.folder?.explain(error) ?? error));
}

export async function repair(storage: Storage, options: RepairOptions): Promise<RepairSummary> {
  return storage.repair(checkOptions("repair", REPAIR_OPTIONS, options));
}
