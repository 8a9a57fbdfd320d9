import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Fetched } from "../../core/outcome.js";
import type { Link } from "../../model/links.js";
import { Lru } from "../../model/lru.js";
import { documentOf } from "../../model/records.js";
import { routeAnchorOf } from "../../url/fragment.js";
import { urlKey } from "../../url/key.js";

const ROUTES_KEPT = 200;
const MAX_WAITING = 20_000;
/** A rendered document is written in this one way. */
const HEADING_ID = /<h[1-6](?: [^>]*)? id="([^"]*)"/g;

interface Waiting {
  link: Link;
  anchor: string;
  depth: number;
  source: Pick<CrawlUrl, "fingerprint" | "origin" | "flags">;
}

function headingsIn(html: Uint8Array): Set<string> {
  const text = Buffer.from(html.buffer, html.byteOffset, html.length).toString();
  // The copy lets go of the document's text.
  return new Set([...text.matchAll(HEADING_ID)].map(([, id]) => Buffer.from(id!).toString()));
}

/**
 * A hash route has no fragment left to name a heading with, so routers use its query: `#/guide?id=options`. Such a link
 * is one to the route itself, if that has a heading with this id. Any other query may select content, and is a page.
 */
export class RouteAnchors {
  readonly #run: RunContext;
  /** By key, the ids of the headings of the latest rendered pages. */
  readonly #headings = new Lru<string, Set<string>>(ROUTES_KEPT);
  /** By the key of a route that is about to be rendered, the links that may be to its headings, by their own keys. */
  readonly #waiting = new Map<string, Map<string, Waiting>>();
  #waitingCount = 0;

  constructor(run: RunContext) {
    this.#run = run;
  }

  /** The links of a rendered page, with each one to a heading as one to its route. */
  async withoutAnchors({ entry, rendition }: Fetched, links: readonly Link[]): Promise<readonly Link[]> {
    const { seen } = this.#run;
    const parts = links.map(({ url }) => routeAnchorOf(url));
    if (!this.#waiting.has(entry.key) && parts.every((part) => !part)) {
      this.#headings.delete(entry.key);
      return links;
    }
    const own = headingsIn(rendition!.html);
    const self = routeAnchorOf(entry.url);
    for (const key of [entry.key, ...(self && own.has(self.anchor) ? [urlKey(self.route)] : [])])
      this.#headings.set(key, own);
    await this.#release(entry.key, own);

    await seen.load([parts.flatMap((part) => (part ? { key: urlKey(part.route) } : []))]);
    const result = new Map(links.map((link) => [link.key, link]));
    for (const [at, link] of links.entries()) {
      const part = parts[at];
      if (!part) continue;
      const key = urlKey(part.route);
      if (!(await this.#isAnchor(key, result.has(key), entry, link, part.anchor))) continue;
      result.delete(link.key);
      if (!result.has(key)) result.set(key, { ...link, url: part.route, key });
    }
    return [...result.values()];
  }

  /** Takes the links that still wait for pages of their own, and says whether there were any. */
  async giveUp(): Promise<boolean> {
    const keys = [...this.#waiting.keys()];
    for (const key of keys) await this.#release(key, (await this.#storedHeadings(key)) ?? new Set());
    return keys.length > 0;
  }

  /** True also for a link that is kept until its route has been rendered. */
  async #isAnchor(key: string, isLinked: boolean, page: CrawlUrl, link: Link, anchor: string): Promise<boolean> {
    const route = this.#run.seen.get(key);
    const headings = this.#headings.get(key) ?? (route?.state === "fetched" && (await this.#storedHeadings(key)));
    if (headings) return headings.has(anchor);
    const isComing = route ? route.inQueue || route.dirty : isLinked;
    if (!isComing || this.#waitingCount >= MAX_WAITING) return false;
    const waiting = this.#waiting.get(key) ?? new Map<string, Waiting>();
    const { fingerprint, origin, flags, depth } = page;
    this.#waiting.set(key, waiting);
    if (!waiting.has(link.key)) {
      waiting.set(link.key, { link, anchor, depth: depth + 1, source: { fingerprint, origin, flags } });
      this.#waitingCount++;
    }
    return true;
  }

  async #storedHeadings(key: string): Promise<Set<string> | undefined> {
    const { store, plan } = this.#run;
    const { record, visit } = (await store.page(key)) ?? {};
    if (!record || !visit?.rendered || !visit.record) return undefined;
    const headings = headingsIn((await plan.reread(record.url, documentOf(visit))).body);
    this.#headings.set(key, headings);
    return headings;
  }

  /** Meets the links that have waited for a route, and name none of its headings. */
  async #release(key: string, headings: Set<string>): Promise<void> {
    const waiting = [...(this.#waiting.get(key)?.values() ?? [])];
    this.#waiting.delete(key);
    this.#waitingCount -= waiting.length;
    const pages = waiting.filter(({ anchor }) => !headings.has(anchor));
    await this.#run.seen.load([pages.map(({ link }) => link)]);
    for (const { link, depth, source } of pages) this.#run.discovery.meet(link, depth, source);
  }
}
