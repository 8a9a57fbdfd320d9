import { mkdtemp, readdir, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PROCESS_NAME } from "../../store/postgres/database.js";
import { hasDiedHere } from "./lease.js";

const SPOOL = /^dragline-spool-(.+)-(\d+)-\w{6}$/;

const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

async function removeIfAbandoned(name: string): Promise<void> {
  const [, machine, pid] = SPOOL.exec(name) ?? [];
  if (!pid) return;
  const [folder, owner] = [join(tmpdir(), name), `${machine}:${pid}`];
  // A container that is restarted has the name and the process id that it had before.
  const isAbandoned =
    owner === PROCESS_NAME ? (await stat(folder)).mtimeMs < performance.timeOrigin : hasDiedHere(owner);
  if (isAbandoned) await remove(folder);
}

/** Lends a temporary folder for large bodies. It bears its owner's name, so those of killed workers are removed first. */
export async function withSpool<Result>(work: (spool: string) => Promise<Result>): Promise<Result> {
  // Another user's folder cannot be removed, and another worker may be removing the same one.
  for (const name of await readdir(tmpdir())) await removeIfAbandoned(name).catch(() => {});
  const folder = await mkdtemp(join(tmpdir(), `dragline-spool-${PROCESS_NAME.replace(":", "-")}-`));
  // The fetcher removes and remakes its folder, which would then be open to other users.
  return work(join(folder, "spool")).finally(() => remove(folder));
}
