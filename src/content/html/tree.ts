// A page's tree is one Int32Array, which the WebAssembly module fills in document order. An `Element` is a handle on
// some of its words, made when it is first asked for, and so are its strings and its list of children.
//
// The tree closes elements whose end tags are left out, and otherwise follows the tags as written: it adds no missing
// `html`, `body` or `tbody`, moves nothing out of a table, and does not reopen misnested formatting elements.
//
// Find elements with `having`, the walks of nodes.ts or `selectRegions`. To leave one out, set `dropped` and call
// `measure`. `plainText` and `toMarkdown` read what is kept.
import { LIMITS } from "../../model/limits.js";
import { ReadingBudget } from "../../model/reading-budget.js";
import * as attributeTable from "./attributes.js";
import * as elementTable from "./elements.js";
import * as layout from "./layout.js";
import { Machine } from "./machine.js";
import { Element } from "./nodes.js";
import { attributeValue, literalText } from "./strings.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Field, Flag, Size, SpanField, Spent, TreeField } = layout;
const { TAG_NAMES, Tag } = elementTable;
const { ATTRIBUTE_NAMES } = attributeTable;

const BUDGETS = { [Spent.Elements]: "elements", [Spent.Pieces]: "pieces", [Spent.Characters]: "characters" } as const;
const NAME_ENDS = new Set(Buffer.from("\t\n\f\r />"));
const isWanted = new Uint8Array(Size.TagIds);
let trees = 0;

/**
 * Parses any string or UTF-8 as HTML, in linear time, as far as LIMITS.parsedBytes and a `ReadingBudget` go. The tree
 * goes on reading the bytes, so they must not change.
 */
export function parseHtml(html: string | Buffer): Tree {
  return parse(html, true, (tree) => tree);
}

/**
 * The same for a tree that is needed only until `read` returns. It stays in the module's memory, which spares the
 * collector a copy of several times the page's size.
 */
export function withTree<Result>(html: string | Buffer, read: (tree: Tree) => Result): Result {
  return parse(html, false, read);
}

function parse<Result>(html: string | Buffer, isCopied: boolean, read: (tree: Tree) => Result): Result {
  const source =
    typeof html === "string" ? Buffer.from(html.slice(0, LIMITS.parsedBytes)) : html.subarray(0, LIMITS.parsedBytes);
  const machine = Machine.reading(source, false);
  const result = read(new Tree(source, machine, isCopied));
  machine.release();
  return result;
}

export class Tree {
  /** The nodes, by the `Field`s of layout.ts, and after them the attributes. For passes that need no handles. */
  readonly words: Int32Array;
  /** The text of all nodes but scripts and style sheets. */
  readonly text: string;
  readonly root: Element;
  /** Tells it from the other trees of this thread, without keeping it alive. */
  readonly serial = ++trees;
  /** Set if the page was too large to be read whole. */
  readonly note: string | undefined;
  readonly #source: Buffer;
  /** Where in `words` the attributes start, the elements' places, and the bounds of the values in `#valueText`. */
  readonly #spans: number;
  readonly #places: number;
  readonly #bounds: number;
  readonly #valueText: string;
  readonly #values: (string | undefined)[];
  readonly #handles: (Element | undefined)[];
  #elements: Element[] | undefined;

  constructor(source: Buffer, machine: Machine, isCopied: boolean) {
    const results = machine.run.buildTree() / 4;
    const { bytes, words } = machine;
    const field = (which: number): number => words[results + which]!;
    this.#source = source;
    const own = words.subarray(field(TreeField.Nodes) / 4, field(TreeField.BoundsEnd) / 4);
    this.words = isCopied ? own.slice() : own;
    this.text = bytes.toString("utf16le", field(TreeField.Text), field(TreeField.TextEnd));
    this.#spans = this.words[Field.End]!;
    this.#places = (field(TreeField.Places) - field(TreeField.Nodes)) >> 2;
    this.#bounds = (field(TreeField.Bounds) - field(TreeField.Nodes)) >> 2;
    this.#valueText = bytes.toString("utf16le", field(TreeField.Values), field(TreeField.ValuesEnd));
    this.#values = new Array(this.words.length - this.#bounds);
    this.#handles = new Array(this.#bounds - this.#places);
    const spent = BUDGETS[field(TreeField.Spent) as keyof typeof BUDGETS];
    this.note = spent && ReadingBudget.noteOn(spent);
    this.root = this.elementAt(0);
  }

  /** Every element, dropped or not, in document order. */
  get elements(): readonly Element[] {
    this.#elements ??= Array.from(this.words.subarray(this.#places + 1, this.#bounds), (at) => this.elementAt(at));
    return this.#elements;
  }

  /** Those of `elements` that have one of these `Tag`s or one of these `Attribute`s. It makes no handle for others. */
  having({ tags = [], attributes = [] }: { tags?: readonly number[]; attributes?: readonly number[] }): Element[] {
    const wanted = [0, 0];
    for (const attribute of attributes) wanted[attribute >> 5]! |= 1 << attribute;
    const [low, high] = wanted as [number, number];
    isWanted.fill(0);
    for (const tag of tags) isWanted[tag] = 1;
    const { words } = this;
    const found: Element[] = [];
    for (let index = this.#places + 1; index < this.#bounds; index++) {
      const at = words[index]!;
      const has = (words[at + Field.Present]! & low) | (words[at + Field.Present + 1]! & high);
      if (has | isWanted[words[at + Field.Tag]!]!) found.push(this.elementAt(at));
    }
    return found;
  }

  /** The place of the element with this number in document order. */
  placeOf(index: number): number {
    return this.words[this.#places + index]!;
  }

  // The rest takes the place of a node in `words`.

  elementAt(at: number): Element {
    const index = this.words[at + Field.Index]!;
    this.#handles[index] ??= new Element(this, at);
    return this.#handles[index];
  }

  textAt(at: number): string {
    const { words } = this;
    const from = words[at + Field.From]!;
    const to = words[at + Field.To]!;
    return words[at + Field.Flags]! & Flag.InSource ? literalText(this.#source, from, to) : this.text.slice(from, to);
  }

  nameAt(at: number): string {
    const tag = this.words[at + Field.Tag]!;
    if (tag < Tag.FirstUnlisted) return TAG_NAMES[tag - 1]!;
    const start = this.words[at + Field.Source]! + 1;
    let end = start;
    while (!NAME_ENDS.has(this.#source[end]!)) end++;
    return literalText(this.#source, start, end).toLowerCase();
  }

  /** The bytes from an element's start tag to the first start tag after it. */
  sourceAt(at: number): Buffer {
    const { words } = this;
    let next = words[at + Field.End]!;
    while (next < this.#spans && words[next + Field.Tag] === 0) next += Size.TextWords;
    return this.#source.subarray(words[at + Field.Source], next < this.#spans ? words[next + Field.Source] : undefined);
  }

  hasAt(at: number, attribute: number): boolean {
    return (this.words[at + Field.Present + (attribute >> 5)]! & (1 << attribute)) !== 0;
  }

  attributeAt(at: number, attribute: number): string | undefined {
    return this.hasAt(at, attribute) ? this.#valueOf(this.#spanOf(at, attribute)) : undefined;
  }

  /** For an attribute that the element has. Values with one number are the same. A very long one has -1. */
  valueNumberAt(at: number, attribute: number): number {
    return this.words[this.#spanOf(at, attribute) + SpanField.Value]!;
  }

  /** Every value's number is below this. */
  get valueCount(): number {
    return this.#values.length;
  }

  #spanOf(at: number, attribute: number): number {
    const { words } = this;
    let span = this.#spans + words[at + Field.FirstSpan]!;
    while (words[span + SpanField.Id] !== attribute) span += Size.TreeSpanWords;
    return span;
  }

  attributesAt(at: number): Record<string, string | undefined> {
    const { words } = this;
    const attributes: Record<string, string> = {};
    const end = this.#spans + words[at + Field.SpansEnd]!;
    for (let span = this.#spans + words[at + Field.FirstSpan]!; span < end; span += Size.TreeSpanWords) {
      const id = words[span + SpanField.Id]!;
      const name =
        id === 0
          ? literalText(
              this.#source,
              words[span + SpanField.NameStart]!,
              words[span + SpanField.NameEnd]!,
            ).toLowerCase()
          : ATTRIBUTE_NAMES[id - 1]!;
      attributes[name] ??= this.#valueOf(span);
    }
    return attributes;
  }

  valuesAt(at: number): string[] {
    const values: string[] = [];
    const end = this.#spans + this.words[at + Field.SpansEnd]!;
    for (let span = this.#spans + this.words[at + Field.FirstSpan]!; span < end; span += Size.TreeSpanWords)
      values.push(this.#valueOf(span));
    return values;
  }

  #valueOf(span: number): string {
    const { words } = this;
    const value = words[span + SpanField.Value]!;
    if (value < 0)
      return attributeValue(this.#source, words[span + SpanField.ValueStart]!, words[span + SpanField.ValueEnd]!);
    const bound = this.#bounds + value;
    this.#values[value] ??= this.#valueText.slice(words[bound], words[bound + 1]);
    return this.#values[value];
  }
}
