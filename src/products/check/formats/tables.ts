import type { Finding, Severity } from "../../../model/findings.js";
import { safeJson, withoutUnsafe } from "../../../model/safe-text.js";
import { csvLine, xmlText } from "../../export/escaping.js";
import { describeUnchecked, extentOf, placeOf, type Report, resultOf } from "./wording.js";

const COLUMNS = ["severity", "kind", "page", "line", "target", "status", "message", "rule"] as const;

/** Crawled text for XML or HTML, without the characters that XML cannot hold in any form. */
export function markupText(text: string): string {
  return xmlText(withoutUnsafe(text.toWellFormed(), "\ufffd"));
}

export function* asJson({ findings }: Report): Iterable<string> {
  for (const finding of findings()) yield `${safeJson(finding)}\n`;
}

export function* asCsv({ findings }: Report): Iterable<string> {
  yield csvLine(COLUMNS);
  for (const finding of findings()) yield csvLine(COLUMNS.map((column) => finding[column]));
}

function testCase(group: string, name: string, content: string): string {
  return `    <testcase classname="${markupText(group)}" name="${markupText(name)}">${content}</testcase>\n`;
}

function findingCase(finding: Finding, fails: boolean): string {
  const { kind, page, target, line, message } = finding;
  const text = markupText(`${placeOf(finding)}: ${target ? `${target}: ` : ""}${message}`);
  const outcome = fails
    ? `<failure type="${kind}" message="${markupText(message)}">${text}</failure>`
    : `<skipped message="${markupText(message)}"/><system-out>${text}</system-out>`;
  return testCase(page, `${kind} ${target ?? message}${line ? ` (line ${line})` : ""}`, outcome);
}

/** A test for each finding, skipped if it does not fail the check. One more stands for the site, so that there is always one. */
export function* asJunit({ summary, findings }: Report, failOn: Severity): Iterable<string> {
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
  for (const finding of findings()) yield findingCase(finding, finding.severity === "error" || failOn === "warning");
  yield "  </testsuite>\n</testsuites>\n";
}
