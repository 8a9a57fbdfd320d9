import { quoteUrl } from "../../url/seed.js";
import { rivalWarning, seedColumns, withHost } from "./seed-columns.js";
import { isSeed, type SeedEntries, type SeedEntry, URL_HEADINGS } from "./seed-entries.js";
import { bareCell, matchingHeadings, readTable, SAMPLE } from "./table.js";
import type { Warnings } from "./warnings.js";
import { WEIGHT_HEADINGS } from "./weights.js";

/** The seeds of a plain list or of a CSV or TSV table. */
export function seedsInTable(text: string, name: string, warnings: Warnings): SeedEntries {
  const kind = { headings: URL_HEADINGS, isValue: (cell: string): boolean => isSeed(bareCell(cell)) };
  const { rows, columns: found, headings, separator } = readTable(text.split("\n"), name, kind, warnings);
  const sample = rows.slice(0, SAMPLE).map(({ cells }) => cells);
  const chosen = seedColumns(headings, sample, found);
  const { columns, hosts = -1 } = chosen;
  if (chosen.rival !== undefined) warnings.add(rows[0]!.line, rivalWarning(chosen, headings));
  const weightColumn = matchingHeadings(headings, WEIGHT_HEADINGS).find((column) => !columns.includes(column)) ?? -1;

  const entries: SeedEntry[] = [];
  for (const { line, cells } of rows) {
    const host = bareCell(cells[hosts] ?? "");
    const addresses =
      cells.length === 1 ? cells : columns.map((column) => withHost(cells[column] ?? "", host, headings[column]));
    const urls = addresses.map(bareCell).filter((cell) => cell !== "" && !/^:?-{3,}:?$/.test(cell));
    if (addresses.every((cell) => cell === "")) warnings.add(line, "this row has no URL.");
    for (const cell of urls) {
      for (const url of urlsInCell(cell, separator === undefined, line, warnings)) {
        entries.push({ place: line, url, weight: cells[weightColumn] });
      }
    }
  }
  return { entries, weightHeading: headings[weightColumn] };
}

/** A line may hold several URLs, or one among words. In a table's cell, a space may be part of the URL. */
function urlsInCell(cell: string, isWholeLine: boolean, line: number, warnings: Warnings): string[] {
  const words = cell.split(/\s+/).map((word) => bareCell(word.replace(/[,;]$/, "")));
  if (words.length === 1) return [cell];
  const full = words.filter((word) => /^https?:\/\//i.test(word));
  // A URL that is not valid up to the space may have the space in its password, which no warning must show.
  if (!full.every(isSeed)) return [cell];
  if (full.length === words.length) return full;
  if (!isWholeLine) return [cell];
  if (words.every((word) => isSeed(word))) return words;

  const urls = full.length > 0 ? full : words.slice(0, 1).filter(isSeed);
  const last = urls.at(-1);
  if (last === undefined) return [cell];
  if (last !== words.at(-1)) {
    warnings.add(
      line,
      `the text after ${quoteUrl(last)} is ignored. Write a space in a URL as %20, a comment after #.`,
    );
  }
  return urls;
}
