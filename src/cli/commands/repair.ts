import type { Command } from "commander";
import type { RepairProgress, RepairSummary, Site } from "../../index.js";
import { formatCount, formatSize, plural } from "../../model/units.js";
import { dirFlag, type Globals, withSite } from "../context.js";
import { printRows } from "../output.js";

const LISTED = 10;
const INTERRUPTED = "Interrupted before the repair was done. Nothing is lost; run the command again.";
const STEPS: Record<RepairProgress["step"], string> = {
  checking: "Checking the archive",
  reading: "Listing its records",
  rebuilding: "Rebuilding the database",
};

export function addRepair(program: Command): void {
  const command = program
    .command("repair")
    .description("make the database agree with the archive, after damage to either; makes no request")
    .action(() => withSite(command, run));
}

async function run(site: Site, globals: Globals): Promise<void> {
  const summary = await (await import("../working.js")).withProgress(globals, INTERRUPTED, ({ signal, show }) =>
    site.repair({
      signal,
      onProgress: ({ step, done, total }) => show(() => `${STEPS[step]}: ${Math.floor((100 * done) / total)}%`),
    }),
  );
  if (summary) await printRows([summary], globals.json, () => describe(summary, dirFlag(globals)));
}

function listed(heading: string, items: readonly string[]): string | false {
  const more = items.length > LISTED ? [`… and ${formatCount(items.length - LISTED)} more; --json lists all`] : [];
  return items.length > 0 && [heading, ...items.slice(0, LISTED), ...more].join("\n  ");
}

function describe(summary: RepairSummary, dir: string): string {
  const { database, recoveredVisits, lostPages, lostVisits, damagedFiles, inferredSettings, fetched, queued } = summary;
  if (!summary.repaired) return "The archive and the database agree. There is nothing to repair.";
  const losses = damagedFiles.map(({ file, lostBytes }) => `${file}: ${formatSize(lostBytes)} lost`);
  return [
    database !== "readable" && `The database was ${database}, and has been made again from the archive.`,
    recoveredVisits > 0 && `Recovered ${plural(recoveredVisits, "visit")} from the archive.`,
    listed("Missing, cut or damaged:", losses),
    lostVisits > 0 && `Lost the bodies of ${plural(lostVisits, "visit")}.`,
    lostPages > 0 && `Queued ${plural(lostPages, "page")} again, whose latest version is lost.`,
    (database !== "readable" || recoveredVisits > 0) &&
      "The archive has no record of URLs that failed or that a guard set aside, so those are queued too.",
    listed("The archive does not state all seeds. These were inferred:", summary.inferredSeeds),
    inferredSettings &&
      `The archive does not state the settings. Inferred: ${Object.keys(inferredSettings).length > 0 ? JSON.stringify(inferredSettings) : "the defaults"}. ` +
        "Give any others again with the next crawl, above all --exclude, --delay, --proxy and limits.",
    listed("Kept as they were, until you delete them:", summary.setAside),
    `The crawl now has ${plural(fetched, "fetched page")}, and ${formatCount(queued)} queued.`,
    queued + lostPages > 0 && `To fetch what is queued: dragline crawl${dir}`,
  ]
    .filter(Boolean)
    .join("\n");
}
