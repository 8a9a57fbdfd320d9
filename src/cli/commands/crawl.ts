// The commands that make a run.

import { checkMirror, isWorthMirroring } from "../../api/export.js";
import { RECRAWL_OPTIONS, WORKER_OPTIONS } from "../../api/settings/command-options.js";
import type { WorkOptions } from "../../api/settings/crawl-options.js";
import type { Progress, RecrawlSummary, Site } from "../../index.js";
import { meaningOf, remedyFor } from "../../model/advice.js";
import { InputError } from "../../model/errors.js";
import type { SkipReason } from "../../model/records.js";
import { formatCount, formatDuration, plural } from "../../model/units.js";
import type { MetricsServer } from "../../server/metrics.js";
import { defineCommand } from "../command.js";
import { log, printJson } from "../output.js";
import { endingOf, exitCodeOf, problemsOf } from "../summary.js";
import { runExport } from "./export.js";

const SEEDS: [string, string] = ["[url...]", "where to start: the seeds. Without a scheme, https is meant"];

export const crawl = defineCommand({
  description: "crawl a site into ./crawl or --dir; with no URL, resume",
  argument: SEEDS,
  crawlOptions: "all",
  notes: `
Settings are stored with the crawl, and a flag given later replaces the stored one. Every flag has an
opposite, such as --no-assets or --no-exclude, that puts it back; "none" lifts a limit. Credentials are
never stored.

Examples:
  dragline crawl https://example.com/docs/       that folder and below
  dragline crawl example.com --max-pages 500     the first 500 pages of a site
  dragline crawl --remove example.com/dosc       take a seed out
  dragline crawl                                 go on where the last run stopped`,
  async run(cli, _, options) {
    const site = await cli.open({ create: true });
    const { status } = await cli.crawling((hooks) => site.crawl(cli.args, { ...options, ...hooks }));
    if (cli.globals.json) await printJson(status);
  },
});

export const mirror = defineCommand({
  description: "save a site as a folder that opens in a browser, offline",
  argument: SEEDS,
  options: { out: { type: "text", takes: "folder", help: "where to write the mirror" } },
  crawlOptions: "all",
  notes: `
This is \`crawl --assets\` and then \`export mirror\`. The crawl is kept in --dir, so the same command goes on
after an interruption. Give each site a --dir of its own: a mirror holds all of its crawl.

Examples:
  dragline mirror https://example.com/docs/ --out docs       then open docs/index.html
  dragline recrawl && dragline export mirror --out docs      bring it up to date`,
  async run(cli, { out }, options) {
    const site = await cli.open({ create: true });
    await checkMirror({ out: out === "-" ? undefined : out, detach: options.detach }, site.dir);
    const summary = await cli.crawling((hooks) => site.crawl(cli.args, { assets: true, ...options, ...hooks }));
    if (isWorthMirroring(summary)) await runExport(cli, "mirror", { out });
  },
});

export const worker = defineCommand({
  description: "join a cluster crawl from any machine",
  options: {
    ...WORKER_OPTIONS,
    metrics: {
      type: "text",
      takes: "[host:]port",
      help: "serve /metrics for Prometheus; any host but loopback needs --token",
    },
    token: {
      type: "text",
      takes: "text",
      help: "what a request for the metrics must send as Authorization: Bearer (or $DRAGLINE_TOKEN)",
    },
  },
  crawlOptions: "worker",
  notes: `
A worker takes its settings from the crawl, and stores none of its own. Credentials are never stored, so
each worker needs them. SIGTERM or Ctrl-C hands its shards to the others at once.

Examples:
  dragline crawl URL --db postgres://db/crawl --queue redis://queue --archive s3://bucket/crawl --detach
  dragline worker --db postgres://db/crawl        on each machine`,
  async run(cli, { metrics, token, ...own }, options) {
    const site = await cli.open({ create: true });
    const exposed = await expose(site, metrics, token);
    if (exposed) cli.note(`Metrics are at ${exposed.url}metrics`);
    const { status } = await cli
      .crawling((hooks) => {
        const onProgress = (progress: Progress): void => {
          exposed?.ownWork.observe(progress);
          cli.line.showCrawl(progress);
        };
        return site.work({ ...(options as WorkOptions), ...own, ...hooks, onProgress });
      })
      .finally(() => exposed?.close());
    if (cli.globals.json) await printJson(status);
  },
});

async function expose(site: Site, metrics?: string, token?: string): Promise<MetricsServer | undefined> {
  if (metrics === undefined && token !== undefined)
    throw new InputError("--token guards a worker's metrics. Add --metrics PORT, or leave it out.");
  if (metrics === undefined) return undefined;
  const { serveMetrics } = await import("../../server/metrics.js");
  return serveMetrics(site, metrics, token ?? (process.env.DRAGLINE_TOKEN || undefined));
}

export const recrawl = defineCommand({
  description: "check every page for changes, and follow new links",
  options: RECRAWL_OPTIONS,
  crawlOptions: "all",
  async run(cli, own, options) {
    const site = await cli.open();
    const { watch } = own;
    const report = (summary: RecrawlSummary): void => {
      cli.line.clear();
      cli.note((watch ? `${new Date().toISOString()} ` : "") + describeRound(summary, cli.dirFlag, watch));
      if (!watch) for (const line of omissionsOf(summary, cli.dirFlag)) cli.note(line);
      for (const line of problemsOf(summary, cli.dirFlag)) log(line);
      if (summary.unrenewed > summary.failed)
        log(`${plural(summary.unrenewed, "page")} could not be renewed. \`dragline why URL\` says why.`);
      if (summary.unreachable.length > 0)
        log(`Could not be reached: ${summary.unreachable.join(", ")}. The stored pages are kept.`);
      if (cli.globals.json)
        void printJson({ ...summary.status, changes: summary.changes, unchecked: summary.unchecked });
    };
    const summary = await cli.interruptible((hooks) => site.recrawl({ ...options, ...own, ...hooks, onRound: report }));
    const { ending } = summary;
    if (!watch && ending !== "detached" && (summary.visits > 0 || ending !== "signed-out" || cli.globals.json))
      report(summary);
    // `dragline crawl` would finish a round, but not go on watching.
    if (watch && ending === "interrupted") log("Stopped watching, with everything saved.");
    else if (ending === "interrupted" || ending === "signed-out") log(endingOf(summary, cli.dirFlag));
    else if (!watch && /^max-|detached/.test(ending)) cli.note(endingOf(summary, cli.dirFlag));
    process.exitCode = exitCodeOf(summary);
  },
});

function notDueIn({ unchecked, barred }: RecrawlSummary): number {
  return Object.values(barred).reduce((rest, count) => rest - count, unchecked);
}

function omissionsOf(summary: RecrawlSummary, dir: string): string[] {
  const { visits, barred, otherChanges, outages, settings, signedIn } = summary;
  const unchecked = notDueIn(summary);
  const lines: string[] = [];
  if (otherChanges > 0)
    lines.push(
      `Left out: ${plural(otherChanges, "change")} in menus, or of pages that exports do not hold. To see all: dragline changes --all${dir}`,
    );
  // An outage has a line of its own for the pages that it spared.
  if (unchecked > 0 && visits > 0 && outages.length === 0)
    lines.push(`Left ${plural(unchecked, "page")} unchecked. To check every page: dragline recrawl${dir}`);
  for (const [reason, count] of Object.entries(barred) as [SkipReason, number][]) {
    const remedy = remedyFor(reason, settings.scope, signedIn);
    lines.push(`Left ${plural(count, "page")} unchecked: ${meaningOf(reason)}${remedy ? ` → ${remedy}` : "."}`);
  }
  return lines;
}

function describeRound(summary: RecrawlSummary, dir: string, watch: boolean | undefined): string {
  const { visits, elapsedMs, changes, parkedCount, unrenewed, unchecked, faults } = summary;
  if (visits === 0 && unchecked > 0 && notDueIn(summary) <= 0) return "No page could be asked for.";
  if (visits === 0 && parkedCount === 0)
    return `No page is due: left ${plural(unchecked, "page")} unchecked.${watch ? "" : ` To check every page: dragline recrawl${dir}`}`;
  const found = Object.entries(changes).flatMap(([kind, count]) => (count > 0 ? `${formatCount(count)} ${kind}` : []));
  const result =
    found.length > 0
      ? `${found.join(", ")}.${watch ? "" : ` To see how: dragline changes${dir}`}`
      : unrenewed + parkedCount + faults.length > 0
        ? "no changes in the pages that answered."
        : "no changes.";
  const rest = watch && unchecked > 0 ? ` Left ${plural(unchecked, "page")} unchecked.` : "";
  return `Checked ${plural(visits, "URL")} in ${formatDuration(elapsedMs)}: ${result}${rest}`;
}
