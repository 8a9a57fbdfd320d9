import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import type { WarcPosition } from "../model/records.js";
import { BUNDLE_FIELD } from "./layout.js";
import { bytesOfFile, type Stretch, withStretches } from "./reader.js";
import { warcinfoFields, warcinfoRecord } from "./records.js";
import { type ScannedRecord, scan } from "./scan.js";

export interface Compacted {
  content: AsyncIterable<Buffer>;
  length: number;
  /** What is kept, and how far it moves. */
  stretches: (Stretch & { shift: number })[];
}

/** A WARC file for a new name, without these records (in order) and the request that follows each response. */
export async function compact(
  archive: string,
  old: { file: string; length: number },
  name: string,
  garbage: readonly WarcPosition[],
): Promise<Compacted> {
  const bytes = bytesOfFile(archive, old.file);
  const recordAt = async (offset: number): Promise<ScannedRecord | undefined> => {
    for await (const record of scan(`${archive}/${old.file}`, bytes(offset), offset)) return record;
    return undefined;
  };
  let start = (await recordAt(0))!.length;
  const { [BUNDLE_FIELD]: _, ...fields } = warcinfoFields(await buffer(bytes(0, start)));
  const info = warcinfoRecord(posix.basename(name), fields);
  const stretches: Compacted["stretches"] = [];
  let length = info.length;
  const keepUpTo = (end: number): void => {
    if (end <= start) return;
    stretches.push({ start, end, shift: length - start });
    length += end - start;
  };
  for (const record of garbage) {
    keepUpTo(record.offset);
    start = record.offset + record.length;
    const next = await recordAt(start);
    if (next?.field("WARC-Type") === "request") start += next.length;
  }
  keepUpTo(old.length);
  return { content: withStretches(info, bytes, stretches), length, stretches };
}
