import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import { NOTIFIED } from "../../core/discovery.js";
import { type OriginQueue, Pool } from "../../core/frontier/host.js";
import { retryFailed } from "../../core/opening.js";
import { isList, LinkFlag } from "../../model/links.js";
import type { Priority } from "../../model/order.js";
import { PriorityClass } from "../../model/order.js";
import type { Offer, Peers } from "../../model/peers.js";
import type { RoundPlan, UrlRecord } from "../../model/records.js";
import { isUnrenewed } from "../../model/records.js";
import type { PageRecord } from "../../model/store.js";
import { hostOf, originOf, urlKey } from "../../url/key.js";
import { isTemporaryRedirect } from "../../url/redirects.js";
import { candidateOf, forTheNeglected, MAX_SAMPLES, Planner, Selection, Survey } from "./planner.js";
import type { Sample } from "./rates.js";
import { isSuccess } from "./revisits.js";

/** The rounds so far. */
interface Rhythm {
  rounds: number;
  lastAt: number;
  usualGapMs: number;
}

const RHYTHM = "rhythm";
const ORIGINS_PER_READ = 1000;
const PASSING_FAILURES = new Set<UrlRecord["reason"]>(["network", "timeout", "truncated", "server-error"]);

const NEWLY_FOUND: Priority = { priorityClass: PriorityClass.New, score: 0 };
const LIST: Priority = { priorityClass: PriorityClass.List, score: 0 };
/** Under a budget, a sitemap that is not there, as most guesses are not, is asked for once in so many rounds. */
const ROUNDS_PER_GUESS = 8;

/** The passes that each shard of a cluster owes a round: one in each stage of the run. */
const [LISTING, APPRAISING, CHOOSING] = ["listing", "appraising", "choosing"];

const due = (score: number): Priority => ({ priorityClass: PriorityClass.Due, score });

function surveyOf(pages: readonly PageRecord[], survey = new Survey()): Survey {
  for (const candidate of pages.map((page) => candidateOf(page))) if (candidate) survey.add(candidate);
  return survey;
}

/**
 * One round of a recrawl. First the sitemaps and feeds are read, while all else waits; then the pages are chosen,
 * and queued ahead of everything else. The crawl's own loop does the rest.
 *
 * In a cluster each shard's owner reads its lists, appraises its pages, and queues those of them that are among the best
 * of all. Each of these stages begins when the last has ended for every shard.
 */
export class Round {
  readonly #run: RunContext;
  readonly #plan: RoundPlan;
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
    run.budget.limit = plan.budget;
    // A crawl that has reached --max-bytes can still be kept fresh: each round may download that much.
    run.downloads.catchUp(0);
    if (!plan.isUnderWay) this.#readingLists = new Pool(0);
  }

  get isReadingLists(): boolean {
    return this.#readingLists !== undefined;
  }

  async begin(): Promise<void> {
    const run = this.#run;
    if (!run.passes.areDelegated) return run.makePasses(LISTING, true, () => this.#queueLists());
    await this.#keepRhythm();
    for (const name of [LISTING, APPRAISING, CHOOSING]) run.plan.peers!.assign(name);
  }

  /** For when the lists are read, and the store holds what they said. */
  async choose(): Promise<void> {
    const rhythm = await this.#keepRhythm();
    const selection = await this.#appraise(rhythm, rhythm.lastAt);
    await this.#take(new Map(selection?.chosen.map(({ key }, place) => [key, place])), () => true);
    this.#open();
  }

  /** Does what the run's stage asks of this worker's shards, unless that is done. The store must be up to date. */
  async keepUpWith(peers: Peers): Promise<void> {
    const run = this.#run;
    const { number, since } = await peers.stage();
    if (number === 0) return;
    const { budget } = this.#plan;
    const rhythm = (await run.store.value<Rhythm>(RHYTHM))!;
    let samples: Sample[] | undefined;
    await run.makePasses(APPRAISING, true, async () => {
      samples ??= surveyOf(await peers.sample(MAX_SAMPLES)).samples;
      const selection = await this.#appraise(rhythm, since, samples);
      if (selection) await peers.offer(selection.finalists);
    });
    if (number === 1) return;
    let chosen = budget < Infinity ? undefined : new Map<string, number>();
    await run.makePasses(CHOOSING, true, async (covers) => {
      chosen ??= await peers.chosen(budget, forTheNeglected(budget, rhythm.rounds - 1));
      await this.#take(chosen, covers);
    });
    this.#open();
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
    const { seen, frontier, plan } = this.#run;
    if (plan.peers?.role === "worker" && this.#plan.budget < Infinity) this.#chosen = await this.#stillChosen();
    await seen.load([this.#chosen.map((key) => ({ key }))]);
    for (const entry of this.#chosen.map((key) => seen.get(key)!)) {
      if (!entry.inQueue || entry.state === "queued") continue;
      this.#withdraw(entry);
      // Otherwise a host that is down would be given the same share of every budget.
      if (entry.watch && frontier.hosts.queueOf(entry.origin)?.parkedBecause)
        entry.watch.failures = (entry.watch.failures ?? 0) + 1;
    }
  }

  /** Counts this round. */
  async #keepRhythm(): Promise<Rhythm> {
    const { store, commits, clock } = this.#run;
    const now = clock();
    const before = await store.value<Rhythm>(RHYTHM);
    const gapMs = before && now - before.lastAt;
    const usualGapMs =
      gapMs === undefined ? 0 : before!.usualGapMs === 0 ? gapMs : (3 * before!.usualGapMs + gapMs) / 4;
    const rhythm = { rounds: (before?.rounds ?? 0) + 1, lastAt: now, usualGapMs };
    commits.saveValue(RHYTHM, rhythm);
    return rhythm;
  }

  async #queueLists(): Promise<void> {
    const { store, commits, plan } = this.#run;
    await retryFailed(this.#run, (page) => this.#wantsRetry(page));
    await commits.commit();
    // A cluster's opener has counted this round already.
    const round = ((await store.value<Rhythm>(RHYTHM))?.rounds ?? 0) + (plan.peers?.role === "worker" ? 0 : 1);
    const guesses = this.#plan.budget === Infinity || round % ROUNDS_PER_GUESS === 0;
    for await (const pages of store.pages({ flags: LinkFlag.Sitemap | LinkFlag.Feed })) {
      for (const { record, visit } of pages)
        if (guesses || !(record.flags & LinkFlag.Sitemap) || visit?.status !== 404) this.#enqueue(record, LIST);
      await commits.commitIfFull();
    }
  }

  /** Queues the pages that are due, or under a budget returns the best. `samples` are given if the store lists only a part. */
  async #appraise(rhythm: Rhythm, now: number, samples?: Sample[]): Promise<Selection<Offer> | undefined> {
    const { store, seen, commits } = this.#run;
    const { all, budget, since = Infinity, onlyRetries } = this.#plan;
    const survey = new Survey();
    for await (const pages of store.pages({})) surveyOf(pages, survey);
    const planner = new Planner({ samples: samples ?? survey.samples, hints: survey.hints }, now, rhythm.usualGapMs);
    const selection = budget < Infinity ? new Selection<Offer>(budget, rhythm.rounds - 1) : undefined;
    for await (const pages of store.pages({})) {
      const ranks = await this.#plan.ranks(pages.map(({ record }) => record.fingerprint));
      for (const page of pages) {
        const { record } = page;
        const candidate = candidateOf(page, ranks.get(record.fingerprint));
        if (!candidate || record.hints?.notified || (candidate.watch?.seenAt ?? 0) >= since) continue;
        if (record.state === "queued" && (!selection || !this.#hasRoom)) continue;
        const appraisal = planner.appraise(candidate);
        const { worth, neglect, chance } = appraisal;
        // What a round that was cut short had chosen is still wanted, unless a budget now says otherwise.
        if (selection && record.inQueue && record.state !== "queued") this.#withdraw(seen.adopt(record));
        const isWanted = (appraisal.due && !onlyRetries) || (since < Infinity && isUnrenewed(record));
        if (selection) selection.offer({ key: record.key, worth, neglect }, appraisal);
        else if (all || isWanted) this.#enqueue(record, due(all ? chance : worth));
      }
      await commits.commitIfFull();
    }
    return selection;
  }

  /** Queues the seeds that must be visited, and after them the chosen keys by their places. */
  async #take(chosen: ReadonlyMap<string, number>, covers: (origin: string) => boolean): Promise<void> {
    const { seen } = this.#run;
    const seeds = this.#seedsToVisit.map((key, at, all) => [key, at - all.length] as const);
    const places = [...new Map([...chosen, ...seeds])].filter(([key]) => covers(originOf(key)));
    await seen.load([places.map(([key]) => ({ key }))]);
    for (const [key, place] of places) {
      this.#enqueue(seen.get(key)!, due(-place));
      this.#chosen.push(key);
    }
  }

  #open(): void {
    const { frontier } = this.#run;
    frontier.schedule.open(this.#readingLists!);
    this.#readingLists = undefined;
    frontier.recallHeld();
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
}
