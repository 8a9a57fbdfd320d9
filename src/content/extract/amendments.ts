// What a reader wants of each kind of page, where the model's labels are careless or at odds with one another.

import type { PageKind } from "../../model/document.js";
import { Tag } from "../html/elements.js";
import { type Element, findAll, HOLDS, linkShare, names } from "../html/nodes.js";
import { BOILERPLATE, Hint } from "./hints.js";
import { isPrice } from "./model/words.js";
import { type Box, Mark, type Outline } from "./outline.js";
import { lineOf } from "./text.js";

/** What has been decided about a page so far. */
export interface Verdict {
  outline: Outline;
  kind: PageKind;
  /** The kind is beyond reasonable doubt. */
  isSure: boolean;
  /** For each box, whether its names or those of a box around it speak against it. */
  suspects: Uint8Array;
  /** For each block, whether it is content. */
  kept: Uint8Array;
  /** As in `Declarations`. */
  summary: string;
  isOwnLink: (link: Element) => boolean;
}

/** A text needs this much of its own before what others wrote under it is dropped unread. */
const OWN_SIZE = 500;
/** A name, a date or a price has less text than this. */
const LABEL_SIZE = 40;
const CAPTION_SIZE = 600;
const CARD_SIZE = 1500;
/** A product's price is at most this many blocks after its name. */
const PRICE_REACH = 50;
const LABELS = names("summary dt caption legend label button");

/** Keeps the blocks of a box that nothing inside it speaks against. */
function keepBox({ outline, kept }: Verdict, box: Box): void {
  for (let index = box.first; index < box.end; index++) {
    if (!(outline.blocks[index]!.marks & ~box.marks & BOILERPLATE)) kept[index] = 1;
  }
}

function isNamedByline(box: Box | undefined): boolean {
  if (!box || box.element.size >= LABEL_SIZE) return false;
  return (box.hints & Hint.Byline) !== 0 || box.names.some(({ hints }) => hints & Hint.Byline);
}

const isByline = (block: Box): boolean => isNamedByline(block) || isNamedByline(block.parent);

/** Drops what readers wrote under an article. */
function dropComments({ outline: { boxes, blocks, headline }, kept, isSure }: Verdict): void {
  const ownSize = blocks.reduce(
    (size, { marks, own }, index) => size + (kept[index] && !(marks & Hint.Comments) ? own : 0),
    0,
  );
  if (!isSure || ownSize < OWN_SIZE) return;
  for (const box of boxes)
    if (box.hints & Hint.Comments && box.first > (headline?.first ?? 0)) kept.fill(0, box.first, box.end);
}

/** Code, tables, quotations and formulas between the paragraphs were put there by the author, whatever box they stand in. */
function keepExhibits(verdict: Verdict): void {
  const { boxes, core } = verdict.outline;
  const first = Math.max(core.first, verdict.kept.indexOf(1));
  for (const box of boxes) {
    const isExhibit = box.hasFormula || (box.marks & Mark.Exhibit && !(box.parent!.marks & Mark.Exhibit));
    if (!isExhibit || box.first < first || box.end > core.end) continue;
    const isForeign = box.marks & ~core.marks & (Mark.Aside | Hint.Chrome | Hint.Comments);
    if (!isForeign && linkShare(box.element) <= 0.7) keepBox(verdict, box);
  }
}

const isLink = ({ tag }: Element): boolean => tag === Tag.A;

/** Drops the links to other stories between an article's paragraphs. A line that links to another site cites a source. */
function dropPromotions({ outline: { blocks, boxes }, kept, isOwnLink, isSure }: Verdict): void {
  // Manuals call themselves articles too, and their links are worth keeping.
  if (!isSure || boxes[0]!.element.holds & HOLDS.code) return;
  for (const [index, { own, ownLinked, marks, element }] of blocks.entries()) {
    if (
      !kept[index] ||
      ownLinked <= 0.7 * own ||
      own - ownLinked > 25 ||
      marks & (Mark.Item | Mark.Exhibit | Mark.Heading)
    )
      continue;
    if (findAll(element, isLink).every(isOwnLink)) kept[index] = 0;
  }
}

/** The runs of like boxes that each link somewhere, with a picture or a heading. */
function findCards({ boxes }: Outline): Box[][] {
  const runs = new Map<string, Box[]>();
  for (const box of boxes) {
    const { element, parent, names, marks } = box;
    const isCard = (element.holds & HOLDS.link || marks & Mark.Link) && element.holds & (HOLDS.image | HOLDS.heading);
    if (!parent || !isCard || box.end - box.first < 2 || element.size > CARD_SIZE) continue;
    const key = `${parent.index} ${element.tag} ${names[0]?.words[0]}`;
    const run = runs.get(key);
    if (run) run.push(box);
    else runs.set(key, [box]);
  }
  return [...runs.values()];
}

/** The items of a listing are its content, however much prose stands beside them. */
function keepItems(verdict: Verdict): void {
  const runs = findCards(verdict.outline)
    .map((run) =>
      run.filter(({ index, marks }) => !verdict.suspects[index] && !(marks & (Hint.Comments | Mark.Folded))),
    )
    .filter((run) => run.length >= 6);
  const [longest = []] = runs.sort((a, b) => b.length - a.length);
  for (const item of longest) keepBox(verdict, item);
}

/** An article's author and date are in its metadata. */
function dropBylines({ outline: { blocks }, kept }: Verdict): void {
  for (const [index, block] of blocks.entries()) if (isByline(block) && !(block.marks & Mark.Exhibit)) kept[index] = 0;
}

/** The blocks that the page's summary of itself quotes. */
function findDescription({ blocks }: Outline, summary: string): Box[] {
  const declared = summary.replace(/<[^<>]*>|\s/g, "");
  const isQuoted = ({ element }: Box): boolean =>
    declared.includes(lineOf(element).replaceAll(" ", "").slice(0, LABEL_SIZE));
  return blocks.filter((block) => block.own >= LABEL_SIZE && block.own === block.element.size && isQuoted(block));
}

/** What stands after a product's name and is not about it, or not by its seller. Cards with prices are other products. */
export function findReviewsAndOffers(outline: Outline, summary: string, isSure: boolean): Box[] {
  const { boxes, blocks, headline } = outline;
  const isOffer = ({ first, end }: Box): boolean => blocks.slice(first, end).some(isPrice);
  // If the page should be a listing after all, they are its content.
  const offers = (isSure ? findCards(outline) : []).map((run) => run.filter(isOffer)).filter((run) => run.length > 2);
  const reviews = boxes.filter(({ hints, element }) => hints & (Hint.Reviews | Hint.Comments) && element.prose > 0);
  const [description] = findDescription(outline, summary);
  return [...offers.flat(), ...reviews].filter(
    (box) => box.first > (headline?.first ?? 0) && !(description && box.contains(description)),
  );
}

function keepPrice({ outline: { blocks, headline }, kept, suspects }: Verdict): void {
  const start = headline?.end ?? 0;
  const price = blocks.slice(start, start + PRICE_REACH).findIndex((block) => !suspects[block.index] && isPrice(block));
  if (price >= 0) kept[start + price] = 1;
}

/** A thread has all of its posts, however short: whatever stands in a box like those that most of its text is in. */
function keepPosts(verdict: Verdict): void {
  const { boxes, blocks } = verdict.outline;
  const groups = new Map<object, { members: Box[]; kept: number; size: number }>();
  for (const box of boxes) {
    const [name] = box.names;
    if (!name || box.element.linked === box.element.size) continue;
    const group = groups.get(name) ?? groups.set(name, { members: [], kept: 0, size: 0 }).get(name)!;
    group.members.push(box);
    group.size += box.element.size;
    for (let index = box.first; index < box.end; index++) group.kept += verdict.kept[index]! * blocks[index]!.own;
  }
  const all = blocks.reduce((size, { own }, index) => size + verdict.kept[index]! * own, 0);
  const bodies = [...groups.values()].filter(({ members, kept }) => members.length > 2 && kept > 0.6 * all);
  const [closest] = bodies.sort((a, b) => a.size - b.size);
  // With much else in them, such as profiles and signatures, the boxes are more than the posts.
  if (closest && closest.size < 1.2 * closest.kept) for (const body of closest.members) keepBox(verdict, body);
}

/** In a thread it matters who said what, and when. */
function keepBylines({ outline: { blocks, headline }, kept, suspects }: Verdict): void {
  for (let index = headline?.end ?? 0, last = kept.lastIndexOf(1); index < last; index++) {
    const block = blocks[index]!;
    if (isByline(block) && block.own > 1 && !suspects[block.index]) kept[index] = 1;
  }
}

/** Drops the headings at the very end, whose sections have been taken out. */
function dropEmptySections({ outline: { blocks }, kept }: Verdict): void {
  for (let last = kept.lastIndexOf(1); last > 0 && last + 1 < blocks.length; last = kept.lastIndexOf(1, last)) {
    const block = blocks[last]!;
    if (!block.element.isHeading || block.ownLinked > 0 || !block.parent!.contains(blocks[last + 1]!)) return;
    kept[last] = 0;
  }
}

function isLabel({ element, marks, parent, ownLinked }: Box): boolean {
  if (element.role === "tab" || parent?.element.role === "tablist" || parent?.element.role === "tab") return true;
  return (marks & Mark.Heading && ownLinked === 0) || LABELS.has(element.name);
}

/** The headline stays, and so do the headings, tabs and questions before what is kept. */
function keepLabels({ outline: { blocks, headline }, kept, suspects }: Verdict): void {
  for (let index = blocks.length - 2; index >= 0; index--) {
    const block = blocks[index]!;
    if (!kept[index] && kept[index + 1] && !suspects[block.index] && isLabel(block)) kept[index] = 1;
  }
  if (!headline) return;
  // A linked heading in a banner is the site's name, and so is one outside a landmark that has a heading of its own.
  const opening = blocks[kept.indexOf(1)]?.marks ?? 0;
  const isOutdone = opening & Mark.Heading && opening & ~headline.marks & Mark.Landmark;
  if (!isOutdone && !(headline.marks & BOILERPLATE && linkShare(headline.element) > 0.5))
    kept.fill(1, headline.first, headline.end);
}

function isFigure({ element, parent, hints, marks }: Box): boolean {
  if (element.name !== "figure" && !(hints & Hint.Caption)) return false;
  if (marks & (BOILERPLATE | Hint.Comments | Mark.Link) || element.size > CAPTION_SIZE || linkShare(element) > 0.7)
    return false;
  const holdsMore = element.holds & (HOLDS.table | HOLDS.code | HOLDS.quote | HOLDS.heading);
  return !holdsMore && ((element.holds | parent!.element.holds) & HOLDS.image) !== 0;
}

/** Keeps the pictures amid the content with their captions. In an article those are no part of the running text. */
function keepFigures(verdict: Verdict): void {
  const { outline, kind, kept } = verdict;
  const [first, last] = [kept.indexOf(1), kept.lastIndexOf(1)];
  for (const box of outline.boxes) {
    if (box.first < first || box.first > last + 1 || !(box.marks & (Mark.Figure | Hint.Caption)) || !isFigure(box))
      continue;
    if (kind === "article" || !kept.subarray(box.first, box.end).includes(1)) box.element.apart = true;
    keepBox(verdict, box);
  }
}

export function amend(verdict: Verdict): void {
  switch (verdict.kind) {
    case "article":
      dropComments(verdict);
      dropPromotions(verdict);
      dropBylines(verdict);
      keepExhibits(verdict);
      break;
    case "product":
      for (const block of findDescription(verdict.outline, verdict.summary)) keepBox(verdict, block);
      keepPrice(verdict);
      break;
    case "documentation":
      keepExhibits(verdict);
      break;
    case "listing":
      keepItems(verdict);
      break;
    case "thread":
      keepPosts(verdict);
      keepBylines(verdict);
  }
  dropEmptySections(verdict);
  keepLabels(verdict);
  keepFigures(verdict);
}
