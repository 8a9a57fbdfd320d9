import { once } from "node:events";
import type { Command } from "commander";
import { type Globals, whereFor } from "../context.js";
import { addCrawlFlags, crawlOptions, repeated } from "../flags.js";
import { interruptible } from "../interrupt.js";
import { EXIT, log, print, printJson, warn } from "../output.js";

interface Flags extends Record<string, unknown> {
  port: string;
  host: string;
  token?: string;
  allowHost?: string[];
}

const NOTES = `
The crawl flags above hold for every run that is started from the page or the API. Credentials go only
to the seeds that you gave to \`dragline crawl\`, and to --credentials-for: never to an origin that a request
adds. Ctrl-C stops a run with everything saved.

Examples:
  dragline serve                                   then open the address that it prints
  dragline serve --db postgres://db/crawl          watch and search a cluster's crawl
  DRAGLINE_TOKEN=… dragline serve --host 0.0.0.0   for other machines too`;

export function addServe(program: Command): void {
  const command = program
    .command("serve")
    .description("a web page and an HTTP API to run, watch and search the crawl")
    .option("--port <n>", "0 takes any free one", "7373")
    .option("--host <address>", "where to listen; any but loopback needs --token", "127.0.0.1")
    .option("--token <text>", "what every request must send as Authorization: Bearer (or $DRAGLINE_TOKEN)")
    .option("--allow-host <name>", "also answer under this name, as behind a proxy; needs --token", repeated)
    .addHelpText("after", NOTES)
    .action((flags: Flags) => run(flags, command.optsWithGlobals()));
  addCrawlFlags(command, "serve");
}

async function run(flags: Flags, globals: Globals): Promise<void> {
  const { serve } = await import("../../server/serve.js");
  const where = await whereFor(globals);
  const { port, host, allowHost, token = process.env.DRAGLINE_TOKEN || undefined } = flags;
  await interruptible(async (signal) => {
    const server = await serve(where, {
      ...{ port, host, allowHost, token, flags: crawlOptions(flags) },
      onWarning: warn,
      onUnexpected: (error) => log(`error: ${globals.debug ? error.stack : error.message}`),
    });
    await (globals.json ? printJson({ url: server.url }) : print(server.url));
    if (!globals.quiet) log(`Serving ${server.name}. Open the address in a browser; Ctrl-C stops.`);
    if (!signal.aborted) await once(signal, "abort");
    await server.close();
  });
  process.exitCode = EXIT.interrupted;
}
