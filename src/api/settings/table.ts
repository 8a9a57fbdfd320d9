import * as orders from "../../core/order/orders.js";
import { InputError } from "../../model/errors.js";
import { duration, limit, listOf, type Parser, text } from "../../model/option-values.js";
import {
  type Checked,
  defaultsOf,
  type Given,
  type OptionSpec,
  type OptionTable,
  type Setter,
  type Stored,
} from "../../model/options.js";
import { CORE_OPTIONS, type Settings } from "../../model/settings.js";
import { login } from "../../model/web-values.js";
import { serialise } from "../../url/key.js";
import { parseSeed } from "../../url/seed.js";
import { FEATURE_OPTIONS } from "../features.js";

const origin: Parser<string> = (value) => {
  const url = parseSeed(text(value));
  if (url.href === `${url.origin}/`) return url.origin;
  throw new InputError(`takes an origin, without a path or a login. Give ${url.origin}`);
};

const seedUrl: Parser<string> = (value) => serialise(parseSeed(value instanceof URL ? value.href : text(value)))!;

export const ORDERS = { ...orders };
export type OrderName = keyof typeof ORDERS;
/** Sorted, since loaders differ in how they order the exports of a module. */
export const ORDER_NAMES = Object.keys(ORDERS).sort() as OrderName[];

/** The options that say how a run is set up. */
const RUN_OPTIONS = {
  /** Files of seed URLs. */
  seeds: {
    group: "What to crawl",
    type: "list",
    takes: "file",
    file: true,
    help: "read seeds from a list, CSV, JSON or sitemap; - is stdin",
  },
  /** URLs that are to be seeds no longer. */
  remove: {
    group: "What to crawl",
    type: "list",
    takes: "url",
    parse: listOf(seedUrl),
    also: ["request"],
    label: "Addresses to remove",
    help: "take this seed out of the crawl, and keep what was fetched",
  },
  /** A JSON or YAML file of these options. Those given beside it win. */
  config: { group: "What to crawl", type: "text", takes: "file", help: "read these settings from a JSON or YAML file" },
  retryFailed: {
    group: "What to crawl",
    type: "switch",
    also: ["request"],
    label: "Try failed URLs again",
    help: "queue the failed URLs again",
  },
  order: {
    group: "What to fetch first",
    type: ORDER_NAMES,
    takes: "name",
    default: "auto",
    also: ["request"],
    label: "Order",
    help: `${ORDER_NAMES.join(", ")} (default: auto)`,
  },
  /** Seconds, or text such as `"2h"`. */
  maxTime: {
    group: "Limits",
    type: "amount",
    takes: "time",
    parse: limit(duration("s")),
    also: ["request", "worker"],
    label: "Time for this run",
    help: "stop this run after, say, 90s or 2h",
  },
  /** `name:password`. */
  user: {
    group: "Access",
    type: "text",
    takes: "name:password",
    parse: login,
    also: ["serve", "mcp", "worker"],
    variable: "DRAGLINE_USER",
    help: "the account for --login, or else for basic authentication at the seeds' origins",
  },
  cookies: {
    group: "Access",
    type: "text",
    takes: "file",
    also: ["serve", "mcp", "worker"],
    file: true,
    variable: "DRAGLINE_COOKIES",
    help: "a file from `dragline login`, a Playwright storage state, or a cookies.txt",
  },
  credentialsFor: {
    group: "Access",
    type: "list",
    takes: "origin",
    parse: listOf(origin),
    also: ["serve", "mcp", "worker"],
    help: "send headers, login and cookies here, and to no other seed that is new",
  },
  anonymous: {
    group: "Access",
    type: "switch",
    also: ["serve", "mcp", "worker"],
    help: "go on without the credentials that the crawl was made with",
  },
  queue: {
    group: "Cluster, with --db",
    type: "text",
    takes: "url",
    also: ["serve", "mcp", "worker"],
    help: "Redis or Valkey, as redis://HOST (or $DRAGLINE_QUEUE)",
  },
  archive: {
    group: "Cluster, with --db",
    type: "text",
    takes: "place",
    also: ["serve", "mcp"],
    help: "where the WARC files go: s3://BUCKET/PREFIX, or a shared folder",
  },
  detach: { group: "Cluster, with --db", type: "switch", help: "only record the run, and leave it to the workers" },
} as const satisfies OptionTable;

const TABLE = { ...RUN_OPTIONS, ...CORE_OPTIONS, ...FEATURE_OPTIONS };

export type Table = typeof TABLE;
export type OptionName = keyof Table;
/** The flags of `dragline crawl` in camelCase, with the same units. docs/reference/cli.md describes each. */
export type Options = Given<Table>;
export type Parsed = Checked<Table>;
export type AllSettings = Settings & Omit<Stored<Table>, keyof Settings>;

/** Every option of a crawl. Flags, settings files, the library and the HTTP API all read this. */
export const OPTIONS: Record<OptionName, OptionSpec> = TABLE;
export const ALL_DEFAULTS = defaultsOf(TABLE) as AllSettings;

/** The stored values of the options that the rules depend on. */
export function rulesMarkOf(settings: AllSettings): unknown {
  return Object.entries(OPTIONS).flatMap(([name, spec]) =>
    spec.affectsRules ? [settings[name as keyof AllSettings]] : [],
  );
}

export function optionsOf(setter: Setter): OptionName[] {
  return (Object.keys(OPTIONS) as OptionName[]).filter((name) => OPTIONS[name].also?.includes(setter));
}
