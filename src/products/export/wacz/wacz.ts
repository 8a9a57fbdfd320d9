// WACZ 1.1.1: https://specs.webrecorder.net/wacz/1.1.1/
import { createHash } from "node:crypto";
import { posix } from "node:path";
import { gzipSync } from "node:zlib";
import { InputError } from "../../../model/errors.js";
import { VERSION } from "../../../model/package.js";
import type { WarcPosition } from "../../../model/records.js";
import { isHashRoute } from "../../../model/renderer.js";
import type { PageRecord } from "../../../model/store.js";
import { LostPages, scanUntilDamage } from "../../../warc/damage.js";
import { readBytes } from "../../../warc/reader.js";
import { sha256 } from "../../../warc/records.js";
import { checkNotPruned, type ExportJob, type ExportSummary, pace } from "../job.js";
import { inPieces, type Pieces, writePieces } from "../output.js";
import { CaptureIndex, type ListedPage } from "./cdxj.js";
import { type ZipEntry, zipped } from "./zip.js";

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
  return isPage && record.state === "fetched" && !record.soft404 && record.duplicateOf === undefined;
}

class Package {
  readonly packed = { rows: 0, captures: 0, bytes: 0 };
  readonly #job: ExportJob;
  readonly #index: CaptureIndex;
  readonly #resources: { name: string; path: string; hash: string; bytes: number }[] = [];
  readonly #progress = { done: 0, total: 0 };
  /** What is wrong with each file that could not be packed whole. */
  readonly #damage = new Map<string, string>();
  #mainPage: ListedPage | undefined;

  constructor(job: ExportJob, index: CaptureIndex) {
    this.#job = job;
    this.#index = index;
  }

  async *entries(): AsyncIterable<ZipEntry> {
    // The pages come first. Whatever they name has been committed by the time that the lengths are read.
    await this.#readVersions();
    const files = [...(await this.#job.store.archiveLengths())].filter(([, length]) => length > 0);
    if (files.length === 0) throw new InputError("The crawl has fetched nothing yet, so there is nothing to pack.");
    this.#progress.total = files.reduce((sum, [, length]) => sum + length, 0);
    for (const [number, part] of partsOf(files.sort(([a], [b]) => (a < b ? -1 : 1))).entries()) {
      const name = `data-${String(number + 1).padStart(5, "0")}.warc.gz`;
      yield this.#resource(`archive/${name}`, this.#joined(part, name));
    }

    const { captures, lines } = this.#index.finish();
    this.packed.captures = captures;
    yield this.#resource("pages/pages.jsonl", inPieces(this.#pageLines()));
    if (lines <= BLOCK_LINES) yield this.#resource("indexes/index.cdx", inPieces(this.#index.lines()));
    else {
      const summary = [`!meta 0 ${JSON.stringify({ format: "cdxj-gzip-1.0", filename: BLOCKS })}\n`];
      yield this.#resource(`indexes/${BLOCKS}`, this.#blocks(lines, summary));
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

  async #readVersions(): Promise<void> {
    for await (const batch of this.#job.store.pages({ visited: true })) {
      await pace(this.#job);
      for (const page of batch) {
        const { record, visit } = page;
        if (!visit || record.auxiliary) continue;
        const { url, fingerprint } = record;
        const listing = {
          id: fingerprint.toString(36),
          url,
          ts: new Date(visit.fetchedAt).toISOString(),
          title: visit.title,
        };
        this.#index.addVersion(url, visit, isListed(page) ? listing : undefined);
      }
    }
  }

  *#pageLines(): Iterable<string> {
    yield `${JSON.stringify({ format: "json-pages-1.0", id: "pages", title: "All Pages" })}\n`;
    const lost = new LostPages();
    for (const { url, file, listing, isCaptured } of this.#index.versions()) {
      // A hash route has no capture of its own.
      const damage = isCaptured || isHashRoute(url) ? undefined : (this.#damage.get(file) ?? this.#anyDamage);
      if (damage) lost.add(url, damage);
      if (damage || !listing) continue;
      this.#mainPage ??= JSON.parse(listing);
      this.packed.rows++;
      yield `${listing}\n`;
    }
    lost.report(this.#job.onWarning);
    if (this.#anyDamage && lost.count === 0)
      this.#job.onWarning?.(
        `Left out some records, but no page's current version: ${this.#anyDamage}. Run \`dragline repair\`.`,
      );
  }

  get #anyDamage(): string | undefined {
    return this.#damage.values().next().value;
  }

  /** The whole records of some files. A stretch is checked before it is copied, since no byte can be taken back. */
  async *#joined(files: readonly WarcFile[], name: string): AsyncIterable<Buffer> {
    const { archive, signal, onWritten } = this.#job;
    let size = 0;
    for (const [file, length] of files) {
      const before = this.#progress.done;
      for (let offset: number | undefined = 0; offset !== undefined && offset < length; ) {
        const stretch: WarcPosition = { file, offset, length: 0 };
        const damage = await scanUntilDamage(archive, { file, offset, length: length - offset }, (record) => {
          signal?.throwIfAborted();
          this.#index.add({ ...record, offset: size + stretch.length }, name);
          stretch.length += record.length;
          this.#progress.done = before + record.offset + record.length;
          onWritten?.({ ...this.#progress });
        });
        yield* readBytes(archive, stretch);
        size += stretch.length;
        if (!damage) break;
        await checkNotPruned(this.#job.store, [file]);
        this.#damage.set(file, damage.summary);
        offset = this.#index.startAfter(file, offset + stretch.length);
      }
      this.#progress.done = before + length;
    }
  }

  /** The index as gzip members. Adds a line for each to `summary`, with its first key and its place. */
  *#blocks(lines: number, summary: string[]): Iterable<Buffer> {
    let [block, offset, left] = [[] as string[], 0, lines];
    for (const line of this.#index.lines()) {
      block.push(line);
      if (--left > 0 && block.length < BLOCK_LINES) continue;
      const member = gzipSync(block.join(""));
      const position = { offset, length: member.length, digest: `sha256:${sha256(member)}` };
      summary.push(`${block[0]!.split(" ", 2).join(" ")} ${JSON.stringify(position)}\n`);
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

export async function writeWacz(job: ExportJob): Promise<Partial<ExportSummary>> {
  const { out } = job;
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
    if (typeof out === "string" && !/\.wacz$|^\/dev\//.test(out))
      job.onWarning?.(`Replay tools know the format by its ending. Rename ${out} to end in .wacz.`);
    return wacz.packed;
  } finally {
    index.close();
  }
}
