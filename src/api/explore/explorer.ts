import type { Lessons } from "../../features/guards/lessons.js";
import type { ChangeKind, Difference, StoredChange } from "../../model/changes.js";
import type { Content } from "../../model/document.js";
import { InputError } from "../../model/errors.js";
import { LinkFlag, unpackLinks } from "../../model/links.js";
import type { LastRound } from "../../model/records.js";
import { documentOf, LAST_ROUND } from "../../model/records.js";
import { type Freshness, freshnessOf, hasIssued } from "../../products/search/freshness.js";
import type { Wanted } from "../../products/search/search.js";
import { countNoindex, findHits, type Hit } from "../../products/search/search.js";
import { type IndexReader, NEEDS } from "../../products/search/search-index.js";
import { wantsNoindex } from "../../products/search/standing.js";
import type { Outline } from "../../store/listings.js";
import { type ListingFilter, Listings, type Paging, type Slice } from "../../store/listings.js";
import { sqliteQueries } from "../../store/sqlite/connection.js";
import { type Change, type PastVisit, removalOf, reporterOf, toHistory, versionsOf } from "../read/changes.js";
import { type Explanation, findPage, type Page, toPage } from "../read/pages.js";
import { storedSettings } from "../settings/stored.js";
import { Site } from "../site.js";
import { crawlAt, openStorage, type Storage, storageAt } from "../storage.js";
import type { IndexingOptions, StoredCrawl } from "../stored-crawl.js";

export { FOLLOWED, foldersOf } from "../../store/listings.js";
export type { Outline };

export interface LinkedPage extends Page {
  /** It is loaded by the page, as an image is, and not linked to. */
  embedded?: boolean;
}

/** `from` and `to` are the versions that a change lies between, as the page's history numbers them. */
export type NumberedChange = Change & { from?: number; to?: number };

export interface PageDetails extends Explanation {
  history: PastVisit[];
  /** For a removed page. All that tells of its content is then of its last good visit, whose time is `copyAt`. */
  removed?: { at: string; copyAt?: string };
}

const isoTime = (time: number): string => new Date(time).toISOString();

const MAX_READS_OF_CHANGES = 200;

function mapped<From, To>(slice: Slice<From> | undefined, convert: (item: From) => To): Slice<To> {
  return { items: slice?.items.map(convert) ?? [], next: slice?.next };
}

async function indexOf(crawl: StoredCrawl | undefined): Promise<IndexReader | undefined> {
  return (await crawl?.home.exists()) ? crawl!.home.reader() : undefined;
}

/** A crawl, or the storage for one to come, opened for a server's small queries. None of them waits for the index. */
export class Explorer {
  readonly site: Site;
  readonly storage: Storage;
  readonly #where: string;
  #listings: Promise<Listings> | undefined;

  private constructor(storage: Storage, where: string) {
    this.site = new Site(storage);
    this.storage = storage;
    this.#where = where;
  }

  static async open(where: string): Promise<Explorer> {
    return new Explorer(await openStorage(where), where);
  }

  /** Leaves it to each query to say what is wrong with the storage. */
  static async at(where: string): Promise<Explorer> {
    return new Explorer(await storageAt(where), where);
  }

  /** Undefined while there is no crawl. */
  async listings(): Promise<Listings | undefined> {
    const crawl = await this.storage.stored();
    if (crawl) this.#listings ??= this.#openListings(crawl);
    return crawl && this.#listings;
  }

  /** `unchecked`: only what the latest recrawl was to confirm, and has not. */
  async pages(request: ListingFilter & Paging & { unchecked?: boolean }): Promise<Slice<Page>> {
    const store = request.unchecked ? (await this.storage.stored())?.store : undefined;
    const uncheckedBy = await store?.value<LastRound>(LAST_ROUND);
    if (request.unchecked && !uncheckedBy) return { items: [] };
    return mapped(await (await this.listings())?.pages({ ...request, uncheckedBy }, request), toPage);
  }

  async duplicates(paging: Paging): Promise<Slice<Page>> {
    return mapped(await (await this.listings())?.duplicates(paging), toPage);
  }

  async changes(request: { kind?: ChangeKind; all?: boolean } & Paging): Promise<Slice<NumberedChange>> {
    const listings = await this.listings();
    if (!listings) return { items: [] };
    const crawl = await crawlAt(this.storage);
    const reported = await reporterOf(crawl, request.all);
    const report = async (stored: StoredChange): Promise<NumberedChange | undefined> => {
      const change = await reported(stored);
      return change?.kind === "changed" ? { ...change, ...(await versionsOf(crawl.store, change)) } : change;
    };
    const found: Slice<NumberedChange> = { items: [], next: request.after };
    // One edit of a menu is stored with every page, so a slice may have to pass over many.
    for (let reads = 0; reads < MAX_READS_OF_CHANGES && found.items.length < request.limit; reads++) {
      const paging = { after: found.next, limit: request.limit - found.items.length };
      const { items, next } = await listings.changes(request.kind, paging);
      found.items.push(...(await Promise.all(items.map(report))).filter((change) => change !== undefined));
      found.next = next;
      if (next === undefined) break;
    }
    return found;
  }

  async page(url: string): Promise<PageDetails> {
    const details = { ...(await this.site.why(url)), history: await this.site.history(url) };
    const { store } = await crawlAt(this.storage);
    const page = await findPage(store, url);
    const removal = await removalOf(store, page);
    if (!removal) return details;
    const { at, lastGood } = removal;
    const { title, type, mediaType, bytes, rendered, screenshot } = toPage({ ...page, visit: lastGood });
    const removed = { at: isoTime(at), copyAt: lastGood && isoTime(lastGood.fetchedAt) };
    return { ...details, title, type, mediaType, bytes, rendered, screenshot, removed };
  }

  /** Where a link with this fragment lands, and how the text there begins if the page has such a place. */
  async section(url: string, fragment: string): Promise<{ url: string; text?: string }> {
    return (await import("./replay.js")).sectionOf(await crawlAt(this.storage), url, fragment);
  }

  /** The times between which the site last answered for each page. */
  async lastAsked(): Promise<{ from: string; to: string } | undefined> {
    const times = await (await this.listings())?.lastAsked();
    return times && { from: isoTime(times[0]), to: isoTime(times[1]) };
  }

  async content(url: string): Promise<Pick<Content, "markdown" | "metadata" | "error">> {
    return (await import("../read/document.js")).contentOf(await crawlAt(this.storage), url);
  }

  /** Of two versions that the history numbers. Empty if they differ in nothing but noise and what is not main content. */
  async difference(given: string, from: number, to: number): Promise<Difference> {
    const { compareVersions } = await import("../../content/diff/compare.js");
    const { storedResponse } = await import("../read/stored-body.js");
    const { store, archive } = await crawlAt(this.storage);
    const { key, url, watch } = (await findPage(store, given)).record;
    const visits = await store.history(key);
    const read = (version: number) => {
      const visit = visits[toHistory(visits).findIndex((past) => past.version === version && past.stored)];
      if (visit) return storedResponse(archive, url, documentOf(visit));
      throw new InputError(`No version ${version} of ${url} is stored. Its history lists the versions that are.`);
    };
    const options = { region: (await storedSettings(store)).region, restless: watch?.restless };
    return (await compareVersions(await read(from), await read(to), options)).difference ?? {};
  }

  /** In the order of the page. */
  async linksFrom(url: string, { after = "0", limit }: Paging): Promise<Slice<LinkedPage>> {
    const { store } = await crawlAt(this.storage);
    const { visit } = await findPage(store, url);
    const links = visit?.links ? unpackLinks(visit.links) : [];
    const start = Number.parseInt(after, 10);
    const flags = new Map(links.slice(start, start + limit).map((link) => [link.fingerprint, link.flags]));
    const items = (await (await this.listings())!.withFingerprints([...flags.keys()])).map((page) => ({
      ...toPage(page),
      embedded:
        (flags.get(page.record.fingerprint)! & (LinkFlag.Embed | LinkFlag.Link)) === LinkFlag.Embed || undefined,
    }));
    return { items, next: start + limit < links.length ? String(start + limit) : undefined };
  }

  /** As far as the index knows. */
  async linksTo(url: string, { after = "0", limit }: Paging): Promise<Slice<Page>> {
    const crawl = await crawlAt(this.storage);
    const { fingerprint } = (await findPage(crawl.store, url)).record;
    const found = (await (await indexOf(crawl))?.referrers(fingerprint, Number.parseInt(after, 10), limit + 1)) ?? [];
    const pages = await (await this.listings())!.withFingerprints(
      found.slice(0, limit).map((page) => page.fingerprint),
    );
    return { items: pages.map(toPage), next: found.length > limit ? String(found[limit - 1]!.cursor) : undefined };
  }

  /** In the index as it is. */
  async search(query: string, wanted: Wanted): Promise<{ hits: Hit[]; noindex: number }> {
    const crawl = await this.storage.stored();
    const index = await indexOf(crawl);
    // Until it is made again, the index of a crawl that was replaced would give text that this one does not have.
    const isOwn = index && (await hasIssued(crawl!.store, (await index.state()).watermark));
    if (!isOwn) return { hits: [], noindex: 0 };
    const includeNoindex = await wantsNoindex(crawl!.store, wanted.includeNoindex);
    const hits = await findHits(index, query, { ...wanted, includeNoindex });
    return { hits, noindex: includeNoindex ? 0 : await countNoindex(index, query) };
  }

  /** A little about each URL. Throws while there is no crawl. */
  async outlines(): Promise<AsyncIterable<Outline[]>> {
    await crawlAt(this.storage);
    return (await this.listings())!.outlines();
  }

  /** The patterns of URLs that the guards have stopped following, and how many of their pages brought news or none. */
  async traps(hosts: string[]): Promise<{ host: string; pattern: string; barren: number; productive: number }[]> {
    const { store } = await crawlAt(this.storage);
    return (await store.hosts(hosts)).flatMap(({ name: host, lessons }) =>
      Object.entries((lessons as Partial<Lessons> | undefined)?.budgets ?? {})
        .filter(([, { cut }]) => cut)
        .map(([pattern, { barren, productive }]) => ({ host, pattern, barren, productive })),
    );
  }

  /** Makes what `freshness` finds lacking. Unlike the queries, it takes long. */
  async index(options: IndexingOptions): Promise<void> {
    await (await crawlAt(this.storage)).currentIndex({ ...options, wait: true, needs: NEEDS.browsing });
  }

  async freshness(): Promise<Pick<Freshness, "behind" | "hasWork">> {
    const crawl = await this.storage.stored();
    const index = await indexOf(crawl);
    if (index) return freshnessOf(index, crawl!.store, NEEDS.browsing);
    const behind = (await crawl?.store.countRevisions(0)) ?? 0;
    return { behind, hasWork: behind > 0 };
  }

  /** Makes an error of the index or the storage into one that says what to do. */
  async explain(error: unknown): Promise<unknown> {
    const crawl = await this.storage.stored().catch(() => undefined);
    return crawl?.explain(error) ?? error;
  }

  async close(): Promise<void> {
    await this.site.close();
    await (await this.#listings)?.close();
  }

  async #openListings({ folder }: StoredCrawl): Promise<Listings> {
    if (folder) return new Listings(sqliteQueries(folder.database));
    return new Listings((await import("../../store/postgres/reader.js")).crawlDatabase(this.#where));
  }
}
