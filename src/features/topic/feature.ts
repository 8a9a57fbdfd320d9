import type { CommitBuffer } from "../../core/commit-buffer.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import { type OriginQueue, Pool } from "../../core/frontier/host.js";
import type { Schedule } from "../../core/frontier/schedule.js";
import { DraglineError } from "../../model/errors.js";
import { LinkFlag } from "../../model/links.js";
import { hasTopic, type Settings } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { urlKey } from "../../url/key.js";
import { mergeTerms, type Terms, termsOfTopic } from "./terms.js";

interface Learned {
  like: readonly string[];
  terms: Terms;
}

function hasWords(terms: Terms): boolean {
  return Object.keys(terms).length > 0;
}

/** A crawl's topic: the words given, and those of the example pages. Until the examples are in, all else waits. */
export class Focus {
  /** Undefined in a crawl without a topic. */
  terms: Terms | undefined;
  readonly #settings: Settings;
  readonly #commits: CommitBuffer;
  readonly #schedule: Schedule;
  #ofExamples: Terms = {};
  #waiting: Pool | undefined;
  /** Examples that have not left the queue yet. */
  #unread = 0;
  #failure: string | undefined;

  constructor(settings: Settings, commits: CommitBuffer, schedule: Schedule) {
    this.#settings = settings;
    this.#commits = commits;
    this.#schedule = schedule;
  }

  /** Returns the examples that are still to be fetched. */
  async restore(store: StoreReader): Promise<{ url: string; key: string; flags: number }[]> {
    const { like } = this.#settings;
    if (!hasTopic(this.#settings)) return [];
    const learned = await store.value<Learned>("examples");
    const isKnown = like.length === 0 || JSON.stringify(learned?.like) === JSON.stringify(like);
    this.#setTerms(isKnown && like.length > 0 ? learned!.terms : {});
    if (isKnown) return [];
    this.#waiting = new Pool(0);
    this.#unread = like.length;
    return like.map((url) => ({ url, key: urlKey(url), flags: LinkFlag.Example }));
  }

  get isLearning(): boolean {
    return this.#waiting !== undefined;
  }

  hold(queue: OriginQueue): Pool | undefined {
    return queue.urls.best!.flags & LinkFlag.Example ? undefined : this.#waiting;
  }

  /** An example has left the queue, with its terms or without. */
  onExample(entry: CrawlUrl, terms: Terms | undefined, status?: number): void {
    if (!this.#waiting) return;
    if (terms && hasWords(terms)) this.#setTerms(mergeTerms(this.#ofExamples, terms));
    else this.#failure = `${entry.url}: ${entry.rule ?? `it answers ${status} and has no text`}`;
    // A run that reaches its limit here never gets to `finishLearning`.
    if (--this.#unread === 0 && hasWords(this.#ofExamples)) this.#save();
  }

  /** For when the examples have had their turn. Lets the crawl begin. */
  finishLearning(): void {
    if (!hasWords(this.#ofExamples)) {
      const [example] = this.#settings.like;
      const message = (hint: string): string =>
        `No page of --like could be read (${this.#failure ?? hint}). Name another, or use --no-like and --topic.`;
      throw new DraglineError(message(`for the cause, run: dragline why ${example}`), {
        withoutCommand: message(`the list of pages has the cause for ${example}`),
      });
    }
    this.#save();
    this.#schedule.open(this.#waiting!);
    this.#waiting = undefined;
  }

  #save(): void {
    this.#commits.saveValue("examples", { like: this.#settings.like, terms: this.#ofExamples });
  }

  #setTerms(ofExamples: Terms): void {
    this.#ofExamples = ofExamples;
    this.terms = mergeTerms(termsOfTopic(this.#settings.topic ?? ""), ofExamples);
  }
}
