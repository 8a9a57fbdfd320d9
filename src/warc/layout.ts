// Where the bytes of a cluster's WARC file are. An address (file, offset, length) never changes by joining, so no row
// and no reader need know of it:
//
//   worker-7/NAME.warc.gz                        a whole file
//   worker-7/pieces/NAME.warc.gz.OFFSET-LENGTH   what one commit has added to it, until it is joined
//   worker-7/joined_3-1.warc.gz                  a bundle of the files that format 1 made, one for each commit
//
// Invariant: the joined file is in place before any of its parts is removed.

import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import { Lru } from "../model/lru.js";
import type { WarcPosition } from "../model/records.js";
import { warcinfoFields } from "./records.js";
import { scan } from "./scan.js";
import type { Segments } from "./segments.js";

const PIECE = /^(.+)\/pieces\/(.+)\.(\d+)-(\d+)$/;
const BUNDLE = "joined_";
/** The field of a bundle's first record that lists its files in order, each as NAME=LENGTH. */
export const BUNDLE_FIELD = "dragline-joined";
/** That record is shorter. */
const BUNDLE_HEAD_BYTES = 1 << 18;

// What this thread has found out, by `describe`. Each may be out of date, and is then looked up again.
const knownPieces = new Lru<string, WarcPosition[]>(64);
const knownBundles = new Lru<string, string[]>(256);
const knownContents = new Lru<string, Map<string, WarcPosition>>(32);

function sibling(file: string, prefix: string): string {
  return `${posix.dirname(file)}/${prefix}${posix.basename(file)}`;
}

/** It is random, since a database that was restored hands out its workers' ids again. `folder` ends in a slash. */
export function newFileName(folder: string): string {
  return `${folder}${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}_${randomBytes(6).toString("hex")}.warc.gz`;
}

export function piecesPrefix(file: string): string {
  return `${sibling(file, "pieces/")}.`;
}

/** The offset is padded, so that the pieces of a file sort in order. */
export function pieceName({ file, offset, length }: WarcPosition): string {
  return `${piecesPrefix(file)}${String(offset).padStart(13, "0")}-${length}`;
}

export function pieceOf(name: string): WarcPosition | undefined {
  const [, folder, file, offset, length] = PIECE.exec(name) ?? [];
  return folder ? { file: `${folder}/${file}`, offset: Number(offset), length: Number(length) } : undefined;
}

/** Whether format 1 has written it. */
export function isOfOneCommit(file: string): boolean {
  return /\/[\da-f]+-\d+\.warc\.gz$/.test(file);
}

/** A bundle is named after the first of its files, and holds none that sorts behind the first of the next. */
export function bundleName(first: string): string {
  return sibling(first, BUNDLE);
}

export function isBundle(name: string): boolean {
  return posix.basename(name).startsWith(BUNDLE) && name.endsWith(".warc.gz");
}

/** In order. Only what lies behind the `known` ones is listed. */
export async function piecesOf(
  segments: Segments,
  file: string,
  known: readonly WarcPosition[] = [],
): Promise<WarcPosition[]> {
  const [pieces, last] = [[...known], known.at(-1)];
  for await (const name of segments.list(piecesPrefix(file), last && pieceName(last))) {
    const piece = pieceOf(name);
    if (piece?.file === file) pieces.push(piece);
  }
  pieces.sort((a, b) => a.offset - b.offset);
  knownPieces.set(segments.describe(file), pieces);
  return pieces;
}

/** In order. `folder` ends in a slash. */
export async function bundlesIn(segments: Segments, folder: string): Promise<string[]> {
  const bundles: string[] = [];
  for await (const name of segments.list(folder + BUNDLE)) if (isBundle(name)) bundles.push(name);
  knownBundles.set(segments.describe(folder), bundles.sort());
  return bundles;
}

/** Where in a bundle each of its files is, in order. Empty if the bundle is gone. */
export async function contentsOf(segments: Segments, bundle: string): Promise<Map<string, WarcPosition>> {
  const contents = new Map<string, WarcPosition>();
  const head = await segments.read({ file: bundle, offset: 0, length: BUNDLE_HEAD_BYTES });
  for await (const info of scan(segments.describe(bundle), head ? [head] : [])) {
    let offset = info.length;
    const listed = warcinfoFields(head!.subarray(0, offset))[BUNDLE_FIELD] ?? "";
    for (const [, name, length] of listed.matchAll(/(\S+)=(\d+)/g)) {
      contents.set(`${posix.dirname(bundle)}/${name}`, { file: bundle, offset, length: Number(length) });
      offset += Number(length);
    }
    break;
  }
  knownContents.set(segments.describe(bundle), contents);
  return contents;
}

/**
 * Like `Segments.read`, wherever the file's bytes are now. It may give fewer than there are, but none only at the end.
 * A file that is whole takes one request.
 */
export async function readRange(segments: Segments, range: WarcPosition): Promise<Buffer | undefined> {
  // Neither a crawl in a folder, which keeps its files at the top, nor a piece has any parts.
  if (!range.file.includes("/") || PIECE.test(range.file)) return segments.read(range);
  const readParts = isOfOneCommit(range.file) ? readBundled : readPiece;
  const bytes =
    (await readParts(segments, range, true)) ??
    (await segments.read(range)) ??
    (await readParts(segments, range, false)) ??
    // Its pieces may have been joined in the meantime.
    (await segments.read(range));
  return bytes ?? (knownPieces.get(segments.describe(range.file))?.length ? Buffer.alloc(0) : undefined);
}

async function readPiece(segments: Segments, range: WarcPosition, asKnown: boolean): Promise<Buffer | undefined> {
  const { file, offset, length } = range;
  const known = knownPieces.get(segments.describe(file));
  // A folder that is listed while it grows may show a piece without the one before.
  const pieces = asKnown
    ? known
    : await piecesOf(
        segments,
        file,
        known?.filter((each) => each.offset < offset),
      );
  const piece = pieces?.findLast((each) => each.offset <= offset);
  const left = piece ? piece.offset + piece.length - offset : 0;
  if (!piece || left <= 0) return undefined;
  const bytes = await segments.read({
    file: pieceName(piece),
    offset: offset - piece.offset,
    length: Math.min(length, left),
  });
  if (!bytes) knownPieces.delete(segments.describe(file));
  return bytes;
}

async function readBundled(segments: Segments, range: WarcPosition, asKnown: boolean): Promise<Buffer | undefined> {
  const { file, offset, length } = range;
  const folder = `${posix.dirname(file)}/`;
  const bundles = asKnown ? knownBundles.get(segments.describe(folder)) : await bundlesIn(segments, folder);
  const name = bundleName(file);
  const bundle = bundles?.findLast((each) => each <= name);
  if (!bundle) return undefined;
  const contents = (asKnown && knownContents.get(segments.describe(bundle))) || (await contentsOf(segments, bundle));
  const place = contents.get(file);
  if (!place) return undefined;
  if (offset >= place.length) return Buffer.alloc(0);
  return segments.read({
    file: bundle,
    offset: place.offset + offset,
    length: Math.min(length, place.length - offset),
  });
}
