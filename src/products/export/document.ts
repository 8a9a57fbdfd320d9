// A row of the text exports, and its identity.
import { createHash } from "node:crypto";
import type { Usage } from "../../content/robots/usage.js";
import type { DocumentType, Metadata, PageKind } from "../../model/document.js";
import { urlKey } from "../../url/key.js";

/** A page's content as it is exported, or with `chunk` one part of it. */
export interface Document {
  /** 32 hexadecimal digits. A page's follows from its URL, and a chunk's from that and its Markdown. */
  id: string;
  /** It differs when the content does. `fetchedAt`, `rank` and the like have no part in it. */
  hash: string;
  url: string;
  title: string;
  type: DocumentType;
  kind: PageKind;
  language?: string;
  /** ISO 8601. */
  fetchedAt: string;
  rank?: number;
  relevance?: number;
  /** The URL of a page that says much the same, but not all of it. */
  similarTo?: string;
  /** What its publisher permits (true) or refuses (false). Absent if nothing is stated. */
  usage?: Usage;
  /** Its publisher asks that no extract be shown in search results. */
  noSnippet?: true;
  /** Its publisher asks that it be kept out of search. */
  noindex?: true;
  /** Why its body could not be read. */
  error?: string;
  /** Which limit kept part of it from being read. */
  note?: string;
  metadata: Metadata;
  /** The matches of each selector. */
  fields?: Record<string, string[]>;
  /** Which part this is, from 0, and the headings that it stands under. */
  chunk?: number;
  headings?: string[];
  text: string;
  markdown: string;
}

export type Unidentified = Omit<Document, "id" | "hash">;

function digest(values: unknown[], text = ""): string {
  return createHash("sha256").update(JSON.stringify(values)).update(text).digest("hex").slice(0, 32);
}

/** An edit anywhere in a page moves its date, and the numbers of its later chunks. So a chunk's hash covers neither. */
function hashOf(row: Partial<Unidentified>): string {
  const { url, title, type, kind, language, usage, noSnippet, noindex, error, note, fields, headings, metadata } = row;
  const about = [url, title, type, kind, language, usage, noSnippet, noindex, error, note, fields];
  return digest([...about, headings ?? metadata], row.markdown);
}

export function identified<Page extends Partial<Unidentified> & { url: string }>(
  page: Page,
): Page & Pick<Document, "id" | "hash"> {
  return { id: digest([urlKey(page.url)]), hash: hashOf(page), ...page };
}

/** The rows for a page's parts. */
export function identifiedChunks(
  page: Unidentified,
  parts: Pick<Document, "headings" | "markdown" | "text">[],
): Document[] {
  const key = urlKey(page.url);
  const repeats = new Map<string, number>();
  return parts.map(({ headings, markdown, text }, chunk) => {
    repeats.set(markdown, (repeats.get(markdown) ?? 0) + 1);
    const row = { ...page, chunk, headings, markdown, text };
    return { id: digest([key, repeats.get(markdown)], markdown), hash: hashOf(row), ...row };
  });
}
