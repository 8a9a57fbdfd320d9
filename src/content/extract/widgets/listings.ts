// Blocks of code that are more than a `pre`: editors and tables with an element for each line, and the numbers,
// badges and buttons around them.

import { Attribute } from "../../html/attributes.js";
import { Tag } from "../../html/elements.js";
import { type Element, findAll } from "../../html/nodes.js";
import { perValue } from "../../html/per-value.js";
import { withTree } from "../../html/tree.js";
import { collapseSpace } from "../characters.js";
import { codeOf, isGutter, languageNamed, languageOn, namesLine, rawCodeOf } from "../code.js";
import { isCounting, numbersIn, partsOf, peek, seek } from "../peek.js";

/** A frame has at most so many levels, and so many parts on each. */
const FRAME_DEPTH = 6;
const FRAME_PARTS = 6;
const BADGE_SIZE = 60;
const COPY = /^(?:copy(?: code| to clipboard)?|copied!?|select all|view raw)$/i;

const namesListing = perValue((classes) =>
  /(?:^|[\s_-])(?:code|highlight|fragment|syntax)|(?:^|\s)(?:cm-content|view-lines|ace_text-layer)/i.test(classes),
);
const namesBadge = perValue((classes) =>
  /(?:^|[\s_-])lang(?:uage)?(?:$|\s|[-_]?(?:name|label|badge|tag))/i.test(classes),
);
const namesCopy = perValue((classes) => /copy[-_]?(?:btn|button|code|icon)|code[-_]?copy|clipboard/i.test(classes));

const isPre = (element: Element): boolean => element.isPreformatted;
const isLine = (element: Element): boolean => element.isBlock && namesLine(element, Attribute.Class) === true;

/** Outside `pre` a tree has no indentation, so the element's source is read once more, inside one. */
function reread(element: Element, read: (copy: Element) => string): string {
  const source = Buffer.concat([Buffer.from("<listing>"), element.tree.sourceAt(element.at)]);
  return withTree(source, ({ root }) => read(root.firstKept!.firstKept ?? root));
}

function linesIn(listing: Element): Element[] {
  return findAll(listing, (part) => isGutter(part) || isLine(part)).filter((part) => !isGutter(part));
}

/** The code of a listing with an element for each line, or nothing if it has other text too. */
function joinedLines(listing: Element): string {
  const code = linesIn(listing)
    .map((line) => rawCodeOf(line).replace(/^\n+/, "").trimEnd())
    .join("\n");
  const rest = collapseSpace(rawCodeOf(listing, isLine)).trim();
  return (rest === "" || (isCounting(rest) && (rest === "1" || rest.includes(" ")))) && code.trim() !== "" ? code : "";
}

/** Whether an element is set as code, and is all that its line holds. */
function standsAsCode(element: Element): boolean {
  if (!element.isCode) return element.name === "div" && /monospace/.test(element.attribute(Attribute.Style) ?? "");
  const parent = element.parent!;
  const parts = parent.isBlock && parent.name !== "td" ? partsOf(parent, 50) : undefined;
  return parts?.every((part) => part === element || part.isBlock || part.name === "button") ?? false;
}

/** Takes a page's elements in document order. */
export class Listings {
  readonly #blocks: Element[] = [];
  /** The place after the latest block, or the latest try at one. Nothing is read twice. */
  #end = 0;

  readPre(pre: Element): void {
    if (pre.at < this.#end) return;
    this.#end = pre.end;
    this.#blocks.push(pre);
  }

  /** Makes one block of the listing that an element is a line of, if it is. */
  readLine(line: Element): void {
    if (!line.isBlock) return;
    const named: Element[] = [];
    for (let at = line, left = FRAME_DEPTH; at.parent && at.at >= this.#end && left > 0; at = at.parent, left--) {
      if (isGutter(at) && at !== line) return;
      if (!isLine(at) && at.name !== "tr" && namesListing(at, Attribute.Class)) named.push(at);
    }
    // The wrapper of a single line may have such a name too.
    const whole = named.find((listing) => seek(listing, isLine, 60).length > 1);
    for (const listing of new Set([whole, named[0]])) {
      if (listing && this.#make(listing, reread(listing, joinedLines))) return;
    }
  }

  /** Makes a block of an element that only its style or its name sets as one, if it has several lines. */
  readStyled(element: Element): void {
    if (element.at < this.#end || element.dropped || !standsAsCode(element)) return;
    let code = element.isCode ? rawCodeOf(element) : reread(element, rawCodeOf);
    // Where `br` ends the lines, a line feed beside it is only white space.
    if (element.child(({ name }) => name === "br")) code = code.replaceAll("\n\n", "\n");
    this.#make(element, code.trim().includes("\n") ? code : "");
  }

  /** Call it last: a tab's name is no badge. */
  clearFrames(): void {
    for (const pre of this.#blocks) clearFrame(pre);
  }

  #make(element: Element, code: string): boolean {
    this.#end = Math.max(this.#end, element.end);
    if (code === "") return false;
    const { dropped } = element;
    element.annotate({ code, language: languageOn(element) });
    element.recast(Tag.Pre);
    element.dropped = dropped;
    this.#blocks.push(element);
    return true;
  }
}

/** Whether an element beside a block of code is the column of its line numbers. */
function numbersLines(part: Element, pre: Element): boolean {
  const text = numbersIn(part);
  if (!isCounting(text)) return false;
  if (isGutter(part) || seek(part, isGutter, 6).length > 0) return true;
  if (part.at > pre.at) return false;
  const [numbers, lines] = [text!.split(" ").length, codeOf(pre).split("\n").length];
  // Two blocks that follow one another are a program and its output, unless they stand side by side.
  if (part.name !== "td" && (part.isPreformatted || numbers === 1)) return false;
  return Math.abs(numbers - lines) <= 1 && (numbers > 1 || seek(part, isPre, 6).length > 0);
}

/** Drops the buttons and the language's name from a small part of a frame. A title stays. */
function clearBar(part: Element, pre: Element): void {
  const text = peek(part, BADGE_SIZE) ?? "";
  const isWritten = part.isHeading || /^(?:p|dt|li|td|th|summary|code)$/.test(part.name);
  const isBadge = namesBadge(part, Attribute.Class)
    ? /^[\w+#-]+$/.test(text)
    : !isWritten && languageNamed(text) !== undefined && !part.firstKept;
  if (isBadge && part.at < pre.end)
    pre.annotate({ language: pre.gloss?.language ?? (languageNamed(text) || undefined) });
  const isButton = part.name === "button" && part.attributes["aria-expanded"] === undefined;
  const copies = (!isWritten && COPY.test(text)) || (namesCopy(part, Attribute.Class) && text.length < 20);
  if (isBadge || isButton || copies) part.dropped = true;
  else if (!isWritten) for (const inner of part.kept) clearBar(inner, pre);
}

function isBar(part: Element): boolean {
  return peek(part, BADGE_SIZE) !== undefined && !isPre(part) && seek(part, isPre, 20).length === 0;
}

/** Drops what a highlighter has put around a block of code, from the inside out, until other content is met. */
function clearFrame(pre: Element): void {
  let inner = pre;
  for (let depth = 0; depth < FRAME_DEPTH && inner.parent && !inner.gloss?.label; depth++) {
    const others = partsOf(inner.parent, FRAME_PARTS)?.filter((part) => part !== inner && !part.dropped);
    if (!others) return;
    for (const part of others) if (numbersLines(part, pre)) part.dropped = true;
    const bars = others.filter((part) => !part.dropped);
    if (!bars.every(isBar)) return;
    for (const bar of bars) clearBar(bar, pre);
    inner = inner.parent;
  }
}
