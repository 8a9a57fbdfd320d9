import { setTimeout as sleep } from "node:timers/promises";
import { InputError, StorageError } from "../model/errors.js";
import { LIMITS } from "../model/limits.js";
import type { PageRecord, StoreReader } from "../model/store.js";
import { type Document, documentsOf } from "../products/export/documents.js";
import { Readers } from "../products/search/build/readers.js";
import { unpack } from "../products/search/packing.js";
import type { IndexedDocument, SourcedPage } from "../products/search/search-index.js";
import { urlKey } from "../url/key.js";
import { checkOptions } from "./call-options.js";
import type { Indexing, IndexingOptions } from "./indexing.js";
import { sourceOf } from "./page-source.js";
import { findPage } from "./pages.js";

/** The index knows what repeats across a site, and leaves it out. That is worth a short wait, and no long one. */
const PATIENCE_MS = 3000;
const MAX_PAGES_BEHIND = 500;

/** Where a URL's redirects end, or the page that it is a copy of. */
async function landingOf(store: StoreReader, url: string | URL): Promise<PageRecord> {
  let page = await findPage(store, url);
  for (let hops = 0; hops < LIMITS.redirects; hops++) {
    const next = page.duplicateOf ?? (page.record.state === "fetched" ? page.visit?.location : undefined);
    const found = next && (await store.page(urlKey(next)));
    // A copy will do if its original is gone.
    if (!found || (page.duplicateOf && page.visit?.record && found.record.state !== "fetched")) break;
    page = found;
  }
  return page;
}

function sourced(page: PageRecord): SourcedPage {
  const source = sourceOf(page);
  if (source) return { fingerprint: page.record.fingerprint, source };
  throw new InputError(`There is no text for ${page.record.url}: ${whyNoText(page)}`);
}

function whyNoText({ record: { state, rule }, visit }: PageRecord): string {
  if (state === "queued") return "it is still queued. Go on with the crawl.";
  if (state !== "fetched") return `it is ${state}${rule ? ` (${rule})` : ""}.`;
  if (visit?.location) return `it redirects to ${visit.location}, and the crawl has no page there.`;
  if (visit?.status && visit.status >= 300) return `it answers ${visit.status}.`;
  return `it is ${visit?.mediaType ?? "of no known type"}, which is not read as a document.`;
}

/** Undefined if the index is far behind. What was indexed until then is kept. */
async function fromIndex(
  indexing: Indexing,
  { fingerprint, source }: SourcedPage,
  { signal, onProgress, onWarning }: IndexingOptions,
): Promise<IndexedDocument | undefined> {
  const waiting = new AbortController();
  const over = AbortSignal.any([waiting.signal, ...(signal ? [signal] : [])]);
  const updated = indexing.current({
    wait: false,
    signal: over,
    onWarning,
    onProgress: (progress) => (progress.total > MAX_PAGES_BEHIND ? waiting.abort() : onProgress?.(progress)),
  });
  try {
    // The update may be waiting for its turn behind a longer one, and so not hear the signal.
    const index = await Promise.race([updated, sleep(PATIENCE_MS, undefined, { signal: over })]);
    const indexed = await index?.document(fingerprint);
    const [was, is] = [indexed?.source.record, source.record];
    const isCurrent = was?.file === is.file && was.offset === is.offset;
    return isCurrent && (await index!.state()).unread === 0 ? indexed : undefined;
  } catch (error) {
    signal?.throwIfAborted();
    if (!over.aborted) throw error;
    return undefined;
  } finally {
    waiting.abort();
  }
}

async function fromArchive(readers: Readers, page: SourcedPage, fetchedAt: number): Promise<IndexedDocument> {
  const [extract] = await readers.ask("extract", [{ ...page, boilerplate: [] }]);
  const { title, language, usage, error, text, quotable = text, details, damage } = extract!;
  if (damage) throw new StorageError(`${page.source.url} cannot be read: ${damage}. Run \`dragline repair\`.`);
  return {
    ...{ ...page, title, language, fetchedAt, usage, error, captions: [] },
    text: () => unpack(text),
    quotable: () => unpack(quotable),
    details: () => unpack(details),
  };
}

export function documentOf(indexing: Indexing, url: string | URL, options: IndexingOptions): Promise<Document> {
  return indexing.explaining(async () => {
    const hooks = checkOptions("document", options, {});
    const landing = await landingOf(indexing.store, url);
    const page = sourced(landing);
    const readers = new Readers(indexing.archive, 1);
    try {
      const indexed =
        (await fromIndex(indexing, page, hooks)) ?? (await fromArchive(readers, page, landing.visit!.fetchedAt));
      const usage = await (await indexing.wishes()).usageOf(indexed);
      const chosen = (async function* () {
        yield [{ indexed, usage, relevance: landing.record.relevance }];
      })();
      return (await documentsOf(chosen, {}, readers)[Symbol.asyncIterator]().next()).value;
    } finally {
      await readers.close();
    }
  });
}
