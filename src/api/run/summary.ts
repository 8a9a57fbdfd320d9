import type { RunResult } from "../../core/result.js";
import { batchesOf } from "../../model/batches.js";
import { LinkFlag, unpackLinks } from "../../model/links.js";
import type { Reason, Root, Unlisted } from "../../model/records.js";
import { DEFAULTS, isSignedIn, type Settings } from "../../model/settings.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import { redirectChain } from "../../url/redirects.js";
import type { FeatureSummaries } from "../features.js";
import { summariseFeatures } from "../features.js";
import { type Page, toPage } from "../read/pages.js";
import { type Status, statusOf } from "../read/status.js";
import type { ResolvedPlan } from "../settings/stored.js";

/** Why a run counts as failed. The last two are a recrawl's. */
export type RunFault = "no-seed" | "login-page" | "signed-out" | "outage" | "mostly-failed" | "unreachable" | "webhook";

/** How a run went. */
export interface Summary extends Omit<RunResult, "summaries">, FeatureSummaries {
  /** The counts of the whole crawl. */
  status: Status;
  /** The fetched pages that search and text exports leave out. With `ignoreRobots`, none is for `noindex`. */
  unlisted: Unlisted;
  /** The seeds that `remove` named. */
  removedSeeds: string[];
  /** Whether it had credentials for the site. */
  signedIn: boolean;
  /** Empty if the run went well. The command exits 1 otherwise. */
  faults: RunFault[];
  /** The bounds that were in force. A limit that is not set is `Infinity`. */
  settings: Pick<Settings, "scope" | "maxPages" | "maxBytes">;
  /** Set if none of the run's seeds (or with none given, of the crawl's) gave a page: the first few of them. */
  unfetchedSeeds?: Page[];
  /** Those of the first few seeds that answer with an error such as 404. */
  brokenSeeds: Page[];
  /** Set if the crawl is complete and got no further than its one seed. */
  onlyPage?: Page & { links: number; reasons: Partial<Record<Reason, number>> };
}

interface Landing extends PageRecord {
  hops: number;
  isOfThisRun: boolean;
}

const SEEDS_SHOWN = 5;
/** Of fewer URLs, half may fail by chance. */
const MIN_URLS_TO_JUDGE = 10;
const SEEDS_PER_READ = 50;
const ORIGINS_PER_READ = 100;

export async function summarise(
  store: StoreReader,
  { summaries, ...result }: RunResult,
  {
    settings,
    seeds: given,
    roots,
    removedSeeds,
    credentials,
  }: Pick<ResolvedPlan, "settings" | "seeds" | "roots" | "removedSeeds" | "credentials">,
): Promise<Summary> {
  const seeds = given.length > 0 ? given : roots.filter(({ source }) => source !== "landing");
  const status = await statusOf(store, { running: false });
  const shown: Landing[] = [];
  const startedAt = (await store.lastRun())?.startedAt ?? 0;
  let [anyPage, anyTried] = [false, false];
  for await (const landing of landingsOf(store, seeds, startedAt)) {
    if (shown.length < SEEDS_SHOWN) shown.push(landing);
    anyPage ||= landing.record.state === "fetched" && !landing.visit!.failure && landing.visit!.status! < 400;
    anyTried ||= landing.isOfThisRun;
    if (anyPage && shown.length === SEEDS_SHOWN) break;
  }

  const pages = shown.map(toPage);
  const features = await summariseFeatures(summaries, { store, settings });
  const { ending } = result;
  const hasResponse = shown.some(
    ({ record, hops }) => record.state === "fetched" || (hops > 0 && record.state === "skipped"),
  );
  const stoppedAtSeed =
    hasResponse && seeds.length === 1 && ending === "complete" && status.fetched + status.failed <= shown[0]!.hops + 1;
  // A limit that stopped the run before its seeds had their turn is no failure, and nor is a seed that went long ago.
  const isOver = ending === "complete" || ending === "parked" || pages.every(({ state }) => state !== "queued");
  const lacksPage = !anyPage && seeds.length > 0;
  const faults: Partial<Record<RunFault, boolean>> = {
    "no-seed": lacksPage && isOver && (anyTried || given.length > 0 || status.fetched === 0 || stoppedAtSeed),
    "login-page": isOver && features.loginPage?.isAll,
    "signed-out": ending === "signed-out",
    outage: features.outages.length > 0,
    "mostly-failed": await isMostlyFailed(store, result),
  };
  return {
    ...result,
    ...features,
    status,
    unlisted: { ...(await store.unlisted()), ...(settings.ignoreRobots && { noindex: 0 }) },
    removedSeeds,
    signedIn: isSignedIn(credentials),
    faults: (Object.keys(faults) as RunFault[]).filter((fault) => faults[fault] && ending !== "interrupted"),
    settings: boundsOf(settings),
    unfetchedSeeds: lacksPage ? pages : undefined,
    brokenSeeds: pages.filter((page) => page.state === "fetched" && page.status! >= 400),
    onlyPage: stoppedAtSeed ? await withItsLinks(store, shown[0]!) : undefined,
  };
}

/** For a worker that was stopped before there was a crawl. */
export async function summaryOfNothing({ summaries, ...result }: RunResult): Promise<Summary> {
  const status = await statusOf(undefined, { running: false });
  return {
    ...result,
    ...(await summariseFeatures(summaries)),
    status,
    unlisted: { copies: 0, soft404: 0, noindex: 0, listings: 0 },
    removedSeeds: [],
    signedIn: false,
    faults: [],
    settings: boundsOf(DEFAULTS),
    brokenSeeds: [],
  };
}

function boundsOf({ scope, maxPages, maxBytes }: Settings): Summary["settings"] {
  return { scope, maxPages, maxBytes };
}

/** Whether more than half of the run's URLs failed, or are left on a parked host. */
async function isMostlyFailed(
  store: StoreReader,
  { visits, failed, parked }: Omit<RunResult, "summaries">,
): Promise<boolean> {
  const origins = parked.flatMap(({ host }) => [`http://${host}`, `https://${host}`]);
  const enough = Math.max(MIN_URLS_TO_JUDGE, visits + 1);
  let waiting = 0;
  for (const some of batchesOf(origins, ORIGINS_PER_READ)) {
    const queues = await store.queued(some.map((origin) => ({ origin, limit: enough })));
    waiting += queues.flat().filter(({ auxiliary }) => !auxiliary).length;
    if (waiting >= enough) break;
  }
  return visits + waiting >= MIN_URLS_TO_JUDGE && 2 * (failed + waiting) > visits + waiting;
}

/** Several at a time, which a cluster's store makes one query of. */
async function* landingsOf(store: StoreReader, seeds: readonly Root[], startedAt: number): AsyncIterable<Landing> {
  for (const some of batchesOf(seeds, SEEDS_PER_READ)) {
    for (const landing of await Promise.all(some.map((seed) => landingOf(store, seed, startedAt))))
      if (landing) yield landing;
  }
}

/**
 * Where a seed's redirects end, with this run's answer even if the stored version is kept in its place.
 * Undefined if the run was interrupted before it had planted the seed.
 */
async function landingOf(store: StoreReader, seed: Root, startedAt: number): Promise<Landing | undefined> {
  const chain = await redirectChain(store, seed.url);
  const [page, hops] = [chain.at(-1), chain.length - 1];
  if (!page) return undefined;
  const last = page.record.rule === undefined ? undefined : (await store.history(page.record.key)).at(-1);
  const visit = last && last.fetchedAt >= startedAt ? last : page.visit;
  return { ...page, visit, hops, isOfThisRun: (visit?.fetchedAt ?? 0) >= startedAt };
}

async function withItsLinks(store: StoreReader, page: PageRecord): Promise<Summary["onlyPage"]> {
  const links = unpackLinks(page.visit?.links ?? new Uint8Array());
  const outward = links.filter(
    ({ flags, fingerprint }) => flags & (LinkFlag.Link | LinkFlag.Forbidden) && fingerprint !== page.record.fingerprint,
  );
  const reasons: Partial<Record<Reason, number>> = {};
  for (const { reason } of await store.findByFingerprint(outward.map(({ fingerprint }) => fingerprint))) {
    if (reason) reasons[reason] = (reasons[reason] ?? 0) + 1;
  }
  return { ...toPage(page), links: outward.length, reasons };
}
