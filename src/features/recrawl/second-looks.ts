import type { Look } from "../../content/diff/compare.js";
import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import { NOTIFIED } from "../../core/discovery.js";
import type { Fetched } from "../../core/outcome.js";
import { readingOf } from "../../core/parse/page-reader.js";
import { header } from "../../model/fetcher.js";
import { isFeed } from "../../model/links.js";
import { urlKey } from "../../url/key.js";
import { reader } from "./reader.js";

const MAX_WAITING = 64;
/** A page that is made for each request may give that moment as its date. */
const JUST_NOW_MS = 2000;

/** Whether the response is a file that was saved since the last visit, and so will be the same when it is asked for again. */
function isSavedFile({ entry, response, rendition }: Fetched): boolean {
  const date = header(response, "last-modified");
  const isEarlier = response.startedAt - Date.parse(date ?? "") > JUST_NOW_MS;
  return !rendition && response.headers.has("etag") && isEarlier && date !== entry.previous!.lastModified;
}

/**
 * Fetches a page again if it may differ at every fetch. Only the last response is recorded.
 *
 * Invariant: a waiting entry stays taken and in the queue, so a crash loses nothing.
 */
export class SecondLooks {
  readonly #run: RunContext;
  readonly #firstLooks = new Map<CrawlUrl, Look>();
  /** Two looks may follow the same pages by chance, and then show the same trail. These have had a third. */
  readonly #retried = new WeakSet<CrawlUrl>();
  #waiting: CrawlUrl[] = [];

  constructor(run: RunContext) {
    this.#run = run;
  }

  /** Each waiting page keeps its host in memory. */
  get isCrowded(): boolean {
    return this.#waiting.length >= Math.min(MAX_WAITING, this.#run.settings.cacheHosts / 4);
  }

  firstLookAt(entry: CrawlUrl): Look | undefined {
    return this.#firstLooks.get(entry);
  }

  forget(entry: CrawlUrl): void {
    this.#firstLooks.delete(entry);
  }

  /** Whether this response to a revisit must not be recorded, since the page will be asked for again. */
  async holds(page: Fetched, hasRegion: boolean): Promise<boolean> {
    const { entry, parsed } = page;
    const { look } = readingOf(parsed, reader) ?? {};
    if (!look || this.#retried.has(entry) || !(await this.#isInDoubt(page, hasRegion))) return false;
    if (this.#firstLooks.has(entry)) {
      if (!(await this.#mayBeTrail(page))) return false;
      this.#retried.add(entry);
    }
    this.#firstLooks.set(entry, look);
    this.#waiting.push(entry);
    // It takes the place of the least of the pages chosen, as long as one is left.
    this.#run.budget.spent++;
    return true;
  }

  /**
   * Says whether any page was waiting. They go in reverse, so that none follows the page that it followed before: a
   * trail of visited pages would then be the same twice. If it can, the last stays last, and so does not follow itself.
   */
  release(): boolean {
    const { frontier, discovery, budget } = this.#run;
    const entries = this.#waiting;
    if (entries.length === 0) return false;
    this.#waiting = [];
    budget.spent = Math.min(budget.spent, budget.limit) - entries.length;
    if (entries.length > 2) entries.unshift(entries.pop()!);
    for (const [place, entry] of entries.entries()) {
      frontier.giveBack(entry);
      discovery.enqueue(entry, { ...NOTIFIED, score: place });
    }
    return true;
  }

  async #isInDoubt(page: Fetched, hasRegion: boolean): Promise<boolean> {
    const { budget, plan } = this.#run;
    const { entry, parsed, standing } = page;
    const { onlyIn, rewrite } = readingOf(parsed, reader)!;
    if (standing.kind !== "replaced" || entry.chain || isFeed(entry, parsed) || isSavedFile(page)) return false;
    if (onlyIn === "tokens") return true;
    // Whoever watches one part wants to hear of a price that moves by the second.
    if (hasRegion) return false;
    // Outside a recrawl, there is word that the page has changed.
    if (plan.round && budget.limit === Infinity) return !rewrite || rewrite.isShort || onlyIn === "links";
    return this.#mayBeTrail(page);
  }

  /** A trail is nothing but links, and leads only to pages that have been visited. */
  async #mayBeTrail({ parsed }: Fetched): Promise<boolean> {
    const { seen } = this.#run;
    const { difference, onlyIn } = readingOf(parsed, reader)!;
    if (onlyIn !== "links") return false;
    const added = difference!.linksAdded!.map((url) => ({ key: urlKey(url) }));
    await seen.load([added]);
    return added.every(({ key }) => seen.get(key)?.state === "fetched");
  }
}
