import type { Command } from "commander";
import type { IndexOptions, IndexSummary } from "../../index.js";
import { formatCount, formatDuration, plural } from "../../model/units.js";
import { withSite } from "../context.js";
import { printRows } from "../output.js";

export function addIndex(program: Command): void {
  const command = program
    .command("index")
    .description("bring the search index and ranks up to date; search, copies and export do so when needed")
    .option("--rebuild", "throw the index away and make it again from the archive")
    .option("--threads <n>", "threads that read pages (default: by cores and work)")
    .action((flags: IndexOptions) =>
      withSite(command, async (site, globals) => {
        const { withIndexing } = await import("../indexing.js");
        const startedAt = Date.now();
        const summary = await withIndexing(globals, (hooks) => site.index({ ...flags, ...hooks }));
        if (summary) await printRows([summary], globals.json, () => format(summary, Date.now() - startedAt));
      }),
    );
}

function format({ documents, read, unreadable }: IndexSummary, elapsedMs: number): string {
  const holds = `The index holds ${plural(documents, "page")}`;
  if (read === 0) return `${holds}, and is up to date.`;
  const faults = unreadable > 0 ? `, ${formatCount(unreadable)} of them without their text` : "";
  return `Indexed ${plural(read, "page")} in ${formatDuration(elapsedMs)}${faults}. ${holds}.`;
}
