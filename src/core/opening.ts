import { LinkFlag } from "../model/links.js";
import type { Root } from "../model/records.js";
import type { PageRecord } from "../model/store.js";
import { urlKey } from "../url/key.js";
import type { RunContext } from "./context.js";
import type { CrawlUrl } from "./crawl-url.js";
import { alignOrder, weighSeeds } from "./order/reorder.js";

const SEEDS_PER_BATCH = 5000;

/** Brings the stored crawl in line with what this run was given, before anything is fetched. */
export async function openRun(run: RunContext): Promise<void> {
  // A cluster's opener has done that for its workers, which restore only what is kept in memory.
  if (run.plan.peers?.role !== "worker") await applyPlan(run);
  for (const feature of run.features) await feature.start?.();
  await alignOrder(run);
}

async function applyPlan(run: RunContext): Promise<void> {
  const { plan, store, seen, commits, discovery, settings } = run;
  for (const [name, value] of Object.entries(plan.values)) commits.saveValue(name, value);
  for (let at = 0; at < plan.seeds.length; at += SEEDS_PER_BATCH) {
    await plant(run, plan.seeds.slice(at, at + SEEDS_PER_BATCH));
    await commits.commitIfFull();
  }
  const routes = plan.routes.map((url) => ({ url, key: urlKey(url), flags: LinkFlag.Link }));
  await seen.load([routes]);
  for (const route of routes) discovery.meet(route, 0, undefined);
  await weighSeeds(run, plan.seeds);
  await commits.commit();

  const limitsDepth = settings.depth < Infinity;
  await run.whenChanged("limitsDepth", limitsDepth, () => (limitsDepth ? discovery.shortenAllPaths() : undefined));
  await run.whenChanged("ascends", settings.ascend, async () => {
    for await (const pages of settings.ascend ? store.pages({ state: "fetched" }) : []) {
      await discovery.ascend(pages.map(({ record }) => seen.adopt(record)));
      await commits.commit();
    }
  });
  const seeds = plan.roots.filter(({ source }) => source !== "landing");
  const named = seeds.filter(({ source }) => source === "named");
  const mark = [plan.rulesMark, seeds.length, named.length, plan.signedIn, plan.extraRules.length > 0 && Date.now()];
  await run.whenChanged("judgedBy", mark, async () => {
    await discovery.reconsider({ state: "skipped" });
    // A crawl that is complete prepares no host, so nothing else would tell the features of its sites.
    for (const { url, folder } of plan.roots) if (folder !== undefined) await run.roots.announce(url);
  });
  if (plan.retryFailed) await retryFailed(run);
}

async function plant(run: RunContext, seeds: readonly Root[]): Promise<void> {
  const { seen, discovery, commits, frontier } = run;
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
    if (entry.state === "failed") await requeueFailed(run, [entry]);
    else if (entry.reason === "gone") discovery.enqueue(entry);
    else if (entry.state === "skipped" || entry.reason === "pruned") {
      entry.chain = undefined;
      discovery.decide(entry);
    }
  }
}

export async function retryFailed(run: RunContext, isWanted?: (page: PageRecord) => Promise<boolean>): Promise<void> {
  for await (const pages of run.store.pages({ state: "failed" })) {
    const wanted = isWanted && (await Promise.all(pages.map(isWanted)));
    const entries = pages.filter((_, at) => wanted?.[at] ?? true).map(({ record }) => run.seen.adopt(record));
    await requeueFailed(
      run,
      entries.filter(({ state }) => state === "failed"),
    );
    await run.commits.commitIfFull();
  }
}

export async function requeueFailed({ frontier, discovery }: RunContext, entries: readonly CrawlUrl[]): Promise<void> {
  const { hosts } = frontier;
  await hosts.load(entries.map(({ origin }) => origin));
  for (const entry of entries) {
    const { host } = hosts.queueOf(entry.origin)!;
    if (!entry.auxiliary) host.pages--;
    hosts.touch(host);
    discovery.decide(entry);
  }
}
