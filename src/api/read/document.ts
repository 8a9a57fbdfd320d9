import { setTimeout as sleep } from "node:timers/promises";
import { isWritten } from "../../content/documents/registry.js";
import { escapeText } from "../../content/markdown/escape.js";
import type { Content } from "../../model/document.js";
import { InputError, StorageError } from "../../model/errors.js";
import { LIMITS } from "../../model/limits.js";
import { checkOptions } from "../../model/options.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import { type Document, documentsOf } from "../../products/export/documents.js";
import { Readers } from "../../products/search/build/readers.js";
import { themeOf, toDocument, unpack } from "../../products/search/rows.js";
import {
  type Extract,
  type IndexedDocument,
  type IndexReader,
  Part,
  type Source,
  type SourcedPage,
} from "../../products/search/search-index.js";
import { sourceOf } from "../../products/search/standing.js";
import { urlKey } from "../../url/key.js";
import { redirectChain } from "../../url/redirects.js";
import type { IndexingOptions, StoredCrawl } from "../stored-crawl.js";
import { beforeRemoval } from "./changes.js";
import { findPage } from "./pages.js";

/** The index knows what repeats across a site, and leaves it out. That is worth a short wait, and no long one. */
const PATIENCE_MS = 3000;
const MAX_PAGES_BEHIND = 500;

/** Where a URL's redirects end, or the page that it is a copy of. */
async function landingOf(store: StoreReader, url: string | URL): Promise<PageRecord> {
  let page = await findPage(store, url);
  for (let hops = 0; hops < LIMITS.redirects; hops++) {
    if (!page.duplicateOf && page.visit?.location) page = (await redirectChain(store, page.record.url)).at(-1) ?? page;
    const original = page.duplicateOf && (await store.page(urlKey(page.duplicateOf)));
    // A copy will do if its original is gone.
    if (!original || (page.visit?.record && original.record.state !== "fetched")) break;
    page = original;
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

/** The page as the index has it, if that was read from this very record and need not be read again. */
async function storedText(
  { home }: StoredCrawl,
  { fingerprint, source }: SourcedPage,
): Promise<IndexedDocument | undefined> {
  const index = (await home.exists()) ? await home.reader() : undefined;
  const indexed = await index?.document(fingerprint);
  const { file, offset } = indexed?.source.record ?? {};
  if (file !== source.record.file || offset !== source.record.offset) return undefined;
  return (await index!.pendingAmong([fingerprint], Part.Text)).length === 0 ? indexed : undefined;
}

/** Brings the index up to date, unless it is far behind. What was indexed until then is kept. */
async function catchUp(
  crawl: StoredCrawl,
  source: Source,
  { signal, onProgress, onWarning }: IndexingOptions,
): Promise<void> {
  const waiting = new AbortController();
  const over = AbortSignal.any([waiting.signal, ...(signal ? [signal] : [])]);
  const updated = crawl.currentIndex({
    needs: Part.Text | Part.Ranks | (isWritten(source.type) ? 0 : Part.Captions),
    wait: false,
    signal: over,
    onWarning,
    onProgress: (progress) => (progress.total > MAX_PAGES_BEHIND ? waiting.abort() : onProgress?.(progress)),
  });
  try {
    // The update may be waiting for its turn behind a longer one, and so not hear the signal.
    await Promise.race([updated, sleep(PATIENCE_MS, undefined, { signal: over })]);
  } catch (error) {
    signal?.throwIfAborted();
    if (!over.aborted) throw error;
  } finally {
    waiting.abort();
  }
}

async function readParts(
  readers: Readers,
  { fingerprint, source }: SourcedPage,
  parts: number,
  index?: IndexReader,
): Promise<Extract> {
  const boilerplate = (await index?.boilerplate([themeOf(source)]))?.[0] ?? [];
  const [extract] = await readers.ask("extract", [{ fingerprint, source, parts, boilerplate }]);
  if (extract!.damage)
    throw new StorageError(`${source.url} cannot be read: ${extract!.damage}. Run \`dragline repair\`.`);
  return extract!;
}

/** A page as the index has it, with what that lacks from the archive. One page does not get all others their Markdown. */
async function completed(
  crawl: StoredCrawl,
  readers: Readers,
  page: SourcedPage,
  fetchedAt: number,
  indexed: IndexedDocument | undefined,
): Promise<IndexedDocument> {
  if (indexed?.markdown) return indexed;
  if (indexed) {
    const { markdown } = await readParts(readers, page, Part.Markdown, await crawl.home.reader());
    return { ...indexed, markdown: () => unpack(markdown!) };
  }
  const { document, markdown } = await readParts(readers, page, Part.Text | Part.Markdown);
  const { title, language, kind, usage, error } = document!;
  const row = { ...document!, fingerprint: page.fingerprint, fetched_at: fetchedAt, markdown };
  return toDocument(row, page.source, { title, language, kind, usage, error }, []);
}

export function documentOf(crawl: StoredCrawl, url: string | URL, options: IndexingOptions): Promise<Document> {
  return crawl.explaining(async () => {
    const hooks = checkOptions("document", {}, options);
    const landing = await landingOf(crawl.store, url);
    const page = sourced(landing);
    await catchUp(crawl, page.source, hooks);
    const readers = new Readers(crawl.archive, 1);
    try {
      const indexed = await completed(crawl, readers, page, landing.visit!.fetchedAt, await storedText(crawl, page));
      const usage = await (await crawl.usageRules()).usageOf(indexed);
      const chosen = (async function* () {
        yield [{ indexed, usage, record: landing.record }];
      })();
      return (await documentsOf(chosen, {}, readers)[Symbol.asyncIterator]().next()).value;
    } finally {
      await readers.close();
    }
  });
}

/**
 * This very URL's main content, without a wait: from the index where that is up to date, and else from the archive.
 * A removed page gives what it last had.
 */
export async function contentOf(
  crawl: StoredCrawl,
  url: string,
): Promise<Pick<Content, "markdown" | "metadata" | "error">> {
  const { store, archive } = crawl;
  const page = await beforeRemoval(store, await findPage(store, url));
  const { fingerprint } = page.record;
  const source = sourceOf(page);
  if (!source) return { markdown: "", metadata: {} };
  const indexed = await storedText(crawl, { fingerprint, source });
  const { fetchedAt } = page.visit!;
  const current = indexed?.fetchedAt === fetchedAt ? indexed : undefined;
  const readers = new Readers(archive, 1);
  const whole = await completed(crawl, readers, { fingerprint, source }, fetchedAt, current).finally(() =>
    readers.close(),
  );
  return {
    markdown: whole.markdown!() || whole.captions.map(escapeText).join("\n\n"),
    metadata: whole.details().metadata,
    error: whole.error,
  };
}
