import { InputError } from "../model/errors.js";
import { choice, naming } from "../model/option-values.js";
import type { PageRecord } from "../model/store.js";
import {
  type Chosen,
  choose,
  type Document,
  documentsOf,
  type LeftOut,
  type Selection,
} from "../products/export/documents.js";
import { edgesOf, graphLines } from "../products/export/graph.js";
import type { FolderChanges } from "../products/export/manifest-folder.js";
import { writeMarkdown } from "../products/export/markdown.js";
import { writeLines } from "../products/export/output.js";
import { CSV_COLUMNS, csvLines, jsonLines } from "../products/export/rows.js";
import { type SitemapEntry, writeSitemap } from "../products/export/sitemap.js";
import { Readers } from "../products/search/build/readers.js";
import { standingOf } from "../products/search/standing.js";
import { checkOptions } from "./call-options.js";
import { exportArchived } from "./export-archived.js";
import {
  checkHasTopic,
  checkSparesCrawl,
  DOCUMENT_PARSERS,
  type DocumentOptions,
  EXPORT_PARSERS,
  type ExportKind,
  type ExportOptions,
} from "./export-options.js";
import type { Indexing, IndexingOptions } from "./indexing.js";

export interface ExportSummary extends LeftOut, Partial<FolderChanges> {
  /** Pages, or chunks, or for `graph` links, or for `mirror` files. */
  rows: number;
  /** The files that a sitemap was split into. */
  parts?: string[];
  /** The path of a mirror's start page. */
  start?: string;
  /** The responses in a WACZ, and its size. */
  captures?: number;
  bytes?: number;
}

type Request = Selection & IndexingOptions & Partial<Pick<ExportOptions, "out" | "format" | "base" | "onWritten">>;

const KINDS = Object.keys(EXPORT_PARSERS) as ExportKind[];
const LISTED_TYPES = new Set(["html", "text", "pdf", "postscript"]);

/** An export waits for a whole index: with part of one, a folder would lose the files of the rest. */
async function* chosenPages(indexing: Indexing, request: Request, leftOut: LeftOut): AsyncIterable<Chosen[]> {
  const index = await indexing.current({ ...request, wait: true });
  yield* choose({ store: indexing.store, index, wishes: await indexing.wishes() }, request, leftOut);
}

async function* chosenDocuments(indexing: Indexing, request: Request, leftOut: LeftOut): AsyncIterable<Document> {
  const readers = new Readers(indexing.archive, (await indexing.store.tally()).states.fetched);
  try {
    yield* documentsOf(chosenPages(indexing, request, leftOut), request, readers);
  } finally {
    await readers.close();
  }
}

async function* sitemapEntries(batches: AsyncIterable<Chosen[]>): AsyncIterable<SitemapEntry> {
  for await (const batch of batches) {
    for (const { indexed } of batch) {
      const { url, type } = indexed.source;
      if (LISTED_TYPES.has(type)) yield { url, modified: indexed.details().metadata.modified };
    }
  }
}

export async function* documents(indexing: Indexing, options: DocumentOptions): AsyncIterable<Document> {
  try {
    const request = checkOptions("documents", options, DOCUMENT_PARSERS);
    if (request.minRelevance !== undefined) await checkHasTopic(indexing.store);
    yield* chosenDocuments(indexing, request, { refused: 0, irrelevant: 0 });
  } catch (error) {
    throw indexing.explain(error);
  }
}

export function exportCrawl(indexing: Indexing, given: ExportKind, options: ExportOptions): Promise<ExportSummary> {
  return indexing.explaining(async () => {
    const kind = naming("The kind of export", () => choice(KINDS)(given));
    const request: Request = checkOptions(`export ${kind}`, options ?? {}, EXPORT_PARSERS[kind]);
    if (typeof request.out === "string") checkSparesCrawl(request.out, indexing.folder?.path);
    if (request.minRelevance !== undefined) await checkHasTopic(indexing.store);
    // The other kinds go through the index, which gives this warning.
    if (kind === "mirror" || kind === "wacz" || kind === "graph") await indexing.warnOfDisagreement(request);
    if (kind !== "mirror" && kind !== "wacz") return write(indexing, kind, request);
    return exportArchived(kind, { ...request, store: indexing.store, archive: indexing.archive }, request.out);
  });
}

async function write(indexing: Indexing, kind: ExportKind, request: Request): Promise<ExportSummary> {
  const { out, signal } = request;
  const summary: ExportSummary = { rows: 0, refused: 0, irrelevant: 0 };
  async function* counted<Row>(rows: AsyncIterable<Row>): AsyncIterable<Row> {
    for await (const row of rows) {
      // A folder is written without waiting, which would keep a signal from being heard.
      if (summary.rows++ % 500 === 0) await new Promise(setImmediate);
      signal?.throwIfAborted();
      yield row;
    }
  }
  const lost = new Set<number>();
  const pages = counted(chosenDocuments(indexing, { ...request, onLost: (page) => lost.add(page) }, summary));

  if (kind === "markdown") {
    if (typeof out !== "string") throw new InputError("export markdown writes a file for each page. Add --out FOLDER.");
    const isUnread = async (page: PageRecord): Promise<boolean> => {
      const { fingerprint, source } = standingOf(page);
      return source !== undefined && (lost.has(fingerprint) || !(await indexing.has(fingerprint)));
    };
    const changes = await writeMarkdown(pages, out, { ...request, store: indexing.store, isUnread });
    return { ...summary, rows: changes.written + changes.unchanged, ...changes };
  }
  if (out === undefined) throw new InputError(`export ${kind} needs \`out\`: a file's path, or a stream.`);
  if (kind === "sitemap") {
    const parts = await writeSitemap(
      counted(sitemapEntries(chosenPages(indexing, request, summary))),
      out,
      request.base,
    );
    return parts.length > 0 ? { ...summary, parts } : summary;
  }
  if (kind === "graph") {
    const edges = counted(edgesOf(indexing.store, request.minRelevance, summary));
    await writeLines(out, graphLines(edges, request.format ?? "csv"));
    return summary;
  }
  const clash = kind === "csv" && CSV_COLUMNS.find((name) => Object.hasOwn(request.select ?? {}, name));
  if (clash) throw new InputError(`The CSV file has a column ${clash} already. Give that --select another name.`);
  await writeLines(out, kind === "csv" ? csvLines(pages, request) : jsonLines(pages));
  return summary;
}
