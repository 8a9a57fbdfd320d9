import { hasTopic } from "../../features/topic/index.js";
import { InputError } from "../../model/errors.js";
import { fingerprintOf } from "../../model/hash.js";
import { listed } from "../../model/option-values.js";
import type { Order } from "../../model/order.js";
import type { Root } from "../../model/records.js";
import { type Credentials, isSecretHeader, NO_CREDENTIALS } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { siteOf } from "../../url/domain.js";
import { originOf, urlKey } from "../../url/key.js";
import { redirectChain } from "../../url/redirects.js";
import { resolveCredentials, type StoredCredentials } from "./credentials.js";
import type { Plan } from "./plan.js";
import type { AllSettings } from "./table.js";
import { ALL_DEFAULTS, ORDERS } from "./table.js";

/** A run's settings and roots: those of the stored crawl, with the plan laid over them. */
export interface ResolvedPlan {
  settings: AllSettings;
  roots: Root[];
  /** The roots of this run's seeds. */
  seeds: Root[];
  /** The roots that this run takes out: seeds, and the places where only they have landed. */
  removing: Root[];
  /** The seeds that it was asked to take out, also if that is done already. */
  removedSeeds: string[];
  /** The URLs of all roots that are out after this run. */
  formerRoots: string[];
  credentials: Credentials;
  warnings: string[];
  /** When the headers of its requests last changed. */
  headersSince: number;
  /** To be stored with the run. */
  values: Record<string, unknown>;
}

/** A seed that is given again keeps the higher of its two sources. */
const TRUST: Root["source"][] = ["landing", "guest", "listed", "named"];

const SEEDS_SHOWN = 3;

/** Only what the user chose is stored, so that a better default reaches old crawls too. */
export async function storedSettings(store: StoreReader): Promise<AllSettings> {
  return withDefaults((await store.value<Partial<AllSettings>>("settings")) ?? {});
}

interface HeadersMark {
  mark: number;
  since: number;
}

/** Enough to tell that the headers differ from the last run's, and with 16 bits too little to give a secret away. */
function markOfHeaders(
  { userAgent, contact, header }: AllSettings,
  { headers, byOrigin, cookies, storage, login }: Credentials,
): number {
  const jar = [...cookies.map(({ name, value }) => [name, value]), ...(storage ?? []), ...(login ? [login.name] : [])];
  return fingerprintOf(JSON.stringify([userAgent, contact, header, headers, [...byOrigin.values()], jar])) % 2 ** 16;
}

/** Strangers' scripts are not run unless the user asks for it. */
function withDefaults(chosen: Partial<AllSettings>): AllSettings {
  const header = chosen.header?.filter((field) => !isSecretHeader(field)) ?? [];
  return { ...ALL_DEFAULTS, ...(chosen.scope === "any" && { render: "never" }), ...chosen, header };
}

/** `maxPages` is a limit for this run alone. The options named in `unstored` are this run's alone too. */
export async function resolvePlan(
  plan: Plan,
  store: StoreReader,
  { maxPages, unstored = [] }: { maxPages?: number; unstored?: readonly string[] } = {},
): Promise<ResolvedPlan> {
  const kept = (await store.value<Record<string, unknown>>("settings")) ?? {};
  const merged = { ...kept, ...plan.changes };
  const chosen = Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== null && value !== Infinity));
  const settings = withDefaults(chosen);
  const storedSecrets = (chosen as Partial<AllSettings>).header?.filter(isSecretHeader) ?? [];
  if (storedSecrets.length > 0) Object.assign(chosen, { header: settings.header });
  settings.maxPages = maxPages ?? settings.maxPages;
  if (settings.ascend && settings.scope === "prefix") settings.scope = "host";
  checkOrder(settings);

  const earlier = await store.roots();
  const before = await store.value<StoredCredentials>("credentials");
  const { credentials, stored, warnings } = resolveCredentials(plan, settings.login, {
    before,
    roots: earlier,
    storedSecrets,
  });
  for (const name of unstored) Object.assign(chosen, { [name]: kept[name] });
  if (unstored.includes("proxy")) stored.proxy = before?.proxy ?? false;
  const mark = markOfHeaders(settings, credentials);
  const marked = await store.value<HeadersMark>("headers");
  const was = marked?.mark ?? (before?.site.length ? mark : markOfHeaders(await storedSettings(store), NO_CREDENTIALS));
  const headers = { mark, since: was === mark ? (marked?.since ?? 0) : Date.now() };

  const roots = new Map(earlier.map((root) => [urlKey(root.url), root]));
  const former = await store.roots(true);
  const removedSeeds = findRoots(plan, [...earlier, ...former]);
  const removing = await withLandings(store, earlier, removedSeeds);
  for (const { url } of removing) roots.delete(urlKey(url));
  const seeds = new Map<string, Root>();
  for (const seed of plan.seeds) {
    const key = urlKey(seed.url);
    const known = roots.get(key);
    const source = known && TRUST.indexOf(known.source) > TRUST.indexOf(seed.source) ? known.source : seed.source;
    const root = { url: known?.url ?? seed.url, source, folder: known?.folder, weight: seed.weight ?? known?.weight };
    roots.set(key, root);
    seeds.set(key, root);
  }
  return {
    settings,
    roots: [...roots.values()],
    seeds: [...seeds.values()],
    removing,
    removedSeeds,
    formerRoots: [...removing, ...former].flatMap(({ url }) => (roots.has(urlKey(url)) ? [] : url)),
    credentials,
    warnings,
    headersSince: headers.since,
    values: { settings: chosen, credentials: stored, headers },
  };
}

/** The stored URLs of the roots that a plan is to remove. */
function findRoots({ remove, seeds }: Plan, known: readonly Root[]): string[] {
  if (remove.length === 0) return [];
  const urls = new Map(known.map(({ url }) => [urlKey(url), url]));
  const added = new Set(seeds.map(({ url }) => urlKey(url)));
  return [...new Set(remove.map(urlKey))].map((key) => {
    if (added.has(key)) throw new InputError(`${key} is given both as a seed and to --remove. Leave one of them out.`);
    if (urls.has(key)) return urls.get(key)!;
    const all = known.flatMap(({ url, source }) => (source === "landing" || source === "removed" ? [] : url));
    const alike = all.filter((url) => siteOf(originOf(url)) === siteOf(originOf(key)));
    const shown = (alike.length > 0 ? alike : all).slice(0, SEEDS_SHOWN);
    const advice = shown.length > 0 ? `Give --remove one such as ${listed(shown, "or")}` : "It has none.";
    throw new InputError(`${key} is no seed of this crawl. ${advice}`);
  });
}

/** The roots with these URLs, and the places where they land, unless another seed lands there too. */
async function withLandings(store: StoreReader, roots: readonly Root[], urls: readonly string[]): Promise<Root[]> {
  if (urls.length === 0) return [];
  const named = new Set(urls);
  const keysFrom = async (url: string): Promise<string[]> =>
    (await redirectChain(store, url)).map(({ record }) => record.key);
  const reached = new Set<string>();
  for (const url of named) for (const key of await keysFrom(url)) reached.add(key);
  const [landings, seeds] = [new Map<string, Root>(), roots.filter(({ source }) => source !== "landing")];
  for (const root of roots)
    if (root.source === "landing" && reached.has(urlKey(root.url))) landings.set(urlKey(root.url), root);
  for (const { url } of seeds) {
    if (named.has(url) || landings.size === 0) continue;
    for (const key of await keysFrom(url)) {
      if (named.has(landings.get(key)?.url ?? ""))
        throw new InputError(`${key} is no seed, but the place where the seed ${url} lands. Remove that one.`);
      landings.delete(key);
    }
  }
  return [...seeds.filter(({ url }) => named.has(url)), ...landings.values()];
}

export function checkHasSeeds({ roots, removedSeeds, formerRoots }: ResolvedPlan, where: string): void {
  if (roots.length + removedSeeds.length > 0) return;
  if (formerRoots.length === 0) throw noSeeds(where);
  throw new InputError(`All seeds of the crawl in ${where} have been removed. Give a URL to go on from.`);
}

/** What `resolvePlan` would refuse, before a folder is made for nothing. An example is the seed if there is no other. */
export function checkNewCrawl(plan: Plan, where: string): void {
  const given = Object.entries(plan.changes).filter(([, value]) => value !== null);
  const settings: AllSettings = { ...ALL_DEFAULTS, ...Object.fromEntries(given) };
  checkOrder(settings);
  if (plan.remove.length > 0) throw new InputError(`There is no crawl in ${where} to remove a seed from. Check --dir.`);
  if (plan.seeds.length === 0) plan.seeds = settings.like.map((url) => ({ url, source: "named" }));
  if (plan.seeds.length === 0) throw noSeeds(where);
}

function noSeeds(where: string): InputError {
  return new InputError(
    `There is no crawl in ${where} to resume. Give a URL to start one: dragline crawl https://example.com/`,
    { withoutCommand: `There is no crawl in ${where} to resume. Give a URL to start one.` },
  );
}

export function orderOf(settings: AllSettings): Order {
  return ORDERS[settings.order]({ hasTopic: hasTopic(settings) });
}

function checkOrder(settings: AllSettings): void {
  const { order } = settings;
  if (orderOf(settings).needsTopic && !hasTopic(settings)) {
    throw new InputError(`--order ${order} needs a topic. Give --topic WORDS or --like URL, or choose another order.`);
  }
}
