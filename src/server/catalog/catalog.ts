import { randomBytes } from "node:crypto";
import { basename, join } from "node:path";
import { deleteCrawlFiles, stampOfCrawl } from "../../api/explore/crawl-files.js";
import { Explorer } from "../../api/explore/explorer.js";
import { OPTIONS, type OptionName, type Options } from "../../api/settings/table.js";
import { isDatabase } from "../../api/storage.js";
import { Semaphore } from "../../model/semaphore.js";
import type { CatalogItem } from "../api/catalog-schemas.js";
import type { Status } from "../api/schemas.js";
import { HttpError } from "../errors.js";
import { errorInApiWords } from "../wording.js";
import { Backend, type Terms } from "../work/backend.js";
import { DEFAULT_ID, type Entry, readEntries, removeEntry, writeEntry } from "./entries.js";

declare module "hono" {
  interface ContextVariableMap {
    /** The crawl that a request names, under /api. */
    backend: Backend;
  }
}

/** Each run has a thread, with its own caches and perhaps a browser. */
const MAX_RUNS = 16;
const SEEDS_LISTED = 3;
/** A publisher's notice finds a crawl by the hosts of so many of its seeds. */
const MAX_HOSTS = 1000;
const BEING_WRITTEN = "Another process is writing to this crawl. Wait for it, or stop it where it was started.";

/** What a list needs of a crawl. */
export interface Glance {
  status: Omit<Status, "visits">;
  seeds: string[];
  seedCount: number;
  hostnames: Set<string>;
}

export interface Crawl {
  entry: Entry;
  readonly where: string;
  backend: Backend;
  isDeleting?: boolean;
  /** It holds until the crawl's files change. */
  seen?: { stamp: string; glance: Glance };
}

interface CatalogOptions {
  /** The folder of the list, and of the crawls that requests make. */
  folder: string;
  /** The crawl of `--dir` or `--db`, which alone is given all the server's flags. */
  where: string;
  flags: Options;
  sendsLogin: boolean;
  onWarning(message: string): void;
}

/** The crawls of a server. */
export class Catalog {
  readonly folder: string;
  /** Those of the server's flags that hold for whatever a request makes. None is a site's credential. */
  readonly flags: Options;
  /** Called when a crawl has come or gone, or its entry has changed. */
  onChange = (): void => {};
  readonly #owners: Terms;
  readonly #crawls = new Map<string, Crawl>();
  readonly #changing = new Semaphore(1);

  /** Throws if the crawl of `where` cannot be used. What is wrong with another is said when it is asked for. */
  static async open({ folder, where, flags, sendsLogin, onWarning }: CatalogOptions): Promise<Catalog> {
    const catalog = new Catalog(folder, { flags, sendsLogin, areStored: true });
    const entries = await readEntries(folder, onWarning);
    const own = entries.find(({ id }) => id === DEFAULT_ID) ?? { id: DEFAULT_ID };
    catalog.#add(own, where, await Explorer.open(where)).backend.watch();
    for (const entry of entries) if (entry !== own) await catalog.#addFolder(entry);
    return catalog;
  }

  private constructor(folder: string, owners: Terms) {
    this.folder = folder;
    this.#owners = owners;
    this.flags = Object.fromEntries(
      Object.entries(owners.flags).filter(([name]) => OPTIONS[name as OptionName].serverWide),
    );
  }

  /** That of `--dir` or `--db` first, and then the oldest. */
  get all(): Crawl[] {
    return [...this.#crawls.values()].filter(({ isDeleting }) => !isDeleting);
  }

  get(id = DEFAULT_ID): Crawl {
    const crawl = this.#crawls.get(id);
    if (!crawl) throw new HttpError(404, "There is no such crawl. It may have been deleted: /api/catalog lists them.");
    if (crawl.isDeleting) throw new HttpError(409, "This crawl is being deleted.");
    return crawl;
  }

  /** The one way to start a run, since there is a bound on all of them together. */
  async start(backend: Backend, ...run: Parameters<Backend["start"]>): Promise<void> {
    if (this.all.filter((crawl) => crawl.backend.runs.isGoing && crawl.backend !== backend).length >= MAX_RUNS)
      throw new HttpError(409, `${MAX_RUNS} crawls are running, which is the most. Wait for one, or stop it.`);
    await backend.start(...run);
  }

  create(fields: Omit<Entry, "id">): Promise<Crawl> {
    return this.#change(async () => {
      let id: string;
      do id = randomBytes(4).toString("hex");
      while (this.#crawls.has(id));
      const entry = { ...fields, id, createdAt: new Date().toISOString() };
      await writeEntry(this.folder, entry);
      return this.#addFolder(entry);
    });
  }

  /** `change` sees the entry as the changes before it have left it. */
  update(id: string, change: (entry: Entry) => Partial<Entry>): Promise<Crawl> {
    return this.#change(async () => {
      const crawl = this.get(id);
      const entry = { ...crawl.entry, ...change(crawl.entry) };
      await writeEntry(this.folder, entry);
      return Object.assign(crawl, { entry });
    });
  }

  /** Stops this server's run there. The crawl of `--dir` stays in the list, empty. */
  async delete(id: string): Promise<void> {
    const { where, backend } = this.get(id);
    if (isDatabase(where))
      throw new HttpError(
        409,
        "A cluster's crawl is not deleted from here. Drop its database, and remove its archive.",
      );
    // A damaged crawl has no status, and is deleted all the same.
    const status = await backend.site.status().catch(() => undefined);
    if (status?.running && !backend.runs.isGoing) throw new HttpError(409, BEING_WRITTEN);
    const crawl = Object.assign(this.get(id), { isDeleting: true });
    try {
      await crawl.backend.close();
      await this.#change(async () => {
        if (!(await deleteCrawlFiles(where, id !== DEFAULT_ID))) throw new HttpError(409, BEING_WRITTEN);
        await removeEntry(this.folder, id);
        if (id === DEFAULT_ID) crawl.entry = { id };
        else this.#crawls.delete(id);
      });
    } finally {
      if (this.#crawls.has(id)) this.#add(crawl.entry, where, await Explorer.at(where));
      this.onChange();
    }
  }

  /** A crawl at rest is not opened for it a second time. */
  async glance(crawl: Crawl): Promise<Glance> {
    const { backend, where } = crawl;
    const stamp = isDatabase(where) || backend.runs.isGoing ? undefined : stampOfCrawl(where);
    if (stamp !== undefined && crawl.seen?.stamp === stamp) return crawl.seen.glance;
    const [status, seeds] = [await backend.briefStatus(), await backend.seeds()];
    // Or a list of all crawls would have them all open at once.
    if (!status.running) backend.explorer.storage.release?.();
    const hostnames = new Set(seeds.slice(0, MAX_HOSTS).map((url) => new URL(url).hostname));
    const glance = { status, seeds: seeds.slice(0, SEEDS_LISTED), seedCount: seeds.length, hostnames };
    crawl.seen = stamp === undefined || status.running ? undefined : { stamp, glance };
    return glance;
  }

  async describe(crawl: Crawl): Promise<CatalogItem> {
    const { id, name, createdAt, schedule } = crawl.entry;
    const where = crawl.backend.site.name;
    const item = { id, where, createdAt, schedule, isDefault: id === DEFAULT_ID, canDelete: !isDatabase(where) };
    const unnamed = item.isDefault ? basename(where) : "New crawl";
    try {
      const { status, seeds, seedCount } = await this.glance(crawl);
      const { running, queued, fetched, failed, skipped, bytes, cut, lastRun, outcome } = status;
      const short = {
        running,
        queued,
        fetched,
        failed,
        skipped,
        bytes,
        cut,
        lastRun,
        outcome,
        faults: outcome?.faults ?? [],
      };
      const byAddress = seeds[0]?.replace(/^https?:\/\/|\/$/g, "");
      return { ...item, name: name ?? byAddress ?? unnamed, seeds, seedCount, status: short };
    } catch (error) {
      return { ...item, name: name ?? unnamed, seeds: [], seedCount: 0, error: errorInApiWords(error) };
    }
  }

  /** Stops each run, with everything saved. */
  async close(): Promise<void> {
    await this.#changing.take(() => Promise.all(this.all.map(({ backend }) => backend.close())));
  }

  #change<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#changing.take(work).finally(() => this.onChange());
  }

  async #addFolder(entry: Entry): Promise<Crawl> {
    const where = join(this.folder, entry.id);
    return this.#add(entry, where, await Explorer.at(where));
  }

  #add(entry: Entry, where: string, explorer: Explorer): Crawl {
    // With `credentialsFor`, a later run that has credentials knows which seeds a request chose.
    const guests = { flags: { ...this.flags, credentialsFor: [] }, areStored: false, sendsLogin: false };
    const backend = new Backend(entry.id, explorer, where, entry.id === DEFAULT_ID ? this.#owners : guests);
    const crawl = { entry, where, backend };
    this.#crawls.set(entry.id, crawl);
    return crawl;
  }
}
