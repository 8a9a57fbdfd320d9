import { fingerprintOf } from "../../../model/hash.js";
import { actionWord } from "../../../url/shapes.js";
import type { Form, FormReport } from "../model.js";
import { type Answer, ask, BudgetSpent, batchesOf, type Plan } from "./plan.js";
import { type Filling, submissionOf } from "./submission.js";

const MAX_WORDS = 10_000;
/** How far one query moves the estimate for words of its frequency. */
const LEARNING_RATE = 0.25;

export interface Choice {
  word: string;
  /** The binary logarithm of the number of texts that had it. */
  band: number;
}

/**
 * The words that a search box could be given. Common words match most, but a site shows only their first results,
 * which are soon the same ones; rare words match little. So it learns which frequency brings most that is new.
 */
export class Vocabulary {
  readonly #texts = new Map<string, number>();
  readonly #gains = new Map<number, number>();

  /** Takes the distinct words of one text. */
  add(words: readonly string[]): void {
    for (const word of words) {
      const texts = this.#texts.get(word);
      if (texts === undefined && (this.#texts.size >= MAX_WORDS || actionWord(`http://host/?q=${word}`))) continue;
      this.#texts.set(word, (texts ?? 0) + 1);
    }
  }

  /** The most promising words that are not `used`. Half are from the best band, and the rest keep the others measured. */
  choose(count: number, used: ReadonlySet<string>): Choice[] {
    const bands = new Map<number, string[]>();
    for (const [word, texts] of [...this.#texts].sort((a, b) => b[1] - a[1])) {
      const band = Math.floor(Math.log2(texts));
      const words = bands.get(band) ?? [];
      if (!used.has(word) && words.length < count) bands.set(band, [...words, word]);
    }
    const promise = (band: number): number => this.#gains.get(band) ?? Number.MAX_SAFE_INTEGER;
    const ranked = [...bands]
      .sort((a, b) => promise(b[0]) - promise(a[0]))
      .flatMap(([band, words], rank) => words.map((word, place) => ({ word, band, turn: (place + 1) * 2 ** rank })));
    return ranked.sort((a, b) => a.turn - b.turn).slice(0, count);
  }

  learn({ band }: Choice, gain: number): void {
    const before = this.#gains.get(band) ?? gain;
    this.#gains.set(band, before + LEARNING_RATE * (gain - before));
  }
}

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
    for (const batch of batchesOf(new Set(urls.filter((url) => !this.#trials.has(url))))) {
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
      for (const batch of batchesOf(open)) yield* this.#turn(batch);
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
