import { stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { WarcPosition } from "../model/records.js";
import type { Stretch } from "./files.js";
import { bytesOf, copyStretches } from "./files.js";
import { warcinfoFields, warcinfoRecord } from "./records.js";
import type { ScannedRecord } from "./scan.js";
import { scan } from "./scan.js";

export interface Compacted {
  length: number;
  /** Where a record that was kept is now. */
  movedOffset(offset: number): number;
}

async function recordAt(path: string, offset: number): Promise<ScannedRecord | undefined> {
  for await (const record of scan(path, bytesOf(path, offset), offset)) return record;
  return undefined;
}

/** Copies a WARC file durably to a new name, without these records (in order) and the request that follows each response. */
export async function compact(
  folder: string,
  old: string,
  name: string,
  garbage: readonly WarcPosition[],
): Promise<Compacted> {
  const path = join(folder, old);
  let start = (await recordAt(path, 0))!.length;
  const info = warcinfoRecord(name, warcinfoFields(await buffer(bytesOf(path, 0, start))));
  /** What is kept, and how far it moves. */
  const stretches: (Stretch & { shift: number })[] = [];
  let length = info.length;
  const keepUpTo = (end: number): void => {
    if (end <= start) return;
    stretches.push({ start, end, shift: length - start });
    length += end - start;
  };
  for (const record of garbage) {
    keepUpTo(record.offset);
    start = record.offset + record.length;
    const next = await recordAt(path, start);
    if (next?.field("WARC-Type") === "request") start += next.length;
  }
  keepUpTo((await stat(path)).size);
  await copyStretches(folder, old, name, info, stretches);

  const movedOffset = (offset: number): number => {
    let [low, high] = [0, stretches.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (stretches[middle]!.start <= offset) low = middle;
      else high = middle - 1;
    }
    return offset + stretches[low]!.shift;
  };
  return { length, movedOffset };
}
