import { extname } from "node:path";
import type { Command } from "commander";
import { EXPORT_FORMATS, EXPORT_KINDS, type ExportFormat, formatOf } from "../../api/export.js";
import type { ExportKind, ExportOptions, ExportSummary, Site } from "../../index.js";
import { InputError } from "../../model/errors.js";
import { flagOf } from "../../model/option-values.js";
import { formatCount, formatSize, plural } from "../../model/units.js";
import { type Globals, withSite } from "../context.js";
import { repeated } from "../flags.js";
import { log, printJson } from "../output.js";

type Flags = Omit<ExportOptions, "out"> & { out?: string };

const NOTES = `
Kinds:
${EXPORT_FORMATS.map(({ name, help }) => `  ${name.padEnd(10)} ${help}`).join("\n")}

Examples:
  dragline export markdown --out docs
  dragline export wacz --out site.wacz
  dragline export jsonl --chunk 2000 --purpose ai-input > chunks.jsonl
  dragline export csv --select price=.price --select image=img@src --out shop.csv`;

const INTERRUPTED = "Interrupted before the export was whole. The crawl is unharmed; run the command again.";

function listed(words: readonly string[], conjunction: string): string {
  return `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}

export function addExport(program: Command): void {
  const titles = EXPORT_FORMATS.map(({ title }) => title);
  const folders = EXPORT_FORMATS.filter(({ fileName }) => !fileName).map(({ name }) => name);
  const command = program
    .command("export")
    .description(`write the crawl as ${listed(titles, "or")}`)
    .argument("<kind>", listed(EXPORT_KINDS, "or"))
    .option("--out <path>", `a file in place of standard output; for ${listed(folders, "and")}, a folder`)
    .addHelpText("after", NOTES)
    .action((kind: ExportKind, flags: Flags) =>
      withSite(command, (site, globals) => runExport(site, kind, flags, globals)),
    );
  const options = new Map(EXPORT_FORMATS.flatMap((format) => Object.entries(format.options)));
  for (const [name, { takes, help, repeatable }] of options) {
    if (repeatable) command.option(`${flagOf(name)} <${takes}>`, `${help}; repeatable`, repeated);
    else command.option(`${flagOf(name)} <${takes}>`, help);
  }
}

export async function runExport(site: Site, kind: ExportKind, flags: Flags, globals: Globals): Promise<void> {
  const format = formatOf(kind);
  const { title, progress } = format;
  const out = flags.out === undefined || flags.out === "-" ? process.stdout : flags.out;
  const printsJson = globals.json && out === process.stdout;
  const options = { ...(printsJson && format.asJson), ...flags, out };
  const fileName = format.fileName?.(options);
  if (format.isZip && flags.out === undefined) {
    const [subject, ending] = [title[0]!.toUpperCase() + title.slice(1), extname(fileName!)];
    throw new InputError(`${subject} is a ZIP file. Add --out FILE${ending}, or --out - to send it down a pipe.`);
  }
  if (printsJson && fileName?.endsWith(".jsonl") === false)
    throw new InputError("This export is not JSON. Leave out --json, or add --out FILE to get a summary as JSON.");
  const summary = await (progress
    ? (await import("../working.js")).withProgress(globals, INTERRUPTED, ({ show, ...hooks }) =>
        site.export(kind, { ...options, ...hooks, onWritten: (written) => show(() => progress(written)) }),
      )
    : (await import("../indexing.js")).withIndexing(globals, (hooks) => site.export(kind, { ...options, ...hooks })));
  if (!summary) return;
  if (globals.json && !printsJson) await printJson(summary);
  else if (!globals.quiet) log(describe(summary, format, flags));
}

function describe(summary: ExportSummary, format: ExportFormat, { out, chunk, purpose }: Flags): string {
  const { rows, written, unchanged = 0, removed = 0, parts, refused, irrelevant, start, captures = 0, bytes } = summary;
  const unit = format.unit ?? (chunk ? "chunk" : "page");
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
