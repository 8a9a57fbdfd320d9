import { Directive } from "../../content/robots/directives.js";
import type { DocumentType } from "../../model/document.js";
import { InputError, UnknownUrlError } from "../../model/errors.js";
import { isOnly, LinkFlag } from "../../model/links.js";
import type { Reason, State, Unlisted, UrlRecord } from "../../model/records.js";
import { isUnrenewed, screenshotOf } from "../../model/records.js";
import { isHashRoute } from "../../model/renderer.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import { standingOf, wantsNoindex } from "../../products/search/standing.js";
import { routeAnchorOf } from "../../url/fragment.js";
import { seedPageUrl, serialise, sitemapKey, urlKey } from "../../url/key.js";
import { parseSeed, quoteUrl } from "../../url/seed.js";

/** What a crawl knows of one URL. */
export interface Page {
  url: string;
  state: State;
  status?: number;
  reason?: Reason;
  /** The reason in full. */
  rule?: string;
  type?: DocumentType;
  mediaType?: string;
  title?: string;
  depth: number;
  /** The page, redirect or sitemap that led here. */
  via?: string;
  /** Where a redirect leads. */
  location?: string;
  /** The page that this one is a copy of. */
  duplicateOf?: string;
  /** A page that says much the same, but not all of it. */
  similarTo?: string;
  /** It answers 200, but is the site's page for what does not exist. */
  soft404?: true;
  /** Its last try failed, so all else here is of the visit before. `rule` says how it failed. */
  unrenewed?: true;
  /** Its publisher asks that it be kept out of search. */
  noindex?: true;
  /** Nobody links to it: the crawler made it up from a script or from a form. */
  guessed?: "script" | "form";
  /** How near it is to the crawl's topic, from 0 to 1. */
  relevance?: number;
  /** It was run in a browser, and what that made of it is what search and exports read. */
  rendered?: true;
  /** `show` has a picture of it. */
  screenshot?: true;
  /** The size of the body as it was transferred. */
  bytes?: number;
  /** Set when a limit kept part of the body from being read, when it could not be rendered, or when it is a mere list of a form's results. */
  note?: string;
  /** ISO 8601. */
  fetchedAt?: string;
  /** PageRank, where 1 is the mean. `pages` and `why` give it once the crawl has been indexed. */
  rank?: number;
}

/** What `why` says of a URL: the rule that decided it, and how it was reached. */
export interface Explanation extends Page {
  rule: string;
  /** Set if it was fetched well, and search and text exports leave it out: the kind that a summary counts it as. */
  unlisted?: keyof Unlisted;
  /** The URLs from a seed to this one, both included. */
  path: string[];
}

export function toPage({ record, visit: last, via, duplicateOf }: PageRecord): Page {
  // A URL that is queued again keeps the visit of its failure until it has a better one.
  const visit = record.state === "queued" || record.state === "skipped" ? undefined : last;
  return {
    url: record.url,
    state: record.state,
    status: visit?.status,
    reason: record.reason,
    rule: record.rule,
    type: visit?.type,
    mediaType: visit?.mediaType,
    title: visit?.title,
    depth: record.depth,
    via,
    location: visit?.location,
    duplicateOf,
    similarTo: record.similarTo,
    soft404: record.soft404 || undefined,
    unrenewed: isUnrenewed(record) || undefined,
    noindex: ((visit?.directives ?? 0) & Directive.NoIndex) !== 0 || undefined,
    guessed: isOnly(record.flags, LinkFlag.Form)
      ? "form"
      : isOnly(record.flags, LinkFlag.InCode)
        ? "script"
        : undefined,
    relevance: record.relevance === undefined ? undefined : Math.round(1000 * record.relevance) / 1000,
    rendered: visit?.rendered && true,
    screenshot: visit && screenshotOf(visit) && true,
    bytes: visit?.record && visit.bytes,
    note: visit?.note,
    fetchedAt: visit && new Date(visit.fetchedAt).toISOString(),
  };
}

/** Finds a URL as a person would type it. Throws an `InputError` if the crawl has never come upon it. */
export async function findPage(store: StoreReader, given: string | URL): Promise<PageRecord> {
  const text = String(given).trim();
  const url = serialise(parseSeed(text))!;
  const route = isHashRoute(text) ? seedPageUrl(new URL(text.slice(text.indexOf("#")), url)) : undefined;
  for (const each of route ? [route, routeAnchorOf(route)?.route] : []) {
    const page = each && (await store.page(urlKey(each)));
    if (page) return page;
  }
  const spellings = /^https?:/i.test(text) ? [url] : [url, url.replace("https:", "http:")];
  for (const key of [...spellings.map(urlKey), ...spellings.map(sitemapKey)]) {
    const page = await store.page(key);
    if (page) return page;
  }
  const variants = [
    url.endsWith("/") ? url.slice(0, -1) : `${url}/`,
    url.replace(/^https?/, url[4] === "s" ? "http" : "https"),
  ];
  const [similar] = await store.find(variants);
  if (!similar) throw new UnknownUrlError(quoteUrl(url));
  throw new InputError(`This crawl does not know ${quoteUrl(url)}. Did you mean ${similar.url}?`);
}

const ADMISSIONS: [flags: number, rule: string][] = [
  [LinkFlag.Wanted, "asked for by itself"],
  [LinkFlag.Entry, "listed in a sitemap or a feed that is a seed"],
  [LinkFlag.Removed, "it came in with a seed that has since been removed"],
  [LinkFlag.Sitemap, "a sitemap of the site"],
  [LinkFlag.Link, "linked from a page, and in scope"],
  [LinkFlag.Listed, "listed in a sitemap or a feed, and in scope"],
  [LinkFlag.Feed, "a feed that a page advertises"],
  [LinkFlag.Form, "a query that --forms made from a form or an image map on the page before it"],
  [LinkFlag.Script, "a script, which --script-links reads for URLs"],
  [LinkFlag.Embed, "embedded in a page, and --assets is on"],
  [LinkFlag.InCode, "a guess by --script-links, from a string in the code of the page or script before it"],
  [LinkFlag.Guess, "a guess, which no page links to"],
];

function admission({ flags, via, attempts, notBefore }: UrlRecord): string {
  if (attempts > 0)
    return `try ${attempts} failed, and the next is due${notBefore ? ` at ${new Date(notBefore).toISOString()}` : ""}`;
  if (flags & LinkFlag.Seed) return via === undefined ? "a seed" : "a seed redirects to it";
  return ADMISSIONS.find(([bits]) => flags & bits)?.[1] ?? "in scope";
}

async function unlistedAs(store: StoreReader, page: PageRecord): Promise<Explanation["unlisted"]> {
  const { record, visit } = page;
  if (record.state !== "fetched" || record.auxiliary) return undefined;
  if (record.soft404) return "soft404";
  if (record.duplicateOf !== undefined) return "copies";
  if (visit && visit.directives & Directive.Listing) return "listings";
  return standingOf(page).source?.noindex && !(await wantsNoindex(store, undefined)) ? "noindex" : undefined;
}

export async function explain(store: StoreReader, page: PageRecord): Promise<Explanation> {
  const steps = new Map([[page.record.fingerprint, page.record.url]]);
  for (let { via } = page.record; via !== undefined && !steps.has(via); ) {
    const [source] = await store.findByFingerprint([via]);
    if (source) steps.set(via, source.url);
    via = source?.via;
  }
  const rule = page.record.rule ?? admission(page.record);
  return { ...toPage(page), rule, unlisted: await unlistedAs(store, page), path: [...steps.values()].reverse() };
}
