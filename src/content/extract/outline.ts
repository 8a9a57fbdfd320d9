// A page as nested boxes, which is how the model sees it.

import * as elementTable from "../html/elements.js";
import * as layout from "../html/layout.js";
import { type Element, findAll, HOLDS } from "../html/nodes.js";
import { tableGrid } from "./grids.js";
import { Hint, hintsOf, joined, mayBeNamed, type Name, NO_NAMES, namesOf } from "./hints.js";
import { isMainLandmark, ownProse } from "./measure.js";
import { lineOf } from "./text.js";
import { isStreamed } from "./visibility.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Field, Flag, Size } = layout;
const { byTag, Tag, TRAITS, Trait } = elementTable;

/** Bits for what a box is or stands in. Those below them are its `Hint`s. */
export const Mark = {
  Landmark: 1 << 8,
  Article: 1 << 9,
  Header: 1 << 10,
  Aside: 1 << 11,
  Form: 1 << 12,
  Item: 1 << 13,
  Table: 1 << 14,
  Figure: 1 << 15,
  Quote: 1 << 16,
  Link: 1 << 17,
  /** It was out of sight when the page opened. */
  Folded: 1 << 18,
  /** Code, a quotation, a warning or a table of data. Names such as "comment" or "date" describe the content there. */
  Exhibit: 1 << 19,
  Code: 1 << 20,
  Heading: 1 << 21,
} as const;
export const MARK_BITS = 22;

const MARKS_BY_TAG = byTag(
  Object.entries({
    article: Mark.Article,
    header: Mark.Header,
    aside: Mark.Aside,
    footer: Mark.Aside,
    form: Mark.Form,
    li: Mark.Item,
    table: Mark.Table,
    figure: Mark.Figure,
    blockquote: Mark.Quote | Mark.Exhibit,
    a: Mark.Link,
    details: Mark.Folded,
    pre: Mark.Code | Mark.Exhibit,
  }),
);

const NO_TEXTS: number[] = [];
/** More names than this tell nothing new of a box. */
const MAX_NAMES = 8;
const HOVER_CARD_SIZE = 100;

/** An element with text that starts a line, holds one that does, or has a hint. With text of its own, it is a block. */
export class Box {
  readonly element: Element;
  readonly parent: Box | undefined;
  /** Its place in `Outline.boxes`. */
  readonly index: number;
  /** Its own, and those of the inline elements that hold most of its text. */
  names: readonly Name[];
  /** Its own `Hint`s. */
  readonly hints: number;
  /** The `Mark`s and `Hint`s of itself and of all around it. */
  readonly marks: number;
  /** The places of the text nodes that are in no further box, their size, and how much of that is link text. */
  texts: number[] = NO_TEXTS;
  own = 0;
  ownLinked = 0;
  /** Formulas count as its own text, though they have no such nodes. */
  hasFormula = false;
  /** The range of `Outline.blocks` that it is or holds. */
  readonly first: number;
  end = 0;

  constructor(
    element: Element,
    parent: Box | undefined,
    outline: Outline,
    names: readonly Name[],
    hints: number,
    marks: number,
  ) {
    this.element = element;
    this.parent = parent;
    this.index = outline.boxes.push(this) - 1;
    this.first = outline.blocks.length;
    this.names = names;
    this.hints = hints;
    this.marks = marks | hints | (parent?.marks ?? 0);
  }

  contains(other: Box): boolean {
    return this.element.contains(other.element);
  }
}

/** These group paragraphs without dividing a text. */
const GROUPS = byTag("p li ul ol dl dt dd blockquote pre table tbody thead tr".split(" ").map((name) => [name, true]));

/** How many hundredths of its prose count inside a box with these hints. Names mislead, so it is never nothing. */
function trustIn(hints: number): number {
  if (hints & (Hint.Chrome | Hint.Consent | Hint.Comments)) return 15;
  return hints & (Hint.Margin | Hint.Caption) ? 30 : hints & ~Hint.Reviews ? 60 : 100;
}

let outlines = 0;

export class Outline {
  /** In document order. The first is the whole page. */
  readonly boxes: Box[] = [];
  /** In the order of their first words. */
  readonly blocks: Box[] = [];
  /** The outermost elements with pictures and no text, each with the place in `blocks` of the block after it. */
  readonly pictures: { element: Element; next: number }[] = [];
  /** The heading that the page's title is made from. */
  headline: Box | undefined;
  /** The box in which paragraphs stand thickest: the main text, or a part of it. */
  core: Box;
  /** Each name once. */
  readonly names: Name[] = [];
  /** Those that were dropped before. */
  readonly buttons: Element[];
  readonly #root: Element;
  readonly #heading: Element | undefined;
  readonly #folds: ReadonlySet<Element>;
  readonly #serial = ++outlines;
  #coreScore = 0;

  /** The tree must be measured. */
  constructor(root: Element, titles: string[], folds: ReadonlySet<Element>, buttons: Element[]) {
    this.buttons = buttons;
    this.#root = root;
    this.#heading = findHeadline(root, titles);
    this.#folds = folds;
    const page = new Box(root, undefined, this, NO_NAMES, 0, 0);
    this.core = page;
    this.#fill(page, 100);
  }

  /** Reads what is inside a box, and returns its score as the core. Whole numbers, unlike others, take no memory. */
  #fill(box: Box, trust: number): number {
    const { element } = box;
    if (element === this.#heading) this.headline = box;
    const score =
      Math.floor(trust * ownProse(element)) + this.#read(element.at, box, trust, (box.marks & Mark.Link) !== 0);
    box.end = this.blocks.length;
    if (score > this.#coreScore && !GROUPS[element.tag]) {
      this.core = box;
      this.#coreScore = score;
    }
    const isParagraph = element.loose > element.size / 2 && element.size < 1500;
    const passesWhole =
      isParagraph || GROUPS[element.tag] || element.tag === Tag.Td || element.size === box.parent?.element.size;
    // Half of it reaches a parent that holds other things too.
    return passesWhole ? score : score >> 1;
  }

  #read(parent: number, box: Box, trust: number, isInLink: boolean): number {
    const { tree } = this.#root;
    const { words } = tree;
    let score = 0;
    for (let at = parent + Size.ElementWords, end = words[parent + Field.End]!; at < end; at = words[at + Field.End]!) {
      const size = words[at + Field.Size]!;
      const tag = words[at + Field.Tag]!;
      if (tag === 0) {
        if (size === 0) continue;
        if (box.texts === NO_TEXTS) box.texts = [at];
        else box.texts.push(at);
        this.#addText(box, size, isInLink);
      } else if (words[at + Field.Flags]! & Flag.Dropped) continue;
      else if (words[at + Field.Flags]! & Flag.Sealed) {
        box.hasFormula = true;
        this.#addText(box, size, isInLink);
      } else if (size === 0) {
        if (words[at + Field.Holds]! & HOLDS.image)
          this.pictures.push({ element: tree.elementAt(at), next: this.blocks.length });
      } else if (
        TRAITS[tag]! & Trait.Block ||
        words[at + Field.Loose] !== size ||
        size >= HOVER_CARD_SIZE ||
        mayBeNamed(tree, at, tag)
      )
        score += this.#enter(tree.elementAt(at), box, trust, isInLink);
      else this.#read(at, box, trust, isInLink || words[at + Field.Linked] === size);
    }
    return score;
  }

  #addText(box: Box, size: number, isInLink: boolean): void {
    if (box.own === 0) this.blocks.push(box);
    box.own += size;
    if (isInLink) box.ownLinked += size;
  }

  #enter(element: Element, around: Box, trust: number, isInLink: boolean): number {
    const isPage = element.tag === Tag.Body || element.tag === Tag.Html;
    const names = isPage ? NO_NAMES : namesOf(element);
    let hints = hintsOf(element, names);
    if (isHoverCard(element, around.element)) {
      element.dropped = true;
      return 0;
    }
    if (hints !== 0) hints = this.#credible(hints, element, around);
    if (hints === 0 && !(TRAITS[element.tag]! & Trait.Block) && element.loose === element.size) {
      if (2 * element.size >= around.element.loose && around.names.length < MAX_NAMES)
        around.names = joined(around.names, names);
      return this.#read(element.at, around, trust, isInLink || element.linked === element.size);
    }
    for (let index = 0; index < names.length; index++) {
      const name = names[index]!;
      if (name.lastOutline !== this.#serial) this.names.push(name);
      name.lastOutline = this.#serial;
    }
    let marks = (MARKS_BY_TAG[element.tag] ?? 0) | (isInLink ? Mark.Link : 0);
    if (element.holds & HOLDS.landmark && isMainLandmark(element)) marks |= Mark.Landmark;
    // What is streamed stands after the landmark that it is meant for.
    if (isStreamed(element) && this.#root.holds & ~element.holds & HOLDS.landmark) marks |= Mark.Landmark;
    if (element.isHeading) marks |= Mark.Heading;
    if (element.gloss?.callout !== undefined || (element.tag === Tag.Table && tableGrid(element)))
      marks |= Mark.Exhibit;
    if (this.#folds.size > 0 && this.#folds.has(element)) marks |= Mark.Folded;
    return this.#fill(
      new Box(element, around, this, names, hints, marks),
      hints === 0 ? trust : Math.ceil((trust * trustIn(hints)) / 100),
    );
  }

  /** Those of an element's hints that its place does not prove wrong. */
  #credible(hints: number, element: Element, around: Box): number {
    // A layout's wrappers are often named after the boilerplate that they make room for.
    const isLarge = element.prose > this.#root.prose / 5 || element.size > this.#root.size / 2;
    if (element.holds & HOLDS.landmark || (isLarge && this.#heading && element.contains(this.#heading))) return 0;
    if (element.isBlock) return around.marks & Mark.Exhibit ? hints & Hint.Chrome : hints;
    // A few words of a sentence, such as a name marked `author`, belong to it.
    const { loose, looseLinked } = around.element;
    const isPart = loose - looseLinked > 2 * element.size + 25 || element.isCode || element.parent!.isCode;
    return isPart || around.marks & (Mark.Exhibit | Mark.Heading) ? hints & Hint.Chrome : hints;
  }
}

const isLink = ({ tag, size }: Element): boolean => tag === Tag.A && size > 0;

/** A run of long links with no words between them, tucked into a sentence: a card that opens under the pointer. */
function isHoverCard(element: Element, block: Element): boolean {
  if (element.tag !== Tag.Span || element.linked < element.size || element.size < HOVER_CARD_SIZE) return false;
  return block.loose - block.looseLinked > 40 && element.kept.filter(isLink).length > 2;
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

const isTopHeading = ({ isHeading, name }: Element): boolean => isHeading && name <= "h3";

/** The heading that the page's title is made from, else its only first-level heading. */
function findHeadline(root: Element, titles: string[]): Element | undefined {
  const headings = findAll(root, isTopHeading, HOLDS.heading).filter(({ size }) => size > 0 && size <= 400);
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
