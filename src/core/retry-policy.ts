import { retryAfterMs } from "../content/http/headers.js";
import { watchOf } from "../features/recrawl/revisits.js";
import type { Focus } from "../features/topic/feature.js";
import type { Terms } from "../features/topic/terms.js";
import type { ChangeRecord } from "../model/changes.js";
import { type FetchResponse, header } from "../model/fetcher.js";
import { type Link, LinkFlag } from "../model/links.js";
import type { State, UrlRecord, Verdict, VisitRecord } from "../model/records.js";
import type { Settings } from "../model/settings.js";
import { skip } from "../url/rules.js";
import { backoffMs } from "./backoff.js";
import type { CommitBuffer } from "./commit-buffer.js";
import type { CrawlUrl } from "./crawl-url.js";
import type { Frontier } from "./frontier/frontier.js";
import { LONGEST_WAIT_MS } from "./frontier/host.js";
import type { Failed } from "./outcome.js";
import type { Roots } from "./roots.js";
import type { SeenSet } from "./seen-set.js";
import { failedVisit } from "./visits.js";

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
}

export interface ConclusionsParts {
  seen: SeenSet;
  frontier: Frontier;
  commits: CommitBuffer;
  roots: Roots;
  focus: Focus;
  settings: Settings;
  clock: () => number;
  onRecorded(recorded: Recorded): void;
}

/** After so many bad responses in a row, robots.txt is fetched again to see whether the whole host is down. */
const FAILURES_IN_A_ROW = 8;

/** Ends a URL's turn: it is tried again, or it leaves the queue with its state and its reason. */
export class RetryPolicy {
  readonly #parts: ConclusionsParts;

  constructor(parts: ConclusionsParts) {
    this.#parts = parts;
  }

  onFailure({ entry, failure, response }: Failed): void {
    const { seen, frontier, settings, clock } = this.#parts;
    const { reason, message, transient, freeRetry } = failure;
    const queue = frontier.hosts.queueOf(entry.origin)!;
    if (reason === "cancelled" || queue.host.limiter.restUntil - clock() > LONGEST_WAIT_MS) return;
    if (reason === "private-address") return this.refuse(entry, skip(reason, message));
    if (freeRetry && !entry.forgiven) {
      entry.forgiven = true;
      return;
    }
    if (transient && ++queue.failures % FAILURES_IN_A_ROW === 0 && !settings.ignoreRobots) queue.robotsExpireAt = 0;
    if (transient && entry.attempts < settings.retries) {
      entry.attempts++;
      // Where the host has named a time, its gate keeps it.
      const named = response && retryAfterMs(header(response, "retry-after"), undefined, clock()) !== undefined;
      entry.notBefore = named ? 0 : clock() + backoffMs(entry.attempts);
      return seen.touch(entry);
    }
    const tries = entry.attempts > 0 ? `, in ${entry.attempts + 1} tries` : "";
    this.refuse(entry, { state: "failed", reason, rule: message + tries }, response);
  }

  /** A page that was fetched before keeps its stored version through any outage or new rule. */
  refuse(entry: CrawlUrl, verdict: Verdict, response?: FetchResponse): void {
    const { clock } = this.#parts;
    const aside = (entry.state === "fetched" || entry.state === "retired") && !(entry.chain && !entry.previous);
    if (aside) {
      const watch = entry.watch ?? (entry.previous ? watchOf(entry, entry.previous) : undefined);
      entry.watch = watch && { ...watch, failures: (watch.failures ?? 0) + 1 };
      this.leaveQueue(entry, entry.state === "retired" ? entry.rule : `not renewed at the last try: ${verdict.rule}`);
    } else this.finish(entry, verdict.state, verdict);
    entry.previous = undefined;
    if (entry.flags & LinkFlag.Example) this.onExample(entry, undefined);
    if (verdict.state !== "failed") return;
    this.addVisit({
      record: entry,
      visit: { ...failedVisit(entry, verdict.reason, response, clock()), aside },
      links: [],
      rule: verdict.rule,
    });
  }

  /** From here on it is a page like any other. */
  onExample(entry: CrawlUrl, terms: Terms | undefined, status?: number): void {
    entry.flags &= ~LinkFlag.Example;
    this.#parts.focus.onExample(entry, terms, status);
  }

  finish(entry: CrawlUrl, state: State, verdict?: Verdict): void {
    const { seen, frontier } = this.#parts;
    if (entry.counts && state !== "skipped") {
      const { host } = frontier.hosts.queueOf(entry.origin)!;
      host.pages++;
      frontier.hosts.touch(host);
    }
    seen.setState(entry, state, verdict);
    this.leaveQueue(entry, verdict?.rule);
  }

  leaveQueue(entry: CrawlUrl, rule: string | undefined): void {
    entry.rule = rule;
    entry.inQueue = false;
    entry.attempts = entry.notBefore = 0;
    if (entry.hints?.notified) entry.hints = { ...entry.hints, notified: undefined };
    if (entry.state !== "skipped") entry.chain = undefined;
    this.#parts.seen.touch(entry);
    if (entry.flags & LinkFlag.Seed) this.#parts.roots.onFinished(entry);
  }

  addVisit(recorded: Recorded): void {
    this.#parts.commits.addVisit(recorded.visit);
    this.#parts.onRecorded(recorded);
  }
}
