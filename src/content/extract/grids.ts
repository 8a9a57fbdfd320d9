import { Attribute } from "../html/attributes.js";
import { type Element, findAll, HOLDS } from "../html/nodes.js";
import { perValue } from "../html/per-value.js";

/** Rows of cells. A place that a spanning cell covers is empty. */
export interface Grid {
  rows: (Element | undefined)[][];
  hasHeader: boolean;
}

/** Spans fill a row up to this many columns, which bounds what a small page can expand to. */
const SPANNED_COLUMNS = 40;
/** A cell with this much text is a column of the page. */
const CELL_SIZE = 2000;

const isNamedAsGrid = perValue((classes) => /table|grid/.test(classes));
const isCell = ({ name }: Element): boolean => name === "td" || name === "th";

function fitsInCell(cell: Element): boolean {
  const isHeadedBox = cell.name !== "th" && cell.holds & HOLDS.heading && cell.prose > 0;
  return cell.size < CELL_SIZE && !(cell.holds & (HOLDS.table | HOLDS.code)) && !isHeadedBox;
}

function sizeOf(cells: Element[]): number {
  return cells.reduce((size, cell) => size + cell.size, 0);
}

function spanOf(value: string | undefined): number {
  return value === undefined ? 1 : Math.max(1, Number.parseInt(value, 10) || 1);
}

function placeCells(rows: Element[][]): Grid["rows"] {
  /** For each column, the first row that no cell from above covers. */
  const coveredUntil: number[] = [];
  return rows.map((cells, row) => {
    const placed: (Element | undefined)[] = [];
    for (const cell of cells) {
      while ((coveredUntil[placed.length] ?? 0) > row) placed.push(undefined);
      const start = placed.length;
      const end = Math.min(start + spanOf(cell.attribute(Attribute.Colspan)), SPANNED_COLUMNS);
      placed.push(cell);
      while (placed.length < end) placed.push(undefined);
      for (let column = start; column < end; column++)
        coveredUntil[column] = row + spanOf(cell.attribute(Attribute.Rowspan));
    }
    return placed;
  });
}

/** The grid of a table of data, or undefined for a table that lays out the page or holds what a cell cannot. */
export function tableGrid(table: Element): Grid | undefined {
  if (table.role === "presentation") return undefined;
  const rows = findAll(table, ({ name }) => name === "tr")
    .map((row) => findAll(row, isCell))
    .filter((cells) => cells.some((cell) => cell.size > 0 || cell.holds & HOLDS.image));
  const isGrid = rows.length > 1 && rows.some((cells) => cells.filter((cell) => cell.size > 0).length > 1);
  if (!isGrid || !rows.every((cells) => cells.every(fitsInCell))) return undefined;
  const caption = table.child(({ name }) => name === "caption");
  // Text outside the cells would be lost.
  if (rows.reduce((size, cells) => size + sizeOf(cells), caption?.size ?? 0) < table.size) return undefined;
  const top = rows[0]!;
  const hasHeader =
    top[0]?.parent?.parent?.name === "thead" || top.every((cell) => cell.name === "th" || cell.size === 0);
  return { rows: placeCells(rows), hasHeader };
}

/** The grid of a table that CSS makes out of a flat run of boxes, the first of which are named as its headers. */
function boxGrid(box: Element): Grid | undefined {
  if (box.loose > 0 || !isNamedAsGrid(box, Attribute.Class)) return undefined;
  const cells = box.kept;
  const width = cells.findIndex(({ role, className }) => !/header/.test(role ?? className ?? ""));
  if (width < 2 || cells.length % width !== 0 || !cells.every(fitsInCell)) return undefined;
  const rows = Array.from({ length: cells.length / width }, (_, row) => cells.slice(row * width, (row + 1) * width));
  return { rows, hasHeader: true };
}

/** The grid of an element that is a table of data, by its tag or by its style. */
export function gridOf(element: Element): Grid | undefined {
  if (element.name === "table") return tableGrid(element);
  return element.name === "div" ? boxGrid(element) : undefined;
}

/** Whether an element holds a table and next to nothing else. */
export function isTableBox(element: Element): boolean {
  const filling = element.child((child) => child.size > 0.9 * element.size);
  return filling !== undefined && !filling.isList && (gridOf(filling) !== undefined || isTableBox(filling));
}
