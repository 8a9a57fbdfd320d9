import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Changes, Feature, Lookup, PageRequest, RecordResult } from "../../core/feature.js";
import type { OriginQueue, Pool } from "../../core/frontier/host.js";
import type { Failed, Fetched, Outcome, UrlOutcome } from "../../core/outcome.js";
import { addReader } from "../../core/parse/page-reader.js";
import type { ParseJob } from "../../core/parse/parser.js";
import { digestOf } from "../../core/parse/read-body.js";
import { usableLinks } from "../../core/recorder.js";
import { termsOf } from "../../core/visits.js";
import { failure } from "../../model/fetcher.js";
import { isFeed } from "../../model/links.js";
import type { Priority } from "../../model/order.js";
import type { Ending, VisitRecord } from "../../model/records.js";
import { documentOf } from "../../model/records.js";
import { Semaphore } from "../../model/semaphore.js";
import { isTemporaryRedirect } from "../../url/redirects.js";
import type { Outage } from "./index.js";
import { Health } from "./outages/bad-news.js";
import { Outages } from "./outages/outages.js";
import { reader } from "./reader.js";
import { Removals } from "./removals.js";
import { changeOf, conditionalHeaders, confirms, isSuccess, noteSighting, standingOf, watchOf } from "./revisits.js";
import { Round } from "./round.js";
import { SecondLooks } from "./second-looks.js";

/** Two versions of a page are compared in memory, so larger ones take turns. */
const LARGE_BYTES = 1 << 19;

/** Any run may fetch a page again: for a publisher's notice, say. Only a recrawl has a `Round` that chooses pages. */
export class Revisits implements Feature<{ outages: Outage[] }> {
  readonly #run: RunContext;
  readonly #region: string | undefined;
  readonly #round: Round | undefined;
  readonly #outages: Outages;
  readonly #looks: SecondLooks;
  readonly #removals: Removals;
  /** The marks of the page that is being recorded, from before the guards judged it anew. */
  #marks: Pick<CrawlUrl, "soft404" | "rule"> | undefined;
  readonly #large = new Semaphore(1);

  constructor(run: RunContext, region: string | undefined) {
    this.#run = run;
    this.#region = region;
    this.#round = run.plan.round && new Round(run, run.plan.round);
    const health = new Health();
    this.#outages = new Outages(run, health);
    this.#removals = new Removals(run, health);
    this.#looks = new SecondLooks(run);
  }

  get goesOnWhenFull(): boolean {
    return this.#round !== undefined;
  }

  get isPreparing(): boolean {
    return !this.#run.passes.areDelegated && (this.#round?.isReadingLists ?? false);
  }

  get limit(): Ending | undefined {
    const { spent, limit } = this.#run.budget;
    return spent >= limit ? "budget" : undefined;
  }

  async start(): Promise<void> {
    await this.#round?.begin();
  }

  prioritise(url: CrawlUrl): Priority | undefined {
    return this.#round?.priorityOf(url);
  }

  onQueued(url: CrawlUrl): void {
    this.#round?.onQueued(url);
  }

  hold(queue: OriginQueue): Pool | undefined {
    return this.#outages.hold(queue) ?? this.#round?.hold(queue);
  }

  admit(url: CrawlUrl): Lookup | undefined {
    if (this.#outages.isDown(url)) return () => void this.#outages.spare(url);
    if (!url.needsPrevious) return undefined;
    return async (): Promise<undefined> => {
      url.previous = (await this.#run.store.page(url.key))?.visit ?? null;
    };
  }

  beforeFetch(url: CrawlUrl, request: PageRequest): void {
    this.#round?.onRequest(url);
    request.headers = conditionalHeaders(url, this.#run.plan.headersSince);
  }

  beforeParse(url: CrawlUrl, job: ParseJob): Promise<(() => void) | undefined> | undefined {
    return url.previous?.record && this.#compare(url, url.previous, job);
  }

  afterParse(page: Fetched, request: PageRequest): Fetched | Failed {
    const { entry, response } = page;
    this.#round?.onResponse(entry, response.status);
    if (response.status !== 304 || !request.headers?.length || confirms(response, entry.previous!)) return page;
    entry.previous!.etag = entry.previous!.lastModified = undefined;
    this.#round?.refund(entry);
    return { kind: "failed", entry, response, failure: failure("cancelled", "it is asked for again, whole") };
  }

  async beforeRecord(outcomes: Outcome[]): Promise<Outcome[]> {
    const { isReplay } = this.#run.plan;
    const isRevisit = (outcome: Outcome): outcome is Fetched => outcome.kind === "fetched" && !!outcome.entry.previous;
    const judge = (page: Fetched): Fetched => Object.assign(page, { standing: standingOf(page, page.entry.previous!) });
    const passed = outcomes.filter((each) => isReplay || !isRevisit(each) || !this.#outages.holds(judge(each)));
    const due: Outcome[] = [];
    for (const each of [...(await this.#outages.takeReleased()), ...passed]) {
      // They are judged again, since an outage that has become the truth changes what its responses mean.
      if (isRevisit(each)) judge(each);
      if (!isReplay && isRevisit(each) && (await this.#looks.holds(each, this.#region !== undefined)))
        this.#outages.expectAgain(each);
      else due.push(each);
    }
    if (this.#looks.isCrowded) this.#looks.release();
    return due;
  }

  onRecord(page: Fetched): void {
    const { id, seen, commits } = this.#run;
    const { entry, response, parsed, standing } = page;
    const previous = entry.previous ?? undefined;
    const isHop = entry.chain !== undefined;
    // In a recrawl, a page that is fetched for the first time is a change.
    const mayChange = !entry.auxiliary && (previous || (this.#round && entry.state === "queued"));
    const change = mayChange ? changeOf(page, previous) : undefined;
    const stored = isFeed(entry, parsed) ? undefined : change;
    if (stored || (previous && isHop && !parsed.location)) commits.setChange(entry.url, stored);
    page.change = stored?.isMinor ? undefined : stored;
    const isReplaced = standing.kind === "replaced" && isSuccess(previous) && isSuccess(response);
    this.#marks = isReplaced ? { soft404: entry.soft404, rule: entry.rule } : undefined;
    if (!previous) return;
    entry.wasCopy &&= standing.kind === "doubted";
    if (entry.hints?.wasCopy && standing.kind !== "doubted") entry.hints = { ...entry.hints, wasCopy: undefined };
    if (standing.kind === "doubted" && isSuccess(previous)) {
      const watch = watchOf(entry, previous);
      const isMissing = response.status === 404;
      if (isMissing) this.#removals.doubt(page);
      const missingSince = watch.missingSince ?? (isMissing ? id : undefined);
      entry.watch = { ...watch, missingSince, failures: isMissing ? 0 : (watch.failures ?? 0) + 1 };
      return;
    }
    const mayComeBack = isHop || (isSuccess(previous) && isTemporaryRedirect(response.status));
    if (parsed.location && mayComeBack) return;
    const links = standing.kind === "replaced" ? usableLinks(page) : [];
    const newLinks = links.filter(({ key }) => !seen.get(key)).length;
    noteSighting(page, previous, change !== undefined && (!change.isMinor || newLinks > 0), newLinks);
  }

  afterRecord(outcome: UrlOutcome, { verdict }: RecordResult): void {
    const { entry } = outcome;
    if (outcome.kind === "fetched" && this.#marks) this.#removals.review(outcome, this.#marks);
    if (!entry.inQueue) this.#looks.forget(entry);
    const watch = verdict && entry.lastTry && (entry.previous ? watchOf(entry, entry.previous) : entry.watch);
    if (watch) entry.watch = { ...watch, failures: (watch.failures ?? 0) + 1 };
  }

  flush(): Changes {
    this.#removals.reportSoft404s();
    return {};
  }

  async afterCommit(): Promise<void> {
    const { peers } = this.#run.plan;
    if (peers?.role === "worker" && this.isPreparing) await this.#round!.keepUpWith(peers);
    if (this.#outages.isCrowding) await this.#outages.settle();
  }

  async onIdle(): Promise<boolean> {
    const run = this.#run;
    if (!this.isPreparing) {
      const isReleased = this.#round?.releaseHops() || this.#looks.release();
      const hasAsked = isReleased || (await this.#outages.settle()) || (await this.#removals.confirm());
      if (!hasAsked && !this.#round?.usesRoom()) return false;
    } else if (run.limit || run.plan.peers) return false;
    else await this.#round!.choose();
    run.hurry();
    return true;
  }

  async onEnd(ending: Ending): Promise<void> {
    const { recorder, plan } = this.#run;
    await this.#outages.end();
    await recorder.record([]);
    const leavesEarly = plan.peers?.role === "worker" && (ending === "interrupted" || ending === "signed-out");
    if (ending !== "detached" && !leavesEarly) await this.#round?.end();
  }

  summary(): { outages: Outage[] } {
    return { outages: this.#outages.found };
  }

  /** Against a version that was never rendered, only what the server sent can have changed. */
  async #compare(url: CrawlUrl, previous: VisitRecord, job: ParseJob): Promise<(() => void) | undefined> {
    const { reread, isReplay } = this.#run.plan;
    const { response, sent } = job;
    previous.terms ??= termsOf(await reread(url.url, previous, 0));
    if (!isSuccess(previous) || !isSuccess(response) || url.auxiliary) return undefined;
    if (sent ? !previous.rendered : (await digestOf(response.body)) === previous.digest) return undefined;
    const before = sent ? documentOf(previous) : previous;
    const release = before.bytes + response.body.length > LARGE_BYTES ? await this.#large.acquire() : undefined;
    try {
      const hindsight = { firstLook: this.#looks.firstLookAt(url), restless: url.watch?.restless, guesses: isReplay };
      addReader(job, reader, { previous: await reread(url.url, before), region: this.#region, ...hindsight });
      return release;
    } catch (error) {
      release?.();
      throw error;
    }
  }
}
