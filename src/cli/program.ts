import { Command } from "commander";
import { VERSION } from "../model/package.js";
import { addChanges } from "./commands/changes.js";
import { addCheck } from "./commands/check.js";
import { addCrawl } from "./commands/crawl.js";
import { addExport } from "./commands/export.js";
import { addHistory, addPages, addShow, addStatus, addWhy } from "./commands/inspect.js";
import { addMcp } from "./commands/mcp.js";
import { addMirror } from "./commands/mirror.js";
import { addPrune } from "./commands/prune.js";
import { addRecrawl } from "./commands/recrawl.js";
import { addRepair } from "./commands/repair.js";
import { addCopies, addIndex, addSearch } from "./commands/search.js";
import { addServe } from "./commands/serve.js";
import { addVerify } from "./commands/verify.js";
import { addWorker } from "./commands/worker.js";

const GROUPS: Record<string, Record<string, (program: Command) => void>> = {
  "Crawling:": { crawl: addCrawl, recrawl: addRecrawl, worker: addWorker, prune: addPrune, repair: addRepair },
  "Reading a crawl:": {
    status: addStatus,
    pages: addPages,
    why: addWhy,
    show: addShow,
    history: addHistory,
    changes: addChanges,
    verify: addVerify,
  },
  "Using a crawl:": {
    search: addSearch,
    copies: addCopies,
    export: addExport,
    mirror: addMirror,
    check: addCheck,
    index: addIndex,
  },
  "Serving a crawl:": { serve: addServe, mcp: addMcp },
};

/**
 * Declares every command, or just the one that the first argument names, which starts it a tenth sooner.
 * Each loads the library only when it runs, so that help and errors come at once.
 */
export function buildProgram(firstArgument = ""): Command {
  const program = new Command("dragline")
    .description("A fast, polite web crawler that resumes where it was stopped. Start with: dragline crawl URL")
    .version(VERSION)
    .option("--dir <folder>", "where the crawl lives (default: ./crawl)")
    .option("--db <url>", "in its place, a cluster crawl's database, as postgres://… (or $DRAGLINE_DB)")
    .option("--json", "print JSON Lines")
    .option("-q, --quiet", "print no progress")
    .option("--debug", "print the stack trace of an error")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help for the usage.")
    .exitOverride();
  const namesOne = Object.values(GROUPS).some((commands) => Object.hasOwn(commands, firstArgument));
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const [name, add] of Object.entries(commands)) if (!namesOne || name === firstArgument) add(program);
  }
  return program;
}
