// What all kinds of input file share: how their bytes become text, and how their lines are warned of.
import { gunzipSync } from "node:zlib";
import { asBuffer, isGzip } from "../../content/http/byte-source.js";
import { legacyEncodings } from "../../content/text/encodings.js";
import { errorCode, InputError } from "../../model/errors.js";

const MAX_MIB = 256;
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
 * The text of a user's file, in UTF-8 or as its byte order mark says, with "\n" for each line end.
 * `expected` completes the advice "Save it as …" for a file that is not text.
 */
export function decodeTextFile(bytes: Uint8Array, name: string, expected: string): string {
  const plain = unpack(asBuffer(bytes), name);
  const start = plain.toString("latin1", 0, SAMPLE_BYTES);
  const format = OTHER_FORMATS.find(([signature]) => start.startsWith(signature))?.[1];
  if (format) throw new InputError(`${name} is ${format}. Save it as ${expected}, in UTF-8.`);

  const text = decode(plain, name).replace(INVISIBLE, "").replace(COLOUR_CODE, "");
  const sample = text.slice(0, SAMPLE_BYTES);
  // A stray control character spoils only its own line.
  if ((sample.match(/[^\P{Cc}\s]/gu)?.length ?? 0) > sample.length / 20) {
    throw new InputError(
      `${name} is not a text file, or is UTF-16 without a byte order mark. Save it as ${expected}, in UTF-8.`,
    );
  }
  // Two returns before a newline are one line end that was converted twice.
  return text.replace(/\r{1,2}\n|\r/g, "\n").replace(CODE_FENCE, "");
}

function unpack(bytes: Buffer, name: string): Buffer {
  const tooLarge = `${name} holds more than ${MAX_MIB} MiB. Split it into smaller files.`;
  const maxOutputLength = MAX_MIB * 2 ** 20;
  if (bytes.length > maxOutputLength) throw new InputError(tooLarge);
  if (!isGzip(bytes)) return bytes;
  try {
    return gunzipSync(bytes, { maxOutputLength });
  } catch (error) {
    if (errorCode(error) === "ERR_BUFFER_TOO_LARGE") throw new InputError(tooLarge);
    throw new InputError(`${name} is a damaged or incomplete gzip file. Download or compress it again.`);
  }
}

/** Nothing in a file tells one legacy encoding from another, and a wrong guess would change its URLs. */
function decode(bytes: Buffer, name: string): string {
  const { getBOMEncoding, TextDecoder } = legacyEncodings();
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new InputError(
      `${name} is not valid UTF-8 text. Save it again as UTF-8: in Excel as "CSV UTF-8", in Notepad with the encoding "UTF-8".`,
    );
  }
}

/** Gathers what is wrong with single lines of a file whose other lines are used. */
export class Warnings {
  readonly messages: string[] = [];
  readonly #file: string;

  constructor(file: string) {
    this.#file = file;
  }

  /** `position` is a line number, or words such as "item 3". */
  add(position: number | string, problem: string): void {
    this.messages.push(`${this.#file}, ${typeof position === "number" ? `line ${position}` : position}: ${problem}`);
  }

  /** The error for a file that gave no `things` at all. The first warnings are its likely cause. */
  nothingUsable(things: string, fix: string): InputError {
    const causes = this.messages.slice(0, 3).map((message) => `\n  ${message}`);
    return new InputError(`${this.#file} holds no usable ${things}. ${fix}${causes.join("")}`);
  }
}
