// The commands that make and query the search index.
import type { Command } from "commander";
import { DOCUMENT_TYPES } from "../../api/names.js";
import type { CopiesOptions, Copy, Hit, IndexOptions, IndexSummary, SearchOptions } from "../../index.js";
import { formatCount, formatDuration, plural } from "../../model/units.js";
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
        else await write(hits.map((hit, at) => formatHit(hit, Number(flags.offset ?? 0) + at + 1)).join("\n"));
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

function formatHit({ title, url, type, snippet, highlights }: Hit, place: number): string {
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
        await printRows(copies, globals.json, formatCopy);
      }),
    );
}

function formatCopy({ share, file, url, excerpt }: Copy): string {
  const percent = share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
  return `${percent.padStart(4)} of ${file === "-" ? "the text" : file} is in ${url}${excerpt && `\n     ${excerpt}`}`;
}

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
        if (summary) await printRows([summary], globals.json, () => formatIndexed(summary, Date.now() - startedAt));
      }),
    );
}

function formatIndexed({ documents, read, unreadable }: IndexSummary, elapsedMs: number): string {
  const holds = `The index holds ${plural(documents, "page")}`;
  if (read === 0) return `${holds}, and is up to date.`;
  const lacking = unreadable > 0 ? `, ${formatCount(unreadable)} of them without their text` : "";
  return `Indexed ${plural(read, "page")} in ${formatDuration(elapsedMs)}${lacking}. ${holds}.`;
}
