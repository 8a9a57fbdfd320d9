import { cutBack, WarcWriter } from "../archive/writer.js";
import type { Recorded } from "../engine/conclusions.js";
import type { RoundPlan } from "../engine/recrawling/round.js";
import { Run } from "../engine/run.js";
import { WebFetcher } from "../fetch/fetcher.js";
import { userAgentOf } from "../fetch/identity.js";
import { customOrder } from "../frontier/order/custom.js";
import { orderNamed } from "../frontier/order/orders.js";
import { InputError } from "../model/errors.js";
import { hasTopic, isSignedIn, type Settings } from "../model/settings.js";
import type { Store } from "../model/store.js";
import { VERSION } from "../model/version.js";
import { productToken } from "../robots/robots.js";
import { makePlan, type Seed } from "../settings/plan.js";
import { checkNewCrawl, resolvePlan } from "../settings/stored.js";
import type { CrawlFolder } from "../store/folder.js";
import { SqliteStore } from "../store/sqlite/store.js";
import { type Rule, skip } from "../url/rules.js";
import type { CrawlOptions, Hooks } from "./crawl-options.js";
import { storedResponse } from "./stored-body.js";
import { type Summary, summarise } from "./summary.js";

/** Whoever takes a run's visits. */
export interface Consumer {
  readonly stopped: AbortSignal;
  isBehind(): boolean;
  onRecorded(recorded: Recorded): void;
  /** Gives the consumer a way to say that it has caught up, and to have the archive made readable. */
  attach(run: Pick<Run, "resume" | "nextCommit">): void;
}

/** What a recrawl adds to a run. Its two steps have the store while the run holds the lock. */
export interface Extension {
  round: RoundPlan;
  before(store: Store): Promise<void>;
  after(store: Store): Promise<void>;
}

function warcInfo(settings: Settings): Record<string, string> {
  return {
    software: `dragline/${VERSION}`,
    "http-header-user-agent": userAgentOf(settings),
    robots: settings.ignoreRobots ? "ignore" : "classic",
  };
}

function userRules({ rule }: Hooks): Rule[] {
  if (!rule) return [];
  return [
    ({ url, depth }) =>
      rule({ url, depth }) === false ? skip("excluded", "refused by the program's rule") : undefined,
  ];
}

/** Wires the parts of a crawl in a folder together, runs it to its end, and releases them whatever happens. */
export async function runInFolder(
  folder: CrawlFolder,
  seeds: readonly Seed[],
  options: CrawlOptions,
  consumer: Consumer,
  extension?: Extension,
): Promise<Summary> {
  const { signal, rule, fetcher: fetch, onProgress, onWarning, order, ...flags } = options;
  const ownOrder = typeof order === "function" ? customOrder(order) : undefined;
  const plan = await makePlan(
    seeds,
    { ...flags, order: typeof order === "function" ? undefined : order },
    onWarning ?? (() => {}),
  );
  folder.checkUsable();
  if (!folder.holdsCrawl) checkNewCrawl(plan);
  const noSeeds = new InputError(
    `There is no crawl in ${folder.path} to resume. Give a URL to start one: dragline crawl https://example.com/`,
  );
  if (plan.seeds.length === 0 && !folder.holdsCrawl) throw noSeeds;

  const cleanups: (() => unknown)[] = [];
  try {
    const lock = folder.lock();
    cleanups.push(() => lock.release());
    const store = new SqliteStore(folder.database);
    cleanups.push(() => store.close());
    const { settings, roots, seeds: given, values } = await resolvePlan(plan, store);
    if (roots.length === 0) throw noSeeds;
    const archive = new WarcWriter(folder.archive, await store.archiveLengths(), warcInfo(settings));
    // After a fault this leaves every file whole at once, and gives a full disk some room back.
    cleanups.push(
      async () => cutBack(folder.archive, await store.archiveLengths()),
      () => archive.close(),
    );
    const { credentials, maxTimeMs, retryFailed } = plan;
    const fetcher = new WebFetcher({ settings, credentials, roots, spool: folder.spool, fetch });
    cleanups.push(() => fetcher.close());

    await extension?.before(store);
    const run = await Run.begin(
      {
        ...{ store, archive, fetcher, settings, roots },
        order: ownOrder ?? orderNamed(settings.order, hasTopic(settings)),
        orderName: ownOrder ? "custom" : settings.order,
        reread: (url, visit) => storedResponse(folder.archive, url, visit),
        agent: productToken(userAgentOf(settings)),
        signedIn: isSignedIn(credentials),
        extraRules: userRules({ rule }),
        round: extension?.round,
        clock: Date.now,
      },
      {
        ...{ seeds: given, values, retryFailed, maxTimeMs, onProgress },
        isHeldBack: () => consumer.isBehind(),
        onRecorded: (recorded) => consumer.onRecorded(recorded),
      },
    );
    consumer.attach(run);
    for (const stop of signal ? [signal, consumer.stopped] : [consumer.stopped]) {
      const interrupt = (): void => run.interrupt();
      if (stop.aborted) interrupt();
      stop.addEventListener("abort", interrupt);
      cleanups.push(() => stop.removeEventListener("abort", interrupt));
    }
    const result = await run.finish();
    await extension?.after(store);
    return await summarise(
      store,
      result,
      settings,
      given.length > 0 ? given : roots.filter(({ source }) => source !== "landing"),
    );
  } catch (error) {
    throw folder.explain(error);
  } finally {
    // A cleanup that fails must hide neither the result nor the cause, nor keep the lock from being released.
    for (const cleanup of cleanups.reverse())
      await Promise.resolve()
        .then(cleanup)
        .catch(() => {});
  }
}
