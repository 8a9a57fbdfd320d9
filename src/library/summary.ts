import type { RunResult } from "../engine/run.js";
import { LIMITS } from "../model/limits.js";
import { unpackLinks, Via } from "../model/links.js";
import type { Reason, Root } from "../model/records.js";
import type { Settings } from "../model/settings.js";
import type { PageRecord, StoreReader } from "../model/store.js";
import { urlKey } from "../url/key.js";
import { type Page, toPage } from "./pages.js";
import { type Status, statusOf } from "./status.js";

/** How a run went. */
export interface Summary extends RunResult {
  status: Status;
  /** As they were in force. */
  settings: Settings;
  /** Set if none of the run's seeds (or with none given, of the crawl's) has been fetched: the first few of them. */
  unfetchedSeeds?: Page[];
  /** Set if the crawl is complete and got no further than its one seed. */
  onlyPage?: Page & { links: number; reasons: Partial<Record<Reason, number>> };
}

const SEEDS_SHOWN = 5;
const SEEDS_PER_READ = 1000;

export async function summarise(
  store: StoreReader,
  result: RunResult,
  settings: Settings,
  seeds: readonly Root[],
): Promise<Summary> {
  const status = await statusOf(store, () => false);
  const summary: Summary = { ...result, status, settings };
  if (!(await anyFetched(store, seeds))) {
    const pages = await Promise.all(seeds.slice(0, SEEDS_SHOWN).map(({ url }) => store.page(urlKey(url))));
    summary.unfetchedSeeds = pages.flatMap((page) => (page ? toPage(page) : []));
  } else if (seeds.length === 1 && result.ending === "complete") {
    summary.onlyPage = await onlyPage(store, seeds[0]!, status);
  }
  return summary;
}

async function anyFetched(store: StoreReader, seeds: readonly Root[]): Promise<boolean> {
  for (let at = 0; at < seeds.length; at += SEEDS_PER_READ) {
    const records = await store.find(seeds.slice(at, at + SEEDS_PER_READ).map(({ url }) => urlKey(url)));
    if (records.some(({ state }) => state === "fetched" || state === "retired")) return true;
  }
  return false;
}

async function onlyPage(store: StoreReader, seed: Root, { fetched, failed }: Status): Promise<Summary["onlyPage"]> {
  let page: PageRecord | undefined = await store.page(urlKey(seed.url));
  let hops = 0;
  for (; page?.visit?.location && hops < LIMITS.redirects; hops++) page = await store.page(urlKey(page.visit.location));
  if (!page || fetched + failed > hops + 1) return undefined;
  const { fingerprint } = page.record;
  const links = unpackLinks(page.visit?.links ?? new Uint8Array());
  const outward = links.filter((link) => link.ways & (Via.Link | Via.Forbidden) && link.fingerprint !== fingerprint);
  const reasons: Partial<Record<Reason, number>> = {};
  for (const { reason } of await store.findByFingerprint(outward.map((link) => link.fingerprint))) {
    if (reason) reasons[reason] = (reasons[reason] ?? 0) + 1;
  }
  return { ...toPage(page), links: outward.length, reasons };
}
