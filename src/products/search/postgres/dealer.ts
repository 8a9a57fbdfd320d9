import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../../../store/postgres/database.js";
import { emptyOutcome, type Job, type Outcome } from "../search-index.js";
import type { Stemmer } from "./text-rows.js";
import { PostgresIndexWriter } from "./writer.js";

/** A job on its way to whoever takes it. */
export interface Ticket {
  turn: string;
  number: number;
  job: Job;
}

/** Carries tickets between processes. It may lose any, and never throws. */
export interface Tickets {
  /** Why it could not be used the last time. */
  readonly trouble: string | undefined;
  /** Replaces all that are waiting. False if it cannot just now. */
  deal(tickets: Ticket[]): Promise<boolean>;
  /** Undefined if none is waiting. */
  take(): Promise<Ticket | undefined>;
  close(): Promise<void>;
}

type Hear = (outcomes: Outcome[]) => Promise<void>;

/** So many wait in Redis at most, which is 4 MB. */
const JOBS_PER_ROUND = 1000;
/** This process starts so many at once, so they are not worth dealing out. */
const OWN_JOBS = 2;
/** Jobs count as lost when none has been reported for this long, and for twice as long as any has taken here. */
const PATIENCE_MS = 3000;
const POLL_MS = 40;
/** This waits its turn among the writers. A lock on a row could be overtaken by them for ever. */
const LOCK_TURNS = "LOCK index_turns IN EXCLUSIVE MODE";

/** The writer that holds the lock. It notes which jobs have been done, since the queue is not to be relied on. */
export class Dealer extends PostgresIndexWriter {
  readonly #tickets: Tickets | undefined;
  #hasWarned = false;

  /** Ends all earlier turns, such as those of a holder that was killed or cut off. */
  static async begin(database: Database, stemmer: Stemmer, tickets: Tickets | undefined): Promise<Dealer> {
    const turn = randomUUID();
    await database.transaction(async (session) => {
      await session.rows(`${LOCK_TURNS}; DELETE FROM index_turns; DELETE FROM index_reports`);
      await session.rows("INSERT INTO index_turns VALUES ($1)", turn);
    });
    return new Dealer(database, stemmer, turn, tickets);
  }

  private constructor(database: Database, stemmer: Stemmer, turn: string, tickets: Tickets | undefined) {
    super(database, stemmer, turn);
    this.#tickets = tickets;
  }

  async *share(jobs: AsyncIterable<Job>, hear: Hear): AsyncIterable<Job> {
    const round: Job[] = [];
    for await (const job of jobs) if (round.push(job) === JOBS_PER_ROUND) yield* this.#round(round.splice(0), hear);
    yield* this.#round(round, hear);
  }

  /** Merges what GIN holds pending, all of which each lookup would read. That can wait if the server is away. */
  override async close(): Promise<void> {
    const merge =
      "SELECT gin_clean_pending_list('index_contents_by_word'), gin_clean_pending_list('index_labels_by_word')";
    await this.select(merge).catch(() => {});
  }

  async *#round(jobs: Job[], hear: Hear): AsyncIterable<Job> {
    if (!this.#tickets || jobs.length <= OWN_JOBS) return yield* jobs;
    const turn = randomUUID();
    await this.write(({ session }) => session.rows("INSERT INTO index_turns VALUES ($1)", turn));
    try {
      yield* this.#deal(this.#tickets, new Map(jobs.map((job, number) => [number, { turn, number, job }])), turn, hear);
    } finally {
      await this.database.transaction(async (session) => {
        await session.rows(LOCK_TURNS);
        await session.rows("DELETE FROM index_turns WHERE turn = $1", turn);
      });
    }
  }

  /** Until no job is `left`: each has then been reported, or given to this process. */
  async *#deal(tickets: Tickets, left: Map<number, Ticket>, turn: string, hear: Hear): AsyncIterable<Job> {
    const own: Job[] = [];
    const keep = (number: number): void => {
      if (left.has(number)) own.push(left.get(number)!.job);
      left.delete(number);
    };
    let [isDealt, newsAt, patienceMs] = [false, 0, PATIENCE_MS];
    while (left.size > 0) {
      const reports = await this.select("DELETE FROM index_reports WHERE turn = $1 RETURNING job, outcome", turn);
      for (const { job, outcome } of reports) outcome === null ? keep(job) : left.delete(job);
      await hear(reports.flatMap(({ outcome }) => (outcome === null ? [] : JSON.parse(outcome))));
      if (reports.length > 0) newsAt = Date.now();
      const taken = isDealt && own.length === 0 ? await tickets.take() : undefined;
      if (taken?.turn === turn) keep(taken.number);
      if (own.length === 0 && left.size > 0 && (!isDealt || Date.now() - newsAt > patienceMs)) {
        // By doing one itself each time, it comes to an end whatever the queue and the helpers do.
        keep(left.keys().next().value!);
        isDealt = await tickets.deal([...left.values()]);
        if (!isDealt && tickets.trouble && !this.#hasWarned) {
          this.#hasWarned = true;
          await hear([{ ...emptyOutcome(), warnings: [`${tickets.trouble} Meanwhile this process indexes alone.`] }]);
        }
      }
      if (own.length === 0 && left.size > 0) await sleep(POLL_MS);
      for (const job of own.splice(0)) {
        const startedAt = Date.now();
        yield job;
        newsAt = Date.now();
        patienceMs = Math.max(patienceMs, 2 * (newsAt - startedAt));
      }
    }
  }
}
