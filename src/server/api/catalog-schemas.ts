// What the API takes and returns about its list of crawls, and about their options.
import { z } from "@hono/zod-openapi";
import { CrawlRequest } from "./requests.js";
import { CrawlStatus, count, faults, OptionValue, Status } from "./schemas.js";

const due = z.boolean().describe("Only the pages that are due, by how often they change. Otherwise every page.");

export const Schedule = z.object({
  every: z.number().positive().describe("Seconds."),
  due,
  nextAt: z.iso.datetime(),
  lastAt: z.iso.datetime().optional().describe("When it last started a refresh."),
  error: z.string().optional().describe("Why the last one could not start."),
});

const ScheduleRequest = z.strictObject({
  every: z.union([z.number(), z.string()]).describe('Seconds, or a time such as "6h" or "7d". A minute at least.'),
  due: due.optional(),
});

export const CatalogChange = z.strictObject({
  name: z
    .string()
    .trim()
    .min(1, "must not be empty")
    .max(200)
    .regex(/^\P{Cc}*$/u, "must be one line of text")
    .nullish()
    .describe("Any text. Without one, the crawl goes by its first seed."),
  schedule: ScheduleRequest.nullish().describe("When it refreshes itself. null ends that."),
});

export const NewCrawl = z
  .strictObject({ ...CatalogChange.shape, ...CrawlRequest.shape })
  .describe("With `seeds`, its first run starts. If that is refused, no crawl is made.");

export const CatalogItem = z
  .object({
    id: z.string().describe("For `?crawl=`. It never changes."),
    name: z.string(),
    where: z.string().describe("Its folder, for `--dir`, or its database."),
    isDefault: z.boolean().describe("It is the crawl of `--dir` or `--db`. Deleting it leaves it in the list, empty."),
    canDelete: z.boolean().describe("False for a cluster's."),
    createdAt: z.iso.datetime().optional(),
    schedule: Schedule.optional(),
    seeds: z.array(z.string()).describe("The first few."),
    seedCount: count,
    status: CrawlStatus.pick({
      running: true,
      queued: true,
      fetched: true,
      failed: true,
      skipped: true,
      bytes: true,
      cut: true,
      lastRun: true,
    })
      .extend({ faults, outcome: Status.shape.outcome })
      .optional(),
    error: z.string().optional().describe("Why it has no status."),
  })
  .openapi("CatalogItem");

export const CatalogList = z.object({ items: z.array(CatalogItem) });

export const OptionInfo = z.object({
  name: z.string().describe("Its field in a request."),
  label: z.string(),
  help: z.string().describe("For a switch that is on by default, it says what turning it off does."),
  kind: z
    .enum(["switch", "count", "amount", "text", "list", "choice"])
    .describe('An amount is a number, or text with a unit: "5GB".'),
  takes: z.string().optional().describe("What a value is: glob, css, url, size (bytes), ms, seconds, time (seconds)."),
  choices: z.array(z.string()).optional(),
  default: OptionValue.optional().describe("Absent if there is no limit, or if it depends on the host."),
  group: z.string(),
  stored: z.boolean().describe("If false, it holds for one run."),
});

export const OptionList = z.object({ items: z.array(OptionInfo) });

export const SeedText = z.strictObject({ text: z.string().describe("Any list that a file of seeds may hold.") });

export const SeedList = z.object({
  seeds: z.array(z.string()),
  warnings: z.array(z.string()).describe("The first few lines that were left out, or are in doubt."),
});

export type SeedList = z.infer<typeof SeedList>;
export type Schedule = z.infer<typeof Schedule>;
export type ScheduleRequest = z.infer<typeof ScheduleRequest>;
export type CatalogChange = z.infer<typeof CatalogChange>;
export type NewCrawl = z.infer<typeof NewCrawl>;
export type CatalogItem = z.infer<typeof CatalogItem>;
export type CatalogList = z.infer<typeof CatalogList>;
export type OptionInfo = z.infer<typeof OptionInfo>;
export type OptionList = z.infer<typeof OptionList>;
