import type { RunContext } from "../../core/context.js";
import type { Feature } from "../../core/feature.js";
import { LinkSet } from "../../core/parse/find-links.js";
import { LIMITS } from "../../model/limits.js";
import { LinkFlag } from "../../model/links.js";
import { originOf } from "../../url/key.js";
import { LinkResolver } from "../../url/resolve.js";
import type { Rule } from "../../url/rules.js";
import { skip } from "../../url/rules.js";

/** Meets the sitemaps of a URL's origin, if its robots.txt is at hand and the site is one that the user chose. */
async function meetSitemaps({ seen, frontier, scope, requester, discovery }: RunContext, key: string): Promise<void> {
  const origin = originOf(key);
  if (!scope.hasRootAt(origin)) return;
  if (!frontier.hosts.queueOf(origin)) await frontier.hosts.load([origin]);
  const named = requester.robots.known(frontier.hosts.queueOf(origin)!)?.sitemaps;
  if (!named) return;
  const resolver = new LinkResolver(`${origin}/`);
  const links = new LinkSet();
  for (const href of named.length > 0 ? named : ["/sitemap.xml"]) links.add(resolver.resolve(href), LinkFlag.Sitemap);
  await seen.load([[{ key }], links.toArray()]);
  const source = seen.get(key);
  if (source) for (const link of links.toArray()) discovery.meet(link, source.depth + 1, source);
}

export function sitemapsOf(run: RunContext, isOn: boolean): Feature {
  const rule: Rule = ({ auxiliary, flags, hints }) => {
    if (!auxiliary || !(flags & LinkFlag.Sitemap)) return undefined;
    if (!isOn) return skip("excluded", "a sitemap, and --no-sitemaps is set");
    const isTooDeep = (hints?.nesting ?? 0) > LIMITS.sitemapDepth;
    return isTooDeep ? skip("limit", `sitemap indexes are nested more than ${LIMITS.sitemapDepth} deep`) : undefined;
  };
  return { rules: [rule], onSite: isOn ? (key) => meetSitemaps(run, key) : undefined };
}
