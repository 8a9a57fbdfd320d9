import { equationOf } from "./equations.js";
import { Counter, type Level, listDepth } from "./numbering.js";
import { Relations } from "./ooxml.js";
import { byAttribute, type Package, Xml } from "./package.js";
import {
  addNote,
  BULLET,
  descriptionOf,
  type Item,
  type Look,
  type Paragraph,
  type Reading,
  type Run,
  type Table,
} from "./writer.js";

const FORMATS: Record<string, string> = {
  bullet: BULLET,
  none: "",
  decimalZero: "01",
  lowerLetter: "a",
  upperLetter: "A",
  lowerRoman: "i",
  upperRoman: "I",
};
const CHARACTERS: Record<string, string> = { tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" };
/** What the font Symbol has at these codes of Latin-1. Its digits and most of its signs are where they always are. */
const SYMBOL_CODES = "abcdefghiklmnpqrstwyzDFGLPQSWX-£³¥°±´¸¹»×®";
const SYMBOLS = "αβχδεφγηικλμνπθρστωψζΔΦΓΛΠΘΣΩΞ−≤≥∞°±×÷≠≈⋅→";
const MAX_INHERITED = 20;
const HYPERLINK_FIELD = /^\s*HYPERLINK\s+"([^"]+)"/;

/** The styles and the lists that a document defines. */
class Definitions {
  readonly #styles: Map<string | undefined, Xml>;
  readonly #lists: Map<string | undefined, Xml>;
  readonly #schemes: Map<string | undefined, Xml>;
  readonly #counters = new Map<Xml, Counter>();
  readonly #begun = new Set<Xml>();

  constructor(styles: Xml, numbering: Xml) {
    this.#styles = byAttribute(styles.all("style"), "styleId");
    this.#lists = byAttribute(numbering.all("num"), "numId");
    this.#schemes = byAttribute(numbering.all("abstractNum"), "abstractNumId");
  }

  /** The style that an element names, and then those that it is based on. */
  styles(reference: Xml): Xml[] {
    const chain: Xml[] = [];
    let style = this.#styles.get(reference.get("val"));
    for (; style && chain.length < MAX_INHERITED; style = this.#styles.get(style.at("basedOn").get("val")))
      chain.push(style);
    return chain;
  }

  /** Counts an item. Undefined if there is no such list. */
  label(id: string | undefined, depth: number): string | undefined {
    const list = this.#lists.get(id);
    if (!list) return undefined;
    const schemeOf = (each: Xml | undefined): Xml | undefined =>
      this.#schemes.get(each?.at("abstractNumId").get("val"));
    const own = schemeOf(list) ?? Xml.NONE;
    const linked = this.styles(own.at("numStyleLink"))[0]?.at("pPr", "numPr", "numId").get("val");
    const scheme = schemeOf(this.#lists.get(linked)) ?? own;
    const among = (elements: Xml[], at: number): Xml => elements.find((each) => each.number("ilvl") === at) ?? Xml.NONE;
    const defined = (at: number): Xml => among([...list.find("lvl"), ...scheme.all("lvl")], at);
    const levelAt = (at: number): Level => ({
      format: defined(depth).at("isLgl").exists ? "1" : (FORMATS[defined(at).at("numFmt").get("val") ?? ""] ?? "1"),
      start: defined(at).at("start").number("val") ?? 0,
      template: defined(at).at("lvlText").get("val") ?? "",
    });
    // Lists of one scheme count together, unless one says that it starts anew.
    const override = among(list.all("lvlOverride"), depth).at("startOverride");
    const restart = this.#begun.has(override) ? undefined : override.number("val");
    this.#begun.add(override);
    if (!this.#counters.has(scheme)) this.#counters.set(scheme, new Counter());
    const label = this.#counters.get(scheme)!.next(depth, levelAt, restart);
    return levelAt(depth).template.trim() === "" ? "" : label;
  }
}

/** The first of some elements to have a property. */
function inherited(properties: Xml[], ...path: [string, ...string[]]): Xml {
  return properties.map((each) => each.at(...path)).find(({ exists }) => exists) ?? Xml.NONE;
}

function isOn(property: Xml): boolean {
  return property.exists && !/^(?:0|false|off)$/.test(property.get("val") ?? "");
}

function nameOf(styles: Xml[]): string {
  return styles[0]?.at("name").get("val")?.toLowerCase() ?? "";
}

function symbolOf(element: Xml): string {
  const character = String.fromCharCode(Number.parseInt(element.get("char") ?? "", 16) & 0xff);
  if (element.get("font") !== "Symbol") return " ";
  return SYMBOLS[SYMBOL_CODES.indexOf(character)] ?? (/[!-?]/.test(character) ? character : " ");
}

/** Reads one part as it is with all tracked changes accepted. */
class Story {
  title: string | undefined;
  readonly #definitions: Definitions;
  readonly #relations: Relations;
  readonly #note: (reference: Xml) => Run[];
  /** The fields that are open. What stands before a field's separator is its instruction, and is not shown. */
  readonly #fields: { instruction: string; isShown: boolean }[] = [];

  constructor(definitions: Definitions, relations: Relations, note: (reference: Xml) => Run[] = () => []) {
    this.#definitions = definitions;
    this.#relations = relations;
    this.#note = note;
  }

  items(parent: Xml): Item[] {
    const items: Item[] = [];
    let runs: Run[] = [];
    for (const element of unwrapped(parent, "p", "tbl")) {
      if (element.name === "tbl") {
        items.push(this.#table(element));
        continue;
      }
      const floating: Item[] = [];
      this.#inline(element, {}, runs, floating);
      // A paragraph whose end was deleted goes on in the next.
      if (!element.at("pPr", "rPr").children.some(isRemoved)) {
        items.push(this.#paragraph(element.at("pPr"), runs));
        runs = [];
      }
      for (const item of floating) items.push(item);
    }
    return runs.length > 0 ? [...items, { runs }] : items;
  }

  #paragraph(own: Xml, runs: Run[]): Paragraph {
    const styles = this.#definitions.styles(own.at("pStyle"));
    const properties = [own, ...styles.map((style) => style.at("pPr"))];
    const name = nameOf(styles) || (own.at("pStyle").get("val")?.toLowerCase() ?? "");
    const outline = inherited(properties, "outlineLvl").number("val") ?? 9;
    const heading =
      name === "title" ? 1 : Number(/^heading ?([1-9])$/.exec(name)?.[1] ?? (outline < 9 ? outline + 1 : 0));
    if (name === "title") this.title ||= runs.map(({ text }) => text).join("");
    const depth = listDepth(inherited(properties, "numPr", "ilvl").number("val"));
    const label = this.#definitions.label(inherited(properties, "numPr", "numId").get("val"), depth);
    const role = /\bcode\b|preformatted/.test(name) ? "code" : /quot|block text/.test(name) ? "quote" : undefined;
    // Each of the styles "List Bullet 2", "List Number 3" and so on is a list of its own, and only looks nested.
    const shownAt = depth || Number(/^list \w+ ([2-5])$/.exec(name)?.[1] ?? 1) - 1;
    return { runs, heading: Math.max(0, heading), role, label, depth: label === undefined ? undefined : shownAt };
  }

  #table(table: Xml): Table {
    const rows = unwrapped(table, "tr").filter((row) => !row.at("trPr", "del").exists);
    return {
      rows: rows.map((row) => {
        const cells = new Map<number, Item[]>();
        let column = row.at("trPr", "gridBefore").number("val") ?? 0;
        for (const cell of unwrapped(row, "tc")) {
          const merge = cell.at("tcPr", "vMerge");
          if (!merge.exists || merge.get("val") === "restart") cells.set(column, this.items(cell));
          column += Math.max(1, cell.at("tcPr", "gridSpan").number("val") ?? 1);
        }
        return cells;
      }),
    };
  }

  /** Text boxes, charts and the like go to `floating`, to follow their paragraph. */
  #inline(parent: Xml, look: Look, runs: Run[], floating: Item[]): void {
    const write = (text: string): void => {
      if (!this.#fields.every(({ isShown }) => isShown)) return;
      const link = look.link ?? HYPERLINK_FIELD.exec(this.#fields.at(-1)?.instruction ?? "")?.[1];
      runs.push({ ...look, link, text });
    };
    const float = (items: Item[]): void => {
      for (const item of items) floating.push(item);
    };
    for (const element of parent.children) {
      const { name } = element;
      const inside = (changed = look, of = element): void => this.#inline(of, changed, runs, floating);
      if (name.endsWith("Pr") && name !== "docPr") continue;
      if (name === "t") write(element.text);
      else if (Object.hasOwn(CHARACTERS, name)) write(CHARACTERS[name]!);
      else if (name === "sym") write(symbolOf(element));
      else if (name === "r") this.#run(element, look, inside);
      else if (name === "hyperlink") inside({ ...look, link: this.#linkOf(element) });
      else if (name === "fldSimple") inside({ ...look, link: HYPERLINK_FIELD.exec(element.get("instr") ?? "")?.[1] });
      else if (name === "fldChar" || name === "instrText") this.#field(element);
      else if (name === "footnoteReference" || name === "endnoteReference") runs.push(...this.#note(element));
      else if (name === "oMath" || name === "oMathPara") runs.push(equationOf(element));
      else if (name === "txbxContent") float(this.items(element));
      else if (name === "docPr") float(descriptionOf(element.get("descr")));
      else if (name === "AlternateContent") inside(look, element.children[0]);
      else if (name !== "rt" && !isRemoved(element)) {
        if (name === "graphicData") float(this.#relations.drawn(element));
        inside();
      }
    }
  }

  #run(run: Xml, { link }: Look, read: (look: Look) => void): void {
    const styles = this.#definitions.styles(run.at("rPr", "rStyle"));
    const properties = [run.at("rPr"), ...styles.map((style) => style.at("rPr"))];
    const has = (name: string): boolean => isOn(inherited(properties, name));
    const position = inherited(properties, "vertAlign").get("val");
    const shift = position === "superscript" ? "raised" : position === "subscript" ? "lowered" : undefined;
    const code = /verbatim|\bcode\b/.test(nameOf(styles));
    if (!has("vanish") || run.at("fldChar").exists)
      read({ link, bold: has("b"), italic: has("i"), struck: has("strike") || has("dstrike"), code, shift });
  }

  #linkOf(hyperlink: Xml): string | undefined {
    const [url, anchor] = [this.#relations.url(hyperlink), hyperlink.get("anchor")];
    return url && anchor ? `${url}#${anchor}` : url;
  }

  #field(element: Xml): void {
    const [step, field] = [element.get("fldCharType"), this.#fields.at(-1)];
    if (step === "begin") this.#fields.push({ instruction: "", isShown: false });
    else if (step === "end") this.#fields.pop();
    else if (field && step === "separate") field.isShown = true;
    else if (field) field.instruction += element.text;
  }
}

function isRemoved({ name }: Xml): boolean {
  return name === "del" || name === "moveFrom";
}

/** The children with these names, also from inside content controls and the like. */
function unwrapped(parent: Xml, ...names: string[]): Xml[] {
  const children = parent.name === "AlternateContent" ? parent.children.slice(0, 1) : parent.children;
  return children.flatMap((child) =>
    names.includes(child.name) ? child : isRemoved(child) ? [] : unwrapped(child, ...names),
  );
}

export async function readWord(files: Package, main: string, relations: Relations): Promise<Reading> {
  const styles = await files.xml(relations.first("styles"));
  const definitions = new Definitions(styles, await files.xml(relations.first("numbering")));
  const stored = new Map<string, () => Item[]>();
  for (const kind of ["footnote", "endnote"]) {
    const part = relations.first(`${kind}s`);
    const story = new Story(definitions, await Relations.of(files, part));
    for (const note of (await files.xml(part)).children)
      stored.set(`${kind}Reference ${note.get("id")}`, () => story.items(note));
  }
  const notes: Item[][] = [];
  const story = new Story(definitions, await relations.withDrawings(), (reference) => {
    const note = stored.get(`${reference.name} ${reference.get("id")}`);
    return note ? [addNote(notes, note())] : [];
  });
  const items = story.items((await files.required(main)).at("body"));
  return { items, notes, title: story.title, language: styles.at("docDefaults").find("lang")[0]?.get("val") };
}
