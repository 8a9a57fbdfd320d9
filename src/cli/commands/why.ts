import type { Command } from "commander";
import type { Explanation } from "../../index.js";
import { formatSize } from "../../model/units.js";
import { withSite } from "../context.js";
import { facts, printRows } from "../output.js";
import { isSignedInCrawl, remedyFor } from "../reasons.js";

export function addWhy(program: Command): void {
  const command = program
    .command("why")
    .description("say what became of a URL, by which rule, and how it was reached")
    .argument("<url>")
    .action((url: string) =>
      withSite(command, async (site, globals) => {
        const signedIn = !globals.json && (await isSignedInCrawl(globals));
        await printRows([await site.why(url)], globals.json, (page) => format(page, signedIn));
      }),
    );
}

function format(page: Explanation, signedIn: boolean): string {
  return facts([
    ["url", page.url],
    ["state", page.reason ? `${page.state} (${page.reason})` : page.state],
    ["because", page.rule],
    ["to get it", page.reason && remedyFor(page.reason, undefined, signedIn)],
    ["status", page.status],
    ["location", page.location],
    ["copy of", page.duplicateOf],
    ["content", page.mediaType && `${page.mediaType}, ${formatSize(page.bytes ?? 0)}`],
    ["rendered", page.rendered && "in a browser"],
    ["note", page.note],
    ["title", page.title],
    ["relevance", page.relevance],
    ["rank", page.rank?.toPrecision(3)],
    ["visited", page.fetchedAt],
    ["depth", page.depth],
    ...page.path.map((url, index) => [index === 0 ? "path" : "", index === 0 ? url : `→ ${url}`] as const),
  ]);
}
