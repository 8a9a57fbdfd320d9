import { Holds } from "../../content/html/link-table.js";
import { decodeText, toUtf8 } from "../../content/text/charset.js";
import type { FetchResponse } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { LinkFlag } from "../../model/links.js";
import { documentOf, type VisitRecord } from "../../model/records.js";
import { isHashRoute } from "../../model/renderer.js";
import { type Markup, readMarkup, referencesIn } from "./markup.js";

/** A stored visit as the response that it was, without its Content-Encoding. */
export type Reread = (url: string, visit: VisitRecord) => Promise<Pick<FetchResponse, "headers"> & { body: Buffer }>;

export interface Content {
  /** What the server sent, and what a browser made of that. */
  sent: Markup;
  rendered?: Markup;
  /** Those of both. */
  anchors: ReadonlySet<string>;
  /** A page's source as the server sent it, in UTF-8. A style sheet has none. */
  html?: Buffer;
  /** Only its beginning was read. */
  cut?: boolean;
}

const NOTHING: Markup = { references: [], anchors: new Set() };

/** A page in UTF-8 as a visitor has it, which is rendered if the crawl did that. */
export async function shownHtml(reread: Reread, url: string, visit: VisitRecord): Promise<Buffer> {
  const shown = documentOf(visit);
  return toUtf8((await reread(url, shown)).body, shown.charset ?? "utf-8");
}

/** Undefined for what is neither a page nor a style sheet. */
export async function contentOf(reread: Reread, url: string, visit: VisitRecord): Promise<Content | undefined> {
  const { type, mediaType, charset = "utf-8", record } = visit;
  if (!record || (type !== "html" && mediaType !== "text/css")) return undefined;
  const { body } = await reread(url, visit);
  const isLong = body.length >= LIMITS.parsedBytes;
  if (type !== "html") {
    const references = referencesIn(Holds.Css, decodeText(body, charset), LinkFlag.Embed).slice(0, LIMITS.linksPerPage);
    return {
      sent: { ...NOTHING, references },
      anchors: NOTHING.anchors,
      cut: isLong || references.length >= LIMITS.linksPerPage,
    };
  }
  const html = toUtf8(body, charset);
  // A hash route's source is that of the URL without it.
  const sent = visit.rendered && isHashRoute(url) ? NOTHING : readMarkup(html, mediaType !== "text/html");
  const rendered = visit.rendered && readMarkup(await shownHtml(reread, url, visit), false);
  const anchors = rendered ? new Set([...sent.anchors, ...rendered.anchors]) : sent.anchors;
  return { sent, rendered, anchors, html, cut: isLong || sent.cut || rendered?.cut };
}
