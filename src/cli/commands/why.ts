import type { Command } from "commander";
import type { Explanation } from "../../index.js";
import { formatSize } from "../../model/units.js";
import { withSite } from "../context.js";
import { facts, printRows } from "../output.js";
import { remedyFor } from "../reasons.js";

export function addWhy(program: Command): void {
  const command = program
    .command("why")
    .description("say what became of a URL, by which rule, and how it was reached")
    .argument("<url>")
    .action((url: string) =>
      withSite(command, async (site, { json }) => void (await printRows([await site.why(url)], json, format))),
    );
}

function format(page: Explanation): string {
  return facts([
    ["url", page.url],
    ["state", page.reason ? `${page.state} (${page.reason})` : page.state],
    ["because", page.rule],
    ["to get it", page.reason && remedyFor(page.reason)],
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
