import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Discovery } from "../../core/discovery.js";
import type { Fetched } from "../../core/outcome.js";
import type { SeenSet } from "../../core/seen-set.js";
import { header } from "../../model/fetcher.js";
import { fingerprintOf } from "../../model/hash.js";
import { type Link, LinkFlag } from "../../model/links.js";
import type { Suspicion } from "../../model/records.js";
import { probeKey } from "../../url/key.js";
import { kindOf, patternOf, variantOf } from "../../url/patterns.js";
import { assetExtension } from "../../url/shapes.js";
import type { Examined } from "./examine.js";
import type { Learning } from "./learning.js";
import { isThin } from "./noise.js";
import { isViewOf } from "./traps.js";

const GENERATED = /^text\/|xml$|json$/;

/** A response whose marks as a copy or a soft 404 are decided. `page` is undefined unless it is a 200 with a body. */
export interface Judged {
  fetched: Fetched;
  page: Examined | undefined;
  links: readonly Link[];
  exempt: boolean;
  exactCopy: boolean;
  /** No export would miss it. */
  isUseless: boolean;
  /** The URL of a page of the same host that says much the same. */
  twin: string | undefined;
}

export function unknownAmong(links: readonly Link[], seen: SeenSet): Link[] {
  return links.filter(({ key, flags }) => flags & ~LinkFlag.Embed && !seen.get(key));
}

/** Works out what each page has brought, and settles that with its host's budgets. */
export class Yields {
  readonly #seen: SeenSet;
  readonly #discovery: Discovery;
  readonly #learning: Learning;

  constructor(seen: SeenSet, discovery: Discovery, learning: Learning) {
    this.#seen = seen;
    this.#discovery = discovery;
    this.#learning = learning;
  }

  /** Returns the suspicion of each link to an unknown URL, or undefined if the page vouches for its links. */
  settle({ fetched, page, links, exempt, exactCopy, isUseless, twin }: Judged): Map<Link, Suspicion> | undefined {
    const { entry, parsed } = fetched;
    const { traps } = this.#learning.of(entry);
    // A file that was not read is news if its bytes are. A feed or an export, which a calendar has for each day, is not.
    const isNewFile =
      entry.duplicateOf === undefined &&
      !page?.newFacts &&
      !(entry.suspicion && GENERATED.test(parsed.mediaType ?? ""));
    const productive = page !== undefined && !entry.soft404 && (page.news ? page.productive : isNewFile);
    if (productive || exempt || entry.flags & LinkFlag.Seed) {
      traps.settle(entry, {
        productive,
        hasFacts: false,
        usefulLinks: false,
        leadsOn: false,
        exactCopy,
        variant: undefined,
      });
      entry.suspicion = undefined;
      return undefined;
    }
    const suspects = unknownAmong(links, this.#seen);
    const leadsOn = suspects.some(
      ({ url }) => url.startsWith(`${entry.origin}/`) && !isViewOf(url, entry.url) && !assetExtension(url),
    );
    const variant = twin === undefined ? undefined : fingerprintOf(variantOf(entry.url, twin)) | 0;
    // A dead end that nobody suspects has no budget to earn.
    const usefulLinks = (leadsOn || entry.suspicion !== undefined) && this.#hasUsefulLinks(entry, links);
    const { own = 0, linked = 0 } = page?.newFacts ?? {};
    const listsOthers = (): boolean =>
      suspects.some(({ url }) => !url.startsWith(entry.origin) || kindOf(url) !== kindOf(entry.url));
    const hasFacts =
      !entry.soft404 && !isUseless && !entry.suspicion?.isFilter && (own > 0 || (linked > 0 && listsOthers()));
    traps.settle(entry, { productive, hasFacts, usefulLinks, leadsOn, exactCopy, variant });
    const urls = suspects.map(({ url }) => url);
    const suspicions = traps.suspicionsFrom(entry, urls, { variant, hasFacts });
    return new Map(suspects.map((link, index) => [link, suspicions[index]!]));
  }

  /** Whether a page is due to be asked for again, to see how much of its news is new at every request. */
  wantsSecondLook({ entry, response }: Fetched, { news, newFacts }: Examined, links: readonly Link[]): boolean {
    if (!news || !(news.productive || news.muted || (newFacts?.own ?? 0) > 0) || !isThin(news.unseen)) return false;
    // A page with both validators is a file, or cached like one.
    if (header(response, "etag") !== undefined && header(response, "last-modified") !== undefined) return false;
    const pattern = patternOf(entry.url);
    const leadsToItsLike = unknownAmong(links, this.#seen).some(
      ({ url }) => url.startsWith(`${entry.origin}/`) && patternOf(url) === pattern,
    );
    return leadsToItsLike && this.#learning.of(entry).noise.wantsLook(pattern, news.muted);
  }

  async lookAgain(entry: CrawlUrl): Promise<void> {
    const probe = { url: entry.url, key: probeKey(entry.url), flags: LinkFlag.Guess };
    await this.#seen.load([[probe]]);
    this.#discovery.meet(probe, 0, entry);
  }

  #hasUsefulLinks(page: CrawlUrl, links: readonly Link[]): boolean {
    const pattern = patternOf(page.url);
    const listing = fingerprintOf(page.origin + pattern) | 0;
    const { memory } = this.#learning.of(page);
    let useful = false;
    for (const { key, flags } of links) {
      const target = flags & (LinkFlag.Link | LinkFlag.Listed) ? this.#seen.get(key) : undefined;
      if (!target || target.suspicion || target.state === "skipped" || target.duplicateOf !== undefined) continue;
      if (memory.learn(listing, target.fingerprint | 0)) useful ||= patternOf(target.url) !== pattern;
    }
    return useful;
  }
}
