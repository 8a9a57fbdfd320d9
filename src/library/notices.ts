import { urlKey } from "../url/key.js";
import type { IndexedCrawl } from "./indexing.js";

export interface Notice {
  urls: readonly string[];
  key: string;
  keyLocation?: string;
}
export type NotifyOptions = object;
export type NotifyResult = undefined;

/** Marks URLs as due at once. They are absolute and serialised. */
function post({ store }: IndexedCrawl, urls: readonly string[]): Promise<void> {
  return store.post(urls.map((url) => ({ kind: "notice", url, key: urlKey(url) })));
}

export async function notify(crawl: IndexedCrawl, { urls }: Notice, _options: NotifyOptions): Promise<NotifyResult> {
  await post(crawl, urls);
}
