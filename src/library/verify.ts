import { type Verification, Verifier, type VerifyProgress } from "../reports/verify/verify.js";
import { openDatabase } from "../store/sqlite/database.js";
import { checkOptions } from "./call-options.js";
import type { IndexedCrawl } from "./indexing.js";

export interface VerifyOptions {
  /** Ends the call with the signal's reason. */
  signal?: AbortSignal;
  onProgress?(progress: VerifyProgress): void;
}

/** What SQLite finds wrong with the file's own structure. */
function damageIn(file: string): string[] {
  const database = openDatabase(file, { readonly: true });
  try {
    const findings = database.prepare("PRAGMA quick_check(10)").pluck().all() as string[];
    return findings.filter((finding) => finding !== "ok");
  } finally {
    database.close();
  }
}

export async function verify(crawl: IndexedCrawl, { onProgress, ...options }: VerifyOptions): Promise<Verification> {
  const { signal } = checkOptions("verify", options, {});
  const { store, archive, folder } = crawl;
  try {
    const damage = folder ? damageIn(folder.database) : [];
    const verifier = new Verifier({ store, archive, signal, onProgress });
    for (const finding of damage) verifier.report({ kind: "database", message: `SQLite reports damage: ${finding}` });
    return await verifier.run();
  } catch (error) {
    throw crawl.explain?.(error) ?? error;
  }
}
