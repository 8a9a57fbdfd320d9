// Blocks of code that are more than a `pre`: editors and tables with an element for each line, and the numbers,
// badges and buttons around them.
import { Attribute } from "../../html/attributes.js";
import { Tag } from "../../html/elements.js";
import { perValue } from "../../html/per-value.js";
import { type Element, findAll, lineage, withTree } from "../../html/tree.js";
import { codeOf, GUTTER_SIZE, languageNamed, languageOn, namesGutter, namesLine, rawCodeOf } from "../code.js";
import { isCounting, partsOf, peek, seek } from "../peek.js";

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
const namesCopy = perValue((classes) => /copy(?!right)|clipboard/i.test(classes));

const isLine = (element: Element): boolean => element.isBlock && namesLine(element, Attribute.Class) === true;
const isGutter = (element: Element): boolean =>
  namesGutter(element, Attribute.Class) === true && /^[\d ]*$/.test(peek(element, GUTTER_SIZE) ?? "code");

/** Outside `pre` a tree has no indentation, so the element's source is read once more, inside one. */
function reread(element: Element, read: (copy: Element) => string): string {
  const source = Buffer.concat([Buffer.from("<listing>"), element.tree.sourceAt(element.at)]);
  return withTree(source, ({ root }) => read(root.firstKept!.firstKept ?? root));
}

function makeListing(element: Element, code: string): void {
  const language = languageOn(element);
  element.annotate({ code, language });
  element.recast(Tag.Pre);
  clearFrame(element);
}

function linesIn(listing: Element): Element[] {
  return findAll(listing, (part) => isGutter(part) || isLine(part)).filter((part) => !isGutter(part));
}

const lettersIn = (text: string): number => text.replace(/[\s\d]/g, "").length;

/** Makes one block of the listing that an element is a line of, if it is. `tried` spares the other lines the work. */
export function joinLines(line: Element, tried: Set<Element>): void {
  if (!line.isBlock) return;
  const around = lineage(line);
  const depth = around
    .slice(0, FRAME_DEPTH)
    .findIndex((at) => !isLine(at) && at.name !== "tr" && namesListing(at, Attribute.Class));
  const listing = around[depth];
  if (!listing || around.some((at) => tried.has(at) || (at !== line && at.isPreformatted))) return;
  if (around.slice(0, depth).some(isGutter)) return;
  tried.add(listing);
  const code = reread(listing, (copy) => {
    const lines = linesIn(copy).map((each) => rawCodeOf(each).replace(/^\n+|\s+$/g, ""));
    const joined = lines.join("\n");
    return lettersIn(joined) >= lettersIn(rawCodeOf(copy)) ? joined : "";
  });
  if (code.trim() !== "") makeListing(listing, code);
}

/** Makes a block of an element that only its style or its name sets as one, if it has several lines. */
export function readAsListing(element: Element): void {
  if (lineage(element).some((around) => around.isPreformatted)) return;
  const hasBreaks =
    /white-space\s*:\s*pre/.test(element.attribute(Attribute.Style) ?? "") ||
    !element.child(({ name }) => name === "br");
  const code = element.isCode ? rawCodeOf(element) : reread(element, rawCodeOf);
  // Where `br` ends the lines, a line feed beside it is only white space.
  const lines = hasBreaks ? code : code.replace(/\n\n/g, "\n");
  if (lines.trim().includes("\n")) makeListing(element, lines);
}

/** Whether an element beside a block of code is the column of its line numbers. */
function numbersLines(part: Element, pre: Element): boolean {
  const text = peek(part, GUTTER_SIZE, " ");
  if (part.at > pre.at || !isCounting(text)) return false;
  if (isGutter(part) || seek(part, isGutter, 6).length > 0) return true;
  const [numbers, lines] = [text!.split(" ").length, codeOf(pre).split("\n").length];
  // Two blocks that follow one another are a program and its output, unless they stand side by side.
  if (part.name !== "td" && (part.isPreformatted || numbers === 1)) return false;
  return Math.abs(numbers - lines) <= 1 && (numbers > 1 || seek(part, (inner) => inner.isPreformatted, 6).length > 0);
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
  if (
    isBadge ||
    part.name === "button" ||
    (!isWritten && COPY.test(text)) ||
    (namesCopy(part, Attribute.Class) && text.length < 20)
  )
    part.dropped = true;
  else if (!isWritten) for (const inner of part.kept) clearBar(inner, pre);
}

/** Drops what a highlighter has put around a block of code, from the inside out, until other content is met. */
export function clearFrame(pre: Element): void {
  let inner = pre;
  for (let depth = 0; depth < FRAME_DEPTH && inner.parent && !inner.gloss?.label; depth++) {
    const others = partsOf(inner.parent, FRAME_PARTS)?.filter((part) => part !== inner && !part.dropped);
    if (!others) return;
    for (const part of others) if (numbersLines(part, pre)) part.dropped = true;
    const bars = others.filter((part) => !part.dropped);
    if (
      bars.some(
        (bar) =>
          peek(bar, BADGE_SIZE) === undefined ||
          bar.isPreformatted ||
          seek(bar, (part) => part.isPreformatted, 20).length > 0,
      )
    )
      return;
    for (const bar of bars) clearBar(bar, pre);
    inner = inner.parent;
  }
}
