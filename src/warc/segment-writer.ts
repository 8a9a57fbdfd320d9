import { randomUUID } from "node:crypto";
import { appendFile, mkdir, rm, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import type { Body } from "../model/fetcher.js";
import type { WarcPosition } from "../model/records.js";
import { bytesOf } from "./files.js";
import { warcinfoRecord } from "./records.js";
import type { Segments } from "./segments.js";
import type { ArchiveWriter } from "./writer.js";

const IN_MEMORY = 8 << 20;
/** S3 takes at most 5 GB in one request. */
const ROLL_AT = 1e9;

/** A segment that is not uploaded yet. Its start may be in a spool file, and the rest is in memory. */
class Draft {
  readonly name: string;
  length = 0;
  readonly #spoolFolder: string;
  #file: string | undefined;
  #buffer: Uint8Array[] = [];
  #buffered = 0;

  constructor(name: string, spoolFolder: string) {
    this.name = name;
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
  }

  async body(): Promise<Body> {
    return this.#file ? { file: await this.#spill(), length: this.length } : Buffer.concat(this.#buffer);
  }

  async discard(): Promise<void> {
    if (this.#file) await rm(this.#file, { force: true });
  }

  async #spill(): Promise<string> {
    if (!this.#file) await mkdir(this.#spoolFolder, { recursive: true });
    this.#file ??= join(this.#spoolFolder, `segment-${randomUUID()}`);
    await appendFile(this.#file, Buffer.concat(this.#buffer));
    this.#buffer = [];
    this.#buffered = 0;
    return this.#file;
  }
}

/**
 * Gathers records, and uploads them as a new WARC file at each `sync`.
 *
 * Invariant: a name is only ever uploaded with one content. An upload that timed out may still arrive, even after
 * its repetition, so what is appended after a failed `sync` goes into the next segment.
 */
export class SegmentWriter implements ArchiveWriter {
  readonly #segments: Segments;
  readonly #namePrefix: string;
  readonly #info: Record<string, string>;
  readonly #spoolFolder: string;
  /** Oldest first. Only the last can be open. */
  readonly #drafts: Draft[] = [];
  readonly #uploaded = new Map<string, number>();
  #open: Draft | undefined;
  #serial = 0;

  /** No other writer may ever have had `namePrefix`. `info` goes into each segment's warcinfo record. */
  constructor(segments: Segments, namePrefix: string, info: Record<string, string>, spoolFolder: string) {
    this.#segments = segments;
    this.#namePrefix = namePrefix;
    this.#info = info;
    this.#spoolFolder = spoolFolder;
  }

  async append(first: Body, second: Uint8Array): Promise<WarcPosition> {
    const draft = this.#open && this.#open.length < ROLL_AT ? this.#open : await this.#begin();
    const position = { file: draft.name, offset: draft.length, length: first.length };
    await draft.add(first);
    await draft.add(second);
    return position;
  }

  /** If it throws, nothing is lost: the next call that succeeds reports these segments too. */
  async sync(): Promise<Map<string, number>> {
    this.#open = undefined;
    for (const draft of [...this.#drafts]) {
      await this.#segments.put(draft.name, await draft.body());
      this.#uploaded.set(draft.name, draft.length);
      await this.#drafts.shift()?.discard();
    }
    const lengths = new Map(this.#uploaded);
    this.#uploaded.clear();
    return lengths;
  }

  /** Discards what no `sync` has reported. */
  async close(): Promise<void> {
    this.#open = undefined;
    this.#uploaded.clear();
    for (const draft of this.#drafts.splice(0)) await draft.discard();
  }

  async #begin(): Promise<Draft> {
    const draft = new Draft(`${this.#namePrefix}-${++this.#serial}.warc.gz`, this.#spoolFolder);
    this.#open = draft;
    this.#drafts.push(draft);
    await draft.add(warcinfoRecord(posix.basename(draft.name), this.#info));
    return draft;
  }
}
