// A typeset formula is on the page several times over: as glyphs, as MathML, as a picture, as its source. It becomes
// one piece of TeX.
import { Tag } from "../../html/elements.js";
import { type Element, isKept, lineage, type Signs } from "../../html/nodes.js";
import { delimited } from "../../markdown/tex.js";
import { elementBefore, partsOf, peek, seek, surroundings } from "../peek.js";
import { localName, texOf } from "./mathml.js";

export const FORMULA_CLASS = /(?:^|[\s_-])(?:math|katex|mathjax|latex|tex|arithmatex|equation|formula)(?:$|[\s_-])/i;
export const FRACTION_CLASS = /(?:^|\s)(?:s?frac|fraction|den|denominator|msupsub)(?:\s|$)/;

const SOURCES = ["data-latex", "data-tex", "data-math", "data-formula", "data-expr"];
const DELIMITED = /^(?:\\\((.+)\\\)|\\\[(.+)\\\]|\$\$(.+)\$\$|\$(.+)\$)$/s;
const FORMULA_SIZE = 5000;
const PART_SIZE = 40;

const isNamed = ({ name, className }: Element): boolean =>
  name.startsWith("mjx-") || FORMULA_CLASS.test(className ?? "");

/** Whether an element holds nothing but a formula and other forms of it. */
function onlyWraps(wrapper: Element, formula: Element): boolean {
  const hasName = isNamed(wrapper) && (wrapper.name === "div" || !wrapper.isBlock);
  const isForm = (part: Element): boolean =>
    part.attributes["aria-hidden"] === "true" || (hasName && (part.isNotText || /^(?:img|meta)$/.test(part.name)));
  if (!hasName && wrapper.name !== "span") return false;
  return partsOf(wrapper, 4)?.every((part) => part === formula || isForm(part)) ?? false;
}

function isDisplayed({ attributes, className }: Element): boolean {
  return (
    /^(?:block|true)$/.test(attributes.display ?? "") ||
    /(?:^|[\s_-])(?:display|(?<!inline-)block)(?:$|\s)/i.test(className ?? "")
  );
}

const isRead = (element: Element): boolean => lineage(element).some((around) => around.gloss?.formula !== undefined);

/** Puts TeX in the place of an element, and of the wrappers that hold nothing but other forms of it. */
function replace(element: Element, tex: string, isDisplay: boolean): void {
  let outer = element;
  let display = isDisplay || isDisplayed(element);
  for (let wrapper = outer.parent; wrapper && onlyWraps(wrapper, outer); wrapper = wrapper.parent) {
    outer = wrapper;
    display ||= isDisplayed(wrapper);
  }
  const formula = delimited(tex.trim().replace(/^\{\\(?:display|text)style (.*)\}$/s, "$1"), display);
  if (formula === "") return;
  outer.annotate({ formula });
  outer.recast(outer.isBlock ? Tag.Div : Tag.Span);
}

export function readMathMl(math: Element): void {
  if (isRead(math) || lineage(math.parent!).some((around) => localName(around) === "math")) return;
  const [source] = seek(
    math,
    (part) => localName(part) === "annotation" && /tex/i.test(part.attributes.encoding ?? ""),
    FORMULA_SIZE,
  );
  const tex =
    source?.onlyText ??
    math.attributes["data-latex"] ??
    (math.attributes.alttext?.match(/^.*[\\^_].*$/s)?.[0] || texOf(math));
  replace(math, tex, false);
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
    ...(element.className === "katex"
      ? lineage(element)
          .slice(1, 3)
          .filter((around) => partsOf(around, 1))
      : []),
  ];
  const given = holders.flatMap(({ attributes }) => SOURCES.map((name) => attributes[name])).find(Boolean);
  const source = given ?? (element.name === "img" ? element.attributes.alt : element.onlyText)?.trim();
  if (!source || source.length > FORMULA_SIZE) return;
  const [, inline, bracketed, doubled, single] = DELIMITED.exec(source) ?? [];
  const inner = inline ?? bracketed ?? doubled ?? single;
  // Several formulas with words between them are left to the writer of text.
  if (inner !== undefined && /\\[)\]]|(?<!\\)\$/.test(inner)) return;
  const isTex =
    given ||
    inner ||
    (element.name === "img" && element.className === "math") ||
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
  const parts = isLower ? element.parent!.children.slice(0, 8).filter(isKept) : partsOf(element, 4);
  const shown = parts?.filter((part) => !part.dropped && peek(part, PART_SIZE) !== "") ?? [];
  const [upper, lower] = shown.slice(-2);
  if (!upper || !lower || /[/⁄]/.test(peek(upper.parent!, 2 * PART_SIZE) ?? "/")) return;
  const [above = "", below = ""] = [upper, lower].map((part) => peek(part, PART_SIZE));
  // The cents of a price are called a fraction too, and stand beside a currency.
  if (
    isLower
      ? lower !== element || !/\bnum/.test(upper.className ?? "")
      : shown.length > 2 || !/\d|^\p{L}(?!\p{L})/u.test(below)
  )
    return;
  const signs = (lead: string, text: string): Signs => (/.[-−+ ]/.test(text) ? [`${lead}(`, ")"] : [lead, ""]);
  upper.annotate({ signs: signs(/\d$/.test(surroundings(upper)[0]) ? " " : "", above) });
  lower.annotate({ signs: signs("/", below) });
  for (const part of [upper, lower]) part.recast(Tag.Span);
}
