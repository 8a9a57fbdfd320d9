import { Command } from "commander";
import { OPTIONS } from "../api/settings/table.js";
import { VERSION } from "../model/package.js";
import { type CommandSpec, Invocation } from "./command.js";
import { changes } from "./commands/changes.js";
import { check } from "./commands/check.js";
import { crawl, mirror, recrawl, worker } from "./commands/crawl.js";
import { exportCommand } from "./commands/export.js";
import { history, pages, show, status, why } from "./commands/inspect.js";
import { login } from "./commands/login.js";
import { importCommand, prune, repair, verify } from "./commands/maintenance.js";
import { map, scrape } from "./commands/scrape.js";
import { copies, index, search } from "./commands/search.js";
import { mcp, serve } from "./commands/servers.js";
import { addCrawlFlags, addFlag, optionsFrom, withoutStraySecrets } from "./flags.js";

const GROUPS: Record<string, Record<string, CommandSpec>> = {
  "Without a crawl:": { scrape, map },
  "Crawling:": { crawl, recrawl, login, worker, import: importCommand, prune, repair },
  "Reading a crawl:": { status, pages, why, show, history, changes, verify },
  "Using a crawl:": { search, copies, export: exportCommand, mirror, check, index },
  "Serving a crawl:": { serve, mcp },
};

function declare(
  command: Command,
  { description, argument, options = {}, crawlOptions, isCasual, notes, run }: CommandSpec,
): void {
  command.description(description);
  if (argument) command.argument(...argument);
  for (const [name, spec] of Object.entries(options)) addFlag(command, name, spec);
  if (crawlOptions) addCrawlFlags(command, crawlOptions);
  if (notes) command.addHelpText("after", notes);
  command.action(() => {
    const [cli, flags] = [new Invocation(command.args, command.optsWithGlobals()), command.opts()];
    const table = isCasual ? withoutStraySecrets(OPTIONS, flags) : OPTIONS;
    return run(cli, optionsFrom(options, flags), optionsFrom(crawlOptions ? table : {}, flags)).finally(() =>
      cli.close(),
    );
  });
}

/**
 * Declares every command, or just the one that the first argument names, which starts it a tenth sooner.
 * Each loads the library only when it runs, so that help and errors come at once.
 */
export function buildProgram(firstArgument = ""): Command {
  const program = new Command("dragline")
    .description("A fast, polite web crawler that resumes where it was stopped. Start with: dragline crawl URL")
    .version(VERSION)
    .option("--dir <folder>", "where the crawl lives (default: ./crawl)")
    .option("--db <url>", "a cluster crawl's database, in place of --dir, as postgres://… (or $DRAGLINE_DB)")
    .option("--json", "print JSON Lines")
    .option("-q, --quiet", "print no progress")
    .option("--debug", "print the stack trace of an error")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help for the usage.")
    .exitOverride();
  const namesOne = Object.values(GROUPS).some((commands) => Object.hasOwn(commands, firstArgument));
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const [name, spec] of Object.entries(commands))
      if (!namesOne || name === firstArgument) declare(program.command(name), spec);
  }
  return program;
}
