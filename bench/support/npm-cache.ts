import { existsSync, lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { outputOf } from "./programs.js";

/** Installs npm packages (`name@version`) outside the project, once, and returns the folder to resolve them from. */
export async function installPeer(...packages: string[]): Promise<string> {
  const { uid } = userInfo();
  const folder = join(tmpdir(), `dragline-peer-${uid}-${packages.join("-").replace(/[^\w.]+/g, "-")}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // The name can be guessed, and code from this folder is about to run.
  if (lstatSync(folder).uid !== uid) throw new Error(`${folder} belongs to another user. Set TMPDIR to another place.`);
  const marker = join(folder, "installed");
  if (!existsSync(marker)) {
    console.error(`Installing ${packages.join(", ")} into ${folder}`);
    const flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"];
    await outputOf(["npm", "install", ...flags, ...packages], { cwd: folder, timeoutSeconds: 600 });
    writeFileSync(marker, "");
  }
  return folder;
}
