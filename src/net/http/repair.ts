import type { Socket } from "node:net";
import { Duplex, Readable } from "node:stream";
import { ByteSource } from "../../content/http/byte-source.js";
import { FetchError } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import type { HeaderField } from "../../model/settings.js";
import { formatHead } from "../transport.js";

/** Browsers look a few bytes ahead for the start of a response, and take it with or without a version or a reason. */
const STATUS_LINE = /^.{0,4}?HTTP(?:\/\d(?:\.\d)?)?[ \t]+([1-9]\d\d)(?!\d)[ \t]*([^\n]*)/is;
const FIELD = /^([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)$/s;

/** Not `trim`, which would also take the byte A0 off the end of a UTF-8 sequence. */
function tidy(value: string): string {
  return value
    .split(/[\0- \x7f]+/)
    .filter(Boolean)
    .join(" ");
}

function parseFields(text: string): HeaderField[] {
  return text.split(/\n(?![ \t])/).flatMap((line): HeaderField[] => {
    const [, name, value] = FIELD.exec(line) ?? [];
    return name ? [[name, tidy(value!)]] : [];
  });
}

/** Leaves one statement of how the body ends, chosen as RFC 9112, section 6.3 says. */
function withPlainFraming(fields: HeaderField[]): HeaderField[] {
  const valuesOf = (wanted: string): string[] =>
    fields.flatMap(([name, value]) =>
      name.toLowerCase() === wanted ? value.split(",").map((each) => each.trim()) : [],
    );
  const others = fields.filter(([name]) => !/^(content-length|transfer-encoding)$/i.test(name));
  if (valuesOf("transfer-encoding").some((coding) => /^chunked$/i.test(coding)))
    return [...others, ["Transfer-Encoding", "chunked"]];
  const [length, conflicting] = new Set(valuesOf("content-length"));
  if (conflicting !== undefined) throw new FetchError("bad-response", "the answer gives two different Content-Lengths");
  return /^\d{1,15}$/.test(length ?? "") ? [...others, ["Content-Length", length!]] : others;
}

/**
 * Rewrites a response's head, which a browser would take, into one that a strict parser takes: any line end,
 * folded lines, white space before a colon, lines that are no field, doubled framing. Undefined for an interim head.
 */
export function repairHead(text: string): string | undefined {
  const match = STATUS_LINE.exec(text);
  if (!match) throw new FetchError("bad-response", "the answer is not HTTP");
  if (Number(match[1]) < 200) return undefined;
  const fields = parseFields(text.slice(match[0].length + 1));
  return formatHead(`HTTP/1.1 ${match[1]} ${tidy(match[2]!)}`, withPlainFraming(fields));
}

/** Takes one head off the source. */
async function readHead(source: ByteSource, room: number): Promise<string> {
  let text = "";
  for (let chunk = await source.read(); chunk; chunk = await source.read()) {
    const emptyLine = /\n\r*\n/g;
    emptyLine.lastIndex = Math.max(4, text.length - 4);
    text += chunk.toString("latin1");
    const end = emptyLine.test(text) ? emptyLine.lastIndex : Infinity;
    if (Math.min(end, text.length) > room) throw headersTooLarge();
    if (end === Infinity && (text.length < 8 || /HTTP/i.test(text.slice(0, 8)))) continue;
    source.unread(chunk.subarray(chunk.length - Math.max(0, text.length - end)));
    return text.slice(0, end);
  }
  if (text === "") throw new FetchError("network", "the server hung up without an answer", true);
  if (STATUS_LINE.test(text)) throw new FetchError("truncated", "the connection closed within the headers", true);
  return text;
}

export function headersTooLarge(): FetchError {
  return new FetchError("too-large", `the headers are larger than ${LIMITS.headerBytes / 1024} KiB`);
}

export async function* withRepairedHead(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): AsyncIterable<Buffer> {
  const source = new ByteSource(chunks);
  let head: string | undefined;
  for (let room = LIMITS.headerBytes; head === undefined; ) {
    const text = await readHead(source, room);
    room -= text.length;
    head = repairHead(text);
  }
  yield Buffer.from(head, "latin1");
  yield* head.endsWith("\r\nTransfer-Encoding: chunked\r\n\r\n") ? withRepairedChunks(source) : source;
}

/** A socket for one exchange, whose response's head is repaired on its way in. */
export function repairing(socket: Socket): Socket {
  const readable = Readable.from(withRepairedHead(socket.iterator({ destroyOnReturn: false })), { objectMode: false });
  const repaired = new Duplex({
    write: (chunk, _encoding, done) => void socket.write(chunk, () => done()),
    read: () => void readable.resume(),
    destroy: (error, done) => {
      socket.destroy();
      done(error);
    },
  });
  readable.on("data", (chunk) => repaired.push(chunk) || readable.pause());
  readable.on("end", () => repaired.push(null)).on("error", (error) => repaired.destroy(error));
  return repaired as Socket;
}

const LONGEST_LINE = 16 * 1024;
const CHUNK_SIZE = /^[ \t]*0*([\da-f]{1,12})[ \t\r]*(?:;|$)/i;

function badChunk(): FetchError {
  return new FetchError("bad-response", "the answer is not valid HTTP: a chunk of its body has no size");
}

/** The next line without its LF, or undefined if the source ends first. */
async function readLine(source: ByteSource): Promise<string | undefined> {
  let line = "";
  for (let bytes = await source.read(); bytes; bytes = await source.read()) {
    const end = bytes.indexOf(0x0a);
    line += bytes.toString("latin1", 0, end < 0 ? undefined : end);
    if (line.length > LONGEST_LINE) throw badChunk();
    if (end < 0) continue;
    source.unread(bytes.subarray(end + 1));
    return line;
  }
  return undefined;
}

/**
 * Frames a chunked body afresh, from what browsers take: padded sizes, bare line feeds, any trailer or none.
 * A body that is cut short stays so, for the HTTP client to notice.
 */
async function* withRepairedChunks(source: ByteSource): AsyncIterable<Buffer> {
  for (let line = await readLine(source); line !== undefined; line = await readLine(source)) {
    if (line === "" || line === "\r") continue;
    let left = Number.parseInt(CHUNK_SIZE.exec(line)?.[1] ?? "", 16);
    if (Number.isNaN(left)) throw badChunk();
    if (left === 0) return yield Buffer.from("0\r\n\r\n");
    while (left > 0) {
      const bytes = await source.read();
      if (!bytes) return;
      const piece = bytes.subarray(0, left);
      source.unread(bytes.subarray(piece.length));
      left -= piece.length;
      yield Buffer.concat([Buffer.from(`${piece.length.toString(16)}\r\n`), piece, Buffer.from("\r\n")]);
    }
  }
}
