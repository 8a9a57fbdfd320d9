import { LIMITS } from "../../model/limits.js";
import type { Root } from "../../model/records.js";
import type { StoreReader } from "../../model/store.js";
import { urlKey } from "../../url/key.js";
import { Scope } from "../../url/scope.js";
import { storedSettings } from "../settings/stored.js";
import type { Subject } from "./subject.js";

/** The roots of these seeds and of where they land, among those that earlier runs have left in the crawl. */
async function rootsOf(store: StoreReader, seeds: readonly string[]): Promise<Root[]> {
  const keys = new Set<string>();
  for (const seed of seeds) {
    for (let [url, hop]: [string | undefined, number] = [seed, 0]; url && hop <= LIMITS.redirects; hop++) {
      keys.add(urlKey(url));
      url = (await store.page(urlKey(url)))?.visit?.location;
    }
  }
  return (await store.roots()).filter(({ url }) => keys.has(urlKey(url)));
}

/** What counts as the site. `named` are the seeds of this check, if they are all known. */
export async function scopeOf(
  store: StoreReader,
  { folder }: Subject,
  named: readonly string[] | undefined,
): Promise<Scope> {
  const { scope: kind, ascend } = await storedSettings(store);
  const scope = new Scope(folder ? "prefix" : ascend && kind === "prefix" ? "host" : kind);
  if (folder) scope.add({ url: folder.base, source: "named" });
  else for (const root of await (named ? rootsOf(store, named) : store.roots())) scope.add(root);
  return scope;
}
