// Crawls and batches, which outlive their request and the server's process. Each has a folder:
//   job.json     its request and state, replaced whole
//   pages.json   its documents, each followed by a comma, so that any run of them is the inside of a list
//   log.jsonl    a line for each result. A document counts once its line is there
//   crawl/       the crawl that finds its pages, until it ends

import { randomUUID } from "node:crypto";
import { constants, existsSync } from "node:fs";
import { appendFile, mkdir, open, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Lock, tryLock } from "../../api/explore/crawl-files.js";
import { errorMessage, unlessMissing } from "../../model/errors.js";
import { Semaphore } from "../../model/semaphore.js";
import { formatSize } from "../../model/units.js";
import { HttpError } from "../errors.js";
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
const SWEEP_MS = 60_000;
const IN_USE =
  "Another server has the Firecrawl jobs of this catalog. Ask that one, stop it, or start this one with its own --catalog.";
const JOB_ID = /^[\da-f-]{36}$/;

interface JobRecord {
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

function refuseUnstored(error: unknown): never {
  throw new HttpError(507, `Jobs cannot be stored (${errorMessage(error)}). Tell the server's owner.`);
}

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

/** The jobs of a folder, which one server has at a time. A few run at once, and the rest wait in their order. */
export class Jobs {
  readonly #home: string;
  readonly #work: Work;
  readonly #onWarning: (message: string) => void;
  readonly #jobs = new Map<string, Job>();
  readonly #turns = new Semaphore(JOB_LIMITS.running);
  readonly #sweeper = setInterval(() => this.#sweep(), SWEEP_MS).unref();
  readonly #opening = new Semaphore(1);
  #lock: Lock | undefined;
  #isClosed = false;

  constructor(home: string, work: Work, onWarning: (message: string) => void) {
    this.#home = home;
    this.#work = work;
    this.#onWarning = onWarning;
  }

  /** Takes over the jobs of earlier servers, and goes on with them. It throws for as long as another server has them. */
  open(): Promise<void> {
    return this.#opening.take(async () => {
      if (this.#lock || this.#isClosed || !existsSync(this.#home)) return;
      try {
        this.#lock = tryLock(join(this.#home, "jobs.lock"));
      } catch (error) {
        refuseUnstored(error);
      }
      if (!this.#lock) throw new HttpError(503, IN_USE);
      for (const job of await this.#read()) this.#jobs.set(job.id, job);
      this.#sweep();
      for (const job of this.#unfinished) this.#queue(job);
    });
  }

  async unfinished(): Promise<Job[]> {
    await this.open();
    return this.#unfinished;
  }

  async find(id: string): Promise<Job | undefined> {
    await this.open();
    const job = this.#jobs.get(id);
    return job && job.expiresAt > Date.now() ? job : undefined;
  }

  async add(request: JobRequest, idempotencyKey: string | undefined): Promise<Job> {
    await mkdir(this.#home, { recursive: true }).catch(refuseUnstored);
    await this.open();
    const twin = idempotencyKey && [...this.#jobs.values()].find((job) => job.record.idempotencyKey === idempotencyKey);
    if (twin) throw new HttpError(409, `The job ${twin.id} has that idempotency key. Ask for its status.`);
    if (this.#unfinished.length >= JOB_LIMITS.unfinished)
      throw new HttpError(429, `${JOB_LIMITS.unfinished} jobs are unfinished. Wait for one of them, or cancel it.`);
    const record: JobRecord = { request, idempotencyKey, status: "scraping", createdAt: Date.now(), bytes: 0 };
    const job = new Job(this.#home, randomUUID(), record);
    this.#jobs.set(job.id, job);
    try {
      await job.save();
    } catch (error) {
      this.#jobs.delete(job.id);
      refuseUnstored(error);
    }
    this.#sweep();
    this.#queue(job);
    return job;
  }

  /** Unfinished jobs go on with the next server. */
  async close(): Promise<void> {
    clearInterval(this.#sweeper);
    this.#isClosed = true;
    await this.#opening.take(() => Promise.all([...this.#jobs.values()].map((job) => job.stop())));
    this.#lock?.release();
  }

  get #unfinished(): Job[] {
    return [...this.#jobs.values()].filter((job) => job.isUnfinished);
  }

  /** The oldest first. */
  async #read(): Promise<Job[]> {
    const found: Job[] = [];
    for (const id of await readdir(this.#home)) {
      const file = join(this.#home, id, "job.json");
      try {
        if (JOB_ID.test(id)) found.push(new Job(this.#home, id, JSON.parse(await readFile(file, "utf8"))));
      } catch (error) {
        this.#onWarning(`The job in ${file} cannot be read (${errorMessage(error)}). Delete its folder.`);
      }
    }
    return found.sort((a, b) => a.record.createdAt - b.record.createdAt);
  }

  #queue(job: Job): void {
    this.#report(
      job,
      this.#turns.take(() => job.run(this.#work)),
    );
  }

  #sweep(): void {
    let [count, bytes] = [0, 0];
    for (const job of [...this.#jobs.values()].sort((a, b) => b.expiresAt - a.expiresAt)) {
      bytes += job.record.bytes;
      const hasRoom = job.isUnfinished || (++count <= JOB_LIMITS.kept && bytes <= JOB_LIMITS.keptBytes);
      if (hasRoom && job.expiresAt > Date.now()) continue;
      this.#jobs.delete(job.id);
      this.#report(job, job.remove());
    }
  }

  #report(job: Job, writing: Promise<void>): void {
    writing.catch((error) =>
      this.#onWarning(`The files of the job ${job.id} cannot be changed: ${errorMessage(error)}`),
    );
  }
}
