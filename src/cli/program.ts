import { Command } from "commander";
import { VERSION } from "../model/version.js";
import { addChanges } from "./commands/changes.js";
import { addCheck } from "./commands/check.js";
import { addCopies } from "./commands/copies.js";
import { addCrawl } from "./commands/crawl.js";
import { addExport } from "./commands/export.js";
import { addHistory } from "./commands/history.js";
import { addIndex } from "./commands/index.js";
import { addMcp } from "./commands/mcp.js";
import { addMirror } from "./commands/mirror.js";
import { addPages } from "./commands/pages.js";
import { addPrune } from "./commands/prune.js";
import { addRecrawl } from "./commands/recrawl.js";
import { addSearch } from "./commands/search.js";
import { addServe } from "./commands/serve.js";
import { addShow } from "./commands/show.js";
import { addStatus } from "./commands/status.js";
import { addVerify } from "./commands/verify.js";
import { addWhy } from "./commands/why.js";
import { addWorker } from "./commands/worker.js";

/** Declares every command. Each loads the library only when it runs, so that help and errors come at once. */
export function buildProgram(): Command {
  const program = new Command("dragline")
    .description("A fast, polite web crawler that survives any crash. Start with: dragline crawl URL")
    .version(VERSION)
    .option("--dir <folder>", "where the crawl lives (default: ./crawl)")
    .option("--db <url>", "in its place, a cluster crawl's database, as postgres://… (or $DRAGLINE_DB)")
    .option("--json", "print JSON Lines")
    .option("-q, --quiet", "print no progress")
    .option("--debug", "print the stack trace of an error")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help for the usage.")
    .exitOverride();
  const groups = {
    "Crawling:": [addCrawl, addRecrawl, addWorker, addPrune],
    "Reading a crawl:": [addStatus, addPages, addWhy, addShow, addHistory, addChanges, addVerify],
    "Using a crawl:": [addSearch, addCopies, addExport, addMirror, addCheck, addIndex],
    "Serving a crawl:": [addServe, addMcp],
  };
  for (const [heading, commands] of Object.entries(groups)) {
    program.commandsGroup(heading);
    for (const add of commands) add(program);
  }
  return program;
}
