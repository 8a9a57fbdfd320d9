import type { Content } from "../../model/document.js";
import { LIMITS } from "../../model/limits.js";
import { asBuffer } from "../http/byte-source.js";
import { contentOf, damaged, declaredTitle, oneLine } from "./content.js";
import { isoDate } from "./dates.js";
import { blocksOfPages, type Line, prominentText } from "./layout.js";
import { dialectOf } from "./postscript/dialects.js";
import { readString, type Token, tokensOf } from "./postscript/tokens.js";
import { ReferenceList } from "./references.js";
import type { DocumentFile, Want } from "./registry.js";

const EPS_WITH_PREVIEW = 0xc5d0d3c6;
const HEADER_LENGTH = 16_384;

/** Reads the strings that a PostScript program shows, and its Document Structuring Conventions comments. */
export function read({ bytes, url }: DocumentFile, want: Want): Content {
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
  const content = contentOf({ title, blocks, metadata, references: references.toArray() });
  return content.text ? content : { ...content, error: "it has no text that can be read without running it" };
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

const MAX_OPERANDS = 1024;
const PAGE_START = /^%%Page:/;

/** Finds the text that a program shows by reading it from top to bottom. Nothing is executed: no loop, call or sum. */
function shownPages(source: string): Line[][] {
  const dialect = dialectOf(source);
  const { sheet } = dialect;
  let operands: Token[] = [];
  let procedure: Token[] = [];
  let depth = 0;
  // The strings in a prolog's procedures are error messages. Elsewhere a procedure is probably there to be called.
  let inProlog = /^%%(?:EndProlog|BeginProcSet|BeginResource)/m.test(source);

  const perform = (token: Token): void => {
    if (token.kind !== "name" || token.value === "]") {
      if (operands.push(token) > MAX_OPERANDS) operands = operands.slice(-MAX_OPERANDS / 2);
    } else if (token.value !== "[") {
      const [name, target] = operands.slice(-2);
      if (token.value === "load" && name?.kind === "literal" && target?.kind === "literal") {
        dialect.define?.(name.value, [{ kind: "name", value: target.value }]);
      }
      if (token.value === "showpage") sheet.endPage();
      dialect.operate(token.value, operands);
      operands = [];
    }
  };

  for (const token of tokensOf(source)) {
    if (token.kind === "comment") {
      if (!PAGE_START.test(token.value) && !token.value.startsWith("%%EndProlog")) continue;
      // A fresh start, whatever braces some binary data has left open.
      [depth, inProlog, operands] = [0, false, []];
      sheet.endPage();
    } else if (token.kind === "name" && token.value === "{") {
      if (depth++ === 0) procedure = [];
    } else if (token.kind === "name" && token.value === "}") {
      if (depth === 0 || --depth > 0) continue;
      const name = operands.at(-1);
      if (name?.kind === "literal") dialect.define?.(name.value, procedure);
      if (inProlog) continue;
      operands = [];
      for (const inner of procedure) perform(inner);
      operands = [];
    } else if (depth > 0) {
      procedure.push(token);
    } else {
      perform(token);
    }
  }
  return sheet.pages();
}
