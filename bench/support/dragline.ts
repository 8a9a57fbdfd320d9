import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Command } from "./programs.js";

const ENTRY = fileURLToPath(new URL("../../dist/command/dragline.cjs", import.meta.url));

/** The command line of the built `dragline`. */
export function draglineCommand(...args: string[]): Command {
  return [process.execPath, ENTRY, ...args];
}

/** The name and version of the build. Throws if there is none. */
export function draglineVersion(): string {
  if (!existsSync(ENTRY)) throw new Error("dragline is not built. Run: npm run build");
  const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  return `dragline ${version}`;
}
