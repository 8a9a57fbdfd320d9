// Reads one response to the row that an export would give, without a crawl's index.

import { oneLine } from "../../content/extract/characters.js";
import { guessLanguage } from "../../content/extract/language.js";
import { extractPage } from "../../content/extract/page.js";
import { Directive } from "../../content/robots/directives.js";
import { type Robots, usageFor } from "../../content/robots/robots.js";
import { mergeUsage, parseUsage } from "../../content/robots/usage.js";
import { decodeText, toUtf8 } from "../../content/text/charset.js";
import type { Content, DocumentType } from "../../model/document.js";
import { errorMessage } from "../../model/errors.js";
import { type Accepted, checkOptions } from "../../model/options.js";
import type { VisitRecord } from "../../model/records.js";
import { type Document, identified } from "../../products/export/document.js";
import { targetOf } from "../../url/key.js";
import { CONTENT_OPTIONS } from "../scrape/options.js";

export interface ContentOptions extends Accepted<typeof CONTENT_OPTIONS> {}

/** One page's row. A body that is not read as a document has no `type` and no text, and says so in `error`. */
export interface PageDocument
  extends Omit<Document, "type" | "rank" | "relevance" | "similarTo" | "fields" | "chunk" | "headings"> {
  type?: DocumentType;
  /** With the option `html`: the same content as `markdown`, as a fragment of HTML without scripts, styles or forms. */
  html?: string;
}

interface Received extends Pick<VisitRecord, "fetchedAt" | "type" | "mediaType" | "charset" | "title" | "directives"> {
  url: string;
  headers: Record<string, string>;
  robots?: Robots;
  /** The page as it was rendered, if it was. */
  rendition?: Uint8Array;
  body(): Promise<Buffer>;
}

type Reading = Content & { html?: string; error?: string };

const NOTHING: Content = { title: "", text: "", markdown: "", headings: [], metadata: {}, references: [] };

async function read(page: Received, { wholePage, html }: ContentOptions): Promise<Reading> {
  const { url, type, mediaType = "of no known type", charset = "utf-8", rendition } = page;
  if (!type) return { ...NOTHING, error: `it is ${mediaType}, which is not read as a document` };
  if (type === "html") {
    const source = rendition ? toUtf8(rendition, "utf-8") : toUtf8(await page.body(), charset);
    return extractPage(source, { url, wholePage, html, references: false, blocks: false });
  }
  const [bytes, { sharedReader }] = [await page.body(), await import("../../content/documents/isolated.js")];
  const text = type === "text" ? decodeText(bytes, charset) : undefined;
  const content = await sharedReader
    .read({ bytes, url, type, mediaType, text }, "content")
    .catch((error): Reading => ({ ...NOTHING, error: errorMessage(error) }));
  if (!html) return content;
  const { default: MarkdownIt } = await import("markdown-it");
  return { ...content, html: new MarkdownIt().render(content.markdown).trimEnd() };
}

export async function documentOf(page: Received, options: ContentOptions): Promise<PageDocument> {
  const { url, type, headers, robots, directives } = page;
  const content = await read(page, checkOptions("document", CONTENT_OPTIONS, options));
  const { text, markdown, metadata, error, note, html } = content;
  const stated = mergeUsage(...["content-signal", "content-usage"].map((name) => parseUsage(headers[name] ?? "")));
  const usage = mergeUsage(robots && usageFor(robots, targetOf(url)), stated);
  const document = identified({
    url,
    title: oneLine(content.title || page.title),
    type,
    kind: content.kind ?? "other",
    language: content.language ?? guessLanguage(text),
    fetchedAt: new Date(page.fetchedAt).toISOString(),
    usage: Object.keys(usage).length > 0 ? usage : undefined,
    noSnippet: directives & Directive.NoSnippet ? (true as const) : undefined,
    noindex: directives & Directive.NoIndex ? (true as const) : undefined,
    error,
    note,
    metadata,
    text,
    markdown,
  });
  return html === undefined ? document : { ...document, html };
}
