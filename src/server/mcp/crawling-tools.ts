import { z } from "zod";
import type { Budget, Guest } from "../../api/guest/guest.js";
import { clip } from "../../api/read/excerpts.js";
import type { Ending, Page, Progress, Purpose, Scraped, Summary } from "../../index.js";
import { InputError } from "../../model/errors.js";
import { LIMITS } from "../../model/limits.js";
import { Lru } from "../../model/lru.js";
import { plural } from "../../model/units.js";
import { CrawlStatus, count, ending } from "../api/schemas.js";
import { PAGE_PART, PAGES_KEPT, PART_CHARACTERS, PART_NUMBER, pagePart } from "./page-parts.js";
import { type Call, type Tool, tool } from "./tool.js";

/** The time is under the minute after which clients commonly give up on a call. */
const USUAL: Budget = { pages: 50, seconds: 40 };
const MAX_URLS = 20;
const PROBLEMS_SHOWN = 5;

const FETCHES = { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: true };

const RUN = CrawlStatus.pick({ fetched: true, failed: true, queued: true }).extend({
  visited: count.describe("URLs that this call fetched or failed to fetch"),
  seconds: z.number(),
  ending,
  notes: z.array(z.string()).describe("What went wrong, and how to go on"),
});

const GOING_ON: Partial<Record<Ending, string>> = {
  "max-pages": "The page budget is spent. Call crawl with no urls to go on.",
  "max-time": "The time is up. Call again to go on.",
  "max-bytes": "The crawl has reached the size that the user set with --max-bytes.",
  parked: "Only hosts that cannot be reached now remain. Try again later.",
  "signed-out": "The site no longer accepts the credentials. Ask the user to start the server with new ones.",
};

function budgetInput(most: Budget) {
  const amount = (name: keyof Budget) => z.int().min(1).max(most[name]).default(Math.min(USUAL[name], most[name]));
  return {
    pages: amount("pages").describe("The most URLs to fetch in this call, whatever the crawl holds already"),
    seconds: amount("seconds").describe("The longest that this call may take"),
  };
}

/** The share of the budget that is spent, in percent, so that it grows while a slow host is waited for too. */
function hooksFor({ signal, report }: Call, budget: Budget) {
  const onProgress = ({ visits, elapsedMs, counts }: Progress): void => {
    const share = Math.min(1, Math.max(visits / budget.pages, elapsedMs / 1000 / budget.seconds));
    report(Math.round(10_000 * share) / 100, 100, `${plural(visits, "URL")} fetched, ${counts.queued} queued`);
  };
  return { signal, onProgress };
}

function describePage({ url, state, status, rule }: Page): string {
  return `${url} ${state === "fetched" ? `answers ${status}` : `is ${state}${rule ? `: ${rule}` : ""}`}.`;
}

function problemsOf({ parked, brokenSeeds, unfetchedSeeds = [] }: Summary): string[] {
  const hosts = parked.slice(0, PROBLEMS_SHOWN).map(({ host, cause }) => `${host} cannot be crawled now: ${cause}.`);
  return [...[...brokenSeeds, ...unfetchedSeeds].map(describePage), ...hosts].map((line) => clip(line, 400));
}

function leftOutOf({ status: { cut }, unlisted: { noindex } }: Summary): string[] {
  return [
    cut > 0 && `Guards or limits have kept out ${plural(cut, "URL")}. status gives the reasons.`,
    noindex > 0 && `search leaves out ${plural(noindex, "page")} marked noindex, unless it is given includeNoindex.`,
  ].filter((note) => note !== false);
}

function described(summary: Summary, notes: (string | undefined)[]): z.input<typeof RUN> {
  const { visits, elapsedMs, ending, status } = summary;
  return {
    ...{ ...status, visited: visits, seconds: Math.round(elapsedMs / 100) / 10, ending },
    notes: [...problemsOf(summary), ...notes, ...leftOutOf(summary), GOING_ON[ending]].filter(
      (note) => note !== undefined,
    ),
  };
}

function whyNoFurther({ onlyPage, visits, ending }: Summary): string | undefined {
  if (visits === 0 && ending === "complete") return "Nothing is left to fetch. Call recrawl to look for changes.";
  if (onlyPage && onlyPage.state !== "fetched") return clip(`The URL redirects, and ${describePage(onlyPage)}`, 400);
  if (onlyPage?.reasons.scope) return "The page links only outside its folder. Crawl a URL higher up to get more.";
  return undefined;
}

export function crawlingTools(guest: Guest, most: Budget, purpose: Purpose | undefined): Tool[] {
  const crawl = tool({
    name: "crawl",
    title: "Crawl a site",
    description:
      "Fetches web pages and follows their links, within a budget, and stores them for search and read_page. " +
      "Links are followed within each URL's folder, unless the user has set another scope: " +
      "https://example.com/docs/ takes in everything under /docs/. For one page, scrape is quicker. " +
      "With no urls it goes on with what is queued. It obeys robots.txt, and fetches no page twice: use recrawl for that.",
    annotations: FETCHES,
    input: z.object({
      urls: z
        .array(z.string().max(LIMITS.urlLength))
        .max(MAX_URLS)
        .default([])
        .describe("http or https URLs to start from"),
      ...budgetInput(most),
    }),
    output: RUN,
    async run({ urls, ...budget }, call) {
      const summary = await guest.crawl(urls, budget, hooksFor(call, budget));
      const { unfetchedSeeds, ending } = summary;
      const isHopeless = unfetchedSeeds?.every(({ state }) => state !== "queued" || ending === "parked");
      if (isHopeless && ending !== "interrupted")
        throw new InputError(
          `No URL could be fetched. ${problemsOf(summary).join(" ")} Check the URLs, or try others.`,
        );
      return described(summary, [whyNoFurther(summary)]);
    },
  });

  const recrawl = tool({
    name: "recrawl",
    title: "Look for changes",
    description:
      "Checks every stored page that the budget allows, the likeliest to have changed first, and follows new links. " +
      "URLs that are still queued compete for the budget. " +
      "It counts what changed; list_changes then shows how. Sitemaps and feeds are reread outside the page budget.",
    annotations: FETCHES,
    input: z.object(budgetInput(most)),
    output: RUN.extend({
      changes: z.object({ added: count, changed: count, removed: count, moved: count }),
      unchecked: count.describe("Stored pages that were not asked for"),
    }),
    async run(budget, call) {
      await guest.checkExists();
      const summary = await guest.recrawl(budget, hooksFor(call, budget));
      const { unrenewed, unchecked, changes } = summary;
      const kept = `${plural(unrenewed, "page")} could not be fetched again. The stored versions are kept.`;
      const left = `Left ${plural(unchecked, "page")} unchecked. To check more, call recrawl with a larger budget.`;
      const notes = [unrenewed > 0 ? kept : undefined, unchecked > 0 ? left : undefined];
      return { ...described(summary, notes), changes, unchecked };
    },
  });

  const begun = new Lru<string, Scraped>(PAGES_KEPT);
  const scrape = tool({
    name: "scrape",
    title: "Fetch one page",
    description:
      "Fetches one web page or document as it is now, and gives its main content as Markdown. It obeys robots.txt, " +
      `sends no login, and stores nothing. A page of more than ${PART_CHARACTERS} characters comes in parts.`,
    annotations: { readOnlyHint: true, openWorldHint: true },
    input: z.object({
      url: z.string().max(LIMITS.urlLength).describe("An http or https URL"),
      wholePage: z.boolean().default(false).describe("Also menus, footers and all else that the page shows"),
      part: PART_NUMBER,
    }),
    output: PAGE_PART,
    async run({ url, wholePage, part }, { signal }) {
      const key = `${wholePage} ${url}`;
      const page = (part > 1 && begun.get(key)) || (await guest.scrape(url, { wholePage, signal }, most.seconds));
      if (page.status >= 300) throw new InputError(`${page.url} answers ${page.status}.`);
      begun.set(key, page);
      return pagePart(page, part, purpose);
    },
  });
  return [crawl, recrawl, scrape];
}
