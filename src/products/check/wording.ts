import type { CheckSummary, FindingKind, Place, Problem, Severity, UncheckedReason } from "../../model/findings.js";
import { formatCount, plural } from "../../model/units.js";
import type { Findings } from "./findings.js";

/** What each format is made from. */
export interface Report {
  summary: CheckSummary;
  failOn: Severity;
  findings: Findings;
}

const HEADINGS: Record<FindingKind, string> = {
  "broken-link": "Broken links",
  "broken-anchor": "Broken anchors",
  blocked: "Links that turn a checker away",
  redirect: "Redirect chains",
  orphan: "Pages without links to them",
  "mixed-content": "Mixed content",
  "insecure-form": "Passwords without encryption",
  html: "Markup",
};

/** Each reason in words, and what would have such URLs checked. */
const UNCHECKED: Record<UncheckedReason, [meaning: string, remedy?: string]> = {
  scope: ["not asked for", "--external"],
  robots: ["closed by robots.txt", "--ignore-robots, on a site of your own"],
  nofollow: ["linked only from nofollow pages", "--ignore-robots, on a site of your own"],
  excluded: ["kept out by a filter", "--no-exclude, --no-include or --no-block-hosts"],
  extension: ["left out as media, style or script", "dragline check URL, which fetches them"],
  depth: ["too deep", "a higher --depth"],
  trap: ["in a crawler trap", "--trust GLOB or --no-guards"],
  "no-content": ["of a kind that has no content to export", "--trust GLOB or --no-guards"],
  duplicate: ["taken for a variant of a known URL", "--trust GLOB or --no-guards"],
  "private-address": ["at a private address", "--allow-private"],
  action: ["likely to change something, such as a logout", "--anonymous"],
  limit: ["over a limit", "a higher --max-pages-per-host, unless the URL itself is too long"],
  queued: ["not reached before the run ended", "higher --max-pages, --max-bytes or --max-time, or a later try"],
  "too-large": ["too large to fetch", "a higher --max-size"],
  pruned: ["removed by prune", "name one as a seed"],
  ignored: ["left alone for --ignore"],
  offline: ["out of reach: this machine seems to be offline", "a connection, or --proxy"],
};

/** These guards also keep a signed-in check from pages that act. */
const GUARDED = new Set<UncheckedReason>(["robots", "nofollow", "excluded", "private-address"]);

export function describeUnchecked({ unchecked, signedIn }: CheckSummary): [what: string, remedy: string | undefined][] {
  return unchecked.map(({ reason, outside, urls }) => {
    const [meaning, usual] = UNCHECKED[reason];
    const careful = GUARDED.has(reason) ? "a check without credentials" : usual?.replace(" or --no-guards", "");
    const remedy = outside && reason === "robots" ? undefined : signedIn ? careful : usual;
    return [`${plural(urls, outside ? "outside URL" : "URL")} ${meaning}`, remedy];
  });
}

export function headingOf({ kind, severity }: Problem): string {
  return kind === "broken-link" && severity === "warning" ? "Links that may be broken" : HEADINGS[kind];
}

export function placeOf({ page, line }: Place): string {
  return line === undefined ? page : `${page}:${line}`;
}

/** The pages of a problem that are not listed. */
export function restOf({ pages, places, findings }: Problem): string | undefined {
  const more = pages > places.length ? `and ${plural(pages - places.length, "more page")}` : undefined;
  return findings > pages ? [more, `${formatCount(findings)} times in all`].filter(Boolean).join(", ") : more;
}

export function extentOf({ pages, links, urls, outsideUrls }: CheckSummary): string {
  const outside = outsideUrls > 0 ? ` (${formatCount(outsideUrls)} outside)` : "";
  return `Read ${plural(pages, "page")} with ${plural(links, "link")}, and checked ${plural(urls, "URL")}${outside}.`;
}

export function resultOf({ errors, warnings, unreached, unchecked, passed }: CheckSummary): string {
  const missed = unreached > 0 ? [`${plural(unreached, "URL")} of the site could not be checked.`] : [];
  if (errors + warnings > 0)
    return [`${plural(errors, "error")}, ${plural(warnings, "warning")}.`, ...missed].join(" ");
  if (!passed) return missed[0] ?? "The site could not be checked.";
  return unchecked.some(({ reason }) => reason === "queued")
    ? "Nothing is wrong with the part that was checked."
    : "No problems found.";
}
