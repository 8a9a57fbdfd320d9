import { Dialect, lastOf, numbersIn, readable } from "./dialect.js";
import type { Token } from "./tokens.js";

/** pdftops, of Poppler and Xpdf, borrows PDF's operator names and lists the advance of every glyph. */
export class PopplerDialect extends Dialect {
  #matrix = [1, 0, 0, 1, 0, 0];
  #fontSize = 10;

  operate(operator: string, operands: Token[]): void {
    const { sheet } = this;
    const numbers = numbersIn(operands);
    const [a = 1, b = 0, c = 0, d = 1, e = 0, f = 0] = this.#matrix;
    const scale = Math.hypot(a, b);
    if (operator === "Tm") {
      this.#matrix = numbers.slice(-6);
    } else if (operator === "Tf") {
      this.#fontSize = numbers.at(-1) ?? 10;
    } else if (operator === "Td") {
      const [x = 0, y = 0] = numbers.slice(-2);
      sheet.moveTo(a * x + c * y + e, b * x + d * y + f);
    } else if (operator === "TJm") {
      sheet.moveBy((-(numbers.at(-1) ?? 0) / 1000) * this.#fontSize * scale, 0);
    } else if (operator === "Tj") {
      const width = numbers.reduce((sum, advance) => sum + advance, 0) * scale;
      sheet.setSize(this.#fontSize * scale);
      sheet.show(readable(lastOf("string", operands) ?? ""), width);
    }
  }
}
