import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InputError } from "../../model/errors.js";
import type { Root } from "../../model/records.js";
import type { Store, StoreReader } from "../../model/store.js";
import { siteOf } from "../../url/domain.js";
import { hostOf, originOf, urlKey } from "../../url/key.js";
import type { Scope } from "../../url/scope.js";
import { mapUrl } from "../../url/url-map.js";
import { CrawlRun, type Launch } from "../crawl.js";
import type { CrawlOptions } from "../crawl-options.js";
import { FolderStorage } from "../folder-storage.js";
import type { Seed } from "../settings/plan.js";
import type { Extension, Storage } from "../storage.js";
import type { Summary } from "../summary.js";
import { folderCrawl, type Subject, scopeOf } from "./subject.js";

/** What a check needs of a `Site`. */
export interface CheckedCrawl {
  place: Storage;
  run(launch: Launch<Summary>): PromiseLike<Summary>;
}

/** Does some work with an empty crawl, and leaves nothing of it behind. */
export async function withTemporaryCrawl<Result>(work: (crawl: CheckedCrawl) => Promise<Result>): Promise<Result> {
  const path = mkdtempSync(join(tmpdir(), "dragline-"));
  const place = new FolderStorage(path);
  try {
    return await work({ place, run: (launch) => new CrawlRun(launch, async () => ({ place, release: () => {} })) });
  } finally {
    await place.close();
    rmSync(path, { recursive: true, force: true });
  }
}

/** A round that fetches everything again, the sites' robots.txt first. */
const EVERYTHING: Extension = {
  round: { all: true, asksAll: true, budget: Infinity, visitEachHost: false, ranks: async () => new Map() },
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
  { mappings }: Subject,
  scope: Scope,
  isIgnored: ((url: string) => boolean) | undefined,
): Promise<string[]> {
  const unknown = new Map<string, string>();
  for await (const pages of store.pages({})) {
    const mapped = pages
      .flatMap(({ record }) => [mapUrl(mappings, record.url)].filter((url) => url !== record.url))
      .filter((url) => scope.has(urlKey(url), originOf(url)) && !isIgnored?.(url));
    for (const url of mapped) unknown.set(urlKey(url), url);
    for (const { key } of await store.find(mapped.map(urlKey))) unknown.delete(key);
  }
  return [...unknown.values()];
}

/** Brings the crawl in line with the site as it is now. `named` are the seeds, if they are all known. */
export async function crawlForCheck(
  crawl: CheckedCrawl,
  subject: Subject,
  named: readonly string[] | undefined,
  options: CrawlOptions,
  isIgnored: ((url: string) => boolean) | undefined,
): Promise<Summary> {
  const { seeds, mappings, folder } = subject;
  if (options.detach) throw new InputError("A check waits for the end of its crawl. Leave --detach out.");
  const earlier = (await (await crawl.place.stored())?.store.roots()) ?? [];
  const sites = named && new Set(named.map((url) => siteOf(originOf(url))));
  const isOfSite = ({ url }: Root): boolean => !sites || sites.has(siteOf(originOf(url)));
  const other = earlier.find((root) => root.source !== "landing" && !isOfSite(root));
  if (other) {
    options.onWarning?.(
      `This crawl also holds ${other.url}, and a second check fetches all of it. Give each site a --dir of its own.`,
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

  const summary = await (earlier.some(isOfSite)
    ? run(seeds, { ...flags, retryFailed: true }, EVERYTHING)
    : run(seeds, flags));
  for (let { ending } = summary; mappings.length > 0 && ending === "complete"; ) {
    const { store } = (await crawl.place.stored())!;
    const more = await mappedAndUnknown(store, subject, await scopeOf(store, subject, named), isIgnored);
    if (more.length === 0) break;
    ({ ending } = await run(more, { ...flags, seeds: undefined, retryFailed: undefined }));
  }
  return summary;
}
