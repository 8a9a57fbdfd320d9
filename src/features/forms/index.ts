import type { FormReport, Reason, Status, Summary } from "../../index.js";
import { formatCount, plural } from "../../model/units.js";

const FORMS_SHOWN = 10;
const NAMES_SHOWN = 6;

/** The crawl's reasons, without the failures of URLs that were only guesses. */
export function faultsOf({ status, failedGuesses }: Summary): Pick<Status, "reasons"> {
  const reasons = { ...status.reasons };
  for (const [reason, count] of Object.entries(failedGuesses) as [Reason, number][]) reasons[reason]! -= count;
  return { reasons };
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
export function describeSurfacing({ guesses, forms, visits }: Summary): string[] {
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
