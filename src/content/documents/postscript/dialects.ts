import { Sheet } from "./sheet.js";
import type { Token } from "./tokens.js";

/** What one family of programs means by its operators. */
export abstract class Dialect {
  readonly sheet = new Sheet();
  /** Learns from `/name { … }` or `/name /operator load`. */
  define?(name: string, body: Token[]): void;
  /** `operands` are the tokens since the previous operator. */
  abstract operate(operator: string, operands: Token[]): void;
}

function numbersIn(operands: Token[]): number[] {
  return operands.flatMap((token) => (token.kind === "number" ? [token.value] : []));
}

function lastOf(kind: "string" | "literal", operands: Token[]): string | undefined {
  const token = operands.findLast((candidate) => candidate.kind === kind);
  return token && String(token.value);
}

/** Reads a string as Latin-1, but for the given codes. Control characters are dropped. */
function decoded(bytes: string, special: Record<number, string>): string {
  return bytes.replace(/[^ a-zA-Z\d]/g, (byte) => special[byte.charCodeAt(0)] ?? (/\p{Cc}/u.test(byte) ? "" : byte));
}

/** What the codes that Latin-1 leaves empty most often stand for. */
const USUAL: Record<number, string> = {
  ...{ 2: "fi", 3: "fl", 9: " ", 10: " ", 13: " " },
  ...{ 145: "‘", 146: "’", 147: "“", 148: "”", 149: "•", 150: "–", 151: "—" },
};

/** Reads a string of an unknown font. One that numbers its own glyphs from zero says nothing, and gives "". */
function readable(bytes: string): string {
  const printable = bytes.replace(/[^ -\xff\s]/g, "").length;
  return bytes.length - printable <= 1 + bytes.length * 0.15 ? decoded(bytes, USUAL) : "";
}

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
class StandardDialect extends Dialect {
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

/** The ligatures, quotes and dashes of TeX's OT1 and T1 fonts, where the two do not collide. */
const TEX_CODES: Record<number, string> = {
  ...{ 11: "ff", 12: "fi", 13: "fl", 14: "ffi", 15: "ffl", 16: "“", 17: "”", 21: "–", 22: "—" },
  ...{ 27: "ff", 28: "fi", 29: "fl", 30: "ffi", 31: "ffl", 39: "’", 96: "‘", 136: "•" },
  // Where dvips puts them in the standard PostScript fonts.
  ...{ 2: "fi", 3: "fl", 147: "“", 148: "”", 149: "•", 150: "–", 151: "—" },
};

/**
 * dvips counts in printer dots. Most of its one-letter operators show a string and then move right:
 * `b` by a new word space, `c` to `k` by the previous one give or take 4, and `l` to `t` by a kern of up to 4.
 */
class DvipsDialect extends Dialect {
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
    sheet.show(decoded(bytes, TEX_CODES));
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

/** Where groff's text encoding differs from Latin-1. */
const GROFF_CODES: Record<number, string> = {
  ...{ 2: "Š", 3: "Ž", 4: "š", 5: "ž", 6: "Ÿ", 7: "™", 8: "'", 9: "€", 39: "’", 96: "‘", 128: "‚", 129: "«" },
  ...{ 130: "»", 131: "•", 135: "†", 136: "‡", 137: "–", 138: "—", 139: "ff", 140: "fi", 141: "fl", 142: "ffi" },
  ...{ 143: "ffl", 144: "i", 146: "`", 147: "˝", 153: "“", 154: "”", 155: "œ", 156: "ł", 157: "„", 158: "Œ", 173: "-" },
};

/**
 * grops shows text with the operators A to T: five ways to move first (none, across, down, both, to a place),
 * each with four ways to space (as it is, wider spaces, wider letters, both).
 */
class GroffDialect extends Dialect {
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
      else sheet.show(decoded(piece, GROFF_CODES));
      sheet.moveBy(letterSpacing, 0);
    }
  }
}

/** pdftops, of Poppler and Xpdf, borrows PDF's operator names and lists the advance of every glyph. */
class PopplerDialect extends Dialect {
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

/** Typesetters' prologs are too clever to follow without running them, so the common ones are known by name. */
export function dialectOf(source: string): Dialect {
  const grops = source.search(/\/grops\b|procset grops\b/);
  const dvips = source.search(/\/?TeXDict\b/);
  // One may embed a figure made by the other.
  if (grops >= 0 && (dvips < 0 || grops < dvips)) return new GroffDialect();
  if (dvips >= 0) return new DvipsDialect();
  return source.includes("/pdfTextMat") ? new PopplerDialect() : new StandardDialect();
}
