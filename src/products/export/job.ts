// Runs an export: gives a format's writer the crawl's pages, and sums up what it wrote and what was left out.

import { checkSelector } from "../../content/extract/selectors.js";
import type { Purpose, Usage } from "../../content/robots/usage.js";
import { PURPOSES } from "../../content/robots/usage.js";
import { InputError, StorageError } from "../../model/errors.js";
import { naming } from "../../model/option-values.js";
import type { Unlisted, UrlRecord } from "../../model/records.js";
import type { Settings } from "../../model/settings.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import { plural } from "../../model/units.js";
import { Glob } from "../../url/glob.js";
import { urlKey } from "../../url/key.js";
import { Readers } from "../search/build/readers.js";
import { type IndexedDocument, type IndexReader, NEEDS, Part, type Source } from "../search/search-index.js";
import { standingOf, wantsNoindex } from "../search/standing.js";
import type { Wishes } from "../search/wishes.js";
import { type Chosen, type Document, documentsOf, type Selection } from "./documents.js";
import type { ExportFormat } from "./format.js";
import type { FolderChanges } from "./manifest-folder.js";
import type { Destination } from "./output.js";

export interface ExportSummary extends Partial<FolderChanges> {
  /** Pages, or chunks, or for `graph` links, or for `mirror` files. */
  rows: number;
  /** The pages that were left out for `purpose`, and for `minRelevance`. */
  refused: number;
  irrelevant: number;
  /** The pages that `include`, `exclude` or `kind` left out, if any. */
  filtered?: number;
  /** With `sync`, how many of the rows are steps of each kind. */
  steps?: { upsert: number; delete: number };
  /** For the exports of text, the pages of each kind that were left out. */
  unlisted?: Unlisted;
  /** The pages that were exported although their publisher refuses some use: how many in all, and for each use. */
  refusals?: { pages: number } & Partial<Record<Purpose, number>>;
  /** The host that a sitemap is for, and how many pages each other host has, largest first. */
  host?: string;
  otherHosts?: { host: string; pages: number }[];
  /** The files that a sitemap was split into. */
  parts?: string[];
  /** The path of a mirror's start page. */
  start?: string;
  /** The responses in a WACZ, and its size. */
  captures?: number;
  bytes?: number;
}

/** How far the writing of a mirror, in files, or of a WACZ, in bytes of the archive, has come. */
export interface WriteProgress {
  done: number;
  total: number;
}

/** A stored crawl, with its index on demand. */
export interface ExportSource {
  store: StoreReader;
  /** Where the WARC files are. */
  archive: string;
  /** Waits until all pages have these parts: with only some, a folder would lose the files of the rest. */
  index(needs: number): Promise<IndexReader>;
  wishes(): Promise<Wishes>;
}

interface ExportRequest extends Selection {
  /** With it, `select` applies inside each match. */
  each?: string;
  spreadsheet?: boolean;
  signal?: AbortSignal;
  onWritten?(progress: WriteProgress): void;
}

/** What a format's writer works with. */
export interface ExportJob extends Pick<ExportSource, "store" | "archive">, ExportRequest {
  out: Destination;
  /** The indexed pages that the options let through, in batches. Those that are not `isWanted` count as nothing. */
  pages(isWanted?: (source: Source) => boolean): AsyncIterable<Chosen[]>;
  /** Their content, counted as rows. With `onlyMarkdown` they lack `text` and may lack `rank`, which is quicker. */
  documents(onlyMarkdown?: boolean): AsyncIterable<Document>;
  /** The title of a page, once `pages` or `documents` has begun. */
  titleOf(url: string): Promise<string | undefined>;
  /** The index, with all that `documents` needs. */
  index(): Promise<IndexReader>;
  /** The content of just these of its pages, as far as the options let them through. */
  documentsAmong(batches: Batches): AsyncIterable<Document>;
  /** Whether `include` and `exclude` let a URL through. */
  matches(url: string): boolean;
  /** Counts rows of any other kind, and lets a signal be heard among them. */
  counted<Row>(rows: AsyncIterable<Row>): AsyncIterable<Row>;
  /** Counts a page as left out if it is not. */
  isRelevant(record: UrlRecord | undefined): boolean;
  /** Whether a page that the crawl has fetched is missing from the export only because it could not be read. */
  isUnread(page: PageRecord): boolean | Promise<boolean>;
}

type Batches = AsyncIterable<IndexedDocument[]>;

const ROWS_AT_A_TIME = 500;

/** A file that `prune` has replaced since the export began is missing too, and nothing is lost with it. */
export async function checkNotPruned(store: StoreReader, files: readonly string[], cause?: unknown): Promise<void> {
  const lengths = await store.archiveLengths();
  if (!files.every((file) => lengths.has(file)))
    throw new StorageError("The crawl was pruned during the export. Run the export again.", { cause });
}

/** Work on a local database never waits, which would keep a signal from being heard. */
export async function pace({ signal }: Pick<ExportJob, "signal">): Promise<void> {
  await new Promise(setImmediate);
  signal?.throwIfAborted();
}

async function checkHasTopic(store: StoreReader): Promise<void> {
  for await (const batch of store.pages({ state: "fetched" })) {
    if (batch.some(({ record }) => record.relevance !== undefined)) return;
  }
  throw new InputError(
    "--min-relevance needs a crawl that was made with --topic or --like. Leave it out for this one.",
  );
}

/** Refuses a selection that this crawl cannot serve. The job counts into `summary`. */
export async function startJob(
  source: ExportSource,
  request: ExportRequest,
  summary: ExportSummary = { rows: 0, refused: 0, irrelevant: 0 },
): Promise<Omit<ExportJob, "out">> {
  const { store, archive } = source;
  const { select = {}, purpose, minRelevance, kind: kinds = [] } = request;
  const [included, excluded] = [request.include, request.exclude].map((globs = []) =>
    globs.map((each) => new Glob(each)),
  );
  for (const css of Object.values(select)) naming("--select", () => checkSelector(css, request.each !== undefined));
  if (minRelevance !== undefined) await checkHasTopic(store);
  const includeNoindex = await wantsNoindex(store, request.includeNoindex);
  const lost = new Set<number>();
  let index: IndexReader | undefined;

  function matches(url: string): boolean {
    const isMatch = (glob: Glob): boolean => glob.matches(url);
    return (included!.length === 0 || included!.some(isMatch)) && !excluded!.some(isMatch);
  }

  function isRelevant(record: UrlRecord | undefined): boolean {
    if (minRelevance === undefined || (record?.relevance ?? 0) >= minRelevance) return true;
    summary.irrelevant++;
    return false;
  }

  function countRefusals(usage: Usage): void {
    const refused = PURPOSES.filter((each) => usage[each] === false);
    if (refused.length === 0) return;
    summary.refusals ??= { pages: 0 };
    for (const name of ["pages", ...refused] as const) summary.refusals[name] = (summary.refusals[name] ?? 0) + 1;
  }

  /** A page has its text and no Markdown if its body was lost in between, or if a search has only just added it. */
  function isWhole(indexed: IndexedDocument | undefined, needs: number): boolean {
    return indexed !== undefined && (indexed.markdown !== undefined || !(needs & Part.Markdown));
  }

  async function* pages(
    isWanted?: (source: Source) => boolean,
    needs: number = Part.Text,
    batches?: Batches,
  ): AsyncIterable<Chosen[]> {
    index = await source.index(needs);
    const unlisted = { ...(await store.unlisted()), noindex: 0 };
    summary.unlisted = unlisted;
    const wishes = await source.wishes();
    for await (const batch of batches ?? index.documents()) {
      const found = await store.findByFingerprint(batch.map(({ fingerprint }) => fingerprint));
      const records = new Map(found.map((record) => [record.fingerprint, record]));
      const chosen: Chosen[] = [];
      const usages = await wishes.usagesOf(batch);
      for (const [at, indexed] of batch.entries()) {
        if (isWanted?.(indexed.source) === false || !isWhole(indexed, needs)) continue;
        if (!matches(indexed.source.url) || (kinds.length > 0 && !kinds.includes(indexed.kind))) {
          summary.filtered = (summary.filtered ?? 0) + 1;
          continue;
        }
        const record = records.get(indexed.fingerprint);
        const usage = usages[at]!;
        if (indexed.source.noindex && !includeNoindex) unlisted.noindex++;
        else if (purpose && usage[purpose] === false) summary.refused++;
        else if (isRelevant(record)) chosen.push({ indexed, usage, record });
      }
      for (const { usage } of chosen) countRefusals(usage);
      yield chosen;
    }
  }

  async function* counted<Row>(rows: AsyncIterable<Row>): AsyncIterable<Row> {
    for await (const row of rows) {
      if (summary.rows++ % ROWS_AT_A_TIME === 0) await pace(request);
      request.signal?.throwIfAborted();
      yield row;
    }
  }

  async function* documents(onlyMarkdown = false, batches?: Batches): AsyncIterable<Document> {
    const readers = new Readers(archive, (await store.tally()).states.fetched);
    try {
      const chosen = pages(undefined, onlyMarkdown ? NEEDS.markdown : NEEDS.documents, batches);
      yield* counted(documentsOf(chosen, { ...request, onlyMarkdown, onLost: (page) => lost.add(page) }, readers));
    } finally {
      await readers.close();
    }
  }

  async function titleOf(url: string): Promise<string | undefined> {
    const page = matches(url) ? await store.page(urlKey(url)) : undefined;
    const indexed = page && (await index?.document(standingOf(page).fingerprint));
    return indexed?.source.noindex && !includeNoindex ? undefined : indexed?.title;
  }

  async function isUnread(page: PageRecord): Promise<boolean> {
    const { fingerprint, source } = standingOf(page);
    if (!source || !matches(source.url) || (source.noindex && !includeNoindex)) return false;
    return lost.has(fingerprint) || !isWhole(await index?.document(fingerprint), Part.Markdown);
  }

  return {
    ...request,
    store,
    archive,
    pages,
    documents,
    titleOf,
    counted,
    matches,
    isRelevant,
    isUnread,
    index: () => source.index(NEEDS.documents),
    documentsAmong: (batches) => documents(false, batches),
  };
}

export async function runExport(
  format: ExportFormat,
  source: ExportSource,
  { out, ...request }: ExportRequest & { out: Destination },
): Promise<ExportSummary> {
  const { store } = source;
  const summary: ExportSummary = { rows: 0, refused: 0, irrelevant: 0 };
  const job = { ...(await startJob(source, { ...format.defaults, ...request }, summary)), out };
  const files = format.reads === "archive" ? [...(await store.archiveLengths()).keys()] : undefined;
  try {
    Object.assign(summary, await format.write(job, request as Record<string, unknown>));
  } catch (error) {
    if (files && error instanceof StorageError) await checkNotPruned(store, files, error);
    throw error;
  }
  const { written, unchanged = 0, kept = 0 } = summary;
  if (kept > 0) {
    request.onWarning?.(
      `Kept ${plural(kept, "file")} from an earlier export, for pages that this crawl has not got or cannot read. ` +
        "`dragline why URL` gives the cause. An export to an empty folder leaves them out.",
    );
  }
  // An import brings assets whatever the settings are, so it goes by those that were skipped.
  const lacksAssets = files && !(await store.value<Partial<Settings>>("settings"))?.assets;
  const skipped = lacksAssets ? ((await store.tally()).reasons.extension ?? 0) : 0;
  if (skipped > 0) {
    request.onWarning?.(
      `This crawl was made without --assets, and lacks ${plural(skipped, "file")} such as images, styles and scripts. ` +
        "Run `dragline crawl --assets` on it, and export again.",
    );
  }
  return written === undefined ? summary : { ...summary, rows: written + unchanged };
}
