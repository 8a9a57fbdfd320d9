import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

type EncodingPackage = typeof import("@exodus/bytes/encoding.js");
let loaded: EncodingPackage | undefined;

/** The WHATWG encodings, loaded on first use: most crawls never need them. Node 20's own misread windows-1252. */
export function legacyEncodings(): EncodingPackage {
  loaded ??= require("@exodus/bytes/encoding.js") as EncodingPackage;
  return loaded;
}

/** Nearly every label on the web is one of these. */
const COMMON_LABELS = new Map([
  ["utf-8", "utf-8"],
  ["utf8", "utf-8"],
  ["iso-8859-1", "windows-1252"],
  ["us-ascii", "windows-1252"],
  ["windows-1252", "windows-1252"],
]);

/** The lower-case WHATWG name of the encoding that a label stands for, if any. */
export function encodingOfLabel(label: string | undefined): string | undefined {
  if (!label) return undefined;
  return COMMON_LABELS.get(label.toLowerCase()) ?? legacyEncodings().normalizeEncoding(label) ?? undefined;
}

export function encodingOfBom(bytes: Uint8Array): string | undefined {
  if (bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf) return "utf-8";
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  return undefined;
}

/** The length of `bytes` without a UTF-8 sequence that is cut off at their end. */
export function lengthOfWholeUtf8(bytes: Uint8Array): number {
  for (let back = 1; back <= 3 && back <= bytes.length; back++) {
    const byte = bytes[bytes.length - back]!;
    if (byte < 0x80) break;
    if (byte < 0xc0) continue;
    const needed = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2;
    return needed > back ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}
