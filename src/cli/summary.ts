import { describeFeatures } from "../api/features.js";
import type { Page, Reason, Summary } from "../index.js";
import { meaningOf, remedyFor, remedyOf } from "../model/advice.js";
import { CUT_REASONS } from "../model/records.js";
import { formatCount, formatDuration, formatSize, plural } from "../model/units.js";
import { EXIT } from "./output.js";
import { leftOut, unlistedLines } from "./reasons.js";

const PARKED_SHOWN = 20;

export function exitCodeOf({ ending, faults }: Summary): number {
  return ending === "interrupted" ? EXIT.interrupted : faults.length > 0 ? EXIT.failed : EXIT.done;
}

/** Undefined if no guard and no limit has kept anything out. */
function cutsOf({ status: { cut, reasons }, cutLists }: Summary): string | undefined {
  if (cut === 0) return cutLists.length > 0 ? "a list of pages was not read whole" : undefined;
  return `guards or limits have kept out ${plural(cut, "URL")} (${CUT_REASONS.filter((each) => reasons[each]).join(", ")})`;
}

/** Why the run ended, and how to go on. `dir` is what a command needs to name the same crawl. */
export function endingOf(summary: Summary, dir: string): string {
  const { ending, status, settings, visits, parkedCount, signedOut, signInError } = summary;
  const resume = `dragline crawl${dir}`;
  const left = `${plural(status.queued, "URL")} still queued`;
  switch (ending) {
    case "imported":
    case "complete": {
      const cuts = cutsOf(summary);
      if (visits > 0) return cuts ? `The queue is empty, but ${cuts}.` : "The crawl is complete.";
      const state = cuts ? `, but ${cuts}` : ": the crawl is complete";
      return `Nothing to fetch${state}. To look for changes: dragline recrawl${dir}`;
    }
    case "detached":
      return `The run is recorded. To work on it, on any machine: dragline worker${dir}`;
    case "max-pages":
      return `Stopped at --max-pages ${settings.maxPages}, with ${left}. To go on: ${resume} --max-pages ${2 * Math.max(settings.maxPages, status.fetched)} (or none)`;
    case "max-bytes":
      return `Stopped at --max-bytes ${formatSize(settings.maxBytes)}, with ${left}. To go on: ${resume} --max-bytes ${formatSize(2 * status.bytes)} (or none)`;
    case "budget":
      return "The budget is spent.";
    case "max-time":
      return `Stopped at --max-time, with ${left}. To go on: ${resume}`;
    case "interrupted":
      return `Interrupted, with everything saved and ${left}. To go on: ${resume}`;
    case "parked":
      return `Stopped with ${left}, since only ${plural(parkedCount, "parked host")} remain${parkedCount === 1 ? "s" : ""}. Try again later: ${resume}`;
    case "signed-out":
      if (signInError) return `Could not sign in: ${signInError}`;
      return (
        `Stopped with ${left}: the site does not accept the credentials (${signedOut}). ` +
        `Log in again and run ${resume} with the new ones, or --exclude pages that this user may not see.`
      );
  }
}

function describeUnfetched({ url, state, reason, rule }: Page, { signedIn }: Summary): string {
  const remedy = state === "skipped" || reason === "blocked" ? remedyOf({ reason, rule }, signedIn) : undefined;
  return `${url} ${state === "failed" ? "failed" : "was skipped"}: ${rule}${remedy ? ` (to fetch it: ${remedy})` : ""}`;
}

function adviceOnStatus(status: number): string {
  if (status === 401 || status === 403) return "Give --user, --login, --header or --cookies if it needs a login.";
  return status === 429 || status >= 500 ? "Try again later." : "Check the URL.";
}

function whyOnlyOnePage(summary: Summary): string | undefined {
  const { onlyPage: page, settings, rendering, signedIn } = summary;
  if (!page) return undefined;
  if (page.state !== "fetched") return `The seed redirects, and ${describeUnfetched(page, summary)}`;
  const start = `The crawl stopped at one page: ${page.url}`;
  if (page.status! >= 400) return `${start} answers ${page.status}. ${adviceOnStatus(page.status!)}`;
  if (page.links === 0) {
    // Another line says what to do about a page that is known to need its scripts.
    if (rendering.unrendered > 0) return `${start} has no links in its HTML.`;
    return page.type === "html"
      ? `${start} has no links${page.rendered ? ", even in a browser." : " in its HTML. If a script builds them, try --render always."}`
      : `${start} is ${page.mediaType}, and has no links.`;
  }
  const reasons = (Object.entries(page.reasons) as [Reason, number][]).sort((a, b) => b[1] - a[1]);
  const parts = reasons.map(
    ([reason, count]) => `${formatCount(count)} ${meaningOf(reason)} (${remedyFor(reason, settings.scope, signedIn)})`,
  );
  return `${start} has ${plural(page.links, "link")}, and none was followed${parts.length > 0 ? `: ${parts.join("; ")}` : ""}.`;
}

/** What needs the user's attention, and is printed even with `--quiet`. */
export function problemsOf(summary: Summary, dir = ""): string[] {
  const { parked, parkedCount, unfetchedSeeds = [], failures, cutLists, outages, faults, onlyPage } = summary;
  const lines = parked.slice(0, PARKED_SHOWN).map(({ host, cause }) => `${host} is parked: ${cause}.`);
  if (parkedCount > lines.length) lines.push(`… and ${plural(parkedCount - lines.length, "more host")}.`);
  const seeds = faults.includes("no-seed")
    ? unfetchedSeeds.filter(({ state, rule }) => rule && state !== "fetched")
    : [];
  for (const { url, cause } of failures)
    if (!seeds.some((seed) => seed.url === url)) lines.push(`${url} failed: ${cause}.`);
  const unlisted = outages.reduce((rest, { pages }) => rest - pages, summary.failed - failures.length);
  if (unlisted > 0)
    lines.push(`… and ${plural(unlisted, "more URL")} failed. To list them: dragline pages --state failed${dir}`);
  lines.push(...cutLists.map(({ url, cause }) => `Pages may be missing from the list ${url}: ${cause}.`));
  lines.push(...describeFeatures(summary, dir).problems);
  const broken = outages.length > 0 ? [] : summary.brokenSeeds;
  if (!onlyPage) lines.push(...broken.map(({ url, status }) => `The seed ${url} answers ${status}.`));
  if (faults.includes("no-seed") && outages.length === 0)
    lines.push(
      ...(onlyPage
        ? [whyOnlyOnePage(summary)!]
        : ["No seed could be fetched.", ...seeds.map((page) => `  ${describeUnfetched(page, summary)}`)]),
    );
  else if (faults.includes("mostly-failed") && outages.length === 0)
    lines.push("More than half of this run's URLs failed, or wait for a parked host.");
  return lines;
}

export function describeSummary(summary: Summary, dir: string, quiet: boolean): string[] {
  const { status, visits, elapsedMs, settings, ending } = summary;
  const failed = exitCodeOf(summary) === EXIT.failed;
  const conclusion = failed && ending === "complete" ? [] : [endingOf(summary, dir)];
  if (quiet)
    return [
      ...problemsOf(summary, dir),
      ...(ending === "parked" || ending === "signed-out" || visits === 0 ? conclusion : []),
    ];
  const removals = summary.removedSeeds.map(
    (url) => `${url} is no longer a seed. What was fetched stays in the crawl.`,
  );
  if (status.fetched === 0) return [...removals, ...problemsOf(summary, dir), ...conclusion];
  const rate = (1000 * visits) / Math.max(1, elapsedMs);
  const thisRun = `${plural(visits, "URL")} in ${formatDuration(elapsedMs)} (${rate < 10 ? rate.toFixed(1) : formatCount(rate)}/s).`;
  const holds = `The crawl holds ${plural(status.fetched, "URL")}, ${formatSize(status.bytes)}.`;
  const { notes, excused } = describeFeatures(summary, dir);
  const reasons = { ...status.reasons };
  for (const [reason, count] of Object.entries(excused) as [Reason, number][]) reasons[reason]! -= count;
  return [
    ...removals,
    visits > 0 ? `${thisRun} ${holds}` : holds,
    ...leftOut({ reasons }, settings.scope, summary.signedIn),
    ...unlistedLines("Fetched, but left out of search and exports:", summary.unlisted),
    ...notes,
    ...problemsOf(summary, dir),
    ...(summary.onlyPage && !failed ? [whyOnlyOnePage(summary)!] : []),
    ...conclusion,
  ];
}
