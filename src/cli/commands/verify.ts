import type { Command } from "commander";
import type { Site, Verification } from "../../index.js";
import { formatCount, formatSize, plural } from "../../model/units.js";
import { dirFlag, type Globals, withSite } from "../context.js";
import { EXIT, printRows } from "../output.js";

const ERRORS_SHOWN = 20;

export function addVerify(program: Command): void {
  const command = program
    .command("verify")
    .description("check that the archive is whole, and that it and the database agree")
    .action(() => withSite(command, run));
}

async function run(site: Site, globals: Globals): Promise<void> {
  const result = await (await import("../working.js")).withProgress(globals, undefined, ({ signal, show }) =>
    site.verify({
      signal,
      onProgress: ({ step, done, total }) =>
        show(() => `Reading the ${step}: ${Math.min(100, Math.floor((100 * done) / total))}%`),
    }),
  );
  if (!result) return;
  await printRows([result], globals.json, () => format(result, globals));
  if (result.faultCount > 0) process.exitCode = EXIT.failed;
}

function format({ files, bytes, records, urls, visits, faults, faultCount }: Verification, globals: Globals): string {
  const archive = `${plural(records, "record")} in ${plural(files, "WARC file")} (${formatSize(bytes)})`;
  const read = `Read ${archive}, and ${plural(visits, "visit")} among ${plural(urls, "URL")}.`;
  if (faultCount === 0) return `${read} The archive and the database agree.`;
  const more = faultCount > ERRORS_SHOWN ? [`… and ${formatCount(faultCount - ERRORS_SHOWN)} more.`] : [];
  const shown = faults.slice(0, ERRORS_SHOWN).map(({ message }) => message);
  return [
    ...shown,
    ...more,
    "",
    `${read} Found ${plural(faultCount, "fault")}.`,
    `To mend what can be mended: dragline repair${dirFlag(globals)}`,
  ].join("\n");
}
