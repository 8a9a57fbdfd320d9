import { actionWord } from "../../../url/shapes.js";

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
