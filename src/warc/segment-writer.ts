import { randomUUID } from "node:crypto";
import { appendFile, mkdir, rm, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import type { Body } from "../model/fetcher.js";
import type { WarcPosition } from "../model/records.js";
import { bytesOf } from "./files.js";
import { FILE_BYTES } from "./joining.js";
import { newFileName, pieceName } from "./layout.js";
import { warcinfoRecord } from "./records.js";
import type { Content, Segments } from "./segments.js";
import type { ArchiveWriter } from "./writer.js";

const IN_MEMORY = 8 << 20;
/** A file takes no more once it is this old, which bounds the number of its pieces. */
const FILE_MS = 600_000;

interface OpenFile {
  readonly name: string;
  readonly startedAt: number;
  /** With what is not uploaded yet. */
  length: number;
}

/** A piece that is not uploaded yet. Its start may be in a spool file, and the rest is in memory. */
class Draft {
  readonly file: OpenFile;
  readonly offset: number;
  length = 0;
  readonly #spoolFolder: string;
  #spilled: string | undefined;
  #buffer: Uint8Array[] = [];
  #buffered = 0;

  constructor(file: OpenFile, spoolFolder: string) {
    this.file = file;
    this.offset = file.length;
    this.#spoolFolder = spoolFolder;
  }

  async add(member: Body): Promise<void> {
    if (member instanceof Uint8Array) {
      this.#buffer.push(member);
      this.#buffered += member.length;
      if (this.#buffered >= IN_MEMORY) await this.#spill();
    } else {
      await writeFile(await this.#spill(), bytesOf(member.file), { flag: "a" });
      await rm(member.file);
    }
    this.length += member.length;
    this.file.length += member.length;
  }

  async content(): Promise<Content> {
    return this.#spilled ? bytesOf(await this.#spill()) : Buffer.concat(this.#buffer);
  }

  async discard(): Promise<void> {
    if (this.#spilled) await rm(this.#spilled, { force: true });
  }

  async #spill(): Promise<string> {
    if (!this.#spilled) await mkdir(this.#spoolFolder, { recursive: true });
    this.#spilled ??= join(this.#spoolFolder, `segment-${randomUUID()}`);
    await appendFile(this.#spilled, Buffer.concat(this.#buffer));
    this.#buffer = [];
    this.#buffered = 0;
    return this.#spilled;
  }
}

/**
 * The WARC files of one worker. One is open at a time, and stays so while the worker's shards change and its writers
 * come and go.
 */
export class FileSeries {
  /** The files that take no more, with their lengths. Whoever has joined one deletes its entry. */
  readonly closed = new Map<string, number>();
  readonly #folder: string;
  #open: OpenFile | undefined;

  /** `folder` ends in a slash. */
  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The file that the next piece belongs to. */
  current(): OpenFile {
    const now = Date.now();
    if (this.#open && (this.#open.length >= FILE_BYTES || now - this.#open.startedAt >= FILE_MS)) this.close();
    if (this.#open) return this.#open;
    this.#open = { name: newFileName(this.#folder), length: 0, startedAt: now };
    return this.#open;
  }

  close(): void {
    if (this.#open) this.closed.set(this.#open.name, this.#open.length);
    this.#open = undefined;
  }
}

/**
 * Appends records to a worker's files. No object of S3 can grow, so each `sync` uploads what is new as a piece.
 *
 * Invariant: a name is only ever uploaded with one content. An upload that timed out may still arrive, even after
 * its repetition, so what is appended after a failed `sync` goes into the next piece.
 */
export class SegmentWriter implements ArchiveWriter {
  readonly #segments: Segments;
  readonly #files: FileSeries;
  readonly #info: Record<string, string>;
  readonly #spoolFolder: string;
  /** Oldest first. Only the last can be open. */
  readonly #drafts: Draft[] = [];
  readonly #uploaded = new Map<string, number>();
  #open: Draft | undefined;
  /** The file that has this writer's warcinfo record. */
  #described: OpenFile | undefined;

  /** `info` goes into a warcinfo record, ahead of this writer's records in each file. */
  constructor(segments: Segments, files: FileSeries, info: Record<string, string>, spoolFolder: string) {
    this.#segments = segments;
    this.#files = files;
    this.#info = info;
    this.#spoolFolder = spoolFolder;
  }

  async append(first: Body, second: Uint8Array): Promise<WarcPosition> {
    const draft = this.#open ?? (await this.#begin());
    const position = { file: draft.file.name, offset: draft.file.length, length: first.length };
    await draft.add(first);
    await draft.add(second);
    return position;
  }

  /** If it throws, nothing is lost: the next call that succeeds reports these pieces too. */
  async sync(): Promise<Map<string, number>> {
    this.#open = undefined;
    for (const draft of [...this.#drafts]) {
      const { file, offset, length } = draft;
      await this.#segments.put(pieceName({ file: file.name, offset, length }), await draft.content());
      this.#uploaded.set(file.name, offset + length);
      await this.#drafts.shift()?.discard();
    }
    const lengths = new Map(this.#uploaded);
    this.#uploaded.clear();
    return lengths;
  }

  /** Discards what has not been uploaded. Its file ends before that. */
  async close(): Promise<void> {
    this.#open = undefined;
    this.#uploaded.clear();
    for (const draft of this.#drafts.splice(0).reverse()) {
      this.#files.close();
      this.#files.closed.set(draft.file.name, draft.offset);
      await draft.discard();
    }
  }

  async #begin(): Promise<Draft> {
    const file = this.#files.current();
    const draft = new Draft(file, this.#spoolFolder);
    this.#open = draft;
    this.#drafts.push(draft);
    if (file !== this.#described) await draft.add(warcinfoRecord(posix.basename(file.name), this.#info));
    this.#described = file;
    return draft;
  }
}
