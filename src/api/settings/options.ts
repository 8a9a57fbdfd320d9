import type { OrderName, RENDER_MODES, ScopeKind } from "../../model/settings.js";

/** A number of bytes, or text such as `"5MB"`. */
export type Size = number | string;
type OneOrMore<T> = T | readonly T[];

/** The flags of `dragline crawl` in camelCase, with the same units. docs/crawling.md describes each. */
interface Flags {
  /** Files of seed URLs. */
  seeds: OneOrMore<string>;
  /** A JSON or YAML file of these options. Those given beside it win. */
  config: string;
  scope: ScopeKind;
  include: OneOrMore<string>;
  exclude: OneOrMore<string>;
  /** A file, or the hosts themselves. */
  blockHosts: string | readonly string[];
  depth: number;
  assets: boolean;
  external: boolean;
  sitemaps: boolean;
  guards: boolean;
  trust: OneOrMore<string>;
  maxPages: number;
  maxPagesPerHost: number;
  /** Seconds, or text such as `"2h"`. It holds for one run. */
  maxTime: number | string;
  maxBytes: Size;
  maxRate: Size;
  maxSize: Size;
  order: OrderName;
  topic: string;
  like: OneOrMore<string>;
  ascend: boolean;
  scriptLinks: boolean;
  forms: boolean;
  formBudget: number;
  region: string;
  render: (typeof RENDER_MODES)[number];
  /** The program to render with. It holds for one run. */
  browser: string;
  concurrency: number;
  perHost: number;
  perAddress: number;
  /** Milliseconds, or text such as `"2s"`. */
  delay: number | string;
  /** Seconds, or text such as `"2m"`. */
  timeout: number | string;
  retries: number;
  retryFailed: boolean;
  ignoreRobots: boolean;
  threads: number;
  cacheUrls: number;
  cacheHosts: number;
  userAgent: string;
  contact: string;
  header: OneOrMore<string> | Readonly<Record<string, string>>;
  /** A Netscape cookies.txt file. */
  cookies: string;
  /** `name:password`. */
  user: string;
  /** The origins that get the credentials, beside those that had them before. This run's other seeds never get any. */
  credentialsFor: OneOrMore<string>;
  /** Patterns of the URLs to which a rendered page may send any POST. */
  allowPost: OneOrMore<string>;
  /** Go on without the credentials that the crawl was made with. */
  anonymous: boolean;
  proxy: string;
  resolve: OneOrMore<string>;
  /** A PEM file. */
  ca: string;
  insecure: boolean;
  allowPrivate: boolean;
  /** For a cluster crawl: `redis://…`, and `s3://BUCKET/PREFIX` or a shared folder. */
  queue: string;
  archive: string;
  /** Only record the run, and leave it to the workers. */
  detach: boolean;
}

/** An option that is left out keeps the value stored with the crawl, and `null` puts it back to its default. */
export type Options = { [Name in keyof Flags]?: Flags[Name] | null };
export type OptionName = keyof Flags;
