import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Feature } from "../../core/feature.js";
import type { Fetched } from "../../core/outcome.js";
import { LinkSet } from "../../core/parse/find-links.js";
import { LIMITS } from "../../model/limits.js";
import type { Link } from "../../model/links.js";
import { LinkFlag } from "../../model/links.js";
import type { Message } from "../../model/messages.js";
import type { VisitRecord } from "../../model/records.js";
import { mayBeList } from "../../model/records.js";
import { folderOf, originOf } from "../../url/key.js";
import { LinkResolver } from "../../url/resolve.js";
import type { Rule } from "../../url/rules.js";
import { skip } from "../../url/rules.js";

/** Meets the sitemaps of a URL's origin, if its robots.txt is at hand and the site is one that the user chose. */
async function meetSitemaps(run: RunContext, key: string): Promise<void> {
  const { seen, frontier, scope, roots, requester, discovery } = run;
  const origin = originOf(key);
  if (!scope.hasRootAt(origin)) return;
  if (!frontier.hosts.queueOf(origin)) await frontier.hosts.load([origin]);
  const named = requester.robots.known(frontier.hosts.queueOf(origin)!)?.sitemaps;
  if (!named) return;
  const resolver = new LinkResolver(`${origin}/`);
  const links = new LinkSet();
  for (const href of named.length > 0 ? named : ["/sitemap.xml"]) links.add(resolver.resolve(href), LinkFlag.Sitemap);
  // A site that lives in a folder, as a project's manual does, has no say in robots.txt.
  for (const folder of roots.foldersAt(origin)) {
    const isNamed = links.toArray().some(({ url }) => folderOf(url) === folder);
    if (!isNamed) links.add(`${origin}${folder}sitemap.xml`, LinkFlag.Sitemap);
  }
  await seen.load([[{ key }], links.toArray()]);
  const source = seen.get(key);
  if (source) for (const link of links.toArray()) discovery.meet(link, source.depth + 1, source);
}

/** Has the entries of a sitemap or a feed that is a seed crawled, wherever they lie. */
class SeedLists {
  readonly #run: RunContext;
  /** The keys of pages that were fetched before it was known that they are such lists, or redirects from one. */
  readonly #fetched: string[] = [];

  constructor(run: RunContext) {
    this.#run = run;
  }

  async start(): Promise<void> {
    const { store, roots } = this.#run;
    await this.#run.whenChanged("listedBy", roots.seedsMark, async () => {
      for await (const pages of store.pages({ state: "fetched", flags: LinkFlag.Seed }))
        for (const { record, visit } of pages) if (mayBeList(visit)) this.#fetched.push(record.key);
      await this.catchUp();
    });
  }

  onLinks({ entry }: Fetched, links: readonly Link[], visit: VisitRecord): readonly Link[] {
    if (mayBeList(visit) && this.#vouches(entry)) for (const link of links) this.#mark(link);
    return links;
  }

  /** Another worker's list has named these. */
  async onMessages(messages: readonly Message[]): Promise<void> {
    for (const message of messages) if (message.kind === "link" && message.flags & LinkFlag.Entry) this.#mark(message);
  }

  /** The store must be up to date. */
  async catchUp(): Promise<void> {
    const { store, seen, discovery, commits } = this.#run;
    for (let key = this.#fetched.pop(); key; key = this.#fetched.pop()) {
      const { record, visit } = (await store.page(key)) ?? {};
      if (!record || !(visit?.location || (mayBeList(visit) && this.#vouches(seen.adopt(record))))) continue;
      const source = seen.adopt(record);
      const depth = source.auxiliary || visit!.location ? source.depth : source.depth + 1;
      for (const link of await discovery.storedLinks(visit!.links))
        if (this.#mark(link)) discovery.meet(link, depth, source);
      await commits.commitIfFull();
    }
  }

  #vouches({ flags, auxiliary }: CrawlUrl): boolean {
    return (flags & (auxiliary ? LinkFlag.Entry : LinkFlag.Seed)) !== 0;
  }

  /** Returns whether the link is an entry. Its key must be in the seen set, if it is known. */
  #mark(link: Link): boolean {
    if (!(link.flags & (LinkFlag.Listed | LinkFlag.Sitemap))) return false;
    const known = this.#run.seen.get(link.key);
    const isOwn = known && !this.#run.isForeign(known.origin);
    if (isOwn && known.state === "fetched" && !(known.flags & LinkFlag.Entry)) this.#fetched.push(link.key);
    link.flags |= LinkFlag.Entry;
    return true;
  }
}

export function sitemapsOf(run: RunContext, isOn: boolean): Feature {
  const rule: Rule = ({ auxiliary, flags, hints }) => {
    if (!auxiliary || !(flags & LinkFlag.Sitemap)) return undefined;
    if (!isOn && !(flags & LinkFlag.Entry)) return skip("excluded", "a sitemap, and --no-sitemaps is set");
    const isTooDeep = (hints?.nesting ?? 0) > LIMITS.sitemapDepth;
    return isTooDeep ? skip("limit", `sitemap indexes are nested more than ${LIMITS.sitemapDepth} deep`) : undefined;
  };
  const lists = new SeedLists(run);
  return {
    rules: [rule],
    onSite: isOn ? (key) => meetSitemaps(run, key) : undefined,
    start: () => lists.start(),
    onLinks: (page, links, visit) => lists.onLinks(page, links, visit),
    onMessages: (messages) => lists.onMessages(messages),
    afterCommit: () => lists.catchUp(),
  };
}
