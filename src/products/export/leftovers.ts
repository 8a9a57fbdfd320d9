// Which files or rows of an earlier export stay, although this one has nothing for their pages.

import { productToken } from "../../content/robots/product-token.js";
import { disallowingRule, type Robots, usageFor } from "../../content/robots/robots.js";
import { LIMITS } from "../../model/limits.js";
import { isOnly, LinkFlag } from "../../model/links.js";
import { Lru } from "../../model/lru.js";
import { DEFAULTS, type Settings } from "../../model/settings.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import { userAgentOf } from "../../net/identity.js";
import { originOf, targetOf, urlKey } from "../../url/key.js";
import { redirectChain } from "../../url/redirects.js";
import { candidateFor, crawlRules, judge } from "../../url/rules.js";
import { Scope } from "../../url/scope.js";
import { storedRobots } from "../search/wishes.js";
import { type ExportJob, pace } from "./job.js";
import type { ManifestEntry } from "./manifest.js";
import type { ManifestFolder } from "./manifest-folder.js";

/** Responses that say a page is no more. Any other error says only that this client did not get it this time. */
const GONE = new Set([404, 410, 451]);
/** Whether a URL is skipped for one of these depends on which links to it were seen. */
const BY_LINKS = new Set(["depth", "scope", "extension", "nofollow"]);
const ORIGINS_KEPT = 100;

/** A style sheet or a script is `code`: it is embedded like an asset, and leads on like a page. */
type Role = "page" | "code" | "asset";
export type Leftover = [url: string, role: Role];
type Test = (leftover: Leftover) => Promise<boolean>;
type Job = Omit<ExportJob, "out">;

/** What earlier exports have put in a folder or a store. */
export interface Earlier {
  /** How many URLs this export has content for. */
  current: number;
  /** Those that it has none for. */
  leftovers(): Iterable<Leftover>;
  /** Undefined for a URL that was never exported. */
  roleOf(url: string): Role | undefined;
}

function isMissed({ record: { state, reason }, visit }: PageRecord): boolean {
  if (state === "fetched") return (visit?.status ?? 0) >= 400 && !GONE.has(visit!.status!);
  return state === "queued" || state === "failed" || reason === "limit";
}

/** Undefined if the crawl does not know the URL, or the place that it redirects to. */
async function landingOf(store: StoreReader, url: string): Promise<PageRecord | undefined> {
  const chain = await redirectChain(store, url);
  const last = chain.at(-1);
  const leadsOn = last?.record.state === "fetched" && last.visit?.location && chain.length <= LIMITS.redirects;
  return leadsOn ? undefined : last;
}

/** Whether the crawl has missed a page that may lead to others. No crawl knows which those would have been. */
async function hasGaps(job: Job, earlier: Earlier): Promise<boolean> {
  for await (const batch of job.store.pages({})) {
    await pace(job);
    for (const { record } of batch.filter(isMissed)) {
      const { url, state, flags } = record;
      const role = earlier.roleOf(url);
      if (isOnly(flags, LinkFlag.Guess) && !(flags & LinkFlag.Sitemap)) continue;
      if (
        !(flags & (LinkFlag.Link | LinkFlag.Seed | LinkFlag.Listed | LinkFlag.Feed | LinkFlag.Sitemap)) &&
        role !== "code"
      )
        continue;
      // A page that was never exported, such as one behind a login, may always have been refused.
      if (state !== "fetched" || role || flags & LinkFlag.Seed) return true;
    }
  }
  return false;
}

/** A new crawl has no earlier versions to tell an outage by, but the export has: nearly all of it would go. */
async function seemsDown({ store }: Job, earlier: Earlier, admits: Test): Promise<boolean> {
  let lacking = Math.max(5, 4 * earlier.current);
  for (const entry of earlier.leftovers())
    if ((await mayBeOutage(store, entry[0])) && (await admits(entry)) && --lacking === 0) return true;
  return false;
}

/** Whether a page gave no content of its own, at a first visit that no recrawl has confirmed. */
async function mayBeOutage(store: StoreReader, url: string): Promise<boolean> {
  const { record, visit } = (await store.page(urlKey(url))) ?? {};
  if (!record) return true;
  const isEmpty =
    visit?.location !== undefined ||
    GONE.has(visit?.status ?? 0) ||
    visit?.bytes === 0 ||
    record.duplicateOf !== undefined ||
    record.soft404;
  return record.state === "fetched" && !record.watch && isEmpty;
}

/** Says whether the crawl's settings and robots.txt, and the export's purpose, would let a URL in. */
async function admission({ store, purpose, matches }: Job): Promise<Test> {
  const settings = { ...DEFAULTS, ...(await store.value<Partial<Settings>>("settings")) };
  const scope = new Scope(settings.ascend && settings.scope === "prefix" ? "host" : settings.scope);
  for (const root of await store.roots()) scope.add(root);
  const rules = crawlRules(settings, scope, false, []);
  const agent = productToken(userAgentOf(settings));
  const known = new Lru<string, Robots>(ORIGINS_KEPT);
  return async ([url, role]) => {
    if (!matches(url)) return false;
    const [origin, target] = [originOf(url), targetOf(url)];
    const robots = known.get(origin) ?? (await storedRobots(store, origin, agent));
    known.set(origin, robots);
    if (purpose && usageFor(robots, target)[purpose] === false) return false;
    if (!settings.ignoreRobots && disallowingRule(robots, target)) return false;
    const flags = role === "page" ? LinkFlag.Link : LinkFlag.Link | LinkFlag.Embed;
    const [record] = await store.find([urlKey(url)]);
    return !judge(rules, candidateFor(url, flags | ((record?.flags ?? 0) & LinkFlag.Entry), 0));
  };
}

/** Says whether a leftover stays: the crawl has missed its page or cannot read it, and does not know it to be gone. */
export async function staying(job: Job, earlier: Earlier): Promise<Test> {
  let gaps: Promise<boolean> | undefined;
  const admits = await admission(job);
  const isDown = await seemsDown(job, earlier, admits);
  return async (leftover) => {
    const [url] = leftover;
    const page = await landingOf(job.store, url);
    const isUnreached = !page || (page.record.state === "skipped" && BY_LINKS.has(page.record.reason!));
    if (isUnreached) gaps ??= hasGaps(job, earlier);
    const isLost = isDown && (await mayBeOutage(job.store, url));
    if (!isLost && !(isUnreached ? await gaps : isMissed(page) || (await job.isUnread(page)))) return false;
    return admits(leftover);
  };
}

function roleOfFile(name: string): Role {
  if (/\.(md|html)$/.test(name)) return "page";
  return /\.(css|m?js)$/.test(name) ? "code" : "asset";
}

/** Keeps the files that stay, and yields them. The folder removes the rest. */
export async function* keepLeftovers(job: Job, folder: ManifestFolder): AsyncIterable<ManifestEntry> {
  const stays = await staying(job, {
    current: folder.named,
    *leftovers() {
      for (const [url, name] of folder.manifest.leftovers()) yield [url, roleOfFile(name)];
    },
    roleOf(url) {
      const name = folder.fileOf(url);
      return name === undefined ? undefined : roleOfFile(name);
    },
  });
  for (const entry of folder.manifest.leftovers()) {
    await pace(job);
    if ((await stays([entry[0], roleOfFile(entry[1])])) && folder.keep(entry)) yield entry;
  }
}
