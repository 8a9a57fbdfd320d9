import { LIMITS } from "../../model/limits.js";
import { LinkResolver } from "../../url/resolve.js";
import { Attribute } from "../html/attributes.js";
import { type Element, isKept } from "../html/nodes.js";

/** The characters that one page's absolute URLs may take. A long base and short links could otherwise fill the memory. */
export const URL_BUDGET = LIMITS.parsedBytes;

const WEB_URL = /^https?:/;
const SOURCES = [Attribute.DataSrc, Attribute.DataLazySrc, Attribute.DataOriginal, Attribute.Src];
const LATE_ATTRIBUTE = /[-:].*(?:src|lazy|original|image|img|url|echo)|^(?:lazy|original)/;
/** With one of these, `src` is a small or blurred stand-in, whatever its name. */
const SURELY_LATE = /lazy|^data-(?:echo|srcset|actualsrc)$/;
const PLACEHOLDER =
  /(?:^|[/_-])(?:blank|spacer|pixel|transparent|clear|empty|gr[ae]y|1x1|loading|loader|spinner|lazy\w{0,20}|placeholder[\w-]{0,30})\.(?:gif|png|svg|jpe?g|webp)(?:$|\?)/i;
/** So many children of a `picture` are asked for an address. */
const MAX_SOURCES = 16;
const USUAL_WIDTH = "720";
/** The URL parser leaves such a fragment as it is. */
const PLAIN_FRAGMENT = /^#[!#-;=?-_a-~]*$/;

/** The URL if it is an http or https one. */
export function webUrl(url: string | undefined): string | undefined {
  return url !== undefined && WEB_URL.test(url) ? url : undefined;
}

function siteOf(url: string | undefined): string {
  return /^https?:\/\/(?:www\.)?([^/]*)/.exec(url ?? "")?.[1] ?? "";
}

/** Makes a page's URLs absolute. */
export class UrlResolver {
  private readonly base: string | undefined;
  private readonly parsed = new Map<string, string | undefined>();
  /** Only for a base on the web that has no user name. */
  private readonly paths: LinkResolver | undefined;
  private spent = 0;

  constructor(pageUrl: string, baseHref: string | undefined) {
    const page = URL.parse(pageUrl)?.href;
    const declared = baseHref === undefined ? undefined : webUrl(URL.parse(baseHref, page)?.href);
    this.base = declared !== undefined && declared.length <= LIMITS.urlLength ? declared : page;
    this.paths = /^https?:\/\/[^/@]*\//.test(this.base ?? "")
      ? new LinkResolver(this.base!.split("#", 1)[0]!)
      : undefined;
  }

  /** The absolute form of a URL of any scheme, or undefined if it has none. */
  resolve(href: string | undefined): string | undefined {
    if (href === undefined || href.length > LIMITS.urlLength) return undefined;
    if (this.spent > URL_BUDGET) return undefined;
    const url = this.resolveInParts(href);
    this.spent += url?.length ?? 0;
    return url;
  }

  /** Most links are plain paths, and many others differ only in their fragments. That spares the URL parser. */
  private resolveInParts(href: string): string | undefined {
    const hash = href.indexOf("#");
    if (hash < 0) return this.paths?.resolvePlain(href) ?? this.parse(href);
    const fragment = href.slice(hash);
    // Space is trimmed from the end of a URL, but not from before its fragment.
    if (!this.paths || (hash > 0 && href.charCodeAt(hash - 1) <= 0x20) || !PLAIN_FRAGMENT.test(fragment))
      return this.parse(href);
    const url = this.resolveInParts(href.slice(0, hash));
    return url && url + fragment;
  }

  private parse(href: string): string | undefined {
    if (!this.parsed.has(href)) this.parsed.set(href, URL.parse(href, this.base)?.href);
    return this.parsed.get(href);
  }

  /** Whether a link stays on the page's own site, or on that of its canonical URL. */
  isOnSite(href: string | undefined, canonical: unknown): boolean {
    const site = siteOf(this.resolve(href));
    return site === "" || site === siteOf(this.base) || (typeof canonical === "string" && site === siteOf(canonical));
  }
}

const isAddress = (source: string | undefined): boolean => !!source && !/^\s*(?:data:|about:|#|$)/.test(source);

/** The largest candidate of a `srcset`. */
function largestIn(set: string | undefined): string | undefined {
  if (!isAddress(set)) return undefined;
  const candidates = [...set!.matchAll(/([^\s,]\S*)(?:\s+([\d.]+)[wx](?![^\s,]))?/g)];
  const sizeOf = (candidate: RegExpExecArray): number => Number(candidate[2] ?? 1);
  return candidates.sort((a, b) => sizeOf(b) - sizeOf(a))[0]?.[1]?.replace(/,$/, "");
}

/** Scripts that load images late each have their own attribute for the address. */
function lateSource({ attributes }: Element, names: RegExp): string | undefined {
  for (const [name, value] of Object.entries(attributes)) {
    if (!names.test(name) || !/^(?:https?:)?\/|^[^\s{]+\.(?:avif|gif|jpe?g|png|svg|webp)\b/i.test(value!)) continue;
    return name.includes("set") ? largestIn(value) : value;
  }
  return undefined;
}

/** Whether an image's `src` only holds its place. */
export function isPlaceholder(source: string | undefined): boolean {
  return !isAddress(source) || PLACEHOLDER.test(source!);
}

/** Where an image really is: pages that load images late keep the address elsewhere than in `src`. */
export function imageSource(image: Element): string | undefined {
  const source = givenSource(image);
  if (!source?.includes("{width}")) return source;
  // A script fills in one of the listed widths.
  return source.replaceAll("{width}", image.attributes["data-widths"]?.match(/\d+/g)?.at(-1) ?? USUAL_WIDTH);
}

function givenSource(image: Element): string | undefined {
  const declared = SOURCES.map((attribute) => image.attribute(attribute)).find(isAddress);
  if (!isPlaceholder(declared)) {
    const late = declared === image.attribute(Attribute.Src) ? lateSource(image, SURELY_LATE) : undefined;
    return isPlaceholder(late) ? declared : late;
  }
  const { parent } = image;
  const offers = image.name === "img" && parent?.name === "picture" ? parent.children.slice(0, MAX_SOURCES) : [];
  for (const offer of [image, ...offers.filter(isKept)]) {
    const source = lateSource(offer, LATE_ATTRIBUTE) ?? largestIn(offer.attribute(Attribute.Srcset));
    if (!isPlaceholder(source)) return source;
  }
  return declared;
}
