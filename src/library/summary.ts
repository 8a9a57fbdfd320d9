import type { RunResult } from "../engine/result.js";
import { LIMITS } from "../model/limits.js";
import { isOnly, unpackLinks, Via } from "../model/links.js";
import type { FailureReason, Reason, Root } from "../model/records.js";
import { DEFAULTS, type Settings } from "../model/settings.js";
import type { PageRecord, StoreReader } from "../model/store.js";
import type { Resolved } from "../settings/stored.js";
import { urlKey } from "../url/key.js";
import { type Page, toPage } from "./pages.js";
import { type Status, statusOf } from "./status.js";

/** How a run went. */
export interface Summary extends RunResult {
  status: Status;
  /** The bounds that were in force. A limit that is not set is `Infinity`. */
  settings: Pick<Settings, "scope" | "maxPages" | "maxBytes">;
  /** Set if none of the run's seeds (or with none given, of the crawl's) has been fetched: the first few of them. */
  unfetchedSeeds?: Page[];
  /** Those of the first few seeds that answer with an error such as 404. */
  brokenSeeds: Page[];
  /** The failures in `status` that were only guesses from scripts, and so are no fault of the site. */
  failedGuesses: Partial<Record<FailureReason, number>>;
  /** Set if the crawl is complete and got no further than its one seed. */
  onlyPage?: Page & { links: number; reasons: Partial<Record<Reason, number>> };
}

interface Landing extends PageRecord {
  hops: number;
}

const SEEDS_SHOWN = 5;

export async function summarise(
  store: StoreReader,
  result: RunResult,
  { settings, seeds: given, roots }: Resolved,
): Promise<Summary> {
  const seeds = given.length > 0 ? given : roots.filter(({ source }) => source !== "landing");
  const status = await statusOf(store, { running: false });
  const shown: Landing[] = [];
  let anyFetched = false;
  for (const seed of seeds) {
    const landing = await landingOf(store, seed);
    if (!landing) continue;
    if (shown.length < SEEDS_SHOWN) shown.push(landing);
    // A redirect to where the crawl may not go is an answer. One to where it cannot go is none.
    anyFetched ||=
      /fetched|retired/.test(landing.record.state) || (landing.hops > 0 && landing.record.state === "skipped");
    if (anyFetched && shown.length === SEEDS_SHOWN) break;
  }
  const pages = shown.map(toPage);
  const stoppedAtSeed =
    anyFetched &&
    seeds.length === 1 &&
    result.ending === "complete" &&
    status.fetched + status.failed <= shown[0]!.hops + 1;
  return {
    ...result,
    status,
    settings: boundsOf(settings),
    unfetchedSeeds: anyFetched ? undefined : pages,
    brokenSeeds: pages.filter((page) => page.state === "fetched" && page.status! >= 400),
    failedGuesses: settings.scriptLinks && status.failed > 0 ? await failedGuessesOf(store) : {},
    onlyPage: stoppedAtSeed ? await withItsLinks(store, shown[0]!) : undefined,
  };
}

/** For a worker that was stopped before there was a crawl. */
export async function summaryOfNothing(result: RunResult): Promise<Summary> {
  const status = await statusOf(undefined, { running: false });
  return { ...result, status, settings: boundsOf(DEFAULTS), brokenSeeds: [], failedGuesses: {} };
}

function boundsOf({ scope, maxPages, maxBytes }: Settings): Summary["settings"] {
  return { scope, maxPages, maxBytes };
}

async function failedGuessesOf(store: StoreReader): Promise<Summary["failedGuesses"]> {
  const counts: Summary["failedGuesses"] = {};
  for await (const pages of store.pages({ state: "failed", ways: Via.InCode })) {
    for (const { record } of pages) {
      const reason = record.reason as FailureReason;
      if (isOnly(record.ways, Via.InCode)) counts[reason] = (counts[reason] ?? 0) + 1;
    }
  }
  return counts;
}

/** Undefined if the run was interrupted before it had planted the seed. */
async function landingOf(store: StoreReader, seed: Root): Promise<Landing | undefined> {
  let page = await store.page(urlKey(seed.url));
  if (!page) return undefined;
  let hops = 0;
  for (; page.visit?.location && hops < LIMITS.redirects; hops++)
    page = (await store.page(urlKey(page.visit.location))) ?? page;
  return { ...page, hops };
}

async function withItsLinks(store: StoreReader, page: PageRecord): Promise<Summary["onlyPage"]> {
  const links = unpackLinks(page.visit?.links ?? new Uint8Array());
  const outward = links.filter(
    ({ ways, fingerprint }) => ways & (Via.Link | Via.Forbidden) && fingerprint !== page.record.fingerprint,
  );
  const reasons: Partial<Record<Reason, number>> = {};
  for (const { reason } of await store.findByFingerprint(outward.map(({ fingerprint }) => fingerprint))) {
    if (reason) reasons[reason] = (reasons[reason] ?? 0) + 1;
  }
  return { ...toPage(page), links: outward.length, reasons };
}
