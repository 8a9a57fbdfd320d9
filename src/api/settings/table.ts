import {
  choice,
  duration,
  limit,
  listOf,
  type Parser,
  size,
  text,
  toggle,
  wholeNumber,
} from "../../model/option-values.js";
import { ORDERS, RENDER_MODES, SCOPES } from "../../model/settings.js";
import { parseProxy } from "../../url/service-address.js";
import type { OptionName } from "./options.js";
import { example, topic } from "./topic-values.js";
import { contact, glob, headerFields, login, origin, pinnedHost } from "./web-values.js";

export interface OptionSpec<T = unknown> {
  /** What its flag takes, as help shows it. A switch has none. */
  takes?: string;
  help: string;
  parse: Parser<T>;
  repeatable?: boolean;
  /** It names a file, which a settings file gives relative to itself. */
  file?: boolean;
  /** A variable that the command reads in its absence, to keep a secret off the command line. */
  variable?: string;
}

const DAY_MS = 24 * 3600_000;

/** Every option of a crawl, in the groups that help shows. Flags, settings files and the library all read this. */
export const OPTION_GROUPS = {
  "What to crawl": {
    seeds: {
      takes: "file",
      parse: listOf(text),
      repeatable: true,
      file: true,
      help: "URLs as a list, CSV, JSON or sitemap; - is stdin",
    },
    config: { takes: "file", parse: text, help: "these settings as JSON or YAML" },
    scope: { takes: "kind", parse: choice(SCOPES), help: "prefix (the seed's folder; default), host, domain or any" },
    include: { takes: "glob", parse: listOf(glob), repeatable: true, help: "only URLs that match; * matches anything" },
    exclude: { takes: "glob", parse: listOf(glob), repeatable: true, help: "no URLs that match" },
    blockHosts: {
      takes: "file",
      parse: (value) => (Array.isArray(value) ? listOf(text)(value) : text(value)),
      file: true,
      help: "hosts and domains never to contact",
    },
    depth: { takes: "n", parse: limit(wholeNumber(0)), help: "links followed from a seed, which is depth 0" },
    assets: { parse: toggle, help: "also fetch images, styles, scripts, fonts, audio and video" },
    external: { parse: toggle, help: "contact no host outside the scope, whatever a page needs" },
    sitemaps: { parse: toggle, help: "do not read robots.txt's sitemaps or /sitemap.xml" },
    ascend: { parse: toggle, help: "also try each parent folder of each URL; widens prefix scope to host" },
    scriptLinks: { parse: toggle, help: "try URLs found in scripts, JSON and event handlers" },
    forms: { parse: toggle, help: "reach pages behind GET forms and server-side image maps" },
    formBudget: { takes: "n", parse: wholeNumber(1), help: "queries for each form (default: 500)" },
    guards: { parse: toggle, help: "do not look for traps and duplicates" },
    trust: {
      takes: "glob",
      parse: listOf(glob),
      repeatable: true,
      help: "never take these URLs for a trap or a duplicate",
    },
    render: {
      takes: "when",
      parse: choice(RENDER_MODES),
      help: "run pages in a browser: auto (those that need it; default), always or never",
    },
    region: { takes: "css", parse: text, help: "count only changes in this part of a page" },
    retryFailed: { parse: toggle, help: "queue the failed URLs again" },
  },
  "What first": {
    order: { takes: "name", parse: choice(ORDERS), help: `${ORDERS.join(", ")} (default: auto)` },
    topic: { takes: "words", parse: topic, help: "fetch pages on this topic first" },
    like: { takes: "url", parse: listOf(example), repeatable: true, help: "fetch pages like this one first" },
  },
  Limits: {
    maxPages: {
      takes: "n",
      parse: limit(wholeNumber(1)),
      help: "stop when the crawl holds this many fetched or failed URLs",
    },
    maxPagesPerHost: { takes: "n", parse: limit(wholeNumber(1)), help: "one host's share" },
    maxTime: { takes: "time", parse: limit(duration("s")), help: "stop this run after, say, 90s or 2h" },
    maxBytes: { takes: "size", parse: limit(size), help: "stop when the crawl has downloaded, say, 5GB" },
    maxRate: { takes: "size", parse: limit(size), help: "bytes a second, in all" },
    maxSize: { takes: "size", parse: size, help: "largest body, after decoding (default: 100MB)" },
  },
  Politeness: {
    concurrency: { takes: "n", parse: wholeNumber(1), help: "requests in flight, in all (default: 256)" },
    perHost: { takes: "n", parse: wholeNumber(1), help: "requests in flight to one host (default: 2; loopback 16)" },
    perAddress: {
      takes: "n",
      parse: wholeNumber(1),
      help: "the same for hosts that share an address (default: 8; loopback none)",
    },
    delay: {
      takes: "ms",
      parse: duration("ms", { zero: true, mostMs: 600_000 }),
      help: "least time between requests to a host (default: 250; --scope any 1000; loopback 0)",
    },
    timeout: { takes: "seconds", parse: duration("s", { mostMs: DAY_MS }), help: "for a whole response (default: 60)" },
    retries: {
      takes: "n",
      parse: wholeNumber(0),
      help: "further tries after a network error, 408, 429 or 5xx (default: 2)",
    },
    userAgent: { takes: "text", parse: text, help: "the User-Agent header (default: dragline/VERSION)" },
    contact: { takes: "url", parse: contact, help: "where site owners can reach you; added to the User-Agent" },
    ignoreRobots: { parse: toggle, help: "disregard robots.txt and nofollow, on a site of your own" },
  },
  Access: {
    header: {
      takes: "line",
      parse: headerFields,
      repeatable: true,
      variable: "DRAGLINE_HEADER",
      help: '"Name: value", sent to the seeds\' origins only; a secret unless known to be harmless',
    },
    user: {
      takes: "name:password",
      parse: login,
      variable: "DRAGLINE_USER",
      help: "basic authentication, for the same origins",
    },
    cookies: { takes: "file", parse: text, file: true, variable: "DRAGLINE_COOKIES", help: "a Netscape cookies.txt" },
    credentialsFor: {
      takes: "origin",
      parse: listOf(origin),
      repeatable: true,
      help: "send those three here, and to no other seed that is new",
    },
    allowPost: {
      takes: "glob",
      parse: listOf(glob),
      repeatable: true,
      help: "let rendered pages POST here, even if that may change something",
    },
    anonymous: { parse: toggle, help: "go on without the credentials that the crawl was made with" },
    proxy: {
      takes: "url",
      parse: (value) => parseProxy(String(value)),
      variable: "DRAGLINE_PROXY",
      help: "an http, https, socks5 or socks5h proxy",
    },
    resolve: {
      takes: "host:port:address",
      parse: listOf(pinnedHost),
      repeatable: true,
      help: "connect there, whatever DNS says",
    },
    ca: { takes: "file", parse: text, file: true, help: "also trust these PEM certificates" },
    insecure: { parse: toggle, help: "do not check certificates" },
    allowPrivate: { parse: toggle, help: "follow links to loopback, private and link-local addresses" },
  },
  "This machine": {
    browser: {
      takes: "path",
      parse: text,
      variable: "DRAGLINE_BROWSER",
      help: "the Chromium or Chrome to render with; never stored",
    },
    threads: { takes: "n", parse: wholeNumber(1, 64), help: "threads that do the work (default: by cores and load)" },
    cacheUrls: { takes: "n", parse: wholeNumber(16), help: "URLs kept in memory (default: 100000)" },
    cacheHosts: { takes: "n", parse: wholeNumber(4), help: "hosts kept in memory (default: 10000)" },
  },
  "Cluster, with --db": {
    queue: { takes: "url", parse: text, help: "Redis or Valkey, as redis://HOST (or $DRAGLINE_QUEUE)" },
    archive: { takes: "place", parse: text, help: "where the WARC files go: s3://BUCKET/PREFIX, or a shared folder" },
    detach: { parse: toggle, help: "only record the run, and leave it to the workers" },
  },
} satisfies Record<string, Partial<Record<OptionName, OptionSpec>>>;

type Groups = typeof OPTION_GROUPS;
type SpecOf<Name> = {
  [Group in keyof Groups]: Name extends keyof Groups[Group] ? Groups[Group][Name] : never;
}[keyof Groups];

/** Options after their checks. */
export type Parsed = { [Name in OptionName]?: (SpecOf<Name> extends OptionSpec<infer T> ? T : never) | null };

export const OPTIONS: Record<OptionName, OptionSpec> = Object.assign({}, ...Object.values(OPTION_GROUPS));
