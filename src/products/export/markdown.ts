import { oneLine, truncate } from "../../content/extract/characters.js";
import { escapeText } from "../../content/markdown/escape.js";
import { InputError } from "../../model/errors.js";
import { safeJson, withoutUnsafe } from "../../model/safe-text.js";
import { plural } from "../../model/units.js";
import { hostOf, originOf } from "../../url/key.js";
import type { Document } from "./documents.js";
import { DOCUMENT_OPTIONS, defineFormat, FILTER_OPTIONS } from "./format.js";
import type { ExportJob } from "./job.js";
import type { ManifestFolder } from "./manifest-folder.js";
import { inPieces } from "./output.js";

const LISTING = "llms.txt";
const NOTE_LENGTH = 200;

/** It holds nothing that changes while the page does not, such as its rank or the time of the fetch. */
function frontMatter({ url, title, type, kind, language, metadata, usage, ...rest }: Document): string {
  const { noSnippet, noindex, error, note, fields } = rest;
  const { description, author, published, modified } = metadata;
  const about = { url, title, type, kind, language, description, author, published, modified };
  const values = { ...about, usage, noSnippet, noindex, error, note, fields };
  const lines = Object.entries(values).flatMap(([name, value]) => (value ? `${name}: ${safeJson(value)}\n` : []));
  return `---\n${lines.join("")}---\n`;
}

function listingLine({ url, title, metadata, noSnippet }: Document, name: string): string {
  const note = noSnippet ? "" : truncate(oneLine(metadata.description), NOTE_LENGTH);
  return `- [${escapeText(title || url)}](${name})${note && `: ${escapeText(note)}`}\n`;
}

/** Pages come in no order that puts a seed first. A seed that redirects has the title of where it lands. */
async function listingHead(job: ExportJob, firstUrl: string): Promise<string> {
  const roots = await job.store.roots();
  const seeds = roots.filter(({ source }) => source !== "landing");
  const seed = seeds[0]?.url ?? firstUrl;
  const landing = seeds.length === 1 ? roots.find(({ source }) => source === "landing") : undefined;
  const title = (await job.titleOf(landing?.url ?? seed)) || hostOf(originOf(seed));
  const others = seeds.length > 1 ? ` and ${plural(seeds.length - 1, "other seed")}` : "";
  const summary = `The pages of a crawl that begins at ${escapeText(seed)}${others}, as Markdown.`;
  return `# ${escapeText(title)}\n\n> ${summary}\n\n## Pages\n\n`;
}

/** Writes each document's file, and yields the lines of the listing that llmstxt.org describes. */
async function* writeAndList(job: ExportJob, folder: ManifestFolder): AsyncIterable<string> {
  let listed = 0;
  for await (const document of job.documents(true)) {
    const { url, title, type, markdown, error } = document;
    const earlier = error && folder.fileOf(url);
    if (type !== "html" && !markdown && !title && !earlier) continue;
    if (listed++ === 0) yield await listingHead(job, url);
    const name = earlier || folder.nameFor(url, ".md");
    if (earlier) folder.keep([url, name]);
    else folder.write(name, `${frontMatter(document)}\n${withoutUnsafe(markdown).trimEnd()}\n`);
    yield listingLine(document, name);
  }
  let kept = 0;
  const { keepLeftovers } = await import("./leftovers.js");
  for await (const [url, name] of keepLeftovers(job, folder)) {
    if (kept++ === 0) yield `${listed > 0 ? "\n##" : "#"} Pages from an earlier crawl\n\n`;
    yield `- [${escapeText(url)}](${name})\n`;
  }
  if (listed + kept === 0) yield "# No pages\n";
}

const { select, purpose, includeNoindex, minRelevance } = DOCUMENT_OPTIONS;

export const markdown = defineFormat({
  name: "markdown",
  title: "Markdown",
  help: "a folder with a file for each page, manifest.json and llms.txt",
  options: { ...FILTER_OPTIONS, select, purpose, includeNoindex, minRelevance },
  reads: "index",
  async write(job) {
    const { out } = job;
    if (typeof out !== "string") throw new InputError("export markdown writes a file for each page. Add --out FOLDER.");
    const { ManifestFolder } = await import("./manifest-folder.js");
    const write = async (folder: ManifestFolder): Promise<void> => {
      await folder.stream(LISTING, inPieces(writeAndList(job, folder)));
    };
    return ManifestFolder.fill(out, [LISTING], write, job.onWarning);
  },
});
