import { productToken } from "../content/robots/product-token.js";
import type { RunPlan, Setup } from "../core/context.js";
import { customOrder } from "../core/order/custom.js";
import type { Recorded } from "../core/recorder.js";
import type { RunResult } from "../core/result.js";
import { Run } from "../core/run.js";
import type { Fetcher } from "../model/fetcher.js";
import { VERSION } from "../model/package.js";
import { isSignedIn, type Settings } from "../model/settings.js";
import { WebFetcher } from "../net/fetcher.js";
import { userAgentOf } from "../net/identity.js";
import { type Rule, skip } from "../url/rules.js";
import type { ArchiveWriter } from "../warc/writer.js";
import type { CrawlOptions, Hooks } from "./crawl-options.js";
import { checkFeatures, createFeatures } from "./features.js";
import { makePlan, type Plan, type Seed } from "./settings/plan.js";
import type { Resolved } from "./settings/stored.js";
import { orderOf } from "./settings/stored.js";
import type { AllSettings, Parsed } from "./settings/table.js";
import { rulesMarkOf } from "./settings/table.js";
import { storedResponse } from "./stored-body.js";

/** Whoever takes a run's visits. */
export interface Consumer {
  readonly stopped: AbortSignal;
  isBehind(): boolean;
  onRecorded(recorded: Recorded): void;
  /** Gives the consumer a way to say that it has caught up, and to have the archive at this address made readable. */
  attach(run: Pick<Run, "wake" | "nextCommit">, archive: string): void;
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
export interface Ground extends Pick<RunPlan, "store" | "round" | "peers"> {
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
  await checkFeatures(plan.given);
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

/** What follows from a crawl's settings, for a run and for the replay of one. */
export function setupOf(settings: AllSettings, given: Parsed = {}): Setup {
  return {
    settings,
    order: orderOf(settings),
    orderName: settings.order,
    rulesMark: rulesMarkOf(settings),
    agent: productToken(userAgentOf(settings)),
    createFeatures: (run) => createFeatures(run, given),
  };
}

/** Makes one run, to its end. */
export async function drive({ plan, options, consumer }: Errand, ground: Ground): Promise<RunResult> {
  const { store, round, peers, archive, spool } = ground;
  const { settings, roots, seeds, values, credentials, warnings, headersSince } = ground.resolved;
  const { routes, maxTimeMs, retryFailed, given } = plan;
  for (const warning of warnings) options.onWarning?.(warning);
  const web = new WebFetcher({ settings, credentials, roots, spool, fetch: options.fetcher });
  try {
    const run = await Run.begin(
      {
        ...setupOf(settings, given),
        ...(typeof options.order === "function" && { order: customOrder(options.order), orderName: "custom" }),
        ...{ store, roots, seeds, routes, values, retryFailed, headersSince, round, peers },
        archive: archive.writer,
        fetcher: ground.fence?.(web) ?? web,
        cookies: web.scriptCookies,
        reread: (url, visit, limit) => storedResponse(archive.address, url, visit, limit),
        signedIn: isSignedIn(credentials),
        extraRules: userRules(options),
        clock: Date.now,
      },
      {
        maxTimeMs,
        onProgress: options.onProgress,
        isHeldBack: () => consumer.isBehind() || ground.isHeldBack?.() === true,
        onRecorded: (recorded) => consumer.onRecorded(recorded),
      },
    );
    consumer.attach(run, archive.address);
    ground.onStart(run);
    return await run.finish();
  } finally {
    await web.close().catch(() => {});
  }
}
