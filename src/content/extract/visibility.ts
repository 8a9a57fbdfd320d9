import * as attributeTable from "../html/attributes.js";
import * as elementTable from "../html/elements.js";
import { type Element, linkShare } from "../html/nodes.js";
import { perName } from "../html/per-value.js";
import type { Tree } from "../html/tree.js";
import { measure } from "./measure.js";
import { elementBefore, peek, seek } from "./peek.js";
import { readWidgets } from "./widgets/widgets.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Attribute } = attributeTable;
const { TRAITS, Trait, tagId } = elementTable;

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

const hidesByClass = perName((classes) => HIDING_CLASS.test(classes) && !SHOWING_CLASS.test(classes));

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

export function isStreamed(element: Element): boolean {
  return element.has(Attribute.Hidden) && STREAMED_ID.test(element.attribute(Attribute.Id) ?? "");
}

function isToggle(element: Element | undefined): boolean {
  return element !== undefined && ("aria-expanded" in element.attributes || "aria-controls" in element.attributes);
}

/** Whether a hidden element is text that is one click away: an answer in an accordion, or the rest of a long text. */
function isFold(element: Element): boolean {
  const { name, role, className = "" } = element;
  if (name === "noscript" || name === "dialog" || role?.includes("dialog")) return false;
  if (element.size === 0 || linkShare(element) > 0.5 || FOR_SCREEN_READERS.test(className)) return false;
  if (role === "region" || FOLD_NAME.test(`${className} ${element.attribute(Attribute.Id)}`)) return true;
  const before = elementBefore(element);
  if (isToggle(before) || isToggle(before?.firstKept)) return true;
  // Searching on for a kept neighbour would be slow among thousands of hidden ones.
  const [after] = seek(element.parent!, () => true, 2, element.end);
  return [before, after].some((other) => other && !other.dropped && SHOW_MORE.test(peek(other, 30) ?? ""));
}

/** Drops what is no text, and what a visitor does not see when the page opens. Returns the latter. */
export function dropUnseen(tree: Tree): Element[] {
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
  return hidden;
}

/** Leaves in a tree what a visitor can get to read, and measures it. Returns the folds, which are closed at first. */
export function keepReadable(tree: Tree): Set<Element> {
  const hidden = dropUnseen(tree).reverse();
  readWidgets(tree);
  const folds = new Set<Element>();
  for (const element of hidden) {
    if (!element.dropped) continue;
    measure(element);
    if (isFold(element)) folds.add(element);
    if (folds.has(element) || isStreamed(element)) element.dropped = false;
  }
  measure(tree.root);
  const { prose, size } = tree.root;
  for (const element of hidden) {
    const least = element.name === "noscript" ? prose : Math.max(HIDDEN_PAGE.times * prose, size / 2);
    if (element.prose > Math.max(least, HIDDEN_PAGE.prose) && element.name !== "dialog") element.dropped = false;
  }
  measure(tree.root);
  return folds;
}
