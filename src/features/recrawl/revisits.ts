import { withoutTokens } from "../../content/diff/noise.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Fetched, Standing } from "../../core/outcome.js";
import { readingOf } from "../../core/parse/page-reader.js";
import { hasSameHeaders, termsOf } from "../../core/visits.js";
import type { ChangeRecord, Watch } from "../../model/changes.js";
import { type FetchResponse, header } from "../../model/fetcher.js";
import { LinkFlag } from "../../model/links.js";
import type { VisitRecord } from "../../model/records.js";
import type { HeaderField } from "../../model/settings.js";
import { isTemporaryRedirect } from "../../url/redirects.js";
import { isAnnounced } from "./planner.js";
import { reader } from "./reader.js";
import { afterVisit, firstWatch } from "./watch.js";

export function isSuccess(visit: Pick<VisitRecord, "status"> | undefined): boolean {
  return visit?.status !== undefined && visit.status < 300;
}

/**
 * Whether a 304 can be taken at its word. A header that it lacks may have gone, and a date before the stored one shows
 * that what is stored stood in for the page, as a notice of maintenance does.
 */
export function confirms(response: FetchResponse, previous: VisitRecord): boolean {
  const type = header(response, "content-type")
    ?.replace(/\s*;.*/, "")
    .toLowerCase();
  const isOlder = Date.parse(header(response, "last-modified") ?? "") < Date.parse(previous.lastModified ?? "");
  return termsOf(response) === previous.terms && (type ?? previous.mediaType) === previous.mediaType && !isOlder;
}

/** `since`: when the request's own headers last changed. What was sent before that says nothing of what is sent now. */
export function conditionalHeaders({ previous, auxiliary }: CrawlUrl, since: number): HeaderField[] | undefined {
  if (!previous?.record || !isSuccess(previous) || previous.fetchedAt < since) return undefined;
  // A page in place of a sitemap was an outage, whose date is later than the sitemap's.
  if (auxiliary && previous.type === "html") return undefined;
  const fields: HeaderField[] = [
    ["If-None-Match", previous.etag ?? ""],
    ["If-Modified-Since", previous.lastModified ?? ""],
  ];
  // A date counts whole seconds, so it cannot show an edit in the second of the fetch (RFC 9110, section 8.8.2.2).
  const isWeak = Math.abs(previous.fetchedAt - Date.parse(previous.lastModified ?? "")) < 1000;
  return fields.slice(0, isWeak ? 1 : 2).filter(([, value]) => value);
}

export function standingOf(fetched: Fetched, previous: VisitRecord): Standing {
  const { entry, response, parsed, rendition, unrendered } = fetched;
  const { status } = response;
  if (status === 304 && previous.record) return { kind: "same" };
  if (unrendered && previous.rendered && previous.record)
    return { kind: "doubted", rule: `not rendered at the last try (${unrendered}); the stored version is kept` };
  if (status < 400 || !isSuccess(previous) || entry.auxiliary) {
    const isSame =
      status === previous.status &&
      !parsed.location &&
      parsed.capture.digest === previous.digest &&
      hasSameHeaders(fetched, previous) &&
      (!rendition || rendition.digest === previous.rendered?.digest) &&
      (!rendition?.screenshot || previous.rendered?.screenshot) &&
      previous.record;
    if (entry.state === "retired" && status >= 400 && !isSame) return { kind: "doubted", rule: entry.rule! };
    return { kind: isSame ? "same" : "replaced" };
  }
  const wasMissing = entry.watch?.missingSince !== undefined;
  if (status === 410 || (status === 404 && wasMissing)) {
    return {
      kind: "gone",
      verdict: {
        state: "retired",
        reason: "gone",
        rule: status === 410 ? "it answers 410" : "it has answered 404 twice",
      },
    };
  }
  const outlook = status === 404 ? "it is retired if it does so again" : "the stored version is kept";
  return { kind: "doubted", rule: `it answered ${status} at the last try; ${outlook}` };
}

export function changeOf(page: Fetched, previous: VisitRecord | undefined): ChangeRecord | undefined {
  const { entry, response, parsed } = page;
  const standing = page.standing.kind;
  const wasLeftOut = entry.soft404 || entry.duplicateOf !== undefined || entry.wasCopy || entry.hints?.wasCopy === true;
  const base = { url: entry.url, at: response.startedAt, wasLeftOut };
  const { location } = parsed;
  if (standing === "gone") return { ...base, kind: "removed" };
  if (standing !== "replaced") return undefined;
  if (location) {
    // A cookie gate sends each visitor back to wherever they came from.
    const isGate =
      entry.flags & LinkFlag.CookieGate && entry.flags & LinkFlag.Redirect && isTemporaryRedirect(response.status);
    const hasTurned = previous?.location && !isGate && withoutTokens(location) !== withoutTokens(previous.location);
    return isSuccess(previous) || hasTurned ? { ...base, kind: "moved", location } : undefined;
  }
  if (!isSuccess(response)) return undefined;
  if (!isSuccess(previous)) return { ...base, kind: "added" };
  const { difference, rest } = readingOf(parsed, reader) ?? {};
  return (difference ?? rest) && { ...base, kind: "changed", ...difference, rest, isMinor: !difference };
}

/** RFC 9111, section 4.2.1, without its heuristics. */
function freshForMs(response: FetchResponse): number | undefined {
  const control = response.headers.get("cache-control")?.join(",") ?? "";
  const maxAge = /\bmax-age="?(\d+)/i.exec(control)?.[1];
  const lifetime = maxAge ? 1000 * Number(maxAge) : Date.parse(header(response, "expires") ?? "") - response.startedAt;
  return lifetime > 0 && !/no-cache|no-store/i.test(control) ? lifetime : undefined;
}

export function watchOf(entry: CrawlUrl, previous: VisitRecord): Watch {
  return entry.watch ?? firstWatch(previous.fetchedAt);
}

/** Adds a revisit to what is known of a page's habits. */
export function noteSighting(
  { entry, response, parsed }: Fetched,
  previous: VisitRecord,
  changed: boolean,
  newLinks: number,
): void {
  const watch = watchOf(entry, previous);
  const announced = isAnnounced(entry, watch.seenAt);
  entry.watch = afterVisit(watch, {
    at: response.startedAt,
    changed,
    newLinks,
    announced,
    freshForMs: freshForMs(response),
  });
  const restless = readingOf(parsed, reader)?.restless;
  if (restless?.length) entry.watch.restless = restless;
  if (entry.hints?.lastModified !== undefined) entry.hints = { ...entry.hints, announced: false };
}
