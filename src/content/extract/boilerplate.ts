import { type Element, HOLDS, isKept, linkShare, names } from "../html/tree.js";
import type { Hint } from "./hints.js";
import { ownProse } from "./measure.js";

const EXHIBITS = names("blockquote table pre");

/** Whether an element is a few words of a sentence, such as a name marked `author`. */
function isInSentence(element: Element): boolean {
  if (element.isBlock || element.size > 60) return false;
  let block = element;
  while (!block.isBlock && block.parent) block = block.parent;
  return block.loose - block.looseLinked > 2 * element.size + 25;
}

/** Whether an element holds a document's own paragraphs or headings, and not only further boxes. */
function hasFlow(parent: Element): boolean {
  if (parent.name === "body" || !parent.parent) return false;
  const isText = (element: Element): boolean => element.isHeading || ownProse(element) > 0;
  return isText(parent) || parent.kept.some((child) => isText(child));
}

/** The elements that the page's last text stands in. */
function pageEnd(root: Element): Set<Element> {
  const end = new Set<Element>();
  for (let at: Element | undefined = root; at; at = at.kept.findLast((child) => child.size > 0)) {
    end.add(at);
  }
  return end;
}

/** Whether an element only wraps a quotation, a table or code, as the box around an embedded post does. */
function isExhibit(element: Element): boolean {
  if (!(element.holds & (HOLDS.quote | HOLDS.table | HOLDS.code)) || element.name === "aside") return false;
  if (EXHIBITS.has(element.name)) return true;
  return element.kept.some((child) => child.size > 0.9 * element.size && isExhibit(child));
}

/** Around an article, everything that looks like boilerplate is boilerplate. */
export function dropArticleBoilerplate(hints: Map<Element, Hint>): void {
  for (const [element, hint] of hints) {
    if (hint === "caption") continue;
    element.dropped = hint === "chrome" || hint === "comments" || !(isInSentence(element) || isExhibit(element));
  }
}

/** On other pages names prove less: bylines and comments stay, and so do side notes in the flow of the text. */
export function dropPageBoilerplate(root: Element, hints: Map<Element, Hint>): void {
  const end = pageEnd(root);
  const flows = new Map<Element, boolean>();
  for (const [element, hint] of hints) {
    if (hint === "chrome") element.dropped = true;
    if (hint !== "margin" || isInSentence(element)) continue;
    const parent = element.parent!;
    if (!flows.has(parent)) flows.set(parent, hasFlow(parent));
    const isFooter = end.has(element) && element.name !== "aside";
    element.dropped = !flows.get(parent) || isFooter || linkShare(element) > 0.5;
  }
}

/** Drops the blocks of links that come before the headline: menus that nothing names as such. */
export function dropMenusAbove(headline: Element, top: Element): void {
  for (let inner = headline; inner !== top && inner.parent; inner = inner.parent) {
    const siblings = inner.parent.children;
    for (const sibling of siblings.slice(0, siblings.indexOf(inner))) {
      if (isKept(sibling) && linkShare(sibling) > 0.7) sibling.dropped = true;
    }
  }
}
