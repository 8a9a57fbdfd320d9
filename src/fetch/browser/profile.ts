import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { errorCode } from "../../model/errors.js";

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
}

/** A folder for all that one browser writes. It bears its owner's process id, so those of killed runs are swept. */
export async function newProfile(): Promise<string> {
  for (const name of await readdir(tmpdir())) {
    const owner = PROFILE.exec(name)?.[1];
    if (owner && hasEnded(Number(owner))) await removeProfile(join(tmpdir(), name));
  }
  return mkdtemp(join(tmpdir(), `dragline-browser-${process.pid}-`));
}
