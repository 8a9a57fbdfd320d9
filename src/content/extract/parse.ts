import { Tokenizer, type TokenizerCallbacks } from "htmlparser2";
import { LIMITS } from "../../model/limits.js";
import { ReadingBudget } from "../../model/reading-budget.js";
import { withoutControls } from "./characters.js";
import { BLOCKS, Element, HEADINGS, names } from "./tree.js";

export interface Tree {
  root: Element;
  /** Every element, in document order. */
  elements: Element[];
  /** Set if the page was too large to be read whole. */
  note?: string;
}

const VOID = names("area base basefont br col embed frame hr img input link meta param source track wbr");
const HEAD_CONTENT = names("base link meta noscript script style template title");
const TABLE_PARTS = names("table caption tbody thead tfoot tr td th");
const TABLE = names("table");
const CELL_WALLS = names("table td th caption template");
const ITEM_WALLS = names("ul ol menu dir dl table");

/** A start tag ends an open element of one of these names, unless one of the walls stands between them. */
type ImpliedEnd = [ends: string[], walls: ReadonlySet<string>];
const END_PARAGRAPH: ImpliedEnd = [["p"], names("table button object noscript template svg")];
const IMPLIED_ENDS = new Map<string, ImpliedEnd>([
  ["a", [["a"], CELL_WALLS]],
  ["li", [["li"], ITEM_WALLS]],
  ["option", [["option"], TABLE]],
  ["tr", [["tr", "td", "th", "caption"], TABLE]],
  ...["dd", "dt"].map((name): [string, ImpliedEnd] => [name, [["dd", "dt"], ITEM_WALLS]]),
  ...["td", "th"].map((name): [string, ImpliedEnd] => [name, [["td", "th"], TABLE]]),
  ...["rt", "rp"].map((name): [string, ImpliedEnd] => [name, [["rt", "rp"], TABLE]]),
  ...["tbody", "thead", "tfoot"].map((name): [string, ImpliedEnd] => [
    name,
    [["tbody", "thead", "tfoot", "tr", "caption", "colgroup"], TABLE],
  ]),
]);

/** Their content is never page text, so they open even past the nesting limit. They cannot nest. */
const RAW_TEXT = names("script style textarea title");

/** Parsed, JSON takes up to twenty times the room of its source. */
const MAX_JSON_LD = 2_000_000;

/**
 * Builds a tree from htmlparser2's tokens. Its own Parser shifts and searches the whole stack of open
 * elements at each tag, which is quadratic on unclosed tags; here the depth is capped and nothing is searched.
 */
class TreeBuilder implements TokenizerCallbacks {
  readonly root = new Element("#document", {}, undefined);
  readonly elements: Element[] = [];
  private readonly open: Element[] = [this.root];
  /** For each name, the places in `open` that hold such an element. */
  private readonly places = new Map<string, number[]>();
  private current = this.root;
  private tagName = "";
  private attributes: Record<string, string> = {};
  private attributeName = "";
  private attributeValue = "";
  private readonly budget = new ReadingBudget();
  private readonly tokenizer = new Tokenizer({}, this);
  private jsonLdLength = 0;

  constructor(private readonly html: string) {}

  build(): Tree {
    this.tokenizer.write(this.html);
    this.tokenizer.end();
    const note =
      this.budget.note ?? (this.jsonLdLength > MAX_JSON_LD ? "its JSON-LD is too long to be read" : undefined);
    return { root: this.root, elements: this.elements, note };
  }

  ontext(start: number, end: number): void {
    const text = this.html.slice(start, end);
    const { name } = this.current;
    if (name === "head" && text.trim() !== "") this.closeFrom(this.open.length - 1);
    if (name !== "script" && name !== "style") return this.addText(withoutControls(this.budget.fit(text)));
    const isJsonLd = /ld\+json/i.test(this.current.attributes.type ?? "");
    if (isJsonLd) this.jsonLdLength += text.length;
    if (!isJsonLd || this.jsonLdLength <= MAX_JSON_LD) this.addText(text);
  }

  ontextentity(codePoint: number): void {
    this.addText(withoutControls(String.fromCodePoint(codePoint)));
  }

  onopentagname(start: number, end: number): void {
    this.tagName = this.html.slice(start, end).toLowerCase();
    this.attributes = {};
  }

  onattribname(start: number, end: number): void {
    this.attributeName = this.html.slice(start, end).toLowerCase();
  }

  onattribdata(start: number, end: number): void {
    this.attributeValue += this.html.slice(start, end);
  }

  onattribentity(codePoint: number): void {
    this.attributeValue += String.fromCodePoint(codePoint);
    this.spend("pieces");
  }

  onattribend(): void {
    this.attributes[this.attributeName] ??= this.attributeValue;
    this.attributeValue = "";
    this.spend("pieces");
  }

  onopentagend(): void {
    this.startElement(VOID.has(this.tagName));
  }

  onselfclosingtag(): void {
    const { tagName } = this;
    this.startElement(VOID.has(tagName) || tagName === "svg" || tagName === "math" || this.isInForeignContext());
  }

  onclosetag(start: number, end: number): void {
    const name = this.html.slice(start, end).toLowerCase();
    // Browsers keep whatever follows these two inside the body.
    if (name === "body" || name === "html") return;
    if (name === this.current.name) this.closeFrom(this.open.length - 1);
    else if (HEADINGS.has(name)) this.endImplied([[...HEADINGS], CELL_WALLS]);
    else if (name === "br" || (name === "p" && this.placeOf("p") === 0)) this.addElement(name, {});
    else this.endImplied([[name], TABLE_PARTS.has(name) ? TABLE : CELL_WALLS]);
  }

  isInForeignContext(): boolean {
    return this.placeOf("svg") > 0 || this.placeOf("math") > 0;
  }

  oncdata(): void {}
  oncomment(): void {}
  ondeclaration(): void {}
  onprocessinginstruction(): void {}
  onend(): void {}

  private startElement(isEmpty: boolean): void {
    const name = this.tagName;
    if ((name === "html" || name === "body" || name === "head") && this.placeOf(name) + this.placeOf("body") > 0)
      return;
    if (this.current.name === "head" && !HEAD_CONTENT.has(name)) this.closeFrom(this.open.length - 1);
    if (name === "body" && this.placeOf("head") > 0) this.closeFrom(this.placeOf("head"));
    const implied = IMPLIED_ENDS.get(name);
    if (implied) this.endImplied(implied);
    if (BLOCKS.has(name)) this.endImplied(END_PARAGRAPH);
    if (HEADINGS.has(name) && HEADINGS.has(this.current.name)) this.closeFrom(this.open.length - 1);

    const element = this.addElement(name, this.attributes);
    // Past the limit an element stays empty and its content follows it, as in browsers.
    const limit = RAW_TEXT.has(name) ? LIMITS.nesting + 1 : LIMITS.nesting;
    if (isEmpty || this.open.length >= limit) return;
    const places = this.places.get(name);
    if (places) places.push(this.open.length);
    else this.places.set(name, [this.open.length]);
    this.open.push(element);
    this.current = element;
  }

  private addElement(name: string, attributes: Record<string, string>): Element {
    const element = new Element(name, attributes, this.current);
    this.current.children.push(element);
    this.elements.push(element);
    this.spend("elements");
    return element;
  }

  private addText(text: string): void {
    const { children } = this.current;
    const last = children.at(-1);
    if (typeof last === "string") children[children.length - 1] = last + text;
    else children.push(text);
    this.spend("pieces", typeof last === "string" ? 1 : 0);
  }

  private spend(kind: "elements" | "pieces", count = 1): void {
    if (!this.budget.take(kind, count)) this.tokenizer.pause();
  }

  /** The place in `open` of the innermost element of this name, or 0. */
  private placeOf(name: string): number {
    return this.places.get(name)?.at(-1) ?? 0;
  }

  private endImplied([ends, walls]: ImpliedEnd): void {
    for (const name of ends) {
      const place = this.placeOf(name);
      if (place > 0 && !this.isWalledOff(place, walls)) this.closeFrom(place);
    }
  }

  private isWalledOff(place: number, walls: ReadonlySet<string>): boolean {
    for (const wall of walls) if (this.placeOf(wall) > place) return true;
    return false;
  }

  private closeFrom(place: number): void {
    while (this.open.length > place) this.places.get(this.open.pop()!.name)!.pop();
    this.current = this.open[place - 1]!;
  }
}

/** Parses any string as HTML, in linear time, as far as LIMITS.parsedBytes characters and a `ReadingBudget` go. */
export function parseHtml(html: string): Tree {
  return new TreeBuilder(html.slice(0, LIMITS.parsedBytes)).build();
}
