import { isAscii, isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import { asBuffer } from "../http/byte-source.js";
import { encodingOfBom, encodingOfLabel, legacyEncodings, lengthOfWholeUtf8 } from "./encodings.js";
import { metaCharset } from "./meta-charset.js";

const require = createRequire(import.meta.url);

export interface CharsetOptions {
  /** The label from the Content-Type header. */
  declared?: string;
  syntax: "html" | "css" | "xml" | "text";
}

/** Encodings in which ASCII bytes need not mean ASCII characters. */
const ASCII_INCOMPATIBLE = new Set(["utf-16le", "utf-16be", "iso-2022-jp", "replacement"]);
/** Pages in these send their queries in UTF-8 (Encoding, "get an output encoding"). */
const UTF8_QUERIES = new Set(["utf-8", "utf-16le", "utf-16be", "replacement"]);
/** The printable part of the URL standard's special-query percent-encode set. */
const QUERY_ESCAPES = ` "#'<>`;

const DECLARATION_BYTES = 1024;
const XML_DECLARATION = /^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"'>]*)["']/;
const CSS_DECLARATION = /^@charset "([^"]*)";/;

/** The lower-case WHATWG name of a body's encoding: as labelled, else UTF-8 if it is valid, else windows-1252. */
export function detectCharset(bytes: Uint8Array, options: CharsetOptions): string {
  const labelled = labelledCharset(bytes, options);
  if (labelled) return labelled;
  // Either reads ASCII alike, but a browser encodes the queries of such a page's links in windows-1252.
  if (isAscii(bytes)) return options.syntax === "html" ? "windows-1252" : "utf-8";
  // A body that was cut short may end in the middle of a character.
  const whole = bytes.subarray(0, lengthOfWholeUtf8(bytes));
  return isUtf8(whole) && !isAscii(whole) ? "utf-8" : "windows-1252";
}

/** The encoding by byte order mark, else by the header's label, else by the document's own. */
export function labelledCharset(bytes: Uint8Array, { declared, syntax }: CharsetOptions): string | undefined {
  const external = encodingOfBom(bytes) ?? encodingOfLabel(declared);
  if (external || syntax === "text") return external;

  const buffer = asBuffer(bytes);
  if (syntax !== "css") {
    if (buffer[0] === 0x3c && buffer[1] === 0 && buffer[3] === 0) return "utf-16le";
    if (buffer[0] === 0 && buffer[1] === 0x3c && buffer[2] === 0) return "utf-16be";
  }
  const internal =
    (syntax === "html" ? metaCharset(buffer) : undefined) ??
    leadingDeclaration(buffer, syntax === "css" ? CSS_DECLARATION : XML_DECLARATION);
  // A label that could be read as ASCII is not in UTF-16, whatever it says.
  if (internal?.startsWith("utf-16")) return "utf-8";
  return internal === "x-user-defined" ? "windows-1252" : internal;
}

function leadingDeclaration(bytes: Buffer, declaration: RegExp): string | undefined {
  return encodingOfLabel(declaration.exec(bytes.toString("latin1", 0, DECLARATION_BYTES))?.[1]);
}

/** The text in UTF-8 without a byte order mark. It shares memory with `bytes` where nothing needs converting. */
export function toUtf8(bytes: Uint8Array, charset: string): Buffer {
  return readableAsUtf8(bytes, charset) ?? Buffer.from(decodeLegacy(bytes, charset));
}

/** The text without a byte order mark. Malformed bytes become U+FFFD. */
export function decodeText(bytes: Uint8Array, charset: string): string {
  return readableAsUtf8(bytes, charset)?.toString() ?? decodeLegacy(bytes, charset);
}

function readableAsUtf8(bytes: Uint8Array, charset: string): Buffer | undefined {
  if (charset === "utf-8") return asBuffer(encodingOfBom(bytes) === "utf-8" ? bytes.subarray(3) : bytes);
  return !ASCII_INCOMPATIBLE.has(charset) && isAscii(bytes) ? asBuffer(bytes) : undefined;
}

function decodeLegacy(bytes: Uint8Array, charset: string): string {
  return legacyEncodings().legacyHookDecode(bytes, charset);
}

/** A link's query as a browser sends it from a page in `charset` (URL, "percent-encode after encoding"). */
export function encodeQuery(query: string, charset: string): string {
  if (UTF8_QUERIES.has(charset) || /^[ -~]*$/.test(query)) {
    return query.toWellFormed().replace(/[^!$-&(-;=?-~]+/g, (run) => encodeURIComponent(run).replaceAll("'", "%27"));
  }
  // Loading the full set of encodings is what gives the next module its multi-byte encoders.
  legacyEncodings();
  const { percentEncodeAfterEncoding } = require("@exodus/bytes/whatwg.js") as typeof import("@exodus/bytes/whatwg.js");
  return percentEncodeAfterEncoding(charset, query, QUERY_ESCAPES);
}

/** Turns each chunk into text, holding back a character that continues in the next. `last` releases it. */
export type StreamDecoder = (chunk: Uint8Array, last: boolean) => string;

/** Without a charset, chunks are read as UTF-8 until one is not valid, and from then on as windows-1252. */
export function createStreamDecoder(charset: string | undefined): StreamDecoder {
  if (charset === undefined) return createGuessingDecoder();
  if (charset === "replacement") return () => "";
  const decoder = charset === "utf-8" ? new TextDecoder() : new (legacyEncodings().TextDecoder)(charset);
  return (chunk, last) => decoder.decode(chunk, { stream: !last });
}

function createGuessingDecoder(): StreamDecoder {
  let held: Uint8Array = new Uint8Array();
  let validSoFar = true;
  return (chunk, last) => {
    const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : asBuffer(chunk);
    const whole = bytes.subarray(0, last ? bytes.length : lengthOfWholeUtf8(bytes));
    held = Uint8Array.from(bytes.subarray(whole.length));
    validSoFar &&= isUtf8(whole);
    return validSoFar ? whole.toString() : decodeText(whole, "windows-1252");
  };
}
