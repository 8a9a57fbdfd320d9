import { isCompoundFile, isZip, typeByName, typeByParts } from "../documents/containers.js";
import { documentTypeOf, REGISTRY } from "../documents/registry.js";
import { encodingOfBom } from "../text/encodings.js";
import { asBuffer } from "./byte-source.js";
import { parseParameters, splitUnquoted } from "./headers.js";

export { documentTypeOf };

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
const ZIP_TYPE = /^application\/(?:x-)?zip(?:-compressed)?$/;
/** What old Apache servers send for any file that they do not know (MIME Sniffing §5.1). */
const APACHE_DEFAULT = /^text\/plain(?:; charset=(?:ISO-8859-1|iso-8859-1|UTF-8))?$/;

/**
 * What a body is, from its Content-Type headers and its first bytes after decompression (MIME Sniffing §7).
 * Beyond the standard, a download or a body whose signature belies its label gets its real type.
 * With `noSniff` a label that names a type stands, and nothing is taken for markup.
 */
export function mediaTypeOf(
  contentTypeHeaders: string[],
  start: Uint8Array,
  noSniff: boolean,
  fileName?: () => string,
): MediaType {
  const supplied = extractMediaType(contentTypeHeaders);
  const media = supplied ?? { essence: sniffUnknown(start, noSniff) };
  if (supplied) media.essence = correctedEssence(supplied.essence, contentTypeHeaders.at(-1)!, start, noSniff);
  if (isZip(start) || isCompoundFile(start)) media.essence = containedEssence(media.essence, start, noSniff, fileName);
  return media;
}

/** An archive may be a document. Its parts tell, or failing that its name. */
function containedEssence(label: string, start: Uint8Array, noSniff: boolean, fileName?: () => string): string {
  if (noSniff && !DOWNLOAD_TYPES.has(label) && !ZIP_TYPE.test(label)) return label;
  const labelledType = documentTypeOf(label);
  const found = typeByParts(start) ?? (labelledType ? label : typeByName(fileName?.() ?? ""));
  return found && documentTypeOf(found) !== labelledType ? found : label;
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
    const isRecording = labelledType === "audio" || labelledType === "video";
    return labelledType && !isRecording && documentTypeOf(signed) ? signed : label;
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

/** Whether this is a media type of JavaScript or JSON. */
export function isCodeType(essence: string): boolean {
  return /(?:java|ecma)script$|[/+]json$/.test(essence);
}

/** MIME Sniffing's "resource header": no more of a body is looked at. */
const HEADER_BYTES = 1445;

/** Patterns over a body's first bytes, one character a byte (MIME Sniffing §6, with TIFF, AVIF, HEIC and FLAC). */
const SIGNATURES: [essence: string, pattern: string][] = [
  ...Object.values(REGISTRY).flatMap(({ mediaTypes, signature }): [string, string][] =>
    signature ? [[mediaTypes[0]!, signature]] : [],
  ),
  ["image/png", "\x89PNG\r\n\x1a\n"],
  ["image/jpeg", "\xff\xd8\xff"],
  ["image/gif", "GIF8[79]a"],
  ["image/webp", "RIFF.{4}WEBPVP"],
  // The standard's bare "BM" and "ID3" also begin ordinary words, so the bytes after them are checked too.
  ["image/bmp", "BM.{4}\0{4}"],
  ["image/x-icon", "\0\0[\x01\x02]\0[^\0]"],
  ["image/tiff", "II\\*\0|MM\0\\*"],
  ["image/avif", "\0.{3}ftypavi[fs]"],
  ["image/heic", "\0.{3}ftyp(?:hei[cx]|mif1)"],
  ["audio/mp4", "\0.{3}ftypM4[AB]"],
  ["video/quicktime", "\0.{3}ftypqt"],
  ["video/mp4", "\0.{3}ftyp"],
  ["video/webm", "\x1aE\xdf\xa3.{0,40}webm"],
  ["video/x-matroska", "\x1aE\xdf\xa3"],
  ["video/avi", "RIFF.{4}AVI "],
  ["audio/wave", "RIFF.{4}WAVE"],
  ["audio/aiff", "FORM.{4}AIF[FC]"],
  ["audio/mpeg", "ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb][\x10-\xeb].{0,40}\0"],
  ["audio/flac", "fLaC[\0\x80]"],
  ["audio/midi", "MThd\0\0\0\x06"],
  ["application/ogg", "OggS\0"],
  ["application/gzip", "\x1f\x8b\x08"],
  ["application/zip", "PK\x03\x04"],
  ["application/x-rar-compressed", "Rar!\x1a\x07"],
  ["font/woff", "wOFF(?:\0|OTTO)"],
  ["font/woff2", "wOF2(?:\0|OTTO)"],
];
const ANY_SIGNATURE = new RegExp(`^(?:${SIGNATURES.map(([, pattern], at) => `(?<_${at}>${pattern})`).join("|")})`, "s");
const SIGNATURE_BYTES = 64;

const LEAD_IN = /^(?:\xef\xbb\xbf)?[\t\n\f\r ]*/;
const HTML_TAG =
  /^<(?:(?:!doctype\s+html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p)[\s>]|!--)/i;
const HTML_DOCUMENT = /^<(?:!doctype\s+html|html|head|body)[\s>]/i;

/** The type of a format that is not markup, known by its first bytes. */
function typeBySignature(start: Uint8Array): string | undefined {
  // No signature begins with "<", and nearly every page does.
  if (start[0] === 0x3c) return undefined;
  const found = ANY_SIGNATURE.exec(asBuffer(start).toString("latin1", 0, SIGNATURE_BYTES));
  return found ? SIGNATURES.find((_, index) => found.groups![`_${index}`] !== undefined)?.[0] : undefined;
}

/** MIME Sniffing §7.1's patterns for HTML and XML, here also after a byte order mark. */
function typeByMarkup(start: Uint8Array): string | undefined {
  const text = leadingText(start);
  if (HTML_TAG.test(text)) return "text/html";
  return text.startsWith("<?xml") ? "text/xml" : undefined;
}

/** Stricter than `typeByMarkup`, for overruling a label: a comment or a stray tag is not enough. */
function startsHtmlDocument(start: Uint8Array): boolean {
  return HTML_DOCUMENT.test(leadingText(start).replace(/^(?:(?:<\?xml[^>]*>|<!--(?:(?!-->).)*-->)\s*)+/s, ""));
}

/** MIME Sniffing §7.2: whether there is a control byte that text never holds. */
function looksBinary(start: Uint8Array): boolean {
  if (encodingOfBom(start)) return false;
  return start
    .subarray(0, HEADER_BYTES)
    .some((byte) => byte < 0x20 && byte !== 0x1b && (byte < 9 || byte === 11 || byte > 13));
}

function leadingText(start: Uint8Array): string {
  return asBuffer(start).toString("latin1", 0, HEADER_BYTES).replace(LEAD_IN, "");
}
