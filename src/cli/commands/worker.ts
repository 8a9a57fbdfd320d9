import type { Command } from "commander";
import type { Site, WorkOptions } from "../../index.js";
import { WORKER_SETTINGS } from "../../library/work-options.js";
import { type Globals, withSite } from "../context.js";
import { addCrawlFlags, crawlOptions } from "../flags.js";
import { jsonLine, write } from "../output.js";

type Flags = Pick<WorkOptions, "untilDone" | "lease"> & Record<string, unknown>;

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
    .addHelpText("after", NOTES)
    .action((flags: Flags) => withSite(command, (site, globals) => run(site, flags, globals), { create: true }));
  addCrawlFlags(command, WORKER_SETTINGS);
}

async function run(site: Site, flags: Flags, globals: Globals): Promise<void> {
  const { crawlAloud } = await import("../crawling.js");
  const options = { ...crawlOptions(flags), untilDone: flags.untilDone, lease: flags.lease };
  const { summary, exitCode } = await crawlAloud(globals, (hooks) => site.work({ ...options, ...hooks }));
  if (globals.json) await write(`${jsonLine(summary.status)}\n`);
  process.exitCode = exitCode;
}
