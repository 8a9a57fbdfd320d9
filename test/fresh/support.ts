import { createReadStream, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { WARCParser } from "warcio";
import type { ChangesOptions, CrawlOptions, RecrawlOptions, Site } from "../../src/index.js";
import { CrawlFolder } from "../../src/store/folder.js";
import { SqliteReader } from "../../src/store/sqlite/reader.js";
import { crawled } from "../support/crawls.js";
import { html, story, words } from "../support/pages.js";
import { type Reply, serve } from "../support/web.js";
import { collect } from "../support/workspace.js";

export function priced(price: number | string, key = "prices"): string {
  return html("Prices", `<main><p>${words(key)}.</p><p>The kettle costs ${price} euros.</p></main>`);
}

/** Each change as `/path kind`, sorted. */
export async function changesOf(site: Site, options?: ChangesOptions): Promise<string[]> {
  return (await collect(site.changes(options))).map(({ url, kind }) => `${new URL(url).pathname} ${kind}`).sort();
}

/** Crawls a home page that links to each of `pages`. The test edits `routes`, and `again` says what a recrawl found. */
export async function watched(pages: Record<string, Reply>, options?: CrawlOptions) {
  const routes: Record<string, Reply> = { "/": story("home", Object.keys(pages)), ...pages };
  const web = await serve(routes);
  const { site } = await crawled(web.url(), { retries: 0, ...options });
  const again = async (edits: Record<string, Reply> = {}, plan: RecrawlOptions = { all: true }): Promise<string[]> => {
    Object.assign(routes, edits);
    web.requests.length = 0;
    await site.recrawl(plan);
    return changesOf(site);
  };
  const find = async (query: string): Promise<string[]> =>
    (await site.search(query)).map(({ url }) => new URL(url).pathname).sort();
  return { routes, web, site, again, find };
}

function warcsIn(dir: string): string[] {
  const names = readdirSync(join(dir, "warc")).filter((name) => name.endsWith(".warc.gz"));
  return names.map((name) => join(dir, "warc", name));
}

export function archiveSize(dir: string): number {
  return warcsIn(dir).reduce((sum, path) => sum + statSync(path).size, 0);
}

/** The archive as an independent reader sees it: the paths of its responses, and the revisit records that lack theirs. */
export async function readArchive(dir: string): Promise<{ responses: string[]; orphans: string[] }> {
  const [responses, revisits]: [string[], string[]] = [[], []];
  for (const path of warcsIn(dir)) {
    for await (const record of new WARCParser(createReadStream(path))) {
      await record.readFully(false);
      if (record.warcType === "response") responses.push(`${record.warcTargetURI} ${record.warcDate}`);
      if (record.warcType === "revisit") revisits.push(`${record.warcRefersToTargetURI} ${record.warcRefersToDate}`);
    }
  }
  return {
    responses: responses.map((name) => new URL(name.split(" ")[0]!).pathname),
    orphans: revisits.filter((name) => !responses.includes(name)),
  };
}

export async function postNotices(site: Site, urls: string[]): Promise<void> {
  const store = new SqliteReader(new CrawlFolder(site.name).database);
  await store.post(urls.map((url) => ({ kind: "notice", url, key: url })));
  await store.close();
}
