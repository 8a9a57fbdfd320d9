import { chmod, chown, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DraglineError, errorCode } from "../../model/errors.js";

/** The user and group `nobody`. */
const NOBODY = 65534;

/** Descriptors 3 and 4 are the pipe by which the browser is driven. */
const STARTER = `
const [program, ...switches] = process.argv.slice(1);
require("child_process")
  .spawn(program, switches, { uid: ${NOBODY}, gid: ${NOBODY}, cwd: "/", stdio: [0, 1, 2, 3, 4] })
  .on("error", ({ code }) => (console.error("not as nobody: " + code), process.exit(1)))
  .on("exit", (code) => process.exit(code ?? 1));`;

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

export function notAsNobody(executable: string, code: string): DraglineError {
  const fix = code === "EACCES" ? "Install it where every user can run it, run" : "Run";
  return new DraglineError(
    `${executable} cannot be started as the user nobody (${code}), and pages are not run as root. ` +
      `${fix} dragline as an ordinary user, or pass --render never.`,
  );
}

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * Gives the folders `own` to nobody, and returns a program that starts the browser as that user, which playwright
 * cannot do. Root runs that program, so it lies in `folder`, where nobody cannot write.
 */
export async function asNobody(executable: string, folder: string, own: readonly string[]): Promise<string> {
  const starter = join(folder, "start");
  const command = [process.execPath, "-e", STARTER, "--", executable].map(quoted).join(" ");
  await writeFile(starter, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o700 });
  await chmod(folder, 0o711);
  try {
    for (const path of own) await chown(path, NOBODY, NOBODY);
  } catch (error) {
    throw notAsNobody(executable, errorCode(error));
  }
  return starter;
}
