import { InputError } from "../../model/errors.js";
import { safeJson, withoutUnsafe } from "../../model/safe-text.js";
import { formatCount, plural } from "../../model/units.js";

export type Cell = string | number | undefined;
export type Row = readonly Cell[];

export interface CsvStyle {
  spreadsheet?: boolean;
  onWarning?(message: string): void;
}

/** Excel's limit, in UTF-16 units. It spills the rest of a longer cell into rows of its own. */
const MAX_CELL_LENGTH = 32_767;
/** Without it, Excel reads a file in the system's code page. With it, most programs misread the first heading. */
const BYTE_ORDER_MARK = "\ufeff";

function cut(text: string): string {
  const note = ` [cut here: a cell holds only ${formatCount(MAX_CELL_LENGTH)} characters]`;
  return text.slice(0, MAX_CELL_LENGTH - note.length).replace(/[\ud800-\udbff]$/, "") + note;
}

/** Records of RFC 4180. */
export async function* csvLines(
  rows: AsyncIterable<Row> | Iterable<Row>,
  { spreadsheet, onWarning }: CsvStyle,
): AsyncIterable<string> {
  let long = 0;
  const written = (cell: Cell): string => {
    if (typeof cell !== "string") return String(cell ?? "");
    // A spreadsheet would run a cell that starts like a formula; after an apostrophe it is text.
    let text = withoutUnsafe(cell).replace(/^(?=\s*[=+\-@＝＋－＠]|\t)/, "'");
    if (text.length > MAX_CELL_LENGTH) {
      long++;
      if (spreadsheet) text = cut(text);
    }
    return /[",;\t\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  if (spreadsheet) yield BYTE_ORDER_MARK;
  for await (const row of rows) yield `${row.map(written).join(",")}\r\n`;
  if (long === 0) return;
  const cells = `${plural(long, "cell")} of more than ${formatCount(MAX_CELL_LENGTH)} characters`;
  onWarning?.(
    spreadsheet
      ? `Cut ${cells}. To keep all of the text, leave out --spreadsheet`
      : `Excel cannot hold ${cells}. For a file that it opens properly: --spreadsheet`,
  );
}

/** For an output that may have other formats too. */
export function checkIsCsv(format: string, { spreadsheet }: CsvStyle): void {
  if (spreadsheet && format !== "csv") throw new InputError(`--spreadsheet is for CSV, not ${format}. Leave it out.`);
}

export async function* jsonLines(rows: AsyncIterable<unknown>): AsyncIterable<string> {
  for await (const row of rows) yield `${safeJson(row)}\n`;
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;" };

export function xmlText(text: string): string {
  return text.replace(/[&<>"']/g, (character) => ENTITIES[character]!);
}
