import { z } from "zod";
import type { Guest } from "../../api/guest/guest.js";
import type { Change, Problem } from "../../index.js";
import { InputError } from "../../model/errors.js";
import { NEXT_OFFSET, pagingInput } from "./reading-tools.js";
import { clip, partOf, READS, type Tool, tool } from "./tool.js";

const DIFF_CHARACTERS = 2000;
const URL_CHARACTERS = 500;
const LINKS_SHOWN = 10;
const PLACES_SHOWN = 5;
const SEEDS_SHOWN = 20;

function shortened({ diff, linksAdded, linksRemoved, ...change }: Change): Change {
  const few = (links: string[] | undefined): string[] | undefined => {
    const more = links && links.length > LINKS_SHOWN ? [`… and ${links.length - LINKS_SHOWN} more`] : [];
    return links && [...links.slice(0, LINKS_SHOWN).map((link) => clip(link, URL_CHARACTERS)), ...more];
  };
  return {
    ...change,
    diff: diff && clip(diff, DIFF_CHARACTERS),
    linksAdded: few(linksAdded),
    linksRemoved: few(linksRemoved),
  };
}

function* broken(problems: Iterable<Problem>): Iterable<Problem> {
  for (const problem of problems) if (problem.kind === "broken-link" || problem.kind === "broken-anchor") yield problem;
}

function listChanges(guest: Guest): Tool {
  return tool({
    name: "list_changes",
    title: "List changes",
    description:
      "Lists the pages that recrawls found added, changed, moved or removed, oldest first. It makes no request: " +
      "call recrawl to look for new changes. Without since, it lists what the latest crawl or recrawl found.",
    annotations: READS,
    input: z.object({
      since: z.string().max(40).optional().describe("An ISO 8601 time, or a time ago such as 2h or 7d"),
      ...pagingInput(20, 100),
    }),
    output: z.object({
      changes: z.array(
        z.object({
          url: z.string(),
          kind: z.enum(["added", "changed", "removed", "moved"]),
          at: z.string(),
          diff: z.string().optional().describe("The changed passages, with [-removed-] and {+added+} words"),
          linksAdded: z.array(z.string()).optional(),
          linksRemoved: z.array(z.string()).optional(),
          location: z.string().optional().describe("Where it has moved to"),
        }),
      ),
      nextOffset: NEXT_OFFSET,
    }),
    async run({ since, ...paging }) {
      await guest.checkExists();
      const { rows, nextOffset } = await partOf(guest.site.changes({ since }), paging, shortened).catch((error) => {
        throw error instanceof InputError ? new InputError(error.message.replace("--since", "since")) : error;
      });
      return { changes: rows, nextOffset };
    },
  });
}

function listBrokenLinks(guest: Guest): Tool {
  return tool({
    name: "list_broken_links",
    title: "List broken links",
    description:
      "Lists the links and #anchors in the crawled pages that do not work, each with the pages that hold it. " +
      "It makes no request, so links to URLs that were not fetched, such as other sites', are only counted.",
    annotations: READS,
    input: z.object(pagingInput(20, 100)),
    output: z.object({
      links: z.array(
        z.object({
          kind: z.string().describe("broken-link or broken-anchor"),
          target: z.string().optional(),
          status: z.int().optional(),
          message: z.string(),
          pages: z.int().describe("How many pages hold it"),
          places: z.array(z.object({ page: z.string(), line: z.int().optional() })).describe("The first few"),
        }),
      ),
      nextOffset: NEXT_OFFSET,
      checkedUrls: z.int(),
      uncheckedUrls: z.int().describe("Linked to, and not known to work or to be broken"),
    }),
    async run(paging, { signal, report }) {
      await guest.checkExists();
      let reports = 0;
      const onCheckProgress = (): void => report(++reports, undefined, "Reading the pages' links");
      const check = await guest.site.check([], { external: false, signal, onCheckProgress });
      try {
        const { rows, nextOffset } = await partOf(
          broken(check.problems({ places: PLACES_SHOWN })),
          paging,
          (problem) => ({
            ...problem,
            target: problem.target && clip(problem.target, URL_CHARACTERS),
            message: clip(problem.message, URL_CHARACTERS),
            places: problem.places.map(({ page, line }) => ({ page: clip(page, URL_CHARACTERS), line })),
          }),
        );
        const { urls, unchecked } = check.summary;
        const uncheckedUrls = unchecked.reduce((sum, each) => sum + each.urls, 0);
        return { links: rows, nextOffset, checkedUrls: urls, uncheckedUrls };
      } finally {
        check.close();
      }
    },
  });
}

function status(guest: Guest): Tool {
  return tool({
    name: "status",
    title: "What the crawl holds",
    description: "Says where the crawl began and how many URLs are in each state. Use it to see what can be searched.",
    annotations: READS,
    input: z.object({}),
    output: z.object({
      seeds: z.array(z.string()).describe(`The first ${SEEDS_SHOWN} URLs that it was started from`),
      fetched: z.int(),
      queued: z.int(),
      failed: z.int(),
      skipped: z.int(),
      retired: z.int(),
      duplicates: z.int(),
      bytes: z.number(),
      reasons: z.record(z.string(), z.int()).describe("How many URLs failed or were skipped, by reason"),
      running: z.boolean().describe("Whether a process is crawling now"),
      lastRun: z
        .object({ startedAt: z.string(), endedAt: z.string().optional(), ending: z.string().optional() })
        .optional(),
    }),
    async run() {
      const seeds = (await guest.seeds()).slice(0, SEEDS_SHOWN).map(({ url }) => clip(url, URL_CHARACTERS));
      return { seeds, ...(await guest.site.status()) };
    },
  });
}

export function reportTools(guest: Guest): Tool[] {
  return [listChanges(guest), listBrokenLinks(guest), status(guest)];
}
