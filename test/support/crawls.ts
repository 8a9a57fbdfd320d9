import type { CrawlOptions, Page, Seeds, Site, Summary } from "../../src/index.js";
import type { Answer, Web } from "./web.js";
import { collect, tempSite } from "./workspace.js";

/** Runs a new crawl to its end. */
export async function crawled(seeds: Seeds, options?: CrawlOptions): Promise<{ site: Site; summary: Summary }> {
  const site = await tempSite();
  return { site, summary: await site.crawl(seeds, options) };
}

/** Each known URL's reason, or its state if it has none. The URLs of `web` are given by their paths. */
export async function fatesOf(site: Site, web?: Web): Promise<Record<string, string>> {
  const nameOf = ({ url }: Page): string => (web && url.startsWith(web.url()) ? url.slice(web.origin.length) : url);
  return Object.fromEntries((await collect(site.pages())).map((page) => [nameOf(page), page.reason ?? page.state]));
}

/** Options that response for any number of made-up hosts without a socket, and the URLs that were asked for. */
export function madeUpWeb(routes: (url: URL) => string | Answer | undefined): {
  options: CrawlOptions;
  asked: string[];
} {
  const asked: string[] = [];
  const fetcher = ({ url }: Request): Response => {
    asked.push(url);
    const reply = routes(new URL(url)) ?? { status: 404 };
    const { status, headers, body }: Answer = typeof reply === "string" ? { body: reply } : reply;
    const fields = Object.entries({ "content-type": "text/html", ...headers }).map(([name, value]) => [
      name,
      `${value}`,
    ]);
    return new Response(body, { status, headers: fields });
  };
  return { options: { fetcher, delay: 0 }, asked };
}

/** The times between requests, as the servers saw them. */
export function gapsOf(requests: Web["requests"]): number[] {
  return requests.slice(1).map(({ at }, index) => at - requests[index]!.at);
}
