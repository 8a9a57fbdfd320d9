import { LIMITS } from "../../model/limits.js";

/** The characters that one page's absolute URLs may take. A long base and short links could otherwise fill the memory. */
export const URL_BUDGET = LIMITS.parsedBytes;

const WEB_URL = /^https?:/;

/** The URL if it is an http or https one. */
export function webUrl(url: string | undefined): string | undefined {
  return url !== undefined && WEB_URL.test(url) ? url : undefined;
}

function siteOf(url: string | undefined): string {
  return /^https?:\/\/(?:www\.)?([^/]*)/.exec(url ?? "")?.[1] ?? "";
}

/** Makes a page's URLs absolute. Most are asked for more than once, so it remembers them. */
export class UrlResolver {
  private readonly base: string | undefined;
  private readonly known = new Map<string, string | undefined>();
  private spent = 0;

  constructor(pageUrl: string, baseHref: string | undefined) {
    const page = URL.parse(pageUrl)?.href;
    const declared = baseHref === undefined ? undefined : webUrl(URL.parse(baseHref, page)?.href);
    this.base = declared !== undefined && declared.length <= LIMITS.urlLength ? declared : page;
  }

  /** The absolute form of a URL of any scheme, or undefined if it has none. */
  resolve(href: string | undefined): string | undefined {
    if (href === undefined || href.length > LIMITS.urlLength) return undefined;
    if (this.known.has(href)) return this.known.get(href);
    if (this.spent > URL_BUDGET) return undefined;
    const url = URL.parse(href, this.base)?.href;
    this.spent += url?.length ?? 0;
    this.known.set(href, url);
    return url;
  }

  /** Whether a link stays on the page's own site, or on that of its canonical URL. */
  isOnSite(href: string | undefined, canonical: unknown): boolean {
    const site = siteOf(this.resolve(href));
    return site === "" || site === siteOf(this.base) || (typeof canonical === "string" && site === siteOf(canonical));
  }
}

/** Where an image really is: pages that load images late keep the address in another attribute. */
export function imageSource(attributes: Record<string, string | undefined>): string | undefined {
  const firstOfSet = (attributes.srcset ?? attributes["data-srcset"])?.trim().split(/,?\s/, 1)[0];
  const sources = [attributes["data-src"], attributes["data-lazy-src"], attributes["data-original"], attributes.src];
  return [...sources, firstOfSet].find((source) => source && !source.startsWith("data:"));
}
