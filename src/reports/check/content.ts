import type { FetchResponse } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import type { VisitRecord } from "../../model/records.js";
import { decodeText, toUtf8 } from "../../parse/charset.js";
import { type Markup, readMarkup, readStyleSheet } from "./markup.js";

/** A stored visit as the response that it was, without its Content-Encoding. */
export type Reread = (url: string, visit: VisitRecord) => Promise<Pick<FetchResponse, "headers"> & { body: Buffer }>;

export interface Content extends Markup {
  /** A page's source as the server sent it, in UTF-8. A style sheet has none. */
  html?: Buffer;
  /** Only its beginning was read. */
  cut?: boolean;
}

/** The only place where a check reads a body. Undefined for what is neither a page nor a style sheet. */
export async function contentOf(reread: Reread, url: string, visit: VisitRecord): Promise<Content | undefined> {
  const { type, mediaType, charset = "utf-8", record } = visit;
  if (!record || (type !== "html" && mediaType !== "text/css")) return undefined;
  const { body } = await reread(url, visit);
  if (type !== "html") return { references: readStyleSheet(decodeText(body, charset)), anchors: new Set() };
  const html = toUtf8(body, charset);
  return { ...readMarkup(html, mediaType !== "text/html"), html, cut: body.length >= LIMITS.parsedBytes };
}
