import { resolve } from "node:path";
import { isScriptType } from "../../../content/html/modules.js";
import { SYNTAXES } from "../../../content/html/rewrite.js";
import { codingsOf, decode } from "../../../content/http/content-encoding.js";
import { mediaTypeOf } from "../../../content/http/media-type.js";
import { LIMITS } from "../../../model/limits.js";
import type { Root, WarcPosition } from "../../../model/records.js";
import { formatCount, formatSize } from "../../../model/units.js";
import { Scratch } from "../../../store/sqlite/scratch.js";
import { urlKey } from "../../../url/key.js";
import { damageBehind, LostPages } from "../../../warc/damage.js";
import { readResponse } from "../../../warc/reader.js";
import { xmlText } from "../escaping.js";
import { checkNotPruned, type ExportJob, type ExportSummary, pace } from "../job.js";
import { keepLeftovers } from "../leftovers.js";
import { ManifestFolder } from "../manifest-folder.js";
import { inPieces } from "../output.js";
import { planMirror } from "./plan.js";
import { isPlainAscii, pathBetween, rewritten, rewrittenScript } from "./rewrite.js";
import { type SavedFile, Targets } from "./targets.js";

const START_PAGE = "index.html";
/** A body that needs no rewriting is streamed from this size on. */
const HELD_BYTES = 1 << 20;
const NAMES_AT_A_TIME = 500;

/** Goes on to the seed's page, or lists the pages of several seeds. */
function* startPage(roots: readonly Root[], targets: Targets): Iterable<string> {
  const seeds = new Map<string, string>();
  for (const { url } of roots) {
    const name = targets.find(urlKey(url))?.name;
    if (name) seeds.set(xmlText(pathBetween(START_PAGE, name)), url);
  }
  // A seed that is a sitemap or a feed may have no file.
  const [first] = seeds.size === 0 ? targets.list("files") : [];
  if (first) seeds.set(xmlText(pathBetween(START_PAGE, first.name)), first.url);
  yield '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>Mirror</title>\n';
  if (seeds.size === 1) yield `<meta http-equiv="refresh" content="0; url=${[...seeds.keys()][0]}">\n`;
  yield "<h1>Mirror</h1>\n<ul>\n";
  for (const [href, url] of seeds) yield `<li><a href="${href}">${xmlText(url)}</a></li>\n`;
  yield '</ul>\n<p><a href="manifest.json">manifest.json</a> names the file of each URL.</p>\n';
}

class Mirror {
  readonly #job: ExportJob;
  readonly #folder: ManifestFolder;
  readonly #scratch: Scratch;
  readonly #targets: Targets;
  readonly #lost: LostPages;

  constructor(job: ExportJob, folder: ManifestFolder, scratch: Scratch, lost: LostPages) {
    this.#job = job;
    this.#folder = folder;
    this.#scratch = scratch;
    this.#targets = new Targets(scratch);
    this.#lost = lost;
    // A lost WARC file may have held very many pages, so they are listed on disk.
    scratch.exec("CREATE TABLE lost (url TEXT PRIMARY KEY)");
  }

  async write(): Promise<void> {
    const [job, targets, folder] = [this.#job, this.#targets, this.#folder];
    await planMirror(job, targets, this.#noteLoss.bind(this));
    let total = 0;
    for (const { key, url, extension } of targets.list("files")) {
      if (total++ % NAMES_AT_A_TIME === 0) await pace(job);
      targets.name(key, folder.nameFor(url, extension));
    }
    if (total === 0) job.onWarning?.("The crawl has no page to save. `dragline pages` shows what it got.");
    await this.#keepLeftovers();
    const lostBefore = this.#lost.count;
    await this.#saveFiles(total, job);
    if (this.#lost.count > lostBefore) {
      // References were written before it was known which of their targets get no file.
      await this.#keepLeftovers();
      await folder.again(() => this.#saveFiles(total, {}));
    }
    for (const { key, url } of targets.list("aliases")) {
      const landing = targets.find(key);
      if (landing) folder.manifest.alias([url, landing.name]);
    }
    await folder.stream(START_PAGE, inPieces(startPage(await job.store.roots(), targets)));
  }

  async #keepLeftovers(): Promise<void> {
    const query = this.#scratch.sql("SELECT 1 FROM lost WHERE url = ?");
    const job: ExportJob = { ...this.#job, isUnread: ({ record }) => query.get(record.url) !== undefined };
    for await (const [url, name] of keepLeftovers(job, this.#folder)) this.#targets.keep(urlKey(url), url, name);
  }

  async #saveFiles(total: number, { onWarning, onWritten }: Partial<ExportJob>): Promise<void> {
    let done = 0;
    // Pages come last, since they must know what their scripts and style sheets hold.
    for (const pages of [false, true]) {
      for (const file of this.#targets.list("files")) {
        if (file.name.endsWith("html") !== pages) continue;
        this.#job.signal?.throwIfAborted();
        await this.#save(file, onWarning).catch(async (error) => {
          await this.#noteLoss(error, file.url, [file.record]);
          this.#folder.manifest.withdraw([file.url, file.name]);
          this.#targets.remove(file.key);
        });
        onWritten?.({ done: ++done, total });
      }
    }
  }

  async #save(file: SavedFile, warn: ExportJob["onWarning"]): Promise<void> {
    const [{ archive, signal }, targets, folder] = [this.#job, this.#targets, this.#folder];
    const { headers, body } = await readResponse(archive, file.record);
    const source = await decode(body, codingsOf(headers));
    const hasReferences = SYNTAXES.has(file.mediaType);
    const isScript = isScriptType(file.mediaType);
    const limit = hasReferences || isScript ? LIMITS.parsedBytes : HELD_BYTES;
    const start: Buffer[] = [];
    let length = 0;
    for (let chunk = await source.read(); chunk; chunk = length > limit ? undefined : await source.read()) {
      start.push(chunk);
      length += chunk.length;
    }
    const isWhole = length <= limit;
    const isAscii = isWhole && start.every(isPlainAscii);
    if (/\.(css|m?js)$/.test(file.name) && !isAscii) targets.noteBorrowsCharset(file.key);
    if (isWhole) {
      const bytes = Buffer.concat(start);
      if (isScript) return folder.write(file.name, rewrittenScript(bytes, file, targets));
      const declared = mediaTypeOf(headers.get("content-type") ?? [], bytes, true).charset;
      const onCut = (): void =>
        warn?.(`${file.url} has more than ${formatCount(LIMITS.linksPerPage)} links. The rest are left as they are.`);
      return folder.write(file.name, hasReferences ? rewritten(bytes, declared, file, targets, onCut) : bytes);
    }
    if (hasReferences) warn?.(`${file.url} is larger than ${formatSize(limit)}, so its links are left as they are.`);
    async function* chunks(): AsyncIterable<Buffer> {
      yield* start.splice(0);
      for await (const chunk of source) {
        signal?.throwIfAborted();
        yield chunk;
      }
    }
    await folder.writeLarge(file.name, chunks());
  }

  /** Notes a page whose reading has thrown. Throws again unless one of its records is to blame. */
  async #noteLoss(error: unknown, url: string, records: (WarcPosition | undefined)[]): Promise<void> {
    for (const record of records) {
      const damage = record && (await damageBehind(error, this.#job.archive, record));
      if (!damage) continue;
      await checkNotPruned(this.#job.store, [record.file]);
      this.#scratch.run("REPLACE INTO lost VALUES (?)", url);
      return this.#lost.add(url, damage);
    }
    throw error;
  }
}

/** Refuses a folder that a mirror cannot be written to, so that nobody learns that only after a crawl. */
export function checkMirrorFolder(out: string): Promise<void> {
  return ManifestFolder.check(out, [START_PAGE]);
}

export async function writeMirror(job: ExportJob, out: string): Promise<Partial<ExportSummary>> {
  const [scratch, lost] = [new Scratch(), new LostPages()];
  try {
    const write = (folder: ManifestFolder): Promise<void> => new Mirror(job, folder, scratch, lost).write();
    const changes = await ManifestFolder.fill(out, [START_PAGE], write, job.onWarning);
    lost.report(job.onWarning);
    return { ...changes, start: resolve(out, START_PAGE) };
  } finally {
    scratch.close();
  }
}
