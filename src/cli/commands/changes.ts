import { CHANGES_OPTIONS } from "../../api/command-options.js";
import type { Change } from "../../index.js";
import { defineCommand } from "../command.js";
import { hasColours, printable, write } from "../output.js";

const [RED, GREEN, BOLD, PLAIN] = ["\x1b[31m", "\x1b[32m", "\x1b[1m", "\x1b[0m"];
const INDENT = " ".repeat(8);

export const changes = defineCommand({
  description: "show what changed in pages' main text and links; by default what the latest run found",
  options: CHANGES_OPTIONS,
  async run(cli, options) {
    const found = (await cli.open()).changes(options);
    const count = !cli.globals.json && hasColours() ? await printInColour(found) : await cli.print(found, format);
    if (count > 0) return;
    if (options.against) cli.note("The two crawls do not differ.");
    else if (options.since) cli.note("Nothing has changed since then.");
    else cli.note("The latest run found no changes. For earlier ones: --since 7d");
  },
});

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
