import { type Link, LinkFlag } from "../model/links.js";
import { documentOf, type Root } from "../model/records.js";
import type { PageRecord } from "../model/store.js";
import { urlKey } from "../url/key.js";
import type { Crew } from "./crew.js";

const PAGES_PER_READ = 200;
const SEEDS_PER_READ = 5000;

/**
 * Gathers the order's evidence anew from the stored pages, for when the order or the topic has changed, or the order
 * keeps it in memory. With a topic each page is read from the archive again, which also renews its relevance.
 */
export async function reorder(crew: Crew, roots: readonly Root[], { forget }: { forget: boolean }): Promise<void> {
  const { store, seen, commits, discovery, order } = crew;
  await commits.commit();
  const sitemaps: string[] = [];
  for await (const pages of forget ? store.pages({}) : []) {
    for (const { record } of pages) {
      if (record.auxiliary && record.flags & LinkFlag.Sitemap) sitemaps.push(record.key);
      if (!record.evidence && record.relevance === undefined) continue;
      seen.touch(Object.assign(seen.adopt(record), { evidence: undefined, relevance: undefined }));
    }
    if (commits.isFull) await commits.commit();
  }
  await weighSeeds(crew, roots, roots);
  // They are not among the revisions, and the names of their entries may match the topic.
  for (const key of crew.focus.terms ? sitemaps : []) {
    await replay(crew, (await store.page(key))!, true);
    if (commits.isFull) await commits.commit();
  }
  // A crawl that began under another order has passed on no trust yet.
  const newShares = crew.shares?.totalTrust === 0 ? crew.shares : undefined;
  // Changes of relevance are no revisions, so this reads each page once however often it commits.
  for (let after = 0; order.spread || crew.focus.terms; ) {
    const pages = await store.revisions(after, PAGES_PER_READ);
    if (pages.length === 0) break;
    for (const page of pages) {
      const links = await replay(crew, page, forget);
      if (links) await newShares?.catchUp(page.record, links);
    }
    after = pages.at(-1)!.revision;
    await commits.commit();
  }
  order.review?.();
  await commits.commit();
  await discovery.reconsider({ state: "queued" });
}

/** Gives these seeds, which the seen set must know, their starting evidence. A seed without a weight has the mean. */
export async function weighSeeds(
  { seen, order, discovery, commits }: Crew,
  seeds: readonly Root[],
  all: readonly Root[],
): Promise<void> {
  const weights = all.flatMap(({ weight }) => weight ?? []);
  const mean = weights.reduce((sum, weight) => sum + weight, 0) / weights.length;
  for (let at = 0; order.seed && at < seeds.length; at += SEEDS_PER_READ) {
    const batch = seeds.slice(at, at + SEEDS_PER_READ).map(({ url, weight }) => ({ key: urlKey(url), weight }));
    await seen.load([batch]);
    for (const { key, weight } of batch) {
      const entry = seen.get(key)!;
      order.seed(entry, weight === undefined || !(mean > 0) ? 1 : weight / mean);
      if (entry.inQueue) discovery.enqueue(entry);
      else seen.touch(entry);
    }
    if (commits.isFull) await commits.commit();
  }
}

/** Shows a stored page to the order. Returns its links, unless it was never fetched. */
async function replay(
  crew: Crew,
  { record, visit }: PageRecord,
  reread: boolean,
): Promise<readonly Link[] | undefined> {
  const { seen, discovery, focus } = crew;
  if (record.state !== "fetched" || !visit?.record) return undefined;
  const page = seen.adopt(record);
  let links: readonly Link[] | undefined;
  const asList = page.flags & (LinkFlag.Sitemap | LinkFlag.Feed);
  const hasWords = asList !== 0 || visit.type === "html" || visit.type === "text";
  if (reread && focus.terms && visit.status === 200 && hasWords) {
    const parsed = await crew.parsers.parse({
      response: await crew.reread(page.url, documentOf(visit)),
      flags: asList,
      terms: focus.terms,
    });
    if (parsed.kind === "analysis") {
      page.relevance = parsed.relevance;
      seen.touch(page);
      links = parsed.links;
      await seen.load([links]);
    }
  }
  links ??= await discovery.storedLinks(visit.links);
  const weigh = crew.order.spread?.(page, links);
  for (const [index, link] of links.entries()) {
    // Pages that are fetched by now were not then, and need their evidence to pass it on.
    const target = seen.get(link.key);
    if (!target || !weigh) continue;
    weigh(target, link, index);
    if (reread) seen.touch(target);
  }
  return links;
}
