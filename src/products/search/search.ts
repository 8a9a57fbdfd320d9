import type { DocumentType } from "../../model/document.js";
import { parseQuery } from "./query.js";
import type { IndexedDocument, IndexReader } from "./search-index.js";
import { type Snippet, Snippets } from "./snippet.js";

export interface Hit extends Snippet {
  url: string;
  title: string;
  /** Higher is better. Scores compare only within one query. */
  score: number;
  type: DocumentType;
  language?: string;
  rank?: number;
}

interface Paging {
  limit: number;
  offset: number;
}

export async function findHits(
  index: IndexReader,
  text: string,
  paging: Paging,
  isUsable?: (document: IndexedDocument) => Promise<boolean>,
): Promise<Hit[]> {
  const query = parseQuery(text);
  const snippets = new Snippets(query);
  const hits: Hit[] = [];
  let toSkip = paging.offset;
  for (const { fingerprint, score } of await index.match(query, paging.offset + paging.limit)) {
    if (hits.length === paging.limit) break;
    const document = await index.document(fingerprint);
    if (!document || (isUsable && !(await isUsable(document))) || toSkip-- > 0) continue;
    const { source, title, language, rank, captions } = document;
    // The hit shows the title already.
    const quotable = document.quotable();
    const body = quotable.startsWith(`${title}\n`) ? quotable.slice(title.length + 1) : quotable;
    hits.push({
      url: source.url,
      title,
      ...snippets.of(...(source.noSnippet ? [] : [body, captions.join(" · ")])),
      score: Number(score.toPrecision(4)),
      type: source.type,
      language,
      rank,
    });
  }
  return hits;
}
