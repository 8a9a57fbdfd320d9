import * as elementTable from "../html/elements.js";
import * as layout from "../html/layout.js";
import { type Element, HEADINGS, HOLDS, names } from "../html/nodes.js";
import type { Tree } from "../html/tree.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Field, Flag, Size } = layout;
const { TRAITS, Trait } = elementTable;

/** A long page reports this many blocks from each end, which is where a site's boilerplate stands. */
const BLOCKS_PER_END = 150;
/** Text that labels what follows it. It repeats across a site without being boilerplate. */
const LABELS = new Set([...HEADINGS, ...names("th dt dd caption summary")]);
/** Taking one repeated item out of these would damage them. */
const WHOLES = names("ul ol dl pre blockquote figure p");

const FNV_OFFSET = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;

/** Continues an FNV-1a hash over a range of a text, passing over white space. */
function mix(hash: number, text: string, from: number, to: number): number {
  let mixed = hash;
  for (let at = from; at < to; at++) {
    const code = text.charCodeAt(at);
    if (code > 32) mixed = Math.imul(mixed ^ code, FNV_PRIME);
  }
  return mixed;
}

/** The candidates for boilerplate, by their places in the tree, each with a hash of its own text and its ancestors' tags. */
export interface Blocks {
  places: number[];
  hashes: number[];
}

/** The tree must be measured. */
export function hashBlocks(tree: Tree): Blocks {
  const blocks: Blocks = { places: [], hashes: [] };
  hashInside(tree, tree.root.at, FNV_OFFSET, FNV_OFFSET, blocks);
  for (const list of [blocks.places, blocks.hashes]) list.splice(BLOCKS_PER_END, list.length - 2 * BLOCKS_PER_END);
  return { places: blocks.places, hashes: blocks.hashes.map((hash) => hash >>> 0) };
}

/** Adds the blocks inside an element, and continues the hash with the text that is in none of them. */
function hashInside(tree: Tree, parent: number, path: number, hashSoFar: number, blocks: Blocks): number {
  const { words, text } = tree;
  let hash = hashSoFar;
  for (let at = parent + Size.ElementWords; at < words[parent + Field.End]!; at = words[at + Field.End]!) {
    const tag = words[at + Field.Tag]!;
    if (tag === 0) hash = mix(hash, text, words[at + Field.From]!, words[at + Field.To]!);
    else if (words[at + Field.Flags]! & Flag.Dropped || words[at + Field.Size] === 0) continue;
    else if (!(TRAITS[tag]! & Trait.Block)) hash = hashInside(tree, at, path, hash, blocks);
    else if (!(TRAITS[tag]! & Trait.Preformatted)) {
      const name = tree.nameAt(at);
      const childPath = mix(path, name, 0, name.length);
      const childHash = hashInside(tree, at, childPath, childPath, blocks);
      if (words[at + Field.Loose] === 0) continue;
      blocks.places.push(at);
      blocks.hashes.push(childHash);
    }
  }
  return hash;
}

/** What the rest of a site says about one page: which of its blocks stand on many other pages too. */
export class Repeats {
  private readonly blocks = new Set<number>();

  constructor({ places, hashes }: Blocks, isBoilerplate: ((block: number) => boolean) | undefined) {
    if (isBoilerplate)
      for (const [index, at] of places.entries()) if (isBoilerplate(hashes[index]!)) this.blocks.add(at);
  }

  has(block: Element): boolean {
    return this.blocks.size > 0 && this.blocks.has(block.at);
  }

  /** Drops what repeats before the first and after the last text of the page's own. `root` must be measured. */
  trimEnds(root: Element): void {
    if (this.blocks.size === 0) return;
    const tallies = new Map<Element, Tally>();
    // With next to nothing of its own, the page may be the one whose text all the others quote.
    if (this.tally(root, tallies).all >= root.size) return;
    trim(root, tallies, 1);
    trim(root, tallies, -1);
  }

  private tally(element: Element, tallies: Map<Element, Tally>): Tally {
    const own = this.has(element) ? element.loose : 0;
    const tally = { all: own, unlabelled: own };
    for (let child = element.firstKept; child; child = child.nextKept) {
      const inner = this.tally(child, tallies);
      tally.all += inner.all;
      tally.unlabelled += inner.unlabelled;
    }
    if (LABELS.has(element.name)) tally.unlabelled = 0;
    if (tally.all > 0) tallies.set(element, tally);
    return tally;
  }
}

/** The size of the repeated text inside an element, with and without labels. */
interface Tally {
  all: number;
  unlabelled: number;
}

function isRepeated(element: Element, tally: Tally | undefined): boolean {
  if (!tally || tally.unlabelled === 0 || element.holds & HOLDS.code) return false;
  if (tally.all >= element.size) return true;
  // A bar of "previous" and "next" links repeats in all but the titles of its targets.
  return tally.all >= 0.6 * element.size && element.prose === 0 && !(element.holds & HOLDS.heading);
}

function trim(parent: Element, tallies: Map<Element, Tally>, direction: 1 | -1): void {
  const children = direction === 1 ? parent.children : parent.children.toReversed();
  let labels: Element[] = [];
  for (const child of children) {
    if (typeof child === "string") {
      if (/[\p{L}\p{N}]/u.test(child)) return;
    } else if (child.dropped || child.size === 0) continue;
    else if (isRepeated(child, tallies.get(child))) {
      for (const boilerplate of [...labels, child]) boilerplate.dropped = true;
      labels = [];
    } else if (child.isHeading && tallies.has(child)) labels.push(child);
    else {
      const isDataTable = child.name === "table" && !(child.holds & HOLDS.heading);
      if (!WHOLES.has(child.name) && !isDataTable) trim(child, tallies, direction);
      return;
    }
  }
}
