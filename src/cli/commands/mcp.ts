import type { Command } from "commander";
import { errorMessage } from "../../model/errors.js";
import { duration, naming, wholeNumber } from "../../model/option-values.js";
import { type Globals, whereFor } from "../context.js";
import { addCrawlFlags, crawlOptions } from "../flags.js";
import { interruptible } from "../interrupt.js";
import { EXIT, log, warn } from "../output.js";

type Flags = { callPages?: string; callTime?: string; readOnly?: boolean } & Record<string, unknown>;

const NOTES = `
An MCP client starts this command, and speaks to it on stdin and stdout. The model gives URLs and budgets,
and nothing else. It reaches private addresses only with --allow-private, or on a host that is a seed already.
With credentials or headers it can add no seed.

Example, for a client's configuration:
  { "mcpServers": { "dragline": { "command": "dragline", "args": ["mcp", "--dir", "/path/to/crawl"] } } }`;

export function addMcp(program: Command): void {
  const command = program
    .command("mcp")
    .description("let a language model crawl, search and read: a Model Context Protocol server")
    .option("--call-pages <n>", "the most pages that one call may ask for (default: 1000)")
    .option("--call-time <time>", "the most time that one call may ask for (default: 10m)")
    .option("--read-only", "offer no tool that makes requests")
    .addHelpText("after", NOTES)
    .action((flags: Flags): Promise<void> => run(flags, command.optsWithGlobals()));
  addCrawlFlags(command, "mcp");
}

async function run(flags: Flags, globals: Globals): Promise<void> {
  const pages = naming("--call-pages", () => wholeNumber(1)(flags.callPages ?? 1000));
  const seconds = Math.ceil(
    naming("--call-time", () => duration("s", { mostMs: 86_400_000 })(flags.callTime ?? "10m")),
  );
  const options = crawlOptions(flags);

  const [{ Guest }, { serveMcp }] = await Promise.all([
    import("../../api/guest/guest.js"),
    import("../../server/mcp/server.js"),
  ]);
  const guest = await Guest.open(await whereFor(globals), options, warn);
  // The program ends at once when its reader leaves, which here would cut a crawl short of saving.
  process.stdout.removeAllListeners("error").on("error", () => process.stdin.destroy());
  await interruptible(async (signal) => {
    if (process.stdin.isTTY && !globals.quiet) log("Waiting for an MCP client on stdin. See dragline mcp --help.");
    await serveMcp(guest, {
      budget: flags.readOnly ? undefined : { pages, seconds },
      purpose: options.ignoreRobots ? undefined : "ai-input",
      signal,
      onUnexpected: (error) =>
        log(`error: ${(error instanceof Error && globals.debug && error.stack) || errorMessage(error)}`),
    }).finally(() => guest.close());
    if (signal.aborted) process.exitCode = EXIT.interrupted;
  });
}
