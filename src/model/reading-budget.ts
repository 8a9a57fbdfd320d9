import { LIMITS } from "./limits.js";
import { formatCount } from "./units.js";

const UNITS = {
  elements: "elements",
  pieces: "lines, attributes and character references",
  characters: "characters of text",
} as const;

/**
 * What reading one document may still take in. A reader's memory grows with these counts, not with the size of the
 * source: four bytes of markup make an element of four hundred, and a script of megabytes costs nothing.
 */
export class ReadingBudget {
  /** Set once something was refused. All that follows is then refused too. */
  note: string | undefined;
  readonly #left: Record<keyof typeof UNITS, number> = { ...LIMITS.reading };

  /** What is said of a document for which this part has run out. */
  static noteOn(kind: keyof typeof UNITS): string {
    return `cut short after ${formatCount(LIMITS.reading[kind])} ${UNITS[kind]}`;
  }

  /** Whether there is room for this much more. */
  take(kind: keyof typeof UNITS, count = 1): boolean {
    this.#left[kind] -= count;
    if (this.#left[kind] < 0) this.note ??= ReadingBudget.noteOn(kind);
    return this.note === undefined;
  }

  /** As much of a text as there is room for. */
  fit(text: string): string {
    if (this.note !== undefined) return "";
    const start = text.length > this.#left.characters ? text.slice(0, this.#left.characters).toWellFormed() : text;
    for (let end = start.indexOf("\n"); end >= 0; end = start.indexOf("\n", end + 1)) {
      if (!this.take("pieces")) return start.slice(0, end);
    }
    this.take("characters", text.length);
    return start;
  }
}
