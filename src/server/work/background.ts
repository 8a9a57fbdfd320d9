// Work on the whole crawl, which goes on while requests are answered from what is there.
import { setTimeout as sleep } from "node:timers/promises";
import type { Report, Status } from "../api/schemas.js";
import type { NoteOf, ResultOf, Thread } from "./thread.js";

/** A request waits for the index to catch up with a few pages of a crawl at rest, and otherwise only a moment. */
const FEW_PAGES = 300;
const PATIENCE_MS = { few: 10_000, many: 700, report: 1500 };
/** While a crawl goes on, a report takes no more than about this share of a core. */
const DUTY = 0.1;

export type ReportName = "survey" | "findings" | "lastRecrawl";

/** One operation on a thread for such work, which runs once at a time. */
class Background<Name extends "index" | ReportName> {
  /** Its latest note, while it works. */
  progress: NoteOf<Name> | undefined;
  protected working: Promise<void> | undefined;
  protected error: unknown;
  readonly #thread: Thread;
  readonly #name: Name;

  constructor(thread: Thread, name: Name) {
    this.#thread = thread;
    this.#name = name;
  }

  /** Never rejects: an error is kept for the next request. */
  protected work(onResult?: (result: ResultOf<Name>) => void): Promise<void> {
    const onNote = (note: NoteOf<Name>): void => {
      this.progress = note;
    };
    this.working ??= this.#thread
      .call(this.#name, undefined, { onNote })
      .then(onResult, (error) => {
        this.error = error;
      })
      .finally(() => {
        this.working = this.progress = undefined;
      });
    return this.working;
  }

  protected takeError(): unknown {
    const { error } = this;
    this.error = undefined;
    return error;
  }
}

export class IndexKeeper extends Background<"index"> {
  update(): Promise<void> {
    this.progress ??= { step: "listing", done: 0, total: 0 };
    return this.work();
  }

  /** Returns how many pages the index still lacks. */
  async catchUp(reader: Thread, isCrawling: boolean): Promise<number> {
    let { behind, hasWork } = await reader.ask("freshness");
    const patience = sleep(PATIENCE_MS[behind <= FEW_PAGES && !isCrawling ? "few" : "many"], true, { ref: false });
    // An update that is under way may have begun before the last pages came.
    for (let updates = this.working ? 2 : 1; updates > 0 && hasWork && !this.error; updates--) {
      if (await Promise.race([this.update(), patience])) updates = 0;
      ({ behind, hasWork } = await reader.ask("freshness"));
    }
    const error = this.takeError();
    if (error && hasWork) throw error;
    return behind;
  }
}

/** A result that is made when it is asked for, and once for each state of the crawl. */
export class Reporter<Name extends ReportName> extends Background<Name> {
  #made: { state: string; result: ResultOf<Name>; restUntil: number } | undefined;

  async get({
    visits,
    queued,
    skipped,
    retired,
    duplicates,
    lastRun,
    running,
  }: Status): Promise<Report<ResultOf<Name>>> {
    const [state, now] = [JSON.stringify([visits, queued, skipped, retired, duplicates, lastRun]), Date.now()];
    const isResting = running && now < (this.#made?.restUntil ?? 0);
    if (this.#made?.state !== state && !isResting && !this.error) {
      const making = this.work((result) => {
        this.#made = { state, result, restUntil: now + (Date.now() - now) / DUTY };
      });
      await Promise.race([making, sleep(PATIENCE_MS.report, undefined, { ref: false })]);
    }
    if (this.error) throw this.takeError();
    return {
      result: this.#made?.result,
      current: this.#made?.state === state,
      pagesRead: this.progress as number | undefined,
    };
  }
}
