import * as attributeTable from "../html/attributes.js";
import * as elementTable from "../html/elements.js";
import * as layout from "../html/layout.js";
import { type Element, HOLDS, lineage } from "../html/nodes.js";
import type { Tree } from "../html/tree.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Field, Flag, Size } = layout;
const { Tag, TRAITS, Trait, tagId } = elementTable;
const { Attribute } = attributeTable;

/** A block's first characters count for nothing as prose: labels, dates and buttons are about this long. */
const LABEL_SIZE = 25;

const HOLDS_BY_TAG = Uint8Array.from(TRAITS, (traits) =>
  traits & Trait.Heading ? HOLDS.heading : traits & Trait.Preformatted ? HOLDS.code : 0,
);
HOLDS_BY_TAG[Tag.Img] = HOLDS.image;
HOLDS_BY_TAG[Tag.Table] = HOLDS.table;
HOLDS_BY_TAG[Tag.Main] = HOLDS.landmark;
HOLDS_BY_TAG[tagId("blockquote")] = HOLDS.quote;

/** Whether the page's author marks this element as the main content. */
export function isMainLandmark(element: Element): boolean {
  return element.name === "main" || element.role === "main";
}

function ownBits(tree: Tree, at: number, tag: number): number {
  if (tag === Tag.A) return tree.hasAt(at, Attribute.Href) ? HOLDS.link : 0;
  const isMarked =
    tree.attributeAt(at, Attribute.Role) === "main" || tree.attributeAt(at, Attribute.ItemProp) === "articleBody";
  return HOLDS_BY_TAG[tag]! | (isMarked ? HOLDS.landmark : 0);
}

function doubledProse(tag: number, loose: number, looseLinked: number): number {
  if ((TRAITS[tag]! & (Trait.Block | Trait.Heading)) !== Trait.Block || looseLinked > 0.6 * loose) return 0;
  const plain = loose - looseLinked;
  // The cells of a table are short, but together they are content.
  return Math.max(2 * (plain - LABEL_SIZE), tag === Tag.Td ? plain : 0);
}

/** How much of the text that stands directly in a block reads as a paragraph. */
export function ownProse({ tag, loose, looseLinked }: Element): number {
  return doubledProse(tag, loose, looseLinked) / 2;
}

/**
 * Fills in the sums of an element and of all that is kept inside it. Call it again after dropping elements: it then
 * goes only where something has changed.
 */
export function measure(element: Element): void {
  const isInLink = lineage(element).some((around) => around.name === "a" && around.href !== undefined);
  sum(element.tree, element.at, isInLink);
}

function sum(tree: Tree, at: number, isInLink: boolean): void {
  const { words } = tree;
  if (words[at + Field.Flags]! & Flag.Sealed) return;
  const tag = words[at + Field.Tag]!;
  let holds = ownBits(tree, at, tag);
  const inLink = isInLink || holds === HOLDS.link;
  let size = 0;
  let linked = 0;
  let prose = 0;
  let loose = 0;
  let looseLinked = 0;
  for (
    let child = at + Size.ElementWords, end = words[at + Field.End]!;
    child < end;
    child = words[child + Field.End]!
  ) {
    const childTag = words[child + Field.Tag]!;
    const flags = words[child + Field.Flags]!;
    if (childTag === 0) {
      size += words[child + Field.Size]!;
      loose += words[child + Field.Size]!;
    } else if (!(flags & Flag.Dropped)) {
      if (flags & Flag.Stale) sum(tree, child, inLink);
      size += words[child + Field.Size]!;
      linked += words[child + Field.Linked]!;
      prose += words[child + Field.Prose]!;
      holds |= words[child + Field.Holds]!;
      if (TRAITS[childTag]! & Trait.Block) continue;
      loose += words[child + Field.Loose]!;
      looseLinked += words[child + Field.LooseLinked]!;
    }
  }
  if (inLink) looseLinked = loose;
  words[at + Field.Size] = size;
  words[at + Field.Linked] = inLink ? size : linked;
  words[at + Field.Loose] = loose;
  words[at + Field.LooseLinked] = looseLinked;
  words[at + Field.Prose] = prose + doubledProse(tag, loose, looseLinked);
  words[at + Field.Holds] = holds;
  words[at + Field.Flags]! &= ~Flag.Stale;
}
