import { decodeText } from "../../content/text/charset.js";
import { CrawlUrl } from "../../core/crawl-url.js";
import { LIMITS } from "../../model/limits.js";
import { documentOf } from "../../model/records.js";
import { originOf, urlKey } from "../../url/key.js";
import type { SurfacingParts } from "./parts.js";
import type { Answer } from "./planning/plan.js";
import { mainOf, readMarkup, textOf, wordsOf } from "./reading/markup.js";
import { resultsOf } from "./reading/results.js";

const WORDS_PER_TEXT = 200;
const BLANK: Answer = { landing: undefined, links: [], lines: [], words: [], next: undefined, isListing: false };

/** The entry at which a URL's redirects end or wait, if the crawl knows it. The store must be up to date. */
export async function endOf({ store, seen }: SurfacingParts, url: string): Promise<CrawlUrl | undefined> {
  let key = urlKey(url);
  for (let hops = 0; ; hops++) {
    // Nothing would tell a cluster's worker when another has fetched it, so its name alone is the response.
    if (seen.isForeign?.(originOf(key))) return Object.assign(new CrawlUrl(key, key), { state: "skipped" as const });
    await seen.load([[{ key }]]);
    const entry = seen.get(key);
    if (entry?.state !== "fetched" || hops === LIMITS.redirects) return entry;
    const location = (await store.page(key))?.visit?.location;
    if (!location) return entry;
    key = urlKey(location);
  }
}

/** Reads from the archive what `url` was answered, which ended at `end`. Undefined for an error. */
export async function answerAt(
  { store, reread }: SurfacingParts,
  url: string,
  end: CrawlUrl,
): Promise<Answer | undefined> {
  const landing = end.key === urlKey(url) ? undefined : end.url;
  const visit = end.state === "fetched" ? (await store.page(end.key))?.visit : undefined;
  if (landing && end.state === "skipped") return { ...BLANK, landing, lines: [landing] };
  if (!visit?.record || visit.status! >= 300) return undefined;
  if (visit.type !== "html") return { ...BLANK, landing, lines: [visit.digest!] };
  const { body } = await reread(end.url, documentOf(visit));
  const { charset = "utf-8" } = documentOf(visit);
  const page = readMarkup(decodeText(body, charset), end.url, charset);
  const { links, lines, next, isListing } = resultsOf(page);
  return { landing, links, lines, next, isListing, words: wordsOf(textOf(mainOf(page)), WORDS_PER_TEXT) };
}
