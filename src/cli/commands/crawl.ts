import type { Command } from "commander";
import type { Site } from "../../index.js";
import { type Globals, withSite } from "../context.js";
import { addCrawlFlags, crawlOptions } from "../flags.js";
import { printJson } from "../output.js";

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
  const { crawlAloud } = await import("../crawling.js");
  const { summary, exitCode } = await crawlAloud(globals, (hooks) =>
    site.crawl(urls, { ...crawlOptions(flags), ...hooks }),
  );
  if (globals.json) await printJson(summary.status);
  process.exitCode = exitCode;
}
