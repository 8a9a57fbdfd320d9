// The commands that look after a stored crawl.

import { IMPORT_OPTIONS, PRUNE_OPTIONS, REPAIR_OPTIONS } from "../../api/settings/command-options.js";
import type {
  ImportProgress,
  ImportSummary,
  Omission,
  RepairProgress,
  RepairSummary,
  Verification,
  VerifyProgress,
} from "../../index.js";
import { RESTORE_ADVICE } from "../../model/errors.js";
import { formatCount, formatSize, plural } from "../../model/units.js";
import { literalClass } from "../../url/address.js";
import { hostnameOf, originOf } from "../../url/key.js";
import { defineCommand } from "../command.js";
import { EXIT, log, print, printJson } from "../output.js";

const LISTED = 10;
const INTERRUPTED = "Interrupted before the repair was done. Nothing is lost; run the command again.";
const STEPS: Record<RepairProgress["step"], string> = {
  checking: "Checking the archive",
  reading: "Listing its records",
  rebuilding: "Rebuilding the database",
};
const ERRORS_SHOWN = 20;

export const prune = defineCommand({
  description: "retire the least valuable pages, and free their disk space",
  options: PRUNE_OPTIONS,
  async run(cli, options) {
    const { json } = cli.globals;
    const onPage = options.dryRun && !json ? (url: string): void => void process.stdout.write(`${url}\n`) : undefined;
    const summary = await cli.indexing((site, hooks) => site.prune({ ...options, ...hooks, onPage }));
    if (!summary) return;
    if (json) return printJson(summary);
    const what = `${plural(summary.pages, "page")} and ${plural(summary.versions, "older version")}`;
    if (options.dryRun) log(`Would remove ${what}, and free about ${formatSize(summary.bytes)}.`);
    else await print(`Removed ${what}, and freed ${formatSize(summary.bytes)}.`);
  },
});

export const repair = defineCommand({
  description: "make the database agree with the archive, after damage to either; makes no request",
  options: REPAIR_OPTIONS,
  async run(cli, options) {
    const site = await cli.open({ create: options.archive !== undefined });
    const onProgress = ({ step, done, total }: RepairProgress): void =>
      cli.line.show(() => `${STEPS[step]}: ${Math.floor((100 * done) / total)}%`);
    const summary = await cli.cancellable(INTERRUPTED, (hooks) => site.repair({ ...options, ...hooks, onProgress }));
    if (summary) await cli.print([summary], () => describeRepair(summary, cli.dirFlag));
  },
});

function listed(heading: string, items: readonly string[]): string | false {
  const more = items.length > LISTED ? [`… and ${formatCount(items.length - LISTED)} more; --json lists all`] : [];
  return items.length > 0 && [heading, ...items.slice(0, LISTED), ...more].join("\n  ");
}

function describeRepair(summary: RepairSummary, dir: string): string {
  const { database, recoveredVisits, lostPages, lostVisits, damagedFiles, inferredSettings, fetched, queued } = summary;
  if (!summary.repaired) return "The archive and the database agree. There is nothing to repair.";
  const losses = damagedFiles.map(({ file, lostBytes }) => `${file}: ${formatSize(lostBytes)} lost`);
  return [
    database !== "readable" && `The database was ${database}, and has been made again from the archive.`,
    recoveredVisits > 0 && `Recovered ${plural(recoveredVisits, "visit")} from the archive.`,
    listed("Missing, cut or damaged:", losses),
    lostVisits > 0 && `Lost the bodies of ${plural(lostVisits, "visit")}.`,
    lostPages > 0 && `Queued ${plural(lostPages, "URL")} again, whose latest version is lost.`,
    (database !== "readable" || recoveredVisits > 0) &&
      queued > 0 &&
      "The archive has no record of URLs that failed or that a guard set aside, so those are queued too.",
    listed("The archive does not state all seeds. These were inferred:", summary.inferredSeeds),
    inferredSettings &&
      `The archive does not state the settings. Inferred: ${Object.keys(inferredSettings).length > 0 ? JSON.stringify(inferredSettings) : "the defaults"}. ` +
        "Give any others again with the next crawl, above all --exclude, --delay, --proxy and limits.",
    listed("Kept as they were, until you delete them:", summary.setAside),
    `The crawl now has ${plural(fetched, "fetched URL")}, and ${formatCount(queued)} queued.`,
    queued + lostPages > 0 && `To fetch what is queued: dragline crawl${dir}`,
  ]
    .filter(Boolean)
    .join("\n");
}

const OMISSIONS: Record<Omission, string> = {
  "not-web": "no web page, such as a DNS lookup or extracted text",
  "not-get": "a response to POST, HEAD or the like",
  "no-answer": "a server error, a byte range, or a 304 that names no original",
  "no-original": "a revisit without its original; import it together with the file that holds that",
  unreadable: "no valid date, not HTTP, a body that cannot be decoded, or a bot wall",
  cut: "cut short, of a page that the crawl has whole",
};

export const importCommand = defineCommand({
  description: "add the pages of WARC and WACZ files from any tool; makes no request",
  argument: ["<files...>", "WARC files, gzipped or not, and WACZ files"],
  options: IMPORT_OPTIONS,
  async run(cli, options) {
    const site = await cli.open({ create: true });
    const onProgress = ({ step, done, total }: ImportProgress): void =>
      cli.line.show(() => `${step === "reading" ? "Reading" : "Adding"}: ${Math.floor((100 * done) / (total || 1))}%`);
    const summary = await cli.cancellable("Interrupted. Run the command again to add the rest.", (hooks) =>
      site.import(cli.args, { ...options, ...hooks, onProgress }),
    );
    if (!summary) return;
    await cli.print([summary], () => describeImport(summary, cli.dirFlag));
    if (summary.visits + summary.known === 0) process.exitCode = EXIT.failed;
  },
});

function describeImport(summary: ImportSummary, dir: string): string {
  const { visits, older, cut, known, damaged, seeds, fetched, queued } = summary;
  const omitted = Object.entries(summary.omitted).map(
    ([why, count]) => `${formatCount(count)}: ${OMISSIONS[why as Omission]}`,
  );
  const isPrivate = (url: string): boolean => (literalClass(hostnameOf(originOf(url))) ?? "public") !== "public";
  return [
    `Imported ${plural(visits, "visit")}${known > 0 ? `; the crawl had ${formatCount(known)} already` : ""}.`,
    older > 0 && `Older than the stored version, and so only in a page's history: ${formatCount(older)}.`,
    cut > 0 && `Cut short by the tool that fetched them: ${formatCount(cut)}.`,
    damaged > 0 && `Passed over ${plural(damaged, "damaged part")} of the files.`,
    listed("Records left out:", omitted),
    listed("The scope now has the hosts of these seeds:", seeds),
    `The crawl has ${plural(fetched, "fetched URL")}, and ${formatCount(queued)} queued.`,
    visits > 0 && `To refresh it: dragline recrawl${dir}${seeds.some(isPrivate) ? " --allow-private" : ""}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export const verify = defineCommand({
  description: "check that the archive is whole, and that it and the database agree",
  async run(cli) {
    const site = await cli.open();
    const onProgress = ({ step, done, total }: VerifyProgress): void =>
      cli.line.show(() => `Reading the ${step}: ${Math.min(100, Math.floor((100 * done) / total))}%`);
    const result = await cli.cancellable(undefined, ({ signal }) => site.verify({ signal, onProgress }));
    if (!result) return;
    await cli.print([result], () => describeVerification(result, cli.dirFlag));
    if (result.faultCount > 0) process.exitCode = EXIT.failed;
  },
});

function describeVerification(result: Verification, dir: string): string {
  const { files, bytes, records, urls, visits, faults, faultCount } = result;
  const archive = `${plural(records, "record")} in ${plural(files, "WARC file")} (${formatSize(bytes)})`;
  const read = `Read ${archive}, and ${plural(visits, "visit")} among ${plural(urls, "URL")}.`;
  if (faultCount === 0) return `${read} The archive and the database agree.`;
  const more = faultCount > ERRORS_SHOWN ? [`… and ${formatCount(faultCount - ERRORS_SHOWN)} more.`] : [];
  const shown = faults.slice(0, ERRORS_SHOWN).map(({ message }) => message);
  return [
    ...shown,
    ...more,
    "",
    `${read} Found ${plural(faultCount, "problem")}.`,
    ...(faults.some(({ kind }) => kind === "archive") ? [RESTORE_ADVICE] : []),
    `To keep what is readable and queue the rest again: dragline repair${dir}`,
  ].join("\n");
}
