import { InputError } from "../model/errors.js";
import { LinkFlag, unpackLinks } from "../model/links.js";
import { size, toggle, wholeNumber } from "../model/option-values.js";
import type { PageRecord, StoreReader } from "../model/store.js";
import type { CrawlFolder } from "../store/folder.js";
import { type Holding, PruningStore } from "../store/sqlite/pruning.js";
import { domainOf } from "../url/domain.js";
import { compact } from "../warc/compact.js";
import { nextFileName } from "../warc/files.js";
import { IntentNote } from "../warc/leftovers.js";
import { checkOptions } from "./call-options.js";
import { checkAgreement, takenNames, tidyArchive } from "./folder-archive.js";
import type { Indexing, IndexingOptions } from "./indexing.js";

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

export interface PruneSummary {
  /** Pages that were retired. */
  pages: number;
  /** Older versions that were dropped. */
  versions: number;
  /** Freed on disk. For a dry run, an estimate. */
  bytes: number;
}

/** Within a class, pages go by rank. */
const Class = { Gone: 0, Worthless: 1, Copy: 2, Ordinary: 3, Seed: 4 } as const;
/** A domain that has been crawled this much further than its trust warrants, against the mean, counts as spam. */
const SPAM_FACTOR = 20;

export async function prune(indexing: Indexing, { onPage, ...options }: PruneOptions): Promise<PruneSummary> {
  const parsers = { keep: wholeNumber(0), keepSize: size, keepVersions: wholeNumber(1), dryRun: toggle };
  const { keep, keepSize, keepVersions, dryRun = false, ...hooks } = checkOptions("prune", options, parsers);
  if ((keep ?? keepSize ?? keepVersions) === undefined) {
    throw new InputError("Say what to keep: --keep N pages, --keep-size SIZE or --keep-versions N.");
  }
  const { folder } = indexing;
  if (!folder) throw new InputError("prune works only on a crawl in a folder (--dir), and not on a cluster's.");
  const lock = folder.lock();
  let store: PruningStore | undefined;
  try {
    store = new PruningStore(folder.database);
    store.commitDurably();
    if (dryRun) await checkAgreement(folder, store);
    else {
      await tidyArchive(folder, store, hooks.onWarning);
      await store.beginRevisions();
    }
    const choosesPages = (keep ?? keepSize) !== undefined;
    if (choosesPages) await indexing.current({ ...hooks, wait: true, exactRanks: true });
    const quota = { pages: keep ?? Infinity, bytes: keepSize ?? Infinity, versions: keepVersions ?? Infinity };
    const total = { pages: 0, versions: 0, bytes: 0 };
    // What a page takes in the archive is known only roughly, so a size may need another pass.
    for (;;) {
      const held = holdings(choosesPages ? store : undefined, indexing);
      const dropped = await store.letGo(held, quota, dryRun, onPage ?? (() => {}));
      if (dryRun) return dropped;
      const freed = await rewriteFiles(store, folder, hooks.signal);
      total.pages += dropped.pages;
      total.versions += dropped.versions;
      total.bytes += freed;
      const left = [...(await store.archiveLengths()).values()].reduce((sum, length) => sum + length, 0);
      if (left <= quota.bytes || dropped.pages + freed === 0) return total;
    }
  } catch (error) {
    throw indexing.explain(error);
  } finally {
    await store?.close();
    lock.release();
  }
}

/** One file at a time, so that it needs no more free room than one file takes. Returns the bytes freed. */
async function rewriteFiles(
  store: PruningStore,
  folder: CrawlFolder,
  signal: AbortSignal | undefined,
): Promise<number> {
  let freed = 0;
  for (const old of store.filesWithGarbage()) {
    signal?.throwIfAborted();
    const [lengths, name] = [await store.archiveLengths(), nextFileName(await takenNames(store))];
    const note = new IntentNote(folder.archive);
    try {
      await note.updateDurably({ replacing: [old, name] });
      const { length, movedOffset } = await compact(folder.archive, old, name, store.garbageIn(old));
      store.replaceFile(old, name, length, movedOffset);
      freed += lengths.get(old)! - length;
    } finally {
      note.close();
      await tidyArchive(folder, store);
    }
  }
  return freed;
}

async function* holdings(store: StoreReader | undefined, indexing: Indexing): AsyncIterable<Holding[]> {
  if (!store) return;
  const [isSpam, embedded] = [await spamTest(store), await embedderRanks(store, indexing)];
  for await (const batch of store.pages({})) {
    const pages = batch.filter(
      ({ record, visit }) => !record.auxiliary && visit?.record && /fetched|retired/.test(record.state),
    );
    const ranks = await indexing.ranks(pages.map(({ record }) => record.fingerprint));
    const spam = await isSpam(pages);
    yield pages.map((page, index) => {
      const { fingerprint } = page.record;
      const rank = Math.max(ranks.get(fingerprint) ?? 0, embedded.get(fingerprint) ?? 0);
      return { fingerprint, worth: classOf(page, spam[index]!) + rank / (rank + 1) };
    });
  }
}

function classOf({ record, visit }: PageRecord, isSpam: boolean): number {
  if (record.state === "retired") return Class.Gone;
  if (record.flags & LinkFlag.Seed) return Class.Seed;
  if (isSpam || record.soft404 || record.suspicion || visit!.status! >= 400) return Class.Worthless;
  return record.duplicateOf === undefined ? Class.Ordinary : Class.Copy;
}

/** Only a crawl of the open web has trust to go by. */
async function spamTest(store: StoreReader): Promise<(pages: PageRecord[]) => Promise<boolean[]>> {
  const { trust, states } = await store.tally();
  const meanTrust = trust / states.fetched;
  return async (pages) => {
    const names = pages.map(({ record }) => (meanTrust > 0 ? domainOf(record.origin) : ""));
    const domains = await store.domains([...new Set(names)]);
    const spam = new Set(
      domains
        .filter(({ trust, pages }) => trust < 1 && (SPAM_FACTOR * trust) / pages < meanTrust)
        .map(({ name }) => name),
    );
    return names.map((name) => spam.has(name));
  };
}

/** An image or a style sheet has no rank of its own. It is worth a little less than the best page that needs it. */
async function embedderRanks(store: StoreReader, indexing: Indexing): Promise<Map<number, number>> {
  const ranks = new Map<number, number>();
  const hasAssets = (await store.value<{ assets?: boolean }>("settings"))?.assets;
  for (
    let pages = hasAssets ? await store.revisions(0, 500) : [];
    pages.length > 0;
    pages = await store.revisions(pages.at(-1)!.revision, 500)
  ) {
    const own = await indexing.ranks(pages.map(({ record }) => record.fingerprint));
    for (const { record, visit } of pages) {
      const rank = 0.999 * Math.max(own.get(record.fingerprint) ?? 0, ranks.get(record.fingerprint) ?? 0);
      for (const { fingerprint, flags } of unpackLinks(visit?.links ?? new Uint8Array())) {
        if (flags & LinkFlag.Embed && rank > (ranks.get(fingerprint) ?? 0)) ranks.set(fingerprint, rank);
      }
    }
  }
  return ranks;
}
