// The library's calls that look after a stored crawl. Each checks its options, and then loads its work.
import { InputError } from "../model/errors.js";
import { size, toggle, wholeNumber } from "../model/option-values.js";
import type { PruneSummary } from "../products/prune/prune.js";
import type { RepairOptions, RepairSummary } from "../products/repair/repair.js";
import type { Verification, VerifyOptions } from "../products/verify/verify.js";
import type { CrawlFolder } from "../store/folder.js";
import { checkOptions } from "./call-options.js";
import type { IndexedCrawl, Indexing, IndexingOptions } from "./indexing.js";

export interface PruneOptions extends IndexingOptions {
  /** The most pages to keep. */
  keep?: number;
  /** The most room that the WARC files may take. */
  keepSize?: number | string;
  /** The most versions to keep of each page. */
  keepVersions?: number;
  /** Change nothing, and say what would go. */
  dryRun?: boolean;
  /** Hears of each page that goes. */
  onPage?: (url: string) => void;
}

export async function prune(indexing: Indexing, { onPage, ...options }: PruneOptions): Promise<PruneSummary> {
  const parsers = { keep: wholeNumber(0), keepSize: size, keepVersions: wholeNumber(1), dryRun: toggle };
  const { keep, keepSize, keepVersions, dryRun = false, ...hooks } = checkOptions("prune", options, parsers);
  if ((keep ?? keepSize ?? keepVersions) === undefined) {
    throw new InputError("Say what to keep: --keep N pages, --keep-size SIZE or --keep-versions N.");
  }
  const { folder } = indexing;
  if (!folder) throw new InputError("prune works only on a crawl in a folder (--dir), and not on a cluster's.");
  const quota = { pages: keep ?? Infinity, bytes: keepSize ?? Infinity, versions: keepVersions ?? Infinity };
  const ranking = async (): Promise<Indexing["ranks"]> => {
    await indexing.current({ ...hooks, wait: true, exactRanks: true });
    return (fingerprints) => indexing.ranks(fingerprints);
  };
  const work = await import("../products/prune/prune.js");
  return indexing.explaining(() => work.prune(folder, { ...hooks, quota, dryRun, ranking, onPage }));
}

export async function verify(crawl: IndexedCrawl, { onProgress, ...options }: VerifyOptions): Promise<Verification> {
  const { signal } = checkOptions("verify", options, {});
  const work = await import("../products/verify/verify.js");
  return work.verify(crawl, { signal, onProgress }).catch((error) => Promise.reject(crawl.explain?.(error) ?? error));
}

export async function repair(folder: CrawlFolder, { onProgress, ...options }: RepairOptions): Promise<RepairSummary> {
  const { signal } = checkOptions("repair", options, {});
  const [work, { Rebuild }] = await Promise.all([
    import("../products/repair/repair.js"),
    import("./repair/rebuild.js"),
  ]);
  return work.repair(folder, Rebuild, { signal, onProgress });
}
