import { batchesOf } from "../../../model/batches.js";
import { fingerprintOf } from "../../../model/hash.js";
import type { Form, FormReport } from "../model.js";
import { type Answer, ask, BATCH, BudgetSpent, type Plan } from "./plan.js";
import { type Filling, submissionOf } from "./submission.js";
import { Vocabulary } from "./vocabulary.js";

/** Hashes of what a page of results holds. */
interface Holdings {
  links: number[];
  lines: number[];
}

/** One query and what it has brought. */
export interface Trial {
  filling: Filling;
  /** Undefined if it met an error. */
  first: Holdings | undefined;
  /** The page to read next, if there is one. */
  next: string | undefined;
  /** Of all its pages so far: links and lines, and how many records were new. */
  size: { links: number; lines: number };
  gain: number;
  /** Pages in a row without a new record. */
  stale: number;
}

/** Results this near to the largest in size are taken to be cut off at the site's limit. */
const FULL = 0.9;
const UNREAD_RECORDS = 64;

/** A link that carries the query along, for highlighting or a way back, leads to the same record under any query. */
function recordOf(link: string, asked: URLSearchParams, typed: readonly (string | null)[]): number {
  if (!link.includes("?")) return fingerprintOf(link);
  const { origin, pathname, searchParams } = new URL(link);
  const own = [...searchParams].filter(([name, value]) => asked.get(name) !== value && !typed.includes(value));
  return fingerprintOf(origin + pathname + own.join("&"));
}

/** Sends a form's queries, each once, and keeps count of the records that they bring. */
export class Harvest {
  readonly vocabulary = new Vocabulary();
  /** The latest links that were new. */
  unread: string[] = [];
  readonly #form: Form;
  readonly #report: FormReport;
  readonly #budget: number;
  readonly #trials = new Map<string, Trial>();
  readonly #pages = new Set<string>();
  readonly #seen = { links: new Set<number>(), lines: new Set<number>() };
  readonly #largest = { links: 0, lines: 0 };
  /** What every page has had, which is the site's theme. */
  #common: Holdings | undefined;
  /** Once listings are seen to differ in their links, their text is only talk about the query. */
  #byLinks = false;

  constructor(form: Form, report: FormReport, budget: number) {
    this.#form = form;
    this.#report = report;
    this.#budget = budget;
    this.vocabulary.add(form.words);
  }

  /** The records on a query's first page, in no order. */
  recordsOf({ first }: Trial): Set<number> {
    return new Set(first && this.#counted(first));
  }

  /** Whether it shows nothing that other queries do not show as well. */
  isEmpty(trial: Trial): boolean {
    return this.recordsOf(trial).size <= (this.#common ? this.#counted(this.#common).length : 0);
  }

  isTruncated(trial: Trial): boolean {
    const kind = this.#byLinks ? "links" : "lines";
    const theme = this.#common?.[kind].length ?? 0;
    const isFull = trial.size[kind] - theme >= FULL * (this.#largest[kind] - theme);
    return !this.isEmpty(trial) && (trial.next !== undefined || isFull);
  }

  /** Gets the first page of each query. */
  *try(fillings: readonly Filling[]): Plan<Trial[]> {
    const urls = fillings.map((filling) => submissionOf(this.#form, filling));
    for (const batch of batchesOf(new Set(urls.filter((url) => !this.#trials.has(url))), BATCH)) {
      const trials = batch.map((url): Trial => {
        const filling = fillings[urls.indexOf(url)]!;
        return { filling, first: undefined, next: url, size: { links: 0, lines: 0 }, gain: 0, stale: 0 };
      });
      for (const trial of trials) this.#trials.set(trial.next!, trial);
      yield* this.#turn(trials);
    }
    return urls.map((url) => this.#trials.get(url)!);
  }

  /** Follows each query's pages to their end, or until `patience` of them in a row have brought nothing new. */
  *page(trials: readonly Trial[], patience: number): Plan {
    for (;;) {
      const open = [...new Set(trials)].filter(({ next, stale }) => next !== undefined && stale < patience);
      if (open.length === 0) return;
      for (const batch of batchesOf(open, BATCH)) yield* this.#turn(batch);
    }
  }

  *#turn(trials: readonly Trial[]): Plan {
    const urls = trials.map(({ next }) => next!);
    const answers = yield* ask(urls, this.#report, this.#budget);
    for (const url of urls) this.#pages.add(url);
    for (const [index, answer] of answers.entries()) {
      const trial = trials[index]!;
      trial.next = answer?.next && !this.#pages.has(answer.next) ? answer.next : undefined;
      if (answer) this.#take(trial, answer, urls[index]!);
    }
    if (answers.length < urls.length) throw new BudgetSpent();
  }

  #take(trial: Trial, answer: Answer, url: string): void {
    const asked = new URL(url).searchParams;
    const typed = [...trial.filling].filter(([{ kind }]) => kind === "box").map(([, word]) => word);
    const targets = new Map(answer.links.map((link) => [recordOf(link, asked, typed), link]));
    const page = { links: [...targets.keys()], lines: [...new Set(answer.lines.map(fingerprintOf))] };
    const fresh = { links: [] as number[], lines: [] as number[] };
    const isFirst = this.#common === undefined;
    this.#common ??= { ...page };
    for (const kind of ["links", "lines"] as const) {
      const held = new Set(page[kind]);
      this.#common[kind] = this.#common[kind].filter((record) => held.has(record));
      fresh[kind] = page[kind].filter((record) => !this.#seen[kind].has(record));
      for (const record of fresh[kind]) this.#seen[kind].add(record);
      trial.size[kind] += held.size - (trial.first ? this.#common[kind].length : 0);
      this.#largest[kind] = Math.max(this.#largest[kind], trial.size[kind]);
    }
    trial.first ??= page;
    this.#byLinks ||= answer.isListing && !isFirst && page.links.length > this.#common.links.length;
    const gain = this.#counted(fresh).length;
    trial.gain += gain;
    trial.stale = gain > 0 ? 0 : trial.stale + 1;
    if (gain > 0) this.vocabulary.add(answer.words);
    this.unread = [...this.unread, ...fresh.links.map((record) => targets.get(record)!)].slice(-UNREAD_RECORDS);
    const kind = this.#byLinks ? "links" : "lines";
    // One page alone does not tell its records from the site's theme.
    this.#report.records = isFirst ? page.links.length : this.#seen[kind].size - this.#common[kind].length;
  }

  #counted({ links, lines }: Holdings): number[] {
    return this.#byLinks ? links : [...links, ...lines];
  }
}
