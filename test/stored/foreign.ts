// WARC records as other tools write them.
import { createHash, randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import yazl from "yazl";
import { tempFolder } from "../support/workspace.js";

type Fields = Record<string, string | number | undefined>;

export const day = (nth: number) => `2020-01-${String(nth).padStart(2, "0")}T10:00:00Z`;

export function sha1(body: string | Buffer, form: "base32" | "hex" = "base32"): string {
  const hex = createHash("sha1").update(body).digest("hex");
  const digits = [...BigInt(`0x${hex}`).toString(32).padStart(32, "0")];
  const letters = digits.map((digit) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[Number.parseInt(digit, 32)]);
  return `sha1:${form === "hex" ? hex : letters.join("")}`;
}

const lines = (fields: Fields) =>
  Object.entries(fields)
    .map(([name, value]) => (value === undefined ? "" : `${name}: ${value}\r\n`))
    .join("");

export function record(type: string, url: string, block: string | Buffer, fields: Fields = {}): Buffer {
  const all = {
    ...{ "WARC-Type": type, "WARC-Record-ID": `<urn:uuid:${randomUUID()}>`, "WARC-Date": day(1) },
    ...{ "WARC-Target-URI": url, "Content-Length": Buffer.byteLength(block), ...fields },
  };
  return Buffer.concat([`WARC/1.0\r\n${lines(all)}\r\n`, block, "\r\n\r\n"].map((part) => Buffer.from(part)));
}

export function head(status = 200, headers: Fields = {}): string {
  return `HTTP/1.1 ${status} Some Reason\r\n${lines({ "Content-Type": "text/html", ...headers })}\r\n`;
}

export function response(
  url: string,
  body: string | Buffer,
  { on = 1, status = 200, headers = {} as Fields, fields = {} as Fields } = {},
): Buffer {
  const block = Buffer.concat([Buffer.from(head(status, headers)), Buffer.from(body)]);
  const digests = { "WARC-Payload-Digest": sha1(body), "WARC-Block-Digest": sha1(block) };
  return record("response", url, block, { "WARC-Date": day(on), ...digests, ...fields });
}

export function request(url: string, method: string, headers: Fields = {}, fields: Fields = {}): Buffer {
  return record("request", url, `${method} ${new URL(url).pathname} HTTP/1.1\r\n${lines(headers)}\r\n`, fields);
}

export const packed = (records: Buffer[]) => Buffer.concat(records.map((each) => gzipSync(each)));

export function zip(entries: Record<string, Buffer>, compress = false): Promise<Buffer> {
  const file = new yazl.ZipFile();
  for (const [name, bytes] of Object.entries(entries)) file.addBuffer(bytes, name, { compress });
  file.end();
  return buffer(file.outputStream);
}

export function saved(content: Buffer | Buffer[], name = "other.warc.gz"): string {
  const path = join(tempFolder(), name);
  writeFileSync(path, Array.isArray(content) ? packed(content) : content);
  return path;
}
