import type { Command } from "commander";
import type { ExportKind, ExportOptions, ExportSummary, Site } from "../../index.js";
import { InputError } from "../../model/errors.js";
import { formatCount, formatSize, plural } from "../../model/units.js";
import { type Globals, withSite } from "../context.js";
import { repeated } from "../flags.js";
import { EXIT, log, printJson, warn } from "../output.js";

type Flags = Omit<ExportOptions, "out"> & { out?: string };

const NOTES = `
Kinds:
  jsonl      a line for each page: text, Markdown and metadata
  csv        a row for each page, for a spreadsheet
  markdown   a folder with a file for each page, manifest.json and llms.txt
  sitemap    the pages as sitemap XML
  graph      a row for each link
  mirror     a folder that opens in a browser, offline
  wacz       one file for replay tools, such as ReplayWeb.page

Examples:
  dragline export markdown --out docs
  dragline export wacz --out site.wacz
  dragline export jsonl --chunk 2000 --purpose ai-input > chunks.jsonl
  dragline export csv --select price=.price --select image=img@src --out shop.csv`;

export function addExport(program: Command): void {
  const command = program
    .command("export")
    .description("write the crawl as JSON Lines, CSV, Markdown, a sitemap, a link graph, a mirror or a WACZ")
    .argument("<kind>", "jsonl, csv, markdown, sitemap, graph, mirror or wacz")
    .option("--out <path>", "a file in place of standard output; for markdown and mirror, a folder")
    .option("--select <name=css>", "add a field from a CSS selector; repeatable", repeated)
    .option("--chunk <size>", "jsonl, csv: split pages by heading into parts of at most this many characters")
    .option("--purpose <use>", "leave out what publishers refuse for search, ai-input or ai-train")
    .option("--min-relevance <n>", "in a crawl with a topic, leave out pages below this relevance, from 0 to 1")
    .option("--format <name>", "graph: csv, jsonl or dot (default: csv)")
    .option("--base <url>", "sitemap: where its parts will be served, if it needs several")
    .addHelpText("after", NOTES)
    .action((kind: ExportKind, flags: Flags) =>
      withSite(command, (site, globals) => runExport(site, kind, flags, globals)),
    );
}

/** Runs an export that needs no index, with its progress. After Ctrl-C it gives undefined and sets the exit code. */
async function withWriting(
  { quiet }: Globals,
  kind: "mirror" | "wacz",
  work: (hooks: Partial<ExportOptions>) => Promise<ExportSummary>,
): Promise<ExportSummary | undefined> {
  const [{ interruptible }, { StatusLine }] = await Promise.all([import("../interrupt.js"), import("../progress.js")]);
  const line = quiet ? undefined : new StatusLine();
  const [verb, amount] = kind === "wacz" ? ["Packing", formatSize] : ["Saving file", formatCount];
  const hooks: Partial<ExportOptions> = {
    onWritten: ({ done, total }) => line?.show(() => `${verb} ${amount(done)} of ${amount(total)}`),
    onWarning: (message) => {
      line?.clear();
      warn(message);
    },
  };
  return interruptible(async (signal) => {
    try {
      return await work({ ...hooks, signal }).finally(() => line?.clear());
    } catch (error) {
      if (!signal.aborted) throw error;
      log("Interrupted before the export was whole. The crawl is unharmed; run the command again.");
      process.exitCode = EXIT.interrupted;
      return undefined;
    }
  });
}

export async function runExport(site: Site, kind: ExportKind, flags: Flags, globals: Globals): Promise<void> {
  const out = flags.out === undefined || flags.out === "-" ? process.stdout : flags.out;
  const printsJson = globals.json && out === process.stdout;
  const format = flags.format ?? (printsJson && kind === "graph" ? "jsonl" : undefined);
  if (kind === "wacz" && out === process.stdout && flags.out !== "-") {
    throw new InputError("A WACZ is a ZIP file. Add --out FILE.wacz, or --out - to send it down a pipe.");
  }
  if (
    printsJson &&
    (kind === "csv" || kind === "wacz" || kind === "sitemap" || (kind === "graph" && format !== "jsonl"))
  ) {
    throw new InputError("This export is not JSON. Leave out --json, or add --out FILE to get a summary as JSON.");
  }
  const work = (hooks: Partial<ExportOptions>): Promise<ExportSummary> =>
    site.export(kind, { ...flags, ...hooks, format, out });
  const summary = await (kind === "mirror" || kind === "wacz"
    ? withWriting(globals, kind, work)
    : (await import("../indexing.js")).withIndexing(globals, work));
  if (!summary) return;
  if (globals.json && !printsJson) await printJson(summary);
  else if (!globals.quiet) log(describe(summary, kind, flags));
}

function describe(summary: ExportSummary, kind: ExportKind, { out, chunk, purpose }: Flags): string {
  const { rows, written, unchanged = 0, removed = 0, parts, refused, irrelevant, start, captures = 0, bytes } = summary;
  const unit = kind === "graph" ? "link" : kind === "mirror" ? "file" : chunk ? "chunk" : "page";
  return [
    `Exported ${plural(rows, unit)}${out && out !== "-" ? ` to ${out}` : ""}.`,
    written !== undefined &&
      `Files: ${formatCount(written)} written, ${formatCount(unchanged)} unchanged, ${formatCount(removed)} removed.`,
    start && `Open ${start}`,
    bytes !== undefined && `It holds ${plural(captures, "response")} in ${formatSize(bytes)}.`,
    parts && `It is an index of ${plural(parts.length, "file")} beside it.`,
    refused > 0 && `Left out ${plural(refused, "page")} refused for ${purpose}.`,
    irrelevant > 0 && `Left out ${plural(irrelevant, "page")} below --min-relevance.`,
  ]
    .filter(Boolean)
    .join(" ");
}
