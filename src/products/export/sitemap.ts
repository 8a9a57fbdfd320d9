import { basename, extname } from "node:path";
import { isWritten } from "../../content/documents/registry.js";
import { InputError } from "../../model/errors.js";
import { LIMITS } from "../../model/limits.js";
import { refuse } from "../../model/option-values.js";
import { formatCount } from "../../model/units.js";
import { originOf } from "../../url/key.js";
import { xmlText } from "./escaping.js";
import { DOCUMENT_OPTIONS, defineFormat } from "./format.js";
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
  const listed = parts.map(
    (part) => `<sitemap><loc>${xmlText(folder + encodeURIComponent(basename(part)))}</loc></sitemap>\n`,
  );
  await writeLines(out, parts.length > 0 ? xmlFile("sitemapindex", listed) : xmlFile("urlset", elements));
  return parts;
}

async function* entriesOf(job: ExportJob): AsyncIterable<SitemapEntry> {
  for await (const batch of job.pages()) {
    for (const { indexed } of batch) {
      const { url, type } = indexed.source;
      if (isWritten(type)) yield { url, modified: indexed.details().metadata.modified };
    }
  }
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
    purpose: DOCUMENT_OPTIONS.purpose,
    minRelevance: DOCUMENT_OPTIONS.minRelevance,
    /** For a `sitemap` of several files, the URL of the folder that they will be served from. */
    base: { parse: webUrl, takes: "url", help: "sitemap: where its parts will be served, if it needs several" },
  },
  fileName: () => "sitemap.xml",
  hasParts: true,
  reads: "index",
  async write(job, { base }) {
    const parts = await writeSitemap(job.counted(entriesOf(job)), job.out, base);
    return parts.length > 0 ? { parts } : {};
  },
});
