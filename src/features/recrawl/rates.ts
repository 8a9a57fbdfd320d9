import type { Watch } from "../../model/changes.js";

const GRID = 24;
const ROUNDS = 12;
/** How many pages' worth the vaguer prior counts for: the flat one against the crawl, the crawl's against a group. */
const FLAT_WEIGHT = 4;
const CRAWL_WEIGHT = 8;

export interface Sample {
  watch: Watch;
  /** Pages of one group are expected to change alike. */
  group: string;
}

function normalised(weights: Float64Array): Float64Array {
  let sum = 0;
  for (const weight of weights) sum += weight;
  for (let at = 0; at < GRID; at++) weights[at]! /= sum;
  return weights;
}

/**
 * What is believed of each page's rate of change, as a distribution over a grid of Poisson rates.
 *
 * The likelihood is Cho and Garcia-Molina's (2003): an interval with a change says only "at least one", which is why
 * changes divided by time is too low. The prior is fitted to the crawl by expectation maximisation, and then to each
 * group of similar URLs. The grid is laid out from the intervals seen, so no time scale is assumed.
 */
export class RateModel {
  /** In changes per millisecond. */
  readonly rates: Float64Array;
  /** From the crawl's oldest visit to now. */
  readonly spanMs: number;
  #prior: Float64Array = new Float64Array(GRID).fill(1 / GRID);
  readonly #groupPriors = new Map<string, Float64Array>();

  constructor(samples: readonly Sample[], now: number) {
    let [span, shortest] = [1, Infinity];
    for (const { watch } of samples) {
      span = Math.max(span, now - watch.quietSince, now - watch.seenAt + watch.quietMs + watch.changedMs);
      if (watch.changes > 0) shortest = Math.min(shortest, watch.changedMs / watch.changes);
    }
    this.spanMs = span;
    const [slowest, fastest] = [0.02 / span, 5 / Math.min(shortest, span / 2)];
    this.rates = Float64Array.from({ length: GRID }, (_, at) => slowest * (fastest / slowest) ** (at / (GRID - 1)));
    this.#fit(samples.filter(({ watch }) => watch.changedMs + watch.quietMs > 0));
  }

  /** Without a watch, that of a page which has not been seen yet. */
  belief(group: string, watch?: Watch): Float64Array {
    const prior = this.#groupPriors.get(group) ?? this.#prior;
    return watch ? posterior(prior, this.#likelihood(watch)) : prior;
  }

  #fit(samples: readonly Sample[]): void {
    const likelihoods = samples.map(({ watch }) => this.#likelihood(watch));
    const flat = this.#prior;
    for (let round = 0; round < ROUNDS; round++) this.#prior = refitted(this.#prior, likelihoods, flat, FLAT_WEIGHT);
    const groups = new Map<string, Float64Array[]>();
    for (const [index, { group }] of samples.entries()) {
      if (groups.get(group)?.push(likelihoods[index]!) === undefined) groups.set(group, [likelihoods[index]!]);
    }
    for (const [group, members] of groups) {
      // One page alone would only count its own evidence twice.
      if (members.length < 3) continue;
      let prior = this.#prior;
      for (let round = 0; round < 3; round++) prior = refitted(prior, members, this.#prior, CRAWL_WEIGHT);
      this.#groupPriors.set(group, prior);
    }
  }

  #likelihood({ changes, changedMs, quietMs }: Watch): Float64Array {
    const logs = this.rates.map(
      (rate) => (changes > 0 ? changes * Math.log(-Math.expm1((-rate * changedMs) / changes)) : 0) - rate * quietMs,
    );
    const greatest = Math.max(...logs);
    return logs.map((log) => Math.exp(log - greatest));
  }
}

function posterior(prior: Float64Array, likelihood: Float64Array): Float64Array {
  return normalised(prior.map((weight, at) => weight * likelihood[at]!));
}

function refitted(
  prior: Float64Array,
  likelihoods: readonly Float64Array[],
  vaguer: Float64Array,
  weight: number,
): Float64Array {
  const sums = vaguer.map((share) => weight * share);
  for (const likelihood of likelihoods) {
    let total = 0;
    for (let at = 0; at < GRID; at++) total += prior[at]! * likelihood[at]!;
    for (let at = 0; at < GRID; at++) sums[at]! += (prior[at]! * likelihood[at]!) / total;
  }
  return normalised(sums);
}
