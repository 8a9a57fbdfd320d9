import { Attribute } from "../../content/html/attributes.js";
import { Holds } from "../../content/html/link-table.js";
import type { Element, Node } from "../../content/html/nodes.js";
import { type Rewriting, referenceEdits, SourceText, SYNTAXES } from "../../content/html/rewrite.js";
import { parseHtml } from "../../content/html/tree.js";
import { detectCharset } from "../../content/text/charset.js";
import { LIMITS } from "../../model/limits.js";
import { documentOf, screenshotOf, type VisitRecord } from "../../model/records.js";
import { isHashRoute } from "../../model/renderer.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import { anchorOf, routeAnchorOf, spellingsOf } from "../../url/fragment.js";
import { pageUrl, seedPageUrl, urlKey } from "../../url/key.js";
import { redirectChain } from "../../url/redirects.js";
import { beforeRemoval } from "../read/changes.js";
import { findPage } from "../read/pages.js";
import { storedBody } from "../read/stored-body.js";
import type { StoredCrawl } from "../stored-crawl.js";

/** Where the archived copy of a URL is shown, in ASCII. `isLink`: a reader goes there, as against what a page loads. */
type Addressing = (url: string, isLink: boolean) => string;

export interface Replayed {
  /** Where the redirects end. */
  url: string;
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
    relink: ({ href, url, fragment, holds }) => {
      const isLink = holds === Holds.Hyperlink;
      // A browser sends no fragment, so a route goes into the address, in that fragment's place.
      if (isLink && isHashRoute(fragment)) return `${addressOf(url + fragment, true)}#`;
      return href.trim() === "" ? undefined : addressOf(url, isLink);
    },
    drops: ({ name }, _tag, isUnread) => isUnread || DROPPED.has(name),
  };
}

/** The visit of then, or for a file that was first fetched later than its page, the one after. */
async function visitNear(store: StoreReader, key: string, time: number): Promise<VisitRecord | undefined> {
  const visits = (await store.history(key)).filter(({ aside, record }) => !aside && record);
  return visits.findLast(({ fetchedAt }) => fetchedAt <= time) ?? visits[0];
}

/**
 * A page as it was at some time, or else as it last was before any removal. A spelling that was skipped counts as a
 * redirect to the one that was fetched.
 */
async function pageAt(store: StoreReader, key: string, at: number | undefined): Promise<PageRecord | undefined> {
  const page = await store.page(key);
  if (!page) return undefined;
  const visit = at === undefined ? (await beforeRemoval(store, page)).visit : await visitNear(store, key, at);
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
  return position && { url, mediaType: "image/png", body: await storedBody(archive, position) };
}

/** The page with a body at which a URL's redirects end. */
async function landingAt(store: StoreReader, url: string, at: number | undefined): Promise<PageRecord | undefined> {
  const landing = (await redirectChain({ page: (key) => pageAt(store, key, at) }, url)).at(-1);
  return landing?.visit?.record && !landing.visit.location ? landing : undefined;
}

/** An archived body, or what a browser made of it, with all references leading to the caller's addresses. */
export async function replay(
  { store, archive }: StoredCrawl,
  given: string,
  at: number | undefined,
  addressOf: Addressing,
): Promise<Replayed | undefined> {
  const parsed = URL.parse(given);
  const page = parsed && pageUrl(parsed);
  let landing: PageRecord | undefined;
  // A seed may have state in its fragment, and a link to a route may name a section of it.
  for (const url of new Set(page ? [seedPageUrl(parsed)!, page, routeAnchorOf(page)?.route ?? page] : []))
    landing ??= await landingAt(store, url, at);
  if (!landing) return undefined;
  const { record, mediaType = "application/octet-stream", charset: declared } = documentOf(landing.visit!);
  const about = { url: landing.record.url, mediaType };
  const body = await storedBody(archive, record!);
  const syntax = SYNTAXES.get(mediaType);
  if (!syntax) return { ...about, charset: declared, body };
  const bytes = await body.collect(LIMITS.parsedBytes);
  const source = new SourceText(bytes, detectCharset(bytes, { declared, syntax }));
  const edited = source.edited(referenceEdits(source, syntax, landing.record.url, leadingTo(addressOf)));
  return { ...about, charset: source.charset, body: [edited] };
}

/** Enough to tell a section from the line that names it in a table of contents. */
const SECTION_START = 400;

/** Markdown has no anchors, so a place in it is known by the text that follows the anchor in the page. */
export async function sectionOf(
  { store, archive }: StoredCrawl,
  given: string,
  fragment: string,
): Promise<{ url: string; text?: string }> {
  const named = (await findPage(store, given)).record.url;
  const landing = await landingAt(store, named, undefined);
  if (!landing) return { url: named };
  const [{ url }, { record, type, charset: declared }] = [landing.record, documentOf(landing.visit!)];
  const anchor = anchorOf(fragment);
  if (type !== "html" || anchor === undefined) return { url };
  const bytes = await (await storedBody(archive, record!)).collect(LIMITS.parsedBytes);
  const html = new SourceText(bytes, detectCharset(bytes, { declared, syntax: "html" })).text;
  const names: (string | undefined)[] = spellingsOf(anchor);
  const isTarget = (element: Element): boolean =>
    names.includes(element.attribute(Attribute.Id)) ||
    (element.name === "a" && names.includes(element.attribute(Attribute.Name)));
  const unread: Node[] = [parseHtml(html).root];
  let text: string | undefined;
  while (unread.length > 0 && (text?.length ?? 0) < SECTION_START) {
    const node = unread.pop()!;
    if (typeof node === "string") text = text?.concat(node).replace(/\s+/g, " ");
    else if (!node.isNotText) {
      if (isTarget(node)) text ??= "";
      for (const child of node.children.toReversed()) unread.push(child);
    }
  }
  return { url, text: text?.slice(0, SECTION_START).toWellFormed() };
}
