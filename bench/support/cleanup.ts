import { mkdtempSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";

const pending: Array<() => void> = [];

// Last in, first out: a process ends before the folder that it writes to is removed.
process.on("exit", () => {
  for (const release of pending.toReversed()) release();
});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

/** Runs `release` when the benchmark ends, however it ends. Returns a function that cancels that. */
export function atExit(release: () => void): () => void {
  pending.push(release);
  return () => {
    if (pending.includes(release)) pending.splice(pending.indexOf(release), 1);
  };
}

export interface TempFolder {
  path: string;
  remove(): Promise<void>;
}

/** A new folder that is removed at exit, unless `remove` has done so already. */
export function tempFolder(name: string): TempFolder {
  const path = mkdtempSync(join(tmpdir(), `dragline-bench-${name}-`));
  const everything = { recursive: true, force: true, maxRetries: 5 };
  const cancel = atExit(() => rmSync(path, everything));
  return {
    path,
    // Not rmSync: tsx kills a script outright if its event loop is blocked when Ctrl-C comes.
    remove: () => rm(path, everything).then(cancel),
  };
}
