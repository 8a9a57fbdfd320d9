import { join } from "node:path";
import { onTestFinished } from "vitest";
import { StoredCrawl } from "../../src/api/stored-crawl.js";
import type { CrawlOptions, SearchOptions, Site } from "../../src/index.js";
import type { UrlRecord } from "../../src/model/records.js";
import type { IndexHome } from "../../src/products/search/search-index.js";
import { SqliteStore } from "../../src/store/sqlite/store.js";
import { type Reply, serve, type Web } from "../support/web.js";
import { tempSite } from "../support/workspace.js";

export interface Crawled {
  site: Site;
  web: Web;
  /** The paths of a query's hits, best first. */
  find(query: string, options?: SearchOptions): Promise<string[]>;
  /** Changes a URL's record as a later run would. With `bodyOf` it also gets a visit with that path's answer. */
  revise(path: string, change: Partial<UrlRecord>, bodyOf?: string): Promise<void>;
}

/** A crawl with every route as a seed, so that the links among them are only those that the test writes. */
export async function crawled(routes: Record<string, Reply>, options: CrawlOptions = {}): Promise<Crawled> {
  const [web, site] = [await serve(routes), await tempSite()];
  const seeds = Object.keys(routes).filter((path) => path !== "/robots.txt");
  await site.crawl(seeds.map(web.url), { external: false, ...options });
  return {
    site,
    web,
    find: async (query, given) => (await site.search(query, given)).map(({ url }) => url.slice(web.origin.length)),
    async revise(path, change, bodyOf) {
      const store = new SqliteStore(join(site.dir, "crawl.db"));
      const { record } = (await store.page(web.url(path)))!;
      const other = bodyOf && (await store.page(web.url(bodyOf)))!.visit!;
      const visits = other ? [{ ...other, key: record.key, fingerprint: record.fingerprint }] : [];
      await store.commit({ run: 1, changed: [{ ...record, ...change }], visits });
      await store.close();
    },
  };
}

/** A crawl's searches, with its index in any home. */
export function indexedIn(home: IndexHome, { site, web }: Pick<Crawled, "site" | "web">) {
  const store = new SqliteStore(join(site.dir, "crawl.db"));
  const indexing = new StoredCrawl({ name: site.dir, store, archive: join(site.dir, "warc"), home });
  onTestFinished(() => indexing.closeIndex().then(() => store.close()));
  const hits = (query: string, options: SearchOptions = {}) => indexing.search(query, options);
  const find: Crawled["find"] = async (query, options) =>
    (await hits(query, options)).map(({ url }) => url.slice(web.origin.length));
  return { indexing, search: hits, find };
}
