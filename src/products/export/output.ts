// Where an export or a report may go, and how it gets there whole.
import { once } from "node:events";
import { existsSync, lstatSync, mkdirSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { errorCode, InputError, StorageError } from "../../model/errors.js";

/** What a crawl keeps at the top of its folder. Some file systems ignore case. */
const OWN_NAME = /^((crawl|index)\.(db|lock|edges)(-[\w-]+)?|warc|spool|set-aside)$/i;
const MAX_LINKS = 40;

/** Where writing to a path would land, even if nothing is there yet. */
function landingOf(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch {
    if (dirname(path) === path) return resolve(path);
    const parent = landingOf(dirname(path), links);
    const here = join(parent, basename(path));
    if (links === MAX_LINKS || !quietly(() => lstatSync(here).isSymbolicLink())) return here;
    const target = readlinkSync(here);
    return landingOf(isAbsolute(target) ? target : parent + sep + target, links + 1);
  }
}

/** A path that cannot be looked at is left for the writing to report. */
function quietly<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

function lineageOf(path: string): string[] {
  return dirname(path) === path ? [] : [path, ...lineageOf(dirname(path))];
}

function identityOf(path: string): string | undefined {
  const stats = quietly(() => statSync(path, { bigint: true }));
  return stats?.ino ? `${stats.dev} ${stats.ino}` : undefined;
}

/** A crawl's files and folders may have other names elsewhere: hard links, or the targets of its own symbolic links. */
function identitiesIn(folder: string): Set<string | undefined> {
  const list = (path: string, recursive: boolean): string[] =>
    (quietly(() => readdirSync(path, { recursive, encoding: "utf8" })) ?? []).map((name) => join(path, name));
  const parts = list(folder, false).filter((path) => OWN_NAME.test(basename(path)));
  return new Set(parts.flatMap((part) => [part, ...list(part, true)].flatMap((path) => identityOf(path) ?? [])));
}

/** Throws if `path` is a part of the crawl that is or will be in `folder`, or of any other crawl. */
export function checkSparesCrawl(path: string, folder?: string, flag = "--out"): void {
  const [home, identities] = folder === undefined ? [] : [landingOf(folder), identitiesIn(folder)];
  const isCrawl = (dir: string): boolean =>
    dir === home || ["crawl.db", "crawl.lock"].some((name) => existsSync(join(dir, name)));
  const isOwn = (step: string): boolean =>
    (OWN_NAME.test(basename(step)) && isCrawl(dirname(step))) || identities?.has(identityOf(step)) === true;
  // After a symbolic link, ".." means one thing to the system and another to `resolve`.
  if ([path, resolve(path)].flatMap((each) => lineageOf(landingOf(each))).some(isOwn))
    throw new InputError(`${path} is part of the crawl itself. Name another place with ${flag}.`);
}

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
    await writeFile(partial, pieces, { flush: true });
    await rename(partial, destination);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => {});
    throw explainWriting(error, destination);
  }
}
