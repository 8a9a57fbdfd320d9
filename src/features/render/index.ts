import type { SummaryLines } from "../../core/feature.js";
import { defineFeature } from "../../core/feature.js";
import { InputError } from "../../model/errors.js";
import { listOf } from "../../model/option-values.js";
import type { Checked, OptionTable, Stored } from "../../model/options.js";
import type { Settings } from "../../model/settings.js";
import { plural } from "../../model/units.js";
import { glob } from "../../model/web-values.js";

/** The POSTs of rendered pages that were not sent, since they might have changed something. */
export interface WithheldPosts {
  count: number;
  /** The first few addresses, without their queries. */
  urls: string[];
}

export const MAX_WITHHELD_URLS = 5;

/** Pages with a control that may reveal more, and that was not pressed, or not to the end. */
export interface Unpressed {
  cause: keyof typeof UNPRESSED;
  pages: number;
  example: string;
}

const UNPRESSED = {
  acts: [
    "it submits a form, or its request may change something or was refused",
    "--click CSS, or --allow-post GLOB for a POST",
  ],
  bounds: [
    "the page had used up its presses or its time, or a press had led away",
    "a longer --timeout, or the library's interact",
  ],
  sample: ["pressing showed nothing on other pages like it", "--render always"],
  "no-browser": ["no browser was used", "--render auto"],
} as const;

/** One entry for each cause. */
export function byCause(entries: readonly Unpressed[]): Unpressed[] {
  const sums = new Map<string, Unpressed>();
  for (const entry of entries) {
    const sum = sums.get(entry.cause);
    sums.set(entry.cause, sum ? { ...sum, pages: sum.pages + entry.pages } : entry);
  }
  return [...sums.values()];
}

/** What a run did about pages that scripts build. */
export interface RenderTally {
  rendered: number;
  /** Pages that hung or crashed, or whose scripts or data could not be had. They are kept as they were sent. */
  failed: number;
  /** Pages that look script-built, and for which there was no browser or `--render never` was set. */
  unrendered: number;
  /** Why there was no browser, and what to do. */
  advice?: string;
  /** Set if there were any. `allowPost` has them sent. */
  withheldPosts?: WithheldPosts;
  /** Set if there were any. */
  unpressed?: Unpressed[];
  /** For each selector of `click` and `waitFor`, on how many pages it matched. */
  matches?: Record<string, number>;
  /** The pages on which `interact` threw or ran out of time. They were read as they stood. */
  interactErrors?: { pages: number; first: string };
}

function unrenderedLine(pages: number, advice: string): string {
  return `${plural(pages, "page")} looked script-built and ${pages === 1 ? "was" : "were"} not rendered. ${advice}`;
}

function describe({ rendering }: { rendering: RenderTally }, dir: string): SummaryLines {
  const {
    rendered,
    failed,
    unrendered,
    advice,
    withheldPosts: posts,
    unpressed = [],
    matches = {},
    interactErrors,
  } = rendering;
  const notes = rendered > 0 ? [`${plural(rendered, "page")} rendered in a browser.`] : [];
  if (failed > 0)
    notes.push(`${plural(failed, "page")} could not be rendered; \`dragline pages\` gives the cause for each.`);
  if (unrendered > 0 && !advice) notes.push(unrenderedLine(unrendered, "To render them: --render auto"));
  if (posts) {
    notes.push(
      `${plural(posts.count, "POST")} of rendered pages might have changed something, and ${posts.count === 1 ? "was" : "were"} not sent, to:`,
      ...posts.urls.map((url) => `  ${url}`),
      `If a page lacks content and its POST only reads, add --allow-post GLOB (for stored pages: dragline recrawl --all${dir})`,
    );
  }
  const problems = advice && unrendered > 0 ? [unrenderedLine(unrendered, `${advice} Then crawl again.`)] : [];
  for (const { cause, pages, example } of unpressed) {
    const [reason, flags] = UNPRESSED[cause];
    const remedy = cause === "no-browser" && advice ? `${advice} Then crawl again.` : `To get what it shows: ${flags}`;
    notes.push(
      `On ${plural(pages, "page")}, a control that may show more was left, since ${reason}:`,
      `  ${example}${pages > 1 ? " and others" : ""}`,
      remedy,
    );
  }
  for (const [selector, pages] of Object.entries(matches))
    if (pages === 0) problems.push(`The selector ${selector} matched on no page. Check --click and --wait-for.`);
  if (interactErrors)
    problems.push(`interact failed on ${plural(interactErrors.pages, "page")}, first on ${interactErrors.first}`);
  return { notes, problems };
}

function summarise(parts: readonly { rendering?: RenderTally }[]): { rendering: RenderTally } {
  const tallies = parts.flatMap(({ rendering }) => rendering ?? []);
  const sum = (name: "rendered" | "failed" | "unrendered"): number =>
    tallies.reduce((total, each) => total + each[name], 0);
  const posts = tallies.flatMap(({ withheldPosts }) => withheldPosts ?? []);
  const withheldPosts = posts[0] && {
    count: posts.reduce((total, { count }) => total + count, 0),
    urls: [...new Set(posts.flatMap(({ urls }) => urls))].slice(0, MAX_WITHHELD_URLS),
  };
  const advice = tallies.findLast((each) => each.advice)?.advice;
  const unpressed = byCause(tallies.flatMap((each) => each.unpressed ?? []));
  const matches = new Map<string, number>();
  for (const [selector, pages] of tallies.flatMap((each) => Object.entries(each.matches ?? {})))
    matches.set(selector, (matches.get(selector) ?? 0) + pages);
  const errors = tallies.flatMap(({ interactErrors }) => interactErrors ?? []);
  return {
    rendering: {
      rendered: sum("rendered"),
      failed: sum("failed"),
      unrendered: sum("unrendered"),
      advice,
      withheldPosts,
      unpressed: unpressed.length > 0 ? unpressed : undefined,
      matches: matches.size > 0 ? Object.fromEntries(matches) : undefined,
      interactErrors: errors[0] && { ...errors[0], pages: errors.reduce((total, { pages }) => total + pages, 0) },
    },
  };
}

const options = {
  render: {
    group: "What to crawl",
    type: ["auto", "always", "never"],
    takes: "when",
    default: "auto",
    also: ["request", "mcp"],
    label: "Use a browser",
    help: "run pages in a browser: auto (those that need it; default), always or never",
  },
  reveal: {
    group: "What to crawl",
    type: "switch",
    default: true,
    also: ["request"],
    label: "Press controls that show more",
    help: 'press nothing unasked: no "Load more", pager, tab or consent dialog',
  },
  click: {
    group: "What to crawl",
    type: "list",
    takes: "css",
    default: [],
    also: ["request"],
    label: "Click these",
    help: "render every page, and click what matches while that shows more",
  },
  waitFor: {
    group: "What to crawl",
    type: "text",
    takes: "css",
    default: undefined,
    also: ["request"],
    label: "Wait for this",
    help: "render every page, and wait for this to appear",
  },
  screenshots: {
    group: "What to crawl",
    type: "switch",
    default: false,
    also: ["request"],
    label: "Take screenshots",
    help: "render every page, and store a picture of it",
  },
  allowPost: {
    group: "Access",
    type: "list",
    takes: "glob",
    parse: listOf(glob),
    default: [],
    also: ["serve", "mcp"],
    help: "let rendered pages POST here, even if that may change something",
  },
  /** Never stored: a path holds on one machine, and opening a crawl must not run a program that it names. */
  browser: {
    group: "This machine",
    type: "text",
    takes: "path",
    also: ["serve", "mcp", "worker"],
    variable: "DRAGLINE_BROWSER",
    serverWide: true,
    help: "the Chromium or Chrome to render with; never stored",
  },
} as const satisfies OptionTable;

export type RenderSettings = Settings & Stored<typeof options>;

/** The option for which every page must be rendered, if there is one. */
export function flagThatForces(
  given: Checked<typeof options> | (RenderSettings & { interact?: unknown }),
): string | undefined {
  if (given.render === "always") return "--render always";
  if (given.click?.length) return "--click";
  if (given.waitFor) return "--wait-for";
  if (given.screenshots) return "--screenshots";
  return "interact" in given && given.interact ? "interact" : undefined;
}

export function checkCanRender(forcedBy: string | undefined, when: string | null | undefined): void {
  if (forcedBy && when === "never")
    throw new InputError(
      `${forcedBy} needs a browser, and --render is never, as it is by default with --scope any. Add --render auto.`,
    );
}

export const render = defineFeature({
  options,
  async check(given) {
    const forcedBy = flagThatForces(given);
    checkCanRender(forcedBy, given.render);
    (await import("./browser.js")).executableOf(given.browser, given.detach ? undefined : forcedBy);
    for (const css of [...(given.click ?? []), ...(given.waitFor ? [given.waitFor] : [])])
      (await import("../../content/extract/selectors.js")).checkRecordSelector(css);
  },
  create: async (run, settings, { browser }) => (await import("./feature.js")).Rendering.create(run, settings, browser),
  summarise,
  describe,
});
