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

/**
 * A WARC file for a new name, without these records (in order) and the request that follows each response. `amend`
 * gives its warcinfo fields, from the old ones and the URLs of the records that go.
 */
export async function compact(
  archive: string,
  old: { file: string; length: number },
  name: string,
  garbage: readonly WarcPosition[],
  amend: (fields: Record<string, string>, urls: ReadonlySet<string>) => Promise<Record<string, string>>,
): Promise<Compacted> {
  const bytes = bytesOfFile(archive, old.file);
  const recordAt = async (offset: number): Promise<ScannedRecord | undefined> => {
    for await (const record of scan(`${archive}/${old.file}`, bytes(offset), offset)) return record;
    return undefined;
  };
  let start = (await recordAt(0))!.length;
  const { [BUNDLE_FIELD]: _, ...fields } = warcinfoFields(await buffer(bytes(0, start)));
  const [kept, urls] = [[] as Stretch[], new Set<string>()];
  const keepUpTo = (end: number): void => {
    if (end > start) kept.push({ start, end });
  };
  for (const record of garbage) {
    keepUpTo(record.offset);
    const url = (await recordAt(record.offset))?.field("WARC-Target-URI");
    if (url) urls.add(url);
    start = record.offset + record.length;
    const next = await recordAt(start);
    if (next?.field("WARC-Type") === "request") start += next.length;
  }
  keepUpTo(old.length);
  const info = warcinfoRecord(posix.basename(name), await amend(fields, urls));
  let length = info.length;
  const stretches = kept.map((stretch) => {
    const shift = length - stretch.start;
    length += stretch.end - stretch.start;
    return { ...stretch, shift };
  });
  return { content: withStretches(info, bytes, stretches), length, stretches };
}
