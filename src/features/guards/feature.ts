import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Changes, Feature, Lookup } from "../../core/feature.js";
import type { Fetched, Outcome } from "../../core/outcome.js";
import { addReader } from "../../core/parse/page-reader.js";
import type { ParseJob } from "../../core/parse/parser.js";
import { fingerprintOf } from "../../model/hash.js";
import { isList, type Link, LinkFlag } from "../../model/links.js";
import type { Message } from "../../model/messages.js";
import type { Suspicion, UrlRecord, Verdict, VisitRecord } from "../../model/records.js";
import { Glob } from "../../url/glob.js";
import { MISSING_PAGE } from "../../url/key.js";
import { patternOf } from "../../url/patterns.js";
import { skip } from "../../url/rules.js";
import { Duplicates } from "./duplicates.js";
import { type Examined, examine } from "./examine.js";
import { Fingerprints } from "./fingerprints.js";
import { IgnoredParameters } from "./ignored-parameters.js";
import type { Cut, GuardSettings, GuardsSummary } from "./index.js";
import { type HostGuards, Learning } from "./learning.js";
import { reader } from "./reader.js";
import { packSketch } from "./sketch.js";
import { Soft404 } from "./soft-404.js";
import { partsOf } from "./url-parts.js";
import { causeAgainst } from "./useless-kinds.js";
import { unknownAmong, Yields } from "./yields.js";

const MAX_CUTS = 1000;
/** Goes up when the rules for copies change, so that stored marks are decided anew. */
const EDITION = 2;
const NO_MARKS = { duplicateOf: undefined, similarTo: undefined, soft404: false, rule: undefined };

/** Brings the guards to bear on a run: before a fetch, after it, and when a verdict must be undone. */
export class Guards implements Feature<GuardsSummary> {
  readonly #cuts = new Map<string, Cut>();
  readonly #run: RunContext;
  readonly #settings: GuardSettings;
  readonly #trusted: Glob[];
  readonly #marks: Fingerprints;
  readonly #duplicates: Duplicates;
  readonly #soft404: Soft404;
  readonly #learning: Learning;
  readonly #parameters: IgnoredParameters;
  readonly #yields: Yields;
  #examined = new Map<Fetched, Examined>();
  readonly #admitted = new Map<CrawlUrl, Suspicion>();
  /** Hosts that have had a page since the last look at whether they took a verdict back. */
  readonly #active = new Set<HostGuards>();

  static async restore(run: RunContext, settings: GuardSettings): Promise<Guards> {
    const guards = new Guards(run, settings);
    if (settings.guards) await guards.#learning.restore();
    return guards;
  }

  private constructor(run: RunContext, settings: GuardSettings) {
    const { store, seen, discovery } = run;
    this.#settings = settings;
    this.#run = run;
    this.#trusted = settings.trust.map((text) => new Glob(text));
    this.#marks = new Fingerprints(store, seen);
    this.#duplicates = new Duplicates(run, this.#marks, (url) => this.trusts(url));
    this.#soft404 = new Soft404(run, this.#duplicates);
    this.#learning = new Learning(run);
    this.#parameters = new IgnoredParameters(this.#marks);
    this.#yields = new Yields(seen, discovery, this.#learning);
  }

  async start(): Promise<void> {
    await this.#run.whenChanged("guardedBy", [this.#settings.guards, this.#settings.trust, EDITION], () =>
      this.#judgeAgain(),
    );
  }

  async load(origins: readonly string[]): Promise<void> {
    if (this.#settings.guards) await this.#learning.load(origins);
  }

  trusts(url: string): boolean {
    return !this.#settings.guards || this.#trusted.some((glob) => glob.matches(url));
  }

  admit(entry: CrawlUrl): Verdict | Lookup | undefined {
    if (entry.flags & LinkFlag.Wanted) return undefined;
    if (this.#needsScreening(entry)) return () => this.#screen(entry);
    const { suspicion, flags, url } = entry;
    if (!entry.counts || entry.chain || flags & (LinkFlag.Form | LinkFlag.Seed) || this.trusts(url)) return undefined;
    const useless =
      flags & (LinkFlag.Listed | LinkFlag.Embed) ? undefined : this.#learning.of(entry).kinds.admit(entry);
    if (useless) return this.#cut(entry, "no-content", useless.kind, useless.evidence);
    if (!suspicion) return undefined;
    const evidence = this.#learning.of(entry).traps.admit(entry.url, suspicion);
    if (evidence) return this.#cut(entry, "trap", suspicion.pattern, evidence);
    this.#admitted.set(entry, suspicion);
    return undefined;
  }

  release(entry: CrawlUrl): void {
    const suspicion = this.#admitted.get(entry);
    this.#admitted.delete(entry);
    // The commit of a host's last outcome may have taken the host out of memory.
    if (!this.#settings.guards || !this.#run.frontier.hosts.queueOf(entry.origin)) return;
    const host = this.#learning.of(entry);
    host.kinds.release(entry);
    if (suspicion) host.traps.release(suspicion);
    this.#active.add(host);
  }

  beforeParse(entry: CrawlUrl, job: ParseJob): undefined {
    if (!this.#settings.guards) return;
    const isProbe = entry.auxiliary && !isList(entry);
    const wantsFacts = isProbe || entry.suspicion !== undefined || partsOf(entry.key).some(({ isToken }) => isToken);
    addReader(job, reader, { wantsFacts });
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
      const page = examine(fetched, this.#learning.of(fetched.entry));
      this.#examined.set(fetched, page);
      marks.push(...page.marks, ...page.parts.map(({ without }) => fingerprintOf(without)));
    }
    await this.#marks.loadVisited(marks);
    return outcomes;
  }

  onRecord(fetched: Fetched): void {
    const { entry, parsed, standing } = fetched;
    const page = this.#examined.get(fetched);
    fetched.twin = page && this.#duplicates.samePayload(parsed.capture.digest, page.digest)?.visit;
    if (!entry.previous || standing.kind === "same" || standing.kind === "doubted") return;
    entry.soft404 = false;
    this.#duplicates.forget(entry);
  }

  async onLinks(page: Fetched, links: readonly Link[], visit: VisitRecord): Promise<readonly Link[]> {
    if (this.#settings.guards && !page.parsed.isListing) page.suspects = await this.#judge(page, visit, links);
    return links;
  }

  flush(isLast: boolean): Changes {
    return { marks: this.#marks.takeChanges(), blobs: this.#learning.blobsToSave(isLast) };
  }

  /** Queues again what was set aside on evidence that no longer holds. */
  async afterCommit(): Promise<void> {
    await this.#soft404.settle();
    await this.#duplicates.settle();
    const hosts = [...this.#active];
    this.#active.clear();
    for (const { host, traps, idle, kinds } of hosts) {
      const revived = { trap: traps.revived, duplicate: idle.revoked, "no-content": kinds.takeRevival() };
      const reasons = (Object.keys(revived) as Cut["reason"][]).filter((reason) => revived[reason]);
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

  /** Other workers have fetched pages that may be copies of these, or have marked some. */
  async onMessages(messages: readonly Message[]): Promise<void> {
    for (const message of messages) {
      if (message.kind === "rival") this.#duplicates.propose(message.page, message.rival);
      else if (message.kind === "copy") this.#takeVerdict(this.#run.seen.get(message.key)!, message);
    }
    const copied = messages.flatMap((message) => (message.kind === "copied" ? message.page : []));
    const { store, seen, commits } = this.#run;
    for (const entry of (await store.findByFingerprint(copied)).map((record) => seen.adopt(record)))
      if (entry.duplicateOf !== undefined) this.#duplicates.demote(entry);
    if (this.#duplicates.hasWork) commits.hurry();
  }

  /** What messages have brought up is settled after the next commit. */
  onIdle(): boolean {
    return this.#duplicates.hasWork;
  }

  /** The last pages have yet to be compared. */
  async onEnd(): Promise<void> {
    if (!this.#duplicates.hasWork) return;
    await this.#run.commits.commit();
    await this.#duplicates.settle();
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
    const { seen, settings } = this.#run;
    const { entry, parsed } = fetched;
    const host = this.#learning.of(entry);
    const page = this.#examined.get(fetched);
    const news = parsed.type === "html" ? page?.news : undefined;
    // All of an application's shells are alike, whatever their pages are.
    const isMereShell = fetched.unrendered !== undefined && parsed.shell === "empty";
    if (entry.auxiliary) {
      if (isMereShell) return undefined;
      if (news && entry.url.includes(`/${MISSING_PAGE}`)) await this.#soft404.learn(fetched, news, host.lessons);
      else if (page?.news) host.noise.learn(patternOf(entry.url), page.news.unseen);
      return undefined;
    }
    const cause = isMereShell ? undefined : causeAgainst(fetched, page, !settings.ignoreRobots);
    // A page that names another as canonical, or has a box to log in, is exported for a price of its own.
    const isExported = page?.news !== undefined && (page.isIndexable || settings.ignoreRobots);
    const isUseless =
      cause !== undefined &&
      (isExported ? page.news!.isBlank : !(page?.news?.productive && 3 * page.news.unseen[0] >= page.news.own.length));
    if (cause) host.kinds.onDoubtful(entry, cause, isUseless);
    this.#active.add(host);
    if (parsed.location) return undefined;
    const exempt = this.trusts(entry.url);
    const twin = page && !isMereShell && !page.news?.productive ? this.#duplicates.twinOf(page) : undefined;
    if (page && !isMereShell) {
      if (page.sketch) visit.sketch = packSketch(page.sketch);
      if (page.parts.length > 0) this.#parameters.compare(page, visit, unknownAmong(links, seen), host.idle);
      this.#duplicates.judge(page, visit);
      if (news && !exempt) await this.#soft404.judge(fetched, news, host.lessons);
      if (!cause && !entry.soft404) host.kinds.onKept(entry);
      if ((isExported || !cause) && !entry.soft404 && entry.duplicateOf === undefined && !page.news?.isBlank)
        host.kinds.creditWayTo(entry);
      if (!exempt && this.#yields.wantsSecondLook(fetched, page, links)) await this.#yields.lookAgain(entry);
    }
    const exactCopy = visit.revisit !== undefined && !isMereShell;
    return this.#yields.settle({ fetched, page, links, exempt, exactCopy, isUseless, twin });
  }

  /** Another worker has found that one of this run's pages is a copy, or is one no longer. */
  #takeVerdict(
    entry: CrawlUrl,
    { duplicateOf, soft404, rule }: Pick<UrlRecord, "duplicateOf" | "soft404" | "rule">,
  ): void {
    if (entry.state !== "fetched" || this.trusts(entry.url)) return;
    // A page that is given two originals shows that those are alike too.
    if (duplicateOf !== undefined && entry.duplicateOf !== undefined)
      this.#duplicates.propose(entry.duplicateOf, duplicateOf);
    else if (duplicateOf !== undefined) this.#duplicates.demote(entry);
    this.#run.seen.touch(Object.assign(entry, { duplicateOf, soft404, rule }));
  }

  /** Takes back the verdicts on pages that are exempt now, and compares the other copies anew. */
  async #judgeAgain(): Promise<void> {
    const { store, seen, commits } = this.#run;
    for await (const pages of store.pages({ state: "fetched" })) {
      for (const { record } of pages) {
        if (record.duplicateOf === undefined && !record.soft404 && !record.similarTo) continue;
        const entry = seen.adopt(record);
        if (this.trusts(entry.url)) seen.touch(Object.assign(entry, NO_MARKS));
        else if (entry.duplicateOf !== undefined) this.#duplicates.release(entry);
      }
      await this.#duplicates.settle();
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
