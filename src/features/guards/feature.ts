import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Answered } from "../../core/outcome.js";
import type { RunParts } from "../../core/parts.js";
import { fingerprintOf } from "../../model/hash.js";
import type { Suspicion } from "../../model/lessons.js";
import { type Link, LinkFlag } from "../../model/links.js";
import type { UrlRecord, Verdict, VisitRecord } from "../../model/records.js";
import { Glob } from "../../url/glob.js";
import { patternOf } from "../../url/patterns.js";
import { skip } from "../../url/rules.js";
import { type Examined, examine } from "./examine.js";
import { Fingerprints, type Marked } from "./fingerprints.js";
import { IgnoredParameters } from "./ignored-parameters.js";
import { type HostGuards, Learning } from "./learning.js";
import { Originals } from "./originals.js";
import { packSketch } from "./sketch.js";
import { isMissingPageProbe, Soft404Probes } from "./soft-404-probes.js";
import { unknownAmong, Yields } from "./yields.js";

export interface GuardsParts extends RunParts {
  clock: () => number;
}

/** URLs that a run set aside under one pattern or rule. */
export interface Cut {
  origin: string;
  reason: "trap" | "duplicate";
  pattern: string;
  urls: number;
}

const MAX_CUTS = 1000;

/** Brings the guards of src/guards to bear on a run: before a fetch, after it, and when a verdict must be undone. */
export class Guards {
  readonly cuts = new Map<string, Cut>();
  readonly #parts: GuardsParts;
  readonly #trusted: Glob[];
  readonly #marks: Fingerprints;
  readonly #copies: Originals;
  readonly #missing: Soft404Probes;
  readonly #learning: Learning;
  readonly #spellings: IgnoredParameters;
  readonly #yields: Yields;
  #examined = new Map<Answered, Examined>();
  readonly #admitted = new Map<CrawlUrl, Suspicion>();
  /** Hosts that have had a page since the last look at whether they took a verdict back. */
  readonly #active = new Set<HostGuards>();

  constructor(parts: GuardsParts) {
    const { store, seen, frontier, discovery, commits, settings, clock } = parts;
    this.#parts = parts;
    this.#trusted = settings.trust.map((text) => new Glob(text));
    this.#marks = new Fingerprints(store, seen);
    this.#copies = new Originals(store, seen, this.#marks);
    this.#missing = new Soft404Probes(seen, discovery, this.#copies);
    this.#learning = new Learning(frontier, clock);
    this.#spellings = new IgnoredParameters(this.#marks);
    this.#yields = new Yields(seen, discovery, this.#learning);
    commits.include((last) => ({ marks: this.#marks.takeChanges(), blobs: this.#learning.blobsToSave(last) }));
  }

  async restore(): Promise<void> {
    if (this.#parts.settings.guards) await this.#learning.restore(this.#parts.store);
  }

  isExempt(url: string): boolean {
    return !this.#parts.settings.guards || this.#trusted.some((glob) => glob.matches(url));
  }

  /** Whether an entry may be another spelling of a known page, and so must pass `screen` before it is fetched. */
  needsScreening(entry: CrawlUrl): boolean {
    if (entry.screened || !entry.counts || entry.flags & LinkFlag.Form || !this.#parts.settings.guards) return false;
    return this.#spellings.isDoubtful(entry, this.#learning.of(entry).idle) && !this.isExempt(entry.url);
  }

  async screen(entry: CrawlUrl): Promise<Verdict | undefined> {
    const finding = await this.#spellings.screen(entry, this.#learning.of(entry).idle);
    return finding && this.#cut(entry, "duplicate", finding.rule, finding.evidence);
  }

  /** The last word before a request. An entry that passes must be `release`d when its outcome is in. */
  admit(entry: CrawlUrl): Verdict | undefined {
    const { suspicion } = entry;
    if (!suspicion || !entry.counts || entry.chain || entry.flags & LinkFlag.Form || this.isExempt(entry.url))
      return undefined;
    const evidence = this.#learning.of(entry).traps.admit(entry.url, suspicion);
    if (evidence) return this.#cut(entry, "trap", suspicion.pattern, evidence);
    this.#admitted.set(entry, suspicion);
    return undefined;
  }

  release(entry: CrawlUrl): void {
    const suspicion = this.#admitted.get(entry);
    if (!suspicion) return;
    this.#admitted.delete(entry);
    this.#learning.of(entry).traps.release(suspicion);
    this.#active.add(this.#learning.of(entry));
  }

  /** Reads a batch of responses, and looks up all that judging them will need in one go. */
  async examine(answers: readonly Answered[]): Promise<void> {
    // A map that is cleared keeps its old contents alive until a full collection, and with them whole answers.
    this.#examined = new Map();
    if (!this.#parts.settings.guards) return;
    const marks: number[] = [];
    for (const answer of answers) {
      if (answer.response.status !== 200 || answer.response.body.length === 0 || answer.entry.flags & LinkFlag.Sitemap)
        continue;
      // A list of results only quotes its records, which must still be news when they come.
      if (answer.parsed.leads?.isListing) continue;
      const page = examine(answer, this.#learning.of(answer.entry), this.#learning.memory);
      this.#examined.set(answer, page);
      marks.push(...page.marks, ...page.parts.map(({ without }) => fingerprintOf(without)));
    }
    await this.#marks.loadVisited(marks);
  }

  /** An archived visit whose payload is this response's. */
  samePayload(answer: Answered): Marked | undefined {
    const page = this.#examined.get(answer);
    return page && this.#copies.samePayload(answer.parsed.capture.digest, page.digest);
  }

  /**
   * Judges a fetched page. Returns the suspicion of each link to an unknown URL if the page is barren,
   * and undefined if it vouches for its links. The links must be loaded into the seen set, and not yet met.
   */
  async judge(answer: Answered, visit: VisitRecord, links: readonly Link[]): Promise<Map<Link, Suspicion> | undefined> {
    const { seen, settings } = this.#parts;
    if (!settings.guards || answer.parsed.leads?.isListing) return undefined;
    const { entry, parsed } = answer;
    const host = this.#learning.of(entry);
    const page = this.#examined.get(answer);
    const { profile, title, type } = parsed;
    const news = type === "html" ? page?.news : undefined;
    const reading = news && profile && { entry, title, profile, own: news.own, productive: news.productive };
    // All of an application's shells are alike, whatever their pages are.
    const isMereShell = answer.unrendered !== undefined && parsed.shell === "empty";
    if (entry.auxiliary) {
      if (isMereShell) return undefined;
      if (reading && isMissingPageProbe(entry)) await this.#missing.learn(reading, host.lessons);
      else if (page?.news) host.noise.learn(patternOf(entry.url), page.news.unseen);
      return undefined;
    }
    const exempt = this.isExempt(entry.url);
    const twin = page && !isMereShell && !page.news?.productive ? this.#copies.twinOf(page) : undefined;
    this.#active.add(host);
    if (page && !isMereShell) {
      if (page.sketch) visit.sketch = packSketch(page.sketch);
      if (page.parts.length > 0) this.#spellings.compare(page, visit, unknownAmong(links, seen), host.idle);
      this.#copies.judge(page, visit, exempt);
      if (reading && !exempt) await this.#missing.judge(reading, host.lessons);
      if (!exempt && this.#yields.wantsSecondLook(answer, page, links)) await this.#yields.lookAgain(entry);
    }
    return this.#yields.settle({
      answer,
      page,
      links,
      exempt,
      exactCopy: visit.revisit !== undefined && !isMereShell,
      twin,
    });
  }

  /** A page has other content now, or none. What was said of it, and of its copies, must be decided anew. */
  forget(entry: CrawlUrl): void {
    entry.soft404 = false;
    if (entry.duplicateOf === undefined) this.#copies.doubt(entry);
    entry.duplicateOf = undefined;
  }

  /** Different workers have fetched each `page` and its `rival`, perhaps at the same time. */
  async compareRivals(pairs: readonly { page: number; rival: number }[]): Promise<void> {
    const originals = await this.#copies.originalsOf(pairs.flatMap(({ page, rival }) => [page, rival]));
    for (const pair of pairs) {
      const [page, rival] = [originals(pair.page), originals(pair.rival)];
      if (page && rival && ![page, rival].some(({ entry }) => this.isExempt(entry.url)))
        this.#copies.judgeLate(page, rival);
    }
  }

  /** Other workers have marked copies of these pages. Where one is a copy itself by now, they must follow. */
  async confirmOriginals(fingerprints: readonly number[]): Promise<void> {
    await this.#marks.load(fingerprints);
    for (const page of fingerprints.map((fingerprint) => this.#marks.get(fingerprint)))
      if (page?.entry.duplicateOf !== undefined) this.#copies.demote(page.entry);
  }

  /** Another worker has found that one of this run's pages is a copy, or is one no longer. */
  takeVerdict(
    entry: CrawlUrl,
    { duplicateOf, soft404, rule }: Pick<UrlRecord, "duplicateOf" | "soft404" | "rule">,
  ): void {
    if (entry.state !== "fetched" || this.isExempt(entry.url)) return;
    if (duplicateOf !== undefined && entry.duplicateOf === undefined) this.#copies.demote(entry);
    this.#parts.seen.touch(Object.assign(entry, { duplicateOf, soft404, rule }));
  }

  /** Takes back the verdicts on fetched pages that are exempt now. The store must be up to date. */
  async pardon(): Promise<void> {
    const { store, seen, commits, settings } = this.#parts;
    if (settings.guards && settings.trust.length === 0) return;
    for await (const pages of store.pages({ state: "fetched" })) {
      for (const { record } of pages) {
        if ((record.duplicateOf === undefined && !record.soft404) || !this.isExempt(record.url)) continue;
        const entry = Object.assign(seen.adopt(record), { duplicateOf: undefined, soft404: false, rule: undefined });
        seen.touch(entry);
      }
      if (commits.isFull) await commits.commit();
    }
  }

  /** Queues again what was set aside on evidence that no longer holds. The store must be up to date. */
  async revise(): Promise<void> {
    await this.#copies.followDemoted();
    await this.#copies.checkDoubted();
    const hosts = [...this.#active];
    this.#active.clear();
    for (const { host, traps, idle } of hosts) {
      const reasons = [...(traps.revived ? ["trap" as const] : []), ...(idle.revoked ? ["duplicate" as const] : [])];
      traps.revived = idle.revoked = false;
      for (const { origin } of host.queues) {
        for (const reason of reasons) {
          for (const [name, cut] of this.cuts)
            if (cut.origin === origin && cut.reason === reason) this.cuts.delete(name);
          await this.#parts.discovery.reconsider({ origin, reason });
        }
      }
    }
  }

  #cut({ origin }: CrawlUrl, reason: Cut["reason"], pattern: string, evidence: string): Verdict {
    const name = `${origin} ${pattern}`;
    const cut = this.cuts.get(name) ?? { origin, reason, pattern, urls: 0 };
    cut.urls++;
    if (this.cuts.size < MAX_CUTS) this.cuts.set(name, cut);
    this.#parts.frontier.hosts.touch(this.#parts.frontier.hosts.queueOf(origin)!.host);
    return skip(reason, evidence);
  }
}
