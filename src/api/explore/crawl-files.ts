// What a server of many crawls does with a crawl's folder without opening it.
import { existsSync, lstatSync, readdirSync, rmdirSync, rmSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { CrawlFolder } from "../../store/folder.js";
import { stampOf } from "../../store/sqlite/connection.js";
import { tryLock } from "../../store/sqlite/lock.js";

export { type Lock, tryLock } from "../../store/sqlite/lock.js";

/** By folder, in the order of their deletion: a crawl that has lost its archive can still be opened, and deleted again. */
const OWN_FILES = {
  warc: /^(dragline-\d+\.warc\.gz|uncommitted\.json|rewriting\.tmp)$/,
  "set-aside": /^(dragline-\d+\.warc\.gz|crawl\.db|rewriting\.tmp)/,
  "index.ranking": /^\d+$/,
  ".": /^(crawl|index)\.db(-wal|-shm)?$/,
};

/** Differs once the crawl has been written to. Reading it makes an empty log, which does not count. */
export function stampOfCrawl(path: string): string {
  const { database } = new CrawlFolder(path);
  const log = `${database}-wal`;
  return `${stampOf(database)} ${statSync(log, { throwIfNoEntry: false })?.size ? stampOf(log) : ""}`;
}

function removeIfEmpty(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory() && readdirSync(path).length === 0) rmdirSync(path);
}

/**
 * Deletes the files that dragline has made in a crawl's folder, by their names, and with `andFolder` the folder if
 * nothing else is in it. Returns false, with nothing deleted, if somebody is writing the crawl or its index.
 */
export async function deleteCrawlFiles(path: string, andFolder: boolean): Promise<boolean> {
  if (!existsSync(path)) return true;
  const folder = new CrawlFolder(path);
  const lockFiles = ["crawl.lock", "index.lock"].map((name) => join(path, name));
  try {
    const locks = lockFiles.map((file) => tryLock(file, 250));
    try {
      if (locks.includes(undefined)) return false;
      if (folder.holdsCrawl) await rm(folder.spool, { recursive: true, force: true });
      for (const [name, own] of Object.entries(OWN_FILES)) {
        const part = join(path, name);
        // The crawl and its archive may have been moved behind a link. Any other link may lead to another's files.
        const stat = name === "." || name === "warc" ? statSync : lstatSync;
        const files = stat(part, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(part) : [];
        for (const file of files) if (own.test(file)) await rm(join(part, file), { force: true });
        removeIfEmpty(part);
      }
    } finally {
      for (const lock of locks) lock?.release();
    }
    // Where a crawl can begin again, a writer may be waiting for just this lock.
    if (!andFolder) return true;
    for (const file of lockFiles) rmSync(file, { force: true });
    removeIfEmpty(path);
    return true;
  } catch (error) {
    throw folder.explain(error);
  }
}
