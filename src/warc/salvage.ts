// Reads around the damage in a WARC file.

import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { bytesOfFile, type FileBytes, type Stretch, withStretches } from "./reader.js";
import { warcinfoRecord } from "./records.js";
import type { ScannedRecord } from "./scan.js";
import { ArchiveDamage, scan } from "./scan.js";

/** How each gzip member that dragline writes begins. */
const MEMBER_START = Buffer.of(0x1f, 0x8b, 8, 0);
/** The gzip header, and that of a stored block. */
const BEFORE_STORED_DATA = 15;

/** The least that a damaged member must be long. An uncompressed body may be a WARC file, whose records are not ours. */
async function leastLengthAt(bytes: FileBytes, offset: number): Promise<number> {
  const head = (await buffer(bytes(offset, offset + 16_384))).toString("latin1", BEFORE_STORED_DATA);
  return Number(/^WARC\/1\.1\r\n(?:.+\r\n)*?Content-Length: (\d+)\r\n\r\n/.exec(head)?.[1] ?? 0);
}

async function nextMemberAfter(bytes: FileBytes, offset: number): Promise<number | undefined> {
  let at = offset + 1 + (await leastLengthAt(bytes, offset));
  let carried = Buffer.alloc(0);
  for await (const chunk of bytes(at)) {
    const window = Buffer.concat([carried, chunk]);
    const found = window.indexOf(MEMBER_START);
    if (found >= 0) return at + found;
    carried = window.subarray(1 - MEMBER_START.length);
    at += window.length - carried.length;
  }
  return undefined;
}

/** Every whole record of a file from an offset on, whatever lies between them. */
export async function* wholeRecords(archive: string, file: string, from = 0): AsyncIterable<ScannedRecord> {
  const bytes = bytesOfFile(archive, file);
  for (let start: number | undefined = from; start !== undefined; ) {
    let end: number = start;
    try {
      for await (const record of scan(file, bytes(start), start)) {
        end += record.length;
        yield record;
      }
      return;
    } catch (error) {
      if (!(error instanceof ArchiveDamage)) throw error;
      start = await nextMemberAfter(bytes, end);
    }
  }
}

/** Whether anything that was fetched can be read from an offset on. */
export async function holdsRecords(archive: string, file: string, from: number): Promise<boolean> {
  for await (const record of wholeRecords(archive, file, from))
    if (record.field("WARC-Type") !== "warcinfo") return true;
  return false;
}

export interface Mended {
  /** What could not be read. */
  lostBytes: number;
  /** Its whole records, if it has any. */
  content: AsyncIterable<Buffer> | undefined;
}

/** What is to take the place of a damaged file. Undefined if it is not damaged. */
export async function mend(
  archive: string,
  file: string,
  size: number,
  onBytes: (count: number) => void,
): Promise<Mended | undefined> {
  const stretches: Stretch[] = [];
  let hasInfo = false;
  for await (const record of wholeRecords(archive, file)) {
    const { offset, length } = record;
    const last = stretches.at(-1);
    if (!last) hasInfo = record.field("WARC-Type") === "warcinfo";
    if (last?.end === offset) last.end += length;
    else stretches.push({ start: offset, end: offset + length });
    onBytes(length);
  }
  const lostBytes = stretches.reduce((left, { start, end }) => left - (end - start), size);
  if (lostBytes === 0 && hasInfo) return undefined;
  const info = hasInfo ? undefined : warcinfoRecord(posix.basename(file), {});
  const content = withStretches(info, bytesOfFile(archive, file), stretches);
  return { lostBytes, content: stretches.length > 0 ? content : undefined };
}
