// Does the jobs of an update, in the process that holds the lock or in one that helps it.

import { setTimeout as sleep } from "node:timers/promises";
import { formatCount } from "../../../model/units.js";
import { themeOf } from "../rows.js";
import {
  type DealtJob,
  emptyOutcome,
  type IndexProgress,
  type IndexWriter,
  type Job,
  type Outcome,
  Part,
  type SourcedPage,
  TurnOverError,
} from "../search-index.js";
import type { TaskInput } from "./page-reader.js";
import { Readers } from "./readers.js";

const SAMPLE_SIZE = 64;
/** A block is boilerplate if it stands on this share of the sample, and on this many pages at least. */
const MIN_SHARE = 0.4;
const MIN_PAGES = 5;

/** A helper keeps its threads for this long without a job, since the next step's jobs follow soon. */
const LINGER_MS = 1000;
const POLL_MS = 50;

function repeatedBlocks(pages: number[][]): number[] {
  const counts = new Map<number, number>();
  for (const block of pages.flat()) counts.set(block, (counts.get(block) ?? 0) + 1);
  const least = Math.max(MIN_PAGES, MIN_SHARE * pages.length);
  return [...counts].filter(([, count]) => count >= least).map(([block]) => block);
}

async function survey(index: IndexWriter, readers: Readers, hosts: string[]): Promise<void> {
  const samples: SourcedPage[][] = [];
  for (const host of hosts) {
    const sample = await index.sample(host, SAMPLE_SIZE);
    samples.push(sample.length < MIN_PAGES ? [] : sample);
  }
  const pages = samples.flat();
  const blocks = await index.blocksOf(pages.map(({ fingerprint }) => fingerprint));
  const unknown = pages.filter(({ fingerprint }) => !blocks.has(fingerprint));
  for (const [at, found] of (await readers.ask("blocks", unknown)).entries())
    blocks.set(unknown[at]!.fingerprint, found);
  const repeated = samples.map((sample) => repeatedBlocks(sample.map(({ fingerprint }) => blocks.get(fingerprint)!)));
  await index.setBoilerplate(new Map(hosts.map((host, at) => [host, repeated[at]!])));
}

type Reading = Extract<Job, { task: "read" }>;

async function pagesOf(index: IndexWriter, { fingerprints, needs, kept }: Reading): Promise<TaskInput<"extract">[]> {
  const pending = await index.pendingAmong(fingerprints, needs);
  const boilerplate = await index.boilerplate(pending.map(({ source }) => themeOf(source)));
  const pages = pending.map(({ fingerprint, source, lacks }, at): TaskInput<"extract"> => {
    const parts = lacks & Part.Text ? needs | kept : needs & lacks;
    return { fingerprint, source, parts, boilerplate: boilerplate[at]! };
  });
  // Pages that have their text get it with them, so that nothing is extracted for what can be made from that.
  const derived = pages.filter(({ parts }) => !(parts & Part.Text) && parts & (Part.Words | Part.Shingles));
  const texts = await index.texts(derived.map(({ fingerprint }) => fingerprint));
  for (const page of derived) page.stored = texts.get(page.fingerprint);
  return pages;
}

async function read(
  index: IndexWriter,
  readers: Readers,
  job: Reading,
  isHelper: boolean,
): Promise<Outcome | undefined> {
  const pages = await pagesOf(index, job);
  const extracts = await readers.ask("extract", pages);
  // What this machine cannot read, the one that was asked perhaps can.
  if (isHelper && extracts.some(({ isPassing }) => isPassing)) return undefined;
  // Pages whose bodies are lost stay unread, so that they come back with a restored file.
  const stored = new Set(await index.put(extracts.filter(({ document, isPassing }) => !(document && isPassing))));
  const outcome = emptyOutcome();
  for (const [at, extract] of extracts.entries()) {
    const [{ document, error, damage, note, searchedLength, isPassing }, { url }] = [extract, pages[at]!.source];
    if (!isPassing && !stored.has(extract)) continue;
    outcome.pages++;
    if (document) outcome.read++;
    if (note) outcome.warnings.push(`${url} is too large to be read whole: ${note}.`);
    if (searchedLength)
      outcome.warnings.push(`Only the first ${formatCount(searchedLength)} characters of ${url} can be searched.`);
    if (error === undefined) continue;
    outcome.unreadable++;
    if (damage) outcome.lost.push([url, damage]);
    else outcome.warnings.push(`The text of ${url} cannot be read: ${error}`);
  }
  return outcome;
}

/** Undefined if a helper cannot do it. */
export async function doJob(
  index: IndexWriter,
  readers: Readers,
  job: Job,
  isHelper = false,
): Promise<Outcome | undefined> {
  if (job.task === "read") return read(index, readers, job, isHelper);
  await (job.task === "survey" ? survey(index, readers, job.hosts) : index.relabel(job.ids));
  return emptyOutcome();
}

/** Two at a time, so that one is read while the other is written. The items must come from a generator. */
export async function inTwoLanes<Item>(items: AsyncIterable<Item>, work: (item: Item) => Promise<void>): Promise<void> {
  const lane = async (): Promise<void> => {
    for await (const item of items) await work(item);
  };
  for (const result of await Promise.allSettled([lane(), lane()]))
    if (result.status === "rejected") throw result.reason;
}

interface HelpOptions {
  archive: string;
  threads?: number;
  signal?: AbortSignal;
  onProgress?(progress: IndexProgress): void;
}

/** Does this job of another process's update, and those that follow it. Returns how many pages that was. */
export async function helpWith(
  first: DealtJob,
  take: () => Promise<DealtJob | undefined>,
  { archive, threads, signal, onProgress }: HelpOptions,
): Promise<Pick<Outcome, "read" | "unreadable">> {
  const readers = new Readers(archive, first.job.progress.total, threads);
  const counts = { read: 0, unreadable: 0 };
  let [underWay, busyAt] = [0, Date.now()];
  async function* dealtJobs(): AsyncIterable<DealtJob> {
    yield first;
    while (!signal?.aborted && (underWay > 0 || Date.now() - busyAt < LINGER_MS)) {
      const dealt = await take();
      if (dealt) yield dealt;
      else await sleep(POLL_MS);
    }
  }
  const work = async ({ job, index, report }: DealtJob): Promise<void> => {
    let outcome: Outcome | undefined;
    underWay++;
    try {
      onProgress?.(job.progress);
      outcome = await doJob(index, readers, job, true);
      counts.read += outcome?.read ?? 0;
      counts.unreadable += outcome?.unreadable ?? 0;
    } catch (error) {
      if (!(error instanceof TurnOverError)) throw error;
    } finally {
      [underWay, busyAt] = [underWay - 1, Date.now()];
      await report(outcome);
    }
  };
  await inTwoLanes(dealtJobs(), work).finally(() => readers.close());
  return counts;
}
