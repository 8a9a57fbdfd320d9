import { setImmediate as nextTurn } from "node:timers/promises";
import { unpackLinks } from "../../../model/links.js";
import { Lru } from "../../../model/lru.js";
import type { PageRecord, StoreReader } from "../../../model/store.js";
import { LostPages } from "../../../warc/damage.js";
import { isRankingDue } from "../freshness.js";
import { themeOf } from "../rows.js";
import type { IndexWriter, Standing } from "../search-index.js";
import { revisionsAfter, standingOf } from "../standing.js";
import type { TaskInput, TaskResult } from "./page-reader.js";
import { rankPages } from "./ranking.js";
import { Readers } from "./readers.js";

export interface IndexProgress {
  step: "listing" | "reading" | "linking" | "ranking" | "done";
  /** Pages of this step. Both are 0 in the later steps. */
  done: number;
  total: number;
}

interface UpdateOptions {
  archive: string;
  scratchFile: string;
  /** Ranks again after any change, however small. */
  exactRanks?: boolean;
  threads?: number;
  signal?: AbortSignal;
  onProgress?(progress: IndexProgress): void;
  onWarning?(message: string): void;
}

export interface Updated {
  /** Pages that were read, and those of them that could not be. */
  read: number;
  unreadable: number;
  ranked: boolean;
}

/** A batch is one commit. Larger ones make fewer, larger segments of the full-text index, and lose more to a kill. */
const BATCH_PAGES = 500;
const BATCH_BYTES = 8 * 2 ** 20;
/** A commit rewrites much of each index on fingerprints, so pages are listed thousands at a time, as memory allows. */
const LINKS_PER_LISTING = 500_000;
const PAGE_AS_LINKS = 100;
const HOSTS_KEPT = 1000;
const MAX_WARNINGS = 10;

type Report = (step: IndexProgress["step"], done?: number, total?: number) => Promise<void>;

/** Brings an index up to date. Each step finds its work in the index, so any of them may be cut off. */
export async function updateIndex(store: StoreReader, index: IndexWriter, options: UpdateOptions): Promise<Updated> {
  const report: Report = async (step, done = 0, total = 0) => {
    options.onProgress?.({ step, done, total });
    // SQLite answers at once, so without this no signal, timer or request would be served meanwhile.
    await nextTurn();
    options.signal?.throwIfAborted();
  };
  await takeInRevisions(store, index, report);
  const counts = await readPages(index, options, report);
  while (await index.relabel()) await report("linking");
  const ranked = isRankingDue(await index.state(), options.exactRanks ?? false);
  if (ranked) await rankPages(store, index, options.scratchFile, () => report("ranking"));
  options.onProgress?.({ step: "done", done: 0, total: 0 });
  return { ...counts, ranked };
}

function withTargets(page: PageRecord): Standing {
  const { record, visit } = page;
  const links = record.state === "fetched" && visit?.links ? unpackLinks(visit.links) : [];
  const targets = links.map(({ fingerprint }) => fingerprint).filter((target) => target !== record.fingerprint);
  return { ...standingOf(page), targets };
}

async function takeInRevisions(store: StoreReader, index: IndexWriter, report: Report): Promise<void> {
  const { watermark } = await index.state();
  const total = await store.countRevisions(watermark);
  // A running crawl may revise a page twice meanwhile.
  const standings = new Map<number, Standing>();
  let [size, done, last] = [0, 0, watermark];
  const commit = async (): Promise<void> => {
    if (standings.size > 0) await index.takeIn([...standings.values()], last);
    standings.clear();
    size = 0;
  };
  for await (const batch of revisionsAfter(store, watermark)) {
    for (const standing of batch.map(withTargets)) {
      standings.set(standing.fingerprint, standing);
      size += PAGE_AS_LINKS + standing.targets!.length;
    }
    [done, last] = [done + batch.length, batch.at(-1)!.revision];
    if (size >= LINKS_PER_LISTING) await commit();
    await report("listing", Math.min(done, total), total);
    // A running crawl is not chased.
    if (done >= total) break;
  }
  await commit();
}

const SAMPLE_SIZE = 64;
/** A block is boilerplate if it stands on this share of the sample, and on this many pages at least. */
const MIN_SHARE = 0.4;
const MIN_PAGES = 5;
/** A host is sampled again once this share of its pages is new or revised. */
const RESURVEY_SHARE = 0.25;
const HOSTS_AT_ONCE = 16;

function repeatedBlocks(pages: number[][]): number[] {
  const counts = new Map<number, number>();
  for (const block of pages.flat()) counts.set(block, (counts.get(block) ?? 0) + 1);
  const least = Math.max(MIN_PAGES, MIN_SHARE * pages.length);
  return [...counts].filter(([, count]) => count >= least).map(([block]) => block);
}

/** Learns what repeats across each host before its pages are read, so that its first page fares like its last. */
async function surveyHosts(index: IndexWriter, readers: Readers, pause: () => Promise<void>): Promise<void> {
  const survey = async (host: string): Promise<number[]> => {
    const sample = await index.sample(host, SAMPLE_SIZE);
    return sample.length < MIN_PAGES ? [] : repeatedBlocks(await readers.ask("blocks", sample));
  };
  for (;;) {
    const hosts = await index.hostsToSurvey(RESURVEY_SHARE, HOSTS_AT_ONCE);
    if (hosts.length === 0) return;
    const found = await Promise.all(hosts.map(survey));
    for (const [at, host] of hosts.entries()) await index.setBoilerplate(host, found[at]!);
    await pause();
  }
}

async function* unreadBatches(index: IndexWriter): AsyncIterable<TaskInput<"extract">[]> {
  const known = new Lru<string, number[]>(HOSTS_KEPT);
  let batch: TaskInput<"extract">[] = [];
  let bytes = 0;
  for await (const page of index.unread()) {
    const host = themeOf(page.source);
    const boilerplate = known.get(host) ?? (await index.boilerplate(host));
    known.set(host, boilerplate);
    bytes += page.source.bytes;
    if (batch.push({ ...page, boilerplate }) < BATCH_PAGES && bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

async function readPages(index: IndexWriter, options: UpdateOptions, report: Report): Promise<Omit<Updated, "ranked">> {
  const counts = { read: 0, unreadable: 0 };
  let total = (await index.state()).unread;
  const readers = new Readers(options.archive, total, options.threads);
  // Pages whose bodies are lost stay unread, so that they come back with a restored file.
  const lost = new LostPages();
  let warnings = 0;
  const warn = (message: string): void => {
    if (++warnings <= MAX_WARNINGS) options.onWarning?.(message);
  };
  const commit = async (pages: TaskInput<"extract">[], reading: Promise<TaskResult<"extract">[]>): Promise<void> => {
    const extracts = await reading;
    await index.put(extracts.filter(({ isPassing }) => !isPassing));
    for (const [at, { error, damage, note }] of extracts.entries()) {
      const { url } = pages[at]!.source;
      if (note) warn(`${url} is too large to be read whole: ${note}.`);
      if (error === undefined) continue;
      counts.unreadable++;
      if (damage) lost.add(url, damage);
      else warn(`The text of ${url} cannot be read: ${error}`);
    }
    counts.read += extracts.length;
    await report("reading", counts.read, total);
  };
  try {
    await surveyHosts(index, readers, () => report("reading", 0, total));
    total = (await index.state()).unread;
    // The threads read one batch while this one writes the batch before it.
    let commitLast = async (): Promise<void> => {};
    for await (const pages of unreadBatches(index)) {
      const reading = readers.ask("extract", pages);
      reading.catch(() => {});
      await commitLast();
      commitLast = () => commit(pages, reading);
    }
    await commitLast();
    return counts;
  } finally {
    lost.report(options.onWarning);
    await readers.close();
  }
}
