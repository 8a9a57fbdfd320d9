// Where two texts touch in the markup but not on the screen. Written as they stand, they would make one word, or
// worse, another number.

import { Attribute } from "../html/attributes.js";
import * as elementTable from "../html/elements.js";
import * as layout from "../html/layout.js";
import { type Element, names, type Signs } from "../html/nodes.js";
import { perName } from "../html/per-value.js";
import type { Tree } from "../html/tree.js";
import { peek, surroundings } from "./peek.js";
import { SCRIPT_LENGTH, scriptSigns } from "./scripts.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Field, Flag, Size } = layout;
const { TRAITS, Trait } = elementTable;
const WBR = elementTable.tagId("wbr");

/** Kinds of character. A word can start with those from `Currency` on. */
const Char = { Other: 0, Stop: 1, Currency: 2, Digit: 3, Capital: 4, Letter: 5 } as const;

function classify(character: string): number {
  if (/\p{Nd}/u.test(character)) return Char.Digit;
  if (/\p{Lu}/u.test(character)) return Char.Capital;
  if (/\p{L}/u.test(character)) return Char.Letter;
  if (/\p{Sc}/u.test(character)) return Char.Currency;
  return /[.,:;!?%)]/.test(character) ? Char.Stop : Char.Other;
}

const ASCII = Uint8Array.from({ length: 128 }, (_, code) => classify(String.fromCharCode(code)));

function kindAt(text: string, at: number): number {
  const code = text.charCodeAt(at);
  return code < 128 ? ASCII[code]! : classify(text.charAt(at));
}

/** These change how a text looks, and editors put their ends anywhere, even inside a number. */
const FORMATTING = names("b strong i em u mark font");
const CONTROLS = names("button label");
const STRUCK = names("s del strike");

const isBoxStyle = perName((style) =>
  /display\s*:\s*(?:block|flex|grid|table|list-item)|float\s*:\s*right|(?:margin|padding)-(?:left|right)\s*:\s*0*\.?[1-9]/i.test(
    style,
  ),
);
const isBoxClass = perName((classes) =>
  /(?:^|\s)(?:(?:d-)?(?:block|flex)|badge|pill|chip|(?:float|pull)-(?:right|end)|[mp][lrsex]-[1-9][\d.]*)(?:\s|$)/.test(
    classes,
  ),
);
const isRowStyle = perName((style) => /display\s*:\s*(?:inline-)?(?:flex|grid)/i.test(style));
const isRowClass = perName((classes) => /(?:^|\s)(?:d-)?(?:inline-)?(?:flex|grid)(?:\s|$)/.test(classes));

function isBox(element: Element): boolean {
  return CONTROLS.has(element.name) || !!isBoxStyle(element, Attribute.Style) || !!isBoxClass(element, Attribute.Class);
}

export const isStruck = (element: Element): boolean => STRUCK.has(element.name) || element.gloss?.isStruck === true;
const isScript = ({ name }: Element): boolean => name === "sup" || name === "sub";

const namesFigure = perName((classes) =>
  /(?:^|[\s_-])(?:count|total|qty|quantity|stock|price|votes?)s?(?:\s|$)/i.test(classes),
);

/** Whether an element says that it holds a number of its own, and no part of another. */
function isFigure(element: Element): boolean {
  return element.name === "small" || element.name === "time" || namesFigure(element, Attribute.Class) === true;
}

function isFormatting(element: Element): boolean {
  if (element.name !== "span") return FORMATTING.has(element.name);
  return element.has(Attribute.Style) || element.has(Attribute.Lang);
}

/** Whether an element has words of its own, so that its children stand in a sentence. */
function hasWords({ tree: { words }, at: parent, end }: Element): boolean {
  let left = 20;
  for (let at = parent + Size.ElementWords; at < end && left-- > 0; at = words[at + Field.End]!)
    if (words[at + Field.Tag] === 0 && words[at + Field.Size]! > 3) return true;
  return false;
}

/** The elements around one text that are not around the other, innermost first. */
function sideOf(parent: Element, other: number): Element[] {
  const side: Element[] = [];
  for (let at = parent; other < at.at || other >= at.end; at = at.parent!) side.push(at);
  return side;
}

/** Whether two elements that follow one another are two items, as far as the characters at their joint tell. */
function areItems(left: Element, right: Element, last: number, first: number): boolean {
  if (left.name === "a" && right.name === "a" && left.href !== right.href) return true;
  if (isFormatting(left) && isFormatting(right)) return false;
  // Counters and animations give each character an element.
  if (left.onlyText?.length === 1 && right.onlyText?.length === 1 && left.className === right.className) return false;
  if (last === Char.Digit && first <= Char.Digit) return left.className !== right.className || !hasWords(left.parent!);
  const isSeam = last === Char.Capital ? first <= Char.Digit : first !== Char.Letter;
  return isSeam && !hasWords(left.parent!);
}

/** Follows the texts of a line, and says what belongs between each two. */
export class Joints {
  /** The place of the latest text, or 0 if space has come since, and the place of its parent. */
  #text = 0;
  #parent = 0;

  reset(): void {
    this.#text = 0;
  }

  /** What must be written before the text at this place: mostly nothing, else a space or a hidden sign. */
  before(tree: Tree, at: number, parent: number): string {
    const { words, text } = tree;
    const flags = words[at + Field.Flags]!;
    const previous = this.#text;
    const previousParent = this.#parent;
    this.#text = flags & (Flag.SpaceAfter | Flag.InSource) ? 0 : at;
    this.#parent = parent;
    if (previous === 0 || flags & (Flag.SpaceBefore | Flag.InSource)) return "";
    const first = kindAt(text, words[at + Field.From]!);
    if (first < Char.Currency) return "";
    const last = kindAt(text, words[previous + Field.To]! - 1);
    if (last === Char.Other) return "";
    // Code is full of such joints, and most stand where a link to a name begins.
    const isInCode =
      TRAITS[words[previousParent + Field.Tag]!]! & Trait.Code && words[previousParent + Field.End]! > at;
    return isInCode && last !== Char.Digit ? "" : joint(tree, previous, previousParent, at, parent);
  }
}

function joint(tree: Tree, before: number, beforeParent: number, after: number, afterParent: number): string {
  const { words, text } = tree;
  const end = words[before + Field.To]!;
  const [last, first] = [kindAt(text, end - 1), kindAt(text, words[after + Field.From]!)];
  const left = sideOf(tree.elementAt(beforeParent), after);
  const right = sideOf(tree.elementAt(afterParent), before);
  const [outerLeft, outerRight] = [left.at(-1), right.at(-1)];
  const around = outerLeft?.parent ?? tree.elementAt(beforeParent);
  const sides = [...left, ...right];
  if (sides.some(isStruck) && (last !== Char.Letter || first !== Char.Letter || (outerLeft && outerRight))) return " ";
  if (first === Char.Digit) {
    // The two halves of 19.99 or 12:30, and a currency and its amount, belong together however they are styled.
    const goesOn =
      /^\d[.,:]$/.test(text.slice(Math.max(0, end - 2), end)) && /^\d+(?: ?\p{Sc})? ?$/u.test(tree.textAt(after));
    if (goesOn || (last === Char.Currency && !/\d\s?.$/.test(text.slice(Math.max(0, end - 3), end)))) return "";
  }
  if (last === Char.Digit && first === Char.Digit) {
    const hidden = text.slice(end, words[after + Field.From]);
    if (/^[.,/⁄:]$/.test(hidden)) return hidden;
    const decimal = outerRight && decimalSign(outerRight, text.slice(Math.max(0, end - 4), end));
    if (decimal) return decimal;
    const next = outerLeft?.end ?? before + Size.TextWords;
    const isInterrupted = next !== (outerRight?.at ?? after) && words[next + Field.Tag] !== WBR;
    if (isInterrupted || hidden !== "" || sides.some(isScript) || sides.some(isFigure)) return " ";
  }
  if (around.isCode || around.parent?.isCode) return "";
  if (sides.some(isBox) || left.some(({ name }) => name === "sup")) return " ";
  if (sides.length > 0 && (isRowStyle(around, Attribute.Style) || isRowClass(around, Attribute.Class)))
    return outerLeft?.onlyText?.length === 1 && outerRight?.onlyText?.length === 1 && last !== Char.Digit ? "" : " ";
  return outerLeft && outerRight && !sides.some(isScript) && areItems(outerLeft, outerRight, last, first) ? " " : "";
}

const PRICE = /^(?:\p{Sc} ?[\d., ]+|[\d., ]+(?:\p{Sc}|zł|Kč|kr\.?|lei|CHF|EUR|USD))$/u;

/** The sign that a price leaves out before its cents, if this element holds those. */
function decimalSign(element: Element, before: string): string | undefined {
  if (!/\d$/.test(before) || !/^\d\d$/.test(element.onlyText ?? "")) return undefined;
  const isSetOff =
    element.name === "sup" ||
    element.name === "small" ||
    element.attribute(Attribute.Style)?.includes("vertical-align");
  const isCents =
    /fraction|cents|decimal/i.test(element.className ?? "") ||
    (isSetOff && PRICE.test(peek(element.parent!, 15) ?? ""));
  return isCents ? (/\.\d{3}$/.test(before) ? "," : ".") : undefined;
}

function signsOfScript(script: Element): Signs | undefined {
  const text = peek(script, SCRIPT_LENGTH);
  if (text === undefined) return [" ", " "];
  if (script.parent!.gloss?.signs || script.child(({ gloss }) => gloss?.signs !== undefined)) return undefined;
  const [before, after] = surroundings(script);
  const isRaised = script.name === "sup";
  if (isRaised && /^\d\d$/.test(text) && decimalSign(script, before.replace(/[.,]$/, ""))) return undefined;
  const isNested = script.child(isScript) !== undefined;
  return scriptSigns({ isRaised, text, before, after, isNested, precedesLowered: script.nextKept?.name === "sub" });
}

/** The signs that say on one line what an element says by how it is set: 2^32, a_i, 1/2, a footnote's [3]. */
export function signsOf(element: Element): Signs | undefined {
  const { name, gloss } = element;
  return gloss?.signs ?? (isScript(element) ? signsOfScript(element) : name === "q" ? quotes(element) : undefined);
}

function quotes(quotation: Element): Signs | undefined {
  return /["“„«‘']$/.test(surroundings(quotation)[0]) ? undefined : ["“", "”"];
}
