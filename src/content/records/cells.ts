// Cuts what a page shows into cells: the pieces of text that a spreadsheet would keep apart.
import { oneLine } from "../extract/characters.js";
import { lineOf, plainText } from "../extract/text.js";
import { Attribute } from "../html/attributes.js";
import { type Element, isKept, type Node, names } from "../html/nodes.js";
import { perValue } from "../html/per-value.js";
import type { Locale } from "./currencies.js";
import { barePrice, type Price, pricesIn } from "./prices.js";

export interface Cell {
  text: string;
  /** The innermost element that holds all of it. */
  element: Element;
  /** Empty unless it is short enough to be about them. */
  prices: Price[];
}

/** A line with this much text of its own is a sentence, and its links and spans are words of it. */
const SENTENCE = 50;
const PRICE_LENGTH = 70;
/** What is further out says nothing about a cell, and a page may nest hundreds deep. */
export const MAX_STEPS = 30;
const EMPHASIS = names("b strong em i u mark sub sup abbr wbr code kbd");
const STRUCK = names("del s strike");

const isHighlight = perValue((classes) =>
  /highl|hilite|match|keyword|\b(?:hl|hit|term|query)|search-?(?:term|word)/i.test(classes),
);

/** It stresses words, such as those that a search has found, and is no field of its own. */
export function isEmphasis(element: Element): boolean {
  return !element.isBlock && (isHighlight(element, Attribute.Class) ?? EMPHASIS.has(element.name));
}

export function isStruck(element: Element): boolean {
  return STRUCK.has(element.name) || /line-through/.test(`${element.attribute(Attribute.Style)} ${element.className}`);
}

const readName = perValue((name) =>
  name
    .replace(/([a-z])([A-Z])/g, "$1-$2")
    .replaceAll("_", "-")
    .toLowerCase(),
);

/** What the markup calls an element, in lower case, with camelCase taken apart. */
export function namesOf(element: Element): string {
  const name = (attribute: number): string => readName(element, attribute) ?? "";
  return `${name(Attribute.ItemProp)} ${name(Attribute.Class)} ${name(Attribute.Id)}`;
}

/** An element and those around it that hold little else, the innermost first. */
export function wrappersOf(element: Element, slack: number): Element[] {
  const wrappers = [element];
  for (let at = element.parent; at && wrappers.length < 5 && at.size <= element.size + slack; at = at.parent)
    wrappers.push(at);
  return wrappers;
}

export function isNamedAsPrice(element: Element, slack = 40): boolean {
  return wrappersOf(element, slack).some((around) =>
    /price|preis|prix|prezzo|preci?o|prijs|\bcost\b/.test(namesOf(around)),
  );
}

/** Shops set the sign, the whole part and the cents in elements of their own, often without a decimal point. */
function joinedPrice(element: Element, before = ""): string | undefined {
  let text: string | undefined = before;
  for (const child of element.children) {
    if (text === undefined) break;
    if (typeof child !== "string") {
      if (isKept(child)) text = isStruck(child) || child.name === "br" ? undefined : joinedPrice(child, text);
      continue;
    }
    const part = child.trim();
    if (!/\d$/.test(text) || !/^\d/.test(part))
      text += /\p{L}$/u.test(text) && /^\p{L}/u.test(part) ? ` ${part}` : part;
    else if (!/^\d\d(?![\d.,%])/.test(part) || /[.,]\d\d$/.test(text)) text = undefined;
    else if (element.name === "sup" || isNamedAsPrice(element)) text += (text.includes(".") ? "," : ".") + part;
    else text = undefined;
  }
  return text;
}

function cellOf(text: string, element: Element, locale: Locale): Cell {
  if (text.length > PRICE_LENGTH || !/\p{Nd}/u.test(text)) return { text, element, prices: [] };
  const prices = pricesIn(text, locale);
  const bare = prices.length === 0 && barePrice(text, locale);
  const isPrice = bare && isNamedAsPrice(element, 3) && !/count\b|qty|percent/.test(namesOf(element));
  return { text, element, prices: isPrice ? [bare] : prices };
}

/** Whether a cell says nothing but its one price. */
export function isOnlyPrice({ text, prices: [price] }: Cell): boolean {
  return price !== undefined && !/[\p{L}\p{N}]/u.test(text.slice(0, price.start) + text.slice(price.end));
}

function priceCell(element: Element, locale: Locale): Cell | undefined {
  if (element.size > 20 || element.onlyText !== undefined) return undefined;
  // The innermost element tells best what kind of price it is.
  if (element.child(({ size }) => size === element.size)) return undefined;
  const cell = cellOf(oneLine(joinedPrice(element)), element, locale);
  return isOnlyPrice(cell) ? cell : undefined;
}

const isInline = (element: Element): boolean =>
  !element.isBlock && element.name !== "br" && element.loose === element.size;

/** The cells of some children of `parent`, in their order. */
export function cellsOf(nodes: readonly Node[], parent: Element, locale: Locale): Cell[] {
  const cells: Cell[] = [];

  function addElement(element: Element): void {
    if (element.size === 0) return;
    const price = priceCell(element, locale);
    if (price) cells.push(price);
    else if (element.isPreformatted) cells.push({ text: plainText([element]), element, prices: [] });
    else addNodes(element.children, element);
  }

  function addLine(line: Node[], owner: Element): void {
    const own = line.filter((node) => typeof node === "string").join("");
    const hasWords = /[\p{L}\p{N}]/u.test(own);
    const isName = hasWords && (owner.isHeading || owner.name === "a");
    const isPhrase = hasWords || line.every((node) => typeof node === "string" || isHighlight(node, Attribute.Class));
    let run = "";
    const flush = (): void => {
      const text = oneLine(run).replace(/^[|·•,;/] | [|·•/–—-]$/g, "");
      if (/[\p{L}\p{N}\p{Sc}★✓✔]/u.test(text)) cells.push(cellOf(text, owner, locale));
      run = "";
    };
    for (const node of line) {
      if (typeof node === "string") run += node;
      else if (
        (isPhrase && isEmphasis(node) && node.linked === (owner.linked === owner.size ? node.size : 0)) ||
        (isName && node.className === undefined && !isStruck(node)) ||
        (own.length >= SENTENCE && run.trim() !== "" && node.name !== "time")
      )
        run += node.onlyText ?? lineOf(node);
      else if (node.size > 0) {
        flush();
        addElement(node);
      }
    }
    flush();
  }

  function addNodes(children: readonly Node[], owner: Element): void {
    let line: Node[] = [];
    for (const node of children) {
      if (typeof node === "string") line.push(node);
      else if (node.dropped) continue;
      else if (isInline(node)) line.push(node);
      else if (node.name === "br" && owner.isHeading) line.push(" ");
      else {
        addLine(line, owner);
        line = [];
        addElement(node);
      }
    }
    addLine(line, owner);
  }

  addNodes(nodes, parent);
  return withSignsJoined(cells, locale);
}

/** An amount and its currency may be in two elements that have no wrapper to themselves. */
function withSignsJoined(cells: readonly Cell[], locale: Locale): Cell[] {
  const joined: Cell[] = [];
  for (const cell of cells) {
    const last = joined.at(-1);
    const [number, sign] = last && /^\d/.test(cell.text) ? [cell, last] : [last, cell];
    const isPair =
      last &&
      number &&
      /^\D{1,4}$/.test(sign.text) &&
      /^[\d., ]+$/.test(number.text) &&
      number.element.parent?.contains(sign.element) &&
      number.element.name !== "td";
    const both = isPair && cellOf(`${last.text} ${cell.text}`, number.element, locale);
    if (both && isOnlyPrice(both)) joined[joined.length - 1] = both;
    else joined.push(cell);
  }
  return joined;
}

/** The nearest of an element and those around it, within `outer` if that is given, that passes the test. */
export function closest(element: Element, test: (around: Element) => boolean, outer?: Element): Element | undefined {
  let at: Element | undefined = element;
  for (let steps = 0; at && at !== outer && steps < MAX_STEPS; at = at.parent, steps++) if (test(at)) return at;
  return undefined;
}

export const isBold = ({ name }: Element): boolean => name === "b" || name === "strong";

export const isLink = (element: Element): boolean => element.name === "a" && element.href !== undefined;
