import { Attribute } from "../html/attributes.js";
import { TRAITS, Trait, tagId } from "../html/elements.js";
import { perValue } from "../html/per-value.js";
import type { Element, Tree } from "../html/tree.js";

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

const hidesByClass = perValue((classes) => HIDING_CLASS.test(classes) && !SHOWING_CLASS.test(classes));

/** Whether an element is out of sight when the page opens, as far as the markup tells. */
function isHidden(element: Element): boolean {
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

/** Drops what is no text, and what a visitor does not see. */
export function dropUnseen(tree: Tree): void {
  for (const element of tree.having(SUSPECTS)) {
    // Pages hide their whole body until a script has run.
    if (element.name === "body" || element.name === "html") continue;
    if (element.isNotText || isHidden(element) || isPermalink(element)) element.dropped = true;
  }
}
