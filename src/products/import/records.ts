// Reads the WARC files of any tool: plain, gzipped by the record or as a whole, or packed in a WACZ.
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { ByteSource, isGzip } from "../../content/http/byte-source.js";
import { chunksOf } from "../../core/parse/read-body.js";
import { errorCode, errorMessage } from "../../model/errors.js";
import type { Body } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { BodyCollector, type BodySpace } from "../../net/bodies.js";
import { BadBytes, inflateMember, isBadBytes } from "../../warc/gzip.js";

export interface WarcRecord {
  /** By lower-case name. */
  fields: Map<string, string>;
  /** It lasts until the next record is asked for. */
  block: Body;
}

export interface Reading {
  space: BodySpace;
  onBytes(count: number): void;
  /** Hears once of each stretch that holds no whole record. `after` counts the file's whole records before it. */
  onDamage(damage: { file: string; after: number; cause: string }): void;
}

const [GZIP_START, RECORD_START] = [Buffer.of(0x1f, 0x8b, 8), Buffer.from("WARC/")];
/** A damaged gzip member may swallow those after it. So much of it is kept, to look for them. */
const MAX_REWIND = 4 << 20;
const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/** A WARC digest as `sha1:` or the like and hexadecimal digits, which tools also write in base 32. */
export function normalDigest(text = ""): string | undefined {
  const [, name = "sha1", value] = /^(?:([\w-]+):)?([\w+/-]+)=*$/.exec(text.toUpperCase()) ?? [];
  if (!value) return undefined;
  const algorithm = name.toLowerCase().replace("-", "");
  const isHex = /^[\dA-F]+$/.test(value) && (value.length >= 40 || algorithm === "md5");
  if (isHex || !/^[A-Z2-7]+$/.test(value)) return `${algorithm}:${value.toLowerCase()}`;
  const bits = [...value].map((letter) => BASE32.indexOf(letter).toString(2).padStart(5, "0")).join("");
  const bytes = (bits.match(/.{8}/g) ?? []).map((byte) => Number.parseInt(byte, 2));
  return `${algorithm}:${Buffer.from(bytes).toString("hex")}`;
}

/** Whether some bytes have a `normalDigest`. Undefined if it is of no known kind. */
export async function hasDigest(
  chunks: () => AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  digest = "",
): Promise<boolean | undefined> {
  const [, algorithm, hex] = /^(md5|sha1|sha256|sha512):([\da-f]{32,})$/.exec(digest) ?? [];
  if (!algorithm) return undefined;
  const hash = createHash(algorithm);
  for await (const chunk of chunks()) hash.update(chunk);
  return hash.digest("hex") === hex;
}

/** Every whole record of a file. It is known by its content, and by its name only if its start is damaged. */
export async function* recordsIn(path: string, reading: Reading, name = path): AsyncIterable<WarcRecord> {
  const source = new ByteSource(metered(createReadStream(path, { highWaterMark: 1 << 18 }), reading));
  try {
    if ((await source.peek(4)).toString("latin1") !== "PK\x03\x04") return yield* recordsOf(source, name, reading);
    const { openPromise } = await import("yauzl");
    const zip = await openPromise(path, { decodeStrings: false }).catch(() => undefined);
    // A ZIP file that is cut short has lost its table of contents, but a WACZ holds its WARC files as they are.
    if (!zip) return yield* recordsOf(source, name, reading, true);
    for await (const entry of zip.eachEntry()) {
      const inner = `${name}/${entry.fileNameRaw}`;
      if (!/\.(warc(\.gz)?|wacz)$/i.test(inner) || /\/\._[^/]*$/.test(inner)) continue;
      const bytes = unzipped(() => zip.openReadStreamPromise(entry));
      if (/\.wacz$/i.test(inner) && name === path) yield* nestedRecords(bytes, inner, reading);
      else yield* recordsOf(new ByteSource(metered(bytes, reading)), inner, reading);
    }
  } catch (error) {
    // yauzl's errors have no code, unlike the machine's.
    if (errorCode(error) !== "" && !isBadBytes(error)) throw error;
    reading.onDamage({ file: name, after: 0, cause: errorMessage(error) });
  } finally {
    await source.close();
  }
}

async function* metered(chunks: AsyncIterable<Buffer>, { onBytes }: Reading): AsyncIterable<Buffer> {
  for await (const chunk of chunks) {
    onBytes(chunk.length);
    yield chunk;
  }
}

async function* unzipped(open: () => Promise<AsyncIterable<Buffer>>): AsyncIterable<Buffer> {
  try {
    yield* await open();
  } catch (error) {
    throw errorCode(error) === "" ? new BadBytes(errorMessage(error)) : error;
  }
}

/** A collection's WACZ holds one for each of its crawls, and a ZIP file can only be read from a disk. */
async function* nestedRecords(bytes: AsyncIterable<Buffer>, name: string, reading: Reading): AsyncIterable<WarcRecord> {
  const copy = reading.space.newFile();
  await pipeline(bytes, createWriteStream(copy));
  yield* recordsIn(copy, reading, name);
  await rm(copy);
}

async function* recordsOf(
  source: ByteSource,
  file: string,
  { space, onDamage }: Reading,
  mayBePacked = /\.gz$/i.test(file),
): AsyncIterable<WarcRecord> {
  let [after, reportedAfter] = [0, -1];
  const report = (error: unknown): void => {
    if (!isBadBytes(error)) throw error;
    if (reportedAfter < after) onDamage({ file, after, cause: errorMessage(error) });
    reportedAfter = after;
  };
  let isPacked: boolean | undefined;
  do {
    try {
      const start = await source.peek(RECORD_START.length);
      isPacked ??= isGzip(start) || (mayBePacked && !start.equals(RECORD_START));
      for await (const record of split(isPacked ? new ByteSource(members(source)) : source, !isPacked, space, report)) {
        after++;
        yield record;
      }
      return;
    } catch (error) {
      report(error);
    }
  } while (await skipTo(source, GZIP_START));
}

/** The content of gzip members. If one is damaged, it throws and leaves the source just inside that one. */
async function* members(source: ByteSource): AsyncIterable<Buffer> {
  while ((await source.peek(1)).length > 0) {
    const used: Buffer[] = [];
    let length = 0;
    const onUsed = (bytes: Buffer): void => {
      length += bytes.length;
      if (length <= MAX_REWIND) used.push(bytes);
    };
    try {
      yield* inflateMember(source, onUsed);
    } catch (error) {
      if (length <= MAX_REWIND) await putBack(source, used);
      await source.skip(1);
      throw error;
    }
  }
}

async function putBack(source: ByteSource, chunks: readonly Uint8Array[]): Promise<void> {
  source.unread(Buffer.concat([...chunks, (await source.read()) ?? Buffer.alloc(0)]));
}

/** Returns whether the source then begins with `mark`, and has not ended. */
async function skipTo(source: ByteSource, mark: Buffer): Promise<boolean> {
  while ((await source.peek(mark.length)).length === mark.length) {
    const chunk = (await source.read())!;
    const at = chunk.indexOf(mark);
    source.unread(chunk.subarray(at < 0 ? 1 - mark.length : at));
    if (at >= 0) return true;
  }
  return false;
}

/** It reads no further than it must, so that damage after a record does not cost that record. */
async function* split(
  bytes: ByteSource,
  checksDigests: boolean,
  space: BodySpace,
  report: (damage: BadBytes) => void,
): AsyncIterable<WarcRecord> {
  for (let source = bytes; ; ) {
    while (/[\r\n]/.test((await source.peek(1)).toString())) await source.skip(1);
    if ((await source.peek(1)).length === 0) return;
    const fields = await readHeader(source);
    if (!fields) {
      report(new BadBytes("no record starts there"));
      await source.skip(1);
      if (await skipTo(source, RECORD_START)) continue;
      return;
    }
    const length = Number(fields.get("content-length"));
    const block = await readBlock(source, length, space);
    const end = (await source.peek(4)).toString("latin1");
    if (block.length < length || !/^((\r?\n){2}|\r?\nWA|[\r\n]*$)/.test(end)) {
      report(new BadBytes(block.length < length ? "it is cut short" : "a record is not as long as it says"));
      // The next records may be among what was taken for this one's block.
      if (block instanceof Uint8Array) {
        await putBack(source, [block]);
        space.release(block);
      } else source = new ByteSource(chained(block, source));
    } else if (
      checksDigests &&
      fields.get("warc-type") === "response" &&
      (await hasDigest(() => chunksOf(block), normalDigest(fields.get("warc-block-digest")))) === false
    ) {
      report(new BadBytes("a record does not match its digest"));
      space.release(block);
    } else {
      yield { fields, block };
      space.release(block);
    }
  }
}

async function* chained(first: Body, rest: ByteSource): AsyncIterable<Uint8Array> {
  yield* chunksOf(first);
  yield* rest;
}

/** Undefined, with nothing used up, if no record starts here. */
async function readHeader(source: ByteSource): Promise<WarcRecord["fields"] | undefined> {
  if (!(await source.peek(RECORD_START.length)).equals(RECORD_START)) return undefined;
  let head: string | undefined;
  for (let count = 1; head === undefined; ) {
    if (count > LIMITS.headerBytes || (await source.peek(count)).length < count) return undefined;
    const atHand = (await source.read())!;
    source.unread(atHand);
    const text = atHand.toString("latin1", 0, count + 2048);
    head = /^.*?\n\r?\n/s.exec(text)?.[0];
    count = text.length + 1;
  }
  const lines = Buffer.from(head, "latin1")
    .toString()
    .replace(/\r?\n[ \t]+/g, " ");
  // A header that was cut short runs into the next one.
  if (!/^WARC\/\d\.\d+\r?\n/.test(lines) || /.WARC\/1\.[01]\r\nWARC-/s.test(lines)) return undefined;
  const fields: WarcRecord["fields"] = new Map();
  for (const [, name, value] of lines.matchAll(/^([\w-]+):(.*)/gm)) fields.set(name!.toLowerCase(), value!.trim());
  if (!fields.has("warc-type") || !/^\d+$/.test(fields.get("content-length") ?? "")) return undefined;
  await source.skip(head.length);
  return fields;
}

/** The next `length` bytes, or as many as there are. */
async function readBlock(source: ByteSource, length: number, space: BodySpace): Promise<Body> {
  const collector = new BodyCollector(space);
  try {
    while (collector.length < length) {
      const chunk = await source.read();
      if (!chunk) break;
      source.unread(chunk.subarray(length - collector.length));
      collector.add(chunk.subarray(0, length - collector.length), length);
    }
  } catch (error) {
    space.release(collector.finish());
    throw error;
  }
  return collector.finish();
}
