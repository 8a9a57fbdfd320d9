import { mkdirSync, readdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { type FileHandle, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { StorageError } from "../model/errors.js";
import type { Body } from "../model/fetcher.js";
import type { WarcPosition } from "../model/records.js";
import { warcinfoRecord } from "./records.js";

const OWN_FILE = /^dragline-(\d+)\.warc\.gz$/;
/** Until it is whole, a rewritten file has a name that no reader takes for a WARC file. */
export const UNFINISHED = "rewriting.tmp";
const ROLL_AT = 1e9;
const BUFFER_BYTES = 1 << 19;

/** Where a crawl's records go. Calls must not overlap. */
export interface ArchiveWriter {
  /** Adds the records of one exchange to one file, and says where the first is. A spooled record's file is removed. */
  append(first: Body, second: Uint8Array): Promise<WarcPosition>;
  /** Makes what was appended durable, and returns the length to commit for each file that grew. */
  sync(): Promise<Map<string, number>>;
}

/**
 * Appends records to the WARC files of a folder.
 *
 * Invariant: every byte up to a length that `sync` returned is on disk, and the store holds no other lengths.
 * Whatever lies beyond a committed length belongs to no visit, and is cut off when the next writer starts.
 */
export class WarcWriter implements ArchiveWriter {
  readonly #folder: string;
  readonly #info: Record<string, string>;
  readonly #rollAt: number;
  readonly #grown = new Map<string, number>();
  #name = "";
  #nextName: string;
  #file: FileHandle | undefined;
  /** The file's length once the buffer is written. */
  #length = 0;
  readonly #buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  #buffered = 0;

  /** `info` goes into each file's warcinfo record. */
  constructor(folder: string, committed: ReadonlyMap<string, number>, info: Record<string, string>, rollAt = ROLL_AT) {
    this.#folder = folder;
    this.#info = info;
    this.#rollAt = rollAt;
    mkdirSync(folder, { recursive: true });
    cutBack(folder, committed);
    this.#nextName = nextFileName(committed.keys());
  }

  async append(first: Body, second: Uint8Array): Promise<WarcPosition> {
    if (!this.#file || this.#length >= this.#rollAt) await this.#roll();
    const position = { file: this.#name, offset: this.#length, length: first.length };
    await (first instanceof Uint8Array ? this.#write(first) : this.#copy(first.file));
    await this.#write(second);
    this.#grown.set(this.#name, this.#length);
    return position;
  }

  /** Makes what was appended readable. */
  async flush(): Promise<void> {
    if (this.#buffered > 0) await this.#file!.appendFile(this.#buffer.subarray(0, this.#buffered));
    this.#buffered = 0;
  }

  async sync(): Promise<Map<string, number>> {
    if (this.#grown.has(this.#name)) {
      await this.flush();
      await this.#file!.datasync();
    }
    const lengths = new Map(this.#grown);
    this.#grown.clear();
    return lengths;
  }

  async close(): Promise<void> {
    await this.#file?.close();
    this.#file = undefined;
  }

  /** One buffer is used over and over, so that no record has to stay in memory until it is written. */
  async #write(bytes: Uint8Array): Promise<void> {
    if (this.#buffered + bytes.length > BUFFER_BYTES) await this.flush();
    if (bytes.length > BUFFER_BYTES) await this.#file!.appendFile(bytes);
    else {
      this.#buffer.set(bytes, this.#buffered);
      this.#buffered += bytes.length;
    }
    this.#length += bytes.length;
  }

  async #copy(path: string): Promise<void> {
    const source = await open(path);
    try {
      const piece = Buffer.allocUnsafe(1 << 20);
      for (let read = await source.read(piece); read.bytesRead > 0; read = await source.read(piece))
        await this.#write(piece.subarray(0, read.bytesRead));
    } finally {
      await source.close();
    }
    await rm(path);
  }

  async #roll(): Promise<void> {
    if (this.#file) {
      await this.flush();
      await this.#file.datasync();
      await this.close();
    }
    this.#name = this.#nextName;
    this.#nextName = nextFileName([this.#name]);
    this.#file = await open(join(this.#folder, this.#name), "ax");
    this.#length = 0;
    await this.#write(warcinfoRecord(this.#name, this.#info));
    await syncFolder(this.#folder);
  }
}

export function nextFileName(names: Iterable<string>): string {
  let serial = 0;
  for (const name of names) serial = Math.max(serial, Number(OWN_FILE.exec(name)?.[1] ?? 0));
  return `dragline-${String(serial + 1).padStart(5, "0")}.warc.gz`;
}

/** Makes a new file's name durable. Windows cannot open a folder, and needs no such step. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(folder);
  await handle.sync().finally(() => handle.close());
}

/** Removes what a writer left behind after its last commit. Only the holder of the crawl's lock may call it. */
export function cutBack(folder: string, committed: ReadonlyMap<string, number>): void {
  rmSync(join(folder, UNFINISHED), { force: true });
  for (const name of readdirSync(folder).filter((each) => OWN_FILE.test(each))) {
    const path = join(folder, name);
    const length = committed.get(name);
    const { size } = statSync(path);
    if (length === undefined) rmSync(path);
    else if (size > length) truncateSync(path, length);
    else if (size < length) {
      throw new StorageError(
        `${path} has ${size} of its ${length} bytes. Restore it from a backup, or use a new --dir.`,
      );
    }
  }
}
