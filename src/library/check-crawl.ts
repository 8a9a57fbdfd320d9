import { InputError } from "../model/errors.js";
import type { Store, StoreReader } from "../model/store.js";
import type { Seed } from "../settings/plan.js";
import { storedSettings } from "../settings/stored.js";
import { siteOf } from "../url/domain.js";
import { hostOf, originOf, urlKey } from "../url/key.js";
import { Scope } from "../url/scope.js";
import { mapUrl } from "../url/url-map.js";
import { folderCrawl, isOfFolder, type Subject } from "./check-subject.js";
import type { Launch } from "./crawl.js";
import type { CrawlOptions } from "./crawl-options.js";
import { type Extension, isDatabase, type Place } from "./place.js";
import type { Summary } from "./summary.js";

/** What a check needs of a `Site`. */
export interface CheckedCrawl {
  place: Place;
  run(launch: Launch<Summary>): PromiseLike<Summary>;
}

export async function scopeOf(store: StoreReader, { folder }: Subject): Promise<Scope> {
  const { scope: kind, ascend } = await storedSettings(store);
  const scope = new Scope(folder ? "prefix" : ascend && kind === "prefix" ? "host" : kind);
  for (const root of folder ? [{ url: folder.base, source: "named" } as const] : await store.roots()) scope.add(root);
  return scope;
}

/** A round that fetches everything again, the sites' robots.txt first. */
const EVERYTHING: Extension = {
  round: { all: true, budget: Infinity, visitEachHost: false, ranks: async () => new Map() },
  async before(store: Store) {
    const hosts = await store.hosts([...new Set((await store.roots()).map(({ url }) => hostOf(originOf(url))))]);
    for (const file of hosts.flatMap(({ robots }) => Object.values(robots))) file.fetchedAt = 0;
    await store.commit({ run: (await store.lastRun())?.id ?? 0, hosts });
  },
  after: async () => {},
};

/** Where --map sends links, as far as that is in the scope and new to the crawl. */
async function mappedAndUnknown(
  store: StoreReader,
  subject: Subject,
  isIgnored: (url: string) => boolean,
): Promise<string[]> {
  const scope = await scopeOf(store, subject);
  const unknown = new Map<string, string>();
  for await (const pages of store.pages({ state: "skipped" })) {
    const mapped = pages
      .flatMap(({ record }) =>
        [mapUrl(subject.mappings, record.url)].filter((url) => url !== record.url && !record.auxiliary),
      )
      .filter((url) => scope.has(urlKey(url), originOf(url)) && !isIgnored(url));
    for (const url of mapped) unknown.set(urlKey(url), url);
    for (const { key } of await store.find(mapped.map(urlKey))) unknown.delete(key);
  }
  return [...unknown.values()];
}

/** Brings the crawl in line with the site as it is now. `sites` are the origins of the seeds, if they are all known. */
export async function crawlForCheck(
  crawl: CheckedCrawl,
  subject: Subject,
  sites: readonly string[] | undefined,
  options: CrawlOptions,
  isIgnored: ((url: string) => boolean) | undefined,
): Promise<Summary> {
  const { seeds, mappings, folder } = subject;
  if (options.detach) throw new InputError("A check waits for the end of its crawl. Leave --detach out.");
  if (folder && isDatabase(crawl.place.name))
    throw new InputError("A cluster's workers cannot read a folder on this machine. Leave --db out.");
  const before = (await crawl.place.stored())?.store;
  const wanted = new Set(sites?.map(siteOf));
  const known = ((await before?.roots()) ?? []).map(({ url }) => !sites || wanted.has(siteOf(originOf(url))));
  // The settings for a folder are stored, and a real site must never be crawled with them.
  const wasOfFolder = known.length > 0 && (await isOfFolder(before!));
  if (known.length > 0 && (folder ? !wasOfFolder || known.includes(false) : wasOfFolder)) {
    throw new InputError(
      `The crawl in --dir is that of ${wasOfFolder ? "a folder" : "another site"}. Name a new folder with --dir.`,
    );
  }

  const own = folder && folderCrawl(folder);
  const rules = [options.rule, own?.rule].filter((rule) => rule !== undefined);
  if (isIgnored) rules.push(({ url }) => !isIgnored(url));
  if (mappings.length > 0) rules.push(({ url }) => mapUrl(mappings, url) === url);
  const rule: CrawlOptions["rule"] =
    rules.length > 0 ? (candidate) => rules.every((each) => each(candidate) !== false) : undefined;
  const flags: CrawlOptions = { ...options, assets: options.assets ?? true, ...own, rule };
  const run = (urls: readonly Seed[], given: CrawlOptions, extension?: Extension): PromiseLike<Summary> =>
    crawl.run((place, consumer) => place.run(urls, given, consumer, extension));

  const summary = await (known.includes(true)
    ? run(seeds, { ...flags, retryFailed: true }, EVERYTHING)
    : run(seeds, flags));
  for (let { ending } = summary; mappings.length > 0 && ending === "complete"; ) {
    const more = await mappedAndUnknown((await crawl.place.stored())!.store, subject, isIgnored ?? (() => false));
    if (more.length === 0) break;
    ({ ending } = await run(more, { ...flags, seeds: undefined, retryFailed: undefined }));
  }
  return summary;
}
