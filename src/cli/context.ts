import type { Command } from "commander";
import type { Site } from "../index.js";
import { parseDatabaseAddress } from "../url/service-address.js";

/** The flags that every command takes. */
export interface Globals {
  dir?: string;
  db?: string;
  json?: boolean;
  quiet?: boolean;
  debug?: boolean;
}

/** The folder or database that `--dir`, `--db` or the environment names. */
export async function whereFor(globals: Globals): Promise<string> {
  const { whereOf } = await import("../api/storage.js");
  return whereOf(globals) ?? whereOf({ db: process.env.DRAGLINE_DB || undefined }) ?? "./crawl";
}

/** Runs a command's work on the crawl that `--dir` or `--db` names. */
export async function withSite(
  command: Command,
  work: (site: Site, globals: Globals) => Promise<void>,
  { create = false } = {},
): Promise<void> {
  const globals = command.optsWithGlobals<Globals>();
  const { open } = await import("../index.js");
  const site = await open(await whereFor(globals), { create });
  try {
    await work(site, globals);
  } finally {
    await site.close();
  }
}

/** The words to add to a suggested command so that it means the same crawl. */
export function dirFlag({ dir, db }: Globals): string {
  if (db !== undefined) return ` --db ${quoted(parseDatabaseAddress(db).name)}`;
  return dir === undefined || dir === "./crawl" ? "" : ` --dir ${quoted(dir)}`;
}

function quoted(word: string): string {
  if (/^[\w./:@-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}
