import { type Element, names } from "./tree.js";

const NOT_TEXT = names(
  "head title script style template svg canvas iframe object embed audio video map select datalist textarea " +
    "noembed annotation annotation-xml rp rt",
);
const FALLBACK = names("noscript noframes dialog");
const HIDING_STYLE = /display\s*:\s*none|visibility\s*:\s*hidden/i;
const HIDING_CLASS = /(?:^|\s)(?:hidden|hide|d-none|sr-only|visually-?hidden|screen-reader-text)(?:\s|$)/;
/** Utility classes such as `hidden md:block` hide an element on small screens only. */
const SHOWING_CLASS = /[:-](?:block|flex|grid|inline|table)(?:\s|$)/;

/** Whether an element holds code, drawings or choices rather than the page's text. */
export function isNotText(element: Element): boolean {
  return NOT_TEXT.has(element.name);
}

/** Whether an element is out of sight when the page opens, as far as the markup tells. */
export function isHidden({ name, attributes }: Element): boolean {
  if (FALLBACK.has(name)) return true;
  // A closed tab or fold is content that is one click away.
  if (attributes.role === "tabpanel" || attributes.hidden === "until-found") return false;
  const { style, class: classes } = attributes;
  return (
    attributes.hidden !== undefined ||
    (style !== undefined && HIDING_STYLE.test(style)) ||
    (classes !== undefined && HIDING_CLASS.test(classes) && !SHOWING_CLASS.test(classes))
  );
}

/** Whether an element is the sign beside a heading that links to it, which shows only under the pointer. */
export function isPermalink({ name, attributes, children }: Element): boolean {
  if (name !== "a" || children.length !== 1 || !attributes.href?.includes("#")) return false;
  const [sign] = children;
  return typeof sign === "string" && /^(?:[¶§#⚓]|🔗)$/u.test(sign.trim());
}
