import { Directive } from "../../content/robots/directives.js";
import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Feature } from "../../core/feature.js";
import type { Failed, Fetched, Outcome, UrlOutcome } from "../../core/outcome.js";
import { addReader, readingOf } from "../../core/parse/page-reader.js";
import type { ParseJob } from "../../core/parse/parser.js";
import { type Link, LinkFlag } from "../../model/links.js";
import { documentOf } from "../../model/records.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import { targetOf } from "../../url/key.js";
import { redirectChain, redirectTarget } from "../../url/redirects.js";
import { actionWord, isLoginUrl } from "../../url/shapes.js";
import { unlessLost } from "../../warc/damage.js";
import type { SessionSummary } from "./index.js";
import type { Look } from "./login-page.js";
import { reader } from "./reader.js";
import { isAt, refusalIn, WAY_BACK } from "./refusals.js";
import { ServedPages } from "./served-pages.js";

/** So many refusals in a row, without a session known to work, are not left to chance. */
export const IN_A_ROW = 8;
/** The stored value which says that a seed may have led to a login page. Other crawls are spared the search for it. */
const SUSPECTED = "seedAtLogin";
const SEEDS_SEARCHED = 20;
/** Without credentials, only seeds and so many pages are looked at: a larger crawl has got more than a login page. */
const FIRST_PAGES = 50;
/** A page with less text says no more than where to go, or asks for no more than a name. */
const BARE_BYTES = 400;
/** What a login page links to, and is no more the site's content than it is. */
const ACCOUNT_PAGE = /passw|forgot|regist|sign[-_]?up|recover|reset/i;

/** Keeps login pages from being stored as the site. What a refusal leads to depends on whether the run can sign in. */
export abstract class Session implements Feature<SessionSummary> {
  protected readonly run: RunContext;
  protected look: Look | undefined;
  readonly #served: ServedPages;
  /** The responses whose 403 is the end of the session. */
  readonly #lockedOut = new WeakSet<Fetched["response"]>();

  constructor(run: RunContext) {
    this.run = run;
    this.#served = new ServedPages(run);
  }

  /** Whether the page is kept back. Its URL then stays taken. */
  protected abstract onRefusal(entry: CrawlUrl, evidence: string, setsCookie: boolean): boolean;
  protected abstract onSuccess(entry: CrawlUrl): void;

  /** A crawl that gets credentials asks again for what it was refused without them. */
  async start(): Promise<void> {
    const { plan, store, seen, discovery, commits } = this.run;
    await this.run.whenChanged("signedIn", plan.signedIn, async () => {
      for await (const pages of plan.signedIn && !plan.isReplay ? store.pages({ state: "fetched" }) : []) {
        for (const page of pages)
          if (!page.record.auxiliary && (await this.#wasRefused(page))) discovery.enqueue(seen.adopt(page.record));
        await commits.commitIfFull();
      }
    });
  }

  beforeParse({ flags }: CrawlUrl, job: ParseJob): undefined {
    if (job.response.sentCredentials || flags & (LinkFlag.Seed | LinkFlag.Login) || this.run.seen.pages < FIRST_PAGES)
      addReader(job, reader, this.look);
  }

  afterParse(page: Fetched): Fetched | Promise<Fetched | Failed> {
    const { entry, response, parsed } = page;
    // Where refused requests were sent is no part of what a member came for.
    if (this.run.plan.signedIn && entry.flags & LinkFlag.Redirect && readingOf(parsed, reader)) {
      parsed.directives |= Directive.NoIndex;
      // An identical response repeats the visit before it.
      if (entry.previous && entry.flags & LinkFlag.Login) entry.previous.directives |= Directive.NoIndex;
    }
    const isNews = response.status === 403 && entry.previous?.status !== 403;
    return isNews && response.sentCredentials && !entry.auxiliary && !this.run.plan.isReplay
      ? this.#judgeForbidden(page)
      : page;
  }

  beforeRecord(outcomes: Outcome[]): Outcome[] {
    return outcomes.filter((outcome) => outcome.kind !== "fetched" || !this.#holds(outcome));
  }

  afterRecord(page: UrlOutcome): void {
    if (page.kind !== "fetched" || page.standing.kind !== "replaced") return;
    const { entry, parsed } = page;
    const isBare = entry.flags & LinkFlag.Redirect && parsed.type === "html" && parsed.textBytes < BARE_BYTES;
    const isLogin = readingOf(parsed, reader) || (isBare && isLoginUrl(entry.url));
    entry.flags = isLogin ? entry.flags | LinkFlag.Login : entry.flags & ~LinkFlag.Login;
    const leadsThere = isLogin || (parsed.location !== undefined && isLoginUrl(parsed.location));
    if (leadsThere && entry.flags & LinkFlag.Seed) this.run.commits.saveValue(SUSPECTED, true);
  }

  async #wasRefused({ record: { url, flags }, visit }: PageRecord): Promise<boolean> {
    const { plan, parsers } = this.run;
    const { status = 0, location } = visit ?? {};
    if (status === 403 || flags & LinkFlag.Login || refusalIn({ url, status, location }, plan.login?.url)) return true;
    if (status >= 300 || visit?.type !== "html" || !visit.record) return false;
    // Without credentials, only the first pages were looked at.
    const response = await plan.reread(url, documentOf(visit)).catch(unlessLost);
    if (!response) return false;
    const job: ParseJob = { response, flags, anchors: false, readers: [] };
    addReader(job, reader, undefined);
    const parsed = await parsers.parse(job);
    return parsed.kind !== "failure" && readingOf(parsed, reader) === true;
  }

  async #judgeForbidden(page: Fetched): Promise<Fetched | Failed> {
    const { entry, response } = page;
    const again = await this.#served.askAgain(entry);
    // The URL stays queued, since nothing has confirmed its 403.
    if (again?.kind === "failure" && again.reason === "cancelled")
      return { kind: "failed", entry, response, failure: again };
    if (again?.kind !== "response") return page;
    const answer = { url: again.url, status: again.status, location: redirectTarget(again) };
    if (again.status === 403 || refusalIn(answer, this.run.plan.login?.url)) this.#lockedOut.add(response);
    return page;
  }

  #holds({ entry, response, parsed, wasDenied }: Fetched): boolean {
    const { status, sentCredentials, requestHead, responseHead } = response;
    if (!sentCredentials || entry.auxiliary) return false;
    const login = this.run.plan.login?.url;
    // What a page shows is no verdict on an Authorization header: a site behind one may have a login of its own.
    const mayTell = login !== undefined || !/^authorization:/im.test(requestHead);
    const isBare = mayTell && parsed.textBytes < BARE_BYTES;
    // A refresh, a script or a lone link sends the user there as well as a redirect does.
    const ways = isBare ? parsed.links.filter(({ flags }) => flags & LinkFlag.Link) : [];
    const leadsThere = ({ url }: Link): boolean => (login ? isAt(url, login) : isLoginUrl(url) && !actionWord(url));
    const location = parsed.location ?? (ways.every(leadsThere) ? ways[0]?.url : undefined);
    const isLoginPage = mayTell && readingOf(parsed, reader);
    const refusal =
      refusalIn({ url: entry.url, status, location, isLoginPage }, login) ??
      (this.#lockedOut.has(response) ? "answers 403, and a page that was served before is refused too" : undefined) ??
      (isBare && wasDenied ? "gets a 401 for its data" : undefined);
    if (refusal) return this.onRefusal(entry, `${entry.url} ${refusal}`, /^set-cookie:/im.test(responseHead));
    if ((status < 300 || status === 304) && !isLoginPage) {
      // Styles and images are often open to anybody.
      if (parsed.type === "html" || entry.previous?.type === "html") this.#served.add(entry);
      this.onSuccess(entry);
    }
    return false;
  }
}

/** The login page that a seed of the stored crawl leads to. */
export async function loginPageOf(store: StoreReader): Promise<SessionSummary["loginPage"]> {
  if (!(await store.value(SUSPECTED))) return undefined;
  const seeds = (await store.roots()).filter(({ source }) => source !== "landing").slice(0, SEEDS_SEARCHED);
  const ends = await Promise.all(seeds.map(async ({ url }) => (await redirectChain(store, url)).at(-1)?.record ?? []));
  const end = ends
    .flat()
    .find(({ flags, state, url }) => flags & LinkFlag.Login || (state === "skipped" && isLoginUrl(url)));
  if (!end) return undefined;
  const url = new URL(end.url);
  for (const name of [...url.searchParams.keys()]) if (WAY_BACK.test(name)) url.searchParams.delete(name);
  const isContent = ({ record, visit }: PageRecord): boolean =>
    !record.auxiliary &&
    (record.flags & (LinkFlag.Seed | LinkFlag.Link | LinkFlag.Listed)) !== 0 &&
    visit?.type !== undefined &&
    visit.status! < 300 &&
    !(record.flags & LinkFlag.Login || isLoginUrl(record.url) || ACCOUNT_PAGE.test(targetOf(record.url)));
  for await (const pages of store.pages({ state: "fetched" }))
    if (pages.some(isContent)) return { url: url.href, isAll: false };
  return { url: url.href, isAll: true };
}
