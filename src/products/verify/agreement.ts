// What every command holds a folder's database and archive to before it relies on either.

import { DamageError, RESTORE_ADVICE, repairAdvice, unlessMissing } from "../../model/errors.js";
import { REVISION_RANGES, type StoreReader } from "../../model/store.js";
import { plural } from "../../model/units.js";
import type { CrawlFolder } from "../../store/folder.js";
import { type Comparison, type Conflict, compareLengths, cutBack } from "../../warc/leftovers.js";

/** The stored value with the name of the last WARC file that a repair has known of. A lost file's name is not used again. */
export const LAST_FILE = "lastFile";

export async function takenNames(store: StoreReader): Promise<string[]> {
  return [...(await store.archiveLengths()).keys(), (await store.value<string>(LAST_FILE)) ?? ""];
}

export async function compareArchive(folder: CrawlFolder, store: StoreReader): Promise<Comparison> {
  const last = await store.lastRun();
  // The release that began to keep a note of its intent also began to store those ranges.
  const crashedWithoutNote = last !== undefined && !last.ending && !(await store.value(REVISION_RANGES));
  return compareLengths(folder.archive, await store.archiveLengths(), crashedWithoutNote);
}

export function describeConflicts(folder: CrawlFolder, [first, ...others]: readonly Conflict[]): string {
  const more = others.length > 0 ? ` ${plural(others.length, "more file")} and the database disagree.` : "";
  const cause =
    first!.kind === "unknown" ? "The database may be an older copy, or have lost its crawl.db-wal." : RESTORE_ADVICE;
  return `${first!.message}${more} ${cause} ${repairAdvice(folder.path)}`;
}

/** For a reader. A writer that is at work has made this check itself, and is ahead of the database. */
export async function conflictsIn(folder: CrawlFolder, store: StoreReader): Promise<Conflict[]> {
  const look = async (): Promise<Conflict[]> =>
    (await compareArchive(folder, store).catch(unlessMissing))?.conflicts ?? [];
  // The second look is for a writer that has ended just after the first.
  return (await look()).length > 0 && !folder.isLocked ? look() : [];
}

/** Throws, with nothing changed, if the two disagree by more than a crash explains. */
export async function checkAgreement(folder: CrawlFolder, store: StoreReader): Promise<Comparison> {
  const comparison = await compareArchive(folder, store);
  if (comparison.conflicts.length > 0) throw new DamageError(describeConflicts(folder, comparison.conflicts));
  return comparison;
}

/** The same for the holder of the lock, and then it removes what a writer has left behind. */
export async function tidyArchive(
  folder: CrawlFolder,
  store: StoreReader,
  onWarning?: (message: string) => void,
): Promise<void> {
  for (const path of await cutBack(folder.archive, await checkAgreement(folder, store)))
    onWarning?.(`The archive held bytes that belong to no stored page, as after a crash. They are now in ${path}.`);
}
