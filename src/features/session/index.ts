import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Answered } from "../../core/outcome.js";
import { pathOf } from "../../url/key.js";
import { isLoginUrl } from "../../url/shapes.js";

/** So many refusals in a row end the run at once. */
const IN_A_ROW = 8;
/** So many in all mean that the session is over; fewer are pages that this user may not see. */
const REPEATED = 3;
const MAX_HELD = 1000;

/** Watches a signed-in crawl for the end of its session, so that login pages are not stored as the site. */
export class SessionWatch {
  /** Refused entries, which stay in the queue but are not handed out again. */
  #held: CrawlUrl[] = [];
  #inARow = 0;
  #successes = 0;
  #trusting = false;
  #evidence = "";

  get isOver(): boolean {
    return this.#inARow >= IN_A_ROW || this.#held.length >= MAX_HELD;
  }

  /** The last refusal in words, if any entry is held. */
  get evidence(): string | undefined {
    return this.#held.length > 0 ? this.#evidence : undefined;
  }

  /** Whether this response is a refusal, which must not be recorded. */
  holds({ entry, response, parsed: { location } }: Answered): boolean {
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

  /** For when all other work is done: the held entries, if their refusals should be taken at face value after all. */
  release(): CrawlUrl[] {
    if (this.#held.length >= REPEATED || this.#successes === 0) return [];
    this.#trusting ||= this.#held.length > 0;
    return this.#held.splice(0);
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
