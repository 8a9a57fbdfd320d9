// A cluster's index, and a worker's part in it.

import { setTimeout as sleep } from "node:timers/promises";
import { JobQueue } from "../../features/cluster/job-queue.js";
import { errorMessage } from "../../model/errors.js";
import { CentralIndex } from "../../products/search/postgres/central-index.js";
import { INDEX_TUNING } from "../../products/search/postgres/schema.js";
import { NEEDS } from "../../products/search/search-index.js";
import { Database } from "../../store/postgres/database.js";
import { PostgresReader } from "../../store/postgres/reader.js";
import type { Servers } from "../../store/postgres/servers.js";
import { StoredCrawl } from "../stored-crawl.js";

/** Asking Redis this often is all that indexing costs a worker until somebody wants it. */
const POLL_MS = 500;
/** Between two updates of `worker --index`. Each has a fixed cost, and labels the most linked pages anew. */
const UPDATE_EVERY_MS = 10_000;
const RETRY_MS = 5000;
const LAST_RESPONSE_MS = 5000;

/** The crawl in `database`, with its index. The caller closes that, and then `indexDatabase`. */
export function storedCluster(
  database: Database,
  indexDatabase: Database,
  { id, queue, archive }: Servers,
): StoredCrawl {
  const home = new CentralIndex(indexDatabase, new JobQueue(queue, `${id}-index`));
  return new StoredCrawl({ name: database.name, archive, store: new PostgresReader(database), home });
}

/** The index's queries want another planner than the store's. */
export function indexDatabaseAt(address: string): Database {
  return new Database(address, INDEX_TUNING);
}

interface IndexingTerms {
  address: string;
  database: Database;
  /** With the queue's password, if it has one. */
  servers: Servers;
  /** Whether it keeps the index up to date, or only helps when another process asks. */
  keepsIndex: boolean;
  threads: number | undefined;
  signal: AbortSignal;
  onWarning(message: string): void;
}

async function serve(crawl: StoredCrawl, { keepsIndex, threads, signal, onWarning }: IndexingTerms): Promise<void> {
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => {});
  for (let updatedAt = 0; !signal.aborted; await pause(POLL_MS)) {
    try {
      await crawl.help({ threads, signal });
      if (!keepsIndex || Date.now() - updatedAt < UPDATE_EVERY_MS) continue;
      const exactRanks = (await crawl.store.lastRun())?.ending !== undefined;
      const update = { wait: false, inBackground: true, needs: NEEDS.all, exactRanks };
      await crawl.currentIndex({ ...update, threads, signal, onWarning });
      updatedAt = Date.now();
    } catch (error) {
      if (!signal.aborted) onWarning(`This worker cannot index just now. ${errorMessage(error)}`);
      await pause(RETRY_MS);
    }
  }
}

/** Takes part in the indexing for as long as `work` lasts. One that keeps the index then finishes it. */
export async function whileIndexing<Result>(terms: IndexingTerms, work: () => Promise<Result>): Promise<Result> {
  const { keepsIndex, threads, signal, onWarning } = terms;
  const indexDatabase = indexDatabaseAt(terms.address);
  const crawl = storedCluster(terms.database, indexDatabase, terms.servers);
  const over = new AbortController();
  const serving = serve(crawl, { ...terms, signal: AbortSignal.any([signal, over.signal]) });
  // It may be cut off from the database in the middle of a job.
  const hurry = (): void => indexDatabase.expectResponse(LAST_RESPONSE_MS);
  signal.addEventListener("abort", hurry);
  try {
    const result = await work().finally(() => {
      over.abort();
      return serving;
    });
    if (keepsIndex)
      await crawl.index({ threads, signal, onWarning }).catch((error) => signal.aborted || Promise.reject(error));
    return result;
  } finally {
    signal.removeEventListener("abort", hurry);
    await crawl.closeIndex();
    await indexDatabase.close();
  }
}
