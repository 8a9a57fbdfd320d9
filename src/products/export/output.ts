import { once } from "node:events";
import { lstatSync, mkdirSync, statSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { errorCode, InputError, StorageError } from "../../model/errors.js";
import { checkSparesCrawl } from "./spare-crawl.js";

/** A file's path, or a stream such as `process.stdout`, which is left open. */
export type Destination = string | NodeJS.WritableStream;
export type Lines = AsyncIterable<string> | Iterable<string>;
export type Pieces = AsyncIterable<string | Buffer> | Iterable<string | Buffer>;

const PIECE_LENGTH = 64 * 1024;

export async function* inPieces(lines: Lines): AsyncIterable<string> {
  let piece = "";
  for await (const line of lines) {
    piece += line;
    if (piece.length < PIECE_LENGTH) continue;
    yield piece;
    piece = "";
  }
  if (piece) yield piece;
}

/** Turns an error in writing an export into an error that says what to do. Others pass through. */
export function explainWriting(error: unknown, path: string): unknown {
  const code = errorCode(error);
  if (/^(ENOSPC|EDQUOT|EFBIG)$/.test(code)) {
    return new StorageError(`There is no room for ${path} (${code}). Free some space, or name another --out.`);
  }
  if (!/^(EACCES|EPERM|EROFS|ENOTDIR|EEXIST|ENOENT|ENAMETOOLONG)$/.test(code)) return error;
  return new InputError(`Cannot write to ${path} (${code}). Name a place that you may write to with --out.`);
}

export function writeLines(destination: Destination, lines: Lines): Promise<void> {
  return writePieces(destination, inPieces(lines));
}

/** A file appears whole or not at all, so a failed export leaves the one before it. */
export async function writePieces(destination: Destination, pieces: Pieces): Promise<void> {
  if (typeof destination !== "string") {
    for await (const piece of pieces) if (!destination.write(piece)) await once(destination, "drain");
    return;
  }
  checkSparesCrawl(destination);
  const partial = `${destination}.${process.pid}.partial`;
  try {
    if (statSync(destination, { throwIfNoEntry: false })?.isDirectory()) {
      throw new InputError(`${destination} is a folder, and this export is one file. Name a file with --out.`);
    }
    // A pipe, a device or a link must be written to, not replaced.
    const isSpecial = lstatSync(destination, { throwIfNoEntry: false })?.isFile() === false;
    if (isSpecial) return await writeFile(destination, pieces);
    mkdirSync(dirname(destination), { recursive: true });
    await writeFile(partial, pieces);
    await rename(partial, destination);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => {});
    throw explainWriting(error, destination);
  }
}
