import { hash, randomUUID } from "node:crypto";
import { crc32, gunzipSync, gzipSync } from "node:zlib";
import type { FetchResponse } from "../model/fetcher.js";
import type { ArchivedPayload } from "../model/records.js";

export const RECORD_END = "\r\n\r\n";

/** The WARC header of a record, with its empty line. `fields` are whole lines. */
function recordHeader(type: string, id: string, date: string, fields: string, length: number): string {
  return (
    `WARC/1.1\r\nWARC-Type: ${type}\r\nWARC-Record-ID: <urn:uuid:${id}>\r\nWARC-Date: ${date}\r\n` +
    `${fields}Content-Length: ${length}\r\n\r\n`
  );
}

export function sha256(data: Uint8Array | string): string {
  return hash("sha256", data, "hex");
}

/** What the records of one request and its response have in common. */
export interface Exchange {
  response: Omit<FetchResponse, "body" | "headers">;
  id: string;
  date: string;
}

let minute = { start: 0, text: "1970-01-01T00:00:" };

/** ISO 8601 to the millisecond. Formatting a `Date` is slow, so that is done once a minute. */
function warcDate(time: number): string {
  const within = time % 60_000;
  if (time - within !== minute.start)
    minute = { start: time - within, text: new Date(time).toISOString().slice(0, 17) };
  const digits = String(100_000 + within);
  return `${minute.text}${digits.slice(1, 3)}.${digits.slice(3, 6)}Z`;
}

export function exchangeOf(response: Exchange["response"]): Exchange {
  return { response, id: randomUUID(), date: warcDate(response.startedAt) };
}

export function responseHeader(exchange: Exchange, blockDigest: string, payloadDigest: string, length: number): string {
  const { url, address } = exchange.response;
  const fields =
    `WARC-Target-URI: ${url}\r\n${address ? `WARC-IP-Address: ${address}\r\n` : ""}` +
    `WARC-Block-Digest: sha256:${blockDigest}\r\nWARC-Payload-Digest: sha256:${payloadDigest}\r\n` +
    "Content-Type: application/http; msgtype=response\r\n";
  return recordHeader("response", exchange.id, exchange.date, fields, length);
}

/** A response record as one gzip member. A body that is compressed already is only framed, at a sixth of the cost. */
export function responseRecord(exchange: Exchange, body: Uint8Array, digest: string, compress: boolean): Buffer {
  const { responseHead } = exchange.response;
  const blockLength = responseHead.length + body.length;
  // The header holds the block's digest, so it is written with the payload's in that place, which is mended at the end.
  const header = responseHeader(exchange, digest, digest, blockLength);
  const record = roomFor(header.length + blockLength + RECORD_END.length);
  const bodyStart = record.write(header + responseHead, "latin1");
  record.set(body, bodyStart);
  record.write(RECORD_END, bodyStart + body.length, "latin1");
  const blockDigest = sha256(record.subarray(header.length, header.length + blockLength));
  record.write(blockDigest, record.indexOf(BLOCK_DIGEST) + BLOCK_DIGEST.length, "latin1");
  return compress ? gzipSync(record, { level: 1 }) : storedMember(record);
}

const BLOCK_DIGEST = Buffer.from("\r\nWARC-Block-Digest: sha256:");
const scratch = Buffer.allocUnsafeSlow(1 << 17);

/** For a record on its way into a gzip member. The next call may give the same memory. */
function roomFor(length: number): Buffer {
  return length <= scratch.length ? scratch.subarray(0, length) : Buffer.allocUnsafe(length);
}

export function requestRecord({ response, id, date }: Exchange): Buffer {
  const block = response.requestHead;
  const fields =
    `WARC-Target-URI: ${response.url}\r\nWARC-Concurrent-To: <urn:uuid:${id}>\r\n` +
    `WARC-Block-Digest: sha256:${sha256(Buffer.from(block, "latin1"))}\r\n` +
    "Content-Type: application/http; msgtype=request\r\n";
  const header = recordHeader("request", randomUUID(), date, fields, block.length);
  return storedMember(Buffer.from(header + block + RECORD_END, "latin1"));
}

/**
 * The records of an exchange whose payload the archive already holds (WARC 1.1, section 6.7): a revisit record
 * with the response's head alone, and the request.
 */
export function revisitRecords(
  response: Exchange["response"],
  digest: string,
  original: ArchivedPayload,
  id: string = randomUUID(),
): [Buffer, Buffer] {
  const exchange = { ...exchangeOf(response), id };
  const block = response.responseHead;
  const profile = response.status === 304 ? "server-not-modified" : "identical-payload-digest";
  const fields =
    `WARC-Target-URI: ${response.url}\r\nWARC-Profile: http://netpreserve.org/warc/1.1/revisit/${profile}\r\n` +
    `WARC-Refers-To-Target-URI: ${original.url}\r\nWARC-Refers-To-Date: ${warcDate(original.at)}\r\n` +
    `WARC-Block-Digest: sha256:${sha256(Buffer.from(block, "latin1"))}\r\nWARC-Payload-Digest: sha256:${digest}\r\n` +
    "Content-Type: application/http; msgtype=response\r\n";
  const header = recordHeader("revisit", exchange.id, exchange.date, fields, block.length);
  return [storedMember(Buffer.from(header + block + RECORD_END, "latin1")), requestRecord(exchange)];
}

/** What a site says of the use of its content holds for the rendered document too. */
const CARRIED_OVER = ["Content-Signal", "Content-Usage"];

/** A rendered document (WARC 1.1, section 6.8). `refersTo` is the id of the record of the response that it was made from. */
export function conversionRecord(
  { url, headers }: Pick<FetchResponse, "url" | "headers">,
  refersTo: string,
  { html, digest }: { html: Uint8Array; digest: string },
  time: number,
): Buffer {
  const carried = CARRIED_OVER.flatMap(
    (name) => headers.get(name.toLowerCase())?.map((value) => `${name}: ${value}\r\n`) ?? [],
  );
  const fields =
    `WARC-Target-URI: ${url}\r\nWARC-Refers-To: <urn:uuid:${refersTo}>\r\nWARC-Block-Digest: sha256:${digest}\r\n` +
    `Content-Type: text/html; charset=utf-8\r\n${carried.join("")}`;
  const header = recordHeader("conversion", randomUUID(), warcDate(time), fields, html.length);
  return gzipSync(Buffer.concat([Buffer.from(header), html, Buffer.from(RECORD_END)]), { level: 1 });
}

/** Stands before a page's URL in the name of its screenshot. */
export const SCREENSHOT_URN = "urn:screenshot:";

/** A picture of a rendered page, as a resource record (WARC 1.1, section 6.4). */
export function screenshotRecord(url: string, png: Uint8Array, time: number): Buffer {
  const fields = `WARC-Target-URI: ${SCREENSHOT_URN}${url}\r\nWARC-Block-Digest: sha256:${sha256(png)}\r\nContent-Type: image/png\r\n`;
  const header = recordHeader("resource", randomUUID(), warcDate(time), fields, png.length);
  return storedMember(Buffer.concat([Buffer.from(header), png, Buffer.from(RECORD_END)]));
}

export function warcinfoRecord(filename: string, info: Record<string, string>, compress = true): Buffer {
  const lines = Object.entries({ ...info, format: "WARC File Format 1.1" }).map(
    ([name, value]) => `${name}: ${value}\r\n`,
  );
  const block = lines.join("");
  const fields =
    `WARC-Filename: ${filename}\r\nWARC-Block-Digest: sha256:${sha256(block)}\r\n` +
    "Content-Type: application/warc-fields\r\n";
  const header = recordHeader("warcinfo", randomUUID(), new Date().toISOString(), fields, Buffer.byteLength(block));
  return (compress ? gzipSync : storedMember)(Buffer.from(header + block + RECORD_END));
}

/** What `warcinfoRecord` was given. */
export function warcinfoFields(member: Uint8Array): Record<string, string> {
  const lines = gunzipSync(member).toString().split(RECORD_END)[1]!.split("\r\n");
  return Object.fromEntries(
    lines.map((line) => [line.slice(0, line.indexOf(": ")), line.slice(line.indexOf(": ") + 2)]),
  );
}

const GZIP_HEADER = Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff);
const STORED_BLOCK = 0xffff;

/** A gzip member (RFC 1952) of stored blocks (RFC 1951, section 3.2.4). zlib's level 0 does the same, but slowly. */
function storedMember(data: Buffer): Buffer {
  const blocks = Math.ceil(data.length / STORED_BLOCK);
  const member = Buffer.allocUnsafe(GZIP_HEADER.length + 5 * blocks + data.length + 8);
  member.set(GZIP_HEADER);
  let at = GZIP_HEADER.length;
  for (let start = 0; start < data.length; start += STORED_BLOCK) {
    const length = Math.min(STORED_BLOCK, data.length - start);
    member[at] = start + length === data.length ? 1 : 0;
    member.writeUInt16LE(length, at + 1);
    member.writeUInt16LE(length ^ 0xffff, at + 3);
    at += 5 + data.copy(member, at + 5, start, start + length);
  }
  member.writeUInt32LE(crc32(data), at);
  member.writeUInt32LE(data.length, at + 4);
  return member;
}
