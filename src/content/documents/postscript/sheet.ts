import { oneLine } from "../content.js";
import type { Line } from "../layout.js";

/** Fonts are not read, so every character is taken to be this wide, in font sizes. */
const CHARACTER_WIDTH = 0.48;
/** A move to the right of more than this, in font sizes, is a space. A smaller one is kerning. */
const MIN_SPACE = 0.14;

/** Follows the current point, and gathers what is shown into lines and pages. */
export class Sheet {
  readonly #pages: Line[][] = [[]];
  #line: Line | undefined;
  #x = 0;
  #y = 0;
  #size = 10;
  #spaced = false;
  /** The sum of the moves to the right since text was last shown. */
  #gap = 0;
  /** Characters shown since the last move to a known place, whose widths are guesses. */
  #guessed = 0;

  get size(): number {
    return this.#size;
  }

  setSize(size: number): void {
    if (Math.abs(size) >= 1 && Math.abs(size) < 10_000) this.#size = Math.abs(size);
  }

  moveTo(x: number, y: number): void {
    const isKerning = this.#guessed <= 3 && Math.abs(x - this.#x) < this.#size * (0.1 + 0.13 * this.#guessed);
    if (!isKerning) this.space();
    [this.#x, this.#y, this.#guessed, this.#gap] = [x, y, 0, 0];
  }

  moveBy(right: number, up: number): void {
    this.#gap += right;
    this.#x += right;
    this.#y += up;
  }

  space(): void {
    this.#spaced = true;
  }

  show(text: string, knownWidth?: number): void {
    if (text === "") return;
    let line = this.#line;
    if (!line || Math.abs(line.y - this.#y) > Math.max(line.size, this.#size) * 0.6) {
      line = { text: "", x: this.#x, y: this.#y, width: 0, size: this.#size };
      this.#pages.at(-1)!.push(line);
      this.#line = line;
    }
    if (this.#gap > this.#size * MIN_SPACE || this.#gap < -2 * this.#size) this.space();
    const width = knownWidth ?? text.length * this.#size * CHARACTER_WIDTH;
    // A drop capital or a footnote mark does not set the size of its line.
    if (line.text.length < 3) line.size = this.#size;
    line.text += this.#spaced ? ` ${text}` : text;
    line.width += this.#spaced ? width + this.#size / 3 : width;
    this.#x += width;
    if (knownWidth === undefined) this.#guessed += text.length;
    this.#spaced = false;
    this.#gap = 0;
  }

  endPage(): void {
    if (this.#line) this.#pages.push([]);
    this.#line = undefined;
  }

  /** The pages that have text. */
  pages(): Line[][] {
    const tidied = (page: Line[]): Line[] => page.map((line) => ({ ...line, text: oneLine(line.text) }));
    return this.#pages.map((page) => tidied(page).filter((line) => line.text)).filter((page) => page.length > 0);
  }
}
