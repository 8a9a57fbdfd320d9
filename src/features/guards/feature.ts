import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Changes, Feature, Lookup } from "../../core/feature.js";
import type { Fetched, Outcome } from "../../core/outcome.js";
import { addReader, readingOf } from "../../core/parse/page-reader.js";
import type { ParseJob } from "../../core/parse/parser.js";
import { fingerprintOf } from "../../model/hash.js";
import { type Link, LinkFlag } from "../../model/links.js";
import type { Message } from "../../model/messages.js";
import type { Suspicion, UrlRecord, Verdict, VisitRecord } from "../../model/records.js";
import { Glob } from "../../url/glob.js";
import { MISSING_PAGE } from "../../url/key.js";
import { patternOf } from "../../url/patterns.js";
import { skip } from "../../url/rules.js";
import { Originals } from "./duplicates.js";
import { type Examined, examine } from "./examine.js";
import { Fingerprints } from "./fingerprints.js";
import { IgnoredParameters } from "./ignored-parameters.js";
import type { Cut, GuardSettings, GuardsSummary } from "./index.js";
import { type HostGuards, Learning } from "./learning.js";
import { reader } from "./reader.js";
import { packSketch } from "./sketch.js";
import { Soft404Probes } from "./soft-404.js";
import { unknownAmong, Yields } from "./yields.js";

const MAX_CUTS = 1000;

/** Brings the guards to bear on a run: before a fetch, after it, and when a verdict must be undone. */
export class Guards implements Feature<GuardsSummary> {
  readonly #cuts = new Map<string, Cut>();
  readonly #run: RunContext;
  readonly #settings: GuardSettings;
  readonly #trusted: Glob[];
  readonly #marks: Fingerprints;
  readonly #originals: Originals;
  readonly #soft404: Soft404Probes;
  readonly #learning: Learning;
  readonly #parameters: IgnoredParameters;
  readonly #yields: Yields;
  #examined = new Map<Fetched, Examined>();
  readonly #admitted = new Map<CrawlUrl, Suspicion>();
  /** Hosts that have had a page since the last look at whether they took a verdict back. */
  readonly #active = new Set<HostGuards>();

  static async restore(run: RunContext, settings: GuardSettings): Promise<Guards> {
    const guards = new Guards(run, settings);
    if (settings.guards) await guards.#learning.restore(run.store);
    return guards;
  }

  private constructor(run: RunContext, settings: GuardSettings) {
    const { store, seen, frontier, discovery, clock } = run;
    this.#settings = settings;
    this.#run = run;
    this.#trusted = settings.trust.map((text) => new Glob(text));
    this.#marks = new Fingerprints(store, seen);
    this.#originals = new Originals(store, seen, this.#marks);
    this.#soft404 = new Soft404Probes(seen, discovery, this.#originals);
    this.#learning = new Learning(frontier, clock);
    this.#parameters = new IgnoredParameters(this.#marks);
    this.#yields = new Yields(seen, discovery, this.#learning);
  }

  async start(): Promise<void> {
    await this.#run.whenChanged("guardedBy", [this.#settings.guards, this.#settings.trust], () => this.#pardon());
  }

  trusts(url: string): boolean {
    return !this.#settings.guards || this.#trusted.some((glob) => glob.matches(url));
  }

  admit(entry: CrawlUrl): Verdict | Lookup | undefined {
    if (this.#needsScreening(entry)) return () => this.#screen(entry);
    const { suspicion } = entry;
    if (!suspicion || !entry.counts || entry.chain || entry.flags & LinkFlag.Form || this.trusts(entry.url))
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

  beforeParse(_url: CrawlUrl, job: ParseJob): undefined {
    if (this.#settings.guards) addReader(job, reader, undefined);
  }

  /** Reads a batch of responses, and looks up all that judging them will need in one go. */
  async beforeRecord(outcomes: Outcome[]): Promise<Outcome[]> {
    // A map that is cleared keeps its old contents alive until a full collection, and with them whole responses.
    this.#examined = new Map();
    if (!this.#settings.guards) return outcomes;
    const marks: number[] = [];
    for (const fetched of outcomes) {
      if (fetched.kind !== "fetched" || fetched.standing.kind !== "replaced") continue;
      if (
        fetched.response.status !== 200 ||
        fetched.response.body.length === 0 ||
        fetched.entry.flags & LinkFlag.Sitemap
      )
        continue;
      // A list of results only quotes its records, which must still be news when they come.
      if (fetched.parsed.isListing) continue;
      const page = examine(fetched, this.#learning.of(fetched.entry), this.#learning.memory);
      this.#examined.set(fetched, page);
      marks.push(...page.marks, ...page.parts.map(({ without }) => fingerprintOf(without)));
    }
    await this.#marks.loadVisited(marks);
    return outcomes;
  }

  onRecord(fetched: Fetched): void {
    const { entry, parsed, standing } = fetched;
    const page = this.#examined.get(fetched);
    fetched.twin = page && this.#originals.samePayload(parsed.capture.digest, page.digest)?.visit;
    if (!entry.previous || standing.kind === "same" || standing.kind === "doubted") return;
    // It has other content now, or none. What was said of it, and of its copies, must be decided anew.
    entry.soft404 = false;
    if (entry.duplicateOf === undefined) this.#originals.doubt(entry);
    entry.duplicateOf = undefined;
  }

  async onLinks(page: Fetched, links: readonly Link[], visit: VisitRecord): Promise<readonly Link[]> {
    if (this.#settings.guards && !page.parsed.isListing && !page.parsed.location)
      page.suspects = await this.#judge(page, visit, links);
    return links;
  }

  flush(isLast: boolean): Changes {
    return { marks: this.#marks.takeChanges(), blobs: this.#learning.blobsToSave(isLast) };
  }

  /** Queues again what was set aside on evidence that no longer holds. */
  async afterCommit(): Promise<void> {
    await this.#originals.followDemoted();
    await this.#originals.checkDoubted();
    const hosts = [...this.#active];
    this.#active.clear();
    for (const { host, traps, idle } of hosts) {
      const reasons = [...(traps.revived ? ["trap" as const] : []), ...(idle.revoked ? ["duplicate" as const] : [])];
      traps.revived = idle.revoked = false;
      for (const { origin } of host.queues) {
        for (const reason of reasons) {
          for (const [name, cut] of this.#cuts)
            if (cut.origin === origin && cut.reason === reason) this.#cuts.delete(name);
          await this.#run.discovery.reconsider({ origin, reason });
        }
      }
    }
  }

  async onMessages(messages: readonly Message[]): Promise<void> {
    const rivals = messages.filter((message) => message.kind === "rival");
    for (const message of messages.filter((each) => each.kind === "copy")) {
      const entry = this.#run.seen.get(message.key)!;
      // A page that is given two originals shows that those are alike too.
      if (entry.duplicateOf !== undefined && message.duplicateOf !== undefined)
        rivals.push({ kind: "rival", page: entry.duplicateOf, rival: message.duplicateOf });
      this.#takeVerdict(entry, message);
    }
    await this.#compareRivals(rivals);
    await this.#confirmOriginals(messages.flatMap((message) => (message.kind === "copied" ? message.page : [])));
  }

  summary(): GuardsSummary {
    return { cuts: [...this.#cuts.values()] };
  }

  /** Whether an entry may be another spelling of a known page, and so must pass `#screen` before it is fetched. */
  #needsScreening(entry: CrawlUrl): boolean {
    if (entry.screened || !entry.counts || entry.flags & LinkFlag.Form || !this.#settings.guards) return false;
    return this.#parameters.isDoubtful(entry, this.#learning.of(entry).idle) && !this.trusts(entry.url);
  }

  async #screen(entry: CrawlUrl): Promise<Verdict | undefined> {
    const finding = await this.#parameters.screen(entry, this.#learning.of(entry).idle);
    return finding && this.#cut(entry, "duplicate", finding.rule, finding.evidence);
  }

  /**
   * Judges a fetched page. Returns the suspicion of each link to an unknown URL if the page is barren,
   * and undefined if it vouches for its links. The links must be loaded into the seen set, and not yet met.
   */
  async #judge(
    fetched: Fetched,
    visit: VisitRecord,
    links: readonly Link[],
  ): Promise<Map<Link, Suspicion> | undefined> {
    const { seen } = this.#run;
    const { entry, parsed } = fetched;
    const host = this.#learning.of(entry);
    const page = this.#examined.get(fetched);
    const { title, type } = parsed;
    const profile = readingOf(parsed, reader);
    const news = type === "html" ? page?.news : undefined;
    const reading = news && profile && { entry, title, profile, own: news.own, productive: news.productive };
    // All of an application's shells are alike, whatever their pages are.
    const isMereShell = fetched.unrendered !== undefined && parsed.shell === "empty";
    if (entry.auxiliary) {
      if (isMereShell) return undefined;
      if (reading && entry.url.includes(`/${MISSING_PAGE}`)) await this.#soft404.learn(reading, host.lessons);
      else if (page?.news) host.noise.learn(patternOf(entry.url), page.news.unseen);
      return undefined;
    }
    const exempt = this.trusts(entry.url);
    const twin = page && !isMereShell && !page.news?.productive ? this.#originals.twinOf(page) : undefined;
    this.#active.add(host);
    if (page && !isMereShell) {
      if (page.sketch) visit.sketch = packSketch(page.sketch);
      if (page.parts.length > 0) this.#parameters.compare(page, visit, unknownAmong(links, seen), host.idle);
      this.#originals.judge(page, visit, exempt);
      if (reading && !exempt) await this.#soft404.judge(reading, host.lessons);
      if (!exempt && this.#yields.wantsSecondLook(fetched, page, links)) await this.#yields.lookAgain(entry);
    }
    return this.#yields.settle({
      fetched,
      page,
      links,
      exempt,
      exactCopy: visit.revisit !== undefined && !isMereShell,
      twin,
    });
  }

  /** Different workers have fetched each `page` and its `rival`, perhaps at the same time. */
  async #compareRivals(pairs: readonly { page: number; rival: number }[]): Promise<void> {
    const originals = await this.#originals.originalsOf(pairs.flatMap(({ page, rival }) => [page, rival]));
    for (const pair of pairs) {
      const [page, rival] = [originals(pair.page), originals(pair.rival)];
      if (page && rival && ![page, rival].some(({ entry }) => this.trusts(entry.url)))
        this.#originals.judgeLate(page, rival);
    }
  }

  /** Other workers have marked copies of these pages. Where one is a copy itself by now, they must follow. */
  async #confirmOriginals(fingerprints: readonly number[]): Promise<void> {
    await this.#marks.load(fingerprints);
    for (const page of fingerprints.map((fingerprint) => this.#marks.get(fingerprint)))
      if (page?.entry.duplicateOf !== undefined) this.#originals.demote(page.entry);
  }

  /** Another worker has found that one of this run's pages is a copy, or is one no longer. */
  #takeVerdict(
    entry: CrawlUrl,
    { duplicateOf, soft404, rule }: Pick<UrlRecord, "duplicateOf" | "soft404" | "rule">,
  ): void {
    if (entry.state !== "fetched" || this.trusts(entry.url)) return;
    if (duplicateOf !== undefined && entry.duplicateOf === undefined) this.#originals.demote(entry);
    this.#run.seen.touch(Object.assign(entry, { duplicateOf, soft404, rule }));
  }

  /** Takes back the verdicts on fetched pages that are exempt now. The store must be up to date. */
  async #pardon(): Promise<void> {
    const { store, seen, commits } = this.#run;
    if (this.#settings.guards && this.#trusted.length === 0) return;
    for await (const pages of store.pages({ state: "fetched" })) {
      for (const { record } of pages) {
        if ((record.duplicateOf === undefined && !record.soft404) || !this.trusts(record.url)) continue;
        const entry = Object.assign(seen.adopt(record), { duplicateOf: undefined, soft404: false, rule: undefined });
        seen.touch(entry);
      }
      await commits.commitIfFull();
    }
  }

  #cut({ origin }: CrawlUrl, reason: Cut["reason"], pattern: string, evidence: string): Verdict {
    const name = `${origin} ${pattern}`;
    const cut = this.#cuts.get(name) ?? { origin, reason, pattern, urls: 0 };
    cut.urls++;
    if (this.#cuts.size < MAX_CUTS) this.#cuts.set(name, cut);
    this.#run.frontier.hosts.touch(this.#run.frontier.hosts.queueOf(origin)!.host);
    return skip(reason, evidence);
  }
}
