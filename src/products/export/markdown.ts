import { oneLine, truncate } from "../../content/extract/characters.js";
import { escapeText } from "../../content/markdown/escape.js";
import { safeJson, withoutUnsafe } from "../../model/safe-text.js";
import { hostOf, originOf } from "../../url/key.js";
import type { Document } from "./documents.js";
import { keepLeftovers, type LeftoverJob, reportKept } from "./leftovers.js";
import { type FolderChanges, ManifestFolder } from "./manifest-folder.js";
import { inPieces } from "./output.js";

const LISTING = "llms.txt";
const NOTE_LENGTH = 200;

/** It holds nothing that changes while the page does not, such as its rank or the time of the fetch. */
function frontMatter({ url, title, type, language, metadata, usage, noSnippet, note, fields }: Document): string {
  const { description, author, published, modified } = metadata;
  const values = {
    url,
    title,
    type,
    language,
    description,
    author,
    published,
    modified,
    usage,
    noSnippet,
    note,
    fields,
  };
  const lines = Object.entries(values).flatMap(([name, value]) => (value ? `${name}: ${safeJson(value)}\n` : []));
  return `---\n${lines.join("")}---\n`;
}

function listingLine({ url, title, metadata, noSnippet }: Document, name: string): string {
  const note = noSnippet ? "" : truncate(oneLine(metadata.description), NOTE_LENGTH);
  return `- [${escapeText(title || url)}](${name})${note && `: ${escapeText(note)}`}\n`;
}

/** Writes each document's file, and yields the lines of the listing that llmstxt.org describes. */
async function* writeAndList(
  documents: AsyncIterable<Document>,
  folder: ManifestFolder,
  job: LeftoverJob,
): AsyncIterable<string> {
  let listed = 0;
  for await (const document of documents) {
    const { url, title, type, markdown, error } = document;
    const earlier = error && folder.fileOf(url);
    if (type !== "html" && !markdown && !title && !earlier) continue;
    if (listed++ === 0) {
      yield `# ${escapeText(title || hostOf(originOf(url)))}\n\n`;
      yield `> The pages of a crawl that begins at ${escapeText(url)}, as Markdown.\n\n## Pages\n\n`;
    }
    const name = earlier || folder.nameFor(url, ".md");
    if (earlier) folder.keep([url, name]);
    else folder.write(name, `${frontMatter(document)}\n${withoutUnsafe(markdown).trimEnd()}\n`);
    yield listingLine(document, name);
  }
  let kept = 0;
  for await (const [url, name] of keepLeftovers(job, folder)) {
    if (kept++ === 0) yield `${listed > 0 ? "\n##" : "#"} Pages from an earlier crawl\n\n`;
    yield `- [${escapeText(url)}](${name})\n`;
  }
  if (listed + kept === 0) yield "# No pages\n";
}

export async function writeMarkdown(
  documents: AsyncIterable<Document>,
  out: string,
  job: LeftoverJob,
): Promise<FolderChanges> {
  const changes = await ManifestFolder.fill(out, [LISTING], async (folder) => {
    await folder.stream(LISTING, inPieces(writeAndList(documents, folder, job)));
  });
  reportKept(changes.kept, job);
  return changes;
}
