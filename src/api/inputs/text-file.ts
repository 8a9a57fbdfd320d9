import { isUtf8 } from "node:buffer";
import { gunzipSync } from "node:zlib";
import { asBuffer } from "../../content/http/byte-source.js";
import { typeBySignature } from "../../content/http/signatures.js";
import { decodeText, labelledCharset } from "../../content/text/charset.js";
import { errorCode, InputError } from "../../model/errors.js";

const LARGEST_MIB = 256;
const SAMPLE_BYTES = 512;

/** Joined files bring byte order marks to the middle, pasted text brings zero-width spaces, DOS a final Ctrl-Z. */
const INVISIBLE = /[\ufeff\u200b\u2060]|\cZ$/g;
/** From a terminal's output, as that of `grep --color`. */
const COLOUR_CODE = /[^\P{Cc}\s]\[[\d;]*[mK]/gu;
/** From a chat or a README. */
const CODE_FENCE = /^```\w*[ \t]*$/gm;

/** Formats that people pass in place of text, by their first bytes. */
const OTHER_FORMATS: [start: string, description: string][] = [
  ["PK\x03\x04", "a spreadsheet, an office document or a zip archive"],
  ["\xd0\xcf\x11\xe0", "an Excel or Word document"],
  ["{\\rtf", "a rich text document"],
  ["%PDF-", "a PDF document"],
  ["SQLite format 3", "an SQLite database"],
  ["\xff\xfe\0\0", "text in UTF-32"],
  ["\0\0\xfe\xff", "text in UTF-32"],
];

/**
 * The text of a user's file, however an editor or a spreadsheet saved it, with "\n" for each line end.
 * `expected` completes the advice "Save it as …" for a file that is not text.
 */
export function decodeTextFile(bytes: Uint8Array, name: string, expected: string): string {
  const plain = unpack(asBuffer(bytes), name);
  const start = plain.toString("latin1", 0, SAMPLE_BYTES);
  const format = OTHER_FORMATS.find(([signature]) => start.startsWith(signature))?.[1];
  if (format) throw new InputError(`${name} is ${format}. Save it as ${expected}, in UTF-8.`);

  const text = decode(plain).replace(INVISIBLE, "").replace(COLOUR_CODE, "");
  const sample = text.slice(0, SAMPLE_BYTES);
  // A stray control character spoils only its own line.
  if ((sample.match(/[^\P{Cc}\s]/gu)?.length ?? 0) > sample.length / 20) {
    throw new InputError(`${name} is not a text file. Save it as ${expected}, in UTF-8.`);
  }
  // Two returns before a newline are one line end that was converted twice.
  return text.replace(/\r{1,2}\n|\r/g, "\n").replace(CODE_FENCE, "");
}

function unpack(bytes: Buffer, name: string): Buffer {
  const tooLarge = `${name} holds more than ${LARGEST_MIB} MiB. Split it into smaller files.`;
  const maxOutputLength = LARGEST_MIB * 2 ** 20;
  if (bytes.length > maxOutputLength) throw new InputError(tooLarge);
  if (typeBySignature(bytes) !== "application/gzip") return bytes;
  try {
    return gunzipSync(bytes, { maxOutputLength });
  } catch (error) {
    if (errorCode(error) === "ERR_BUFFER_TOO_LARGE") throw new InputError(tooLarge);
    throw new InputError(`${name} is a damaged or incomplete gzip file. Download or compress it again.`);
  }
}

function decode(bytes: Buffer): string {
  const marked = labelledCharset(bytes, { syntax: "text" }) ?? unmarkedUtf16(bytes);
  if (marked) return decodeText(bytes, marked);
  // A declaration is believed only where UTF-8 fails: editors convert a file and leave its declaration as it was.
  if (isUtf8(bytes)) return bytes.toString();
  const declared = labelledCharset(bytes, { syntax: "xml" });
  if (declared && declared !== "utf-8") return decodeText(bytes, declared);
  // Line by line, since one pasted line in another encoding must not garble the others.
  return bytes.toString("latin1").replace(/[^\r\n]+/g, (octets) => {
    const line = Buffer.from(octets, "latin1");
    return decodeText(line, isUtf8(line) ? "utf-8" : "windows-1252");
  });
}

/** In UTF-16 every ASCII character has a zero byte, always on the same side. */
function unmarkedUtf16(bytes: Buffer): string | undefined {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const zerosAt = (parity: number): number => sample.filter((byte, index) => byte === 0 && index % 2 === parity).length;
  const [even, odd] = [zerosAt(0), zerosAt(1)];
  if (Math.abs(odd - even) <= sample.length / 8) return undefined;
  return odd > even ? "utf-16le" : "utf-16be";
}
