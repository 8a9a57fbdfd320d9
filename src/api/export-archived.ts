// The exports that are made from the archive itself, and need no index.

import { InputError, StorageError } from "../model/errors.js";
import type { ExportJob } from "../products/export/job.js";
import type { Destination } from "../products/export/output.js";
import type { ExportSummary } from "./export.js";
import { mirrorFolder } from "./export-options.js";
import { storedSettings } from "./settings/stored.js";

async function write(
  kind: "mirror" | "wacz",
  job: ExportJob,
  out: Destination | undefined,
): Promise<Partial<ExportSummary>> {
  if (kind === "mirror") {
    const changes = await (await import("../products/export/mirror/mirror.js")).writeMirror(job, mirrorFolder(out));
    return { rows: changes.written + changes.unchanged, ...changes };
  }
  if (out === undefined) throw new InputError("export wacz needs `out`: a file's path, or a stream.");
  const { pages, ...packed } = await (await import("../products/export/wacz/wacz.js")).writeWacz(job, out);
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
