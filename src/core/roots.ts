import { batchesOf } from "../model/batches.js";
import { fingerprintOf } from "../model/hash.js";
import { LIMITS } from "../model/limits.js";
import { LinkFlag } from "../model/links.js";
import type { Root } from "../model/records.js";
import type { PageRecord } from "../model/store.js";
import { siteOf, twinsOf } from "../url/domain.js";
import { folderOf, hostOf, originOf, pathOf, urlKey } from "../url/key.js";
import { redirectChain } from "../url/redirects.js";
import { ownFolder, Scope } from "../url/scope.js";
import { shardOf } from "../url/shard.js";
import type { RunContext } from "./context.js";
import type { CrawlUrl } from "./crawl-url.js";

/** With more seeds than this waiting, one of them is not worth a commit of its own. */
const FEW = 16;
const SEEDS_PER_READ = 1000;
/** A remote store joins their lookups. Each holds a page's links. */
const SETTLED_AT_ONCE = 50;
/** A long list of a site's pages must not cost a request for each one's folder. */
const FOLDERS_KEPT = 8;

/** Where a seed's redirects end, and the URLs on the way there after the seed itself. */
interface Landing extends PageRecord {
  hops: string[];
  /** Where it links to, if that can show it to be a folder. */
  linked: string[];
}

/** A URL is a folder itself if one of the URLs that it leads to lies below it. */
function folderFor(url: string, leadsTo: readonly string[]): string {
  const [own, site] = [ownFolder(url), siteOf(originOf(url))];
  const isBelow = (target: string): boolean =>
    siteOf(originOf(target)) === site && pathOf(urlKey(target)).startsWith(own);
  return leadsTo.some(isBelow) ? own : folderOf(urlKey(url));
}

/**
 * The folder that stands for a seed's own where it has moved to: `/en/docs/` or all of docs.example.com for `/docs/`.
 * `folder` is the seed's, and `landing` the URL that it redirects to.
 */
function movedFolder(folder: string, landing: string): string | undefined {
  const name = folder.split("/").at(-2);
  if (!name) return undefined;
  const path = ownFolder(landing);
  const at = path.lastIndexOf(`/${name}/`);
  if (at >= 0) return path.slice(0, at + name.length + 2);
  return hostOf(originOf(landing)).startsWith(`${name}.`) ? "/" : undefined;
}

/**
 * Draws the scope around each seed once it is known where the seed lands and whether it is a folder. Until then
 * the scope takes the narrowest reading, as it does for a seed that gives no page. It works from the store alone, so a crash at any point loses nothing.
 * What it finds is the same under every kind of scope, since a later run may choose another.
 */
export class Roots {
  readonly #run: RunContext;
  readonly #keys = new Set<string>();
  /** By key. */
  readonly #unsettled = new Map<string, Root>();
  /** Those whose own fetch may be over. */
  readonly #toCheck = new Set<Root>();
  /** By origin. */
  readonly #folders = new Map<string, string[]>();

  constructor(run: RunContext) {
    this.#run = run;
    for (const root of run.plan.roots) {
      this.#keys.add(urlKey(root.url));
      this.#noteFolder(root);
    }
  }

  /** For the start of a run, once it is known which origins are its own. */
  findUnsettled(): void {
    for (const root of this.#run.plan.roots) {
      if (root.folder !== undefined || this.#isForeign(root.url)) continue;
      this.#unsettled.set(urlKey(root.url), root);
      this.#toCheck.add(root);
    }
  }

  /** It differs for any other set of seeds. */
  get seedsMark(): number {
    const seeds = this.#run.plan.roots.filter(({ source }) => source !== "landing");
    return seeds.reduce((sum, { url }) => (sum + (fingerprintOf(url) % 2 ** 48)) % 2 ** 48, 0);
  }

  /** The first few folders that roots have turned out to have at an origin, apart from `/`. */
  foldersAt(origin: string): readonly string[] {
    return this.#folders.get(origin) ?? [];
  }

  /** A seed, or a hop after one, has left the queue. */
  onFinished(entry: CrawlUrl): void {
    const root = this.#unsettled.get(entry.key);
    if (root) this.#toCheck.add(root);
    if (this.#toCheck.size > 0 && this.#unsettled.size <= FEW) this.#run.commits.hurry();
  }

  /** The store must be up to date. */
  async settle(): Promise<void> {
    await this.#passOverQueued();
    for (const waiting = [...this.#toCheck]; waiting.length > 0; ) {
      const roots = waiting.splice(0, SETTLED_AT_ONCE);
      const landings = await Promise.all(roots.map((root) => this.#landingOf(root)));
      const drawn: Root[] = [];
      for (const [at, landing] of landings.entries()) {
        if (landing === "later") continue;
        this.#toCheck.delete(roots[at]!);
        if (landing !== "unfetched") drawn.push(...this.#draw(roots[at]!, landing));
      }
      await this.#adopt(drawn);
    }
  }

  /** Another process's seed has landed at one of this run's origins. The store must be up to date. */
  async takeLanding(root: Root): Promise<void> {
    if (this.#keys.has(urlKey(root.url))) return;
    this.#keys.add(urlKey(root.url));
    await this.#adopt([root]);
  }

  /** Tells the features that a root's origin is one of the crawl's own sites, and no mere stop on the way. */
  async announce(url: string): Promise<void> {
    for (const feature of this.#run.features) await feature.onSite?.(urlKey(url));
  }

  #isForeign(url: string): boolean {
    return this.#run.isForeign(originOf(url));
  }

  /** When a run starts, that may be all of a long list, which is too many to ask a server about one by one. */
  async #passOverQueued(): Promise<void> {
    const keys = [...this.#toCheck].map(({ url }) => urlKey(url));
    for (const some of batchesOf(keys, SEEDS_PER_READ)) {
      for (const { key, inQueue } of await this.#run.store.find(some))
        if (inQueue) this.#toCheck.delete(this.#unsettled.get(key)!);
    }
  }

  /** Follows a seed's stored redirects to their end. */
  async #landingOf(root: Root): Promise<Landing | "unfetched" | "later"> {
    const { store, seen, discovery } = this.#run;
    const chain = await redirectChain(store, root.url);
    if (chain[0]!.record.inQueue) return "unfetched";
    for (let at = 1; at < chain.length; at++) {
      const source = seen.adopt(chain[at - 1]!.record);
      // A URL that was fetched before it became a seed has not passed that on.
      const { url, key, flags } = seen.adopt(chain[at]!.record);
      const link = { url, key, flags: LinkFlag.Seed | LinkFlag.Redirect };
      const hop =
        flags & LinkFlag.Seed ? seen.get(key)! : discovery.meet(link, source.depth, source, [source.fingerprint]);
      if (hop.inQueue || (!(flags & LinkFlag.Seed) && this.#isForeign(url))) return "later";
    }
    const end = chain.at(-1)!;
    // The message with the next hop may still be on its way.
    const isOpen = end.record.state === "fetched" && end.visit?.location && chain.length <= LIMITS.redirects;
    if (isOpen && this.#run.outbox) return "later";
    const mayBeFolder = [root.url, end.record.url].some((url) => !pathOf(url).endsWith("/"));
    const links = mayBeFolder ? await discovery.storedLinks(end.visit?.links) : [];
    const linked = links.filter(({ flags }) => flags & LinkFlag.Link).map(({ url }) => url);
    return { ...end, hops: chain.flatMap(({ visit }) => visit?.location ?? []), linked };
  }

  /** The seed with its folder, and the place where it lands if that is another of this run's. */
  #draw(root: Root, { record, visit, hops, linked }: Landing): Root[] {
    const { outbox } = this.#run;
    // A seed that gave no page may be a typo, or may yet land anywhere, so the next run looks at it again.
    if (record.state !== "fetched" || record.soft404 || (visit?.status ?? 0) >= 300) return [];
    if (hops.length > 0 && record.flags & LinkFlag.Login) return [];

    const own = ownFolder(root.url);
    const isMovedFolder = hops.length > 0 && movedFolder(own, record.url) !== undefined;
    const folder = isMovedFolder ? own : folderFor(root.url, [...hops, ...linked]);
    const drawn: Root[] = [{ ...root, folder }];
    const narrowest = new Scope("prefix");
    narrowest.add(drawn[0]!);
    if (!narrowest.has(record.key, record.origin) && !this.#keys.has(record.key)) {
      const there = movedFolder(folder, record.url) ?? folderFor(record.url, linked);
      const landing: Root = { url: record.url, source: "landing", folder: there };
      if (this.#isForeign(landing.url)) outbox!.post(shardOf(record.origin), { kind: "landing", root: landing });
      else drawn.push(landing);
      this.#keys.add(record.key);
    }
    this.#unsettled.delete(urlKey(root.url));
    return drawn;
  }

  async #adopt(roots: readonly Root[]): Promise<void> {
    const { scope, discovery, commits } = this.#run;
    const news: Root[] = [];
    for (const root of roots) {
      const [isWider, isNewFolder] = [scope.add(root), this.#noteFolder(root)];
      const origins = scope.kind === "domain" ? [undefined] : twinsOf(originOf(root.url));
      for (const origin of isWider ? origins : []) await discovery.reconsider({ origin, reason: "scope" });
      if (isWider || isNewFolder) news.push(root);
    }
    // Together, so that a remote store can join their lookups.
    await Promise.all(news.map(({ url }) => this.announce(url)));
    // Saved last, so that after a crash in between the widening is done again.
    for (const root of roots) commits.saveRoot(root);
  }

  /** Returns whether it is a new one. */
  #noteFolder({ url, folder = "/" }: Root): boolean {
    const known = this.foldersAt(originOf(url));
    if (folder === "/" || known.includes(folder) || known.length === FOLDERS_KEPT) return false;
    this.#folders.set(originOf(url), [...known, folder]);
    return true;
  }
}
