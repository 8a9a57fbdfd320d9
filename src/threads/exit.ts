// Removes temporary folders when the process exits. It may do so at any time, as the command does when its reader
// leaves or at a second Ctrl-C.
import { rmSync } from "node:fs";

const folders = new Set<string>();

function removeAll(): void {
  for (const folder of folders) {
    try {
      removeNow(folder);
    } catch {
      // It must neither keep the others nor change the exit code.
    }
  }
}

/** The removal comes after whatever else has been planned for the exit so far. */
export function removeAtExit(folder: string): void {
  folders.add(folder);
  process.off("exit", removeAll).on("exit", removeAll);
}

export function removeNow(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  forgetAtExit(folder);
}

export function forgetAtExit(folder: string): void {
  if (folders.delete(folder) && folders.size === 0) process.off("exit", removeAll);
}
