import type { Command } from "commander";
import type { ExportKind, ExportOptions, ExportSummary, Site } from "../../index.js";
import { InputError } from "../../model/errors.js";
import { formatCount, plural } from "../../model/units.js";
import { type Globals, withSite } from "../context.js";
import { log, printRows } from "../output.js";

type Flags = Omit<ExportOptions, "out"> & { out?: string };

const NOTES = `
Kinds:
  jsonl      a line for each page: text, Markdown and metadata
  csv        a row for each page, for a spreadsheet
  markdown   a folder with a file for each page, manifest.json and llms.txt
  sitemap    the pages as sitemap XML
  graph      a row for each link

Examples:
  dragline export markdown --out docs
  dragline export jsonl --chunk 2000 --purpose ai-input > chunks.jsonl
  dragline export csv --select price=.price --select image=img@src --out shop.csv`;

export function addExport(program: Command): void {
  const command = program
    .command("export")
    .description("write the crawl as JSON Lines, CSV, Markdown, a sitemap or a link graph")
    .argument("<kind>", "jsonl, csv, markdown, sitemap or graph")
    .option("--out <path>", "a file in place of standard output; for markdown, a folder")
    .option("--select <name=css>", "add a field from a CSS selector; repeatable", (field, earlier?: string[]) => [
      ...(earlier ?? []),
      field,
    ])
    .option("--chunk <size>", "jsonl, csv: split pages by heading into parts of at most this many characters")
    .option("--purpose <use>", "leave out what publishers refuse for search, ai-input or ai-train")
    .option("--min-relevance <n>", "in a crawl with a topic, leave out pages below this relevance, from 0 to 1")
    .option("--format <name>", "graph: csv, jsonl or dot (default: csv)")
    .option("--base <url>", "sitemap: where its parts will be served, if it needs several")
    .addHelpText("after", NOTES)
    .action((kind: ExportKind, flags: Flags) => withSite(command, (site, globals) => run(site, kind, flags, globals)));
}

async function run(site: Site, kind: ExportKind, flags: Flags, globals: Globals): Promise<void> {
  const { withIndexing } = await import("../indexing.js");
  const out = flags.out === undefined || flags.out === "-" ? process.stdout : flags.out;
  const printsJson = globals.json && out === process.stdout;
  const format = flags.format ?? (printsJson && kind === "graph" ? "jsonl" : undefined);
  if (printsJson && (kind === "csv" || kind === "sitemap" || (kind === "graph" && format !== "jsonl"))) {
    throw new InputError("This export is not JSON. Leave out --json, or add --out FILE to get a summary as JSON.");
  }
  const summary = await withIndexing(globals, (hooks) => site.export(kind, { ...flags, ...hooks, format, out }));
  if (!summary) return;
  if (globals.json && !printsJson) await printRows([summary], true, String);
  else if (!globals.quiet) log(describe(summary, kind, flags));
}

function describe(summary: ExportSummary, kind: ExportKind, { out, chunk, purpose }: Flags): string {
  const { rows, written, unchanged = 0, removed = 0, parts, refused, irrelevant } = summary;
  const unit = kind === "graph" ? "link" : chunk ? "chunk" : "page";
  return [
    `Exported ${plural(rows, unit)}${out && out !== "-" ? ` to ${out}` : ""}.`,
    written !== undefined &&
      `Files: ${formatCount(written)} written, ${formatCount(unchanged)} unchanged, ${formatCount(removed)} removed.`,
    parts && `It is an index of ${plural(parts.length, "file")} beside it.`,
    refused > 0 && `Left out ${plural(refused, "page")} refused for ${purpose}.`,
    irrelevant > 0 && `Left out ${plural(irrelevant, "page")} below --min-relevance.`,
  ]
    .filter(Boolean)
    .join(" ");
}
