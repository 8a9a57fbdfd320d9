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
 * Fetches a page twice if it may differ at every fetch. Only the last response is recorded.
 *
 * Invariant: a waiting entry stays taken and in the queue, so a crash loses nothing.
 */
export class SecondLooks {
  readonly #run: RunContext;
  readonly #firstLooks = new Map<CrawlUrl, Look>();
  readonly #retried = new WeakSet<CrawlUrl>();
  #waiting: CrawlUrl[] = [];
  /** The first to be asked again. It follows the end of this round, as it may have followed the end of the last. */
  #leader: CrawlUrl | undefined;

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
    const { look, onlyIn, difference } = readingOf(parsed, reader) ?? {};
    const mayRepeatTrail =
      entry === this.#leader && !this.#retried.has(entry) && onlyIn === "links" && difference!.linksAdded!.length > 0;
    if (!look || (this.#firstLooks.has(entry) && !mayRepeatTrail)) return false;
    if (!(await this.#isInDoubt(page, hasRegion))) return false;
    if (mayRepeatTrail) this.#retried.add(entry);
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
    this.#leader = entries.at(-1);
    for (const [place, entry] of entries.entries()) {
      frontier.giveBack(entry);
      discovery.enqueue(entry, { ...NOTIFIED, score: place });
    }
    return true;
  }

  async #isInDoubt(page: Fetched, hasRegion: boolean): Promise<boolean> {
    const { seen, budget, plan } = this.#run;
    const { entry, parsed, standing } = page;
    const { difference, onlyIn, rewrite } = readingOf(parsed, reader)!;
    if (standing.kind !== "replaced" || entry.chain || isFeed(entry, parsed) || isSavedFile(page)) return false;
    if (onlyIn === "tokens") return true;
    // Whoever watches one part wants to hear of a price that moves by the second.
    if (hasRegion) return false;
    // Outside a recrawl, there is word that the page has changed.
    if (plan.round && budget.limit === Infinity) return !rewrite || rewrite.isShort || onlyIn === "links";
    // A trail leads only to pages that have been visited.
    const added = difference!.linksAdded!.map((url) => ({ key: urlKey(url) }));
    await seen.load([added]);
    return onlyIn === "links" && added.every(({ key }) => seen.get(key)?.state === "fetched");
  }
}
