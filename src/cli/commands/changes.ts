import type { Command } from "commander";
import type { Change, ChangesOptions } from "../../index.js";
import { withSite } from "../context.js";
import { log, printable, printRows, write } from "../output.js";

const [RED, GREEN, BOLD, PLAIN] = ["\x1b[31m", "\x1b[32m", "\x1b[1m", "\x1b[0m"];

export function addChanges(program: Command): void {
  const command = program
    .command("changes")
    .description("show what changed in pages' main text and links; by default what the latest run found")
    .option("--since <time>", "all changes since a date, or a time ago such as 7d")
    .option("--against <folder>", "compare with another crawl, path by path")
    .option("--region <css>", "with --against, compare only this part of each page")
    .action((options: ChangesOptions) =>
      withSite(command, async (site, { json, quiet }) => {
        const changes = site.changes(options);
        const inColour = !json && process.stdout.isTTY && process.stdout.hasColors();
        const count = inColour ? await printInColour(changes) : await printRows(changes, json, format);
        if (count > 0 || quiet) return;
        log(
          options.against
            ? "The two crawls do not differ."
            : options.since
              ? "Nothing has changed since then."
              : "The latest run found no changes. For earlier ones: --since 7d",
        );
      }),
    );
}

function format({ kind, url, location, diff, linksAdded = [], linksRemoved = [] }: Change): string {
  const details = [
    ...(diff?.split("\n") ?? []),
    ...linksAdded.map((link) => `link {+${link}+}`),
    ...linksRemoved.map((link) => `link [-${link}-]`),
  ];
  return [
    `${kind.padEnd(8)}${url}${location ? ` → ${location}` : ""}`,
    ...details.map((line) => `        ${line}`),
  ].join("\n");
}

/** The colours are added after the page's own text has been made harmless. */
async function printInColour(changes: AsyncIterable<Change>): Promise<number> {
  let count = 0;
  for await (const change of changes) {
    const text = printable(format(change)).replace(/^.*/, `${BOLD}$&${PLAIN}`);
    await write(
      `${text.replace(/\[-.*?-\]|\{\+.*?\+\}/g, (part) => (part[0] === "[" ? RED : GREEN) + part + PLAIN)}\n`,
    );
    count++;
  }
  return count;
}
