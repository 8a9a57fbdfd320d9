import { type Link, Via } from "../model/links.js";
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
  const { store, ledger, journal, discovery, order } = crew;
  await journal.commit();
  const sitemaps: string[] = [];
  for await (const pages of forget ? store.pages({}) : []) {
    for (const { record } of pages) {
      if (record.auxiliary && record.ways & Via.Sitemap) sitemaps.push(record.key);
      if (!record.evidence && record.relevance === undefined) continue;
      ledger.touch(Object.assign(ledger.adopt(record), { evidence: undefined, relevance: undefined }));
    }
    if (journal.isFull) await journal.commit();
  }
  await weighSeeds(crew, roots, roots);
  // They are not among the revisions, and the names of their entries may match the topic.
  for (const key of crew.focus.terms ? sitemaps : []) {
    await replay(crew, (await store.page(key))!, true);
    if (journal.isFull) await journal.commit();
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
    await journal.commit();
  }
  order.review?.();
  await journal.commit();
  await discovery.reconsider({ state: "queued" });
}

/** Gives these seeds, which the ledger must know, their starting evidence. A seed without a weight has the mean. */
export async function weighSeeds(
  { ledger, order, discovery, journal }: Crew,
  seeds: readonly Root[],
  all: readonly Root[],
): Promise<void> {
  const weights = all.flatMap(({ weight }) => weight ?? []);
  const mean = weights.reduce((sum, weight) => sum + weight, 0) / weights.length;
  for (let at = 0; order.seed && at < seeds.length; at += SEEDS_PER_READ) {
    const batch = seeds.slice(at, at + SEEDS_PER_READ).map(({ url, weight }) => ({ key: urlKey(url), weight }));
    await ledger.load([batch]);
    for (const { key, weight } of batch) {
      const entry = ledger.get(key)!;
      order.seed(entry, weight === undefined || !(mean > 0) ? 1 : weight / mean);
      if (entry.inQueue) discovery.enqueue(entry);
      else ledger.touch(entry);
    }
    if (journal.isFull) await journal.commit();
  }
}

/** Shows a stored page to the order. Returns its links, unless it was never fetched. */
async function replay(
  crew: Crew,
  { record, visit }: PageRecord,
  reread: boolean,
): Promise<readonly Link[] | undefined> {
  const { ledger, discovery, focus } = crew;
  if (record.state !== "fetched" || !visit?.record) return undefined;
  const page = ledger.adopt(record);
  let links: readonly Link[] | undefined;
  const asList = page.ways & (Via.Sitemap | Via.Feed);
  const hasWords = asList !== 0 || visit.type === "html" || visit.type === "text";
  if (reread && focus.terms && visit.status === 200 && hasWords) {
    const analysis = await crew.analysts.analyze({
      response: await crew.reread(page.url, documentOf(visit)),
      ways: asList,
      terms: focus.terms,
    });
    if (analysis.kind === "analysis") {
      page.relevance = analysis.relevance;
      ledger.touch(page);
      links = analysis.links;
      await ledger.load([links]);
    }
  }
  links ??= await discovery.storedLinks(visit.links);
  const weigh = crew.order.spread?.(page, links);
  for (const [index, link] of links.entries()) {
    // Pages that are fetched by now were not then, and need their evidence to pass it on.
    const target = ledger.get(link.key);
    if (!target || !weigh) continue;
    weigh(target, link, index);
    if (reread) ledger.touch(target);
  }
  return links;
}
