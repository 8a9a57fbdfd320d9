import { refreshUrl } from "../../content/html/attribute-values.js";
import { cssLinks } from "../../content/html/css.js";
import type { ScannedPage } from "../../content/html/scan.js";
import { parseLinkHeader } from "../../content/http/headers.js";
import type { UrlList } from "../../content/lists/sitemap.js";
import { encodeQuery } from "../../content/text/charset.js";
import type { TopicMatch } from "../../features/topic/reader.js";
import { type FetchResponse, header } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { LinkFlag } from "../../model/links.js";
import { isActionText } from "../../url/actions.js";
import { LinkResolver, resolveHeaderUrl } from "../../url/resolve.js";
import type { LinkSet } from "./link-set.js";

const lastSeen = new Int32Array(256);

export function addHtmlLinks(
  links: LinkSet,
  page: ScannedPage,
  url: string,
  charset: string,
  match?: TopicMatch,
): void {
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
    const target = resolver.target(href);
    const link = target && links.addTarget(target, flags);
    if (!link || !match) continue;
    const cues = match.cuesOf(link.url, anchors![index], page.anchorOffsets![index]);
    if (!link.cues || cues.anchor + cues.context > link.cues.anchor + link.cues.context) link.cues = cues;
  }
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
