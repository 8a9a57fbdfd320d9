// Finds a page's main content. A model judges each block, and the rules here say how far to trust it.

import { PAGE_KINDS, type PageKind } from "../../model/document.js";
import { Tag } from "../html/elements.js";
import { type Element, findAll, HOLDS, linkShare, names, type Tree } from "../html/tree.js";
import { amend } from "./amendments.js";
import { BOILERPLATE, findChrome, Hint, readNames } from "./hints.js";
import { isMainLandmark, measure, ownProse } from "./measure.js";
import type { Declarations } from "./metadata.js";
import { blockOdds } from "./model/blocks.js";
import { kindOdds, pageFeatures, pageWords } from "./model/kinds.js";
import { type Model, trainedModel } from "./model/model.js";
import { type Box, Mark, Outline } from "./outline.js";
import type { UrlResolver } from "./urls.js";

/** Main content shorter than this is little more than a heading. */
const BARE_SIZE = 40;
/** With less prose than this on a page, its amount proves nothing. */
const TELLING_PROSE = 800;
/** How many distinct names a page has. Of those that the model has learned from, five in six are rich. */
const NAMES = { plain: 15, rich: 45 };
/** A little below 1, since losing content is worse than keeping boilerplate. */
const STRICTNESS = 0.94;
const SURE_ODDS = 0.75;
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
  largest?.recast(Tag.Div);
  measure(tree.root);
  return chrome;
}

/** What is left of a measured tree without the menus that it declares. */
export function outlineOf(tree: Tree, folds: ReadonlySet<Element>, { title, metadata }: Declarations): Outline {
  const buttons = dropChrome(tree).filter(({ tag }) => tag === Tag.Button);
  const titles = [title, metadata.openGraph?.title ?? ""];
  const outline = new Outline(tree.root, titles, folds, buttons);
  // A notice about cookies may have more prose than the page, and would then be taken for its core.
  const notices = outline.boxes.filter(
    ({ hints, marks, element }) =>
      hints & Hint.Consent &&
      !(marks & (Mark.Landmark | Mark.Article)) &&
      element.prose > BARE_SIZE &&
      !(outline.headline && element.contains(outline.headline.element)),
  );
  if (notices.length === 0 || /cookie|consent|gdpr/i.test(title)) return outline;
  for (const { element } of notices) element.dropped = true;
  measure(tree.root);
  return new Outline(tree.root, titles, folds, buttons);
}

/** From 0 for a page of plain markup to 1 for one as full of named boxes as those that the model has learned from. */
function richnessOf(outline: Outline): number {
  return Math.min(1, Math.max(0, (outline.names.size - NAMES.plain) / (NAMES.rich - NAMES.plain)));
}

/** The model has learned from pages that give it much to go by. Of one that does not, little can be said. */
function kindOf(odds: number[], outline: Outline, { types, metadata, claimsArticle }: Declarations): PageKind {
  const kind = PAGE_KINDS[odds.indexOf(Math.max(...odds))]!;
  if (richnessOf(outline) > 0) return kind;
  const { size, prose, linked } = outline.boxes[0]!.element;
  if (claimsArticle && kind !== "listing" && kind !== "thread") return "article";
  if (types.trim() !== "" || metadata.published !== undefined) return kind;
  if (kind === "listing") return outline.blocks.length >= 8 && linked > size / 5 ? kind : "other";
  if (kind === "documentation") return outline.headline && size >= TELLING_PROSE / 4 ? kind : "other";
  return prose >= TELLING_PROSE ? kind : "other";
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
  // Where nearly all the prose is named as comments or teasers, those are what the page is for.
  const hasOwnText = blocks.some(({ marks, element }) => !(marks & ANY_HINT) && ownProse(element) > BARE_SIZE);
  const against = kind === "article" && hasOwnText ? ANY_HINT : BOILERPLATE;
  const flows = new Map<Box, boolean>();
  const isSideNote = ({ element, parent, hints, end }: Box): boolean => {
    if (kind === "article" || hints & Hint.Chrome || linkShare(element) > 0.5) return false;
    if (parent!.element.tag === Tag.Body || (end === blocks.length && element.name !== "aside")) return false;
    if (!flows.has(parent!)) flows.set(parent!, isText(parent!.element) || parent!.element.kept.some(isText));
    return flows.get(parent!)!;
  };
  // A name that paragraph after paragraph of the text has, such as that of a paywall, does not set them apart.
  const isInRun = ({ element, parent, index, hints }: Box): boolean =>
    hints !== 0 &&
    parent === core &&
    element.tag === Tag.P &&
    ownProse(element) > BARE_SIZE &&
    [boxes[index - 1], boxes[index + 1]].some((other) => other?.element.tag === Tag.P && other.hints === hints);
  const suspects = new Uint8Array(boxes.length);
  for (const box of boxes) {
    const { parent, element, hints } = box;
    if (!parent) continue;
    const isAbove = headline && box.end <= headline.first && !(box.marks & (Mark.Landmark | Mark.Article));
    const isMenu = isAbove && (linkShare(element) > 0.7 || hints & Hint.Credits);
    const holdsText = box.contains(core) ? core.element.prose >= TELLING_PROSE : isInRun(box);
    if (suspects[parent.index] || isMenu || (hints & against && !holdsText && !isSideNote(box)))
      suspects[box.index] = 1;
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
    bar = (STRICTNESS * right) / (found + wanted);
  }
  return bar;
}

/** For each block, whether it is content. */
function judge(outline: Outline, kind: PageKind, kinds: number[], suspects: Uint8Array, model: Model): Uint8Array {
  const { blocks } = outline;
  const isMarked = hasLandmark(outline);
  const richness = richnessOf(outline);
  // How far the model may overrule a block that nothing speaks against.
  const trust = richness * (kind !== "documentation" ? 1 : isMarked ? 0 : 0.5);
  const isOutside = ({ marks }: Box): boolean => isMarked && !(marks & Mark.Landmark);
  if (richness === 0 || (trust === 0 && blocks.every((block) => isOutside(block) || !suspects[block.index])))
    return Uint8Array.from(blocks, (block) => Number(!isOutside(block) && !suspects[block.index]));
  const odds = blockOdds(outline, kinds, model);
  poolOdds(outline, odds, suspects);
  const bar = barFor(blocks, odds);
  // The less it is trusted, the surer it must be to go against the markup, either way.
  const barForSuspects = 1 - richness * (1 - bar);
  return Uint8Array.from(blocks, (block, index) => {
    if (isOutside(block) && trust === 0) return 0;
    return Number(odds[index]! >= (suspects[block.index] || isOutside(block) ? barForSuspects : trust * bar));
  });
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

/** What has been read of a page before its content is looked for. */
export interface Reading {
  /** Measured, and without what cannot be seen. */
  tree: Tree;
  declared: Declarations;
  urls: UrlResolver;
  folds: ReadonlySet<Element>;
  filledForms: Element[];
}

/** Tells a page's kind, and drops its boilerplate. */
export function findContent(reading: Reading, model: Model = trainedModel()): MainContent {
  const { tree, declared, urls, folds, filledForms } = reading;
  const outline = outlineOf(tree, folds, declared);
  const kinds = kindOdds(pageFeatures(outline, declared, pageWords(outline, declared), model.kindWords), model);
  const kind = filledForms.length > 0 ? "other" : kindOf(kinds, outline, declared);
  const suspects = findSuspects(outline, kind);
  const verdict = {
    outline,
    kind,
    isSure: kinds[PAGE_KINDS.indexOf(kind)]! > SURE_ODDS || (declared.claimsArticle && richnessOf(outline) === 0),
    suspects,
    kept: judge(outline, kind, kinds, suspects, model),
    isOwnLink: (link: Element): boolean => urls.isOnSite(link.href, declared.metadata.canonical),
  };
  amend(verdict);
  if (filledForms.length > 0) {
    for (const { element, first, end } of outline.boxes)
      if (filledForms.includes(element)) verdict.kept.fill(1, first, end);
  }
  const top = prune(outline, verdict.kept);
  // An article's headline is its title again.
  const isDeclared = declared.claimsArticle || declared.metadata.published !== undefined;
  if (kind === "article" && (isDeclared || richnessOf(outline) > 0) && outline.headline)
    outline.headline.element.apart = true;
  measure(tree.root);
  return { top, kind };
}
