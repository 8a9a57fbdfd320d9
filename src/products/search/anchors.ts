import type { Anchor } from "./search-index.js";
import { searchable } from "./words.js";

export const TEXTS_PER_LABEL = 24;

/** A text of the links to a page, and the number of pages that use it. */
export interface AnchorCount {
  text: string;
  count: number;
}

/** The texts that a page is known by. Each counts once more for each doubling of the pages that use it. */
export function labelTexts(anchors: readonly AnchorCount[]): string[] {
  return anchors.flatMap(({ text, count }) => Array(Math.floor(1 + Math.log2(count))).fill(searchable(text)));
}

/** Changes to the counts of anchor texts. Most links of a batch are the same few menus, so they are summed first. */
export class AnchorChanges {
  /** Fingerprints whose final page needs a new label. */
  readonly touched = new Set<number>();
  readonly #byTarget = new Map<number, Map<string, number>>();

  add(anchors: readonly Anchor[], change: 1 | -1): void {
    for (const [target, text] of anchors) {
      const texts = this.#byTarget.get(target) ?? new Map<string, number>();
      this.#byTarget.set(target, texts.set(text, (texts.get(text) ?? 0) + change));
    }
  }

  /** The changes that do not cancel out, in the order of their targets, which then count as touched. */
  *settle(): Iterable<[...Anchor, change: number]> {
    for (const target of Float64Array.from(this.#byTarget.keys()).sort()) {
      for (const [text, change] of this.#byTarget.get(target)!) {
        if (change === 0) continue;
        this.touched.add(target);
        yield [target, text, change];
      }
    }
  }
}
