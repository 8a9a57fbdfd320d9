import type { FetchResponse } from "../model/fetcher.js";
import { type Link, LinkFlag, type StoredLink } from "../model/links.js";
import { Lru } from "../model/lru.js";
import { isTemporaryRedirect } from "../url/redirects.js";
import type { RunContext } from "./context.js";
import type { CrawlUrl } from "./crawl-url.js";

/** What a redirect's target takes over from the URL that was asked for. */
export const INHERITED =
  LinkFlag.Link |
  LinkFlag.Embed |
  LinkFlag.Feed |
  LinkFlag.Sitemap |
  LinkFlag.Listed |
  LinkFlag.Entry |
  LinkFlag.Seed |
  LinkFlag.Guess |
  LinkFlag.Wanted |
  LinkFlag.Example;
const DETOURS_REMEMBERED = 1000;

/** Follows redirects through the queue. Each hop is a URL of its own, but the seen set must not break a chain. */
export class Redirects {
  readonly #run: RunContext;
  /** The keys of pages that were sent away for a time while they had no cookie, by where they were sent. */
  readonly #detours = new Lru<number, string[]>(DETOURS_REMEMBERED);

  constructor(run: RunContext) {
    this.#run = run;
  }

  /** `chain` ends with the entry that has answered. */
  async follow(entry: CrawlUrl, response: FetchResponse, link: Link, chain: number[]): Promise<StoredLink> {
    const { seen, discovery } = this.#run;
    const isNew = !seen.get(link.key);
    const flags = LinkFlag.Redirect | (entry.flags & (INHERITED | LinkFlag.Script | LinkFlag.InCode));
    const target = discovery.meet({ ...link, flags, hints: entry.hints }, entry.depth, entry, chain);
    if (target.state === "queued") target.evidence ??= entry.evidence?.slice();
    if (isNew) target.suspicion = entry.suspicion;
    else if (!entry.suspicion) discovery.vouchFor(target);
    if (target !== entry) entry.flags &= ~LinkFlag.Example;
    if (/^set-cookie:/im.test(response.responseHead)) entry.flags |= LinkFlag.CookieGate;

    const lacksCookie =
      isTemporaryRedirect(response.status) &&
      chain.length === 1 &&
      target !== entry &&
      !/^cookie:/im.test(response.requestHead);
    if (lacksCookie)
      this.#detours.set(target.fingerprint, [...(this.#detours.get(target.fingerprint) ?? []).slice(-255), entry.key]);
    // A chain may return to one of its own URLs with a new cookie, or need one that its target handed out before.
    if (
      target.state === "fetched" &&
      (chain.includes(target.fingerprint) ||
        flags & LinkFlag.Example ||
        (lacksCookie && target.flags & LinkFlag.CookieGate))
    ) {
      target.url = link.url;
      discovery.followAgain(target, chain);
    }
    if (entry.flags & LinkFlag.CookieGate) await this.#endDetours(entry, chain);
    return { fingerprint: target.fingerprint, flags };
  }

  /** A gate leads back to one page only, but its cookie serves all that were sent to it. */
  async #endDetours(gate: CrawlUrl, chain: number[]): Promise<void> {
    const { seen, discovery } = this.#run;
    const keys = this.#detours.get(gate.fingerprint) ?? [];
    this.#detours.delete(gate.fingerprint);
    await seen.load([keys.map((key) => ({ key }))]);
    for (const source of keys.map((key) => seen.get(key)!)) if (!source.inQueue) discovery.followAgain(source, chain);
  }
}
