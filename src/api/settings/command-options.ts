// The options of each command but `crawl` and `export`, for its flags and for its call in the library.

import { PURPOSES } from "../../content/robots/usage.js";
import { InputError } from "../../model/errors.js";
import { SEVERITIES } from "../../model/findings.js";
import { duration, hostName, listOf, moment, type Parser, size, wholeNumber } from "../../model/option-values.js";
import type { FlagTable } from "../../model/options.js";
import { REASONS, STATES } from "../../model/records.js";
import { glob } from "../../model/web-values.js";
import { INCLUDE_NOINDEX } from "../../products/export/format.js";

export { DOCUMENT_TYPES } from "../../content/documents/registry.js";
export { PURPOSES };
export const CHECK_FORMATS = ["text", "json", "junit", "csv", "html"] as const;

const webhookUrl: Parser<URL> = (value) => {
  const url = URL.parse(String(value));
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new InputError("must be an http or https URL.");
};

export const RECRAWL_OPTIONS = {
  due: { type: "switch", help: "only the pages that are due, by how often they change" },
  all: { type: "switch", help: "every page, also with --watch, and every URL that failed" },
  resume: { type: "switch", help: "finish the latest recrawl: only the pages that it has not checked" },
  /** A number of requests. Sitemaps and feeds are not counted. */
  budget: { takes: "n", parse: wholeNumber(1), help: "check only the n pages that are most worth it now, due or not" },
  /** Until `signal` or `maxTime` ends it. */
  watch: { type: "switch", help: "keep going, round after round" },
  /** From one round's start to the next: seconds, or text such as `"15m"`. */
  every: {
    type: "amount",
    takes: "time",
    parse: duration("s", { mostMs: 24 * 86_400_000 }),
    help: "with --watch, the time between rounds (default: follows the changes)",
  },
  /** Each change is posted at least once. */
  webhook: {
    type: "url",
    takes: "url",
    parse: webhookUrl,
    variable: "DRAGLINE_WEBHOOK",
    help: "post each change there as JSON",
  },
  webhookAll: { type: "switch", help: "post all that changes --all shows" },
  /** Makes sure that each seed's host is contacted, so that `unreachable` is complete. */
  failOnUnreachable: { type: "switch", help: "exit 1 if a seed's host cannot be reached" },
  /** With a `budget`, it fetches no more than that. */
  acceptOutage: { type: "switch", help: "treat what looked like an outage as real changes, and fetch every page" },
} as const satisfies FlagTable;

export const LEASE_SECONDS = 30;

export const WORKER_OPTIONS = {
  untilDone: { type: "switch", default: false, help: "leave when the run has ended, and do not wait for the next" },
  /** With `untilDone` it finishes the index before it leaves. */
  index: { type: "switch", default: false, help: "keep the search index up to date, with the other workers' help" },
  /** Seconds, or text such as `"1m"`. */
  lease: {
    type: "amount",
    takes: "seconds",
    parse: duration("s", { mostMs: 3600_000 }),
    default: LEASE_SECONDS,
    help: `how long a silent worker keeps its shards (default: ${LEASE_SECONDS})`,
  },
} as const satisfies FlagTable;

export const PRUNE_OPTIONS = {
  keep: { takes: "n", parse: wholeNumber(0), help: "the most pages to keep" },
  keepSize: {
    type: "amount",
    takes: "size",
    parse: size,
    help: "the most room that the archive may take, such as 5GB",
  },
  keepVersions: { takes: "n", parse: wholeNumber(1), help: "the most versions to keep of each page" },
  dryRun: { type: "switch", default: false, help: "change nothing, and list the pages that would go" },
} as const satisfies FlagTable;

export const REPAIR_OPTIONS = {
  archive: { type: "text", takes: "place", help: "for a cluster whose database is lost, where its WARC files are" },
  queue: { type: "text", takes: "url", help: "for that cluster, its Redis or Valkey (or $DRAGLINE_QUEUE)" },
} as const satisfies FlagTable;

export const IMPORT_OPTIONS = {
  queue: { type: "text", takes: "url", help: "for a new cluster crawl, its Redis or Valkey (or $DRAGLINE_QUEUE)" },
  archive: { type: "text", takes: "place", help: "for a new cluster crawl, where its WARC files go" },
} as const satisfies FlagTable;

export const PAGES_OPTIONS = {
  state: { type: STATES, takes: "state", help: "only those queued, fetched, failed, skipped or retired" },
  reason: {
    type: REASONS,
    takes: "reason",
    help: "only those that failed or were skipped for this reason, such as robots",
  },
  /** With or without a port. */
  host: { takes: "host", parse: hostName, help: "only those of this host" },
} as const satisfies FlagTable;

export const SHOW_OPTIONS = {
  at: {
    type: "moment",
    takes: "time",
    parse: moment,
    help: "the version that was current then: a date, or a time ago such as 7d",
  },
  /** In UTF-8, in place of what the server sent. */
  rendered: { type: "switch", help: "the document that the browser made of it" },
  screenshot: { type: "switch", help: "its picture from --screenshots, in PNG" },
} as const satisfies FlagTable;

export const CHANGES_OPTIONS = {
  /** Without it, the changes are those that the latest run found. */
  since: { type: "moment", takes: "time", parse: moment, help: "all changes since a date, or a time ago such as 7d" },
  all: { type: "switch", help: "also the links in menus, and the pages that exports leave out" },
  /** A folder or a database. That crawl counts as the earlier. */
  against: { type: "text", takes: "folder", help: "compare with another crawl, path by path" },
  /** By default the crawl's own. */
  region: { type: "text", takes: "css", help: "with --against, compare only this part of each page" },
} as const satisfies FlagTable;

export const SEARCH_OPTIONS = {
  limit: { takes: "n", parse: wholeNumber(1), default: 10, help: "how many hits (default: 10)" },
  offset: { takes: "n", parse: wholeNumber(0), default: 0, help: "skip this many hits" },
  purpose: { type: PURPOSES, takes: "use", help: "leave out what publishers refuse for search, ai-input or ai-train" },
  includeNoindex: INCLUDE_NOINDEX,
} as const satisfies FlagTable;

export const COPIES_OPTIONS = {
  limit: { takes: "n", parse: wholeNumber(1), default: 50, help: "pages for each file (default: 50)" },
  includeNoindex: INCLUDE_NOINDEX,
} as const satisfies FlagTable;

export const INDEX_OPTIONS = {
  rebuild: { type: "switch", help: "throw the index away and make it again from the archive" },
  threads: { takes: "n", parse: wholeNumber(1, 64), help: "threads that read pages (default: by cores and work)" },
} as const satisfies FlagTable;

export const CHECK_OPTIONS = {
  html: { type: "switch", default: false, help: "validate the markup too" },
  ignore: {
    type: "list",
    takes: "glob",
    parse: listOf(glob),
    default: [],
    help: "neither request nor report these URLs; repeatable",
  },
  /** Links to the first URL and below are checked at the second. */
  map: {
    type: "list",
    takes: "from=to",
    default: [],
    help: "check links to one address at another, or in the folder; repeatable",
  },
  /** The least severity that keeps the check from passing. */
  failOn: {
    type: SEVERITIES,
    takes: "severity",
    default: "error",
    help: "exit 1 for any error (default) or also for any warning",
  },
} as const satisfies FlagTable;

export const LOGIN_OPTIONS = {
  out: { type: "text", takes: "file", help: "where to save the session; only you can read it" },
  browser: { type: "text", takes: "path", variable: "DRAGLINE_BROWSER", help: "the Chromium or Chrome to open" },
  insecure: { type: "switch", help: "do not check certificates" },
} as const satisfies FlagTable;
