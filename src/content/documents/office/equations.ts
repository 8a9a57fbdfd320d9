// The equations of Word and PowerPoint as TeX.

import { delimited, texLiteral, texWord } from "../../markdown/tex.js";
import type { Xml } from "./package.js";
import type { Run } from "./writer.js";

const OPERATORS: Record<string, string> = { "∑": "\\sum", "∏": "\\prod", "∫": "\\int", "∬": "\\iint", "∮": "\\oint" };
const ACCENTS: Record<string, string> = { "\u0302": "hat", "\u0303": "tilde", "\u0307": "dot", "\u20d7": "vec" };

function texOf(element: Xml): string {
  const part = (name: string): string => texOf(element.at(name));
  const setting = (name: string): string | undefined => element.at(`${element.name}Pr`, name).get("val");
  const script = (sign: string, name: string): string => part(name).replace(/.+/s, `${sign}{$&}`);
  const each = (parent: Xml, gap: string): string => parent.all("e").map(texOf).join(gap);
  const base = (): string =>
    part("e")
      .trim()
      .replace(/^(?!\\[a-z]+$).{2,}$/s, "{$&}");
  switch (element.name) {
    case "r": {
      const text = texLiteral(element.at("t").text);
      // The second `rPr` is that of the text around it.
      const look = element.at("rPr");
      if (look.at("nor").exists) return `\\text{${text}}`;
      const font = look.at("scr").get("val");
      return font || look.at("sty").get("val") === "p" ? texWord(text, font) : text;
    }
    case "del":
      return "";
    case "f":
      return setting("type") === "noBar"
        ? `{${part("num")} \\atop ${part("den")}}`
        : `\\frac{${part("num")}}{${part("den")}}`;
    case "sSub":
    case "sSup":
    case "sSubSup":
      return base() + script("_", "sub") + script("^", "sup");
    case "sPre":
      return `{}${script("_", "sub")}${script("^", "sup")}${part("e")}`;
    case "limLow":
    case "limUpp":
      return base() + script(element.name === "limLow" ? "_" : "^", "lim");
    case "rad":
      return `\\sqrt${part("deg").replace(/.+/s, "[$&]")}{${part("e")}}`;
    case "nary": {
      const sign = setting("chr") ?? "∫";
      return `${OPERATORS[sign] ?? sign}${script("_", "sub")}${script("^", "sup")} ${part("e")}`;
    }
    case "d":
      return (
        texLiteral(setting("begChr") ?? "(") +
        each(element, setting("sepChr") ?? "|") +
        texLiteral(setting("endChr") ?? ")")
      );
    case "func":
      return `${part("fName")} ${part("e")}`;
    case "acc":
      return `\\${ACCENTS[setting("chr") ?? "\u0302"] ?? "bar"}{${part("e")}}`;
    case "bar":
      return `\\${setting("pos") === "top" ? "over" : "under"}line{${part("e")}}`;
    case "groupChr":
      return `\\${setting("pos") === "top" ? "over" : "under"}set{${texLiteral(setting("chr") ?? "⏟")}}{${part("e")}}`;
    case "m":
      return `\\begin{matrix}${element
        .all("mr")
        .map((row) => each(row, " & "))
        .join(" \\\\ ")}\\end{matrix}`;
    case "eqArr":
      return `\\begin{aligned}${each(element, " \\\\ ")}\\end{aligned}`;
    default:
      return element.children.map(texOf).join("");
  }
}

/** For an `oMath` element, or the `oMathPara` around those that have a line to themselves. */
export function equationOf(element: Xml): Run {
  const isDisplay = element.name === "oMathPara";
  const text = (isDisplay ? element.all("oMath") : [element])
    .map((each) => delimited(texOf(each), isDisplay))
    .join(" ");
  return { text, markdown: text };
}
