import { LIMITS } from "../../model/limits.js";
import { asBuffer } from "../http/byte-source.js";

export type Field = "user-agent" | "allow" | "disallow" | "crawl-delay" | "sitemap" | "usage";

/** One line of robots.txt. Each character of `octets`, its value, is one byte of the file. */
export interface RobotsRecord {
  field: Field;
  octets: string;
}

/** RFC 9309 §2.3.1.5 asks for every parseable rule to be used, so the usual misspellings are read too. */
const SPELLINGS: [Field, string][] = [
  ["user-agent", "user[-_ ]?agents?"],
  ["allow", "all?ow(?:ed)?"],
  ["disallow", "dis{0,2}-?all?[oa]w(?:ed)?"],
  ["crawl-delay", "crawl[-_ ]?delay"],
  ["sitemap", "site[-_ ]?maps?"],
  ["usage", "content-(?:signals?|usage)"],
];

/** A field's name and its colon, which people sometimes forget. Capture group n + 1 stands for `SPELLINGS[n]`. */
const FIELD = new RegExp(`^[ \\t]*(?:${SPELLINGS.map(([, name]) => `(${name})`).join("|")})(?:[ \\t]*:|[ \\t])`, "i");

/** The records of a file, in order (§2.2). Comments and lines of any other kind are left out. */
export function* readRecords(body: Uint8Array): Generator<RobotsRecord> {
  const lines = octetsOf(body.subarray(0, LIMITS.robotsBytes)).split(/[\r\n]/);
  // §2.5: what is left of a line that the limit cuts could allow or refuse far more than the whole line.
  const next = body[LIMITS.robotsBytes];
  if (body.length >= LIMITS.robotsBytes && next !== 0x0a && next !== 0x0d) lines.pop();

  for (const line of lines) {
    const name = FIELD.exec(line);
    if (!name) continue;
    const [field] = SPELLINGS.find((_, index) => name[index + 1] !== undefined)!;
    const comment = line.indexOf("#");
    const octets = trimBlanks(line.slice(name[0].length, comment < 0 ? undefined : comment));
    // Without a colon, only a single word is taken for a value: "Allow us to explain" is prose.
    if (name[0].endsWith(":") || /^[^ \t]+$/.test(octets)) yield { field, octets };
  }
}

/** The text that a record's bytes spell in UTF-8. */
export function textOf(octets: string): string {
  return Buffer.from(octets, "latin1").toString();
}

function octetsOf(body: Uint8Array): string {
  const bytes = asBuffer(body);
  const littleEndian = bytes[0] === 0xff && bytes[1] === 0xfe;
  if (littleEndian || (bytes[0] === 0xfe && bytes[1] === 0xff)) {
    const units = Buffer.from(bytes.subarray(2, bytes.length & ~1));
    return Buffer.from((littleEndian ? units : units.swap16()).toString("utf16le")).toString("latin1");
  }
  // Editors also leave the first part of a byte order mark behind.
  return bytes.toString("latin1").replace(/^\xef(?:\xbb\xbf?)?/, "");
}

/** `String.trim` would also take byte A0, which ends many UTF-8 letters. */
function trimBlanks(octets: string): string {
  let start = 0;
  let end = octets.length;
  while (start < end && octets.charCodeAt(start) <= 0x20) start++;
  while (end > start && octets.charCodeAt(end - 1) <= 0x20) end--;
  return octets.slice(start, end);
}
