import type { Revision, StoreReader } from "../../model/store.js";

const REVISIONS_PER_READ = 500;

/** The revisions after one, in batches, each read in a transaction of its own. */
export async function* revisionsAfter(store: StoreReader, watermark: number): AsyncIterable<Revision[]> {
  for (let after = watermark; ; ) {
    const batch = await store.revisions(after, REVISIONS_PER_READ);
    if (batch.length > 0) yield batch;
    if (batch.length < REVISIONS_PER_READ) return;
    after = batch.at(-1)!.revision;
  }
}
