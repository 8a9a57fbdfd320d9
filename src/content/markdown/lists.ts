// How the items of a list are marked, and how a definition list falls into items.
import { Attribute } from "../html/attributes.js";
import { Tag } from "../html/elements.js";
import { type Element, HOLDS, isKept, type Node } from "../html/nodes.js";
import { spelled } from "./numerals.js";

function numberIn(value: string | undefined): number | undefined {
  return value !== undefined && /^\d{1,8}$/.test(value) ? Number(value) : undefined;
}

/** Gives each item of one list its bullet or the page's own number. */
export class ListMarkers {
  /** Whether the latest item must be set off from what precedes it. */
  needsBlankLine = false;
  private readonly isOrdered: boolean;
  private readonly step: number;
  /** The list's `type`, if it counts in letters or Roman numerals. */
  private readonly letters: string | undefined;
  private number: number;
  private marker = "";

  constructor(list: Element) {
    this.isOrdered = list.tag === Tag.Ol;
    this.step = this.isOrdered && list.attributes.reversed !== undefined ? -1 : 1;
    this.number = numberIn(list.attribute(Attribute.Start)) ?? (this.step < 0 ? list.kept.length : 1);
    // Markdown has no letters for a list, so they follow a bullet. No block could follow them on their line.
    const fitsLetters = this.isOrdered && !(list.holds & (HOLDS.code | HOLDS.table | HOLDS.quote));
    this.letters = fitsLetters ? list.attribute(Attribute.Type)?.match(/^[ai]$/i)?.[0] : undefined;
  }

  /** What begins the further lines of the latest item. */
  get indent(): string {
    return " ".repeat(this.marker.length);
  }

  /** What begins the first line of the next item. */
  next(item: Element): string {
    this.needsBlankLine = false;
    // A list directly inside a list belongs to the item before it.
    if (item.isList) return this.indent;
    const isDone = item.gloss?.isDone;
    const box = isDone === undefined ? "" : isDone ? "[x] " : "[ ] ";
    if (!this.isOrdered) {
      this.marker = "- ";
      return this.marker + box;
    }
    const { letters } = this;
    const number = numberIn(item.attributes.value) ?? this.number;
    this.number = number + this.step;
    // Only a list that starts at 1 can interrupt a paragraph.
    this.needsBlankLine = this.marker === "" && number !== 1 && !letters;
    this.marker = letters ? "- " : `${Math.max(0, number)}. `;
    return this.marker + box + (letters ? `${spelled(number, letters)}. ` : "");
  }
}

/** The nodes of a definition list before its first term, and then those of each group of terms and definitions. */
export function entriesOf(list: Element): Node[][] {
  const entries: Node[][] = [[]];
  let defined = true;
  const add = (part: Node): void => {
    const isTerm = isKept(part) && part.name === "dt";
    if (isTerm && (defined || part.linked === part.size)) entries.push([]);
    if (isKept(part)) defined = !isTerm;
    entries[entries.length - 1]!.push(part);
  };
  for (const child of list.children) {
    if (isKept(child) && child.name === "div") child.children.forEach(add);
    else add(child);
  }
  return entries;
}
