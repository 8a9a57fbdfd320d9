// The handles on a tree's nodes, and the ways to walk them.
import * as attributeTable from "./attributes.js";
import * as elementTable from "./elements.js";
import * as layout from "./layout.js";
import type { Tree } from "./tree.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Field, Flag, Size } = layout;
const { TRAITS, Trait } = elementTable;
const { Attribute } = attributeTable;

/**
 * Text is a plain string, with its character references decoded and without control characters. A run of ASCII white
 * space is one space, except inside elements such as `pre`, `code` and `textarea`.
 */
export type Node = Element | string;

/** What an element means beyond its tag, as extract/widgets has recognised it. */
export interface Gloss {
  /** TeX between dollar signs, which stands for the element. */
  formula?: string;
  /** The text of a block of code, where the tree has lost its white space. */
  code?: string;
  language?: string;
  /** The name of the tab that shows it. */
  label?: string;
  /** It is a note or a warning, of one of GitHub's kinds or of none. */
  callout?: string;
  /** It is an item of a task list. */
  isDone?: boolean;
  isStruck?: boolean;
  /** What is written before and after it. */
  signs?: Signs;
}

export type Signs = readonly [before: string, after: string];

/** A set from a list of names with spaces between them. */
export function names(list: string): ReadonlySet<string> {
  return new Set(list.split(" "));
}

export const HEADINGS = names("h1 h2 h3 h4 h5 h6");

/** Bits of `Element.holds`: what an element is or has inside it. */
export const HOLDS = { heading: 1, code: 2, table: 4, image: 8, link: 16, landmark: 32, quote: 64 } as const;

/**
 * An element and what the extractor learns about it. Each has one handle, so handles can be compared and be keys.
 * Trees are at most LIMITS.nesting deep, so walks may recurse.
 */
export class Element {
  readonly tree: Tree;
  /** Its place in the tree's words. Places rise in document order. */
  readonly at: number;
  /** In lower case. */
  name: string;
  /** Its `Tag`. */
  tag: number;
  gloss: Gloss | undefined;
  readonly #words: Int32Array;
  #children: Node[] | undefined;
  #attributes: Record<string, string | undefined> | undefined;

  constructor(tree: Tree, at: number) {
    this.tree = tree;
    this.at = at;
    this.name = tree.nameAt(at);
    this.tag = tree.words[at + Field.Tag]!;
    this.#words = tree.words;
  }

  /** It starts a new line. */
  get isBlock(): boolean {
    return (TRAITS[this.tag]! & Trait.Block) !== 0;
  }

  get isHeading(): boolean {
    return (TRAITS[this.tag]! & Trait.Heading) !== 0;
  }

  get isPreformatted(): boolean {
    return (TRAITS[this.tag]! & Trait.Preformatted) !== 0;
  }

  get isList(): boolean {
    return (TRAITS[this.tag]! & Trait.List) !== 0;
  }

  /** It is shown as code within a line. */
  get isCode(): boolean {
    return (TRAITS[this.tag]! & Trait.Code) !== 0;
  }

  /** It holds code, drawings or choices rather than the page's text. */
  get isNotText(): boolean {
    return (TRAITS[this.tag]! & Trait.NotText) !== 0;
  }

  get parent(): Element | undefined {
    return this.at === 0 ? undefined : this.tree.elementAt(this.#words[this.at + Field.Parent]!);
  }

  /** The place after all that is inside it. */
  get end(): number {
    return this.#words[this.at + Field.End]!;
  }

  /** Dropped or not. */
  get children(): readonly Node[] {
    if (this.#children) return this.#children;
    const { tree, end } = this;
    const words = this.#words;
    const children: Node[] = [];
    for (let at = this.at + Size.ElementWords; at < end; at = words[at + Field.End]!) {
      children.push(words[at + Field.Tag] === 0 ? tree.textAt(at) : tree.elementAt(at));
    }
    this.#children = children;
    return children;
  }

  /** Its text, if it has no other child. */
  get onlyText(): string | undefined {
    const first = this.at + Size.ElementWords;
    // Any element is longer than that.
    return this.end === first + Size.TextWords ? this.tree.textAt(first) : undefined;
  }

  /** The child elements that have not been dropped. */
  get kept(): Element[] {
    const kept: Element[] = [];
    for (let child = this.firstKept; child; child = child.nextKept) kept.push(child);
    return kept;
  }

  /** With `nextKept`, this goes through `kept` without making a list. */
  get firstKept(): Element | undefined {
    return this.#keptIn(this.at + Size.ElementWords, this.end);
  }

  get nextKept(): Element | undefined {
    return this.#keptIn(this.end, this.#words[this.#words[this.at + Field.Parent]! + Field.End]!);
  }

  #keptIn(from: number, end: number): Element | undefined {
    const words = this.#words;
    for (let at = from; at < end; at = words[at + Field.End]!) {
      if (words[at + Field.Tag] !== 0 && !(words[at + Field.Flags]! & Flag.Dropped)) return this.tree.elementAt(at);
    }
    return undefined;
  }

  /** The first of `kept` that passes the test. */
  child(test: (child: Element) => boolean): Element | undefined {
    let child = this.firstKept;
    while (child && !test(child)) child = child.nextKept;
    return child;
  }

  /** Whether the other is this element or is inside it. */
  contains(other: Element): boolean {
    return this.at <= other.at && other.at < this.end;
  }

  has(attribute: number): boolean {
    return this.tree.hasAt(this.at, attribute);
  }

  /** The decoded value of one of the `Attribute`s. */
  attribute(attribute: number): string | undefined {
    return this.tree.attributeAt(this.at, attribute);
  }

  get className(): string | undefined {
    return this.attribute(Attribute.Class);
  }

  get href(): string | undefined {
    return this.attribute(Attribute.Href);
  }

  get role(): string | undefined {
    return this.attribute(Attribute.Role);
  }

  /** All of them, by their lower-case names. This decodes each, so a pass over a whole page should ask by `attribute`. */
  get attributes(): Readonly<Record<string, string | undefined>> {
    this.#attributes ??= this.tree.attributesAt(this.at);
    return this.#attributes;
  }

  /** The values of all its attributes, at a fraction of the cost of `attributes`. */
  get values(): string[] {
    return this.tree.valuesAt(this.at);
  }

  /** Left out of the content, with everything inside it. The sums around it follow at the next `measure`. */
  get dropped(): boolean {
    return (this.#words[this.at + Field.Flags]! & Flag.Dropped) !== 0;
  }

  set dropped(dropped: boolean) {
    if (dropped === this.dropped) return;
    this.#words[this.at + Field.Flags]! ^= Flag.Dropped;
    this.#outdate(this.#words[this.at + Field.Parent]!);
  }

  /** Has the sums of the element at a place made anew, and those around it. */
  #outdate(place: number): void {
    const words = this.#words;
    // The root is its own parent.
    for (let at = place; !(words[at + Field.Flags]! & Flag.Stale); ) {
      words[at + Field.Flags]! |= Flag.Stale;
      at = words[at + Field.Parent]!;
    }
  }

  /** Makes it count as a kept element of another tag, which has no name or role to be judged by. */
  recast(tag: number): void {
    this.tag = this.#words[this.at + Field.Tag] = tag;
    this.name = this.tree.nameAt(this.at);
    for (const attribute of [Attribute.Class, Attribute.Id, Attribute.Role, Attribute.Hidden, Attribute.Style])
      this.#words[this.at + Field.Present + (attribute >> 5)]! &= ~(1 << attribute);
    this.dropped = false;
    this.#outdate(this.at);
  }

  annotate(gloss: Gloss): void {
    const words = this.#words;
    this.gloss = { ...this.gloss, ...gloss };
    words[this.at + Field.Flags]! |= Flag.Glossed;
    if (gloss.formula === undefined) return;
    words[this.at + Field.Flags]! |= Flag.Sealed;
    words[this.at + Field.Size] = words[this.at + Field.Loose] = gloss.formula.length;
    this.#outdate(words[this.at + Field.Parent]!);
  }

  /** Shown in the Markdown but not part of the running text, as a caption is. */
  get apart(): boolean {
    return (this.#words[this.at + Field.Flags]! & Flag.Apart) !== 0;
  }

  set apart(apart: boolean) {
    if (apart !== this.apart) this.#words[this.at + Field.Flags]! ^= Flag.Apart;
  }

  // The sums, as `measure` has last made them.

  /** The length of the text inside, without white space. A CJK character counts as two. */
  get size(): number {
    return this.#words[this.at + Field.Size]!;
  }

  /** How much of `size` is link text. */
  get linked(): number {
    return this.#words[this.at + Field.Linked]!;
  }

  /** How much of `size` reads as paragraphs. */
  get prose(): number {
    return this.#words[this.at + Field.Prose]! / 2;
  }

  /** How much of `size` is not inside a further block. */
  get loose(): number {
    return this.#words[this.at + Field.Loose]!;
  }

  /** How much of `loose` is link text. */
  get looseLinked(): number {
    return this.#words[this.at + Field.LooseLinked]!;
  }

  /** Bits of `HOLDS`. */
  get holds(): number {
    return this.#words[this.at + Field.Holds]!;
  }
}

/** Whether a node is an element that has not been dropped. */
export function isKept(node: Node | undefined): node is Element {
  return typeof node === "object" && !node.dropped;
}

/** Visits the kept elements below `root` in document order. Returning false skips an element's inside. */
function walk(root: Element, visit: (element: Element) => boolean | undefined): void {
  const { tree, end } = root;
  const { words } = tree;
  for (let at = root.at + Size.ElementWords; at < end; ) {
    const enters =
      words[at + Field.Tag] !== 0 && !(words[at + Field.Flags]! & Flag.Dropped) && visit(tree.elementAt(at)) !== false;
    at = enters ? at + Size.ElementWords : words[at + Field.End]!;
  }
}

/** The outermost kept elements below `root` that pass the test. With `holding`, only those with one of these `HOLDS`. */
export function findAll(root: Element, test: (element: Element) => boolean, holding?: number): Element[] {
  const found: Element[] = [];
  walk(root, (element) => {
    if (holding !== undefined && !(element.holds & holding)) return false;
    if (!test(element)) return true;
    found.push(element);
    return false;
  });
  return found;
}

/** An element, then its parent, and so on up to the document. */
export function lineage(element: Element): Element[] {
  const line: Element[] = [];
  for (let at: Element | undefined = element; at; at = at.parent) line.push(at);
  return line;
}

/** The share of an element's text that is link text. */
export function linkShare(element: Element): number {
  return element.size === 0 ? 0 : element.linked / element.size;
}
