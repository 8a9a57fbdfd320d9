import type { Status } from "../index.js";
import { meaningOf, remedyFor } from "../model/advice.js";
import { FAILURE_REASONS, type Reason, SKIP_REASONS, type Unlisted } from "../model/records.js";
import type { ScopeKind } from "../model/settings.js";
import { formatCount } from "../model/units.js";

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
