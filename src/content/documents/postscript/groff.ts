import { Dialect, decoded, lastOf, numbersIn } from "./dialect.js";
import type { Token } from "./tokens.js";

/** Where groff's text encoding differs from Latin-1. */
const SPECIAL: Record<number, string> = {
  ...{ 2: "Š", 3: "Ž", 4: "š", 5: "ž", 6: "Ÿ", 7: "™", 8: "'", 9: "€", 39: "’", 96: "‘", 128: "‚", 129: "«" },
  ...{ 130: "»", 131: "•", 135: "†", 136: "‡", 137: "–", 138: "—", 139: "ff", 140: "fi", 141: "fl", 142: "ffi" },
  ...{ 143: "ffl", 144: "i", 146: "`", 147: "˝", 153: "“", 154: "”", 155: "œ", 156: "ł", 157: "„", 158: "Œ", 173: "-" },
};

/**
 * grops shows text with the operators A to T: five ways to move first (none, across, down, both, to a place),
 * each with four ways to space (as it is, wider spaces, wider letters, both).
 */
export class GroffDialect extends Dialect {
  readonly #fontSizes = new Map<string, number>();

  operate(operator: string, operands: Token[]): void {
    const { sheet } = this;
    const numbers = numbersIn(operands);
    if (operator === "SF") {
      // /F0 10/Times-Roman@0 SF
      this.#fontSizes.set(String(operands.at(-3)?.value), numbers.at(-1) ?? 10);
      sheet.setSize(numbers.at(-1) ?? 10);
    } else if (this.#fontSizes.has(operator)) {
      sheet.setSize(this.#fontSizes.get(operator)!);
    } else if (/^[A-T]$/.test(operator)) {
      this.#show(operator.charCodeAt(0) - "A".charCodeAt(0), numbers, lastOf("string", operands) ?? "");
    }
  }

  #show(code: number, numbers: number[], bytes: string): void {
    const { sheet } = this;
    const move = Math.floor(code / 4);
    const last = move > 0 ? (numbers.pop() ?? 0) : 0;
    if (move === 1) sheet.moveBy(last, 0);
    if (move === 2) sheet.moveBy(0, last);
    if (move === 3) sheet.moveBy(numbers.pop() ?? 0, last);
    if (move === 4) sheet.moveTo(numbers.pop() ?? 0, last);

    // To save bytes, grops may write a space as wide letter spacing, and a kern as a narrowed space.
    const letterSpacing = code % 4 >= 2 ? (numbers.pop() ?? 0) : 0;
    const spaceWidth = sheet.size / 4 + (code % 2 === 1 ? (numbers.pop() ?? 0) : 0);
    for (const piece of bytes.match(letterSpacing === 0 ? / |[^ ]+/g : /./gs) ?? []) {
      if (piece === " ") sheet.moveBy(spaceWidth, 0);
      else sheet.show(decoded(piece, SPECIAL));
      sheet.moveBy(letterSpacing, 0);
    }
  }
}
