import { Dialect, lastOf, numbersIn, readable } from "./dialect.js";
import type { Token } from "./tokens.js";

type Effect = "show" | "moveTo" | "moveBy" | "size" | "textMatrix" | "nextLine";

const BUILT_IN: Array<[Effect, string[]]> = [
  ["show", ["show", "ashow", "widthshow", "awidthshow", "kshow", "xshow", "yshow", "xyshow", "Tj", "TJ"]],
  ["moveTo", ["moveto"]],
  ["moveBy", ["rmoveto"]],
  ["size", ["scalefont", "selectfont"]],
  // cairo and Ghostscript borrow the text operators of PDF.
  ["textMatrix", ["Tm"]],
  ["nextLine", ["Td", "TD"]],
];

/** PostScript's own operators, and the procedures that a file builds from them. */
export class StandardDialect extends Dialect {
  readonly #builtIn = new Map(BUILT_IN.flatMap(([effect, names]) => names.map((name) => [name, effect] as const)));
  readonly #defined = new Map<string, Set<Effect>>();
  #lineStart = { x: 0, y: 0, scale: 1 };
  #size = 10;

  /** A procedure is taken to do whatever the operators in it do, without regard to order or conditions. */
  override define(name: string, body: Token[]): void {
    const effects = body.flatMap((token) => (token.kind === "name" ? [...this.#effectsOf(token.value)] : []));
    this.#defined.set(name, new Set(effects));
  }

  operate(operator: string, operands: Token[]): void {
    const effects = this.#effectsOf(operator);
    if (effects.size === 0) return;
    const { sheet } = this;
    const numbers = numbersIn(operands);
    const [x = 0, y = 0] = numbers.slice(-2);
    const showing = effects.has("show") && lastOf("string", operands) !== undefined;
    const moves = effects.has("moveTo") || effects.has("moveBy");

    if (effects.has("textMatrix") && numbers.length >= 6) {
      this.#lineStart = { x, y, scale: Math.hypot(numbers.at(-6)!, numbers.at(-5)!) };
      if (this.#lineStart.scale > 2) this.#setSize(this.#lineStart.scale);
      sheet.moveTo(x, y);
    } else if (effects.has("nextLine")) {
      const start = this.#lineStart;
      start.x += x * start.scale;
      start.y += y * start.scale;
      sheet.moveTo(start.x, start.y);
    } else if (moves && numbers.length >= 2) {
      if (effects.has("moveTo")) sheet.moveTo(x, y);
      else sheet.moveBy(x, y);
    } else if (moves) {
      // It computes where to go, so all that is known is that the text is apart.
      sheet.space();
    } else if (effects.has("size") && !showing) {
      this.#setSize(numbers.at(-1) ?? 0);
    }
    if (showing) this.#show(operands, operator === "TJ");
  }

  #setSize(size: number): void {
    this.#size = size || this.#size;
    this.sheet.setSize(size);
  }

  /** In a kerned array, the numbers between strings are thousandths of the font size, to the left. */
  #show(operands: Token[], kerned: boolean): void {
    for (const token of operands) {
      if (token.kind === "number" && kerned) this.sheet.moveBy((-token.value / 1000) * this.#size, 0);
      if (token.kind === "string") this.sheet.show(readable(token.value));
    }
  }

  #effectsOf(operator: string): Set<Effect> {
    const builtIn = this.#builtIn.get(operator);
    return builtIn ? new Set([builtIn]) : (this.#defined.get(operator) ?? new Set());
  }
}
