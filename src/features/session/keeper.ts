import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import { MAX_WAIT_MS, type OriginQueue } from "../../core/frontier/host.js";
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
 * Invariant: the password is sent again only if one of the last two sessions has fetched a page, and the first always
 * must. So a wrong one is tried once.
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
  readonly #onQuiet: (() => void)[] = [];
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
  /** Refused again as the first page of a session. It may be what ends sessions, as a sign-out by another name does. */
  #suspect: { key: string; setsCookie: boolean } | undefined;
  #hasSuspected = false;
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
    requester.stopped.addEventListener("abort", () => this.#wake());
  }

  get limit(): Ending | undefined {
    return this.#isOver ? "signed-out" : undefined;
  }

  prepare(queue: OriginQueue): Promise<void> | undefined {
    if (!this.#login.sessionFor.has(queue.origin)) return undefined;
    // A renewed session is asked for one page at a time until it has worked, so that a page that ends it is known.
    if (!this.#isDue) return this.#summary.signIns > 1 && !this.#hasWorked ? this.#quiet() : undefined;
    this.#step ??= this.#takeStep().finally(() => {
      this.#step = undefined;
    });
    return this.#step.then((outage) => {
      const givesUp = outage && this.#outages > this.run.settings.retries;
      queue.parkedBecause = givesUp ? `cannot sign in: ${outage.message.replace(/\.$/, "")}` : undefined;
      if (outage) queue.retryAt = this.run.clock() + (givesUp ? MAX_WAIT_MS : backoffMs(this.#outages));
    });
  }

  beforeFetch(entry: CrawlUrl): void {
    if (this.#login.sessionFor.has(entry.origin)) this.#underWay.add(entry);
  }

  release(entry: CrawlUrl): void {
    if (this.#underWay.delete(entry) && this.#underWay.size === 0) this.#wake();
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

  protected onRefusal(entry: CrawlUrl, evidence: string, setsCookie: boolean): boolean {
    if (!this.#login.sessionFor.has(entry.origin)) return false;
    if (this.#forbidden.delete(entry.key)) {
      this.#summary.refusedPages++;
      return false;
    }
    const isSuspect = !this.#hasWorked && this.#refused.length === 0 && this.#retried.has(entry.key);
    if (isSuspect) this.#suspect = { key: entry.key, setsCookie };
    // Any other must be among the first of the next session, however short that is.
    entry.priorityClass = isSuspect ? PriorityClass.Doubtful : Math.max(entry.priorityClass, PriorityClass.Urgent);
    this.#evidence = evidence;
    this.#refused.push(entry);
    if (this.#isDue) this.run.frontier.giveBack(entry);
    else if (this.#refused.length >= (this.#hasWorked ? this.#patience : IN_A_ROW)) this.#becomeDue();
    return true;
  }

  protected onSuccess({ url, key, origin }: CrawlUrl): void {
    if (!this.#login.sessionFor.has(origin)) return;
    const isPrivate = this.#retried.delete(key);
    [this.#hasWorked, this.#suspect] = [true, undefined];
    if (isPrivate) [this.#hasHelped, this.#patience] = [true, 1];
    if (isPrivate || !this.#witness?.isPrivate) this.#witness = { url: withoutRoute(url), isPrivate };
  }

  /** Undefined if no page is under way. */
  #quiet(): Promise<void> | undefined {
    return this.#underWay.size > 0 ? new Promise((resolve) => this.#onQuiet.push(resolve)) : undefined;
  }

  #wake(): void {
    for (const resolve of this.#onQuiet.splice(0)) resolve();
  }

  #becomeDue(): void {
    this.#isDue = true;
    for (const entry of this.#refused) this.run.frontier.giveBack(entry);
  }

  /** Returns what has kept the site from answering, if anything has. */
  async #takeStep(): Promise<SignInError | undefined> {
    const { stopped } = this.run.requester;
    await this.#quiet();
    try {
      await this.#judgeRefusals();
      if (this.#isOver) return undefined;
      if (this.#needsSession) {
        await this.#signIn.perform();
        this.#summary.signIns++;
        this.#needsSession = this.#hasWorked = this.#hasHelped = false;
        this.look = this.#signIn.look;
      }
      await this.#judgeSuspect();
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
    if (this.#refused.length === 0) return;
    const doubted = this.#refused.filter(({ key }) => !this.#hasWorked || (!this.#hasHelped && this.#retried.has(key)));
    // A witness that anybody may see proves nothing against a page that seems to have taken the cookie away.
    const isUnsure = this.#suspect?.setsCookie && !this.#hasSuspected && !this.#witness?.isPrivate;
    if (doubted.length > 0 && !isUnsure && (await this.#reachesWitness())) {
      for (const { key } of doubted) this.#forbidden.add(key);
      [this.#hasWorked, this.#suspect] = [true, undefined];
      this.#patience = Math.min(4 * this.#patience, MAX_PATIENCE);
    }
    const open = this.#refused.splice(0).filter(({ key }) => !this.#forbidden.has(key));
    if (open.length === 0) return;
    for (const { key } of open) this.#retried.add(key);
    this.#needsSession = true;
    if (!this.#hasWorked && !this.#suspect) this.#giveUp();
  }

  /** If a session works before the suspect is asked for, then the suspect has ended the last one. */
  async #judgeSuspect(): Promise<void> {
    if (!this.#suspect) return;
    if (!(await this.#reachesWitness())) return this.#giveUp();
    this.#forbidden.add(this.#suspect.key);
    [this.#hasWorked, this.#hasSuspected, this.#suspect] = [true, true, undefined];
  }

  async #reachesWitness(): Promise<boolean> {
    return this.#witness !== undefined && this.#signIn.reaches(this.#witness.url);
  }

  #giveUp(): void {
    const advice = "Check the name and the password, or sign in by hand with `dragline login`.";
    const signInError = `the form was sent, but ${this.#evidence}.${this.#signIn.lastWords} ${advice}`;
    this.#end({ signedOut: this.#evidence, signInError });
  }

  #end(cause: SessionSummary): void {
    this.#isOver = true;
    Object.assign(this.#summary, { signedOut: cause.signInError }, cause);
  }
}
