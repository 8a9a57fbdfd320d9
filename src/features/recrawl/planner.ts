import type { HintRecord, Watch } from "../../model/changes.js";
import { isList, LinkFlag } from "../../model/links.js";
import type { UrlRecord } from "../../model/records.js";
import type { PageRecord } from "../../model/store.js";
import { patternOf } from "../../url/patterns.js";
import { RateModel, type Sample } from "./rates.js";
import { firstWatch, isPromisedFresh } from "./watch.js";

/** A page that a round may fetch. */
export interface Candidate {
  host: string;
  group: string;
  /** Undefined for a URL that has never been fetched. */
  watch: Watch | undefined;
  /** 1 for an average page. */
  importance: number;
  /** See `Sighting`. */
  announced?: boolean;
}

export interface Appraisal {
  /** Importance times the time of freshness that a fetch now is expected to buy. */
  worth: number;
  /** That it has changed since it was last seen. */
  chance: number;
  due: boolean;
  /** How long it has gone unseen. The longest neglect gets a share of any budget. */
  neglect: number;
}

export const MAX_SAMPLES = 20_000;
const MAX_HOSTS = 50_000;
/** A page is due once it is this likely to have changed. */
const DUE_CHANCE = 0.15;
/** However quiet a page has been, it is due after so many of the usual gaps between rounds. */
const MAX_ROUNDS_BETWEEN_VISITS = 16;

/** What is believed of a host's hints before it has a record. Dates in sitemaps get the benefit of the doubt; cache headers do not. */
const LISTED_PRIOR: HintRecord = [4, 0.05, 1, 5];
const CACHED_PRIOR: HintRecord = [2, 2, 2, 2];

/** How likely a hint is to be as it is: if the page has changed, and if it has not. */
function hintOdds(record: HintRecord, spoke: boolean | undefined): [ifChanged: number, ifSame: number] {
  if (spoke === undefined) return [1, 1];
  const [spokeChanged, spokeSame, silentChanged, silentSame] = record;
  const [ifChanged, ifSame] = [spokeChanged / (spokeChanged + silentChanged), spokeSame / (spokeSame + silentSame)];
  return spoke ? [ifChanged, ifSame] : [1 - ifChanged, 1 - ifSame];
}

function addTo(sum: HintRecord, record: HintRecord | undefined): void {
  for (const [at, count] of record?.entries() ?? []) sum[at]! += count;
}

/** Learns from one pass over the crawl's pages, in bounded memory. */
export class Survey {
  readonly samples: Sample[] = [];
  readonly hints = new Map<string, { listed: HintRecord; cached: HintRecord }>();
  #stride = 1;
  #seen = 0;

  add({ host, group, watch }: Candidate): void {
    if (!watch) return;
    if ((watch.listed || watch.cached) && (this.hints.has(host) || this.hints.size < MAX_HOSTS)) {
      const sums = this.hints.get(host) ?? { listed: [...LISTED_PRIOR], cached: [...CACHED_PRIOR] };
      addTo(sums.listed, watch.listed);
      addTo(sums.cached, watch.cached);
      this.hints.set(host, sums);
    }
    if (this.#seen++ % this.#stride !== 0) return;
    if (this.samples.push({ watch, group }) < MAX_SAMPLES) return;
    const everyOther = this.samples.filter((_, index) => index % 2 === 0);
    this.samples.splice(0, Infinity, ...everyOther);
    this.#stride *= 2;
  }
}

/** Says what each page is worth fetching at one moment. */
export class Planner {
  readonly #model: RateModel;
  readonly #hints: Survey["hints"];
  readonly #now: number;
  readonly #roundMs: number;

  /** `roundMs` is the usual time from one round to the next. */
  constructor(survey: Pick<Survey, "samples" | "hints">, now: number, roundMs: number) {
    this.#model = new RateModel(survey.samples, now);
    this.#hints = survey.hints;
    this.#now = now;
    this.#roundMs = roundMs;
  }

  appraise({ host, group, watch, importance, announced }: Candidate): Appraisal {
    const belief = this.#model.belief(group, watch);
    // A page that was never fetched has been stale for as long as the crawl has existed, and certainly is.
    if (!watch) return { ...this.#expect(belief, this.#model.spanMs, 1, 0, importance), due: true, neglect: 0 };
    const age = Math.max(1, this.#now - watch.seenAt);
    const { listed = LISTED_PRIOR, cached = CACHED_PRIOR } = this.#hints.get(host) ?? {};
    const [byDate, byHeader] = [hintOdds(listed, announced), hintOdds(cached, isPromisedFresh(watch, this.#now))];
    const linkCredit = 1 + Math.log2(1 + watch.newLinks / (watch.changes + 1));
    const weight = (importance * linkCredit) / (1 + (watch.failures ?? 0)) ** 2;
    // A page that has answered 404 is known to be no longer what is stored.
    const ifSame = watch.missingSince === undefined ? byDate[1] * byHeader[1] : 0;
    const { worth, chance } = this.#expect(belief, age, byDate[0] * byHeader[0], ifSame, weight);
    // Waiting no longer than a page has been quiet doubles the gaps at most, whatever is believed of it.
    const patience = Math.min(watch.seenAt - watch.quietSince, MAX_ROUNDS_BETWEEN_VISITS * this.#roundMs);
    const due = chance >= DUE_CHANCE || age >= patience;
    return { worth, chance, due, neglect: age / (1 + (watch.failures ?? 0)) };
  }

  /**
   * At a known rate r, a fetch after a time t is worth (1 - (1 + rt)e^-rt) / r: the freshness that one more fetch adds
   * when all are spent in the best way. That never exceeds 1 / r, so a page that cannot be kept fresh is left alone.
   * A hint works as if the page were younger or older than it is.
   */
  #expect(
    belief: Float64Array,
    age: number,
    ifChanged: number,
    ifSame: number,
    weight: number,
  ): Pick<Appraisal, "worth" | "chance"> {
    const { rates, spanMs } = this.#model;
    let [total, chance, worth] = [0, 0, 0];
    for (let at = 0; at < rates.length; at++) {
      const rate = rates[at]!;
      const changed = -Math.expm1(-rate * age) * ifChanged;
      const evidence = changed + Math.exp(-rate * age) * ifSame;
      const same = Math.max(1 - changed / evidence, 1e-12);
      const share = belief[at]! * evidence;
      total += share;
      chance += share * (1 - same);
      // Freshness far beyond the crawl's own age is not counted on.
      worth += share * Math.min((1 - same * (1 - Math.log(same))) / rate, 4 * spanMs * (1 - same));
    }
    return { worth: (weight * worth) / total, chance: chance / total };
  }
}

/** This share of a budget goes to the pages that have gone unseen for longest, so that none starves. */
const FOR_THE_NEGLECTED = 0.03;

/** `round` counts the rounds so far. It lets a budget that is too small for a whole page give one now and then. */
export function forTheNeglected(budget: number, round: number): number {
  const share = FOR_THE_NEGLECTED * budget;
  return Math.floor(share * (round + 1)) - Math.floor(share * round);
}

interface Scored<Item> {
  item: Item;
  score: number;
}

/** The highest of a stream, in memory for twice their number. */
class Best<Item> {
  readonly #count: number;
  #kept: Scored<Item>[] = [];
  #threshold = -Infinity;

  constructor(count: number) {
    this.#count = count;
  }

  offer(item: Item, score: number): void {
    if (this.#count === 0 || score <= this.#threshold) return;
    if (this.#kept.push({ item, score }) >= 2 * this.#count) this.#threshold = this.#cut().at(-1)!.score;
  }

  get items(): Item[] {
    return this.#cut().map(({ item }) => item);
  }

  #cut(): Scored<Item>[] {
    this.#kept = this.#kept.sort((a, b) => b.score - a.score).slice(0, this.#count);
    return this.#kept;
  }
}

/** Chooses a round's pages within a budget. */
export class Selection<Item> {
  readonly #budget: number;
  readonly #worthiest: Best<Item>;
  readonly #neglected: Best<Item>;

  constructor(budget: number, round: number) {
    this.#budget = budget;
    this.#worthiest = new Best(budget);
    this.#neglected = new Best(forTheNeglected(budget, round));
  }

  offer(item: Item, { worth, neglect }: Appraisal): void {
    this.#worthiest.offer(item, worth);
    this.#neglected.offer(item, neglect);
  }

  /** All that could be chosen if these pages were only some of a crawl's. */
  get finalists(): Item[] {
    return [...new Set([...this.#neglected.items, ...this.#worthiest.items])];
  }

  /** In the order in which to fetch them. */
  get chosen(): Item[] {
    return this.finalists.slice(0, this.#budget);
  }
}

/** Copies, errors and pages that are gone matter this much less than their rank says. */
const LESSER = 0.25;

/** See `Sighting`. */
export function isAnnounced({ hints }: UrlRecord, seenAt: number): boolean | undefined {
  return hints?.lastModified === undefined ? undefined : (hints.announced ?? hints.lastModified > seenAt);
}

/** Undefined for a URL that a round has no business with. `rank` is its PageRank, where 1 is the mean. */
export function candidateOf({ record, visit }: PageRecord, rank = 1): Candidate | undefined {
  const { state, origin, url, hints, flags } = record;
  const wasSeen = (state === "fetched" || record.reason === "gone") && visit !== undefined;
  if (record.auxiliary || (!wasSeen && state !== "queued") || (wasSeen && isList(record))) return undefined;
  const watch = wasSeen ? (record.watch ?? firstWatch(visit.fetchedAt)) : undefined;
  const isLesser = wasSeen && (visit.status! >= 300 || record.duplicateOf !== undefined || record.soft404);
  return {
    host: origin,
    // What `changefreq` is worth is learned like the habits of any other group.
    group: `${origin}${flags & LinkFlag.Seed ? " seed" : patternOf(url)} ${hints?.changeFrequency ?? ""}`,
    watch,
    importance: Math.sqrt(rank) * (0.5 + (hints?.priority ?? 0.5)) * (isLesser ? LESSER : 1),
    announced: watch && isAnnounced(record, watch.seenAt),
  };
}
