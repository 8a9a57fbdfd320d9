import type { Command } from "commander";
import type { CopiesOptions, Copy } from "../../index.js";
import { withSite } from "../context.js";
import { log, printRows } from "../output.js";

export function addCopies(program: Command): void {
  const command = program
    .command("copies")
    .description("find the pages that hold passages of a text")
    .argument("<file...>", "text, Markdown, HTML or PDF; - is standard input")
    .option("--limit <n>", "pages for each file (default: 50)")
    .action((files: string[], flags: CopiesOptions) =>
      withSite(command, async (site, globals) => {
        const { withIndexing } = await import("../indexing.js");
        const copies = await withIndexing(globals, (hooks) => site.copies(files, { ...flags, ...hooks }));
        if (!copies) return;
        if (copies.length === 0 && !globals.quiet) log("No page holds a passage of that text.");
        await printRows(copies, globals.json, format);
      }),
    );
}

function format({ share, file, url, excerpt }: Copy): string {
  const percent = share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
  return `${percent.padStart(4)} of ${file === "-" ? "the text" : file} is in ${url}${excerpt && `\n     ${excerpt}`}`;
}
