import { statSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { errorMessage, InputError } from "../../model/errors.js";
import { flagOf } from "../../model/option-values.js";
import type { Root } from "../../model/records.js";
import type { StoreReader } from "../../model/store.js";
import { FolderSite } from "../../net/folder-site.js";
import { serialise, urlKey } from "../../url/key.js";
import { redirectChain } from "../../url/redirects.js";
import { Scope } from "../../url/scope.js";
import { type Mapping, mapUrl } from "../../url/url-map.js";
import type { Seeds } from "../run/crawl.js";
import type { CrawlOptions } from "../settings/crawl-options.js";
import type { Seed } from "../settings/plan.js";
import { storedSettings } from "../settings/stored.js";
import type { Parsed } from "../settings/table.js";

/** What is checked: the sites of some URLs, a folder as if it were one, or with no seeds the stored crawl. */
export interface CheckTarget {
  seeds: Seed[];
  mappings: Mapping[];
  folder?: FolderSite;
}

/** Where a folder is if no --map says where it will be. The name can never be that of a real host. */
const NOWHERE = "https://folder.invalid/";
const EXAMPLE = "--map https://example.com=http://localhost:3000";

function folderUrl(given: string, whole: string): string {
  const url = URL.parse(given);
  const serialised = url && !url.search ? serialise(url) : undefined;
  if (!serialised)
    throw new InputError(`--map ${whole}: "${given}" is no http or https URL without a query. Write ${EXAMPLE}`);
  return serialised.replace(/\/?$/, "/");
}

/** The path of a URL for a place in the folder. `/` is the folder itself. */
function pathIn(folder: string | undefined, given: string, whole: string): string {
  if (folder === undefined)
    throw new InputError(`--map ${whole} names a folder, but none is checked. Write ${EXAMPLE}`);
  const path = given === "/" ? "" : relative(resolve(folder), resolve(given));
  if (path.split(sep)[0] === ".." || isAbsolute(path))
    throw new InputError(`--map ${whole}: ${given} is not in ${folder}. Name that folder, one in it, or a URL.`);
  return path && `${path.split(sep).map(encodeURIComponent).join("/")}/`;
}

/** The folder that a check is asked for, if it is not given URLs. */
export function folderAmong(targets: Seeds): string | undefined {
  const all = [targets].flat();
  const paths = all.filter((each): each is string => typeof each === "string" && !each.includes("://"));
  for (const path of paths) {
    const stats = path.includes("\0") ? undefined : statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory() && all.length === 1) return path;
    if (stats?.isDirectory())
      throw new InputError(`${path} is a folder, and a folder is checked alone. Leave out the rest.`);
    if (stats)
      throw new InputError(
        `${path} is a file. Name the folder of the whole site, or give a file of URLs with --seeds.`,
      );
    if (/^(?!localhost)([^.:/]*(\/|$)|\.)/.test(path))
      throw new InputError(
        `There is no folder ${path}. Name the folder of a built site, or a URL such as https://example.com/`,
      );
  }
  return undefined;
}

export function checkTargetOf(targets: Seeds, map: readonly string[]): CheckTarget {
  const path = folderAmong(targets);
  const pairs = map.map((whole) => {
    const [, from, to] = /^([^=]+)=(.+)$/.exec(whole) ?? [];
    if (!from || !to) throw new InputError(`--map must be FROM=TO, not "${whole}". Write ${EXAMPLE}`);
    return {
      from: folderUrl(from, whole),
      to: to.includes("://") ? folderUrl(to, whole) : `./${pathIn(path, to, whole)}`,
    };
  });
  // The folder is served at its production address, so that links from the root mean what they will mean there.
  const base = pairs.find(({ to }) => to === "./")?.from ?? NOWHERE;
  const mappings = pairs.map(({ from, to }) => ({ from, to: new URL(to, base).href }));
  const again = mappings.find(({ to }) => mapUrl(mappings, to) !== to);
  if (again) throw new InputError(`--map leads to ${again.to}, which is itself mapped. Name the final place.`);
  if (path === undefined) return { seeds: [targets].flat(), mappings };

  let folder: FolderSite;
  let seeds: string[];
  try {
    folder = new FolderSite(path, base);
    seeds = [...folder.pages()];
  } catch (error) {
    throw new InputError(`Cannot read ${path} (${errorMessage(error)}). Check its permissions.`);
  }
  if (seeds.length === 0)
    throw new InputError(`${path} holds no HTML file. Build the site first, and name its output folder.`);
  return { seeds, mappings, folder };
}

/** What would choose among a folder's pages, or add to them. */
const FOR_SITES = ["scope", "guards", "trust", "seeds"] as const;
/** What the folder's own crawl overrides, and the probes of outside links obey. */
const FOR_PROBES = ["delay", "perHost", "perAddress", "maxRate", "ignoreRobots"] as const;

/** Refuses the options, from flags or a settings file, that `folderCrawl` would leave without any effect. */
export function refuseOverridden({ parsed, urls }: { parsed: Parsed; urls: string[] }): void {
  const isGiven = (name: keyof Parsed): boolean => parsed[name] != null;
  const forSites = FOR_SITES.find(isGiven) ?? (urls.length > 0 ? "seeds" : undefined);
  if (forSites) {
    throw new InputError(
      `${flagOf(forSites)} does not apply to a folder, which is checked whole and alone. ` +
        "Leave it out. --ignore leaves pages out of a check.",
    );
  }
  const forProbes = parsed.external === false && FOR_PROBES.find(isGiven);
  if (forProbes) {
    throw new InputError(
      `With a folder, ${flagOf(forProbes)} applies to outside links only, and --no-external checks none. Leave one of them out.`,
    );
  }
}

/**
 * A folder is read whole and at once, and nothing else is contacted until its links are probed. These settings would
 * be rude to a real site, so such a crawl is never kept.
 */
export function folderCrawl(folder: FolderSite): CrawlOptions {
  return {
    fetcher: ({ url }) => folder.respond(url),
    rule: ({ url }) => `${url}/`.startsWith(folder.base),
    ...{ scope: "host", external: false, ignoreRobots: true, guards: false },
    ...{ delay: 0, perHost: 16, perAddress: 16, maxRate: null },
  };
}

/** The roots of these seeds and of where they land, among those that earlier runs have left in the crawl. */
async function rootsOf(store: StoreReader, seeds: readonly string[]): Promise<Root[]> {
  const keys = new Set(seeds.map((seed) => urlKey(seed)));
  for (const seed of seeds) {
    for (const { visit } of await redirectChain(store, seed)) if (visit?.location) keys.add(urlKey(visit.location));
  }
  return (await store.roots()).filter(({ url }) => keys.has(urlKey(url)));
}

/** What counts as the site. `named` are the seeds of this check, if they are all known. */
export async function scopeOf(
  store: StoreReader,
  { folder }: CheckTarget,
  named: readonly string[] | undefined,
): Promise<Scope> {
  const { scope: kind, ascend } = await storedSettings(store);
  const scope = new Scope(folder ? "prefix" : ascend && kind === "prefix" ? "host" : kind);
  if (folder) scope.add({ url: folder.base, source: "named" });
  else for (const root of await (named ? rootsOf(store, named) : store.roots())) scope.add(root);
  return scope;
}
