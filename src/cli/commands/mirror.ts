import type { Command } from "commander";
import { checkMirror, isWorthMirroring } from "../../api/export.js";
import type { Site } from "../../index.js";
import { type Globals, withSite } from "../context.js";
import { addCrawlFlags, crawlOptions } from "../flags.js";
import { runExport } from "./export.js";

type Flags = Record<string, unknown> & { out?: string };

const NOTES = `
This is \`crawl --assets\` and then \`export mirror\`. The crawl is kept in --dir, so the same command goes on
after an interruption. Give each site a --dir of its own: a mirror holds all of its crawl.

Examples:
  dragline mirror https://example.com/docs/ --out docs       then open docs/index.html
  dragline recrawl && dragline export mirror --out docs      bring it up to date`;

export function addMirror(program: Command): void {
  const command = program
    .command("mirror")
    .description("save a site as a folder that opens in a browser, offline")
    .argument("[url...]", "seeds; without a scheme, https is meant")
    .option("--out <folder>", "where to write the mirror")
    .addHelpText("after", NOTES)
    .action((urls: string[], flags: Flags) =>
      withSite(command, (site, globals) => run(site, urls, flags, globals), { create: true }),
    );
  addCrawlFlags(command);
}

async function run(site: Site, urls: string[], flags: Flags, globals: Globals): Promise<void> {
  const { crawlAloud } = await import("../crawling.js");
  await checkMirror({ out: flags.out === "-" ? undefined : flags.out, detach: flags.detach === true }, site.dir);
  const { summary, exitCode } = await crawlAloud(globals, (hooks) =>
    site.crawl(urls, { assets: true, ...crawlOptions(flags), ...hooks }),
  );
  process.exitCode = exitCode;
  if (isWorthMirroring(summary)) await runExport(site, "mirror", { out: flags.out }, globals);
}
