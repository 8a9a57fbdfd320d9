import { revisitRecords } from "../archive/records.js";
import type { WarcWriter } from "../archive/writer.js";
import type { Entry } from "../frontier/entry.js";
import type { Frontier } from "../frontier/frontier.js";
import { LONGEST_WAIT_MS } from "../frontier/host.js";
import type { Ledger } from "../frontier/ledger.js";
import type { Shares } from "../frontier/shares.js";
import { type FetchResponse, header } from "../model/fetcher.js";
import { LIMITS } from "../model/limits.js";
import { type Link, packLinks, type StoredLink, Via } from "../model/links.js";
import type { State, UrlRecord, Verdict, VisitRecord } from "../model/records.js";
import type { Settings } from "../model/settings.js";
import { retryAfterMs } from "../parse/retry-after.js";
import type { Terms } from "../topic/terms.js";
import { skip } from "../url/rules.js";
import { backoffMs } from "./backoff.js";
import type { Discovery } from "./discovery.js";
import type { Focus } from "./focus.js";
import type { Guards } from "./guarding/guards.js";
import type { Journal } from "./journal.js";
import type { Answered, Failed, Outcome, Prepared } from "./outcome.js";
import type { Roots } from "./roots.js";
import type { SessionWatch } from "./session.js";

/** A page's final outcome, for whoever watches the crawl. It is valid only during the call. */
export interface Recorded {
  record: UrlRecord;
  visit: VisitRecord;
  response?: FetchResponse;
  links: readonly Link[];
}

export interface RecorderParts {
  ledger: Ledger;
  frontier: Frontier;
  journal: Journal;
  archive: WarcWriter;
  discovery: Discovery;
  roots: Roots;
  guards: Guards;
  focus: Focus;
  shares: Shares | undefined;
  session: SessionWatch;
  settings: Settings;
  clock: () => number;
  onRecorded(recorded: Recorded): void;
}

/** What a redirect's target takes over from the URL that was asked for. */
const INHERITED = Via.Link | Via.Embed | Via.Feed | Via.Sitemap | Via.Listed | Via.Seed | Via.Guess | Via.Example;
/** After so many bad answers in a row, robots.txt is fetched again to see whether the whole host is down. */
const FAILURES_IN_A_ROW = 8;

/** Turns outcomes into archive records, visits, states and new URLs. */
export class Recorder {
  /** Origins whose robots.txt has changed, so that what it refused is due for another look. */
  readonly changedRobots = new Set<string>();
  readonly #parts: RecorderParts;

  constructor(parts: RecorderParts) {
    this.#parts = parts;
  }

  async record(outcomes: readonly Outcome[]): Promise<void> {
    const { ledger, frontier, session, guards } = this.#parts;
    const held = new Set<Outcome>(outcomes.filter((outcome) => outcome.kind === "answered" && session.holds(outcome)));
    const answers = outcomes.filter(
      (outcome): outcome is Answered => outcome.kind === "answered" && !held.has(outcome),
    );
    await ledger.load(answers.map(({ analysis }) => analysis.links));
    await guards.examine(answers);
    for (const outcome of outcomes) {
      if (outcome.kind === "prepared") await this.#onPrepared(outcome);
      else if (!held.has(outcome)) {
        if (outcome.kind === "answered") await this.#onAnswer(outcome);
        else if (outcome.kind === "failed") this.#onFailure(outcome);
        else {
          const verdict = outcome.kind === "refused" ? outcome.verdict : await guards.screen(outcome.entry);
          if (verdict) this.#refuse(outcome.entry, verdict);
        }
        frontier.giveBack(outcome.entry);
      }
    }
    const visited = answers.map(({ entry }) => entry).filter(({ auxiliary }) => !auxiliary);
    if (this.#parts.settings.ascend) await this.#parts.discovery.ascend(visited);
    await frontier.admit();
  }

  async #onPrepared({ lane, captures, robots }: Prepared): Promise<void> {
    for (const { response, request } of captures) await this.#parts.archive.append(response, request);
    if (robots?.changed) this.changedRobots.add(lane.origin);
    if (robots && lane.queue.best) await this.#parts.discovery.meetSitemaps(lane.queue.best.key);
  }

  async #onAnswer(answer: Answered): Promise<void> {
    const { discovery, frontier, guards } = this.#parts;
    const { entry, response, analysis } = answer;
    const { capture, location } = analysis;
    const isProbe = entry.auxiliary && !(entry.ways & Via.Sitemap);
    const chain = location && !isProbe ? [...(entry.chain ?? []), entry.fingerprint] : undefined;
    const links = isProbe ? [] : usableLinks(entry, analysis);
    const visit: VisitRecord = {
      key: entry.key,
      fingerprint: entry.fingerprint,
      fetchedAt: response.startedAt,
      status: response.status,
      failure: undefined,
      mediaType: analysis.mediaType,
      charset: analysis.charset,
      type: analysis.type,
      title: analysis.title,
      location,
      bytes: response.body.length,
      digest: capture.digest,
      etag: header(response, "etag"),
      lastModified: header(response, "last-modified"),
      directives: analysis.directives,
      note: analysis.note,
      ...(await this.#archive(answer)),
      sketch: undefined,
      links: undefined,
    };
    frontier.hosts.laneOf(entry.origin)!.failures = 0;

    if (chain && chain.length > LIMITS.redirects) {
      [visit.failure, visit.location] = ["redirect-loop", undefined];
      const rule = `still redirects after ${LIMITS.redirects} hops, to ${location}`;
      this.#finish(entry, "failed", { state: "failed", reason: "redirect-loop", rule });
    } else {
      this.#finish(entry, "fetched");
      entry.relevance = analysis.relevance;
      if (!chain && entry.ways & Via.Example) this.#onExample(entry, analysis.exampleTerms, response.status);
      if (!entry.auxiliary) await this.#parts.shares?.endorse(entry.origin, links);
      const suspects = chain ? undefined : await guards.judge(answer, visit, links);
      visit.links = packLinks(
        chain ? [this.#followRedirect(entry, links[0]!, chain)] : discovery.follow(entry, links, suspects),
      );
    }
    this.#addVisit({ record: entry, visit, response, links });
  }

  /** A payload that the archive holds already is not stored again. */
  async #archive(answer: Answered): Promise<Pick<VisitRecord, "record" | "revisit">> {
    const { archive, guards } = this.#parts;
    const { capture } = answer.analysis;
    const earlier = guards.samePayload(answer);
    const { url, startedAt } = answer.response;
    if (!earlier) {
      return {
        record: { ...(await archive.append(capture.response, capture.request)), url, at: startedAt },
        revisit: undefined,
      };
    }
    const record = earlier.visit!.record!;
    return { record, revisit: await archive.append(...revisitRecords(answer.response, capture.digest, record)) };
  }

  #followRedirect(entry: Entry, link: Link, chain: number[]): StoredLink {
    const { discovery, ledger } = this.#parts;
    const isNew = !ledger.get(link.key);
    const ways = Via.Redirect | (entry.ways & INHERITED);
    const target = discovery.meet({ ...link, ways, hints: entry.hints }, entry.depth, entry, chain);
    if (target.state === "queued") target.evidence ??= entry.evidence?.slice();
    if (isNew) target.suspicion = entry.suspicion;
    else if (target.suspicion && !entry.suspicion) discovery.vouchFor(target);
    entry.ways &= target === entry ? ~0 : ~Via.Example;
    // A chain that returns to one of its own URLs, with a new cookie perhaps, must not be stopped by the seen set.
    if (target.state === "fetched" && (chain.includes(target.fingerprint) || ways & Via.Example)) {
      target.url = link.url;
      target.chain = chain;
      discovery.enqueue(target);
    }
    return { fingerprint: target.fingerprint, ways };
  }

  #onFailure({ entry, failure, response }: Failed): void {
    const { ledger, frontier, settings, clock } = this.#parts;
    const { reason, message, transient, freeRetry } = failure;
    const lane = frontier.hosts.laneOf(entry.origin)!;
    if (reason === "cancelled" || lane.host.gate.restUntil - clock() > LONGEST_WAIT_MS) return;
    if (reason === "private-address") return this.#refuse(entry, skip(reason, message));
    if (freeRetry && !entry.forgiven) {
      entry.forgiven = true;
      return;
    }
    if (transient && ++lane.failures % FAILURES_IN_A_ROW === 0 && !settings.ignoreRobots) lane.robotsExpireAt = 0;
    if (transient && entry.attempts < settings.retries) {
      entry.attempts++;
      // Where the host has named a time, its gate keeps it.
      const named = response && retryAfterMs(header(response, "retry-after"), undefined, clock()) !== undefined;
      entry.notBefore = named ? 0 : clock() + backoffMs(entry.attempts);
      return ledger.touch(entry);
    }
    const tries = entry.attempts > 0 ? `, in ${entry.attempts + 1} tries` : "";
    this.#refuse(entry, { state: "failed", reason, rule: message + tries }, response);
  }

  #refuse(entry: Entry, verdict: Verdict, response?: FetchResponse): void {
    this.#finish(entry, verdict.state, verdict);
    if (entry.ways & Via.Example) this.#onExample(entry, undefined);
    if (verdict.state === "skipped") return;
    const { key, fingerprint } = entry;
    const [status, bytes, fetchedAt] = [response?.status, response?.body.length ?? 0, this.#parts.clock()];
    const visit = { key, fingerprint, fetchedAt, status, failure: verdict.reason, bytes, directives: 0 };
    this.#addVisit({ record: entry, visit, links: [] });
  }

  /** From here on it is a page like any other. */
  #onExample(entry: Entry, terms: Terms | undefined, status?: number): void {
    entry.ways &= ~Via.Example;
    this.#parts.focus.onExample(entry, terms, status);
  }

  /** Takes an entry out of the queue for good. */
  #finish(entry: Entry, state: State, verdict?: Verdict): void {
    const { ledger, frontier, roots } = this.#parts;
    if (entry.counts && state !== "skipped") {
      const { host } = frontier.hosts.laneOf(entry.origin)!;
      host.pages++;
      frontier.hosts.touch(host);
    }
    ledger.setState(entry, state, verdict);
    entry.inQueue = false;
    entry.attempts = entry.notBefore = 0;
    if (state !== "skipped") entry.chain = undefined;
    if (entry.ways & Via.Seed) roots.onFinished(entry);
  }

  #addVisit(recorded: Recorded): void {
    this.#parts.journal.addVisit(recorded.visit);
    this.#parts.onRecorded(recorded);
  }
}

/** A page that answers in place of a sitemap or an image is an error page, whatever its status. */
function usableLinks(entry: Entry, { type, links, location }: Answered["analysis"]): readonly Link[] {
  if (location || type === undefined) return links;
  if (entry.auxiliary) return [];
  const onlyEmbedded = (entry.ways & INHERITED) === Via.Embed;
  return onlyEmbedded ? links.filter(({ ways }) => !(ways & Via.Embed)) : links;
}
