import { readFile } from "node:fs/promises";
import { getResolvedPDFJS } from "unpdf";
import type { PDFDocumentProxy, PDFPageProxy } from "unpdf/pdfjs";
import type { Content } from "../../model/document.js";
import { LIMITS } from "../../model/limits.js";
import { builtModule } from "../../model/package.js";
import { asBuffer } from "../http/byte-source.js";
import { type Block, type ContentFields, contentOf, damaged, declaredTitle, oneLine, whyNoText } from "./content.js";
import { isoDate } from "./dates.js";
import { blocksOfPages, heaviest, type Line, prominentText } from "./layout.js";
import { ReferenceList } from "./references.js";
import type { DocumentFile, Want } from "./registry.js";

interface OutlineEntry {
  title: string;
  items: OutlineEntry[];
}

/** pdf.js gets every outside resource through this. It has Adobe's character maps, and no fonts or decoders. */
class CharacterMaps {
  async fetch({ kind, filename }: { kind: string; filename: string }): Promise<Uint8Array> {
    if (kind !== "cMapUrl" || !/^[\w-]+\.bcmap$/.test(filename)) throw new Error("outside resources are not loaded");
    return new Uint8Array(await readFile(builtModule(`cmaps/${filename}`)));
  }
}

const SEALED = {
  BinaryDataFactory: CharacterMaps,
  cMapPacked: true,
  useWorkerFetch: false,
  useWasm: false,
  isEvalSupported: false,
  enableXfa: false,
  disableFontFace: true,
  useSystemFonts: false,
  verbosity: 0,
};

export async function read({ bytes, url }: DocumentFile, want: Want): Promise<Content> {
  const { getDocument } = await getResolvedPDFJS();
  // A copy, because pdf.js detaches the buffer that it is given.
  const loading = getDocument({ ...SEALED, data: new Uint8Array(bytes) });
  try {
    const content = await readLoaded(await loading.promise, url, want);
    if (content.text || want === "links") return content;
    // A picture is a stream, and the dictionary of a stream is never compressed.
    return { ...content, error: whyNoText(/\/Subtype\s*\/Image\b/.test(asBuffer(bytes).toString("latin1"))) };
  } catch (error) {
    if (error instanceof Error && error.name === "PasswordException") throw new Error("encrypted PDF");
    throw damaged("PDF", error);
  } finally {
    await loading.destroy();
  }
}

/** Some of them are running heads and hyphens, which go. The rest must still pass the limit, so that the cut gets its note. */
const MAX_CHARACTERS = 1.5 * LIMITS.reading.characters;

async function readLoaded(pdf: PDFDocumentProxy, url: string, want: Want): Promise<Content> {
  const properties = await propertiesOf(pdf);
  const references = new ReferenceList(url);
  const pages: Line[][] = [];
  const errors: unknown[] = [];
  let characters = 0;
  for (let number = 1; number <= pdf.numPages; number++) {
    const needsText = want === "content" ? characters <= MAX_CHARACTERS : number === 1 && !properties.title;
    try {
      const page = await pdf.getPage(number);
      await addLinks(page, references);
      if (needsText) {
        const { items } = await page.getTextContent();
        pages[number - 1] = linesOfRuns(items.filter((item) => "str" in item));
        for (const line of pages[number - 1]!) characters += line.text.length;
      }
      page.cleanup();
    } catch (error) {
      // The other pages may be sound.
      errors.push(error);
    }
  }
  if (errors.length >= pdf.numPages) throw errors[0] ?? new Error("no pages");

  const found = { title: properties.title || prominentText(pages[0] ?? []), references: references.toArray() };
  if (want === "links") return contentOf(found);
  const outline = flattened((await pdf.getOutline().catch(() => null)) ?? [], 1);
  const blocks = blocksOfPages(pages.filter(Boolean));
  if (outline.length === 0) return contentOf({ ...properties, ...found, blocks });
  const headings = outline.map((entry) => entry.text);
  return contentOf({ ...properties, ...found, blocks: withOutlineLevels(blocks, outline), headings });
}

async function addLinks(page: PDFPageProxy, references: ReferenceList): Promise<void> {
  for (const { url, unsafeUrl, overlaidText } of await page.getAnnotations()) {
    // `url` is set for absolute targets only.
    const target: unknown = url ?? unsafeUrl;
    if (typeof target === "string") references.add(target, oneLine(overlaidText));
  }
}

async function propertiesOf(pdf: PDFDocumentProxy): Promise<ContentFields> {
  const declared = await pdf.getMetadata().catch(() => undefined);
  const info: Record<string, unknown> = { ...declared?.info };
  const xmp = (name: string): string => oneLine([declared?.metadata?.get(name)].flat().join(", "));
  return {
    title: declaredTitle(info.Title) || declaredTitle(xmp("dc:title")),
    language: oneLine(info.Language) || xmp("dc:language"),
    metadata: {
      description: oneLine(info.Subject) || xmp("dc:description"),
      author: oneLine(info.Author) || xmp("dc:creator"),
      published: isoDate(info.CreationDate) ?? isoDate(xmp("xmp:createdate")),
      modified: isoDate(info.ModDate) ?? isoDate(xmp("xmp:modifydate")),
      keywords: (oneLine(info.Keywords) || xmp("dc:subject")).split(/[,;]/).map(oneLine).filter(Boolean),
      pages: pdf.numPages,
    },
  };
}

function flattened(entries: OutlineEntry[], level: number): Block[] {
  if (level > LIMITS.nesting) return [];
  const all = entries.flatMap(({ title, items }) => [{ text: oneLine(title), level }, ...flattened(items, level + 1)]);
  return all.filter((entry) => entry.text !== "");
}

/** Where the text has an entry of the outline, the outline knows its level better than the font size does. */
function withOutlineLevels(blocks: Block[], outline: Block[]): Block[] {
  // Numbering and punctuation often differ between the two.
  const keyOf = (text: string): string => text.toLowerCase().replace(/\P{L}+/gu, "");
  const levels = new Map(outline.map(({ text, level }) => [keyOf(text), level]));
  levels.delete("");
  return blocks.map((block) => {
    const isContentsEntry = block.level === undefined && /[\d.]$/.test(block.text);
    return isContentsEntry ? block : { text: block.text, level: levels.get(keyOf(block.text)) ?? block.level };
  });
}

/** A run of text as pdf.js reports it. */
interface TextRun {
  str: string;
  transform: number[];
  width: number;
  height: number;
  dir: string;
}

/** TeX draws an accent as a letter of its own, before the letter that it stands on. */
const COMBINING: Record<string, string> = {
  "´": "\u0301",
  "¨": "\u0308",
  ˆ: "\u0302",
  "˜": "\u0303",
  ˇ: "\u030c",
  "˚": "\u030a",
  "¸": "\u0327",
};
const LOOSE_ACCENT = /([´¨ˆ˜ˇ˚¸])([A-Za-zı])/g;

/** Groups a page's runs into lines. */
function linesOfRuns(runs: TextRun[]): Line[] {
  const groups: Line[][] = [];
  for (const run of runs) {
    if (run.str === "") continue;
    const piece = placed(run);
    const before = groups.at(-1)?.at(-1);
    // A formula's tall brackets hang from a point above their line.
    if (before && /^[^\p{L}\p{N}]{1,3}$/u.test(piece.text) && piece.x > before.x) {
      if (Math.abs(piece.y - before.y) < before.size * 2) piece.y = before.y;
    }
    // Superscripts and subscripts stay on their line.
    if (before && Math.abs(piece.y - before.y) < Math.max(piece.size, before.size) * 0.6) groups.at(-1)!.push(piece);
    else groups.push([piece]);
  }
  return groups.map(merged).filter((line) => line.text !== "");
}

/** Measures a run along and across its own direction, so that turned and vertical text form lines too. */
function placed({ str, transform, width, height, dir }: TextRun): Line {
  const [a = 1, b = 0, c = 0, d = 1, x = 0, y = 0] = transform;
  const size = Math.hypot(c, d) || 1;
  if (dir === "ttb") return { text: str, x: -y, y: x, width: height, size };
  const angle = Math.atan2(b, a);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return { text: str, x: x * cos + y * sin, y: y * cos - x * sin, width, size };
}

function merged(pieces: Line[]): Line {
  let text = "";
  let [left, right] = [Infinity, -Infinity];
  for (const [index, piece] of pieces.entries()) {
    const before = pieces[index - 1] ?? piece;
    const gap = Math.max(piece.x - before.x - before.width, before.x - piece.x - piece.width);
    text += gap > piece.size * 0.15 ? ` ${piece.text}` : piece.text;
    left = Math.min(left, piece.x);
    right = Math.max(right, piece.x + piece.width);
  }
  const size = heaviest(pieces.map((piece) => [piece.size, piece.text.length])) || 1;
  const { y } = pieces.find((piece) => Math.abs(piece.size - size) < 0.1) ?? pieces[0]!;
  return { text: oneLine(withAccents(text)), x: left, y, width: right - left, size };
}

function withAccents(text: string): string {
  const compose = (loose: string, accent: string, letter: string): string => {
    const composed = `${letter === "ı" ? "i" : letter}${COMBINING[accent]}`.normalize();
    // An acute before a consonant is more often an apostrophe.
    return composed.length === 1 && (accent !== "´" || /[aeiouyı]/i.test(letter)) ? composed : loose;
  };
  return text.replace(LOOSE_ACCENT, compose);
}
