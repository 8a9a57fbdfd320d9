// Finds the pages whose rows may differ from those that a store was given, without reading any page.
import { isWritten } from "../../../content/documents/registry.js";
import { InputError } from "../../../model/errors.js";
import { fingerprintOf } from "../../../model/hash.js";
import { VERSION } from "../../../model/package.js";
import type { Revision, StoreReader } from "../../../model/store.js";
import { hostOf, originOf } from "../../../url/key.js";
import { hasIssued } from "../../search/freshness.js";
import { themeOf } from "../../search/rows.js";
import type { IndexReader } from "../../search/search-index.js";
import { revisionsAfter, standingOf, wantsNoindex } from "../../search/standing.js";
import { type ExportJob, pace } from "../job.js";
import { INHERITED, type Progress, type SyncState } from "./state.js";

export type SyncJob = Omit<ExportJob, "out">;

const NOTE_PAGE = `
  INSERT INTO pages VALUES (?, ?, ?, ?, ?, 1) ON CONFLICT DO UPDATE
  SET (site, media, stamp, due) = (excluded.site, excluded.media, excluded.stamp, 1) WHERE stamp IS NOT excluded.stamp`;
const NOTE_ABSENCE = `UPDATE pages SET stamp = iif(stamp = ${INHERITED}, stamp, NULL), due = 1 WHERE fingerprint = ?`;

async function recipeOf(job: SyncJob): Promise<string> {
  const { store, select, chunk, purpose, minRelevance, include, exclude, kind } = job;
  const noindex = await wantsNoindex(store, job.includeNoindex);
  // It says which group of a robots.txt counts.
  const agent = (await store.value<{ userAgent?: string }>("settings"))?.userAgent;
  return JSON.stringify({ VERSION, select, chunk, purpose, minRelevance, include, exclude, kind, noindex, agent });
}

async function isSameCrawl(store: StoreReader, { watermark, witness }: Progress): Promise<boolean> {
  if (!(await hasIssued(store, watermark))) return false;
  return !witness || (await store.history(witness.key)).some(({ fetchedAt }) => fetchedAt === witness.fetchedAt);
}

/** Neither a wrong `--dir` nor a new crawl of a site that was down may empty the store. */
async function checkIsRelated(index: IndexReader, state: SyncState, path: string): Promise<void> {
  let example: string | undefined;
  const query = "SELECT fingerprint AS cursor, key FROM pages WHERE fingerprint > ? ORDER BY 1 LIMIT 100";
  for (const pages of state.batches<{ key: string }>(query)) {
    example ??= pages[0]!.key;
    if ((await index.documentsOf(pages.map(({ cursor }) => cursor))).length > 0) return;
  }
  if (example === undefined) return;
  throw new InputError(
    `${path} is in step with another crawl, and this one has none of its pages, such as ${example}. ` +
      "Name that crawl, or give --sync a new file.",
  );
}

/** A recrawl revises each page that it asks for, but an unchanged one keeps its stamp. */
function noteRevision(state: SyncState, page: Revision): void {
  const { fingerprint, source } = standingOf(page);
  if (!source) return void state.run(NOTE_ABSENCE, fingerprint);
  const { key, origin, relevance } = page.record;
  const site = fingerprintOf(`${origin} ${themeOf(source)}`);
  const stamp = fingerprintOf(JSON.stringify([source, relevance]));
  if (state.run(NOTE_PAGE, fingerprint, key, site, isWritten(source.type) ? 0 : 1, stamp) > 0)
    state.run("INSERT OR IGNORE INTO sites VALUES (?, ?, ?, NULL)", site, originOf(source.url), themeOf(source));
}

/** Returns the newest witness. A running crawl is followed only as far as the index has come. */
async function noteRevisions(
  job: SyncJob,
  state: SyncState,
  after: number,
  until: number,
): Promise<Progress["witness"]> {
  let witness: Progress["witness"];
  for await (const batch of revisionsAfter(job.store, after)) {
    await pace(job);
    for (const page of batch) {
      if (page.revision > until) return witness;
      noteRevision(state, page);
      if (page.visit && page.visit.fetchedAt >= (witness?.fetchedAt ?? 0))
        witness = { key: page.record.key, fetchedAt: page.visit.fetchedAt };
    }
  }
  return witness;
}

/** A site's boilerplate and the wishes in its robots.txt change its pages' rows without revising them. */
async function noteSites(job: SyncJob, state: SyncState, index: IndexReader): Promise<void> {
  const query = "SELECT id AS cursor, origin, theme, stamp FROM sites WHERE id > ? ORDER BY id LIMIT 100";
  for (const sites of state.batches<{ origin: string; theme: string; stamp: number | null }>(query)) {
    await pace(job);
    const hosts = await job.store.hosts([...new Set(sites.map(({ origin }) => hostOf(origin)))]);
    for (const { cursor: id, origin, theme, stamp: before } of sites) {
      const robots = hosts.find(({ name }) => name === hostOf(origin))?.robots[origin]?.text ?? "";
      const wishes = /content-(signal|usage)/i.test(robots) ? robots : "";
      const stamp = fingerprintOf(`${(await index.boilerplate([theme]))[0]!.toSorted()} ${wishes}`);
      if (stamp === before) continue;
      state.run("UPDATE sites SET stamp = ? WHERE id = ?", stamp, id);
      state.run("UPDATE pages SET due = 1 WHERE site = ? AND NOT due", id);
    }
  }
}

/** Marks pages as due. They stay so until their steps have been taken, so the rest of the file can move on at once. */
export async function markDue(job: SyncJob, state: SyncState, index: IndexReader, path: string): Promise<void> {
  const { store, onWarning } = job;
  const [recipe, { watermark }] = [await recipeOf(job), await index.state()];
  let before = state.progress;
  if (!(await isSameCrawl(store, before))) {
    await checkIsRelated(index, state, path);
    onWarning?.(`This crawl is new, restored or pruned since the last export with ${path}, so every page is compared.`);
    state.run("UPDATE pages SET stamp = ? WHERE stamp IS NOT NULL", INHERITED);
    before = { watermark: 0 };
  }
  if (recipe !== before.recipe) state.run("UPDATE pages SET due = 1");
  const witness = (await noteRevisions(job, state, before.watermark, watermark)) ?? before.witness;
  await noteSites(job, state, index);
  // Media are described by the links to them.
  if (state.all("SELECT 1 FROM pages WHERE due LIMIT 1").length > 0) state.run("UPDATE pages SET due = 1 WHERE media");
  state.progress = { watermark, witness, recipe };
}
