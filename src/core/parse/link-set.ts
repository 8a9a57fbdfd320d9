import { LIMITS } from "../../model/limits.js";
import { type Link, LinkFlag } from "../../model/links.js";
import { sitemapKey, urlKey } from "../../url/key.js";
import type { Target } from "../../url/resolve.js";

/** Bits that hold for a target only if they hold for every link to it. */
const UNANIMOUS = LinkFlag.Unendorsed;

/** A page's links, one for each target, in the order of their first appearance. */
export class LinkSet {
  readonly #links = new Map<string, Link>();

  add(url: string | undefined, flags: number): Link | undefined {
    return url === undefined ? undefined : this.addTarget({ url, key: urlKey(url) }, flags);
  }

  addTarget({ url, key: pageKey }: Target, flags: number): Link | undefined {
    // Of an overlong URL only enough is kept for the rule that refuses it.
    if (url.length > LIMITS.urlLength + 2) return this.add(shortened(url), flags);
    const key = flags & LinkFlag.Sitemap ? sitemapKey(url) : pageKey;
    let link = this.#links.get(key);
    if (link) link.flags = ((link.flags | flags) & ~UNANIMOUS) | (link.flags & flags & UNANIMOUS);
    else {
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
