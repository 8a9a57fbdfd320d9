// The options of `scrape` and `map`, which are mostly a crawl's. Every command loads this for its help.
import { InputError } from "../../model/errors.js";
import { flagOf, limit, wholeNumber } from "../../model/option-values.js";
import type { FlagTable } from "../../model/options.js";
import { FEATURE_OPTIONS, STEERING_OPTIONS, type SteeringOption } from "../features.js";
import { OPTIONS, type OptionName, type Options, type Table } from "../settings/table.js";

export const CONTENT_OPTIONS = {
  wholePage: { type: "switch", help: "all that the page shows, with its menus, in place of its main content" },
  html: { type: "switch", help: "give the content as HTML too" },
} as const satisfies FlagTable;

export const MAP_OPTIONS = {
  limit: {
    type: "count",
    takes: "n",
    parse: limit(wholeNumber(1)),
    default: Infinity,
    help: "stop after this many pages",
  },
} as const satisfies FlagTable;

/** They are about a crawl that is kept. */
const FOR_STORED = ["remove", "retryFailed", "anonymous", "assets", "region", "queue", "archive", "detach"] as const;
const REQUEST_GROUPS = ["Politeness", "Access"] as const;
const REQUEST_BOUNDS = ["exclude", "blockHosts", "external", "maxSize", "maxRate"] as const;

type Unstored = Exclude<OptionName, (typeof FOR_STORED)[number]>;
export type MapOption = Exclude<Unstored, "screenshots">;
type RequestOption = {
  [Name in OptionName]: Table[Name]["group"] extends (typeof REQUEST_GROUPS)[number] ? Name : never;
}[OptionName];
export type ScrapeOption = Unstored &
  (RequestOption | (typeof REQUEST_BOUNDS)[number] | Exclude<keyof typeof FEATURE_OPTIONS, SteeringOption>);

const has = (names: readonly string[], name: string): boolean => names.includes(name);

const UNSTORED = Object.keys(OPTIONS).filter((name) => !has(FOR_STORED, name));

export const MAP_CRAWL_OPTIONS: string[] = UNSTORED.filter((name) => name !== "screenshots");

/** Those of the features that can change what one page gives. */
export const PAGE_FEATURE_OPTIONS: string[] = Object.keys(FEATURE_OPTIONS).filter(
  (name) => !has(STEERING_OPTIONS, name),
);

export const SCRAPE_CRAWL_OPTIONS: string[] = UNSTORED.filter(
  (name) =>
    has(REQUEST_GROUPS, OPTIONS[name as OptionName].group) || has([...REQUEST_BOUNDS, ...PAGE_FEATURE_OPTIONS], name),
);

/** Names that no crawl takes either are left for its own check. */
export function refuseOthers(call: string, taken: readonly string[], options: object): void {
  for (const [name, value] of Object.entries(options)) {
    if (value !== undefined && Object.hasOwn(OPTIONS, name) && !taken.includes(name))
      throw new InputError(`${call} does not take ${flagOf(name)}, which is for a crawl. Leave it out.`);
  }
}

/** Of the owner's options for access, these say how to connect. The rest are credentials or lead to them. */
export const CONNECTING = ["proxy", "resolve", "ca", "insecure", "allowPrivate"];

/** Those of the owner's options that hold for a page which somebody else has named. */
export function forGuests(options: object): Pick<Options, ScrapeOption> {
  const holds = (name: string): boolean =>
    SCRAPE_CRAWL_OPTIONS.includes(name) &&
    (OPTIONS[name as OptionName].group !== "Access" || CONNECTING.includes(name));
  return Object.fromEntries(Object.entries(options).filter(([name]) => holds(name)));
}
