// Presentation MathML as TeX. Letters and operators stay the Unicode characters that they are.

import type { Element } from "../../html/nodes.js";
import { texLiteral, texWord } from "../../markdown/tex.js";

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

/** XML that was pasted into a page keeps its prefixes, as in `mml:math`. */
export const localName = ({ name }: Element): string => name.slice(name.indexOf(":") + 1);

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
    .map((child) => (typeof child === "string" ? texLiteral(child) : child.dropped ? "" : texOf(child)))
    .join("");
  const word = text.trim();
  if (/^(?:mtext|ms)$/.test(localName(element))) return word && `\\text{${text}}`;
  return texWord(word, element.attributes.mathvariant);
}

export function texOf(element: Element): string {
  const [name, { kept }] = [localName(element), element];
  if (name === "mphantom") return "";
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
    case "mspace":
      // With a prefix it does not close itself, and holds what follows.
      return `\\,${row(parts)}`;
    case "msqrt":
      return `\\sqrt{${row(parts)}}`;
    case "menclose":
      return /strike/.test(element.attributes.notation ?? "") ? `\\cancel{${row(parts)}}` : row(parts);
    case "mroot":
      return `\\sqrt[${second}]{${first}}`;
    case "msup":
      return /^[′″‴']+$/.test(second) ? base(first) + second : `${base(first)}^${group(second)}`;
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
      const split = kept.findIndex((part) => localName(part) === "mprescripts");
      const scripts = (list: string[]): string =>
        list.map((tex, index) => tex && `${"_^"[index % 2]}{${tex}}`).join("");
      return split < 0
        ? base(first) + scripts(parts.slice(1))
        : `{}${scripts(parts.slice(split + 1))}${base(first)}${scripts(parts.slice(1, split))}`;
    }
    case "mfenced": {
      const { open = "(", close = ")", separators = "," } = element.attributes;
      return texLiteral(open) + parts.join(texLiteral(separators.trim().charAt(0)) || "\\,") + texLiteral(close);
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
