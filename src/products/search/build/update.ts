import { setImmediate as nextTurn } from "node:timers/promises";
import { unpackLinks } from "../../../model/links.js";
import { Lru } from "../../../model/lru.js";
import type { PageRecord, Revision, StoreReader } from "../../../model/store.js";
import { LostPages } from "../../../warc/damage.js";
import { isRankingDue } from "../freshness.js";
import { themeOf } from "../rows.js";
import { FROM_MARKUP, type IndexWriter, type LinkingPage, Part } from "../search-index.js";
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
  /** The bits of each `Part` that is wanted. */
  needs: number;
  /** Ranks again after any change, however small. */
  exactRanks?: boolean;
  threads?: number;
  signal?: AbortSignal;
  onProgress?(progress: IndexProgress): void;
  onWarning?(message: string): void;
}

export interface Updated {
  /** Pages whose text was read, and those of them that could not be. */
  read: number;
  unreadable: number;
  ranked: boolean;
}

/** A batch is one commit. Larger ones make fewer, larger segments of the full-text index, and lose more to a kill. */
const BATCH_PAGES = 500;
const BATCH_BYTES = 4 * 2 ** 20;
/** A commit rewrites much of each index on fingerprints, so pages are listed thousands at a time, as memory allows. */
const PAGES_PER_LISTING = 5000;
const BYTES_PER_LISTING = 4 * 2 ** 20;
/** Of a compressed record: about a megabyte of HTML. */
const LARGE_RECORD = 100_000;
const HOSTS_KEPT = 1000;
const MAX_WARNINGS = 10;

type Report = (step: IndexProgress["step"], done?: number, total?: number) => Promise<void>;

/** Brings some parts of an index up to date. Each step finds its work in the index, so any of them may be cut off. */
export async function updateIndex(store: StoreReader, index: IndexWriter, options: UpdateOptions): Promise<Updated> {
  const report: Report = async (step, done = 0, total = 0) => {
    options.onProgress?.({ step, done, total });
    // SQLite answers at once, so without this no signal, timer or request would be served meanwhile.
    await nextTurn();
    options.signal?.throwIfAborted();
  };
  const before = await index.state();
  await follow(store, before.watermark, Infinity, report, standingOf, (pages, last) => index.takeIn(pages, last));
  const { parts, linked, watermark } = await index.state(options.needs);
  const counts = parts & Part.Text ? await readPages(index, parts, options, report) : { read: 0, unreadable: 0 };
  const linking = (): Promise<void> => report("linking");
  if (parts & Part.Anchors) while (await index.relabel()) await linking();
  if (parts & Part.Links)
    await follow(store, linked, watermark, linking, linksOf, (pages, last) => index.setLinks(pages, last));
  const ranked = isRankingDue(await index.state(parts), options.exactRanks ?? false);
  if (ranked) await rankPages(store, index, options.scratchFile, () => report("ranking"));
  options.onProgress?.({ step: "done", done: 0, total: 0 });
  return { ...counts, ranked };
}

function linksOf({ record: { state, fingerprint }, visit }: PageRecord): LinkingPage {
  const links = state === "fetched" && visit?.links ? unpackLinks(visit.links) : [];
  return { fingerprint, targets: links.map((link) => link.fingerprint).filter((target) => target !== fingerprint) };
}

/** Saves something of each revision in a range, with the number that it has come to. */
async function follow<Noted>(
  store: StoreReader,
  after: number,
  until: number,
  report: Report,
  note: (page: Revision) => Noted,
  save: (pages: Noted[], last: number) => Promise<void>,
): Promise<void> {
  const total = await store.countRevisions(after);
  // A running crawl may revise a page twice meanwhile.
  const noted = new Map<number, Noted>();
  let [bytes, done, last, saved] = [0, 0, after, after];
  const commit = async (): Promise<void> => {
    if (last > saved) await save([...noted.values()], last);
    noted.clear();
    [bytes, saved] = [0, last];
  };
  for await (const batch of revisionsAfter(store, after)) {
    for (const page of batch.filter(({ revision }) => revision <= until)) {
      noted.set(page.record.fingerprint, note(page));
      bytes += page.visit?.links?.length ?? 0;
    }
    [done, last] = [done + batch.length, Math.min(until, batch.at(-1)!.revision)];
    if (noted.size >= PAGES_PER_LISTING || bytes >= BYTES_PER_LISTING) await commit();
    await report("listing", Math.min(done, total), total);
    // A running crawl is not chased.
    if (done >= total || last === until) break;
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
    if (sample.length < MIN_PAGES) return [];
    const known = await index.blocksOf(sample.map(({ fingerprint }) => fingerprint));
    const unknown = sample.filter(({ fingerprint }) => !known.has(fingerprint));
    return repeatedBlocks([...known.values(), ...(await readers.ask("blocks", unknown))]);
  };
  for (;;) {
    const hosts = await index.hostsToSurvey(RESURVEY_SHARE, HOSTS_AT_ONCE);
    if (hosts.length === 0) return;
    const found = await Promise.all(hosts.map(survey));
    for (const [at, host] of hosts.entries()) await index.setBoilerplate(host, found[at]!);
    await pause();
  }
}

/** Pages that have their text get it with them, so that nothing is extracted for what can be made from that. */
async function withTexts(index: IndexWriter, pages: TaskInput<"extract">[]): Promise<TaskInput<"extract">[]> {
  const derived = pages.filter(({ parts }) => !(parts & Part.Text) && parts & (Part.Words | Part.Shingles));
  const texts = await index.texts(derived.map(({ fingerprint }) => fingerprint));
  for (const page of derived) page.stored = texts.get(page.fingerprint);
  return pages;
}

async function* pendingBatches(
  index: IndexWriter,
  needs: number,
  large: boolean,
): AsyncIterable<TaskInput<"extract">[]> {
  // Who has wanted Markdown or anchors once will again, and an export that is under way must not lose them.
  const kept = await index.keep(needs & FROM_MARKUP);
  const known = new Lru<string, number[]>(HOSTS_KEPT);
  let batch: TaskInput<"extract">[] = [];
  let bytes = 0;
  for await (const { fingerprint, source, lacks } of index.pending(needs)) {
    const isLarge = source.record.length > LARGE_RECORD;
    if (isLarge !== large) continue;
    const host = themeOf(source);
    const boilerplate = known.get(host) ?? (await index.boilerplate(host));
    known.set(host, boilerplate);
    bytes += source.bytes;
    const parts = lacks & Part.Text ? needs | kept : needs & lacks;
    if (batch.push({ fingerprint, source, parts, boilerplate }) < BATCH_PAGES && bytes < BATCH_BYTES) continue;
    yield withTexts(index, batch);
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield withTexts(index, batch);
}

async function readPages(
  index: IndexWriter,
  parts: number,
  options: UpdateOptions,
  report: Report,
): Promise<Omit<Updated, "ranked">> {
  const counts = { read: 0, unreadable: 0 };
  let [done, total] = [0, (await index.state(parts)).pending];
  let readers = new Readers(options.archive, total, options.threads);
  // Pages whose bodies are lost stay unread, so that they come back with a restored file.
  const lost = new LostPages();
  let warnings = 0;
  const warn = (message: string): void => {
    if (++warnings <= MAX_WARNINGS) options.onWarning?.(message);
  };
  const commit = async (pages: TaskInput<"extract">[], reading: Promise<TaskResult<"extract">[]>): Promise<void> => {
    const extracts = await reading;
    await index.put(extracts.filter(({ document, isPassing }) => !(document && isPassing)));
    for (const [at, { error, damage, note }] of extracts.entries()) {
      const { url } = pages[at]!.source;
      if (note) warn(`${url} is too large to be read whole: ${note}.`);
      if (error === undefined) continue;
      counts.unreadable++;
      if (damage) lost.add(url, damage);
      else warn(`The text of ${url} cannot be read: ${error}`);
    }
    counts.read += extracts.filter(({ document }) => document).length;
    done += extracts.length;
    await report("reading", done, total);
  };
  const readAll = async (large: boolean): Promise<void> => {
    // The threads read one batch while this one writes the batch before it.
    let commitLast = async (): Promise<void> => {};
    for await (const pages of pendingBatches(index, parts, large)) {
      const reading = readers.ask("extract", pages);
      reading.catch(() => {});
      await commitLast();
      commitLast = () => commit(pages, reading);
    }
    await commitLast();
  };
  try {
    await surveyHosts(index, readers, () => report("reading", 0, total));
    total = (await index.state(parts)).pending;
    await readAll(false);
    // A large page takes as much memory as a thread does. So those come last, on as few threads as they are worth.
    await readers.close();
    readers = new Readers(options.archive, total - done, options.threads);
    await readAll(true);
    return counts;
  } finally {
    lost.report(options.onWarning);
    await readers.close();
  }
}
