import type { Finding, Place, Problem, Severity } from "../../model/findings.js";
import type { Scratch } from "../../store/sqlite/scratch.js";

const SCHEMA = "CREATE TABLE found (page TEXT, line INTEGER, severity TEXT, problem TEXT, shared TEXT, finding TEXT)";

/** Of two severities, the graver is the lesser as text. */
const SORT = `
  CREATE TABLE findings AS SELECT finding FROM found GROUP BY page, line, finding ORDER BY page, line, min(rowid);
  UPDATE found SET problem = shared
    WHERE shared IN (SELECT shared FROM found WHERE shared NOT NULL GROUP BY shared HAVING count(DISTINCT page) > 1);
  CREATE TABLE places AS SELECT problem, min(severity) AS severity, page, line
    FROM found GROUP BY problem, page, line ORDER BY problem, page, line;
  CREATE TABLE problems AS
    SELECT problem, min(severity) AS gravest, min(rowid) AS first, count(DISTINCT page) AS pages, count(*) AS findings
    FROM places GROUP BY problem
    ORDER BY gravest, problem ->> 'kind' <> 'broken-link', problem ->> 'kind', pages DESC, min(page), min(line), problem;
  DROP TABLE found`;

interface ProblemRow {
  problem: string;
  gravest: Severity;
  first: number;
  pages: number;
  findings: number;
}

/** The findings of one check, on disk. They are added in any order, and read once they are `sort`ed. */
export class Findings {
  readonly #scratch: Scratch;

  constructor(scratch: Scratch) {
    this.#scratch = scratch;
    scratch.exec(SCHEMA);
  }

  /** Findings of several pages with one `subject` are one problem, whatever their targets. */
  add({ kind, severity, page, target, status, line, message, rule }: Finding, subject?: string): void {
    const problemOf = (about: string | undefined): string =>
      JSON.stringify({ kind, target: about, status, message, rule });
    const finding = { kind, severity, page, target, status, line, message, rule };
    const values = [page, line, severity, problemOf(target), subject && problemOf(subject), JSON.stringify(finding)];
    this.#scratch.run("INSERT INTO found VALUES (?, ?, ?, ?, ?, ?)", values);
  }

  sort(): void {
    this.#scratch.exec(SORT);
  }

  /** Of problems, however many pages have each. */
  count(severity: Severity): number {
    return this.#scratch.value<number>("SELECT count(*) FROM problems WHERE gravest = ?", severity)!;
  }

  /** By page and line. */
  *all(): Iterable<Finding> {
    for (const { finding } of this.#scratch.rows<{ finding: string }>("findings")) yield JSON.parse(finding);
  }

  /** Errors first, and within each kind the most widespread first. Each has a place for its first `pagesShown` pages, or all places. */
  *problems(pagesShown?: number): Iterable<Problem> {
    const among = "FROM places WHERE rowid BETWEEN ? AND ?";
    const query =
      pagesShown === undefined
        ? `SELECT page, line ${among} ORDER BY rowid LIMIT ?`
        : `SELECT page, min(line) AS line ${among} GROUP BY page ORDER BY page LIMIT ?`;
    for (const { problem, gravest, first, pages, findings } of this.#scratch.rows<ProblemRow>("problems")) {
      const shown = this.#scratch.all<Place>(
        query,
        first,
        first + findings - 1,
        Math.min(findings, pagesShown ?? findings),
      );
      const places = shown.map(({ page, line }) => ({ page, line: line ?? undefined }));
      const { kind, ...rest } = JSON.parse(problem);
      yield { kind, severity: gravest, ...rest, findings, pages, places };
    }
  }
}
