import { batchesOf } from "../../model/batches.js";
import { LinkFlag } from "../../model/links.js";
import type { Pass } from "../../model/peers.js";
import type { Root } from "../../model/records.js";
import type { PageRecord } from "../../model/store.js";
import { originOf, urlKey } from "../../url/key.js";
import type { RunContext } from "../context.js";
import type { Feature } from "../feature.js";

const PAGES_PER_READ = 200;
const SEEDS_PER_READ = 5000;

/** Makes the stored priorities those of this run's order. A feature whose evidence is not ready calls this again. */
export async function alignOrder(run: RunContext): Promise<void> {
  const { order, orderName } = run.plan;
  const source = run.features.find(({ evidence }) => evidence);
  if (source?.isPreparing) return;
  const mark = [orderName, source?.evidence?.mark];
  const gather: Pass = (covers) => gatherEvidence(run, covers, true, source?.evidence);
  if (await run.whenChanged("orderedBy", mark, () => forgetEvidence(run), gather)) return;
  // A program's function may differ from one run to the next without any sign of it.
  await run.makePasses("reordering", orderName === "custom", () => run.discovery.reconsider({ state: "queued" }));
  if (order.review && !run.passes.areDelegated) await gatherEvidence(run, (origin) => !run.isForeign(origin), false);
}

async function forgetEvidence({ store, seen, commits }: RunContext): Promise<void> {
  await commits.commit();
  for await (const pages of store.pages({})) {
    for (const { record } of pages) {
      if (!record.evidence && record.relevance === undefined) continue;
      seen.touch(Object.assign(seen.adopt(record), { evidence: undefined, relevance: undefined }));
    }
    await commits.commitIfFull();
  }
}

/** Gathers the order's evidence from the stored pages: because it has changed, or because it is kept in memory. */
async function gatherEvidence(
  run: RunContext,
  covers: (origin: string) => boolean,
  saves: boolean,
  evidence?: Feature["evidence"],
): Promise<void> {
  const { store, commits, discovery, plan } = run;
  await commits.commit();
  await weighSeeds(
    run,
    plan.roots.filter(({ url }) => covers(originOf(url))),
  );
  // They are not among the revisions, and the names of their entries may be evidence.
  for await (const pages of evidence ? store.pages({ flags: LinkFlag.Sitemap }) : []) {
    for (const { record } of pages) {
      if (record.auxiliary) await showToOrder(run, (await store.page(record.key))!, true, evidence);
      await commits.commitIfFull();
    }
  }
  if (plan.order.spread || evidence) await eachStoredPage(run, (page) => showToOrder(run, page, saves, evidence));
  plan.order.review?.();
  await commits.commit();
  await discovery.reconsider({ state: "queued" });
}

/** With its links, in the order of fetching. Changes of evidence are no revisions, so each page comes once. */
export async function eachStoredPage(run: RunContext, visit: (page: PageRecord) => Promise<void>): Promise<void> {
  for (let after = 0; ; ) {
    const pages = await run.store.revisions(after, PAGES_PER_READ);
    if (pages.length === 0) return;
    for (const page of pages) if (page.record.state === "fetched" && page.visit?.record) await visit(page);
    after = pages.at(-1)!.revision;
    await run.commits.commit();
  }
}

/** Gives these seeds, which the seen set must know, their starting evidence. A seed without a weight has the mean. */
export async function weighSeeds(
  { seen, plan, discovery, commits }: RunContext,
  seeds: readonly Root[],
): Promise<void> {
  const { order, roots } = plan;
  const weights = roots.flatMap(({ weight }) => weight ?? []);
  const mean = weights.reduce((sum, weight) => sum + weight, 0) / weights.length;
  for (const some of batchesOf(order.scoresAll ? [] : seeds, SEEDS_PER_READ)) {
    const batch = some.map(({ url, weight }) => ({ key: urlKey(url), weight }));
    await seen.load([batch]);
    for (const { key, weight } of batch) {
      const entry = seen.get(key)!;
      const share = weight === undefined || !(mean > 0) ? 1 : weight / mean;
      order.seed?.(entry, share);
      if (share !== (entry.hints?.share ?? 1)) entry.hints = { ...entry.hints, share };
      if (entry.inQueue) discovery.enqueue(entry);
      else seen.touch(entry);
    }
    await commits.commitIfFull();
  }
}

async function showToOrder(
  run: RunContext,
  page: PageRecord,
  saves: boolean,
  evidence: Feature["evidence"],
): Promise<void> {
  const { seen, discovery, plan } = run;
  if (page.record.state !== "fetched" || !page.visit?.record) return;
  const entry = seen.adopt(page.record);
  const links = (await evidence?.linksOf(page)) ?? (await discovery.storedLinks(page.visit.links));
  const weigh = plan.order.spread?.(entry, links);
  for (const [index, link] of links.entries()) {
    // Pages that are fetched by now were not then, and need their evidence to pass it on.
    const target = seen.get(link.key);
    if (!target || !weigh) continue;
    if (!run.isForeign(target.origin)) {
      weigh(target, link, index);
      if (saves) seen.touch(target);
    } else if (saves && (target.state === "queued" || target.state === "skipped")) {
      // As a link that tells its owner nothing but the evidence.
      const bare = { url: link.url, key: link.key, flags: LinkFlag.Outside };
      weigh(run.outbox!.meet(bare, target.depth, target.via, undefined), link, index, true);
    }
  }
}
