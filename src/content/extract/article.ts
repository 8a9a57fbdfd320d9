import { type Element, findAll, HOLDS, isKept, linkShare, names, walk } from "../html/tree.js";
import type { Hint } from "./hints.js";
import { measure } from "./measure.js";

/** What an author sets among the paragraphs on purpose, whatever it holds. */
const STRUCTURES = names("table pre blockquote dl");

/** Links to other stories that stand between the paragraphs. A line that links to another site cites a source. */
function isPromotion(element: Element, isOwnLink: (link: Element) => boolean): boolean {
  if (!element.isBlock || element.name === "li" || element.prose > 0 || linkShare(element) <= 0.7) return false;
  return element.name === "div" || findAll(element, ({ name }) => name === "a").every(isOwnLink);
}

/** A run of links with no words between them, tucked into a sentence: a card that opens under the pointer. */
function isHoverCard(element: Element): boolean {
  if (element.name !== "span" || element.linked < element.size) return false;
  return element.kept.filter((child) => child.name === "a" && child.size > 0).length > 2;
}

/** A few words in a box of their own, such as the label of an advertisement's slot. */
function isStrayLabel(element: Element): boolean {
  return (
    element.name === "div" && element.size < 25 && element.holds === 0 && findAll(element, isParagraph).length === 0
  );
}

function isParagraph({ name }: Element): boolean {
  return name === "p" || name === "li";
}

/** Drops the headings at the very end, whose sections have been taken out. */
function dropEmptySections(parent: Element): void {
  for (const child of parent.children.toReversed()) {
    if (typeof child === "string") {
      if (child.trim() !== "") return;
    } else if (isKept(child) && (child.size > 0 || child.holds & HOLDS.image)) {
      if (child.isHeading) child.dropped = true;
      else {
        dropEmptySections(child);
        return;
      }
    }
  }
}

/** Takes out of an article's measured body what interrupts it, and sets pictures and their captions apart. */
export function tidyArticle(body: Element, hints: Map<Element, Hint>, isOwnLink: (link: Element) => boolean): void {
  for (const card of findAll(body, isHoverCard)) card.dropped = true;
  measure(body);
  const inParagraphs = findAll(body, isParagraph).reduce((size, paragraph) => size + paragraph.size, 0);
  const usesParagraphs = inParagraphs > 0.7 * body.size;
  // Manuals call themselves articles too, and their lists of links are worth keeping.
  const isManual = (body.holds & HOLDS.code) !== 0;
  walk(body, (element) => {
    if (element.size > body.size / 2) return true;
    if (STRUCTURES.has(element.name)) return false;
    const isFigure = element.name === "figure" && element.holds & HOLDS.image && !(element.holds & HOLDS.table);
    if (isFigure || hints.get(element) === "caption") element.apart = true;
    else if (!isManual && element.size > 0) {
      element.dropped = isPromotion(element, isOwnLink) || (usesParagraphs && isStrayLabel(element));
    }
    return !element.dropped && !element.apart;
  });
  measure(body);
  dropEmptySections(body);
}
