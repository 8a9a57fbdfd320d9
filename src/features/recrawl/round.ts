import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import { NOTIFIED } from "../../core/discovery.js";
import { type OriginQueue, Pool } from "../../core/frontier/host.js";
import { retryFailed } from "../../core/opening.js";
import { isList, LinkFlag } from "../../model/links.js";
import type { Priority } from "../../model/order.js";
import { PriorityClass } from "../../model/order.js";
import type { RoundPlan, UrlRecord } from "../../model/records.js";
import { isUnrenewed } from "../../model/records.js";
import type { PageRecord } from "../../model/store.js";
import { hostOf, originOf, urlKey } from "../../url/key.js";
import { isTemporaryRedirect } from "../../url/redirects.js";
import { candidateOf, Planner, Selection, Survey } from "./planner.js";
import { isSuccess } from "./revisits.js";

/** The rounds so far. */
interface Rhythm {
  rounds: number;
  lastAt: number;
  usualGapMs: number;
}

const ORIGINS_PER_READ = 1000;
const PASSING_FAILURES = new Set<UrlRecord["reason"]>(["network", "timeout", "truncated", "server-error"]);

const NEWLY_FOUND: Priority = { priorityClass: PriorityClass.New, score: 0 };
const LIST: Priority = { priorityClass: PriorityClass.List, score: 0 };
/** Under a budget, a sitemap that is not there, as most guesses are not, is asked for once in so many rounds. */
const ROUNDS_PER_GUESS = 8;

const due = (score: number): Priority => ({ priorityClass: PriorityClass.Due, score });

/**
 * One round of a recrawl. First the sitemaps and feeds are read, while all else waits; then the pages are chosen,
 * and queued ahead of everything else. The crawl's own loop does the rest.
 */
export class Round {
  readonly #run: RunContext;
  readonly #plan: RoundPlan;
  readonly #survey = new Survey();
  #readingLists: Pool | undefined;
  /** New pages wait here while the crawl holds `--max-pages`. */
  #full = new Pool(0);
  #promisedPages = 0;
  #chosen: string[] = [];
  /** Under a budget, the pages that were redirected for a time, and the queued hops of their way back. */
  readonly #sentAway = new Set<number>();
  readonly #hops = new Set<CrawlUrl>();

  constructor(run: RunContext, plan: RoundPlan) {
    this.#run = run;
    this.#plan = plan;
    if (!plan.isUnderWay) this.#readingLists = new Pool(0);
  }

  get isReadingLists(): boolean {
    return this.#readingLists !== undefined;
  }

  async begin(): Promise<void> {
    await retryFailed(this.#run, (page) => this.#wantsRetry(page));
    await this.#run.commits.commit();
    const rounds = (await this.#run.store.value<Rhythm>("rhythm"))?.rounds ?? 0;
    const guesses = this.#plan.budget === Infinity || (rounds + 1) % ROUNDS_PER_GUESS === 0;
    await this.#eachPage((page) => {
      const { record, visit } = page;
      const candidate = candidateOf(page);
      if (candidate) this.#survey.add(candidate);
      if (!guesses && record.flags & LinkFlag.Sitemap && visit?.status === 404) return;
      if (isList(record) && record.state !== "skipped" && record.reason !== "pruned") this.#enqueue(record, LIST);
    });
  }

  /** For when the lists are read, and the store holds what they said. */
  async choose(): Promise<void> {
    const { store, frontier, commits, clock } = this.#run;
    const { all, budget, since = Infinity, onlyRetries } = this.#plan;
    const now = clock();
    const before = await store.value<Rhythm>("rhythm");
    const gapMs = before && now - before.lastAt;
    const usualGapMs =
      gapMs === undefined ? 0 : before!.usualGapMs === 0 ? gapMs : (3 * before!.usualGapMs + gapMs) / 4;
    const rounds = before?.rounds ?? 0;
    commits.saveValue("rhythm", { rounds: rounds + 1, lastAt: now, usualGapMs } satisfies Rhythm);

    const planner = new Planner(this.#survey, now, usualGapMs);
    const selection = budget < Infinity ? new Selection<string>(budget, rounds) : undefined;
    await this.#eachPage((page, rank) => {
      const { record } = page;
      const candidate = candidateOf(page, rank);
      if (!candidate || record.hints?.notified || (record.state === "queued" && (!selection || !this.#hasRoom))) return;
      if ((candidate.watch?.seenAt ?? 0) >= since) return;
      const appraisal = planner.appraise(candidate);
      // What a round that was cut short had chosen is still wanted, unless a budget now says otherwise.
      if (selection && record.inQueue && record.state !== "queued") this.#withdraw(this.#run.seen.adopt(record));
      const isWanted = (appraisal.due && !onlyRetries) || (since < Infinity && isUnrenewed(record));
      if (selection) selection.offer(record.key, appraisal);
      else if (all || isWanted) this.#enqueue(record, due(all ? appraisal.chance : appraisal.worth));
    }, true);
    this.#chosen = [...new Set([...this.#seedsToVisit, ...(selection?.chosen ?? [])])];
    await this.#run.seen.load([this.#chosen.map((key) => ({ key }))]);
    for (const [place, key] of this.#chosen.entries()) this.#enqueue(this.#run.seen.get(key)!, due(-place));
    frontier.schedule.open(this.#readingLists!);
    this.#readingLists = undefined;
    frontier.recallHeld();
  }

  /** Overrules the order for some URLs that are queued in the usual way. */
  priorityOf(entry: CrawlUrl): Priority | undefined {
    if (isList(entry)) return LIST;
    if (entry.inQueue && entry.priorityClass >= PriorityClass.Due) return entry;
    // A page that nobody has is worth more than the least of those chosen, and a redirect's hop is half done.
    const jumpsQueue = this.#plan.budget < Infinity && !this.isReadingLists && (!entry.stored || entry.chain);
    if (!jumpsQueue || !this.#hasRoom) return undefined;
    this.#promisedPages++;
    return NEWLY_FOUND;
  }

  hold(queue: OriginQueue): Pool | undefined {
    const best = queue.urls.best!;
    if (best.flags & LinkFlag.Example) return undefined;
    if (best.counts && this.#run.dispatcher.isFull) return this.#full;
    return isList(best) ? undefined : this.#readingLists;
  }

  /** A page that was retired has made room for one that waits. Says whether that is so. */
  usesRoom(): boolean {
    if (this.#full.waiting.size === 0 || this.#run.dispatcher.isFull || this.#run.limit) return false;
    this.#run.frontier.schedule.open(this.#full);
    this.#full = new Pool(0);
    return true;
  }

  onRequest(entry: CrawlUrl): void {
    if (!isList(entry)) this.#run.budget.spent++;
    if (entry.priorityClass === PriorityClass.New && entry.attempts === 0)
      this.#promisedPages = Math.max(0, this.#promisedPages - 1);
  }

  /** A page that is sent through a cookie gate must be let come back, or the redirect would take its place. */
  onResponse(entry: CrawlUrl, status: number): void {
    const mayComeBack = isSuccess(entry.previous ?? undefined) || entry.chain !== undefined;
    if (!mayComeBack || !isTemporaryRedirect(status)) return;
    this.refund(entry);
    if (this.#plan.budget < Infinity) this.#sentAway.add(entry.fingerprint);
  }

  onQueued(entry: CrawlUrl): void {
    if (entry.chain && [...entry.chain, entry.fingerprint].some((each) => this.#sentAway.has(each)))
      this.#hops.add(entry);
  }

  /** Another request may have spent what was refunded. This makes room for the hops that wait, and says if any do. */
  releaseHops(): boolean {
    const { budget, discovery } = this.#run;
    const waiting = [...this.#hops].filter((entry) => entry.inQueue && entry.chain);
    if (waiting.length > 0) budget.spent = Math.min(budget.spent, budget.limit - waiting.length);
    for (const entry of waiting) discovery.enqueue(entry, NOTIFIED);
    this.#hops.clear();
    return waiting.length > 0;
  }

  /** For a request that has to be followed by another before its page is renewed. */
  refund(entry: CrawlUrl): void {
    if (!isList(entry)) this.#run.budget.spent--;
  }

  /** Takes back the chosen pages that did not get their turn, so that a later crawl does not fetch them unasked. */
  async end(): Promise<void> {
    const { seen, frontier } = this.#run;
    if (this.#plan.isUnderWay && this.#plan.budget < Infinity) this.#chosen = await this.#stillChosen();
    await seen.load([this.#chosen.map((key) => ({ key }))]);
    for (const entry of this.#chosen.map((key) => seen.get(key)!)) {
      if (!entry.inQueue || entry.state === "queued") continue;
      this.#withdraw(entry);
      // Otherwise a host that is down would be given the same share of every budget.
      if (entry.watch && frontier.hosts.queueOf(entry.origin)?.parkedBecause)
        entry.watch.failures = (entry.watch.failures ?? 0) + 1;
    }
  }

  /** What failed for a passing cause is due again once it has waited as long as it has been failing. A budget is not spent on it. */
  async #wantsRetry({ record }: PageRecord): Promise<boolean> {
    if (this.#plan.budget < Infinity || record.auxiliary || !PASSING_FAILURES.has(record.reason)) return false;
    const tries = (await this.#run.store.history(record.key)).map(({ fetchedAt }) => fetchedAt);
    const [first = 0, last = 0] = [tries[0], tries.at(-1)];
    return this.#run.clock() - last >= last - first;
  }

  async #stillChosen(): Promise<string[]> {
    const { store } = this.#run;
    const keys: string[] = [];
    let origins = await store.queuedOrigins("", ORIGINS_PER_READ);
    for (; origins.length > 0; origins = await store.queuedOrigins(origins.at(-1)!, ORIGINS_PER_READ)) {
      const heads = await store.queued(origins.map((origin) => ({ origin, limit: 1 })));
      for (const { origin } of heads.flat().filter(({ priorityClass }) => priorityClass >= PriorityClass.Due)) {
        const [records = []] = await store.queued([{ origin, limit: this.#plan.budget }]);
        for (const { key, priorityClass } of records)
          if (priorityClass >= PriorityClass.Due && priorityClass !== PriorityClass.Notified) keys.push(key);
      }
    }
    return keys;
  }

  get #hasRoom(): boolean {
    const { seen, settings } = this.#run;
    return seen.pages + this.#promisedPages < settings.maxPages;
  }

  get #seedsToVisit(): string[] {
    const seeds = this.#plan.visitEachHost ? this.#run.plan.roots.filter(({ source }) => source !== "landing") : [];
    return [...new Map(seeds.toReversed().map(({ url }) => [hostOf(originOf(url)), urlKey(url)])).values()];
  }

  #enqueue(record: UrlRecord, priority: Priority): void {
    const entry = this.#run.seen.adopt(record);
    if (entry.state === "skipped" || entry.reason === "pruned") return;
    if (entry.duplicateOf !== undefined) entry.hints = { ...entry.hints, wasCopy: true };
    this.#run.discovery.enqueue(entry, priority);
  }

  #withdraw(entry: CrawlUrl): void {
    entry.inQueue = false;
    this.#run.seen.touch(entry);
    this.#run.frontier.withdraw(entry);
  }

  async #eachPage(visit: (page: PageRecord, rank: number | undefined) => void, withRanks = false): Promise<void> {
    const { store, commits } = this.#run;
    for await (const pages of store.pages({})) {
      const ranks = withRanks ? await this.#plan.ranks(pages.map(({ record }) => record.fingerprint)) : undefined;
      for (const page of pages) visit(page, ranks?.get(page.record.fingerprint));
      await commits.commitIfFull();
    }
  }
}
