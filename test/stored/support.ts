import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Site } from "../../src/index.js";
import { sha256 } from "../../src/warc/records.js";
import { collect, tempFolder } from "../support/workspace.js";

export const databaseOf = (dir: string): string => join(dir, "crawl.db");
export const warcOf = (dir: string, serial = 1): string => join(dir, "warc", `dragline-0000${serial}.warc.gz`);

export function loseDatabase(dir: string): void {
  for (const suffix of ["", "-wal", "-shm"]) rmSync(databaseOf(dir) + suffix, { force: true });
}

/** Copies a file, and returns the means to put that copy back. */
export function backUp(file: string): () => void {
  const copy = join(tempFolder(), "backup");
  copyFileSync(file, copy);
  return () => copyFileSync(copy, file);
}

/** Overwrites a stretch of a file, given in shares of its size. */
export function scribble(file: string, from: number, to: number): void {
  const bytes = readFileSync(file);
  writeFileSync(file, bytes.fill("scribble", Math.floor(from * bytes.length), Math.floor(to * bytes.length)));
}

export function filesIn(folder: string): Record<string, string> {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name), "base64")]));
}

/** All that a reader can learn of each URL, but what depends on the order of discovery. */
export async function pagesIn(site: Site): Promise<Record<string, object>> {
  const pages: Record<string, object> = {};
  for (const { rank, via, ...page } of await collect(site.pages())) {
    const body = page.state === "fetched" ? sha256(await site.show(page.url)) : undefined;
    pages[page.url] = { ...page, body, history: await site.history(page.url) };
  }
  return pages;
}
