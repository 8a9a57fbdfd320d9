import { extname } from "node:path";
import { EXPORT_FORMATS, EXPORT_KINDS, EXPORT_OPTIONS, type ExportFormat, formatOf } from "../../api/export.js";
import { PURPOSES } from "../../api/settings/command-options.js";
import type { ExportKind, ExportOptions, ExportSummary } from "../../index.js";
import { InputError } from "../../model/errors.js";
import { listed } from "../../model/option-values.js";
import { formatCount, formatSize, plural } from "../../model/units.js";
import { defineCommand, type Invocation } from "../command.js";
import { printJson } from "../output.js";
import { unlistedLines } from "../reasons.js";

type Flags = Omit<ExportOptions, "out"> & { out?: string };

const INTERRUPTED = "Interrupted before the export was whole. The crawl is unharmed; run the command again.";

const TITLES = EXPORT_FORMATS.map(({ title }) => title);

export const exportCommand = defineCommand({
  description: `write the crawl as ${listed(TITLES, "or")}`,
  argument: ["<kind>", listed(EXPORT_KINDS, "or")],
  options: EXPORT_OPTIONS,
  notes: `
Kinds:
${EXPORT_FORMATS.map(({ name, help }) => `  ${name.padEnd(10)} ${help}`).join("\n")}

Examples:
  dragline export markdown --out docs
  dragline export wacz --out site.wacz
  dragline export jsonl --chunk 2000 --purpose ai-input > chunks.jsonl
  dragline export jsonl --chunk 2000 --sync store.sync
  dragline export csv --select price=.price --select image=img@src --out shop.csv
  dragline export records --each .card --select title=h2 --select url=a@href`,
  run: (cli, flags) => runExport(cli, cli.args[0] as ExportKind, flags),
});

export async function runExport(cli: Invocation, kind: ExportKind, flags: Flags): Promise<void> {
  const site = await cli.open();
  const format = formatOf(kind);
  const { title, progress } = format;
  const out = flags.out === undefined || flags.out === "-" ? process.stdout : flags.out;
  const printsJson = cli.globals.json && out === process.stdout;
  const options = { ...(printsJson && format.asJson), ...flags, out };
  const fileName = format.fileName?.(options);
  if (format.isZip && flags.out === undefined) {
    const [subject, ending] = [title[0]!.toUpperCase() + title.slice(1), extname(fileName!)];
    throw new InputError(`${subject} is a ZIP file. Add --out FILE${ending}, or --out - to send it down a pipe.`);
  }
  if (printsJson && fileName?.endsWith(".jsonl") === false)
    throw new InputError("This export is not JSON. Leave out --json, or add --out FILE to get a summary as JSON.");
  const summary = await (progress
    ? cli.cancellable(INTERRUPTED, ({ signal, onWarning }) =>
        site.export(kind, {
          ...options,
          signal,
          onWarning,
          onWritten: (written) => cli.line.show(() => progress(written)),
        }),
      )
    : cli.indexing((_, hooks) => site.export(kind, { ...options, ...hooks })));
  if (!summary) return;
  if (cli.globals.json && !printsJson) await printJson(summary);
  else cli.note(describe(summary, format, flags));
}

function describe(summary: ExportSummary, format: ExportFormat, { out, chunk, purpose }: Flags): string {
  const { rows, written, unchanged = 0, removed = 0, parts, refused, irrelevant, start, captures = 0, bytes } = summary;
  const unit = format.unit ?? (chunk ? "chunk" : "page");
  const { steps, filtered } = summary;
  const what = steps ? `${plural(steps.upsert, "upsert")} and ${plural(steps.delete, "delete")}` : plural(rows, unit);
  const result = [
    `Exported ${what}${out && out !== "-" ? ` to ${out}` : ""}.`,
    written !== undefined &&
      `Files: ${formatCount(written)} written, ${formatCount(unchanged)} unchanged, ${formatCount(removed)} removed.`,
    start && `Open ${start}`,
    bytes !== undefined && `It holds ${plural(captures, "response")} in ${formatSize(bytes)}.`,
    parts && `It is an index of ${plural(parts.length, "file")} beside it.`,
    filtered && `Left out ${plural(filtered, "page")} by --include, --exclude or --kind.`,
    refused > 0 && `Left out ${plural(refused, "page")} refused for ${purpose}.`,
    irrelevant > 0 && `Left out ${plural(irrelevant, "page")} below --min-relevance.`,
  ]
    .filter(Boolean)
    .join(" ");
  return [result, ...unlistedLines("Left out:", summary.unlisted), ...refusalLines(summary)].join("\n");
}

function refusalLines({ refusals }: ExportSummary): string[] {
  if (!refusals) return [];
  const uses = PURPOSES.flatMap((use) => (refusals[use] ? `${use} (${formatCount(refusals[use])})` : []));
  return [
    `Publishers refuse some use of ${plural(refusals.pages, "exported page")}: ${uses.join(", ")}. To leave them out: --purpose USE`,
  ];
}
