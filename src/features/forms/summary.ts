import { isOnly, LinkFlag } from "../../model/links.js";
import type { FailureReason } from "../../model/records.js";
import type { StoreReader } from "../../model/store.js";
import { formatCount, plural } from "../../model/units.js";
import type { FormReport } from "./model.js";

const FORMS_SHOWN = 10;
const NAMES_SHOWN = 6;

export interface FormsSummary {
  /** With `--forms`: the forms of the hosts on which this run met one, or which have been sent a query. */
  forms?: FormReport[];
  /** With `--script-links`: how many guesses this run has tried, and how many of those were something. */
  guesses?: { tried: number; found: number };
  /** The failures in `status` that were only guesses from scripts, and so are no fault of the site. */
  failedGuesses: Partial<Record<FailureReason, number>>;
}

/** The names are the site's own text. */
function listed(names: readonly string[]): string {
  const shown = names.slice(0, NAMES_SHOWN).map((name) => name.slice(0, 30).replace(/\p{C}/gu, "?"));
  return shown.join(", ") + (names.length > NAMES_SHOWN ? ", …" : "");
}

function describeForm({
  kind,
  action,
  state,
  reason,
  queries,
  records,
  informative,
  presentational,
}: FormReport): string {
  if (state === "left") return `  ${action}: left alone: ${reason}`;
  const asked = `${formatCount(queries)} ${queries === 1 ? "query" : "queries"}`;
  const parts = [
    `${plural(records, kind === "map" ? "destination" : "record")} from ${asked}`,
    informative.length > 0 && `selected by ${listed(informative)}`,
    presentational.length > 0 && `not by ${listed(presentational)}`,
    state === "open" && "unfinished",
    state === "budget" && "stopped at its budget (to go on: a higher --form-budget)",
  ];
  return `  ${action}: ${parts.filter(Boolean).join("; ")}`;
}

/** What `--script-links` and `--forms` have brought. */
export function notesOf({ guesses, forms, visits }: FormsSummary & { visits: number }): string[] {
  const lines: string[] = [];
  if (guesses && visits > 0)
    lines.push(
      `Script links: ${plural(guesses.tried, "URL")} guessed in this run, ${formatCount(guesses.found)} found.`,
    );
  if (!forms) return lines;
  if (forms.length === 0) return visits > 0 ? [...lines, "Forms: none met in this run."] : lines;
  const best = forms.toSorted((a, b) => b.records - a.records || b.queries - a.queries).slice(0, FORMS_SHOWN);
  const more = forms.length > FORMS_SHOWN ? [`  … and ${plural(forms.length - FORMS_SHOWN, "more form")}`] : [];
  return [...lines, "Forms:", ...best.map(describeForm), ...more];
}

async function failedGuessesOf(store: StoreReader): Promise<FormsSummary["failedGuesses"]> {
  const counts: FormsSummary["failedGuesses"] = {};
  for await (const pages of store.pages({ state: "failed", flags: LinkFlag.InCode })) {
    for (const { record } of pages) {
      const reason = record.reason as FailureReason;
      if (isOnly(record.flags, LinkFlag.InCode)) counts[reason] = (counts[reason] ?? 0) + 1;
    }
  }
  return counts;
}

export async function summarise(
  parts: readonly Partial<FormsSummary>[],
  crawl?: { store: StoreReader; settings: { scriptLinks: boolean } },
): Promise<FormsSummary> {
  const reports = new Map(
    parts.flatMap((part) => part.forms ?? []).map((form) => [`${form.page} ${form.action}`, form]),
  );
  const guesses = parts.flatMap((part) => part.guesses ?? []);
  return {
    forms: parts.at(-1)?.forms && [...reports.values()],
    guesses: guesses[0] && guesses.reduce((a, b) => ({ tried: a.tried + b.tried, found: a.found + b.found })),
    failedGuesses: crawl?.settings.scriptLinks ? await failedGuessesOf(crawl.store) : {},
  };
}
