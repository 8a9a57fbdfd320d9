import type { CDPSession } from "playwright-core";
import type { StorageItem } from "../../model/credentials.js";
import type { ScriptCookies } from "../../model/renderer.js";

/** An expression that gives a document's `StorageItem`s. */
export const STORAGE_ITEMS = `["localStorage", "sessionStorage"].flatMap((area) =>
  Object.entries(window[area]).map(([name, value]) => [area, name, value]))`;

/**
 * Has the next document at `url` start with the session's web storage. What it returns ends that, and keeps the items
 * that the page has renewed, since a token may be good only once. Nothing else that a page stores outlasts it.
 */
export async function lendStorage(
  session: CDPSession,
  { storage }: ScriptCookies,
  url: string,
): Promise<(() => Promise<void>) | undefined> {
  const { origin } = new URL(url);
  const lent = storage?.get(origin);
  if (!storage || !lent) return undefined;
  const source = `if (window === top && origin === ${JSON.stringify(origin)})
    for (const [area, name, value] of ${JSON.stringify(lent)}) window[area].setItem(name, value)`;
  const { identifier } = await session.send("Page.addScriptToEvaluateOnNewDocument", { source });
  return async () => {
    await session.send("Page.removeScriptToEvaluateOnNewDocument", { identifier });
    const expression = `${JSON.stringify(lent)}.map(([area, name]) => window[area].getItem(name))`;
    const { result } = await session.send("Runtime.evaluate", { expression, returnByValue: true });
    const renewed = (item: StorageItem): StorageItem => {
      const value: unknown = result.value?.[lent.indexOf(item)];
      return typeof value === "string" && value !== item[2] ? [item[0], item[1], value] : item;
    };
    storage.set(origin, storage.get(origin)!.map(renewed));
  };
}
