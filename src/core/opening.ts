import { LinkFlag } from "../model/links.js";
import type { Root } from "../model/records.js";
import type { Settings } from "../model/settings.js";
import type { PageRecord } from "../model/store.js";
import { originOf, urlKey } from "../url/key.js";
import type { CrawlUrl } from "./crawl-url.js";
import type { Crew } from "./crew.js";
import { reorder, weighSeeds } from "./reorder.js";

export interface Opening {
  /** All roots of the crawl, and those of them that were given to this run. */
  roots: readonly Root[];
  seeds: readonly Root[];
  /** The hash routes that those name. */
  routes: readonly string[];
  signedIn: boolean;
  /** A program's rule may differ from one run to the next without any sign of it. */
  hasOwnRules: boolean;
  orderName: string;
  retryFailed: boolean;
  /** Stored with the run's first commit. */
  values: Record<string, unknown>;
}

const SEEDS_PER_BATCH = 5000;

/** The settings that a stored verdict may rest on. */
const JUDGING = [
  ...["scope", "include", "exclude", "blockHosts", "depth", "assets", "external", "sitemaps", "maxPagesPerHost"],
  ...["ignoreRobots", "userAgent", "allowPrivate", "resolve", "proxy", "guards", "trust"],
  ...["scriptLinks", "forms"],
] as const satisfies (keyof Settings)[];

/** Brings the stored crawl in line with what this run was given, before anything is fetched. */
export async function openRun(crew: Crew, opening: Opening): Promise<void> {
  const { store, commits, discovery, settings } = crew;
  if (crew.teamwork?.isOpener === false) return join(crew, opening);
  for (const [name, value] of Object.entries(opening.values)) commits.saveValue(name, value);
  for (let at = 0; at < opening.seeds.length; at += SEEDS_PER_BATCH) {
    await plant(crew, opening.seeds.slice(at, at + SEEDS_PER_BATCH));
    if (commits.isFull) await commits.commit();
  }
  const routes = opening.routes.map((url) => ({ url, key: urlKey(url), flags: LinkFlag.Link }));
  await crew.seen.load([routes]);
  for (const route of routes) discovery.meet(route, 0, undefined);
  await weighSeeds(crew, opening.seeds, opening.roots);
  const examples = await crew.focus.restore(store);
  await crew.seen.load([examples]);
  for (const example of examples) {
    const entry = discovery.meet(example, 0, undefined);
    if (entry.state !== "skipped") discovery.enqueue(entry);
  }
  await commits.commit();

  const whenChanged = (name: string, mark: unknown, pass: () => Promise<void>): Promise<boolean> =>
    onChange(crew, name, mark, pass);
  await whenChanged("limitsDepth", settings.depth < Infinity, async () => {
    if (settings.depth < Infinity) await discovery.shortenAllPaths();
  });
  await whenChanged("ascends", settings.ascend, async () => {
    for await (const pages of settings.ascend ? store.pages({ state: "fetched" }) : []) {
      await discovery.ascend(
        pages.filter(({ record }) => !record.auxiliary).map(({ record }) => crew.seen.adopt(record)),
      );
      await commits.commit();
    }
  });
  const seeds = opening.roots.filter(({ source }) => source !== "landing");
  const named = seeds.filter(({ source }) => source === "named");
  const judging = [
    JUDGING.map((name) => settings[name]),
    seeds.length,
    named.length,
    opening.signedIn,
    crew.rendering.isOn,
    opening.hasOwnRules && Date.now(),
  ];
  await whenChanged("judgedBy", judging, async () => {
    await discovery.reconsider({ state: "skipped" });
    // A crawl that is complete prepares no host, and would never come upon the sitemaps.
    if (settings.sitemaps) await meetMissingSitemaps(crew, opening.roots);
  });
  await whenChanged("surfacedBy", [settings.scriptLinks, settings.forms], async () => crew.surfacing?.readStored());
  await crew.surfacing?.restore();
  await whenChanged("rendersAll", settings.render === "always", async () => {
    if (settings.render === "always") await crew.rendering.backlog.queueAll();
  });
  if (crew.rendering.isOn) await crew.rendering.backlog.queueOwed();
  await whenChanged("guardedBy", [settings.guards, settings.trust], () => crew.guards.pardon());
  if (!crew.focus.isLearning) await alignOrder(crew, opening);
  if (opening.retryFailed) await retryFailed(crew);
  else if (crew.round) await retryFailed(crew, (page) => crew.round!.wantsRetry(page));
  if (crew.round) {
    await commits.commit();
    await crew.round.begin();
  }
}

/** For a cluster's worker, whose run the opener has prepared. Only what is kept in memory has to be restored. */
async function join(crew: Crew, { roots }: Opening): Promise<void> {
  await crew.focus.restore(crew.store);
  await crew.surfacing?.restore();
  const own = roots.filter(({ url }) => !crew.seen.isForeign!(originOf(url)));
  if (crew.order.review) await reorder(crew, own, { forget: false });
}

/** The mark is saved after its pass, so that a pass which a crash cut short is made again. Says whether it ran. */
async function onChange(
  { store, commits }: Crew,
  name: string,
  mark: unknown,
  pass: () => Promise<void>,
): Promise<boolean> {
  const text = JSON.stringify(mark);
  if (text === (await store.value(name))) return false;
  await pass();
  commits.saveValue(name, text);
  return true;
}

/** Makes the stored priorities those of this run's order and topic. */
export async function alignOrder(
  crew: Crew,
  { orderName, roots }: Pick<Opening, "orderName" | "roots">,
): Promise<void> {
  const changed = await onChange(crew, "orderedBy", [orderName, crew.focus.terms, crew.shares !== undefined], () =>
    reorder(crew, roots, { forget: true }),
  );
  if (!changed && crew.order.review) await reorder(crew, roots, { forget: false });
  // A program's function may differ from one run to the next without any sign of it.
  else if (!changed && orderName === "custom") await crew.discovery.reconsider({ state: "queued" });
}

async function plant(crew: Crew, seeds: readonly Root[]): Promise<void> {
  const { seen, discovery, commits, frontier } = crew;
  const links = seeds.map(({ url }) => ({ url, key: urlKey(url), flags: LinkFlag.Seed }));
  await seen.load([links]);
  for (const root of seeds) commits.saveRoot(root);
  for (const link of links) {
    const entry = discovery.meet(link, 0, undefined);
    entry.suspicion = entry.via = undefined;
    // Naming a seed again asks for another try, perhaps after mending the site or its robots.txt.
    if (entry.reason === "robots") {
      await frontier.hosts.load([entry.origin]);
      const stored = frontier.hosts.queueOf(entry.origin)!.host.robots[entry.origin];
      if (stored) stored.fetchedAt = 0;
    }
    if (entry.state === "failed") await requeueFailed(crew, [entry]);
    else if (entry.reason === "gone") discovery.enqueue(entry);
    else if (entry.state === "skipped" || entry.reason === "pruned") {
      entry.chain = undefined;
      discovery.decide(entry);
    }
  }
}

async function meetMissingSitemaps(
  { store, frontier, robotsLoader, discovery }: Crew,
  roots: readonly Root[],
): Promise<void> {
  for (const { url, folder } of roots) {
    const [record] = folder === undefined ? [] : await store.find([urlKey(url)]);
    if (!record) continue;
    await frontier.hosts.load([record.origin]);
    const robots = robotsLoader.storedRobots(frontier.hosts.queueOf(record.origin)!);
    if (robots) await discovery.meetSitemaps(record.key, robots);
  }
}

async function retryFailed(crew: Crew, isWanted?: (page: PageRecord) => Promise<boolean>): Promise<void> {
  for await (const pages of crew.store.pages({ state: "failed" })) {
    const wanted = isWanted && (await Promise.all(pages.map(isWanted)));
    const entries = pages.filter((_, at) => wanted?.[at] ?? true).map(({ record }) => crew.seen.adopt(record));
    await requeueFailed(
      crew,
      entries.filter(({ state }) => state === "failed"),
    );
    if (crew.commits.isFull) await crew.commits.commit();
  }
}

export async function requeueFailed(
  { frontier: { hosts }, discovery }: Crew,
  entries: readonly CrawlUrl[],
): Promise<void> {
  await hosts.load(entries.map(({ origin }) => origin));
  for (const entry of entries) {
    const { host } = hosts.queueOf(entry.origin)!;
    if (!entry.auxiliary) host.pages--;
    hosts.touch(host);
    discovery.decide(entry);
  }
}
