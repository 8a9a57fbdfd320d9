import { mkdirSync } from "node:fs";
import { type FileHandle, open, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Body } from "../model/fetcher.js";
import type { WarcPosition } from "../model/records.js";
import { bytesOf, nextFileName, syncFolder } from "./files.js";
import { IntentNote } from "./leftovers.js";
import { warcinfoRecord } from "./records.js";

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
 * Its `IntentNote` covers whatever lies beyond a committed length, so that `cutBack` may remove that.
 */
export class WarcWriter implements ArchiveWriter {
  readonly #folder: string;
  readonly #info: Record<string, string>;
  readonly #rollAt: number;
  readonly #grown = new Map<string, number>();
  readonly #note: IntentNote;
  /** The committed lengths of the files that may still grow beyond them. */
  #appending: Record<string, number> = {};
  #name = "";
  #nextName: string;
  #file: FileHandle | undefined;
  /** The file's length once the buffer is written. */
  #length = 0;
  readonly #buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  #buffered = 0;

  /** `taken` are the names of earlier files. `info` goes into each file's warcinfo record. */
  constructor(folder: string, taken: Iterable<string>, info: Record<string, string>, rollAt = ROLL_AT) {
    this.#folder = folder;
    this.#info = info;
    this.#rollAt = rollAt;
    mkdirSync(folder, { recursive: true });
    this.#note = new IntentNote(folder);
    this.#nextName = nextFileName(taken);
  }

  async append(first: Body, second: Uint8Array): Promise<WarcPosition> {
    if (!this.#file || this.#length >= this.#rollAt) await this.#roll();
    const position = { file: this.#name, offset: this.#length, length: first.length };
    await (first instanceof Uint8Array ? this.#write(first) : this.#copy(first.file));
    await this.#write(second);
    this.#grown.set(this.#name, this.#length);
    return position;
  }

  /** Starts a file ahead of its first exchange, so that its warcinfo record is stored in any case. */
  async begin(): Promise<void> {
    await this.#roll();
    this.#grown.set(this.#name, this.#length);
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

  /** Hears that the store has committed what the last `sync` returned. */
  onCommitted(lengths: ReadonlyMap<string, number>): void {
    const length = lengths.get(this.#name);
    if (length === undefined) return;
    this.#appending = { [this.#name]: length };
    this.#note.update({ appending: this.#appending });
  }

  async close(): Promise<void> {
    this.#note.close();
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
    for await (const piece of bytesOf(path)) await this.#write(piece);
    await rm(path);
  }

  async #roll(): Promise<void> {
    if (this.#file) {
      await this.flush();
      await this.#file.datasync();
      await this.#file.close();
    }
    this.#name = this.#nextName;
    this.#nextName = nextFileName([this.#name]);
    this.#appending[this.#name] = 0;
    await this.#note.updateDurably({ appending: this.#appending });
    this.#file = await open(join(this.#folder, this.#name), "ax");
    this.#length = 0;
    await this.#write(warcinfoRecord(this.#name, this.#info));
    await syncFolder(this.#folder);
  }
}
