// Pruning and repair change stored rows by SQL that both databases take. This is what each must add to that.

import type { Store } from "../model/store.js";
import type { Row } from "./rows.js";

/** One transaction. */
export interface Edit {
  /** One statement, whose parameters are written `$1`, `$2`, … */
  rows(query: string, ...values: unknown[]): Promise<Row[]>;
  /** Any number of statements without parameters. */
  exec(statements: string): Promise<void>;
  /** Gives new revisions to the pages whose ids a query selects. */
  revise(ids: string): Promise<void>;
  /** Counts the states and the copies again. */
  recount(): Promise<void>;
}

export interface EditableStore extends Store {
  edit<Result>(work: (edit: Edit) => Promise<Result>): Promise<Result>;
  /** For after a repair, which may have moved any record. */
  reviseAll(): Promise<void>;
}

export const RECOUNT_STATES = `DELETE FROM tallies;
  INSERT INTO tallies SELECT state, coalesce(reason, ''), count(*) FROM urls WHERE auxiliary = 0 GROUP BY 1, 2`;

/** What follows `SELECT …` for the pages that have revisions, of those whose ids a query selects. */
export function pagesAmong(ids: string): string {
  return `FROM urls WHERE id IN (${ids}) AND visit IS NOT NULL AND auxiliary = 0`;
}

/** Pages that are revised together keep their order. */
export const AS_REVISED = "ORDER BY (SELECT id FROM revisions WHERE url = urls.id), visit";

/** A table of constants, with the columns `column1`, `column2`, … */
export function valuesOf(rows: readonly (string | number)[][]): string {
  const literal = (value: string | number): string =>
    typeof value === "number" ? String(value) : `'${value.replaceAll("'", "''")}'`;
  return `(VALUES ${rows.map((row) => `(${row.map(literal)})`)}) given`;
}
