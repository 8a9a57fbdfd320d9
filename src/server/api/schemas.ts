// What the HTTP API returns. The OpenAPI document, the web page's types and the MCP tools' results all come from these.

import { z } from "@hono/zod-openapi";
import { DOCUMENT_TYPES } from "../../api/settings/command-options.js";
import { OPTIONS, optionsOf } from "../../api/settings/table.js";
import { PAGE_KINDS } from "../../model/document.js";
import { SEVERITIES } from "../../model/findings.js";
import type { OptionSpec } from "../../model/options.js";
import { REASONS, STATES } from "../../model/records.js";

export const count = z.number().int().nonnegative();
const time = z.string().meta({ format: "date-time" });
const counts = <Name extends string>(names: readonly Name[]) => z.partialRecord(z.enum(names), count);

export const CHANGE_KINDS = ["added", "changed", "removed", "moved"] as const;
const UNLISTED_KINDS = ["noindex", "copies", "soft404", "listings"] as const;

const Fault = z.object({ error: z.string().describe("The cause, and what to do about it.") }).openapi("Fault");

export const Page = z
  .object({
    url: z.string(),
    state: z.enum(STATES),
    status: count.optional(),
    reason: z.enum(REASONS).optional(),
    rule: z.string().optional().describe("The reason in full."),
    type: z.enum(DOCUMENT_TYPES).optional(),
    mediaType: z.string().optional(),
    title: z.string().optional(),
    depth: count,
    via: z.string().optional().describe("The page, redirect or sitemap that led here."),
    location: z.string().optional().describe("Where a redirect leads."),
    duplicateOf: z.string().optional(),
    similarTo: z.string().optional(),
    soft404: z.boolean().optional(),
    unrenewed: z.boolean().optional().describe("Its last try failed, so all else is of the visit before."),
    noindex: z.boolean().optional(),
    rendered: z.boolean().optional(),
    screenshot: z.boolean().optional(),
    guessed: z.enum(["script", "form"]).optional(),
    relevance: z.number().optional(),
    bytes: count.optional(),
    note: z.string().optional(),
    fetchedAt: time.optional(),
  })
  .openapi("Page");

export const LinkedPage = Page.extend({ embedded: z.boolean().optional() });

const PastVisit = z.object({
  at: time,
  status: count.optional(),
  failure: z.string().optional(),
  location: z.string().optional(),
  title: z.string().optional(),
  version: count.optional().describe("Counts the page's distinct bodies from 1."),
  stored: z.boolean(),
});

export const PageDetails = Page.extend({
  rank: z.number().optional().describe("PageRank, where 1 is the mean."),
  unlisted: z.enum(UNLISTED_KINDS).optional().describe("Why search and text exports leave it out."),
  path: z.array(z.string()).describe("The URLs from a seed to this one."),
  history: z.array(PastVisit).describe("Oldest first."),
  objection: z.string().optional().describe("For one that is not well: why /api/page/fetch would refuse it."),
  removed: z
    .object({ at: time, copyAt: time.optional() })
    .optional()
    .describe("When it was found to be removed, and the time of the last good copy, which its content is then of."),
});

export const Section = z.object({
  url: z.string().describe("After redirects."),
  text: z.string().optional().describe("How the page goes on from that anchor, if it has it."),
});

export const Shown = z.object({ url: z.string().optional() });

export const Content = z.object({
  markdown: z.string(),
  metadata: z.record(z.string(), z.any()),
  error: z.string().optional().describe("Why it has no text."),
});

export const Difference = z.object({
  diff: z.string().optional().describe("A passage to a line, with `[-removed-]` and `{+added+}` words."),
  parts: z
    .array(z.object({ type: z.enum(["same", "removed", "added"]), text: z.string() }))
    .optional()
    .describe("The same in pieces, since a page's own text may hold those marks."),
  linksAdded: z.array(z.string()).optional(),
  linksRemoved: z.array(z.string()).optional(),
});

export const Change = z
  .object({
    url: z.string(),
    kind: z.enum(CHANGE_KINDS),
    at: time,
    location: z.string().optional().describe("Where it has moved to."),
    ...Difference.shape,
  })
  .openapi("Change");

export const NumberedChange = Change.extend({
  from: count.optional().describe("With `to`, the versions that /api/page/diff takes for this change."),
  to: count.optional(),
});

export const LastRecrawl = z.object({
  startedAt: time,
  checked: count.describe("Stored pages that have been confirmed, replaced or found to be removed since."),
  unchecked: count.describe("Those that were to be, and keep their older version. `resume` asks for them."),
  causes: z.array(z.object({ rule: z.string(), pages: count })).describe("The most common, of those that were tried."),
});

export function sliceOf<Item extends z.ZodType>(item: Item) {
  const next = z.string().optional().describe("Give it as `after` to go on. A short or empty slice may have one too.");
  return z.object({ items: z.array(item), next });
}

const behind = count.describe("How many pages the index still lacks. It is catching up.");

export const Links = sliceOf(LinkedPage).extend({ behind: behind.optional() });

export const Hit = z.object({
  url: z.string(),
  title: z.string(),
  snippet: z.string(),
  highlights: z.array(z.array(count)).describe("Start and end of each match in the snippet, in UTF-16 units."),
  score: z.number(),
  type: z.enum(DOCUMENT_TYPES),
  kind: z.enum(PAGE_KINDS),
  language: z.string().optional(),
  rank: z.number().optional(),
  noindex: z.boolean().optional(),
});

export const Hits = z.object({
  hits: z.array(Hit),
  more: z.boolean(),
  noindex: count.describe("How many more pages match, up to 1,000, and are left out for being marked noindex."),
  behind,
});

const Unlisted = z
  .record(z.enum(UNLISTED_KINDS), count)
  .describe("The fetched pages of each kind that search and text exports leave out.");

export const ending = z
  .string()
  .describe("Such as complete, interrupted, max-pages, max-time, max-bytes, budget or parked.");

export const faults = z
  .array(z.enum(["no-seed", "login-page", "signed-out", "outage", "mostly-failed", "unreachable", "webhook"]))
  .describe("Why the run counts as failed, whatever its ending. Empty if it went well.");

const Outcome = z.object({
  ending,
  faults,
  visits: count,
  elapsedMs: z.number(),
  parked: z.array(z.object({ host: z.string(), cause: z.string() })),
  unlisted: Unlisted,
  changes: counts(CHANGE_KINDS).optional(),
  unchecked: count.optional().describe("The stored pages that a recrawl did not ask for."),
  unrenewed: count.optional().describe("Those that it asked for in vain. They keep their stored versions."),
  unreachable: z.array(z.string()).optional().describe("Seeds' hosts that gave a recrawl nothing but errors."),
  outages: z
    .array(z.object({ folder: z.string(), cause: z.string(), pages: count, spared: count, since: time }))
    .describe("Parts of a site that seem to be down."),
  failed: count.describe("URLs that got no usable response in this run."),
  failures: z.array(z.object({ url: z.string(), cause: z.string() })).describe("The first few."),
  seeds: z.array(Page).describe("Seeds that could not be fetched, or that answer with an error."),
  onlyPage: z.string().optional().describe("Set if the crawl got no further than this one page."),
});

const OwnRun = z.object({
  kind: z.enum(["crawl", "recrawl"]),
  state: z.enum(["running", "stopping", "ended"]),
  inFlight: count,
  warnings: z.array(z.string()),
  outcome: Outcome.optional(),
  error: z.string().optional(),
});

export const CrawlStatus = z.object({
  queued: count.describe("URLs that are known, and wait to be fetched."),
  fetched: count.describe("URLs that the whole crawl holds."),
  failed: count,
  skipped: count,
  retired: count,
  duplicates: count,
  bytes: count,
  reasons: counts(REASONS).describe("How many URLs failed or were skipped, by reason."),
  cut: count.describe("How many of them a guard or a limit has kept out."),
  running: z.boolean().describe("Whether any process is crawling."),
  lastRun: z.object({ startedAt: time, endedAt: time.optional(), ending: ending.optional() }).optional(),
  workers: z
    .array(z.object({ id: count, name: z.string(), shards: z.array(count), visits: count, joinedAt: time }))
    .optional(),
});

export const Status = CrawlStatus.extend({
  id: z.string().describe("The crawl's, as in `?crawl=`."),
  name: z.string().describe("The crawl's folder or database."),
  visits: count.describe("Of all runs, with each revisit counted."),
  run: OwnRun.optional().describe("The latest run, if this server made it."),
  outcome: Outcome.optional().describe("How the latest run ended, whoever made it. It is stored with the crawl."),
  stoppedRefresh: z.object({ startedAt: time }).optional().describe("A recrawl that `resume` would finish."),
  indexing: z.object({ step: z.string(), done: count, total: count }).optional(),
  archivePath: z
    .string()
    .describe("With `?url=`, it shows an archived copy. It holds until the server stops, or /api/sign-out."),
}).openapi("Status");

export const OptionValue = z.union([z.boolean(), z.number(), z.string(), z.array(z.string())]);

const VALUES = {
  switch: z.boolean(),
  count,
  amount: z.union([z.number(), z.string()]),
  text: z.string(),
  list: z.array(z.string()),
};

export function valueSchemaOf({ type }: OptionSpec): z.ZodType<OptionValue> {
  return typeof type === "string" ? VALUES[type as keyof typeof VALUES] : z.enum(type);
}

/** Those that a request may set, and that a crawl keeps. */
export const STORED_OPTIONS = optionsOf("request").filter((name) => "default" in OPTIONS[name]);

/** Any number may be a limit, which can be lifted. */
function storedSchemaOf(spec: OptionSpec): z.ZodType<OptionValue | undefined> {
  const mayLack = spec.default === undefined || spec.type === "count" || spec.type === "amount";
  return mayLack ? valueSchemaOf(spec).optional() : valueSchemaOf(spec);
}

export const Settings = z.object({
  seeds: z.array(z.string()).describe("The first 500, beginning with those that have answered."),
  seedCount: count,
  options: z
    .object(Object.fromEntries(STORED_OPTIONS.map((name) => [name, storedSchemaOf(OPTIONS[name])])))
    .describe("The stored ones of /api/options. One that is absent has no limit, or depends on the host."),
  fixed: z
    .array(z.enum(STORED_OPTIONS as string[]))
    .describe("Options that the server's command line has set, or keeps from being set."),
  sendsLogin: z.boolean().describe("Whether the server has credentials. They go to no origin that a request adds."),
});

const Sample = z.object({ at: count.describe("Milliseconds since 1970."), visits: count, bytes: count, queued: count });
export const Rates = z.object({ samples: z.array(Sample) });

const SPREAD = {
  urls: count.describe("Fetched, queued or failed."),
  statuses: z.record(z.string(), count),
  types: counts([...DOCUMENT_TYPES, "other"]).describe("Of those that answered 2xx."),
  depths: z
    .array(count)
    .describe("Fetched URLs by their distance from a seed. That of 10 takes in all that are deeper."),
};

/** `errors` counts the URLs that failed, or answered with 400 or above. */
const BranchCounts = z.object({
  name: z.string(),
  ...SPREAD,
  direct: count.describe("Those of `urls` that are in none of its folders."),
  ...{ fetched: count, queued: count, errors: count, traps: count, bytes: count },
});
export type Branch = z.infer<typeof BranchCounts> & { children: Branch[] };
const Branch: z.ZodType<Branch> = BranchCounts.extend({
  children: z.array(z.any().openapi({ $ref: "#/components/schemas/Branch" } as object)),
}).openapi("Branch");

export const Survey = z.object({
  hosts: z.array(Branch).describe("The largest hosts, each with its largest folders."),
  exact: z.boolean().describe("False if there were too many folders to count the small ones exactly."),
  ...SPREAD,
  traps: z.array(z.object({ host: z.string(), pattern: z.string(), barren: count, productive: count })),
});

export const Problem = z.object({
  kind: z.string(),
  severity: z.enum(SEVERITIES),
  target: z.string().optional(),
  status: count.optional(),
  message: z.string(),
  findings: count,
  pages: count.describe("How many pages hold it."),
  places: z.array(z.object({ page: z.string(), line: count.optional() })).describe("The first few."),
});

export const Findings = z.object({
  summary: z.object({
    ...{ pages: count, links: count, urls: count, errors: count, warnings: count },
    unchecked: z.array(z.object({ reason: z.string(), outside: z.boolean(), urls: count })),
  }),
  asked: z.object({ from: time, to: time }).optional().describe("The site's answers are from between these times."),
  problems: z.array(Problem).describe("Errors first."),
  truncated: z.boolean().describe("Whether there are more. The export `findings` has them all."),
});

export function reportOf<Result extends z.ZodType>(result: Result) {
  return z.object({
    result: result.optional().describe("Absent until there is a first one."),
    current: z.boolean().describe("If false, ask again for a newer result."),
    pagesRead: count.optional(),
  });
}

export const DownloadLink = z.object({
  path: z.string().describe("Good for one request within a minute."),
  empty: z.boolean().describe("The file holds no page, record or link."),
});

export function json<Schema extends z.ZodType>(schema: Schema, description: string) {
  return { description, content: { "application/json": { schema } } };
}

export const ERRORS = {
  default: json(Fault, "400: a bad request. 401: no token. 403: another Host or Origin. 404, 405, 409, 413, 500, 503."),
};

/** The responses of a route that answers 200 with JSON. */
export function returning<Schema extends z.ZodType>(schema: Schema, description: string) {
  return { 200: json(schema, description), ...ERRORS };
}

export type Page = z.infer<typeof Page>;
export type LinkedPage = z.infer<typeof LinkedPage>;
export type PageDetails = z.infer<typeof PageDetails>;
export type Links = z.infer<typeof Links>;
export type Content = z.infer<typeof Content>;
export type DownloadLink = z.infer<typeof DownloadLink>;
export type Difference = z.infer<typeof Difference>;
export type Change = z.infer<typeof Change>;
export type NumberedChange = z.infer<typeof NumberedChange>;
export type LastRecrawl = z.infer<typeof LastRecrawl>;
export type Section = z.infer<typeof Section>;
export type Shown = z.infer<typeof Shown>;
export type Hit = z.infer<typeof Hit>;
export type Hits = z.infer<typeof Hits>;
export type Outcome = z.infer<typeof Outcome>;
export type OwnRun = z.infer<typeof OwnRun>;
export type Status = z.infer<typeof Status>;
export type OptionValue = z.infer<typeof OptionValue>;
export type Settings = z.infer<typeof Settings>;
export type Sample = z.infer<typeof Sample>;
export type Rates = z.infer<typeof Rates>;
export type CrawlStatus = z.infer<typeof CrawlStatus>;
export type Survey = z.infer<typeof Survey>;
export type Problem = z.infer<typeof Problem>;
export type Findings = z.infer<typeof Findings>;
export type Slice<Item> = z.infer<ReturnType<typeof sliceOf<z.ZodType<Item>>>>;
export type Report<Result> = z.infer<ReturnType<typeof reportOf<z.ZodType<Result>>>>;
