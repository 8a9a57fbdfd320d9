import { encodingOfBom } from "../text/encodings.js";
import { asBuffer } from "./byte-source.js";

/** MIME Sniffing's "resource header": no more of a body is looked at. */
const HEADER_BYTES = 1445;

/** Patterns over a body's first bytes, one character a byte (MIME Sniffing §6, with TIFF, AVIF, HEIC and FLAC). */
const SIGNATURES: [essence: string, pattern: string][] = [
  ["application/pdf", "%PDF-"],
  ["application/postscript", "%!PS"],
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
const ANY_SIGNATURE = new RegExp(`^(?:${SIGNATURES.map(([, pattern]) => `(${pattern})`).join("|")})`, "s");
const SIGNATURE_BYTES = 64;

const LEAD_IN = /^(?:\xef\xbb\xbf)?[\t\n\f\r ]*/;
const HTML_TAG =
  /^<(?:(?:!doctype\s+html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p)[\s>]|!--)/i;
const HTML_DOCUMENT = /^<(?:!doctype\s+html|html|head|body)[\s>]/i;

/** The type of a format that is not markup, known by its first bytes. */
export function typeBySignature(start: Uint8Array): string | undefined {
  // No signature begins with "<", and nearly every page does.
  if (start[0] === 0x3c) return undefined;
  const found = ANY_SIGNATURE.exec(asBuffer(start).toString("latin1", 0, SIGNATURE_BYTES));
  return found ? SIGNATURES.find((_, index) => found[index + 1] !== undefined)?.[0] : undefined;
}

/** MIME Sniffing §7.1's patterns for HTML and XML, here also after a byte order mark. */
export function typeByMarkup(start: Uint8Array): string | undefined {
  const text = leadingText(start);
  if (HTML_TAG.test(text)) return "text/html";
  return text.startsWith("<?xml") ? "text/xml" : undefined;
}

/** Stricter than `typeByMarkup`, for overruling a label: a comment or a stray tag is not enough. */
export function startsHtmlDocument(start: Uint8Array): boolean {
  return HTML_DOCUMENT.test(leadingText(start).replace(/^(?:(?:<\?xml[^>]*>|<!--(?:(?!-->).)*-->)\s*)+/s, ""));
}

/** MIME Sniffing §7.2: whether there is a control byte that text never holds. */
export function looksBinary(start: Uint8Array): boolean {
  if (encodingOfBom(start)) return false;
  return start
    .subarray(0, HEADER_BYTES)
    .some((byte) => byte < 0x20 && byte !== 0x1b && (byte < 9 || byte === 11 || byte > 13));
}

function leadingText(start: Uint8Array): string {
  return asBuffer(start).toString("latin1", 0, HEADER_BYTES).replace(LEAD_IN, "");
}
