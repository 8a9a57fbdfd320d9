import type { Command } from "commander";
import type { Change, ChangesOptions } from "../../index.js";
import { withSite } from "../context.js";
import { log, printable, printRows, write } from "../output.js";

const [RED, GREEN, BOLD, PLAIN] = ["\x1b[31m", "\x1b[32m", "\x1b[1m", "\x1b[0m"];
const INDENT = " ".repeat(8);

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

/** Breaks a line between words. One that is longer than `width` stays whole. */
function wrapped(line: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of line.split(" ")) {
    if (lines.length > 0 && lines.at(-1)!.length + word.length < width) lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
  }
  return lines;
}

function format({ kind, url, location, diff, linksAdded = [], linksRemoved = [] }: Change): string {
  const width = (process.stdout.columns || Infinity) - INDENT.length;
  const details = [
    ...(diff?.split("\n").flatMap((line) => wrapped(line, width)) ?? []),
    ...linksAdded.map((link) => `link {+${link}+}`),
    ...linksRemoved.map((link) => `link [-${link}-]`),
  ];
  return [
    `${kind.padEnd(INDENT.length)}${url}${location ? ` → ${location}` : ""}`,
    ...details.map((line) => INDENT + line),
  ].join("\n");
}

/** The colours are added after the page's own text has been made harmless. */
async function printInColour(changes: AsyncIterable<Change>): Promise<number> {
  let count = 0;
  for await (const change of changes) {
    const [heading, ...details] = printable(format(change)).split("\n");
    const text = details.map((line) => `\n${line}`).join("");
    await write(
      `${BOLD}${heading}${PLAIN}${text.replace(/\[-.*?-\]|\{\+.*?\+\}/gs, (part) => (part[0] === "[" ? RED : GREEN) + part + PLAIN)}\n`,
    );
    count++;
  }
  return count;
}
