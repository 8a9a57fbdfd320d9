// The commands that make and query the search index.

import { COPIES_OPTIONS, DOCUMENT_TYPES, INDEX_OPTIONS, SEARCH_OPTIONS } from "../../api/settings/command-options.js";
import type { Copy, Hit, IndexSummary } from "../../index.js";
import { PAGE_KINDS } from "../../model/document.js";
import { formatCount, formatDuration, plural } from "../../model/units.js";
import { defineCommand } from "../command.js";
import { hasColours, printable, write } from "../output.js";

export const search = defineCommand({
  description: "search the crawl's pages, documents and media",
  argument: ["<query...>"],
  options: SEARCH_OPTIONS,
  notes: `
A query is any text. Not all of its words need match, and these narrow it:
  "small boats"            this phrase
  -river                   without this word or "phrase"
  site:example.com/docs    this domain and its subdomains, and optionally a port or a folder
  lang:fr                  this language
  type:pdf                 ${DOCUMENT_TYPES.join(", ")}
  kind:article             ${PAGE_KINDS.join(", ")}

Quote the whole query, so that the shell keeps its quotes and a -word is not taken for a flag:
  dragline search '"small boats" sailing -river'`,
  async run(cli, options) {
    const query = cli.args.join(" ");
    let noindex = 0;
    const onNoindex = (pages: number): void => {
      noindex = pages;
    };
    const hits = await cli.indexing((site, hooks) => site.search(query, { ...options, ...hooks, onNoindex }));
    if (!hits) return;
    if (hits.length + noindex === 0) cli.note(`No page matches.${hintFor(query)}`);
    if (cli.globals.json) await cli.print(hits, String);
    else await write(hits.map((hit, at) => formatHit(hit, Number(options.offset ?? 0) + at + 1)).join("\n"));
    if (noindex > 0) {
      const pages = `${noindex < 1000 ? "" : "at least "}${plural(noindex, "matching page")}`;
      cli.note(`Left out ${pages} marked noindex. To search such pages too: --include-noindex`);
    }
  },
});

function hintFor(query: string): string {
  const choices: Record<string, readonly string[]> = { type: DOCUMENT_TYPES, kind: PAGE_KINDS };
  for (const [, name, value] of query.toLowerCase().matchAll(/(?:^|\s)(type|kind):(\w+)/g)) {
    if (!choices[name!]!.includes(value!)) return ` The ${name}s are ${choices[name!]!.join(", ")}.`;
  }
  return "";
}

/** Escape codes are added only around text that has been made printable. */
function styled(code: number, text: string): string {
  return hasColours() ? `\x1b[${code}m${printable(text)}\x1b[0m` : printable(text);
}

function formatHit({ title, url, type, snippet, highlights, noindex }: Hit, position: number): string {
  let marked = "";
  let shown = 0;
  for (const [start, end] of highlights) {
    marked += printable(snippet.slice(shown, start)) + styled(33, snippet.slice(start, end));
    shown = end;
  }
  marked += printable(snippet.slice(shown));
  const heading = `${String(position).padStart(2)}. ${styled(1, title || url)}${type === "html" ? "" : ` [${type}]`}${noindex ? " [noindex]" : ""}`;
  return `${[heading, title && styled(36, url), marked].filter(Boolean).join("\n    ")}\n`;
}

export const copies = defineCommand({
  description: "find the pages that hold passages of a text",
  argument: ["<file...>", "text, Markdown, HTML, PDF or an office file; - is standard input"],
  options: COPIES_OPTIONS,
  async run(cli, options) {
    const found = await cli.indexing((site, hooks) => site.copies(cli.args, { ...options, ...hooks }));
    if (found) await cli.print(found, formatCopy, "No page holds a passage of that text.");
  },
});

function formatCopy({ share, file, url, excerpt }: Copy): string {
  const percent = share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
  return `${percent.padStart(4)} of ${file === "-" ? "the text" : file} is in ${url}${excerpt && `\n     ${excerpt}`}`;
}

export const index = defineCommand({
  description: "bring the search index and ranks up to date; search, copies and export do so when needed",
  options: INDEX_OPTIONS,
  async run(cli, options) {
    await cli.open();
    const startedAt = Date.now();
    const summary = await cli.indexing((site, hooks) => site.index({ ...options, ...hooks }));
    if (summary) await cli.print([summary], () => formatIndexed(summary, Date.now() - startedAt));
  },
});

function formatIndexed({ documents, read, unreadable }: IndexSummary, elapsedMs: number): string {
  const holds = `The index holds ${plural(documents, "page")}`;
  if (read === 0) return `${holds}, and is up to date.`;
  const lacking = unreadable > 0 ? `, ${formatCount(unreadable)} of them without their text` : "";
  return `Indexed ${plural(read, "page")} in ${formatDuration(elapsedMs)}${lacking}. ${holds}.`;
}
