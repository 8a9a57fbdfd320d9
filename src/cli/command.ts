// What a command declares, and what it is given when it runs.

import type { Options } from "../api/settings/table.js";
import type { Storage } from "../api/storage.js";
import type { CrawlOptions, IndexingOptions, Site, Summary } from "../index.js";
import type { Accepted, FlagTable, Setter } from "../model/options.js";
import type { StoreReader } from "../model/store.js";
import { parseDatabaseAddress } from "../url/service-address.js";
import { EXIT, log, printRows, warn } from "./output.js";
import { StatusLine } from "./progress.js";
import { describeSummary, exitCodeOf } from "./summary.js";

export interface CommandSpec<Table extends FlagTable = FlagTable> {
  description: string;
  argument?: [usage: string, help?: string];
  options?: Table;
  /** Which of a crawl's options it takes as well. */
  crawlOptions?: Setter | "all" | readonly string[];
  /** It is pointed at any site in passing, so it takes a site's secrets from the environment only for a named origin. */
  isCasual?: boolean;
  /** What follows the flags in its help. */
  notes?: string;
  /** The library checks the options, so a number among them may still be text. */
  run(cli: Invocation, options: Accepted<Table>, crawlOptions: Options): Promise<void>;
}

/** Ties the type of `run` to the options. */
export function defineCommand<const Table extends FlagTable>(command: CommandSpec<Table>): CommandSpec {
  return command as CommandSpec;
}

/** The flags that every command takes. */
export interface Globals {
  dir?: string;
  db?: string;
  json?: boolean;
  quiet?: boolean;
  debug?: boolean;
}

type CrawlHooks = Pick<CrawlOptions, "signal" | "onWarning" | "onProgress">;

const INDEXING_INTERRUPTED = "Interrupted. What was indexed is kept; run the command again to go on.";
/** After this long, work that has not ended is waiting for something, such as seeds on stdin. */
const PATIENCE_MS = 2000;
/** The last comes when the terminal is closed. */
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** One run of a command: its arguments, its crawl, and its way to the terminal. */
export class Invocation {
  readonly args: string[];
  readonly globals: Globals;
  readonly line: StatusLine;
  #storage: Storage | undefined;
  #site: Site | undefined;

  constructor(args: string[], globals: Globals) {
    this.args = args;
    this.globals = globals;
    this.line = new StatusLine(globals.quiet);
  }

  /** The words to add to a suggested command so that it means the same crawl. */
  get dirFlag(): string {
    const { dir, db } = this.globals;
    if (db !== undefined) return ` --db ${quoted(parseDatabaseAddress(db).name)}`;
    return dir === undefined || dir === "./crawl" ? "" : ` --dir ${quoted(dir)}`;
  }

  /** The folder or database that `--dir`, `--db` or the environment names. */
  async where(): Promise<string> {
    const { whereOf } = await import("../api/storage.js");
    return whereOf(this.globals) ?? whereOf({ db: process.env.DRAGLINE_DB || undefined }) ?? "./crawl";
  }

  /** The crawl that is there. It is closed when the command ends. */
  async open({ create = false } = {}): Promise<Site> {
    const [{ openStorage }, { Site }] = await Promise.all([import("../api/storage.js"), import("../api/site.js")]);
    this.#storage ??= await openStorage(await this.where(), { create, mayBeDamaged: true });
    this.#site ??= new Site(this.#storage);
    return this.#site;
  }

  /** The open crawl's store, for what only the text for people tells. JSON gets none. */
  async storeForText(): Promise<StoreReader | undefined> {
    return this.globals.json ? undefined : (await this.#storage?.stored())?.store;
  }

  /** Whether the open crawl was signed in at its last run, for advice that depends on that. */
  async wasSignedIn(): Promise<boolean> {
    const store = await this.storeForText();
    return store !== undefined && (await import("../api/settings/credentials.js")).wasSignedIn(store);
  }

  async close(): Promise<void> {
    await this.#site?.close();
  }

  /** A remark on stderr, which `--quiet` leaves out. */
  note(text: string): void {
    if (!this.globals.quiet) log(text);
  }

  /** As JSON, or as `format` has them. `ifNone` is a remark for when there are none. */
  async print<Row>(
    rows: AsyncIterable<Row> | Iterable<Row>,
    format: (row: Row) => string,
    ifNone?: string,
  ): Promise<number> {
    const count = await printRows(rows, this.globals.json, format);
    if (count === 0 && ifNone) this.note(ifNone);
    return count;
  }

  /** Runs work that Ctrl-C asks to end cleanly. A second Ctrl-C ends the process, which is as safe as any crash. */
  async interruptible<Result>(
    work: (hooks: CrawlHooks & { signal: AbortSignal }) => PromiseLike<Result>,
  ): Promise<Result> {
    const aborter = new AbortController();
    let firstAt = 0;
    let reminder: NodeJS.Timeout | undefined;
    const onSignal = (): void => {
      // npm passes a signal on to a child that the terminal has sent it to as well.
      if (aborter.signal.aborted && Date.now() - firstAt > 200) process.exit(EXIT.interrupted);
      firstAt ||= Date.now();
      reminder ??= setTimeout(() => log("\nStill stopping. Press Ctrl-C again to quit at once."), PATIENCE_MS);
      aborter.abort();
    };
    for (const name of STOP_SIGNALS) process.on(name, onSignal);
    const onWarning = (message: string): void => {
      this.line.clear();
      warn(message);
    };
    try {
      return await work({ signal: aborter.signal, onWarning, onProgress: (progress) => this.line.showCrawl(progress) });
    } finally {
      this.line.clear();
      clearTimeout(reminder);
      for (const name of STOP_SIGNALS) process.off(name, onSignal);
    }
  }

  /** The same for work that then has no result. It says `interrupted`, sets the exit code and gives undefined. */
  cancellable<Result>(
    interrupted: string | undefined,
    work: (hooks: CrawlHooks) => Promise<Result>,
  ): Promise<Result | undefined> {
    return this.interruptible((hooks) =>
      work(hooks).catch((error) => {
        if (!hooks.signal.aborted) throw error;
        this.line.clear();
        if (interrupted) log(interrupted);
        process.exitCode = EXIT.interrupted;
        return undefined;
      }),
    );
  }

  /** Runs work on the crawl that may index it first. */
  async indexing<Result>(work: (site: Site, hooks: IndexingOptions) => Promise<Result>): Promise<Result | undefined> {
    const site = await this.open();
    return this.cancellable(INDEXING_INTERRUPTED, (hooks) =>
      work(site, { ...hooks, onProgress: (progress) => this.line.showIndexing(progress) }),
    );
  }

  /** Runs a crawl, gives its summary on stderr, and sets the exit code. */
  async crawling(crawl: (hooks: CrawlHooks) => PromiseLike<Summary>): Promise<Summary> {
    const summary = await this.interruptible(crawl);
    for (const line of describeSummary(summary, this.dirFlag, this.globals.quiet ?? false)) log(line);
    process.exitCode = exitCodeOf(summary);
    return summary;
  }
}

function quoted(word: string): string {
  if (/^[\w./:@-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}
