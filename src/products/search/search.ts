import type { DocumentType, PageKind } from "../../model/document.js";
import { parseQuery, type Query } from "./query.js";
import type { IndexedDocument, IndexReader } from "./search-index.js";
import { type Snippet, Snippets } from "./snippet.js";

/** A page that matches a query. */
export interface Hit extends Snippet {
  url: string;
  title: string;
  /** Higher is better. Scores compare only within one query. */
  score: number;
  type: DocumentType;
  kind: PageKind;
  language?: string;
  rank?: number;
  /** Its publisher asks that it be kept out of search. */
  noindex?: true;
}

export interface Wanted {
  limit: number;
  offset: number;
  includeNoindex?: boolean;
}

const MAX_COUNTED = 1000;

/** How many pages marked noindex match a query, up to 1,000. */
export async function countNoindex(index: IndexReader, text: string): Promise<number> {
  return Math.min(MAX_COUNTED, (await index.match({ ...parseQuery(text), noindex: "only" }, MAX_COUNTED)).length);
}

export async function findHits(
  index: IndexReader,
  text: string,
  { limit, offset, includeNoindex }: Wanted,
  isUsable?: (document: IndexedDocument) => Promise<boolean>,
): Promise<Hit[]> {
  const query: Query = { ...parseQuery(text), noindex: includeNoindex ? undefined : "none" };
  const snippets = new Snippets(query);
  const hits: Hit[] = [];
  let toSkip = offset;
  for (const { fingerprint, score } of await index.match(query, offset + limit)) {
    if (hits.length === limit) break;
    const document = await index.document(fingerprint);
    if (!document || (isUsable && !(await isUsable(document))) || toSkip-- > 0) continue;
    const { source, title, kind, language, rank, captions } = document;
    // The hit shows the title already.
    const quotable = document.quotable();
    const body = quotable.startsWith(`${title}\n`) ? quotable.slice(title.length + 1) : quotable;
    hits.push({
      url: source.url,
      title,
      ...snippets.of(source.noSnippet ? [] : [body, captions.join(" · ")], language),
      score: Number(score.toPrecision(4)),
      type: source.type,
      kind,
      language,
      rank,
      noindex: source.noindex,
    });
  }
  return hits;
}
