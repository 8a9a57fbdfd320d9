import type { RunPlan, Setup } from "../../core/context.js";
import { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import { openRun } from "../../core/opening.js";
import type { Fetched } from "../../core/outcome.js";
import { fetched, withDocument } from "../../core/outcome.js";
import type { Recorded } from "../../core/recorder.js";
import { ROBOTS_LIFE_MS } from "../../core/robots-loader.js";
import { afterCommit } from "../../core/run.js";
import type { Archived } from "../../core/visits.js";
import type { Fetcher, FetchResponse } from "../../model/fetcher.js";
import { LinkFlag } from "../../model/links.js";
import { type Ending, PRUNED, type UrlRecord } from "../../model/records.js";
import { MISSING_PAGE, originOf, pathOf, probeKey, sitemapKey, urlKey } from "../../url/key.js";
import { capture } from "../../warc/capture.js";

export interface ReplayedRun
  extends Setup,
    Pick<RunPlan, "store" | "reread" | "roots" | "seeds" | "removing" | "values" | "signedIn">,
    Partial<Pick<RunPlan, "isImport" | "archive" | "peers">> {
  id: number;
  startedAt: number;
  isRecrawl: boolean;
  /** Sees each page before it is recorded, with what is known of it, and says whether it must have been a seed. */
  isSeed?(page: ArchivedPage, known: UrlRecord | undefined): boolean;
}

/** What became of a page that was replayed. `older` and `cut` are for an import, where the crawl has a better version. */
export type Fate = "current" | "older" | "auxiliary" | "unreadable" | "cut";

/** Marks an imported response whose body the other tool has cut short. It is part of the stored format. */
export const CUT_HEADER = "X-Crawler-Truncated";

export function isCutShort({ headers }: Pick<FetchResponse, "headers">): boolean {
  return headers.has(CUT_HEADER.toLowerCase());
}

/** What an archive holds of one visit. It has no `record` if it is yet to be archived. */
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
  screenshot?: Uint8Array;
  /** It was rendered from the response of another visit. */
  isRoute?: boolean;
}

function refuse(): never {
  throw new Error("A replay makes no request.");
}

const NO_FETCHER: Fetcher = { locate: refuse, fetch: refuse, release() {}, readyAt: 0, async close() {} };
const NOWHERE = { file: "", offset: 0, length: 0 };
/** The pages were chosen when the archive was written. */
const CHOSEN_ROUND = { isUnderWay: true, all: false, budget: Infinity, visitEachHost: false, ranks: refuse };
/** What is in the archive was within the limit of its time. */
const ANY_SIZE = 2 ** 31 - 1;
/** An import waits for no host, so it needs few in memory, and may meet a new one with each page. */
const IMPORT_HOSTS = 1000;

/**
 * Makes a run again from its archived responses. It stands in for the dispatcher and the loop: the archive says which
 * URL is next, and the parser, the recorder and the features do what they did the first time.
 * Only an import, which replays other tools' captures, is given an `archive` to write to.
 */
export class Replay {
  readonly #given: ReplayedRun;
  readonly #run: RunContext;
  /** By key and time, the records of the pages that the recorder has been given and has not made a visit of. */
  readonly #positions = new Map<string, Archived>();
  /** The keys with a visit that the store does not hold yet. */
  readonly #unsaved = new Set<string>();

  static async begin(given: ReplayedRun): Promise<Replay> {
    const plan: RunPlan = {
      ...given,
      ...{ routes: [], extraRules: [], headersSince: 0, retryFailed: false, isReplay: true, clock: Date.now },
      settings: {
        ...given.settings,
        threads: 1,
        maxSize: ANY_SIZE,
        ...(given.isImport && { cacheHosts: IMPORT_HOSTS }),
      },
      archive: given.archive ?? { append: async () => NOWHERE, sync: async () => new Map() },
      fetcher: NO_FETCHER,
      round: given.isRecrawl ? CHOSEN_ROUND : undefined,
    };
    const onRecorded = (recorded: Recorded): void => replay.#pointAtArchive(recorded);
    const run = await RunContext.create(plan, {
      isHeldBack: () => true,
      wake() {},
      stop: refuse,
      onError: refuse,
      onRecorded,
    });
    run.id = given.id;
    const replay = new Replay(given, run);
    await openRun(run);
    await replay.#checkpoint();
    return replay;
  }

  private constructor(given: ReplayedRun, run: RunContext) {
    this.#given = given;
    this.#run = run;
  }

  /** An imported file counts as expired, so that it never stands in for the site's own word. `response` is to be archived. */
  async takeRobots(origin: string, text: string, at: number, response?: FetchResponse): Promise<void> {
    const { store, frontier, requester, features, plan } = this.#run;
    await this.#checkpointIfDue();
    await frontier.hosts.load([origin]);
    const queue = frontier.hosts.queueOf(origin)!;
    const [stored, fetchedAt] = [queue.host.robots[origin], plan.isImport ? 0 : at];
    const isLatest = fetchedAt >= (stored?.fetchedAt ?? 0);
    if (isLatest) queue.host.robots[origin] = { text, fetchedAt };
    if (isLatest && response && text !== stored?.text) {
      const records = await capture(response, true);
      await plan.archive.append(records.response, records.request);
    }
    queue.robots = undefined;
    queue.robots = requester.robots.known(queue);
    frontier.hosts.touch(queue.host);
    const [[first] = []] = queue.urls.best ? [[queue.urls.best]] : await store.queued([{ origin, limit: 1 }]);
    if (first) for (const feature of features) await feature.onSite?.(first.key);
  }

  /** Whether a robots.txt was asked for as a page, which a link to it can bring about while the rules are at hand. */
  async isPage(url: string, at: number): Promise<boolean> {
    const { seen, frontier, settings, features } = this.#run;
    if (this.#given.isImport) return false;
    const origin = originOf(url);
    await seen.load([[{ key: urlKey(url) }]]);
    await frontier.hosts.load([origin]);
    const stored = frontier.hosts.queueOf(origin)!.host.robots[origin];
    const hasRules =
      (settings.ignoreRobots && !features.some(({ onSite }) => onSite)) ||
      (stored && at < stored.fetchedAt + ROBOTS_LIFE_MS);
    return hasRules === true && (seen.get(urlKey(url))?.state ?? "skipped") !== "skipped";
  }

  /** For a response that was fetched, but whose body is lost. */
  async queueAgain(url: string): Promise<void> {
    const entry = await this.#entryOf(url, undefined);
    if (entry.state === "fetched") this.#run.discovery.enqueue(entry);
  }

  /** For a page that `prune` has removed, unless a later visit has brought it back. */
  async retire(url: string): Promise<void> {
    const { seen, discovery, frontier } = this.#run;
    const link = { url, key: urlKey(url), flags: LinkFlag.Link };
    await this.#checkpointIfDue();
    await seen.load([[link]]);
    await frontier.hosts.load([originOf(url)]);
    // The pages that led to it may be pruned too.
    const entry = seen.get(link.key) ?? discovery.meet(link, 1, undefined);
    if (entry.state === "fetched" || entry.state === "retired") return;
    seen.setState(entry, "retired", PRUNED);
    if (!entry.inQueue) return;
    entry.inQueue = false;
    frontier.withdraw(entry);
  }

  async take(page: ArchivedPage): Promise<Fate> {
    const { seen, frontier, recorder, store, plan } = this.#run;
    const entry = await this.#entryOf(page.url, page);
    if (plan.isImport) {
      const current = entry.stored ? (await store.page(entry.key))?.visit : undefined;
      // Other captures of this URL may have come in between, so a redirect is not held against what was before it.
      entry.previous = undefined;
      if (current?.digest && current.fetchedAt > page.response.startedAt) return this.#takeOlder(entry, page);
      if (current?.record && current.status! < 300 && !current.note && isCutShort(page.response)) return "cut";
    }
    if (entry.state === "skipped" || entry.state === "failed") seen.setState(entry, "queued");
    if (entry.needsPrevious) entry.previous = (await store.page(entry.key))?.visit ?? null;
    entry.inQueue = true;
    seen.touch(entry);
    frontier.hosts.queueOf(entry.origin)!.urls.take(entry);
    const outcome = await this.#outcomeOf(entry, page);
    if (!outcome) {
      frontier.giveBack(entry);
      return "unreadable";
    }
    await recorder.record([outcome]);
    return entry.auxiliary ? "auxiliary" : "current";
  }

  async #takeOlder(entry: CrawlUrl, page: ArchivedPage): Promise<Fate> {
    const outcome = await this.#outcomeOf(entry, page);
    if (!outcome) return "unreadable";
    const history = await this.#run.store.history(entry.key);
    outcome.twin = history.find(({ digest, record }) => record && digest === page.digest);
    await this.#run.recorder.recordOlder(outcome);
    return entry.auxiliary ? "auxiliary" : "older";
  }

  /** The archive holds nothing of what robots.txt refused, so that is decided again. */
  async applyRobots(): Promise<void> {
    const { store, seen, frontier, requester, settings } = this.#run;
    await this.#checkpoint();
    for await (const pages of settings.ignoreRobots ? [] : store.pages({ state: "queued" })) {
      await frontier.hosts.load([...new Set(pages.map(({ record }) => record.origin))]);
      for (const entry of pages.map(({ record }) => seen.adopt(record))) {
        const queue = frontier.hosts.queueOf(entry.origin)!;
        queue.robots = requester.robots.known(queue);
        const verdict = requester.robots.verdictOn(queue, entry.url);
        if (!verdict) continue;
        seen.setState(entry, "skipped", verdict);
        entry.inQueue = false;
        frontier.withdraw(entry);
      }
      await this.#checkpoint();
    }
  }

  async end(ending?: Ending): Promise<void> {
    const { commits, seen, settings, parsers } = this.#run;
    await this.#checkpoint();
    const unfinished: Ending = seen.pages >= settings.maxPages ? "max-pages" : "interrupted";
    await commits.commit(ending ?? (seen.counts.queued > 0 ? unfinished : "complete"));
    await parsers.close();
  }

  async #checkpointIfDue(): Promise<void> {
    if (this.#run.commits.dueAt <= Date.now()) await this.#checkpoint();
  }

  async #checkpoint(): Promise<void> {
    await this.#run.commits.commit();
    this.#unsaved.clear();
    this.#run.frontier.shed();
    await afterCommit(this.#run);
  }

  /** A URL may have been asked for as a page, as a sitemap or as a probe, and its records do not say which. */
  async #entryOf(url: string, page: ArchivedPage | undefined): Promise<CrawlUrl> {
    const { seen, discovery, store, frontier, requester, plan } = this.#run;
    const keys = [urlKey, sitemapKey, probeKey].map((keyOf) => ({ key: keyOf(url) }));
    await seen.load([keys]);
    // A feature may make a URL up after a commit, as a form does its next queries.
    const mayBeMadeUp = !plan.isImport && !keys.some(({ key }) => seen.get(key));
    if (mayBeMadeUp || keys.some(({ key }) => this.#unsaved.has(key))) await this.#checkpoint();
    else await this.#checkpointIfDue();
    await seen.load([keys]);
    await frontier.hosts.load([originOf(url)]);
    const meet = (key: string, flags: number, depth = 1): CrawlUrl =>
      discovery.meet({ url, key, flags }, depth, undefined);
    const [known, sitemap] = [seen.get(urlKey(url)), seen.get(sitemapKey(url))];
    const wasFetched = known?.state === "fetched" && !known.inQueue;
    const last = wasFetched && !page?.html && !plan.isImport ? (await store.page(known.key))?.visit : undefined;
    const isRepeat = last !== undefined && last.fetchedAt >= this.#given.startedAt && !last.location;
    if (sitemap && (!known || known.state === "skipped" || isRepeat || (sitemap.inQueue && !known.inQueue)))
      return sitemap;
    if (isRepeat || url.includes(`/${MISSING_PAGE}`))
      return seen.get(probeKey(url)) ?? meet(probeKey(url), LinkFlag.Guess, 0);
    if (!known) {
      const named = requester.robots.known(frontier.hosts.queueOf(originOf(url))!)?.sitemaps ?? [];
      const isSitemap =
        pathOf(url).endsWith("/sitemap.xml") || named.some((href) => URL.parse(href, url)?.href === url);
      if (isSitemap) return meet(sitemapKey(url), LinkFlag.Sitemap);
    }
    if (page && this.#given.isSeed?.(page, known)) return meet(urlKey(url), LinkFlag.Seed, 0);
    // What led to it may be lost, or have been a script or a publisher's notice.
    return known ?? meet(urlKey(url), LinkFlag.Link);
  }

  async #outcomeOf(entry: CrawlUrl, page: ArchivedPage): Promise<Fetched | undefined> {
    const outcome = await this.#parse(entry, page);
    if (!outcome) return undefined;
    const { record, revisit, rendered, response } = page;
    if (isCutShort(response)) outcome.parsed.note = "the imported archive holds only its start";
    if (record)
      this.#positions.set(`${entry.key} ${response.startedAt}`, { record, revisit, ...(rendered && { rendered }) });
    return outcome;
  }

  async #parse(entry: CrawlUrl, page: ArchivedPage): Promise<Fetched | undefined> {
    const { html, screenshot, digest, record, notModified } = page;
    const previous = entry.previous?.record && entry.previous;
    const isSame = previous?.digest === digest;
    // A 304 speaks of the version that the crawl had then, which may be lost.
    const response =
      notModified && isSame ? { ...page.response, ...notModified, status: 304, body: Buffer.alloc(0) } : page.response;
    const parsed = await this.#run.parse(entry, response);
    if (parsed.kind === "failure") return undefined;
    const sent = fetched(entry, response, parsed, page.isRoute ? { record: record!, id: "" } : undefined);
    if (html) {
      const rendered = await withDocument(this.#run, sent, { html, screenshot, loaded: Buffer.alloc(0) });
      return rendered.kind === "failure" ? undefined : rendered;
    }
    const wantedBrowser = previous?.rendered
      ? !isSame && response.status < 300 && parsed.type === "html"
      : parsed.shell === "empty";
    return wantedBrowser ? { ...sent, unrendered: "the archive holds no rendering of it" } : sent;
  }

  /** In a repair the recorder believes that it has appended records. The visit must name those that are there. */
  #pointAtArchive({ visit }: Recorded): void {
    const name = `${visit.key} ${visit.fetchedAt}`;
    Object.assign(visit, this.#positions.get(name));
    this.#positions.delete(name);
    this.#unsaved.add(visit.key);
  }
}
