import { sizeOf } from "./characters.js";
import { type Element, HEADINGS, HOLDS, PREFORMATTED } from "./tree.js";

/** A block's first characters count for nothing as prose: labels, dates and buttons are about this long. */
const LABEL_SIZE = 25;

/** Whether the page's author marks this element as the main content. */
export function isMainLandmark({ name, attributes }: Element): boolean {
  return name === "main" || attributes.role === "main";
}

function ownBits(element: Element): number {
  const { name, attributes } = element;
  if (name === "a") return attributes.href === undefined ? 0 : HOLDS.link;
  if (name === "img") return HOLDS.image;
  if (name === "table") return HOLDS.table;
  if (name === "blockquote") return HOLDS.quote;
  if (HEADINGS.has(name)) return HOLDS.heading;
  if (PREFORMATTED.has(name)) return HOLDS.code;
  return isMainLandmark(element) || attributes.itemprop === "articleBody" ? HOLDS.landmark : 0;
}

/** How much of the text that stands directly in a block reads as a paragraph. */
export function ownProse(block: Element): number {
  if (!block.isBlock || HEADINGS.has(block.name) || block.looseLinked > 0.6 * block.loose) return 0;
  const plain = block.loose - block.looseLinked;
  // The cells of a table are short, but together they are content.
  return Math.max(plain - LABEL_SIZE, block.name === "td" ? plain / 2 : 0);
}

/** Fills in the sizes of an element and of all that is kept inside it. Call it again after dropping elements. */
export function measure(element: Element, insideLink = false): void {
  let holds = ownBits(element);
  const inLink = insideLink || holds === HOLDS.link;
  let size = 0;
  let linked = 0;
  let prose = 0;
  let loose = 0;
  let looseLinked = 0;
  for (const child of element.children) {
    if (typeof child === "string") {
      const textSize = sizeOf(child);
      size += textSize;
      loose += textSize;
    } else if (!child.dropped) {
      measure(child, inLink);
      size += child.size;
      linked += child.linked;
      prose += child.prose;
      holds |= child.holds;
      if (child.isBlock) continue;
      loose += child.loose;
      looseLinked += child.looseLinked;
    }
  }
  element.size = size;
  element.linked = inLink ? size : linked;
  element.loose = loose;
  element.looseLinked = inLink ? loose : looseLinked;
  element.prose = prose + ownProse(element);
  element.holds = holds;
}
