import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Ending } from "../../model/records.js";
import type { SessionSummary } from "./index.js";
import { IN_A_ROW, Session } from "./session.js";

/** So many refusals in all mean that the session is over; fewer are pages that this user may not see. */
const REPEATED = 3;
const MAX_HELD = 1000;

/** For a run that cannot sign in by itself: it ends with its session. */
export class Watch extends Session {
  /** Refused entries, which stay in the queue but are not handed out again. */
  readonly #held: CrawlUrl[] = [];
  #inARow = 0;
  #successes = 0;
  #trusting = false;
  #evidence = "";
  #ending: Ending | undefined;

  get limit(): Ending | undefined {
    return this.#inARow >= IN_A_ROW || this.#held.length >= MAX_HELD ? "signed-out" : undefined;
  }

  /** A few refusals among many successes are taken at face value after all. */
  onIdle(): boolean {
    if (this.run.limit || this.#held.length >= REPEATED || this.#successes === 0) return false;
    this.#trusting ||= this.#held.length > 0;
    for (const entry of this.#held.splice(0)) this.run.frontier.giveBack(entry);
    return false;
  }

  beforeEnd(ending: Ending): Ending {
    this.#ending = this.limit ?? (this.#held.length > 0 && !this.run.frontier.hasWork ? "signed-out" : ending);
    return this.#ending;
  }

  summary(): SessionSummary {
    return { signedOut: this.#ending === "signed-out" ? this.#evidence : undefined };
  }

  protected onRefusal(entry: CrawlUrl, evidence: string): boolean {
    if (this.#trusting) return false;
    this.#held.push(entry);
    this.#inARow++;
    this.#evidence = evidence;
    return true;
  }

  protected onSuccess(): void {
    this.#inARow = 0;
    this.#successes++;
  }
}
