import { InputError } from "../../model/errors.js";
import type { Root } from "../../model/records.js";
import type { Store, StoreReader } from "../../model/store.js";
import { siteOf } from "../../url/domain.js";
import { hostOf, originOf, urlKey } from "../../url/key.js";
import type { Scope } from "../../url/scope.js";
import { mapUrl } from "../../url/url-map.js";
import type { Summary } from "../run/summary.js";
import type { CrawlOptions } from "../settings/crawl-options.js";
import type { RunHooks, Storage } from "../storage.js";
import { type CheckTarget, folderCrawl, scopeOf } from "./target.js";

/** A round that fetches everything again, the sites' robots.txt first. */
const EVERYTHING: RunHooks = {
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
  { mappings }: CheckTarget,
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
  storage: Storage,
  target: CheckTarget,
  named: readonly string[] | undefined,
  options: CrawlOptions,
  isIgnored: ((url: string) => boolean) | undefined,
): Promise<Summary> {
  const { seeds, mappings, folder } = target;
  if (options.detach) throw new InputError("A check waits for the end of its crawl. Leave --detach out.");
  const earlier = (await (await storage.stored())?.store.roots()) ?? [];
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

  const summary = await (earlier.some(isOfSite)
    ? storage.run(seeds, { ...flags, retryFailed: true }, EVERYTHING)
    : storage.run(seeds, flags));
  for (let { ending } = summary; mappings.length > 0 && ending === "complete"; ) {
    const { store } = (await storage.stored())!;
    const more = await mappedAndUnknown(store, target, await scopeOf(store, target, named), isIgnored);
    if (more.length === 0) break;
    ({ ending } = await storage.run(more, { ...flags, seeds: undefined, retryFailed: undefined }));
  }
  return summary;
}
