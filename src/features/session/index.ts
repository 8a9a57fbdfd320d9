import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Feature } from "../../core/feature.js";
import { defineFeature } from "../../core/feature.js";
import type { Fetched, Outcome } from "../../core/outcome.js";
import type { Ending } from "../../model/records.js";
import { pathOf } from "../../url/key.js";
import { isLoginUrl } from "../../url/shapes.js";

/** So many refusals in a row end the run at once. */
const IN_A_ROW = 8;
/** So many in all mean that the session is over; fewer are pages that this user may not see. */
const REPEATED = 3;
const MAX_HELD = 1000;

export interface SessionSummary {
  /** What showed that the session had ended. */
  signedOut?: string;
}

/** Watches a signed-in crawl for the end of its session, so that login pages are not stored as the site. */
class SessionWatch implements Feature<SessionSummary> {
  readonly #run: RunContext;
  /** Refused entries, which stay in the queue but are not handed out again. */
  #held: CrawlUrl[] = [];
  #inARow = 0;
  #successes = 0;
  #trusting = false;
  #evidence = "";
  #ending: Ending | undefined;

  constructor(run: RunContext) {
    this.#run = run;
  }

  get limit(): Ending | undefined {
    return this.#inARow >= IN_A_ROW || this.#held.length >= MAX_HELD ? "signed-out" : undefined;
  }

  beforeRecord(outcomes: Outcome[]): Outcome[] {
    return outcomes.filter((outcome) => outcome.kind !== "fetched" || !this.#holds(outcome));
  }

  /** A few refusals among many successes are taken at face value after all. */
  onIdle(): boolean {
    if (this.#run.limit || this.#held.length >= REPEATED || this.#successes === 0) return false;
    this.#trusting ||= this.#held.length > 0;
    for (const entry of this.#held.splice(0)) this.#run.frontier.giveBack(entry);
    return false;
  }

  beforeEnd(ending: Ending): Ending {
    this.#ending = this.limit ?? (this.#held.length > 0 && !this.#run.frontier.hasWork ? "signed-out" : ending);
    return this.#ending;
  }

  summary(): SessionSummary {
    return { signedOut: this.#ending === "signed-out" ? this.#evidence : undefined };
  }

  /** Whether this response is a refusal, which must not be recorded. */
  #holds({ entry, response, parsed: { location } }: Fetched): boolean {
    if (!response.sentCredentials || entry.auxiliary || this.#trusting) return false;
    const toLogin =
      location !== undefined && !isLoginUrl(entry.url) && (isLoginUrl(location) || asksBack(location, entry.url));
    if (response.status !== 401 && !toLogin) {
      if (response.status < 300) [this.#inARow, this.#successes] = [0, this.#successes + 1];
      return false;
    }
    this.#held.push(entry);
    this.#inARow++;
    this.#evidence = `${entry.url} ${toLogin ? `redirects to the login page ${location.split("?")[0]}` : "answers 401"}`;
    return true;
  }
}

/** A login page by any name is told by its parameter for the way back. */
function asksBack(location: string, from: string): boolean {
  const back = [...new URL(location).searchParams].find(([name]) =>
    /^(next|return|redirect|continue|came_?from|destination)/i.test(name),
  );
  const target = back && URL.parse(back[1], from);
  return (
    target?.pathname === pathOf(from) && pathOf(location) !== pathOf(from) && !/cookie|consent/i.test(pathOf(location))
  );
}

export const session = defineFeature({
  options: {},
  create: (run) => new SessionWatch(run),
  summarise: (parts: readonly SessionSummary[]): SessionSummary => ({ signedOut: parts.at(-1)?.signedOut }),
});
