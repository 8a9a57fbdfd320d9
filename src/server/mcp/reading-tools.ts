import { z } from "zod";
import type { Guest } from "../../api/guest/guest.js";
import { chunkMarkdown } from "../../content/extract/chunks.js";
import type { Document, IndexingOptions, Purpose } from "../../index.js";
import { InputError } from "../../model/errors.js";
import { LIMITS } from "../../model/limits.js";
import { Lru } from "../../model/lru.js";
import { type Call, clip, partOf, READS, type Tool, tool } from "./tool.js";

const PART_CHARACTERS = 20_000;
const TITLE_CHARACTERS = 300;
const OUTLINE_PARTS = 50;
const PAGES_KEPT = 4;

export const NEXT_OFFSET = z.int().optional().describe("There if more follows: give it as offset");

export function pagingInput(usual: number, most: number) {
  return {
    limit: z.int().min(1).max(most).default(usual).describe("The most to return"),
    offset: z.int().min(0).max(100_000).default(0).describe("How many to pass over"),
  };
}

/** The first search after a large crawl has an index to build. Its steps have no common measure, so reports are counted. */
function indexingHooks({ signal, report }: Call): IndexingOptions {
  let reports = 0;
  const onProgress: IndexingOptions["onProgress"] = ({ step, done, total }) => {
    if (total > 0) report(++reports, undefined, `Indexing: ${step}, ${done} of ${total}`);
  };
  return { signal, onProgress };
}

/** The library's advice names commands, which a model cannot run. */
function inToolWords(error: unknown): never {
  if (!(error instanceof InputError)) throw error;
  const message = error.message
    .replace(/No page that was fetched links to it.*/, "Call crawl with this URL first.")
    .replace(/, or a file of URLs with --seeds/, "");
  throw new InputError(message);
}

function checkUsable({ url, usage, error }: Document, purpose: Purpose | undefined): void {
  if (purpose && usage?.[purpose] === false)
    throw new InputError(`The publisher of ${url} refuses its use as input to AI. Give the user the URL instead.`);
  if (error) throw new InputError(`The text of ${url} cannot be read: ${error}`);
}

/** Pages whose publishers refuse `purpose` are neither found nor read. */
export function readingTools(guest: Guest, purpose: Purpose | undefined): Tool[] {
  const search = tool({
    name: "search",
    title: "Search the crawl",
    description:
      "Searches the full text of the pages and documents that have been crawled, best first. It does not search the web. " +
      "Give a hit's url to read_page for its whole text.",
    annotations: READS,
    input: z.object({
      query: z
        .string()
        .min(1)
        .max(1000)
        .describe('Words, of which not all need match; also "a phrase", -word, site:example.com, lang:en, type:pdf'),
      ...pagingInput(10, 50),
    }),
    output: z.object({
      hits: z.array(z.object({ url: z.string(), title: z.string(), snippet: z.string(), type: z.string() })),
      nextOffset: NEXT_OFFSET,
    }),
    async run({ query, limit, offset }, call) {
      await guest.checkExists();
      const found = await guest.site.search(query, { limit: limit + 1, offset, purpose, ...indexingHooks(call) });
      const { rows, nextOffset } = await partOf(found, { offset: 0, limit }, ({ url, title, snippet, type }) => {
        return { url, title: clip(title, TITLE_CHARACTERS), snippet, type };
      });
      return { hits: rows, nextOffset: nextOffset && offset + nextOffset };
    },
  });

  /** A page that is read in parts must be cut the same way for each, whatever is crawled or indexed meanwhile. */
  const begun = new Lru<string, Document>(PAGES_KEPT);
  const readPage = tool({
    name: "read_page",
    title: "Read a page",
    description:
      "Gives the main content of a crawled page or document as Markdown, from the stored copy. It makes no request: " +
      `crawl a URL first. A page of more than ${PART_CHARACTERS} characters comes in parts, cut at its headings.`,
    annotations: READS,
    input: z.object({
      url: z.string().max(LIMITS.urlLength).describe("A URL that has been crawled"),
      part: z.int().min(1).default(1).describe("Which part of a long page, from 1"),
    }),
    output: z.object({
      url: z.string().describe("After redirects; for a duplicate, that of its original"),
      title: z.string(),
      type: z.string(),
      language: z.string().optional(),
      fetchedAt: z.string(),
      part: z.int(),
      parts: z.int(),
      outline: z.array(z.string()).optional().describe("With the first of several parts: the first heading in each"),
      markdown: z.string(),
    }),
    async run({ url, part }, call) {
      await guest.checkExists();
      const kept = part > 1 ? begun.get(url) : undefined;
      const document = kept ?? (await guest.site.document(url, indexingHooks(call)).catch(inToolWords));
      begun.set(url, document);
      checkUsable(document, purpose);
      const { markdown: whole, title, language } = document;
      const parts =
        whole.length > PART_CHARACTERS
          ? chunkMarkdown(whole, PART_CHARACTERS).map(({ markdown }) => markdown)
          : [whole];
      const markdown = parts[part - 1];
      if (markdown === undefined) throw new InputError(`There is no part ${part}. Ask for 1 to ${parts.length}.`);
      const outline = parts
        .slice(0, OUTLINE_PARTS)
        .map((text, at) => `${at + 1}: ${clip(/^#{1,6} (.+)/m.exec(text)?.[1] ?? "(continued)", 80)}`);
      return {
        ...{ ...document, title: clip(title, TITLE_CHARACTERS), language: language && clip(language, 35) },
        ...{ part, parts: parts.length, outline: part === 1 && parts.length > 1 ? outline : undefined, markdown },
      };
    },
  });
  return [search, readPage];
}
