import type { WorkerRegistry } from "../../store/postgres/worker-registry.js";
import type { Segments } from "../../warc/segments.js";

const NAMES_PER_QUERY = 1000;

/** All that a worker uploads lies under this. `crawl` keeps apart several crawls in one archive. */
export function uploadsOf(crawl: string, worker: number): string {
  return `${crawl}/worker-${worker}/`;
}

/**
 * Sets aside the segments of a worker that is gone which no commit names, and then removes its row. They are not
 * deleted: a database that was restored, or a replica that was behind, has forgotten commits too.
 */
export async function sweepAfter(
  worker: number,
  crawl: string,
  registry: WorkerRegistry,
  segments: Segments,
): Promise<void> {
  const orphans: string[] = [];
  let names: string[] = [];
  for await (const name of segments.list(uploadsOf(crawl, worker))) {
    if (names.push(name) < NAMES_PER_QUERY) continue;
    orphans.push(...(await registry.orphansAmong(names)));
    names = [];
  }
  for (const name of [...orphans, ...(await registry.orphansAmong(names))]) {
    // Anything else is what is left of an upload that did not finish.
    if (name.endsWith(".warc.gz")) await segments.move(name, `set-aside/${name}.uncommitted`);
    else await segments.remove([name]);
  }
  await registry.forget(worker);
}
