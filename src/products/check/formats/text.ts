import { withoutUnsafe } from "../../../model/safe-text.js";
import { describeUnchecked, extentOf, headingOf, placeOf, type Report, restOf, resultOf } from "./wording.js";

const PLACES_SHOWN = 3;
const LONGEST_LINE = 400;
const STYLES = { error: "1;31", warning: "1;33", passed: "1;32", strong: "1", faint: "2" };

/** The report for a terminal: each problem once, with the first few pages that have it. */
export function* asText({ summary, problems }: Report, colour: boolean): Iterable<string> {
  const say = (indent: number, text: string, style?: keyof typeof STYLES): string => {
    const cut = text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}…` : text;
    const safe = withoutUnsafe(cut.replace(/[\t\n]/g, " "), "\ufffd");
    return `${" ".repeat(indent)}${colour && style ? `\x1b[${STYLES[style]}m${safe}\x1b[0m` : safe}\n`;
  };
  let section = "";
  for (const problem of problems(PLACES_SHOWN)) {
    const { severity, target, message, rule, places } = problem;
    const heading = `${headingOf(problem)} (${severity}s)`;
    if (heading !== section) yield say(0, heading, severity);
    section = heading;
    yield say(2, target ?? (rule ? `${message} [${rule}]` : message), "strong");
    if (target) yield say(4, message);
    for (const place of places) if (place.page !== target || place.line) yield say(4, `in ${placeOf(place)}`, "faint");
    const rest = restOf(problem);
    if (rest) yield say(4, rest, "faint");
    yield "\n";
  }
  if (summary.unchecked.length > 0) {
    yield say(0, "Not checked", "strong");
    for (const [what, remedy] of describeUnchecked(summary)) yield say(2, remedy ? `${what}  → ${remedy}` : what);
    yield "\n";
  }
  yield say(0, extentOf(summary));
  yield say(0, resultOf(summary), !summary.passed ? "error" : summary.warnings > 0 ? "warning" : "passed");
}
