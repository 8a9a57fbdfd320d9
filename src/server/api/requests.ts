// What the API takes.
import { z } from "@hono/zod-openapi";
import { DOCUMENT_TYPES } from "../../api/names.js";
import type { OptionName } from "../../api/settings/options.js";
import { OPTIONS } from "../../api/settings/table.js";
import { PURPOSES } from "../../content/robots/usage.js";
import { REASONS, STATES } from "../../model/records.js";
import { DEFAULTS, ORDERS, RENDER_MODES, SCOPES } from "../../model/settings.js";
import { GRAPH_FORMATS } from "../../products/export/graph.js";
import { inApiWords } from "../wording.js";
import { CHANGE_KINDS } from "./schemas.js";

const whole = z.number().int().nonnegative();
const amount = z.union([z.number(), z.string()]);
const texts = z.array(z.string());
const toggle = z.boolean();

/** What a caller may set. None of it names a file or a program, carries a secret, opens private addresses or ignores robots.txt. */
const ALLOWED = {
  ...{ scope: z.enum(SCOPES), include: texts, exclude: texts, depth: whole, trust: texts, region: z.string() },
  ...{ assets: toggle, external: toggle, sitemaps: toggle, ascend: toggle, guards: toggle, retryFailed: toggle },
  ...{ scriptLinks: toggle, forms: toggle, formBudget: whole, render: z.enum(RENDER_MODES) },
  ...{ order: z.enum(ORDERS), topic: z.string(), like: texts },
  ...{ maxPages: whole, maxPagesPerHost: whole, maxTime: amount, maxBytes: amount, maxRate: amount, maxSize: amount },
  ...{ concurrency: whole, perHost: whole, delay: amount, timeout: amount, retries: whole },
} satisfies Partial<Record<OptionName, z.ZodType>>;

/** The help of a switch that is on by default describes its opposite. */
function describe(name: string): string {
  const { help } = OPTIONS[name as OptionName];
  return DEFAULTS[name as keyof typeof DEFAULTS] === true ? `false: ${help}` : inApiWords(help);
}

const options = Object.fromEntries(
  Object.entries(ALLOWED).map(([name, schema]) => [name, schema.nullish().describe(describe(name))]),
) as { [Name in keyof typeof ALLOWED]: z.ZodOptional<z.ZodNullable<(typeof ALLOWED)[Name]>> };

export const CrawlRequest = z
  .strictObject({ seeds: texts.max(10_000).optional().describe("URLs. Without any, the crawl resumes."), ...options })
  .describe("An option that is left out keeps its stored value, and null puts it back to its default.");

export const RecrawlRequest = z.strictObject({
  all: toggle.optional().describe("Every page, due or not."),
  budget: whole.optional().describe("This many pages, those most worth it."),
  ...options,
});

export type CrawlRequest = z.infer<typeof CrawlRequest>;
export type RecrawlRequest = z.infer<typeof RecrawlRequest>;

const number = (least: number, most: number) => z.coerce.number().int().min(least).max(most);
const line = z
  .string()
  .max(2000)
  .refine((text) => !text.includes("\0"), "must not hold a NUL character");

export const PagingQuery = z.object({
  after: z
    .string()
    .regex(/^\d{1,16}(\.\d{1,16})?$/, "must be the `next` of an earlier answer")
    .optional(),
  limit: number(1, 500).default(50),
});

export const UrlQuery = z.object({ url: z.string() });

export const PagesQuery = PagingQuery.extend({
  state: z.enum(STATES).optional(),
  reason: z.enum(REASONS).optional(),
  type: z.enum(DOCUMENT_TYPES).optional(),
  host: line.optional().describe("With any explicit port."),
  text: line.optional().describe("Part of the URL or the title."),
  errors: z.enum(["true", "false"]).optional().describe("Only what failed, or answered 400 or above."),
  order: z.enum(["found", "recent"]).default("found").describe("`recent` lists only what has been visited."),
});

export const ChangesQuery = PagingQuery.extend({ kind: z.enum(CHANGE_KINDS).optional() });
export const LinksQuery = PagingQuery.extend({ ...UrlQuery.shape, direction: z.enum(["in", "out"]).default("out") });
export const DiffQuery = UrlQuery.extend({ from: number(1, 2 ** 31), to: number(1, 2 ** 31) });

export const SearchQuery = z.object({
  q: z.string().describe('Words, "a phrase", -word, site:, lang: and type:.'),
  limit: number(1, 100).default(10),
  offset: number(0, 1000).default(0),
});

export const ExportPath = z.object({
  kind: z.enum(["jsonl", "csv", "markdown", "sitemap", "graph", "mirror", "wacz", "findings"]),
});

export const ExportQuery = z.object({
  format: z.enum(GRAPH_FORMATS).optional().describe("For `graph`."),
  chunk: number(20, 2 ** 31)
    .optional()
    .describe("For `jsonl` and `csv`: parts of at most this many characters."),
  purpose: z.enum(PURPOSES).optional().describe("Leaves out what publishers refuse for this use."),
  base: z.string().optional().describe("For a `sitemap` of several files: the URL of their folder."),
});

export type ExportKind = z.infer<typeof ExportPath>["kind"];
