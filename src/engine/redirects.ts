import type { Entry } from "../frontier/entry.js";
import type { Ledger } from "../frontier/ledger.js";
import type { FetchResponse } from "../model/fetcher.js";
import { type Link, type StoredLink, Via } from "../model/links.js";
import { Lru } from "../model/lru.js";
import type { Discovery } from "./discovery.js";

/** What a redirect's target takes over from the URL that was asked for. */
export const INHERITED =
  Via.Link | Via.Embed | Via.Feed | Via.Sitemap | Via.Listed | Via.Seed | Via.Guess | Via.Example;
const DETOURS_REMEMBERED = 1000;

/** Follows redirects through the queue. Each hop is a URL of its own, but the seen set must not break a chain. */
export class Redirects {
  readonly #ledger: Ledger;
  readonly #discovery: Discovery;
  /** The keys of pages that were sent away for a time while they had no cookie, by where they were sent. */
  readonly #detours = new Lru<number, string[]>(DETOURS_REMEMBERED);

  constructor(ledger: Ledger, discovery: Discovery) {
    this.#ledger = ledger;
    this.#discovery = discovery;
  }

  /** `chain` ends with the entry that has answered. */
  async follow(entry: Entry, response: FetchResponse, link: Link, chain: number[]): Promise<StoredLink> {
    const isNew = !this.#ledger.get(link.key);
    const ways = Via.Redirect | (entry.ways & (INHERITED | Via.Script | Via.InCode));
    const target = this.#discovery.meet({ ...link, ways, hints: entry.hints }, entry.depth, entry, chain);
    if (target.state === "queued") target.evidence ??= entry.evidence?.slice();
    if (isNew) target.suspicion = entry.suspicion;
    else if (!entry.suspicion) this.#discovery.vouchFor(target);
    if (target !== entry) entry.ways &= ~Via.Example;
    if (/^set-cookie:/im.test(response.responseHead)) entry.ways |= Via.Gate;

    const isTemporary = response.status !== 301 && response.status !== 308;
    const lacksCookie =
      isTemporary && chain.length === 1 && target !== entry && !/^cookie:/im.test(response.requestHead);
    if (lacksCookie)
      this.#detours.set(target.fingerprint, [...(this.#detours.get(target.fingerprint) ?? []).slice(-255), entry.key]);
    // A chain may return to one of its own URLs with a new cookie, or need one that its target handed out before.
    if (
      target.state === "fetched" &&
      (chain.includes(target.fingerprint) || ways & Via.Example || (lacksCookie && target.ways & Via.Gate))
    ) {
      target.url = link.url;
      this.#discovery.followAgain(target, chain);
    }
    if (entry.ways & Via.Gate) await this.#endDetours(entry, chain);
    return { fingerprint: target.fingerprint, ways };
  }

  /** A gate leads back to one page only, but its cookie serves all that were sent to it. */
  async #endDetours(gate: Entry, chain: number[]): Promise<void> {
    const keys = this.#detours.get(gate.fingerprint) ?? [];
    this.#detours.delete(gate.fingerprint);
    await this.#ledger.load([keys.map((key) => ({ key }))]);
    for (const source of keys.map((key) => this.#ledger.get(key)!))
      if (!source.inQueue) this.#discovery.followAgain(source, chain);
  }
}
