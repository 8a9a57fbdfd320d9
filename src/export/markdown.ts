import { oneLine, truncate } from "../extract/characters.js";
import { escapeText } from "../extract/markdown/escape.js";
import { safeJson, withoutUnsafe } from "../model/safe-text.js";
import { hostOf, originOf } from "../url/key.js";
import type { Document } from "./documents.js";
import { type FolderChanges, ManifestFolder } from "./manifest-folder.js";
import { inPieces } from "./output.js";

const LISTING = "llms.txt";
const NOTE_LENGTH = 200;

/** It holds nothing that changes while the page does not, such as its rank or the time of the fetch. */
function frontMatter({ url, title, type, language, metadata, usage, noSnippet, fields }: Document): string {
  const { description, author, published, modified } = metadata;
  const values = { url, title, type, language, description, author, published, modified, usage, noSnippet, fields };
  const lines = Object.entries(values).flatMap(([name, value]) => (value ? `${name}: ${safeJson(value)}\n` : []));
  return `---\n${lines.join("")}---\n`;
}

function listingLine({ url, title, metadata, noSnippet }: Document, name: string): string {
  const note = noSnippet ? "" : truncate(oneLine(metadata.description), NOTE_LENGTH);
  return `- [${escapeText(title || url)}](${name})${note && `: ${escapeText(note)}`}\n`;
}

/** Writes each document's file, and yields the lines of the listing that llmstxt.org describes. */
async function* writeAndList(documents: AsyncIterable<Document>, folder: ManifestFolder): AsyncIterable<string> {
  let listed = 0;
  for await (const document of documents) {
    const { url, title, type, markdown } = document;
    if (type !== "html" && !markdown && !title) continue;
    if (listed++ === 0) {
      yield `# ${escapeText(title || hostOf(originOf(url)))}\n\n`;
      yield `> The pages of a crawl that begins at ${escapeText(url)}, as Markdown.\n\n## Pages\n\n`;
    }
    const name = folder.nameFor(url, ".md");
    folder.write(name, `${frontMatter(document)}\n${withoutUnsafe(markdown).trimEnd()}\n`);
    yield listingLine(document, name);
  }
  if (listed === 0) yield "# No pages\n";
}

export function writeMarkdown(documents: AsyncIterable<Document>, out: string): Promise<FolderChanges> {
  return ManifestFolder.fill(out, [LISTING], async (folder) => {
    await folder.stream(LISTING, inPieces(writeAndList(documents, folder)));
  });
}
