// Finds a page's main content. A model judges each block, and the rules here say how far to trust it.

import { PAGE_KINDS, type PageKind } from "../../model/document.js";
import { Tag } from "../html/elements.js";
import { type Element, findAll, HOLDS, linkShare, names } from "../html/nodes.js";
import type { Tree } from "../html/tree.js";
import { amend, findReviewsAndOffers } from "./amendments.js";
import { BOILERPLATE, findChrome, Hint, hintsOf, namesOf } from "./hints.js";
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
/** A manual loses this much prose on the word of names alone. For more, the model is asked. */
const DOUBTFUL_PROSE = 150;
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

function isNotice({ hints, marks, element }: Box): boolean {
  return (hints & Hint.Consent) !== 0 && !(marks & (Mark.Landmark | Mark.Article)) && element.prose > BARE_SIZE;
}

/** What is left of a measured tree without the menus that it declares. */
export function outlineOf(tree: Tree, folds: ReadonlySet<Element>, { title, metadata }: Declarations): Outline {
  const buttons = dropChrome(tree).filter(({ tag }) => tag === Tag.Button);
  const titles = [title, metadata.openGraph?.title ?? ""];
  const outline = new Outline(tree.root, titles, folds, buttons);
  // A notice about cookies may have more prose than the page, and would then be taken for its core.
  const notices = outline.boxes.filter(isNotice).filter((box) => !(outline.headline && box.contains(outline.headline)));
  if (notices.length === 0 || /cookie|consent|gdpr/i.test(title)) return outline;
  for (const { element } of notices) element.dropped = true;
  measure(tree.root);
  return new Outline(tree.root, titles, folds, buttons);
}

/** From 0 for a page of plain markup to 1 for one as full of named boxes as those that the model has learned from. */
function richnessOf(outline: Outline): number {
  return Math.min(1, Math.max(0, (outline.names.length - NAMES.plain) / (NAMES.rich - NAMES.plain)));
}

const likeliest = (odds: number[]): PageKind => PAGE_KINDS[odds.indexOf(Math.max(...odds))]!;

/**
 * Whether most of a page's prose is in posts, each under a heading that links to another of the site's pages. A blog's
 * archive has the markup of an article, and the model has seen too few of them.
 */
function isArchive({ boxes }: Outline, isOwnLink: (link: Element) => boolean): boolean {
  const leadsAway = (link: Element): boolean => link.tag === Tag.A && !link.href?.includes("#") && isOwnLink(link);
  const posts = new Map<Box | undefined, Set<Box>>();
  for (const heading of boxes) {
    const { element } = heading;
    if (!element.isHeading || linkShare(element) < 0.9 || findAll(element, leadsAway).length === 0) continue;
    let post = heading;
    while (post.parent && post.element.prose === 0) post = post.parent;
    posts.set(post.parent, (posts.get(post.parent) ?? new Set()).add(post));
  }
  const proseOf = (run: Set<Box>): number => [...run].reduce((sum, { element }) => sum + element.prose, 0);
  return [...posts.values()].some((run) => run.size > 1 && proseOf(run) > 0.6 * boxes[0]!.element.prose);
}

/** The model has learned from pages that give it much to go by. Of one that does not, little can be said. */
function kindOf(odds: number[], outline: Outline, { types, metadata, claimsArticle }: Declarations): PageKind {
  const kind = likeliest(odds);
  if (richnessOf(outline) > 0) return kind;
  const { size, prose, linked } = outline.boxes[0]!.element;
  if (claimsArticle && kind !== "listing" && kind !== "thread") return "article";
  if (types.trim() !== "" || metadata.published !== undefined) return kind;
  if (kind === "listing") return outline.blocks.length >= 6 && linked > 0 ? kind : "other";
  if (kind === "documentation") return outline.headline && size >= TELLING_PROSE / 4 ? kind : "other";
  return prose >= TELLING_PROSE ? kind : "other";
}

const isLandmark = ({ marks, parent }: Box): boolean => (marks & ~(parent?.marks ?? 0) & Mark.Landmark) !== 0;

/** Whether the page marks its main content credibly. A landmark around a mere tenth of the prose is misplaced. */
function hasLandmark({ boxes }: Outline): boolean {
  const landmarks = boxes.filter(isLandmark);
  const { prose } = boxes[0]!.element;
  const marked = landmarks.reduce((sum, { element }) => sum + element.prose, 0);
  return landmarks.length > 0 && (marked >= prose / 10 || prose < TELLING_PROSE);
}

const isText = (element: Element): boolean => element.isHeading || ownProse(element) > 0;

/** Whether a box that is named like a margin stands in the flow of a document's text. `flows` remembers the answers. */
function isSideNote({ element, parent, hints, end }: Box, { blocks }: Outline, flows: Map<Box, boolean>): boolean {
  if (hints & Hint.Chrome || linkShare(element) > 0.5) return false;
  if (parent!.element.tag === Tag.Body || (end === blocks.length && element.name !== "aside")) return false;
  if (!flows.has(parent!)) flows.set(parent!, isText(parent!.element) || parent!.element.kept.some(isText));
  return flows.get(parent!)!;
}

/** Whether a box is the text itself, or one of a run of its paragraphs that share a name, such as that of a paywall. */
function holdsText(box: Box, { boxes, core }: Outline): boolean {
  const { element, parent, index, hints } = box;
  if (box.contains(core)) return core.element.prose >= TELLING_PROSE;
  if (parent !== core || element.tag !== Tag.P || ownProse(element) <= BARE_SIZE) return false;
  return [boxes[index - 1], boxes[index + 1]].some((other) => other?.element.tag === Tag.P && other.hints === hints);
}

const isUnnamedProse = ({ marks, element }: Box): boolean => !(marks & ANY_HINT) && ownProse(element) > BARE_SIZE;

/** For each box, whether its names or its place, or those of a box around it, speak against it. */
function findSuspects(outline: Outline, kind: PageKind): Uint8Array {
  const { boxes, blocks, headline } = outline;
  // Where all the prose is named as comments or teasers, those are what the page is for.
  const against = kind === "article" && blocks.some(isUnnamedProse) ? ANY_HINT : BOILERPLATE;
  const flows = new Map<Box, boolean>();
  const suspects = new Uint8Array(boxes.length);
  for (let index = 1; index < boxes.length; index++) {
    const box = boxes[index]!;
    const isAbove = headline && box.end <= headline.first && !(box.marks & (Mark.Landmark | Mark.Article));
    if (suspects[box.parent!.index] || (isAbove && (linkShare(box.element) > 0.7 || box.hints & Hint.Credits)))
      suspects[index] = 1;
    else if (box.hints & against && !holdsText(box, outline))
      suspects[index] = Number(kind === "article" || !isSideNote(box, outline, flows));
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
  const kept = new Uint8Array(blocks.length);
  let doubtful = 0;
  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index]!;
    if (isMarked && !(block.marks & Mark.Landmark)) continue;
    if (suspects[block.index]) doubtful += ownProse(block.element);
    else kept[index] = 1;
  }
  if (richness === 0 || (trust === 0 && doubtful < DOUBTFUL_PROSE)) return kept;

  const odds = blockOdds(outline, kinds, model);
  poolOdds(outline, odds, suspects);
  const bar = barFor(blocks, odds);
  // The less it is trusted, the surer it must be to go against the markup, either way.
  const barForSuspects = 1 - richness * (1 - bar);
  for (let index = 0; index < blocks.length; index++) {
    if (trust === 0 && isMarked && !(blocks[index]!.marks & Mark.Landmark)) continue;
    kept[index] = Number(odds[index]! >= (kept[index] ? trust * bar : barForSuspects));
  }
  return kept;
}

const isBoilerplate = (element: Element): boolean => (hintsOf(element, namesOf(element)) & BOILERPLATE) !== 0;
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
  let outline = outlineOf(tree, folds, declared);
  const isOwnLink = (link: Element): boolean => urls.isOnSite(link.href, declared.metadata.canonical);
  let kinds = kindOdds(pageFeatures(outline, declared, pageWords(outline, declared), model.kindWords), model);
  const mayBeArchive = !declared.claimsArticle && (likeliest(kinds) === "article" || richnessOf(outline) === 0);
  if (mayBeArchive && isArchive(outline, isOwnLink)) kinds = PAGE_KINDS.map((kind) => Number(kind === "listing"));
  const kind = filledForms.length > 0 ? "other" : kindOf(kinds, outline, declared);
  const isSure = kinds[PAGE_KINDS.indexOf(kind)]! > SURE_ODDS || (declared.claimsArticle && richnessOf(outline) === 0);
  // These often outweigh a product's own text, so they go before the model compares the blocks.
  const others = kind === "product" ? findReviewsAndOffers(outline, declared.summary, isSure) : [];
  for (const { element } of others) element.dropped = true;
  if (others.length > 0) outline = outlineOf(tree, folds, declared);
  const suspects = findSuspects(outline, kind);
  const verdict = {
    outline,
    kind,
    isSure,
    suspects,
    summary: declared.summary,
    kept: judge(outline, kind, kinds, suspects, model),
    isOwnLink,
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
