import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { chromium, program } from "../support/programs.js";
import { tempFolder } from "../support/workspace.js";

export const hasScreen = Boolean(chromium() && program("Xvfb") && program("xdotool") && program("xauth"));

/** The variables for a screen that asks for a key, as a desktop does, and a browser that can reach loopback alone. */
export async function screen(): Promise<NodeJS.ProcessEnv> {
  const folder = tempFolder();
  const [key, browser] = [join(folder, "key"), join(folder, "browser")];
  writeFileSync(key, "");
  const allow = (display: string) => execFileSync("xauth", ["-f", key, "add", display, ".", "5eed".repeat(8)]);
  allow(":0");
  const server = spawn("Xvfb", ["-displayfd", "1", "-auth", key, "-nolisten", "tcp"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  onTestFinished(() => void server.kill());
  const DISPLAY = `:${String(await once(server.stdout, "data")).trim()}`;
  allow(DISPLAY);
  const flags = "--no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'";
  writeFileSync(browser, `#!/bin/sh\nexec ${chromium()} ${flags} "$@"\n`);
  for (const path of [folder, browser]) chmodSync(path, 0o755);
  return { DISPLAY, XAUTHORITY: key, DRAGLINE_BROWSER: browser };
}

/** Moves the mouse and types, in xdotool's words. */
export function press(env: NodeJS.ProcessEnv, ...words: string[]): void {
  execFileSync("xdotool", words, { env: { ...process.env, ...env } });
}
