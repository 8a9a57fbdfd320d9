import type { Document } from "../export/documents.js";
import type { Indexing, IndexingOptions } from "./indexing.js";

export type PageDocumentOptions = IndexingOptions;

export async function documentOf(
  _indexing: Indexing,
  _url: string | URL,
  _options: PageDocumentOptions,
): Promise<Document> {
  throw new Error("not written yet");
}
