// What a fetched URL's file is made from.

import { scanHtml } from "../../../content/html/scan.js";
import { codingsOf, decode } from "../../../content/http/content-encoding.js";
import { parseParameters } from "../../../content/http/headers.js";
import { toUtf8 } from "../../../content/text/charset.js";
import { LIMITS } from "../../../model/limits.js";
import { documentOf, type VisitRecord, type WarcPosition } from "../../../model/records.js";
import { isHashRoute } from "../../../model/renderer.js";
import { readResponse } from "../../../warc/reader.js";
import { extensionFor, UNKNOWN_ENDING } from "./extensions.js";
import type { Content } from "./targets.js";

const MODULE_SCRIPT = /<script\s[^<>]*type\s*=\s*["']?module/i;
/** But for a tag manager's fallback, which no visitor with scripts sees. */
const FRAME = /<(?<!<noscript>\s*<)i?frame\s/i;

/** The first value of an archived header, or "". */
export async function archivedHeader(archive: string, position: WarcPosition, name: string): Promise<string> {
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
export async function contentOf(archive: string, url: string, visit: VisitRecord): Promise<Content> {
  const isRendered = await needsRendering(archive, url, visit);
  const { mediaType = "", record: payload } = isRendered ? documentOf(visit) : visit;
  const record = { file: payload!.file, offset: payload!.offset, length: payload!.length };
  return { mediaType, record, extension: await extensionOf(archive, url, mediaType, record), isRendered };
}
