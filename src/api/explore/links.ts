import { LinkFlag, unpackLinks } from "../../model/links.js";
import type { Paging, Slice } from "../../store/listings.js";
import { findPage, type Page, toPage } from "../pages.js";
import type { Explored } from "./explorer.js";

export interface LinkedPage extends Page {
  /** It is loaded by the page, as an image is, and not linked to. */
  embedded?: boolean;
}

/** In the order of the page. */
export async function linksFrom(crawl: Explored, url: string, { after, limit }: Paging): Promise<Slice<LinkedPage>> {
  const { visit } = await findPage(crawl.store, url);
  const links = visit?.links ? unpackLinks(visit.links) : [];
  const start = Number.parseInt(after ?? "0", 10);
  const flags = new Map(links.slice(start, start + limit).map((link) => [link.fingerprint, link.flags]));
  const items = (await crawl.listings.withFingerprints([...flags.keys()])).map((page) => ({
    ...toPage(page),
    embedded: (flags.get(page.record.fingerprint)! & (LinkFlag.Embed | LinkFlag.Link)) === LinkFlag.Embed || undefined,
  }));
  return { items, next: start + limit < links.length ? String(start + limit) : undefined };
}

/** As far as the index knows. */
export async function linksTo(crawl: Explored, url: string, { after, limit }: Paging): Promise<Slice<Page>> {
  const { record } = await findPage(crawl.store, url);
  if (!(await crawl.home.exists())) return { items: [] };
  const index = await crawl.home.reader();
  const referrers = await index.referrers(record.fingerprint, Number.parseInt(after ?? "0", 10), limit + 1);
  const pages = await crawl.listings.withFingerprints(referrers.slice(0, limit).map(({ fingerprint }) => fingerprint));
  return { items: pages.map(toPage), next: referrers.length > limit ? String(referrers[limit - 1]!.place) : undefined };
}
