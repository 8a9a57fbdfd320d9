// WACZ 1.1.1: https://specs.webrecorder.net/wacz/1.1.1/
import { createHash } from "node:crypto";
import { posix } from "node:path";
import { gzipSync } from "node:zlib";
import { readBytes } from "../../archive/reader.js";
import { sha256 } from "../../archive/records.js";
import { scanning } from "../../archive/scan.js";
import { InputError } from "../../model/errors.js";
import type { PageRecord } from "../../model/store.js";
import { VERSION } from "../../model/version.js";
import { type ExportJob, pace } from "../job.js";
import { type Destination, inPieces, type Pieces, writePieces } from "../output.js";
import { CaptureIndex } from "./cdxj.js";
import { type ZipEntry, zipped } from "./zip.js";

export interface Packed {
  pages: number;
  /** The responses in its index. */
  captures: number;
  bytes: number;
}

type WarcFile = [name: string, length: number];

/** WARC files are joined up to this size, since a cluster writes very many small ones. */
const PART_BYTES = 2 ** 30;
/** A longer index is compressed in blocks of this many lines, of which a replay tool fetches only those it needs. */
const BLOCK_LINES = 3000;
const BLOCKS = "index.cdx.gz";

function partsOf(files: readonly WarcFile[]): WarcFile[][] {
  const parts: WarcFile[][] = [];
  let room = 0;
  for (const file of files) {
    if (file[1] > room) {
      parts.push([]);
      room = PART_BYTES;
    }
    parts.at(-1)!.push(file);
    room -= file[1];
  }
  return parts;
}

function isListed({ record, visit }: PageRecord): boolean {
  const isPage = visit?.status === 200 && (visit.type === "html" || visit.type === "pdf");
  return isPage && !record.auxiliary && !record.soft404 && record.duplicateOf === undefined;
}

class Package {
  readonly packed: Packed = { pages: 0, captures: 0, bytes: 0 };
  readonly #job: ExportJob;
  readonly #index: CaptureIndex;
  readonly #resources: { name: string; path: string; hash: string; bytes: number }[] = [];
  readonly #progress = { done: 0, total: 0 };
  #mainPage: { url: string; ts: string; title: string | undefined } | undefined;

  constructor(job: ExportJob, index: CaptureIndex) {
    this.#job = job;
    this.#index = index;
  }

  async *entries(): AsyncIterable<ZipEntry> {
    // The pages come first. Whatever they name has been committed by the time that the lengths are read.
    yield this.#resource("pages/pages.jsonl", inPieces(this.#pageLines()));
    const files = [...(await this.#job.store.archiveLengths())].filter(([, length]) => length > 0);
    if (files.length === 0) throw new InputError("The crawl has fetched nothing yet, so there is nothing to pack.");
    this.#progress.total = files.reduce((sum, [, length]) => sum + length, 0);
    for (const [number, part] of partsOf(files.sort(([a], [b]) => (a < b ? -1 : 1))).entries()) {
      const name = `data-${String(number + 1).padStart(5, "0")}.warc.gz`;
      yield this.#resource(`archive/${name}`, this.#joined(part, name));
    }

    this.packed.captures = this.#index.finish();
    if (this.packed.captures <= BLOCK_LINES) yield this.#resource("indexes/index.cdx", inPieces(this.#index.lines()));
    else {
      const summary = [`!meta 0 ${JSON.stringify({ format: "cdxj-gzip-1.0", filename: BLOCKS })}\n`];
      yield this.#resource(`indexes/${BLOCKS}`, this.#blocks(summary));
      yield this.#resource("indexes/index.idx", inPieces(summary));
    }

    const description = this.#description();
    yield this.#resource("datapackage.json", [description]);
    const digest = { path: "datapackage.json", hash: `sha256:${sha256(description)}` };
    yield this.#resource("datapackage-digest.json", [`${JSON.stringify(digest, null, 2)}\n`]);
  }

  /** An entry that is added to the resources once it has been read. */
  #resource(path: string, pieces: Pieces): ZipEntry {
    const resources = this.#resources;
    async function* content(): AsyncIterable<Buffer> {
      const hash = createHash("sha256");
      let bytes = 0;
      for await (const piece of pieces) {
        const chunk = typeof piece === "string" ? Buffer.from(piece) : piece;
        hash.update(chunk);
        bytes += chunk.length;
        yield chunk;
      }
      resources.push({ name: posix.basename(path), path, hash: `sha256:${hash.digest("hex")}`, bytes });
    }
    return { path, content: content() };
  }

  async *#pageLines(): AsyncIterable<string> {
    yield `${JSON.stringify({ format: "json-pages-1.0", id: "pages", title: "All Pages" })}\n`;
    for await (const batch of this.#job.store.pages({ state: "fetched" })) {
      await pace(this.#job);
      for (const { record, visit } of batch.filter(isListed)) {
        const page = { url: record.url, ts: new Date(visit!.fetchedAt).toISOString(), title: visit!.title };
        this.#mainPage ??= page;
        this.packed.pages++;
        yield `${JSON.stringify({ id: record.fingerprint.toString(36), ...page })}\n`;
      }
    }
  }

  async *#joined(files: readonly WarcFile[], name: string): AsyncIterable<Buffer> {
    let start = 0;
    for (const [file, length] of files) {
      const bytes = readBytes(this.#job.archive, { file, offset: 0, length });
      const chunks = scanning(file, bytes, (record) =>
        this.#index.add({ ...record, offset: start + record.offset }, name),
      );
      for await (const chunk of chunks) {
        this.#progress.done += chunk.length;
        this.#job.onWritten?.({ ...this.#progress });
        yield chunk;
      }
      start += length;
    }
  }

  /** The index as gzip members. Adds a line for each to `summary`, with its first key and its place. */
  *#blocks(summary: string[]): Iterable<Buffer> {
    let [block, offset, left] = [[] as string[], 0, this.packed.captures];
    for (const line of this.#index.lines()) {
      block.push(line);
      if (--left > 0 && block.length < BLOCK_LINES) continue;
      const member = gzipSync(block.join(""));
      const place = { offset, length: member.length, digest: `sha256:${sha256(member)}` };
      summary.push(`${block[0]!.split(" ", 2).join(" ")} ${JSON.stringify(place)}\n`);
      [block, offset] = [[], offset + member.length];
      yield member;
    }
  }

  #description(): string {
    const main = this.#mainPage;
    const description = {
      profile: "data-package",
      wacz_version: "1.1.1",
      title: main?.title || main?.url,
      created: new Date().toISOString(),
      software: `dragline ${VERSION}`,
      mainPageUrl: main?.url,
      mainPageDate: main?.ts,
      resources: this.#resources,
    };
    return `${JSON.stringify(description, null, 2)}\n`;
  }
}

export async function writeWacz(job: ExportJob, out: Destination): Promise<Packed> {
  const index = new CaptureIndex();
  const wacz = new Package(job, index);
  async function* bytes(): AsyncIterable<Buffer> {
    for await (const chunk of zipped(wacz.entries())) {
      job.signal?.throwIfAborted();
      wacz.packed.bytes += chunk.length;
      yield chunk;
    }
  }
  try {
    await writePieces(out, bytes());
    return wacz.packed;
  } finally {
    index.close();
  }
}
