// A new crawl may be unfinished, or have met an outage. What it merely lacks is not deleted from the store.
import { fingerprintOf } from "../../../model/hash.js";
import { plural } from "../../../model/units.js";
import { urlKey } from "../../../url/key.js";
import { pace } from "../job.js";
import type { Leftover } from "../leftovers.js";
import type { SyncJob } from "./due.js";
import { INHERITED, type SyncState } from "./state.js";

const HAS_ROWS = "EXISTS (SELECT 1 FROM rows WHERE page = fingerprint AND hash IS NOT NULL)";
const INHERITED_PAGES = `SELECT fingerprint AS cursor, key, media FROM pages
  WHERE due AND stamp = ${INHERITED} AND ${HAS_ROWS} AND fingerprint > ? ORDER BY 1 LIMIT 100`;

function* inherited(state: SyncState): Iterable<[page: number, Leftover]> {
  for (const pages of state.batches<{ key: string; media: number }>(INHERITED_PAGES))
    for (const { cursor, key, media } of pages) yield [cursor, [key, media ? "asset" : "page"]];
}

/** The pages of an earlier crawl whose rows stay, by the rule that a folder has for its files. */
export async function missedPages(job: SyncJob, state: SyncState): Promise<Set<number>> {
  const missed = new Set<number>();
  if (state.all(INHERITED_PAGES, -1).length === 0) return missed;
  const { staying } = await import("../leftovers.js");
  const stays = await staying(job, {
    current: state.all<{ n: number }>(`SELECT count(*) AS n FROM pages WHERE stamp <> ${INHERITED}`)[0]!.n,
    *leftovers() {
      for (const [, leftover] of inherited(state)) yield leftover;
    },
    roleOf: (url) =>
      state.all("SELECT 1 FROM pages WHERE fingerprint = ?", fingerprintOf(urlKey(url))).length > 0
        ? "page"
        : undefined,
  });
  for (const [page, leftover] of inherited(state)) {
    await pace(job);
    if (await stays(leftover)) missed.add(page);
  }
  if (missed.size > 0) {
    job.onWarning?.(
      `Kept the rows of ${plural(missed.size, "page")} from an earlier crawl, which this one has not got. ` +
        "`dragline why URL` gives the cause. To delete them, pass --exclude for their URLs.",
    );
  }
  return missed;
}
