// What the API takes.

import { z } from "@hono/zod-openapi";
import { EXPORT_KINDS, GRAPH_FORMATS } from "../../api/export.js";
import { DOCUMENT_TYPES, PURPOSES } from "../../api/settings/command-options.js";
import type { Table } from "../../api/settings/table.js";
import { OPTIONS, optionsOf } from "../../api/settings/table.js";
import { PAGE_KINDS, RECORD_TYPES } from "../../model/document.js";
import type { Given, OptionSpec, SetBy } from "../../model/options.js";
import { REASONS, STATES } from "../../model/records.js";
import { inApiWords } from "../wording.js";
import { CHANGE_KINDS, count, valueSchemaOf } from "./schemas.js";

const texts = z.array(z.string());
const toggle = z.boolean();

/** The help of a switch that is on by default describes its opposite. */
function schemaOf(spec: OptionSpec): z.ZodType {
  return valueSchemaOf(spec)
    .nullish()
    .describe(spec.default === true ? `false: ${spec.help}` : inApiWords(spec.help));
}

type Allowed = Given<SetBy<Table, "request">>;

/** What a caller may set. None of it names a file or a program, carries a secret, opens private addresses or ignores robots.txt. */
const options = Object.fromEntries(optionsOf("request").map((name) => [name, schemaOf(OPTIONS[name])])) as {
  [Name in keyof Allowed]-?: z.ZodOptional<z.ZodType<Allowed[Name]>>;
};

export const CrawlRequest = z
  .strictObject({ seeds: texts.max(10_000).optional().describe("URLs. Without any, the crawl resumes."), ...options })
  .describe("An option that is left out keeps its stored value, and null puts it back to its default.");

export const RecrawlRequest = z.strictObject({
  due: toggle.optional().describe("Only the pages that are due, by how often they change."),
  all: toggle.optional().describe("Also every URL that failed."),
  resume: toggle.optional().describe("Finishes the latest recrawl: only the pages that it has not checked."),
  budget: count.optional().describe("This many pages, those most worth it."),
  ...options,
});

export const FetchRequest = z.strictObject({ url: z.string().describe("A URL that was skipped, or has failed.") });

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

const flag = z
  .enum(["true", "false"])
  .transform((text) => text === "true")
  .optional();

export const PagesQuery = PagingQuery.extend({
  state: z
    .enum([...STATES, "followed"])
    .optional()
    .describe("`followed` is fetched, queued or failed."),
  reason: z.enum(REASONS).optional(),
  type: z.enum([...DOCUMENT_TYPES, "other"]).optional(),
  status: z
    .string()
    .regex(/^\d(\d\d|xx)$/, "must be a status such as 404, or a class such as 2xx")
    .optional(),
  minDepth: number(0, 2 ** 31 - 1).optional(),
  maxDepth: number(0, 2 ** 31 - 1).optional(),
  host: line.optional().describe("With any explicit port."),
  folder: line.optional().describe("A host and its folders, as the survey names them: `example.com/docs`."),
  direct: flag.describe("With `folder`: not what is in its subfolders."),
  text: line.optional().describe("Part of the URL or the title, in any case and normal form, escaped or not."),
  screenshot: flag.describe("Only the pages that have one."),
  errors: flag.describe("Only what failed, or answered 400 or above."),
  unchecked: flag.describe("Only what the latest recrawl was to check, and has not."),
  order: z.enum(["found", "recent"]).default("found").describe("`recent` lists only what has been visited."),
});

export const ChangesQuery = PagingQuery.extend({
  kind: z.enum(CHANGE_KINDS).optional(),
  all: flag.describe("Also the links in menus, and the pages that exports leave out."),
});
export const LinksQuery = PagingQuery.extend({ ...UrlQuery.shape, direction: z.enum(["in", "out"]).default("out") });
export const DiffQuery = UrlQuery.extend({ from: number(1, 2 ** 31), to: number(1, 2 ** 31) });

export const SectionQuery = UrlQuery.extend({ section: line.describe("A link's fragment, without its #.") });
export const FrameQuery = z.object({ frame: line.describe("What the frame's address gave the archive as `frame`.") });

const includeNoindex = flag.describe(
  "Also pages marked noindex. By default, only in a crawl that disregards robots.txt.",
);

export const SearchQuery = z.object({
  q: z.string().describe('Words, "a phrase", -word, site:, lang:, type: and kind:.'),
  limit: number(1, 100).default(10),
  offset: number(0, 1000).default(0),
  includeNoindex,
});

export const ExportPath = z.object({ name: z.enum([...EXPORT_KINDS, "findings"]) });

/** The parameter may be repeated. */
const lines = z.union([line, z.array(line)]).optional();

/** The options of `dragline export`, but for those that name a file. The export itself checks their values. */
export const ExportQuery = z.object({
  format: z.enum(GRAPH_FORMATS).optional().describe("For `graph`, and but for `dot` for `records`."),
  spreadsheet: flag.describe("For CSV that Excel is to open: a byte order mark, and cells cut at 32,767 characters."),
  chunk: z.coerce.number().int().optional().describe("For `jsonl` and `csv`: parts of at most this many characters."),
  purpose: z.enum(PURPOSES).optional().describe("Leaves out what publishers refuse for this use."),
  includeNoindex,
  include: lines.describe("For the exports of text: only pages whose URLs match one of these patterns."),
  exclude: lines.describe("The same, for pages to leave out."),
  kind: lines.describe(`Only pages of these kinds: ${PAGE_KINDS.join(", ")}.`),
  minRelevance: z.coerce
    .number()
    .optional()
    .describe("In a crawl with a topic, only pages of this relevance, from 0 to 1."),
  select: lines.describe("`NAME=CSS` adds a field."),
  each: line.optional().describe("For `records`: a CSS selector that matches each record."),
  type: z.enum(RECORD_TYPES).optional().describe("For `records`: only those of this type."),
  host: line.optional().describe("For `sitemap`: the one host that it lists. By default, the first seed's."),
  base: z.string().optional().describe("For a `sitemap` of several files: the URL of their folder."),
});

export type ExportKind = z.infer<typeof ExportPath>["name"];
