import { extname } from "node:path";
import { pathToFileURL } from "node:url";
import { decodeText, detectCharset } from "../../content/text/charset.js";
import { ScrapeError } from "../../model/errors.js";
import type { FetchResponse } from "../../model/fetcher.js";
import { DEFAULTS } from "../../model/settings.js";
import { readInput } from "../inputs/read-input.js";
import type { ContentOptions } from "../run/visit-document.js";
import { parserSetupOf, readResponse } from "./page-fetcher.js";
import { readVisit, type Scraped } from "./scrape.js";

/** The types that a file's first bytes do not always tell. */
const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".htm": "text/html",
  ".xhtml": "application/xhtml+xml",
  ".md": "text/markdown",
  ".markdown": "text/markdown",
  ".txt": "text/plain",
  ".svg": "image/svg+xml",
};
const START_BYTES = 1024;

function labelOf(path: string, bytes: Uint8Array): string | undefined {
  const start = bytes.subarray(0, START_BYTES);
  const [, tag] =
    /^\s*(?:<\?xml[^>]*>\s*)?<(!--|!doctype|[a-z][\w-]*)/i.exec(
      decodeText(start, detectCharset(start, { syntax: "text" })),
    ) ?? [];
  return TYPES[extname(path).toLowerCase()] ?? (tag && (tag === "svg" ? TYPES[".svg"] : TYPES[".html"]));
}

/** Reads a saved file, or standard input for `-`, as if it had come from `base`. It makes no request. */
export async function scrapeFile(
  path: string,
  base: string | undefined,
  options: ContentOptions,
): Promise<Scraped | ScrapeError> {
  const body = await readInput(path, "page");
  const label = labelOf(path, body);
  const response: FetchResponse = {
    ...{ kind: "response", status: 200, body, headers: new Map(label ? [["content-type", [label]]] : []) },
    ...{ requestHead: "", responseHead: "", address: undefined, latencyMs: 0, sentCredentials: false },
    url: base ?? pathToFileURL(path === "-" ? "stdin" : path).href,
    startedAt: Date.now(),
  };
  const outcome = await readResponse(response, { ...parserSetupOf(DEFAULTS), maxSize: Infinity });
  if ("reason" in outcome)
    return new ScrapeError(`${path} cannot be read: ${outcome.message}.`, { url: outcome.url, reason: outcome.reason });
  return readVisit(outcome.visit, options);
}
