import { Dialect, decoded, lastOf, numbersIn } from "./dialect.js";
import type { Token } from "./tokens.js";

/** The ligatures, quotes and dashes of TeX's OT1 and T1 fonts, where the two do not collide. */
const SPECIAL: Record<number, string> = {
  ...{ 11: "ff", 12: "fi", 13: "fl", 14: "ffi", 15: "ffl", 16: "“", 17: "”", 21: "–", 22: "—" },
  ...{ 27: "ff", 28: "fi", 29: "fl", 30: "ffi", 31: "ffl", 39: "’", 96: "‘", 136: "•" },
  // Where dvips puts them in the standard PostScript fonts.
  ...{ 2: "fi", 3: "fl", 147: "“", 148: "”", 149: "•", 150: "–", 151: "—" },
};

/**
 * dvips counts in printer dots. Most of its one-letter operators show a string and then move right:
 * `b` by a new word space, `c` to `k` by the previous one give or take 4, and `l` to `t` by a kern of up to 4.
 */
export class DvipsDialect extends Dialect {
  readonly #fontSizes = new Map<string, number>();
  #dotsPerPoint = 600 / 72;
  #wordSpace = 0;
  #fontBeingDefined: string | undefined;

  operate(operator: string, operands: Token[]): void {
    const numbers = numbersIn(operands);
    const fontName = operands.find((token) => token.kind === "literal" && /^F[a-zA-Z]{1,2}$/.test(token.value));
    if (fontName) this.#fontBeingDefined = String(fontName.value);

    if (operator === "@start") {
      // width height magnification dpi dpi (name) @start
      const dpi = numbers.at(-1) ?? 0;
      if (dpi >= 72) this.#dotsPerPoint = dpi / 72;
    } else if (operator === "rf" && this.#fontBeingDefined) {
      // /Fa … 83.022 /CMR10 rf
      this.#fontSizes.set(this.#fontBeingDefined, (numbers.at(-1) ?? 0) / this.#dotsPerPoint);
    } else if (/^F[a-zA-Z]{1,2}$/.test(operator)) {
      // A bitmap font does not state its size.
      this.sheet.setSize(this.#fontSizes.get(operator) ?? 10);
    } else if (/^[a-twxy]$/.test(operator)) {
      this.#showAndMove(operator, numbers, lastOf("string", operands) ?? "");
    }
  }

  #showAndMove(operator: string, numbers: number[], bytes: string): void {
    const { sheet } = this;
    const points = (dots: number | undefined): number => (dots ?? 0) / this.#dotsPerPoint;
    const offsetFrom = (middle: string): number => operator.charCodeAt(0) - middle.charCodeAt(0);
    sheet.show(decoded(bytes, SPECIAL));
    if (operator === "a" || operator === "y") {
      if (numbers.length >= 2) sheet.moveTo(points(numbers.at(-2)), points(numbers.at(-1)));
    } else if (operator === "x") {
      sheet.moveBy(0, points(numbers.at(-1)));
    } else if (operator === "w") {
      sheet.moveBy(points(numbers.at(-1)), 0);
    } else if (operator <= "k") {
      this.#wordSpace = operator === "b" ? (numbers.at(-1) ?? 0) : this.#wordSpace + offsetFrom("g");
      sheet.moveBy(points(this.#wordSpace), 0);
    } else {
      sheet.moveBy(points(offsetFrom("p")), 0);
    }
  }
}
