// What the server keeps about each crawl: a file `ID.json`, beside the crawl's folder `ID`.
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import { isDatabase } from "../../api/storage.js";
import { errorCode, errorMessage, StorageError } from "../../model/errors.js";
import { Schedule } from "../api/catalog-schemas.js";

export const DEFAULT_ID = "default";
const FILE = /^(default|[\da-f]{8})\.json$/;

const Stored = z.object({
  name: z.string().optional(),
  createdAt: z.string().optional(),
  schedule: Schedule.optional(),
});
export type Entry = z.infer<typeof Stored> & { id: string };

/** Inside a crawl's folder, so that one volume holds all. A database gets a folder of its name in the current one. */
export function defaultCatalog(where: string): string {
  if (!isDatabase(where)) return resolve(where, "catalog");
  const { hostname = "", pathname = "" } = URL.parse(where) ?? {};
  return resolve(`catalog-${hostname}${pathname}`.replace(/[^\w.-]+/g, "-"));
}

async function inFolder<Result>(folder: string, work: () => Promise<Result>): Promise<Result> {
  return work().catch((error) => {
    throw new StorageError(
      `Cannot keep the list of crawls in ${folder} (${errorCode(error)}). Name another folder with --catalog.`,
    );
  });
}

/** The oldest first. A file that cannot be read costs its crawl the name and the schedule, and nothing else. */
export async function readEntries(folder: string, warn: (message: string) => void): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const name of existsSync(folder) ? await inFolder(folder, () => readdir(folder)) : []) {
    const id = FILE.exec(name)?.[1];
    if (!id) continue;
    try {
      entries.push({ ...Stored.parse(JSON.parse(await readFile(join(folder, name), "utf8"))), id });
    } catch (error) {
      const cause = error instanceof z.ZodError ? "it is not in the expected form" : errorMessage(error);
      warn(`${join(folder, name)} cannot be read (${cause}). Give its crawl a name and a schedule again.`);
      entries.push({ id });
    }
  }
  return entries.sort((a, b) => (a.createdAt ?? "").localeCompare(b.createdAt ?? ""));
}

export function writeEntry(folder: string, { id, ...stored }: Entry): Promise<void> {
  const file = join(folder, `${id}.json`);
  return inFolder(folder, async () => {
    await mkdir(folder, { recursive: true });
    await writeFile(`${file}.tmp`, `${JSON.stringify(stored, null, 2)}\n`, { flush: true });
    await rename(`${file}.tmp`, file);
  });
}

export function removeEntry(folder: string, id: string): Promise<void> {
  return inFolder(folder, () => rm(join(folder, `${id}.json`), { force: true }));
}
