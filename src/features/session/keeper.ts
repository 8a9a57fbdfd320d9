import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import { LONGEST_WAIT_MS, type OriginQueue } from "../../core/frontier/host.js";
import { backoffMs } from "../../core/retry-policy.js";
import type { Login } from "../../model/credentials.js";
import { PriorityClass } from "../../model/order.js";
import type { Ending } from "../../model/records.js";
import { withoutRoute } from "../../url/key.js";
import type { SessionSummary } from "./index.js";
import { IN_A_ROW, Session } from "./session.js";
import { type BrowserChoice, SignIn } from "./sign-in.js";
import { SignInError } from "./visitor.js";

/** The most refusals that wait for one sign-in. */
const MAX_PATIENCE = 512;

/**
 * Signs in before the first page, and again when pages are refused. A page that this user may not see is refused just
 * as any page is when the session has ended, so each is tried in a new session before its refusal is believed.
 *
 * Invariant: the password is sent again only if the last session has fetched a page, so a wrong one is tried once.
 */
export class Keeper extends Session {
  readonly #login: Login;
  readonly #signIn: SignIn;
  /** No page of the site is requested while this is set. */
  #isDue = true;
  #needsSession = true;
  #step: Promise<SignInError | undefined> | undefined;
  /** Their responses may yet set a cookie, which would spoil a sign-in. */
  readonly #underWay = new Set<CrawlUrl>();
  #onQuiet: (() => void) | undefined;
  /** Refused since the last step. Until the next is due, they stay taken. */
  readonly #refused: CrawlUrl[] = [];
  /** Refused in an earlier session, and refused for good. */
  readonly #retried = new Set<string>();
  readonly #forbidden = new Set<string>();
  /** The refusals that make a step due. It grows with each false alarm, so that those cost few sign-ins. */
  #patience = 1;
  /** This session has fetched a page, and one that an earlier session was refused. */
  #hasWorked = false;
  #hasHelped = false;
  /** A page that this user may see, and if possible one that nobody else may. */
  #witness: { url: string; isPrivate: boolean } | undefined;
  #outages = 0;
  #evidence = "";
  #isOver = false;
  readonly #summary: SessionSummary & { signIns: number; refusedPages: number } = { signIns: 0, refusedPages: 0 };

  constructor(run: RunContext, login: Login, choice: BrowserChoice) {
    super(run);
    const { requester, settings, scope, plan } = run;
    const { fetcher, cookies, extraRules } = plan;
    this.#login = login;
    this.#signIn = new SignIn({ login, requester, settings, scope, fetcher, cookies: cookies!, extraRules }, choice);
    requester.stopped.addEventListener("abort", () => this.#onQuiet?.());
  }

  get limit(): Ending | undefined {
    return this.#isOver ? "signed-out" : undefined;
  }

  prepare(queue: OriginQueue): Promise<void> | undefined {
    if (!this.#isDue || !this.#login.sessionFor.has(queue.origin)) return undefined;
    this.#step ??= this.#takeStep().finally(() => {
      this.#step = undefined;
    });
    return this.#step.then((outage) => {
      const givesUp = outage && this.#outages > this.run.settings.retries;
      queue.parkedBecause = givesUp ? `cannot sign in: ${outage.message.replace(/\.$/, "")}` : undefined;
      if (outage) queue.retryAt = this.run.clock() + (givesUp ? LONGEST_WAIT_MS : backoffMs(this.#outages));
    });
  }

  beforeFetch(entry: CrawlUrl): void {
    if (this.#login.sessionFor.has(entry.origin)) this.#underWay.add(entry);
  }

  release(entry: CrawlUrl): void {
    if (this.#underWay.delete(entry) && this.#underWay.size === 0) this.#onQuiet?.();
  }

  onIdle(): boolean {
    if (this.#refused.length > 0 && !this.#isDue) this.#becomeDue();
    return false;
  }

  beforeEnd(ending: Ending): Ending {
    return this.limit ?? ending;
  }

  summary(): SessionSummary {
    return this.#summary;
  }

  protected onRefusal(entry: CrawlUrl, evidence: string): boolean {
    if (!this.#login.sessionFor.has(entry.origin)) return false;
    if (this.#forbidden.delete(entry.key)) {
      this.#summary.refusedPages++;
      return false;
    }
    // It must be among the first of the next session, however short that is.
    entry.priorityClass = Math.max(entry.priorityClass, PriorityClass.Urgent);
    this.#evidence = evidence;
    this.#refused.push(entry);
    if (this.#isDue) this.run.frontier.giveBack(entry);
    else if (this.#refused.length >= (this.#hasWorked ? this.#patience : IN_A_ROW)) this.#becomeDue();
    return true;
  }

  protected onSuccess({ url, key, origin }: CrawlUrl): void {
    if (!this.#login.sessionFor.has(origin)) return;
    const isPrivate = this.#retried.delete(key);
    this.#hasWorked = true;
    if (isPrivate) [this.#hasHelped, this.#patience] = [true, 1];
    if (isPrivate || !this.#witness?.isPrivate) this.#witness = { url: withoutRoute(url), isPrivate };
  }

  #becomeDue(): void {
    this.#isDue = true;
    for (const entry of this.#refused) this.run.frontier.giveBack(entry);
  }

  /** Returns what has kept the site from answering, if anything has. */
  async #takeStep(): Promise<SignInError | undefined> {
    const { stopped } = this.run.requester;
    if (this.#underWay.size > 0) {
      await new Promise<void>((resolve) => {
        this.#onQuiet = resolve;
      });
    }
    try {
      await this.#judgeRefusals();
      if (this.#isOver) return undefined;
      if (this.#needsSession) {
        await this.#signIn.perform();
        this.#summary.signIns++;
        this.#needsSession = this.#hasWorked = this.#hasHelped = false;
      }
      this.#isDue = false;
      this.#outages = 0;
    } catch (error) {
      if (stopped.aborted) return undefined;
      if (!(error instanceof SignInError)) throw error;
      this.#outages++;
      if (error.isTransient) return error;
      this.#end({ signInError: error.message });
    }
    return undefined;
  }

  /** A refusal is believed if a new session has not helped, while that session still gets other pages. */
  async #judgeRefusals(): Promise<void> {
    const doubted = this.#refused.filter(({ key }) => !this.#hasWorked || (!this.#hasHelped && this.#retried.has(key)));
    if (doubted.length > 0 && this.#witness && (await this.#signIn.reaches(this.#witness.url))) {
      for (const { key } of doubted) this.#forbidden.add(key);
      this.#hasWorked = true;
      this.#patience = Math.min(4 * this.#patience, MAX_PATIENCE);
    }
    const open = this.#refused.splice(0).filter(({ key }) => !this.#forbidden.has(key));
    if (open.length === 0) return;
    for (const { key } of open) this.#retried.add(key);
    this.#needsSession = true;
    if (this.#hasWorked) return;
    const advice = "Check the name and the password, or sign in by hand with `dragline login`.";
    const signInError = `the form was sent, but ${this.#evidence}.${this.#signIn.lastWords} ${advice}`;
    this.#end({ signedOut: this.#evidence, signInError });
  }

  #end(cause: SessionSummary): void {
    this.#isOver = true;
    Object.assign(this.#summary, { signedOut: cause.signInError }, cause);
  }
}
