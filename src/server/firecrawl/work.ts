// What a thread does for Firecrawl's routes: their requests as calls of the library.

import { RE2JS } from "re2js";
import { mapSite } from "../../api/scrape/map.js";
import { CONNECTING, forGuests } from "../../api/scrape/options.js";
import type { Reach } from "../../api/scrape/reach.js";
import { isRetryable, type Scraped, type ScrapeOptions, scrapeAll } from "../../api/scrape/scrape.js";
import { scrapeSite } from "../../api/scrape/site.js";
import type { Options } from "../../api/settings/table.js";
import { batchesOf } from "../../model/batches.js";
import { errorMessage, InputError, ScrapeError } from "../../model/errors.js";
import { Lru } from "../../model/lru.js";
import type { HostRecord } from "../../model/records.js";
import { plural } from "../../model/units.js";
import { pathOf, seedPageUrl, unescaped } from "../../url/key.js";
import { parseSeed } from "../../url/seed.js";
import type { Job } from "../work/thread.js";
import type { JobNote, JobRequest } from "./job.js";
import { Pages, SIMILAR, toPageError } from "./pages.js";
import type { CrawlRequest, Document, MappedLink, MapRequest, PageError, ScrapeRequest } from "./schemas.js";
import { inFirecrawlWords } from "./wording.js";

/** `flags` are those that the server was started with. */
interface Task<Request> {
  request: Request;
  flags: Options;
}

/** Matching takes time by this size times the length of a URL, whatever the expressions are. */
const MAX_PATTERN_SIZE = 10_000;
/** A batch's pages that need a browser share one, and come when the last of these is done. */
const URLS_AT_ONCE = 32;
/** A search of a map is among at least this many pages. */
const SEARCHED_PAGES = 5000;
/** Redirects, copies and failures do not count as pages, so they have a bound of their own. */
const FETCHES = { perPage: 10, more: 100, bytes: 2e9 };
/** A request may ask for a gentler crawl than this, and for no harsher one. */
const USUAL = { delayMs: 250, concurrency: 256 };
const MAX_WARNINGS = 10;

/** So that one scrape after another asks for robots.txt once. */
const hosts = new Lru<string, HostRecord>(1000);

const hrefOf = (given: string): string => seedPageUrl(parseSeed(given))!;
const seedOf = (url: string): { url: string; untrusted: true } => ({ url, untrusted: true });

/** The server's options without its credentials. robots.txt holds whatever they say. */
function sessionOf(flags: Options, signal: AbortSignal): { options: ScrapeOptions; warnings: Set<string> } {
  const warnings = new Set<string>();
  const onWarning = (warning: string): unknown =>
    warnings.size <= MAX_WARNINGS &&
    warnings.add(warnings.size < MAX_WARNINGS ? inFirecrawlWords(warning) : "There were more warnings than these.");
  // A job's crawl stores its options, and must not keep a right that the server has lost since.
  const unset = Object.fromEntries(CONNECTING.map((name) => [name, null]));
  return { options: { ...unset, ...forGuests(flags), ignoreRobots: false, signal, onWarning }, warnings };
}

const joined = (warnings: Iterable<string>): string | undefined => [...warnings].join("\n") || undefined;

function matcherOf(field: string, patterns: readonly string[]): (text: string) => boolean {
  let size = 0;
  const compiled = patterns.map((pattern) => {
    try {
      const expression = RE2JS.compile(RE2JS.translateRegExp(pattern.trim()));
      size += expression.programSize();
      if (size > MAX_PATTERN_SIZE) throw new Error("the list is too large with it");
      return expression;
    } catch (error) {
      throw new InputError(
        `${field}: "${pattern}" cannot be used (${errorMessage(error)}). ` +
          'Give a regular expression such as "^/blog/", without lookaround or backreferences.',
      );
    }
  });
  return (text) => compiled.some((expression) => expression.matcher(text).find());
}

const segmentsOf = (url: string): number => pathOf(url).split("/").filter(Boolean).length;

function reachOf(request: CrawlRequest | MapRequest): { reach: Reach; options: Pick<Options, "scope" | "sitemaps"> } {
  const { includePaths, regexOnFullURL, sitemap } = request;
  const crawl = "scrapeOptions" in request ? request : undefined;
  const subdomains = "scrapeOptions" in request ? request.allowSubdomains : request.includeSubdomains;
  const [includes, excludes] = [
    matcherOf("includePaths", includePaths),
    matcherOf("excludePaths", request.excludePaths.filter(Boolean)),
  ];
  const seedSegments = segmentsOf(hrefOf(request.url));
  const accepts = (url: string): boolean => {
    const sent = regexOnFullURL ? url : pathOf(url);
    const spellings = [...new Set([sent, unescaped(sent)])];
    if (spellings.some(excludes) || segmentsOf(url) > seedSegments + (crawl?.maxDepth ?? Infinity)) return false;
    return includePaths.length === 0 || spellings.some(includes);
  };
  const isWhole = seedSegments === 0 || crawl?.crawlEntireDomain || crawl?.allowBackwardLinks;
  return {
    reach: {
      accepts,
      subdomains,
      sitemapOnly: sitemap === "only" || request.sitemapOnly,
      ignoreQuery: request.ignoreQueryParameters,
      externalLinks: crawl?.allowExternalLinks ?? false,
    },
    options: {
      scope: isWhole ? (subdomains ? "domain" : "host") : "prefix",
      sitemaps: sitemap !== "skip" && !request.ignoreSitemap,
    },
  };
}

export async function scrape(job: Job, { request, flags }: Task<ScrapeRequest>): Promise<Document | PageError> {
  const { url } = request;
  const pages = new Pages(request);
  const timeout = AbortSignal.timeout(pages.timeoutMs);
  const { options, warnings } = sessionOf(flags, AbortSignal.any([job.signal, timeout]));
  let result!: Document | PageError;
  try {
    for await (const page of scrapeAll([seedOf(url)], pages.options(options), hosts)) result = pages.result(url, page);
  } catch (error) {
    if (error !== timeout.reason) throw error;
    return {
      url,
      code: "SCRAPE_TIMEOUT",
      error: `${url} gave no page in ${pages.timeoutMs} ms. Give a longer timeout.`,
    };
  }
  if ("code" in result) return result;
  return { ...result, warning: joined(result.warning ? [result.warning, ...warnings] : warnings) };
}

export async function map(
  job: Job,
  { request, flags }: Task<MapRequest>,
): Promise<{ links: MappedLink[]; warning?: string } | PageError> {
  const { url, search, limit, timeout } = request;
  const { options, warnings } = sessionOf(flags, job.signal);
  const { reach, options: scoping } = reachOf(request);
  const bounds = { limit: search ? Math.max(limit, SEARCHED_PAGES) : limit, maxTime: timeout / 1000 };
  const links: MappedLink[] = [];
  try {
    for await (const page of mapSite(seedOf(url), { ...options, ...scoping, ...bounds }, reach))
      links.push({ url: page.url, title: page.title });
  } catch (error) {
    if (error instanceof ScrapeError) return toPageError(url, error);
    throw error;
  }
  const words = search?.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const scored = links.map((link) => {
    const text = `${unescaped(link.url)} ${link.title ?? ""}`.toLowerCase();
    return { link, score: words.filter((word) => text.includes(word)).length };
  });
  const best = scored.sort((a, b) => b.score - a.score).slice(0, limit);
  return { links: best.map(({ link }) => link), warning: joined(warnings) };
}

/** Throws an `InputError` for what would make a job fail, so that it is refused before there is one. */
export async function check(_: Job, { request, flags }: Task<JobRequest>): Promise<void> {
  new Pages("urls" in request ? request : request.scrapeOptions);
  if ("urls" in request) return;
  reachOf(request);
  if (request.allowExternalLinks && flags.external === false)
    throw new InputError("allowExternalLinks is not supported by this server, which contacts no other hosts.");
}

/** Tells each result, apart from those that are `kept` from an earlier call. Returns what the job has to warn of. */
export async function run(
  { signal, tell }: Job<JobNote>,
  { request, flags, kept, folder }: Task<JobRequest> & { kept: string[]; folder: string },
): Promise<string | undefined> {
  const pages = new Pages("urls" in request ? request : request.scrapeOptions);
  const session = sessionOf(flags, signal);
  const concurrency = Math.min(request.maxConcurrency ?? Infinity, USUAL.concurrency);
  const options = { ...pages.options(session.options), concurrency };
  if ("delay" in request && request.delay > 0) options.delay = Math.max(1000 * request.delay, USUAL.delayMs);

  let similar = 0;
  const deliver = (url: string, page: Scraped | ScrapeError): Promise<void> => {
    // A crawl gives up on such a status, and keeps no body. A batch says the same.
    const result: Document | PageError =
      page instanceof ScrapeError || !isRetryable(page.status)
        ? pages.result(url, page)
        : { url, code: "SCRAPE_SITE_ERROR", error: `${url} cannot be fetched: it answers ${page.status}.` };
    if ("code" in result && result.code === SIMILAR.code) similar++;
    return tell("code" in result ? { error: result } : { url, json: JSON.stringify(result) });
  };
  async function scrapeEach(urls: readonly string[]): Promise<void> {
    for (const some of batchesOf(urls, URLS_AT_ONCE)) {
      for await (const page of scrapeAll(some.map(seedOf), options, hosts)) await deliver(some.shift()!, page);
    }
  }

  if ("urls" in request) {
    const done = new Set(kept);
    await scrapeEach(request.urls.filter((url) => !done.has(url)));
    return joined(session.warnings);
  }

  const { url, limit } = request;
  const { reach, options: scoping } = reachOf(request);
  const maxPages = FETCHES.perPage * limit + FETCHES.more;
  const { ending, status } = await scrapeSite(
    { url, folder, reach, limit, kept, onResult: deliver, onLost: scrapeEach },
    {
      ...options,
      ...scoping,
      depth: request.maxDiscoveryDepth,
      guards: request.deduplicateSimilarURLs,
      maxPages,
      maxBytes: FETCHES.bytes,
      onProgress: ({ counts }) => void tell({ queued: counts.queued }),
    },
  );
  if (ending === "max-bytes" || status.fetched + status.failed >= maxPages)
    session.warnings.add(`The crawl fetched all that a job may, and left ${plural(status.queued, "URL")}.`);
  if (similar > 0)
    session.warnings.add(`${plural(similar, "URL")} seemed to add nothing: see the errors. ${SIMILAR.advice}`);
  return joined(session.warnings);
}
