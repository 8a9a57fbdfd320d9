import { isAscii } from "node:buffer";
import { detectCharset, labelledCharset } from "../../../content/text/charset.js";
import { encodingOfBom, encodingOfLabel } from "../../../content/text/encodings.js";
import { Links } from "./links.js";
import { markupEdits, stillingEdits } from "./markup.js";
import { cssEdits } from "./references.js";
import { type Edit, SourceText } from "./source-text.js";
import type { SavedFile, Targets } from "./targets.js";

type Syntax = "html" | "xml" | "css";

/** The media types whose references are rewritten. */
export const SYNTAXES: ReadonlyMap<string, Syntax> = new Map([
  ["text/html", "html"],
  ["application/xhtml+xml", "xml"],
  ["image/svg+xml", "xml"],
  ["text/css", "css"],
]);

/** What may stand before a page's first `<meta>`, and would lose its effect behind it. */
const PAGE_OPENING =
  /^(?:\s*(?:<!--[\s\S]*?-->|<(?:!doctype|\?xml|(?:html|head)(?=[\s>]))(?:"[^"]*"|'[^']*'|[^"'>])*>))*/i;

/** Where a text's own label is or belongs, and what it must say. In HTML the first of several counts. */
function labelEdit({ text, charset }: SourceText, syntax: Syntax): Edit {
  if (syntax === "html") {
    const at = PAGE_OPENING.exec(text)![0].length;
    return { start: at, end: at, text: `<meta charset="${charset}">` };
  }
  const [old, label] =
    syntax === "css"
      ? [/^@charset "[^"]*";/, `@charset "${charset}";`]
      : [/^<\?xml\s[^>]*>/, `<?xml version="1.0" encoding="${charset}"?>`];
  return { start: 0, end: old.exec(text)?.[0].length ?? 0, text: label };
}

export function isPlainAscii(bytes: Buffer): boolean {
  // ISO-2022-JP spells Japanese in ASCII, after an escape.
  return isAscii(bytes) && !bytes.includes(0x1b);
}

/**
 * A page, drawing or style sheet with its references rewritten. `declared` is the charset in its HTTP header. A file
 * has no header, so where that mattered, the file is made to say it itself.
 */
export function rewritten(
  bytes: Buffer,
  declared: string | undefined,
  file: SavedFile,
  targets: Targets,
  onCut: () => void,
): Buffer {
  const syntax = SYNTAXES.get(file.mediaType)!;
  const charset = detectCharset(bytes, { declared, syntax });
  const source = new SourceText(bytes, charset);
  const links = new Links(targets, file, syntax === "css" ? "utf-8" : charset);
  const edits =
    syntax === "css" ? cssEdits(source.text, links.relink) : markupEdits(source.text, syntax === "xml", links);
  if (links.isCut) onCut();
  if (file.isRendered) return source.edited([...edits, ...stillingEdits(source.text)]);

  if (encodingOfBom(bytes)) return source.edited(edits);
  if (charset.startsWith("utf-16")) {
    return Buffer.concat([Buffer.from(charset === "utf-16le" ? "fffe" : "feff", "hex"), source.edited(edits)]);
  }
  const onDisk = labelledCharset(bytes, { syntax }) ?? (syntax === "xml" ? "utf-8" : undefined);
  const matters = !isPlainAscii(bytes) || links.lendsCharset;
  const needsLabel = matters && encodingOfLabel(declared) !== undefined && onDisk !== charset;
  return source.edited(needsLabel ? [labelEdit(source, syntax), ...edits] : edits);
}
