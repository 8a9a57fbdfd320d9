import { InputError } from "../model/errors.js";
import type { Finding } from "../model/findings.js";
import type { Accepted } from "../model/options.js";
import { takeOptions } from "../model/options.js";
import { screenshotOf } from "../model/records.js";
import type { Document } from "../products/export/documents.js";
import type { SyncStep } from "../products/export/sync/sync.js";
import type { ImportSummary } from "../products/import/import.js";
import type { PruneSummary } from "../products/prune/prune.js";
import type { RepairOptions, RepairSummary } from "../products/repair/repair.js";
import type { Hit } from "../products/search/search.js";
import type { Verification, VerifyOptions } from "../products/verify/verify.js";
import type { CheckOptions, FindingsOptions } from "./check/check.js";
import type { CheckReport } from "./check/report.js";
import type {
  DocumentOptions,
  ExportKind,
  ExportOptions,
  ExportSummary,
  MirrorOptions,
  MirrorSummary,
} from "./export.js";
import type { PruneOptions } from "./maintenance.js";
import type { Notice, NotifyResult } from "./notices/notices.js";
import type { LastRecrawl } from "./read/changes.js";
import {
  type Change,
  type ChangesOptions,
  changes,
  lastRecrawl,
  type PastVisit,
  toHistory,
  visitAt,
} from "./read/changes.js";
import type { CopiesOptions, Copy, Original } from "./read/copies.js";
import { type Explanation, explain, findPage, type Page, toPage } from "./read/pages.js";
import { type Status, statusOf } from "./read/status.js";
import type { ImportOptions } from "./repair/import.js";
import type { Start } from "./run/crawl.js";
import { type Crawl, CrawlRun, type Seeds } from "./run/crawl.js";
import type { RecrawlOptions, RecrawlSummary } from "./run/recrawl.js";
import { PAGES_OPTIONS, SHOW_OPTIONS } from "./settings/command-options.js";
import type { CrawlOptions, Hooks, WorkOptions } from "./settings/crawl-options.js";
import { crawlAt, isDatabase, type Storage } from "./storage.js";
import type { IndexingOptions, IndexOptions, IndexSummary, SearchOptions, StoredCrawl } from "./stored-crawl.js";

export interface ShowOptions extends Accepted<typeof SHOW_OPTIONS> {}
/** Which URLs `pages` gives. */
export interface PageFilter extends Accepted<typeof PAGES_OPTIONS> {}

/** A crawl in a folder or on a cluster. Any number of programs may read it while it is being crawled. */
export class Site {
  readonly #storage: Storage;
  readonly #runs = new Set<{ stop(): Promise<void> }>();
  #closed = false;

  /** Use `open`. */
  constructor(storage: Storage) {
    this.#storage = storage;
  }

  /** The absolute path of the crawl's folder, or the address of its database without the password. */
  get name(): string {
    return this.#storage.name;
  }

  /** The absolute path of the crawl's folder. A cluster crawl has none. */
  get dir(): string | undefined {
    return isDatabase(this.name) ? undefined : this.name;
  }

  /** Starts the crawl, adds seeds to it, or without seeds resumes it. */
  crawl(seeds: Seeds = [], options: CrawlOptions = {}): Crawl {
    return this.#run(options, (given, hooks) => this.#storage.run([seeds].flat(), given, hooks));
  }

  /** Checks every page for changes, or those that `due` or `budget` choose, and follows new links. */
  recrawl(options: RecrawlOptions = {}): Crawl<RecrawlSummary> {
    return this.#run(options, async (given, hooks) =>
      (await import("./run/recrawl.js")).recrawl(this.#storage, given, hooks),
    );
  }

  /** Joins a cluster crawl as one of its workers. */
  work(options: WorkOptions = {}): Crawl {
    return this.#run(options, (given, hooks) => this.#storage.work(given, hooks));
  }

  /** Counts of the URLs by state and reason. */
  async status(): Promise<Status> {
    return statusOf((await this.#storedIfAny())?.store, await this.#storage.activity());
  }

  /** Every known URL, in the order of discovery. */
  async *pages(options: PageFilter = {}): AsyncIterable<Page> {
    const [filter] = takeOptions(PAGES_OPTIONS, options);
    const crawl = await this.#storedIfAny();
    for await (const batch of crawl?.store.pages(filter) ?? []) {
      const pages = batch.filter(({ record }) => !record.auxiliary);
      const ranks = await crawl!.home.ranksIfAny(pages.map(({ record }) => record.fingerprint));
      for (const page of pages) yield { ...toPage(page), rank: ranks.get(page.record.fingerprint) };
    }
  }

  /** What became of a URL, by which rule, and how it was reached. */
  async why(url: string | URL): Promise<Explanation> {
    const { store, home } = await this.#stored();
    const page = await findPage(store, url);
    const [rank] = (await home.ranksIfAny([page.record.fingerprint])).values();
    return { ...(await explain(store, page)), rank };
  }

  /** The stored body of a URL, without its Content-Encoding. */
  async show(url: string | URL, options: ShowOptions = {}): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.stream(url, options)) chunks.push(chunk);
    return Buffer.concat(chunks);
  }

  /** The same as `show`, piece by piece, for a body that is too large to hold. */
  async *stream(url: string | URL, options: ShowOptions = {}): AsyncIterable<Buffer> {
    const { store, archive } = await this.#stored();
    const page = await findPage(store, url);
    const { record } = page;
    const [{ at, rendered, screenshot }] = takeOptions(SHOW_OPTIONS, options);
    const visit = at === undefined ? page.visit : await visitAt(store, page, at);
    if (!visit?.record) {
      throw new InputError(
        `No body is stored for ${record.url}: it is ${record.state}${record.rule ? ` (${record.rule})` : ""}.`,
      );
    }
    if (rendered && screenshot) throw new InputError("Give either --rendered or --screenshot.");
    const picture = screenshot ? screenshotOf(visit) : undefined;
    if (screenshot && !picture)
      throw new InputError(
        `No screenshot is stored for ${record.url}. A crawl with --screenshots takes one of each HTML page.`,
      );
    if (rendered && !visit.rendered)
      throw new InputError(`${record.url} was not rendered. Leave --rendered out, or crawl with --render always.`);
    const { storedBody } = await import("./read/stored-body.js");
    yield* await storedBody(archive, picture ?? (rendered ? visit.rendered! : visit.record));
  }

  /** Every visit of a URL, oldest first. */
  async history(url: string | URL): Promise<PastVisit[]> {
    const { store } = await this.#stored();
    return toHistory(await store.history((await findPage(store, url)).record.key));
  }

  /** Changes of main text or links: those that recrawls have found, or those against another crawl. */
  async *changes(options: ChangesOptions = {}): AsyncIterable<Change> {
    yield* changes(await this.#stored(), options);
  }

  /** What the latest recrawl has checked, and what it could not. Undefined before the first. */
  async lastRecrawl(): Promise<LastRecrawl | undefined> {
    return lastRecrawl((await this.#stored()).store);
  }

  /** Reads the whole archive, and checks the database against it. */
  async verify(options: VerifyOptions = {}): Promise<Verification> {
    return (await import("./maintenance.js")).verify(await this.#stored(), options);
  }

  /** Makes the database agree with the archive, without a request. It deletes nothing that was fetched. */
  async repair(options: RepairOptions = {}): Promise<RepairSummary> {
    this.#checkOpen();
    return (await import("./maintenance.js")).repair(this.#storage, options);
  }

  /** Adds the pages of WARC and WACZ files, without a request. A capture that the crawl has is not added again. */
  async import(files: string | readonly string[], options: ImportOptions = {}): Promise<ImportSummary> {
    return this.#run(options as Hooks & ImportOptions, async (given) =>
      (await import("./repair/import.js")).importArchives(this.#storage, [files].flat(), given),
    );
  }

  /** Retires the least valuable pages or drops old versions, and frees their room on disk. */
  async prune(options: PruneOptions): Promise<PruneSummary> {
    this.#checkOpen();
    return (await import("./maintenance.js")).prune(this.#storage, options);
  }

  /** Brings the search index and the ranks up to date. The methods below do so themselves when it is needed. */
  async index(options: IndexOptions = {}): Promise<IndexSummary> {
    return (await this.#stored()).index(options);
  }

  /** The pages that best match a query, best first. Any text is a query. */
  async search(query: string, options: SearchOptions = {}): Promise<Hit[]> {
    return (await this.#stored()).search(query, options);
  }

  /** The pages that hold passages of each original, those with most of it first. */
  async copies(originals: Original | readonly Original[], options: CopiesOptions = {}): Promise<Copy[]> {
    return (await import("./read/copies.js")).copies(await this.#stored(), originals, options);
  }

  /** The text, Markdown and metadata of each page: the rows of `export jsonl`. */
  async *documents(options: DocumentOptions = {}): AsyncIterable<Document> {
    yield* (await import("./export.js")).documents(await this.#stored(), options);
  }

  /** The steps that bring a store to those rows, since the last loop with this file that came to its end. */
  async *sync(file: string, options: DocumentOptions = {}): AsyncIterable<SyncStep> {
    yield* (await import("./export.js")).sync(await this.#stored(), file, options);
  }

  /** One page's row. */
  async document(url: string | URL, options: IndexingOptions = {}): Promise<Document> {
    return (await import("./read/document.js")).documentOf(await this.#stored(), url, options);
  }

  /** Takes a publisher's IndexNow notice. If its key is verified, its URLs are due at once. */
  async notify(notice: Notice): Promise<NotifyResult> {
    return (await import("./notices/notices.js")).notify(await this.#stored(), notice);
  }

  /** Writes the crawl to `out`, in one of the formats of `dragline export`. */
  async export(kind: ExportKind, options: ExportOptions): Promise<ExportSummary> {
    return (await import("./export.js")).exportCrawl(await this.#stored(), kind, options);
  }

  /** Crawls with `assets`, and then exports a mirror. */
  async mirror(seeds: Seeds, options: MirrorOptions): Promise<MirrorSummary> {
    return (await import("./export.js")).mirror(this, seeds, options);
  }

  /** Crawls some URLs or a folder as they are now, or with neither takes the stored crawl, and checks the links. */
  async check(targets: Seeds = [], options: CheckOptions = {}): Promise<CheckReport> {
    return this.#run(options, async (given) =>
      (await import("./check/check.js")).check(this.#storage, targets, given, this.dir),
    );
  }

  /** What a check finds in the stored crawl alone. It makes no request. */
  async *findings({ html, ignore, signal }: FindingsOptions = {}): AsyncIterable<Finding> {
    const report = await this.check([], { html, ignore, signal, external: false });
    try {
      yield* report.findings();
    } finally {
      report.close();
    }
  }

  /** Ends any run that is going, with everything saved. */
  async close(): Promise<void> {
    const wasClosed = this.#closed;
    this.#closed = true;
    await Promise.all([...this.#runs].map((run) => run.stop()));
    if (!wasClosed) await this.#storage.close();
  }

  #run<Options extends Hooks, Result>(options: Options, start: Start<Options, Result>): Crawl<Result> {
    const run: CrawlRun<Options, Result> = new CrawlRun(options, start, {
      onStart: () => {
        this.#checkOpen();
        this.#runs.add(run);
      },
      onEnd: () => this.#runs.delete(run),
    });
    return run;
  }

  #stored(): Promise<StoredCrawl> {
    this.#checkOpen();
    return crawlAt(this.#storage);
  }

  #storedIfAny(): Promise<StoredCrawl | undefined> {
    this.#checkOpen();
    return this.#storage.stored();
  }

  #checkOpen(): void {
    if (this.#closed) throw new TypeError(`The crawl in ${this.name} was closed. Open it again.`);
  }
}
