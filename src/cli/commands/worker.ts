import type { Command } from "commander";
import type { Progress, Site, WorkOptions } from "../../index.js";
import { InputError } from "../../model/errors.js";
import type { MetricsServer } from "../../server/metrics.js";
import { type Globals, withSite } from "../context.js";
import { addCrawlFlags, crawlOptions } from "../flags.js";
import { log, printJson } from "../output.js";

type Flags = Pick<WorkOptions, "untilDone" | "lease"> & { metrics?: string; token?: string } & Record<string, unknown>;

const NOTES = `
A worker takes its settings from the crawl, and stores none of its own. Credentials are never stored, so
each worker needs them. SIGTERM or Ctrl-C hands its shards to the others at once.

Examples:
  dragline crawl URL --db postgres://db/crawl --queue redis://queue --archive s3://bucket/crawl --detach
  dragline worker --db postgres://db/crawl        on each machine`;

export function addWorker(program: Command): void {
  const command = program
    .command("worker")
    .description("join a cluster crawl from any machine")
    .option("--until-done", "leave when the run has ended, and do not wait for the next")
    .option("--lease <seconds>", "how long a silent worker keeps its shards (default: 30)")
    .option("--metrics <[host:]port>", "serve /metrics for Prometheus; any host but loopback needs --token")
    .option("--token <text>", "what a request for the metrics must send as Authorization: Bearer (or $DRAGLINE_TOKEN)")
    .addHelpText("after", NOTES)
    .action((flags: Flags) => withSite(command, (site, globals) => run(site, flags, globals), { create: true }));
  addCrawlFlags(command, "worker");
}

async function expose(site: Site, { metrics, token }: Flags): Promise<MetricsServer | undefined> {
  if (metrics === undefined && token !== undefined)
    throw new InputError("--token guards a worker's metrics. Add --metrics PORT, or leave it out.");
  if (metrics === undefined) return undefined;
  const { serveMetrics } = await import("../../server/metrics.js");
  return serveMetrics(site, metrics, token ?? (process.env.DRAGLINE_TOKEN || undefined));
}

async function run(site: Site, flags: Flags, globals: Globals): Promise<void> {
  const { crawlAloud } = await import("../crawling.js");
  const options = { ...crawlOptions(flags), untilDone: flags.untilDone, lease: flags.lease };
  const exposed = await expose(site, flags);
  if (exposed && !globals.quiet) log(`Metrics are at ${exposed.url}metrics`);
  const { summary, exitCode } = await crawlAloud(globals, (hooks) => {
    const onProgress = (progress: Progress): void => {
      exposed?.metrics.observe(progress);
      hooks.onProgress?.(progress);
    };
    return site.work({ ...options, ...hooks, onProgress });
  }).finally(() => exposed?.close());
  if (globals.json) await printJson(summary.status);
  process.exitCode = exitCode;
}
