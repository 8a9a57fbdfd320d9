// The WARC files of a crawl in a folder, and the place beside them for what must go but may not be deleted.

import { constants, copyFileSync, createReadStream, existsSync, linkSync, mkdirSync, readdirSync } from "node:fs";
import { open, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

const NUMBERED = /^dragline-(\d+)\.warc\.gz$/;
/** A cluster's segments count too, once they are copied here. */
const SEGMENT = /^crawl-\w+\/worker-\d+\/[\w-]+\.warc\.gz$/;
/** Until it is whole, a rewritten file has a name that no reader takes for a WARC file. */
export const UNFINISHED = "rewriting.tmp";

/** The files that dragline has written. Others in the folder are the user's, and are never touched. */
export function warcFilesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  return names
    .map((name) => name.replaceAll("\\", "/"))
    .filter((name) => NUMBERED.test(name) || SEGMENT.test(name))
    .sort();
}

export function nextFileName(names: Iterable<string>): string {
  let serial = 0;
  for (const name of names) serial = Math.max(serial, Number(NUMBERED.exec(name)?.[1] ?? 0));
  return `dragline-${String(serial + 1).padStart(5, "0")}.warc.gz`;
}

/** Makes a new file's name durable. Windows cannot open a folder, and needs no such step. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(folder);
  await handle.sync().finally(() => handle.close());
}

/** A free path in the `set-aside` folder beside an archive. Its ending keeps other tools from taking it for a WARC file. */
export function asidePath(archive: string, name: string): string {
  const folder = join(dirname(archive), "set-aside");
  mkdirSync(folder, { recursive: true });
  let serial = 1;
  const path = (): string => join(folder, `${basename(name)}.${serial}`);
  while (existsSync(path())) serial++;
  return path();
}

/** Keeps a file's bytes from `offset` on under another path. After that the file may be replaced, removed or cut there. */
export async function keepAside(path: string, aside: string, offset = 0): Promise<void> {
  if (offset > 0) await writeFile(aside, bytesOf(path, offset), { flag: "wx" });
  else {
    try {
      linkSync(path, aside);
    } catch {
      copyFileSync(path, aside, constants.COPYFILE_EXCL);
    }
  }
  const handle = await open(aside, "r+");
  await handle.datasync().finally(() => handle.close());
  await syncFolder(dirname(aside));
}

/** The bytes of a file from `start` up to `end`. */
export function bytesOf(path: string, start = 0, end = Infinity): AsyncIterable<Buffer> {
  return createReadStream(path, { start, end: end - 1, highWaterMark: 1 << 18 });
}

/** The file appears whole, and is durable. */
export async function writeWhole(archive: string, name: string, content: AsyncIterable<Uint8Array>): Promise<void> {
  const unfinished = join(archive, UNFINISHED);
  try {
    const copy = await open(unfinished, "w");
    await writeFile(copy, content)
      .then(() => copy.datasync())
      .finally(() => copy.close());
    await rename(unfinished, join(archive, name));
    await syncFolder(dirname(join(archive, name)));
  } finally {
    await rm(unfinished, { force: true });
  }
}
