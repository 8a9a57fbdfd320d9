// The store's feed of revisions, and what each means to the index.

import { Directive } from "../../content/robots/directives.js";
import { LinkFlag, unpackLinks } from "../../model/links.js";
import { documentOf } from "../../model/records.js";
import type { Settings } from "../../model/settings.js";
import type { PageRecord, Revision, StoreReader } from "../../model/store.js";
import type { Source, Standing } from "./search-index.js";

const REVISIONS_PER_READ = 500;

/** The revisions after one, in batches, each read in a transaction of its own. */
export async function* revisionsAfter(store: StoreReader, watermark: number): AsyncIterable<Revision[]> {
  for (let after = watermark; ; ) {
    const batch = await store.revisions(after, REVISIONS_PER_READ);
    if (batch.length > 0) yield batch;
    if (batch.length < REVISIONS_PER_READ) return;
    after = batch.at(-1)!.revision;
  }
}

/** Whether a link's author stands behind it, so that its text describes its target. */
export function isEndorsed(flags: number): boolean {
  return !(flags & (LinkFlag.Unendorsed | LinkFlag.Forbidden));
}

/** A style sheet or a logo is on every page without being recommended by any. */
export function passesRank(flags: number): boolean {
  return isEndorsed(flags) && (flags & (LinkFlag.Link | LinkFlag.Listed)) !== 0;
}

/** The one place that decides whether a page is searched and exported, ranked, or counted for another. */
export function standingOf({ record, visit }: PageRecord): Standing {
  const { fingerprint, url } = record;
  const absent = { fingerprint, url, fetchedAt: visit?.fetchedAt ?? 0, ranked: false, duplicate: false };
  if (record.state !== "fetched" || !visit?.status || record.soft404) return absent;
  const links = visit.links ? unpackLinks(visit.links) : [];
  if (visit.location) return { ...absent, alias: links[0]?.fingerprint };
  if (visit.status < 200 || visit.status >= 300) return absent;
  const noindex = (visit.directives & Directive.NoIndex) !== 0 || undefined;
  const isListing = (visit.directives & Directive.Listing) !== 0;
  if (record.duplicateOf !== undefined)
    return { ...absent, alias: record.duplicateOf, duplicate: !noindex && !isListing };

  const { type, mediaType = "", charset, title, bytes, digest, record: position } = documentOf(visit);
  if (isListing || !type || !position) return { ...absent, ranked: true };
  const noSnippet = (visit.directives & Directive.NoSnippet) !== 0;
  const unendorsed = links.filter(({ flags }) => !isEndorsed(flags)).map((link) => link.fingerprint);
  const source = {
    url,
    type,
    mediaType,
    charset,
    title,
    bytes,
    digest,
    record: position,
    noSnippet,
    unendorsed,
    noindex,
  };
  return { ...absent, ranked: true, source };
}

/** What the index would read of a page. One that is asked for by name is read even if search and exports leave it out. */
export function sourceOf({ record, visit }: PageRecord): Source | undefined {
  const admitted = { ...record, duplicateOf: undefined, soft404: false };
  return standingOf({
    record: admitted,
    visit: visit && { ...visit, directives: visit.directives & ~Directive.Listing },
  }).source;
}

/** Whether pages marked noindex are wanted: as a command says, or else if the crawl disregards what robots are asked. */
export async function wantsNoindex(store: StoreReader, given: boolean | undefined): Promise<boolean> {
  return given ?? (await store.value<Partial<Settings>>("settings"))?.ignoreRobots ?? false;
}
