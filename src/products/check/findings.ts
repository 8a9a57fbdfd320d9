import type { Finding, Place, Problem, Severity } from "../../model/findings.js";
import type { Scratch } from "../../store/sqlite/scratch.js";

const SCHEMA = "CREATE TABLE found (page TEXT, line INTEGER, severity TEXT, problem TEXT, finding TEXT)";

const SORT = `
  CREATE TABLE findings AS SELECT finding FROM found GROUP BY page, line, finding ORDER BY page, line, min(rowid);
  CREATE TABLE places AS SELECT problem, severity, page, min(line) AS line, count(DISTINCT finding) AS findings
    FROM found GROUP BY problem, page ORDER BY problem, page;
  CREATE TABLE problems AS SELECT problem, min(rowid) AS first, count(*) AS pages, sum(findings) AS findings
    FROM places GROUP BY problem
    ORDER BY severity, problem ->> 'kind' <> 'broken-link', problem ->> 'kind', pages DESC, min(page), min(line), problem;
  DROP TABLE found`;

/** The findings of one check, on disk. They are added in any order, and read once they are `sort`ed. */
export class Findings {
  readonly #scratch: Scratch;

  constructor(scratch: Scratch) {
    this.#scratch = scratch;
    scratch.exec(SCHEMA);
  }

  add({ kind, severity, page, target, status, line, message, rule }: Finding, subject = target): void {
    const problem = { kind, severity, target: subject, status, message, rule };
    const finding = { kind, severity, page, target, status, line, message, rule };
    const values = [page, line, severity, JSON.stringify(problem), JSON.stringify(finding)];
    this.#scratch.run("INSERT INTO found VALUES (?, ?, ?, ?, ?)", values);
  }

  sort(): void {
    this.#scratch.exec(SORT);
  }

  count(severity: Severity): number {
    const query = "SELECT ifnull(sum(findings), 0) FROM places WHERE severity = ?";
    return this.#scratch.value<number>(query, severity)!;
  }

  /** By page and line. */
  *all(): Iterable<Finding> {
    for (const { finding } of this.#scratch.rows<{ finding: string }>("findings")) yield JSON.parse(finding);
  }

  /** Errors first, and within each kind the most widespread first. */
  *problems(placesShown: number): Iterable<Problem> {
    type Row = { problem: string; first: number; pages: number; findings: number };
    const query = "SELECT page, line FROM places WHERE rowid >= ? ORDER BY rowid LIMIT ?";
    for (const { problem, first, pages, findings } of this.#scratch.rows<Row>("problems")) {
      const shown = this.#scratch.all<Place>(query, first, Math.min(pages, placesShown));
      const places = shown.map(({ page, line }) => ({ page, line: line ?? undefined }));
      yield { ...JSON.parse(problem), findings, pages, places };
    }
  }
}
