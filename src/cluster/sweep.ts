import type { Segments } from "../archive/segments.js";
import type { Roster } from "../store/postgres/roster.js";

const NAMES_PER_QUERY = 1000;

/** All that a worker uploads lies under this. `crawl` keeps apart several crawls in one archive. */
export function uploadsOf(crawl: string, worker: number): string {
  return `${crawl}/worker-${worker}/`;
}

/** Removes the segments that a worker which is gone uploaded but never committed, and then its row. */
export async function sweepAfter(worker: number, crawl: string, roster: Roster, segments: Segments): Promise<void> {
  const orphans: string[] = [];
  let names: string[] = [];
  for await (const name of segments.list(uploadsOf(crawl, worker))) {
    if (names.push(name) < NAMES_PER_QUERY) continue;
    orphans.push(...(await roster.orphansAmong(names)));
    names = [];
  }
  await segments.remove([...orphans, ...(await roster.orphansAmong(names))]);
  await roster.forget(worker);
}
