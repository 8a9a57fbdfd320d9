import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Fetcher, FetchResponse, FetchResult } from "../../src/model/fetcher.js";
import { DEFAULTS, NO_CREDENTIALS, type Settings } from "../../src/model/settings.js";
import { type FetcherOptions, WebFetcher } from "../../src/net/fetcher.js";
import { tempFolder } from "./workspace.js";

/** A fetcher that may reach loopback, unless it is given other roots. It is closed with the test. */
export function tempFetcher(settings: Partial<Settings> = {}, options: Partial<FetcherOptions> = {}): WebFetcher {
  const fetcher = new WebFetcher({
    settings: { ...DEFAULTS, ...settings },
    credentials: NO_CREDENTIALS,
    roots: [{ url: "http://127.0.0.1/", source: "named" }],
    spool: join(tempFolder(), "spool"),
    ...options,
  });
  onTestFinished(() => fetcher.close());
  return fetcher;
}

/** Fetches as the crawl does, which takes one free retry. */
export async function get(fetcher: Fetcher, url: string): Promise<FetchResult> {
  const first = await fetcher.fetch({ url }).result;
  return first.kind === "failure" && first.freeRetry ? fetcher.fetch({ url }).result : first;
}

export function bytesOf({ body }: FetchResponse): Buffer {
  return body instanceof Uint8Array ? Buffer.from(body) : readFileSync(body.file);
}

/** `200 body` for a response, and the reason for a failure. */
export function outcomeOf(result: FetchResult): string {
  return result.kind === "failure" ? result.reason : `${result.status} ${bytesOf(result)}`;
}
