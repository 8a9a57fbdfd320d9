import { equationOf } from "./equations.js";
import { Counter, listDepth } from "./numbering.js";
import { Relations } from "./ooxml.js";
import type { Package, Xml } from "./package.js";
import {
  BULLET,
  descriptionOf,
  type Item,
  type Paragraph,
  type Reading,
  type Run,
  slideOf,
  type Table,
} from "./writer.js";

/** Placeholders that every slide repeats. */
const REPEATED = new Set(["sldNum", "dt", "ftr", "hdr"]);

function isSet(value: string | undefined): boolean {
  return value === "1" || value === "true";
}

function runsOf(parent: Xml, relations: Relations): Run[] {
  return parent.children.flatMap((element): Run | Run[] => {
    if (element.name === "br") return { text: "\n" };
    if (element.name === "oMath" || element.name === "oMathPara") return equationOf(element);
    if (element.name !== "r" && element.name !== "fld") return runsOf(element, relations);
    const look = element.at("rPr");
    const baseline = look.number("baseline") ?? 0;
    return {
      text: element.at("t").text,
      bold: isSet(look.get("b")),
      italic: isSet(look.get("i")),
      struck: (look.get("strike") ?? "noStrike") !== "noStrike",
      shift: baseline > 0 ? "raised" : baseline < 0 ? "lowered" : undefined,
      link: relations.url(look.at("hlinkClick")),
    };
  });
}

/** From a scheme's name, such as "romanUcParenR". */
function numberingOf(scheme: string): { format: string; before: string; after: string } {
  const letter = scheme.startsWith("alpha") ? "a" : scheme.startsWith("roman") ? "i" : "1";
  const after = scheme.includes("Paren") ? ")" : scheme.includes("Plain") ? "" : ".";
  return {
    format: scheme.includes("Uc") ? letter.toUpperCase() : letter,
    before: scheme.includes("Both") ? "(" : "",
    after,
  };
}

function paragraphsOf(body: Xml, relations: Relations, hasBullets = false): Paragraph[] {
  const counter = new Counter();
  const schemes: string[] = [];
  return body.all("p").map((paragraph) => {
    const [own, runs] = [paragraph.at("pPr"), runsOf(paragraph, relations)];
    const [depth, numbered] = [listDepth(own.number("lvl")), own.at("buAutoNum")];
    if (runs.length === 0) return { runs };
    const [type = "", start = 1] = [numbered.get("type"), numbered.number("startAt")];
    const isNew = schemes[depth] !== type + start;
    schemes.length = depth;
    schemes[depth] = type + start;
    if (!numbered.exists) {
      const hasBullet = own.at("buChar").exists || (hasBullets && !own.at("buNone").exists);
      return hasBullet ? { runs, depth, label: BULLET } : { runs };
    }
    const { format, before, after } = numberingOf(type);
    const level = { format, start, template: `${before}%${depth + 1}${after}` };
    return { runs, depth, label: counter.next(depth, () => level, isNew ? start : undefined) };
  });
}

function tableOf(table: Xml, relations: Relations): Table {
  const cellOf = (cell: Xml): Item[] =>
    isSet(cell.get("hMerge")) || isSet(cell.get("vMerge")) ? [] : paragraphsOf(cell.at("txBody"), relations);
  return { rows: table.all("tr").map((row) => new Map(row.all("tc").map(cellOf).entries())) };
}

/** The shapes that show, in the order in which a screen reader takes them. */
function shapesOf(group: Xml): Xml[] {
  return group.children.flatMap((shape) => {
    if (shape.name === "AlternateContent") return shapesOf(shape.at("Choice"));
    if (isSet(shape.children[0]?.at("cNvPr").get("hidden"))) return [];
    return shape.name === "grpSp" ? shapesOf(shape) : shape;
  });
}

/** Undefined if the shape is no placeholder. */
function roleOf(shape: Xml): string | undefined {
  const placeholder = shape.at("nvSpPr", "nvPr", "ph");
  return placeholder.exists ? (placeholder.get("type") ?? "obj") : undefined;
}

function itemsOf(shape: Xml, relations: Relations): Item[] {
  const [role = "", graphic] = [roleOf(shape), shape.at("graphic", "graphicData")];
  if (REPEATED.has(role)) return [];
  if (graphic.exists)
    return graphic.at("tbl").exists ? [tableOf(graphic.at("tbl"), relations)] : relations.drawn(graphic);
  if (shape.name === "pic") return descriptionOf(shape.at("nvPicPr", "cNvPr").get("descr"));
  return paragraphsOf(shape.at("txBody"), relations, role === "obj" || role === "body");
}

export async function readSlides(files: Package, main: string, presentation: Relations): Promise<Reading> {
  const slides: Item[][] = [];
  const listed = (await files.required(main)).at("sldIdLst").children;
  let hiddenSlides = 0;
  for (const [at, reference] of listed.entries()) {
    const part = presentation.part(reference);
    const slide = await files.required(part);
    if (/^(?:0|false)$/.test(slide.get("show") ?? "")) {
      hiddenSlides++;
      continue;
    }
    const relations = await (await Relations.of(files, part)).withDrawings();
    const shapes = shapesOf(slide.at("cSld", "spTree"));
    const title = shapes.find((shape) => /^(?:title|ctrTitle)$/.test(roleOf(shape) ?? ""));
    const notes = relations.first("notesSlide");
    const spoken = shapesOf((await files.xml(notes)).at("cSld", "spTree")).filter((shape) => roleOf(shape) === "body");
    const noteLinks = await Relations.of(files, notes);
    slides.push(
      slideOf(at + 1, {
        title: title ? itemsOf(title, relations) : [],
        body: shapes.filter((shape) => shape !== title).flatMap((shape) => itemsOf(shape, relations)),
        notes: spoken.flatMap((shape) => paragraphsOf(shape.at("txBody"), noteLinks)),
      }),
    );
  }
  return {
    items: slides.flat(),
    metadata: { slides: listed.length - hiddenSlides, hiddenSlides: hiddenSlides || undefined },
  };
}
