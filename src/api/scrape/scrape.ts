import type { Standalone } from "../../core/standalone-requester.js";
import { ScrapeError } from "../../model/errors.js";
import { takeOptions } from "../../model/options.js";
import type { Reason } from "../../model/records.js";
import type { WebFetcher } from "../../net/fetcher.js";
import { seedPageUrl } from "../../url/key.js";
import { parseSeed } from "../../url/seed.js";
import { isLoginUrl } from "../../url/shapes.js";
import type { ContentOptions, PageDocument } from "../run/visit-document.js";
import { type CrawlOptions, checkHooks, type Hooks } from "../settings/crawl-options.js";
import { refuseStandardInput } from "../settings/parse.js";
import { makePlan, type Plan, type Seed } from "../settings/plan.js";
import {
  CONTENT_OPTIONS,
  PAGE_FEATURE_OPTIONS,
  refuseOthers,
  SCRAPE_CRAWL_OPTIONS,
  type ScrapeOption,
} from "./options.js";
import { type Hit, type Miss, PageFetcher, refreshTarget } from "./page-fetcher.js";

export { isRetryable } from "../../core/retry-policy.js";

export interface ScrapeOptions
  extends ContentOptions,
    Pick<CrawlOptions, ScrapeOption>,
    Omit<Hooks, "signal" | "onProgress"> {
  /** Ends the call with the signal's reason. */
  signal?: AbortSignal;
}

/** A page's row, whose `url` is where its redirects end, and what its response was. */
export interface Scraped extends PageDocument {
  /** A page such as a 404 is read like any other. */
  status: number;
  /** By lower-case name. Cookies are left out. */
  headers: Record<string, string>;
  mediaType?: string;
  /** Whether it was run in a browser. */
  rendered: boolean;
  /** The absolute URLs that the whole page links to. An error page has none. */
  links: string[];
  /** With the option `html`, for HTML, XML and JSON: its whole text, as it was sent or rendered. */
  source?: string;
  /** With the option `screenshots`, for an HTML page: a picture of it, in PNG. */
  screenshot?: Buffer;
}

/** So many pages are in memory at once. */
const BATCH = 32;
/** These options matter only for a page that turns out to need a browser. */
const WHEN_RENDERING = ["render", "browser", "reveal", "allowPost"];

/** Why a crawl of a site leaves out a URL that it could have. */
const SPARED: readonly Reason[] = ["trap", "duplicate", "no-content", "nofollow", "extension"];

export async function readVisit(visit: Hit["visit"], options: ContentOptions): Promise<Scraped> {
  const { status, headers, mediaType, rendered } = visit;
  const links = visit.kind === "page" ? visit.links : [];
  const hasSource = visit.type === "html" || /[/+](xml|json)$/.test(mediaType ?? "");
  const source = options.html && hasSource && { source: await visit.text() };
  return { ...(await visit.document(options)), status, headers, mediaType, rendered, links, ...source };
}

/** Whether a feature has something to do before it is known what the pages hold. */
function needsRun({ given, routes }: Plan, options: object): boolean {
  const isFeatures = ([name, value]: [string, unknown]): boolean =>
    typeof value === "function"
      ? !["rule", "fetcher", "onWarning"].includes(name)
      : [value].flat().some(Boolean) && PAGE_FEATURE_OPTIONS.includes(name) && !WHEN_RENDERING.includes(name);
  return given.render === "always" || routes.length > 0 || Object.entries(options).some(isFeatures);
}

/** A crawl also tries pages with fainter signs, since what it learns serves it for many others. */
function mayNeedBrowser({ visit, signs: { shell, control } }: Hit, { given: { render, reveal } }: Plan): boolean {
  return (
    render !== "never" && visit.status === 200 && (shell !== undefined || (control === "sure" && reveal !== false))
  );
}

/** With its hash route, if it has one. */
function urlOf(seed: Seed): string {
  return seedPageUrl(parseSeed(String(typeof seed === "object" && "url" in seed ? seed.url : seed)))!;
}

export function toError(seed: string, { url, reason, message }: Miss): ScrapeError {
  const subject = url === seed ? url : `${seed} redirects to ${url}, which`;
  const flag = { robots: "--ignore-robots", "private-address": "--allow-private" }[reason as string];
  const cause = `${subject} ${SPARED.includes(reason) ? "is left out" : "cannot be fetched"}: ${message}.`;
  return new ScrapeError(flag ? `${cause} For a site of your own there is ${flag}.` : cause, {
    url,
    reason,
    withoutCommand: cause,
  });
}

/** Gives a result for each seed, in their order. `earlier`: see `PageFetcher`. */
export async function* scrapeAll(
  seeds: readonly Seed[],
  all: ScrapeOptions,
  earlier?: Standalone["earlier"],
): AsyncIterable<Scraped | ScrapeError> {
  checkHooks(all);
  const [content, given] = takeOptions(CONTENT_OPTIONS, all);
  refuseOthers("scrape", SCRAPE_CRAWL_OPTIONS, given);
  refuseStandardInput(given, "scrape");
  // A run reads the user's files a second time.
  const warned = new Set<string>();
  const onWarning = (message: string): void => {
    if (!warned.has(message)) given.onWarning?.(message);
    warned.add(message);
  };
  const options = { ...given, onWarning };
  const plan = await makePlan(seeds, options);
  const urls = seeds.map(urlOf);
  const read = async (visit: Hit["visit"]): Promise<Scraped> => {
    const target = await refreshTarget(visit);
    if (target) onWarning(`${visit.url} only sends its reader on to ${target}`);
    return readVisit(visit, content);
  };
  const fetcher = needsRun(plan, given) ? undefined : await PageFetcher.create(plan, earlier);

  async function inRun(places: number[], web?: WebFetcher): Promise<(Scraped | Miss)[]> {
    const among = <Item>(items: readonly Item[]): Item[] => places.map((at) => items[at]!);
    return (await import("./run.js")).fetchInRun(among(seeds), among(urls), options, read, web);
  }

  /** Each result comes as soon as those before it have, but one run renders all of a batch that need it. */
  async function* directly(pages: PageFetcher): AsyncIterable<Scraped | Miss> {
    const isForBrowser = (outcome: Hit | Miss): boolean => "visit" in outcome && mayNeedBrowser(outcome, plan);
    for (let start = 0; start < urls.length; start += BATCH) {
      const fetches = urls.slice(start, start + BATCH).map((url) => pages.fetch(url));
      const places = Promise.all(fetches).then((all) =>
        all.flatMap((each, at) => (isForBrowser(each) ? start + at : [])),
      );
      // The loop meets any failure in its turn.
      places.catch(() => {});
      let rendered: (Scraped | Miss)[] | undefined;
      for (const fetch of fetches) {
        const outcome = await fetch;
        if (isForBrowser(outcome)) {
          const wanted = await places;
          rendered ??= await pages.lend((web) => inRun(wanted, web));
          yield rendered.shift()!;
        } else if ("visit" in outcome) {
          const { visit, signs } = outcome;
          if (signs.shell === "empty" && visit.status === 200)
            onWarning(`${visit.url} is built by its scripts, which were not run. To render it: --render auto`);
          yield read(visit);
        } else yield outcome;
      }
      pages.forgetResponses();
    }
  }

  try {
    let place = 0;
    // One run takes all, so that it signs in once.
    for await (const result of fetcher ? directly(fetcher) : await inRun([...urls.keys()])) {
      options.signal?.throwIfAborted();
      const seed = urls[place++]!;
      if (isLoginUrl(result.url) && !isLoginUrl(seed)) onWarning(`${seed} redirects to the login page ${result.url}`);
      yield "reason" in result ? toError(seed, result) : result;
    }
  } finally {
    await fetcher?.close();
  }
}

export async function scrapeOne(seed: Seed, options: ScrapeOptions, earlier?: Standalone["earlier"]): Promise<Scraped> {
  let result!: Scraped | ScrapeError;
  for await (result of scrapeAll([seed], options, earlier)) if (result instanceof ScrapeError) throw result;
  return result as Scraped;
}
