// Firecrawl's requests and answers. A field is listed only with the values that are honoured, so all else is refused.
// Version 1 has other names for a few fields, which clients send to either version.
import { z } from "@hono/zod-openapi";
import { HttpError } from "../errors.js";

export const MAX_PAGES = 100_000;
const MAX_BATCH = 10_000;

/** Forms send null or "" for a field that was left empty. */
function withoutBlanks(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null && field !== ""));
}

function fields<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.preprocess(withoutBlanks, z.strictObject(shape));
}

/** A field of which some values ask for what is done anyway. */
function only<const Value extends string | boolean>(values: Value[], cause: string) {
  const error = ({ input }: { input: unknown }): string => `${JSON.stringify(input)} is not supported, since ${cause}`;
  return z.literal(values, { error }).optional();
}

function empty(cause: string) {
  const isEmpty = (value: object): boolean => Object.keys(value).length === 0;
  return z.looseObject({}).refine(isEmpty, `this is not supported, since ${cause}`).optional();
}

/** A list of things of several types, each of which may be given by its type alone. */
function typed<const Kinds extends [z.ZodObject, ...z.ZodObject[]]>(kinds: Kinds, supported: string) {
  const error = ({ input }: { input: unknown }): string =>
    `${JSON.stringify((input as { type?: unknown } | null)?.type ?? input)} is not supported. Use ${supported}`;
  const expand = (item: unknown): unknown => {
    if (item === "screenshot@fullPage") return { type: "screenshot", fullPage: true };
    return typeof item === "string" ? { type: item.trim() } : withoutBlanks(item);
  };
  return z.array(z.preprocess(expand, z.discriminatedUnion("type", kinds, { error }))).max(50);
}

function kind<const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.strictObject({ type: z.literal(type), ...shape });
}

const off = z.boolean().default(false);
const on = z.boolean().default(true);
const selector = z.string().min(1).max(1000);
const patterns = z.array(z.string().max(1000)).max(200).default([]);
const waitMs = z.int().min(0).max(60_000);
const timeoutMs = z.int().min(1).max(300_000);

const Screenshot = kind("screenshot", {
  fullPage: off,
  quality: z.int().min(1).max(100).optional().describe("Gives JPEG in place of PNG."),
  viewport: z.strictObject({ width: z.int().min(1).max(3840), height: z.int().min(1).max(2160) }).optional(),
});

const formats = typed(
  [z.strictObject({ type: z.enum(["markdown", "html", "rawHtml", "links", "images"]) }), Screenshot],
  "markdown, html, rawHtml, links, images or screenshot",
);

const actions = typed(
  [
    kind("wait", { milliseconds: waitMs.optional(), selector: selector.optional() }),
    kind("click", { selector, all: off }),
    kind("write", { text: z.string() }),
    kind("press", { key: z.string() }),
    kind("scroll", { direction: z.enum(["up", "down"]).default("down"), selector: selector.optional() }),
    kind("scrape", {}),
    kind("executeJavascript", { script: z.string() }),
    Screenshot,
  ],
  "wait, click, write, press, scroll, scrape, executeJavascript or screenshot",
);

const READS_PDF = "a PDF is always read to text";
const parsers = typed([kind("pdf", { mode: only(["fast", "auto"], "there is no OCR") })], "pdf");

const ABOUT_CLIENT = {
  origin: z.string().max(200).optional().describe("The client's name. It asks for nothing."),
  integration: z.string().max(200).optional().describe("The same."),
  headers: empty("a request cannot have headers or credentials sent"),
  location: empty("pages are fetched from where the server is"),
};

const PAGE = {
  ...ABOUT_CLIENT,
  formats: formats.default([{ type: "markdown" }]),
  onlyMainContent: on,
  includeTags: z.array(selector).max(200).default([]),
  excludeTags: z.array(selector).max(200).default([]),
  timeout: timeoutMs.optional().describe("For each page. By default a minute, and the waits."),
  waitFor: waitMs.default(0),
  actions: actions.default([]),
  fastMode: off.describe("No browser is used."),
  skipTlsVerification: off.describe("For sites. The certificate of the server's proxy is always checked."),
  blockAds: z
    .boolean()
    .optional()
    .describe("Unless false, what is marked as an ad is left out of `markdown` and `html`. No request is blocked."),
  maxAge: z.number().min(0).optional().describe("Every page is fetched afresh, which meets any age."),
  storeInCache: z.boolean().optional().describe("No page is ever served from a cache."),
  parsers: parsers.min(1, `[] is not supported, since ${READS_PDF}`).optional(),
  parsePDF: only([true], READS_PDF),
  removeBase64Images: only([true], "such images are always left out"),
  mobile: only([false], "the browser is a desktop's"),
  proxy: only(["basic", "auto"], "the crawler does not disguise itself"),
  lockdown: only([false], "there is no cache"),
  redactPII: only([false], "text is given as it is"),
  onlyCleanContent: only([false], "there is no language model"),
  checkPromptInjection: only([false], "there is no language model"),
};

const SITE = {
  url: z.string(),
  includePaths: patterns.describe("Regular expressions in RE2's syntax."),
  excludePaths: patterns,
  regexOnFullURL: off,
  sitemap: z.enum(["include", "skip", "only"]).default("include"),
  ignoreSitemap: off,
  sitemapOnly: off,
  ignoreRobotsTxt: only([false], "robots.txt always holds"),
};

const JOB = {
  maxConcurrency: z.int().min(1).optional(),
  zeroDataRetention: only([false], "a job's results are stored until it expires"),
};

const PageOptions = fields(PAGE);

export const ScrapeRequest = fields({
  ...PAGE,
  url: z.string(),
  zeroDataRetention: z.boolean().optional().describe("Nothing of a single scrape is kept."),
});

export const BatchRequest = fields({
  ...PAGE,
  ...JOB,
  urls: z.array(z.string()).min(1).max(MAX_BATCH),
  ignoreInvalidURLs: on,
});

export const CrawlRequest = fields({
  ...ABOUT_CLIENT,
  ...SITE,
  ...JOB,
  limit: z.int().min(1).max(MAX_PAGES).default(10_000),
  maxDiscoveryDepth: z.int().min(0).optional().describe("Links followed. A sitemap's entries are one away."),
  maxDepth: z.int().min(0).optional().describe("How many more segments a path may have than the URL's."),
  crawlEntireDomain: off,
  allowBackwardLinks: off,
  allowSubdomains: off,
  allowExternalLinks: off,
  ignoreQueryParameters: off,
  deduplicateSimilarURLs: on,
  delay: z.number().min(0).max(60).default(0).describe("Seconds. It can only lengthen the server's pause."),
  scrapeOptions: PageOptions.prefault({}),
});

export const MapRequest = fields({
  ...ABOUT_CLIENT,
  ...SITE,
  limit: z.int().min(1).max(MAX_PAGES).default(5000),
  search: z.string().max(1000).optional().describe("Pages with more of these words in URL or title come first."),
  includeSubdomains: on,
  ignoreQueryParameters: on,
  timeout: timeoutMs.default(30_000).describe("What is found by then is the answer."),
  ignoreCache: z.boolean().optional().describe("No list is ever served from a cache."),
});

export const Paging = z.object({
  skip: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).optional(),
});

export type PageOptions = z.infer<typeof PageOptions>;
export type Action = PageOptions["actions"][number];
export type Screenshot = z.infer<typeof Screenshot>;
export type ScrapeRequest = z.infer<typeof ScrapeRequest>;
export type BatchRequest = z.infer<typeof BatchRequest>;
export type CrawlRequest = z.infer<typeof CrawlRequest>;
export type MapRequest = z.infer<typeof MapRequest>;

export function refusal({ issues }: z.ZodError): HttpError {
  const complaints = issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => `${[...issue.path, key].join(".")} is not supported. Leave it out`)
      : `${issue.path.join(".") || "The body"}: ${issue.message}`,
  );
  const shown = complaints.slice(0, 10).map((complaint) => complaint.slice(0, 300));
  return new HttpError(400, `${shown.join("; ")}.`);
}

const text = z.string().optional();
const texts = z.array(z.string());
const success = z.literal(true);

const Document = z
  .object({
    markdown: text,
    html: text,
    rawHtml: text,
    links: texts.optional(),
    images: texts.optional(),
    screenshot: text.describe("A data: URL."),
    actions: z
      .object({
        screenshots: texts,
        scrapes: z.array(z.object({ url: z.string(), html: z.string() })),
        javascriptReturns: z.array(z.object({ type: z.string(), value: z.any() })),
      })
      .optional(),
    warning: text,
    metadata: z.record(z.string(), z.union([z.string(), z.number()]).optional()),
  })
  .openapi("FirecrawlDocument");

const PageError = z.object({ url: z.string(), code: z.string(), error: z.string() });
const MappedLink = z.object({ url: z.string(), title: text });
const JobState = z.enum(["scraping", "completed", "failed", "cancelled"]);

export const ANSWERS = {
  fault: z.object({ success: z.literal(false), code: z.string(), error: z.string() }).openapi("FirecrawlFault"),
  scrape: z.object({ success, data: Document }),
  map: z.object({ success, links: z.array(z.union([MappedLink, z.string()])), warning: text }),
  started: z.object({ success, id: z.string(), url: z.string(), invalidURLs: texts.optional() }),
  status: z.object({
    success,
    status: JobState,
    completed: z.int(),
    total: z.int().describe("While it is scraping, an estimate."),
    creditsUsed: z.int().describe("One for each page."),
    expiresAt: z.string(),
    error: text,
    warning: text,
    next: text.describe("The address of the pages that follow."),
    data: z.array(Document),
  }),
  errors: z.object({
    errors: z.array(PageError.extend({ id: z.string(), timestamp: z.string() })),
    robotsBlocked: texts,
  }),
  cancelled: z.object({ success, status: z.literal("cancelled") }),
  active: z.object({
    success,
    crawls: z.array(
      z.object({ id: z.string(), teamId: z.string(), url: z.string(), created_at: z.string(), options: z.any() }),
    ),
  }),
  credits: z.object({ success, data: z.object({ remainingCredits: z.int() }) }),
};

export type Document = z.infer<typeof Document>;
export type PageError = z.infer<typeof PageError>;
export type MappedLink = z.infer<typeof MappedLink>;
export type JobState = z.infer<typeof JobState>;
