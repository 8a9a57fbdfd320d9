// Which URLs get a file, and which lead to another's.

import { scanHtml } from "../../../content/html/scan.js";
import { codingsOf, decode } from "../../../content/http/content-encoding.js";
import { parseParameters } from "../../../content/http/headers.js";
import { toUtf8 } from "../../../content/text/charset.js";
import { fingerprintOf } from "../../../model/hash.js";
import { LIMITS } from "../../../model/limits.js";
import { unpackLinks } from "../../../model/links.js";
import { documentOf, type VisitRecord, type WarcPosition } from "../../../model/records.js";
import { isHashRoute } from "../../../model/renderer.js";
import type { PageRecord, StoreReader } from "../../../model/store.js";
import { urlKey } from "../../../url/key.js";
import { readResponse } from "../../../warc/reader.js";
import { extensionFor, UNKNOWN_ENDING } from "../file-names.js";
import { type ExportJob, pace } from "../job.js";
import type { Content, Target, Targets } from "./targets.js";

const MODULE_SCRIPT = /<script\s[^<>]*type\s*=\s*["']?module/i;
/** But for a tag manager's fallback, which no visitor with scripts sees. */
const FRAME = /<(?<!<noscript>\s*<)i?frame\s/i;

/** The first value of an archived header, or "". */
async function archivedHeader(archive: string, position: WarcPosition, name: string): Promise<string> {
  const { headers, body } = await readResponse(archive, position);
  for await (const _ of body) break;
  return headers.get(name)?.[0] ?? "";
}

/** From disk a script can neither fetch nor be a module, and an application finds none of its routes in the address. */
async function needsRendering(archive: string, url: string, visit: VisitRecord): Promise<boolean> {
  if (!visit.rendered) return false;
  if (isHashRoute(url)) return true;
  const { headers, body } = await readResponse(archive, visit.record!);
  const sent = await (await decode(body, codingsOf(headers))).collect(LIMITS.parsedBytes);
  const html = toUtf8(sent, visit.charset ?? "utf-8");
  const markup = html.toString("latin1");
  if (MODULE_SCRIPT.test(markup)) return true;
  // Frames work from disk, and the rendered document has their content without its styles.
  if (FRAME.test(markup)) return false;
  const { loaded, screenshot = 0 } = visit.rendered;
  return loaded > screenshot || scanHtml(html, { agent: "" }).shell === "empty";
}

/** A download such as `/get?id=3` often tells its kind only in the name that it offers. */
async function extensionOf(archive: string, url: string, mediaType: string, record: WarcPosition): Promise<string> {
  const extension = extensionFor(url, mediaType);
  if (extension !== UNKNOWN_ENDING) return extension;
  const offer = parseParameters(await archivedHeader(archive, record, "content-disposition"));
  return extensionFor(url, mediaType, offer.get("filename*") ?? offer.get("filename"));
}

/** The visit has a body. */
async function contentOf(archive: string, url: string, visit: VisitRecord): Promise<Content> {
  const isRendered = await needsRendering(archive, url, visit);
  const { mediaType = "", record: payload } = isRendered ? documentOf(visit) : visit;
  const record = { file: payload!.file, offset: payload!.offset, length: payload!.length };
  return { mediaType, record, extension: await extensionOf(archive, url, mediaType, record), isRendered };
}

/** A visit's `location` has lost its fragment, so that is read from the archived header. */
async function fragmentOf(archive: string, { record, revisit }: VisitRecord): Promise<string> {
  const position = revisit ?? record;
  const location = position ? await archivedHeader(archive, position, "location") : "";
  return URL.parse(location, "http://host/")?.hash ?? "";
}

async function targetOf(archive: string, { record, visit }: PageRecord): Promise<Target | undefined> {
  const { key, url, state, duplicateOf } = record;
  if (record.auxiliary) return undefined;
  if (state === "skipped" && duplicateOf !== undefined) return { key, url, next: duplicateOf };
  if (state !== "fetched" || !visit) return undefined;
  if (visit.location) {
    return { key, url, next: fingerprintOf(urlKey(visit.location)), fragment: await fragmentOf(archive, visit) };
  }
  if (!visit.record || visit.status! >= 300) return undefined;
  return { key, url, content: await contentOf(archive, url, visit), next: duplicateOf };
}

/** In the stored format a sketch begins with the hash of the page's text, which is negative if it has none. */
function textHashOf({ sketch }: VisitRecord): number {
  return sketch ? Buffer.from(sketch).readDoubleLE() : -1;
}

function saysTheSame(copy: VisitRecord, original: VisitRecord): boolean {
  if (copy.mediaType !== original.mediaType) return false;
  if (documentOf(copy).digest === documentOf(original).digest) return true;
  return textHashOf(copy) >= 0 && textHashOf(copy) === textHashOf(original) && copy.title === original.title;
}

/** Whether the original has all the copy's text, and leads to every saved file that the copy leads to. */
async function isDispensable(store: StoreReader, targets: Targets, key: string): Promise<boolean> {
  const copy = await store.page(key);
  const original = copy?.duplicateOf === undefined ? undefined : await store.page(urlKey(copy.duplicateOf));
  const landing = targets.landingOf(fingerprintOf(key));
  if (!landing || !copy?.visit || !original?.visit || !saysTheSame(copy.visit, original.visit)) return false;
  const [own, shared] = [copy.visit, original.visit].map(({ links }) =>
    unpackLinks(links ?? new Uint8Array()).map(({ fingerprint }) => targets.landingOf(fingerprint)?.fingerprint),
  );
  const reached = new Set([undefined, landing.fingerprint, ...shared!]);
  return own!.every((fingerprint) => reached.has(fingerprint));
}

/** `onError` hears of a page whose records could not be read. */
export async function planMirror(
  job: ExportJob,
  targets: Targets,
  onError: (error: unknown, url: string, records: (WarcPosition | undefined)[]) => Promise<void>,
): Promise<void> {
  for await (const batch of job.store.pages({})) {
    await pace(job);
    for (const page of batch) {
      const { record, revisit, rendered } = page.visit ?? {};
      const target = await targetOf(job.archive, page).catch((error) =>
        onError(error, page.record.url, [record, revisit, rendered]),
      );
      if (target) targets.add(target);
    }
  }
  // A copy that gets its own file may be what sets apart another that links to it.
  for (let changed = true; changed; ) {
    changed = false;
    for (const { key } of targets.list("copies")) {
      await pace(job);
      if (await isDispensable(job.store, targets, key)) continue;
      targets.separate(key);
      changed = true;
    }
  }
}
