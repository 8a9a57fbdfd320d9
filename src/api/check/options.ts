import { statSync } from "node:fs";
import { InputError } from "../../model/errors.js";
import { SEVERITIES, type Severity } from "../../model/findings.js";
import { choice, listOf, naming, text, toggle } from "../../model/option-values.js";
import { glob } from "../../model/web-values.js";
import type { CheckProgress } from "../../products/check/plan.js";
import { Glob } from "../../url/glob.js";
import type { Seeds } from "../crawl.js";
import type { CrawlOptions } from "../crawl-options.js";
import type { Summary } from "../summary.js";

export const CHECK_FORMATS = ["text", "json", "junit", "csv", "html"] as const;
export type CheckFormat = (typeof CHECK_FORMATS)[number];

/** What a report on a stored crawl takes. None of it is stored. */
export interface FindingsOptions {
  /** Validate the markup too. */
  html?: boolean;
  /** Globs for URLs that are neither requested nor reported. */
  ignore?: string | readonly string[];
  /** Ends the call with the signal's reason. What was crawled until then is kept. */
  signal?: AbortSignal;
}

export interface CheckOptions extends FindingsOptions, CrawlOptions {
  /** `FROM=TO`: links to the first URL and below are checked at the second, which may be in the folder that is checked. */
  map?: string | readonly string[];
  /** The least severity that keeps the check from passing. The default is `error`. */
  failOn?: Severity;
  /** Hears how the crawl went, before its pages are read. */
  onCrawled?: (summary: Summary) => void;
  onCheckProgress?: (progress: CheckProgress) => void;
}

/** A pattern is tried on the host as well, since that is what people write for another site: `*example.org*`. */
function ignoring(patterns: readonly string[]): (url: string) => boolean {
  const globs = patterns
    .flatMap((each) => (each.startsWith("*") ? [each, `*://${each}`] : each))
    .map((each) => new Glob(each));
  return (url) =>
    globs.length > 0 &&
    globs.some((each) => each.matches(/^https?:\/\/[^/]+\//.test(url) ? url : `http://none/${url}`));
}

/** Takes a check's own options from those of its crawl, and checks them. */
export function ownOptions(options: CheckOptions) {
  const { html = false, ignore = [], map = [], failOn = "error", onCrawled, onCheckProgress, ...crawl } = options;
  const patterns = naming("--ignore", () => listOf(glob)(ignore));
  return {
    html: naming("--html", () => toggle(html)),
    ignores: patterns.length > 0,
    isIgnored: ignoring(patterns),
    map: naming("--map", () => listOf(text)(map)),
    failOn: naming("--fail-on", () => choice(SEVERITIES)(failOn)),
    ...{ onCrawled, onCheckProgress },
    crawl: crawl as CrawlOptions,
  };
}

/** The folder that a check is asked for, if it is not given URLs. */
export function folderAmong(targets: Seeds): string | undefined {
  const all = [targets].flat();
  const paths = all.filter((each): each is string => typeof each === "string" && !each.includes("://"));
  for (const path of paths) {
    const stats = path.includes("\0") ? undefined : statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory() && all.length === 1) return path;
    if (stats?.isDirectory())
      throw new InputError(`${path} is a folder, and a folder is checked alone. Leave out the rest.`);
    if (stats)
      throw new InputError(
        `${path} is a file. Name the folder of the whole site, or give a file of URLs with --seeds.`,
      );
    if (/^(?!localhost)([^.:/]*(\/|$)|\.)/.test(path))
      throw new InputError(
        `There is no folder ${path}. Name the folder of a built site, or a URL such as https://example.com/`,
      );
  }
  return undefined;
}
