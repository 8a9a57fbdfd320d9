import type { RunContext } from "../core/context.js";
import type { Feature, FeatureDefinition, SummaryLines } from "../core/feature.js";
import { assets } from "../features/assets/index.js";
import { cluster } from "../features/cluster/index.js";
import { forms } from "../features/forms/index.js";
import { guards } from "../features/guards/index.js";
import { preferences } from "../features/preferences/index.js";
import { recrawl } from "../features/recrawl/index.js";
import { render } from "../features/render/index.js";
import { session } from "../features/session/index.js";
import { sitemaps } from "../features/sitemaps/index.js";
import { topic } from "../features/topic/index.js";
import { trust } from "../features/trust/index.js";
import type { Settings } from "../model/settings.js";
import type { StoreReader } from "../model/store.js";

/** In the order in which their hooks are asked. Each sees a page as those before it have left it. */
const FEATURES = [
  session,
  preferences,
  trust,
  cluster,
  recrawl,
  topic,
  sitemaps,
  forms,
  assets,
  render,
  guards,
] as const;

type Registered = (typeof FEATURES)[number];
/** The members of a union in one type. */
export type AllOf<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;
type SummaryOf<Definition> = Definition extends FeatureDefinition<infer _Table, infer Summary> ? Summary : never;

/** The fields that features add to a run's summary. */
export type FeatureSummaries = AllOf<SummaryOf<Registered>>;

export const FEATURE_OPTIONS: AllOf<Registered["options"]> = Object.assign(
  {},
  ...FEATURES.map(({ options }) => options),
);

/** These choose what to fetch next, or hold pages against each other. The rest have a part in fetching a single page. */
const STEERING = [recrawl, topic, sitemaps, forms, guards] as const;

export type SteeringOption = keyof AllOf<(typeof STEERING)[number]["options"]>;

export const STEERING_OPTIONS: string[] = STEERING.flatMap(({ options }) => Object.keys(options));

/** Each is given all options and all summaries, and reads its own. */
const DEFINITIONS = FEATURES as readonly unknown[] as readonly FeatureDefinition<Record<never, never>>[];

export async function checkFeatures(given: object): Promise<void> {
  for (const definition of DEFINITIONS) await definition.check?.(given);
}

export async function createFeatures(run: RunContext, given: object): Promise<Feature[]> {
  const features: (Feature | undefined)[] = [];
  for (const definition of DEFINITIONS) features.push(await definition.create(run, run.settings, given));
  return features.filter((feature) => feature !== undefined);
}

export async function summariseFeatures(
  parts: readonly object[],
  crawl?: { store: StoreReader; settings: Settings },
): Promise<FeatureSummaries> {
  const summary = {};
  for (const definition of DEFINITIONS) Object.assign(summary, await definition.summarise?.(parts, crawl));
  return summary as FeatureSummaries;
}

export function describeFeatures(summary: FeatureSummaries & { visits: number }, dir: string): Required<SummaryLines> {
  const all = DEFINITIONS.map((definition) => definition.describe?.(summary, dir) ?? {});
  return {
    notes: all.flatMap(({ notes }) => notes ?? []),
    problems: all.flatMap(({ problems }) => problems ?? []),
    excused: Object.assign({}, ...all.map(({ excused }) => excused)),
  };
}
