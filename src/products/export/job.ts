import { StorageError } from "../../model/errors.js";
import type { StoreReader } from "../../model/store.js";

/** How far the writing of a mirror, in files, or of a WACZ, in bytes of the archive, has come. */
export interface WriteProgress {
  done: number;
  total: number;
}

/** What an export that is made from the archive itself works with. */
export interface ExportJob {
  store: StoreReader;
  /** Where the WARC files are. */
  archive: string;
  signal?: AbortSignal;
  onWarning?(message: string): void;
  onWritten?(progress: WriteProgress): void;
}

/** A file that `prune` has replaced since the export began is missing too, and nothing is lost with it. */
export async function checkNotPruned({ store }: ExportJob, file: string): Promise<void> {
  if (!(await store.archiveLengths()).has(file))
    throw new StorageError("The crawl was pruned during the export. Run the export again.");
}

/** Work on a local database never waits, which would keep a signal from being heard. */
export async function pace({ signal }: Pick<ExportJob, "signal">): Promise<void> {
  await new Promise(setImmediate);
  signal?.throwIfAborted();
}
