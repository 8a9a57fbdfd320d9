import { collapseSpace, decodedText, oneLine } from "./strings.js";

const ANCHOR_LENGTH = 200;

/** Enough bytes of one run to fill an anchor, however it is spaced and encoded. */
const RUN_BYTES = 20 * ANCHOR_LENGTH;

/** Gathers the text of one link after another. */
export class AnchorText {
  readonly #anchors: string[];
  /** Where in `anchors` the open link's text goes, or -1 if nowhere. */
  #index = -1;
  #text = "";

  constructor(anchors: string[]) {
    this.#anchors = anchors;
  }

  open(index: number): void {
    this.#index = index;
  }

  close(): void {
    this.set(this.#index, this.#text);
    this.#index = -1;
    this.#text = "";
  }

  set(index: number, text: string): void {
    if (index !== -1) this.#anchors[index] = oneLine(text, ANCHOR_LENGTH);
  }

  get #wantsMore(): boolean {
    return this.#index !== -1 && this.#text.length <= ANCHOR_LENGTH;
  }

  addRun(bytes: Buffer, start: number, end: number): void {
    if (!this.#wantsMore) return;
    let first = start;
    while (first + 1 < end && bytes[first]! <= 0x20 && bytes[first + 1]! <= 0x20) first++;
    this.add(decodedText(bytes, first, Math.min(end, first + RUN_BYTES)));
  }

  add(text: string): void {
    if (!this.#wantsMore) return;
    const piece = collapseSpace(text);
    this.#text += this.#text.endsWith(" ") && piece.startsWith(" ") ? piece.slice(1) : piece;
  }
}
