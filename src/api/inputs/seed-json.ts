import { quoteUrl } from "../../url/seed.js";
import { parseJsonText } from "./json-text.js";
import { isSeed, rivalWarning, seedColumns, URL_HEADINGS, withHost } from "./seed-columns.js";
import type { SeedEntries, SeedEntry } from "./seed-list.js";
import { headingKey, matchingHeadings, SAMPLE } from "./table.js";
import type { Warnings } from "./text-file.js";
import { WEIGHT_HEADINGS } from "./weights.js";

type Item = [position: number | string, value: unknown];

/** How many wrapping objects are opened in search of the list, as in `{"data": {"urls": […]}}`. */
const MAX_LIST_DEPTH = 4;

/** The seeds of a JSON document or of JSON Lines. */
export function seedsInJson(text: string, name: string, warnings: Warnings): SeedEntries {
  const items =
    jsonLines(text, name, warnings) ??
    listIn(parse(text, name, 0, warnings), 0).map((value, at): Item => [`item ${at + 1}`, value]);
  const seedOf = seedReader(items, warnings);
  const result: SeedEntries = { entries: [] };
  for (const [position, value] of items) {
    const found = seedOf(value);
    if (found) result.entries.push({ position, url: found.url, weight: found.weight });
    else warnings.add(position, 'there is no URL here. Give a string, or an object with a "url".');
    result.weightHeading ??= found?.weightHeading;
  }
  return result;
}

function parse(json: string, name: string, linesAbove: number, warnings: Warnings): unknown {
  return parseJsonText(json, name, (key, line) =>
    warnings.add(linesAbove + line, `${quoteUrl(key)} is given twice, and only the last counts. Keep one.`),
  );
}

/** The first objects are read as the rows of a table, which shows the field of pages beside that of their sites. */
function seedReader(items: Item[], warnings: Warnings): typeof seedIn {
  const objects = items.slice(0, SAMPLE).flatMap(([, item]) => (isObject(item) ? [item] : []));
  const names = [...new Set(objects.flatMap(Object.keys))].slice(0, SAMPLE);
  const headings = names.map(headingKey);
  const cellOf = (item: Record<string, unknown>, column = -1): string => {
    const value = item[names[column] ?? ""];
    return isText(value) ? value : "";
  };
  const rows = objects.map((item) => names.map((_, column) => cellOf(item, column)));
  const found = objects.map((item, at) => rows[at]!.indexOf(seedIn(item)?.url ?? "\0")).find((column) => column >= 0);
  if (found === undefined) return seedIn;
  const chosen = seedColumns(headings, rows, [found]);
  if (chosen.rival !== undefined && rows.some((row) => row[found] && row[chosen.rival!]))
    warnings.add(items[0]![0], rivalWarning(chosen, headings));
  const [pages] = chosen.columns;
  return (item) => {
    const seed = seedIn(item);
    const page = isObject(item) && withHost(cellOf(item, pages), cellOf(item, chosen.hosts), headings[pages!]);
    return seed && page && chosen.hosts !== undefined ? { ...seed, url: page } : seed;
  };
}

/** Undefined unless most lines begin an object at the margin, which those of one document do not. */
function jsonLines(text: string, name: string, warnings: Warnings): Item[] | undefined {
  const lines = [...text.split("\n").entries()].filter(([, line]) => !/^\s*(?:#|\/\/|$)/.test(line));
  const objectLines = lines.filter(([, line]) => /^\s*\{\s*"/.test(line));
  if (lines.length < 2 || objectLines.length * 2 <= lines.length || !/^\s*\{.*[^\s[{]\s*$/.test(lines[0]![1])) {
    return undefined;
  }
  return lines.flatMap(([index, line]): Item[] => {
    try {
      return [[index + 1, parse(line.replace(/,\s*$/, ""), name, index, warnings)]];
    } catch {
      warnings.add(index + 1, "not valid JSON. Write one whole object on each line.");
      return [];
    }
  });
}

function listIn(document: unknown, depth: number): unknown[] {
  if (Array.isArray(document)) return document;
  if (!isObject(document) || depth > MAX_LIST_DEPTH) return [];
  const fields = Object.entries(document);
  const named = matchingHeadings(Object.keys(document).map(headingKey), URL_HEADINGS).map((at) => fields[at]!);
  for (const [, value] of [...named, ...fields]) {
    const list = Array.isArray(value) || named.length === 0 ? listIn(value, depth + 1) : [];
    if (list.some((item) => isSeed(seedIn(item)?.url ?? ""))) return list;
  }
  if (named.length > 0) return [document];
  // URLs as keys with their weights, or as values under names.
  if (fields.some(([key]) => isSeed(key))) {
    return fields.map(([url, value]) => (isObject(value) ? { ...value, url } : { url, weight: value }));
  }
  return fields.map(([, value]) => value);
}

function seedIn(item: unknown): (Omit<SeedEntry, "position"> & { weightHeading?: string }) | undefined {
  if (typeof item === "string") return { url: item };
  if (!isObject(item)) return undefined;
  const keys = Object.keys(item).map(headingKey);
  const values = Object.values(item);
  const named = matchingHeadings(keys, URL_HEADINGS).map((at) => values[at]);
  const url = named.find(isText) ?? values.filter(isText).find((value) => /^https?:\/\//i.test(value));
  if (url === undefined) return undefined;
  const weightAt = matchingHeadings(keys, WEIGHT_HEADINGS)[0] ?? -1;
  const weight = values[weightAt];
  return {
    url,
    weight: typeof weight === "number" || isText(weight) ? weight : undefined,
    weightHeading: keys[weightAt],
  };
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
