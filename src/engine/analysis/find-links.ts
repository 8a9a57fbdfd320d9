import { type FetchResponse, header } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { Via } from "../../model/links.js";
import { refreshUrl } from "../../parse/attribute-values.js";
import { encodeQuery } from "../../parse/charset.js";
import { cssLinks } from "../../parse/css.js";
import type { ScannedPage } from "../../parse/html/scan.js";
import { parseLinkHeader } from "../../parse/link-header.js";
import type { UrlList } from "../../parse/sitemap.js";
import type { TopicMatch } from "../../topic/reader.js";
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
  const { hrefs, flags, anchors } = page;
  lastSeen.fill(0);
  for (let index = 0; index < hrefs.length; index++) {
    const href = hrefs[index]!;
    const ways = flags[index]! | (anchors && isActionText(anchors[index]!) ? Via.Action : 0);
    // Most of a page's links repeat one that came shortly before. A slot holds the index of one such, plus 1.
    const slot =
      (href.length * 31 + href.charCodeAt(href.length >> 1) + 7 * href.charCodeAt((3 * href.length) >> 2)) & 0xff;
    const earlier = lastSeen[slot]! - 1;
    if (!anchors && earlier >= 0 && hrefs[earlier] === href && flags[earlier] === ways) continue;
    lastSeen[slot] = index + 1;
    const target = resolver.target(href);
    const link = target && links.addTarget(target, ways);
    if (!link || !match) continue;
    const cues = match.cuesOf(link.url, anchors![index], page.anchorOffsets![index]);
    if (!link.cues || cues.anchor + cues.context > link.cues.anchor + link.cues.context) link.cues = cues;
  }
}

export function addCssLinks(links: LinkSet, css: string, url: string): void {
  const resolver = new LinkResolver(url);
  for (const { href } of cssLinks(css).slice(0, LIMITS.linksPerPage)) {
    if (href && !href.startsWith("#")) links.add(resolver.resolve(href), Via.Embed);
  }
}

const LISTED_AS = { page: Via.Listed, sitemap: Via.Sitemap, media: Via.Embed };

export function addListedLinks(links: LinkSet, { entries }: UrlList, url: string): void {
  const resolver = new LinkResolver(url);
  for (const { href, kind, lastModified, changeFrequency, priority } of entries) {
    const link = links.add(resolver.resolve(href), LISTED_AS[kind]);
    if (link && (lastModified ?? changeFrequency ?? priority) !== undefined) {
      link.hints = { lastModified, changeFrequency, priority };
    }
  }
}

function waysOfRelation(relation: string, type: string | undefined): number {
  if (relation === "canonical") return Via.Link | Via.Canonical;
  if (relation === "alternate")
    return /rss|atom/i.test(type ?? "") ? Via.Feed : /json|oembed/i.test(type ?? "") ? 0 : Via.Link;
  if (/^(next|prev|previous|first|last)$/.test(relation)) return Via.Link;
  if (/^(stylesheet|icon|preload|modulepreload|manifest)$/.test(relation)) return Via.Embed;
  return relation === "sitemap" ? Via.Sitemap : 0;
}

export function addHeaderLinks(links: LinkSet, response: FetchResponse): void {
  for (const value of response.headers.get("link") ?? []) {
    for (const { href, rel, type } of parseLinkHeader(value)) {
      const ways = rel
        .toLowerCase()
        .split(/\s+/)
        .reduce((all, relation) => all | waysOfRelation(relation, type), 0);
      if (ways) links.add(resolveHeaderUrl(href, response.url), ways);
    }
  }
  const refresh = header(response, "refresh");
  const target = refresh && refreshUrl(refresh);
  if (target) links.add(resolveHeaderUrl(target, response.url), Via.Link);
}
