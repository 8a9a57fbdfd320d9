// The numbers of lists and headings. No format stores them: each says how they are counted.
import { spelled } from "../../markdown/numerals.js";
import { BULLET } from "./writer.js";

export interface Level {
  /** How 1 is written: "1", "01", "a", "A", "i" or "I". Else `BULLET`, or "" for no number. */
  format: string;
  start: number;
  /** As in "%1.%2)", where %1 is the number of the outermost level. */
  template: string;
}

/** Counts the items of one list. */
export class Counter {
  readonly #numbers: (number | undefined)[] = [];

  /** The label of the next item at a depth, or "" if it has none. With `number`, counting goes on from that. */
  next(depth: number, levelAt: (depth: number) => Level, number?: number): string {
    const numbers = this.#numbers;
    const { format, start, template } = levelAt(depth);
    numbers.length = depth + 1;
    numbers[depth] = number ?? (numbers[depth] ?? start - 1) + 1;
    if (format === BULLET) return BULLET;
    return template
      .replace(/%(\d)/g, (_, nth) => {
        const level = levelAt(nth - 1);
        // A level that was passed over counts as begun.
        if (nth - 1 < depth) numbers[nth - 1] ??= level.start;
        return level.format === "" || level.format === BULLET
          ? ""
          : spelled(numbers[nth - 1] ?? level.start, level.format);
      })
      .trim();
  }
}

/** The depth that a file states, within what the formats allow. */
export function listDepth(stated: number | undefined): number {
  return Math.min(Math.max(stated ?? 0, 0), 8);
}
