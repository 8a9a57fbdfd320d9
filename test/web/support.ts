import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { CrawlOptions, Page, Seeds, Site, Summary } from "../../src/index.js";
import { type Routes, serve, type Web } from "../support/web.js";
import { pagesOf, tempSite } from "../support/workspace.js";

// A host in these tests is a loopback address or a name under .invalid, about which no resolver is ever asked.

export interface Crawled {
  site: Site;
  summary: Summary;
  pages: Map<string, Page>;
}

/** The guards are off, so that a server sees no probes beside the requests under test. */
export async function crawlFrom(seeds: Seeds, options: CrawlOptions = {}): Promise<Crawled> {
  const site = await tempSite();
  const summary = await site.crawl(seeds, { retries: 0, threads: 1, guards: false, ...options });
  return { site, summary, pages: await pagesOf(site) };
}

/** Serves the routes and crawls them from the root. */
export async function crawlRoutes(
  routes: Routes,
  options: CrawlOptions = {},
): Promise<Crawled & { web: Web; page(path: string): Page | undefined }> {
  const web = await serve(routes);
  const crawled = await crawlFrom(web.url(), options);
  return { ...crawled, web, page: (path) => crawled.pages.get(web.url(path)) };
}

/** Every byte under a folder, with archives unpacked. */
export function everythingIn(dir: string): string {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files
    .map(({ parentPath, name }) => {
      const bytes = readFileSync(join(parentPath, name));
      return (name.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString("latin1");
    })
    .join("\n");
}
