import { chown, copyFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { BrowserContext, Page } from "playwright-core";
import type { StorageItem } from "../../model/credentials.js";
import { bareEnvironment } from "../../model/environment.js";
import { DraglineError, errorMessage, InputError } from "../../model/errors.js";
import { findBrowser, HOW_TO_GET_A_BROWSER } from "../../net/browser/find.js";
import { unlessAborted } from "../../net/browser/instance.js";
import { isRoot, launch, NOBODY } from "../../net/browser/launch.js";
import { newProfile, removeProfile } from "../../net/browser/profile.js";
import { STORAGE_ITEMS } from "../../net/browser/web-storage.js";
import { domainOf } from "../../url/domain.js";

export type StorageState = Awaited<ReturnType<BrowserContext["storageState"]>>;

export interface Visit {
  url: string;
  browser?: string;
  insecure?: boolean;
  /** Called when the page is open. The visit ends when its promise is fulfilled, or the window is closed. */
  until?: () => PromiseLike<unknown>;
  signal?: AbortSignal;
}

/** A window that is closed can no longer be asked what it holds, so it is asked this often. */
const EVERY_MS = 150;
const PATIENCE_MS = 2000;
const PROXY_VARIABLES = ["http", "https", "all", "no"].flatMap((kind) => [
  `${kind}_proxy`,
  `${kind.toUpperCase()}_PROXY`,
]);

/** What a browser with a home of its own, and perhaps a user of its own, needs to reach the user's screen. */
async function screenEnvironment(folder: string): Promise<Record<string, string>> {
  const env = bareEnvironment("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE", ...PROXY_VARIABLES);
  if (process.platform !== "linux") return env;
  if (!env.DISPLAY && !env.WAYLAND_DISPLAY) {
    throw new DraglineError(
      "There is no screen to open a browser on: DISPLAY is not set. Run `dragline login` on your own computer, and copy its file here.",
    );
  }
  const authority = join(folder, "xauthority");
  // A server that asks for no key has no such file.
  await copyFile(process.env.XAUTHORITY ?? join(homedir(), ".Xauthority"), authority).then(
    () => (isRoot() ? chown(authority, NOBODY, NOBODY) : undefined),
    () => {},
  );
  return { ...env, XAUTHORITY: authority };
}

/** Opens a window for the user to sign in, and returns the session of the site where that began and ended. */
export async function signInByHand({ url, browser: named, insecure, until, signal }: Visit): Promise<StorageState> {
  const executable = findBrowser(named);
  if (!executable)
    throw new InputError(`Signing in by hand needs a browser, and none was found. ${HOW_TO_GET_A_BROWSER}`);
  const folder = await newProfile();
  try {
    const env = await screenEnvironment(folder);
    const browser = await launch(executable, folder, {
      headless: false,
      args: [],
      viewport: null,
      ignoreHTTPSErrors: insecure,
      env,
    });
    try {
      const context = browser.contexts()[0]!;
      const page = context.pages()[0] ?? (await context.newPage());
      // A dialog that nobody listens to is dismissed, and these are the user's to answer.
      context.on("dialog", () => {});
      await page.goto(url, { waitUntil: "commit" }).catch((error) => {
        throw new DraglineError(
          `The browser could not open ${url} (${/net::\w+/.exec(errorMessage(error))?.[0] ?? "no answer"}).`,
        );
      });
      return await watch(context, url, until, signal);
    } finally {
      await browser.close();
    }
  } finally {
    await removeProfile(folder);
  }
}

async function watch(
  context: BrowserContext,
  url: string,
  until: Visit["until"],
  signal: Visit["signal"],
): Promise<StorageState> {
  const stored = new Map<string, StorageState["origins"][number]["localStorage"]>();
  let cookies: StorageState["cookies"] = [];
  let open: string[] = [];
  const look = async (): Promise<void> => {
    const pages = context.pages().filter((page) => /^https?:/.test(page.url()));
    const held = await context.cookies();
    const lookAt = async (page: Page): Promise<void> => {
      const [origin, items] = await page.evaluate<[string, StorageItem[]]>(`[origin, ${STORAGE_ITEMS}]`);
      stored.set(
        origin,
        items.flatMap(([area, name, value]) => (area === "localStorage" ? { name, value } : [])),
      );
      // Only a page that still answers shows that the cookies were read before the closing window took them along.
      [cookies, open] = [held, pages.map((each) => each.url())];
    };
    await Promise.allSettled(pages.map(lookAt));
  };
  const done = until ? Promise.resolve(until()).then(() => true) : new Promise<boolean>(() => {});
  for (let isLast = false; !isLast; ) {
    isLast = (await Promise.race([done, sleep(EVERY_MS, false, { signal })])) || context.pages().length === 0;
    // A page may be between two documents, or wait for the answer to a dialog.
    await unlessAborted(look(), AbortSignal.timeout(PATIENCE_MS)).catch(() => {});
  }
  // The session at an identity provider would open far more than this site.
  const sites = new Set([url, ...open].map((each) => domainOf(new URL(each).origin)));
  const origins = [...stored].filter(([origin, items]) => items.length > 0 && sites.has(domainOf(origin)));
  return {
    cookies: cookies.filter(({ domain }) => sites.has(domainOf(`https://${domain.replace(/^\./, "")}`))),
    origins: origins.map(([origin, localStorage]) => ({ origin, localStorage })),
  };
}
