// A typeset formula is on the page several times over: as glyphs, as MathML, as a picture, as its source. It becomes
// one piece of TeX.
import { Tag } from "../../html/elements.js";
import { type Element, lineage } from "../../html/tree.js";
import { delimited } from "../../markdown/tex.js";
import { elementBefore, partsOf, peek, seek } from "../peek.js";
import { texOf } from "./mathml.js";

export const FORMULA_CLASS = /(?:^|[\s_-])(?:math|katex|mathjax|latex|tex|arithmatex|equation|formula)(?:$|[\s_-])/i;
export const FRACTION_CLASS = /(?:^|\s)(?:s?frac|fraction|den|denominator|msupsub)(?:\s|$)/;

const SOURCES = ["data-latex", "data-tex", "data-math", "data-formula", "data-expr"];
const DELIMITED = /^(?:\\\((.+)\\\)|\\\[(.+)\\\]|\$\$(.+)\$\$|\$(.+)\$)$/s;
const FORMULA_SIZE = 5000;

const isNamed = ({ name, className }: Element): boolean =>
  name.startsWith("mjx-") || FORMULA_CLASS.test(className ?? "");
const isRendering = (element: Element): boolean =>
  element.isNotText ||
  element.name === "img" ||
  element.name === "meta" ||
  element.attributes["aria-hidden"] === "true";

function isDisplayed({ attributes, className }: Element): boolean {
  return (
    /^(?:block|true)$/.test(attributes.display ?? "") ||
    /(?:^|[\s_-])(?:display|block)(?:$|[\s_-])/i.test(className ?? "")
  );
}

const isRead = (element: Element): boolean => lineage(element).some((around) => around.gloss?.formula !== undefined);

/** Puts TeX in the place of an element, and of the wrappers that hold nothing but other forms of it. */
function replace(element: Element, tex: string, isDisplay: boolean): void {
  let outer = element;
  let display = isDisplay || isDisplayed(element);
  for (let wrapper = outer.parent; wrapper && (isNamed(wrapper) || outer.name === "math"); wrapper = wrapper.parent) {
    const parts = partsOf(wrapper, 4);
    if (!parts?.every((part) => part === outer || isRendering(part))) break;
    if (!isNamed(wrapper) && (wrapper.name !== "span" || parts.length > 1)) break;
    if (wrapper.name !== "span" && wrapper.name !== "div" && !wrapper.name.includes("-")) break;
    outer = wrapper;
    display ||= isDisplayed(wrapper);
  }
  const formula = delimited(tex, display);
  if (formula === "") return;
  outer.annotate({ formula });
  outer.recast(outer.isBlock ? Tag.Div : Tag.Span);
}

export function readMathMl(math: Element): void {
  if (isRead(math)) return;
  const [source] = seek(
    math,
    (part) => part.name === "annotation" && /tex/i.test(part.attributes.encoding ?? ""),
    FORMULA_SIZE,
  );
  const tex =
    source?.onlyText ??
    math.attributes["data-latex"] ??
    (math.attributes.alttext?.match(/^.*[\\^_].*$/s)?.[0] || texOf(math));
  replace(math, tex.replace(/^\s*\{\\(?:display|text)style (.*)\}\s*$/s, "$1"), false);
}

/** A script holds the source of the formula, and the typesetter has put what it made of it just before. */
export function readMathScript(script: Element, type: string): void {
  for (
    let made = elementBefore(script);
    made && /mathjax/i.test(made.attributes.class ?? "");
    made = elementBefore(made)
  )
    made.dropped = true;
  replace(script, script.onlyText?.replace(/^\s*%\s*<!\[CDATA\[|%\s*\]\]>\s*$/g, "") ?? "", type.includes("display"));
}

/** For an element with a formula's name: the source may be in an attribute, or be its text. */
export function readNamedFormula(element: Element): void {
  if (element.dropped || element.isCode || element.isPreformatted || isRead(element)) return;
  const holders = [
    element,
    ...seek(element, ({ name }) => name === "mjx-math", 2),
    ...(element.className === "katex" ? [element.parent!] : []),
  ];
  const given = holders.flatMap(({ attributes }) => SOURCES.map((name) => attributes[name])).find(Boolean);
  const source = given ?? (element.name === "img" ? element.attributes.alt : element.onlyText)?.trim();
  if (!source || source.length > FORMULA_SIZE) return;
  const [, inline, bracketed, doubled, single] = DELIMITED.exec(source) ?? [];
  const inner = inline ?? bracketed ?? doubled ?? single;
  // Several formulas with words between them are left to the writer of text.
  if (inner !== undefined && /\\[()]|(?<!\\)\$/.test(inner)) return;
  const isTex =
    given ||
    inner ||
    /[\\^]|_\{/.test(source) ||
    /^(?:math (?:inline|display)|latex|tex)$/.test(element.className ?? "");
  if (isTex)
    replace(element, inner ?? source, !!(bracketed ?? doubled) || (element.name === "div" && !inline && !single));
}

/** A fraction whose bar is a border, or an index that only a style sheet raises or lowers. */
export function readFraction(element: Element): void {
  const { className = "" } = element;
  if (isRead(element)) return;
  if (className === "msupsub") {
    element.recast(element.firstKept?.className?.includes("vlist-t2") ? Tag.Sub : Tag.Sup);
    return;
  }
  const isLower = /\bden/.test(className);
  const fraction = isLower ? element.parent! : element;
  const parts = (isLower ? fraction.kept.slice(0, 4) : partsOf(fraction, 4))?.filter(
    (part) => !part.dropped && peek(part, 40) !== "",
  );
  const [upper, lower] = parts?.slice(-2) ?? [];
  if (!upper || !lower || (isLower ? lower !== element : parts!.length > 2) || /[/⁄]/.test(peek(fraction, 80) ?? "/"))
    return;
  for (const part of [upper, lower]) {
    const isSum = /.[-−+ ]/.test(peek(part, 40) ?? "");
    part.annotate({ signs: [(part === upper ? " " : "/") + (isSum ? "(" : ""), isSum ? ")" : ""] });
    part.recast(Tag.Span);
  }
}
