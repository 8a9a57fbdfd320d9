// TeX in Markdown is not escaped, so it is kept harmless in ways that mean nothing to TeX.
import { oneLine } from "../extract/characters.js";
import { Attribute } from "../html/attributes.js";
import { Tag } from "../html/elements.js";
import type { Tree } from "../html/tree.js";
import { escapeText } from "./escape.js";

/** TeX on one line between dollar signs. A reader that knows no formulas finds no tag, link or code in it. */
export function delimited(source: string, isDisplay: boolean): string {
  const tex = oneLine(source.replace(/(?<!\\)%[^\n]{0,500}\n/g, " "))
    .replace(/\\.|[$\\]/g, (sign) => (sign === "$" ? "\\$" : sign === "\\" ? "" : sign))
    .replace(/<(?=\S)|\](?=\()/g, "$& ")
    .replaceAll("`", "‘")
    .trim();
  const dollars = isDisplay ? "$$" : "$";
  return tex && dollars + tex + dollars;
}

const FUNCTIONS = /^(?:arc(?:sin|cos|tan)|(?:sin|cos|tan|cot)h?|sec|csc|log|ln|exp|lim|max|min|sup|inf|det|gcd)$/;
const FONTS = new Map(
  Object.entries({ bold: "mathbf", "double-struck": "mathbb", script: "mathcal", fraktur: "mathfrak" }),
);

/** Characters that TeX is to show as they are. */
export function texLiteral(text: string): string {
  // U+2061 to U+2064 are operators that are never shown.
  return text
    .replace(/[\u2061-\u2064]/g, "")
    .replace(/[{}%#&_$]|\\/g, (sign) => (sign === "\\" ? "\\backslash " : `\\${sign}`));
}

/** An upright name in a formula. MathML and Office call the fonts the same. */
export function texWord(word: string, font = ""): string {
  if (FUNCTIONS.test(word)) return `\\${word} `;
  const command = FONTS.get(font) ?? (/^[a-z]{2,}$/i.test(word) && "mathrm");
  return command ? `\\${command}{${word}}` : word;
}

/** The ways in which a text marks a formula. Lengths are bounded to stay linear. */
const MARKED =
  /\$\$([^$]{1,2000})\$\$|\\\[(.{1,2000}?)\\\]|(\\begin\{([a-z]{1,20}\*?)\}.{1,2000}?\\end\{\4\})|\\\((.{1,500}?)\\\)|(?<![\\\w])\$(?! )([^$]{1,500})(?<! )\$(?!\d)/g;
const OPENING = /\$\$|\\\[|\\begin\{/;
const PLAINLY_TEX = /\\[a-zA-Z]{2}|[_^]\{/;
const MAX_OPEN_LENGTH = 2000;

/** Finds the formulas that a page leaves in its text for a script to typeset. */
export class TexFinder {
  #isTypeset: boolean | undefined;

  constructor(private readonly tree: Tree) {}

  /** Without such a script, `\(` and `$` are more often a regular expression's or a shell's. */
  get #hasTypesetter(): boolean {
    this.#isTypeset ??= this.tree
      .having({ tags: [Tag.Script] })
      .some((script) =>
        /mathjax|katex|\btex-\w/i.test(script.attribute(Attribute.Src) ?? script.onlyText?.slice(0, 2000) ?? ""),
      );
    return this.#isTypeset;
  }

  /** `escapeText` for all but the formulas. */
  escape(text: string): string {
    if (!text.includes("$") && !text.includes("\\")) return escapeText(text);
    let escaped = "";
    let end = 0;
    for (const { 0: whole, 1: doubled, 2: bracketed, 3: environment, 5: inline, 6: single, index } of text.matchAll(
      MARKED,
    )) {
      if (!PLAINLY_TEX.test(whole) && !this.#hasTypesetter) continue;
      const display = doubled ?? bracketed ?? environment;
      escaped += escapeText(text.slice(end, index)) + delimited(display ?? inline ?? single!, display !== undefined);
      end = index + whole.length;
    }
    return escaped + escapeText(text.slice(end));
  }

  /** Whether a text ends inside a displayed formula. */
  endsOpen(text: string): boolean {
    return (
      text.length < MAX_OPEN_LENGTH &&
      OPENING.test(text) &&
      OPENING.test(text.replace(MARKED, "")) &&
      this.#hasTypesetter
    );
  }
}
