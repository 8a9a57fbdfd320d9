// Finds a page's main content. A model judges each block, and the rules here say how far to trust it.
import { isPrice } from "./model/words.js";
import { PAGE_KINDS, type PageKind } from "../../model/document.js";
import { Tag } from "../html/elements.js";
import { type Element, findAll, HOLDS, linkShare, names, type Tree } from "../html/tree.js";
import { findChrome, Hint, readNames } from "./hints.js";
import { isMainLandmark, measure, ownProse } from "./measure.js";
import type { Declarations } from "./metadata.js";
import { blockOdds } from "./model/blocks.js";
import { kindOdds, pageFeatures, pageWords } from "./model/kinds.js";
import { type Model, trainedModel } from "./model/model.js";
import { type Box, Mark, Outline } from "./outline.js";

export const K = { plain: 15, rich: 45, doc: 0.5, pool: 1, heads: 1, price: 1, bar: 0.5, docmark: 0, quotes: 1, authors: 1, comments: 0.8, items: 1, promo: 1 };

/** Main content shorter than this is little more than a heading. */
const BARE_SIZE = 40;
/** With less prose than this on a page, its amount proves nothing. */
const TELLING_PROSE = 800;
const BOILERPLATE = Hint.Chrome | Hint.Margin | Hint.Consent;
const ANY_HINT = BOILERPLATE | Hint.Comments | Hint.Caption | Hint.Credits | Hint.Byline;

export interface MainContent {
  /** Holds all of it. The boilerplate inside has been dropped. */
  top: Element;
  kind: PageKind;
}

/** On an index page the navigation is the content: if nothing else is left, the largest menu comes back. */
function dropChrome(tree: Tree): Element[] {
  const chrome = findChrome(tree);
  for (const element of chrome) element.dropped = true;
  measure(tree.root);
  const [main] = findAll(tree.root, isMainLandmark, HOLDS.landmark);
  if (!main || main.size >= BARE_SIZE) return chrome;
  const menus = chrome.filter((element) => element.size > 2 * BARE_SIZE && main.contains(element));
  const [largest] = menus.sort((a, b) => b.size - a.size);
  if (largest) largest.dropped = false;
  measure(tree.root);
  return chrome;
}

/** What is left of a measured tree without the menus that it declares. */
export function outlineOf(tree: Tree, revealed: ReadonlySet<Element>, { title, metadata }: Declarations): Outline {
  const buttons = dropChrome(tree).filter(({ tag }) => tag === Tag.Button);
  const titles = [title, metadata.openGraph?.title ?? ""];
  const outline = new Outline(tree.root, titles, revealed, buttons);
  // A notice about cookies may have more prose than the page, and would then be taken for its core.
  const notices = outline.boxes.filter(({ hints, marks, element }) => hints & Hint.Consent && !(marks & (Mark.Landmark | Mark.Article)) && element.prose > BARE_SIZE && !(outline.headline && element.contains(outline.headline.element)));
  if (notices.length === 0 || /cookie|consent|gdpr/i.test(title)) return outline;
  for (const { element } of notices) element.dropped = true;
  measure(tree.root);
  return new Outline(tree.root, titles, revealed, buttons);
}

/** From 0 for a page of plain markup to 1 for one as full of named boxes as those that the model has learned from. */
function richnessOf(outline: Outline): number {
  return Math.min(1, Math.max(0, (outline.names.size - K.plain) / (K.rich - K.plain)));
}

function kindOf(odds: number[], outline: Outline, declared: Declarations): PageKind {
  const kind = PAGE_KINDS[odds.indexOf(Math.max(...odds))]!;
  const isUnsaid = declared.types.trim() === "" && declared.metadata.published === undefined;
  // The model has seen no page that has so little to go by.
  return isUnsaid && richnessOf(outline) === 0 && outline.core.element.prose < TELLING_PROSE && kind !== "listing" && kind !== "documentation" ? "other" : kind;
}

/** Whether the page marks its main content credibly. A landmark around a mere tenth of the prose is misplaced. */
function hasLandmark({ boxes }: Outline): boolean {
  const landmarks = boxes.filter(({ marks, parent }) => marks & Mark.Landmark && !(parent!.marks & Mark.Landmark));
  const { prose } = boxes[0]!.element;
  const marked = landmarks.reduce((sum, { element }) => sum + element.prose, 0);
  return landmarks.length > 0 && (marked >= prose / 10 || prose < TELLING_PROSE);
}

const isText = (element: Element): boolean => element.isHeading || ownProse(element) > 0;

/** For each box, whether its names or those of a box around it speak against it. */
function findSuspects({ boxes, blocks, core, headline }: Outline, kind: PageKind): Uint8Array {
  const against = kind === "article" ? ANY_HINT : BOILERPLATE;
  const flows = new Map<Box, boolean>();
  const isSideNote = ({ element, parent, hints, end }: Box): boolean => {
    if (kind === "article" || hints & Hint.Chrome || linkShare(element) > 0.5) return false;
    if (parent!.element.tag === Tag.Body || (end === blocks.length && element.name !== "aside")) return false;
    if (!flows.has(parent!)) flows.set(parent!, isText(parent!.element) || parent!.element.kept.some(isText));
    return flows.get(parent!)!;
  };
  const suspects = new Uint8Array(boxes.length);
  for (const box of boxes) {
    const { parent, element, hints } = box;
    if (!parent) continue;
    const isMenu = headline && box.end <= headline.first && !(box.marks & Mark.Landmark) && linkShare(element) > 0.7;
    const holdsText = box.contains(core) && core.element.prose >= TELLING_PROSE;
    if (suspects[parent.index] || isMenu || (hints & against && !holdsText && !isSideNote(box))) suspects[box.index] = 1;
  }
  return suspects;
}

/** Taking a part out of one of these would damage it. */
function isWhole({ element, marks, first, end }: Box): boolean {
  if (marks & Mark.Exhibit) return true;
  return element.isList && !(element.holds & HOLDS.heading) && end - first <= 1.5 * element.kept.length;
}

/** Gives all blocks of a table, a list or a quotation the same odds. */
function poolOdds({ boxes, blocks }: Outline, odds: Float64Array, suspects: Uint8Array): void {
  let pooled = 0;
  for (const box of boxes) {
    if (box.first < pooled || box.end - box.first < 2 || !isWhole(box)) continue;
    pooled = box.end;
    let sum = 0;
    for (let index = box.first; index < box.end; index++) sum += odds[index]! * blocks[index]!.own;
    for (let index = box.first; index < box.end; index++) {
      if (suspects[blocks[index]!.index] === suspects[box.index]) odds[index] = sum / box.element.size;
    }
  }
}

/** The odds above which a block raises the F1 to be expected, which is half of that F1. Doubt lowers it. */
function barFor(blocks: Box[], odds: Float64Array): number {
  let bar = 0.3;
  for (let round = 0; round < 4; round++) {
    let [right, found, wanted] = [0, 0, 0];
    for (let index = 0; index < odds.length; index++) {
      const { own } = blocks[index]!;
      wanted += odds[index]! * own;
      if (odds[index]! < bar) continue;
      right += odds[index]! * own;
      found += own;
    }
    bar = (2 * K.bar * right) / (found + wanted);
  }
  return bar;
}

/** For each block, whether it is content. */
function judge(outline: Outline, kind: PageKind, kinds: number[], suspects: Uint8Array, model: Model): Uint8Array {
  const { blocks } = outline;
  const isMarked = hasLandmark(outline);
  // How far the model may overrule a block that nothing speaks against.
  const trust = richnessOf(outline) * (kind !== "documentation" ? 1 : isMarked ? K.docmark : K.doc);
  const isOutside = ({ marks }: Box): boolean => isMarked && !(marks & Mark.Landmark);
  if (trust === 0 && blocks.every((block) => isOutside(block) || !suspects[block.index]))
    return Uint8Array.from(blocks, (block) => Number(!isOutside(block)));
  const odds = blockOdds(outline, kinds, model);
  if (K.pool) poolOdds(outline, odds, suspects);
  const bar = barFor(blocks, odds);
  return Uint8Array.from(blocks, (block, index) => {
    if (isOutside(block)) return Number(trust > 0 && odds[index]! >= bar);
    return Number(odds[index]! >= (suspects[block.index] ? bar : trust * bar));
  });
}

/** What readers wrote under an article is no part of it. */
function dropComments({ boxes, blocks, headline }: Outline, kept: Uint8Array): void {
  const own = blocks.reduce((size, { marks, own }, index) => size + (kept[index] && !(marks & Hint.Comments) ? own : 0), 0);
  if (own < TELLING_PROSE) return;
  for (const box of boxes) if (box.hints & Hint.Comments && box.first > (headline?.first ?? 0)) kept.fill(0, box.first, box.end);
}

/** Code, tables and quotations between the paragraphs were put there by the author, whatever box they stand in. */
function keepExhibits({ boxes, blocks, core }: Outline, kept: Uint8Array): void {
  const [first, last] = [Math.max(core.first, kept.indexOf(1)), Math.min(core.end, kept.lastIndexOf(1))];
  for (const box of boxes) {
    const isExhibit = box.marks & Mark.Exhibit && !(box.parent!.marks & Mark.Exhibit);
    if (!isExhibit || box.first < first || box.end > last || box.marks & (Mark.Aside | Hint.Chrome | Hint.Comments) & ~core.marks) continue;
    if (linkShare(box.element) > 0.7) continue;
    for (let index = box.first; index < box.end; index++) if (!(blocks[index]!.marks & Hint.Chrome)) kept[index] = 1;
  }
}

/** The items of a listing are its content, however much prose stands beside them. */
function keepItems({ boxes, blocks }: Outline, kept: Uint8Array, suspects: Uint8Array): void {
  const runs = new Map<string, Box[]>();
  for (const box of boxes) {
    const { element, parent, names } = box;
    if (!parent || suspects[box.index] || box.end - box.first < 2 || !(element.holds & HOLDS.link || box.marks & Mark.Link)) continue;
    if (!(element.holds & (HOLDS.image | HOLDS.heading)) || element.size > 1500 || box.marks & (Hint.Comments | Mark.Folded)) continue;
    const key = `${parent.index} ${element.tag} ${names[0]?.words[0]}`;
    runs.get(key)?.push(box) ?? runs.set(key, [box]);
  }
  const items = [...runs.values()].reduce((longest, run) => (run.length > longest.length ? run : longest), []);
  if (items.length < 6) return;
  for (const { first, end } of items) {
    const own = blocks.slice(first, end).filter((block) => !suspects[block.index]);
    const name = own.find((block) => block.marks & Mark.Heading) ?? own.reduce<Box | undefined>((best, block) => (block.ownLinked > (best?.ownLinked ?? 0) ? block : best), undefined);
    for (const block of K.items === 2 ? own : [name, own.find(isPrice)]) if (block) kept[blocks.indexOf(block, first)] = 1;
  }
}

/** In a thread it matters who said what, and when. */
function keepBylines({ blocks, headline }: Outline, kept: Uint8Array, suspects: Uint8Array): void {
  const last = kept.lastIndexOf(1);
  for (let index = headline?.end ?? 0; index < last; index++) {
    const { hints, parent, own, element, index: at } = blocks[index]!;
    const isByline = hints & Hint.Byline || (parent && parent.hints & Hint.Byline && parent.element.size < BARE_SIZE);
    if (isByline && own > 1 && element.size < BARE_SIZE && !suspects[at]) kept[index] = 1;
  }
}

const LABELS = names("summary dt caption legend label button");
/** A product's price is at most this many blocks after its name. */
const PRICE_REACH = 25;

/** Keeps what the model tends to pass over for being short: the headline, a product's price, the labels of what is kept. */
function keepLabels({ blocks, headline }: Outline, kind: PageKind, kept: Uint8Array, suspects: Uint8Array): void {
  if (K.heads) for (let index = blocks.length - 2; index >= 0; index--) {
    const block = blocks[index]!;
    if (kept[index] || !kept[index + 1] || suspects[block.index]) continue;
    const { element, marks, parent } = block;
    const isTab = element.role === "tab" || parent?.element.role === "tablist" || parent?.element.role === "tab";
    if (isTab || (marks & Mark.Heading && block.ownLinked === 0) || LABELS.has(element.name)) kept[index] = 1;
  }
  if (!headline) return;
  const isInChrome = suspects[headline.index] && headline.marks & BOILERPLATE && linkShare(headline.element) > 0.5;
  if (!isInChrome) kept.fill(1, headline.first, headline.end);
  if (kind !== "product" || !K.price) return;
  const price = blocks.slice(headline.end, headline.end + PRICE_REACH).findIndex((block) => !suspects[block.index] && isPrice(block));
  if (price >= 0) kept[headline.end + price] = 1;
}

/** A caption has less text than this. */
const CAPTION_SIZE = 600;

/** Keeps the pictures amid the content with their captions. In an article those are no part of the running text. */
function keepFigures({ boxes, blocks }: Outline, kind: PageKind, kept: Uint8Array): void {
  const [first, last] = [kept.indexOf(1), kept.lastIndexOf(1)];
  for (const box of boxes) {
    const { element, hints, marks } = box;
    const isFigure = element.name === "figure" || (hints & Hint.Caption) !== 0;
    if (!isFigure || box.first < first || box.first > last + 1 || marks & (BOILERPLATE | Hint.Comments | Mark.Link)) continue;
    if (element.size > CAPTION_SIZE || linkShare(element) > 0.7 || element.holds & (HOLDS.table | HOLDS.code | HOLDS.quote | HOLDS.heading)) continue;
    if (!((element.holds | box.parent!.element.holds) & HOLDS.image)) continue;
    const isKept = kept.subarray(box.first, box.end).includes(1);
    if (kind === "article" || !isKept) element.apart = true;
    if (isKept) continue;
    for (let index = box.first; index < box.end; index++) if (!(blocks[index]!.marks & BOILERPLATE)) kept[index] = 1;
  }
}

const isBoilerplate = (element: Element): boolean => (readNames(element, []) & BOILERPLATE) !== 0;
const PARTS = names("li dt dd tr td th tbody thead tfoot caption");

/** Drops all that is not kept, and returns the closest element around the rest. */
function prune({ boxes, blocks, pictures }: Outline, kept: Uint8Array): Element {
  const keptBefore = new Int32Array(blocks.length + 1);
  for (let index = 0; index < blocks.length; index++) keptBefore[index + 1] = keptBefore[index]! + kept[index]!;
  let top = boxes[0]!;
  for (const box of boxes) {
    const count = keptBefore[box.end]! - keptBefore[box.first]!;
    if (count === 0) box.element.dropped = box.parent !== undefined;
    else if (count === keptBefore[blocks.length]) top = box;
  }
  for (const { element, next } of pictures) {
    if (isBoilerplate(element) || !(kept[next - 1] || kept[next])) element.dropped = true;
    else for (const inner of findAll(element, isBoilerplate, HOLDS.image)) inner.dropped = true;
  }
  // The pictures beside the text belong to it, as far out as there is no other text.
  for (let around = top.parent; around; top = around, around = top.parent) {
    const isPart = !top.element.isBlock || PARTS.has(top.element.name) || around.marks & Mark.Exhibit;
    if (!isPart && (isMainLandmark(top.element) || around.element.size > top.element.size)) break;
  }
  return top.element;
}

/** Tells the kind of a measured tree, and drops its boilerplate. */
export function findContent(
  tree: Tree,
  revealed: ReadonlySet<Element>,
  declared: Declarations,
  model: Model = trainedModel(),
): MainContent {
  const outline = outlineOf(tree, revealed, declared);
  const kinds = kindOdds(pageFeatures(outline, declared, pageWords(outline, declared), model.kindWords), model);
  const kind = kindOf(kinds, outline, declared);
  const suspects = findSuspects(outline, kind);
  const kept = judge(outline, kind, kinds, suspects, model);
  if (kinds[0]! > K.comments) dropComments(outline, kept);
  if (kind === "article" && K.quotes) keepExhibits(outline, kept);
  if (kind === "listing" && K.items) keepItems(outline, kept, suspects);
  if (kind === "thread" && K.authors) keepBylines(outline, kept, suspects);
  keepLabels(outline, kind, kept, suspects);
  keepFigures(outline, kind, kept);
  const top = prune(outline, kept);
  // An article's headline is its title again.
  const isDeclared = declared.claimsArticle || declared.metadata.published !== undefined;
  if (kind === "article" && (isDeclared || richnessOf(outline) > 0) && outline.headline) outline.headline.element.apart = true;
  measure(tree.root);
  return { top, kind };
}
