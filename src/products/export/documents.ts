import { chunkMarkdown } from "../../content/extract/chunks.js";
import { escapeText } from "../../content/markdown/escape.js";
import type { Purpose, Usage } from "../../content/robots/usage.js";
import type { PageKind } from "../../model/document.js";
import type { UrlRecord } from "../../model/records.js";
import { plural } from "../../model/units.js";
import { LostPages } from "../../warc/damage.js";
import type { TaskResult } from "../search/build/page-reader.js";
import type { Readers } from "../search/build/readers.js";
import type { IndexedDocument } from "../search/search-index.js";
import { type Document, identified, identifiedChunks, type Unidentified } from "./document.js";

export type { Document };

export interface Selection {
  purpose?: Purpose;
  minRelevance?: number;
  include?: readonly string[];
  exclude?: readonly string[];
  kind?: readonly PageKind[];
  includeNoindex?: boolean;
  select?: Record<string, string>;
  chunk?: number;
  /** Leaves `text` empty. */
  onlyMarkdown?: boolean;
  onWarning?(message: string): void;
  /** Hears of each indexed page that is left out because `select` cannot read its body. */
  onLost?(fingerprint: number): void;
}

export interface Chosen {
  indexed: IndexedDocument;
  usage: Usage;
  record: UrlRecord | undefined;
}

function toDocument(
  { indexed, usage, record }: Chosen,
  withText: boolean,
  fields: Document["fields"],
  fieldNote?: string,
): Unidentified {
  const { source, title, kind, language, rank, error, captions } = indexed;
  const { metadata, note } = indexed.details();
  return {
    url: source.url,
    title,
    type: source.type,
    kind,
    language,
    fetchedAt: new Date(indexed.fetchedAt).toISOString(),
    rank,
    relevance: record?.relevance,
    similarTo: record?.similarTo,
    usage: Object.keys(usage).length > 0 ? usage : undefined,
    noSnippet: source.noSnippet || undefined,
    noindex: source.noindex,
    error,
    note: note ?? fieldNote,
    metadata: captions.length > 0 ? { ...metadata, captions } : metadata,
    fields,
    text: withText ? indexed.text() || captions.join("\n") : "",
    markdown: indexed.markdown?.() || captions.map((caption) => `*${escapeText(caption)}*`).join("\n\n"),
  };
}

/** Selectors see the whole page, which the index does not keep, so for them HTML is read from the archive again. */
async function fieldsOf(
  batch: Chosen[],
  select: Record<string, string>,
  readers: Readers,
): Promise<Map<number, TaskResult<"fields">>> {
  const html = batch.map(({ indexed }) => indexed).filter(({ source }) => source.type === "html");
  const asked = html.map(({ fingerprint, source }) => ({ fingerprint, source, select }));
  const responses = await readers.ask("fields", asked);
  return new Map(html.map(({ fingerprint }, at) => [fingerprint, responses[at]!]));
}

export async function* documentsOf(
  batches: AsyncIterable<Chosen[]>,
  { select, chunk: size, onlyMarkdown, onWarning, onLost }: Selection,
  readers: Readers,
): AsyncIterable<Document> {
  const noFields = select && Object.fromEntries(Object.keys(select).map((name) => [name, []]));
  const lost = new LostPages();
  const cut = { count: 0, example: "" };
  for await (const batch of batches) {
    const selected = select && (await fieldsOf(batch, select, readers));
    for (const chosen of batch) {
      const { fields, note, damage } = selected?.get(chosen.indexed.fingerprint) ?? {};
      if (damage) {
        lost.add(chosen.indexed.source.url, damage);
        onLost?.(chosen.indexed.fingerprint);
        continue;
      }
      const document = toDocument(chosen, !onlyMarkdown, noFields && { ...noFields, ...fields }, note);
      if (document.note && cut.count++ === 0) cut.example = `${document.url} (${document.note})`;
      if (size === undefined) yield identified(document);
      else yield* identifiedChunks(document, chunkMarkdown(document.markdown, size));
    }
  }
  lost.report(onWarning);
  if (cut.count === 0) return;
  onWarning?.(
    `Exported only part of ${plural(cut.count, "very large page")}${cut.count > 1 ? ", such as" : ":"} ${cut.example}. ` +
      'Each has a "note". `dragline export mirror` saves whole files.',
  );
}
