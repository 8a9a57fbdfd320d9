import { type Hints, type Link, LinkFlag, type StoredLink, unpackLinks } from "../model/links.js";
import type { LinkMessage } from "../model/messages.js";
import type { Priority } from "../model/order.js";
import { greaterOfEach, outranks, PriorityClass, priorityOf } from "../model/order.js";
import type { Suspicion, UrlRecord } from "../model/records.js";
import type { UrlFilter } from "../model/store.js";
import { literalClass } from "../url/address.js";
import { hostnameOf, originOf, parentsOf, urlKey } from "../url/key.js";
import { judge } from "../url/rules.js";
import type { RunContext } from "./context.js";
import type { CrawlUrl } from "./crawl-url.js";

export const NOTIFIED: Priority = { priorityClass: PriorityClass.Notified, score: 0 };

/** The bits that describe a link and not its target, which the target does not gather. */
const OF_THE_LINK = LinkFlag.Unendorsed | LinkFlag.Canonical | LinkFlag.Outside;

/** The page that holds a link. Of another process's page only the fingerprint is known. */
type Source = Pick<CrawlUrl, "fingerprint" | "origin" | "flags"> | Pick<CrawlUrl, "fingerprint">;

/** A redirect is no step. A sitemap is one from the seed, and its entries are no further. */
function depthOf(link: Link, page: CrawlUrl): number {
  return page.auxiliary || link.flags & LinkFlag.Redirect ? page.depth : page.depth + 1;
}

/** A date only moves forward, since a sitemap and a feed may give different ones. */
function withHints(old: Hints | undefined, fresh: Hints): Hints {
  if (old?.lastModified === undefined) return { ...old, ...fresh };
  const isLater = (fresh.lastModified ?? 0) > old.lastModified;
  return {
    ...old,
    ...fresh,
    lastModified: isLater ? fresh.lastModified : old.lastModified,
    announced: isLater || old.announced,
  };
}

/** Decides what becomes of each URL that is come upon: it is known, or it is skipped by a rule, or it is queued. */
export class Discovery {
  readonly #run: RunContext;
  /** Fetched pages that turned out to be nearer to a seed, whose links may now be within `--depth`. */
  readonly #nearer = new Set<string>();

  constructor(run: RunContext) {
    this.#run = run;
  }

  /**
   * Meets each link of a page. Their keys must have been loaded into the seen set. `suspects` is given for a page
   * that does not vouch for its links, and holds those to unknown URLs.
   */
  follow(page: CrawlUrl, links: readonly Link[], suspects: ReadonlyMap<Link, Suspicion> | undefined): StoredLink[] {
    const { plan, outbox, isForeign } = this.#run;
    const weigh = plan.order.spread?.(page, links);
    return links.map((link, index) => {
      if (link.flags & LinkFlag.Sitemap && page.auxiliary)
        link.hints = { ...link.hints, nesting: (page.hints?.nesting ?? 0) + 1 };
      const target = this.meet(link, depthOf(link, page), page);
      if (suspects) target.suspicion ??= suspects.get(link);
      else if (outbox || target.suspicion) this.vouchFor(target);
      if (target.state === "queued" || target.state === "skipped") {
        weigh?.(target, link, index, outbox && isForeign(target.origin));
        if (weigh || suspects) this.#reprioritise(target);
      }
      return { fingerprint: target.fingerprint, flags: link.flags };
    });
  }

  /** Meets the folders above some pages, for `--ascend`. They are guesses, and no further from a seed than the page. */
  async ascend(fetched: readonly CrawlUrl[]): Promise<void> {
    const pages = fetched.filter(({ auxiliary }) => !auxiliary);
    const guesses = pages.map(({ url }) =>
      parentsOf(url).map((parent) => ({ url: parent, key: urlKey(parent), flags: LinkFlag.Guess })),
    );
    await this.#run.seen.load(guesses);
    for (const [index, page] of pages.entries()) {
      for (const guess of guesses[index]!) {
        // What a link or a redirect has led to is no guess.
        if (!this.#run.seen.get(guess.key)) this.meet(guess, page.depth, page).suspicion = page.suspicion;
      }
    }
  }

  /** Meets a link that another process has come upon. Its key must have been loaded into the seen set. */
  receive(message: LinkMessage): void {
    const { seen, plan } = this.#run;
    const { depth, via, chain, evidence } = message;
    const isNew = !seen.get(message.key);
    const target = this.meet(message, depth, { fingerprint: via! }, chain);
    if (message.vouched) this.vouchFor(target);
    else if (isNew) target.suspicion = message.suspicion;
    if (evidence && (target.state === "queued" || target.state === "skipped")) {
      target.evidence = target.evidence ? (plan.order.merge ?? greaterOfEach)(target.evidence, evidence) : evidence;
      this.#reprioritise(target);
    }
    if (target.state === "fetched" && chain?.includes(target.fingerprint)) this.followAgain(target, chain);
  }

  /** For a redirect that leads to a page which has been fetched, but may answer differently now. */
  followAgain(entry: CrawlUrl, chain: number[]): void {
    entry.chain = chain;
    this.enqueue(entry);
  }

  vouchFor(entry: CrawlUrl): void {
    this.#run.outbox?.vouchFor(entry.key);
    if (!entry.suspicion) return;
    entry.suspicion = undefined;
    this.#run.seen.touch(entry);
    if (entry.reason === "trap") this.decide(entry);
    else if (entry.state === "queued") this.#reprioritise(entry);
  }

  /** Notes one way to a URL. `chain` is given when that way is a redirect which is being followed. */
  meet(link: Link, depth: number, source: Source | undefined, chain?: number[]): CrawlUrl {
    const { seen, settings, outbox, isForeign } = this.#run;
    const flags = link.flags & ~OF_THE_LINK;
    const known = seen.get(link.key);
    if (outbox && isForeign(known?.origin ?? originOf(link.key))) {
      const all = flags | this.#sideOf(link, source, originOf(link.key));
      return outbox.meet({ ...link, flags: all }, depth, source?.fingerprint, chain, known);
    }
    const isVouchedFor = known && known.flags & LinkFlag.Outside && !this.#sideOf(link, source, known.origin);
    if (known && !isVouchedFor && !(flags & ~known.flags) && depth >= known.depth && !link.hints && !chain)
      return known;

    const entry = known ?? seen.create(link.key, link.url);
    if (!known) entry.flags = this.#sideOf(link, source, entry.origin);
    else if (isVouchedFor) entry.flags &= ~LinkFlag.Outside;
    const isOpen = entry.state === "skipped" || entry.state === "queued";
    if (!known || depth < entry.depth) {
      entry.depth = depth;
      entry.via = source?.fingerprint;
      if (entry.state === "fetched" && settings.depth < Infinity) this.#nearer.add(entry.key);
    }
    entry.flags |= flags;
    if (link.hints && !(known && entry.auxiliary)) entry.hints = withHints(entry.hints, link.hints);
    if (chain && isOpen) entry.chain = chain;
    seen.touch(entry);
    // What its host refused, no other link to it can change.
    const isRefused = entry.reason === "robots" || (entry.reason === "private-address" && !isVouchedFor);
    if (isOpen && !entry.taken && !isRefused) this.decide(entry);
    return entry;
  }

  /** `LinkFlag.Outside` or 0, for one way to a URL of `origin`. */
  #sideOf(link: Link, source: Source | undefined, origin: string): number {
    // Another tool's capture may only claim to be of a private site, so it vouches for no link.
    if (this.#run.plan.isImport) return LinkFlag.Outside;
    if (!source || !("origin" in source)) return link.flags & LinkFlag.Outside;
    if (source.origin === origin) return source.flags & LinkFlag.Outside;
    const endpoint = this.#run.frontier.hosts.queueOf(source.origin)?.endpoint;
    const isPrivate = endpoint
      ? endpoint.isPrivate
      : !(source.flags & LinkFlag.Outside) && (literalClass(hostnameOf(source.origin)) ?? "public") !== "public";
    return isPrivate ? 0 : LinkFlag.Outside;
  }

  /** Queues an entry or skips it, as the rules say. */
  decide(entry: CrawlUrl): void {
    const verdict = judge(this.#run.rules, entry);
    if (!verdict) {
      this.#run.seen.setState(entry, "queued");
      entry.duplicateOf = undefined;
      this.enqueue(entry);
    } else if (!entry.inQueue) this.#run.seen.setState(entry, verdict.state, verdict);
  }

  /** Puts an entry in the queue whatever its state, or updates its priority there. */
  enqueue(entry: CrawlUrl, priority = this.#priorityOf(entry)): void {
    const { seen, frontier } = this.#run;
    const { priorityClass, score } = entry.hints?.notified && outranks(NOTIFIED, priority) ? NOTIFIED : priority;
    entry.inQueue = true;
    entry.priorityClass = priorityClass;
    entry.score = score;
    seen.touch(entry);
    frontier.offer(entry);
    for (const feature of this.#run.features) feature.onQueued?.(entry);
  }

  #priorityOf(entry: CrawlUrl): Priority {
    let highest = priorityOf(this.#run.plan.order, entry);
    for (const feature of this.#run.features) {
      const own = feature.prioritise?.(entry);
      if (own && outranks(own, highest)) highest = own;
    }
    return highest;
  }

  /** A row is rewritten only when its priority has moved. Until then its evidence gathers in memory. */
  #reprioritise(entry: CrawlUrl): void {
    entry.hasNewEvidence = true;
    if (entry.inQueue && this.#hasMoved(entry)) this.enqueue(entry);
  }

  #hasMoved(record: UrlRecord): boolean {
    const { priorityClass, score } = priorityOf(this.#run.plan.order, record);
    return score !== record.score || priorityClass !== record.priorityClass;
  }

  /** Puts stored URLs before the rules again. The store must be up to date. */
  async reconsider(filter: UrlFilter): Promise<void> {
    const { store, seen, commits, rules } = this.#run;
    for await (const pages of store.pages(filter)) {
      for (const { record } of pages) {
        const unchanged = record.inQueue
          ? !this.#hasMoved(record)
          : record.state === "skipped" && record.rule === judge(rules, record)?.rule;
        if (unchanged) continue;
        const entry = seen.adopt(record);
        if (entry.state === record.state && !entry.taken) this.decide(entry);
      }
      await commits.commitIfFull();
    }
  }

  /** The links of a page as they were stored. */
  async storedLinks(links: Uint8Array | undefined): Promise<Link[]> {
    const { store, seen } = this.#run;
    const flags = new Map(unpackLinks(links ?? new Uint8Array()).map((link) => [link.fingerprint, link.flags]));
    const targets = await store.findByFingerprint([...flags.keys()]);
    return targets.map((record) => ({
      url: seen.adopt(record).url,
      key: record.key,
      flags: flags.get(record.fingerprint)!,
    }));
  }

  /** Without a limit on depth, shorter paths are not passed on. This makes up for that. */
  async shortenAllPaths(): Promise<void> {
    for await (const pages of this.#run.store.pages({ state: "fetched" })) {
      for (const { record } of pages) this.#nearer.add(record.key);
      await this.shortenPaths();
    }
  }

  /** Passes shorter paths on through pages that were fetched before those were known. The store must be up to date. */
  async shortenPaths(): Promise<void> {
    const { store, seen, commits } = this.#run;
    for (const key of this.#nearer) {
      this.#nearer.delete(key);
      const { record, visit } = (await store.page(key))!;
      const page = seen.adopt(record);
      for (const link of await this.storedLinks(visit?.links)) this.meet(link, depthOf(link, page), page);
      await commits.commitIfFull();
    }
  }
}
