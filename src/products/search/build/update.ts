import { setImmediate as nextTurn } from "node:timers/promises";
import { batchesOf } from "../../../model/batches.js";
import { unpackLinks } from "../../../model/links.js";
import type { PageRecord, Revision, StoreReader } from "../../../model/store.js";
import { LostPages } from "../../../warc/damage.js";
import { isRankingDue } from "../freshness.js";
import { ROWS_PER_STEP } from "../rows.js";
import type { IndexProgress, Job, Outcome } from "../search-index.js";
import { FROM_MARKUP, type IndexWriter, type LinkingPage, Part } from "../search-index.js";
import { revisionsAfter, standingOf } from "../standing.js";
import { doJob, inTwoLanes } from "./jobs.js";
import { rankPages } from "./ranking.js";
import { Readers } from "./readers.js";

interface UpdateOptions {
  archive: string;
  scratch: string;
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
/** Where other processes can help, jobs are smaller, so that all finish at about the same time. */
const SHARED_BATCH_PAGES = 192;
const BATCH_BYTES = 4 * 2 ** 20;
/** A commit rewrites much of each index on fingerprints, so pages are listed thousands at a time, as memory allows. */
const PAGES_PER_LISTING = 5000;
const BYTES_PER_LISTING = 4 * 2 ** 20;
/** Of a compressed record: about a megabyte of HTML. */
const LARGE_RECORD = 100_000;
/** A host is sampled again once this share of its pages is new or revised. */
const RESURVEY_SHARE = 0.25;
const HOSTS_AT_ONCE = 8000;
/** One host's sample may be 64 reads of the archive, so a job has few hosts unless there are many. */
const [MAX_HOSTS_PER_JOB, SURVEY_JOBS] = [16, 64];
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
  if (parts & Part.Anchors) {
    while (await index.countAnchors()) await linking();
    await runJobs(index, new Readers(options.archive, 0), labelJobs(index), linking);
  }
  if (parts & Part.Links)
    await follow(store, linked, watermark, linking, linksOf, (pages, last) => index.setLinks(pages, last));
  const ranked = isRankingDue(await index.state(parts), options.exactRanks ?? false);
  if (ranked) await rankPages(store, index, options.scratch, () => report("ranking"));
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

/** Sees to it that the jobs are done, here or by whoever helps. */
function runJobs(
  index: IndexWriter,
  readers: Readers,
  jobs: AsyncIterable<Job>,
  hear: (outcomes: Outcome[]) => Promise<void>,
): Promise<void> {
  return inTwoLanes(index.share?.(jobs, hear) ?? jobs, async (job) => hear([(await doJob(index, readers, job))!]));
}

async function* labelJobs(index: IndexWriter): AsyncIterable<Job> {
  for await (const ids of index.unlabelled(index.share ? BATCH_PAGES : ROWS_PER_STEP))
    yield { task: "label", ids, progress: { step: "linking", done: 0, total: 0 } };
}

async function* surveyJobs(hosts: string[], progress: IndexProgress): AsyncIterable<Job> {
  const size = Math.min(MAX_HOSTS_PER_JOB, Math.ceil(hosts.length / SURVEY_JOBS));
  for (const some of batchesOf(hosts, size)) yield { task: "survey", hosts: some, progress };
}

/** `progress` is that before the first. */
async function* readJobs(
  index: IndexWriter,
  needs: number,
  large: boolean,
  progress: IndexProgress,
): AsyncIterable<Job> {
  // Who has wanted Markdown or anchors once will again, and an export that is under way must not lose them.
  const kept = await index.keep(needs & FROM_MARKUP);
  const size = index.share ? SHARED_BATCH_PAGES : BATCH_PAGES;
  let [fingerprints, bytes, done] = [[] as number[], 0, progress.done];
  const job = (): Job => ({ task: "read", fingerprints, needs, kept, progress: { ...progress, done } });
  for await (const { fingerprint, source } of index.pending(needs)) {
    const isLarge = source.record.length > LARGE_RECORD;
    if (isLarge !== large) continue;
    bytes += source.bytes;
    if (fingerprints.push(fingerprint) < size && bytes < BATCH_BYTES) continue;
    yield job();
    [fingerprints, bytes, done] = [[], 0, done + fingerprints.length];
  }
  if (fingerprints.length > 0) yield job();
}

async function readPages(
  index: IndexWriter,
  parts: number,
  options: UpdateOptions,
  report: Report,
): Promise<Omit<Updated, "ranked">> {
  const counts = { read: 0, unreadable: 0 };
  let [done, total] = [0, (await index.state(parts)).pending];
  const progress = (): IndexProgress => ({ step: "reading", done, total });
  let readers = new Readers(options.archive, total, options.threads);
  const lost = new LostPages();
  let warnings = 0;
  const hear = (outcomes: Outcome[]): Promise<void> => {
    for (const outcome of outcomes) {
      for (const message of outcome.warnings) if (++warnings <= MAX_WARNINGS) options.onWarning?.(message);
      for (const [url, damage] of outcome.lost) lost.add(url, damage);
      counts.read += outcome.read;
      counts.unreadable += outcome.unreadable;
      done += outcome.pages;
    }
    return report("reading", done, total);
  };
  const unsurveyed = (): Promise<string[]> => index.hostsToSurvey(RESURVEY_SHARE, HOSTS_AT_ONCE);
  try {
    // What repeats across a host is learned before its pages are read, so that its first page fares like its last.
    for (let hosts = await unsurveyed(); hosts.length > 0; hosts = await unsurveyed())
      await runJobs(index, readers, surveyJobs(hosts, progress()), hear);
    total = (await index.state(parts)).pending;
    await runJobs(index, readers, readJobs(index, parts, false, progress()), hear);
    // A large page takes as much memory as a thread does. So those come last, on as few threads as they are worth.
    await readers.close();
    readers = new Readers(options.archive, total - done, options.threads);
    await runJobs(index, readers, readJobs(index, parts, true, progress()), hear);
    return counts;
  } finally {
    lost.report(options.onWarning);
    await readers.close();
  }
}
