import type { Command } from "commander";
import type { PruneOptions } from "../../index.js";
import { formatSize, plural } from "../../model/units.js";
import { withSite } from "../context.js";
import { log, print, printJson } from "../output.js";

export function addPrune(program: Command): void {
  const command = program
    .command("prune")
    .description("retire the least valuable pages, and free their disk space")
    .option("--keep <n>", "the most pages to keep")
    .option("--keep-size <size>", "the most room that the archive may take, such as 5GB")
    .option("--keep-versions <n>", "the most versions to keep of each page")
    .option("--dry-run", "change nothing, and list the pages that would go")
    .action((options: PruneOptions) =>
      withSite(command, async (site, globals) => {
        const onPage =
          options.dryRun && !globals.json ? (url: string): void => void process.stdout.write(`${url}\n`) : undefined;
        const { withIndexing } = await import("../indexing.js");
        const summary = await withIndexing(globals, (hooks) => site.prune({ ...options, ...hooks, onPage }));
        if (!summary) return;
        if (globals.json) return printJson(summary);
        const what = `${plural(summary.pages, "page")} and ${plural(summary.versions, "older version")}`;
        if (options.dryRun) log(`Would remove ${what}, and free about ${formatSize(summary.bytes)}.`);
        else await print(`Removed ${what}, and freed ${formatSize(summary.bytes)}.`);
      }),
    );
}
