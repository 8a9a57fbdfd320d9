import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Changes, Feature, RecordResult } from "../../core/feature.js";
import { type Host, type OriginQueue, Pool } from "../../core/frontier/host.js";
import { eachStoredPage } from "../../core/order/reorder.js";
import type { Fetched, UrlOutcome } from "../../core/outcome.js";
import { type Link, LinkFlag } from "../../model/links.js";
import type { Message } from "../../model/messages.js";
import type { DomainRecord } from "../../model/records.js";
import { domainOf } from "../../url/domain.js";
import { originOf } from "../../url/key.js";
import { shardOfDomain } from "../../url/shard.js";

/** A domain can pass on this share of its trust, so a ring of domains can at most double what flows into it. */
const PASSED_ON = 0.5;
/** Its n-th page with links to other domains gives away one part in n + this of what is left. */
const THRIFT = 10;
/** What a domain that nobody vouches for is reckoned with, so that its turn comes in the end. */
const MIN_TRUST = 1e-6;

type Gift = Extract<Message, { kind: "trust" }>;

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
export class DomainBudgets implements Feature {
  readonly #run: RunContext;
  /** Since the last commit. */
  #gainedTrust = 0;
  /** The URLs under way that have not been fetched before. Only they pass trust on. */
  readonly #new = new WeakSet<CrawlUrl>();
  readonly #domains = new Map<string, Domain>();
  readonly #ofHost = new WeakMap<Host, Domain>();
  readonly #dirty = new Set<Domain>();
  readonly #held = new Set<Domain>();
  /** Grows whenever only domains that are over their share have work. */
  #slack = 1;

  constructor(run: RunContext) {
    this.#run = run;
  }

  /** A crawl that began under another order has passed on no trust yet. */
  async start(): Promise<void> {
    const { tally, discovery } = this.#run;
    await this.#run.makePasses("trusting", tally.trust === 0, () =>
      eachStoredPage(this.#run, async ({ record: { origin, flags }, visit }) => {
        await this.load([origin]);
        this.#count(this.#domains.get(domainOf(origin))!, flags);
        await this.#endorse(origin, await discovery.storedLinks(visit!.links));
      }),
    );
  }

  load(origins: readonly string[]): Promise<void> {
    return this.#load(origins.map(domainOf));
  }

  /** The domain that has had least for its trust goes first. A URL's own score counts for less, as a site can inflate it. */
  rank(queue: OriginQueue, score: number): number {
    const { trust, pages } = this.#domainOf(queue);
    return Math.log2((trust + MIN_TRUST) / (pages + 1)) + Math.min(Math.max(score, -16), 0) / 2;
  }

  /** In a crawl with a page limit, a slot is better left idle than given to a domain that is over its share. */
  hold(queue: OriginQueue): Pool | undefined {
    const domain = this.#domainOf(queue);
    const { flags, chain } = queue.urls.best!;
    if (
      flags & (LinkFlag.Seed | LinkFlag.Example | LinkFlag.Wanted) ||
      chain ||
      this.#run.plan.round ||
      !this.#isOver(domain)
    )
      return undefined;
    domain.pool.limit = 0;
    this.#held.add(domain);
    return domain.pool;
  }

  beforeFetch(url: CrawlUrl): void {
    if (url.counts) this.#charge(url);
  }

  onRecord({ entry }: Fetched): void {
    if (entry.counts) this.#new.add(entry);
  }

  async onLinks({ entry }: Fetched, links: readonly Link[]): Promise<readonly Link[]> {
    if (this.#new.delete(entry)) await this.#endorse(entry.origin, links);
    return links;
  }

  /** A URL that fails without a request, as at a name that does not exist, uses up a page of the crawl too. */
  afterRecord({ kind, entry }: UrlOutcome, { wasQueued, verdict }: RecordResult): void {
    if (kind === "refused" && verdict?.state === "failed" && wasQueued && !entry.auxiliary) this.#charge(entry);
  }

  onMessages(messages: readonly Message[]): Promise<void> {
    return this.#receive(messages.filter((message) => message.kind === "trust"));
  }

  /** Raises all shares until a domain can go on, if any is waiting. */
  onIdle(): boolean {
    if (this.#run.limit) return false;
    const waiting = this.#held.size;
    do {
      this.#slack *= 1.5;
      for (const domain of this.#held) this.#releaseIfWithin(domain);
    } while (waiting > 0 && this.#held.size === waiting);
    this.#run.frontier.recallHeld();
    return false;
  }

  flush(): Changes {
    const changes = { domains: [...this.#dirty].map(({ pool: _, ...record }) => record), trust: this.#gainedTrust };
    this.#dirty.clear();
    this.#run.tally.trust += this.#gainedTrust;
    this.#gainedTrust = 0;
    return changes;
  }

  /** Forgets the domains that no queue in memory belongs to, once there are many. */
  async afterCommit(): Promise<void> {
    const { frontier, settings } = this.#run;
    if (this.#domains.size <= 2 * settings.cacheHosts) return;
    const inUse = new Set([...frontier.hosts.queues].map((queue) => this.#domainOf(queue)));
    for (const domain of this.#domains.values()) {
      if (inUse.has(domain) || this.#dirty.has(domain)) continue;
      this.#domains.delete(domain.name);
      this.#held.delete(domain);
    }
  }

  async #load(wanted: readonly string[]): Promise<void> {
    const names = [...new Set(wanted)].filter((name) => !this.#domains.has(name));
    if (names.length === 0) return;
    const stored = new Map((await this.#run.store.domains(names)).map((record) => [record.name, record]));
    for (const name of names) {
      const record = stored.get(name) ?? { name, trust: 0, given: 0, givingPages: 0, pages: 0 };
      if (!this.#domains.has(name)) this.#domains.set(name, { ...record, pool: new Pool(0) });
    }
  }

  /** Passes trust along a page's links to other domains. */
  async #endorse(origin: string, links: readonly Link[]): Promise<void> {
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
    const { outbox, plan } = this.#run;
    const local: Gift[] = [];
    for (const domain of takers) {
      const part: Gift = { kind: "trust", domain, trust: gift / takers.size };
      if (outbox && !plan.peers!.owns(shardOfDomain(domain))) outbox.post(shardOfDomain(domain), part);
      else local.push(part);
    }
    await this.#receive(local);
  }

  async #receive(gifts: readonly Gift[]): Promise<void> {
    await this.#load(gifts.map(({ domain }) => domain));
    for (const { domain, trust } of gifts) this.#give(this.#domains.get(domain)!, trust);
  }

  #charge({ origin, flags }: CrawlUrl): void {
    const queue = this.#run.frontier.hosts.queueOf(origin)!;
    this.#count(this.#domainOf(queue), flags);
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
    this.#run.frontier.schedule.open(domain.pool);
  }

  /** The seeds' own domains are never held back. */
  #isOver({ trust, pages }: Domain): boolean {
    const { settings, tally } = this.#run;
    const share = (trust + MIN_TRUST) / Math.max(1, tally.trust + this.#gainedTrust);
    return trust < 1 && pages + 1 > this.#slack * settings.maxPages * share;
  }

  #domainOf({ host, origin }: OriginQueue): Domain {
    const domain = this.#ofHost.get(host) ?? this.#domains.get(domainOf(origin))!;
    this.#ofHost.set(host, domain);
    return domain;
  }
}
