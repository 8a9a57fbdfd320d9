// The command loads this for its help, so the work itself is loaded only when it is asked for.

import { InputError } from "../model/errors.js";
import { choice, listed, naming, type Parser, refuse, text } from "../model/option-values.js";
import type { Accepted, FlagTable } from "../model/options.js";
import { checkOptions } from "../model/options.js";
import type { Document } from "../products/export/documents.js";
import { DOCUMENT_OPTIONS, type ExportFormat } from "../products/export/format.js";
import { EXPORT_FORMATS as REGISTERED } from "../products/export/formats.js";
import type { ExportSource, ExportSummary, WriteProgress } from "../products/export/job.js";
import { mirrorFolder } from "../products/export/mirror/format.js";
import { checkSparesCrawl, type Destination } from "../products/export/output.js";
import type { Sync, SyncStep } from "../products/export/sync/sync.js";
import type { AllOf } from "./features.js";
import type { Seeds } from "./run/crawl.js";
import type { Summary } from "./run/summary.js";
import type { CrawlOptions } from "./settings/crawl-options.js";
import type { IndexingOptions, StoredCrawl } from "./stored-crawl.js";

export { checkIsCsv } from "../products/export/escaping.js";
export { SPREADSHEET } from "../products/export/format.js";
export { GRAPH_FORMATS } from "../products/export/graph.js";
export { checkSparesCrawl, type ExportFormat, type ExportSummary };

type Registered = (typeof REGISTERED)[number];
/** The formats of `export`. */
export type ExportKind = Registered["name"];
type OptionsOf<Format> = Format extends { options: infer Table } ? Accepted<Table> : never;

export interface DocumentOptions extends IndexingOptions, Accepted<typeof DOCUMENT_OPTIONS> {}

export interface ExportOptions extends DocumentOptions, Omit<AllOf<OptionsOf<Registered>>, keyof DocumentOptions> {
  /** A file or a stream; for `markdown` and `mirror`, a folder. */
  out: Destination;
  /** For `mirror`, hears how many files are done; for `wacz`, how many bytes of the archive. */
  onWritten?(progress: WriteProgress): void;
}

export interface MirrorOptions extends CrawlOptions, Pick<ExportOptions, "onWritten"> {
  /** The folder to write. */
  out: string;
}

/** How the crawl of `mirror` went, and what it wrote. */
export interface MirrorSummary {
  crawl: Summary;
  /** Missing if the crawl was interrupted or could fetch none of its seeds. The folder is then left as it was. */
  mirror?: ExportSummary;
}

/** What `mirror` needs of a `Site`. The web page imports types from here, and must not reach all of the library. */
interface Mirrorable {
  readonly dir: string | undefined;
  crawl(seeds: Seeds, options: CrawlOptions): PromiseLike<Summary>;
  export(kind: "mirror", options: ExportOptions): Promise<ExportSummary>;
}

export const EXPORT_FORMATS: readonly ExportFormat<ExportKind>[] = REGISTERED;
export const EXPORT_KINDS = REGISTERED.map(({ name }) => name);

const out: Parser<Destination> = (value) => {
  const isStream = typeof (value as NodeJS.WritableStream | null)?.write === "function";
  return isStream || (typeof value === "string" && value !== "") ? (value as Destination) : refuse("a path", value);
};

const folders = EXPORT_FORMATS.filter(({ fileName }) => !fileName).map(({ name }) => name);
const OUT = {
  takes: "path",
  parse: out,
  help: `a file in place of standard output; for ${listed(folders, "and")}, a folder`,
};

/** Those of all formats. */
export const EXPORT_OPTIONS: FlagTable = Object.assign({ out: OUT }, ...EXPORT_FORMATS.map(({ options }) => options));

export function formatOf(kind: ExportKind): ExportFormat {
  return EXPORT_FORMATS[EXPORT_KINDS.indexOf(naming("The kind of export", () => choice(EXPORT_KINDS)(kind)))]!;
}

function sourceOf(crawl: StoredCrawl, hooks: IndexingOptions): ExportSource {
  const { store, archive } = crawl;
  return {
    store,
    archive,
    index: (needs) => crawl.currentIndex({ ...hooks, wait: true, needs }),
    wishes: () => crawl.usageRules(),
  };
}

export async function* documents(crawl: StoredCrawl, options: DocumentOptions): AsyncIterable<Document> {
  try {
    const request = checkOptions("documents", DOCUMENT_OPTIONS, options);
    const { startJob } = await import("../products/export/job.js");
    yield* (await startJob(sourceOf(crawl, request), request)).documents();
  } catch (error) {
    throw crawl.explain(error);
  }
}

/** The file moves on only when the loop over the steps has come to its end. */
export async function* sync(crawl: StoredCrawl, file: string, options: DocumentOptions): AsyncIterable<SyncStep> {
  let changes: Sync | undefined;
  try {
    const request = checkOptions("sync", DOCUMENT_OPTIONS, options);
    const path = naming("The file of sync", () => text(file));
    const { startJob } = await import("../products/export/job.js");
    const { Sync } = await import("../products/export/sync/sync.js");
    changes = new Sync(await startJob(sourceOf(crawl, request), request), path);
    yield* changes.steps();
    changes.finish();
  } catch (error) {
    throw crawl.explain(error);
  } finally {
    changes?.close();
  }
}

export function exportCrawl(crawl: StoredCrawl, kind: ExportKind, options: ExportOptions): Promise<ExportSummary> {
  return crawl.explaining(async () => {
    const format = formatOf(kind);
    const table = { out: OUT, ...format.options };
    const request = checkOptions(
      `export ${format.name}`,
      table,
      options ?? {},
      format.progress && ["onWritten"],
    ) as IndexingOptions & Pick<ExportOptions, "out" | "onWritten">;
    if (request.onWritten !== undefined && typeof request.onWritten !== "function")
      naming("--on-written", () => refuse("a function", request.onWritten));
    if (typeof request.out === "string") checkSparesCrawl(request.out, crawl.folder?.path);
    // The index gives this warning itself.
    if (format.reads !== "index") await crawl.warnOfDisagreement(request);
    // A format that writes a folder has its own words for that.
    if (request.out === undefined && format.fileName)
      throw new InputError(`export ${format.name} needs \`out\`: a file's path, or a stream.`);
    const { runExport } = await import("../products/export/job.js");
    return runExport(format, sourceOf(crawl, request), request);
  });
}

/** Refuses bad options before any time is spent on a crawl. `dir` is the crawl's own folder, if it has one. */
export async function checkMirror({ out, detach }: Partial<MirrorOptions>, dir: string | undefined): Promise<void> {
  if (detach) throw new InputError("A mirror is written when its crawl has ended. Leave --detach out.");
  if (dir) checkSparesCrawl(mirrorFolder(out), dir);
  await (await import("../products/export/mirror/mirror.js")).checkMirrorFolder(mirrorFolder(out));
}

/** Whether a crawl's run ended so that what it holds is worth a mirror. */
export function isWorthMirroring({ ending, unfetchedSeeds, status }: Summary): boolean {
  return ending !== "interrupted" && ending !== "signed-out" && !unfetchedSeeds && status.fetched > 0;
}

/** Crawls with `assets`, and exports a mirror. */
export async function mirror(
  site: Mirrorable,
  seeds: Seeds,
  { out, onWritten, ...options }: MirrorOptions,
): Promise<MirrorSummary> {
  await checkMirror({ out, detach: options.detach }, site.dir);
  const crawl = await site.crawl(seeds, { ...options, assets: options.assets ?? true });
  if (!isWorthMirroring(crawl)) return { crawl };
  const { signal, onWarning } = options;
  return { crawl, mirror: await site.export("mirror", { out, signal, onWarning, onWritten }) };
}
