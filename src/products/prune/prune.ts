import { batchesOf } from "../../model/batches.js";
import { LinkFlag, unpackLinks } from "../../model/links.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import type { EditableStore } from "../../store/editing.js";
import type { CrawlFolder } from "../../store/folder.js";
import { filesWithGarbage, garbageIn, type Holding, letGo, type Quota, replaceFiles } from "../../store/pruning.js";
import { SqliteEditor } from "../../store/sqlite/editor.js";
import { domainOf } from "../../url/domain.js";
import { urlKey } from "../../url/key.js";
import { compact } from "../../warc/compact.js";
import { nextFileName, writeWhole } from "../../warc/files.js";
import { IntentNote } from "../../warc/leftovers.js";
import { prunedIn, withPruned } from "../repair/run-info.js";
import { revisionsAfter } from "../search/standing.js";
import { checkAgreement, takenNames, tidyArchive } from "../verify/agreement.js";

type Ranks = (fingerprints: readonly number[]) => Promise<Map<number, number>>;

export interface PruneJob {
  quota: Quota;
  dryRun: boolean;
  /** Brings the ranks up to date. */
  ranking(): Promise<Ranks>;
  signal?: AbortSignal;
  onWarning?(message: string): void;
  onPage?(url: string): void;
}

/** What `prune` removed, or in a dry run would remove. */
export interface PruneSummary {
  /** Pages that were retired. */
  pages: number;
  /** Older versions that were dropped. */
  versions: number;
  /** Freed on disk. For a dry run, an estimate. */
  bytes: number;
}

/** A crawl that nobody else writes to, and whose archive agrees with its database. */
export interface Prunable {
  store: EditableStore;
  archive: string;
  /** Chooses the name that a file's rewritten copy gets, and notes both durably. */
  announce(old: string): Promise<string>;
  put(name: string, content: AsyncIterable<Buffer>): Promise<void>;
  /** Removes that one of the two which the database does not name. After a kill, the next call does. */
  tidy(): Promise<void>;
}

/** Within a class, pages go by rank. */
const Class = { Gone: 0, Worthless: 1, Copy: 2, Ordinary: 3, Seed: 4 } as const;
/** A domain that has been crawled this much further than its trust warrants, against the mean, counts as spam. */
const SPAM_FACTOR = 20;
const URLS_PER_READ = 500;

export async function pruneFolder(folder: CrawlFolder, job: PruneJob): Promise<PruneSummary> {
  const lock = folder.lock();
  let opened: SqliteEditor | undefined;
  try {
    const store = new SqliteEditor(folder.database);
    opened = store;
    store.commitDurably();
    if (job.dryRun) await checkAgreement(folder, store);
    else {
      await tidyArchive(folder, store, job.onWarning);
      await store.beginRevisions();
    }
    const { archive } = folder;
    const announce = async (old: string): Promise<string> => {
      const [name, note] = [nextFileName(await takenNames(store)), new IntentNote(archive)];
      await note.updateDurably({ replacing: [old, name] }).finally(() => note.close());
      return name;
    };
    const put: Prunable["put"] = (name, content) => writeWhole(archive, name, content);
    return await prune({ store, archive, announce, put, tidy: () => tidyArchive(folder, store) }, job);
  } finally {
    await opened?.close();
    lock.release();
  }
}

export function needsRanks({ pages, bytes }: Quota): boolean {
  return Math.min(pages, bytes) < Infinity;
}

export async function prune(crawl: Prunable, job: PruneJob): Promise<PruneSummary> {
  const [{ store }, { quota, dryRun, signal, onPage = () => {} }] = [crawl, job];
  const ranksOf = needsRanks(quota) ? await job.ranking() : undefined;
  const total = { pages: 0, versions: 0, bytes: 0 };
  // What a page takes in the archive is known only roughly, so a size may need another pass.
  for (;;) {
    const dropped = await letGo(store, holdings(store, ranksOf), quota, dryRun, onPage);
    if (dryRun) return dropped;
    const freed = await rewriteFiles(crawl, signal);
    total.pages += dropped.pages;
    total.versions += dropped.versions;
    total.bytes += freed;
    const left = [...(await store.archiveLengths()).values()].reduce((sum, length) => sum + length, 0);
    if (left <= quota.bytes || dropped.pages + freed === 0) return total;
  }
}

/** One file at a time, so that it needs no more free room than one file takes. Returns the bytes freed. */
async function rewriteFiles(crawl: Prunable, signal: AbortSignal | undefined): Promise<number> {
  const { store, archive } = crawl;
  const lengths = await store.archiveLengths();
  let freed = 0;
  for (const file of await filesWithGarbage(store)) {
    signal?.throwIfAborted();
    const old = { file, length: lengths.get(file)! };
    try {
      const name = await crawl.announce(file);
      const garbage = await garbageIn(store, file);
      const { content, length, stretches } = await compact(archive, old, name, garbage, async (fields, urls) =>
        withPruned(fields, await prunedAmong(store, new Set([...prunedIn(fields), ...urls]))),
      );
      await crawl.put(name, content);
      const moves = [{ start: 0, shift: 0 }, ...stretches].map(({ start, shift }) => ({ file, start, shift }));
      await replaceFiles(store, moves, name, length);
      freed += old.length - length;
    } finally {
      await crawl.tidy();
    }
  }
  return freed;
}

/** A file names these, or a repair would queue them again. Its other garbage is old versions. */
async function prunedAmong(store: StoreReader, urls: ReadonlySet<string>): Promise<string[]> {
  const pruned: string[] = [];
  for (const batch of batchesOf([...urls], URLS_PER_READ))
    for (const { url, reason } of await store.find(batch.map(urlKey))) if (reason === "pruned") pruned.push(url);
  return pruned;
}

async function* holdings(store: StoreReader, ranksOf: Ranks | undefined): AsyncIterable<Holding[]> {
  if (!ranksOf) return;
  const [isSpam, embedded] = [await spamTest(store), await embedderRanks(store, ranksOf)];
  for await (const batch of store.pages({ visited: true })) {
    const pages = batch.filter(
      ({ record, visit }) => !record.auxiliary && visit?.record && /fetched|retired/.test(record.state),
    );
    const ranks = await ranksOf(pages.map(({ record }) => record.fingerprint));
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
async function embedderRanks(store: StoreReader, ranksOf: Ranks): Promise<Map<number, number>> {
  const ranks = new Map<number, number>();
  if (!(await store.value<{ assets?: boolean }>("settings"))?.assets) return ranks;
  for await (const pages of revisionsAfter(store, 0)) {
    const own = await ranksOf(pages.map(({ record }) => record.fingerprint));
    for (const { record, visit } of pages) {
      const rank = 0.999 * Math.max(own.get(record.fingerprint) ?? 0, ranks.get(record.fingerprint) ?? 0);
      for (const { fingerprint, flags } of unpackLinks(visit?.links ?? new Uint8Array())) {
        if (flags & LinkFlag.Embed && rank > (ranks.get(fingerprint) ?? 0)) ranks.set(fingerprint, rank);
      }
    }
  }
  return ranks;
}
