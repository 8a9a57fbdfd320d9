import { getResolvedPDFJS } from "unpdf";
import type { PDFDocumentProxy, PDFPageProxy } from "unpdf/pdfjs";
import type { Content } from "../../model/document.js";
import { LIMITS } from "../../model/limits.js";
import { type Block, type ContentParts, contentOf, damaged, oneLine } from "./content.js";
import { isoDate } from "./dates.js";
import { blocksOfPages, type Line, prominentText } from "./layout.js";
import { linesOfRuns } from "./pdf-lines.js";
import { ReferenceList } from "./references.js";
import type { DocumentSource, Want } from "./source.js";
import { declaredTitle } from "./titles.js";

interface OutlineEntry {
  title: string;
  items: OutlineEntry[];
}

/** pdf.js gets every outside resource (character maps, fonts, decoders) through this, so it can reach none. */
class NoResources {
  async fetch(): Promise<never> {
    throw new Error("outside resources are not loaded");
  }
}

const SEALED = {
  BinaryDataFactory: NoResources,
  useWorkerFetch: false,
  useWasm: false,
  isEvalSupported: false,
  enableXfa: false,
  disableFontFace: true,
  useSystemFonts: false,
  verbosity: 0,
};

export async function readPdf({ bytes, url }: DocumentSource, want: Want): Promise<Content> {
  const { getDocument } = await getResolvedPDFJS();
  // A copy, because pdf.js detaches the buffer that it is given.
  const loading = getDocument({ ...SEALED, data: new Uint8Array(bytes) });
  try {
    return await readLoaded(await loading.promise, url, want);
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
  const faults: unknown[] = [];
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
    } catch (fault) {
      // The other pages may be sound.
      faults.push(fault);
    }
  }
  if (faults.length >= pdf.numPages) throw faults[0] ?? new Error("no pages");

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

async function propertiesOf(pdf: PDFDocumentProxy): Promise<ContentParts> {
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
