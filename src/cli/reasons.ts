import type { Page, Reason, Status } from "../index.js";
import type { Unlisted } from "../model/records.js";
import { FAILURE_REASONS, SKIP_REASONS } from "../model/records.js";
import type { ScopeKind } from "../model/settings.js";
import { formatCount } from "../model/units.js";

const SIGNED_OUT = "a crawl without credentials, in another --dir";
const PER_HOST = "--max-pages-per-host";

/** Each reason in words, and what would bring such URLs in. */
const ADVICE: Record<Reason, [meaning: string, remedy?: string]> = {
  scope: ["outside the scope"],
  extension: ["not a page, but media, style or script", "--assets"],
  robots: ["disallowed by robots.txt", "--ignore-robots, on a site of your own"],
  nofollow: ["linked only from nofollow pages", "--ignore-robots, on a site of your own"],
  excluded: ["kept out by a filter", "--no-exclude, --no-include or --no-block-hosts"],
  depth: ["too deep", "a higher --depth"],
  trap: ["in a crawler trap", "--trust GLOB or --no-guards"],
  "no-content": ["of a kind that has no content to export", "--trust GLOB or --no-guards"],
  duplicate: ["the same page as another URL", "--trust GLOB or --no-guards"],
  "private-address": ["at a private address", "--allow-private"],
  action: ["likely to change something, such as a logout", SIGNED_OUT],
  limit: ["over a limit", `a higher ${PER_HOST}, unless the URL itself is too long`],
  network: ["lost to a connection error", "--retry-failed"],
  dns: ["under a name that does not resolve", "--retry-failed"],
  tls: ["lost to a certificate or TLS error", "--ca FILE or --insecure, with --retry-failed"],
  timeout: ["timed out", "a higher --timeout, with --retry-failed"],
  "too-large": ["too large", "a higher --max-size, with --retry-failed"],
  truncated: ["cut short by the server", "--retry-failed"],
  "bad-response": ["with an unreadable answer"],
  "redirect-loop": ["in a redirect loop"],
  "server-error": ["with a server error", "--retry-failed"],
  outage: ["lost to an outage", "--retry-failed"],
  gone: ["gone from the site"],
  pruned: ["removed by prune", "name one as a seed to fetch it"],
  blocked: ["blocked by a bot wall", "ask the site to let your agent in; add --contact and a longer --delay"],
};

/** The advice that differs while signed in, when what a guard keeps out may act in the user's name. */
const SIGNED_IN: Partial<Record<Reason, string>> = {
  robots: SIGNED_OUT,
  nofollow: SIGNED_OUT,
  excluded: SIGNED_OUT,
  "private-address": SIGNED_OUT,
  trap: "--trust GLOB",
  duplicate: "--trust GLOB",
  "no-content": "--trust GLOB",
  tls: "--ca FILE, with --retry-failed",
};

const WIDER: Record<ScopeKind, string> = {
  prefix: "--scope host, domain or any",
  host: "--scope domain or any",
  domain: "--scope any",
  any: "",
};

export function meaningOf(reason: Reason): string {
  return ADVICE[reason][0];
}

/** For one URL. Of the limits that its `rule` may name, only one can be raised. */
export function remedyOf({ reason, rule }: Pick<Page, "reason" | "rule">, signedIn = false): string | undefined {
  if (reason === "limit") return rule?.includes(PER_HOST) ? `a higher ${PER_HOST}` : undefined;
  return reason && remedyFor(reason, undefined, signedIn);
}

export function remedyFor(reason: Reason, scope: ScopeKind = "prefix", signedIn = false): string | undefined {
  return reason === "scope" ? WIDER[scope] : (signedIn && SIGNED_IN[reason]) || ADVICE[reason][1];
}

type Row = [count: number, label: string, remedy: string | undefined];

/** Rows under their headings, most frequent first, with their columns in line. */
function table(groups: Record<string, Row[]>): string[] {
  const present = (rows: Row[]): Row[] => rows.filter(([count]) => count > 0).sort(([a], [b]) => b - a);
  const all = present(Object.values(groups).flat());
  const countWidth = Math.max(...all.map(([count]) => formatCount(count).length));
  const labelWidth = Math.max(...all.map(([, label]) => label.length));
  const line = ([count, label, remedy]: Row): string =>
    `${formatCount(count).padStart(countWidth + 2)} ${remedy ? `${label.padEnd(labelWidth)}  → ${remedy}` : label}`;
  return Object.entries(groups).flatMap(([heading, rows]) =>
    present(rows).length > 0 ? [heading, ...present(rows).map(line)] : [],
  );
}

/** What failed and what was skipped, with the way to get each kind. */
export function leftOut({ reasons }: Pick<Status, "reasons">, scope?: ScopeKind, signedIn = false): string[] {
  const row = (reason: Reason): Row => [
    reasons[reason] ?? 0,
    `${meaningOf(reason)} (${reason})`,
    remedyFor(reason, scope, signedIn),
  ];
  return table({ "Failed:": FAILURE_REASONS.map(row), "Skipped:": SKIP_REASONS.map(row) });
}

/** The same for the kinds of fetched page that search and exports leave out. */
export const UNLISTED: Record<keyof Unlisted, [meaning: string, remedy: string]> = {
  noindex: ["marked noindex", "--include-noindex with search or export"],
  copies: ["with the content of another page", "dragline crawl --trust GLOB"],
  soft404: ["saying that the page does not exist (soft 404)", "dragline crawl --trust GLOB"],
  listings: ["only listing a form's results", "dragline show URL"],
};

export function unlistedLines(heading: string, counts: Unlisted | undefined): string[] {
  const kinds = Object.keys(UNLISTED) as (keyof Unlisted)[];
  return table({ [heading]: kinds.map((kind) => [counts?.[kind] ?? 0, ...UNLISTED[kind]]) });
}
