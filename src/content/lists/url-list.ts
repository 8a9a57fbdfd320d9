import { LIMITS } from "../../model/limits.js";

export const CHANGE_FREQUENCIES = ["always", "hourly", "daily", "weekly", "monthly", "yearly", "never"] as const;
export type ChangeFrequency = (typeof CHANGE_FREQUENCIES)[number];

export interface ListEntry {
  /** Absolute, http or https. Not normalised. */
  href: string;
  kind: "page" | "sitemap" | "media";
  /** Milliseconds since 1970. */
  lastModified?: number;
  changeFrequency?: ChangeFrequency;
  /** From 0 to 1. */
  priority?: number;
}

/** What a sitemap or a feed lists, each URL once. */
export interface UrlList {
  /** Undefined if the document is no such list. */
  format: "sitemap" | "sitemap-index" | "feed" | "text" | undefined;
  title?: string;
  entries: ListEntry[];
  /** The limit that ended the reading early, in words for the user. */
  cut?: string;
}

/** Reads one syntax of list into a `UrlListBuilder`. */
export interface ListParser {
  write(text: string): void;
  /** The input is over. What the parser still holds may be only part of a URL if it is not `complete`. */
  end(complete: boolean): void;
}

export const ABSOLUTE_URL = /^https?:\/\//i;

/** Gathers the entries of a list and holds it to its limit. */
export class UrlListBuilder {
  format: UrlList["format"];
  title?: string;
  cut?: string;
  readonly #entries = new Map<string, ListEntry>();
  #listed = 0;

  /** Adds an item of the list itself. Returns false if the list is full. */
  addListed(entry: ListEntry): boolean {
    if (this.#listed === LIMITS.sitemapUrls) {
      this.cut ??= `more than ${LIMITS.sitemapUrls.toLocaleString("en")} URLs`;
      return false;
    }
    this.#listed++;
    this.#entries.set(entry.href, { ...this.#entries.get(entry.href), ...entry });
    return true;
  }

  /** Adds an item's image, enclosure or translation, which the limit does not count. */
  addRelated(entry: ListEntry): void {
    if (!this.#entries.has(entry.href)) this.#entries.set(entry.href, entry);
  }

  build(): UrlList {
    if (!this.format) return { format: undefined, entries: [] };
    const list: UrlList = { format: this.format, entries: [...this.#entries.values()] };
    if (this.title) list.title = this.title;
    if (this.cut) list.cut = this.cut;
    return list;
  }
}

/** The absolute form of a reference, unless it is empty, too long or not on the web. */
export function resolveListed(reference: string | undefined, base: string): string | undefined {
  const text = reference?.trim();
  if (!text || text.length > LIMITS.urlLength) return undefined;
  if (ABSOLUTE_URL.test(text)) return text;
  const href = URL.parse(text, base)?.href;
  return href && href.length <= LIMITS.urlLength && ABSOLUTE_URL.test(href) ? href : undefined;
}
