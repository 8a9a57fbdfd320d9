import { randomUUID } from "node:crypto";
import { withSpool } from "../../features/cluster/spool.js";
import { InputError } from "../../model/errors.js";
import { type Accepted, checkOptions } from "../../model/options.js";
import { Import, type ImportHooks, type ImportSummary } from "../../products/import/import.js";
import { Replay } from "../../products/repair/replay.js";
import { runInfoField } from "../../products/repair/run-info.js";
import { checkReadable } from "../inputs/read-input.js";
import { warcInfo } from "../run/engine.js";
import { IMPORT_OPTIONS } from "../settings/command-options.js";
import type { Storage } from "../storage.js";
import { planReplay } from "./rebuild.js";

export interface ImportOptions extends ImportHooks, Accepted<typeof IMPORT_OPTIONS> {}

export async function importArchives(
  storage: Storage,
  files: readonly string[],
  options: ImportOptions,
): Promise<ImportSummary> {
  const { onProgress, ...given } = checkOptions("import", IMPORT_OPTIONS, options);
  if (files.length === 0) throw new InputError("Name the WARC or WACZ files to import.");
  for (const file of files) await checkReadable(file, "archive");
  const write = await storage.writer(given);
  return withSpool(async (spool) => {
    const job = new Import(spool, options);
    let seeds: string[] = [];
    try {
      const before = await storage.stored();
      await job.read(files, before);
      if (await job.hasNews(before?.store)) {
        await write(async ({ store, peers, archive, writerWith }) => {
          const plan = await planReplay(store, archive, { imported: job.captures.sightings() });
          seeds = seeds.concat(plan.seeds.map(({ url }) => url));
          const run = await store.beginRun(Date.now());
          const info = runInfoField(plan, { id: randomUUID(), isRecrawl: false, importedAt: run.startedAt }, false);
          const writer = await writerWith({ ...warcInfo(plan.settings), ...info });
          const kind = { isRecrawl: false, isImport: true };
          const replay = await Replay.begin({ ...plan, ...run, ...kind, peers, archive: writer, values: {} });
          await job.addTo(replay, store);
          await replay.end(given.signal?.aborted ? "interrupted" : "imported");
        });
      }
    } finally {
      job.captures.close();
    }
    given.signal?.throwIfAborted();
    const { fetched = 0, queued = 0 } = (await (await storage.stored())?.store.tally())?.states ?? {};
    return { ...job.summary, seeds, fetched, queued };
  });
}
