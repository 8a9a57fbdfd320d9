import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Lock, tryLock } from "../../api/explore/crawl-files.js";
import { errorMessage } from "../../model/errors.js";
import { Semaphore } from "../../model/semaphore.js";
import { HttpError } from "../errors.js";
import { JOB_LIMITS, Job, type JobRecord, type JobRequest, type Work } from "./job.js";

const SWEEP_MS = 60_000;
const IN_USE =
  "Another server has the Firecrawl jobs of this catalog. Ask that one, stop it, or start this one with its own --catalog.";
const JOB_ID = /^[\da-f-]{36}$/;

function refuseUnstored(error: unknown): never {
  throw new HttpError(507, `Jobs cannot be stored (${errorMessage(error)}). Tell the server's owner.`);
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
