// Makes few large objects of many small ones. Each step can be taken twice, also by two processes at once.

import { posix } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { WarcPosition } from "../model/records.js";
import {
  BUNDLE_FIELD,
  bundleName,
  bundlesIn,
  contentsOf,
  isOfOneCommit,
  pieceName,
  pieceOf,
  piecesOf,
  piecesPrefix,
} from "./layout.js";
import { bytesIn } from "./reader.js";
import { warcinfoRecord } from "./records.js";
import { ArchiveDamage } from "./scan.js";
import type { Segments } from "./segments.js";

/** A file takes no more once it has this many bytes. It bounds what a worker has left to join when it leaves. */
export const FILE_BYTES = 256 << 20;
/** Half an hour of a busy worker's commits. A reader keeps the lists of a few dozen bundles in memory. */
const BUNDLE_FILES = 4096;
const [READS_AT_ONCE, READ_BYTES] = [8, 1 << 20];

/** A range that cannot be read whole. */
class Gap extends ArchiveDamage {
  readonly range: WarcPosition;

  constructor(range: WarcPosition, { summary }: ArchiveDamage) {
    super(summary);
    this.range = range;
  }
}

/** Reads ahead, since a thousand small objects would otherwise take a thousand round trips. */
function concatenated(segments: Segments, ranges: readonly WarcPosition[]): AsyncIterable<Buffer> {
  function* reads(): Iterable<WarcPosition> {
    for (const { file, offset, length } of ranges)
      for (let done = 0; done < length; done += READ_BYTES)
        yield { file, offset: offset + done, length: Math.min(READ_BYTES, length - done) };
  }
  const read = (range: WarcPosition): Promise<Buffer> =>
    buffer(bytesIn(segments, range)).catch((error) => {
      throw error instanceof ArchiveDamage ? new Gap(range, error) : error;
    });
  return Readable.from(reads()).map(read, { concurrency: READS_AT_ONCE });
}

/** Returns the range that could not be read, if there was one. Then nothing has been written. */
async function putUnlessGap(
  segments: Segments,
  name: string,
  content: AsyncIterable<Buffer>,
): Promise<WarcPosition | undefined> {
  try {
    await segments.put(name, content);
    return undefined;
  } catch (error) {
    if (error instanceof Gap) return error.range;
    throw error;
  }
}

/** It is not deleted: a database that was restored, or a replica that was behind, has forgotten commits too. */
export function setAside(segments: Segments, name: string): Promise<void> {
  return segments.move(name, `set-aside/${name}.uncommitted`);
}

/**
 * Makes a file of its pieces up to the committed `length`, and sets the others aside. Nobody may commit to it any more.
 * If some are missing or cut it returns false, and leaves the rest to be read as they are.
 */
export async function joinPieces(segments: Segments, file: string, length: number): Promise<boolean> {
  const pieces = await piecesOf(segments, file);
  const committed = pieces.filter(({ offset }) => offset < length);
  if (committed.length > 0 && !(await segments.read({ file, offset: length - 1, length: 1 }))?.length) {
    // They reach from one to the next, so a piece that is not listed is asked for all the same.
    const starts = [0, ...committed.slice(1).map(({ offset }) => offset)];
    const ranges = starts.map((offset, nth) => ({ file, offset, length: (starts[nth + 1] ?? length) - offset }));
    if (await putUnlessGap(segments, file, concatenated(segments, ranges))) return false;
  }
  await segments.remove(committed.map(pieceName));
  for (const piece of pieces.slice(committed.length)) await setAside(segments, pieceName(piece));
  return true;
}

/** For a repair: makes a file of all its pieces that are left, committed or not. What lies behind a gap moves up. */
export async function salvagePieces(segments: Segments, file: string): Promise<void> {
  for await (const [name, length] of segments.sizes(file))
    if (name === file) return void (await joinPieces(segments, file, length));
  const pieces: WarcPosition[] = [];
  for await (const [name, length] of segments.sizes(piecesPrefix(file)))
    if (pieceOf(name)) pieces.push({ file: name, offset: 0, length });
  pieces.sort((a, b) => (a.file < b.file ? -1 : 1));
  await segments.put(file, concatenated(segments, pieces));
  await segments.remove(pieces.map((piece) => piece.file));
}

/** The committed files of a folder whose names sort behind one, in order. */
export type FilesAfter = (name: string, limit: number) => Promise<Map<string, number>>;

/** Joins the files that format 1 has left in the folder of a worker that is gone. One that is damaged stays as it is. */
export async function joinOldFiles(
  segments: Segments,
  folder: string,
  filesAfter: FilesAfter,
  signal: AbortSignal,
): Promise<void> {
  let after = folder;
  const finish = async (bundle: string): Promise<void> => {
    const files = [...(await contentsOf(segments, bundle)).keys()];
    await segments.remove(files);
    after = files.at(-1) ?? after;
  };
  const last = (await bundlesIn(segments, folder)).at(-1);
  if (last) await finish(last);
  for (let next = await filesAfter(after, BUNDLE_FILES); next.size > 0; next = await filesAfter(after, BUNDLE_FILES)) {
    signal.throwIfAborted();
    const files: WarcPosition[] = [];
    let size = 0;
    for (const [file, length] of next) {
      if (size >= FILE_BYTES) break;
      after = file;
      if (!isOfOneCommit(file)) continue;
      files.push({ file, offset: 0, length });
      size += length;
    }
    const bundle = await putBundle(segments, files);
    if (bundle) await finish(bundle);
  }
}

async function putBundle(segments: Segments, given: readonly WarcPosition[]): Promise<string | undefined> {
  for (let files = given; files.length > 1; ) {
    const name = bundleName(files[0]!.file);
    const listed = files.map(({ file, length }) => `${posix.basename(file)}=${length}`).join(" ");
    async function* content(): AsyncIterable<Buffer> {
      // Uncompressed, so that each attempt has its files at the same offsets.
      yield warcinfoRecord(posix.basename(name), { [BUNDLE_FIELD]: listed }, false);
      yield* concatenated(segments, files);
    }
    const gap = await putUnlessGap(segments, name, content());
    if (!gap) return name;
    files = files.filter(({ file }) => file !== gap.file);
  }
  return undefined;
}
