import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

export interface Row {
  /** The number of the line on which the row begins. */
  line: number;
  /** Trimmed, and without their quotes. */
  cells: string[];
}

/** A quote that stays open for longer than this is a stray one, and must not swallow the rest of the file. */
const LONGEST_CELL_LINES = 50;

/** `#,URL` is no comment but a header whose first column numbers the rows. */
const COMMENT = /^\s*(?:"?#(?!"?[,;|\t])|\/\/(?:\s|https?:|$))/;

/** The rows of a table, without comments and empty rows. With no separator, each line is one cell. */
export function splitRows(lines: string[], separator: string | undefined): Row[] {
  const rows: Row[] = [];
  for (let index = 0; index < lines.length; index++) {
    const text = lines[index]!;
    if (COMMENT.test(text)) continue;
    const line = index + 1;
    let cells: string[];
    if (separator === undefined) {
      cells = [text];
    } else if (separator === " ") {
      cells = text.trim().split(/\s+/);
    } else {
      const pieces = text.split(separator);
      // Setting up the CSV parser costs far more than a row, so it gets only the rows whose quotes matter.
      const record = pieces.every(isWholeCell) ? undefined : readQuotedRecord(lines, index, separator);
      cells = record?.cells ?? pieces.map((piece) => piece.replaceAll('"', ""));
      index = record?.lastIndex ?? index;
    }
    cells = cells.map((cell) => cell.trim());
    if (cells.some((cell) => cell !== "")) rows.push({ line, cells });
  }
  return rows;
}

function isWholeCell(piece: string): boolean {
  return !piece.includes('"') || /^"[^"]*"$/.test(piece);
}

/** Records are parsed one at a time, so that a malformed one costs only itself. */
function readQuotedRecord(
  lines: string[],
  firstIndex: number,
  delimiter: string,
): { cells: string[]; lastIndex: number } | undefined {
  const { parse } = require("csv-parse/sync") as typeof import("csv-parse/sync");
  const limit = Math.min(lines.length, firstIndex + LONGEST_CELL_LINES);
  for (let lastIndex = firstIndex; lastIndex < limit; lastIndex++) {
    if (!lines[lastIndex]!.includes('"')) continue;
    const record = lines.slice(firstIndex, lastIndex + 1).join("\n");
    try {
      // Stray quotes are forgiven within a line only: across lines they would join unrelated rows.
      const options = { delimiter, trim: delimiter !== "\t", relax_quotes: lastIndex === firstIndex };
      return { cells: parse(record, options)[0] ?? [], lastIndex };
    } catch (error) {
      if ((error as { code?: string }).code !== "CSV_QUOTE_NOT_CLOSED") return undefined;
    }
  }
  return undefined;
}
