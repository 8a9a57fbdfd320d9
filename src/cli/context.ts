import type { Command } from "commander";
import type { Site } from "../index.js";

/** The flags that every command takes. */
export interface Globals {
  dir: string;
  json?: boolean;
  quiet?: boolean;
}

/** Runs a command's work on the crawl that `--dir` names. */
export async function withSite(
  command: Command,
  work: (site: Site, globals: Globals) => Promise<void>,
  { create = false } = {},
): Promise<void> {
  const globals = command.optsWithGlobals<Globals>();
  const { open } = await import("../index.js");
  const site = await open(globals.dir, { create });
  try {
    await work(site, globals);
  } finally {
    await site.close();
  }
}

/** The words to add to a suggested command so that it means the same crawl. */
export function dirFlag({ dir }: Globals): string {
  if (dir === "./crawl") return "";
  if (/^[\w./:-]+$/.test(dir)) return ` --dir ${dir}`;
  return process.platform === "win32" ? ` --dir "${dir}"` : ` --dir '${dir.replaceAll("'", "'\\''")}'`;
}
