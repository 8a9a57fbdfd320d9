// Reads HTTP/1.1 responses (RFC 9112) as leniently as browsers do: any line end, folded lines, white space before a
// colon, lines that are no field, doubled framing, padded chunk sizes. What it hands on is well-formed.
import { FetchError } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import type { HeaderField } from "../../model/settings.js";
import type { Receiver } from "../transport.js";

/** Browsers look a few bytes ahead for the start of a response, and take it with or without a version or a reason. */
const STATUS_LINE = /^.{0,4}?HTTP(\/\d(?:\.\d)?)?[ \t]+([1-9]\d\d)(?!\d)[ \t]*([^\n]*)/is;
const EMPTY_LINE = /\n\r*\n/g;
/** A field as it should be, or else any line with those that continue it. */
const LINE = /([\w!#$%&'*+.^`|~-]+): ?((?:[!-~\x80-\xff]+(?:[ \t]+[!-~\x80-\xff]+)*)?)\r\n(?![ \t])|.*?\n(?![ \t])/sy;
const SLOPPY_FIELD = /^([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)$/s;
const FRAMING = /^(?:content-length|transfer-encoding|connection|keep-alive)$/i;
const CHUNK_SIZE = /^[ \t]*0*([\da-f]{1,12})[ \t\r]*(?:;|$)/i;
const MAX_LINE_LENGTH = 16 * 1024;
/** A head is looked for in so many bytes at a time, which spares decoding the body that came with it. */
const WINDOW = 1024;

/** Reads one response from the bytes of a connection. Its methods throw a `FetchError` for one that cannot be read. */
export class ResponseParser {
  state: "head" | "body" | "chunk-size" | "chunk" | "trailers" | "done" = "head";
  /** How long the connection may then rest and carry another request: 0 after the least doubt of where this ends. */
  keepAliveMs = 0;
  readonly #method: string;
  readonly #receiver: Pick<Receiver, "onHead" | "onData">;
  /** The part of a head or a line that has come so far. */
  #text = "";
  /** For all heads, or all trailers, together. */
  #room: number = LIMITS.headerBytes;
  /** Of the body or the chunk. */
  #left = 0;

  constructor(method: string, receiver: Pick<Receiver, "onHead" | "onData">) {
    this.#method = method;
    this.#receiver = receiver;
  }

  write(bytes: Buffer): void {
    for (let at = 0; at < bytes.length; ) {
      if (this.state === "done") {
        this.keepAliveMs = 0;
        return;
      }
      if (this.state === "head") at = this.#readHead(bytes, at);
      else if (this.state === "body" || this.state === "chunk") at = this.#readData(bytes, at);
      else at = this.#readLine(bytes, at);
    }
  }

  /** The server has closed the connection in good order. */
  end(): void {
    if (this.state === "head") {
      if (this.#text === "") throw new FetchError("network", "the server hung up without an answer", true);
      if (!STATUS_LINE.test(this.#text)) throw notHttp();
      throw new FetchError("truncated", "the connection closed within the headers", true);
    }
    if (this.#left !== Infinity && this.state !== "trailers") throw cutShort();
    this.state = "done";
    this.keepAliveMs = 0;
  }

  #readHead(bytes: Buffer, from: number): number {
    const before = this.#text.length;
    const text = this.#text + bytes.toString("latin1", from, from + Math.max(WINDOW, before));
    EMPTY_LINE.lastIndex = Math.max(4, before - 4);
    const isWhole = EMPTY_LINE.test(text);
    const end = isWhole ? EMPTY_LINE.lastIndex : text.length;
    if (end > this.#room)
      throw new FetchError("too-large", `the headers are larger than ${LIMITS.headerBytes / 1024} KiB`);
    this.#text = isWhole ? "" : text;
    if (isWhole) {
      this.#room -= end;
      this.#takeHead(text.slice(0, end));
    } else if (text.length >= 8 && !/HTTP/i.test(text.slice(0, 8))) throw notHttp();
    return from + end - before;
  }

  #takeHead(text: string): void {
    const match = STATUS_LINE.exec(text);
    if (!match) throw notHttp();
    const status = Number(match[2]);
    if (status < 200) return;
    const { fields, length, isChunked, isPlain, connection } = framed(fieldsOf(text, match[0].length + 1));
    const hasBody = this.#method !== "HEAD" && status !== 204 && status !== 304;
    this.#left = hasBody && !isChunked ? (length ?? Infinity) : 0;
    this.state = hasBody && isChunked ? "chunk-size" : this.#left > 0 ? "body" : "done";
    // A server may send a body where there must be none, and that would pass for the next response.
    const mayStray = this.#method === "HEAD" || (!hasBody && (isChunked || (status === 204 && Boolean(length))));
    const staysOpen = match[1] === "/1.1" ? !/\bclose\b/i.test(connection) : /\bkeep-alive\b/i.test(connection);
    if (isPlain && staysOpen && !mayStray && this.#left !== Infinity)
      this.keepAliveMs = 1000 * Number(/\btimeout=(\d+)/i.exec(connection)?.[1] ?? Infinity);
    this.#receiver.onHead({ status, statusText: tidy(match[3]!).replace(/[^ -~]/g, "?"), fields });
  }

  #readData(bytes: Buffer, from: number): number {
    const to = Math.min(bytes.length, from + this.#left);
    this.#left -= to - from;
    if (this.#left === 0) this.state = this.state === "chunk" ? "chunk-size" : "done";
    this.#receiver.onData(bytes.subarray(from, to));
    return to;
  }

  #readLine(bytes: Buffer, from: number): number {
    const end = bytes.indexOf(0x0a, from);
    const line = this.#text + bytes.toString("latin1", from, end < 0 ? bytes.length : end);
    if (line.length > MAX_LINE_LENGTH) throw badChunk();
    this.#text = end < 0 ? line : "";
    if (end < 0) return bytes.length;
    const isEmpty = line === "" || line === "\r";
    if (this.state === "trailers") {
      this.#room -= line.length + 1;
      if (this.#room < 0) this.keepAliveMs = 0;
      if (isEmpty || this.#room < 0) this.state = "done";
    } else if (!isEmpty) {
      this.#left = Number.parseInt(CHUNK_SIZE.exec(line)?.[1] ?? "", 16);
      if (Number.isNaN(this.#left)) throw badChunk();
      this.state = this.#left === 0 ? "trailers" : "chunk";
    }
    return end + 1;
  }
}

/** Not `trim`, which would also take the byte A0 off the end of a UTF-8 sequence. */
function tidy(value: string): string {
  return value.replace(/[\0- \x7f]+/g, " ").replace(/^ | $/g, "");
}

/** `head` ends with its empty line. */
function fieldsOf(head: string, from: number): HeaderField[] {
  const fields: HeaderField[] = [];
  LINE.lastIndex = from;
  for (let line = LINE.exec(head); line; line = LINE.exec(head)) {
    const sloppy = line[1] === undefined && SLOPPY_FIELD.exec(line[0]);
    if (sloppy) fields.push([sloppy[1]!, tidy(sloppy[2]!)]);
    else if (line[1]) fields.push([line[1], line[2]!]);
  }
  return fields;
}

interface Framing {
  /** With one statement of how the body ends, at most. */
  fields: HeaderField[];
  length: number | undefined;
  isChunked: boolean;
  /** The server made no other statement than that. */
  isPlain: boolean;
  /** The values of Connection and Keep-Alive. */
  connection: string;
}

/** Chooses as RFC 9112, section 6.3 says. */
function framed(all: HeaderField[]): Framing {
  const lengths: string[] = [];
  const codings: string[] = [];
  let connection = "";
  for (const [name, value] of all) {
    if (!FRAMING.test(name)) continue;
    if (name.length === "connection".length) connection += `,${value}`;
    else (name.length === "content-length".length ? lengths : codings).push(...value.split(","));
  }
  const isChunked = codings.some((coding) => /^\s*chunked\s*$/i.test(coding));
  const given = lengths[0]?.trim() ?? "";
  if (!isChunked && lengths.some((other) => other.trim() !== given))
    throw new FetchError("bad-response", "the answer gives two different Content-Lengths");
  const length = !isChunked && /^\d{1,15}$/.test(given) ? Number(given) : undefined;
  const isPlain = lengths.length + codings.length === Number(isChunked || length !== undefined);
  const fields = isPlain ? all : all.filter(([name]) => !/^(content-length|transfer-encoding)$/i.test(name));
  if (!isPlain && isChunked) fields.push(["Transfer-Encoding", "chunked"]);
  if (!isPlain && length !== undefined) fields.push(["Content-Length", given]);
  return { fields, length, isChunked, isPlain, connection };
}

export function cutShort(): FetchError {
  return new FetchError("truncated", "the connection closed before the body was complete", true);
}

function notHttp(): FetchError {
  return new FetchError("bad-response", "the answer is not HTTP");
}

function badChunk(): FetchError {
  return new FetchError("bad-response", "the answer is not valid HTTP: a chunk of its body has no size");
}
