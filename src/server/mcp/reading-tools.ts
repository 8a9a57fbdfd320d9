import { z } from "zod";
import type { Guest } from "../../api/guest/guest.js";
import { clip, partOf } from "../../api/read/excerpts.js";
import type { Change, Document, IndexingOptions, Problem, Purpose } from "../../index.js";
import { PAGE_KINDS } from "../../model/document.js";
import { InputError, UnknownUrlError } from "../../model/errors.js";
import { LIMITS } from "../../model/limits.js";
import { Lru } from "../../model/lru.js";
import { moment, naming } from "../../model/option-values.js";
import * as schemas from "../api/schemas.js";
import { PAGE_PART, PAGES_KEPT, PART_CHARACTERS, PART_NUMBER, pagePart, TITLE_CHARACTERS } from "./page-parts.js";
import { type Call, type Tool, tool } from "./tool.js";

const DIFF_CHARACTERS = 2000;
const URL_CHARACTERS = 500;
const LINKS_SHOWN = 10;
const PLACES_SHOWN = 5;
const SEEDS_SHOWN = 20;

const HIT = schemas.Hit.pick({ url: true, title: true, snippet: true, kind: true }).extend({ type: z.string() });
const READS = { readOnlyHint: true, openWorldHint: false };
const NEXT_OFFSET = z.int().optional().describe("There if more follows: give it as offset");

function pagingInput(usual: number, most: number) {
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

function adviseCrawl(error: unknown): never {
  throw error instanceof UnknownUrlError ? new InputError(`${error.statement} Call crawl with this URL first.`) : error;
}

/** A model reads the marked-up text, so the parts would only double it. */
function shortened({ diff, parts: _, linksAdded, linksRemoved, ...change }: Change): Change {
  const few = (links: string[] | undefined): string[] | undefined => {
    const more = links && links.length > LINKS_SHOWN ? [`… and ${links.length - LINKS_SHOWN} more`] : [];
    return links && [...links.slice(0, LINKS_SHOWN).map((link) => clip(link, URL_CHARACTERS)), ...more];
  };
  return {
    ...change,
    diff: diff && clip(diff, DIFF_CHARACTERS),
    linksAdded: few(linksAdded),
    linksRemoved: few(linksRemoved),
  };
}

function clipped(problem: Problem): Problem {
  return {
    ...problem,
    target: problem.target && clip(problem.target, URL_CHARACTERS),
    message: clip(problem.message, URL_CHARACTERS),
    places: problem.places.map(({ page, line }) => ({ page: clip(page, URL_CHARACTERS), line })),
  };
}

function* broken(problems: Iterable<Problem>): Iterable<Problem> {
  for (const problem of problems) if (problem.kind === "broken-link" || problem.kind === "broken-anchor") yield problem;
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
        .describe(
          'Words, of which not all need match; also "a phrase", -word, site:example.com, lang:en, type:pdf, ' +
            `kind:${PAGE_KINDS.join("|")}`,
        ),
      includeNoindex: z.boolean().optional().describe("Also pages that ask to be kept out of search"),
      ...pagingInput(10, 50),
    }),
    output: z.object({
      hits: z.array(HIT),
      nextOffset: NEXT_OFFSET,
      noindex: z.int().optional().describe("Matching pages that only includeNoindex gives"),
    }),
    async run({ query, limit, offset, includeNoindex }, call) {
      await guest.checkExists();
      let noindex: number | undefined;
      const onNoindex = (pages: number): void => {
        noindex = pages;
      };
      const wanted = { limit: limit + 1, offset, purpose, includeNoindex };
      const found = await guest.site.search(query, { ...wanted, onNoindex, ...indexingHooks(call) });
      const { rows, nextOffset } = await partOf(found, { offset: 0, limit }, ({ url, title, snippet, type, kind }) => {
        return { url, title: clip(title, TITLE_CHARACTERS), snippet, type, kind };
      });
      return { hits: rows, nextOffset: nextOffset && offset + nextOffset, noindex };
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
      part: PART_NUMBER,
    }),
    output: PAGE_PART.extend({
      url: z.string().describe("After redirects; for a duplicate, that of its original"),
      type: z.string(),
    }),
    async run({ url, part }, call) {
      await guest.checkExists();
      const kept = part > 1 ? begun.get(url) : undefined;
      const document = kept ?? (await guest.site.document(url, indexingHooks(call)).catch(adviseCrawl));
      begun.set(url, document);
      return { ...pagePart(document, part, purpose), type: document.type };
    },
  });

  const listChanges = tool({
    name: "list_changes",
    title: "List changes",
    description:
      "Lists the pages that recrawls found added, changed, moved or removed, oldest first. It makes no request: " +
      "call recrawl to look for new changes. Without since, it lists what the latest crawl or recrawl found.",
    annotations: READS,
    input: z.object({
      since: z.string().max(40).optional().describe("An ISO 8601 time, or a time ago such as 2h or 7d"),
      all: z
        .boolean()
        .optional()
        .describe("Also the links in menus, and copies and other pages that search leaves out"),
      ...pagingInput(20, 100),
    }),
    output: z.object({
      changes: z.array(schemas.Change.omit({ parts: true })),
      nextOffset: NEXT_OFFSET,
      uncheckedPages: schemas.count
        .optional()
        .describe("The latest recrawl could not check these; they may have changed"),
    }),
    async run({ since, all, ...paging }) {
      await guest.checkExists();
      const time = since === undefined ? undefined : new Date(naming("since", () => moment(since)));
      const { rows, nextOffset } = await partOf(guest.site.changes({ since: time, all }), paging, shortened);
      return { changes: rows, nextOffset, uncheckedPages: (await guest.site.lastRecrawl())?.unchecked || undefined };
    },
  });

  const listBrokenLinks = tool({
    name: "list_broken_links",
    title: "List broken links",
    description:
      "Lists the links and #anchors in the crawled pages that do not work, each with the pages that hold it. " +
      "It makes no request, so links to URLs that were not fetched, such as other sites', are only counted.",
    annotations: READS,
    input: z.object(pagingInput(20, 100)),
    output: z.object({
      links: z.array(schemas.Problem.omit({ severity: true, findings: true })).describe("broken-link or broken-anchor"),
      nextOffset: NEXT_OFFSET,
      checkedUrls: schemas.count,
      uncheckedUrls: schemas.count.describe("Linked to, and not known to work or to be broken"),
    }),
    async run(paging, { signal, report }) {
      await guest.checkExists();
      let reports = 0;
      const onCheckProgress = (): void => report(++reports, undefined, "Reading the pages' links");
      const check = await guest.site.check([], { external: false, signal, onCheckProgress });
      try {
        const { rows, nextOffset } = await partOf(broken(check.problems({ places: PLACES_SHOWN })), paging, clipped);
        const { urls, unchecked } = check.summary;
        const uncheckedUrls = unchecked.reduce((sum, each) => sum + each.urls, 0);
        return { links: rows, nextOffset, checkedUrls: urls, uncheckedUrls };
      } finally {
        check.close();
      }
    },
  });

  const status = tool({
    name: "status",
    title: "What the crawl holds",
    description: "Says where the crawl began and how many URLs are in each state. Use it to see what can be searched.",
    annotations: READS,
    input: z.object({}),
    output: schemas.CrawlStatus.omit({ workers: true }).extend({
      seeds: z.array(z.string()).describe(`The first ${SEEDS_SHOWN} URLs that it was started from`),
      // A model has little room, and the names of all reasons would take much of it.
      reasons: z.record(z.string(), schemas.count).describe(schemas.CrawlStatus.shape.reasons.description!),
      bytes: z.number(),
    }),
    async run() {
      const seeds = (await guest.seeds()).slice(0, SEEDS_SHOWN).map(({ url }) => clip(url, URL_CHARACTERS));
      return { seeds, ...(await guest.site.status()) };
    },
  });
  return [search, readPage, listChanges, listBrokenLinks, status];
}
