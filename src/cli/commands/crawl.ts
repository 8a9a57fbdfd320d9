import type { Command } from "commander";
import type { Site } from "../../index.js";
import { dirFlag, type Globals, withSite } from "../context.js";
import { addCrawlFlags, crawlOptions } from "../flags.js";
import { interruptible } from "../interrupt.js";
import { jsonLine, log, write } from "../output.js";

const NOTES = `
Settings are stored with the crawl, and a flag given later replaces the stored one. Every flag has an
opposite, such as --no-assets or --no-exclude, that puts it back; "none" lifts a limit. Credentials are
never stored.

Examples:
  dragline crawl https://example.com/docs/       that folder and below
  dragline crawl example.com --max-pages 500     the first 500 pages of a site
  dragline crawl                                 go on where the last run stopped`;

export function addCrawl(program: Command): void {
  const command = program
    .command("crawl")
    .description("start a crawl, add seeds to one, or with no URL resume it")
    .argument("[url...]", "seeds; without a scheme, https is meant")
    .addHelpText("after", NOTES)
    .action((urls: string[], flags) =>
      withSite(command, (site, globals) => run(site, urls, flags, globals), { create: true }),
    );
  addCrawlFlags(command);
}

async function run(site: Site, urls: string[], flags: Record<string, unknown>, globals: Globals): Promise<void> {
  const [{ spareTheCompiler }, { CrawlProgress }, { describeSummary, exitCodeOf }] = await Promise.all([
    import("../compiler.js"),
    import("../progress.js"),
    import("../summary.js"),
  ]);
  const progress = globals.quiet ? undefined : new CrawlProgress();
  const summary = await interruptible((signal) =>
    site.crawl(urls, {
      ...crawlOptions(flags),
      signal,
      onWarning: (message) => log(`warning: ${message}`),
      onProgress: (now) => {
        spareTheCompiler();
        progress?.update(now);
      },
    }),
  ).finally(() => progress?.clear());
  for (const line of describeSummary(summary, dirFlag(globals), globals.quiet ?? false)) log(line);
  if (globals.json) await write(`${jsonLine(summary.status)}\n`);
  process.exitCode = exitCodeOf(summary);
}
