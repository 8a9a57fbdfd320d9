import { productToken } from "../../content/robots/product-token.js";
import type { RunPlan, Setup } from "../../core/context.js";
import { customOrder } from "../../core/order/custom.js";
import type { RunResult } from "../../core/result.js";
import { Run } from "../../core/run.js";
import type { Fetcher } from "../../model/fetcher.js";
import { VERSION } from "../../model/package.js";
import { isSignedIn, type Settings } from "../../model/settings.js";
import { WebFetcher } from "../../net/fetcher.js";
import { userAgentOf } from "../../net/identity.js";
import { type Rule, skip } from "../../url/rules.js";
import type { ArchiveWriter } from "../../warc/writer.js";
import { createFeatures } from "../features.js";
import { storedResponse } from "../read/stored-body.js";
import type { Hooks } from "../settings/crawl-options.js";
import type { Plan } from "../settings/plan.js";
import type { ResolvedPlan } from "../settings/stored.js";
import { orderOf } from "../settings/stored.js";
import type { AllSettings, Parsed } from "../settings/table.js";
import { rulesMarkOf } from "../settings/table.js";
import type { RunHooks } from "../storage.js";

/** What differs between a folder and a cluster. */
export interface RunEnvironment extends Pick<RunPlan, "store" | "round" | "peers"> {
  resolved: ResolvedPlan;
  archive: { address: string; writer: ArchiveWriter };
  /** A folder for large bodies. */
  spool: string;
  fence?(fetcher: Fetcher): Fetcher;
  isHeldBack?(): boolean;
  onStart(run: Run): void;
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
export function setupOf(settings: AllSettings, given: Parsed = {}, { feature }: RunHooks = {}): Setup {
  return {
    settings,
    order: orderOf(settings),
    orderName: settings.order,
    rulesMark: rulesMarkOf(settings),
    agent: productToken(userAgentOf(settings)),
    createFeatures: async (run) => [...(await createFeatures(run, given)), ...(feature ? [feature(run)] : [])],
  };
}

/** Makes one run, to its end. */
export async function runEngine(plan: Plan, hooks: RunHooks, environment: RunEnvironment): Promise<RunResult> {
  const { store, round, peers, archive, spool } = environment;
  const { settings, roots, seeds, removing, values, credentials, warnings, headersSince } = environment.resolved;
  const { routes, maxTimeMs, retryFailed, given, hooks: options } = plan;
  for (const warning of warnings) options.onWarning?.(warning);
  const web = hooks.web ?? new WebFetcher({ settings, credentials, roots, spool, fetch: options.fetcher });
  // Any cookie may be a session that the user's secrets have opened, and a program's functions may have secrets too.
  const mayStoreCookies = peers && !isSignedIn(credentials) && !options.fetcher && !options.interact;
  try {
    const run = await Run.begin(
      {
        ...setupOf(settings, given, hooks),
        ...(options.order && { order: customOrder(options.order), orderName: "custom" }),
        ...{ store, roots, seeds, removing, routes, values, retryFailed, headersSince, round, peers },
        isJoining: peers?.role === "worker",
        archive: archive.writer,
        fetcher: environment.fence?.(web) ?? web,
        cookies: web.scriptCookies,
        jars: mayStoreCookies ? web.cookieJars() : undefined,
        reread: (url, visit, limit) => storedResponse(archive.address, url, visit, limit),
        signedIn: isSignedIn(credentials),
        login: credentials.login,
        extraRules: userRules(options),
        interact: options.interact,
        wantsNoindex: hooks.wantsNoindex,
        clock: Date.now,
      },
      {
        maxTimeMs,
        onProgress: options.onProgress,
        isHeldBack: () => hooks.isBehind?.() || environment.isHeldBack?.() === true,
        onRecorded: (recorded) => hooks.onRecorded?.(recorded),
      },
    );
    hooks.attach?.(run, archive.address);
    environment.onStart(run);
    return await run.finish();
  } finally {
    if (!hooks.web) await web.close().catch(() => {});
  }
}
