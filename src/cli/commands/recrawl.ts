import type { Command } from "commander";
import type { RecrawlOptions, RecrawlSummary, Site } from "../../index.js";
import { formatCount, formatDuration, plural } from "../../model/units.js";
import { dirFlag, type Globals, withSite } from "../context.js";
import { addCrawlFlags, crawlOptions } from "../flags.js";
import { interruptible } from "../interrupt.js";
import { log, printJson, warn } from "../output.js";

type Flags = Pick<
  RecrawlOptions,
  "all" | "budget" | "watch" | "every" | "webhook" | "failOnUnreachable" | "acceptOutage"
>;

export function addRecrawl(program: Command): void {
  const command = program
    .command("recrawl")
    .description("fetch again what is due, and follow new links")
    .option("--all", "every page, due or not")
    .option("--budget <n>", "the n pages most worth it now, due or not")
    .option("--watch", "keep going, round after round")
    .option("--every <time>", "with --watch, the time between rounds (default: follows the changes)")
    .option("--webhook <url>", "post each change there as JSON (or $DRAGLINE_WEBHOOK)")
    .option("--fail-on-unreachable", "exit 1 if a seed's host cannot be reached")
    .option("--accept-outage", "take what looked like an outage for the truth, and fetch every page")
    .action((flags) => withSite(command, (site, globals) => run(site, flags, globals)));
  addCrawlFlags(command);
}

async function run(site: Site, flags: Flags & Record<string, unknown>, globals: Globals): Promise<void> {
  const [{ CrawlProgress }, { endingOf, exitCodeOf, problemsOf }] = await Promise.all([
    import("../progress.js"),
    import("../summary.js"),
  ]);
  const { all, budget, watch, every, webhook = process.env.DRAGLINE_WEBHOOK || undefined, failOnUnreachable } = flags;
  const progress = globals.quiet ? undefined : new CrawlProgress();
  const report = (summary: RecrawlSummary): void => {
    progress?.clear();
    if (!globals.quiet) log((watch ? `${new Date().toISOString()} ` : "") + describe(summary, dirFlag(globals), watch));
    for (const line of problemsOf(summary, dirFlag(globals))) log(line);
    if (summary.unrenewed > summary.failed)
      log(`${plural(summary.unrenewed, "page")} could not be renewed. \`dragline why URL\` says why.`);
    if (summary.unreachable.length > 0)
      log(`Could not be reached: ${summary.unreachable.join(", ")}. The stored pages are kept.`);
    if (globals.json) void printJson({ ...summary.status, changes: summary.changes });
  };
  const summary = await interruptible((signal) =>
    site.recrawl({
      ...crawlOptions(flags),
      ...{ all, budget, watch, every, webhook, failOnUnreachable, acceptOutage: flags.acceptOutage, signal },
      onWarning: warn,
      onProgress: progress?.update.bind(progress),
      onRound: report,
    }),
  ).finally(() => progress?.clear());
  if (!watch && summary.ending !== "detached") report(summary);
  const { ending } = summary;
  if (
    ending === "interrupted" ||
    ending === "signed-out" ||
    (!watch && /^max-|detached/.test(ending) && !globals.quiet)
  )
    log(endingOf(summary, dirFlag(globals)));
  process.exitCode = exitCodeOf(summary);
}

function describe(
  { visits, elapsedMs, changes, parkedCount, unrenewed, faults }: RecrawlSummary,
  dir: string,
  watch: boolean | undefined,
): string {
  if (visits === 0 && parkedCount === 0)
    return `No page is due.${watch ? "" : ` To fetch some anyway: dragline recrawl --all${dir}, or --budget N`}`;
  const found = Object.entries(changes).flatMap(([kind, count]) => (count > 0 ? `${formatCount(count)} ${kind}` : []));
  const result =
    found.length > 0
      ? `${found.join(", ")}.${watch ? "" : ` To see how: dragline changes${dir}`}`
      : unrenewed + parkedCount + faults.length > 0
        ? "no changes in the pages that answered."
        : "no changes.";
  return `Checked ${plural(visits, "URL")} in ${formatDuration(elapsedMs)}: ${result}`;
}
