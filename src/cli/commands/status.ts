import type { Command } from "commander";
import type { Status } from "../../index.js";
import { formatCount, formatSize, plural } from "../../model/units.js";
import { withSite } from "../context.js";
import { facts, printRows } from "../output.js";
import { isSignedInCrawl, leftOut } from "../reasons.js";

export function addStatus(program: Command): void {
  const command = program
    .command("status")
    .description("count what is queued, fetched, failed and skipped")
    .action(() =>
      withSite(command, async (site, globals) => {
        const signedIn = !globals.json && (await isSignedInCrawl(globals));
        await printRows([await site.status()], globals.json, (status) => format(status, signedIn));
      }),
    );
}

function lastRunOf({ running, lastRun, workers }: Status): string | undefined {
  if (!lastRun) return undefined;
  if (workers && !running && !lastRun.ending)
    return `began ${lastRun.startedAt} and waits for \`dragline worker\` or \`dragline crawl\``;
  if (running && !lastRun.ending) return `running since ${lastRun.startedAt}`;
  return lastRun.ending
    ? `ended ${lastRun.endedAt}: ${lastRun.ending}`
    : `began ${lastRun.startedAt} and was cut off; \`dragline crawl\` resumes it`;
}

function format(status: Status, signedIn: boolean): string {
  const counts = facts([
    ["fetched", `${formatCount(status.fetched)} (${formatSize(status.bytes)})`],
    ["queued", formatCount(status.queued)],
    ["failed", formatCount(status.failed)],
    ["skipped", formatCount(status.skipped)],
    ["retired", status.retired > 0 ? formatCount(status.retired) : undefined],
    ["duplicates", status.duplicates > 0 ? formatCount(status.duplicates) : undefined],
    ["last run", lastRunOf(status)],
  ]);
  const workers = facts(
    (status.workers ?? []).map(({ id, name, shards, visits }) => [
      `worker ${id}`,
      `${name}, ${plural(visits, "visit")}, ${plural(shards.length, "shard")}${shards.length > 0 ? `: ${rangesOf(shards)}` : ""}`,
    ]),
  );
  return [counts, workers, leftOut(status, undefined, signedIn).join("\n")].filter(Boolean).join("\n\n");
}

/** Ascending numbers, as in "0-3, 7". */
function rangesOf(numbers: readonly number[]): string {
  const firsts = numbers.filter((number, at) => numbers[at - 1] !== number - 1);
  const lasts = numbers.filter((number, at) => numbers[at + 1] !== number + 1);
  return firsts.map((first, at) => (first === lasts[at] ? first : `${first}-${lasts[at]}`)).join(", ");
}
