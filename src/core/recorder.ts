import type { Robots } from "../content/robots/robots.js";
import type { ChangeRecord } from "../model/changes.js";
import type { FetchResponse } from "../model/fetcher.js";
import { LIMITS } from "../model/limits.js";
import { type Link, LinkFlag, packLinks } from "../model/links.js";
import type { State, UrlRecord, Verdict, VisitRecord } from "../model/records.js";
import { conversionRecord, revisitRecords, screenshotRecord } from "../warc/records.js";
import type { RunContext } from "./context.js";
import type { CrawlUrl } from "./crawl-url.js";
import type { RecordResult } from "./feature.js";
import type { Fetched, Outcome, UrlOutcome } from "./outcome.js";
import { INHERITED } from "./redirects.js";
import { retryOrGiveUp } from "./retry-policy.js";
import { type Archived, failedVisit, hasSameHeaders, repeatedVisit, visitOf } from "./visits.js";

/** A page's final outcome, for whoever watches the crawl. It is valid only during the call. */
export interface Recorded {
  record: UrlRecord;
  visit: VisitRecord;
  response?: FetchResponse;
  /** The page as it was rendered, if it was. */
  html?: Uint8Array;
  links: readonly Link[];
  /** Why it failed. */
  rule?: string;
  change?: ChangeRecord;
  /** The robots.txt of its origin. */
  robots?: Robots;
}

/** Turns outcomes into archive records, visits, states and new URLs. */
export class Recorder {
  /** Origins whose robots.txt has changed, so that what it refused is due for another look. */
  readonly changedRobots = new Set<string>();
  readonly #run: RunContext;

  constructor(run: RunContext) {
    this.#run = run;
  }

  async record(batch: Outcome[]): Promise<void> {
    const { seen, frontier, features, discovery, settings } = this.#run;
    let outcomes = batch;
    for (const feature of features) if (feature.beforeRecord) outcomes = await feature.beforeRecord(outcomes);
    const pages = outcomes
      .filter((each) => each.kind === "fetched")
      .filter(({ standing }) => standing.kind === "replaced");
    await seen.load(pages.map(({ parsed }) => parsed.links));
    await this.#recordSideRequests();
    for (const outcome of outcomes) {
      if (outcome.kind === "prepared") continue;
      const result: RecordResult = { wasQueued: outcome.entry.state === "queued" };
      if (outcome.kind === "fetched") result.visit = await this.#recordPage(outcome);
      else {
        result.verdict = await this.#verdictOn(outcome);
        result.visit = result.verdict && this.#recordVerdict(outcome, result.verdict);
      }
      for (const feature of features) feature.afterRecord?.(outcome, result);
      // A redirect may yet lead back here, and the response then must be held against the version before it.
      if (!outcome.entry.inQueue && !(outcome.kind === "fetched" && outcome.parsed.location))
        outcome.entry.previous = undefined;
      frontier.giveBack(outcome.entry);
    }
    if (settings.ascend) await discovery.ascend(pages.map(({ entry }) => entry));
    await frontier.admit();
  }

  /** Adds a response from before a URL's current visit to its history, and changes nothing else. */
  async recordOlder(page: Fetched): Promise<void> {
    const visit = { ...visitOf(page, await this.#archive(page)), isOlder: true };
    this.#addVisit({ record: page.entry, visit, links: [] });
  }

  async #recordSideRequests(): Promise<void> {
    const { requester, features, plan } = this.#run;
    for (const records of requester.unarchived.splice(0)) await plan.archive.append(...records);
    const loaded = requester.robots.loaded.splice(0);
    for (const { queue, hasChanged } of loaded) if (hasChanged) this.changedRobots.add(queue.origin);
    const keys = loaded.flatMap(({ queue }) => queue.urls.best?.key ?? []);
    // Together, so that a remote store can join their lookups.
    for (const feature of keys.length > 0 ? features : []) await Promise.all(keys.map((key) => feature.onSite?.(key)));
  }

  async #verdictOn(outcome: Exclude<UrlOutcome, Fetched>): Promise<Verdict | undefined> {
    if (outcome.kind === "failed") return retryOrGiveUp(this.#run, outcome);
    return outcome.kind === "lookup" ? outcome.lookUp() : outcome.verdict;
  }

  /** A page that was fetched before keeps its stored version through any failure or new rule. */
  #recordVerdict(outcome: Exclude<UrlOutcome, Fetched>, verdict: Verdict): VisitRecord | undefined {
    const { entry } = outcome;
    const aside = (entry.state === "fetched" || entry.state === "retired") && !(entry.chain && !entry.previous);
    if (aside) {
      this.#leaveQueue(entry, entry.state === "retired" ? entry.rule : `not renewed at the last try: ${verdict.rule}`);
      entry.lastTry = { reason: verdict.reason, rule: verdict.rule };
    } else this.#finish(entry, verdict.state, verdict);
    if (verdict.state !== "failed") return undefined;
    const response = outcome.kind === "failed" ? outcome.response : undefined;
    const visit = { ...failedVisit(entry, verdict.reason, response, this.#run.clock()), aside };
    return this.#addVisit({ record: entry, visit, links: [], rule: verdict.rule });
  }

  async #recordPage(page: Fetched): Promise<VisitRecord> {
    const { frontier, features } = this.#run;
    const { entry, response, standing, rendition } = page;
    for (const feature of features) feature.onRecord?.(page);
    const archived = await this.#archive(page);
    const visit =
      standing.kind === "same" ? repeatedVisit(entry.previous!, response, archived.revisit) : visitOf(page, archived);
    const links = standing.kind === "replaced" ? usableLinks(page) : [];
    const queue = frontier.hosts.queueOf(entry.origin)!;
    queue.failures = 0;
    if (standing.kind === "replaced") await this.#takeIn(page, visit, links);
    else if (standing.kind === "gone") this.#finish(entry, "retired", standing.verdict);
    else if (standing.kind === "doubted") {
      visit.aside = true;
      this.#leaveQueue(entry, standing.rule);
    } else
      this.#leaveQueue(
        entry,
        entry.duplicateOf !== undefined || entry.soft404 || entry.reason ? entry.rule : undefined,
      );
    const { change } = page;
    return this.#addVisit({
      record: entry,
      visit,
      response,
      html: rendition?.html,
      links,
      rule: entry.rule,
      change,
      robots: queue.robots,
    });
  }

  /** Makes a response its URL's current one, and follows where it leads. */
  async #takeIn(page: Fetched, visit: VisitRecord, own: readonly Link[]): Promise<void> {
    const { discovery, redirects, features } = this.#run;
    const { entry, response, parsed } = page;
    const chain = parsed.location && own.length > 0 ? [...(entry.chain ?? []), entry.fingerprint] : undefined;
    if (chain && chain.length > LIMITS.redirects) {
      [visit.failure, visit.location] = ["redirect-loop", undefined];
      const rule = `still redirects after ${LIMITS.redirects} hops, to ${parsed.location}`;
      return this.#finish(entry, "failed", { state: "failed", reason: "redirect-loop", rule });
    }
    this.#finish(entry, "fetched");
    let links = own;
    for (const feature of features) if (feature.onLinks) links = await feature.onLinks(page, links, visit);
    visit.links = packLinks(
      chain ? [await redirects.follow(entry, response, own[0]!, chain)] : discovery.follow(entry, links, page.suspects),
    );
  }

  /** A payload that the archive holds already is not stored again. */
  async #archive(page: Fetched): Promise<Archived> {
    const { plan, clock } = this.#run;
    const { entry, response, shell, twin, rendition, standing } = page;
    const { capture } = page.parsed;
    const earlier = standing.kind === "same" ? entry.previous : twin && hasSameHeaders(page, twin) ? twin : undefined;
    const archived: Archived = { record: shell?.record ?? earlier?.record, revisit: undefined };
    if (!archived.record) {
      const { file, offset, length } = await plan.archive.append(capture.response, capture.request);
      archived.record = { file, offset, length, url: response.url, at: response.startedAt };
    } else if (!shell) {
      archived.revisit = await plan.archive.append(
        ...revisitRecords(response, earlier!.digest!, archived.record, capture.id),
      );
    }
    if (!rendition || standing.kind === "same") return archived;
    const { html, digest, screenshot } = rendition;
    const record = conversionRecord({ ...response, url: entry.url }, (shell ?? capture).id, rendition, clock());
    const picture = screenshot && screenshotRecord(entry.url, screenshot, clock());
    const loaded = picture ? Buffer.concat([picture, rendition.loaded]) : rendition.loaded;
    const position = await plan.archive.append(record, loaded);
    const lengths = { bytes: html.length, loaded: loaded.length, screenshot: picture?.length };
    return { ...archived, rendered: { ...position, digest, ...lengths } };
  }

  #finish(entry: CrawlUrl, state: State, verdict?: Verdict): void {
    const { seen, frontier } = this.#run;
    if (entry.counts && state !== "skipped") {
      const { host } = frontier.hosts.queueOf(entry.origin)!;
      host.pages++;
      frontier.hosts.touch(host);
    }
    seen.setState(entry, state, verdict);
    this.#leaveQueue(entry, verdict?.rule);
  }

  #leaveQueue(entry: CrawlUrl, rule: string | undefined): void {
    entry.rule = rule;
    entry.lastTry = undefined;
    entry.inQueue = false;
    entry.attempts = entry.notBefore = 0;
    if (entry.hints?.notified) entry.hints = { ...entry.hints, notified: undefined };
    if (entry.state !== "skipped") entry.chain = undefined;
    this.#run.seen.touch(entry);
    if (entry.flags & LinkFlag.Seed) this.#run.roots.onFinished(entry);
  }

  #addVisit(recorded: Recorded): VisitRecord {
    const { commits, downloads, driver } = this.#run;
    const { visit } = recorded;
    commits.addVisit(visit);
    if (!visit.notModified) downloads.add(visit.bytes);
    driver.onRecorded(recorded);
    return visit;
  }
}

/** A probe leads nowhere. A page that answers in place of a sitemap or an image is an error page, whatever its status. */
export function usableLinks({ entry, parsed: { type, links, location } }: Fetched): readonly Link[] {
  if (entry.auxiliary && !(entry.flags & LinkFlag.Sitemap)) return [];
  if (location || type === undefined) return links;
  if (entry.auxiliary) return [];
  const onlyEmbedded = (entry.flags & INHERITED) === LinkFlag.Embed;
  return onlyEmbedded ? links.filter(({ flags }) => !(flags & LinkFlag.Embed)) : links;
}
