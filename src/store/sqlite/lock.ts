import { existsSync } from "node:fs";
import { errorCode } from "../../model/errors.js";
import { openDatabase } from "./database.js";

export interface Lock {
  release(): void;
}

/** It needs no permission to write. */
export function isHeld(file: string): boolean {
  if (!existsSync(file)) return false;
  const database = openDatabase(file, { readonly: true, timeout: 0 });
  try {
    database.pragma("schema_version");
    return false;
  } catch (error) {
    if (errorCode(error) === "SQLITE_BUSY") return true;
    throw error;
  } finally {
    database.close();
  }
}

/**
 * Takes the lock of this name, or returns undefined if it is held. It is an open transaction on an empty
 * database: a lock of the operating system on every platform, which ends with its process.
 */
export function tryLock(file: string, patienceMs = 0): Lock | undefined {
  const database = openDatabase(file, { timeout: patienceMs });
  try {
    database.pragma("journal_mode = MEMORY");
    database.exec("BEGIN EXCLUSIVE");
  } catch (error) {
    database.close();
    if (errorCode(error) === "SQLITE_BUSY") return undefined;
    throw error;
  }
  return { release: () => void database.close() };
}
