import type { BrowserSource } from "../features/render/browser.js";
import { InputError } from "../model/errors.js";
import type { Renderer, ScriptCookies } from "../model/renderer.js";
import type { Settings } from "../model/settings.js";
import { findBrowser, HOW_TO_GET_A_BROWSER } from "../net/browser/find.js";
import { userAgentOf } from "../net/identity.js";

/** Throws an `InputError` if the browser that was named is no program, or if one is required and there is none. */
export function checkBrowser(given: string | undefined, isRequired: boolean): string | undefined {
  const executable = findBrowser(given);
  if (executable || !isRequired) return executable;
  throw new InputError(`--render always needs a browser, and none was found. ${HOW_TO_GET_A_BROWSER}`);
}

/** The browser of one run. Nothing is loaded or started before `open`. */
export class RunBrowser {
  readonly source: BrowserSource;
  #renderer: Promise<Renderer> | undefined;

  constructor(executable: string | undefined, settings: Settings, cookies: ScriptCookies) {
    const create = async (path: string): Promise<Renderer> => {
      const { BrowserRenderer } = await import("../net/browser/renderer.js");
      return new BrowserRenderer({
        executable: path,
        userAgent: userAgentOf(settings),
        cookies,
        assets: settings.assets,
      });
    };
    this.source = executable
      ? { open: () => (this.#renderer ??= create(executable)) }
      : { missing: `No browser was found. ${HOW_TO_GET_A_BROWSER}` };
  }

  /** Rejects if there is a browser and it does not start. */
  async start(): Promise<void> {
    if ("open" in this.source) await (await this.source.open()).start();
  }

  async close(): Promise<void> {
    await (await this.#renderer)?.close();
  }
}
