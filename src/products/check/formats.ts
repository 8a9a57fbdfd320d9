// Writes the report of a check, for a person or for a program.

import type { Finding, Place, Problem } from "../../model/findings.js";
import { safeJson, withoutUnsafe } from "../../model/safe-text.js";
import { formatCount, plural } from "../../model/units.js";
import { type CsvStyle, csvLines, type Row, xmlText } from "../export/escaping.js";
import { describeUnchecked, extentOf, headingOf, placeOf, type Report, restOf, resultOf } from "./wording.js";

/** `colour` is for text on a terminal, and `spreadsheet` for CSV that Excel is to open. */
export interface ReportStyle extends CsvStyle {
  colour?: boolean;
}

const PLACES_IN_TEXT = 3;
const MAX_LINE_LENGTH = 400;
const STYLES = { error: "1;31", warning: "1;33", passed: "1;32", strong: "1", faint: "2" };

/** The report for a terminal: each problem once, with the first few pages that have it. */
function* asText({ summary, findings }: Report, { colour }: ReportStyle): Iterable<string> {
  const say = (indent: number, text: string, style?: keyof typeof STYLES): string => {
    const cut = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text;
    const safe = withoutUnsafe(cut.replace(/[\t\n]/g, " "), "\ufffd");
    return `${" ".repeat(indent)}${colour && style ? `\x1b[${STYLES[style]}m${safe}\x1b[0m` : safe}\n`;
  };
  let section = "";
  for (const problem of findings.problems(PLACES_IN_TEXT)) {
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

const COLUMNS = ["severity", "kind", "page", "line", "target", "status", "message", "rule", "pages", "places"] as const;

/** Crawled text for XML or HTML, without the characters that XML cannot hold in any form. */
function markupText(text: string): string {
  return xmlText(withoutUnsafe(text.toWellFormed(), "\ufffd"));
}

/** Each problem as the finding at its first place, with all its places. */
function* rowsOf({ findings }: Report): Iterable<Finding & Problem> {
  for (const { kind, severity, ...rest } of findings.problems()) yield { kind, severity, ...rest.places[0]!, ...rest };
}

function* asJson(report: Report): Iterable<string> {
  for (const row of rowsOf(report)) yield `${safeJson(row)}\n`;
}

function* tableOf(report: Report): Iterable<Row> {
  yield COLUMNS;
  for (const row of rowsOf(report))
    yield COLUMNS.map((column) => (column === "places" ? row.places.map(placeOf).join("\n") : row[column]));
}

function asCsv(report: Report, style: ReportStyle): AsyncIterable<string> {
  return csvLines(tableOf(report), style);
}

function testCase(group: string, name: string, content: string): string {
  return `    <testcase classname="${markupText(group)}" name="${markupText(name)}">${content}</testcase>\n`;
}

function problemCase({ kind, page, target, line, message, places }: Finding & Problem, fails: boolean): string {
  const lines = [`${target ? `${target}: ` : ""}${message}`, ...places.map((place) => `in ${placeOf(place)}`)];
  const text = lines.map(markupText).join("\n");
  const outcome = fails
    ? `<failure type="${kind}" message="${markupText(message)}">${text}</failure>`
    : `<skipped message="${markupText(message)}"/><system-out>${text}</system-out>`;
  return testCase(page, `${kind} ${target ?? message}${line ? ` (line ${line})` : ""}`, outcome);
}

/** A test for each problem, skipped if it does not fail the check. One more stands for the site, so that there is always one. */
function* asJunit(report: Report): Iterable<string> {
  const { summary, failOn } = report;
  const { errors, warnings, passed } = summary;
  const skipped = failOn === "error" ? warnings : 0;
  const failing = errors + warnings - skipped;
  const unread = !passed && failing === 0;
  const counts = `tests="${errors + warnings + 1}" failures="${failing + Number(unread)}" errors="0" skipped="${skipped}"`;
  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites ${counts}>\n  <testsuite name="dragline check" ${counts}>\n`;
  const notes = [extentOf(summary), ...describeUnchecked(summary).map(([what]) => `Not checked: ${what}`)];
  const failure = unread ? `<failure message="${resultOf({ ...summary, errors: 0, warnings: 0 })}"/>` : "";
  yield testCase(
    summary.start[0] ?? "",
    "the site can be read",
    `${failure}<system-out>${markupText(notes.join("\n"))}</system-out>`,
  );
  for (const row of rowsOf(report)) yield problemCase(row, row.severity === "error" || failOn === "warning");
  yield "  </testsuite>\n</testsuites>\n";
}

const PLACES_OPEN = 3;
const PLACES_IN_HTML = 200;

const STYLE = `
:root { color-scheme: light dark; --text: #1c2127; --faint: #59636e; --back: #f6f7f9; --card: #fff; --rule: #d9dee4;
  --link: #0b5cad; --error: #c0262d; --warning: #8a5a00; --passed: #1a7336 }
@media (prefers-color-scheme: dark) { :root { --text: #e4e8ed; --faint: #9aa5b1; --back: #14171b; --card: #1d2228;
  --rule: #333b45; --link: #79b8ff; --error: #ff8585; --warning: #e8b64c; --passed: #62d088 } }
body { max-width: 60rem; margin: 0 auto; padding: 2rem 1rem; font: 15px/1.5 system-ui, sans-serif; color: var(--text);
  background: var(--back); overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin: 0 } h2 { font-size: 1.1rem; margin: 2rem 0 .6rem } h3 { font-size: 1rem; margin: 0 }
p, ul { margin: .25rem 0 0 } ul { padding: 0; list-style: none }
a { color: var(--link); text-decoration: none } a:hover { text-decoration: underline } h3 a { color: inherit }
small, summary, li { color: var(--faint); font-size: .875rem; font-weight: 400 } summary { cursor: pointer }
.error { --tone: var(--error) } .warning { --tone: var(--warning) } .passed { --tone: var(--passed) }
.result { font-size: 1.2rem; font-weight: 600; margin-top: .75rem } .result, h2 small { color: var(--tone) }
article { margin: .5rem 0; padding: .7rem 1rem; background: var(--card); border: 1px solid var(--rule);
  border-left: 4px solid var(--tone, var(--rule)); border-radius: 6px }`;

/** Only a web address becomes a link, so that no other scheme from a page can be clicked. */
function linked(name: string): string {
  const text = markupText(name);
  return /^https?:\/\//.test(name) ? `<a href="${text}" rel="noreferrer">${text}</a>` : text;
}

function list(places: readonly Place[]): string {
  return `<ul>${places.map(({ page, line }) => `<li>in ${linked(page)}${line ? `, line ${line}` : ""}</li>`).join("")}</ul>`;
}

function card(problem: Problem): string {
  const { severity, target, message, rule, places, pages } = problem;
  const title = target ? linked(target) : markupText(message) + (rule ? ` <small>${markupText(rule)}</small>` : "");
  const rest = restOf(problem);
  const tail = rest ? `<p><small>${rest}</small></p>` : "";
  const more =
    pages > PLACES_OPEN
      ? `<details><summary>${plural(pages - PLACES_OPEN, "more page")}</summary>${list(places.slice(PLACES_OPEN))}${tail}</details>`
      : tail;
  const text = target ? `<p>${markupText(message)}</p>` : "";
  return `<article class="${severity}"><h3>${title}</h3>${text}${list(places.slice(0, PLACES_OPEN))}${more}</article>\n`;
}

/** One file that loads nothing and runs nothing. */
function* asHtml({ summary, findings }: Report): Iterable<string> {
  const [first = "", ...others] = summary.start;
  const site = markupText(first) + (others.length > 0 ? ` and ${formatCount(others.length)} more` : "");
  const tone = !summary.passed ? "error" : summary.warnings > 0 ? "warning" : "passed";
  yield `<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Check of ${site}</title><style>${STYLE}</style></head>
<body><header><h1>Check of ${site}</h1>
<p class="result ${tone}">${resultOf(summary)}</p><p>${extentOf(summary)}</p></header><main>\n`;
  let section = "";
  for (const problem of findings.problems(PLACES_IN_HTML)) {
    const heading = `<h2 class="${problem.severity}">${headingOf(problem)} <small>${problem.severity}s</small></h2>\n`;
    if (heading !== section) yield heading;
    section = heading;
    yield card(problem);
  }
  if (summary.unchecked.length > 0) yield "<h2>Not checked</h2>\n";
  for (const [what, remedy] of describeUnchecked(summary))
    yield `<article>${what}${remedy ? ` <small>→ ${remedy}</small>` : ""}</article>\n`;
  yield "</main></body></html>\n";
}

export const REPORT_FORMATS = { text: asText, json: asJson, junit: asJunit, csv: asCsv, html: asHtml };
