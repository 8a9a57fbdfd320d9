import { mkdtempSync } from "node:fs";
import { readdir, realpath, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { errorCode } from "../../model/errors.js";
import { forgetAtExit, removeAtExit } from "../../threads/exit.js";
import { isRoot } from "./launch.js";

const PROFILE = /^dragline-browser-(\d+)-\w{6}$/;

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}

/** A folder that cannot be removed now, being another user's or still in use, is left for a later run. */
export async function removeProfile(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
  forgetAtExit(folder);
}

async function isOpenToAll(folder: string): Promise<boolean> {
  const mayEnter = ((await stat(folder)).mode & 0o001) !== 0;
  return mayEnter && (folder === dirname(folder) || isOpenToAll(dirname(folder)));
}

/** A folder for all that one browser writes. It bears its owner's process id, so those of killed runs are swept. */
export async function newProfile(): Promise<string> {
  // Root's browser runs as another user, who cannot enter a temporary folder of root's own.
  const base = isRoot() && !(await isOpenToAll(await realpath(tmpdir()))) ? "/tmp" : tmpdir();
  for (const name of await readdir(base)) {
    const owner = PROFILE.exec(name)?.[1];
    if (owner && hasEnded(Number(owner))) await removeProfile(join(base, name));
  }
  const folder = mkdtempSync(join(base, `dragline-browser-${process.pid}-`));
  removeAtExit(folder);
  return folder;
}
