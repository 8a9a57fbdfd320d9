import { createRequire } from "node:module";
import type { Warnings } from "./text-file.js";

/** How to recognise the wanted column of a table. */
export interface ColumnKind {
  /** Patterns for its heading, as `headingKey` spells it, best first. */
  headings: RegExp[];
  isValue(cell: string): boolean;
}

/** The data rows of a list or a table, and where the wanted values are in them. */
export interface Table {
  rows: Row[];
  /** Usually one. A table that holds nothing but values has them in every column. */
  columns: number[];
  /** Keys of the headings. Empty if there is no header row. */
  headings: string[];
  /** Undefined for a plain list. */
  separator: string | undefined;
}

const SEPARATORS = ["\t", ";", ",", "|"];
/** The layout is judged on this many lines and rows from the top. */
export const SAMPLE = 200;

/** `Page URL`, `page_url` and `pageUrl` all give `page url`. */
export function headingKey(heading: string): string {
  const words = heading.slice(0, 100).replace(/([a-z])([A-Z])/g, "$1 $2");
  return (words.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}

/** The indexes of the headings that match, those of the best pattern first. */
export function matchingHeadings(keys: string[], patterns: RegExp[]): number[] {
  return patterns.flatMap((pattern) => keys.flatMap((key, index) => (pattern.test(key) ? [index] : [])));
}

/** Reads lines as a plain list or as a table with any separator, title rows and an optional header row. */
export function readTable(lines: string[], name: string, kind: ColumnKind, warnings: Warnings): Table {
  const separator = chooseSeparator(lines, name, kind, warnings);
  const rows = splitRows(lines, separator);
  const header = findHeader(rows.slice(0, SAMPLE), kind);
  if (header) {
    const { index, column } = header;
    const headings = rows[index]!.cells.map(headingKey);
    const isData = ({ cells }: Row, position: number): boolean => {
      const cell = cells[column] ?? "";
      // Above the header are titles; but in a plain list, what looks like a header may only head a section.
      if (position < index) return separator === undefined && kind.isValue(cell);
      return headingKey(cell) !== headings[column];
    };
    return { rows: rows.filter(isData), columns: [column], headings, separator };
  }
  if (separator === undefined) return { rows, columns: [0], headings: [], separator };

  const columns = columnsByContent(rows.slice(0, SAMPLE), kind);
  // Titles and headings are words. A first row with a mistyped address is data, and gets its warning.
  const first = rows.findIndex(({ cells }) => columns.some((column) => /\w\.\w|:\//.test(cells[column] ?? "")));
  const headings = rows[first - 1]?.cells.map(headingKey) ?? [];
  return { rows: rows.slice(Math.max(first, 0)), columns, headings, separator };
}

function findHeader(rows: Row[], kind: ColumnKind): { index: number; column: number } | undefined {
  const valueColumns = rows.map(({ cells }) => new Set(cells.flatMap((cell, at) => (kind.isValue(cell) ? [at] : []))));
  let header: { index: number; column: number } | undefined;
  for (const [index, { cells }] of rows.entries()) {
    // A title such as "Links" can pass for a header, so the last candidate before the data is taken.
    if (header && valueColumns[index]!.has(header.column)) break;
    if (valueColumns[index]!.size > 0 || cells.some((cell) => cell.includes(":/"))) continue;
    const column = matchingHeadings(cells.map(headingKey), kind.headings).find((candidate) =>
      valueColumns.some((columns, below) => below > index && columns.has(candidate)),
    );
    if (column !== undefined) header = { index, column };
  }
  return header;
}

function columnsByContent(rows: Row[], kind: ColumnKind): number[] {
  const scores = new Map<number, number>();
  let onlyValues = true;
  for (const { cells } of rows) {
    for (const [column, cell] of cells.entries()) {
      // A full URL is better evidence than a name such as "Node.js" or "Booking.com".
      if (kind.isValue(cell)) scores.set(column, (scores.get(column) ?? 0) + (cell.includes("://") ? 2 : 1));
      else if (cell !== "") onlyValues = false;
    }
  }
  const ranked = [...scores].sort((a, b) => b[1] - a[1]).map(([column]) => column);
  return onlyValues ? ranked.sort((a, b) => a - b) : [ranked[0] ?? 0];
}

/** Commas, semicolons and bars also occur in URLs, so one separates columns only on evidence. */
function chooseSeparator(lines: string[], name: string, kind: ColumnKind, warnings: Warnings): string | undefined {
  const firstLine = lines.findIndex((line) => /^\s*[^\s#]/.test(line));
  const sample = lines.slice(0, firstLine + SAMPLE);
  const candidates = SEPARATORS.map((separator) => ({ separator, rows: splitRows(sample, separator) }));
  for (const { separator, rows } of [...candidates, { separator: " ", rows: splitRows(sample, " ") }]) {
    const header = findHeader(rows, kind);
    if (!header || !isSplit(rows[header.index]!)) continue;
    const width = rows[header.index]!.cells.length;
    const below = rows.slice(header.index + 1);
    // "Links, January" and "My links" may be titles of plain lists, unless the rows below are split as well.
    const mayBeTitle = sample[rows[header.index]!.line - 1]!.includes(`${separator} `);
    const needed = mayBeTitle ? below.length / 2 : 0;
    const fits =
      separator === " " ? below.every(({ cells }) => cells.length === width) : below.filter(isSplit).length > needed;
    if (fits) return separator;
  }
  const wholeLines = splitRows(sample, undefined);
  const heading = wholeLines[findHeader(wholeLines, kind)?.index ?? -1]?.cells[0];
  // A heading that stands alone means one column, whatever its URLs hold.
  if (heading !== undefined && !/[\s,;|]/.test(heading)) return undefined;

  let doubtful: { separator: string; line: number } | undefined;
  for (const { separator, rows } of candidates) {
    const data = rows.filter(({ cells }) => cells.some(kind.isValue));
    const split = data.filter((row) => isSplit(row) && !cutsPassword(row, kind));
    if (split.length * 2 <= data.length) continue;
    // The file's name settles a doubt, unless what would be cut off looks like a parameter, as `;jsessionid=1` does.
    const namedAsTable = /\.[ct]sv(?:\.gz)?$/i.test(name) && !split.some(({ cells }) => cells[1]!.includes("="));
    const isPlain = (row: Row): boolean => mayBeOneUrl(sample[row.line - 1]!.trim(), row, kind);
    if (namedAsTable || !split.every(isPlain)) return separator;
    doubtful ??= { separator, line: split[0]!.line };
  }
  if (doubtful) {
    const advice = 'If it separates columns, add a header row with "url" in it.';
    warnings.add(doubtful.line, `"${doubtful.separator}" is read as part of the URL. ${advice}`);
  }
  return undefined;
}

function isSplit({ cells }: Row): boolean {
  return cells.length > 1;
}

/** `https://me:pass,word@host` falls into a piece that is no URL and a piece with the "@". */
function cutsPassword({ cells: [first = "", ...rest] }: Row, kind: ColumnKind): boolean {
  return /^https?:\/\/[^/]*$/i.test(first) && !kind.isValue(first) && rest.some((cell) => cell.includes("@"));
}

/** Whether a line makes sense whole: a URL whose path or query holds the separator, and at most a comment after it. */
function mayBeOneUrl(line: string, { cells }: Row, kind: ColumnKind): boolean {
  const [first = "", ...rest] = cells;
  const hasPath = /[^/]\/(?!\/)|\?/.test(first);
  const isUnbroken = /^[^\s"]+(?:\s+#.*)?$/.test(line);
  return isUnbroken && hasPath && kind.isValue(first) && rest.every((cell) => cell !== "" && !/^https?:/i.test(cell));
}

const require = createRequire(import.meta.url);

interface Row {
  /** The number of the line on which the row begins. */
  line: number;
  /** Trimmed, and without their quotes. */
  cells: string[];
}

/** A quote that stays open for longer than this is a stray one, and must not swallow the rest of the file. */
const MAX_CELL_LINES = 50;

/** `#,URL` is no comment but a header whose first column numbers the rows. */
const COMMENT = /^\s*(?:"?#(?!"?[,;|\t])|\/\/(?:\s|https?:|$))/;

/** The rows of a table, without comments and empty rows. With no separator, each line is one cell. */
function splitRows(lines: string[], separator: string | undefined): Row[] {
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
  const limit = Math.min(lines.length, firstIndex + MAX_CELL_LINES);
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

/** A cell or a line without what surrounds an address in notes: a comment, a bullet, quotes, link markup. */
export function bareCell(cell: string): string {
  const comment = cell.search(/\s(?:#|\/\/\s)/);
  const text = (comment < 0 ? cell : cell.slice(0, comment)).trim().replace(/^(?:[-*•]|\d{1,6}[.)])\s+/, "");
  const linked = /^\[[^\]]*\]\((\S+)\)$/.exec(text) ?? /^=HYPERLINK\("([^"]+)"/i.exec(text);
  if (linked) return linked[1]!;
  const quoted = /^=?["'<“‘`](.*)["'>”’`][,;]?$/.exec(text);
  // A spreadsheet marks a cell as text with a leading apostrophe.
  return quoted ? quoted[1]!.replaceAll('""', '"').trim() : text.replace(/^'/, "");
}
