import { join } from "node:path";
import type { Options } from "../../api/settings/table.js";
import { InputError } from "../../model/errors.js";
import { Semaphore } from "../../model/semaphore.js";
import { literalClass } from "../../url/address.js";
import { hostnameOf } from "../../url/key.js";
import { parseSeed, quoteUrl } from "../../url/seed.js";
import { HttpError } from "../errors.js";
import { type ResultOf, Thread } from "../work/thread.js";
import type { Job, JobRequest, Work } from "./job.js";
import { Jobs } from "./jobs.js";
import type { MapRequest, ScrapeRequest } from "./schemas.js";
import { errorInFirecrawlWords } from "./wording.js";

/** Scrapes and maps. Each may start a browser. */
const CALLS = { running: 8, waiting: 100 };

/** All that Firecrawl's routes work with. Jobs have a thread of their own, so that they hold up no scrape. */
export class Firecrawl {
  readonly jobs: Jobs;
  readonly #flags: Options;
  readonly #threads: Record<"calls" | "jobs", Thread>;
  readonly #turns = new Semaphore(CALLS.running);
  #calls = 0;

  /** `home` is the folder of the jobs, and is made with the first. */
  constructor(home: string, flags: Options, onWarning: (message: string) => void) {
    // A thread opens a crawl. These need none, and so get one that is never made.
    const nowhere = join(home, "none");
    const work: Work = (task, hooks) => this.#threads.jobs.call("firecrawlJob", { ...task, flags }, hooks);
    this.#threads = { calls: new Thread(nowhere), jobs: new Thread(nowhere) };
    this.#flags = flags;
    this.jobs = new Jobs(home, work, onWarning);
  }

  /** What is wrong with a URL, as far as that shows without a request. Names are judged when they are resolved. */
  objectionTo(given: string): HttpError | undefined {
    try {
      const { username, password, origin } = parseSeed(given);
      if (username || password) return new HttpError(400, `${quoteUrl(given)} holds a login. Remove it.`);
      if (this.#flags.allowPrivate || (literalClass(hostnameOf(origin)) ?? "public") === "public") return undefined;
      const cause = `${quoteUrl(given)} is on this machine or a private network`;
      return new HttpError(403, `${cause}. For that, the server must be started with --allow-private.`);
    } catch (error) {
      if (error instanceof InputError) return new HttpError(400, errorInFirecrawlWords(error));
      throw error;
    }
  }

  scrape(request: ScrapeRequest, signal: AbortSignal): Promise<ResultOf<"firecrawlScrape">> {
    const task = { request, flags: this.#flags };
    return this.#inTurn(request.url, () => this.#threads.calls.call("firecrawlScrape", task, { signal }));
  }

  map(request: MapRequest, signal: AbortSignal): Promise<ResultOf<"firecrawlMap">> {
    const task = { request, flags: this.#flags };
    return this.#inTurn(request.url, () => this.#threads.calls.call("firecrawlMap", task, { signal }));
  }

  /** A batch's URLs must have been checked. */
  async start(request: JobRequest, idempotencyKey: string | undefined): Promise<Job> {
    if ("url" in request) this.#check(request.url);
    await this.#threads.jobs.call("firecrawlCheck", { request, flags: this.#flags });
    return this.jobs.add(request, idempotencyKey);
  }

  async close(): Promise<void> {
    await this.jobs.close();
    await Promise.all(Object.values(this.#threads).map((thread) => thread.close()));
  }

  #check(url: string): void {
    const objection = this.objectionTo(url);
    if (objection) throw objection;
  }

  async #inTurn<Result>(url: string, call: () => Promise<Result>): Promise<Result> {
    this.#check(url);
    if (this.#calls >= CALLS.running + CALLS.waiting)
      throw new HttpError(429, `${this.#calls} scrapes and maps are under way. Try again later, or send a batch.`);
    this.#calls++;
    return this.#turns.take(call).finally(() => this.#calls--);
  }
}
