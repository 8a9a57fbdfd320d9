// The exports that are made from the archive itself, and need no index.
import type { ExportJob } from "../export/job.js";
import type { Destination } from "../export/output.js";
import { InputError, StorageError } from "../model/errors.js";
import { storedSettings } from "../settings/stored.js";
import type { Seeds } from "./crawl.js";
import type { CrawlOptions } from "./crawl-options.js";
import type { ExportSummary } from "./export.js";
import { checkSparesCrawl, type ExportOptions } from "./export-options.js";
import type { Summary } from "./summary.js";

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

function folderOf(out: unknown): string {
  if (typeof out === "string" && out !== "") return out;
  throw new InputError("A mirror is a folder of files. Add --out FOLDER.");
}

/** Refuses bad options before any time is spent on a crawl. `dir` is the crawl's own folder, if it has one. */
export async function checkMirror({ out, detach }: Partial<MirrorOptions>, dir: string | undefined): Promise<void> {
  if (detach) throw new InputError("A mirror is written when its crawl has ended. Leave --detach out.");
  if (dir) checkSparesCrawl(folderOf(out), dir);
  await (await import("../export/mirror/mirror.js")).checkMirrorFolder(folderOf(out));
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

async function write(
  kind: "mirror" | "wacz",
  job: ExportJob,
  out: Destination | undefined,
): Promise<Partial<ExportSummary>> {
  if (kind === "mirror") {
    const changes = await (await import("../export/mirror/mirror.js")).writeMirror(job, folderOf(out));
    return { rows: changes.written + changes.unchanged, ...changes };
  }
  if (out === undefined) throw new InputError("export wacz needs `out`: a file's path, or a stream.");
  const { pages, ...packed } = await (await import("../export/wacz/wacz.js")).writeWacz(job, out);
  if (typeof out === "string" && !/\.wacz$|^\/dev\//.test(out)) {
    job.onWarning?.(`Replay tools know the format by its ending. Rename ${out} to end in .wacz.`);
  }
  return { rows: pages, ...packed };
}

export async function exportArchived(
  kind: "mirror" | "wacz",
  job: ExportJob,
  out: Destination | undefined,
): Promise<ExportSummary> {
  const filesBefore = [...(await job.store.archiveLengths()).keys()];
  try {
    const summary = { rows: 0, refused: 0, irrelevant: 0, ...(await write(kind, job, out)) };
    if (!(await storedSettings(job.store)).assets) {
      job.onWarning?.(
        "This crawl was made without --assets, so its pages lack their images, styles and scripts. " +
          "Run `dragline crawl --assets` on it, and export again.",
      );
    }
    return summary;
  } catch (error) {
    const files = error instanceof StorageError ? await job.store.archiveLengths() : undefined;
    if (!files || filesBefore.every((file) => files.has(file))) throw error;
    throw new StorageError("The crawl was pruned during the export. Run the export again.", { cause: error });
  }
}
