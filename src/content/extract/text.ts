import * as elementTable from "../html/elements.js";
import * as layout from "../html/layout.js";
import type { Element } from "../html/nodes.js";
import type { Tree } from "../html/tree.js";
import { collapseSpace, markStruck } from "./characters.js";
import { codeOf } from "./code.js";
import { isStruck, Joints, signsOf } from "./joints.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Field, Flag, Size } = layout;
const { byTag, Tag, TRAITS, Trait } = elementTable;

/** The elements that are more than the text inside them. */
const IS_SPECIAL = byTag(["pre", "xmp", "sup", "sub", "q", "s", "del", "strike"].map((name) => [name, true]));

type Skip = (element: Element) => boolean;

/** An element's text on one line. */
export function lineOf(element: Element): string {
  return collapseSpace(element.onlyText ?? plainText([element])).trim();
}

/** The kept text of some elements, a block to a line. The cells of a table row share a line. */
export function plainText(roots: Element[]): string {
  return textOf(roots, new TextWriter(0, undefined, false));
}

/** The same for a reader, who must not take what is struck out for current: that stands between `~~`. */
export function markedText(roots: Element[]): string {
  return textOf(roots, new TextWriter(0, undefined, true));
}

/** The same without what is set apart, and without what `skip` picks. */
export function runningText(roots: Element[], skip?: Skip): string {
  return textOf(roots, new TextWriter(Flag.Apart, skip, true));
}

function textOf(roots: Element[], writer: TextWriter): string {
  for (const { tree, at } of roots) {
    writer.element(tree, at);
    writer.endLine(tree);
  }
  return writer.lines.join("\n");
}

class TextWriter {
  readonly lines: string[] = [];
  readonly #skippedFlags: number;
  readonly #skip: Skip | undefined;
  readonly #marksStruck: boolean;
  readonly #joints = new Joints();
  #line = "";
  /** Inside struck text: the line up to there. `#line` then has the rest. */
  #unstruck: string | undefined;
  /** The line goes on with this range of the tree's text. Neighbouring nodes are neighbours there too. */
  #from = 0;
  #to = 0;
  #endsInSpace = false;
  #isUntidy = false;

  constructor(skippedFlags: number, skip: Skip | undefined, marksStruck: boolean) {
    this.#skippedFlags = skippedFlags;
    this.#skip = skip;
    this.#marksStruck = marksStruck;
  }

  endLine(tree: Tree): void {
    if (this.#unstruck !== undefined) {
      this.#endStruck(tree);
      this.endLine(tree);
      this.#startStruck(tree);
      return;
    }
    if (this.#from === this.#to && this.#line === "") return;
    this.#cut(tree);
    const line = (this.#isUntidy ? collapseSpace(this.#line) : this.#line).trim();
    if (line !== "") this.lines.push(line);
    this.#line = "";
    this.#isUntidy = this.#endsInSpace = false;
    this.#joints.reset();
  }

  #startStruck(tree: Tree): void {
    this.#cut(tree);
    this.#unstruck = this.#line;
    // An empty line would lose the space that the next text starts with.
    this.#line = "~";
  }

  #endStruck(tree: Tree): void {
    this.#cut(tree);
    this.#line = this.#unstruck + markStruck(this.#line.slice(1));
    this.#unstruck = undefined;
  }

  #cut(tree: Tree): void {
    this.#line += tree.text.slice(this.#from, this.#to);
    this.#from = this.#to;
  }

  #append(tree: Tree, text: string): void {
    this.#cut(tree);
    this.#line += text;
    this.#isUntidy = true;
    this.#endsInSpace = false;
    this.#joints.reset();
  }

  element(tree: Tree, at: number): void {
    const { words } = tree;
    const flags = words[at + Field.Flags]!;
    if (flags & this.#skippedFlags || this.#skip?.(tree.elementAt(at))) return;
    const tag = words[at + Field.Tag]!;
    const isCell = tag === Tag.Td || tag === Tag.Th;
    const breaks = tag === Tag.Br || (TRAITS[tag]! & Trait.Block && !isCell);
    if (isCell) this.#append(tree, " ");
    else if (breaks) this.endLine(tree);
    if (IS_SPECIAL[tag] || flags & Flag.Glossed) this.#special(tree.elementAt(at));
    else this.#inside(tree, at);
    if (breaks) this.endLine(tree);
  }

  #inside(tree: Tree, parent: number): void {
    const { words } = tree;
    for (let at = parent + Size.ElementWords; at < words[parent + Field.End]!; at = words[at + Field.End]!) {
      const tag = words[at + Field.Tag]!;
      if (tag === 0) this.#text(tree, at, parent);
      else if (!(words[at + Field.Flags]! & Flag.Dropped || TRAITS[tag]! & Trait.NotText)) this.element(tree, at);
    }
  }

  #special(element: Element): void {
    const { tree, gloss } = element;
    if (gloss?.label && element.size > 0) this.lines.push(gloss.label);
    const strikes = this.#marksStruck && this.#unstruck === undefined && isStruck(element);
    if (strikes) this.#startStruck(tree);
    if (gloss?.formula) this.#append(tree, gloss.formula);
    else if (element.isPreformatted) {
      const code = codeOf(element, this.#skip);
      if (code !== "") this.lines.push(code);
    } else {
      const [before, after] = signsOf(element) ?? [];
      if (before) this.#append(tree, before);
      this.#inside(tree, element.at);
      if (after) this.#append(tree, after);
    }
    if (strikes) this.#endStruck(tree);
  }

  #text(tree: Tree, at: number, parent: number): void {
    const { words } = tree;
    const flags = words[at + Field.Flags]!;
    if (flags & Flag.InSource) return this.#append(tree, tree.textAt(at));
    const joint = this.#joints.before(tree, at, parent);
    if (joint !== "") {
      this.#cut(tree);
      this.#line += joint;
    }
    const isLineStart = this.#from === this.#to && this.#line === "";
    const skipsSpace = flags & Flag.SpaceBefore && (isLineStart || this.#endsInSpace);
    const from = words[at + Field.From]! + (skipsSpace ? 1 : 0);
    if (from !== this.#to) {
      if (!isLineStart) this.#cut(tree);
      this.#from = from;
    }
    this.#to = words[at + Field.To]!;
    this.#endsInSpace = (flags & Flag.SpaceAfter) !== 0;
    if (flags & Flag.Untidy) this.#isUntidy = true;
  }
}

/** A text node's words, with one space between each two. Its flags say whether there was space around them. */
export function wordsAt(tree: Tree, at: number): string {
  const { words } = tree;
  const flags = words[at + Field.Flags]!;
  if (flags & (Flag.Untidy | Flag.InSource)) return collapseSpace(tree.textAt(at)).trim();
  const from = words[at + Field.From]! + (flags & Flag.SpaceBefore ? 1 : 0);
  const to = words[at + Field.To]! - (flags & Flag.SpaceAfter ? 1 : 0);
  return from < to ? tree.text.slice(from, to) : "";
}
