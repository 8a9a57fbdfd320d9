import { disallowingRule } from "../../content/robots/robots.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import { Crew, type Equipment } from "../../core/crew.js";
import { type Opening, openRun } from "../../core/opening.js";
import { orderNamed } from "../../core/order/orders.js";
import type { Answered } from "../../core/outcome.js";
import type { Recorded } from "../../core/retry-policy.js";
import type { Archived } from "../../core/visits.js";
import { isMissingPageProbe } from "../../features/guards/soft-404-probes.js";
import { isSuccess, termsOf } from "../../features/recrawl/revisits.js";
import type { Fetcher, FetchResponse } from "../../model/fetcher.js";
import { LinkFlag } from "../../model/links.js";
import { documentOf, type Ending, type UrlRecord, type VisitRecord } from "../../model/records.js";
import { hasTopic } from "../../model/settings.js";
import { originOf, pathOf, probeKey, sitemapKey, targetOf, urlKey, withoutRoute } from "../../url/key.js";
import { skip } from "../../url/rules.js";

export interface ReplayedRun
  extends Pick<Equipment, "store" | "settings" | "agent" | "reread">,
    Pick<Opening, "roots" | "seeds" | "values" | "signedIn"> {
  id: number;
  startedAt: number;
  isRecrawl: boolean;
  /** Sees each page before it is recorded, with what is known of it, and says whether it must have been a seed. */
  isSeed?(page: ArchivedPage, known: UrlRecord | undefined): boolean;
}

/** What the archive holds of one visit. */
export interface ArchivedPage extends Archived {
  /** With its hash route, if it has one. */
  url: string;
  /** The whole response, even if the archive has a revisit record in its place. */
  response: FetchResponse;
  digest: string;
  /** The head of the 304 that was sent in place of `response`. */
  notModified?: Pick<FetchResponse, "headers" | "responseHead">;
  /** The rendered document. */
  html?: Uint8Array;
  /** It was rendered from the response of another visit. */
  isRoute?: boolean;
}

function refuse(): never {
  throw new Error("A replay makes no request.");
}

const NO_FETCHER: Fetcher = { locate: refuse, fetch: refuse, release() {}, readyAt: 0, async close() {} };
const ROBOTS_LIFE_MS = 24 * 3600_000;
const NOWHERE = { file: "", offset: 0, length: 0 };
/** The pages were chosen when the archive was written. */
const CHOSEN_ROUND = { isUnderWay: true, all: false, budget: Infinity, visitEachHost: false, ranks: refuse };
/** What is in the archive was within the limit of its time. */
const ANY_SIZE = 2 ** 31 - 1;

/**
 * Makes a run again from its archived responses. It stands in for the dispatcher and the loop: the archive says which
 * URL is next, and analysis, recorder, discovery and guards do what they did the first time. It writes no record.
 */
export class Replay {
  readonly #run: ReplayedRun;
  readonly #crew: Crew;
  /** By key and time, the records of the pages that the recorder has been given and has not made a visit of. */
  readonly #positions = new Map<string, Archived>();
  /** The keys with a visit that the store does not hold yet. */
  readonly #unsaved = new Set<string>();

  static async begin(run: ReplayedRun): Promise<Replay> {
    const { store, settings, isRecrawl } = run;
    const { Surfacing } = settings.forms || settings.scriptLinks ? await import("../../features/forms/feature.js") : {};
    const equipment: Equipment = {
      ...run,
      settings: { ...settings, threads: 1, maxSize: ANY_SIZE },
      archive: { append: async () => NOWHERE, sync: async () => new Map() },
      fetcher: NO_FETCHER,
      browser: { open: refuse },
      order: orderNamed(settings.order, hasTopic(settings)),
      orderName: settings.order,
      extraRules: [],
      headersSince: 0,
      round: isRecrawl ? CHOSEN_ROUND : undefined,
      clock: Date.now,
    };
    const crew = new Crew(
      equipment,
      { run: run.id, tally: await store.tally(), quietSince: 0, Surfacing },
      {
        ...{ isHeldBack: () => true, isSpent: () => true, wake() {}, onDownloaded() {}, onFault: refuse },
        onRecorded: (recorded) => replay.#pointAtArchive(recorded),
      },
    );
    // What is in the archive has been believed once already.
    crew.outages.holds = () => false;
    const replay = new Replay(run, crew);
    await crew.guards.restore();
    await openRun(crew, { ...run, orderName: settings.order, routes: [], hasOwnRules: false, retryFailed: false });
    await replay.#checkpoint();
    return replay;
  }

  private constructor(run: ReplayedRun, crew: Crew) {
    this.#run = run;
    this.#crew = crew;
  }

  async takeRobots(origin: string, text: string, fetchedAt: number): Promise<void> {
    const { frontier, robotsLoader, discovery } = this.#crew;
    await frontier.hosts.load([origin]);
    const queue = frontier.hosts.queueOf(origin)!;
    if (fetchedAt >= (queue.host.robots[origin]?.fetchedAt ?? 0)) queue.host.robots[origin] = { text, fetchedAt };
    queue.robots = robotsLoader.storedRobots(queue);
    frontier.hosts.touch(queue.host);
    const [[first] = []] = queue.urls.best ? [[queue.urls.best]] : await this.#run.store.queued([{ origin, limit: 1 }]);
    if (first) await discovery.meetSitemaps(first.key);
  }

  /** Whether a robots.txt was asked for as a page, which a link to it can bring about while the rules are at hand. */
  async isPage(url: string, at: number): Promise<boolean> {
    const { seen, frontier, settings } = this.#crew;
    const origin = originOf(url);
    await seen.load([[{ key: urlKey(url) }]]);
    await frontier.hosts.load([origin]);
    const stored = frontier.hosts.queueOf(origin)!.host.robots[origin];
    const hasRules =
      (settings.ignoreRobots && !settings.sitemaps) || (stored && at < stored.fetchedAt + ROBOTS_LIFE_MS);
    return hasRules === true && (seen.get(urlKey(url))?.state ?? "skipped") !== "skipped";
  }

  /** For a response that was fetched, but whose body is lost. */
  async queueAgain(url: string): Promise<void> {
    const entry = await this.#entryOf(url, undefined);
    if (entry.state === "fetched") this.#crew.discovery.enqueue(entry);
  }

  /** Returns whether it became a visit of a page, as opposed to a sitemap or a probe. */
  async take(page: ArchivedPage): Promise<boolean> {
    const { seen, frontier, recorder, store } = this.#crew;
    const entry = await this.#entryOf(page.url, page);
    if (entry.state === "skipped" || entry.state === "failed") seen.setState(entry, "queued");
    if (entry.needsPrevious) entry.previous = (await store.page(entry.key))?.visit ?? null;
    entry.inQueue = true;
    seen.touch(entry);
    frontier.hosts.queueOf(entry.origin)!.urls.take(entry);
    const answer = await this.#answerOf(entry, page);
    if (answer) {
      const { record, revisit, rendered } = page;
      this.#positions.set(`${entry.key} ${page.response.startedAt}`, {
        record,
        revisit,
        ...(rendered && { rendered }),
      });
      await recorder.record([answer]);
    } else frontier.giveBack(entry);
    return answer !== undefined && !entry.auxiliary;
  }

  /** The archive holds nothing of what robots.txt refused, so that is decided again. */
  async applyRobots(): Promise<void> {
    const { store, seen, frontier, robotsLoader, settings } = this.#crew;
    for await (const pages of settings.ignoreRobots ? [] : store.pages({ state: "queued" })) {
      await frontier.hosts.load([...new Set(pages.map(({ record }) => record.origin))]);
      for (const entry of pages.map(({ record }) => seen.adopt(record))) {
        const queue = frontier.hosts.queueOf(entry.origin)!;
        queue.robots ??= robotsLoader.storedRobots(queue);
        const line = queue.robots && disallowingRule(queue.robots, targetOf(withoutRoute(entry.url)));
        if (!line) continue;
        seen.setState(entry, "skipped", skip("robots", `robots.txt says ${line}`));
        entry.inQueue = false;
        frontier.withdraw(entry);
      }
      await this.#checkpoint();
    }
  }

  async end(): Promise<void> {
    const { commits, seen, settings, parsers } = this.#crew;
    await this.#checkpoint();
    const unfinished: Ending = seen.pages >= settings.maxPages ? "max-pages" : "interrupted";
    await commits.commit(seen.counts.queued > 0 ? unfinished : "complete");
    await parsers.close();
  }

  async #checkpoint(): Promise<void> {
    const { commits, roots, discovery, guards, surfacing, frontier } = this.#crew;
    await commits.commit();
    this.#unsaved.clear();
    await roots.settle();
    await discovery.shortenPaths();
    await guards.revise();
    await surfacing?.advance();
    await frontier.admit();
  }

  /** A URL may have been asked for as a page, as a sitemap or as a probe, and its records do not say which. */
  async #entryOf(url: string, page: ArchivedPage | undefined): Promise<CrawlUrl> {
    const { seen, discovery, commits, store, frontier, robotsLoader, surfacing } = this.#crew;
    const keys = [urlKey, sitemapKey, probeKey].map((keyOf) => ({ key: keyOf(url) }));
    // A form's next queries are made up after a commit.
    const mayBeQuery = surfacing !== undefined && !seen.get(urlKey(url));
    if (mayBeQuery || commits.dueAt <= Date.now() || keys.some(({ key }) => this.#unsaved.has(key)))
      await this.#checkpoint();
    await seen.load([keys]);
    await frontier.hosts.load([originOf(url)]);
    const meet = (key: string, flags: number, depth = 1): CrawlUrl =>
      discovery.meet({ url, key, flags }, depth, undefined);
    const [known, sitemap] = [seen.get(urlKey(url)), seen.get(sitemapKey(url))];
    const wasFetched = known?.state === "fetched" && !known.inQueue;
    const last = wasFetched && !page?.html ? (await store.page(known.key))?.visit : undefined;
    const isRepeat = last !== undefined && last.fetchedAt >= this.#run.startedAt && !last.location;
    if (sitemap && (!known || known.state === "skipped" || isRepeat || (sitemap.inQueue && !known.inQueue)))
      return sitemap;
    if (isRepeat || isMissingPageProbe({ auxiliary: true, url } as CrawlUrl))
      return seen.get(probeKey(url)) ?? meet(probeKey(url), LinkFlag.Guess, 0);
    if (!known) {
      const named = robotsLoader.storedRobots(frontier.hosts.queueOf(originOf(url))!)?.sitemaps ?? [];
      const isSitemap = pathOf(url) === "/sitemap.xml" || named.some((href) => URL.parse(href, url)?.href === url);
      if (isSitemap) return meet(sitemapKey(url), LinkFlag.Sitemap);
    }
    if (page && this.#run.isSeed?.(page, known)) return meet(urlKey(url), LinkFlag.Seed, 0);
    // What led to it may be lost, or have been a script or a publisher's notice.
    return known ?? meet(urlKey(url), LinkFlag.Link);
  }

  async #answerOf(entry: CrawlUrl, page: ArchivedPage): Promise<Answered | undefined> {
    const { parsers, focus, reread } = this.#crew;
    const { html, digest, record, notModified } = page;
    const previous = entry.previous?.record && entry.previous;
    if (previous) previous.terms ??= termsOf(await reread(entry.url, previous, 0));
    const isSame = previous?.digest === digest;
    // A 304 speaks of the version that the crawl had then, which may be lost.
    const response =
      notModified && isSame ? { ...page.response, ...notModified, status: 304, body: Buffer.alloc(0) } : page.response;
    const before = (visit: VisitRecord | undefined): ReturnType<typeof reread> | undefined =>
      visit && isSuccess(visit) && isSuccess(response) && !entry.auxiliary ? reread(entry.url, visit) : undefined;
    const job = { flags: entry.flags, base: entry.hints?.base, terms: focus.terms };
    const sent = await parsers.parse({ ...job, response, previous: isSame ? undefined : await before(previous) });
    if (sent.kind === "failure") return undefined;
    const shell = page.isRoute ? { response, record: record!, id: "" } : undefined;
    const answer: Answered = { kind: "answered", entry, response, parsed: sent, shell };
    if (!html) {
      const wantedBrowser = previous?.rendered
        ? !isSame && isSuccess(response) && sent.type === "html"
        : sent.shell === "empty";
      return wantedBrowser ? { ...answer, unrendered: "the archive holds no rendering of it" } : answer;
    }
    const headers = new Map(response.headers).set("content-type", ["text/html; charset=utf-8"]);
    headers.delete("content-encoding");
    const rendered = await parsers.parse({
      ...job,
      response: { ...response, url: entry.url, headers, body: html },
      previous: previous?.rendered && (await before(documentOf(previous))),
      inherited: sent,
    });
    if (rendered.kind === "failure") return undefined;
    const { capture, mediaType, charset } = sent;
    const { difference } = previous?.rendered ? rendered : sent;
    return {
      ...answer,
      parsed: { ...rendered, capture, mediaType, charset, difference, shell: undefined },
      rendition: { html, digest: rendered.capture.digest, loaded: Buffer.alloc(0) },
    };
  }

  /** The recorder believes that it has appended records. The visit must name those that are there. */
  #pointAtArchive({ visit }: Recorded): void {
    const name = `${visit.key} ${visit.fetchedAt}`;
    Object.assign(visit, this.#positions.get(name));
    this.#positions.delete(name);
    this.#unsaved.add(visit.key);
  }
}
