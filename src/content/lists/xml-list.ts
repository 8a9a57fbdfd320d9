import { createRequire } from "node:module";
import type { SAXParser, Tag } from "sax";
import { LIMITS } from "../../model/limits.js";
import type { ListRoot } from "./sitemap.js";
import {
  ABSOLUTE_URL,
  CHANGE_FREQUENCIES,
  type ListEntry,
  type ListParser,
  resolveListed,
  type UrlList,
  type UrlListBuilder,
} from "./url-list.js";

const require = createRequire(import.meta.url);

/** Names are in lower case. Namespace URIs are ignored, because real files get them wrong. */
interface OpenElement {
  prefix: string;
  name: string;
  attributes: Record<string, string>;
  base: string;
  text: string;
}

/** A `<url>`, `<sitemap>`, `<item>` or `<entry>` that is being read. */
interface Item {
  element: OpenElement;
  href?: string;
  /** An RSS `guid` or an Atom `id`, which stands in for a missing link. */
  permalink?: string;
  published?: number;
  details: Omit<ListEntry, "href" | "kind">;
  related: ListEntry[];
}

/** RDF serves much else besides RSS, so it is a feed only once it shows a channel. */
const FORMAT_OF_ROOT: Record<ListRoot, UrlList["format"]> = {
  urlset: "sitemap",
  sitemapindex: "sitemap-index",
  rss: "feed",
  feed: "feed",
  rdf: undefined,
};

const SITEMAP_ITEMS = new Set(["url", "sitemap"]);
const FEED_ITEMS = new Set(["item", "entry"]);
const MEDIA_LOCATIONS = new Set(["loc", "content_loc", "content_segment_loc", "thumbnail_loc", "player_loc"]);
const MEDIA_ELEMENTS = new Set(["enclosure", "content", "thumbnail"]);
const MODIFIED_DATES = new Set(["lastmod", "updated", "modified"]);
const PUBLISHED_DATES = new Set(["pubdate", "published", "issued", "date", "publication_date"]);

/** Reads sitemaps, sitemap indexes, RSS and Atom. It is fed from the root element on, so it never sees a DTD. */
export class XmlListParser implements ListParser {
  readonly #list: UrlListBuilder;
  readonly #sax: SAXParser;
  readonly #isFeed: boolean;
  readonly #url: string;
  readonly #open: OpenElement[] = [];
  #item: Item | undefined;

  constructor(list: UrlListBuilder, root: ListRoot, url: string) {
    this.#list = list;
    this.#url = url;
    this.#isFeed = root !== "urlset" && root !== "sitemapindex";
    list.format = FORMAT_OF_ROOT[root];

    const sax = require("sax") as typeof import("sax");
    const parser = sax.parser(false, { lowercase: true, noscript: true, position: false });
    // Without a prototype, "&constructor;" is no entity.
    parser.ENTITIES = Object.assign(Object.create(null), Object.getPrototypeOf(parser.ENTITIES));
    // sax stops at the end of the root. Under a root of our own it also reads documents that were joined together.
    parser.write("<dragline-document>");
    parser.onerror = () => parser.resume();
    parser.onopentag = (tag) => list.cut || this.#openElement(tag as Tag);
    parser.onclosetag = () => list.cut || this.#closeElement();
    parser.ontext = parser.oncdata = (text) => {
      const element = this.#open.at(-1);
      if (element && element.text.length <= LIMITS.urlLength) element.text += element.text ? text : text.trimStart();
    };
    this.#sax = parser;
  }

  write(text: string): void {
    this.#sax.write(text);
  }

  /** A file that breaks off keeps its last item if that item's address was closed. */
  end(): void {
    this.#finishItem();
  }

  #openElement({ name: qualifiedName, attributes }: Tag): void {
    if (this.#open.length === LIMITS.nesting) {
      this.#list.cut = `elements nested more than ${LIMITS.nesting} deep`;
      return;
    }
    const colon = qualifiedName.indexOf(":");
    const parent = this.#open.at(-1);
    const inheritedBase = parent?.base ?? this.#url;
    const element: OpenElement = {
      prefix: colon < 0 ? "" : qualifiedName.slice(0, colon),
      name: qualifiedName.slice(colon + 1),
      attributes,
      base: resolveListed(attributes["xml:base"], inheritedBase) ?? inheritedBase,
      text: "",
    };
    this.#open.push(element);
    if (element.name === "channel") this.#list.format ??= "feed";

    // An item directly inside its like means that an end tag was forgotten.
    const current = this.#item?.element;
    const mayStartItem = !current || (parent === current && element.prefix === current.prefix);
    if (mayStartItem && (this.#isFeed ? FEED_ITEMS : SITEMAP_ITEMS).has(element.name)) {
      this.#finishItem();
      this.#item = { element, details: {}, related: [] };
    }
  }

  #closeElement(): void {
    const element = this.#open.pop();
    const parent = this.#open.at(-1);
    const item = this.#item;
    if (!element || !parent) return;
    if (!item) {
      if (parent.name === "channel" || parent.name === "feed") this.#readFeedField(element, parent);
    } else if (element === item.element) {
      // Some sitemaps leave out <loc>, and an RSS 1.0 item names itself in an attribute.
      item.permalink ??= absoluteUrl(this.#isFeed ? element.attributes["rdf:about"] : element.text);
      this.#finishItem();
    } else if (this.#isFeed) {
      if (parent === item.element || parent.name === "group") readFeedItemField(item, element);
    } else {
      readSitemapItemField(item, element, parent);
    }
  }

  #readFeedField(element: OpenElement, parent: OpenElement): void {
    if (element.name === "title" && element.prefix === parent.prefix) {
      this.#list.title ??= element.text.replace(/\s+/g, " ").trim().slice(0, LIMITS.titleLength);
    } else if (element.name === "link") {
      const href = linkTarget(element);
      const relation = relationOf(element);
      if (href && relation === "alternate") this.#list.addRelated({ href, kind: "page" });
      // RFC 5005: the feed's older entries.
      if (href && (relation === "next" || relation === "prev-archive"))
        this.#list.addRelated({ href, kind: "sitemap" });
    }
  }

  #finishItem(): void {
    const item = this.#item;
    if (!item) return;
    this.#item = undefined;
    const href = item.href ?? item.permalink;
    if (href) {
      const entry: ListEntry = { href, kind: item.element.name === "sitemap" ? "sitemap" : "page", ...item.details };
      if (item.published !== undefined) entry.lastModified ??= item.published;
      if (!this.#list.addListed(entry)) return;
    }
    for (const entry of item.related) this.#list.addRelated(entry);
  }
}

function readSitemapItemField(item: Item, element: OpenElement, parent: OpenElement): void {
  const { name, text, base } = element;
  const isOwn = parent === item.element && (element.prefix === parent.prefix || element.prefix === "");
  if (isOwn && name === "loc") {
    item.href ??= resolveListed(text, base);
  } else if (isOwn && name === "changefreq") {
    const word = text.trim().toLowerCase();
    const frequency = CHANGE_FREQUENCIES.find((candidate) => candidate === word);
    if (frequency) item.details.changeFrequency = frequency;
  } else if (isOwn && name === "priority") {
    const priority = Number.parseFloat(text.replace(",", "."));
    if (priority >= 0 && priority <= 1) item.details.priority = priority;
  } else if (MEDIA_LOCATIONS.has(name)) {
    addRelated(item, resolveListed(text, base), "media");
  } else if (name === "link") {
    addRelated(item, linkTarget(element), "page");
  } else if (isOwn || parent.name === "news") {
    readDate(item, element);
  }
}

function readFeedItemField(item: Item, element: OpenElement): void {
  const { name, attributes } = element;
  if (name === "link") {
    const href = linkTarget(element);
    const relation = relationOf(element);
    if (relation === "enclosure") addRelated(item, href, "media");
    else if (relation === "alternate" && item.href) addRelated(item, href, "page");
    else if (relation === "alternate") item.href = href;
  } else if (name === "guid" || name === "id") {
    if (attributes.ispermalink?.toLowerCase() !== "false") item.permalink ??= absoluteUrl(element.text);
  } else if (MEDIA_ELEMENTS.has(name)) {
    addRelated(item, resolveListed(attributes.url ?? attributes["rdf:resource"], element.base), "media");
    // Atom content that is kept elsewhere.
    const kind = /^(?:image|audio|video)\//.test(attributes.type ?? "") ? "media" : "page";
    addRelated(item, resolveListed(attributes.src, element.base), kind);
  } else {
    readDate(item, element);
  }
}

function readDate(item: Item, { name, text }: OpenElement): void {
  const isModified = MODIFIED_DATES.has(name);
  const time = isModified || PUBLISHED_DATES.has(name) ? parseListDate(text) : undefined;
  if (time === undefined) return;
  if (isModified) item.details.lastModified = time;
  else item.published ??= time;
}

function addRelated(item: Item, href: string | undefined, kind: ListEntry["kind"]): void {
  if (href) item.related.push({ href, kind });
}

/** Atom and XHTML put a link's target in an attribute, RSS in its text. */
function linkTarget({ attributes, text, base }: OpenElement): string | undefined {
  return resolveListed(attributes.href ?? text, base);
}

function relationOf({ attributes }: OpenElement): string {
  return attributes.rel?.trim().toLowerCase() || "alternate";
}

function absoluteUrl(text: string | undefined): string | undefined {
  return text && ABSOLUTE_URL.test(text) ? resolveListed(text, "") : undefined;
}

const W3C_DATE = /^(\d{4}(?:-\d\d){0,2})(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?))? ?(?:Z|UTC|GMT|([+-]\d\d):?(\d\d)?)?$/i;
const MAIL_DATE = /^(?:[a-z]+,? *)?(\d\d?[ -][a-z]{3,9}[ -]\d{2,4})(?:,? +(\d\d?:\d\d(?::\d\d)?))? *(.*)$/i;
const MAIL_ZONE = /^(?:(?:GMT|UTC?)?[+-]\d\d:?\d\d|[ECMP][SD]T)\b/i;
const MAX_DATE_LENGTH = 64;

/**
 * Milliseconds since 1970 for a date in a sitemap or feed: W3C Datetime or RFC 822.
 * A missing or unknown time zone is taken as UTC, so that the result does not depend on the machine.
 */
export function parseListDate(value: string): number | undefined {
  const text = value.trim();
  const time = text.length > MAX_DATE_LENGTH ? Number.NaN : Date.parse(withTimeZone(text));
  return Number.isNaN(time) ? undefined : time;
}

function withTimeZone(text: string): string {
  const w3c = W3C_DATE.exec(text);
  if (w3c) {
    const [, day, time = "00:00", zoneHours, zoneMinutes = "00"] = w3c;
    return `${day}T${time}${zoneHours ? `${zoneHours}:${zoneMinutes}` : "Z"}`;
  }
  const mail = MAIL_DATE.exec(text);
  if (!mail) return "";
  const [, day, time = "00:00", zone = ""] = mail;
  return `${day} ${time} ${MAIL_ZONE.exec(zone)?.[0] ?? "GMT"}`;
}
