import type { Content } from "../../model/document.js";
import { LIMITS } from "../../model/limits.js";
import { ReadingBudget } from "../../model/reading-budget.js";
import { type Block, contentOf, oneLine } from "./content.js";
import { LIST_MARKER } from "./layout.js";
import { readMarkdown } from "./markdown.js";
import { ReferenceList } from "./references.js";
import type { DocumentFile, Want } from "./registry.js";

export type TextSource = Pick<DocumentFile, "url" | "mediaType"> & Partial<DocumentFile>;

/** Markdown's tokens take a hundred times the memory of its source, so a longer file is read as plain text. */
const MAX_MARKDOWN_LENGTH = 2 * 2 ** 20;
const MAX_HEADING_LENGTH = 100;
/** Prose that was wrapped has lines of about this length. Other lines were meant to end where they do. */
const WRAPPED_LINE = { shortest: 45, longest: 100 };
const RULE = /^[=\-~*#_^]{3,200}$/;

/** Reads plain text or Markdown, in time linear in its length. */
export function read(source: TextSource, want: Want): Content {
  const decoded = source.text ?? new TextDecoder().decode(source.bytes?.subarray(0, LIMITS.parsedBytes));
  const text = decoded
    .slice(0, LIMITS.parsedBytes)
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n");
  const markdown = isMarkdown(source) && text.length <= MAX_MARKDOWN_LENGTH && readMarkdown(text, source.url, want);
  if (markdown) return markdown;
  const references = new ReferenceList(source.url);
  references.addWritten(text);
  const budget = new ReadingBudget();
  const blocks = want === "content" ? blocksOf(budget.fit(text)) : [];
  return contentOf({ title: titleOf(text), blocks, references: references.toArray(), note: budget.note });
}

/** Many servers call Markdown text/plain. */
function isMarkdown({ mediaType, url }: TextSource): boolean {
  return /markdown/i.test(mediaType) || /\.(md|markdown|mdown|mkd)$|\/llms(-full)?\.txt$/i.test(url.split(/[?#]/)[0]!);
}

/** The first line, if it is underlined, or stands alone above other text and is no sentence. */
function titleOf(text: string): string {
  const lines = text.slice(0, 2000).trim().split("\n", 4).map(oneLine);
  const [first = "", second] = RULE.test(lines[0]!) ? lines.slice(1) : lines;
  if (second === undefined || first.length > MAX_HEADING_LENGTH || !/\p{L}/u.test(first)) return "";
  return RULE.test(second) || (second === "" && !/[.,;:]$/.test(first)) ? first : "";
}

function blocksOf(text: string): Block[] {
  const lines = text.split("\n").map(oneLine);
  const blocks: Block[] = [];
  let wrapped: Block | undefined;
  for (const [index, line] of lines.entries()) {
    const above = lines[index - 1] ?? "";
    const below = lines[index + 1] ?? "";
    if (line === "" || RULE.test(line)) {
      wrapped = undefined;
    } else if (RULE.test(below) && (above === "" || RULE.test(above)) && line.length <= MAX_HEADING_LENGTH) {
      blocks.push({ text: line, level: below.startsWith("=") ? 1 : 2 });
    } else {
      if (wrapped && !LIST_MARKER.test(line)) wrapped.text += ` ${line}`;
      else blocks.push({ text: line });
      const continues = line.length >= WRAPPED_LINE.shortest && line.length <= WRAPPED_LINE.longest;
      wrapped = continues ? blocks.at(-1) : undefined;
    }
  }
  return blocks;
}
