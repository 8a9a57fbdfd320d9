import { FetchError } from "../../model/fetcher.js";
import type { HeaderField } from "../../model/settings.js";
import type { ResponseHead } from "../transport.js";

const STATUS_LINE = /HTTP(?:\/(\d)(?:\.(\d))?)?[ \t]+([1-9]\d\d)(?!\d)[ \t]*([^\r\n\0]*)/iy;
const FIELD_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const BREAKS = /[\r\0]/g;

/**
 * Parses a response's head, from "HTTP" up to its empty line, as forgivingly as browsers do: any line end,
 * no reason phrase, folded lines, white space before a colon. A line that is no field is left out.
 */
export function parseHead(text: string): ResponseHead {
  STATUS_LINE.lastIndex = 0;
  const match = STATUS_LINE.exec(text);
  if (!match) throw new FetchError("bad-response", "the answer has no valid status line");
  const fields: HeaderField[] = [];
  const lines = text.split("\n");
  for (let index = 1; index < lines.length; index++) {
    const line = lines[index]!;
    const colon = line.indexOf(":");
    if (isBlank(line.charCodeAt(0)) && fields.length > 0) {
      const [name, value] = fields.pop()!;
      const more = fieldValue(line, 0);
      fields.push([name, value && more ? `${value} ${more}` : value || more]);
    } else if (colon > 0) {
      const name = line.slice(0, colon).trim();
      if (FIELD_NAME.test(name)) fields.push([name, fieldValue(line, colon + 1)]);
    }
  }
  return { version: `HTTP/${match[1] ?? 1}.${match[2] ?? 0}`, status: Number(match[3]), statusText: match[4]!, fields };
}

function isBlank(unit: number): boolean {
  return unit === 0x20 || unit === 0x09 || unit === 0x0d;
}

/** Not `trim`, which would also take the byte A0 off the end of a UTF-8 sequence. */
function fieldValue(line: string, from: number): string {
  let start = from;
  let end = line.length;
  while (start < end && isBlank(line.charCodeAt(start))) start++;
  while (end > start && isBlank(line.charCodeAt(end - 1))) end--;
  return line.slice(start, end).replace(BREAKS, " ");
}

export interface Framing {
  /** `Infinity` when only the connection's end tells. */
  length: number | "chunked";
  keepAlive: boolean;
}

/** How the body's end is found, by RFC 9112, section 6.3. */
export function framingOf({ version, status, fields }: ResponseHead): Framing {
  let chunked = false;
  let keepAlive = version === "HTTP/1.1";
  let declared: string | undefined;
  let conflicting = false;
  for (const [name, value] of fields) {
    const lowerName = name.length >= 10 ? name.toLowerCase() : name;
    if (lowerName === "transfer-encoding") chunked ||= /\bchunked\b/i.test(value);
    else if (lowerName === "connection") keepAlive = !/close/i.test(value) && (keepAlive || /keep-alive/i.test(value));
    else if (lowerName === "content-length") {
      for (const each of value.split(",")) {
        declared ??= each.trim();
        conflicting ||= declared !== each.trim();
      }
    }
  }
  if (status === 204 || status === 304) return { length: 0, keepAlive };
  if (chunked) return { length: "chunked", keepAlive: keepAlive && declared === undefined };
  if (conflicting) throw new FetchError("bad-response", "the answer gives two different Content-Lengths");
  if (declared !== undefined && /^\d{1,15}$/.test(declared)) return { length: Number(declared), keepAlive };
  return { length: Infinity, keepAlive: false };
}
