import { IsolatedReader } from "../../content/documents/isolated.js";
import { isWritten } from "../../content/documents/registry.js";
import { extractPage } from "../../content/extract/page.js";
import { documentTypeOf, mediaTypeOf } from "../../content/http/media-type.js";
import { decodeText, detectCharset } from "../../content/text/charset.js";
import { errorMessage, InputError } from "../../model/errors.js";
import type { Accepted } from "../../model/options.js";
import { checkOptions } from "../../model/options.js";
import { type FoundCopy, findCopies, MIN_PASSAGE_WORDS } from "../../products/search/copies.js";
import { NEEDS } from "../../products/search/search-index.js";
import { hashWords } from "../../products/search/shingles.js";
import { wantsNoindex } from "../../products/search/standing.js";
import { readInput } from "../inputs/read-input.js";
import { COPIES_OPTIONS } from "../settings/command-options.js";
import type { IndexingOptions, StoredCrawl } from "../stored-crawl.js";

/** The path of a text, Markdown, HTML, PDF or office file (`-` is standard input), or a text itself. */
export type Original = string | { text: string };

export interface CopiesOptions extends IndexingOptions, Accepted<typeof COPIES_OPTIONS> {}

/** A page that holds passages of an original. */
export interface Copy extends FoundCopy {
  /** The path of the original, if it was a file. */
  file?: string;
}

/** The readers resolve links, which are of no use here, against some URL. */
const NOWHERE = "http://original.invalid/";

async function textOfFile(path: string): Promise<string> {
  const bytes = await readInput(path, "original");
  const label = /\.x?html?$/i.test(path) ? ["text/html"] : [];
  const mediaType = bytes.length > 0 ? mediaTypeOf(label, bytes, false, () => path).essence : "text/plain";
  const type = documentTypeOf(mediaType);
  const text = (syntax: "html" | "text"): string => decodeText(bytes, detectCharset(bytes, { syntax }));
  if (type === "html") return extractPage(text("html"), { url: NOWHERE, markdown: false, references: false }).text;
  if (!isWritten(type)) {
    throw new InputError(`${path} is ${mediaType}, which has no text to compare. Save it as text, HTML or PDF.`);
  }
  const reader = new IsolatedReader();
  // The ending tells Markdown from plain text.
  const source = { bytes, type, mediaType, url: NOWHERE + encodeURIComponent(path.toWellFormed()) };
  try {
    return (await reader.read(type === "text" ? { ...source, text: text("text") } : source, "content")).text;
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${errorMessage(error)}. Save its text to a file, and give that.`);
  } finally {
    await reader.close();
  }
}

async function readOriginal(original: Original): Promise<{ file?: string; text: string }> {
  const read = typeof original === "string" ? { file: original, text: await textOfFile(original) } : original;
  if (typeof read?.text !== "string") throw new InputError('An original must be a path or { text: "…" }.');
  if (hashWords(read.text).hashes.length >= MIN_PASSAGE_WORDS) return read;
  throw new InputError(
    `${typeof original === "string" && original !== "-" ? original : "The text"} has fewer than ${MIN_PASSAGE_WORDS} words. ` +
      `Give a longer text, or look for a phrase with: dragline search '"the phrase"'`,
  );
}

export function copies(
  crawl: StoredCrawl,
  given: Original | readonly Original[],
  options: CopiesOptions,
): Promise<Copy[]> {
  return crawl.explaining(async () => {
    const { limit, includeNoindex, ...hooks } = checkOptions("copies", COPIES_OPTIONS, options);
    const originals: { file?: string; text: string }[] = [];
    for (const original of [given].flat()) originals.push(await readOriginal(original));
    const index = await crawl.currentIndex({ ...hooks, wait: false, needs: NEEDS.copies });
    const withNoindex = await wantsNoindex(crawl.store, includeNoindex);
    const found: Copy[] = [];
    for (const { file, text } of originals) {
      for (const copy of await findCopies(index, text, limit, withNoindex)) found.push({ ...copy, file });
    }
    return found;
  });
}
