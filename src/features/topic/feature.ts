import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Feature, RecordResult } from "../../core/feature.js";
import type { OriginQueue } from "../../core/frontier/host.js";
import { Pool } from "../../core/frontier/host.js";
import { alignOrder } from "../../core/order/reorder.js";
import type { Fetched, UrlOutcome } from "../../core/outcome.js";
import { addReader, readingOf } from "../../core/parse/page-reader.js";
import type { ParseJob } from "../../core/parse/parser.js";
import { DraglineError } from "../../model/errors.js";
import type { Link } from "../../model/links.js";
import { isList, LinkFlag } from "../../model/links.js";
import type { Priority } from "../../model/order.js";
import { PriorityClass } from "../../model/order.js";
import { documentOf } from "../../model/records.js";
import type { PageRecord } from "../../model/store.js";
import { urlKey } from "../../url/key.js";
import type { Topic } from "./index.js";
import { reader } from "./reader.js";
import type { Terms } from "./terms.js";
import { mergeTerms, termsOfTopic } from "./terms.js";

interface Learned {
  like: readonly string[];
  terms: Terms;
}

function hasWords(terms: Terms): boolean {
  return Object.keys(terms).length > 0;
}

/** A crawl's topic: the words given, and those of the example pages. Until the examples are in, all else waits. */
export class FocusedCrawl implements Feature {
  readonly #run: RunContext;
  readonly #topic: Topic;
  #terms: Terms = {};
  #ofExamples: Terms = {};
  #waiting: Pool | undefined;
  /** Examples that have not left the queue yet. */
  #unread = 0;
  #failure: string | undefined;

  constructor(run: RunContext, topic: Topic) {
    this.#run = run;
    this.#topic = topic;
  }

  get isPreparing(): boolean {
    return this.#waiting !== undefined;
  }

  get evidence(): Feature["evidence"] {
    return { mark: this.#terms, linksOf: (page) => this.#readAgain(page) };
  }

  async start(): Promise<void> {
    const { store, seen, discovery } = this.#run;
    const { like } = this.#topic;
    const learned = await store.value<Learned>("examples");
    const isKnown = like.length === 0 || JSON.stringify(learned?.like) === JSON.stringify(like);
    this.#setTerms(isKnown && like.length > 0 ? learned!.terms : {});
    if (isKnown) return;
    this.#waiting = new Pool(0);
    this.#unread = like.length;
    const examples = like.map((url) => ({ url, key: urlKey(url), flags: LinkFlag.Example }));
    await seen.load([examples]);
    for (const entry of examples.map((example) => discovery.meet(example, 0, undefined)))
      if (entry.state !== "skipped") discovery.enqueue(entry);
  }

  prioritise({ flags }: CrawlUrl): Priority | undefined {
    return flags & LinkFlag.Example ? { priorityClass: PriorityClass.Example, score: 0 } : undefined;
  }

  hold(queue: OriginQueue): Pool | undefined {
    return queue.urls.best!.flags & LinkFlag.Example ? undefined : this.#waiting;
  }

  beforeParse(_url: CrawlUrl, job: ParseJob): undefined {
    if (job.response.status >= 300) return;
    job.anchors = true;
    addReader(job, reader, this.#terms);
  }

  onLinks({ entry, parsed, response }: Fetched, links: readonly Link[]): readonly Link[] {
    const { relevance, exampleTerms } = readingOf(parsed, reader) ?? {};
    entry.relevance = relevance;
    if (!parsed.location) this.#onExample(entry, exampleTerms, response.status);
    return links;
  }

  afterRecord({ entry }: UrlOutcome, { verdict }: RecordResult): void {
    if (verdict) this.#onExample(entry, undefined);
  }

  /** The examples have had their turn, and the crawl may begin. */
  async onIdle(): Promise<boolean> {
    const run = this.#run;
    if (!this.#waiting || run.limit) return false;
    if (!hasWords(this.#ofExamples)) {
      const [example] = this.#topic.like;
      const message = (hint: string): string =>
        `No page of --like could be read (${this.#failure ?? hint}). Name another, or use --no-like and --topic.`;
      throw new DraglineError(message(`for the cause, run: dragline why ${example}`), {
        withoutCommand: message(`the list of pages has the cause for ${example}`),
      });
    }
    this.#save();
    run.frontier.schedule.open(this.#waiting);
    this.#waiting = undefined;
    await alignOrder(run);
    run.frontier.recallHeld();
    run.hurry();
    return true;
  }

  /** An example has left the queue, with its terms or without. From here on it is a page like any other. */
  #onExample(entry: CrawlUrl, terms: Terms | undefined, status?: number): void {
    if (!(entry.flags & LinkFlag.Example)) return;
    entry.flags = (entry.flags & ~LinkFlag.Example) | LinkFlag.Link;
    if (!this.#waiting) return;
    if (terms && hasWords(terms)) this.#setTerms(mergeTerms(this.#ofExamples, terms));
    else this.#failure = `${entry.url}: ${entry.rule ?? `it answers ${status} and has no text`}`;
    // A run that reaches its limit here never gets to `onIdle`.
    if (--this.#unread === 0 && hasWords(this.#ofExamples)) this.#save();
  }

  /** Reads a page from the archive, which also renews its relevance. */
  async #readAgain({ record, visit }: PageRecord): Promise<readonly Link[] | undefined> {
    const { seen, parsers, plan } = this.#run;
    if (visit?.status !== 200 || !(isList(record) || visit.type === "html" || visit.type === "text")) return undefined;
    const response = await plan.reread(record.url, documentOf(visit));
    const job: ParseJob = {
      response,
      flags: record.flags & (LinkFlag.Sitemap | LinkFlag.Feed),
      anchors: true,
      readers: [],
    };
    addReader(job, reader, this.#terms);
    const parsed = await parsers.parse(job);
    if (parsed.kind === "failure") return undefined;
    seen.touch(Object.assign(seen.adopt(record), { relevance: readingOf(parsed, reader)?.relevance }));
    await seen.load([parsed.links]);
    return parsed.links;
  }

  #save(): void {
    this.#run.commits.saveValue("examples", { like: this.#topic.like, terms: this.#ofExamples });
  }

  #setTerms(ofExamples: Terms): void {
    this.#ofExamples = ofExamples;
    this.#terms = mergeTerms(termsOfTopic(this.#topic.topic ?? ""), ofExamples);
  }
}
