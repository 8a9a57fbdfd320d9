import { Holds } from "../../content/html/link-table.js";
import { type Rewriting, referenceEdits, SourceText, SYNTAXES } from "../../content/html/rewrite.js";
import { detectCharset } from "../../content/text/charset.js";
import { LIMITS } from "../../model/limits.js";
import { documentOf, screenshotOf, type VisitRecord } from "../../model/records.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import { serialise, urlKey } from "../../url/key.js";
import { redirectChain } from "../../url/redirects.js";
import { storedBody } from "../stored-body.js";
import type { StoredCrawl } from "../stored-crawl.js";

/** Where the archived copy of a URL is shown, in ASCII. */
type Addressing = (url: string) => string;

export interface Replayed {
  mediaType: string;
  charset?: string;
  body: AsyncIterable<Buffer> | Iterable<Buffer>;
}

/** They would block a rewritten file, report a click, or lead out of the frame. */
const DROPPED = new Set(["integrity", "crossorigin", "ping", "target", "http-equiv"]);
const ALWAYS_URLS = new Set(["href", "xlink:href", "src"]);

/** A mirror leaves a link to the web as it is. A replay leaves none, not even a hint to connect. */
function leadingTo(addressOf: Addressing): Rewriting {
  return {
    holds: ({ name, holds }) =>
      holds === Holds.Refresh ? Holds.Nothing : holds || (ALWAYS_URLS.has(name) ? Holds.Resource : Holds.Nothing),
    relink: ({ href, url }) => (href.trim() === "" ? undefined : addressOf(url)),
    drops: ({ name }, _tag, isUnread) => isUnread || DROPPED.has(name),
  };
}

/** The visit of then, or for a file that was first fetched later than its page, the one after. */
async function visitNear(store: StoreReader, key: string, time: number): Promise<VisitRecord | undefined> {
  const visits = (await store.history(key)).filter(({ aside, record }) => !aside && record);
  return visits.findLast(({ fetchedAt }) => fetchedAt <= time) ?? visits[0];
}

/** A page as it was at some time. A spelling that was skipped counts as a redirect to the one that was fetched. */
async function pageAt(store: StoreReader, key: string, at: number | undefined): Promise<PageRecord | undefined> {
  const page = await store.page(key);
  if (!page) return undefined;
  const visit = at === undefined ? page.visit : await visitNear(store, key, at);
  const location = visit?.location ?? (visit?.record ? undefined : page.duplicateOf);
  return { record: { ...page.record, state: "fetched" }, visit: { ...visit!, location } };
}

export async function replayScreenshot(
  { store, archive }: StoredCrawl,
  url: string,
  at: number | undefined,
): Promise<Replayed | undefined> {
  const visit = URL.canParse(url) ? (await pageAt(store, urlKey(url), at))?.visit : undefined;
  const position = visit && screenshotOf(visit);
  return position && { mediaType: "image/png", body: await storedBody(archive, position) };
}

/** An archived body, or what a browser made of it, with all references leading to the caller's addresses. */
export async function replay(
  { store, archive }: StoredCrawl,
  given: string,
  at: number | undefined,
  addressOf: Addressing,
): Promise<Replayed | undefined> {
  const parsed = URL.parse(given);
  const url = parsed && serialise(parsed);
  const landing = url ? (await redirectChain({ page: (key) => pageAt(store, key, at) }, url)).at(-1) : undefined;
  if (!landing?.visit?.record || landing.visit.location) return undefined;
  const { record, mediaType = "application/octet-stream", charset: declared } = documentOf(landing.visit);
  const body = await storedBody(archive, record!);
  const syntax = SYNTAXES.get(mediaType);
  if (!syntax) return { mediaType, charset: declared, body };
  const bytes = await body.collect(LIMITS.parsedBytes);
  const source = new SourceText(bytes, detectCharset(bytes, { declared, syntax }));
  const edited = source.edited(referenceEdits(source, syntax, landing.record.url, leadingTo(addressOf)));
  return { mediaType, charset: source.charset, body: [edited] };
}
