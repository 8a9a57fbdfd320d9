import type { CheckSummary, Finding, Problem } from "../../model/findings.js";
import { choice, naming } from "../../model/option-values.js";
import { REPORT_FORMATS, type ReportStyle } from "../../products/check/formats.js";
import type { Report } from "../../products/check/wording.js";
import { checkIsCsv } from "../../products/export/escaping.js";
import { checkSparesCrawl, type Destination, writeLines } from "../../products/export/output.js";
import { CHECK_FORMATS } from "../settings/command-options.js";

/** The formats in which a check's report can be written. */
export type CheckFormat = (typeof CHECK_FORMATS)[number];

const PLACES_SHOWN = 10;

/** The result of a check. Its findings are in a temporary file until it is closed, and can be read many times. */
export class CheckReport {
  readonly summary: CheckSummary;
  readonly #report: Report;
  readonly #dir: string | undefined;
  readonly #release: () => void;

  /** Use `check`. No file of the crawl in `dir` is written over, by whatever name. */
  constructor(report: Report, dir: string | undefined, release: () => void) {
    this.summary = report.summary;
    this.#report = report;
    this.#dir = dir;
    this.#release = release;
  }

  /** By page and line. */
  findings(): Iterable<Finding> {
    return this.#report.findings.all();
  }

  /** The findings with their repeats gathered, errors first. */
  problems({ places = PLACES_SHOWN } = {}): Iterable<Problem> {
    return this.#report.findings.problems(places);
  }

  /** Writes to a file, or to a stream that is left open. */
  async write(format: CheckFormat, out: Destination, style: ReportStyle = {}): Promise<void> {
    if (typeof out === "string") checkSparesCrawl(out, this.#dir);
    const lines = REPORT_FORMATS[naming("--format", () => choice(CHECK_FORMATS)(format))];
    checkIsCsv(format, style);
    await writeLines(out, lines(this.#report, style));
  }

  close(): void {
    this.#release();
  }
}
