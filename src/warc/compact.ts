import { type FileHandle, open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { constants, inflateRawSync } from "node:zlib";
import type { WarcPosition } from "../model/records.js";
import { syncFolder, UNFINISHED } from "./files.js";
import { warcinfoFields, warcinfoRecord } from "./records.js";

const COPY_BYTES = 1 << 20;
const MAX_MEMBER_BYTES = 1 << 26;
/** The header and the trailer of the gzip members that dragline writes. */
const [GZIP_HEADER, GZIP_TRAILER] = [10, 8];

export interface Compacted {
  length: number;
  /** Where a record that was kept is now. */
  movedOffset(offset: number): number;
}

/** A member that fits in memory: a request, or a warcinfo record with its list of seeds. */
async function memberAt(file: FileHandle, offset: number): Promise<Buffer> {
  for (let room = 4096; ; room *= 8) {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(room), 0, room, offset);
    try {
      const { engine } = inflateRawSync(buffer.subarray(GZIP_HEADER, bytesRead), { info: true }) as unknown as {
        engine: { bytesWritten: number };
      };
      const length = GZIP_HEADER + engine.bytesWritten + GZIP_TRAILER;
      if (length <= bytesRead) return buffer.subarray(0, length);
      throw new Error("a record is cut short");
    } catch (error) {
      if (bytesRead < room || room > MAX_MEMBER_BYTES) throw error;
    }
  }
}

async function isRequestAt(file: FileHandle, offset: number): Promise<boolean> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(512), 0, 512, offset);
  const start = inflateRawSync(buffer.subarray(GZIP_HEADER, bytesRead), { finishFlush: constants.Z_SYNC_FLUSH });
  return start.toString("latin1", 0, 32).includes("WARC-Type: request");
}

/** Copies a WARC file durably to a new name, without these records (in order) and the request that follows each response. */
export async function compact(
  folder: string,
  old: string,
  name: string,
  garbage: readonly WarcPosition[],
): Promise<Compacted> {
  const source = await open(join(folder, old));
  const unfinished = join(folder, UNFINISHED);
  const copy = await open(unfinished, "w").catch((error) => source.close().then(() => Promise.reject(error)));
  try {
    const info = await memberAt(source, 0);
    const newInfo = warcinfoRecord(name, warcinfoFields(info));
    await copy.appendFile(newInfo);
    /** Where each kept stretch began, and how far it has moved. */
    const stretches: { from: number; shift: number }[] = [];
    const piece = Buffer.allocUnsafe(COPY_BYTES);
    let [at, length] = [info.length, newInfo.length];
    const copyUpTo = async (end: number): Promise<void> => {
      stretches.push({ from: at, shift: length - at });
      while (at < end) {
        const { bytesRead } = await source.read(piece, 0, Math.min(COPY_BYTES, end - at), at);
        if (bytesRead === 0) throw new Error(`${old} is shorter than the database says`);
        await copy.appendFile(piece.subarray(0, bytesRead));
        [at, length] = [at + bytesRead, length + bytesRead];
      }
    };
    for (const record of garbage) {
      await copyUpTo(record.offset);
      at = record.offset + record.length;
      if (await isRequestAt(source, at)) at += (await memberAt(source, at)).length;
    }
    await copyUpTo((await source.stat()).size);
    await copy.datasync();
    await copy.close();
    await rename(unfinished, join(folder, name));
    await syncFolder(folder);
    return { length, movedOffset: (offset) => offset + stretchOf(stretches, offset).shift };
  } finally {
    await Promise.all([source.close(), copy.close()]);
    await rm(unfinished, { force: true });
  }
}

function stretchOf<Stretch extends { from: number }>(stretches: readonly Stretch[], offset: number): Stretch {
  let [low, high] = [0, stretches.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (stretches[middle]!.from <= offset) low = middle;
    else high = middle - 1;
  }
  return stretches[low]!;
}
