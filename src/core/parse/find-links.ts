import { refreshUrl } from "../../content/html/attribute-values.js";
import { cssLinks } from "../../content/html/css.js";
import type { ScannedPage } from "../../content/html/scan.js";
import { parseLinkHeader } from "../../content/http/headers.js";
import type { UrlList } from "../../content/lists/sitemap.js";
import { encodeQuery } from "../../content/text/charset.js";
import { type FetchResponse, header } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { type Link, LinkFlag } from "../../model/links.js";
import { isActionText } from "../../url/actions.js";
import { sitemapKey, urlKey } from "../../url/key.js";
import { LinkResolver, resolveHeaderUrl, type Target } from "../../url/resolve.js";

/** Bits that hold for a target only if they hold for every link to it. */
const UNANIMOUS = LinkFlag.Unendorsed;

/** A page's links, one for each target, in the order of their first appearance. */
export class LinkSet {
  readonly #links = new Map<string, Link>();
  #characters = 0;

  /** It then takes no new targets. */
  get isFull(): boolean {
    return this.#characters >= LIMITS.linkCharacters;
  }

  add(url: string | undefined, flags: number): Link | undefined {
    return url === undefined ? undefined : this.addTarget({ url, key: urlKey(url) }, flags);
  }

  addTarget({ url, key: pageKey }: Target, flags: number): Link | undefined {
    // Of an overlong URL only enough is kept for the rule that refuses it.
    if (url.length > LIMITS.urlLength + 2) return this.add(shortened(url), flags);
    const key = flags & LinkFlag.Sitemap ? sitemapKey(url) : pageKey;
    let link = this.#links.get(key);
    if (link) link.flags = ((link.flags | flags) & ~UNANIMOUS) | (link.flags & flags & UNANIMOUS);
    else if (!this.isFull) {
      this.#characters += url.length;
      link = { url, key, flags, hints: undefined, cues: undefined };
      this.#links.set(key, link);
    }
    return link;
  }

  toArray(): Link[] {
    return [...this.#links.values()];
  }
}

function shortened(url: string): string {
  const start = url.slice(0, LIMITS.urlLength + 1);
  // The copy lets go of the long string, and the slash is for a URL that is all host.
  return Buffer.from(start.includes("/", 8) ? start : `${start}/`).toString();
}

const lastSeen = new Int32Array(256);

/** If the page has its anchors, returns the link of each of its `hrefs`. */
export function addHtmlLinks(links: LinkSet, page: ScannedPage, url: string, charset: string): (Link | undefined)[] {
  const targets: (Link | undefined)[] = [];
  const encode = charset.startsWith("utf-") ? undefined : (query: string) => encodeQuery(query, charset);
  const base = page.base === undefined ? url : (new LinkResolver(url, encode).resolve(page.base) ?? url);
  const resolver = new LinkResolver(base, encode);
  const { hrefs, flags: found, anchors } = page;
  lastSeen.fill(0);
  for (let index = 0; index < hrefs.length; index++) {
    const href = hrefs[index]!;
    const flags = found[index]! | (anchors && isActionText(anchors[index]!) ? LinkFlag.Action : 0);
    // Most of a page's links repeat one that came shortly before. A slot holds the index of one such, plus 1.
    const slot =
      (href.length * 31 + href.charCodeAt(href.length >> 1) + 7 * href.charCodeAt((3 * href.length) >> 2)) & 0xff;
    const earlier = lastSeen[slot]! - 1;
    if (!anchors && earlier >= 0 && hrefs[earlier] === href && found[earlier] === flags) continue;
    lastSeen[slot] = index + 1;
    const target = links.isFull ? undefined : resolver.target(href);
    const link = target && links.addTarget(target, flags);
    if (anchors) targets.push(link);
  }
  return targets;
}

export function addCssLinks(links: LinkSet, css: string, url: string): void {
  const resolver = new LinkResolver(url);
  for (const { href } of cssLinks(css).slice(0, LIMITS.linksPerPage)) {
    if (href && !href.startsWith("#")) links.add(resolver.resolve(href), LinkFlag.Embed);
  }
}

const LISTED_AS = { page: LinkFlag.Listed, sitemap: LinkFlag.Sitemap, media: LinkFlag.Embed };

export function addListedLinks(links: LinkSet, { entries }: UrlList, url: string): void {
  const resolver = new LinkResolver(url);
  for (const { href, kind, lastModified, changeFrequency, priority } of entries) {
    const link = links.add(resolver.resolve(href), LISTED_AS[kind]);
    if (link && (lastModified ?? changeFrequency ?? priority) !== undefined) {
      link.hints = { lastModified, changeFrequency, priority };
    }
  }
}

function flagsOfRelation(relation: string, type: string | undefined): number {
  if (relation === "canonical") return LinkFlag.Link | LinkFlag.Canonical;
  if (relation === "alternate")
    return /rss|atom/i.test(type ?? "") ? LinkFlag.Feed : /json|oembed/i.test(type ?? "") ? 0 : LinkFlag.Link;
  if (/^(next|prev|previous|first|last)$/.test(relation)) return LinkFlag.Link;
  if (/^(stylesheet|icon|preload|modulepreload|manifest)$/.test(relation)) return LinkFlag.Embed;
  return relation === "sitemap" ? LinkFlag.Sitemap : 0;
}

export function addHeaderLinks(links: LinkSet, response: FetchResponse): void {
  for (const value of response.headers.get("link") ?? []) {
    for (const { href, rel, type } of parseLinkHeader(value)) {
      const flags = rel
        .toLowerCase()
        .split(/\s+/)
        .reduce((all, relation) => all | flagsOfRelation(relation, type), 0);
      if (flags) links.add(resolveHeaderUrl(href, response.url), flags);
    }
  }
  const refresh = header(response, "refresh");
  const target = refresh && refreshUrl(refresh);
  if (target) links.add(resolveHeaderUrl(target, response.url), LinkFlag.Link);
}
