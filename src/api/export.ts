// The command loads this for its help, so the work itself is loaded only when it is asked for.
import type { Purpose } from "../content/robots/usage.js";
import { InputError } from "../model/errors.js";
import { choice, naming, type Parser, refuse } from "../model/option-values.js";
import type { Document } from "../products/export/documents.js";
import { DOCUMENT_OPTIONS, type ExportFormat, type ValuesOf } from "../products/export/format.js";
import { EXPORT_FORMATS as REGISTERED } from "../products/export/formats.js";
import type { ExportSource, ExportSummary, WriteProgress } from "../products/export/job.js";
import { mirrorFolder } from "../products/export/mirror/format.js";
import { checkSparesCrawl, type Destination } from "../products/export/output.js";
import { checkOptions } from "./call-options.js";
import type { Seeds } from "./crawl.js";
import type { CrawlOptions } from "./crawl-options.js";
import type { Indexing, IndexingOptions } from "./indexing.js";
import type { Summary } from "./summary.js";

export { PURPOSES } from "../content/robots/usage.js";
export { GRAPH_FORMATS } from "../products/export/graph.js";
export { checkSparesCrawl, type ExportFormat, type ExportSummary };

type Registered = (typeof REGISTERED)[number];
export type ExportKind = Registered["name"];
/** The options of all formats in one type. */
type FormatOptions<Each extends ExportFormat = Registered> = (
  Each extends unknown
    ? (values: ValuesOf<Each["options"]>) => void
    : never
) extends (values: infer All) => void
  ? All
  : never;

export interface DocumentOptions extends IndexingOptions {
  /** Leaves out the pages whose publishers refuse this use. */
  purpose?: Purpose;
  /** In a crawl with a topic, leaves out the pages that are less relevant than this, from 0 to 1. */
  minRelevance?: number;
  /** CSS selectors by the name of the field that they fill, or a list of `NAME=CSS`. */
  select?: Record<string, string> | readonly string[];
  /** Splits each page by its headings into parts of at most this many characters. */
  chunk?: number;
}

export interface ExportOptions extends DocumentOptions, Omit<FormatOptions, keyof DocumentOptions> {
  /** A file or a stream; for `markdown` and `mirror`, a folder. */
  out: Destination;
  /** For `mirror`, hears how many files are done; for `wacz`, how many bytes of the archive. */
  onWritten?(progress: WriteProgress): void;
}

export interface MirrorOptions extends CrawlOptions, Pick<ExportOptions, "onWritten"> {
  /** The folder to write. */
  out: string;
}

export interface MirrorSummary {
  crawl: Summary;
  /** Missing if the crawl was interrupted or could fetch none of its seeds. The folder is then left as it was. */
  mirror?: ExportSummary;
}

/** What `mirror` needs of a `Site`. */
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

const onWritten: Parser<ExportOptions["onWritten"]> = (value) =>
  typeof value === "function" ? (value as ExportOptions["onWritten"]) : refuse("a function", value);

export function formatOf(kind: ExportKind): ExportFormat {
  return EXPORT_FORMATS[EXPORT_KINDS.indexOf(naming("The kind of export", () => choice(EXPORT_KINDS)(kind)))]!;
}

function parsersOf(options: ExportFormat["options"]): Record<string, Parser<unknown>> {
  return Object.fromEntries(Object.entries(options).map(([name, { parse }]) => [name, parse]));
}

function sourceOf(indexing: Indexing, hooks: IndexingOptions): ExportSource {
  const { store, archive } = indexing;
  return { store, archive, index: () => indexing.current({ ...hooks, wait: true }), wishes: () => indexing.wishes() };
}

export async function* documents(indexing: Indexing, options: DocumentOptions): AsyncIterable<Document> {
  try {
    const request: IndexingOptions = checkOptions("documents", options, parsersOf(DOCUMENT_OPTIONS));
    const { startJob } = await import("../products/export/job.js");
    yield* (await startJob(sourceOf(indexing, request), request)).documents();
  } catch (error) {
    throw indexing.explain(error);
  }
}

export function exportCrawl(indexing: Indexing, kind: ExportKind, options: ExportOptions): Promise<ExportSummary> {
  return indexing.explaining(async () => {
    const format = formatOf(kind);
    const parsers = { out, ...parsersOf(format.options), ...(format.progress && { onWritten }) };
    const request = checkOptions(`export ${format.name}`, options ?? {}, parsers);
    if (typeof request.out === "string") checkSparesCrawl(request.out, indexing.folder?.path);
    // The index gives this warning itself.
    if (format.reads !== "index") await indexing.warnOfDisagreement(request);
    // A format that writes a folder has its own words for that.
    if (request.out === undefined && format.fileName)
      throw new InputError(`export ${format.name} needs \`out\`: a file's path, or a stream.`);
    const { runExport } = await import("../products/export/job.js");
    return runExport(format, sourceOf(indexing, request), { ...request, out: request.out! });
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
