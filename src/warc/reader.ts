import { pipeline } from "node:stream";
import { createGunzip, gunzipSync } from "node:zlib";
import { ByteSource } from "../content/http/byte-source.js";
import { DraglineError, errorMessage } from "../model/errors.js";
import type { WarcPosition } from "../model/records.js";
import { readRange } from "./layout.js";
import { ArchiveDamage } from "./scan.js";
import { openSegments, type Segments } from "./segments.js";

/** A response as it was archived. Its body is still in its Content-Encoding, and can be read once. */
export interface ArchivedResponse {
  /** Up to and including the empty line. A rendered document has none. */
  head: string;
  headers: Map<string, string[]>;
  body: AsyncIterable<Buffer>;
}

/** A record up to this size is inflated in one step, which is several times quicker than a stream. */
const SMALL_RECORD = 1 << 20;
/** A longer range is read in pieces, so that a slow or absent consumer holds no file or connection open. */
const PIECE = 1 << 22;

function damaged(segments: Segments, { file, offset }: WarcPosition, state: string, problem: string): ArchiveDamage {
  const path = segments.describe(file);
  return new ArchiveDamage(`${path} is ${state}`, `${path} cannot be read at ${offset} (${problem})`);
}

/** For readers, whom a spell of failures must not end. */
async function openForReading(archive: string): Promise<Segments> {
  return (await openSegments(archive)).patient();
}

/** Any range of a file of the archive, as it is stored. `archive` is a folder or an `s3://` address. */
export async function* readBytes(archive: string, position: WarcPosition): AsyncIterable<Buffer> {
  yield* bytesIn(await openForReading(archive), position);
}

export async function* bytesIn(segments: Segments, position: WarcPosition): AsyncIterable<Buffer> {
  const { file, offset, length } = position;
  for (let done = 0; done < length; ) {
    const piece = await readRange(segments, { file, offset: offset + done, length: Math.min(PIECE, length - done) });
    if (!piece) throw new ArchiveDamage(`${segments.describe(file)} is missing`);
    if (piece.length === 0) throw damaged(segments, position, "cut short", `it ends ${length - done} bytes early`);
    done += piece.length;
    yield piece;
  }
}

function gunzipRecord(record: Buffer): Buffer {
  // The trailer gives the size, so that the output is one buffer and needs no joining.
  return gunzipSync(record, { chunkSize: Math.min(64 + record.readUInt32LE(record.length - 4), PIECE) });
}

async function* recordChunks(archive: string, position: WarcPosition, atHand?: Buffer): AsyncGenerator<Buffer> {
  const bytes = readBytes(archive, position);
  try {
    if (position.length > SMALL_RECORD) {
      yield* pipeline(bytes, createGunzip({ chunkSize: 1 << 18 }), () => {});
    } else yield gunzipRecord(atHand ?? (await new ByteSource(bytes).collect(position.length)));
  } catch (error) {
    if (error instanceof DraglineError) throw error;
    throw damaged(await openSegments(archive), position, "damaged", errorMessage(error));
  }
}

/** The fields after a head's first line, by lower-case name. */
export function parseFields(head: string): Map<string, string[]> {
  const fields = new Map<string, string[]>();
  for (const line of head.split("\r\n").slice(1)) {
    const colon = line.indexOf(":");
    const name = line.slice(0, colon).toLowerCase();
    fields.set(name, [...(fields.get(name) ?? []), line.slice(colon + 1).trim()]);
  }
  return fields;
}

export function readResponse(archive: string, position: WarcPosition): Promise<ArchivedResponse> {
  return toResponse(recordChunks(archive, position), position);
}

/** Reading over a longer gap between two records costs more than another request does. */
const MAX_GAP = 1 << 16;

/** A `readResponse` for a few records. All are asked for at once, and those that lie close together in one read. */
export function readResponses(
  archive: string,
  positions: readonly WarcPosition[],
): (position: WarcPosition) => Promise<ArchivedResponse> {
  const endOf = ({ offset, length }: WarcPosition): number => offset + length;
  const ranges = new Map<WarcPosition, WarcPosition>();
  const open = new Map<string, WarcPosition>();
  for (const position of positions.filter(({ length }) => length <= SMALL_RECORD).sort((a, b) => a.offset - b.offset)) {
    const last = open.get(position.file);
    const isNear = last && position.offset <= endOf(last) + MAX_GAP && endOf(position) <= last.offset + SMALL_RECORD;
    const range = isNear ? last : { ...position };
    range.length = Math.max(range.length, endOf(position) - range.offset);
    open.set(range.file, range);
    ranges.set(position, range);
  }
  const read = (range: WarcPosition): Promise<Buffer> =>
    new ByteSource(readBytes(archive, range)).collect(range.length);
  const reads = new Map([...new Set(ranges.values())].map((range) => [range, read(range)]));
  for (const reading of reads.values()) reading.catch(() => {});
  return async (position) => {
    const range = ranges.get(position);
    // A record of a range that is not all there is asked for by itself, which tells what is wrong.
    const bytes =
      range &&
      (await reads.get(range)!.catch((error) => (error instanceof ArchiveDamage ? undefined : Promise.reject(error))));
    const record = bytes?.subarray(position.offset - range!.offset, endOf(position) - range!.offset);
    return toResponse(recordChunks(archive, position, record), position);
  };
}

async function toResponse(chunks: AsyncGenerator<Buffer>, position: WarcPosition): Promise<ArchivedResponse> {
  let unread: Buffer = Buffer.alloc(0);

  async function readHead(): Promise<string> {
    while (!unread.includes("\r\n\r\n")) {
      const { value } = await chunks.next();
      if (!value) throw new ArchiveDamage(`${position.file} has no record at ${position.offset}`);
      unread = unread.length > 0 ? Buffer.concat([unread, value]) : value;
    }
    const end = unread.indexOf("\r\n\r\n");
    const head = unread.toString("latin1", 0, end);
    unread = unread.subarray(end + 4);
    return head;
  }

  const fields = parseFields(await readHead());
  const blockLength = Number(fields.get("content-length")?.[0]);
  // A rendered document or a screenshot has no HTTP head, and its record's own fields stand for one.
  const head = /^(conversion|resource)$/.test(fields.get("warc-type")?.[0] ?? "") ? undefined : await readHead();
  async function* body(): AsyncIterable<Buffer> {
    let left = head === undefined ? blockLength : blockLength - head.length - 4;
    try {
      for (let chunk: Buffer | undefined = unread; chunk && left > 0; chunk = (await chunks.next()).value) {
        if (chunk.length > 0) yield chunk.subarray(0, left);
        left -= chunk.length;
      }
    } finally {
      await chunks.return(undefined);
    }
  }
  if (head === undefined) return { head: "", headers: fields, body: body() };
  return { head: `${head}\r\n\r\n`, headers: parseFields(head), body: body() };
}
