// Tells what a crash has left in an archive from what the database has forgotten. Only the first may be deleted.
import { closeSync, fdatasyncSync, openSync, readFileSync, rmSync, statSync, truncateSync, writeSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../model/errors.js";
import { formatCount } from "../model/units.js";
import { asidePath, keepAside, syncFolder, UNFINISHED, warcFilesIn } from "./files.js";

const NOTE = "uncommitted.json";
/** One sector, so that an update needs no new room and is not torn. */
const NOTE_BYTES = 512;

/** What a writer is doing that the database may not know yet. */
export interface Intent {
  /** The files that it appends to, each with the length that it knows to be committed. */
  appending?: Record<string, number>;
  /** A file and its compacted copy. Whichever of them the database does not name can go. */
  replacing?: [old: string, copy: string];
}

/**
 * A writer's word on which bytes belong to no commit. It lies beside the WARC files, since a database that was
 * restored or has lost its log cannot tell that it is behind.
 *
 * Invariant: it names a file before that is made, and a length only after its commit.
 */
export class IntentNote {
  readonly #folder: string;
  #descriptor: number | undefined;
  #bytes = NOTE_BYTES;

  constructor(folder: string) {
    this.#folder = folder;
  }

  update(intent: Intent): void {
    this.#descriptor ??= openSync(join(this.#folder, NOTE), "w");
    const text = JSON.stringify(intent).padEnd(this.#bytes);
    this.#bytes = text.length;
    writeSync(this.#descriptor, text, 0);
  }

  /** For before a new file is made. */
  async updateDurably(intent: Intent): Promise<void> {
    this.update(intent);
    fdatasyncSync(this.#descriptor!);
    await syncFolder(this.#folder);
  }

  /** The note stays until `cutBack` has acted on it. */
  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}

function intentIn(folder: string): Intent {
  try {
    return JSON.parse(readFileSync(join(folder, NOTE), "utf8")) ?? {};
  } catch (error) {
    if (error instanceof SyntaxError || errorCode(error) === "ENOENT") return {};
    throw error;
  }
}

/** The bytes of a file from `length` on. Without a length, the database does not name the file at all. */
interface Excess {
  file: string;
  length: number | undefined;
}

export interface Conflict {
  file: string;
  /** Whether the archive holds more than the database says, or less. */
  kind: "unknown" | "lost";
  message: string;
}

export interface Comparison {
  /** Known to belong to no commit. */
  debris: Excess[];
  /** Most likely of no use, but nothing proves it. */
  doubtful: Excess[];
  /** What only a repair can settle. */
  conflicts: Conflict[];
}

/**
 * Holds the sizes of an archive's files against their committed lengths. `crashedWithoutNote` says that the last
 * run was cut off, and was that of a release which kept no `IntentNote`.
 */
export async function compareLengths(
  folder: string,
  committed: ReadonlyMap<string, number>,
  crashedWithoutNote = false,
): Promise<Comparison> {
  const { appending = {}, replacing } = intentIn(folder);
  const sizeOf = (file: string): number | undefined => statSync(join(folder, file), { throwIfNoEntry: false })?.size;
  const isWhole = (file: string): boolean => committed.has(file) && committed.get(file) === sizeOf(file);
  const found: Comparison = { debris: [], doubtful: [], conflicts: [] };
  const unknown: (Excess & Conflict)[] = [];
  for (const file of new Set([...committed.keys(), ...warcFilesIn(folder)])) {
    const [path, length, size] = [join(folder, file), committed.get(file), sizeOf(file)];
    if (size === length) continue;
    if (size === undefined || size < (length ?? 0)) {
      found.conflicts.push({ file, kind: "lost", message: describeLoss(path, size, length!) });
    } else if (
      (appending[file] ?? Infinity) <= (length ?? 0) ||
      (length === undefined && replacing?.includes(file) && replacing.some(isWhole))
    ) {
      found.debris.push({ file, length });
    } else if (await (await import("./salvage.js")).holdsRecords(folder, file, length ?? 0)) {
      unknown.push({
        file,
        length,
        kind: "unknown",
        message: `${path} holds records that the database does not know.`,
      });
    } else found.doubtful.push({ file, length });
  }
  (crashedWithoutNote && unknown.length === 1 ? found.doubtful : found.conflicts).push(...unknown);
  return found;
}

/** Leaves each file at its committed length, and returns the paths of what it set aside. It needs the crawl's lock. */
export async function cutBack(folder: string, { debris, doubtful }: Comparison): Promise<string[]> {
  const kept: string[] = [];
  for (const { file, length } of doubtful) {
    kept.push(asidePath(folder, file));
    await keepAside(join(folder, file), kept.at(-1)!, length);
  }
  for (const { file, length } of [...debris, ...doubtful]) {
    if (length === undefined) rmSync(join(folder, file));
    else truncateSync(join(folder, file), length);
  }
  forgetIntent(folder);
  return kept;
}

export function forgetIntent(folder: string): void {
  for (const name of [UNFINISHED, NOTE]) rmSync(join(folder, name), { force: true });
}

/** Of a file that is missing, or shorter than the `length` that was committed. */
export function describeLoss(path: string, size: number | undefined, length: number): string {
  return size === undefined
    ? `${path} is missing.`
    : `${path} has ${formatCount(size)} of its ${formatCount(length)} bytes.`;
}
