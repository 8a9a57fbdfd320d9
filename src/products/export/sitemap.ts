import { basename, extname } from "node:path";
import { isWritten } from "../../content/documents/registry.js";
import { InputError } from "../../model/errors.js";
import { LIMITS } from "../../model/limits.js";
import { hostName, listed, refuse } from "../../model/option-values.js";
import { formatCount, plural } from "../../model/units.js";
import { hostOf, originOf } from "../../url/key.js";
import { xmlText } from "./escaping.js";
import { DOCUMENT_OPTIONS, defineFormat, FILTER_OPTIONS } from "./format.js";
import type { ExportJob } from "./job.js";
import { type Destination, writeLines } from "./output.js";

interface SitemapEntry {
  url: string;
  /** ISO 8601. */
  modified?: string;
}

/** The protocol takes a time only with its zone. */
const W3C_DATE = /^\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d))?/;
const ROOM_FOR_ENDS = 1000;
const HOSTS_SHOWN = 5;

function xmlFile(root: string, elements: string[]): string[] {
  const start = `<?xml version="1.0" encoding="UTF-8"?>\n<${root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n`;
  return [start, ...elements, `</${root}>\n`];
}

function elementOf({ url, modified }: SitemapEntry): string {
  const date = W3C_DATE.exec(modified ?? "")?.[0];
  return `<url><loc>${xmlText(url)}</loc>${date ? `<lastmod>${date}</lastmod>` : ""}</url>\n`;
}

/**
 * Writes one sitemap or, past the protocol's limits, an index with numbered parts beside it. The index says that
 * they are served from `base`, by default the root of the first URL's site. Returns the paths of the parts.
 */
export async function writeSitemap(
  entries: AsyncIterable<SitemapEntry> | Iterable<SitemapEntry>,
  out: Destination,
  base?: string,
): Promise<string[]> {
  const parts: string[] = [];
  let elements: string[] = [];
  let bytes = 0;
  let folder = base?.replace(/\/?$/, "/");
  const writePart = async (): Promise<void> => {
    if (typeof out !== "string") {
      const most = formatCount(LIMITS.sitemapUrls);
      throw new InputError(
        `A sitemap holds ${most} URLs or 50 MB, so this needs several files. Add --out sitemap.xml.`,
      );
    }
    parts.push(`${out.slice(0, out.length - extname(out).length)}-${parts.length + 1}${extname(out)}`);
    await writeLines(parts.at(-1)!, xmlFile("urlset", elements));
    [elements, bytes] = [[], 0];
  };
  for await (const entry of entries) {
    folder ??= `${originOf(entry.url)}/`;
    const element = elementOf(entry);
    const isFull = elements.length === LIMITS.sitemapUrls;
    if (isFull || bytes + element.length > LIMITS.sitemapBytes - ROOM_FOR_ENDS) await writePart();
    elements.push(element);
    bytes += element.length;
  }
  if (parts.length > 0) await writePart();
  const named = parts.map(
    (part) => `<sitemap><loc>${xmlText(folder + encodeURIComponent(basename(part)))}</loc></sitemap>\n`,
  );
  await writeLines(out, parts.length > 0 ? xmlFile("sitemapindex", named) : xmlFile("urlset", elements));
  return parts;
}

async function* entriesOf(job: ExportJob, host: string | undefined): AsyncIterable<SitemapEntry> {
  for await (const batch of job.pages(({ url, type }) => isWritten(type) && hostOf(originOf(url)) === host))
    for (const { indexed } of batch) yield { url: indexed.source.url, modified: indexed.details().metadata.modified };
}

/** The hosts that have pages or documents, largest first. One whose pages are all left out as noindex has 0. */
async function hostsOf({ store, includeNoindex }: ExportJob): Promise<{ host: string; pages: number }[]> {
  const { standingOf } = await import("../search/standing.js");
  const counts = new Map<string, number>();
  for await (const batch of store.pages({ state: "fetched" })) {
    for (const page of batch) {
      const [{ source }, host] = [standingOf(page), hostOf(page.record.origin)];
      if (!source || page.record.auxiliary || !isWritten(source.type)) continue;
      counts.set(host, (counts.get(host) ?? 0) + (source.noindex && !includeNoindex ? 0 : 1));
    }
  }
  return [...counts].map(([host, pages]) => ({ host, pages })).sort((a, b) => b.pages - a.pages);
}

/** The protocol lets a sitemap list one host. Unless one is `named`, that is where the first seed has led. */
async function chooseHost(job: ExportJob, hosts: string[], named: string | undefined): Promise<string | undefined> {
  if (named && hosts.includes(named)) return named;
  if (named) {
    const known = hosts.length > 0 ? `Name one such as ${listed(hosts.slice(0, 3), "or")}.` : "Leave --host out.";
    throw new InputError(`This crawl has no page at the host ${named}. ${known}`);
  }
  const { redirectChain } = await import("../../url/redirects.js");
  const [seed] = await job.store.roots();
  const landing = seed && (await redirectChain(job.store, seed.url)).at(-1);
  return hosts.find((host) => landing && host === hostOf(landing.record.origin)) ?? hosts[0];
}

function describeOthers(host: string, others: { host: string; pages: number }[]): string {
  const shown = others.slice(0, HOSTS_SHOWN).map((each) => `${each.host} (${formatCount(each.pages)})`);
  if (others.length > HOSTS_SHOWN) shown.push(plural(others.length - HOSTS_SHOWN, "more host"));
  const pages = others.reduce((sum, each) => sum + each.pages, 0);
  return (
    `A sitemap holds one host, so this one lists ${host} and leaves out ${plural(pages, "page")} of ` +
    `${listed(shown, "and")}. For each of them, export another with --host.`
  );
}

function webUrl(value: unknown): string {
  const url = URL.parse(String(value));
  return url && /^https?:$/.test(url.protocol) ? url.href : refuse("a URL such as https://example.com/", value);
}

export const sitemap = defineFormat({
  name: "sitemap",
  title: "a sitemap",
  help: "the pages as sitemap XML",
  options: {
    ...FILTER_OPTIONS,
    purpose: DOCUMENT_OPTIONS.purpose,
    includeNoindex: DOCUMENT_OPTIONS.includeNoindex,
    minRelevance: DOCUMENT_OPTIONS.minRelevance,
    /** For a `sitemap`, with any explicit port. */
    host: {
      parse: hostName,
      takes: "host",
      help: "sitemap: the host whose pages it lists (default: the first seed's)",
    },
    /** For a `sitemap` of several files, the URL of the folder that they will be served from. */
    base: { parse: webUrl, takes: "url", help: "sitemap: where its parts will be served, if it needs several" },
  },
  // A sitemap asks search engines to list a page, so `ignoreRobots` alone puts no noindex page in it.
  defaults: { includeNoindex: false },
  fileName: () => "sitemap.xml",
  hasParts: true,
  reads: "index",
  async write(job, { base, host: named }) {
    const hosts = await hostsOf(job);
    const host = await chooseHost(
      job,
      hosts.map((each) => each.host),
      named,
    );
    const parts = await writeSitemap(job.counted(entriesOf(job, host)), job.out, base);
    const otherHosts = hosts.filter((each) => each.host !== host && each.pages > 0);
    if (otherHosts.length > 0) job.onWarning?.(describeOthers(host!, otherHosts));
    return { host, otherHosts, ...(parts.length > 0 && { parts }) };
  },
});
