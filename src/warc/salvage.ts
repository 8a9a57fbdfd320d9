// Reads around the damage in a WARC file.

import { rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Stretch } from "./files.js";
import { asidePath, bytesOf, copyStretches, keepAside, syncFolder } from "./files.js";
import { warcinfoRecord } from "./records.js";
import type { ScannedRecord } from "./scan.js";
import { ArchiveDamage, scan } from "./scan.js";

/** How each gzip member that dragline writes begins. */
const MEMBER_START = Buffer.of(0x1f, 0x8b, 8, 0);
/** The gzip header, and that of a stored block. */
const BEFORE_STORED_DATA = 15;

/** The least that a damaged member must be long. An uncompressed body may be a WARC file, whose records are not ours. */
async function leastLengthAt(path: string, offset: number): Promise<number> {
  for await (const start of bytesOf(path, offset, offset + 16_384)) {
    const head = start.toString("latin1", BEFORE_STORED_DATA);
    return Number(/^WARC\/1\.1\r\n(?:.+\r\n)*?Content-Length: (\d+)\r\n\r\n/.exec(head)?.[1] ?? 0);
  }
  return 0;
}

async function nextMemberAfter(path: string, offset: number): Promise<number | undefined> {
  let at = offset + 1 + (await leastLengthAt(path, offset));
  let carried = Buffer.alloc(0);
  for await (const chunk of bytesOf(path, at)) {
    const window = Buffer.concat([carried, chunk]);
    const found = window.indexOf(MEMBER_START);
    if (found >= 0) return at + found;
    carried = window.subarray(1 - MEMBER_START.length);
    at += window.length - carried.length;
  }
  return undefined;
}

/** Every whole record of a file from an offset on, whatever lies between them. */
export async function* wholeRecords(path: string, from = 0): AsyncIterable<ScannedRecord> {
  for (let start: number | undefined = from; start !== undefined; ) {
    let end: number = start;
    try {
      for await (const record of scan(path, bytesOf(path, start), start)) {
        end += record.length;
        yield record;
      }
      return;
    } catch (error) {
      if (!(error instanceof ArchiveDamage)) throw error;
      start = await nextMemberAfter(path, end);
    }
  }
}

/** Whether anything that was fetched can be read from an offset on. */
export async function holdsRecords(path: string, from: number): Promise<boolean> {
  for await (const record of wholeRecords(path, from)) if (record.field("WARC-Type") !== "warcinfo") return true;
  return false;
}

export interface Mended {
  /** What could not be read. */
  lostBytes: number;
  /** Where the file is kept as it was. */
  aside: string;
}

/** Replaces a damaged file by its whole records, or removes it if it has none. Undefined if it is not damaged. */
export async function mend(
  archive: string,
  file: string,
  onBytes: (count: number) => void,
): Promise<Mended | undefined> {
  const path = join(archive, file);
  const stretches: Stretch[] = [];
  let hasInfo = false;
  for await (const record of wholeRecords(path)) {
    const { offset, length } = record;
    const last = stretches.at(-1);
    if (!last) hasInfo = record.field("WARC-Type") === "warcinfo";
    if (last?.end === offset) last.end += length;
    else stretches.push({ start: offset, end: offset + length });
    onBytes(length);
  }
  const lostBytes = stretches.reduce((left, { start, end }) => left - (end - start), (await stat(path)).size);
  if (lostBytes === 0 && hasInfo) return undefined;

  const aside = asidePath(archive, file);
  await keepAside(path, aside);
  const info = hasInfo ? undefined : warcinfoRecord(basename(file), {});
  if (stretches.length > 0) await copyStretches(archive, file, file, info, stretches);
  else await rm(path).then(() => syncFolder(dirname(path)));
  return { lostBytes, aside };
}
