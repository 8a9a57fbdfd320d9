import type { Store } from "../../model/store.js";
import type { IndexedCrawl } from "../indexing.js";

/** Opens a crawl's store for a small change between two runs. `address` is that of its database, if it has no folder. */
export async function writing<Result>(
  { folder }: IndexedCrawl,
  address: string,
  work: (store: Store) => Promise<Result>,
): Promise<Result> {
  if (!folder) {
    const { crawlDatabase } = await import("../../store/postgres/reader.js");
    const { PostgresStore } = await import("../../store/postgres/store.js");
    const database = crawlDatabase(address);
    return work(new PostgresStore(database)).finally(() => database.close());
  }
  const { SqliteStore } = await import("../../store/sqlite/store.js");
  const lock = folder.lock();
  try {
    const store = new SqliteStore(folder.database);
    return await work(store).finally(() => store.close());
  } finally {
    lock.release();
  }
}
