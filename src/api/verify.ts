import { type Verification, Verifier, type VerifyProgress } from "../products/verify/verify.js";
import { damageIn } from "../store/sqlite/connection.js";
import { checkOptions } from "./call-options.js";
import { conflictsIn } from "./folder-archive.js";
import type { IndexedCrawl } from "./indexing.js";

export interface VerifyOptions {
  /** Ends the call with the signal's reason. */
  signal?: AbortSignal;
  onProgress?(progress: VerifyProgress): void;
}

export async function verify(crawl: IndexedCrawl, { onProgress, ...options }: VerifyOptions): Promise<Verification> {
  const { signal } = checkOptions("verify", options, {});
  const { store, archive, folder } = crawl;
  try {
    const damage = folder ? damageIn(folder.database, "quick_check") : [];
    const verifier = new Verifier({ store, archive, signal, onProgress });
    for (const finding of damage) verifier.report({ kind: "database", message: `SQLite reports damage: ${finding}` });
    // What is lost shows when the files are read.
    for (const { kind, file, message } of folder ? await conflictsIn(folder, store) : [])
      if (kind === "unknown") verifier.report({ kind: "database", file, message });
    return await verifier.run();
  } catch (error) {
    throw crawl.explain?.(error) ?? error;
  }
}
