import { meaningOf, remedyFor, SIGNED_OUT } from "../../model/advice.js";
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

/** Each reason in words, and what would have such URLs checked. Most are the same as for a crawl. */
function adviceOn(reason: UncheckedReason, signedIn: boolean | undefined): [meaning: string, remedy?: string] {
  switch (reason) {
    case "scope":
      return ["not asked for", "--external"];
    case "extension":
      return ["left out as media, style or script", "dragline check URL, which fetches them"];
    case "action":
      return [meaningOf(reason), "--anonymous"];
    case "too-large":
      return [meaningOf(reason), "a higher --max-size"];
    case "queued":
      return ["not reached before the run ended", "higher --max-pages, --max-bytes or --max-time, or a later try"];
    case "ignored":
      return ["left alone for --ignore"];
    case "offline":
      return ["out of reach: this machine seems to be offline", "a connection, or --proxy"];
    default: {
      const remedy = remedyFor(reason, undefined, signedIn);
      return [meaningOf(reason), remedy === SIGNED_OUT ? "a check without credentials" : remedy];
    }
  }
}

export function describeUnchecked({ unchecked, signedIn }: CheckSummary): [what: string, remedy: string | undefined][] {
  return unchecked.map(({ reason, outside, urls }) => {
    const [meaning, remedy] = adviceOn(reason, signedIn);
    const what = `${plural(urls, outside ? "outside URL" : "URL")} ${meaning}`;
    return [what, outside && reason === "robots" ? undefined : remedy];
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
