import type { StoreReader } from "../model/store.js";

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

/** Work on a local database never waits, which would keep a signal from being heard. */
export async function pace({ signal }: ExportJob): Promise<void> {
  await new Promise(setImmediate);
  signal?.throwIfAborted();
}
