import { resolve } from "node:path";
import { SYNTAXES } from "../../../content/html/rewrite.js";
import { codingsOf, decode } from "../../../content/http/content-encoding.js";
import { mediaTypeOf } from "../../../content/http/media-type.js";
import { LIMITS } from "../../../model/limits.js";
import type { Root } from "../../../model/records.js";
import { formatCount, formatSize } from "../../../model/units.js";
import { urlKey } from "../../../url/key.js";
import { readResponse } from "../../../warc/reader.js";
import { xmlText } from "../escaping.js";
import { type ExportJob, type ExportSummary, pace } from "../job.js";
import { keepLeftovers } from "../leftovers.js";
import { ManifestFolder } from "../manifest-folder.js";
import { inPieces } from "../output.js";
import { planMirror } from "./plan.js";
import { isPlainAscii, pathBetween, rewritten } from "./rewrite.js";
import { Losses, type SavedFile, Targets } from "./targets.js";

const START_PAGE = "index.html";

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

/** A body that needs no rewriting is streamed from this size on. */
const HELD_BYTES = 1 << 20;
const NAMES_AT_A_TIME = 500;

/** Gives every file its name, and returns their number. */
async function nameFiles(job: ExportJob, targets: Targets, folder: ManifestFolder): Promise<number> {
  let count = 0;
  for (const { key, url, extension } of targets.list("files")) {
    if (count++ % NAMES_AT_A_TIME === 0) await pace(job);
    targets.name(key, folder.nameFor(url, extension));
  }
  return count;
}

async function saveFile(job: ExportJob, file: SavedFile, targets: Targets, folder: ManifestFolder): Promise<void> {
  const { headers, body } = await readResponse(job.archive, file.record);
  const source = await decode(body, codingsOf(headers));
  const hasReferences = SYNTAXES.has(file.mediaType);
  const limit = hasReferences ? LIMITS.parsedBytes : HELD_BYTES;
  const start: Buffer[] = [];
  let length = 0;
  for (let chunk = await source.read(); chunk; chunk = length > limit ? undefined : await source.read()) {
    start.push(chunk);
    length += chunk.length;
  }
  const isWhole = length <= limit;
  if (/\.(css|m?js)$/.test(file.name) && !(isWhole && start.every(isPlainAscii))) targets.noteBorrowsCharset(file.key);
  if (isWhole) {
    const bytes = Buffer.concat(start);
    const declared = mediaTypeOf(headers.get("content-type") ?? [], bytes, true).charset;
    const onCut = (): void =>
      job.onWarning?.(
        `${file.url} has more than ${formatCount(LIMITS.linksPerPage)} links. The rest are left as they are.`,
      );
    return folder.write(file.name, hasReferences ? rewritten(bytes, declared, file, targets, onCut) : bytes);
  }
  if (hasReferences)
    job.onWarning?.(`${file.url} is larger than ${formatSize(limit)}, so its links are left as they are.`);
  async function* chunks(): AsyncIterable<Buffer> {
    yield* start.splice(0);
    for await (const chunk of source) {
      job.signal?.throwIfAborted();
      yield chunk;
    }
  }
  await folder.writeLarge(file.name, chunks());
}

/** Refuses a folder that a mirror cannot be written to, so that nobody learns that only after a crawl. */
export function checkMirrorFolder(out: string): Promise<void> {
  return ManifestFolder.check(out, [START_PAGE]);
}

async function saveFiles(
  job: ExportJob,
  targets: Targets,
  folder: ManifestFolder,
  losses: Losses,
  total: number,
): Promise<void> {
  let done = 0;
  // Pages come last, since they must know what their scripts and style sheets hold.
  for (const pages of [false, true]) {
    for (const file of targets.list("files")) {
      if (file.name.endsWith("html") !== pages) continue;
      job.signal?.throwIfAborted();
      await saveFile(job, file, targets, folder).catch(async (error) => {
        await losses.note(error, file.url, [file.record]);
        folder.withdraw([file.url, file.name]);
        targets.remove(file.key);
      });
      job.onWritten?.({ done: ++done, total });
    }
  }
}

async function fill(job: ExportJob, targets: Targets, folder: ManifestFolder, losses: Losses): Promise<void> {
  const keepFiles = async (): Promise<void> => {
    const leftovers = keepLeftovers({ ...job, isUnread: ({ record }) => losses.has(record.url) }, folder);
    for await (const [url, name] of leftovers) targets.keep(urlKey(url), url, name);
  };
  await planMirror(job, targets, losses);
  const total = await nameFiles(job, targets, folder);
  if (total === 0) job.onWarning?.("The crawl has no page to save. `dragline pages` shows what it got.");
  await keepFiles();
  const lostBefore = losses.count;
  await saveFiles(job, targets, folder, losses, total);
  if (losses.count > lostBefore) {
    // References were written before it was known which of their targets get no file.
    await keepFiles();
    const silent = { ...job, onWarning: undefined, onWritten: undefined };
    await folder.again(() => saveFiles(silent, targets, folder, losses, total));
  }
  for (const { key, url } of targets.list("aliases")) {
    const landing = targets.find(key);
    if (landing) folder.alias(url, landing.name);
  }
  await folder.stream(START_PAGE, inPieces(startPage(await job.store.roots(), targets)));
}

export async function writeMirror(job: ExportJob, out: string): Promise<Partial<ExportSummary>> {
  const [targets, losses] = [new Targets(), new Losses(job)];
  try {
    const changes = await ManifestFolder.fill(out, [START_PAGE], (folder) => fill(job, targets, folder, losses));
    losses.report(job.onWarning);
    return { ...changes, start: resolve(out, START_PAGE) };
  } finally {
    targets.close();
    losses.close();
  }
}
