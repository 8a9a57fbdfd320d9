import type { CheckSummary, Finding, Problem, Severity } from "../../model/findings.js";
import { choice, naming } from "../../model/option-values.js";
import type { Findings } from "../../products/check/findings.js";
import { asHtml } from "../../products/check/formats/html.js";
import { asCsv, asJson, asJunit } from "../../products/check/formats/tables.js";
import { asText } from "../../products/check/formats/text.js";
import type { Report } from "../../products/check/formats/wording.js";
import { checkSparesCrawl, type Destination, writeLines } from "../../products/export/output.js";
import { CHECK_FORMATS, type CheckFormat } from "./options.js";

const PLACES_SHOWN = 10;

const crawlFolders = new WeakMap<CheckReport, string | undefined>();

/** Keeps a report from being written over a file of the crawl in this folder, by whatever name. */
export function sparing(report: CheckReport, folder: string | undefined): CheckReport {
  crawlFolders.set(report, folder);
  return report;
}

/** The result of a check. Its findings are in a temporary file until it is closed, and can be read many times. */
export class CheckReport {
  readonly summary: CheckSummary;
  readonly #report: Report;
  readonly #failOn: Severity;
  readonly #release: () => void;

  /** Use `check`. */
  constructor(summary: CheckSummary, findings: Findings, failOn: Severity, release: () => void) {
    this.summary = summary;
    this.#report = { summary, findings: () => findings.all(), problems: (places) => findings.problems(places) };
    this.#failOn = failOn;
    this.#release = release;
  }

  /** By page and line. */
  findings(): Iterable<Finding> {
    return this.#report.findings();
  }

  /** The findings with their repeats gathered, errors first. */
  problems({ places = PLACES_SHOWN } = {}): Iterable<Problem> {
    return this.#report.problems(places);
  }

  /** Writes to a file, or to a stream that is left open. `colour` is for text on a terminal. */
  async write(format: CheckFormat, out: Destination, { colour = false } = {}): Promise<void> {
    if (typeof out === "string") checkSparesCrawl(out, crawlFolders.get(this));
    const report = this.#report;
    const formats = {
      text: () => asText(report, colour),
      json: () => asJson(report),
      junit: () => asJunit(report, this.#failOn),
      csv: () => asCsv(report),
      html: () => asHtml(report),
    };
    await writeLines(out, formats[naming("--format", () => choice(CHECK_FORMATS)(format))]());
  }

  close(): void {
    this.#release();
  }
}
