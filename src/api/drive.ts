import { productToken } from "../content/robots/product-token.js";
import type { Equipment } from "../core/crew.js";
import { customOrder } from "../core/order/custom.js";
import { orderNamed } from "../core/order/orders.js";
import type { RunResult } from "../core/result.js";
import type { Recorded } from "../core/retry-policy.js";
import { Run } from "../core/run.js";
import type { Fetcher } from "../model/fetcher.js";
import { hasTopic, isSignedIn, type Settings } from "../model/settings.js";
import { VERSION } from "../model/version.js";
import { WebFetcher } from "../net/fetcher.js";
import { userAgentOf } from "../net/identity.js";
import { type Rule, skip } from "../url/rules.js";
import type { ArchiveWriter } from "../warc/writer.js";
import { checkBrowser, RunBrowser } from "./browser.js";
import type { CrawlOptions, Hooks } from "./crawl-options.js";
import { makePlan, type Plan, type Seed } from "./settings/plan.js";
import type { Resolved } from "./settings/stored.js";
import { storedResponse } from "./stored-body.js";

/** Whoever takes a run's visits. */
export interface Consumer {
  readonly stopped: AbortSignal;
  isBehind(): boolean;
  onRecorded(recorded: Recorded): void;
  /** Gives the consumer a way to say that it has caught up, and to have the archive at this address made readable. */
  attach(run: Pick<Run, "resume" | "nextCommit">, archive: string): void;
}

/** What a caller has asked for, checked. */
export interface Errand {
  plan: Plan;
  options: CrawlOptions;
  consumer: Consumer;
  /** The caller's and the consumer's. */
  signal: AbortSignal;
}

/** What differs between a folder and a cluster. */
export interface Ground extends Pick<Equipment, "store" | "round" | "peers"> {
  resolved: Resolved;
  archive: { address: string; writer: ArchiveWriter };
  /** A folder for large bodies. */
  spool: string;
  fence?(fetcher: Fetcher): Fetcher;
  isHeldBack?(): boolean;
  onStart(run: Run): void;
}

export async function errandOf(seeds: readonly Seed[], options: CrawlOptions, consumer: Consumer): Promise<Errand> {
  const { signal, rule, fetcher, onProgress, onWarning = () => {}, order, ...flags } = options;
  const plan = await makePlan(seeds, { ...flags, order: typeof order === "function" ? undefined : order }, onWarning);
  checkBrowser(plan.browser, plan.changes.render === "always" && !plan.cluster.detach);
  return { plan, options, consumer, signal: AbortSignal.any([consumer.stopped, ...(signal ? [signal] : [])]) };
}

export function warcInfo(settings: Settings): Record<string, string> {
  return {
    software: `dragline/${VERSION}`,
    "http-header-user-agent": userAgentOf(settings),
    robots: settings.ignoreRobots ? "ignore" : "classic",
  };
}

export function userRules({ rule }: Hooks): Rule[] {
  if (!rule) return [];
  return [
    ({ url, depth }) =>
      rule({ url, depth }) === false ? skip("excluded", "refused by the program's rule") : undefined,
  ];
}

/** Equips the engine, and runs it to its end. */
export async function drive({ plan, options, consumer }: Errand, ground: Ground): Promise<RunResult> {
  const { store, round, peers, archive, spool } = ground;
  const { settings, roots, seeds, values, credentials, warnings } = ground.resolved;
  const { routes, maxTimeMs, retryFailed } = plan;
  for (const warning of warnings) options.onWarning?.(warning);
  const ownOrder = typeof options.order === "function" ? customOrder(options.order) : undefined;
  const needsBrowser = settings.render === "always" && peers?.role !== "opener";
  const executable = checkBrowser(plan.browser, needsBrowser);
  const web = new WebFetcher({ settings, credentials, roots, spool, fetch: options.fetcher });
  const browser = new RunBrowser(executable, settings, web.scriptCookies);
  try {
    if (needsBrowser) await browser.start();
    const run = await Run.begin(
      {
        ...{ store, settings, roots, round, peers },
        archive: archive.writer,
        fetcher: ground.fence?.(web) ?? web,
        browser: browser.source,
        order: ownOrder ?? orderNamed(settings.order, hasTopic(settings)),
        orderName: ownOrder ? "custom" : settings.order,
        reread: (url, visit, limit) => storedResponse(archive.address, url, visit, limit),
        agent: productToken(userAgentOf(settings)),
        signedIn: isSignedIn(credentials),
        headersSince: ground.resolved.headersSince,
        extraRules: userRules(options),
        clock: Date.now,
      },
      {
        ...{ seeds, routes, values, retryFailed, maxTimeMs },
        onProgress: options.onProgress,
        isHeldBack: () => consumer.isBehind() || ground.isHeldBack?.() === true,
        onRecorded: (recorded) => consumer.onRecorded(recorded),
      },
    );
    consumer.attach(run, archive.address);
    ground.onStart(run);
    return await run.finish();
  } finally {
    await browser.close().catch(() => {});
    await web.close().catch(() => {});
  }
}
