import type { Command } from "commander";
import { DOCUMENT_TYPES } from "../../api/names.js";
import type { Hit, SearchOptions } from "../../index.js";
import { withSite } from "../context.js";
import { log, printable, printRows, write } from "../output.js";

const NOTES = `
A query is any text. Not all of its words need match, and these narrow it:
  "small boats"            this phrase
  -river                   without this word or "phrase"
  site:example.com/docs    this domain and its subdomains, and optionally a port or a folder
  lang:fr                  this language
  type:pdf                 ${DOCUMENT_TYPES.join(", ")}

Quote the whole query, so that the shell keeps its quotes and a -word is not taken for a flag:
  dragline search '"small boats" sailing -river'`;

export function addSearch(program: Command): void {
  const command = program
    .command("search")
    .description("search the crawl's pages, documents and media")
    .argument("<query...>")
    .option("--limit <n>", "how many hits (default: 10)")
    .option("--offset <n>", "pass over this many of the best")
    .option("--purpose <use>", "leave out what publishers refuse for search, ai-input or ai-train")
    .addHelpText("after", NOTES)
    .action((words: string[], flags: SearchOptions) =>
      withSite(command, async (site, globals) => {
        const { withIndexing } = await import("../indexing.js");
        const query = words.join(" ");
        const hits = await withIndexing(globals, (hooks) => site.search(query, { ...flags, ...hooks }));
        if (!hits) return;
        if (hits.length === 0 && !globals.quiet) log(`No page matches.${hintFor(query)}`);
        if (globals.json) await printRows(hits, true, String);
        else await write(hits.map((hit, at) => format(hit, Number(flags.offset ?? 0) + at + 1)).join("\n"));
      }),
    );
}

function hintFor(query: string): string {
  const type = /(?:^|\s)type:(\w+)/i.exec(query)?.[1]?.toLowerCase();
  const isUnknown = type !== undefined && !DOCUMENT_TYPES.some((known) => known === type);
  return isUnknown ? ` The types are ${DOCUMENT_TYPES.join(", ")}.` : "";
}

/** Escape codes are added only around text that has been made printable. */
function styled(code: number, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors()
    ? `\x1b[${code}m${printable(text)}\x1b[0m`
    : printable(text);
}

function format({ title, url, type, snippet, highlights }: Hit, place: number): string {
  let marked = "";
  let shown = 0;
  for (const [start, end] of highlights) {
    marked += printable(snippet.slice(shown, start)) + styled(33, snippet.slice(start, end));
    shown = end;
  }
  marked += printable(snippet.slice(shown));
  const heading = `${String(place).padStart(2)}. ${styled(1, title || url)}${type === "html" ? "" : ` [${type}]`}`;
  return `${[heading, title && styled(36, url), marked].filter(Boolean).join("\n    ")}\n`;
}
