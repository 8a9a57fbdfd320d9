import type { RunContext } from "../../core/context.js";
import type { Feature } from "../../core/feature.js";
import { LinkFlag } from "../../model/links.js";
import { domainOf } from "../../url/domain.js";
import { originOf, targetOf } from "../../url/key.js";
import { type Rule, skip } from "../../url/rules.js";

/** Which pages of a site are wanted, in ways that a crawl's options cannot say. */
export interface Reach {
  /** A seed that it refuses is fetched for its links alone. */
  accepts(url: string): boolean;
  /** No links are followed. */
  sitemapOnly: boolean;
  /** Of the URLs that differ only in their queries, the first stands for all. */
  ignoreQuery: boolean;
  /** The scope's folders are followed on the domain's other hosts too. */
  subdomains: boolean;
  /** Pages of other sites are fetched if a page in scope links to them, and lead no further. */
  externalLinks: boolean;
}

const withoutQuery = (key: string): string => key.replace(/^([^?#]*)\?[^#]*/, "$1");

/** Holds a run from one seed to a reach. */
export function steer({ scope, store, plan }: RunContext, reach: Reach): Feature {
  const home = originOf(plan.roots[0]!.url);
  const firstByPath = new Map<string, string>();
  const claim = ({ key, auxiliary }: { key: string; auxiliary: boolean }): void => {
    if (reach.ignoreQuery && !auxiliary && !firstByPath.has(withoutQuery(key))) firstByPath.set(withoutQuery(key), key);
  };
  const isInside = (key: string): boolean =>
    scope.has(key, originOf(key)) ||
    (reach.subdomains && domainOf(originOf(key)) === domainOf(home) && scope.has(home + targetOf(key), home));

  const rule: Rule = ({ url, key, flags, auxiliary, chain }) => {
    if (auxiliary || flags & LinkFlag.Seed) return undefined;
    if (reach.sitemapOnly && !(flags & LinkFlag.Listed)) return skip("excluded", "no sitemap lists it");
    if (!reach.accepts(url)) return skip("excluded", "its path is not wanted");
    const first = firstByPath.get(withoutQuery(key)) ?? key;
    return first === key || chain ? undefined : skip("excluded", `only its query differs from ${first}`);
  };

  return {
    rules: [rule],
    onQueued: claim,
    async start() {
      for await (const pages of store.pages({ state: "fetched" })) for (const { record } of pages) claim(record);
    },
    onLinks({ entry }, links) {
      const leadsOut = reach.externalLinks && (entry.flags & LinkFlag.Seed || isInside(entry.key));
      for (const link of links) {
        const isAbroad = link.flags & LinkFlag.Link && !scope.touches(originOf(link.key));
        // The entries of a list are exempt from the scope, and do not widen it.
        if (isAbroad && (leadsOut || isInside(link.key))) link.flags |= LinkFlag.Entry;
      }
      return links;
    },
  };
}
