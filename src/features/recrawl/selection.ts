import type { Appraisal } from "./planner.js";

/** This share of a budget goes to the pages that have gone unseen for longest, so that none starves. */
const FOR_THE_NEGLECTED = 0.03;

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

  /** `round` counts the rounds so far. It lets a budget that is too small for a whole page give one now and then. */
  constructor(budget: number, round: number) {
    const share = FOR_THE_NEGLECTED * budget;
    this.#budget = budget;
    this.#worthiest = new Best(budget);
    this.#neglected = new Best(Math.floor(share * (round + 1)) - Math.floor(share * round));
  }

  offer(item: Item, { worth, neglect }: Appraisal): void {
    this.#worthiest.offer(item, worth);
    this.#neglected.offer(item, neglect);
  }

  /** In the order in which to fetch them. */
  get chosen(): Item[] {
    return [...new Set([...this.#neglected.items, ...this.#worthiest.items])].slice(0, this.#budget);
  }
}
