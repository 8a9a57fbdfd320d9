import { type Host, type OriginQueue, Pool } from "../../core/frontier/host.js";
import type { Schedule } from "../../core/frontier/schedule.js";
import { AT_ONCE } from "../../core/order/orders.js";
import { type Link, LinkFlag } from "../../model/links.js";
import type { DomainRecord, UrlRecord } from "../../model/records.js";
import type { StoreReader } from "../../model/store.js";
import { domainOf } from "../../url/domain.js";
import { originOf } from "../../url/key.js";

/** A domain can pass on this share of its trust, so a ring of domains can at most double what flows into it. */
const PASSED_ON = 0.5;
/** Its n-th page with links to other domains gives away one part in n + this of what is left. */
const THRIFT = 10;
/** What a domain that nobody vouches for is reckoned with, so that its turn comes in the end. */
const LEAST_TRUST = 1e-6;

interface Domain extends DomainRecord {
  /** Its hosts wait here while it is over its share. */
  readonly pool: Pool;
}

/**
 * Shares a crawl of the open web among registered domains, against link spam (after IRLbot's budgets).
 *
 * Invariant: trust is never made, only passed on. Each seed's domain has 1, and a domain gives others at most half
 * of what it has, so links within a domain, subdomains and rings of domains add nothing to a farm's share.
 */
export class DomainBudgets {
  /** The sum over all domains, as of the last commit. */
  storedTrust: number;
  /** In a cluster: sends a gift to its domain's owner and returns true, if that is another worker. */
  forward: ((domain: string, trust: number) => boolean) | undefined;
  #gainedTrust = 0;
  readonly #store: StoreReader;
  readonly #schedule: Schedule;
  readonly #maxPages: number;
  readonly #domains = new Map<string, Domain>();
  readonly #ofHost = new WeakMap<Host, Domain>();
  readonly #dirty = new Set<Domain>();
  readonly #held = new Set<Domain>();
  /** Grows whenever only domains that are over their share have work. */
  #slack = 1;

  constructor(store: StoreReader, schedule: Schedule, maxPages: number, storedTrust: number) {
    this.#store = store;
    this.#schedule = schedule;
    this.#maxPages = maxPages;
    this.storedTrust = storedTrust;
  }

  get totalTrust(): number {
    return this.storedTrust + this.#gainedTrust;
  }

  load(origins: Iterable<string>): Promise<void> {
    return this.#load([...origins].map(domainOf));
  }

  async #load(wanted: readonly string[]): Promise<void> {
    const names = [...new Set(wanted)].filter((name) => !this.#domains.has(name));
    if (names.length === 0) return;
    const stored = new Map((await this.#store.domains(names)).map((record) => [record.name, record]));
    for (const name of names) {
      const record = stored.get(name) ?? { name, trust: 0, given: 0, givingPages: 0, pages: 0 };
      if (!this.#domains.has(name)) this.#domains.set(name, { ...record, pool: new Pool(0) });
    }
  }

  /** Passes trust along a page's links to other domains. */
  async endorse(origin: string, links: readonly Link[]): Promise<void> {
    const endorsed = links.filter(
      ({ url, flags }) => !(flags & (LinkFlag.Unendorsed | LinkFlag.Forbidden)) && !url.startsWith(`${origin}/`),
    );
    const own = domainOf(origin);
    const takers = new Set([...new Set(endorsed.map(({ url }) => originOf(url)))].map(domainOf));
    takers.delete(own);
    if (takers.size === 0) return;
    await this.#load([own]);
    const giver = this.#domains.get(own)!;
    const gift = (PASSED_ON * giver.trust - giver.given) / (++giver.givingPages + THRIFT);
    giver.given += gift;
    this.#dirty.add(giver);
    const gifts = [...takers].map((domain) => ({ domain, trust: gift / takers.size }));
    await this.receive(gifts.filter(({ domain, trust }) => !this.forward?.(domain, trust)));
  }

  async receive(gifts: readonly { domain: string; trust: number }[]): Promise<void> {
    await this.#load(gifts.map(({ domain }) => domain));
    for (const { domain, trust } of gifts) this.#give(this.#domains.get(domain)!, trust);
  }

  /** Notes that a queue's best URL is being fetched. */
  charge(queue: OriginQueue, flags: number): void {
    this.#count(this.#domainOf(queue), flags);
  }

  /** Takes in a page that was fetched while the crawl kept no shares. */
  async catchUp({ origin, flags }: UrlRecord, links: readonly Link[]): Promise<void> {
    await this.load([origin]);
    this.#count(this.#domains.get(domainOf(origin))!, flags);
    await this.endorse(origin, links);
  }

  /** The domain that has had least for its trust goes first. A URL's own score counts for less, as a site can inflate it. */
  rank(queue: OriginQueue, priority: number): number {
    if (priority >= AT_ONCE) return priority;
    const { trust, pages } = this.#domainOf(queue);
    return Math.log2((trust + LEAST_TRUST) / (pages + 1)) + Math.min(Math.max(priority, -16), 0) / 2;
  }

  /** In a crawl with a page limit, a slot is better left idle than given to a domain that is over its share. */
  hold(queue: OriginQueue): Pool | undefined {
    const domain = this.#domainOf(queue);
    const { flags, chain } = queue.urls.best!;
    if (flags & (LinkFlag.Seed | LinkFlag.Example) || chain || !this.#isOver(domain)) return undefined;
    domain.pool.limit = 0;
    this.#held.add(domain);
    return domain.pool;
  }

  /** For when nothing else is left to do: raises all shares until a domain can go on, if any is waiting. */
  relax(): void {
    const waiting = this.#held.size;
    do {
      this.#slack *= 1.5;
      for (const domain of this.#held) this.#releaseIfWithin(domain);
    } while (waiting > 0 && this.#held.size === waiting);
  }

  takeChanges(): { domains: DomainRecord[]; trust: number } {
    const changes = { domains: [...this.#dirty].map(({ pool: _, ...record }) => record), trust: this.#gainedTrust };
    this.#dirty.clear();
    [this.storedTrust, this.#gainedTrust] = [this.totalTrust, 0];
    return changes;
  }

  /** Forgets the domains that none of these queues belongs to, once there are many. The store must hold all changes. */
  trim(queues: Iterable<OriginQueue>, capacity: number): void {
    if (this.#domains.size <= 2 * capacity) return;
    const inUse = new Set([...queues].map((queue) => this.#domainOf(queue)));
    for (const domain of this.#domains.values()) {
      if (inUse.has(domain) || this.#dirty.has(domain)) continue;
      this.#domains.delete(domain.name);
      this.#held.delete(domain);
    }
  }

  #count(domain: Domain, flags: number): void {
    if (flags & LinkFlag.Seed && domain.trust < 1) this.#give(domain, 1 - domain.trust);
    domain.pages++;
    this.#dirty.add(domain);
  }

  #give(domain: Domain, trust: number): void {
    domain.trust += trust;
    this.#gainedTrust += trust;
    this.#dirty.add(domain);
    if (this.#held.has(domain)) this.#releaseIfWithin(domain);
  }

  #releaseIfWithin(domain: Domain): void {
    if (this.#isOver(domain)) return;
    this.#held.delete(domain);
    this.#schedule.open(domain.pool);
  }

  /** The seeds' own domains are never held back. */
  #isOver({ trust, pages }: Domain): boolean {
    return (
      trust < 1 && pages + 1 > (this.#slack * this.#maxPages * (trust + LEAST_TRUST)) / Math.max(1, this.totalTrust)
    );
  }

  #domainOf({ host, origin }: OriginQueue): Domain {
    const domain = this.#ofHost.get(host) ?? this.#domains.get(domainOf(origin))!;
    this.#ofHost.set(host, domain);
    return domain;
  }
}
