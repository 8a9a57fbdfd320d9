import { extractPage } from "../content/extract/page.js";
import { detectCharset, toUtf8 } from "../content/text/charset.js";
import type { DataRecord, Metadata, PageKind } from "../model/document.js";
import { InputError } from "../model/errors.js";

export interface ExtractOptions {
  /** The page's address. Without it, and without a `base` in the page, relative links are written as their text. */
  url?: string;
  /** Also find its `records`. */
  records?: boolean;
}

/** What a page says, without its menus and other boilerplate. */
export interface Extraction {
  title: string;
  /** The main content, a block to a line. */
  text: string;
  /** The same as GitHub Flavored Markdown, with absolute links. */
  markdown: string;
  /** What sort of page it is, as its markup and text suggest. */
  kind: PageKind;
  metadata: Metadata;
  /** A BCP 47 tag, as the page declares it or as its text suggests. */
  language?: string;
  /** If asked for: the items of a list, or the product, article, event, job or recipe that the page is about. */
  records?: DataRecord[];
  /** Set if the page was too large to be read whole. */
  note?: string;
}

export async function extractHtml(html: string | Uint8Array, { url, records }: ExtractOptions): Promise<Extraction> {
  if (typeof html !== "string" && !(html instanceof Uint8Array))
    throw new InputError("extract needs a page's HTML. Give it a string, a Buffer or a Uint8Array.");
  if (url !== undefined && !URL.canParse(url))
    throw new InputError(`"${url}" is not an absolute URL. Give the page's address, such as https://example.com/page.`);
  const source = typeof html === "string" ? html : toUtf8(html, detectCharset(html, { syntax: "html" }));
  const page = extractPage(source, { url: url ?? "", references: false, blocks: false });
  const { title, text, markdown, kind, metadata, language, note } = page;
  const extraction = { title, text, markdown, kind, metadata, ...(language && { language }), ...(note && { note }) };
  if (!records) return extraction;
  // The bytes are the caller's, who may change them during a wait.
  const kept = typeof source === "string" ? source : Buffer.from(source);
  const { pageRecords } = await import("../content/records/records.js");
  return { ...extraction, records: pageRecords(kept, url ?? "") };
}
