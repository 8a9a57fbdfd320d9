import { open, rename, rm, stat } from "node:fs/promises";
import { signInByHand } from "../features/session/by-hand.js";
import { loginUrl } from "../features/session/index.js";
import { DraglineError, errorCode, InputError } from "../model/errors.js";
import { naming } from "../model/option-values.js";
import { type Accepted, checkOptions } from "../model/options.js";
import { LOGIN_OPTIONS } from "./settings/command-options.js";

export interface LoginOptions extends Accepted<typeof LOGIN_OPTIONS> {
  out: string;
  /** Called when the page is open. The session is saved when its promise is fulfilled, or the window is closed. */
  until?: () => PromiseLike<unknown>;
  /** Ends the call with an error, and saves nothing. */
  signal?: AbortSignal;
}

/** What was saved. */
export interface LoginSummary {
  cookies: number;
  localStorageItems: number;
  /** The domains that they are for. */
  domains: string[];
}

export async function saveLogin(given: string | URL, options: LoginOptions): Promise<LoginSummary> {
  const { out, ...visit } = checkOptions("login", LOGIN_OPTIONS, options, ["until"]);
  const url = naming("login", () => loginUrl(given));
  if (!out || out === "-") throw new InputError("login needs a file for the session. Give it as --out session.json");
  if ((await stat(out).catch(() => undefined))?.isFile() === false)
    throw new InputError(`${out} is no ordinary file. Give --out a name such as session.json`);
  // The file is made first, so that nobody signs in for nothing, and new, so that it has this mode.
  const partial = `${out}.${process.pid}.partial`;
  const file = await open(partial, "wx", 0o600).catch((error) => {
    throw new InputError(`${out} cannot be written (${errorCode(error)}). Give --out a file in a folder of your own.`);
  });
  try {
    const state = await signInByHand({ url, ...visit });
    const { cookies, origins } = state;
    if (cookies.length + origins.length === 0)
      throw new DraglineError(
        `The site left no cookie and no local storage, so ${out} was not written. Sign in first, and then finish.`,
      );
    await file.writeFile(`${JSON.stringify(state, null, 2)}\n`);
    await file.close();
    await rename(partial, out);
    const domains = [
      ...cookies.map(({ domain }) => domain.replace(/^\./, "")),
      ...origins.map(({ origin }) => new URL(origin).hostname),
    ];
    const localStorageItems = origins.flatMap(({ localStorage }) => localStorage).length;
    return { cookies: cookies.length, localStorageItems, domains: [...new Set(domains)].sort() };
  } finally {
    await file.close();
    await rm(partial, { force: true });
  }
}
