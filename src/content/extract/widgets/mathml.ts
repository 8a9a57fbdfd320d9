// Presentation MathML as TeX. Letters and operators stay the Unicode characters that they are.
import type { Element } from "../../html/tree.js";

const FUNCTIONS = /^(?:arc(?:sin|cos|tan)|(?:sin|cos|tan|cot)h?|sec|csc|log|ln|exp|lim|max|min|sup|inf|det|gcd)$/;
const ACCENTS = new Map(
  Object.entries({
    hat: "^ˆ",
    overline: "¯‾―_",
    vec: "→\u20d7",
    tilde: "~˜",
    dot: "˙.",
    ddot: "¨",
    overbrace: "⏞",
  }).flatMap(([command, signs]) => [...signs].map((sign) => [sign, command] as const)),
);
const FONTS = new Map(
  Object.entries({ bold: "mathbf", "double-struck": "mathbb", script: "mathcal", fraktur: "mathfrak" }),
);

function literal(text: string): string {
  // U+2061 to U+2064 are operators that are never shown.
  return text
    .replace(/[\u2061-\u2064]/g, "")
    .replace(/[{}%#&_$]|\\/g, (sign) => (sign === "\\" ? "\\backslash " : `\\${sign}`));
}

const group = (tex: string): string => (/^.$/u.test(tex) ? tex : `{${tex}}`);
const base = (tex: string): string => (/^(?:.|\d+|\\[a-z]+ |\(.*\))$/u.test(tex) ? tex.trimEnd() : `{${tex}}`);

/** Two numbers side by side, or an exponent and a number, must not read as one. */
function row(parts: string[]): string {
  const shown = parts.filter((part) => part !== "");
  const touches = (index: number): boolean => /^\d/.test(shown[index]!) && /\d/.test(shown[index - 1]?.at(-1) ?? "");
  return shown.map((part, index) => (touches(index) ? `\\,${part}` : part)).join("");
}

function token(element: Element): string {
  const text = element.children
    .map((child) => (typeof child === "string" ? literal(child) : child.dropped ? "" : texOf(child)))
    .join("");
  const word = text.trim();
  if (element.name === "mtext" || element.name === "ms") return word && `\\text{${text}}`;
  if (FUNCTIONS.test(word)) return `\\${word} `;
  const font = FONTS.get(element.attributes.mathvariant ?? "") ?? (/^[a-z]{2,}$/i.test(word) && "mathrm");
  return font ? `\\${font}{${word}}` : word;
}

export function texOf(element: Element): string {
  const { name, kept } = element;
  if (name === "mphantom") return "";
  if (name === "mspace") return "\\,";
  if (element.children.some((child) => typeof child === "string" && child.trim() !== "")) return token(element);
  const parts = kept.map(texOf);
  const [first = "", second = "", third = ""] = parts;
  const takesLimits = /^(?:[∑∏∐∫∮⋀-⋃]|\\[a-z]+ )$/.test(first);
  switch (name) {
    case "semantics":
    case "maction":
      return first;
    case "mfrac":
      return /^0[a-z]*$/.test(element.attributes.linethickness ?? "")
        ? `{${first} \\atop ${second}}`
        : `\\frac{${first}}{${second}}`;
    case "msqrt":
      return `\\sqrt{${row(parts)}}`;
    case "mroot":
      return `\\sqrt[${second}]{${first}}`;
    case "msup":
      return `${base(first)}^${group(second)}`;
    case "msub":
      return `${base(first)}_${group(second)}`;
    case "msubsup":
    case "munderover":
      return `${base(first)}_${group(second)}^${group(third)}`;
    case "munder":
      return takesLimits ? `${base(first)}_${group(second)}` : `\\underset{${second}}{${first}}`;
    case "mover": {
      const accent = ACCENTS.get(kept[1]?.onlyText?.trim() ?? "");
      return accent ? `\\${accent}{${first}}` : `\\overset{${second}}{${first}}`;
    }
    case "mmultiscripts": {
      const split = kept.findIndex((part) => part.name === "mprescripts");
      const scripts = (list: string[]): string =>
        list.map((tex, index) => tex && `${"_^"[index % 2]}{${tex}}`).join("");
      return split < 0
        ? base(first) + scripts(parts.slice(1))
        : `{}${scripts(parts.slice(split + 1))}${base(first)}${scripts(parts.slice(1, split))}`;
    }
    case "mfenced": {
      const { open = "(", close = ")", separators = "," } = element.attributes;
      return literal(open) + parts.join(literal(separators.trim().charAt(0)) || "\\,") + literal(close);
    }
    case "mtable":
      return `\\begin{matrix}${parts.join(" \\\\ ")}\\end{matrix}`;
    case "mtr":
    case "mlabeledtr":
      return parts.join(" & ");
    default:
      return row(parts);
  }
}
