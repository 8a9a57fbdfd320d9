import { hasTopic } from "../../features/topic/index.js";
import { InputError } from "../../model/errors.js";
import { fingerprintOf } from "../../model/hash.js";
import type { Order } from "../../model/order.js";
import type { Root } from "../../model/records.js";
import { type Credentials, isSecretHeader, NO_CREDENTIALS } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { urlKey } from "../../url/key.js";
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
  credentials: Credentials;
  warnings: string[];
  /** When the headers of its requests last changed. */
  headersSince: number;
  /** To be stored with the run. */
  values: Record<string, unknown>;
}

/** A seed that is given again keeps the higher of its two sources. */
const TRUST: Root["source"][] = ["landing", "guest", "listed", "named"];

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
  { headers, byOrigin, cookies }: Credentials,
): number {
  const jar = cookies.map(({ name, value }) => [name, value]);
  return fingerprintOf(JSON.stringify([userAgent, contact, header, headers, [...byOrigin.values()], jar])) % 2 ** 16;
}

/** Strangers' scripts are not run unless the user asks for it. */
function withDefaults(chosen: Partial<AllSettings>): AllSettings {
  const header = chosen.header?.filter((field) => !isSecretHeader(field)) ?? [];
  return { ...ALL_DEFAULTS, ...(chosen.scope === "any" && { render: "never" }), ...chosen, header };
}

/** `maxPages` is a limit for this run alone. */
export async function resolvePlan(plan: Plan, store: StoreReader, maxPages?: number): Promise<ResolvedPlan> {
  const merged = { ...(await store.value<Partial<AllSettings>>("settings")), ...plan.changes };
  const chosen = Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== null && value !== Infinity));
  const settings = withDefaults(chosen);
  const storedSecrets = (chosen as Partial<AllSettings>).header?.filter(isSecretHeader) ?? [];
  if (storedSecrets.length > 0) Object.assign(chosen, { header: settings.header });
  settings.maxPages = maxPages ?? settings.maxPages;
  if (settings.ascend && settings.scope === "prefix") settings.scope = "host";
  checkOrder(settings);

  const earlier = await store.roots();
  const before = await store.value<StoredCredentials>("credentials");
  const { credentials, stored, warnings } = resolveCredentials(plan, { before, roots: earlier, storedSecrets });
  const mark = markOfHeaders(settings, credentials);
  const marked = await store.value<HeadersMark>("headers");
  const was = marked?.mark ?? (before?.site.length ? mark : markOfHeaders(await storedSettings(store), NO_CREDENTIALS));
  const headers = { mark, since: was === mark ? (marked?.since ?? 0) : Date.now() };

  const roots = new Map(earlier.map((root) => [urlKey(root.url), root]));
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
    credentials,
    warnings,
    headersSince: headers.since,
    values: { settings: chosen, credentials: stored, headers },
  };
}

/** What `resolvePlan` would refuse, before a folder is made for nothing. An example is the seed if there is no other. */
export function checkNewCrawl(plan: Plan, where: string): void {
  const given = Object.entries(plan.changes).filter(([, value]) => value !== null);
  const settings: AllSettings = { ...ALL_DEFAULTS, ...Object.fromEntries(given) };
  checkOrder(settings);
  if (plan.seeds.length === 0) plan.seeds = settings.like.map((url) => ({ url, source: "named" }));
  if (plan.seeds.length === 0) throw noSeeds(where);
}

export function noSeeds(where: string): InputError {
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
