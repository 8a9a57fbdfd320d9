import { FetchError } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import type { Receiver } from "../transport.js";
import { framingOf, parseHead } from "./response-head.js";

const LF = 0x0a;
const CR = 0x0d;
/** Browsers look this far for the start of a response, past bytes that the one before it left over. */
const LEADING_JUNK = 4;

type Phase = "head" | "body" | "chunk-size" | "chunk" | "chunk-end" | "trailer" | "done";

/** Turns the bytes of one HTTP/1 response, cut anywhere, into its head and body. Throws `FetchError`. */
export class ResponseParser {
  readonly #receiver: Pick<Receiver, "onHead" | "onData">;
  #phase: Phase = "head";
  /** The head, or a line of chunk framing, as far as it has come. */
  #text = "";
  /** In a head, whether the current line has had anything but a carriage return. */
  #lineHasText = true;
  #sawProtocol = false;
  #headerBytes = 0;
  #left = 0;
  #keepAlive = false;

  constructor(receiver: Pick<Receiver, "onHead" | "onData">) {
    this.#receiver = receiver;
  }

  get done(): boolean {
    return this.#phase === "done";
  }

  get started(): boolean {
    return this.#headerBytes > 0;
  }

  /** Whether the connection can take another request once this response is done. */
  get keepAlive(): boolean {
    return this.#keepAlive;
  }

  write(bytes: Buffer, end: number): void {
    let at = 0;
    while (at < end && this.#phase !== "done") {
      if (this.#phase === "head") at = this.#readHead(bytes, at, end);
      else if (this.#phase === "body" || this.#phase === "chunk") at = this.#readData(bytes, at, end);
      else at = this.#readLine(bytes, at, end);
    }
    // A server that sends more than it announced cannot be trusted with the next request.
    if (at < end) this.#keepAlive = false;
  }

  /** The connection has closed in good order. Throws unless that is where the response ends. */
  end(): void {
    if (this.#phase === "head") {
      if (!this.#sawProtocol) throw new FetchError("bad-response", "the answer is not HTTP");
      throw new FetchError("truncated", "the connection closed within the headers", true);
    }
    if (this.#phase !== "trailer" && this.#phase !== "done" && this.#left !== Infinity) {
      throw new FetchError("truncated", "the connection closed before the body was complete", true);
    }
    this.#keepAlive = false;
    this.#phase = "done";
  }

  #readHead(bytes: Buffer, start: number, end: number): number {
    let at = start;
    let lineHasText = this.#lineHasText;
    let atEmptyLine = false;
    // An empty line before the status line is junk, not the end of the head.
    const earliestEnd = start + LEADING_JUNK - this.#text.length;
    for (; at < end && !atEmptyLine; at++) {
      if (bytes[at] === LF) {
        atEmptyLine = !lineHasText && at > earliestEnd;
        lineHasText = false;
      } else if (bytes[at] !== CR) lineHasText = true;
    }
    this.#lineHasText = lineHasText;
    this.#countHeaderBytes(at - start);
    this.#text += bytes.toString("latin1", start, at);
    if (!this.#sawProtocol) this.#findProtocol(atEmptyLine);
    if (atEmptyLine) this.#endHead();
    return at;
  }

  #findProtocol(complete: boolean): void {
    const index = this.#text.slice(0, LEADING_JUNK + 4).search(/HTTP/i);
    if (index >= 0) {
      this.#text = this.#text.slice(index);
      this.#sawProtocol = true;
    } else if (complete || this.#text.length >= LEADING_JUNK + 4) {
      throw new FetchError("bad-response", "the answer is not HTTP");
    }
  }

  #endHead(): void {
    const head = parseHead(this.#text);
    this.#text = "";
    this.#sawProtocol = false;
    if (head.status === 101) throw new FetchError("bad-response", "the server switched to another protocol");
    if (head.status < 200) return;
    const { length, keepAlive } = framingOf(head);
    this.#keepAlive = keepAlive;
    if (length === "chunked") this.#phase = "chunk-size";
    else {
      this.#left = length;
      this.#phase = length === 0 ? "done" : "body";
    }
    this.#receiver.onHead(head);
  }

  #readData(bytes: Buffer, start: number, end: number): number {
    const stop = Math.min(end, start + this.#left);
    this.#left -= stop - start;
    if (this.#left === 0) this.#phase = this.#phase === "body" ? "done" : "chunk-end";
    this.#receiver.onData(bytes.subarray(start, stop));
    return stop;
  }

  #readLine(bytes: Buffer, start: number, end: number): number {
    let at = start;
    while (at < end && bytes[at] !== LF) at++;
    this.#text += bytes.toString("latin1", start, at);
    if (this.#phase === "trailer") this.#countHeaderBytes(at - start);
    if (this.#text.length > LIMITS.headerBytes) throw new FetchError("bad-response", "a chunk's size line never ends");
    if (at === end) return at;
    const line = this.#text.trim();
    this.#text = "";
    if (this.#phase === "chunk-size") this.#beginChunk(line);
    else if (line === "") this.#phase = this.#phase === "trailer" ? "done" : "chunk-size";
    else if (this.#phase === "chunk-end") throw new FetchError("bad-response", "a chunk is longer than it said");
    return at + 1;
  }

  #beginChunk(line: string): void {
    if (!/^[0-9a-f]{1,16}[ \t]*(;|$)/i.test(line)) throw new FetchError("bad-response", "a chunk has no valid size");
    this.#left = Number.parseInt(line, 16);
    this.#phase = this.#left === 0 ? "trailer" : "chunk";
  }

  #countHeaderBytes(count: number): void {
    this.#headerBytes += count;
    if (this.#headerBytes > LIMITS.headerBytes) {
      throw new FetchError("too-large", `the headers are larger than ${LIMITS.headerBytes / 1024} KiB`);
    }
  }
}
