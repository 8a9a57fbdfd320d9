// The commands that serve a crawl to others.

import { once } from "node:events";
import { errorMessage } from "../../model/errors.js";
import { duration, listOf, wholeNumber } from "../../model/option-values.js";
import type { FlagTable } from "../../model/options.js";
import { takeOptions } from "../../model/options.js";
import { defineCommand, type Invocation } from "../command.js";
import { EXIT, log, warn } from "../output.js";

const SERVE_OPTIONS = {
  port: { takes: "n", parse: wholeNumber(0, 65_535), default: 7373, help: '0 takes any free one (default: "7373")' },
  host: {
    takes: "address",
    parse: String,
    default: "127.0.0.1",
    help: 'where to listen; any but loopback needs --token (default: "127.0.0.1")',
  },
  token: {
    takes: "text",
    parse: String,
    variable: "DRAGLINE_TOKEN",
    help: "what every request must send as Authorization: Bearer",
  },
  allowHost: {
    type: "list",
    takes: "name",
    parse: listOf(String),
    help: "also answer under this name, as behind a proxy; needs --token",
  },
  catalog: {
    type: "text",
    takes: "folder",
    help: "where the crawls that requests make are kept (default: DIR/catalog)",
  },
} as const satisfies FlagTable;

const MCP_OPTIONS = {
  callPages: {
    takes: "n",
    parse: wholeNumber(1),
    default: 1000,
    help: "the most pages that one call may ask for (default: 1000)",
  },
  callTime: {
    takes: "time",
    parse: duration("s", { mostMs: 86_400_000 }),
    default: 600,
    help: "the most time that one call may ask for (default: 10m)",
  },
  readOnly: { type: "switch", help: "offer no tool that makes requests" },
} as const satisfies FlagTable;

function logUnexpected({ globals }: Invocation): (error: unknown) => void {
  return (error) => log(`error: ${(error instanceof Error && globals.debug && error.stack) || errorMessage(error)}`);
}

export const serve = defineCommand({
  description: "a web page and an HTTP API to run, watch and search crawls",
  options: SERVE_OPTIONS,
  crawlOptions: "serve",
  notes: `
The crawl flags above hold for every run of the crawl of --dir or --db. Its credentials go only to the seeds
that you gave to \`dragline crawl\`, and to --credentials-for: never to an origin that a request adds. Other
crawls get no credentials, and no --ignore-robots, --insecure or --allow-post. Ctrl-C stops each run with
everything saved.

Examples:
  dragline serve                                   then open the address that it prints
  dragline serve --db postgres://db/crawl          watch and search a cluster's crawl
  DRAGLINE_TOKEN=… dragline serve --host 0.0.0.0   for other machines too`,
  async run(cli, given, flags) {
    const [own] = takeOptions(SERVE_OPTIONS, given);
    const { serve } = await import("../../server/serve.js");
    const where = await cli.where();
    await cli.interruptible(async ({ signal }) => {
      const server = await serve(where, { ...own, flags, onWarning: warn, onUnexpected: logUnexpected(cli) });
      await cli.print([{ url: server.url }], ({ url }) => url);
      cli.note(`Serving ${server.name}. Open the address in a browser; Ctrl-C stops.`);
      if (!signal.aborted) await once(signal, "abort");
      await server.close();
    });
    process.exitCode = EXIT.interrupted;
  },
});

export const mcp = defineCommand({
  description: "let a language model crawl, search and read: a Model Context Protocol server",
  options: MCP_OPTIONS,
  crawlOptions: "mcp",
  notes: `
An MCP client starts this command, and speaks to it on stdin and stdout. The model gives URLs and budgets,
and nothing else. It reaches private addresses only with --allow-private, or on a host that is a seed already.
With credentials or headers it can add no seed.

Example, for a client's configuration:
  { "mcpServers": { "dragline": { "command": "dragline", "args": ["mcp", "--dir", "/path/to/crawl"] } } }`,
  async run(cli, given, options) {
    const [{ callPages, callTime, readOnly }] = takeOptions(MCP_OPTIONS, given);
    const [{ Guest }, { serveMcp }] = await Promise.all([
      import("../../api/guest/guest.js"),
      import("../../server/mcp/server.js"),
    ]);
    const guest = await Guest.open(await cli.where(), options, warn);
    // The program ends at once when its reader leaves, which here would cut a crawl short of saving.
    process.stdout.removeAllListeners("error").on("error", () => process.stdin.destroy());
    await cli.interruptible(async ({ signal }) => {
      if (process.stdin.isTTY) cli.note("Waiting for an MCP client on stdin. See dragline mcp --help.");
      await serveMcp(guest, {
        budget: readOnly ? undefined : { pages: callPages, seconds: Math.ceil(callTime) },
        purpose: options.ignoreRobots ? undefined : "ai-input",
        signal,
        onUnexpected: logUnexpected(cli),
      }).finally(() => guest.close());
      if (signal.aborted) process.exitCode = EXIT.interrupted;
    });
  },
});
