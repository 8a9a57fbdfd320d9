import type { Statement } from "./database.js";

/** The upper tier's size: a thousand pages of the database or so, which stay in its cache. */
export const UPPER_ROWS = 150_000;

/**
 * A table that is keyed by hashes, and so takes its inserts all over. In one large B-tree, each would rewrite a page of
 * its own. Here they go to a small upper tier, 0. A cursor sweeps round that, and moves what it passes down to tier 1:
 * so many rows of so narrow a range that they share pages. This is the idea of IRLbot's DRUM, a little at each commit.
 *
 * A lookup asks both tiers, so where a row stands is a matter of speed alone.
 */
export class TieredTable {
  readonly #sql: (text: string) => Statement;
  readonly #table: string;
  readonly #hash: string;
  readonly #upperRows: number;
  /** At least as many as the upper tier holds: a row that replaced another is counted until the cursor comes round. */
  #rows: number | undefined;
  /** The next hash to move down. */
  #cursor = 0;

  /** The table's primary key starts with `tier` and the column `hash`. */
  constructor(sql: (text: string) => Statement, table: string, hash: string, upperRows: number) {
    this.#sql = sql;
    this.#table = table;
    this.#hash = hash;
    this.#upperRows = upperRows;
  }

  /** Call it after `added` rows have gone into the upper tier, in the same transaction. */
  settle(added: number): void {
    const [table, hash] = [this.#table, this.#hash];
    this.#rows = this.#rows === undefined ? this.#countUpper() : this.#rows + added;
    while (this.#rows > this.#upperRows) {
      const ahead = `tier = 0 AND ${hash} >= ?`;
      const end = this.#sql(`SELECT ${hash} FROM ${table} WHERE ${ahead} ORDER BY ${hash} LIMIT 1 OFFSET ?`)
        .pluck()
        .get(this.#cursor, this.#rows - this.#upperRows - 1) as number | undefined;
      const range = [this.#cursor, end ?? Infinity];
      const move = `UPDATE OR REPLACE ${table} SET tier = 1 WHERE ${ahead} AND ${hash} <= ?`;
      this.#rows -= this.#sql(move).run(range).changes;
      this.#cursor = end === undefined ? 0 : end + 1;
      if (end === undefined) this.#rows = this.#countUpper();
    }
  }

  #countUpper(): number {
    return this.#sql(`SELECT count(*) FROM ${this.#table} WHERE tier = 0`).pluck().get() as number;
  }
}
