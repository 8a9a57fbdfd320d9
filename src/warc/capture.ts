import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip, deflateRawSync } from "node:zlib";
import type { Body, FetchResponse, SpooledBody } from "../model/fetcher.js";
import {
  type Exchange,
  exchangeOf,
  RECORD_END,
  requestRecord,
  responseHeader,
  responseRecord,
  sha256,
} from "./records.js";

/** The WARC records of one exchange, each a gzip member that is ready to be appended. */
export interface Capture {
  /** Of the response record. */
  id: string;
  digest: string;
  response: Body;
  request: Uint8Array;
}

/** Below this size, setting zlib up costs more than the bytes that it saves are worth. */
const WORTH_COMPRESSING = 1024;
const READ_SIZE = { highWaterMark: 1 << 20 };

/** `compressible` says that the body is neither encoded nor of a format that is compressed in itself. */
export function capture(response: FetchResponse, compressible: boolean): Capture | Promise<Capture> {
  const exchange = exchangeOf(response);
  const { body } = response;
  if (!(body instanceof Uint8Array)) return captureSpooled(exchange, body, compressible);
  const digest = sha256(body);
  const record = responseRecord(exchange, body, digest, compressible && body.length >= WORTH_COMPRESSING);
  return { id: exchange.id, digest, response: record, request: requestRecord(exchange) };
}

/** Builds the record in a file beside the body's, so that the archive is held up only for a plain copy. */
async function captureSpooled(exchange: Exchange, body: SpooledBody, compressible: boolean): Promise<Capture> {
  const head = Buffer.from(exchange.response.responseHead, "latin1");
  const [block, payload] = [createHash("sha256").update(head), createHash("sha256")];
  let level: number | undefined = compressible ? undefined : 0;
  for await (const chunk of createReadStream(body.file, READ_SIZE)) {
    // Its type may say nothing, and compressing what does not shrink costs half a minute a gigabyte.
    level ??= deflateRawSync(chunk, { level: 1 }).length < 0.9 * chunk.length ? 1 : 0;
    block.update(chunk);
    payload.update(chunk);
  }
  const digest = payload.digest("hex");
  async function* record(): AsyncIterable<Buffer | string> {
    yield responseHeader(exchange, block.digest("hex"), digest, head.length + body.length);
    yield head;
    yield* createReadStream(body.file, READ_SIZE);
    yield RECORD_END;
  }
  const file = `${body.file}.gz`;
  const output = createWriteStream(file);
  await pipeline(record, createGzip({ level, chunkSize: 1 << 18 }), output);
  return { id: exchange.id, digest, response: { file, length: output.bytesWritten }, request: requestRecord(exchange) };
}
