import type { Command } from "commander";
import type { ShowOptions, Site } from "../../index.js";
import { InputError } from "../../model/errors.js";
import { withSite } from "../context.js";
import { log, printable, printJson, write } from "../output.js";

export function addShow(program: Command): void {
  const command = program
    .command("show")
    .description("print the stored body of a URL, without its Content-Encoding")
    .argument("<url>")
    .option("--at <time>", "the version that was current then: a date, or a time ago such as 7d")
    .option("--rendered", "the document that the browser made of it")
    .action((url: string, options: ShowOptions) =>
      withSite(command, (site, { json }) => (json ? showJson : show)(site, url, options)),
    );
}

async function showJson(site: Site, url: string, options: ShowOptions): Promise<void> {
  const { isUtf8 } = await import("node:buffer");
  const [{ path: _path, ...page }, body] = [await site.why(url), await site.show(url, options)];
  const encoding = isUtf8(body) ? "utf8" : "base64";
  await printJson({ ...(options.at ? { url: page.url } : page), encoding, body: body.toString(encoding) });
}

/** A file or a pipe gets the very bytes. A terminal gets them as text that cannot control it. */
async function show(site: Site, url: string, options: ShowOptions): Promise<void> {
  const { location, reason } = await site.why(url);
  if (location && !options.at) log(`This URL redirects to ${location}`);
  if (reason === "gone" && !options.at)
    log("This page is gone. For what it was: dragline history URL, then dragline show URL --at TIME");
  const decoder = process.stdout.isTTY ? new TextDecoder() : undefined;
  for await (const chunk of site.stream(url, options)) {
    if (decoder && chunk.includes(0))
      throw new InputError("This body is not text. Send it to a file: dragline show URL > FILE");
    await write(decoder ? printable(decoder.decode(chunk, { stream: true }).replaceAll("\r", "")) : chunk);
  }
}
