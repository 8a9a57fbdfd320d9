import type { HintRecord, Watch } from "../../model/changes.js";
import { RateModel, type Sample } from "./rates.js";
import { isPromisedFresh } from "./watch.js";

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

const MAX_SAMPLES = 20_000;
const MAX_HOSTS = 50_000;
const DUE_CHANCE = 0.15;
/** However quiet a page has been, it is due after so many of the usual gaps between rounds. */
const LONGEST_IN_ROUNDS = 16;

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
  constructor(survey: Survey, now: number, roundMs: number) {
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
    const patience = Math.min(watch.seenAt - watch.quietSince, LONGEST_IN_ROUNDS * this.#roundMs);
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
