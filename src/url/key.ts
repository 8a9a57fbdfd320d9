const ESCAPE_OR_UNSAFE = /%[0-9a-f]{2}|[\^|[\]'`{}]/gi;
const UNRESERVED = /[\w.~-]/;

/** The escape of a character that stands for one byte. */
export function percentEncoded(byte: string): string {
  return `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
}

function normaliseEscape(match: string): string {
  if (match.length === 1) return percentEncoded(match);
  const character = String.fromCharCode(Number.parseInt(match.slice(1), 16));
  return UNRESERVED.test(character) ? character : match.toUpperCase();
}

/** Parameters that advertising and mail services add to any site's links. Keys are stored, so this list is fixed. */
const TRACKING =
  /^(?:utm_\w+|(?:g|d|fb|tw|tt|y)clid|msclkid|gbraid|wbraid|gclsrc|gad_source|srsltid|igshid|li_fat_id|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok|[mp]tm_\w+|pk_(?:campaign|kwd|source|medium))(?:=|$)/i;

const NEEDS_WORK = /[%?^|[\]']/;

/**
 * The name of a serialised URL in the seen set. Spellings share a key only where RFC 3986, section 6.2.2
 * says that they are one resource, or where they differ in tracking parameters; the order of a query, a trailing slash and case all count. It is never sent.
 */
export function urlKey(url: string): string {
  if (!NEEDS_WORK.test(url)) return url;
  const origin = originOf(url);
  const rest = url.slice(origin.length).replace(ESCAPE_OR_UNSAFE, normaliseEscape);
  const mark = rest.indexOf("?");
  if (mark < 0) return origin + rest;
  const query = rest
    .slice(mark + 1)
    .split("&")
    .filter((pair) => !TRACKING.test(pair))
    .join("&");
  return origin + rest.slice(0, query ? mark + 1 : mark) + query;
}

/** A URL that is read as a sitemap has a key of its own, so that it can be a page as well. */
export function sitemapKey(url: string): string {
  return `${urlKey(url)}#sitemap`;
}

/** So has a URL that is asked for only to see how its host answers. */
export function probeKey(url: string): string {
  return `${urlKey(url)}#probe`;
}

export function isAuxiliaryKey(key: string): boolean {
  return key.includes("#") && /#(?:sitemap|probe)$/.test(key);
}

/** The URL that is sent for a page, which may be a hash route. */
export function withoutRoute(url: string): string {
  const mark = url.indexOf("#");
  return mark < 0 ? url : url.slice(0, mark);
}

// These take apart URLs that are already serialised, for a small share of what `new URL` costs.

export function originOf(url: string): string {
  return url.slice(0, url.indexOf("/", 8));
}

/** The name or address of an origin, with any explicit port. */
export function hostOf(origin: string): string {
  return origin.slice(origin.indexOf("//") + 2);
}

/** Without the port, and an IPv6 address without its brackets. */
export function hostnameOf(origin: string): string {
  const host = hostOf(origin);
  if (host.startsWith("[")) return host.slice(1, host.indexOf("]"));
  const colon = host.indexOf(":");
  return colon < 0 ? host : host.slice(0, colon);
}

export function portOf(origin: string): number {
  return Number(/:(\d+)$/.exec(origin)?.[1] ?? (origin.startsWith("https:") ? 443 : 80));
}

/** The path with its query. */
export function targetOf(url: string): string {
  return url.slice(url.indexOf("/", 8));
}

export function pathOf(url: string): string {
  const query = url.indexOf("?");
  return url.slice(url.indexOf("/", 8), query < 0 ? undefined : query);
}

/** What follows the path's last slash, without its escapes. */
export function fileNameOf(url: string): string {
  const path = pathOf(url);
  return unescaped(path.slice(path.lastIndexOf("/") + 1));
}

/** The path up to and including its last slash. */
export function folderOf(url: string): string {
  const path = pathOf(url);
  return path.slice(0, path.lastIndexOf("/") + 1);
}

/** The folders above a URL, nearest first. */
export function parentsOf(url: string): string[] {
  const [origin, target] = [originOf(url), targetOf(withoutRoute(url))];
  const folder = folderOf(withoutRoute(url));
  const ends = [...folder.matchAll(/\//g)].map(({ index }) => index + 1).reverse();
  return ends.filter((end) => end < target.length).map((end) => origin + folder.slice(0, end));
}

/** The same as `serialise`, but it keeps a hash route (`#/a`, `#!a`) that names anything, without a fragment of its own. */
export function pageUrl(url: URL): string | undefined {
  const sent = serialise(url);
  return sent && sent + (/^#(?:!\/?|\/)[^#/][^#]*/.exec(url.hash)?.[0] ?? "");
}

/**
 * The same as `pageUrl` for a URL that a person gave, which also keeps state (`#?a=1`, `#a=1`). In a link that is
 * mostly a view of the same page, and in the URL of a file a place in it.
 */
export function seedPageUrl(url: URL): string | undefined {
  const state = /^#(?:\?|(?=[\w.-]+=))([^#]+)/.exec(url.hash);
  const isFile = /\.(?:pdf|txt|csv|svg|mp[34]|webm|og[agv])$/i.test(url.pathname);
  const page = pageUrl(url);
  return page && state && !isFile && !TRACKING.test(state[1]!) ? page + state[0] : page;
}

/** A URL as a browser sends it, or undefined if it is not http or https. */
export function serialise(url: URL): string | undefined {
  const { protocol } = url;
  if (protocol !== "http:" && protocol !== "https:") return undefined;
  if (url.username || url.password) url.username = url.password = "";
  const { href } = url;
  const fragment = href.indexOf("#");
  return fragment < 0 ? href : href.slice(0, fragment);
}

/** Begins the name of a page that is asked for because it cannot exist. */
export const MISSING_PAGE = "dragline-404-check-";

/** A text with its percent escapes decoded, or as it is if they are not UTF-8. */
export function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
