// Gets one page that a crawl has left out, or tries one again.

import type { Feature } from "../../core/feature.js";
import { Pool } from "../../core/frontier/host.js";
import { hostLimitRule } from "../../model/advice.js";
import { LinkFlag } from "../../model/links.js";
import { PriorityClass } from "../../model/order.js";
import { hostOf } from "../../url/key.js";
import { crawlRules, judge } from "../../url/rules.js";
import { Scope } from "../../url/scope.js";
import { findPage } from "../read/pages.js";
import type { CrawlOptions } from "../settings/crawl-options.js";
import { wasSignedIn } from "../settings/credentials.js";
import { makePlan } from "../settings/plan.js";
import { resolvePlan, storedSettings } from "../settings/stored.js";
import { crawlAt, type RunHooks, type Storage } from "../storage.js";

/** What forbids a request for a known URL. The scope, the depth and the guards have no say about one that is asked for. */
export async function objectionTo(storage: Storage, given: string, options: CrawlOptions): Promise<string | undefined> {
  const { store } = await crawlAt(storage);
  const { record } = await findPage(store, given);
  const { origin, reason, rule } = record;
  if (record.state === "skipped" && (reason === "robots" || reason === "private-address")) return rule;
  const { settings, roots } = await resolvePlan(await makePlan([], options), store);
  const scope = new Scope(settings.scope);
  for (const root of roots) scope.add(root);
  const rules = crawlRules(settings, scope, await wasSignedIn(store), []);
  const verdict = judge(rules, { ...record, flags: record.flags | LinkFlag.Wanted });
  if (verdict?.reason === "scope" && !settings.external && !scope.touches(origin))
    return "it is on another site, and --no-external is set";
  if (verdict) return verdict.rule;
  const [host] = await store.hosts([hostOf(origin)]);
  if (record.state === "skipped" && (host?.pages ?? 0) >= settings.maxPagesPerHost)
    return hostLimitRule(settings.maxPagesPerHost);
  return undefined;
}

/** Puts a known URL first for the run that is going, or else for the next, unless there is an objection, which it returns. */
export async function askFor(storage: Storage, given: string, options: CrawlOptions): Promise<string | undefined> {
  const objection = await objectionTo(storage, given, options);
  const { store } = await crawlAt(storage);
  const { url, key } = (await findPage(store, given)).record;
  if (!objection) await store.post([{ kind: "notice", url, key, isWanted: true }]);
  return objection;
}

/**
 * For a run that is made for such pages. In a complete crawl it goes on from them as usual. One that was stopped, or is at
 * its limit of pages, gets them alone and stays as it was.
 */
export async function hooksForWanted(storage: Storage): Promise<RunHooks> {
  const { store } = await crawlAt(storage);
  const { fetched, failed } = (await store.tally()).states;
  const { ending = "interrupted" } = (await store.lastRun()) ?? {};
  if (ending === "complete" && fetched + failed < (await storedSettings(store)).maxPages) return {};
  const held = new Pool(0);
  const feature: Feature = {
    // So a cluster's opener fetches them itself, and calls no worker.
    isPreparing: true,
    prioritise: ({ flags }) => (flags & LinkFlag.Wanted ? { priorityClass: PriorityClass.List, score: 1 } : undefined),
    hold: ({ urls }) => (urls.best!.flags & LinkFlag.Wanted ? undefined : held),
    beforeEnd: (own) => (own !== "parked" ? own : ending === "complete" ? "max-pages" : ending),
  };
  return { feature: () => feature, maxPages: Infinity };
}
