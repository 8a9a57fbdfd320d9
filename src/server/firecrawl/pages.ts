import { STATUS_CODES } from "node:http";
import { checkRecordSelector, imagesOf, selectContent } from "../../api/scrape/parts.js";
import type { Scraped, ScrapeOptions } from "../../api/scrape/scrape.js";
import { InputError, messageWithoutCommand, ScrapeError } from "../../model/errors.js";
import type { Reason } from "../../model/records.js";
import { dataUrl, Steps } from "./browser.js";
import type { Document, PageError, PageOptions } from "./schemas.js";

const DEFAULT_TIMEOUT_MS = 60_000;
/** A batch holds dozens of bodies in memory, and several jobs run at once. */
const MAX_BODY_BYTES = 30e6;

const CODES: Partial<Record<Reason, string>> = {
  timeout: "SCRAPE_TIMEOUT",
  dns: "SCRAPE_DNS_RESOLUTION_ERROR",
  tls: "SCRAPE_SSL_ERROR",
  robots: "CRAWL_DENIAL",
  "private-address": "FORBIDDEN",
  excluded: "FORBIDDEN",
  scope: "FORBIDDEN",
};

export function toPageError(url: string, error: ScrapeError): PageError {
  return { url, code: CODES[error.reason] ?? "SCRAPE_SITE_ERROR", error: messageWithoutCommand(error) };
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
    const { onlyMainContent, fastMode, skipTlsVerification, formats, actions } = this.#request;
    // The same switch would leave the certificate of the owner's proxy unchecked.
    const maySkip = !/^https:/i.test(server.proxy ?? "");
    return {
      ...server,
      html: true,
      wholePage: !onlyMainContent,
      timeout: this.timeoutMs / 1000,
      maxSize: MAX_BODY_BYTES,
      interact: this.#steps.interact(this.timeoutMs),
      screenshots: [...formats, ...actions].some(({ type }) => type === "screenshot"),
      ...(fastMode && { render: "never" }),
      ...(skipTlsVerification !== undefined && (maySkip || !skipTlsVerification) && { insecure: skipTlsVerification }),
    };
  }

  /** `url` is the one that was asked for. */
  result(url: string, page: Scraped | ScrapeError): Document | PageError {
    if (page instanceof ScrapeError) return toPageError(url, page);
    const performance = this.#steps.take(page.url);
    if (performance?.error) return { url, code: "SCRAPE_ACTION_ERROR", error: `On ${url}, ${performance.error}` };
    if (!page.type && page.source === undefined && page.status < 400)
      return { url, code: "SCRAPE_UNSUPPORTED_FILE_ERROR", error: `${url} gives no text: ${page.error}.` };

    const { formats, actions } = this.#request;
    const content = this.#contentOf(page);
    const values = {
      markdown: () => content.markdown,
      html: () => content.html,
      rawHtml: () => page.source ?? content.html,
      links: () => [...new Set(page.links)],
      images: () => (page.type === "html" ? imagesOf(page.source!, page.url) : []),
      screenshot: () => performance?.screenshot ?? (page.screenshot && dataUrl(page.screenshot, "png")),
    };
    const warnings = [
      page.type && page.error,
      page.note,
      this.#needsBrowser && !page.rendered && "It was not run in a browser, so it had no waits, actions or screenshot.",
    ];
    return {
      ...Object.fromEntries(formats.map(({ type }) => [type, values[type]()])),
      actions: actions.length > 0 ? performance?.results : undefined,
      warning: warnings.filter(Boolean).join("\n") || undefined,
      metadata: metadataOf(page, url),
    };
  }

  get #needsBrowser(): boolean {
    const { waitFor, actions, formats } = this.#request;
    return waitFor > 0 || actions.length > 0 || formats.some(({ type }) => type === "screenshot");
  }

  #contentOf({ url, type, source, markdown, html = "" }: Scraped): { markdown: string; html: string } {
    const { includeTags: include, excludeTags: exclude, onlyMainContent } = this.#request;
    // Data is given as a block of code.
    if (!type && source) return { markdown: source.replace(/^/gm, "    "), html };
    if (type !== "html" || include.length + exclude.length === 0) return { markdown, html };
    return selectContent(source!, url, { include, exclude, wholePage: !onlyMainContent });
  }
}
