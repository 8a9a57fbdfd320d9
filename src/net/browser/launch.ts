import { chmod, chown, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Browser, BrowserType } from "playwright-core";
import { bareEnvironment } from "../../model/environment.js";
import { DraglineError, errorCode, errorMessage } from "../../model/errors.js";
import { removeAtExit } from "../../threads/exit.js";
import { BOUNDS } from "./bounds.js";
import { HOW_TO_GET_A_BROWSER } from "./find.js";

/**
 * Whatever is not intercepted has nowhere to go. A trace of system calls still shows Chromium's test for an IPv6 route:
 * a UDP `connect` on which nothing is sent.
 */
const NO_NETWORK = [
  // Addresses pass through the resolver too, so this stops every TCP and QUIC connection.
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--no-proxy-server",
  "--disable-quic",
  // WebRTC alone sends UDP without the resolver. The browser reads one switch, and its headless shell the other.
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
];

/** This list takes the place of playwright's, so it repeats those that matter here. */
const DISABLED_FEATURES = [
  // They would ask for another URL than the one that was fetched.
  "HttpsUpgrades",
  "HttpsFirstBalancedModeAutoEnable",
  // It breaks an intercepted redirect that follows a preflight.
  "AvoidCorsURLLoaderRestartOnRedirect",
  // Work for a window that nobody sees. The address bar's popups take a process for each tab.
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "PaintHolding",
  "OptimizationHints",
  // Casting looks for devices by multicast.
  "MediaRouter",
];

const SWITCHES = [
  `--disable-features=${DISABLED_FEATURES.join()}`,
  ...NO_NETWORK,
  // A page's frames share its process, so that one session intercepts and reads them all.
  "--disable-site-isolation-trials",
  "--disable-gpu",
  `--js-flags=--max-old-space-size=${BOUNDS.heapMegabytes}`,
];

/** Chromium puts a socket in TMPDIR, and a socket's whole path must fit into 104 bytes. */
const MAX_TMPDIR_LENGTH = 58;
/** Of a browser that ends at its start, playwright passes on nothing but the text of its log. */
const NO_SANDBOX = /No usable sandbox|sandboxing failed|SUID sandbox|move to new namespace/i;

function launchError(executable: string, error: unknown): DraglineError {
  const log = stripVTControlCharacters(errorMessage(error));
  const refusal = /not as nobody: (E\w+)/.exec(log)?.[1];
  if (refusal) return notAsNobody(executable, refusal);
  if (NO_SANDBOX.test(log)) {
    return new DraglineError(
      `${executable} cannot start its sandbox, and pages are not run without one. Install it (on Debian, ` +
        "`apt install chromium-sandbox`), allow unprivileged user namespaces, or pass --render never.",
    );
  }
  const said = [...log.matchAll(/\[err\] (.+)/g)].at(-1)?.[1] ?? log.split("\n", 1)[0]!.replace(/^browserType\S+ /, "");
  return new DraglineError(`${executable} did not start as a browser (${said}). ${HOW_TO_GET_A_BROWSER}`);
}

type LaunchOptions = Parameters<BrowserType["launchPersistentContext"]>[1];

/**
 * Starts a browser that writes only to `folder`. It is driven through a pipe, and ends when that closes. Unless `own`
 * says otherwise, it has no window and no network.
 */
export async function launch(executable: string, folder: string, own: LaunchOptions = {}): Promise<Browser> {
  const { chromium } = await import("playwright-core");
  const [home, profile] = [join(folder, "h"), join(folder, "profile")];
  for (const path of [home, profile]) await mkdir(path, 0o700);
  const executablePath = isRoot() ? await asNobody(executable, folder, [home, profile]) : executable;
  const start = async (chromiumSandbox: boolean): Promise<Browser> => {
    const context = await chromium.launchPersistentContext(profile, {
      executablePath,
      args: SWITCHES,
      artifactsDir: folder,
      ...own,
      env: { ...bareEnvironment(), ...own.env, HOME: home, ...(home.length <= MAX_TMPDIR_LENGTH && { TMPDIR: home }) },
      chromiumSandbox,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
      timeout: 60_000,
    });
    // Playwright has just planned to kill the browser at exit, which has to come first.
    removeAtExit(folder);
    return context.browser()!;
  };
  try {
    // Many containers allow no sandbox. As nobody, the browser can do without: that user has nothing to lose.
    return await start(true).catch((error) =>
      isRoot() && NO_SANDBOX.test(errorMessage(error)) ? start(false) : Promise.reject(error),
    );
  } catch (error) {
    throw launchError(executable, error);
  }
}

/** The user and group `nobody`. */
export const NOBODY = 65534;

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

function notAsNobody(executable: string, code: string): DraglineError {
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
async function asNobody(executable: string, folder: string, own: readonly string[]): Promise<string> {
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
