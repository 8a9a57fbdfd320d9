// The HTTP messages in other tools' records, and how dragline would have archived them.
import { asBuffer, isGzip } from "../../content/http/byte-source.js";
import { chunksOf } from "../../core/parse/read-body.js";
import { type HeaderField, isLoginHeader, isSecretHeader } from "../../model/credentials.js";
import { type Body, FetchError, type FetchResponse, unlessUnreadable } from "../../model/fetcher.js";
import { BodyCollector, type BodySpace } from "../../net/bodies.js";
import { ResponseParser } from "../../net/http/response-parser.js";
import { formatHead, type ResponseHead } from "../../net/transport.js";
import { targetOf } from "../../url/key.js";
import { CUT_HEADER } from "../repair/replay.js";

export interface Message {
  head: ResponseHead;
  /** Without chunk framing. */
  body: Body;
  /** It is shorter than its head or its chunks say. */
  isCut: boolean;
}

const CHUNK_START = /^[\da-f]+[ \t]*(;[^\r\n]*)?\r\n/i;
const REQUEST_FIELD = /^([\w-]+):[ \t]*([!-~][ -~]*)\r?$/gm;

export function fieldOf({ fields }: Pick<ResponseHead, "fields">, name: string): string | undefined {
  return fields.find((field) => field[0].toLowerCase() === name)?.[1];
}

/**
 * Some tools keep the head as it was sent, and store the body without its chunks or its encoding. So the block's end
 * is the body's, and a head is believed only where the bytes bear it out. Undefined if it is not HTTP.
 */
export async function parseResponse(block: Body, space: BodySpace, mayBeChunked = true): Promise<Message | undefined> {
  const collector = new BodyCollector(space);
  let head: ResponseHead | undefined;
  const parser = new ResponseParser("HEAD", {
    onHead(given) {
      head = given;
    },
    onData() {},
  });
  let chunks: ResponseParser | undefined;
  let start: Uint8Array | undefined;
  try {
    for await (const chunk of chunksOf(block)) {
      let rest = asBuffer(chunk);
      while (!head && rest.length > 0) {
        const end = rest.indexOf("\n") + 1 || rest.length;
        parser.write(rest.subarray(0, end));
        rest = rest.subarray(end);
      }
      if (!head || rest.length === 0) continue;
      const isChunked = !start && mayBeChunked && fieldOf(head, "transfer-encoding") !== undefined;
      if (isChunked && CHUNK_START.test(rest.toString("latin1", 0, 256))) chunks = chunkParser(collector);
      start ??= rest;
      if (chunks) chunks.write(rest);
      else collector.add(rest, block.length);
    }
    // A revisit record may lack the empty line after its head.
    if (!head && block.length > 0) parser.write(Buffer.from("\r\n\r\n"));
  } catch (error) {
    space.release(collector.finish());
    return chunks && error instanceof FetchError ? parseResponse(block, space, false) : unlessUnreadable(error);
  }
  const body = collector.finish();
  if (!head) return undefined;
  const isDecoded = start !== undefined && lacksCoding(head, start);
  const isShort = body.length < Number(fieldOf(head, "content-length")) && !isDecoded && head.status < 300;
  return { head, body, isCut: chunks ? chunks.state === "chunk" || chunks.state === "chunk-size" : isShort };
}

function chunkParser(collector: BodyCollector): ResponseParser {
  const parser = new ResponseParser("GET", { onHead() {}, onData: (data) => collector.add(data, 0) });
  parser.write(Buffer.from("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"));
  return parser;
}

function lacksCoding(head: ResponseHead, body: Uint8Array): boolean {
  const coding = fieldOf(head, "content-encoding") ?? "";
  // No stream of Brotli or Zstandard starts as markup does.
  return /^(x-)?gzip$/i.test(coding) ? !isGzip(body) : /^(br|zstd)$/i.test(coding) && body[0] === "<".charCodeAt(0);
}

/** Nothing tells which of another tool's own headers are secret, so only those that are known to be harmless stay. */
export function parseRequest(block: Uint8Array): { method: string | undefined; fields: HeaderField[] } {
  const [head] = Buffer.from(block.subarray(0, 1 << 16))
    .toString("latin1")
    .split(/\n\r?\n/, 1);
  const fields = [...head!.matchAll(REQUEST_FIELD)].map(([, name, value]): HeaderField => [name!, value!]);
  return {
    method: /^([A-Z]+) /.exec(head!)?.[1],
    fields: fields.filter((field) => isLoginHeader(field[0]) || !isSecretHeader(field)).map(redacted),
  };
}

function redacted(field: HeaderField): HeaderField {
  return isLoginHeader(field[0]) ? [field[0], "[redacted]"] : field;
}

export function requestHeadOf(url: string, fields: readonly HeaderField[]): string {
  return formatHead(`GET ${targetOf(url)} HTTP/1.1`, fields);
}

/** Fields that are not true of the body as it is stored get another name. So do the validators of one that is cut. */
export function archivedHead({ head, body, isCut }: Message): Pick<FetchResponse, "headers" | "responseHead"> {
  const isUntrue = ([name, value]: HeaderField): boolean =>
    /^transfer-encoding$/i.test(name) ||
    (/^content-length$/i.test(name) && Number(value) !== body.length) ||
    (/^content-encoding$/i.test(name) && body instanceof Uint8Array && lacksCoding(head, body)) ||
    (isCut && /^(etag|last-modified)$/i.test(name));
  const fields = head.fields.map((field) => redacted(isUntrue(field) ? [`X-Crawler-${field[0]}`, field[1]] : field));
  if (isCut && !fieldOf(head, CUT_HEADER.toLowerCase())) fields.push([CUT_HEADER, "yes"]);
  const headers = new Map<string, string[]>();
  for (const [name, value] of fields)
    headers.set(name.toLowerCase(), [...(headers.get(name.toLowerCase()) ?? []), value]);
  return { headers, responseHead: formatHead(`HTTP/1.1 ${head.status} ${head.statusText}`, fields) };
}
