import { isWritten } from "../../content/documents/registry.js";
import { Directive } from "../../content/robots/directives.js";
import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Feature, RecordResult } from "../../core/feature.js";
import type { UrlOutcome } from "../../core/outcome.js";
import { ScrapeError } from "../../model/errors.js";
import { LinkFlag } from "../../model/links.js";
import { type Accepted, takeOptions } from "../../model/options.js";
import type { Verdict } from "../../model/records.js";
import { plural } from "../../model/units.js";
import { Glob } from "../../url/glob.js";
import { skip } from "../../url/rules.js";
import { TemporaryStorage } from "../folder/storage.js";
import type { Seeds } from "../run/crawl.js";
import type { Summary } from "../run/summary.js";
import { type CrawlOptions, checkHooks, type Hooks } from "../settings/crawl-options.js";
import { MAP_CRAWL_OPTIONS, MAP_OPTIONS, type MapOption, refuseOthers } from "./options.js";
import { type Reach, steer } from "./reach.js";
import { remarksOn, whyUnfetched } from "./run.js";

export interface MapOptions extends Accepted<typeof MAP_OPTIONS>, Pick<CrawlOptions, MapOption>, Hooks {}

/** A page that `map` has found. */
export interface MappedPage {
  url: string;
  /** Whether it comes from a sitemap or a feed. It has then not been fetched, and may be gone. */
  listed: boolean;
  /** For one that has been fetched. */
  title?: string;
  /** ISO 8601, as its sitemap or feed gives it. */
  modified?: string;
}

/** No new request starts while this many pages wait for the loop. */
const PAGES_AHEAD = 1000;

/** Hears of each page once: of a listed one when it is queued, and of any other when it has proved to be a page. */
class Listing implements Feature {
  readonly rules: Feature["rules"];
  readonly onLinks: Feature["onLinks"];
  readonly #steering: Feature | undefined;
  readonly #sitemapOnly: boolean;
  readonly #run: RunContext;
  readonly #onPage: (page: MappedPage) => void;
  readonly #known = new Set<number>();
  /** The sitemaps that are in the queue, and the fetched pages that wait for them. */
  readonly #sitemaps = new Set<string>();
  readonly #held: MappedPage[] = [];

  constructor(run: RunContext, onPage: (page: MappedPage) => void, reach: Reach | undefined) {
    this.#run = run;
    this.#steering = reach && steer(run, reach);
    this.rules = this.#steering?.rules;
    this.onLinks = this.#steering?.onLinks;
    this.#sitemapOnly = reach?.sitemapOnly ?? false;
    const included = run.settings.include.map((text) => new Glob(text));
    // A seed is fetched for its links, whether it matches or not.
    this.#onPage = (page) => {
      if (reach && !reach.accepts(page.url)) return;
      if (included.length === 0 || included.some((glob) => glob.matches(page.url))) onPage(page);
    };
  }

  admit({ fingerprint, flags }: CrawlUrl): Verdict | undefined {
    const isSpared = this.#sitemapOnly && this.#known.has(fingerprint) && !(flags & LinkFlag.Seed);
    return isSpared ? skip("excluded", "it is listed, and its links are not wanted") : undefined;
  }

  onQueued(entry: CrawlUrl): void {
    this.#steering?.onQueued?.(entry);
    const { frontier, requester } = this.#run;
    const { url, key, origin, flags, auxiliary, hints } = entry;
    if (auxiliary && flags & LinkFlag.Sitemap) this.#sitemaps.add(key);
    if (auxiliary || !(flags & LinkFlag.Listed) || entry.state !== "queued") return;
    // Until its robots.txt is known, a page has to wait for its own turn.
    const queue = frontier.hosts.queueOf(origin);
    if (!queue || !requester.robots.isReady(queue) || requester.robots.verdictOn(queue, url) || !this.#isNew(entry))
      return;
    const modified = hints?.lastModified === undefined ? undefined : new Date(hints.lastModified).toISOString();
    this.#onPage({ url, listed: true, modified });
  }

  afterRecord(outcome: UrlOutcome, { visit }: RecordResult): void {
    const { entry } = outcome;
    if (!entry.inQueue) this.#sitemaps.delete(entry.key);
    const isPage =
      visit &&
      !visit.failure &&
      visit.status! < 300 &&
      isWritten(visit.type) &&
      !(visit.directives & Directive.Listing);
    if (isPage && !entry.auxiliary && !entry.soft404 && entry.duplicateOf === undefined && this.#isNew(entry))
      this.#held.push({ url: entry.url, listed: false, title: visit.title });
    if (this.#sitemaps.size === 0) this.#release();
  }

  async onEnd(): Promise<void> {
    this.#release();
  }

  #release(): void {
    for (const page of this.#held.splice(0)) this.#onPage(page);
  }

  #isNew({ fingerprint }: CrawlUrl): boolean {
    return this.#known.size < this.#known.add(fingerprint).size;
  }
}

function checkHasPage(summary: Summary): void {
  const { onlyPage, unfetchedSeeds: [seed] = [] } = summary;
  if (onlyPage?.state === "fetched" && onlyPage.links === 0 && !isWritten(onlyPage.type)) {
    const { url, mediaType = "of no known type" } = onlyPage;
    throw new ScrapeError(`${url} gives no page: it is ${mediaType}.`, { url, reason: "bad-response" });
  }
  if (!seed) return;
  const { url, state, status } = seed;
  const { reason, message } =
    state === "queued"
      ? whyUnfetched(url, summary)
      : { reason: seed.reason ?? "bad-response", message: state === "fetched" ? `it answers ${status}` : seed.rule };
  throw new ScrapeError(`${url} gives no page: ${message}.`, { url, reason });
}

/** Why the list may lack pages. */
function gapsOf(summary: Summary): string[] {
  const { ending, parked, failed, status, onlyPage, signedOut, signInError, brokenSeeds } = summary;
  const gaps = [
    ending.startsWith("max-") && `Stopped at --${ending}, with ${plural(status.queued, "URL")} not followed.`,
    signInError ? `Could not sign in: ${signInError}` : signedOut && `The session has ended: ${signedOut}.`,
    ...brokenSeeds.map(({ url, status }) => `${url} answers ${status}.`),
    ...parked.map(({ host, cause }) => `${host} cannot be reached: ${cause}.`),
    failed > 0 && `${plural(failed, "URL")} could not be fetched.`,
    status.cut > 0 && `Guards or limits kept out ${plural(status.cut, "URL")}. \`dragline crawl\` gives the reasons.`,
    onlyPage?.reasons.scope && `${onlyPage.url} links only outside its folder. For the whole site: --scope host`,
    ...remarksOn(summary),
  ];
  return gaps.filter((gap) => typeof gap === "string");
}

/** `reach` is for a single seed. */
export async function* mapSite(seeds: Seeds, all: MapOptions, reach?: Reach): AsyncIterable<MappedPage> {
  checkHooks(all);
  const [{ limit }, options] = takeOptions(MAP_OPTIONS, all);
  refuseOthers("map", MAP_CRAWL_OPTIONS, options);
  const [storage, stopper] = [new TemporaryStorage(), new AbortController()];
  const signal = AbortSignal.any([stopper.signal, ...(options.signal ? [options.signal] : [])]);
  const waiting: MappedPage[] = [];
  let [found, hasEnded] = [0, false];
  let [notify, wake] = [(): void => {}, (): void => {}];
  const onPage = (page: MappedPage): void => {
    if (found < limit) waiting.push(page);
    if (++found === limit) stopper.abort();
    notify();
  };
  const running = storage.run(
    [seeds].flat(),
    { ...options, signal },
    {
      feature: (run) => new Listing(run, onPage, reach),
      isBehind: () => waiting.length >= PAGES_AHEAD,
      attach: (run) => {
        wake = () => run.wake();
      },
    },
  );
  const ended = running
    .catch(() => {})
    .then(() => {
      hasEnded = true;
      notify();
    });
  try {
    while (!hasEnded || waiting.length > 0) {
      if (waiting.length === 0) {
        wake();
        await new Promise<void>((resume) => {
          notify = resume;
        });
      }
      for (const page of waiting.splice(0)) {
        if (options.signal?.aborted) return;
        yield page;
      }
    }
    const summary = await running;
    if (signal.aborted) return;
    if (found === 0) checkHasPage(summary);
    for (const gap of gapsOf(summary)) options.onWarning?.(gap);
    if (found === 0) options.onWarning?.("No page was found that these options let through.");
  } finally {
    stopper.abort();
    await ended;
    await storage.close();
  }
}
