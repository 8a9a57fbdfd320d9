import { InputError } from "../model/errors.js";
import type { Hooks } from "./crawl-options.js";

const FUNCTIONS = ["rule", "fetcher", "onProgress", "onWarning"] as const satisfies (keyof Hooks)[];

/** A hook of the wrong kind would otherwise show only in mid-crawl, and a bad fetcher as failed URLs. */
export function checkHooks(hooks: Hooks): void {
  const wrong = FUNCTIONS.find((name) => hooks[name] && typeof hooks[name] !== "function");
  if (wrong) throw new InputError(`The option ${wrong} must be a function.`);
  if (hooks.signal && typeof hooks.signal.addEventListener !== "function") {
    throw new InputError("The option signal must be an AbortSignal, such as an AbortController's `signal`.");
  }
}
