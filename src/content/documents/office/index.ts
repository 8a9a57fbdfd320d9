// Reads Word, Excel and PowerPoint files, their OpenDocument twins, and EPUB.
import type { Content, Metadata } from "../../../model/document.js";
import { guessLanguage } from "../../extract/language.js";
import { asBuffer } from "../../http/byte-source.js";
import { isCompoundFile, isZip } from "../containers.js";
import { type ContentFields, contentOf, damaged, declaredTitle, oneLine, whyNoText } from "../content.js";
import { isoDate } from "../dates.js";
import type { DocumentFile } from "../registry.js";
import { bookOf, readChapters } from "./epub.js";
import { Relations } from "./ooxml.js";
import { readOpenDocument } from "./open-document.js";
import { Package, Unreadable, type Xml } from "./package.js";
import { readWorkbook } from "./sheets.js";
import { readSlides } from "./slides.js";
import { readWord } from "./word.js";
import { type Reading, written } from "./writer.js";

/** By the folder of the main part. */
const OOXML_READERS = new Map([
  ["word", readWord],
  ["xl", readWorkbook],
  ["ppt", readSlides],
]);

export async function read({ bytes, url }: DocumentFile): Promise<Content> {
  if (!isZip(bytes)) throw new Error(whyNoPackage(asBuffer(bytes)));
  try {
    const files = await Package.open(bytes);
    const fields = await readPackage(files, url);
    const content = contentOf({ ...fields, note: files.note ?? fields.note });
    return content.text ? content : { ...content, error: content.note ?? whyNoText(files.hasPictures) };
  } catch (error) {
    throw error instanceof Unreadable ? error : damaged("file", error);
  }
}

function whyNoPackage(bytes: Buffer): string {
  if (!isCompoundFile(bytes)) {
    const isRichText = bytes.toString("latin1", 0, 5) === "{\\rtf";
    return isRichText ? "RTF is not read" : "it is labelled as an office file or an e-book, and is none";
  }
  // A password puts a file of today into the old container.
  return bytes.includes(Buffer.from("EncryptedPackage", "utf16le"))
    ? "encrypted: it needs a password to open"
    : "the old binary formats (.doc, .xls, .ppt) are not read";
}

async function readPackage(files: Package, url: string): Promise<ContentFields> {
  if (files.has("META-INF/container.xml")) {
    const { name, book } = await bookOf(files);
    const about = book.at("metadata");
    const fields = described(await readChapters(files, name, book, url), about, {
      author: "creator",
      published: "date",
    });
    return { ...fields, language: about.find("language")[0]?.text ?? fields.language };
  }
  if (files.has("META-INF/manifest.xml")) {
    const reading = await readOpenDocument(files);
    const names = { author: "initial-creator", published: "creation-date", modified: "date" };
    return described(written(reading, url), (await files.xml("meta.xml")).at("meta"), names);
  }
  const root = await Relations.of(files, "");
  const about = await files.xml(root.first("core-properties"));
  const names = { author: "creator", published: "created", modified: "modified" };
  return described(written(await readOoxml(files, root.first("officeDocument")), url), about, names);
}

async function readOoxml(files: Package, main: string): Promise<Reading> {
  if (main.endsWith(".bin")) throw new Unreadable("binary workbooks (.xlsb) are not read");
  const reader = OOXML_READERS.get(main.split("/")[0]!);
  if (!reader) throw new Unreadable("it is an archive with no document that can be read");
  return reader(files, main, await Relations.of(files, main));
}

/** Adds what a file says about itself. All three families use Dublin Core, and differ in these names. */
function described(fields: ContentFields, about: Xml, names: Record<string, string>): ContentFields {
  const all = (name = ""): string[] =>
    about
      .find(name)
      .map(({ text }) => oneLine(text))
      .filter(Boolean);
  const metadata: Metadata = {
    description: all("description")[0],
    author: all(names.author).join(", "),
    published: isoDate(all(names.published)[0]),
    modified: isoDate(all(names.modified)[0]),
    keywords: [...all("keywords"), ...all("keyword"), ...all("subject")]
      .flatMap((list) => list.split(/[,;]/))
      .map(oneLine)
      .filter(Boolean),
    ...fields.metadata,
  };
  const heading = "sheets" in metadata ? undefined : fields.blocks?.find(({ level }) => level)?.text;
  const title = declaredTitle(all("title")[0]) || fields.title || declaredTitle(heading);
  // A file declares the language of its template, whatever was typed into it.
  const sample = (fields.blocks ?? [])
    .slice(0, 100)
    .map(({ text }) => text)
    .join("\n");
  return { ...fields, title, language: guessLanguage(sample) ?? fields.language, metadata };
}
