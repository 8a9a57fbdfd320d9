import { retryAfterMs } from "../content/http/headers.js";
import { header } from "../model/fetcher.js";
import type { Verdict } from "../model/records.js";
import { skip } from "../url/rules.js";
import type { RunContext } from "./context.js";
import { MAX_WAIT_MS } from "./frontier/host.js";
import type { Failed } from "./outcome.js";

const MAX_BACKOFF_MS = 5 * 60_000;
/** After so many bad responses in a row, robots.txt is fetched again to see whether the whole host is down. */
const FAILURES_IN_A_ROW = 8;

export function isRetryable(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status < 600);
}

/** The wait after the n-th failed try: 1 s, 2 s, 4 s and so on. */
export function backoffMs(failedTries: number): number {
  return Math.min(1000 * 2 ** (failedTries - 1), MAX_BACKOFF_MS);
}

/** Sets a URL up for another try, or returns the verdict with which it leaves the queue. */
export function retryOrGiveUp(run: RunContext, { entry, failure, response }: Failed): Verdict | undefined {
  const { seen, frontier, settings, clock } = run;
  const { reason, message, transient, freeRetry } = failure;
  const queue = frontier.hosts.queueOf(entry.origin)!;
  if (reason === "cancelled" || queue.host.limiter.restUntil - clock() > MAX_WAIT_MS) return undefined;
  if (reason === "private-address") return skip(reason, message);
  if (freeRetry && !entry.forgiven) {
    entry.forgiven = true;
    return undefined;
  }
  if (transient && ++queue.failures % FAILURES_IN_A_ROW === 0 && !settings.ignoreRobots) queue.robotsExpireAt = 0;
  if (!transient || entry.attempts >= settings.retries)
    return { state: "failed", reason, rule: message + (entry.attempts > 0 ? `, in ${entry.attempts + 1} tries` : "") };
  entry.attempts++;
  // Where the host has named a time, its limiter keeps it.
  const isNamed = response && retryAfterMs(header(response, "retry-after"), undefined, clock()) !== undefined;
  entry.notBefore = isNamed ? 0 : clock() + backoffMs(entry.attempts);
  seen.touch(entry);
  return undefined;
}
