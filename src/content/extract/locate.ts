import { type Element, findAll, HOLDS, lineage, names, walk } from "../html/tree.js";
import { tableGrid } from "./grids.js";
import { type Hint, hintOf } from "./hints.js";
import { ownProse } from "./measure.js";
import type { Repeats } from "./repeats.js";
import { lineOf } from "./text.js";

/** How much prose counts inside an element that looks like boilerplate. Names mislead, so it is never nothing. */
const TRUST: Record<Hint, number> = { chrome: 0.15, comments: 0.15, margin: 0.3, caption: 0.4, credits: 0.6 };
/** How much of an element's score reaches a parent that holds other things too. */
const DECAY = 0.5;
/** It takes this much prose to overrule a name. A listing's only paragraph may well be its footer or cookie notice. */
const OVERRULING_PROSE = 600;
/** These group paragraphs without dividing a text. */
const GROUPS = names("p li ul ol dl dt dd blockquote pre table tbody thead tr td");

/** In code, quotations and tables of data, names such as "comment" or "date" describe the content. */
function namesItsParts(element: Element): boolean {
  const { name } = element;
  if (name !== "table") return element.isPreformatted || element.isCode || name === "blockquote";
  return tableGrid(element) !== undefined;
}

/** The elements that look like boilerplate, in document order. */
export function findHints(root: Element, headline: Element | undefined): Map<Element, Hint> {
  const hints = new Map<Element, Hint>();

  /** Where the code, quotation or table ends that the walk is in. */
  let exhibitEnd = 0;
  walk(root, (element) => {
    if (element.size === 0 && element.holds === 0) return false;
    const inExhibit = element.at < exhibitEnd;
    if (!inExhibit && namesItsParts(element)) exhibitEnd = element.end;
    const hint = element.name === "body" || element.name === "html" ? undefined : hintOf(element);
    if (!hint || (inExhibit && hint !== "chrome")) return true;
    // A layout's wrappers are often named after the boilerplate that they make room for.
    const isLarge = element.prose > root.prose / 5 || element.size > root.size / 2;
    const isWrapper = element.holds & HOLDS.landmark || (isLarge && headline && element.contains(headline));
    if (!isWrapper) hints.set(element, hint);
    return true;
  });
  return hints;
}

/** The element in which paragraphs stand thickest: the main text, or a part of it. */
export function findCore(root: Element, hints: Map<Element, Hint>, repeats: Repeats): Element {
  const search = { hints, repeats, core: root, best: 0 };
  score(root, 1, search);
  return search.core;
}

interface CoreSearch {
  hints: Map<Element, Hint>;
  repeats: Repeats;
  core: Element;
  best: number;
}

function score(element: Element, trustAround: number, search: CoreSearch): number {
  const hint = search.hints.get(element);
  const trust = hint ? trustAround * TRUST[hint] : trustAround;
  let total = search.repeats.has(element) ? 0 : trust * ownProse(element);
  for (let child = element.firstKept; child; child = child.nextKept) {
    if (child.prose === 0) continue;
    const isParagraph = child.loose > child.size / 2 && child.size < 1500;
    const passesWhole = isParagraph || GROUPS.has(child.name) || child.size === element.size;
    total += score(child, trust, search) * (passesWhole ? 1 : DECAY);
  }
  const isContainer = !GROUPS.has(element.name) || element.name === "td";
  const isCredible = trust > TRUST.margin || element.prose >= OVERRULING_PROSE;
  if (isContainer && isCredible && total > search.best) Object.assign(search, { core: element, best: total });
  return total;
}

/** The tag and first class, without numbers: alike for the posts of a thread or the parts of a text. */
export function kindOf({ name, className }: Element): string {
  return `${name}.${/[^\s\d]+/.exec(className ?? "")?.[0] ?? ""}`;
}

/**
 * Withdraws the hints that the core proves wrong: those of the elements around it, those of its paragraphs if
 * most have one, and those of their like elsewhere.
 */
export function spareCore(core: Element, hints: Map<Element, Hint>): void {
  const paragraphs = core.kept.filter((child) => child.name === "p" && child.prose > 0);
  const hinted = paragraphs.filter((paragraph) => hints.has(paragraph));
  const isText = hinted.length > Math.max(2, paragraphs.length / 2);
  const wrong = [...lineage(core).filter((element) => hints.has(element)), ...(isText ? hinted : [])];
  if (wrong.length === 0) return;
  const kinds = new Set(wrong.map((element) => `${kindOf(element)} ${hints.get(element)}`));
  for (const [element, hint] of hints) {
    if (element.className && kinds.has(`${kindOf(element)} ${hint}`)) hints.delete(element);
  }
  for (const element of wrong) hints.delete(element);
}

/** Whether an element is a section under a lesser heading, and so a part of something larger. */
function isSubsection(element: Element): boolean {
  const first = element.child((child) => child.size > 0);
  return /^section\.|\.sect/.test(kindOf(element)) && /^h[2-6]$/.test(first?.name ?? "");
}

/** Widens the core for as long as that adds a good deal of prose and little else. The tree must be measured. */
export function growCore(core: Element): Element {
  let body = core;
  for (const ancestor of lineage(core)) {
    const prose = ancestor.prose - body.prose;
    const other = ancestor.size - body.size - prose;
    if (prose - 0.5 * other > 0.25 * body.prose || (body.parent === ancestor && isSubsection(body))) body = ancestor;
    if (ancestor.name === "article" && ancestor.prose > 500) break;
  }
  return body;
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** The heading that the page's title is made from, else its only first-level heading. */
export function findHeadline(root: Element, titles: string[]): Element | undefined {
  const headings = findAll(root, ({ isHeading, name }) => isHeading && name <= "h3", HOLDS.heading).filter(
    ({ size }) => size > 0 && size <= 400,
  );
  const firstLevel = headings.filter(({ name }) => name === "h1");
  if (firstLevel.length === 1 && firstLevel[0]!.linked === 0) return firstLevel[0];
  const titleWords = new Set(titles.flatMap(wordsOf));
  let headline: Element | undefined;
  let best = 0;
  for (const heading of headings) {
    const words = wordsOf(lineOf(heading));
    const shared = words.filter((word) => titleWords.has(word)).length;
    // A linked heading with the site's name in it also matches the title.
    const match = shared * (heading.name === "h1" ? 1.5 : 1) * (heading.linked > 0 ? 0.5 : 1);
    if (shared >= 0.7 * words.length && match > best) [headline, best] = [heading, match];
  }
  return headline;
}
