import * as layout from "../html/layout.js";
import type { Element } from "../html/nodes.js";
import { collapseSpace } from "./characters.js";

const { Field, Flag, Size } = layout;

/**
 * The kept text of a small element, on one line, or undefined if it has more than about `most` characters. It needs
 * no sums and stops early, so it can be asked of any element.
 */
export function peek({ tree, at: start, end }: Element, most: number): string | undefined {
  const { words } = tree;
  let text = "";
  let size = 0;
  let nodesLeft = 20 + 4 * most;
  for (let at = start + Size.ElementWords; at < end; ) {
    const isText = words[at + Field.Tag] === 0;
    if (isText) size += words[at + Field.Size]!;
    if (size > most || nodesLeft-- === 0) return undefined;
    if (isText) text += tree.textAt(at);
    at = isText || words[at + Field.Flags]! & Flag.Dropped ? words[at + Field.End]! : at + Size.ElementWords;
  }
  return collapseSpace(text).trim();
}

/** The kept text of an element that holds nothing but numbers, with a space between each two. */
export function numbersIn({ tree, at: start, end }: Element): string | undefined {
  const { words } = tree;
  let numbers = "";
  for (let at = start + Size.ElementWords; at < end; ) {
    const isText = words[at + Field.Tag] === 0;
    const text = isText ? tree.textAt(at) : "";
    if (/[^\d\s.:|]/.test(text)) return undefined;
    numbers += `${text} `;
    at = isText || words[at + Field.Flags]! & Flag.Dropped ? words[at + Field.End]! : at + Size.ElementWords;
  }
  return numbers.replace(/\D+/g, " ").trim();
}

/** Whether a text is a run of numbers that rise by one, as those beside code or under a carousel do. */
export function isCounting(text: string | undefined): boolean {
  if (!text || !/^[\d ]+$/.test(text)) return false;
  const numbers = text.split(" ").map(Number);
  return numbers.every((number, index) => number === numbers[0]! + index);
}

/** The element just before another among its parent's children, dropped or not, unless words stand between them. */
export function elementBefore({ tree, at: start, parent }: Element): Element | undefined {
  if (!parent) return undefined;
  const { words } = tree;
  let before = tree.placeOf(words[start + Field.Index]! - 1);
  if (before === parent.at) return undefined;
  while (words[before + Field.Parent] !== parent.at) before = words[before + Field.Parent]!;
  for (let at = words[before + Field.End]!; at < start; at += Size.TextWords)
    if (words[at + Field.Size]! > 0) return undefined;
  return tree.elementAt(before);
}

/** The same for the element just after it. */
export function elementAfter({ tree, end, parent }: Element): Element | undefined {
  const { words } = tree;
  const isSpace = end < parent!.end && words[end + Field.Tag] === 0 && words[end + Field.Size] === 0;
  const after = isSpace ? end + Size.TextWords : end;
  return after < parent!.end && words[after + Field.Tag] !== 0 ? tree.elementAt(after) : undefined;
}

/** The child elements, dropped or not, of an element that has no words of its own and at most `most` of them. */
export function partsOf({ tree, at: parent, end }: Element, most: number): Element[] | undefined {
  const { words } = tree;
  const parts: Element[] = [];
  for (let at = parent + Size.ElementWords; at < end; at = words[at + Field.End]!) {
    if (words[at + Field.Tag] === 0 ? words[at + Field.Size]! > 0 : parts.push(tree.elementAt(at)) > most)
      return undefined;
  }
  return parts;
}

/** The outermost elements below `root` that pass the test, dropped or not, among `most` nodes from a place on. */
export function seek(
  root: Element,
  test: (element: Element) => boolean,
  most: number,
  from = root.at + Size.ElementWords,
): Element[] {
  const { tree, end } = root;
  const { words } = tree;
  const found: Element[] = [];
  for (let at = from, left = most; at < end && left > 0; left--) {
    const isText = words[at + Field.Tag] === 0;
    const isFound = !isText && test(tree.elementAt(at));
    if (isFound) found.push(tree.elementAt(at));
    at = isText || isFound ? words[at + Field.End]! : at + Size.ElementWords;
  }
  return found;
}

/** The text that comes before an element and after it in the page, a few characters of each. */
export function surroundings({ tree: { words, text }, at: start, end }: Element): [string, string] {
  let [from, to] = [-1, 0];
  for (let at = start; at < end; at += words[at + Field.Tag] === 0 ? Size.TextWords : Size.ElementWords) {
    if (words[at + Field.Tag] !== 0 || words[at + Field.Flags]! & Flag.InSource) continue;
    if (from < 0) from = words[at + Field.From]!;
    to = words[at + Field.To]!;
  }
  return [text.slice(Math.max(0, from - 12), from), text.slice(to, to + 4)];
}
