// Which URLs get a file, and which lead to another's.

import { scanHtml } from "../../../content/html/scan.js";
import { codingsOf, decode } from "../../../content/http/content-encoding.js";
import { parseParameters } from "../../../content/http/header-syntax.js";
import { toUtf8 } from "../../../content/text/charset.js";
import { fingerprintOf } from "../../../model/hash.js";
import { LIMITS } from "../../../model/limits.js";
import { unpackLinks } from "../../../model/links.js";
import { documentOf, type VisitRecord, type WarcPosition } from "../../../model/records.js";
import { isHashRoute } from "../../../model/renderer.js";
import type { PageRecord, StoreReader } from "../../../model/store.js";
import { pathOf, urlKey, withoutRoute } from "../../../url/key.js";
import { readResponse } from "../../../warc/reader.js";
import { type ExportJob, pace } from "../job.js";
import type { Content, Losses, Target, Targets } from "./targets.js";

// What a fetched URL's file is made from.

/** From disk, a browser goes by the ending alone. The first of each row is for a URL that has none of them. */
const ROWS: Record<string, string> = {
  html: "text/html",
  xhtml: "application/xhtml+xml",
  css: "text/css",
  "js mjs": "text/javascript application/javascript application/x-javascript application/ecmascript",
  "json map webmanifest": "application/json application/ld+json application/manifest+json",
  "xml xsl xslt xsd rss atom rdf": "text/xml application/xml application/rss+xml application/atom+xml",
  svg: "image/svg+xml",
  png: "image/png",
  "jpg jpeg": "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
  avif: "image/avif",
  bmp: "image/bmp",
  "ico cur": "image/x-icon image/vnd.microsoft.icon",
  woff2: "font/woff2 application/font-woff2",
  woff: "font/woff application/font-woff",
  ttf: "font/ttf",
  otf: "font/otf",
  mp3: "audio/mpeg",
  "ogg oga opus": "audio/ogg application/ogg",
  wav: "audio/wav audio/wave audio/x-wav",
  flac: "audio/flac",
  m4a: "audio/mp4",
  "mp4 m4v m4a mov": "video/mp4",
  webm: "video/webm audio/webm",
  "ogv ogg": "video/ogg",
  vtt: "text/vtt",
  csv: "text/csv",
  pdf: "application/pdf application/x-pdf",
  "ps eps": "application/postscript",
  wasm: "application/wasm",
};

const EXTENSIONS = new Map(
  Object.entries(ROWS).flatMap(([endings, types]) =>
    types.split(" ").map((type) => [type, endings.split(" ")] as const),
  ),
);

/** Endings that name the program behind a URL, or that would make a browser or a desktop act on what was plain data. */
const MISLEADING = /^(php\d?|aspx?|ashx|jsp|cgi|do|[sxm]?html?|xht|svgz?|xml|xslt?|hta|lnk|url|scf|desktop)$/;
const ARCHIVE_TYPE = /^application\/(?:x-)?(zip|gz)(?:ip)?$/;

/** The ending of a file of which nothing is known. */
const UNKNOWN_ENDING = ".bin";

/** The ending of a URL's file, with its dot. `offered` is the name that its server gave it. */
function extensionFor(url: string, mediaType: string, offered = ""): string {
  const endings = [offered, pathOf(withoutRoute(url))].map(
    (name) => /[^/]\.([a-z\d]{1,12})$/i.exec(name)?.[1]?.toLowerCase() ?? "",
  );
  const fitting = EXTENSIONS.get(mediaType);
  const own = endings.find((each) => fitting?.includes(each) ?? (/[a-z]/.test(each) && !MISLEADING.test(each)));
  const ending = own ?? fitting?.[0] ?? ARCHIVE_TYPE.exec(mediaType)?.[1] ?? (mediaType.startsWith("text/") && "txt");
  return ending ? `.${ending}` : UNKNOWN_ENDING;
}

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
  return visit.rendered.loaded > 0 || scanHtml(html, { agent: "" }).shell === "empty";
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
  if (state === "skipped" && duplicateOf !== undefined) return { key, url, leadsTo: duplicateOf };
  if (state !== "fetched" || !visit) return undefined;
  if (visit.location) {
    return { key, url, leadsTo: fingerprintOf(urlKey(visit.location)), fragment: await fragmentOf(archive, visit) };
  }
  if (!visit.record || visit.status! >= 300) return undefined;
  return { key, url, content: await contentOf(archive, url, visit), leadsTo: duplicateOf };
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

export async function planMirror(job: ExportJob, targets: Targets, losses: Losses): Promise<void> {
  for await (const batch of job.store.pages({})) {
    await pace(job);
    for (const page of batch) {
      const { record, revisit, rendered } = page.visit ?? {};
      const target = await targetOf(job.archive, page).catch((error) =>
        losses.note(error, page.record.url, [record, revisit, rendered]),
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
