// A crawl or batch, which outlives its request and the server's process. It has a folder:
//   job.json     its request and state, replaced whole
//   pages.json   its documents, each followed by a comma, so that any run of them is the inside of a list
//   log.jsonl    a line for each result. A document counts once its line is there
//   crawl/       the crawl that finds its pages, until it ends

import { randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { appendFile, mkdir, open, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { unlessMissing } from "../../model/errors.js";
import { Semaphore } from "../../model/semaphore.js";
import { formatSize } from "../../model/units.js";
import type { BatchRequest, CrawlRequest, JobState, PageError } from "./schemas.js";
import { errorInFirecrawlWords } from "./wording.js";

export type JobRequest = CrawlRequest | BatchRequest;
export type JobNote = { url: string; json: string } | { error: PageError } | { queued: number };

/** Does a job's work, and returns what it has to warn of. */
export type Work = (
  task: { request: JobRequest; kept: string[]; folder: string },
  hooks: { signal: AbortSignal; onNote(note: JobNote): Promise<void> },
) => Promise<string | undefined>;

export const JOB_LIMITS = {
  running: 4,
  unfinished: 50,
  /** Beyond either of these, the jobs that ended first expire early. */
  kept: 1000,
  keptBytes: 5e9,
  /** For the documents of one job. */
  bytes: 500e6,
  errors: 10_000,
  /** The documents of one answer, unless the first is larger. */
  answerBytes: 10e6,
  lifeMs: 24 * 3600_000,
};

export interface JobRecord {
  request: JobRequest;
  idempotencyKey?: string;
  status: JobState;
  createdAt: number;
  endedAt?: number;
  /** Of its documents. */
  bytes: number;
  error?: string;
  warning?: string;
}

type LoggedError = PageError & { id: string; timestamp: string };
type LogLine = { url: string; end: number } | LoggedError;

/** A job's documents and errors, in the order in which they came. */
class Results {
  /** By URL, where each document ends. */
  readonly pages = new Map<string, number>();
  readonly errors = new Map<string, LoggedError>();
  bytes = 0;
  readonly #documents: string;
  readonly #log: string;

  static async read(folder: string): Promise<Results> {
    const results = new Results(folder);
    const log = await readFile(results.#log, "utf8").catch(unlessMissing);
    for (const line of log?.split("\n") ?? []) {
      try {
        results.#note(JSON.parse(line));
      } catch {
        // A crash has cut it short. Each line starts with its break, so the next one is whole.
      }
    }
    return results;
  }

  private constructor(folder: string) {
    this.#documents = join(folder, "pages.json");
    this.#log = join(folder, "log.jsonl");
  }

  async addPage(url: string, json: string): Promise<void> {
    const bytes = Buffer.from(`${json},`);
    const file = await open(this.#documents, constants.O_WRONLY | constants.O_CREAT);
    try {
      for (let at = 0; at < bytes.length; )
        at += (await file.write(bytes, at, undefined, this.bytes + at)).bytesWritten;
    } finally {
      await file.close();
    }
    await this.#append({ url, end: this.bytes + bytes.length });
  }

  async addError(error: PageError): Promise<void> {
    if (this.errors.has(error.url) || this.errors.size >= JOB_LIMITS.errors) return;
    await this.#append({ ...error, id: randomUUID(), timestamp: new Date().toISOString() });
  }

  /** Documents as the inside of a JSON list. `count`: how many there were to choose from. */
  async slice(skip: number, limit: number, count: number): Promise<{ json: Buffer; taken: number }> {
    const all = [...this.pages.values()];
    const start = all[skip - 1] ?? 0;
    const ends = all
      .slice(skip, Math.min(skip + limit, count))
      .filter((end, at) => at === 0 || end - start <= JOB_LIMITS.answerBytes);
    if (ends.length === 0) return { json: Buffer.alloc(0), taken: 0 };
    const json = Buffer.alloc(ends.at(-1)! - start - 1);
    const file = await open(this.#documents);
    await file.read(json, 0, json.length, start).finally(() => file.close());
    return { json, taken: ends.length };
  }

  async #append(line: LogLine): Promise<void> {
    await appendFile(this.#log, `\n${JSON.stringify(line)}`);
    this.#note(line);
  }

  #note(line: LogLine): void {
    if ("code" in line) return void this.errors.set(line.url, line);
    this.pages.set(line.url, line.end);
    this.errors.delete(line.url);
    this.bytes = line.end;
  }
}

export class Job {
  readonly id: string;
  readonly record: JobRecord;
  /** How many URLs its crawl has still to fetch. */
  queued = 0;
  readonly #folder: string;
  readonly #stopper = new AbortController();
  /** Results and the ending are written one after another. */
  readonly #writing = new Semaphore(1);
  #running: Promise<void> | undefined;
  #results: Promise<Results> | undefined;

  constructor(home: string, id: string, record: JobRecord) {
    this.id = id;
    this.record = record;
    this.#folder = join(home, id);
  }

  get isUnfinished(): boolean {
    return this.record.status === "scraping";
  }

  get expiresAt(): number {
    return (this.record.endedAt ?? this.record.createdAt) + JOB_LIMITS.lifeMs;
  }

  /** Only those of an unfinished job stay in memory. */
  results(): Promise<Results> {
    if (this.isUnfinished) this.#results ??= Results.read(this.#folder);
    return this.#results ?? Results.read(this.#folder);
  }

  async save(changes: Partial<JobRecord> = {}): Promise<void> {
    const file = join(this.#folder, "job.json");
    await mkdir(this.#folder, { recursive: true });
    await writeFile(`${file}.new`, JSON.stringify({ ...this.record, ...changes }), { flush: true });
    await rename(`${file}.new`, file);
    Object.assign(this.record, changes);
  }

  run(work: Work): Promise<void> {
    this.#running = this.#stopper.signal.aborted ? undefined : this.#run(work);
    return this.#running ?? Promise.resolve();
  }

  /** It stays unfinished, unless it was about to end. */
  async stop(): Promise<void> {
    this.#stopper.abort();
    await this.#running?.catch(() => {});
  }

  async cancel(): Promise<void> {
    await this.stop();
    await this.#end({ status: "cancelled" });
  }

  async remove(): Promise<void> {
    await this.stop();
    await rm(this.#folder, { recursive: true, force: true });
  }

  async #run(work: Work): Promise<void> {
    const { request } = this.record;
    const failing = new AbortController();
    try {
      const results = await this.results();
      const take = async (note: JobNote): Promise<void> => {
        if (failing.signal.aborted) return;
        if ("queued" in note) this.queued = note.queued;
        else if ("error" in note) await results.addError(note.error);
        else if (results.bytes + Buffer.byteLength(note.json) < JOB_LIMITS.bytes)
          await results.addPage(note.url, note.json);
        else throw new Error(`A job's pages may take ${formatSize(JOB_LIMITS.bytes)}. Ask for fewer pages or formats.`);
      };
      const kept = [...results.pages.keys(), ...("urls" in request ? results.errors.keys() : [])];
      const remarks = await work(
        { request, kept, folder: join(this.#folder, "crawl") },
        {
          signal: AbortSignal.any([this.#stopper.signal, failing.signal]),
          onNote: (note) => this.#writing.take(() => take(note).catch((error) => failing.abort(error))),
        },
      );
      failing.signal.throwIfAborted();
      if (this.#stopper.signal.aborted) return;
      const [first] = "url" in request && results.pages.size === 0 ? results.errors.values() : [];
      const cut = results.errors.size >= JOB_LIMITS.errors && `Only the first ${JOB_LIMITS.errors} errors are listed.`;
      const warning = [remarks, cut].filter(Boolean).join("\n") || undefined;
      await this.#end(first ? { status: "failed", error: first.error } : { status: "completed", warning });
    } catch (error) {
      if (!this.#stopper.signal.aborted)
        await this.#end({ status: "failed", error: errorInFirecrawlWords(failing.signal.reason ?? error) });
    }
  }

  #end(ending: Pick<JobRecord, "status" | "error" | "warning">): Promise<void> {
    return this.#writing.take(async () => {
      if (!this.isUnfinished) return;
      const changes = { ...ending, endedAt: Date.now(), bytes: (await this.results()).bytes };
      // With a full disk it has ended all the same, and whoever asks must hear that.
      await this.save(changes).finally(() => Object.assign(this.record, changes));
      this.#results = undefined;
      await rm(join(this.#folder, "crawl"), { recursive: true, force: true });
    });
  }
}
