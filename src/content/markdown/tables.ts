// A grid of cells as a GFM table.
import { oneLine } from "../extract/characters.js";
import type { Grid } from "../extract/grids.js";
import { Attribute } from "../html/attributes.js";
import type { Element } from "../html/nodes.js";
import { escapeText } from "./escape.js";

/** What the icon in a cell without text says, such as a tick. */
function iconIn(cell: Element): string {
  const labelOf = (icon: Element): string =>
    oneLine(icon.attribute(Attribute.AriaLabel) ?? icon.attribute(Attribute.Title));
  for (let icon: Element | undefined = cell; icon; icon = icon.children.find((child) => typeof child !== "string")) {
    const label = icon.name === "title" ? oneLine(icon.onlyText) : labelOf(icon);
    if (label !== "") return label;
  }
  return "";
}

/** `line` is the Markdown of the cell's content. */
export function cellMarkdown(cell: Element, line: string): string {
  return (line || escapeText(iconIn(cell))).replaceAll("|", "\\|");
}

/** The lines of a GFM table. It must have a header, which stays blank if the grid has none. */
export function tableLines({ rows, hasHeader }: Grid, markdownOf: (cell: Element) => string): string[] {
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
  const lineOf = (row: Grid["rows"][number]): string =>
    row.reduce((line, cell) => `${line} ${cell ? markdownOf(cell) : ""} |`, "|");
  const top = hasHeader ? rows[0]! : [];
  return [
    lineOf(top) + "  |".repeat(width - top.length),
    `|${" --- |".repeat(width)}`,
    ...rows.slice(Number(hasHeader)).map(lineOf),
  ];
}
