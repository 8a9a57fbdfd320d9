import { InputError } from "../model/errors.js";
import type { Seeds } from "./crawl.js";
import type { CrawlOptions } from "./crawl-options.js";
import type { ExportSummary } from "./export.js";
import { checkSparesCrawl, type ExportOptions, mirrorFolder } from "./export-options.js";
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
