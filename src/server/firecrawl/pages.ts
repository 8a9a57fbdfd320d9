import { STATUS_CODES } from "node:http";
import { checkRecordSelector, imagesOf, selectContent } from "../../api/scrape/parts.js";
import type { Scraped, ScrapeOptions } from "../../api/scrape/scrape.js";
import { InputError, ScrapeError } from "../../model/errors.js";
import type { Reason } from "../../model/records.js";
import { dataUrl, Steps } from "./browser.js";
import type { Document, PageError, PageOptions } from "./schemas.js";
import { errorInFirecrawlWords, inFirecrawlWords } from "./wording.js";

const DEFAULT_TIMEOUT_MS = 60_000;
/** A batch holds dozens of bodies in memory, and several jobs run at once. */
const MAX_BODY_BYTES = 30e6;

/** For the URLs that the guards leave out. */
export const SIMILAR = { code: "CRAWL_SIMILAR_URL", advice: "To get such pages: `deduplicateSimilarURLs: false`." };

const CODES: Partial<Record<Reason, string>> = {
  timeout: "SCRAPE_TIMEOUT",
  dns: "SCRAPE_DNS_RESOLUTION_ERROR",
  tls: "SCRAPE_SSL_ERROR",
  robots: "CRAWL_DENIAL",
  "private-address": "FORBIDDEN",
  excluded: "FORBIDDEN",
  scope: "FORBIDDEN",
  extension: "SCRAPE_UNSUPPORTED_FILE_ERROR",
  nofollow: "CRAWL_DENIAL",
  trap: SIMILAR.code,
  duplicate: SIMILAR.code,
  "no-content": SIMILAR.code,
};

export function toPageError(url: string, error: ScrapeError): PageError {
  const [code, cause] = [CODES[error.reason] ?? "SCRAPE_SITE_ERROR", errorInFirecrawlWords(error)];
  return { url, code, error: code === SIMILAR.code ? `${cause} ${SIMILAR.advice}` : cause };
}

/** It is flat, since vector stores take no other. */
function metadataOf(page: Scraped, sourceURL: string): Document["metadata"] {
  const { url, title, language, status, metadata, headers, mediaType } = page;
  const { description, author, published, modified, openGraph = {} } = metadata;
  const camel = (name: string): string => `_${name}`.replace(/[_:](.)/g, (_, first: string) => first.toUpperCase());
  return {
    title,
    description,
    language,
    author,
    publishedTime: published,
    modifiedTime: modified,
    ...Object.fromEntries(Object.entries(openGraph).map(([name, value]) => [`og${camel(name)}`, value])),
    url,
    sourceURL,
    statusCode: status,
    contentType: headers["content-type"] ?? mediaType,
    error: status >= 400 ? (STATUS_CODES[status] ?? `Status ${status}`) : undefined,
  };
}

/** What a request asks of each page: as the library's options, and as the shape of its document. */
export class Pages {
  readonly timeoutMs: number;
  readonly #request: PageOptions;
  readonly #steps: Steps;

  /** Throws an `InputError` for what no page can satisfy. */
  constructor(request: PageOptions) {
    this.#request = request;
    this.#steps = new Steps(request);
    const { waitMs } = this.#steps;
    this.timeoutMs = request.timeout ?? DEFAULT_TIMEOUT_MS + waitMs;
    if (waitMs >= this.timeoutMs)
      throw new InputError(`The waits add up to ${waitMs} ms, which leaves nothing of the timeout. Give a longer one.`);
    if (request.fastMode && this.#needsBrowser)
      throw new InputError("fastMode uses no browser, which screenshots, actions and waitFor need. Leave it out.");
    for (const selector of [...request.includeTags, ...request.excludeTags]) checkRecordSelector(selector);
  }

  /** Laid over the server's own. */
  options(server: ScrapeOptions): ScrapeOptions {
    const { onlyMainContent, fastMode, skipTlsVerification } = this.#request;
    return {
      ...server,
      html: true,
      wholePage: !onlyMainContent,
      timeout: this.timeoutMs / 1000,
      maxSize: MAX_BODY_BYTES,
      interact: this.#steps.interact(this.timeoutMs),
      screenshots: this.#takesScreenshot,
      insecureSites: skipTlsVerification,
      ...(fastMode && { render: "never" }),
    };
  }

  /** `url` is the one that was asked for. */
  result(url: string, page: Scraped | ScrapeError): Document | PageError {
    if (page instanceof ScrapeError) return toPageError(url, page);
    const performance = this.#steps.take(page.url);
    if (performance?.error) return { url, code: "SCRAPE_ACTION_ERROR", error: `On ${url}, ${performance.error}` };
    if (!page.type && page.source === undefined && page.status < 400)
      return { url, code: "SCRAPE_UNSUPPORTED_FILE_ERROR", error: `${url} gives no text: ${page.error}.` };

    const { formats, actions, blockAds } = this.#request;
    const { markdown, html = "" } = this.#contentOf(page);
    const values = {
      markdown: () => markdown,
      html: () => html,
      rawHtml: () => page.source ?? html,
      links: () => [...new Set(page.links)],
      images: () => (page.type === "html" ? imagesOf(page.source!, page.url) : []),
      screenshot: () => performance?.screenshot ?? (page.screenshot && dataUrl(page.screenshot, "png")),
    };
    const warnings = [
      page.type && page.error,
      page.note,
      this.#needsBrowser && !page.rendered && "It was not run in a browser, so it had no waits, actions or screenshot.",
      // Some clients send it unasked, so it cannot be refused.
      blockAds && this.#takesScreenshot && "blockAds is not supported for screenshots, only for markdown and html.",
    ];
    return {
      ...Object.fromEntries(formats.map(({ type }) => [type, values[type]()])),
      actions: actions.length > 0 ? performance?.results : undefined,
      warning: inFirecrawlWords(warnings.filter(Boolean).join("\n")) || undefined,
      metadata: metadataOf(page, url),
    };
  }

  get #takesScreenshot(): boolean {
    return [...this.#request.formats, ...this.#request.actions].some(({ type }) => type === "screenshot");
  }

  get #needsBrowser(): boolean {
    return this.#request.waitFor > 0 || this.#request.actions.length > 0 || this.#takesScreenshot;
  }

  #contentOf(page: Scraped): Pick<Scraped, "markdown" | "html"> {
    const { includeTags: include, excludeTags: exclude, onlyMainContent, blockAds } = this.#request;
    const { url, type, source } = page;
    // Data is given as a block of code.
    if (!type && source) return { markdown: source.replace(/^/gm, "    ") };
    const selection = { include, exclude, wholePage: !onlyMainContent, withoutAds: blockAds !== false };
    return (type === "html" && selectContent(source!, url, selection)) || page;
  }
}
