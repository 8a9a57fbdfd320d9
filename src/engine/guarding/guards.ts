import type { Entry } from "../../frontier/entry.js";
import type { Frontier } from "../../frontier/frontier.js";
import type { Host } from "../../frontier/host.js";
import type { Ledger } from "../../frontier/ledger.js";
import { IdleParts } from "../../guards/idle-parts.js";
import { FeatureMemory, type News } from "../../guards/memory.js";
import { patternOf } from "../../guards/patterns.js";
import { minHash, packSketch, similarity } from "../../guards/sketch.js";
import { TrapBudgets } from "../../guards/traps.js";
import { mayHaveParts, type Part, partsOf } from "../../guards/url-parts.js";
import { fingerprintOf } from "../../model/hash.js";
import type { Lessons, Suspicion } from "../../model/lessons.js";
import { type Link, Via } from "../../model/links.js";
import type { Verdict, VisitRecord } from "../../model/records.js";
import type { Settings } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { Glob } from "../../url/glob.js";
import { skip } from "../../url/rules.js";
import type { Discovery } from "../discovery.js";
import type { Journal } from "../journal.js";
import type { Answered } from "../outcome.js";
import { type Arrival, Copies, isGood, likenessOf } from "./copies.js";
import { type Marked, Marks } from "./marks.js";
import { MissingPages } from "./missing-pages.js";

export interface GuardsParts {
  store: StoreReader;
  ledger: Ledger;
  frontier: Frontier;
  journal: Journal;
  discovery: Discovery;
  settings: Settings;
  clock: () => number;
}

/** URLs that a run set aside under one pattern or rule. */
export interface Cut {
  origin: string;
  reason: "trap" | "duplicate";
  pattern: string;
  urls: number;
}

interface HostGuards {
  salt: number;
  lessons: Lessons;
  traps: TrapBudgets;
  idle: IdleParts;
}

interface Examined extends Arrival {
  news: News | undefined;
  parts: Part[];
}

const MEMORY_NAME = "features";
const SAVE_MEMORY_EVERY_MS = 30_000;
/** A host's theme is known well enough after so many productive pages. */
const PAGES_TO_KNOW_THEME = 4;
const GENERATED = /^text\/|xml$|json$/;
const MOST_CUTS = 1000;

/** Brings the guards of src/guards to bear on a run: before a fetch, after it, and when a verdict must be undone. */
export class Guards {
  readonly cuts = new Map<string, Cut>();
  readonly #parts: GuardsParts;
  readonly #trusted: Glob[];
  readonly #marks: Marks;
  readonly #copies: Copies;
  readonly #missing: MissingPages;
  readonly #hosts = new WeakMap<Host, HostGuards>();
  readonly #examined = new Map<Answered, Examined>();
  readonly #admitted = new Map<Entry, Suspicion>();
  /** Hosts that have had a page since the last look at whether they took a verdict back. */
  readonly #active = new Set<Host>();
  #memory = new FeatureMemory();
  #memorySavedAt: number;

  constructor(parts: GuardsParts) {
    const { store, ledger, discovery, journal, settings, clock } = parts;
    this.#parts = parts;
    this.#trusted = settings.trust.map((text) => new Glob(text));
    this.#marks = new Marks(store, ledger);
    this.#copies = new Copies(store, ledger, this.#marks);
    this.#missing = new MissingPages(ledger, discovery, this.#copies);
    this.#memorySavedAt = clock();
    journal.include((last) => ({ marks: this.#marks.takeChanges(), blobs: this.#memoryToSave(last) }));
  }

  async restore(): Promise<void> {
    if (this.#parts.settings.guards) this.#memory = new FeatureMemory(await this.#parts.store.blob(MEMORY_NAME));
  }

  isExempt(url: string): boolean {
    return !this.#parts.settings.guards || this.#trusted.some((glob) => glob.matches(url));
  }

  /** Whether an entry may be another spelling of a known page, and so must pass `screen` before it is fetched. */
  needsScreening(entry: Entry): boolean {
    if (entry.screened || !entry.counts || !this.#parts.settings.guards) return false;
    const { idle } = this.#of(entry);
    if (!idle.knowsAny || entry.ways & Via.Seed || entry.chain || !mayHaveParts(entry.key) || this.isExempt(entry.url))
      return false;
    return partsOf(entry.key).some((part) => idle.isIdle(part));
  }

  /** The first spelling to come claims the page. Later ones are skipped, unless that one came to nothing. */
  async screen(entry: Entry): Promise<Verdict | undefined> {
    const { idle } = this.#of(entry);
    const parts = partsOf(entry.key).filter((part) => idle.isIdle(part));
    const marks = parts.map(({ without }) => fingerprintOf(without));
    await this.#marks.load(marks);
    entry.screened = true;
    const index = marks.findIndex((mark) => {
      const first = this.#marks.get(mark);
      return first && first.entry !== entry && (first.entry.inQueue || isGood(first));
    });
    if (index < 0) this.#marks.set(marks, { entry, visit: undefined });
    const evidence = index < 0 ? undefined : idle.excuse(parts[index]!);
    if (!evidence) return undefined;
    const first = this.#marks.get(marks[index]!)!.entry;
    entry.screened = false;
    entry.duplicateOf = first.duplicateOf ?? first.fingerprint;
    return this.#cut(entry, "duplicate", parts[index]!.rule, evidence);
  }

  /** The last word before a request. An entry that passes must be `release`d when its outcome is in. */
  admit(entry: Entry): Verdict | undefined {
    const { suspicion } = entry;
    if (!suspicion || !entry.counts || entry.chain || this.isExempt(entry.url)) return undefined;
    const evidence = this.#of(entry).traps.admit(entry.url, suspicion);
    if (evidence) return this.#cut(entry, "trap", suspicion.pattern, evidence);
    this.#admitted.set(entry, suspicion);
    return undefined;
  }

  release(entry: Entry): void {
    const suspicion = this.#admitted.get(entry);
    if (!suspicion) return;
    this.#admitted.delete(entry);
    this.#of(entry).traps.release(suspicion);
    this.#active.add(this.#hostOf(entry));
  }

  /** Reads a batch of answers, and looks up all that judging them will need in one go. */
  async examine(answers: readonly Answered[]): Promise<void> {
    this.#examined.clear();
    if (!this.#parts.settings.guards) return;
    const marks: number[] = [];
    for (const answer of answers) {
      if (answer.response.status !== 200 || answer.response.body.length === 0 || answer.entry.ways & Via.Sitemap)
        continue;
      const page = this.#read(answer);
      this.#examined.set(answer, page);
      marks.push(...this.#copies.marksFor(page), ...page.parts.map(({ without }) => fingerprintOf(without)));
    }
    await this.#marks.load(marks);
  }

  /** An archived visit whose payload is this answer's. */
  samePayload(answer: Answered): Marked | undefined {
    return this.#examined.has(answer) ? this.#copies.samePayload(answer.analysis.capture.digest) : undefined;
  }

  /**
   * Judges a fetched page. Returns the suspicion of each link to an unknown URL if the page is barren,
   * and undefined if it vouches for its links. The links must be loaded into the ledger, and not yet met.
   */
  async judge(answer: Answered, visit: VisitRecord, links: readonly Link[]): Promise<Map<Link, Suspicion> | undefined> {
    const { ledger, settings } = this.#parts;
    if (!settings.guards) return undefined;
    const { entry, analysis } = answer;
    const { traps, lessons } = this.#of(entry);
    const page = this.#examined.get(answer);
    const { profile, title, type } = analysis;
    const reading = page?.news && profile && type === "html" ? { entry, title, profile, ...page.news } : undefined;
    if (entry.auxiliary) {
      if (reading) await this.#missing.learn(reading, lessons);
      return undefined;
    }
    const exempt = this.isExempt(entry.url);
    const unknown = (): Link[] => links.filter(({ key, ways }) => ways & ~Via.Embed && !ledger.get(key));
    this.#active.add(this.#hostOf(entry));
    if (page) {
      if (page.sketch) visit.sketch = packSketch(page.sketch);
      if (page.parts.length > 0) this.#compareSpellings(page, visit, unknown());
      this.#copies.judge(page, visit, exempt);
      if (reading && !exempt) await this.#missing.judge(reading, lessons);
    }
    // A file without text is news if its bytes are. A feed or an export, which a calendar has for each day, is not.
    const isNewFile = entry.duplicateOf === undefined && !(entry.suspicion && GENERATED.test(analysis.mediaType ?? ""));
    const productive = page !== undefined && !entry.soft404 && (page.news ? page.productive : isNewFile);
    const barren = !productive && !exempt && !(entry.ways & Via.Seed);
    const novel = barren ? unknown().filter(({ url }) => url.startsWith(`${entry.origin}/`)) : [];
    const usefulLinks = barren && this.#hasUsefulLinks(entry, links);
    traps.settle(entry, { productive, usefulLinks, leadsOn: novel.length > 0, exactCopy: visit.revisit !== undefined });
    if (!barren) {
      entry.suspicion = undefined;
      return undefined;
    }
    const suspects = unknown();
    const suspicions = traps.suspicionsFrom(
      entry,
      suspects.map(({ url }) => url),
    );
    return new Map(suspects.map((link, index) => [link, suspicions[index]!]));
  }

  /** A page has other content now, or none. What was said of it, and of its copies, must be decided anew. */
  forget(entry: Entry): void {
    entry.soft404 = false;
    if (entry.duplicateOf === undefined) this.#copies.doubt(entry);
    entry.duplicateOf = undefined;
  }

  /** Takes back the verdicts on fetched pages that are exempt now. The store must be up to date. */
  async pardon(): Promise<void> {
    const { store, ledger, journal, settings } = this.#parts;
    if (settings.guards && settings.trust.length === 0) return;
    for await (const pages of store.pages({ state: "fetched" })) {
      for (const { record } of pages) {
        if ((record.duplicateOf === undefined && !record.soft404) || !this.isExempt(record.url)) continue;
        const entry = Object.assign(ledger.adopt(record), { duplicateOf: undefined, soft404: false, rule: undefined });
        ledger.touch(entry);
      }
      if (journal.isFull) await journal.commit();
    }
  }

  /** Queues again what was set aside on evidence that no longer holds. The store must be up to date. */
  async revise(): Promise<void> {
    await this.#copies.followDemoted();
    await this.#copies.checkDoubted();
    const hosts = [...this.#active];
    this.#active.clear();
    for (const host of hosts) {
      const { traps, idle } = this.#hosts.get(host)!;
      const reasons = [...(traps.revived ? ["trap" as const] : []), ...(idle.revoked ? ["duplicate" as const] : [])];
      traps.revived = idle.revoked = false;
      for (const { origin } of host.lanes) {
        for (const reason of reasons) {
          for (const [name, cut] of this.cuts)
            if (cut.origin === origin && cut.reason === reason) this.cuts.delete(name);
          await this.#parts.discovery.reconsider({ origin, reason });
        }
      }
    }
  }

  #read({ entry, analysis }: Answered): Examined {
    const { profile, capture, title, links } = analysis;
    const { salt, lessons } = this.#of(entry);
    const themeFree = profile?.hasMain === true || lessons.productivePages >= PAGES_TO_KNOW_THEME;
    const news = profile && this.#memory.observe(salt, profile.features);
    if (news?.productive) lessons.productivePages++;
    const hashed = news && minHash(news.own);
    const named = links.find(({ ways, key }) => ways & Via.Canonical && key !== entry.key);
    const canonical = named && fingerprintOf(named.key);
    return {
      ...{ entry, fingerprint: entry.fingerprint, origin: entry.origin, digest: capture.digest, title, news },
      sketch: news && { textHash: profile.textHash, canonical, size: news.own.length, themeFree, bins: hashed?.bins },
      bands: hashed?.bands ?? [],
      productive: news?.productive ?? true,
      parts: entry.auxiliary ? [] : partsOf(entry.key),
    };
  }

  /** Compares a page with those whose URL differs from its own in one part. */
  #compareSpellings(page: Examined, visit: VisitRecord, unknown: readonly Link[]): void {
    const { entry, sketch } = page;
    for (const part of page.parts) {
      const mark = fingerprintOf(part.without);
      const earlier = this.#marks.get(mark);
      if (!earlier || earlier.entry === entry || !isGood(earlier)) {
        this.#marks.set([mark], { entry, visit });
        continue;
      }
      const other = likenessOf(earlier);
      const share = other.digest === page.digest ? 1 : sketch && other.sketch ? similarity(sketch, other.sketch) : 0;
      // Two pages of a listing can read the same, and differ only in where they lead.
      const leadsElsewhere = unknown.some(({ key }) => !partsOf(key).some(({ name }) => name === part.name));
      const same = share === 1 || (part.isToken && share >= 0.85 && !page.productive);
      if (!(same && leadsElsewhere && part.isToken)) this.#of(entry).idle.observe(part, same && !leadsElsewhere);
    }
  }

  #hasUsefulLinks(page: Entry, links: readonly Link[]): boolean {
    const pattern = patternOf(page.url);
    const listing = fingerprintOf(page.origin + pattern) | 0;
    let useful = false;
    for (const { key, ways } of links) {
      const target = ways & (Via.Link | Via.Listed) ? this.#parts.ledger.get(key) : undefined;
      if (!target || target.suspicion || target.state === "skipped" || target.duplicateOf !== undefined) continue;
      if (this.#memory.learn(listing, target.fingerprint | 0)) useful ||= patternOf(target.url) !== pattern;
    }
    return useful;
  }

  #cut({ origin }: Entry, reason: Cut["reason"], pattern: string, evidence: string): Verdict {
    const name = `${origin} ${pattern}`;
    const cut = this.cuts.get(name) ?? { origin, reason, pattern, urls: 0 };
    cut.urls++;
    if (this.cuts.size < MOST_CUTS) this.cuts.set(name, cut);
    this.#parts.frontier.hosts.touch(this.#parts.frontier.hosts.laneOf(origin)!.host);
    return skip(reason, evidence);
  }

  /** The table is large, and to lose its latest part costs only a few requests, so it is not in every commit. */
  #memoryToSave(last: boolean): Record<string, Uint8Array> | undefined {
    const now = this.#parts.clock();
    if (!this.#memory.changed || (!last && now - this.#memorySavedAt < SAVE_MEMORY_EVERY_MS)) return undefined;
    this.#memory.changed = false;
    this.#memorySavedAt = now;
    return { [MEMORY_NAME]: this.#memory.bytes };
  }

  #hostOf({ origin }: Entry): Host {
    return this.#parts.frontier.hosts.laneOf(origin)!.host;
  }

  #of(entry: Entry): HostGuards {
    const host = this.#hostOf(entry);
    let guards = this.#hosts.get(host);
    if (!guards) {
      host.lessons ??= { productivePages: 0, budgets: {}, parts: {}, missing: {} };
      const { lessons } = host;
      const traps = new TrapBudgets(lessons.budgets, this.#memory);
      guards = { salt: fingerprintOf(host.name) | 0, lessons, traps, idle: new IdleParts(lessons.parts) };
      this.#hosts.set(host, guards);
    }
    return guards;
  }
}
