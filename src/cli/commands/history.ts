import type { Command } from "commander";
import type { PastVisit } from "../../index.js";
import { withSite } from "../context.js";
import { log, printRows } from "../output.js";

export function addHistory(program: Command): void {
  const command = program
    .command("history")
    .description("list the visits of a URL; `show URL --at TIME` prints an earlier version")
    .argument("<url>")
    .action((url: string) =>
      withSite(command, async (site, { json }) => {
        if ((await printRows(await site.history(url), json, format)) === 0)
          log("It has never been fetched. `dragline why URL` says why.");
      }),
    );
}

function format({ at, status, failure, version, stored, location, title }: PastVisit): string {
  const body = version ? `version ${version}${stored ? "" : " (pruned)"}` : "";
  return [at, String(failure ?? status), body, location ? `→ ${location}` : title].filter(Boolean).join("  ");
}
