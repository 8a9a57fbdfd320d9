import type { Command } from "commander";
import type { Page, PageFilter } from "../../index.js";
import { withSite } from "../context.js";
import { log, printRows } from "../output.js";

export function addPages(program: Command): void {
  const command = program
    .command("pages")
    .description("list every known URL and what became of it")
    .option("--state <state>", "only those queued, fetched, failed, skipped or retired")
    .option("--reason <reason>", "only those that failed or were skipped for this reason, such as robots")
    .option("--host <host>", "only those of this host")
    .action((filter: PageFilter) =>
      withSite(command, async (site, { json, quiet }) => {
        const count = await printRows(site.pages(filter), json, format);
        if (count === 0 && !quiet) log("No URL matches.");
      }),
    );
}

function format({ state, status, reason, url, location, title, duplicateOf, rendered, note }: Page): string {
  const outcome = reason ? `${state}:${reason}` : `${state} ${status ?? ""}`;
  const remark = location ? `→ ${location}` : duplicateOf ? `= ${duplicateOf}` : title;
  const aside = note ?? (rendered && "rendered");
  return `${outcome.padEnd(18)} ${url}${remark ? `  ${remark}` : ""}${aside ? `  (${aside})` : ""}`;
}
