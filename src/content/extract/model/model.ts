// What scripts/train-content-model.ts learns, and how it is asked.
import { WEIGHTS } from "./weights.js";

/** A feature is a whole number below this. */
export const LEVELS = 64;
/** A leaf's byte is its log-odds in these steps, around `LEAF_ZERO`. */
export const LEAF_STEP = 1 / 128;
export const LEAF_ZERO = 128;

/** A row of features as it is being written. */
export class Row {
  at = 0;

  constructor(readonly bytes: Uint8Array) {}

  flag(value: boolean | number): void {
    this.bytes[this.at++] = value ? 1 : 0;
  }

  level(value: number): void {
    this.bytes[this.at++] = value < 0 ? 0 : value < LEVELS ? value : LEVELS - 1;
  }

  share(part: number, whole: number): void {
    this.level(whole > 0 ? (LEVELS * part) / whole : 0);
  }

  /** On a scale with four steps to each doubling. */
  amount(value: number): void {
    const whole = value + 4;
    const bits = 29 - Math.clz32(whole);
    this.level(4 * bits + ((whole >> bits) & 3));
  }

  /** A score of a `Lexicon`. */
  score(value: number): void {
    this.level(LEVELS / 2 + value / 4);
  }
}

const logistic = (logOdds: number): number => 1 / (1 + Math.exp(-logOdds));

/**
 * Boosted decision trees, each complete. A tree is a feature and a threshold for each inner node, in the order of a
 * heap from 1, and then a byte for each leaf.
 */
export class Forest {
  constructor(
    readonly depth: number,
    readonly bytes: Uint8Array,
  ) {}

  /** The probability for the row of features that starts at `row`. */
  predict(rows: Uint8Array, row: number): number {
    return logistic(this.logOdds(rows, row));
  }

  /** The same for all rows of this width. Four go down a tree side by side, since each step waits for the one before. */
  predictAll(rows: Uint8Array, width: number): Float64Array {
    const { bytes, depth } = this;
    const leaves = 1 << depth;
    const odds = new Float64Array(rows.length / width);
    let index = 0;
    for (; index + 4 <= odds.length; index += 4) {
      const first = index * width;
      const second = first + width;
      const third = second + width;
      const fourth = third + width;
      for (let tree = 0; tree < bytes.length; tree += 3 * leaves) {
        let a = 1;
        let b = 1;
        let c = 1;
        let d = 1;
        while (a < leaves) {
          a = 2 * a + ((bytes[tree + 2 * a + 1]! - rows[first + bytes[tree + 2 * a]!]!) >>> 31);
          b = 2 * b + ((bytes[tree + 2 * b + 1]! - rows[second + bytes[tree + 2 * b]!]!) >>> 31);
          c = 2 * c + ((bytes[tree + 2 * c + 1]! - rows[third + bytes[tree + 2 * c]!]!) >>> 31);
          d = 2 * d + ((bytes[tree + 2 * d + 1]! - rows[fourth + bytes[tree + 2 * d]!]!) >>> 31);
        }
        odds[index]! += bytes[tree + leaves + a]! - LEAF_ZERO;
        odds[index + 1]! += bytes[tree + leaves + b]! - LEAF_ZERO;
        odds[index + 2]! += bytes[tree + leaves + c]! - LEAF_ZERO;
        odds[index + 3]! += bytes[tree + leaves + d]! - LEAF_ZERO;
      }
    }
    for (let at = 0; at < odds.length; at++)
      odds[at] = at < index ? logistic(odds[at]! * LEAF_STEP) : this.predict(rows, at * width);
    return odds;
  }

  logOdds(rows: Uint8Array, row: number): number {
    const { bytes, depth } = this;
    const leaves = 1 << depth;
    let sum = 0;
    for (let tree = 0; tree < bytes.length; tree += 3 * leaves) {
      let node = 1;
      // The sign of the difference chooses the child, which spares a branch that cannot be foreseen.
      while (node < leaves)
        node = 2 * node + ((bytes[tree + 2 * node + 1]! - rows[row + bytes[tree + 2 * node]!]!) >>> 31);
      sum += bytes[tree + leaves + node]! - LEAF_ZERO;
    }
    return sum * LEAF_STEP;
  }
}

/** For each hash of a word, `width` scores from -127 to 127. A word that it lacks scores 0. */
export class Lexicon {
  readonly #rows = new Map<number, number>();

  constructor(
    readonly words: Int32Array,
    readonly scores: Int8Array,
  ) {
    const width = scores.length / words.length;
    for (let index = 0; index < words.length; index++) this.#rows.set(words[index]!, index * width);
  }

  /** Where the word's scores start. */
  rowOf(word: number): number | undefined {
    return this.#rows.get(word);
  }

  /** The word's scores, each times its weight, summed. */
  blend(word: number, weights: readonly number[]): number {
    const row = this.#rows.get(word);
    if (row === undefined) return 0;
    let sum = 0;
    for (let column = 0; column < weights.length; column++) sum += weights[column]! * this.scores[row + column]!;
    return sum;
  }
}

export interface Model {
  /** How much each word speaks for each of `PAGE_KINDS`. */
  kindWords: Lexicon;
  /** One for each of `PAGE_KINDS`. */
  kinds: Forest[];
  /** How much each word speaks for main content, in each of `KIND_GROUPS`. */
  contentWords: Lexicon;
  /** Judges a block by what the page shows. */
  first: Forest;
  /** Judges it again, knowing what `first` made of the blocks around it. */
  second: Forest;
}

/** A `Model` with its arrays in base64. */
export interface Weights {
  kindWords: PackedLexicon;
  kinds: PackedForest[];
  contentWords: PackedLexicon;
  first: PackedForest;
  second: PackedForest;
}
type PackedLexicon = [words: string, scores: string];
type PackedForest = [depth: number, trees: string];

const bytesOf = (base64: string): Uint8Array => new Uint8Array(Buffer.from(base64, "base64"));
const forestOf = ([depth, trees]: PackedForest): Forest => new Forest(depth, bytesOf(trees));
const lexiconOf = ([words, scores]: PackedLexicon): Lexicon =>
  new Lexicon(new Int32Array(bytesOf(words).buffer), new Int8Array(bytesOf(scores).buffer));

let trained: Model | undefined;

export function trainedModel(): Model {
  trained ??= {
    kindWords: lexiconOf(WEIGHTS.kindWords),
    kinds: WEIGHTS.kinds.map(forestOf),
    contentWords: lexiconOf(WEIGHTS.contentWords),
    first: forestOf(WEIGHTS.first),
    second: forestOf(WEIGHTS.second),
  };
  return trained;
}
