import type { Content } from "../../model/document.js";
import { LIMITS } from "../../model/limits.js";
import { asBuffer } from "../http/byte-source.js";
import { contentOf, damaged, oneLine } from "./content.js";
import { isoDate } from "./dates.js";
import { blocksOfPages, prominentText } from "./layout.js";
import { shownPages } from "./postscript/shown-text.js";
import { readString } from "./postscript/tokens.js";
import { ReferenceList } from "./references.js";
import type { DocumentSource, Want } from "./source.js";
import { declaredTitle } from "./titles.js";

const EPS_WITH_PREVIEW = 0xc5d0d3c6;
const HEADER_LENGTH = 16_384;

/** Reads the strings that a PostScript program shows, and its Document Structuring Conventions comments. */
export function readPostScript({ bytes, url }: DocumentSource, want: Want): Content {
  const source = programIn(asBuffer(bytes));
  const header = source.slice(0, HEADER_LENGTH).split("%%EndComments")[0]!;
  const pages = shownPages(source);
  const blocks = blocksOfPages(pages);
  const references = new ReferenceList(url);
  for (const [, uri] of source.matchAll(/\/URI ?\(([^()\s]+)\)/g)) references.add(uri!);
  for (const block of blocks) references.addWritten(block.text);

  const title = declaredTitle(headerComment(header, "Title")) || prominentText(pages[0] ?? []);
  if (want === "links") return contentOf({ title, references: references.toArray() });
  const metadata = {
    author: headerComment(header, "Author") || headerComment(header, "For"),
    published: isoDate(headerComment(header, "CreationDate")),
    creator: headerComment(header, "Creator"),
    pages: Number.parseInt(headerComment(header, "Pages"), 10) || source.match(/^%%Page:/gm)?.length,
  };
  return contentOf({ title, blocks, metadata, references: references.toArray() });
}

/** The program, without a printer's job header before it or the preview picture of a DOS EPS file. */
function programIn(file: Buffer): string {
  const hasPreview = file.length >= 12 && file.readUInt32BE(0) === EPS_WITH_PREVIEW;
  const section = hasPreview ? file.subarray(file.readUInt32LE(4)).subarray(0, file.readUInt32LE(8)) : file;
  const start = section.subarray(0, HEADER_LENGTH).indexOf("%!");
  if (start < 0) throw damaged("PostScript", "it does not begin with %!");
  return section.toString("latin1", start, start + LIMITS.parsedBytes);
}

function headerComment(header: string, name: string): string {
  const written = new RegExp(`^%%${name}:(.*)`, "m").exec(header)?.[1]?.trim() ?? "";
  const inBrackets = written.startsWith("(") ? readString(written, 1) : undefined;
  const bytes = inBrackets?.end === written.length ? (inBrackets.value ?? written) : written;
  const asUtf8 = Buffer.from(bytes, "latin1").toString();
  return bytes === "atend" ? "" : oneLine(asUtf8.includes("\ufffd") ? bytes : asUtf8);
}
