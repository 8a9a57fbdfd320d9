import type { Grid } from "../extract/grids.js";
import type { Element } from "../extract/tree.js";

/** The lines of a GFM table. It must have a header, which stays blank if the grid has none. */
export function tableLines({ rows, hasHeader }: Grid, markdownOf: (cell: Element) => string): string[] {
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
  const lineOf = (row: Grid["rows"][number]): string =>
    `| ${row.map((cell) => (cell ? markdownOf(cell).replaceAll("|", "\\|") : "")).join(" | ")} |`;
  const top = hasHeader ? rows[0]! : [];
  const header = Array.from({ length: width }, (_, column) => top[column]);
  return [lineOf(header), `|${" --- |".repeat(width)}`, ...rows.slice(Number(hasHeader)).map(lineOf)];
}
