import { fileURLToPath } from "node:url";
import type { CrawlOptions, Site } from "../../src/index.js";
import { story } from "../support/pages.js";

export const SITE = "http://site.example";
/** What stands in a stored dump for the servers of the crawl. */
export const PLACEHOLDERS = { archive: "/the/archive", queue: "redis://the.queue" };

export function folderOf(format: number): string {
  return fileURLToPath(new URL(`format-${format}`, import.meta.url));
}

/** A site with one of each thing that a crawl stores. Its second edition changes one page and drops another. */
export function sampleWeb(edition: 1 | 2): { options: CrawlOptions; asked: string[] } {
  const links = [
    "/news",
    "/copy",
    "/same",
    "/moved",
    "/missing",
    "/down",
    "/private",
    "/old",
    "/near",
    "http://else.example/",
  ];
  const answers: Record<string, [body: string | null, status?: number, headers?: object]> = {
    "/robots.txt": ["User-agent: *\nDisallow: /private", 200, { "content-type": "text/plain" }],
    "/sitemap.xml": [`${SITE}/listed`, 200, { "content-type": "text/plain" }],
    "/": [story("home", links), 200, { etag: '"1"' }],
    "/news": [story("news").replace("</p>", edition === 1 ? "</p>" : " narwhal</p>")],
    "/copy": [story("twice")],
    "/same": [story("twice")],
    "/moved": [null, 301, { location: "/news" }],
    "/down": ["", 500],
    "/old": edition === 1 ? [story("old")] : ["", 410],
    "/listed": [story("listed café")],
    "/near": [story("near", "/far")],
    "/far": [story("far", "/further")],
    "/further": [story("further")],
  };
  const asked: string[] = [];
  const fetcher = ({ url }: Request): Response => {
    asked.push(url);
    const [body, status = 200, headers] = answers[new URL(url).pathname] ?? ["", 404];
    return new Response(body, { status, headers: { "content-type": "text/html; charset=utf-8", ...headers } });
  };
  return { options: { fetcher, delay: 0, retries: 0, order: "bfs", concurrency: 1 }, asked };
}

/** All that a reader can learn of a crawl, as plain JSON. */
export async function contentsOf(site: Site): Promise<unknown> {
  const [pages, changes] = [[] as unknown[], [] as unknown[]];
  for await (const { url, state, bytes } of site.pages()) {
    const body = state === "fetched" && bytes ? String(await site.show(url)) : undefined;
    pages.push({ ...(await site.why(url)), history: await site.history(url), body });
  }
  for await (const change of site.changes()) changes.push(change);
  return JSON.parse(JSON.stringify({ status: await site.status(), pages, changes }));
}
