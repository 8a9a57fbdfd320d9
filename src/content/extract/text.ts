import * as elementTable from "../html/elements.js";
import * as layout from "../html/layout.js";
import type { Element, Tree } from "../html/tree.js";
import { collapseSpace } from "./characters.js";
import { codeOf } from "./code.js";
import { Joints, signsOf } from "./joints.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Field, Flag, Size } = layout;
const { Tag, TRAITS, Trait } = elementTable;

type Skip = (element: Element) => boolean;

/** An element's text on one line. */
export function lineOf(element: Element): string {
  return collapseSpace(element.onlyText ?? plainText([element])).trim();
}

/** The kept text of some elements, a block to a line. The cells of a table row share a line. */
export function plainText(roots: Element[], skip?: Skip): string {
  const writer = new TextWriter(skip);
  for (const { tree, at } of roots) {
    writer.element(tree, at);
    writer.endLine(tree);
  }
  return writer.lines.join("\n");
}

class TextWriter {
  readonly lines: string[] = [];
  readonly #skip: Skip | undefined;
  readonly #joints = new Joints();
  #line = "";
  /** The line goes on with this range of the tree's text. Neighbouring nodes are neighbours there too. */
  #from = 0;
  #to = 0;
  #endsInSpace = false;
  #isUntidy = false;

  constructor(skip: Skip | undefined) {
    this.#skip = skip;
  }

  endLine(tree: Tree): void {
    if (this.#from === this.#to && this.#line === "") return;
    this.#cut(tree);
    const line = (this.#isUntidy ? collapseSpace(this.#line) : this.#line).trim();
    if (line !== "") this.lines.push(line);
    this.#line = "";
    this.#isUntidy = this.#endsInSpace = false;
    this.#joints.reset();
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
    if (this.#skip?.(tree.elementAt(at))) return;
    const { words } = tree;
    const tag = words[at + Field.Tag]!;
    const isCell = tag === Tag.Td || tag === Tag.Th;
    const breaks = tag === Tag.Br || (TRAITS[tag]! & Trait.Block && !isCell);
    if (isCell) this.#append(tree, " ");
    else if (breaks) this.endLine(tree);
    const gloss = words[at + Field.Flags]! & Flag.Glossed ? tree.elementAt(at).gloss : undefined;
    if (gloss?.label && words[at + Field.Size]! > 0) this.lines.push(gloss.label);
    if (gloss?.formula) {
      this.#append(tree, gloss.formula);
      if (breaks) this.endLine(tree);
      return;
    }
    if (TRAITS[tag]! & Trait.Preformatted) {
      const code = codeOf(tree.elementAt(at), this.#skip);
      if (code !== "") this.lines.push(code);
      return;
    }
    const signs =
      gloss || tag === Tag.Sup || tag === Tag.Sub || tag === Tag.Q ? signsOf(tree.elementAt(at)) : undefined;
    if (signs) this.#append(tree, signs[0]);
    for (let child = at + Size.ElementWords; child < words[at + Field.End]!; child = words[child + Field.End]!) {
      const childTag = words[child + Field.Tag]!;
      if (childTag === 0) this.#text(tree, child, at);
      else if (!(words[child + Field.Flags]! & Flag.Dropped || TRAITS[childTag]! & Trait.NotText))
        this.element(tree, child);
    }
    if (signs?.[1]) this.#append(tree, signs[1]);
    if (breaks) this.endLine(tree);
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
