import { decodeText } from "../../content/text/charset.js";
import type { RunContext } from "../../core/context.js";
import { CrawlUrl } from "../../core/crawl-url.js";
import { documentOf } from "../../model/records.js";
import { originOf, urlKey } from "../../url/key.js";
import { redirectChain } from "../../url/redirects.js";
import type { Answer } from "./planning/plan.js";
import { mainOf, readMarkup, textOf, wordsOf } from "./reading/markup.js";
import { resultsOf } from "./reading/results.js";

const WORDS_PER_TEXT = 200;
const BLANK: Answer = { landing: undefined, links: [], lines: [], words: [], next: undefined, isListing: false };

/** The entry at which a URL's redirects end or wait, if the crawl knows it. The store must be up to date. */
export async function endOf({ store, seen, isForeign }: RunContext, url: string): Promise<CrawlUrl | undefined> {
  const chain = await redirectChain(store, url);
  const keys = [url, ...chain.flatMap(({ visit }) => visit?.location ?? [])].map(urlKey);
  // Nothing would tell a cluster's worker when another has fetched it, so its name alone is the response.
  const foreign = keys.find((key) => isForeign(originOf(key)));
  if (foreign) return Object.assign(new CrawlUrl(foreign, foreign), { state: "skipped" as const });
  const key = keys.at(-1)!;
  await seen.load([[{ key }]]);
  return seen.get(key);
}

/** Reads from the archive what `url` was answered, which ended at `end`. Undefined for an error. */
export async function answerAt({ store, plan }: RunContext, url: string, end: CrawlUrl): Promise<Answer | undefined> {
  const landing = end.key === urlKey(url) ? undefined : end.url;
  const visit = end.state === "fetched" ? (await store.page(end.key))?.visit : undefined;
  if (landing && end.state === "skipped") return { ...BLANK, landing, lines: [landing] };
  if (!visit?.record || visit.status! >= 300) return undefined;
  if (visit.type !== "html") return { ...BLANK, landing, lines: [visit.digest!] };
  const { body } = await plan.reread(end.url, documentOf(visit));
  const { charset = "utf-8" } = documentOf(visit);
  const page = readMarkup(decodeText(body, charset), end.url, charset);
  const { links, lines, next, isListing } = resultsOf(page);
  return { landing, links, lines, next, isListing, words: wordsOf(textOf(mainOf(page)), WORDS_PER_TEXT) };
}
