import type { DocumentType } from "../../model/document.js";
import { parseParameters, splitUnquoted } from "./header-syntax.js";
import { looksBinary, startsHtmlDocument, typeByMarkup, typeBySignature } from "./signatures.js";

export interface MediaType {
  /** Lower-case `type/subtype`. */
  essence: string;
  /** The header's label, in lower case. It need not name a real encoding. */
  charset?: string;
}

const OCTET_STREAM = "application/octet-stream";
const SIMPLE_HEADER = /^([a-z]+\/[a-z0-9.+-]+)(?:; ?charset=([\w-]+))?$/;
const ESSENCE = /^[\w!#$%&'*+.^`|~-]+\/[\w!#$%&'*+.^`|~-]+$/;

const UNKNOWN_TYPES = new Set(["unknown/unknown", "application/unknown"]);
/** Labels that say "save this", not what it is. */
const DOWNLOAD_TYPES = new Set([
  OCTET_STREAM,
  "binary/octet-stream",
  "application/binary",
  "application/download",
  "application/force-download",
  "application/x-download",
]);
/** What old Apache servers send for any file that they do not know (MIME Sniffing §5.1). */
const APACHE_DEFAULT = /^text\/plain(?:; charset=(?:ISO-8859-1|iso-8859-1|UTF-8))?$/;

/**
 * What a body is, from its Content-Type headers and its first bytes after decompression (MIME Sniffing §7).
 * Beyond the standard, a download or a body whose signature belies its label gets its real type.
 * With `noSniff` a label that names a type stands, and nothing is taken for markup.
 */
export function mediaTypeOf(contentTypeHeaders: string[], start: Uint8Array, noSniff: boolean): MediaType {
  const supplied = extractMediaType(contentTypeHeaders);
  if (!supplied) return { essence: sniffUnknown(start, noSniff) };
  supplied.essence = correctedEssence(supplied.essence, contentTypeHeaders.at(-1)!, start, noSniff);
  return supplied;
}

function correctedEssence(label: string, lastHeader: string, start: Uint8Array, noSniff: boolean): string {
  if (UNKNOWN_TYPES.has(label)) return sniffUnknown(start, noSniff);
  if (DOWNLOAD_TYPES.has(label)) {
    return typeBySignature(start) ?? (!noSniff && startsHtmlDocument(start) ? "text/html" : label);
  }
  if (noSniff) return label;

  const labelledType = documentTypeOf(label);
  const signed = typeBySignature(start);
  if (signed) {
    if (label.startsWith("text/") || label.endsWith("xml")) return signed;
    // One container serves audio and video under many names, so there the label knows better than the signature.
    const isImageOrPrint = labelledType === "image" || labelledType === "pdf" || labelledType === "postscript";
    return isImageOrPrint && documentTypeOf(signed) ? signed : label;
  }
  if (label === "text/plain" && APACHE_DEFAULT.test(lastHeader) && looksBinary(start)) return OCTET_STREAM;
  return label;
}

/** MIME Sniffing §7.1. */
function sniffUnknown(start: Uint8Array, noSniff: boolean): string {
  const markup = noSniff ? undefined : typeByMarkup(start);
  return markup ?? typeBySignature(start) ?? (looksBinary(start) ? OCTET_STREAM : "text/plain");
}

/** Fetch's "extract a MIME type": the last valid value wins, and inherits the charset of its like before it. */
function extractMediaType(headers: string[]): MediaType | undefined {
  const simple = headers.length === 1 ? SIMPLE_HEADER.exec(headers[0]!.toLowerCase()) : null;
  if (simple) return mediaType(simple[1]!, simple[2]);

  let essence: string | undefined;
  let charset: string | undefined;
  let inherited: string | undefined;
  for (const value of splitUnquoted(headers.join(",").toLowerCase(), ",")) {
    const candidate = value.split(";", 1)[0]!.trim();
    if (!ESSENCE.test(candidate) || candidate === "*/*") continue;
    const own = parseParameters(value).get("charset");
    if (candidate !== essence) inherited = own;
    essence = candidate;
    charset = own ?? inherited;
  }
  return essence === undefined ? undefined : mediaType(essence, charset);
}

function mediaType(essence: string, charset: string | undefined): MediaType {
  return charset === undefined ? { essence } : { essence, charset };
}

const DOCUMENT_TYPE_OF_ESSENCE = new Map<string, DocumentType>([
  ["text/html", "html"],
  ["application/xhtml+xml", "html"],
  ["text/plain", "text"],
  ["text/markdown", "text"],
  ["text/x-markdown", "text"],
  ["application/pdf", "pdf"],
  ["application/x-pdf", "pdf"],
  ["application/postscript", "postscript"],
  ["application/ogg", "audio"],
]);

/** The kind of readable content that has this media type. Styles, scripts and data have none. */
export function documentTypeOf(essence: string): DocumentType | undefined {
  const known = DOCUMENT_TYPE_OF_ESSENCE.get(essence);
  if (known) return known;
  const family = essence.slice(0, 6);
  return family === "image/" ? "image" : family === "audio/" ? "audio" : family === "video/" ? "video" : undefined;
}

/** Whether this is a media type of JavaScript or JSON. */
export function isCodeType(essence: string): boolean {
  return /(?:java|ecma)script$|[/+]json$/.test(essence);
}
