import { batchesOf } from "../model/batches.js";
import { LinkFlag } from "../model/links.js";
import type { Root } from "../model/records.js";
import { mayBeList } from "../model/records.js";
import type { PageRecord } from "../model/store.js";
import { siteOf } from "../url/domain.js";
import { originOf, urlKey } from "../url/key.js";
import { redirectChain } from "../url/redirects.js";
import { judge } from "../url/rules.js";
import type { RunContext } from "./context.js";
import type { CrawlUrl } from "./crawl-url.js";
import { alignOrder, weighSeeds } from "./order/reorder.js";

const SEEDS_PER_BATCH = 5000;

/** Brings the stored crawl in line with what this run was given, before anything is fetched. */
export async function openRun(run: RunContext): Promise<void> {
  const { plan } = run;
  run.roots.findUnsettled();
  if (!plan.isJoining) for (const [name, value] of Object.entries(plan.values)) run.commits.saveValue(name, value);
  await removeSeeds(run);
  if (!plan.isJoining) await plantSeeds(run);
  await applySettings(run);
  for (const feature of run.features) await feature.start?.();
  await alignOrder(run);
}

/** The roots go last, so that after a crash the same command does it all again. */
async function removeSeeds(run: RunContext): Promise<void> {
  const { plan, passes, commits } = run;
  const { removing, roots, isJoining } = plan;
  await passes.makeFor("removing", removing, async (seeds) => {
    // A seed may have been given again since another process took it out.
    const keys = new Set(isJoining ? roots.map(({ url }) => urlKey(url)) : []);
    const wanted = seeds.filter(({ url }) => !keys.has(urlKey(url)));
    if (wanted.length > 0) await uproot(run, wanted);
  });
  for (const { url } of removing) commits.saveRoot({ url, source: "removed" });
}

async function plantSeeds(run: RunContext): Promise<void> {
  const { plan, seen, commits, discovery } = run;
  for (const seeds of batchesOf(plan.seeds, SEEDS_PER_BATCH)) {
    await plant(run, seeds);
    await commits.commitIfFull();
  }
  const routes = plan.routes.map((url) => ({ url, key: urlKey(url), flags: LinkFlag.Link }));
  await seen.load([routes]);
  for (const route of routes) discovery.meet(route, 0, undefined);
  await weighSeeds(run, plan.seeds);
  await commits.commit();
}

async function applySettings(run: RunContext): Promise<void> {
  const { plan, store, seen, commits, discovery, settings } = run;
  const limitsDepth = settings.depth < Infinity;
  await run.whenChanged("limitsDepth", limitsDepth, () => (limitsDepth ? discovery.shortenAllPaths() : undefined));
  await run.whenChanged("ascends", settings.ascend, async () => {
    for await (const pages of settings.ascend ? store.pages({ state: "fetched" }) : []) {
      await discovery.ascend(pages.map(({ record }) => seen.adopt(record)));
      await commits.commit();
    }
  });
  const named = plan.roots.filter(({ source }) => source === "named");
  const mark = [
    plan.rulesMark,
    run.roots.seedsMark,
    named.length,
    plan.signedIn,
    plan.extraRules.length > 0 && Date.now(),
  ];
  await run.whenChanged("judgedBy", mark, async (covers) => {
    await discovery.reconsider({ state: "skipped" });
    // A crawl that is complete prepares no host, so nothing else would tell the features of its sites.
    for (const { url, folder } of plan.roots)
      if (folder !== undefined && covers(originOf(url))) await run.roots.announce(url);
  });
  await run.makePasses("retrying", plan.retryFailed, () => retryFailed(run));
}

/**
 * Takes seeds out: they lose their exemption from the rules, and what only they had let in leaves the queue. Nothing that
 * was fetched changes.
 */
async function uproot(run: RunContext, removing: readonly Root[]): Promise<void> {
  const { plan, store, seen, commits, frontier, scope, rules } = run;
  const formerSeeds = new Set<string>();
  let wasList = false;
  for (const { url } of removing) {
    const chain = await redirectChain(store, url);
    for (const { record } of chain) formerSeeds.add(record.key);
    wasList ||= mayBeList(chain.at(-1)?.visit);
  }
  const siteAt = (url: string): string => siteOf(originOf(url));
  const isShared = formerSeeds.size > removing.length || removing.some(({ source }) => source === "landing");
  for (const { url } of plan.roots) {
    formerSeeds.delete(urlKey(url));
    if (isShared) for (const { record } of await redirectChain(store, url)) formerSeeds.delete(record.key);
  }
  const formerSites = new Set(removing.flatMap(({ url }) => (scope.hasRootAt(originOf(url)) ? [] : siteAt(url))));

  for await (const pages of store.pages({})) {
    for (const { record, via } of pages) {
      // The lists that are still seeds mark their entries anew.
      let flags = wasList ? record.flags & ~LinkFlag.Entry : record.flags;
      if (formerSeeds.has(record.key)) flags = (flags & ~LinkFlag.Seed) | LinkFlag.Removed;
      const isBorrowed = flags & LinkFlag.Embed && via !== undefined && !formerSites.has(siteAt(via));
      if (formerSites.has(siteAt(record.key)) && !isBorrowed) flags |= LinkFlag.Removed;
      if (flags === record.flags && !record.inQueue) continue;
      const entry = seen.adopt(record);
      seen.touch(Object.assign(entry, { flags }));
      const verdict = entry.inQueue && judge(rules, entry);
      if (!verdict) continue;
      if (entry.state === "queued") seen.setState(entry, verdict.state, verdict);
      entry.inQueue = false;
      frontier.withdraw(entry);
    }
    await commits.commitIfFull();
  }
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
