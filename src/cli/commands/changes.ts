import { stripVTControlCharacters } from "node:util";
import type { LastRecrawl } from "../../api/read/changes.js";
import { CHANGES_OPTIONS } from "../../api/settings/command-options.js";
import type { Change } from "../../index.js";
import { type DiffPart, markedUp } from "../../model/changes.js";
import { plural } from "../../model/units.js";
import { defineCommand } from "../command.js";
import { hasColours, printable, write } from "../output.js";

const [RED, GREEN, BOLD, PLAIN] = ["\x1b[31m", "\x1b[32m", "\x1b[1m", "\x1b[0m"];
const COLOURS = { same: "", removed: RED, added: GREEN };
const INDENT = " ".repeat(8);

export const changes = defineCommand({
  description: "show what changed in pages' main text and links; by default what the latest run found",
  options: CHANGES_OPTIONS,
  async run(cli, options) {
    const site = await cli.open();
    const found = site.changes(options);
    const count =
      !cli.globals.json && hasColours()
        ? await printInColour(found)
        : await cli.print(found, (change) => format(change, markedUp));
    const recrawl = options.against ? undefined : await site.lastRecrawl();
    if (recrawl?.unchecked) cli.note(uncheckedLines(recrawl, cli.dirFlag));
    if (count > 0 || (recrawl?.unchecked && recrawl.checked === 0 && !options.since)) return;
    const rest = options.all ? "" : "\nFor menus, and pages that exports leave out: --all";
    if (options.against) cli.note(`The two crawls do not differ.${rest}`);
    else if (options.since) cli.note(`Nothing has changed since then.${rest}`);
    else cli.note(`The latest run found no changes. For earlier ones: --since 7d${rest}`);
  },
});

function uncheckedLines({ unchecked, causes }: LastRecrawl, dirFlag: string): string {
  return [
    `The latest recrawl could not check ${plural(unchecked, "page")}, which may have changed.`,
    ...causes.map(({ rule, pages }) => `  ${plural(pages, "page")}: ${rule}`),
    `To ask for them: dragline recrawl --resume${dirFlag}`,
  ].join("\n");
}

/** Breaks a line between words. One that is longer than `width` stays whole. */
function wrapped(line: string, width: number): string[] {
  const lines: string[] = [];
  let length = Infinity;
  for (const word of line.split(" ")) {
    const shown = stripVTControlCharacters(word).length;
    length += 1 + shown;
    if (lines.length > 0 && length <= width) lines[lines.length - 1] += ` ${word}`;
    else {
      lines.push(word);
      length = shown;
    }
  }
  return lines;
}

function format(change: Change, show: (parts: DiffPart[]) => string): string {
  const { kind, url, location, parts, linksAdded = [], linksRemoved = [] } = change;
  const width = (process.stdout.columns || Infinity) - INDENT.length;
  const details = [
    ...(parts ? show(parts).split("\n") : []).flatMap((line) => wrapped(line, width)),
    ...linksAdded.map((text) => `link ${show([{ type: "added", text }])}`),
    ...linksRemoved.map((text) => `link ${show([{ type: "removed", text }])}`),
  ];
  return [
    `${kind.padEnd(INDENT.length)}${url}${location ? ` → ${location}` : ""}`,
    ...details.map((line) => INDENT + line),
  ].join("\n");
}

/** The colours are added after the page's own text has been made harmless. */
function coloured(parts: DiffPart[]): string {
  return parts.map((part) => COLOURS[part.type] + printable(markedUp([part])) + PLAIN).join("");
}

async function printInColour(changes: AsyncIterable<Change>): Promise<number> {
  let count = 0;
  for await (const change of changes) {
    const [heading, ...details] = format(change, coloured).split("\n");
    await write(`${[BOLD + printable(heading!) + PLAIN, ...details].join("\n")}\n`);
    count++;
  }
  return count;
}
