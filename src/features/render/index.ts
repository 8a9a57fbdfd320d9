import type { SummaryLines } from "../../core/feature.js";
import { defineFeature } from "../../core/feature.js";
import { listOf } from "../../model/option-values.js";
import type { OptionTable, Stored } from "../../model/options.js";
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
}

function unrenderedLine(pages: number, advice: string): string {
  return `${plural(pages, "page")} looked script-built and ${pages === 1 ? "was" : "were"} not rendered. ${advice}`;
}

function describe({ rendering }: { rendering: RenderTally }): SummaryLines {
  const { rendered, failed, unrendered, advice, withheldPosts: posts } = rendering;
  const notes = rendered > 0 ? [`${plural(rendered, "page")} rendered in a browser.`] : [];
  if (failed > 0)
    notes.push(`${plural(failed, "page")} could not be rendered; \`dragline pages\` gives the cause for each.`);
  if (unrendered > 0 && !advice) notes.push(unrenderedLine(unrendered, "To render them: --render auto"));
  if (posts) {
    notes.push(
      `${plural(posts.count, "POST")} of rendered pages might have changed something, and ${posts.count === 1 ? "was" : "were"} not sent, to:`,
      ...posts.urls.map((url) => `  ${url}`),
      "If a page lacks content, and you know that its POST only reads: dragline recrawl --all --allow-post GLOB",
    );
  }
  return { notes, problems: advice ? [unrenderedLine(unrendered, `${advice} Then crawl again.`)] : [] };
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
  return {
    rendering: {
      rendered: sum("rendered"),
      failed: sum("failed"),
      unrendered: sum("unrendered"),
      advice,
      withheldPosts,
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
    help: "run pages in a browser: auto (those that need it; default), always or never",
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
    help: "the Chromium or Chrome to render with; never stored",
  },
} as const satisfies OptionTable;

export type RenderSettings = Settings & Stored<typeof options>;

export const render = defineFeature({
  options,
  async check({ browser, render: when, detach }) {
    (await import("./browser.js")).executableOf(browser, when === "always" && !detach);
  },
  create: async (run, settings, { browser }) => (await import("./feature.js")).Rendering.create(run, settings, browser),
  summarise,
  describe,
});
