import { InputError } from "../../model/errors.js";
import { duration, naming } from "../../model/option-values.js";
import type { Schedule, ScheduleRequest } from "../api/catalog-schemas.js";
import { errorInApiWords } from "../wording.js";
import type { Catalog, Crawl } from "./catalog.js";

const MIN_SECONDS = 60;
const interval = duration("s", { mostMs: 366 * 86_400_000 });
/** After a restart every crawl may be due. The others wait their turn. */
const MAX_AT_ONCE = 2;
const TURN_MS = 1000;
/** A timer does not count the time for which a machine has slept. */
const MAX_SLEEP_MS = 60_000;

/** Starts each crawl's refreshes. It has one timer, and none while no crawl has a schedule. */
export class Scheduler {
  readonly #catalog: Catalog;
  readonly #clock: () => number;
  readonly #warn: (message: string) => void;
  /** The crawls whose runs it has started. */
  #started: Crawl[] = [];
  #timer: NodeJS.Timeout | undefined;
  #ticking: Promise<void> | undefined;
  #isClosed = false;

  constructor(catalog: Catalog, warn: (message: string) => void, clock = Date.now) {
    this.#catalog = catalog;
    this.#clock = clock;
    this.#warn = warn;
    catalog.onChange = () => this.#sleep();
    this.#sleep();
  }

  /** What a request asks for, counted from now. The same schedule given again keeps its time. */
  plan({ every: given, due = false }: ScheduleRequest, before?: Schedule): Schedule {
    const every = naming("`every`", () => interval(given));
    if (every < MIN_SECONDS)
      throw new InputError(`\`every\` must be a minute or more, such as "6h", not ${every} seconds.`);
    return { every, due, nextAt: before?.every === every ? before.nextAt : this.#after(every), lastAt: before?.lastAt };
  }

  /** Starts what is due, the longest overdue first. */
  tick(): Promise<void> {
    this.#ticking ??= this.#startDue().finally(() => {
      this.#ticking = undefined;
      this.#sleep();
    });
    return this.#ticking;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await this.#ticking;
  }

  async #startDue(): Promise<void> {
    for (const crawl of this.#catalog.all.sort((a, b) => dueAt(a) - dueAt(b) || 0)) {
      this.#started = this.#started.filter(({ backend }) => backend.runs.isGoing);
      if (dueAt(crawl) > this.#clock() || this.#isClosed || crawl.isDeleting) continue;
      if (this.#started.length < MAX_AT_ONCE || crawl.backend.runs.isGoing) await this.#refresh(crawl);
    }
  }

  /** The next time counts from now, so however many were missed there is one refresh. A crawl that is running skips it. */
  async #refresh(crawl: Crawl): Promise<void> {
    const { backend, entry } = crawl;
    let { every, due, lastAt } = entry.schedule!;
    let error: string | undefined;
    try {
      const { running, lastRun } = await backend.status();
      if (!running && lastRun) {
        await this.#catalog.start(backend, "recrawl", [], { due });
        this.#started.push(crawl);
        lastAt = this.#after(0);
      }
    } catch (cause) {
      error = errorInApiWords(cause);
    }
    // Unless a request has changed it meanwhile. It moves on in memory even if it cannot be written.
    if (crawl.entry.schedule !== entry.schedule || crawl.isDeleting) return;
    crawl.entry = { ...crawl.entry, schedule: { every, due, nextAt: this.#after(every), lastAt, error } };
    await this.#catalog.update(entry.id, () => ({})).catch((cause) => this.#warn(errorInApiWords(cause)));
  }

  #after(seconds: number): string {
    return new Date(this.#clock() + 1000 * seconds).toISOString();
  }

  #sleep(): void {
    clearTimeout(this.#timer);
    const waitMs = this.#catalog.all.reduce((least, crawl) => Math.min(least, dueAt(crawl)), Infinity) - this.#clock();
    if (waitMs === Infinity || this.#isClosed) return;
    this.#timer = setTimeout(() => this.tick(), Math.min(Math.max(waitMs, TURN_MS), MAX_SLEEP_MS)).unref();
  }
}

function dueAt({ entry: { schedule } }: Crawl): number {
  return schedule ? Date.parse(schedule.nextAt) : Infinity;
}
