// What the office formats have in common, and its way to text and Markdown.

import { ReadingBudget } from "../../../model/reading-budget.js";
import { markStruck } from "../../extract/characters.js";
import { scriptSigns } from "../../extract/scripts.js";
import { backticksAround, escapeLineStart, escapeText, escapeUrl } from "../../markdown/escape.js";
import { InlineWriter } from "../../markdown/inline.js";
import { type Block, type ContentFields, oneLine } from "../content.js";
import { ReferenceList } from "../references.js";

export interface Look {
  bold?: boolean;
  italic?: boolean;
  struck?: boolean;
  code?: boolean;
  shift?: "raised" | "lowered";
  /** It may be relative. */
  link?: string;
}

export interface Run extends Look {
  /** A line feed is a line break. */
  text: string;
  /** Stands for the text, of a formula or a note's mark. */
  markdown?: string;
}

export interface Paragraph {
  runs: Run[];
  heading?: number;
  role?: "code" | "quote";
  /** Its depth in a list, from 0. */
  depth?: number;
  /** What its list puts before it: a number, or `BULLET`. A paragraph that goes on with an item has none. */
  label?: string;
}

export interface Table {
  /** The cells of each row by their columns. A merged cell stands once, at its top left. */
  rows: Map<number, Item[]>[];
}

export type Item = Paragraph | Table;

export const BULLET = "-";

/** What a reader has found in a file. */
export interface Reading extends Pick<ContentFields, "title" | "language" | "metadata"> {
  items: Item[];
  /** See `addNote`. */
  notes?: Item[][];
}

export function paragraphOf(text: string, heading?: number): Paragraph {
  return { runs: [{ text }], heading };
}

/** Adds a footnote, and returns its mark. */
export function addNote(notes: Item[][], note: Item[]): Run {
  const number = notes.push(note);
  return { text: `[${number}]`, markdown: `[^${number}]` };
}

export function paragraphsIn(items: Item[]): Paragraph[] {
  return items.flatMap((item) =>
    "runs" in item ? item : item.rows.flatMap((row) => paragraphsIn([...row.values()].flat())),
  );
}

/** A slide under its title or its number, with the speaker's notes as a quotation. */
export function slideOf(number: number, { title, body, notes }: Record<"title" | "body" | "notes", Item[]>): Item[] {
  const named = paragraphsIn(title)
    .filter(hasText)
    .flatMap(({ runs }) => [...runs, { text: " " }]);
  const spoken = paragraphsIn(notes)
    .filter(hasText)
    .map((each, at): Item => ({ runs: [{ text: at > 0 ? "" : "Notes: " }, ...labelled(each)], role: "quote" }));
  if (named.length + spoken.length === 0 && !body.some(hasText)) return [];
  return [named.length > 0 ? { runs: named, heading: 2 } : paragraphOf(`Slide ${number}`, 2), ...body, ...spoken];
}

/** A picture's description, unless its program has filled in the name of the file. */
export function descriptionOf(text: string | undefined): Paragraph[] {
  return text && !/\.\w{3,4}$/.test(text) ? [{ runs: [{ text, italic: true }] }] : [];
}

/** Whether a number is shown without its minus, as when a format marks a loss by its colour alone. */
export function lacksSign(shown: string, value: number): boolean {
  return value < 0 && /[1-9]/.test(shown) && !/[-−(]/.test(shown);
}

export function hasText(item: Item): boolean {
  return "runs" in item ? item.runs.some(({ text }) => text.trim() !== "") : paragraphsIn([item]).some(hasText);
}

/** With the signs that say what is raised or lowered. A program may cut one such text into several runs. */
function signed(runs: Run[]): Run[] {
  if (!runs.some(({ shift }) => shift)) return runs;
  const groups: { shift: Look["shift"]; text: string; runs: Run[] }[] = [];
  for (const run of runs) {
    if (run.text === "") continue;
    const shift = run.markdown ? undefined : run.shift;
    if (groups.length === 0 || groups.at(-1)!.shift !== shift) groups.push({ shift, text: "", runs: [] });
    groups.at(-1)!.text += run.text;
    groups.at(-1)!.runs.push(run);
  }
  return groups.flatMap(({ shift, text, runs }, at) => {
    if (!shift) return runs;
    const [before, after] = [groups[at - 1]?.text.slice(-12) ?? "", groups[at + 1]?.text.slice(0, 4) ?? ""];
    const precedesLowered = groups[at + 2]?.shift === "lowered";
    const signs = scriptSigns({ isRaised: shift === "raised", text: text.trim(), before, after, precedesLowered });
    if (!signs) return runs;
    const closing = text.endsWith(" ") ? `${signs[1]} ` : signs[1];
    return runs.map((run, place) => {
      const opened = place === 0 ? run.text.replace(/^ */, (space) => space + signs[0]) : run.text;
      return { ...run, text: place === runs.length - 1 ? opened.trimEnd() + closing : opened };
    });
  });
}

function textOf(runs: Run[]): string {
  return signed(runs)
    .map(({ text }) => text)
    .join("");
}

/** The same with marks around what is struck out, which a program may have cut into several runs. */
function markedTextOf(runs: Run[]): string {
  let [done, struck] = ["", ""];
  for (const run of signed(runs)) {
    if (run.struck || run.text === "") struck += run.text;
    else [done, struck] = [done + markStruck(struck) + run.text, ""];
  }
  return done + markStruck(struck);
}

function labelled({ runs, label }: Paragraph): Run[] {
  return label && label !== BULLET ? [{ text: `${label} ` }, ...runs] : runs;
}

/** The paragraphs of a cell or a note, as the lines of one. */
function joined(items: Item[]): Run[] {
  return paragraphsIn(items)
    .filter(hasText)
    .flatMap((paragraph, at) => (at > 0 ? [{ text: "\n" }, ...labelled(paragraph)] : labelled(paragraph)));
}

const LINK_SCHEME = /^(?:https?|ftp|mailto|tel):/;
const MAX_DEPTH = 9;

interface ListItem {
  depth: number;
  indent: string;
  /** A bullet has none. */
  number?: number;
  /** The bullet, or what follows the number. */
  sign: string;
}

/** Markdown counts on from a list's first item, so a number that does not follow starts a list with the other sign. */
function signOf(label: string, number: number, sibling: ListItem | undefined): string {
  if (sibling?.number === undefined) return label.at(-1)!;
  return (number === sibling.number + 1) === (sibling.sign === ".") ? "." : ")";
}

class Writer {
  readonly blocks: Block[] = [];
  readonly references: ReferenceList;
  readonly budget = new ReadingBudget();
  markdown = "";
  readonly #url: string;
  readonly #inline = new InlineWriter({ escape: escapeText, endsOpen: () => false });
  /** The items of the list in hand that later ones may stand inside. */
  #open: ListItem[] = [];

  constructor(url: string) {
    this.#url = url;
    this.references = new ReferenceList(url);
  }

  items(items: Item[]): void {
    const isCode = (item: Item | undefined): item is Paragraph => !!item && "runs" in item && item.role === "code";
    for (let at = 0; at < items.length && !this.budget.note; at++) {
      const item = items[at]!;
      if (!("runs" in item)) this.#table(item);
      else if (item.role === "code") {
        const lines = [textOf(item.runs)];
        while (isCode(items[at + 1])) lines.push(textOf((items[++at] as Paragraph).runs));
        this.#code(lines.join("\n"));
      } else if (hasText(item)) this.#paragraph(item);
    }
  }

  note(number: number, items: Item[]): void {
    const runs = joined(items);
    this.#add(
      `[${number}] ${oneLine(markedTextOf(runs))}`,
      `[^${number}]: ${escapeLineStart(this.#markdownOf(runs, true))}`,
    );
  }

  #add(text: string, markdown: string, gap = "\n\n", level?: number): void {
    if (!this.budget.take("characters", Math.max(text.length, markdown.length))) return;
    this.blocks.push({ text, level });
    this.markdown += this.markdown === "" ? markdown : gap + markdown;
  }

  #code(source: string): void {
    const code = source
      .replace(/[^\P{Cc}\n\t]/gu, "")
      .replace(/^\n+/, "")
      .trimEnd();
    const fence = backticksAround(code, 3);
    this.#open = [];
    if (code !== "") this.#add(code, `${fence}\n${code}\n${fence}`);
  }

  #paragraph(paragraph: Paragraph): void {
    const { heading, role, depth, label } = paragraph;
    const text = oneLine(markedTextOf(labelled(paragraph)));
    if (heading || depth === undefined) this.#open = [];
    if (heading) {
      const plain = labelled(paragraph).map((run) => ({ ...run, bold: false, text: run.text.replaceAll("\n", " ") }));
      const line = this.#markdownOf(plain).replace(/(^| )(#+)$/, "$1\\$2");
      return this.#add(text, `${"#".repeat(Math.min(heading, 6))} ${line}`, "\n\n", heading);
    }
    // Markdown has "1." and "1)". Any other number stays as it is, after a bullet.
    const isNumber = depth !== undefined && /^\d{1,9}[.)]$/.test(label ?? "");
    const lines = this.#markdownOf(isNumber ? paragraph.runs : labelled(paragraph))
      .split("\n")
      .map(escapeLineStart);
    const indented = (first: string, rest: string): string => first + lines.join(`  \n${rest}`);
    if (depth === undefined) return this.#add(text, role === "quote" ? indented("> ", "> ") : indented("", ""));

    const [level, before] = [Math.min(depth, MAX_DEPTH), this.#open.at(-1)];
    const sibling = this.#open.find((item) => item.depth === level);
    this.#open = this.#open.filter((item) => item.depth < level + (label ? 0 : 1));
    const outer = this.#open.at(-1)?.indent ?? "";
    if (!label) return this.#add(text, indented(outer, outer));
    const number = isNumber ? Number.parseInt(label, 10) : undefined;
    const sign = number === undefined ? BULLET : signOf(label, number, sibling);
    const marker = `${outer}${number ?? ""}${sign} `;
    const indent = " ".repeat(marker.length);
    this.#open.push({ depth: level, indent, number, sign });
    // Only a list that starts at 1 may follow its item's text without a blank line.
    const isTight = sibling ? sibling.sign === sign : before && (number ?? 1) === 1;
    this.#add(text, indented(marker, indent), isTight ? "\n" : "\n\n");
  }

  #table(table: Table): void {
    const rows = table.rows
      .map((row) => [...row].filter(([, cell]) => cell.some(hasText)))
      .filter((row) => row.length > 0);
    // Rows of one cell above a table are its title. A table of no others is a frame around text.
    const top = rows.findIndex((row) => row.length > 1);
    // One that stands over the last column of two or more heads that column.
    const last = rows[top - 1]?.[0]?.[0];
    const isHeader = last !== undefined && last > rows[top]![0]![0] && last === rows[top]!.at(-1)![0];
    for (const row of rows.splice(0, top < 0 ? rows.length : top - Number(isHeader))) this.items(row[0]![1]);
    this.#open = [];
    const columns = [...new Set(rows.flatMap((row) => row.map(([column]) => column)))].sort((a, b) => a - b);
    const places = new Map(columns.map((column, place) => [column, place]));
    for (const [at, row] of rows.entries()) {
      if (this.budget.note) return;
      const cells = new Array<string>(columns.length).fill("");
      const texts = row.map(([column, cell]) => {
        const runs = joined(cell);
        const shown = at === 0 ? runs.map((run) => ({ ...run, bold: false })) : runs;
        cells[places.get(column)!] = this.#markdownOf(shown, true).replaceAll("|", "\\|");
        return markedTextOf(runs);
      });
      const rule = at === 0 ? `\n|${" --- |".repeat(columns.length)}` : "";
      this.#add(oneLine(texts.join(" ")), `| ${cells.join(" | ")} |${rule}`, at === 0 ? "\n\n" : "\n");
    }
  }

  /** With a line feed for each line break, unless it must fit on one line. Also notes the links. */
  #markdownOf(given: Run[], isOneLine = false): string {
    const runs = signed(given);
    for (let start = 0, end = 1; start < runs.length; start = end++) {
      const { link } = runs[start]!;
      while (end < runs.length && runs[end]!.link === link) end++;
      const span = runs.slice(start, end);
      const text = span.map((run) => run.text).join("");
      const url = link && !link.startsWith("#") ? URL.parse(link, this.#url)?.href : undefined;
      const isLink = url !== undefined && LINK_SCHEME.test(url);
      if (isLink) {
        this.references.add(url, text);
        this.#inline.pushMark("[", `](${escapeUrl(url)})`);
      } else if (text.includes("://")) this.references.addWritten(text);
      for (const run of span) this.#run(run, isOneLine);
      if (isLink) this.#inline.popMark();
    }
    return this.#inline.take();
  }

  #run({ text, markdown, bold, italic, struck, code }: Run, isOneLine: boolean): void {
    const inline = this.#inline;
    if (markdown) return inline.markup(markdown);
    const marks = [...(struck ? ["~~"] : []), ...(bold || italic ? [bold ? "**" : "*"] : [])];
    for (const mark of marks) inline.pushMark(mark, mark);
    for (const [at, line] of text.split("\n").entries()) {
      if (at > 0) inline[isOneLine ? "separate" : "lineBreak"]();
      inline.text(line.replace(/\p{Cc}/gu, " "), code ?? false);
    }
    for (const _ of marks) inline.popMark();
  }
}

export function written({ items, notes = [], ...fields }: Reading, url: string): ContentFields {
  const writer = new Writer(url);
  writer.items(items);
  for (const [at, note] of notes.entries()) writer.note(at + 1, note);
  const { blocks, markdown, references, budget } = writer;
  return { ...fields, blocks, markdown, references: references.toArray(), note: budget.note };
}
