import { type FetchResponse, header } from "../model/fetcher.js";
import { LIMITS } from "../model/limits.js";
import type { PageRecord, StoreReader } from "../model/store.js";
import { urlKey } from "./key.js";
import { resolveHeaderUrl } from "./resolve.js";

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** Where a response redirects to, if that is an http or https URL. */
export function redirectTarget(response: FetchResponse): string | undefined {
  const location = REDIRECTS.has(response.status) ? header(response, "location") : undefined;
  return location ? resolveHeaderUrl(location, response.url) : undefined;
}

export function isTemporaryRedirect(status: number): boolean {
  return status === 302 || status === 303 || status === 307;
}

/**
 * The stored pages from a URL to where its redirects end, both included. It is empty for a URL that the crawl does not
 * know. The last one still has a `location` if the redirects loop, or lead to a URL that is not known.
 */
export async function redirectChain(store: Pick<StoreReader, "page">, url: string): Promise<PageRecord[]> {
  const chain: PageRecord[] = [];
  for (let next: string | undefined = url; next && chain.length <= LIMITS.redirects; ) {
    const page = await store.page(urlKey(next));
    if (page) chain.push(page);
    next = page?.record.state === "fetched" ? page.visit?.location : undefined;
  }
  return chain;
}

/**
 * The same in the working table of a mirror or a check, where a row may also lead to the page that it is a copy of. The
 * last row still has a `next` if they loop, or lead to none.
 */
export function rowChain<Row extends { next?: number | null }>(
  start: number,
  rowOf: (fingerprint: number) => Row | undefined,
): Row[] {
  const rows = new Map<number, Row>();
  // After the redirects may come another spelling and a copy.
  for (let next: Row["next"] = start; next != null && !rows.has(next) && rows.size <= LIMITS.redirects + 2; ) {
    const row = rowOf(next);
    if (row) rows.set(next, row);
    next = row?.next;
  }
  return [...rows.values()];
}
