// Walks a page's tree and writes it as Markdown. inline.ts joins the text of a paragraph, and lines.ts indents it.
import { oneLine } from "../extract/characters.js";
import { codeOf, languageOf } from "../extract/code.js";
import { type Grid, gridOf, isTableBox } from "../extract/grids.js";
import { Joints, signsOf } from "../extract/joints.js";
import { wordsAt } from "../extract/text.js";
import { imageSource, type UrlResolver, webUrl } from "../extract/urls.js";
import { Attribute } from "../html/attributes.js";
import { byTag, Tag } from "../html/elements.js";
import * as layout from "../html/layout.js";
import { type Element, type Gloss, HOLDS, isKept, type Node, type Signs } from "../html/nodes.js";
import { perValue, type ValueReader } from "../html/per-value.js";
import type { Tree } from "../html/tree.js";
import { backticksAround, escapeLineStart, escapeText, escapeUrl } from "./escape.js";
import { InlineWriter } from "./inline.js";
import { LineWriter } from "./lines.js";
import { entriesOf, ListMarkers } from "./lists.js";
import { cellMarkdown, tableLines } from "./tables.js";
import { TexFinder } from "./tex.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Field, Flag, Size } = layout;

/** Deeper lists and quotes are written flat, so that indentation cannot outgrow the text. */
const MAX_INDENTS = 12;
/** A box with more text than this is a part of the page, whatever its name. */
const CALLOUT_SIZE = 4000;
const LINK_SCHEME = /^(?:https?|ftp|mailto|tel):/;
const EMOJI = /^\p{Emoji_Presentation}[^ -~]{0,10}$/u;
/** The commonest elements that add nothing to their content, and so need no handle. */
const IS_UNMARKED = byTag([
  ["span", true],
  ["wbr", true],
]);
const EMPHASIS = byTag([
  ["b", "**"],
  ["strong", "**"],
  ["i", "*"],
  ["em", "*"],
  ["var", "*"],
  ["s", "~~"],
  ["del", "~~"],
  ["strike", "~~"],
]);

class MarkdownWriter {
  readonly output = new LineWriter();
  private readonly inline: InlineWriter;
  private readonly joints = new Joints();
  private inCode = false;
  /** Inside a heading, a term or a table cell, where everything has to fit on one line. */
  private inLine = false;
  /** Inside a heading or a term, which is emphasised as a whole. */
  private inLabel = false;
  /** Inside a cell of data, whose lines must stay apart on the one line that it has. */
  private inCell = false;
  /** The kind of the callout that has just begun, which its title need not repeat. */
  private kind = "";

  /** What closes a link to a reference, or null if it leads to nothing that Markdown should link to. */
  private readonly closingOf: ValueReader<string | null>;

  constructor(
    tree: Tree,
    private readonly urls: UrlResolver,
  ) {
    this.inline = new InlineWriter(new TexFinder(tree));
    this.closingOf = perValue((href) => {
      const url = href === "#" ? undefined : urls.resolve(href);
      return url !== undefined && LINK_SCHEME.test(url) ? `](${escapeUrl(url)})` : null;
    });
  }

  element(element: Element): void {
    if (element.gloss) this.glossed(element, element.gloss);
    else this.plain(element);
  }

  private plain(element: Element): void {
    if (!element.isBlock) this.phrase(element);
    else if (this.inLine) {
      this.lineBreak();
      const wasInCode = this.inCode;
      this.inCode ||= element.isPreformatted;
      this.inside(element);
      this.inCode = wasInCode;
      this.lineBreak();
    } else {
      this.endParagraph();
      this.block(element);
      this.endParagraph();
    }
  }

  private glossed(element: Element, { formula, label, callout, isStruck }: Gloss): void {
    if (label && (element.size > 0 || element.holds & HOLDS.image)) this.label(label);
    const strikes = isStruck && !this.inline.isInside("~~");
    if (strikes) this.inline.pushMark("~~", "~~");
    if (formula) this.formula(formula, element.isBlock);
    else if (callout !== undefined && !this.inLine && element.size < CALLOUT_SIZE) this.quote(element, callout);
    else this.plain(element);
    if (strikes) this.inline.popMark();
  }

  private label(label: string): void {
    if (this.inLine) this.inline.text(` ${label}: `, false);
    else {
      this.endParagraph();
      this.output.line(`**${escapeText(label)}**`);
    }
  }

  private formula(formula: string, isBlock: boolean): void {
    const standsAlone = !this.inLine && (isBlock || formula.startsWith("$$"));
    if (standsAlone) this.endParagraph();
    this.inline.markup(formula);
    this.joints.reset();
    if (standsAlone) this.endParagraph();
  }

  /** What an inline element holds, with the signs that say how it is set. */
  private signed(element: Element): void {
    const signs = signsOf(element);
    if (signs) this.between(signs, element);
    else this.inside(element);
  }

  private between([before, after]: Signs, element: Element): void {
    this.inline.text(before, this.inCode);
    this.joints.reset();
    this.inside(element);
    this.inline.text(after, this.inCode);
    if (after !== "") this.joints.reset();
  }

  private quote(box: Element, kind: string): void {
    const fits = this.output.depth < MAX_INDENTS;
    this.endParagraph();
    if (fits) this.output.enter("> ", "> ", false, kind && `[!${kind}]`);
    this.kind = fits ? kind : "";
    this.inside(box);
    this.endParagraph();
    this.kind = "";
    if (fits) this.output.leave();
  }

  private repeatsKind(line: string): boolean {
    const { kind } = this;
    this.kind = "";
    return kind !== "" && line.replace(/[*:]/g, "").toUpperCase() === kind;
  }

  endParagraph(): void {
    const paragraph = this.inline.take();
    this.joints.reset();
    if (paragraph === "" || this.repeatsKind(paragraph)) return;
    if (this.inline.wasPlain) return this.output.line(paragraph);
    if (!paragraph.includes("\n")) return this.output.line(escapeLineStart(paragraph));
    const lines = paragraph.split("\n").map(escapeLineStart);
    this.output.block(lines.map((line, index) => (index < lines.length - 1 ? `${line}  ` : line)));
  }

  private inside({ tree, at }: Element): void {
    this.insideAt(tree, at);
  }

  private insideAt(tree: Tree, parent: number): void {
    const { words } = tree;
    const end = words[parent + Field.End]!;
    for (let at = parent + Size.ElementWords; at < end; at = words[at + Field.End]!) {
      const flags = words[at + Field.Flags]!;
      const tag = words[at + Field.Tag]!;
      if (tag === 0) {
        const joint = this.joints.before(tree, at, parent);
        if (flags & Flag.SpaceBefore || joint === " ") this.inline.space();
        else if (joint !== "") this.inline.words(joint, this.inCode, false);
        this.inline.words(wordsAt(tree, at), this.inCode, (flags & (Flag.Signs | Flag.InSource)) !== 0);
        if (flags & Flag.SpaceAfter) this.inline.space();
      } else if (flags & Flag.Dropped) continue;
      else if (flags & Flag.Glossed || !IS_UNMARKED[tag]) this.element(tree.elementAt(at));
      else this.insideAt(tree, at);
    }
  }

  private node(node: Node): void {
    if (typeof node === "string") this.joints.reset();
    if (node === " ") this.inline.space();
    else if (typeof node === "string") this.inline.text(node, this.inCode);
    else if (!node.dropped) this.element(node);
  }

  private block(element: Element): void {
    const { name } = element;
    const grid = gridOf(element);
    if (grid) this.table(element, grid);
    else if (element.isHeading) this.heading(element);
    else if (element.isPreformatted) this.output.block(fencedLines(element));
    else if (element.isList) this.list(element);
    else if (name === "dl") this.definitions(element);
    else if (name === "blockquote") this.quote(element, "");
    else if (name === "summary" && !(element.holds & HOLDS.heading)) this.term(element);
    else if (name === "hr") this.output.rule();
    else this.inside(element);
  }

  private phrase(element: Element): void {
    const { name } = element;
    const emphasis = EMPHASIS[element.tag];
    if (name === "br") this.lineBreak();
    else if (name === "img") this.image(element);
    else if (name === "a") this.link(element);
    else if (emphasis === "~~" || (emphasis && !this.inCode && !this.inLabel)) this.marked(emphasis, emphasis, element);
    else {
      const wasInCode = this.inCode;
      this.inCode ||= element.isCode && element.loose === element.size;
      this.signed(element);
      this.inCode = wasInCode;
    }
  }

  private marked(open: string, close: string, element: Element): void {
    // Runs of asterisks inside one another pair up in surprising ways, so the outer emphasis wins.
    const isNew =
      open === "*" || open === "**"
        ? !this.inline.isInside("*") && !this.inline.isInside("**")
        : !this.inline.isInside(open);
    if (isNew) this.inline.pushMark(open, close);
    this.signed(element);
    if (isNew) this.inline.popMark();
  }

  private lineBreak(): void {
    this.joints.reset();
    if (this.inCell) this.inline.separate();
    else if (this.inLine || this.inline.isInFormula) this.inline.space();
    else if (this.inline.endsWithBreak) this.endParagraph();
    else this.inline.lineBreak();
  }

  private link(element: Element): void {
    const closing = this.inLabel && element.href?.startsWith("#") ? null : this.closingOf(element, Attribute.Href);
    if (closing) this.marked("[", closing, element);
    else this.signed(element);
  }

  private image(image: Element): void {
    const [given, width] = [image.attribute(Attribute.Alt), image.attribute(Attribute.Width)];
    const source = imageSource(image);
    const isDecoration = given === "" && Number(width) < 50;
    // A placeholder may be as small as a counting pixel.
    const isPixel = Number.parseInt(width ?? "", 10) <= 1 && (!given || source === image.attribute(Attribute.Src));
    if (isDecoration || isPixel) return;
    const alt = oneLine(given);
    const url = EMOJI.test(alt) ? undefined : webUrl(this.urls.resolve(source));
    if (url !== undefined) this.inline.markup(`![${escapeText(alt)}](${escapeUrl(url)})`);
    else this.inline.text(/\w/.test(alt) ? ` ${alt} ` : alt, false);
  }

  private oneLine(element: Element, isLabel: boolean): string {
    this.inLine = true;
    this.inLabel = isLabel;
    this.joints.reset();
    this.inside(element);
    this.inLine = this.inLabel = this.inCell = false;
    return this.inline.take();
  }

  private heading(element: Element): void {
    // A heading that is never closed swallows the text after it.
    if (element.size > 500) {
      this.inside(element);
      return;
    }
    const text = this.oneLine(element, true);
    const line = text.endsWith("#") ? text.replace(/(^| )(#+)$/, "$1\\$2") : text;
    if (line !== "" && !this.repeatsKind(line)) this.output.line(`${"#".repeat(Number(element.name[1]))} ${line}`);
  }

  /** Writes a list item, and returns whether the next item may follow without a blank line. */
  private indented(first: string, rest: string, tight: boolean, parts: readonly Node[]): boolean {
    const fits = this.output.depth < MAX_INDENTS;
    this.endParagraph();
    if (fits) this.output.enter(first, rest, tight);
    this.entry(parts);
    this.endParagraph();
    return fits && (this.output.leave() ?? tight);
  }

  private list(list: Element): void {
    // Items with headings, or with only a table, are the sections of a page or the cards of a listing.
    if (list.holds & HOLDS.heading || list.child(isTableBox)) {
      this.inside(list);
      return;
    }
    const markers = new ListMarkers(list);
    let tight = this.output.nestsTightly;
    for (const item of list.children) {
      if (!isKept(item) || !item.isBlock) {
        this.node(item);
        continue;
      }
      const first = markers.next(item);
      tight = this.indented(first, markers.indent, tight && !markers.needsBlankLine, [item]);
    }
  }

  /** CommonMark has no definition lists: each term becomes a bold list item, with its definition inside. */
  private definitions(list: Element): void {
    const entries = entriesOf(list);
    for (const node of entries.shift()!) this.node(node);
    let tight = this.output.nestsTightly;
    for (const entry of entries) {
      const hasSections = entry.some((part) => isKept(part) && part.holds & HOLDS.heading);
      if (hasSections) this.entry(entry);
      tight = !hasSections && this.indented("- ", "  ", tight, entry);
    }
  }

  private entry(parts: readonly Node[]): void {
    for (const part of parts) {
      if (isKept(part) && part.name === "dt") this.term(part);
      else this.node(part);
    }
  }

  private term(term: Element): void {
    this.endParagraph();
    // In a table of contents every line is a term and a link; bold would add nothing.
    const isBold = term.linked < term.size && !this.inline.isInside("**");
    if (isBold) this.inline.pushMark("**", "**");
    const line = this.oneLine(term, isBold);
    if (isBold) this.inline.popMark();
    if (line !== "" && !this.repeatsKind(line)) this.output.line(this.inline.wasPlain ? line : escapeLineStart(line));
  }

  private table(table: Element, grid: Grid): void {
    for (const child of table.name === "table" ? table.kept : []) if (child.name === "caption") this.element(child);
    this.output.block(tableLines(grid, (cell) => this.cell(cell)));
  }

  private cell(cell: Element): string {
    // A line break in a header only makes its column narrower.
    this.inCell = cell.tag !== Tag.Th;
    const line = this.oneLine(cell, false);
    return line !== "" && this.inline.wasPlain ? line : cellMarkdown(cell, line);
  }
}

/** The kept content of some measured elements as GitHub Flavored Markdown, with no raw HTML. */
export function toMarkdown(roots: Element[], urls: UrlResolver): string {
  if (roots.length === 0) return "";
  const writer = new MarkdownWriter(roots[0]!.tree, urls);
  for (const root of roots) {
    writer.element(root);
    writer.endParagraph();
  }
  return writer.output.toString();
}

/** The lines of a fenced code block; none if there is no code. */
function fencedLines(pre: Element): string[] {
  const code = codeOf(pre);
  if (code === "") return [];
  const fence = backticksAround(code, 3);
  return [fence + languageOf(pre), ...code.split("\n"), fence];
}
