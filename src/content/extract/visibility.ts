import { Attribute } from "../html/attributes.js";
import { TRAITS, Trait, tagId } from "../html/elements.js";
import { perValue } from "../html/per-value.js";
import { Field } from "../html/layout.js";
import { type Element, linkShare, type Tree } from "../html/tree.js";
import { measure } from "./measure.js";
import { lineOf } from "./text.js";

const NOT_TEXT = [...TRAITS.keys()].filter((tag) => TRAITS[tag]! & Trait.NotText);
/** Only these can be out of sight. */
const SUSPECTS = {
  tags: [...NOT_TEXT, ...["noscript", "noframes", "dialog", "a"].map(tagId)],
  attributes: [Attribute.Hidden, Attribute.Style, Attribute.Class],
};
const HIDING_STYLE = /display\s*:\s*none|visibility\s*:\s*hidden/i;
const HIDING_CLASS = /(?:^|\s)(?:hidden|hide|d-none|sr-only|visually-?hidden|screen-reader-text)(?:\s|$)/;
/** Utility classes such as `hidden md:block` hide an element on small screens only. */
const SHOWING_CLASS = /[:-](?:block|flex|grid|inline|table)(?:\s|$)/;

const FOR_SCREEN_READERS = /sr-only|visually|screen-reader/;
const SHOW_MORE = /^(?:show|read|see|view) (?:more|all|full)/i;

const hidesByClass = perValue((classes) => HIDING_CLASS.test(classes) && !SHOWING_CLASS.test(classes));

/** Whether an element is out of sight when the page opens, as far as the markup tells. */
export function isHidden(element: Element): boolean {
  if (element.name === "noscript" || element.name === "noframes" || element.name === "dialog") return true;
  const hidden = element.attribute(Attribute.Hidden);
  // A closed tab or fold is content that is one click away.
  if (element.role === "tabpanel" || hidden === "until-found") return false;
  const style = element.attribute(Attribute.Style);
  return (
    hidden !== undefined ||
    (style !== undefined && HIDING_STYLE.test(style)) ||
    hidesByClass(element, Attribute.Class) === true
  );
}

/** Whether an element is the sign beside a heading that links to it, which shows only under the pointer. */
function isPermalink(element: Element): boolean {
  if (element.name !== "a") return false;
  const sign = element.onlyText;
  return sign !== undefined && /^\s*(?:[¶§#⚓]|🔗)\s*$/u.test(sign) && element.href?.includes("#") === true;
}

const FOLD_NAME = /accordion|collaps|expand|toggle|tab[-_]*(?:pane|content)|answer|faq|more|spoiler|truncat/i;
/** A server that streams a page sends its late parts under such ids, for a script to move into place. */
const STREAMED_ID = /S:[\da-f]+$/;
/** A hidden block with this much prose, and several times that of all that shows, is the page. */
const HIDDEN_PAGE = { prose: 400, times: 3 };

const isToggle = ({ attributes }: Element): boolean => "aria-expanded" in attributes || "aria-controls" in attributes;

/** The elements that come right before and after one, whatever has been dropped. */
function neighboursOf(element: Element): Element[] {
  const { tree, at, end, parent } = element;
  const { words } = tree;
  const neighbours: Element[] = [];
  // Going back, a node's length is unknown, so the search starts from the element that precedes it.
  let before = tree.elementBefore(at);
  while (before !== parent && before.parent !== parent) before = before.parent!;
  if (before !== parent) neighbours.push(before);
  let after = end;
  while (after < parent!.end && words[after + Field.Tag] === 0) after = words[after + Field.End]!;
  if (after < parent!.end) neighbours.push(tree.elementAt(after));
  return neighbours;
}

/** Whether a hidden element is text that is one click away: an answer in an accordion, or the rest of a long text. */
function isFold(element: Element): boolean {
  if (element.name === "noscript" || element.name === "dialog" || element.role?.includes("dialog")) return false;
  if (element.size === 0 || linkShare(element) > 0.5 || FOR_SCREEN_READERS.test(element.className ?? "")) return false;
  if (element.role === "region" || FOLD_NAME.test(`${element.className} ${element.attribute(Attribute.Id)}`)) return true;
  const opens = (other: Element | undefined): boolean => other !== undefined && isToggle(other);
  return neighboursOf(element).some(
    (other) => opens(other) || opens(other.firstKept) || (other.size < 30 && SHOW_MORE.test(lineOf(other))),
  );
}

/**
 * Drops what is no text and what a visitor cannot get to see, and measures the tree. Returns the elements that stay
 * though they are hidden at first.
 */
export function dropUnseen(tree: Tree): Set<Element> {
  const hidden: Element[] = [];
  for (const element of tree.having(SUSPECTS)) {
    // Pages hide their whole body until a script has run.
    if (element.name === "body" || element.name === "html") continue;
    if (element.isNotText || isPermalink(element)) element.dropped = true;
    else if (isHidden(element)) {
      element.dropped = true;
      hidden.push(element);
    }
  }
  const revealed = new Set<Element>();
  const reveal = (element: Element): void => {
    element.dropped = false;
    revealed.add(element);
  };
  for (const element of hidden.reverse()) {
    measure(element);
    if (STREAMED_ID.test(element.attribute(Attribute.Id) ?? "")) element.dropped = false;
    else if (isFold(element)) reveal(element);
  }
  measure(tree.root);
  const { prose, size } = tree.root;
  for (const element of hidden) {
    const least = element.name === "noscript" ? prose : Math.max(HIDDEN_PAGE.times * prose, size / 2);
    if (element.dropped && element.prose > Math.max(least, HIDDEN_PAGE.prose)) element.dropped = false;
  }
  measure(tree.root);
  return revealed;
}
