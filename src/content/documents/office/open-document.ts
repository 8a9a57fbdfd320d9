// Texts, spreadsheets and presentations in OpenDocument, which has one vocabulary for all three.

import { LIMITS } from "../../../model/limits.js";
import { formatCount } from "../../../model/units.js";
import { extractPage } from "../../extract/page.js";
import { Counter, type Level, listDepth } from "./numbering.js";
import { byAttribute, type Package, resolvePart, Unreadable, Xml } from "./package.js";
import {
  addNote,
  BULLET,
  descriptionOf,
  hasText,
  type Item,
  type Look,
  lacksSign,
  type Paragraph,
  paragraphOf,
  paragraphsIn,
  type Reading,
  type Run,
  slideOf,
  type Table,
} from "./writer.js";

/** Deleted text is kept among the tracked changes. A picture may hold itself, in Base64. */
const UNSHOWN = new Set([
  "tracked-changes",
  "annotation",
  "notes",
  "ruby-text",
  "number",
  "binary-data",
  "forms",
  "hidden-text",
]);
/** Classes of frame that every slide repeats. */
const REPEATED = new Set(["page-number", "date-time", "footer", "header"]);
const MAX_INHERITED = 20;
const MAX_SPACES = 200;

/** The list that a paragraph stands in. */
interface List {
  style: Xml;
  counter: Counter;
  depth: number;
}

function levelOf(style: Xml, depth: number): Level {
  const level = style.children.find((each) => each.number("level") === depth + 1) ?? Xml.NONE;
  const isNumbered = level.name.endsWith("number") || level.name === "outline-level-style";
  const shown = Math.min(level.number("display-levels") ?? 1, depth + 1);
  const numbers = Array.from({ length: shown }, (_, at) => `%${depth + 2 - shown + at}`).join(".");
  const format = isNumbered ? (level.get("num-format") ?? "") : level.get("bullet-char")?.trim() === "" ? "" : BULLET;
  const template = `${level.get("num-prefix") ?? ""}${format && numbers}${level.get("num-suffix") ?? ""}`;
  return { format, start: level.number("start-value") ?? 1, template };
}

class Body {
  title: string | undefined;
  readonly notes: Item[][] = [];
  hidden = 0;
  readonly #styles: Map<string, Xml>;
  readonly #listStyles: Map<string | undefined, Xml>;
  readonly #outline: { style: Xml; counter: Counter };
  /** What each embedded chart or formula says, by its folder. */
  readonly #objects: Map<string, Item[]>;
  /** For lists that go on from an earlier one: by its id, and the latest of each style. */
  readonly #counters = new Map<string | Xml | undefined, Counter>();
  #repeatsLeft: number = LIMITS.unpacked.elements;

  constructor(sheets: Xml[], objects: Map<string, Item[]>) {
    const all = sheets.flatMap((sheet) => sheet.children);
    this.#styles = new Map(
      all.filter(({ name }) => name === "style").map((style) => [`${style.get("family")} ${style.get("name")}`, style]),
    );
    this.#listStyles = byAttribute(
      all.filter(({ name }) => name === "list-style"),
      "name",
    );
    this.#outline = { style: all.find(({ name }) => name === "outline-style") ?? Xml.NONE, counter: new Counter() };
    this.#objects = objects;
  }

  get isCut(): boolean {
    return this.#repeatsLeft < 0;
  }

  sheet(table: Xml): Item[] {
    if (this.#isHidden(this.#property(this.#stylesOf(table, "table"), "table", "display") === "false")) return [];
    const cells = this.#table(table);
    return hasText(cells) ? [paragraphOf(table.get("name") ?? "", 2), cells] : [];
  }

  slide(page: Xml, number: number): Item[] {
    const styles = this.#stylesOf(page, "drawing-page");
    if (this.#isHidden(this.#property(styles, "drawing-page", "visibility") === "hidden")) return [];
    const title = page.children.find((frame) => frame.get("class") === "title");
    const body = page.children.filter((shape) => shape !== title).flatMap((shape) => this.#block(shape));
    return slideOf(number, { title: title ? this.items(title) : [], body, notes: this.items(page.at("notes")) });
  }

  items(parent: Xml, list?: List): Item[] {
    return parent.children.flatMap((element) => this.#block(element, list));
  }

  #isHidden(isHidden: boolean): boolean {
    if (isHidden) this.hidden++;
    return isHidden;
  }

  /** An element's style, and then those that it is based on. */
  #stylesOf(element: Xml, family: string): Xml[] {
    const chain: Xml[] = [];
    let style = this.#styles.get(`${family} ${element.get("style-name")}`);
    for (
      ;
      style && chain.length < MAX_INHERITED;
      style = this.#styles.get(`${family} ${style.get("parent-style-name")}`)
    )
      chain.push(style);
    return chain;
  }

  #property(styles: Xml[], group: string, name: string): string | undefined {
    return styles.map((style) => style.at(`${group}-properties`).get(name)).find((value) => value !== undefined);
  }

  #block(element: Xml, list?: List): Item[] {
    const { name } = element;
    if (UNSHOWN.has(name) || REPEATED.has(element.get("class") ?? "") || element.get("display") === "none") return [];
    if (name === "p" || name === "h") return this.#paragraph(element, list);
    if (name === "list") return this.#list(element, list);
    if (name === "table") return [this.#table(element)];
    if (name === "object")
      return this.#objects.get(resolvePart(element.get("href") ?? "", "").replace(/\/$/, "")) ?? [];
    if (name !== "frame") return this.items(element);
    const held = this.items(element);
    return held.some(hasText) ? held : descriptionOf(element.at("desc").text || element.at("title").text);
  }

  #list(element: Xml, outer: List | undefined): Item[] {
    const style = this.#listStyles.get(element.get("style-name")) ?? outer?.style ?? this.#listStyleIn(element);
    const continued =
      element.get("continue-list") ?? (element.get("continue-numbering") === "true" ? style : undefined);
    const counter = outer?.counter ?? (continued ? this.#counters.get(continued) : undefined) ?? new Counter();
    this.#counters.set(element.get("id"), counter).set(style, counter);
    const list = { style, counter, depth: listDepth(outer ? outer.depth + 1 : 0) };
    return element.children.flatMap((item) => {
      // An item that starts with a list only leads down to that.
      const isCounted = item.name === "list-item" && /^[ph]$/.test(item.children[0]?.name ?? "");
      const label = isCounted && counter.next(list.depth, (depth) => levelOf(style, depth), item.number("start-value"));
      const items = this.items(item, list);
      if (label && "runs" in items[0]!) items[0].label = label;
      return items;
    });
  }

  /** A list that names no style has that of its first paragraph. */
  #listStyleIn(list: Xml): Xml {
    const styles = this.#stylesOf(list.find("p")[0] ?? Xml.NONE, "paragraph");
    return this.#listStyles.get(styles.map((style) => style.get("list-style-name")).find(Boolean)) ?? Xml.NONE;
  }

  #paragraph(element: Xml, list: List | undefined): Item[] {
    const styles = this.#stylesOf(element, "paragraph");
    const names = styles.map((style) => style.get("name")).join(" ");
    const paragraph: Paragraph = { runs: [], depth: list?.depth };
    const floating: Item[] = [];
    // What a named style looks like is its design. What the author gave this one paragraph is emphasis.
    const own = styles.slice(0, 1).filter((style) => /^P\d+$/.test(style.get("name") ?? ""));
    if (this.#property(styles, "text", "display") !== "none")
      this.#inline(element, this.#look(own, {}), paragraph.runs, floating);
    if (element.name === "h") {
      const depth = listDepth((element.number("outline-level") ?? 1) - 1);
      const { style, counter } = this.#outline;
      const isUncounted =
        list ||
        !style.exists ||
        element.get("is-list-header") === "true" ||
        styles.some((each) => each.get("list-style-name") === "");
      const restart = element.get("restart-numbering") === "true" ? element.number("start-value") : undefined;
      paragraph.heading = depth + 1;
      if (!isUncounted) paragraph.label = counter.next(depth, (at) => levelOf(style, at), restart);
    } else if ((own[0]?.get("parent-style-name") ?? element.get("style-name")) === "Title") {
      paragraph.heading = 1;
      this.title ||= paragraph.runs.map(({ text }) => text).join("");
    } else
      paragraph.role = /Preformatted|Source_20_Code/.test(names)
        ? "code"
        : /Quot|Block_20_Text/.test(names)
          ? "quote"
          : undefined;
    return [paragraph, ...floating];
  }

  #look(styles: Xml[], outer: Look): Look {
    const property = (name: string): string | undefined => this.#property(styles, "text", name);
    const set = (name: string, on: RegExp, inherited: boolean | undefined): boolean | undefined =>
      property(name) === undefined ? inherited : on.test(property(name)!);
    const position = property("text-position") ?? "";
    return {
      link: outer.link,
      bold: set("font-weight", /bold|[6-9]00/, outer.bold),
      italic: set("font-style", /italic|oblique/, outer.italic),
      struck: set("text-line-through-style", /^(?!none)/, outer.struck),
      code: outer.code || styles.some((style) => /^(?:Source|Teletype|Verbatim)/.test(style.get("name") ?? "")),
      shift: /^(?:super|[1-9])/.test(position) ? "raised" : /^(?:sub|-)/.test(position) ? "lowered" : outer.shift,
    };
  }

  /** Frames go to `floating`, to follow their paragraph. */
  #inline(parent: Xml, look: Look, runs: Run[], floating: Item[]): void {
    const write = (text: string): void => void runs.push({ ...look, text });
    for (const node of parent.nodes) {
      if (typeof node === "string") write(node.replace(/[ \t\r\n]+/g, " "));
      else if (node.name === "s") write("".padEnd(Math.min(node.number("c") ?? 1, MAX_SPACES)));
      else if (node.name === "tab" || node.name === "line-break") write(node.name === "tab" ? "\t" : "\n");
      else if (node.name === "note") runs.push(addNote(this.notes, this.items(node.at("note-body"))));
      else if (node.name === "a") this.#inline(node, { ...look, link: linkOf(node) }, runs, floating);
      else if (node.get("anchor-type") || node.name === "frame") {
        const items = this.#block(node);
        const [first] = items;
        if (items.length === 1 && "runs" in first! && first.runs[0]?.markdown) runs.push(...first.runs);
        else for (const item of items) floating.push(item);
      } else if (!UNSHOWN.has(node.name)) {
        const styles = this.#stylesOf(node, "text");
        if (this.#property(styles, "text", "display") !== "none")
          this.#inline(node, this.#look(styles, look), runs, floating);
      }
    }
  }

  #table(table: Xml): Table {
    const rows: Table["rows"] = [];
    for (const row of table.find("table-row")) {
      const cells = new Map<number, Item[]>();
      let column = 0;
      for (const cell of row.children) {
        const items = cell.name === "table-cell" ? this.#cell(cell) : [];
        const end = column + Math.max(1, cell.number("number-columns-repeated") ?? 1);
        // A sheet is filled up with empty cells and rows, each of which may stand for a million.
        if (items.some(hasText)) for (let at = column; at < end && this.#repeatsLeft-- > 0; at++) cells.set(at, items);
        column = end;
      }
      if (cells.size > 0) rows.push(cells);
      for (let left = row.number("number-rows-repeated") ?? 1; left > 1 && cells.size > 0 && !this.isCut; left--) {
        this.#repeatsLeft -= cells.size;
        rows.push(cells);
      }
    }
    return { rows };
  }

  /** A cell holds its value as it is shown. Some programs write the value alone, or only a formula. */
  #cell(cell: Xml): Item[] {
    if (cell.children.some(({ name }) => name !== "annotation")) {
      const items = cell.children
        .filter((child) => !child.get("end-cell-address") && !child.get("x"))
        .flatMap((child) => this.#block(child));
      const link = /HYPERLINK\("([^"]+)"[;)]/.exec(cell.get("formula") ?? "")?.[1];
      const { struck } = this.#look(this.#stylesOf(cell, "table-cell"), {});
      const runs = paragraphsIn(items).flatMap((paragraph) => paragraph.runs);
      if (link || struck) for (const run of runs) Object.assign(run, link && { link }, struck && { struck });
      if (lacksSign(cell.at("p").text, Number(cell.get("value"))) && runs[0])
        runs[0].text = `-${runs[0].text.trimStart()}`;
      return items;
    }
    const value = ["value", "date-value", "time-value", "boolean-value", "string-value"]
      .map((name) => cell.get(name))
      .find(Boolean);
    return [{ runs: [{ text: value ?? cell.get("formula")?.replace(/^\w+:/, "") ?? "", code: value === undefined }] }];
  }
}

/** A relative address starts inside the file, as if that were a folder. */
function linkOf(anchor: Xml): string | undefined {
  return anchor.get("href")?.replace(/^\.\.\//, "");
}

/** A formula is MathML, and a chart has a table of its values. */
async function objectsIn(files: Package, content: Xml): Promise<Map<string, Item[]>> {
  const objects = new Map<string, Item[]>();
  for (const object of content.find("object")) {
    const folder = resolvePart(object.get("href") ?? "", "").replace(/\/$/, "");
    const part = `${folder}/content.xml`;
    const root = await files.xml(part);
    if (root.name === "math") {
      const math = (await files.text(part)).replace(/(<\/?)\w+:/g, "$1");
      const { text, markdown } = extractPage(
        `<p>${math.slice(math.indexOf("<math")).replace(/ display="block"/, "")}`,
        { url: "", region: "body" },
      );
      objects.set(folder, [{ runs: [{ text, markdown }] }]);
    } else objects.set(folder, new Body([], new Map()).items(root.at("body")));
  }
  return objects;
}

export async function readOpenDocument(files: Package): Promise<Reading> {
  if ((await files.xml("META-INF/manifest.xml")).find("encryption-data").length > 0)
    throw new Unreadable("encrypted: it needs a password to open");
  const styles = (await files.xml("styles.xml")).at("styles");
  const content = await files.required("content.xml");
  const body = new Body([styles, content.at("automatic-styles")], await objectsIn(files, content));
  const [root = Xml.NONE] = content.at("body").children;
  const [sheets, slides] = [root.name === "spreadsheet" ? root.all("table") : [], root.all("page")];
  const items = [
    ...sheets.flatMap((sheet) => body.sheet(sheet)),
    ...slides.flatMap((page, at) => body.slide(page, at + 1)),
    ...(root.name === "text" ? body.items(root) : []),
  ];
  if (body.isCut) files.note ??= `cut short after ${formatCount(LIMITS.unpacked.elements)} cells`;
  const hidden = body.hidden || undefined;
  const metadata =
    sheets.length > 0
      ? { sheets: sheets.length - body.hidden, hiddenSheets: hidden }
      : { slides: slides.length - body.hidden || undefined, hiddenSlides: hidden };
  const language = styles
    .all("default-style")
    .map((style) => style.at("text-properties").get("language"))
    .find(Boolean);
  return { items, notes: body.notes, title: body.title, language, metadata };
}
