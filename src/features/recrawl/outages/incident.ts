import type { CrawlUrl } from "../../../core/crawl-url.js";
import type { OriginQueue } from "../../../core/frontier/host.js";
import type { Fetched } from "../../../core/outcome.js";
import { isTemporaryRedirect } from "../../../url/redirects.js";
import { type BadNews, type Casualty, foldersOf, type Health } from "./bad-news.js";

export interface Held extends Casualty {
  entry: CrawlUrl;
  /** Without one, for want of room, the page is asked again if its news turns out to be true. */
  fetched: Fetched | undefined;
}

/** A page that is asked for a second opinion. */
export interface Witness {
  url: string;
  /** A `scout` has had its redirect followed. An `earlier` one has answered well in this run, and a `neighbour` was not due. */
  kind: "scout" | "spared" | "earlier" | "neighbour";
  isWell: boolean;
}

/** One deleted post takes a few URLs of its folder with it, so a section needs more than a host with no good response. */
export const [MIN_PAGES, MIN_PAGES_OF_HOST] = [5, 2];

export function isIn(folders: readonly string[], url: string): boolean {
  return folders.some((folder) => url.startsWith(folder));
}

/** The pages of one origin that gave one piece of bad news, and the evidence on whether that is an outage. */
export class Incident {
  readonly queue: OriginQueue;
  readonly news: BadNews;
  readonly status: number;
  held: Held[] = [];
  /** The response would take the stored version's place, and not just be noted beside it. */
  isHarmful = false;
  /** The folders whose other pages are spared a request for now, and the fingerprints of those pages. */
  sparing: string[] = [];
  spared: number[] = [];
  readonly witnesses = new Map<number, Witness>();
  step: "new" | "followed" | "sampled" | "resumed" = "new";
  /** Once this is set, further pages that give the response are not held. `accepted` is an outage that is the truth. */
  verdict: "true" | "accepted" | undefined;
  readonly #health: Health;

  constructor(queue: OriginQueue, news: BadNews, status: number, health: Health) {
    this.queue = queue;
    this.news = news;
    this.status = status;
    this.#health = health;
  }

  /** A temporary redirect may be a cookie gate, which only following it can show. */
  get mayBeGate(): boolean {
    return isTemporaryRedirect(this.status);
  }

  get isGate(): boolean {
    return this.witnessesOf("scout").some(({ isWell }) => isWell);
  }

  /** The folders that are down, by what is known now. */
  get down(): string[] {
    if (this.held.length < MIN_PAGES_OF_HOST || this.isGate) return [];
    const least = this.#health.hasAnswered(`${this.queue.origin}/`) ? MIN_PAGES : MIN_PAGES_OF_HOST;
    return this.#health.downFolders(this.held, least).filter((folder) => !this.#isVouchedFor(folder));
  }

  witnessesOf(kind: Witness["kind"]): Witness[] {
    return [...this.witnesses.values()].filter((witness) => witness.kind === kind);
  }

  /** Hands over the pages whose folder has since given more good responses than bad ones. */
  takeOwnNews(): Held[] {
    const counts = new Map<string, number>();
    for (const folder of this.held.flatMap(({ url }) => foldersOf(url)))
      counts.set(folder, (counts.get(folder) ?? 0) + 1);
    const own = this.held.filter(({ url, previous, at }) => {
      const folder = foldersOf(url)[0]!;
      return this.#health.goodAnswers(folder, previous, at) > counts.get(folder)!;
    });
    if (own.length > 0) this.held = this.held.filter((each) => !own.includes(each));
    return own;
  }

  /** The pages that were due may be just those that have gone, so a sample of the others outweighs them. */
  #isVouchedFor(folder: string): boolean {
    return (["spared", "neighbour"] as const).some((kind) => {
      const sample = this.witnessesOf(kind).filter(({ url }) => url.startsWith(folder));
      const well = sample.filter(({ isWell }) => isWell).length;
      return well >= 2 && 2 * well > sample.length;
    });
  }
}
